"""Backing the database up, and restoring it without bringing withdrawn text back."""

from datetime import UTC, datetime
from pathlib import Path

from ..core.progress import SILENT, Progress
from ..core.records import Record
from ..core.settings import Settings
from ..core.withdrawals import LOG_NAME, extend_log, log_beside, read_log
from ..storage import backup
from ..storage.claims import lock_for_transaction
from ..storage.copies import Copy, forget_copy, record_copy
from ..storage.database import Database
from ..storage.releases import RELEASE_LOCK, list_releases, release_lock
from ..storage.withdrawals import apply_withdrawal
from ..storage.withdrawn import list_withdrawals


class Restored(Record):
    rows: int
    # Withdrawals made since the backup, and so carried out again.
    withdrawals: int
    # Where the data that was replaced has gone. None if the database was empty.
    previous: Path | None
    # Cut since the backup, and now only in `previous`.
    releases_lost: tuple[str, ...]


def back_up(database: Database, path: Path, progress: Progress = SILENT) -> int:
    """Write one consistent snapshot while other work goes on, and return its number of rows."""
    path = path.expanduser().resolve()
    with release_lock(database):
        with database.snapshot() as snapshot:
            header = backup.write_backup(snapshot, path, progress)
        database.call(record_copy, Copy("backup", str(path)))
    return header.rows


def restore(settings: Settings, database: Database, path: Path, progress: Progress = SILENT) -> Restored:
    """Replace the database in one transaction, after backing up what it holds."""
    path = path.expanduser().resolve()
    previous = settings.home / "backups" / f"before-restore-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}.zip"
    with backup.open_backup(path) as (archive, header), database.transaction() as connection:
        # Committed apart, so that withdrawals know of both files even if the restore fails.
        for file in (path, previous):
            database.call(record_copy, Copy("backup", str(file)))
        backup.take_database(connection)
        lock_for_transaction(connection, RELEASE_LOCK)
        log = extend_log(settings.home / LOG_NAME, list_withdrawals(connection) + read_log(log_beside(path)))
        if replacing := backup.holds_data(connection):
            backup.write_backup(connection, previous, progress)
        had = [release.name for release in list_releases(connection)]
        with backup.keeping_what_happened(connection):
            backup.load_backup(connection, archive, header, progress)
        applied = list_withdrawals(connection)
        since = [one for one in extend_log(settings.home / LOG_NAME, [*log, *applied]) if one not in applied]
        # In their own order and with their own dates, they yield the same corrected releases again.
        for withdrawal in since:
            apply_withdrawal(connection, withdrawal)
        has = {release.name for release in list_releases(connection)}
    if not replacing:
        database.call(forget_copy, Copy("backup", str(previous)))
    database.call(backup.refresh_statistics)
    lost = tuple(name for name in had if name not in has)
    return Restored(
        rows=header.rows, withdrawals=len(since), previous=previous if replacing else None, releases_lost=lost
    )
