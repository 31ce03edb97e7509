"""What curators see of a case and decide about it."""

from collections.abc import Mapping
from datetime import date
from typing import Any, Literal

from .cases import Case
from .curation import Curation, Sentence, said_once
from .errors import BadInputError
from .records import Record

# The author of a version that a curator wrote.
CURATOR = "curator"
# The key under which such a version's proof holds its `Trace`, beside the agents' results.
TRACE = "trace"

Action = Literal["accept", "reject", "edit", "flag", "rescue", "vouch", "undo"]
Shelf = Literal["queue", "accepted", "rejected", "all"]

REJECTIONS = {
    "wrong_advice": "The advice is wrong or unsafe",
    "unfaithful": "The case does not match the thread",
    "too_thin": "Too little is known to answer",
    "not_clinical": "It is not a clinical question",
    "bad_rubric": "The rubric is beyond repair",
    "identifying": "It could identify someone",
    "repeat": "It repeats another case",
    "not_a_physician": "The answer is not a physician's",
    "other": "Another reason (write a note)",
}


class ConflictError(BadInputError):
    """Someone else has the case, or has changed it."""


class CaseFilter(Record):
    """An empty field selects everything."""

    shelf: Shelf = "queue"
    reason: str = ""
    language: str = ""
    specialty: str = ""
    source: str = ""
    since: date | None = None
    until: date | None = None
    search: str = ""


class Statement(Record):
    text: str
    # The thread's sentence that it rests on.
    source: Sentence | None = None


class Trace(Record):
    """A case's text, piece by piece, with where each piece came from."""

    narrative: tuple[Statement, ...]
    advice: tuple[Statement, ...]
    criteria: tuple[Statement, ...]

    @classmethod
    def of(cls, case: Case, proof: Mapping[str, Any] | None) -> Trace:
        if proof and TRACE in proof:
            return cls.model_validate(proof[TRACE])
        curation = Curation.model_validate(proof or {})
        screening, prose, rubric = curation.screener, curation.controller, curation.rubric
        if not (screening and prose and rubric):
            return cls(
                narrative=(Statement(text=case.narrative),),
                advice=(Statement(text=case.doctor_advice),),
                criteria=tuple(Statement(text=item.criterion) for item in case.rubric),
            )
        cited = {sentence.number: sentence for sentence in (*screening.facts, *screening.advice)}

        def traced(statements: Mapping[int, str]) -> tuple[Statement, ...]:
            return tuple(
                Statement(text=text, source=cited.get(n)) for n, text in said_once(statements).items()
            )

        return cls(
            narrative=traced(prose.narrative),
            advice=traced(prose.advice),
            criteria=tuple(
                Statement(text=c.criterion, source=cited.get(c.sentence)) for c in rubric.criteria
            ),
        )

    def located_in(self, sentences: list[Sentence]) -> Trace:
        """With today's numbers: a thread that is edited or grows may number its sentences otherwise."""
        by_text = {sentence.text: sentence for sentence in reversed(sentences)}
        same = set(sentences)

        def located(statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
            return tuple(
                Statement(text=one.text, source=by_text.get(one.source.text))
                if one.source and one.source not in same
                else one
                for one in statements
            )

        return Trace(**{name: located(statements) for name, statements in self})
