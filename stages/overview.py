"""The figures on the site's first page."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from ..core.settings import Settings
from ..storage import activity
from ..storage.activity import Week
from ..storage.database import Database
from ..storage.rows import AnyRow
from .alerts.checking import AlertState, read_alerts
from .status import Status, read_status

_WEEKS = 8
_RUNS = 10


class Overview(NamedTuple):
    counted_at: datetime
    status: Status
    alerts: AlertState
    weeks: list[Week]
    spending: Sequence[AnyRow]
    spent_unattended: float
    runs: Sequence[AnyRow]


def read_overview(settings: Settings, database: Database) -> Overview:
    status = read_status(settings, database)
    with database.transaction() as connection:
        return Overview(
            counted_at=datetime.now(UTC),
            status=status,
            alerts=read_alerts(connection, settings),
            weeks=activity.weekly_funnel(connection, _WEEKS),
            spending=activity.spending_this_month(connection),
            spent_unattended=activity.spent_unattended(connection),
            runs=activity.latest_runs(connection, _RUNS),
        )
