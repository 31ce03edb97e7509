"""A closed study's ratings side by side, and rulings on their disagreements."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from math import fsum
from typing import Literal, NamedTuple

from pydantic_core import from_json
from sqlalchemy import Connection

from ...core.agreement import kept_resamples
from ...core.errors import BadInputError
from ...core.statistics import Flags
from ...core.studies import Answers, Question, RatedItem, Study, questions_for
from ...core.study_figures import Figures, adjudicated, measure_study
from ...core.study_table import AnswerTable
from ...storage import studies as store

Listing = Literal["disputed", "faulted", "misgraded", "notes"]


class Line(NamedTuple):
    """A case in one of the lists on the page of results."""

    position: int
    # Its questions, or its notes.
    about: list[Question] | str
    awaiting_ruling: int = 0

    @property
    def text(self) -> str:
        """Worded on demand, as a page shows few of the lines."""
        return self.about if isinstance(self.about, str) else _named(self.about)


class Findings(NamedTuple):
    figures: Figures
    lists: dict[Listing, list[Line]]
    # The cases that are not withdrawn.
    size: int


class Differences(NamedTuple):
    """One case's questions of each sort."""

    disputed: list[Question]
    faulted: list[Question]
    misgraded: list[Question]


class _Drawn(NamedTuple):
    """What the draw fixed of a `RatedItem`."""

    case_id: str
    points: Sequence[float]
    questions: Sequence[Question]
    met: Sequence[bool]


class _Kept(NamedTuple):
    # What the table stands on, rulings aside.
    basis: object
    rulings: object
    table: AnswerTable
    findings: Findings


_Juries = Mapping[int, str | None]

_QUICK_TO_MEASURE = 100
# A time is part of each key or basis, since a restored backup can give an id out again.
_DRAWN: dict[tuple[int, datetime], dict[int, _Drawn]] = {}
_KEPT: dict[int, _Kept] = {}


def load_rated(connection: Connection, study: Study, position: int | None = None) -> list[RatedItem]:
    return _rated(connection, study, store.load_juries(connection, study.id, position), position)


def _rated(connection: Connection, study: Study, juries: _Juries, only: int | None) -> list[RatedItem]:
    """The one way to more than one rater's work, or to the grader's."""
    if not study.closed_at:
        raise BadInputError("Ratings stay hidden from everyone until a maintainer closes the study.")
    drawn = _drawn(connection, study, list(juries), only)
    ratings = store.load_all_ratings(connection, study.id, only)
    rulings = store.load_rulings(connection, study.id, only)
    items = []
    for at, jurors in juries.items():
        # It is missing if the case was withdrawn a moment ago.
        if at in drawn:
            (case_id, points, questions, met), jury = drawn[at], _mean_mark(jurors)
            items.append(
                RatedItem(at, case_id, points, questions, ratings[at], rulings.get(at, {}), met, jury)
            )
    return items


def _drawn(connection: Connection, study: Study, wanted: list[int], only: int | None) -> dict[int, _Drawn]:
    """By position, read once."""
    drawn = _DRAWN.setdefault((study.id, study.created_at), {})
    if not all(at in drawn for at in wanted):
        for at, case_id, points, asked, met in store.load_judgements(connection, study.id, only):
            met = met or ()
            # The number of questions tells, with no need to read the case.
            with_advice = asked > 1 + len(points) + len(met)
            drawn[at] = _Drawn(case_id, points, questions_for(points, with_advice, bool(met)), met)
    return drawn


def _mean_mark(jurors: str | None) -> float | None:
    means = [fsum(marks.values()) / len(marks) for marks in (from_json(jurors or "{}") or {}).values()]
    return fsum(means) / len(means) if means else None


def read_findings(snapshot: Connection, study: Study) -> Findings:
    """A closed study's ratings never change, so only a withdrawal or a new jury has them read again."""
    juries = store.load_juries(snapshot, study.id)
    basis, rulings = (study, juries), store.load_rulings(snapshot, study.id)
    if not (kept := _KEPT.get(study.id)) or kept.basis != basis:
        table = AnswerTable(_rated(snapshot, study, juries, None))
        figures = measure_study(table)
    elif kept.rulings != rulings:
        table = kept.table.with_rulings(rulings)
        figures = adjudicated(kept.findings.figures, table)
    else:
        return kept.findings
    findings = Findings(figures, _lists(table), len(table.items))
    _KEPT[study.id] = _Kept(basis, rulings, table, findings)
    return findings


def prepare_findings(snapshot: Connection) -> None:
    """Work out those that a page would be slow to. Of an open study, only what needs no ratings."""
    for study in store.list_studies(snapshot):
        if study.size <= _QUICK_TO_MEASURE:
            continue
        if study.closed_at:
            read_findings(snapshot, study)
        elif positions := store.list_positions(snapshot, study.id):
            _drawn(snapshot, study, positions, None)
            if study.grading:
                kept_resamples(len(positions))


def _lists(table: AnswerTable) -> dict[Listing, list[Line]]:
    awaiting = table.by_case(table.awaiting_ruling)

    def lines(rows: Flags) -> list[Line]:
        return [
            Line(position, questions, len(awaiting.get(position, ())))
            for position, questions in table.by_case(rows).items()
        ]

    notes = ((item, [one.note for one in item.ratings.values() if one.note]) for item in table.items)
    return {
        "disputed": sorted(lines(table.disputed), key=lambda line: not line.awaiting_ruling),
        "faulted": lines(table.faulted),
        "misgraded": lines(table.misgraded),
        "notes": [Line(item.position, " · ".join(written)) for item, written in notes if written],
    }


def _named(questions: list[Question]) -> str:
    names = [one.subject for one in questions if not one.number]
    for kind, opening in (("valid", "Validity of"), ("met", "Response on")):
        if numbers := [str(one.number) for one in questions if one.kind == kind]:
            names.append(f"{opening} {'criteria' if numbers[1:] else 'criterion'} {', '.join(numbers)}")
    return " · ".join(names)


def differences_in(item: RatedItem) -> Differences:
    table = AnswerTable([item])
    return Differences(*map(table.questions, (table.disputed, table.faulted, table.misgraded)))


def blind_positions(connection: Connection, study: Study, account_id: int) -> set[int]:
    """The cases that this person must still rate blind in another study."""
    return set(store.list_positions(connection, study.id, store.versions_being_rated(account_id)))


def rule(connection: Connection, study: Study, item: RatedItem, account_id: int, answers: Answers) -> None:
    """Rulings stand beside the ratings, which never change: agreement is measured on independent work."""
    if not answers.keys() <= {question.key for question in differences_in(item).disputed}:
        raise BadInputError("Only a question on which the raters disagree can have a ruling.")
    store.save_rulings(connection, study.id, item.position, account_id, answers)
