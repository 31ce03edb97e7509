"""PubMed's cached answers, and the turns that keep all processes within its rate limit."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from ..core.passages import Passage
from .tables.base import among
from .tables.evidence import pubmed_searches as searches
from .tables.evidence import pubmed_turns as turns
from .tables.threads import threads


def cached_search(connection: Connection, address: str, term: str, days: int) -> list[Passage] | None:
    stored = connection.scalar(
        select(searches.c.passages).where(
            searches.c.address == address,
            searches.c.term == term,
            searches.c.created_at > func.now() - timedelta(days=days),
        )
    )
    return None if stored is None else [Passage(**passage) for passage in stored]


def cache_search(
    connection: Connection, address: str, term: str, passages: Sequence[Passage], thread_id: int | None
) -> None:
    # A thread that was withdrawn during the search must not get its keywords back.
    state = select(threads.c.state).where(threads.c.id == thread_id).with_for_update(read=True)
    if connection.scalar(state) == "withdrawn":
        return
    answer = {
        "passages": [passage.model_dump() for passage in passages],
        "thread_id": thread_id,
        "created_at": func.now(),
    }
    connection.execute(
        insert(searches)
        .values(address=address, term=term, **answer)
        .on_conflict_do_update(constraint=searches.primary_key, set_=answer)
    )


def erase_searches(connection: Connection, *thread_ids: int) -> None:
    connection.execute(delete(searches).where(among(searches.c.thread_id, thread_ids)))


def take_turn(connection: Connection, address: str, seconds: float) -> float:
    """Keep the next `seconds` if they are free, and return 0. Otherwise return the time to wait."""
    now = func.clock_timestamp()
    until = {"next_at": now + timedelta(seconds=seconds)}
    taken = connection.scalar(
        insert(turns)
        .values(address=address, **until)
        .on_conflict_do_update(constraint=turns.primary_key, set_=until, where=turns.c.next_at <= now)
        .returning(turns.c.address)
    )
    if taken:
        return 0
    left = connection.execute(select(turns.c.next_at - now).where(turns.c.address == address)).scalar_one()
    return max(left.total_seconds(), 0.001)
