"""Whether a passage is about a case at all."""

from ...core.curation import Screening
from ...core.passages import Passage
from ...evidence.terms import GENERAL, SPECIFIC, search_terms

# Words that titles share whatever their subject.
_IN_ANY_TITLE = frozenset(
    search_terms("disease disorder syndrome injury problem test health chronic acute pain")
)


def is_on_topic(passage: Passage, screening: Screening) -> bool:
    """True when the case, in either language, mentions what the passage's title names."""
    case = [sentence.text for sentence in (*screening.facts, *screening.advice)]
    mentioned = set(search_terms(". ".join([*case, screening.question, *screening.keywords])))
    subject = set(search_terms(passage.title.partition(":")[0])) - _IN_ANY_TITLE
    # One shared word is not enough: "deep breaths" are not about deep vein thrombosis.
    concepts = {term for term in subject if term.startswith(SPECIFIC)}
    words = {term for term in subject - concepts if not term.startswith(GENERAL)}
    # Nor is one concept of two: a pregnancy is not "Diabetes and Pregnancy".
    return (bool(concepts) and concepts <= mentioned) or (bool(words) and words <= mentioned)
