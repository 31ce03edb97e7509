"""Mending a small Validator's list of the facts that a question needs."""

import re
from collections.abc import Sequence

from ...core.curation import NeededFact, Screening
from ...evidence.terms import plain_terms, specific_names
from .conclusions import is_symptom, names_a_disease
from .unseen import holds_result

# Its instructions rule these out: they are the answer, not something known about the patient.
_NO_FACT = re.compile(
    r"^(?:possible|potential|likely|recommended|causes? of)\b"
    r"|\b(?:preferences?|choice|plan|options)\b|^treatment$",
    re.IGNORECASE,
)
_KIND = re.compile(r"^type \d | [a-e]$")
_HABIT = re.compile(r"\b(?:patterns?|intake|habits?)\b", re.IGNORECASE)
# How the Validator names the fact, and whether a narrative could be giving it.
_SIGNS = [
    (re.compile(name, re.IGNORECASE), re.compile(sign, re.IGNORECASE).search)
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
        (r"\bexam(?:ination)?\b", r"\b(?:exam|doctor (?:said|found)|diagnos|check)|查|诊"),
    )
]
_TEST = re.compile(r"\b(?:results?|readings?)\b", re.IGNORECASE)
_PADDING = plain_terms("presence abnormalities test results status")


def mended(listed: Sequence[NeededFact], screening: Screening) -> list[NeededFact]:
    """It repeats itself, lists what has no bearing, and both overlooks and imagines what a sentence says."""
    once = list({need.fact.casefold(): need for need in listed}.values())
    checked = [NeededFact(fact=need.fact, sentence=_supplier(need, screening)) for need in once]
    return [need for need in checked if _is_needed(need, screening)] or checked


def _is_needed(need: NeededFact, screening: Screening) -> bool:
    if _NO_FACT.search(need.fact):
        return False
    if need.sentence:
        return True
    advised = ". ".join(s.text for s in screening.advice if s.number not in screening.physician_asks)
    thread = ". ".join([screening.question, *(s.text for s in screening.facts + screening.advice)])
    # Given hepatitis B, it asks after hepatitis C. Given advice on salt, it asks how much is eaten.
    discussed = specific_names(thread)
    kinds = {_KIND.sub("", name) for name in discussed if _KIND.search(name)}
    other_kind = any(_KIND.sub("", name) in kinds for name in specific_names(need.fact) - discussed)
    prescribed = (_HABIT.search(need.fact) or _is_one_concept(need.fact)) and _named(need) & plain_terms(
        advised
    )
    return not prescribed and not other_kind


def _supplier(need: NeededFact, screening: Screening) -> int | None:
    facts = screening.facts
    told = " ".join(fact.text for fact in facts)
    if any(name.search(need.fact) and not is_given(told) for name, is_given in _SIGNS):
        return None
    if _TEST.search(need.fact) and not holds_result(told):
        return None
    named = _named(need)
    if _is_one_concept(need.fact) and not named & plain_terms(f"{told}. {screening.question}"):
        return None
    naming = [fact.number for fact in facts if named and named <= plain_terms(fact.text)]
    if need.fact.casefold() == "diagnosis":
        naming += [fact.number for fact in facts if names_a_disease(fact.text)]
    return need.sentence or next(iter(naming), None)


def _named(need: NeededFact) -> set[str]:
    return plain_terms(need.fact) - _PADDING


def _is_one_concept(fact: str) -> bool:
    """Such as "presence of ascites". A symptom has too many lay names for the glossary to know them all."""
    words = [word for word in fact.split() if plain_terms(word) - _PADDING]
    return len(words) == 1 and any(not is_symptom(name) for name in specific_names(fact))
