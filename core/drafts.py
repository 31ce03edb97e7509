"""Writing a file or a folder whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

# Postgres stops when it cannot add a file of this size to its log.
_LEAST_ROOM = 16 << 20


def lack_of_room(folder: Path) -> str | None:
    """What to tell the user, if the folder's disk is full."""
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _LEAST_ROOM:
            return f"The disk that holds {folder} is full. Make room, then run the command again."
    return None


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A hidden draft that takes the file's place once it is on disk. A failure leaves the file as it was."""
    draft = path.with_name(f".{path.name}.unfinished")
    try:
        # What a killed run left could have a looser mode.
        draft.unlink(missing_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        # A failed write names no file, and the user does not know the draft.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def staging(out: Path, mark: str) -> Iterator[Path]:
    """A hidden folder on the file system of `out`: inside it or, to be renamed in one step, beside it."""
    clear_staging(out, mark)
    beside, inside = staging_places(out, mark)
    staged = inside if out.exists() else beside
    staged.mkdir(parents=True)
    try:
        yield staged
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def staging_places(out: Path, mark: str) -> tuple[Path, Path]:
    """Beside and inside `out`."""
    return out.parent / f".{out.name}{mark}", out / mark


def clear_staging(out: Path, mark: str) -> None:
    """Remove what a killed run left."""
    for folder in staging_places(out, mark):
        shutil.rmtree(folder, ignore_errors=True)
