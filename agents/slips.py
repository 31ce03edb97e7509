"""Which of a small model's rewordings should be asked for again, and which of two to keep."""

from collections.abc import Mapping, Sequence

from ..core.curation import Screening, Sentence
from .checks.faithfulness import check_statement, merged
from .checks.quantities import stated_quantities, supported_quantities
from .checks.wording import content_stems

# A rewording that keeps less of its sentence's words than this has usually dropped a clause.
_LEAST_KEPT = 0.25


def slipped(screening: Screening, statements: Mapping[int, str]) -> set[int]:
    """Sentences that share a rewording stand or fall together."""
    sentences = screening.facts + screening.advice
    faulty = {
        statements[sentence.number]
        for sentence in merged(sentences, statements)
        if check_statement(screening, sentence, statements[sentence.number])
        or _loses_a_number(sentence.text, statements[sentence.number])
    }
    faulty |= {statements[s.number] for s in sentences if _strays(s.text, statements[s.number])}
    return {sentence.number for sentence in sentences if statements[sentence.number] in faulty}


def soundest(screening: Screening, sentence: Sentence, statements: Sequence[str]) -> str:
    """The first of those with the least wrong."""

    def faults(statement: str) -> tuple[bool, ...]:
        findings = check_statement(screening, sentence, statement)
        loose = _loses_a_number(sentence.text, statement) or _strays(sentence.text, statement)
        return any(finding.rejects for finding in findings), bool(findings), loose

    return min(statements, key=faults)


def _loses_a_number(source: str, statement: str) -> bool:
    return bool(stated_quantities(source) - supported_quantities(statement))


def _strays(source: str, statement: str) -> bool:
    own = content_stems(source)
    return len(own & content_stems(statement)) < _LEAST_KEPT * len(own)
