"""Putting a release's files in their folder, whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...core.drafts import staging
from ...core.errors import BadInputError
from .layout import README, file_names
from .manifest import Part, describe_file, is_card, read_manifest, releases_in

_UNFINISHED = ".livemedbench-unfinished"


@contextmanager
def staging_folder(out: Path, part: Part) -> Iterator[Path]:
    if out.exists() and not out.is_dir():
        raise BadInputError(f"{out} is a file. A release needs a folder.")
    _keep_parts_apart(out, part)
    with staging(out, _UNFINISHED) as staged:
        yield staged


def _keep_parts_apart(out: Path, part: Part) -> None:
    for release in releases_in(out):
        found = part
        with suppress(BadInputError):
            found = read_manifest(out, release).part
        if found != part:
            raise BadInputError(
                f"{out} holds the {found} files of {release}. "
                "Whole releases and public parts may not share a folder: choose another."
            )


def put_in_place(staged: Path, out: Path, release: str) -> None:
    """A new folder appears in one step. In an existing one, the main file and the manifest come last."""
    names = list(file_names(release))
    if is_card(out / README) or not (out / README).exists():
        shutil.copyfile(staged / file_names(release).card, staged / README)
        names.insert(0, README)
    for name in names:
        flush_to_disk(staged / name)
    if out.exists():
        for name in names:
            (staged / name).replace(out / name)
    else:
        staged.rename(out)
    flush_to_disk(out)


def files_of(folder: Path, release: str) -> list[str]:
    # Path.exists raises in another user's folder.
    return [name for name in file_names(release) if os.path.exists(folder / name)]  # noqa: PTH110


def holds_release(folder: Path, release: str, checksum: str) -> bool:
    """Whether any of it is there. The paper's file, and a cut from another database, have the same names."""
    if not (found := files_of(folder, release)):
        return False
    with suppress(BadInputError, OSError):
        return read_manifest(folder, release).checksum == checksum
    with suppress(OSError):
        return found != [file_names(release).json] or describe_file(folder / found[0]).sha256 == checksum
    return True


def remove_release(folder: Path, release: str) -> None:
    card, readme = folder / file_names(release).card, folder / README
    # Another process may be removing them too.
    with suppress(FileNotFoundError, IsADirectoryError):
        if card.read_bytes() == readme.read_bytes():
            readme.unlink()
    for name in file_names(release):
        (folder / name).unlink(missing_ok=True)


def remove_unfinished(folder: Path) -> None:
    """Remove what killed runs left anywhere under the folder."""
    for abandoned in list(folder.rglob(f"*{_UNFINISHED}")):
        shutil.rmtree(abandoned)


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
