"""Studies, their samples, and their ratings. A withdrawn case drops out of every query."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pydantic_core import from_json
from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    Text,
    and_,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    true,
    tuple_,
    update,
)
from sqlalchemy.dialects.postgresql import insert as upsert

from ..core.studies import Answers, Rater, Rating, Ruling, Stratum, Study
from .rows import AnyRow, AnySelect
from .tables.accounts import accounts
from .tables.base import among
from .tables.cases import case_versions, cases, rubric_criteria
from .tables.evaluations import models, response_texts, responses, run_cases, runs, verdicts
from .tables.studies import studies, study_items, study_notes, study_raters, study_ratings, study_rulings

Rows = Sequence[AnyRow]

_STRATA: dict[Stratum, Any] = {
    "": literal(""),
    "language": case_versions.c.language,
    "specialty": case_versions.c.specialty,
    "theme": case_versions.c.themes[1],
    "source": case_versions.c.source,
    "month": func.to_char(case_versions.c.posted_at, "YYYY-MM"),
}
# Few are withdrawn, so this is quicker than looking up each item's case.
_IS_LIVE = study_items.c.version_id.not_in(
    select(case_versions.c.id).join(cases).where(cases.c.status == "withdrawn").correlate(None)
)


def load_population(connection: Connection, version_ids: AnySelect, stratum: Stratum, language: str) -> Rows:
    """Each case's id, version id and stratum."""
    return connection.execute(
        select(*case_versions.c["case_id", "id"], func.coalesce(_STRATA[stratum], "")).where(
            case_versions.c.id.in_(version_ids.correlate(None)),
            case_versions.c.language == language if language else true(),
        )
    ).all()


def graded_version_ids(run_ids: Sequence[int]) -> AnySelect:
    return select(run_cases.c.version_id).where(
        run_cases.c.run_id.in_(run_ids), run_cases.c.verdict_id.is_not(None)
    )


def verdicts_on(connection: Connection, run_ids: Sequence[int], version_ids: Sequence[int]) -> Rows:
    """Each `version_id` with a `verdict_id` on it, and the `model` that answered."""
    return connection.execute(
        graded_version_ids(run_ids)
        .add_columns(run_cases.c.verdict_id, runs.c.model)
        .join(runs)
        .where(among(run_cases.c.version_id, version_ids))
    ).all()


def grading_of(connection: Connection, verdict_id: str) -> str | None:
    found = select(runs.c.grading).join(run_cases).where(run_cases.c.verdict_id == verdict_id)
    return connection.scalar(found.limit(1))


def add_study(
    connection: Connection, rater_ids: Collection[int], items: Sequence[Mapping[str, Any]], **design: Any
) -> int:
    study_id = connection.execute(insert(studies).returning(studies.c.id), design).scalar_one()
    connection.execute(insert(study_raters).values(study_id=study_id), [{"account_id": i} for i in rater_ids])
    connection.execute(insert(study_items).values(study_id=study_id), items)
    return study_id


def list_studies(connection: Connection) -> list[Study]:
    """Newest first."""
    return [Study(*row) for row in connection.execute(select(studies).order_by(studies.c.id.desc()))]


def find_study(connection: Connection, study_id: int, lock: bool = False) -> Study | None:
    found = select(studies).where(studies.c.id == study_id)
    row = connection.execute(found.with_for_update(key_share=True) if lock else found).first()
    return Study(*row) if row else None


def close_study(connection: Connection, study_id: int) -> None:
    connection.execute(update(studies).filter_by(id=study_id, closed_at=None).values(closed_at=func.now()))


_FINISHED = (
    select(study_items.c.position)
    .join_from(study_items, study_ratings)
    .where(_IS_LIVE, study_ratings.c.answered == study_items.c.questions)
)


def _named_raters(study_ids: Sequence[int]) -> AnySelect:
    named = select(study_raters.c.study_id, *accounts.c["id", "name"]).join(accounts).order_by(accounts.c.key)
    return named.where(study_raters.c.study_id.in_(study_ids))


def rater_names(connection: Connection, study_id: int) -> dict[int, str]:
    return {row.id: row.name for row in connection.execute(_named_raters([study_id]))}


def raters_by_study(connection: Connection, study_ids: Sequence[int]) -> dict[int, list[Rater]]:
    whose = study_ratings.c["study_id", "account_id"]
    counting = _FINISHED.with_only_columns(*whose, func.count().label("cases")).group_by(*whose)
    rows = connection.execute(counting.where(study_items.c.study_id.in_(study_ids), whose[0].in_(study_ids)))
    finished = {(row.study_id, row.account_id): row.cases for row in rows}
    raters: dict[int, list[Rater]] = {study_id: [] for study_id in study_ids}
    for row in connection.execute(_named_raters(study_ids)):
        raters[row.study_id].append(Rater(row.id, row.name, finished.get((row.study_id, row.id), 0)))
    return raters


