"""The manifest, and checking a folder against it."""

import hashlib
import json
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import FailFast, ValidationError

from ...core.errors import BadInputError, describe_invalid
from ...core.json_files import read_json_values
from ...core.limits import MEGABYTE, check_size
from ...core.records import Record
from ...core.releases import Erratum
from .layout import CANARY, README, file_names, release_of

Part = Literal["whole", "public"]
_MOST_FILE_MEGABYTES = 10_000
# Of a manifest or a card. Each grows by a line for every withdrawn case.
_MOST_NOTE_MEGABYTES = 5


class FileEntry(Record):
    bytes: int
    sha256: str


class Manifest(Record):
    format: Literal[1]
    release: str
    part: Part
    cases: int
    last_day: str
    held_back: Annotated[dict[str, int], FailFast()]
    errata: Annotated[tuple[Erratum, ...], FailFast()]
    terms: str
    canary: str
    # Parquet's bytes depend on the library that wrote them.
    pyarrow: str
    files: Annotated[dict[str, FileEntry], FailFast()]

    @property
    def checksum(self) -> str:
        """Of the main file. It identifies the cases."""
        return self.files[file_names(self.release).json].sha256


def describe_file(path: Path) -> FileEntry:
    with path.open("rb") as file:
        return FileEntry(sha256=hashlib.file_digest(file, "sha256").hexdigest(), bytes=file.tell())


def json_document(content: Any) -> bytes:
    return f"{json.dumps(content, indent=2)}\n".encode()


def releases_in(folder: Path) -> list[str]:
    """The releases of which the folder holds any file."""
    return sorted({release for path in folder.glob("*") if (release := release_of(path.name))})


def read_manifest(folder: Path, release: str) -> Manifest:
    names = file_names(release)
    path = folder / names.manifest
    if not path.is_file():
        raise BadInputError(f"{names.manifest} is missing")
    check_size(path, _MOST_NOTE_MEGABYTES)
    values = [value for _, value in islice(read_json_values(path), 2)]
    if len(values) != 1:
        raise BadInputError(f"{names.manifest} {'holds more than one value' if values else 'is empty'}")
    try:
        manifest = Manifest.model_validate(values[0])
    except ValidationError as error:
        raise BadInputError(f"{names.manifest} cannot be read ({describe_invalid(error)})") from None
    if manifest.release != release or {*manifest.files, names.manifest} != set(names):
        raise BadInputError(f"{names.manifest} does not list the files of {release}")
    return manifest


def verify_release(folder: Path, release: str) -> Manifest:
    """Raises `BadInputError`, naming every file that is missing or changed."""
    manifest, names = read_manifest(folder, release), file_names(release)
    problems = [
        f"{name} {'has changed' if (folder / name).is_file() else 'is missing'}"
        for name, entry in manifest.files.items()
        if not _is_intact(folder / name, entry)
    ]
    if not problems:
        with (folder / names.jsonl).open("rb") as file:
            count = sum(block.count(b"\n") for block in iter(lambda: file.read(MEGABYTE), b""))
        if count != manifest.cases:
            problems.append(f"{names.manifest} says {manifest.cases} cases, but there are {count}")
    if problems:
        raise BadInputError(f"{release} in {folder} is damaged: {'; '.join(problems)}.")
    return manifest


def _is_intact(path: Path, entry: FileEntry) -> bool:
    if not path.is_file() or path.stat().st_size != entry.bytes:
        return False
    check_size(path, _MOST_FILE_MEGABYTES)
    return describe_file(path) == entry


def is_card(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f"Canary: `{CANARY}`".encode() in file.read(_MOST_NOTE_MEGABYTES * MEGABYTE)


def verify_folder(folder: Path) -> list[Manifest]:
    """Check every release in the folder."""
    if not folder.is_dir():
        raise BadInputError(f"{folder} is not a folder.")
    manifests = [verify_release(folder, release) for release in releases_in(folder)]
    if not manifests:
        below = max(folder.glob("*/manifest_v*.json"), default=None)
        hint = f" Name a folder in it, such as {below.parent}." if below else ""
        raise BadInputError(f"{folder} holds no release: it has no manifest_vYYYYMM.json.{hint}")
    cards = [manifest.files[file_names(manifest.release).card] for manifest in manifests]
    if is_card(folder / README) and not any(_is_intact(folder / README, card) for card in cards):
        raise BadInputError(f"{README} in {folder} has changed: it is the card of no release there.")
    return manifests
