"""A closed study's ratings side by side, and rulings on their disagreements."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from operator import is_
from statistics import fmean
from typing import NamedTuple

from sqlalchemy import Connection

from ...core.errors import BadInputError
from ...core.studies import Answers, Question, RatedItem, Ruling, Study
from ...core.study_figures import Figures, measure_study
from ...storage import studies as store
from .rating import load_blind


class Line(NamedTuple):
    """A case on the page of results. The last three name its questions of each sort."""

    position: int
    awaiting_ruling: int
    notes: str
    disputed: str
    faulted: str
    misgraded: str


class Findings(NamedTuple):
    figures: Figures
    lines: list[Line]


class _Kept(NamedTuple):
    # What the items stand on, rulings aside.
    basis: object
    items: list[RatedItem]
    findings: Findings


_QUICK_TO_MEASURE = 100
# By the study's id and the time of its closing, since a restored backup can give an id out again.
_KEPT: dict[tuple[int, datetime | None], _Kept] = {}


def load_rated(connection: Connection, study: Study, position: int | None = None) -> list[RatedItem]:
    """The one way to more than one rater's work, or to the grader's."""
    if not study.closed_at:
        raise BadInputError("Ratings stay hidden from everyone until a maintainer closes the study.")
    by_rater = {
        rater.id: store.load_ratings(connection, study.id, rater.id, position)
        for rater in store.list_raters(connection, study.id)
    }
    rulings = _load_rulings(connection, study, position)
    met: dict[int, tuple[bool, ...]] = {}
    jury: dict[int, float] = {}
    for at, verdicts, jurors in store.load_judgements(connection, study.id, position):
        met[at] = tuple(verdicts)
        if jurors:
            jury[at] = fmean(fmean(marks.values()) for marks in jurors.values())
    return [
        RatedItem(
            item,
            {rater: own[item.position] for rater, own in by_rater.items() if item.position in own},
            rulings[item.position],
            met.get(item.position, ()),
            jury.get(item.position),
        )
        for item in load_blind(connection, study.id, position)
    ]


def _load_rulings(
    connection: Connection, study: Study, position: int | None = None
) -> defaultdict[int, dict[str, Ruling]]:
    rulings: defaultdict[int, dict[str, Ruling]] = defaultdict(dict)
    for row in store.load_rulings(connection, study.id, position):
        rulings[row.position][row.question] = Ruling(row.answer, row.name)
    return rulings


def read_findings(snapshot: Connection, study: Study) -> Findings:
    """A closed study's ratings never change, so only a withdrawal or a new jury has them read again."""
    basis = [load(snapshot, study.id) for load in (store.list_positions, store.load_judgements)]
    if (kept := _KEPT.get((study.id, study.closed_at))) and kept.basis == basis:
        rulings = _load_rulings(snapshot, study)
        items = [_ruled(item, rulings[item.shown.position]) for item in kept.items]
        if all(map(is_, items, kept.items)):
            return kept.findings
    else:
        items = load_rated(snapshot, study)
    findings = Findings(measure_study(items), [_line(item) for item in items])
    _KEPT[study.id, study.closed_at] = _Kept(basis, items, findings)
    return findings


def prepare_findings(snapshot: Connection) -> None:
    """Work out those that a page would be slow to."""
    for study in store.list_studies(snapshot):
        if study.closed_at and study.size > _QUICK_TO_MEASURE:
            read_findings(snapshot, study)


def _ruled(item: RatedItem, rulings: dict[str, Ruling]) -> RatedItem:
    return item if item.rulings == rulings else replace(item, rulings=rulings)


def _line(item: RatedItem) -> Line:
    def named(questions: Sequence[Question]) -> str:
        return ", ".join(f"{one.subject} {one.kind}" if one.number else one.subject for one in questions)

    notes = " · ".join(one.note for one in item.ratings.values() if one.note)
    lists = map(named, (item.disputed, item.faulted, item.misgraded))
    return Line(item.shown.position, item.awaiting_ruling, notes, *lists)


def blind_positions(connection: Connection, study: Study, account_id: int) -> set[int]:
    """The cases that this person must still rate blind in another study."""
    return set(store.list_positions(connection, study.id, store.versions_being_rated(account_id)))


def rule(connection: Connection, study: Study, item: RatedItem, account_id: int, answers: Answers) -> None:
    """Rulings stand beside the ratings, which never change: agreement is measured on independent work."""
    if not answers.keys() <= {question.key for question in item.disputed}:
        raise BadInputError("Only a question on which the raters disagree can have a ruling.")
    store.save_rulings(connection, study.id, item.shown.position, account_id, answers)
