"""What a restatement adds to its source's sense, beyond numbers and drugs."""

import re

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


def added_terms(source: str, restated: str) -> list[str]:
    """Diseases and treatments: "blood pressure" is not "high blood pressure", nor "speech" its therapy."""
    said = content_stems(source)
    added = [
        name
        for name in sorted(specific_names(restated) - specific_names(source))
        if names_a_disease(name) and not content_stems(name) <= said
    ]
    if not _LAY_TREATMENT.search(source):
        terms = (term.text for term in standard_vocabulary().find(restated))
        added += [term for term in terms if _TREATMENT.search(term) and not content_stems(term) <= said]
    return added


def added_abbreviations(source: str, restated: str) -> list[str]:
    """A model that does not know "I-pill" reaches for "IUD". One that the source spells out is not new."""
    words = re.findall("[a-z]+", source.lower())
    known = "".join(word[0] for word in words if word not in _UNCOUNTED)
    named = specific_names(source)
    return [
        short
        for short in dict.fromkeys(_ABBREVIATION.findall(restated))
        if not any(word.startswith(short.lower()) for word in words)
        and short.lower() not in known
        and not specific_names(short) & named
    ]


def with_steps_apart(source: str, restated: str) -> str:
    """In "give medicine and file the tooth", the medicine is not there "to file the tooth"."""
    source = source.lower()
    joined = {step: by for _, by, step in _SECOND_STEP.findall(source) if f"to {step}" not in source}
    return re.sub(
        rf"{_MEDICINE} to (\w+)", lambda aim: f"{aim[1]} {joined.get(aim[2], 'to')} {aim[2]}", restated
    )
