"""What a restatement adds to its source's sense, beyond numbers and drugs."""

import re
from functools import lru_cache
from typing import NamedTuple

from ...core.vocabulary import standard_vocabulary
from ...evidence.terms import specific_names
from .conclusions import names_a_disease
from .wording import content_stems

_TREATMENT = re.compile(r"(?:therapy|ectomy|otomy|plasty|oscopy|biopsy|surgery)$")
# What a lay writer calls any of those.
_LAY_TREATMENT = re.compile(r"\b(?:operat|surg|treat|remov|procedure|physio|counsel)", re.IGNORECASE)
_ABBREVIATION = re.compile(r"(?<![A-Za-z\[_])([A-Z]{3,6})s?(?![A-Za-z\]_])")
_UNCOUNTED = {"of", "and", "the"}
_MEDICINE = r"\b((?:medic(?:ine|ation)|tablet|antibiotic)s?)"
_SECOND_STEP = re.compile(rf"{_MEDICINE} (and|or) (\w+)")


class _Source(NamedTuple):
    names: set[str]
    stems: set[str]
    words: list[str]
    initials: str
    has_treatment: bool


# Every statement of a case is held against the same source.
@lru_cache(maxsize=16)
def _read(source: str) -> _Source:
    words = re.findall("[a-z]+", source.lower())
    initials = "".join(word[0] for word in words if word not in _UNCOUNTED)
    has_treatment = _LAY_TREATMENT.search(source) is not None
    return _Source(specific_names(source), content_stems(source), words, initials, has_treatment)


def added_terms(source: str, restated: str) -> list[str]:
    """Diseases and treatments: "blood pressure" is not "high blood pressure", nor "speech" its therapy."""
    said = _read(source)
    added = list(filter(names_a_disease, sorted(specific_names(restated) - said.names)))
    if not said.has_treatment:
        added += filter(_TREATMENT.search, (term.text for term in standard_vocabulary().find(restated)))
    return [term for term in added if not content_stems(term) <= said.stems]


def added_abbreviations(source: str, restated: str) -> list[str]:
    """A model that does not know "I-pill" reaches for "IUD". One that the source spells out is not new."""

    def is_known(short: str) -> bool:
        said = _read(source)
        written = short.lower() in said.initials or any(word.startswith(short.lower()) for word in said.words)
        return written or bool(specific_names(short) & said.names)

    return [short for short in dict.fromkeys(_ABBREVIATION.findall(restated)) if not is_known(short)]


def with_steps_apart(source: str, restated: str) -> str:
    """In "give medicine and file the tooth", the medicine is not there "to file the tooth"."""
    source = source.lower()
    joined = {step: by for _, by, step in _SECOND_STEP.findall(source) if f"to {step}" not in source}
    return re.sub(
        rf"{_MEDICINE} to (\w+)", lambda aim: f"{aim[1]} {joined.get(aim[2], 'to')} {aim[2]}", restated
    )
