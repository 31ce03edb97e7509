"""Rows of users' CSV, TSV, xlsx, JSON and JSONL files, found by their column names and streamed."""

import csv
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from .errors import BadInputError
from .json_files import read_json_values
from .limits import MAX_LINE_CHARACTERS, bounded_lines, check_unpacked, unpacked_megabytes
from .text_files import open_text, storable

MAX_WORKBOOK_MEGABYTES = 1000
# Excel's own limit.
MAX_SHEET_ROWS = 1_048_576
HEADER_WITHIN_ROWS = 50
_SEPARATORS = ",\t;|"
_WRAPPER_KEYS = ("data", "items", "records", "results", "rows", "threads", "questions")
_YES = {"true", "yes", "y", "t", "1", "是", "真", "对", "√", "✓", "✔"}
_NO = {"false", "no", "n", "f", "0", "否", "假", "错", "×", "✗", "✘"}
_DAMAGED_WORKBOOK = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError),
    *(LookupError, ValueError, TypeError, AttributeError),
)

_NumberedCells = tuple[int, Sequence[Any]]


class Row(NamedTuple):
    # Such as "threads.csv, row 7", to begin a message with.
    where: str
    # By field. An empty cell is None; a field that has no column is absent.
    values: dict[str, Any]
    # Every cell, by its column's name as written.
    cells: dict[str, Any]

    def text(self, field: str) -> str:
        return as_text(self.values.get(field))


@dataclass(frozen=True, eq=False)
class Columns:
    """Each field's usual column names, best first. Letter case, width, spaces and punctuation do not count.

    A column serves only the first field that claims it. Every `required` field must have a column;
    a tuple there means any one of its fields.
    """

    names: Mapping[str, Sequence[str]]
    required: Sequence[str | tuple[str, ...]] = ()

    def match(self, header: Iterable[str]) -> dict[str, str]:
        """The column of each field that has one."""
        return dict(_match(self, tuple(header)))

    def missing(self, found: Mapping[str, str]) -> list[str]:
        choices = [(need,) if isinstance(need, str) else need for need in self.required]
        return [fields[0] for fields in choices if found.keys().isdisjoint(fields)]


# A JSON file repeats its names in every record.
@lru_cache(maxsize=8)
def _match(columns: Columns, header: tuple[str, ...]) -> Mapping[str, str]:
    free = {plain_name(column): column for column in reversed(header)}
    found: dict[str, str] = {}
    for field, names in columns.names.items():
        if name := next((plain for plain in map(plain_name, names) if plain in free), None):
            found[field] = free.pop(name)
    return found


class MissingColumnError(BadInputError):
    def __init__(self, where: str, columns: Columns, header: Sequence[str]) -> None:
        wanted = columns.missing(columns.match(header)) or list(columns.names)[:1]
        needs = " or ".join(f"{field} (named {', '.join(columns.names[field][:4])})" for field in wanted)
        seen = ", ".join(repr(name[:30]) for name in header[:20] if name) or "none"
        super().__init__(f"{where} has no column for {needs}. Its columns: {seen}.")


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A name or label without its letter case, width, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def as_text(value: Any) -> str:
    """A cell as it was typed: spreadsheets hold the id 12 as 12.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def as_boolean(value: Any) -> bool | None:
    """None when the cell says neither yes nor no."""
    if value in (0, 1):
        return bool(value)
    word = unicodedata.normalize("NFKC", as_text(value)).casefold().removesuffix(".0").rstrip(".。")
    return True if word in _YES else False if word in _NO else None


def read_rows(path: Path, columns: Columns, encoding: str | None = None) -> Iterator[Row]:
    """Every row that is not blank. JSON and xlsx cells keep their types; text is stripped."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".parquet", ".gz", ".zip"):
        raise BadInputError(f"{path.name}: {suffix} files are not read. Use CSV, xlsx, JSON or JSONL.")
    if suffix in (".xlsx", ".xlsm"):
        return _workbook_rows(path, columns)
    with open_text(path, encoding) as file:
        opening = file.read(4096).lstrip()
    if not opening:
        raise BadInputError(f"{path.name} is empty.")
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'(\[\s*)?\{\s*"', opening):
        return _json_rows(path, columns, file.encoding)
    return _separated_rows(path, columns, encoding)


def make_row(where: str, record: Mapping[str, Any], found: Mapping[str, str]) -> Row:
    """A record whose columns `Columns.match` has found."""
    cells = {name: (cell.strip() or None) if isinstance(cell, str) else cell for name, cell in record.items()}
    return Row(where, {field: cells[column] for field, column in found.items()}, cells)


def _json_rows(path: Path, columns: Columns, encoding: str | None) -> Iterator[Row]:
    keys: tuple[str, ...] | None = None
    found: dict[str, str] = {}
    records = (
        record for _, value in read_json_values(path, encoding) for record in _unwrapped(value, columns)
    )
    for number, record in enumerate(records, 1):
        where = f"{path.name}, record {number}"
        if not isinstance(record, dict):
            raise BadInputError(f"{where} is not an object with named fields.")
        if tuple(record) != keys:
            keys, found = tuple(record), columns.match(record)
        if not record:
            continue
        if columns.missing(found):
            raise MissingColumnError(where, columns, list(record))
        yield make_row(where, record, found)


