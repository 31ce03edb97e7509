"""Cutting a release, and writing its files."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from sqlalchemy import Connection

from ...core.cases import Case
from ...core.days import today
from ...core.errors import BadInputError, UnavailableError
from ...core.progress import SILENT, Progress
from ...core.records import Record
from ...core.releases import Release, parse_name
from ...core.settings import Settings
from ...publish.release.card import Edition
from ...publish.release.folder import holds_release, put_in_place, remove_release, staging_folder
from ...publish.release.layout import file_names
from ...publish.release.manifest import Manifest, describe_file, verify_release
from ...publish.release.writer import write_files
from ...storage import releases
from ...storage.copies import Copy, copies_holding, list_copies, record_copy, was_written
from ...storage.database import Database
from ...storage.releases import FirstCut, Member
from ...storage.withdrawn import withdrawn_case_ids
from ..studies.quotes import human_checks


class CutRelease(Record):
    name: str
    cases: int
    path: Path
    sha256: str


def release_folder(home: Path, name: str) -> Path:
    """One for a release and its corrections, in the data folder, where withdrawals reach."""
    parse_name(name)
    return home / "releases" / name.partition(".")[0]


def cut_release(
    settings: Settings, database: Database, name: str, out: Path, progress: Progress = SILENT
) -> CutRelease:
    """Freeze the release if it is new, and write its files into `out`."""
    parse_name(name)
    out = out.expanduser().resolve()
    if out.is_relative_to(settings.home.resolve() / "releases"):
        settings.private_folder("releases")
    with releases.release_lock(database), staging_folder(out, "whole") as staged:
        release = freeze(database, name)
        members = database.call(members_of, name)
        first = database.call(releases.first_cut, name)
        if first and _already_holds(out, manifest := Manifest.model_validate(first.manifest)):
            database.call(record_copy, _copy(out, manifest), [member.case_id for member in members])
        else:
            manifest = database.call(write_edition, staged, release, members, None, progress)
            if first:
                _compare_with_first(manifest, first, progress)
            else:
                first = FirstCut(manifest.model_dump(mode="json"), version("livemedbench"))
                database.call(releases.record_first_cut, name, first)
                database.call(_note_timing, release, members, progress)
            place_copy(database, staged, out, manifest, members)
        remove_corrected(database, out, release, progress)
    path = out / file_names(name).json
    return CutRelease(name=name, cases=release.cases, path=path, sha256=manifest.checksum)


def freeze(database: Database, name: str) -> Release:
    """Call it under `release_lock`."""
    checks = database.call(human_checks, releases.candidate_version_ids(name), parse_name(name)[0])
    return database.call(releases.freeze_release, name, today(), checks)


def place_copy(
    database: Database, staged: Path, out: Path, manifest: Manifest, members: Sequence[Member]
) -> None:
    copy, main = _copy(out, manifest), out / file_names(manifest.release).json
    # The paper's own files have the same names as ours, and so have another database's.
    if main.exists() and describe_file(main).sha256 != copy.revision and not database.call(was_written, copy):
        raise BadInputError(f"{main} exists and is not this release. Move it, or choose another folder.")
    database.call(record_copy, copy, [member.case_id for member in members])
    put_in_place(staged, out, manifest.release)


def remove_corrected(database: Database, out: Path, release: Release, progress: Progress) -> None:
    """Beside its correction, a release would go on handing out the withdrawn text."""
    if not (corrected := release.lineage[1:]):
        return
    beside = [
        one for one in database.call(list_copies) if one.release in corrected and one.location == str(out)
    ]
    for copy in database.call(copies_holding, database.call(withdrawn_case_ids), beside):
        if holds_release(out, copy.release, copy.revision):
            remove_release(out, copy.release)
            progress.note(f"Removed {copy.release} from {out}: it held a withdrawn case.")


def _copy(out: Path, manifest: Manifest) -> Copy:
    return Copy(manifest.part, str(out), manifest.release, manifest.checksum)


def recorded_checksum(connection: Connection, name: str) -> str | None:
    """The main file's SHA-256. None until the release has been written."""
    first = releases.first_cut(connection, name)
    return Manifest.model_validate(first.manifest).checksum if first else None


def members_of(connection: Connection, name: str) -> list[Member]:
    version_ids = releases.release_version_ids(connection, name, even_if_corrected=True)
    return releases.load_members(connection, version_ids)


def write_edition(
    connection: Connection,
    folder: Path,
    release: Release,
    members: Sequence[Member],
    held_back: Mapping[str, int] | None,
    progress: Progress,
) -> Manifest:
    """Write the whole release or, given the counts of what was held back, its public part."""
    task = f"Writing {release.name}"
    progress.start(task, len(members))

    def batches() -> Iterator[list[Case]]:
        for batch in releases.stream_cases(connection, members):
            yield batch
            progress.advance(task, len(batch))

    models = Counter(pair for member in members for pair in member.curating_models.items())
    edition = Edition(release, "whole" if held_back is None else "public", models, held_back or {})
    return write_files(folder, edition, batches())


def _already_holds(out: Path, manifest: Manifest) -> bool:
    with suppress(BadInputError):
        return verify_release(out, manifest.release) == manifest
    return False


def _compare_with_first(now: Manifest, cut: FirstCut, progress: Progress) -> None:
    first, names = Manifest.model_validate(cut.manifest), file_names(now.release)
    changed = {name for name, entry in now.files.items() if first.files.get(name) != entry}
    # The Croissant file holds the Parquet file's checksum.
    if changed and changed <= {names.parquet, names.croissant} and now.pyarrow != first.pyarrow:
        progress.note(
            f"{names.parquet} holds the same cases in other bytes, as pyarrow is now {now.pyarrow}. "
            f"{names.croissant} and {names.manifest} give its new checksum; the rest is identical. "
            f"For the original bytes, install pyarrow=={first.pyarrow} and run this again."
        )
    elif changed:
        raise UnavailableError(
            f"{', '.join(sorted(changed))} would differ from the first cut of {now.release}, so nothing was "
            f"written. Use what cut it: LiveMedBench {cut.product_version}, pyarrow {first.pyarrow}."
        )


def _note_timing(
    connection: Connection, release: Release, members: Sequence[Member], progress: Progress
) -> None:
    if release.errata:
        return
    if release.cut_early:
        progress.note(
            f"The month of {release.name} has not ended. Later cases will go into the next release."
        )
    later = [
        other.name
        for other in releases.list_releases(connection)
        if parse_name(other.name) > parse_name(release.name) and not other.corrected_by
    ]
    if later:
        held = {member.content_hash for member in members_of(connection, later[0])}
        if newer := sum(member.content_hash not in held for member in members):
            progress.note(
                f"{later[0]} was cut earlier, and stays as it is: {newer:,} of the cases in {release.name} "
                "have arrived or been revised since."
            )
