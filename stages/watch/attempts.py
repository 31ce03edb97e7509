"""Recording how an unattended evaluation ended, so that one that keeps failing is left alone."""

from datetime import timedelta

from sqlalchemy import Connection

from ...core.settings import Settings
from ...core.text_files import storable
from ...storage import watch as stored
from ...storage.claims import lock_for_transaction
from ...storage.jobs import clock
from .roster import Due

_CAP_PAUSE_SECONDS = 3600
_LONGEST_PAUSE_SECONDS = 7 * 24 * 3600


def record_attempt(
    connection: Connection, settings: Settings, due: Due, problem: str | None, *, capped: bool = False
) -> None:
    """`problem` is None when the run is complete. Reaching the cap is not the model's failure."""
    lock_for_transaction(connection, f"attempt {due.model}")
    if problem is None:
        stored.clear_setbacks(connection, due.model)
        return
    now, graded = clock(connection), stored.latest_graded(connection, due.model, due.release)
    last = stored.load_setbacks(connection).get((due.model, due.release))
    if last and last.cap is None and last.retry_at > now:
        return  # Another worker on the same attempt has recorded it.
    failures = (last.failures if last and graded <= last.graded else 0) + (not capped)
    pause = _CAP_PAUSE_SECONDS if capped else settings.watch.retry_seconds * 4 ** min(failures - 1, 30)
    retry_at = now + timedelta(seconds=min(pause, _LONGEST_PAUSE_SECONDS))
    cap = settings.budget.monthly_dollars if capped else None
    # An example quotes a reply, which can quote a case, and a withdrawal does not erase this row.
    problem = storable(problem.partition(" For example:")[0])
    stored.save_setback(
        connection, stored.Setback(due.model, due.release, failures, graded, cap, problem, retry_at)
    )