def _unwrapped(value: Any, columns: Columns) -> Iterable[Any]:
    """The records of `{"data": [...]}` or of an object keyed by id; otherwise the value itself."""
    if not isinstance(value, dict):
        return [value]
    # A wrapper can have a title or a date of its own, and so pass for a record.
    candidates = [value[key] for key in _WRAPPER_KEYS if key in value]
    if not (found := columns.match(value)) or columns.missing(found):
        candidates += [*value.values(), list(value.values())]
    for records in candidates:
        is_list = isinstance(records, list) and records and all(isinstance(item, dict) for item in records)
        if is_list and columns.match(records[0]):
            return records
    return [value]


class _Header(NamedTuple):
    # Headers compare by these two: has every required column, and how many known ones.
    complete: bool
    known: int
    number: int
    names: list[str]


def _best_header(rows: Iterable[_NumberedCells], columns: Columns) -> _Header:
    """The row that names the most known columns, since titles and notes can stand above it."""
    headers = []
    for number, cells in islice(rows, HEADER_WITHIN_ROWS):
        names = [storable(as_text(cell))[:200] for cell in cells]
        if any(names):
            found = columns.match(names)
            headers.append(_Header(bool(found) and not columns.missing(found), len(found), number, names))
    return max(headers, key=lambda header: header[:2], default=_Header(False, 0, 0, []))


def _rows_below(
    header: _Header, rows: Iterable[_NumberedCells], columns: Columns, name: str
) -> Iterator[Row]:
    found = columns.match(header.names)
    for column in found.values():
        if header.names.count(column) > 1:
            raise BadInputError(f"{name} has two columns named {column!r}. Rename or remove one.")
    for number, cells in rows:
        if number <= header.number or all(cell is None for cell in cells):
            continue
        cells = [storable(cell) if isinstance(cell, str) else cell for cell in cells]
        texts = [as_text(cell) for cell in cells]
        # Joined exports repeat the header, and text copied from a chat ends in a code fence.
        if texts == header.names or "".join(texts) in ("", "```"):
            continue
        padded = chain(cells, [None] * len(header.names))
        record = {column: cell for column, cell in zip(header.names, padded, strict=False) if column}
        yield make_row(f"{name}, row {number}", record, found)


def _separated_rows(path: Path, columns: Columns, encoding: str | None) -> Iterator[Row]:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    with open_text(path, encoding) as file:
        opening = file.read(200_000).split("\n")
        headers = {
            separator: _best_header(
                enumerate(csv.reader(opening, delimiter=separator, skipinitialspace=True), 1), columns
            )
            for separator in _SEPARATORS
        }
        separator, header = max(headers.items(), key=lambda item: (*item[1][:2], len(item[1].names)))
        if not header.complete:
            raise MissingColumnError(path.name, columns, header.names)
        file.seek(0)
        rows = _split(bounded_lines(file, path.name), separator, header, path.name)
        yield from _rows_below(header, rows, columns, path.name)


def _split(lines: Iterable[str], separator: str, header: _Header, name: str) -> Iterator[_NumberedCells]:
    number = 0
    try:
        # Unless it is strict, the reader lets one unclosed quote swallow the rows below it.
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            if number > header.number and "".join(cells[len(header.names) :]).strip():
                raise BadInputError(
                    f"{name}, row {number} has {len(cells)} cells under {len(header.names)} column names. "
                    f"Put quotes around text that holds {separator!r}."
                )
            yield number, cells
    except csv.Error as error:
        too_long = f"a cell is over {MAX_LINE_CHARACTERS:,} characters, or " if "limit" in str(error) else ""
        raise BadInputError(
            f'{name}, row {number + 1}: {too_long}a quote (") is unclosed, or not doubled inside a cell.'
        ) from None


def _workbook_rows(path: Path, columns: Columns) -> Iterator[Row]:
    """The rows of every visible sheet that has the required columns."""
    import openpyxl

    try:
        with path.open("rb") as file:
            archive, allowed = zipfile.ZipFile(file), unpacked_megabytes(path, always=20)
            check_unpacked(archive, path.name, min(allowed, MAX_WORKBOOK_MEGABYTES))
            # openpyxl unpacks some parts in one piece, whatever size they declare.
            if archive.testzip():
                raise zipfile.BadZipFile
            with warnings.catch_warnings(action="ignore"):
                workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            headers = [_best_header(_sheet_cells(sheet, path.name), columns) for sheet in sheets]
            best = max(headers, key=lambda header: header[:2])
            if not best.complete:
                raise MissingColumnError(path.name, columns, best.names)
            for sheet, header in zip(sheets, headers, strict=True):
                # A sheet of notes can mention one column's name.
                if header.complete and header.known >= min(2, best.known):
                    name = f"{path.name}, sheet {sheet.title}" if len(sheets) > 1 else path.name
                    yield from _rows_below(
                        header, _sheet_cells(sheet, name, len(header.names)), columns, name
                    )
    except _DAMAGED_WORKBOOK:
        raise BadInputError(
            f"{path.name} is empty, damaged, protected or not an xlsx workbook. "
            "Save it as an Excel Workbook with no password, or as CSV."
        ) from None


def _sheet_cells(sheet: Any, name: str, width: int | None = None) -> Iterator[_NumberedCells]:
    from openpyxl.utils.escape import unescape

    # Many programs record a wrong size, and openpyxl would stop there.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(max_col=width, values_only=True), 1):
        if number > MAX_SHEET_ROWS:
            raise BadInputError(f"{name} has over {MAX_SHEET_ROWS:,} rows, which no spreadsheet holds.")
        yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