def list_raters(connection: Connection, study_id: int) -> list[Rater]:
    return raters_by_study(connection, [study_id])[study_id]


def count_items(connection: Connection, study_ids: Sequence[int]) -> Counter[int]:
    study_id = study_items.c.study_id
    counting = select(study_id, func.count()).where(study_id.in_(study_ids), _IS_LIVE).group_by(study_id)
    return Counter(dict(connection.execute(counting).all()))


def finished_positions(connection: Connection, study_id: int, rater_id: int) -> set[int]:
    own = (study_items.c.study_id == study_id, study_ratings.c.account_id == rater_id)
    return set(connection.scalars(_FINISHED.where(*own)))


def _positions(study_id: int) -> AnySelect:
    found = select(study_items.c.position).select_from(study_items).where(_IS_LIVE)
    return found.where(study_items.c.study_id == study_id).order_by(study_items.c.position)


def list_positions(connection: Connection, study_id: int, versions: AnySelect | None = None) -> list[int]:
    """With `versions`, only the positions of those."""
    found = _positions(study_id)
    if versions is not None:
        found = found.where(study_items.c.version_id.in_(versions.correlate(None)))
    return list(connection.scalars(found))


def versions_being_rated(rater_id: int) -> AnySelect:
    return (
        select(study_items.c.version_id)
        .select_from(study_items.join(studies).join(study_raters))
        .where(studies.c.closed_at.is_(None), study_raters.c.account_id == rater_id)
    )


def is_rating_responses(connection: Connection, rater_id: int) -> bool:
    return bool(
        connection.scalar(
            select(versions_being_rated(rater_id).where(studies.c.grading.is_not(None)).exists())
        )
    )


def _at(found: AnySelect, table: Table, position: int | None) -> AnySelect:
    return found if position is None else found.where(table.c.position == position)


def load_items(connection: Connection, study_id: int, position: int | None = None) -> Rows:
    """Each item's `position` and `version_id`, with its `response` and the model's `names` if it has one."""
    names = select(func.array_agg(runs.c.model.distinct())).where(runs.c.model_id == models.c.id)
    found = (
        _positions(study_id)
        .add_columns(
            study_items.c.version_id,
            response_texts.c.text.label("response"),
            func.array_append(names.scalar_subquery(), models.c.served_as).label("names"),
        )
        .outerjoin(verdicts, verdicts.c.id == study_items.c.verdict_id)
        .outerjoin(responses, responses.c.id == verdicts.c.response_id)
        .outerjoin(response_texts, response_texts.c.response_id == responses.c.id)
        .outerjoin(models, models.c.id == responses.c.model_id)
    )
    return connection.execute(_at(found, study_items, position)).all()


def load_judgements(connection: Connection, study_id: int, position: int | None = None) -> Rows:
    """Each item's position, case id, points, number of questions and grader's verdicts. These are fixed."""
    points = select(rubric_criteria.c.points).where(rubric_criteria.c.version_id == study_items.c.version_id)
    found = (
        _positions(study_id)
        .add_columns(
            select(case_versions.c.case_id).filter_by(id=study_items.c.version_id).scalar_subquery(),
            func.array(points.order_by(rubric_criteria.c.position).scalar_subquery()),
            study_items.c.questions,
            verdicts.c.met,
        )
        .outerjoin(verdicts, verdicts.c.id == study_items.c.verdict_id)
    )
    return connection.execute(_at(found, study_items, position)).all()


def load_juries(connection: Connection, study_id: int, position: int | None = None) -> dict[int, str | None]:
    """For every position in order, the jurors' marks as JSON, from the newest run that had a jury."""
    juried = (
        select(run_cases.c.ratings.cast(Text))
        .where(
            run_cases.c.version_id == study_items.c.version_id,
            run_cases.c.response_id == verdicts.c.response_id,
            run_cases.c.ratings.is_not(None),
        )
        .order_by(run_cases.c.run_id.desc())
        .limit(1)
    )
    found = (
        _positions(study_id)
        .add_columns(juried.scalar_subquery())
        .outerjoin(verdicts, verdicts.c.id == study_items.c.verdict_id)
    )
    return dict(map(tuple, connection.execute(_at(found, study_items, position)).all()))


