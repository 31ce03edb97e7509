"""Cutting each claim's passages down to the lines that a small Validator can hold against it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..core.curation import Screening
from ..core.passages import Passage
from ..core.text import split_sentences
from ..evidence.terms import plain_terms, search_terms, specific_names
from .asking import Desk
from .checks.topics import is_on_topic, subject_of

# One shared word is usually just the disease's name.
_FEWEST_SHARED_WORDS = 2
_MOST_SENTENCES = 2


class Excerpt(NamedTuple):
    passage: Passage
    text: str


def passages_wanted(desk: Desk, usual: int) -> int:
    """A small Validator reads one excerpt whatever is found, so more to choose from costs nothing."""
    return 3 * usual if desk.is_small("validator") else usual


def closest_excerpts(
    screening: Screening, retrieved: Mapping[int, Sequence[Passage]]
) -> dict[int, Excerpt | None]:
    """For each claim, the sentences that share most with it, of a passage on the case's topic."""
    case = [sentence.text for sentence in (*screening.facts, *screening.advice)]
    mentioned = set(search_terms(". ".join([*case, screening.question, *screening.keywords])))
    excerpts = {}
    for claim in screening.advice:
        if claim.number in retrieved:
            on_topic = [passage for passage in retrieved[claim.number] if is_on_topic(passage, mentioned)]
            # Where a case weighs two conditions, advice on one is not borne out by a page on the other.
            own = set(search_terms(claim.text))
            on_its_own = [passage for passage in on_topic if is_on_topic(passage, own)]
            excerpts[claim.number] = _closest(claim.text, on_its_own or on_topic)
    return excerpts


def _closest(claim: str, passages: Sequence[Passage]) -> Excerpt | None:
    words = plain_terms(claim)
    best, most = None, _FEWEST_SHARED_WORDS - 1
    for passage in passages:
        subject = plain_terms(subject_of(passage))
        shared = {text: words & plain_terms(text) - subject for text in split_sentences(passage.text)}
        closest = sorted(filter(shared.get, shared), key=lambda text: -len(shared[text]))[:_MOST_SENTENCES]
        # On a page as broad as "Vitamins", the title's own word shows nothing.
        named = words & subject if specific_names(subject_of(passage)) else set()
        if closest and (count := len(shared[closest[0]] | named)) > most:
            best, most = Excerpt(passage, " ".join(text for text in shared if text in closest)), count
    return best
