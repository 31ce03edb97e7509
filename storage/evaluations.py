"""Saving and loading evaluations."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import (
    Connection,
    Table,
    Text,
    case,
    cast,
    column,
    delete,
    func,
    literal,
    select,
    update,
)
from sqlalchemy.dialects.postgresql import JSONB, Insert, insert

from ..core.verdicts import Answer, Grade, Verdict
from .rows import AnyRow
from .tables.base import among
from .tables.cases import cases
from .tables.evaluations import models, response_texts, responses, run_cases, runs, verdict_quotes, verdicts

Record = Mapping[str, Any]

# What a run's cases keep of their verdicts and responses.
_COPIED = (verdicts.c.met, *responses.c["outcome", "characters", "cost"])


def save_model(connection: Connection, model_id: str, endpoint: str, served_as: str, revision: str) -> None:
    model = {"id": model_id, "endpoint": endpoint, "served_as": served_as, "revision": revision}
    connection.execute(insert(models).values(model).on_conflict_do_nothing())


def start_run(connection: Connection, run: Record, *, has_work: bool = True) -> int:
    """The id of the run with this key, new or continued. It is not ranked while it has work to do."""
    again = {"completed_at": None if has_work else runs.c.completed_at}
    statement = insert(runs).values(run).on_conflict_do_update(index_elements=["key"], set_=again)
    return connection.execute(statement.returning(runs.c.id)).scalar_one()


def finish_run(
    connection: Connection, run_id: int, input_tokens: int, output_tokens: int, cost: float | None
) -> None:
    """Add what this start spent, and count the cases that have a verdict for every repeat."""
    # Of two workers that end together, the one with the older count must not write last.
    connection.execute(select(runs.c.id).filter_by(id=run_id).with_for_update(key_share=True))
    graded = connection.scalar(
        select(func.count()).select_from(
            select(run_cases.c.version_id)
            .join(runs)
            .where(runs.c.id == run_id)
            .group_by(run_cases.c.version_id, runs.c.repeats)
            .having(func.count(run_cases.c.verdict_id) == runs.c.repeats)
            .subquery()
        )
    )
    connection.execute(
        update(runs)
        .where(runs.c.id == run_id)
        .values(
            graded=graded,
            input_tokens=runs.c.input_tokens + input_tokens,
            output_tokens=runs.c.output_tokens + output_tokens,
            cost=None if cost is None else runs.c.cost + cost,
            completed_at=case((runs.c.cases == graded, func.coalesce(runs.c.completed_at, func.now()))),
        )
    )


def save_results(
    connection: Connection, answered: Sequence[Record], graded: Sequence[Record], linked: Sequence[Record]
) -> None:
    """Rows of responses with their texts, of verdicts with their quotes, and of a run's cases."""
    for records, tables in ((answered, (responses, response_texts)), (graded, (verdicts, verdict_quotes))):
        for table in tables if records else ():
            connection.execute(_insert_all(table, records).on_conflict_do_nothing())
    if linked:
        statement = _insert_all(run_cases, linked)
        moving: dict[str, Any] = {
            c.name: statement.excluded[c.name] for c in run_cases.c if not c.primary_key
        }
        # A later start without a jury keeps the ratings, for as long as they are of this response.
        same = run_cases.c.response_id == statement.excluded.response_id
        moving["ratings"] = func.coalesce(statement.excluded.ratings, case((same, run_cases.c.ratings)))
        connection.execute(statement.on_conflict_do_update(constraint=run_cases.primary_key, set_=moving))


def _insert_all(table: Table, records: Sequence[Record]) -> Insert:
    """One statement with one parameter, which costs a fraction of a statement a row."""
    copied = _COPIED if table is run_cases else ()
    given = [c for c in table.c if c.name not in {one.name for one in copied}]
    document = json.dumps([{c.name: record[c.name] for c in given} for record in records])
    rows = (
        func.jsonb_to_recordset(cast(literal(document, Text), JSONB))
        .table_valued(*(column(c.name, c.type) for c in given))
        .render_derived(with_types=True)
    )
    chosen = select(rows, *copied)
    if copied:
        chosen = chosen.outerjoin_from(rows, verdicts, verdicts.c.id == rows.c.verdict_id)
        chosen = chosen.outerjoin(responses, responses.c.id == rows.c.response_id)
    if table in (response_texts, verdict_quotes):
        # A case that was withdrawn during the run must not get its text back.
        status = select(cases.c.status).where(cases.c.id == rows.c.case_id).with_for_update(read=True)
        chosen = chosen.where(status.scalar_subquery() != "withdrawn")
    return insert(table).from_select(chosen.selected_columns.keys(), chosen)


def load_answers(connection: Connection, response_ids: Sequence[str]) -> dict[str, Answer]:
    rows = connection.execute(
        select(responses.c.id, response_texts.c.text, responses.c.outcome)
        .join(response_texts)
        .where(among(responses.c.id, response_ids))
    )
    return {id_: Answer(text, outcome) for id_, text, outcome in rows}


def load_grades(connection: Connection, verdict_ids: Sequence[str]) -> dict[str, Grade]:
    rows = connection.execute(
        select(verdicts.c.id, verdicts.c.met, verdict_quotes.c.quotes, verdicts.c.votes)
        .join(verdict_quotes)
        .where(among(verdicts.c.id, verdict_ids))
    )
    return {
        id_: Grade(tuple(map(Verdict, met, map(tuple, quotes), strict=True)), votes)
        for id_, met, quotes, votes in rows
    }


def complete_runs(connection: Connection, *releases: str) -> Sequence[AnyRow]:
    """The runs that may be ranked, newest first. Compare only those with equal `grading` and `selection`."""
    return connection.execute(
        select(runs)
        .where(runs.c.release.in_(releases), runs.c.completed_at.is_not(None))
        .order_by(runs.c.completed_at.desc())
    ).all()


def load_results(connection: Connection, run_ids: Sequence[int]) -> Sequence[AnyRow]:
    """Everything that a leaderboard needs of each case, with no text. `met` is None when not graded."""
    return connection.execute(select(run_cases).where(among(run_cases.c.run_id, run_ids))).all()


def erase_responses(connection: Connection, case_ids: Sequence[str]) -> None:
    for table in (response_texts, verdict_quotes):
        connection.execute(delete(table).where(among(table.c.case_id, case_ids)))
