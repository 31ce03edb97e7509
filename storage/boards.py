"""Each board's progress: its unfinished walks, and the threads that it has listed."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, select, update
from sqlalchemy.dialects.postgresql import insert

from ..core.pages import Entry, Validators
from .crawl import queue_threads
from .tables.base import among
from .tables.crawl import board_entries, board_walks, boards, thread_visits
from .tables.threads import threads


class Walk(NamedTuple):
    id: int
    board_id: int
    url: str
    # Only a walk that begins in this run may stop because its first page has not changed.
    validators: Validators = Validators()


class Listed(NamedTuple):
    # To fetch now, being new or changed.
    due: list[Entry]
    # The entries that no earlier walk had listed as they are, each with its thread's date if that is stored.
    unseen: dict[str, datetime | None]


def begin_walks(connection: Connection, source: str, url: str) -> list[Walk]:
    """A walk from the board's top, then those that earlier runs left unfinished, newest first."""
    connection.execute(insert(boards).values(source=source, url=url).on_conflict_do_nothing())
    board = connection.execute(select(boards).filter_by(source=source, url=url)).one()
    new_id = connection.scalar(
        insert(board_walks).values(board_id=board.id, url=url).returning(board_walks.c.id)
    )
    # Of two walks at one page, the older goes at least as far.
    older = board_walks.alias()
    same_place = (older.c.board_id == board.id) & (older.c.url == board_walks.c.url)
    connection.execute(
        delete(board_walks)
        .filter_by(board_id=board.id)
        .where(exists().where(same_place, older.c.id < board_walks.c.id))
    )
    in_order = (board_walks.c.url != url, board_walks.c.id.desc())
    known = Validators(board.etag, board.last_modified)
    return [
        Walk(row.id, board.id, row.url, known if row.id == new_id else Validators())
        for row in connection.execute(select(board_walks).filter_by(board_id=board.id).order_by(*in_order))
    ]


def note_listing(
    connection: Connection, source: str, walk: Walk, entries: Sequence[Entry], top: Validators | None
) -> Listed:
    """Queue what is new on the page at `walk.url`, and move the walk there. `top` is for a first page."""
    ids = [entry.external_id for entry in entries]
    on_page = (
        select(board_entries).filter_by(board_id=walk.board_id).where(among(board_entries.c.external_id, ids))
    )
    before = {row.external_id: row for row in connection.execute(on_page)}
    changed = {
        entry.external_id: entry
        for entry in entries
        if entry.external_id not in before or before[entry.external_id].activity != entry.activity
    }
    if changed:
        row = insert(board_entries).values(board_id=walk.board_id, walk_id=walk.id)
        connection.execute(
            row.on_conflict_do_update(
                constraint=board_entries.primary_key,
                set_={"activity": row.excluded.activity, "walk_id": walk.id},
            ),
            [{"external_id": id_, "activity": entry.activity} for id_, entry in changed.items()],
        )
    connection.execute(update(board_walks).filter_by(id=walk.id).values(url=walk.url))
    if top is not None:
        connection.execute(update(boards).filter_by(id=walk.board_id).values(asdict(top)))
    stored = select(threads.c.external_id, threads.c.posted_at).where(
        threads.c.source == source, among(threads.c.external_id, ids)
    )
    dates = {row.external_id: row.posted_at for row in connection.execute(stored)}
    unseen = {id_: dates.get(id_) for id_ in ids if id_ in changed or before[id_].walk_id >= walk.id}
    return Listed(queue_threads(connection, source, list(changed.values())), unseen)


def end_walk(connection: Connection, walk: Walk) -> None:
    connection.execute(delete(board_walks).filter_by(id=walk.id))


def forget_progress(connection: Connection, source: str) -> None:
    """Make the next harvest read everything again."""
    own = select(boards.c.id).filter_by(source=source)
    for table in (board_walks, board_entries):
        connection.execute(delete(table).where(table.c.board_id.in_(own)))
    connection.execute(delete(boards).filter_by(source=source))
    connection.execute(update(thread_visits).filter_by(source=source).values(failures=0))