def _ratings(study_id: int, position: int | None) -> AnySelect:
    # As text, for a parser that takes a third of the driver's time.
    answers = study_ratings.c.answers.cast(Text)
    same = (study_notes.c[name] == study_ratings.c[name] for name in ("study_id", "position", "account_id"))
    found = (
        select(*study_ratings.c["position", "account_id"], answers, func.coalesce(study_notes.c.note, ""))
        .outerjoin(study_notes, and_(*same))
        .where(study_ratings.c.study_id == study_id)
    )
    return _at(found, study_ratings, position)


def load_ratings(
    connection: Connection, study_id: int, rater_id: int, position: int | None = None
) -> dict[int, Rating]:
    """One rater's, by position."""
    rows = connection.execute(_ratings(study_id, position).where(study_ratings.c.account_id == rater_id))
    return {at: Rating(from_json(answers), note) for at, _, answers, note in rows.all()}


def load_all_ratings(
    connection: Connection, study_id: int, position: int | None = None
) -> defaultdict[int, dict[int, Rating]]:
    """By position, and then by rater."""
    ratings: defaultdict[int, dict[int, Rating]] = defaultdict(dict)
    rows = connection.execute(_ratings(study_id, position).order_by(study_ratings.c.account_id))
    for at, rater_id, answers, note in rows.all():
        ratings[at][rater_id] = Rating(from_json(answers), note)
    return ratings


def save_ratings(connection: Connection, study_id: int, rater_id: int, ratings: Mapping[int, Rating]) -> None:
    """Replace the rater's work on these positions."""
    # A case that is being withdrawn must not get a note afterwards.
    holding = _positions(study_id).join(case_versions).join(cases).order_by(None)
    holding = holding.where(among(study_items.c.position, ratings), cases.c.status != "withdrawn")
    holding = holding.order_by(cases.c.id.collate("C")).with_for_update(read=True, of=cases)
    live = {position: ratings[position] for position in connection.scalars(holding)}
    own = {"study_id": study_id, "account_id": rater_id}
    written = {
        study_ratings: [
            {"position": at, "answers": one.answers, "answered": len(one.answers)} for at, one in live.items()
        ],
        study_notes: [{"position": at, "note": one.note} for at, one in live.items() if one.note],
    }
    for table, rows in written.items():
        connection.execute(delete(table).filter_by(**own).where(among(table.c.position, live)))
        if rows:
            connection.execute(insert(table).values(own), rows)


def load_rulings(
    connection: Connection, study_id: int, position: int | None = None
) -> dict[int, dict[str, Ruling]]:
    """By position, and then by the question's key."""
    found = select(*study_rulings.c["position", "question", "answer"], accounts.c.name).join(accounts)
    rows = connection.execute(_at(found.where(study_rulings.c.study_id == study_id), study_rulings, position))
    rulings: dict[int, dict[str, Ruling]] = {}
    for at, question, answer, name in rows.all():
        rulings.setdefault(at, {})[question] = Ruling(answer, name)
    return rulings


def next_awaiting_ruling(connection: Connection, study_id: int, after: int, account_id: int) -> int | None:
    """The next position with an open disagreement, but for those that this person must still rate blind."""

    def of_item(table: Table) -> ColumnElement[bool]:
        return and_(table.c.study_id == study_id, table.c.position == study_items.c.position)

    answers = func.jsonb_each(study_ratings.c.answers).table_valued("key", "value")
    ruled = exists().where(of_item(study_rulings), study_rulings.c.question == answers.c.key)
    disputed = (
        select(answers.c.key)
        .select_from(study_ratings.join(answers, true()))
        .where(of_item(study_ratings), ~ruled.correlate_except(study_rulings))
        .group_by(answers.c.key)
        .having(func.count(answers.c.value.distinct()) > 1)
    )
    is_blind = study_items.c.version_id.in_(versions_being_rated(account_id).correlate(None))
    following = _positions(study_id).where(study_items.c.position > after, ~is_blind, disputed.exists())
    return connection.scalar(following.limit(1))


def save_rulings(connection: Connection, study_id: int, position: int, by: int, answers: Answers) -> None:
    for question, answer in answers.items():
        ruling = {"answer": answer, "account_id": by}
        adding = upsert(study_rulings).values(
            study_id=study_id, position=position, question=question, **ruling
        )
        connection.execute(
            adding.on_conflict_do_update(
                constraint=study_rulings.primary_key, set_=ruling, where=study_rulings.c.answer != answer
            )
        )


def erase_rater_notes(connection: Connection, case_ids: Sequence[str]) -> None:
    items = select(*study_items.c["study_id", "position"]).join(case_versions)
    about = tuple_(*study_notes.c["study_id", "position"]).in_(
        items.where(among(case_versions.c.case_id, case_ids))
    )
    connection.execute(delete(study_notes).where(about))
