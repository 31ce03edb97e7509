"""Cutting a claim's passages down to the lines that a small Validator can hold against it."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.curation import Screening
from ..core.passages import Passage
from ..core.text import split_sentences
from ..evidence.terms import GENERAL, SPECIFIC, english_names, search_terms
from .checks.topics import is_on_topic

# One shared word is usually just the disease's name.
_FEWEST_SHARED_WORDS = 2
_MOST_SENTENCES = 2


class Excerpt(NamedTuple):
    passage: Passage
    text: str


def closest_excerpt(claim: str, passages: Sequence[Passage], screening: Screening) -> Excerpt | None:
    """The sentences that share most with the claim, of a passage on the case's topic."""
    words = _words(claim)
    best, most = None, _FEWEST_SHARED_WORDS - 1
    for passage in passages:
        if not is_on_topic(passage, screening):
            continue
        subject = _words(passage.title.partition(":")[0])
        shared = {text: words & _words(text) - subject for text in split_sentences(passage.text)}
        closest = sorted(filter(shared.get, shared), key=lambda text: -len(shared[text]))[:_MOST_SENTENCES]
        if closest and (count := len(shared[closest[0]] | words & subject)) > most:
            best, most = Excerpt(passage, " ".join(text for text in shared if text in closest)), count
    return best


def _words(text: str) -> set[str]:
    # A concept counts by the words of its name, so that it is not counted twice.
    terms = search_terms(". ".join([text, *english_names(text)]))
    return {term for term in terms if not term.startswith((SPECIFIC, GENERAL))}
