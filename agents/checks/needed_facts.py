"""Mending a small Validator's list of the facts that a question needs."""

import re
from collections.abc import Sequence

from ...core.curation import NeededFact, Sentence
from ...evidence.terms import plain_terms
from .conclusions import names_a_disease

# Its instructions rule these out: they are the answer, not something known about the patient.
_NO_FACT = re.compile(r"^(?:possible|potential|likely|causes? of)\b|\bpreferences?\b", re.IGNORECASE)
# How the Validator names the fact, and what any narrative that gives it would hold.
_SIGNS = [
    (re.compile(name, re.IGNORECASE), re.compile(sign, re.IGNORECASE))
    for name, sign in (
        (
            r"\bage\b|年龄",
            r"\d|\b(?:old|aged?|baby|infant|newborn|teen\w*|childhood|elderly)\b|[岁婴]|年轻|小时候",
        ),
        (
            r"\bduration\b|\bhow long\b|病程|持续时间",
            r"(?:minute|hour|day|night|week|month|year|yr)s?\b(?![- ]old)"
            r"|\b(?:since|ago|recent\w*|childhood)\b|[天周月]|年(?!轻)|小时|分钟|星期|最近|一直",
        ),
    )
]
_PADDING = plain_terms("presence abnormalities test results status")


def mended(listed: Sequence[NeededFact], facts: Sequence[Sentence]) -> list[NeededFact]:
    """It repeats itself, finds an age or a duration in any sentence, and overlooks what a sentence names."""
    once = list({need.fact.casefold(): need for need in listed}.values())
    return [
        NeededFact(fact=need.fact, sentence=_supplier(need, facts))
        for need in [need for need in once if not _NO_FACT.search(need.fact)] or once
    ]


def _supplier(need: NeededFact, facts: Sequence[Sentence]) -> int | None:
    told = " ".join(fact.text for fact in facts)
    if any(name.search(need.fact) and not sign.search(told) for name, sign in _SIGNS):
        return None
    named = plain_terms(need.fact) - _PADDING
    naming = [fact.number for fact in facts if named and named <= plain_terms(fact.text)]
    if need.fact.casefold() == "diagnosis":
        naming += [fact.number for fact in facts if names_a_disease(fact.text)]
    return need.sentence or next(iter(naming), None)
