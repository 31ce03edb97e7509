"""Carrying withdrawals out on this machine's disk. No other machine can reach it."""

import logging
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from ...core.background import repeating
from ...core.errors import BadInputError
from ...core.logs import log_event
from ...core.progress import SILENT, Progress
from ...core.settings import Settings
from ...core.withdrawals import LOG_NAME, Withdrawal, extend_log, log_beside, read_log
from ...publish.release.folder import holds_release, remove_release, remove_unfinished
from ...publish.report.folder import remove_text_of
from ...storage.claims import try_lock_for_transaction
from ...storage.copies import Copy, copies_holding, list_copies, record_again
from ...storage.database import Database
from ...storage.releases import RELEASE_LOCK
from ...storage.withdrawn import list_withdrawals, withdrawn_case_ids

_RETRY_SECONDS = 60


def sweep(home: Path, database: Database, progress: Progress = SILENT) -> bool:
    """Follow withdrawals made on any machine, and say whether all is done. A failure stops no other work."""
    if not (log := database.call(list_withdrawals)):
        return True
    case_ids, recorded = database.call(withdrawn_case_ids), database.call(find_copies, home)
    reports = {copy.location: copy for copy in recorded if copy.kind == "report"}
    # The disk is asked first, since searching every copy's cases is slow.
    releases = [copy for copy in recorded if copy.kind != "report" and _is_in_data_folder(home, copy)]
    is_done = True
    for copy in (*reports.values(), *database.call(copies_holding, case_ids, releases)):
        try:
            if erase_copy(home, copy, case_ids, wait=False):
                what = "the report's text" if copy.kind == "report" else copy.release
                progress.note(f"Erased {what} from {copy.location}: a case in it has been withdrawn.")
                log_event("copy_erased", kind=copy.kind, location=copy.location)
        except BlockingIOError:
            is_done = False  # A report is being written there. The next sweep will look at it.
        except OSError as error:
            is_done = _give_up(f"Withdrawn text is still in {copy.location}", error, progress)
    try:
        return _catch_up(home, database, log, recorded, progress) and is_done
    except (OSError, BadInputError) as error:
        return _give_up(f"{home / LOG_NAME} could not be brought up to date", error, progress)


def sweeping(settings: Settings, database: Database) -> AbstractContextManager[None]:
    """Sweep in a thread, now and after each withdrawal."""
    followed: list[Withdrawal] = []

    def follow() -> float:
        nonlocal followed
        try:
            if (log := database.call(list_withdrawals)) != followed:
                if not sweep(settings.home, database):
                    return _RETRY_SECONDS
                followed = log
        except OperationalError:
            pass  # /healthz reports that the database is down.
        except Exception as error:
            log_event("sweep_failed", logging.ERROR, error)
            return _RETRY_SECONDS
        return settings.schedule.poll_seconds

    return repeating("withdrawals", follow)


def find_copies(connection: Connection, home: Path) -> list[Copy]:
    """All of them, after recording the releases that have come with a data folder from another path."""
    recorded = list_copies(connection)
    known = {(copy.location, copy.release, copy.revision) for copy in recorded}
    for copy in tuple(recorded):
        place = Path(copy.location).parts[-2:]
        moved = copy._replace(location=str(home.resolve().joinpath(*place))).written_here
        is_usual = (copy.kind, *place[:1]) in (("whole", "releases"), ("public", "public"))
        is_new = (moved.location, moved.release, moved.revision) not in known
        if is_usual and is_new and _is_in_data_folder(home, moved):
            record_again(connection, copy, moved)
            recorded.append(moved)
    return recorded


def is_ours_to_erase(home: Path, copy: Copy) -> bool:
    """A report can be written again. A release outside the data folder is the operator's to replace."""
    is_release = copy.kind in ("whole", "public")
    return copy.kind == "report" or (is_release and Path(copy.location).is_relative_to(home.resolve()))


def erase_copy(home: Path, copy: Copy, case_ids: Collection[str], *, wait: bool = True) -> bool:
    """Whether there was text here to erase."""
    if copy.kind == "report":
        return remove_text_of(Path(copy.location), case_ids, wait=wait)
    if found := _is_in_data_folder(home, copy):
        remove_release(Path(copy.location), copy.release)
    return found


def leave_log_beside(home: Path, backup: Copy, log: Sequence[Withdrawal], progress: Progress) -> None:
    """There the list survives the loss of this machine."""
    path = Path(backup.location)
    try:
        if path.is_file():
            extend_log(log_beside(path), log)
    except (OSError, BadInputError) as error:
        progress.note(f"Copy {home / LOG_NAME} to {log_beside(path)}. That failed here: {error}")


def is_in_place(release: Copy) -> bool:
    return holds_release(Path(release.location), release.release, release.revision)


def _is_in_data_folder(home: Path, release: Copy) -> bool:
    return is_ours_to_erase(home, release) and is_in_place(release)


def _catch_up(
    home: Path, database: Database, log: Sequence[Withdrawal], recorded: Sequence[Copy], progress: Progress
) -> bool:
    """What is done once for each withdrawal. The data folder's list says which have had their turn."""
    if {one.withdrawn_at for one in log} <= {one.withdrawn_at for one in read_log(home / LOG_NAME)}:
        return True
    with database.transaction() as connection:
        # A backup can hold the lock for minutes, and the next sweep will do as well.
        if not try_lock_for_transaction(connection, RELEASE_LOCK):
            return False
        remove_unfinished(home)
        for copy in recorded:
            if copy.kind == "backup":
                leave_log_beside(home, copy, log, progress)
        extend_log(home / LOG_NAME, log)
    return True


def _give_up(what: str, error: Exception, progress: Progress) -> bool:
    progress.note(f"{what}: {error}")
    log_event("sweep_failed", logging.ERROR, error, problem=what)
    return False
