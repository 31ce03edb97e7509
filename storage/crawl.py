"""The threads still to fetch, the pages kept, and each source's health."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, delete, exists, func, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert

from ..core.pages import Entry, Page, Validators
from ..core.records import Record
from .tables.base import among
from .tables.crawl import board_walks, boards, kept_pages, source_runs, thread_visits
from .tables.threads import threads

# Runs in which a thread failed while new ones were read, before it is set aside.
MOST_FAILURES = 3


class SourceHealth(Record):
    source: str
    last_run_at: datetime
    last_success_at: datetime | None
    problem: str | None
    # Threads that are listed and not yet read.
    waiting: int
    set_aside: int
    backfilling: bool


def queue_threads(connection: Connection, source: str, entries: Sequence[Entry]) -> list[Entry]:
    """Make the threads due, and return those that were not withdrawn."""
    withdrawn = _withdrawn(connection, source, [entry.external_id for entry in entries])
    wanted = [entry for entry in entries if entry.external_id not in withdrawn]
    if wanted:
        row = insert(thread_visits).values(source=source, state="due")
        renewed = {
            "url": row.excluded.url,
            "active_at": row.excluded.active_at,
            "state": "due",
            "failures": 0,
        }
        now = datetime.now(UTC)
        connection.execute(
            row.on_conflict_do_update(constraint=thread_visits.primary_key, set_=renewed),
            [
                {"external_id": each.external_id, "url": each.url, "active_at": each.active_at or now}
                for each in wanted
            ],
        )
    return wanted


def open_visits(connection: Connection, source: str, revisit_for: timedelta) -> list[Entry]:
    """Threads that are due or worth another look. Those that failed come last, so that they block none."""
    visits = thread_visits.c
    is_recent = visits.active_at > func.now() - revisit_for
    query = (
        select(visits.external_id, visits.url)
        .where(visits.source == source, visits.state != "done", visits.failures < MOST_FAILURES)
        .where((visits.state == "due") | is_recent)
        .order_by(visits.failed_last, visits.state, visits.active_at.desc())
    )
    return [Entry(*row) for row in connection.execute(query)]


def close_visits(connection: Connection, source: str, ids: Collection[str], *, revisit: bool = False) -> None:
    _update_visits(
        connection, source, ids, state="revisit" if revisit else "done", failures=0, failed_last=False
    )


def fail_visits(connection: Connection, source: str, ids: Collection[str], *, counts: bool) -> None:
    _update_visits(connection, source, ids, failures=thread_visits.c.failures + int(counts), failed_last=True)


def _update_visits(connection: Connection, source: str, ids: Collection[str], **values: object) -> None:
    if ids:
        named = among(thread_visits.c.external_id, ids)
        connection.execute(update(thread_visits).filter_by(source=source).where(named).values(values))


def _withdrawn(connection: Connection, source: str, ids: Sequence[str], *, lock: bool = False) -> set[str]:
    query = select(threads.c.external_id, threads.c.state).where(
        threads.c.source == source, among(threads.c.external_id, ids)
    )
    rows = connection.execute(query.with_for_update(read=True) if lock else query)
    return {row.external_id for row in rows if row.state == "withdrawn"}


def keep_pages(connection: Connection, source: str, external_id: str, pages: Mapping[str, Page]) -> None:
    """Replace the thread's kept pages, each given under the address that was requested."""
    # The lock makes a withdrawal that is under way either show here or erase these pages afterwards.
    if not pages or _withdrawn(connection, source, [external_id], lock=True):
        return
    connection.execute(delete(kept_pages).filter_by(source=source, external_id=external_id))
    connection.execute(
        insert(kept_pages).values(source=source, external_id=external_id),
        [
            {
                "requested_url": requested,
                "url": page.url,
                "compressed_body": zlib.compress(page.body),
                "fetched_at": page.fetched_at,
                **asdict(page.validators),
            }
            for requested, page in pages.items()
        ],
    )


def pages_of(connection: Connection, source: str, external_id: str) -> dict[str, Page] | None:
    """The thread's kept pages by requested address, or None if it has been withdrawn."""
    if _withdrawn(connection, source, [external_id]):
        return None
    return {
        row.requested_url: Page(
            row.url,
            zlib.decompress(row.compressed_body),
            row.fetched_at,
            Validators(row.etag, row.last_modified),
        )
        for row in connection.execute(select(kept_pages).filter_by(source=source, external_id=external_id))
    }


def threads_with_pages(connection: Connection, source: str) -> list[Entry]:
    visits = thread_visits.c
    has_pages = exists().where(kept_pages.c.source == source, kept_pages.c.external_id == visits.external_id)
    query = select(visits.external_id, visits.url).where(visits.source == source, has_pages)
    return [Entry(*row) for row in connection.execute(query.order_by(visits.active_at))]


def expire_pages(connection: Connection, keep_for: timedelta) -> None:
    """A thread's pages go together, since a part of them cannot be read again."""
    thread = (kept_pages.c.source, kept_pages.c.external_id)
    expired = select(*thread).where(kept_pages.c.fetched_at <= func.now() - keep_for).correlate(None)
    connection.execute(delete(kept_pages).where(tuple_(*thread).in_(expired)))


def erase_pages(connection: Connection, source: str, *external_ids: str) -> None:
    """Erase threads' pages and addresses. Mark them withdrawn first, so that they are not fetched again."""
    for table in (kept_pages, thread_visits):
        named = among(table.c.external_id, external_ids)
        connection.execute(delete(table).filter_by(source=source).where(named))


def record_run(
    connection: Connection, source: str, problem: str | None, paused_until: datetime | None
) -> None:
    values = {"last_run_at": func.now(), "problem": problem, "paused_until": paused_until}
    if problem is None:
        values["last_success_at"] = func.now()
    row = insert(source_runs).values(source=source, **values)
    connection.execute(row.on_conflict_do_update(constraint=source_runs.primary_key, set_=values))


def record_pause(connection: Connection, source: str, until: datetime) -> None:
    """For a pause that was asked for outside a harvest."""
    row = insert(source_runs).values(source=source, last_run_at=func.now(), paused_until=until)
    connection.execute(
        row.on_conflict_do_update(constraint=source_runs.primary_key, set_={"paused_until": until})
    )


def pause_of(connection: Connection, sources: Collection[str]) -> datetime | None:
    """The end of the longest pause that any of these sources was asked for, if it is still to come."""
    until = source_runs.c.paused_until
    return connection.scalar(
        select(func.max(until)).where(source_runs.c.source.in_(sources), until > func.now())
    )


def source_health(connection: Connection) -> list[SourceHealth]:
    runs, visits = source_runs.c, thread_visits.c
    due = select(func.count()).where(visits.source == runs.source, visits.state == "due")
    # A walk that is still at a board's top has only failed to begin.
    is_under_way = (board_walks.c.board_id == boards.c.id) & (board_walks.c.url != boards.c.url)
    query = select(
        source_runs,
        due.where(visits.failures < MOST_FAILURES).label("waiting"),
        due.where(visits.failures >= MOST_FAILURES).label("set_aside"),
        exists().where(boards.c.source == runs.source, is_under_way).label("backfilling"),
    )
    return [SourceHealth(**row) for row in connection.execute(query.order_by(runs.source)).mappings()]
