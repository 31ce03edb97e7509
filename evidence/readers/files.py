"""Finding evidence in files, folders and archives."""

import gzip
import lzma
import os
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from ...core.errors import BadInputError
from ...core.limits import MEGABYTE, check_size, unpacked_megabytes
from ...core.passages import Document
from ...core.text_files import decode_page, storable
from .collections import UnknownFormatError, read_xml
from .guidelines import read_html, read_markdown, read_pdf, read_text
from .records import read_json

MOST_MEMBERS = 1_000_000
MOST_UNPACKED_MEGABYTES = 50_000
MOST_NESTING = 3
_UTF8_NAME = 0x800
_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".gz")
_PACKAGING = re.compile(r"(readme|licen[cs]e|copying|notice|changelog)(\.\w+)?$", re.IGNORECASE)
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)


class Format(NamedTuple):
    read: Callable[[Path, str], Iterator[Document]]
    most_megabytes: int


def _read_xml(path: Path, origin: str) -> Iterator[Document]:
    with path.open("rb") as file:
        yield from read_xml(file, path.name, origin)


_FORMATS = {
    **dict.fromkeys((".xml", ".nxml"), Format(_read_xml, 1000)),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), Format(read_json, 250)),
    **dict.fromkeys((".txt", ".text"), Format(read_text, 50)),
    **dict.fromkeys((".md", ".markdown"), Format(read_markdown, 20)),
    **dict.fromkeys((".html", ".htm", ".xhtml"), Format(read_html, 50)),
    ".pdf": Format(read_pdf, 500),
}


class Reading:
    """One pass over what the user named. A file that cannot be read does not stop the others."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.skipped = 0

    def documents(self, path: Path) -> Iterator[Document]:
        origin, problems, empty = origin_of(path), len(self.problems), True
        for document in self._folder(path) if path.is_dir() else self._file(path, origin, named=True):
            # With a published id, an empty document is a withdrawal. An empty file is more likely a slip.
            if document.passages or not document.key.startswith(origin):
                empty = False
                yield document
            else:
                self.skipped += 1
        if empty and len(self.problems) == problems:
            self.problems.append(f"{path} holds no text to use as evidence.")

    def _folder(self, folder: Path) -> Iterator[Document]:
        for parent, folders, names in os.walk(folder, onerror=lambda error: self.problems.append(str(error))):
            folders[:] = sorted(name for name in folders if not _is_hidden(name))
            for path in (Path(parent, name) for name in sorted(names)):
                if self._wanted(path.name) and path.is_file():
                    yield from self._file(path, origin_of(path))

    def _wanted(self, name: str) -> bool:
        path = PurePosixPath(name)
        if any(map(_is_hidden, path.parts)):
            return False
        known = path.suffix.lower() in _FORMATS or name.lower().endswith(_ARCHIVES)
        wanted = known and not _PACKAGING.match(path.name)
        self.skipped += not wanted
        return wanted

    def _file(
        self, path: Path, origin: str, archive: _Allowance | None = None, named: bool = False
    ) -> Iterator[Document]:
        try:
            if path.name.lower().endswith(_ARCHIVES):
                yield from self._archive(path, origin, archive or _Allowance(path))
            else:
                yield from _format_of(path).read(path, origin)
        except (BadInputError, OSError) as error:
            if isinstance(error, _ExcessError) and archive:
                raise
            if isinstance(error, UnknownFormatError) and not named:
                self.skipped += 1
            else:
                self.problems.append(str(error) if named else f"{PurePosixPath(origin).parent}: {error}")

    def _archive(self, path: Path, origin: str, allowance: _Allowance) -> Iterator[Document]:
        """Members are copied out one at a time and by their last name only, so none can land elsewhere."""
        allowance.nesting += 1
        try:
            with tempfile.TemporaryDirectory(prefix="livemedbench-") as folder:
                for name, size, open_member in _members(path):
                    allowance.spend(size, members=1)
                    if open_member is None or not self._wanted(name):
                        continue
                    copy = Path(folder, storable(PurePosixPath(name).name)[-60:])
                    kind = _FORMATS.get(copy.suffix.lower())
                    most = kind.most_megabytes if kind else MOST_UNPACKED_MEGABYTES
                    with open_member() as member, copy.open("wb") as file:
                        # One block past its kind's limit is enough to have it refused.
                        while file.tell() <= most * MEGABYTE and (block := member.read(MEGABYTE)):
                            allowance.spend(0 if size else len(block))
                            file.write(block)
                    yield from self._file(copy, f"{origin}/{storable(name).removeprefix('./')}", allowance)
                    copy.unlink()
        # zipfile raises the last two for a password and for an unknown compression.
        except (*_DAMAGE, RuntimeError, NotImplementedError) as error:
            cause = str(error).partition("\n")[0] or "it is cut short"
            raise BadInputError(f"{path.name} cannot be unpacked: {cause}") from None
        finally:
            allowance.nesting -= 1


def origin_of(path: Path) -> str:
    """The key of a file's document."""
    return os.fsencode(path.resolve().as_posix()).decode(errors="backslashreplace")


class _ExcessError(BadInputError):
    """Ends the outermost archive."""


class _Allowance:
    """What one archive, with those inside it, may unpack to."""

    def __init__(self, archive: Path) -> None:
        self.nesting = 0
        self._name = archive.name
        self._members = self._bytes = 0
        self._most_megabytes = min(unpacked_megabytes(archive, always=100), MOST_UNPACKED_MEGABYTES)

    def spend(self, size: int, members: int = 0) -> None:
        self._bytes += size
        self._members += members
        if self._bytes > self._most_megabytes * MEGABYTE:
            excess = f"unpacks to over {self._most_megabytes:,} MB, the limit for an archive of its size"
        elif self._members > MOST_MEMBERS:
            excess = f"holds over {MOST_MEMBERS:,} files"
        elif self.nesting > MOST_NESTING:
            excess = f"nests archives more than {MOST_NESTING} deep"
        else:
            return
        raise _ExcessError(f"{self._name} {excess}. Unpack it yourself, and add the folder.")


def _members(path: Path) -> Iterator[tuple[str, int, Callable[[], IO[bytes]] | None]]:
    """Each entry's name, its size if declared, and a way to open it if it is a plain file."""
    name = path.name.lower()
    if name.endswith(".zip"):
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                opener = None if entry.is_dir() else lambda entry=entry: zipped.open(entry)
                yield _name_of(entry), entry.file_size, opener
    elif name.endswith(".gz") and not name.endswith(".tar.gz"):
        yield path.stem, 0, lambda: gzip.open(path)  # pyright: ignore[reportReturnType]  # noqa: SIM115
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                opener = (lambda member=member: tar.extractfile(member)) if member.isfile() else None
                yield member.name, member.size, opener  # pyright: ignore[reportReturnType]


def _name_of(entry: zipfile.ZipInfo) -> str:
    """Windows and macOS do not mark their names' encoding, and zipfile then takes it for DOS's."""
    marked = entry.flag_bits & _UTF8_NAME
    name = entry.filename if marked else decode_page(entry.filename.encode("cp437"), western="cp850")
    return name.replace("\\", "/")


def _format_of(path: Path) -> Format:
    found = _FORMATS.get(path.suffix.lower())
    if found is None:
        raise UnknownFormatError(
            f"{path.name} is not of a kind that is read: {', '.join([*_FORMATS, *_ARCHIVES])}."
        )
    check_size(path, found.most_megabytes)
    return found


def _is_hidden(name: str) -> bool:
    return name != ".." and (name.startswith(".") or name == "__MACOSX")
