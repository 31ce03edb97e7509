"""Putting a report in its folder: whole, and with no harm to other files there."""

import fcntl
import json
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from ...core.drafts import clear_staging, staging, staging_places
from ...core.errors import BadInputError

INDEX = "index.html"
TEXT_FOLDER = "text"
# It has the ids of the cases whose text is shown.
CASES_SCRIPT = "data/cases"
# Names the files that a report wrote. No others are ever replaced or removed.
_LIST = ".livemedbench-report"
_UNFINISHED = ".livemedbench-unfinished-report"


def write_folder(out: Path, files: Iterable[tuple[str, str]]) -> None:
    """A new folder appears in one step. In an existing one, files are swapped in once all are ready."""
    if out.exists() and not out.is_dir():
        raise BadInputError(f"{out} is a file. A report needs a folder.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with _locked(out.parent), staging(out, _UNFINISHED) as staged:
        names = []
        for name, content in files:
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_text(content, "utf-8", errors="replace", newline="")
            names.append(name)
        if staged.parent != out:
            (staged / _LIST).write_text("\n".join(names), "utf-8")
            staged.rename(out)
        else:
            _swap_in(staged, out, names)


def remove_text_of(out: Path, case_ids: Collection[str], *, wait: bool) -> bool:
    """Erase a report's text if it shows one of these cases, and say whether it did. Its figures stay.

    Without `wait`, raises BlockingIOError if all that is there to look at is a report being written.
    """
    shown = _shows(out, case_ids)
    if not (shown or any(map(os.path.exists, staging_places(out, _UNFINISHED)))):
        return False
    with _locked(out.parent, wait or shown):
        clear_staging(out, _UNFINISHED)
        # Asked again, as a later report may have taken its place meanwhile.
        if found := _shows(out, case_ids):
            _remove(out, _text_among(_listed(out)))
    return found


def _shows(out: Path, case_ids: Collection[str]) -> bool:
    if not os.path.exists(out / TEXT_FOLDER):  # noqa: PTH110 (Path.exists raises in another user's folder)
        return False
    if not any((out / name).exists() for name in _text_among(_listed(out))):
        return False
    try:
        script = (out / f"{CASES_SCRIPT}.js").read_text("utf-8")
        return not set(case_ids).isdisjoint(json.loads(script.partition(" = ")[2].rstrip(";\n"))["ids"])
    except FileNotFoundError, ValueError, LookupError, TypeError:
        # Nothing says whose text it is.
        return True


def _text_among(names: Iterable[str]) -> set[str]:
    return {name for name in names if name.startswith(f"{TEXT_FOLDER}/")}


@contextmanager
def _locked(folder: Path, wait: bool = True) -> Iterator[None]:
    # The folder itself is locked, so that no lock file is left among the user's own.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _swap_in(staged: Path, out: Path, names: list[str]) -> None:
    earlier = _listed(out)
    for name in sorted(names, key=lambda name: name != INDEX):
        path = out / name
        if os.path.lexists(path.parent) and not path.parent.is_dir():
            path = path.parent
        elif not os.path.lexists(path) or (name in earlier and path.is_file()):
            continue
        raise BadInputError(
            f"{path} is not from an earlier report, so it is not replaced. Choose another folder."
        )

    def record(ours: Iterable[str]) -> None:
        (staged / _LIST).write_text("\n".join(sorted(ours)), "utf-8")
        (staged / _LIST).replace(out / _LIST)

    # Listed first, so that the next run knows every file of one that was killed here.
    record(earlier.union(names))
    # The old text goes too, before the ids that say whose it is.
    _remove(out, earlier.difference(names) | _text_among(earlier))
    for name in sorted(names, key=lambda name: (name.endswith(".html"), name == INDEX)):
        (out / name).parent.mkdir(exist_ok=True)
        (staged / name).replace(out / name)
    record(names)


def _listed(out: Path) -> set[str]:
    names = (out / _LIST).read_text("utf-8", "replace").split() if (out / _LIST).is_file() else []
    return {name for name in names if not name.startswith("/") and ".." not in PurePosixPath(name).parts}


def _remove(out: Path, names: set[str]) -> None:
    for name in names:
        (out / name).unlink(missing_ok=True)
    for folder in {(out / name).parent for name in names} - {out}:
        with suppress(OSError):
            folder.rmdir()
