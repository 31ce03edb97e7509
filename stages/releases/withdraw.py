"""Withdrawing a case or thread at its poster's request."""

import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection

from ...core.errors import BadInputError
from ...core.progress import SILENT, Progress
from ...core.records import Record
from ...core.settings import Settings
from ...core.text_files import storable
from ...core.withdrawals import LOG_NAME, Withdrawal, extend_log
from ...harvest.adapters import locate_thread
from ...publish.release.folder import files_of, remove_unfinished
from ...publish.release.layout import file_names
from ...storage import withdrawals as store
from ...storage.backup import refresh_statistics
from ...storage.cases import has_case
from ...storage.copies import Copy, copies_holding
from ...storage.database import Database
from ...storage.releases import list_releases, release_lock
from ...storage.withdrawn import list_withdrawals
from .cut import cut_release
from .sweep import erase_copy, find_copies, is_in_place, is_ours_to_erase, leave_log_beside


class Exposure(Record):
    """A copy outside the database that held the text."""

    kind: str
    location: str
    # The host that wrote it, if that is another than this one.
    machine: str | None = None
    release: str | None = None
    # The Hub's commit. None if the upload was never confirmed.
    revision: str | None = None
    files: tuple[str, ...] = ()
    # Reports on this machine lose it, and so do releases in its data folder.
    erased: bool = False
    # It is not where it was written: deleted or moved since.
    missing: bool = False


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
        log = extend_log(settings.home / LOG_NAME, [*database.call(list_withdrawals), withdrawal])
        database.call(store.apply_withdrawal, withdrawal)
        database.call(refresh_statistics)
        case_ids, keys = database.call(store.all_related, withdrawal.case_ids, withdrawal.threads)
        remove_unfinished(settings.home)
        database.call(find_copies, settings.home)
        copies = _without_overwritten(database.call(copies_holding, case_ids))
        exposures = tuple(dict.fromkeys(_deal_with(settings.home, copies, case_ids, log, progress)))
        known = database.call(list_releases)
    newest = {release.name: release.corrected_by for release in known}
    held = {erratum.corrects for one in known for erratum in one.errata if {*erratum.case_ids} & {*case_ids}}
    held |= {erratum.corrects for one in known if one.name in held for erratum in one.errata}
    corrected = {name: correction for name in sorted(held) if (correction := newest[name])}
    for exposure in exposures:
        if exposure.erased and exposure.kind == "whole" and exposure.release in corrected:
            cut_release(settings, database, corrected[exposure.release], Path(exposure.location), progress)
    return Withdrawn(case_ids=case_ids, threads=len(keys), corrected=corrected, copies=exposures)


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
    for earlier in list_withdrawals(connection):
        if (earlier.case_ids, earlier.threads) == (case_ids, keys):
            return earlier
    return Withdrawal(withdrawn_at=datetime.now(UTC), case_ids=case_ids, threads=keys)


def _spellings(address: str) -> set[str]:
    """As a browser might show a stored address."""
    bare = address.partition("#")[0].split("://", 1)[-1].removeprefix("www.").rstrip("/")
    starts = ("", "http://", "https://", "http://www.", "https://www.")
    return {address, *(f"{start}{bare}{end}" for start in starts for end in ("", "/"))} if bare else set()


def _without_overwritten(copies: Sequence[Copy]) -> list[Copy]:
    """A public part is written over as it grows, and is then one copy."""
    public = [copy for copy in copies if copy.kind == "public"]
    current = {copy._replace(revision=""): copy for copy in public if is_in_place(copy)}
    return [copy for copy in copies if current.get(copy._replace(revision=""), copy) == copy]


def _deal_with(
    home: Path, copies: Sequence[Copy], case_ids: Sequence[str], log: Sequence[Withdrawal], progress: Progress
) -> Iterator[Exposure]:
    for copy in copies:
        try:
            found = erase_copy(home, copy, case_ids)
            fate = _fate_after_erasing(home, copy)
        except OSError as error:
            if Path(copy.location).is_relative_to(home.resolve()):
                raise
            progress.note(f"The text in {copy.location} could not be erased: {error}")
            found, fate = False, "left" if _exists(copy) else "missing"
        # A container gets a new name when it is made anew. What it finds is its own, unless it wrote one too.
        is_here = copy.machine in ("", copy.written_here.machine) or (
            found and copy.written_here not in copies
        )
        if copy.kind == "backup":
            leave_log_beside(home, copy, log, progress)
            if is_here and fate == "missing":
                continue
        names, is_release = file_names(copy.release), copy.kind in ("whole", "public", "hub")
        yield Exposure(
            kind=copy.kind,
            location=copy.location,
            machine=None if is_here else copy.machine,
            release=copy.release or None,
            revision=copy.revision if copy.kind == "hub" and copy.revision else None,
            files=(names.json, names.jsonl, names.parquet, names.healthbench) if is_release else (),
            erased=is_here and fate == "erased",
            missing=is_here and fate == "missing",
        )


def _fate_after_erasing(home: Path, copy: Copy) -> Literal["erased", "missing", "left"]:
    """As far as this machine's disk shows."""
    match copy.kind:
        case "hub" | "sheet":
            return "left"
        case _ if not _exists(copy):
            return "missing"
        case "backup":
            return "left"
        case "report":
            return "erased"
        case _ if is_ours_to_erase(home, copy):
            # Any files that still bear its name are another release's.
            return "missing" if files_of(Path(copy.location), copy.release) else "erased"
        case _:
            return "left" if is_in_place(copy) else "missing"


def _exists(copy: Copy) -> bool:
    return os.path.exists(copy.location)  # noqa: PTH110 (Path.exists raises in another user's folder)
