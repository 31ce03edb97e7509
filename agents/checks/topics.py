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
    subject = set(search_terms(subject_of(passage))) - _IN_ANY_TITLE
    # One shared word is not enough: "deep breaths" are not about deep vein thrombosis.
    concepts = {term for term in subject if term.startswith(SPECIFIC)}
    words = {term for term in subject - concepts if not term.startswith(GENERAL)}
    # Nor is one concept of two: a pregnancy is not "Diabetes and Pregnancy".
    return (bool(concepts) and concepts <= mentioned) or (bool(words) and words <= mentioned)
