"""Which of a small model's rewordings should be asked for again, and which of two to keep.

This is stricter than the checks on the final prose, since a slip costs only a second try.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..core.curation import Screening, Sentence
from .checks.drugs import drugs_absent_from
from .checks.faithfulness import assumes_sex, check_statement, merged
from .checks.quantities import stated_quantities, supported_quantities
from .checks.wording import content_stems, tokens

# A rewording has usually dropped a clause if it keeps fewer of its sentence's words than this,
_LEAST_KEPT = 0.25
# or if a long sentence shrinks below this share of its length.
_LONG, _LEAST_LENGTH = 20, 0.6
# With this many words from another sentence, it says that one's point a second time.
_MOST_BORROWED = 4
# Sites that a rewording has no other plain word for.
_SITE = re.compile(r"\b(left|hand|finger|wrist|elbow|shoulder|hip|knee|ankle|toe|neck|chest|groin)s?\b")
_IF, _CONDITION = re.compile(r"\bif\b"), re.compile(r"\b(?:if|when\w*|whether|unless|should|case)\b")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b|(?<!自)我")


class _Faults(NamedTuple):
    """The gravest first, so that the smaller of two is the sounder."""

    rejects: bool
    flags: bool
    loose: bool
    first_person: bool


def slipped(screening: Screening, statements: Mapping[int, str]) -> set[int]:
    """Sentences that share a rewording stand or fall together."""
    sentences = screening.facts + screening.advice
    faulty = [s for s in merged(sentences, statements) if any(_faults(screening, s, statements[s.number]))]
    faulty += [s for s in sentences if _strays(s.text, statements[s.number])]
    again = {statements[sentence.number] for sentence in faulty}
    return {sentence.number for sentence in sentences if statements[sentence.number] in again}


def soundest(screening: Screening, sentence: Sentence, statements: Sequence[str]) -> str:
    """The first of those with the least wrong."""
    return min(statements, key=lambda statement: _faults(screening, sentence, statement))


def _faults(screening: Screening, sentence: Sentence, statement: str) -> _Faults:
    findings = check_statement(screening, sentence, statement)
    is_fact = sentence.number < screening.advice[0].number
    neighbours = screening.facts if is_fact else screening.advice
    return _Faults(
        rejects=any(finding.rejects for finding in findings),
        flags=bool(findings) or (is_fact and assumes_sex(screening.facts, statement)),
        loose=_loses_part(sentence.text, statement) or _borrows(sentence.text, statement, neighbours),
        first_person=is_fact and _FIRST_PERSON.search(statement) is not None,
    )


def _loses_part(source: str, statement: str) -> bool:
    length = len(tokens(source))
    return bool(
        stated_quantities(source) - supported_quantities(statement)
        or drugs_absent_from(statement, source)
        or set(_SITE.findall(source.lower())) - set(_SITE.findall(statement.lower()))
        or (_IF.search(source.lower()) and not _CONDITION.search(statement.lower()))
        or _strays(source, statement)
        or (length >= _LONG and len(tokens(statement)) < _LEAST_LENGTH * length)
    )


def _strays(source: str, statement: str) -> bool:
    own = content_stems(source)
    return len(own & content_stems(statement)) < _LEAST_KEPT * len(own)


def _borrows(source: str, statement: str, neighbours: Sequence[Sentence]) -> bool:
    added = content_stems(statement) - content_stems(source)
    return any(len(added & content_stems(other.text)) > _MOST_BORROWED for other in neighbours)
