"""Whether a passage is about a text at all."""

from collections.abc import Set

from ...core.passages import Passage
from ...evidence.terms import GENERAL, SPECIFIC, search_terms

# Words that titles share whatever their subject.
_IN_ANY_TITLE = frozenset(
    search_terms("disease disorder syndrome injury problem test health chronic acute pain")
)


def subject_of(passage: Passage) -> str:
    return passage.title.partition(":")[0]


def is_on_topic(passage: Passage, mentioned: Set[str]) -> bool:
    """True when a text's search terms, in either language, hold what the passage's title names."""
    title = set(search_terms(subject_of(passage)))
    concepts = {term for term in title if term.startswith((SPECIFIC, GENERAL))}
    # Part of a name is not enough: a spinal cord is not its injury, nor a pregnancy "Diabetes and Pregnancy".
    if any(term.startswith(SPECIFIC) for term in concepts):
        return concepts - _IN_ANY_TITLE <= mentioned or title - concepts <= mentioned
    words = title - concepts - _IN_ANY_TITLE
    return bool(words) and words <= mentioned
