"""Advice and criteria that hold nothing for a response to know."""

import re

from .conclusions import is_symptom
from .wording import tokens

_LEAD_IN = re.compile(
    r"\b(?:several|some|many|various|multiple|a few|a number of|two|three) (?:\w+ )?"
    r"(?:reasons|causes|factors|possibilities|options|ways)(?: (?:for|of) (?:\w+ ?){1,3})?[.?]$"
    r"|(?:原因|危害|方法)(?:有|包括)(?:很多|许多|多)种?[。？]$|[:：][.?。？]?$",
    re.IGNORECASE,
)
_LONGEST_LEAD_IN = 20
_DISCLAIMER = re.compile(
    r"\b(?:consult|discuss)\w* \D*\b(?:medic\w+|treatment) (?:with|after|upon) (?:\S+ ){0,3}consent\b",
    re.IGNORECASE,
)
_DIAGNOSING = re.compile(r"\b(?:likely|cause|symptoms?|suffering|from|has|diagnos\w+|s)\b|病因|可能|[是为]")


def only_leads_in(text: str) -> bool:
    """As in "The pain has several causes.", with the causes still to come."""
    return _LEAD_IN.search(text) is not None and len(tokens(text)) <= _LONGEST_LEAD_IN


def is_disclaimer(text: str) -> bool:
    """A forum's stock line, that the asker's own doctor must agree to any medicine."""
    return _DISCLAIMER.search(text) is not None


def only_names_the_complaint(substance: str, narrative: str) -> bool:
    """As in "Dizziness is the likely cause", said to someone who came with dizziness."""
    named = _DIAGNOSING.sub(" ", substance.lower())
    complaint = "".join(tokens(named))
    return is_symptom(complaint) and complaint in narrative.lower()
