"""Advice and criteria that hold nothing for a response to know."""

import re

from .conclusions import is_symptom
from .drugs import drugs_absent_from
from .negation import is_negated

_LEAD_IN = re.compile(
    r"\b(?:has|have|there (?:are|can be)|due to) "
    r"(?:several|some|many|various|multiple|a few|a number of|two|three) (?:possible )?"
    r"(?:reasons|causes|factors|possibilities|options)(?: (?:for|of)(?: \w+){1,3})?[.?]$"
    r"|(?:原因|危害|方法)(?:有|包括)(?:很多|许多|多)种?如?：?[。？]$",
    re.IGNORECASE,
)
_DISCLAIMER = re.compile(
    r"\bconsult\w* \D{1,100}\b(?:medic\w+|treatment) (?:with|after|upon) (?:\S+ ){0,3}consent\b",
    re.IGNORECASE,
)
_NAMED_AS_CAUSE = re.compile(
    r"say that (?:an? )?(\w+) is (?:a|the) (?:likely |possible )?cause(?: of [\w' ]{0,20}symptoms)?\?"
    r"|指出病因可能[是为](\w+)？"
)


def only_leads_in(text: str) -> bool:
    """As in "The pain has several causes.", with the causes still to come."""
    return _LEAD_IN.search(text) is not None


def is_disclaimer(text: str) -> bool:
    """A forum's stock line, that the asker's own doctor must agree to any medicine."""
    return _DISCLAIMER.search(text) is not None and not drugs_absent_from("", text)


def only_names_the_complaint(criterion: str, narrative: str) -> bool:
    """As in "Dizziness is the likely cause", said to someone who came with dizziness."""
    named = _NAMED_AS_CAUSE.search(criterion.lower())
    if not named or not is_symptom(cause := named[1] or named[2]):
        return False
    return any(cause in told and not is_negated(told) for told in re.split("[.。]", narrative.lower()))
