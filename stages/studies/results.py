"""A closed study's ratings side by side, and rulings on their disagreements."""

from statistics import fmean
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from ...core.errors import BadInputError
from ...core.statistics import Flags
from ...core.studies import Answers, Question, RatedItem, Study, questions_for
from ...core.study_figures import Figures, measure_study
from ...core.study_table import AnswerTable
from ...storage import studies as store

Listing = Literal["disputed", "faulted", "misgraded", "notes"]


class Line(NamedTuple):
    """A case in one of the lists on the page of results."""

    position: int
    text: str
    awaiting_ruling: int = 0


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


class _Kept(NamedTuple):
    # What the items stand on, rulings aside.
    basis: object
    items: list[RatedItem]
    findings: Findings


_QUICK_TO_MEASURE = 100
_KEPT: dict[int, _Kept] = {}


def load_rated(connection: Connection, study: Study, position: int | None = None) -> list[RatedItem]:
    return _rated(connection, study, store.load_judgements(connection, study.id, position), position)


def _rated(connection: Connection, study: Study, judged: store.Rows, only: int | None) -> list[RatedItem]:
    """The one way to more than one rater's work, or to the grader's."""
    if not study.closed_at:
        raise BadInputError("Ratings stay hidden from everyone until a maintainer closes the study.")
    ratings = store.load_all_ratings(connection, study.id, only)
    rulings = store.load_rulings(connection, study.id, only)
    items = []
    for at, case_id, points, asked, met, jurors in judged:
        met = met or ()
        # The number of questions tells, with no need to read the case.
        with_advice = asked > 1 + len(points) + len(met)
        questions = questions_for(points, with_advice, bool(met))
        jury = fmean([fmean(marks.values()) for marks in jurors.values()]) if jurors else None
        items.append(RatedItem(at, case_id, points, questions, ratings[at], rulings.get(at, {}), met, jury))
    return items


def read_findings(snapshot: Connection, study: Study) -> Findings:
    """A closed study's ratings never change, so only a withdrawal or a new jury has them read again."""
    judged = store.load_judgements(snapshot, study.id)
    # The time of closing is part of it, since a restored backup can give an id out again.
    basis = (study, judged)
    if (kept := _KEPT.get(study.id)) and kept.basis == basis:
        rulings = store.load_rulings(snapshot, study.id)
        items = [item._replace(rulings=rulings.get(item.position, {})) for item in kept.items]
        if items == kept.items:
            return kept.findings
    else:
        items = _rated(snapshot, study, judged, None)
    table = AnswerTable(items)
    findings = Findings(measure_study(table), _lists(table), len(items))
    _KEPT[study.id] = _Kept(basis, items, findings)
    return findings


def prepare_findings(snapshot: Connection) -> None:
    """Work out those that a page would be slow to."""
    for study in store.list_studies(snapshot):
        if study.closed_at and study.size > _QUICK_TO_MEASURE:
            read_findings(snapshot, study)


def _lists(table: AnswerTable) -> dict[Listing, list[Line]]:
    awaiting = table.by_case(table.awaiting_ruling)

    def lines(rows: Flags) -> list[Line]:
        return [
            Line(position, _named(questions), len(awaiting.get(position, ())))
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
