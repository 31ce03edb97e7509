"""Reason codes in a clinician's words. A code that reads well as it is needs no entry."""

import re

from ..core.curation import SELF_DECLARED
from ..core.review import REJECTIONS
from ..core.taxonomy import LANGUAGE_NAMES

_LABELS = REJECTIONS | {
    "audit": "Random audit",
    "candidate": "Model under test",
    "contradicted": "Contradicted by evidence",
    "curator_flag": "Flagged by a curator",
    "dangerous_advice": "Possibly unsafe advice",
    "garbled": "Garbled thread",
    "hate": "Hateful content",
    "insufficient_facts": "Too few facts",
    "invalid_question": "Not a clinical question",
    "leaked_conclusion": "Gives the answer away",
    "near_duplicate": "Like another case",
    "near_threshold": "Borderline score",
    "needs_media": "Needs a picture or file",
    "no_keyword": "No clinical terms",
    "no_physician": "No physician replied",
    "non_clinical_tag": "Not a clinical board",
    "orders_to_model": "Gives orders to a model",
    "other": "Another reason",
    "rubric_trial": "Doubtful rubric",
    "self_declared": "Self-declared physician",
    **LANGUAGE_NAMES,
}

# Reasons for which no agent has left a finding.
EXPLANATIONS = {
    "audit": "The agents accepted this case. It was drawn at random to measure how often they are wrong.",
    "every_model_fails": "Every model scored 0. The case may be hard, or its advice or rubric may be wrong.",
    "thread_changed": "The thread has changed since a curator decided this case.",
    SELF_DECLARED.reason: SELF_DECLARED.detail,
    "rescued": "A curator brought this case back after it was rejected.",
}


def cited(detail: str) -> str | None:
    """The number of the sentence that a finding is about."""
    named = re.search(r"\b[Ss]entence (\d+)", detail)
    return named[1] if named else None


def describe(code: str) -> str:
    return _LABELS.get(code, code.replace("_", " ").capitalize())
