"""What a leaderboard reads of the evaluations."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from ..core.results import Attempt, Shown
from .rows import AnyRow
from .tables.base import among
from .tables.evaluations import response_texts, run_cases, runs, verdict_quotes, verdicts


def all_runs(connection: Connection) -> Sequence[AnyRow]:
    """Complete runs first, and the newest of them first."""
    return connection.execute(
        select(runs).order_by(runs.c.completed_at.desc().nulls_last(), runs.c.id.desc())
    ).all()


def load_attempts(connection: Connection, run_id: int) -> list[tuple[int, int, Attempt]]:
    """A run's graded responses, each with its case version and repeat. It holds no text."""
    wanted = run_cases.c["version_id", "repeat", *Attempt._fields]
    rows = connection.execute(
        select(*wanted).filter_by(run_id=run_id).where(run_cases.c.met.is_not(None))
    ).all()
    return [(version_id, repeat, Attempt(*attempt)) for version_id, repeat, *attempt in map(list, rows)]


def load_shown(connection: Connection, verdict_ids: Sequence[str]) -> dict[str, Shown]:
    """By verdict. Erased ones are absent."""
    rows = connection.execute(
        select(verdicts.c.id, response_texts.c.text, verdict_quotes.c.quotes)
        .join(response_texts, response_texts.c.response_id == verdicts.c.response_id)
        .join(verdict_quotes, verdict_quotes.c.verdict_id == verdicts.c.id)
        .where(among(verdicts.c.id, verdict_ids))
    )
    return {verdict_id: Shown(text, quotes) for verdict_id, text, quotes in rows}
