"""Withdrawing a case or thread at its poster's request."""

from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from ...core.errors import BadInputError
from ...core.progress import SILENT, Progress
from ...core.records import Record
from ...core.settings import Settings
from ...core.text_files import storable
from ...core.withdrawals import LOG_NAME, Withdrawal, extend_log, log_beside
from ...harvest.adapters import locate_thread
from ...publish.release.folder import remove_release, remove_unfinished
from ...publish.release.layout import file_names
from ...publish.report.folder import remove_text
from ...storage import withdrawals as store
from ...storage.backup import refresh_statistics
from ...storage.cases import has_case
from ...storage.copies import Copy, copies_holding
from ...storage.database import Database
from ...storage.releases import list_releases, release_lock
from .cut import cut_release


class Exposure(Record):
    """A copy outside the database that held the text."""

    kind: str
    location: str
    release: str | None = None
    # The Hub's commit. None if the upload was never confirmed.
    revision: str | None = None
    files: tuple[str, ...] = ()
    # Releases and reports in the data folder lose it. All else is the operator's to deal with.
    erased: bool = False


class Withdrawn(Record):
    case_ids: tuple[str, ...]
    threads: int
    # Each release that held a case, and the release that now replaces it.
    corrected: dict[str, str]
    copies: tuple[Exposure, ...]


def withdraw(settings: Settings, database: Database, target: str, progress: Progress = SILENT) -> Withdrawn:
    """Erase a case or the thread at an address. Repeating it finishes an interrupted run."""
    with release_lock(database):
        withdrawal = database.call(_resolve, settings, storable(target).strip(), progress)
        # Logged first: whatever happens next, a restore will honour it.
        log = extend_log(settings.home / LOG_NAME, [*database.call(store.list_withdrawals), withdrawal])
        database.call(store.apply_withdrawal, withdrawal)
        database.call(refresh_statistics)
        case_ids, keys = database.call(store.all_related, withdrawal.case_ids, withdrawal.threads)
        remove_unfinished(settings.home)
        copies = database.call(copies_holding, case_ids)
        exposures = [found for copy in copies if (found := _deal_with(copy, settings, log, progress))]
        known = database.call(list_releases)
    newest = {release.name: release.corrected_by for release in known}
    held = {erratum.corrects for one in known for erratum in one.errata if {*erratum.case_ids} & {*case_ids}}
    held |= {erratum.corrects for one in known if one.name in held for erratum in one.errata}
    corrected = {name: correction for name in sorted(held) if (correction := newest[name])}
    for exposure in exposures:
        if exposure.erased and exposure.kind == "whole" and exposure.release in corrected:
            cut_release(settings, database, corrected[exposure.release], Path(exposure.location), progress)
    return Withdrawn(case_ids=case_ids, threads=len(keys), corrected=corrected, copies=tuple(exposures))


def erase_own_copy(home: Path, copy: Copy) -> bool:
    """Erase it if it is a release or a report's text in the data folder, and say whether it is."""
    path = Path(copy.location)
    if copy.kind not in ("whole", "public", "report") or not path.is_relative_to(home.resolve()):
        return False
    if copy.kind == "report":
        remove_text(path)
    else:
        remove_release(path, copy.release)
    return True


def _resolve(connection: Connection, settings: Settings, target: str, progress: Progress) -> Withdrawal:
    if has_case(connection, target):
        case_ids, keys = store.all_related(connection, [target], [])
    else:
        found = store.threads_at(connection, _spellings(target))
        found += filter(None, [locate_thread(settings, target)])
        if not found:
            raise BadInputError(
                f"No case has the id {target!r}, and it is not the address of a stored thread "
                "or of a thread on a forum in the settings. Nothing was withdrawn."
            )
        if not store.holds_thread(connection, found):
            progress.note("That thread has not been harvested. It never will be.")
        case_ids, keys = store.all_related(connection, [], found)
    for earlier in store.list_withdrawals(connection):
        if (earlier.case_ids, earlier.threads) == (case_ids, keys):
            return earlier
    return Withdrawal(withdrawn_at=datetime.now(UTC), case_ids=case_ids, threads=keys)


def _spellings(address: str) -> set[str]:
    """As a browser might show a stored address."""
    bare = address.partition("#")[0].split("://", 1)[-1].removeprefix("www.").rstrip("/")
    starts = ("", "http://", "https://", "http://www.", "https://www.")
    return {address, *(f"{start}{bare}{end}" for start in starts for end in ("", "/"))} if bare else set()


def _deal_with(copy: Copy, settings: Settings, log: list[Withdrawal], progress: Progress) -> Exposure | None:
    path = Path(copy.location)
    if copy.kind == "backup":
        # Beside the backup, the list survives the loss of this machine.
        try:
            if not path.is_file():
                return None
            extend_log(log_beside(path), log)
        except (OSError, BadInputError) as error:
            progress.note(f"Copy {settings.home / LOG_NAME} to {log_beside(path)}. That failed here: {error}")
        return Exposure(kind=copy.kind, location=copy.location)
    if copy.kind == "sheet":
        return Exposure(kind=copy.kind, location=copy.location)
    erased = erase_own_copy(settings.home, copy)
    if copy.kind == "report":
        return Exposure(kind=copy.kind, location=copy.location, release=copy.release, erased=erased)
    names = file_names(copy.release)
    return Exposure(
        kind=copy.kind,
        location=copy.location,
        release=copy.release,
        revision=copy.revision if copy.kind == "hub" and copy.revision else None,
        files=(names.json, names.jsonl, names.parquet, names.healthbench),
        erased=erased,
    )
