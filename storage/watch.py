"""What the watch has seen, and what has been chosen and tried."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, func, select

from ..core.sightings import Sighting, Sightings
from .jobs import clock
from .rows import AnyRow
from .tables.cases import case_versions
from .tables.evaluations import models, runs
from .tables.releases import release_cases
from .tables.watch import evaluation_setbacks, model_choices, model_sightings, watched_endpoints
from .upserts import upsert_rows

Choice = Literal["approved", "ignored"]


class WatchedEndpoint(NamedTuple):
    name: str
    address: str | None = None
    read_at: datetime | None = None
    problem: str | None = None


class Setback(NamedTuple):
    model: str
    release: str
    failures: int
    graded: int
    cap: float | None
    problem: str
    retry_at: datetime


def load_endpoints(connection: Connection) -> dict[str, WatchedEndpoint]:
    return {row.name: WatchedEndpoint(*row) for row in connection.execute(select(watched_endpoints))}


def save_endpoint(connection: Connection, endpoint: WatchedEndpoint) -> None:
    upsert_rows(connection, watched_endpoints, [endpoint._asdict()])


def load_sightings(connection: Connection) -> Sightings:
    rows = connection.execute(select(model_sightings))
    return {(row.endpoint, row.id): Sighting(**row._mapping) for row in rows}


def save_sightings(connection: Connection, sightings: Iterable[Sighting]) -> None:
    rows = [dict(one) | {"listings": one.model_dump(mode="json")["listings"]} for one in sightings]
    upsert_rows(connection, model_sightings, rows)


def load_choices(connection: Connection) -> dict[str, AnyRow]:
    return {row.model: row for row in connection.execute(select(model_choices))}


def save_choice(connection: Connection, model: str, choice: Choice, chosen_by: str) -> None:
    row = {"model": model, "choice": choice, "chosen_by": chosen_by, "created_at": clock(connection)}
    upsert_rows(connection, model_choices, [row])


def load_setbacks(connection: Connection) -> dict[tuple[str, str], Setback]:
    return {
        (row.model, row.release): Setback(*row) for row in connection.execute(select(evaluation_setbacks))
    }


def save_setback(connection: Connection, setback: Setback) -> None:
    upsert_rows(connection, evaluation_setbacks, [setback._asdict()])


def clear_setbacks(connection: Connection, model: str) -> None:
    connection.execute(delete(evaluation_setbacks).filter_by(model=model))


def whole_runs(connection: Connection) -> Sequence[AnyRow]:
    """Complete closed-book runs on whole releases, with the address that answered. Oldest first."""
    return connection.execute(
        select(*runs.c["model", "release", "judges", "grading"], models.c.endpoint.label("address"))
        .join(models)
        .where(runs.c.completed_at.is_not(None), ~runs.c.open_book, runs.c.selection == {})
        .order_by(runs.c.completed_at)
    ).all()


def latest_graded(connection: Connection, model: str, release: str) -> int:
    """How many cases the model's newest closed-book run on the whole release has graded."""
    newest = select(runs.c.graded).filter_by(model=model, release=release, open_book=False, selection={})
    return connection.scalar(newest.order_by(runs.c.id.desc()).limit(1)) or 0


def newest_post(connection: Connection, release: str) -> date | None:
    newest = select(func.max(case_versions.c.posted_at)).join(release_cases)
    moment = connection.scalar(newest.where(release_cases.c.release == release))
    return moment and moment.date()
