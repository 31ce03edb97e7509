"""The backup file: a zip of every table in Postgres's COPY format, with the schema's revision.

It needs no pg_dump of the server's version, and leaves other tenants of the database alone.
"""

import importlib
import pkgutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedWriter, RawIOBase
from pathlib import Path
from typing import BinaryIO, Literal, cast
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, is_zipfile

import psycopg
from psycopg import sql
from pydantic import ValidationError
from sqlalchemy import Connection, Table, delete, exists, func, inspect, select, text
from sqlalchemy.dialects.postgresql import insert as upsert

from ..core.drafts import replacing
from ..core.errors import BadInputError, UnavailableError
from ..core.limits import check_unpacked, unpacked_megabytes
from ..core.progress import Progress
from ..core.records import Record
from . import tables
from .schema import VERSION_TABLE, exclude_others, known_revisions, upgrade_schema
from .tables.accounts import account_links, account_sessions
from .tables.base import metadata
from .tables.calls import spending
from .tables.releases import copies

_HEADER = "livemedbench-backup.json"
_CHUNK = 1 << 20
# How to drop and to add each. Foreign keys come last, since they need the others.
_KEYS_AND_INDEXES = """
    SELECT contype = 'f', format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
        format('ALTER TABLE %%s ADD CONSTRAINT %%I ', conrelid::regclass, conname)
            || pg_get_constraintdef(oid)
    FROM pg_constraint WHERE conrelid = ANY (%(tables)s::regclass[]) AND contype IN ('p', 'u', 'f')
    UNION ALL
    SELECT false, 'DROP INDEX ' || indexrelid::regclass, pg_get_indexdef(indexrelid)
    FROM pg_index WHERE indrelid = ANY (%(tables)s::regclass[])
        AND indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE contype IN ('p', 'u'))
    ORDER BY 1
"""


class SavedTable(Record):
    columns: tuple[str, ...]
    rows: int
    # The last value drawn for each generated id. Ids of deleted rows must not be given out again.
    last_ids: dict[str, int]


class Header(Record):
    format: Literal[1]
    revision: str
    # A table follows those that it refers to.
    tables: dict[str, SavedTable]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def all_tables() -> list[Table]:
    for module in pkgutil.iter_modules(tables.__path__):
        importlib.import_module(f"{tables.__name__}.{module.name}")
    return metadata.sorted_tables


def holds_data(connection: Connection) -> bool:
    replaced = (table for table in all_tables() if table is not copies)
    return any(connection.scalar(select(exists().select_from(table))) for table in replaced)


def refresh_statistics(connection: Connection) -> None:
    """The planner's statistics hold sample values, which would outlive the rows that they came from."""
    connection.execute(text(f"ANALYZE {', '.join(table.name for table in all_tables())}"))


def write_backup(connection: Connection, path: Path, progress: Progress) -> Header:
    """The connection must see one snapshot throughout. The file appears whole, for its owner alone."""
    if path.exists() and not _is_replaceable(path):
        raise BadInputError(f"{path} exists and is not a backup. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, 0o600) as file:
        return _write_tables(connection, file, progress)


def _is_replaceable(path: Path) -> bool:
    if not path.is_file() or not is_zipfile(path):
        return path.is_file() and not path.stat().st_size
    with ZipFile(path) as archive:
        return _HEADER in archive.namelist()


def _write_tables(connection: Connection, file: BinaryIO, progress: Progress) -> Header:
    saved: dict[str, SavedTable] = {}
    progress.start("Backing up", len(all_tables()))
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive, _cursor(connection) as cursor:
        for table in all_tables():
            columns = tuple(column.name for column in table.c if not column.computed)
            with (
                archive.open(f"{table.name}.tsv", "w", force_zip64=True) as member,
                # Compressing row by row is slow.
                BufferedWriter(cast(RawIOBase, member), _CHUNK) as chunks,
                cursor.copy(_copy(table.name, columns, sql.SQL("TO STDOUT"))) as rows,
            ):
                chunks.writelines(rows)
            drawn = text("SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :column))")
            last_ids = {
                name: connection.scalar(drawn, {"table": table.name, "column": name}) for name in columns
            }
            last_ids = {name: value for name, value in last_ids.items() if value is not None}
            saved[table.name] = SavedTable(columns=columns, rows=cursor.rowcount, last_ids=last_ids)
            progress.advance("Backing up")
        header = Header(format=1, revision=known_revisions()[-1], tables=saved)
        archive.writestr(_HEADER, header.model_dump_json(indent=2))
    return header


@contextmanager
def open_backup(path: Path) -> Iterator[tuple[ZipFile, Header]]:
    """Checks the whole file before anything is done with it."""
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            check_unpacked(archive, path.name, unpacked_megabytes(path, always=100))
            with archive.open(_HEADER) as member:
                header = Header.model_validate_json(member.read(_CHUNK))
            if archive.testzip() or {f"{name}.tsv" for name in header.tables} - {*archive.namelist()}:
                raise BadZipFile
        except BadZipFile, KeyError, ValidationError, zlib.error, EOFError, RuntimeError:
            raise BadInputError(
                f"{path} is damaged, or was not written by `db backup`. Nothing was changed."
            ) from None
        if header.revision not in known_revisions():
            raise BadInputError(
                f"{path} is from a newer LiveMedBench (schema {header.revision}). Upgrade first."
            )
        yield archive, header


def take_database(connection: Connection) -> None:
    """Keep everyone else out until this transaction ends. Work in progress would write ids from before."""
    busy = connection.scalar(
        text(
            "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid <> pg_backend_pid() "
            "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        )
    )
    if busy:
        raise UnavailableError("Another command is working on the database. Stop it, then restore.")
    exclude_others(connection)
    # For those who came in by another way than ours.
    connection.execute(text(f"LOCK TABLE {', '.join(table.name for table in all_tables())}"))


@contextmanager
def keeping_what_happened(connection: Connection) -> Iterator[None]:
    """A restore takes back no file, money or case sent to a model, and revives no session or used link."""
    connection.execute(text("CREATE TEMPORARY TABLE calls_made ON COMMIT DROP AS TABLE calls"))
    written, spent = (connection.execute(select(table)).mappings().all() for table in (copies, spending))
    yield
    # The id of a thread that the backup lacks will be given to another.
    connection.execute(
        text(
            "UPDATE calls_made SET thread_id = NULL "
            "WHERE thread_id IS NOT NULL AND NOT EXISTS (SELECT FROM threads WHERE id = thread_id)"
        )
    )
    connection.execute(text("INSERT INTO calls TABLE calls_made ON CONFLICT DO NOTHING"))
    for table in (account_sessions, account_links):
        connection.execute(delete(table))
    for row in written:
        connection.execute(upsert(copies).values(**row).on_conflict_do_nothing())
    for row in spent:
        most = {"dollars": func.greatest(spending.c.dollars, row["dollars"])}
        connection.execute(
            upsert(spending).values(**row).on_conflict_do_update(spending.primary_key, set_=most)
        )


def load_backup(connection: Connection, archive: ZipFile, header: Header, progress: Progress) -> None:
    """Build the backup's own schema in place of ours, fill it, and bring it up to date."""
    progress.start("Restoring", len(header.tables))
    with _cursor(connection) as cursor:
        try:
            _drop_ours(cursor)
            others = set(inspect(connection).get_table_names())
            upgrade_schema(connection, header.revision)
            if set(inspect(connection).get_table_names()) - others != {*header.tables, VERSION_TABLE}:
                raise BadInputError("The backup's tables are not those of its schema. Nothing was changed.")
            with _indexing_afterwards(cursor, list(header.tables)):
                for name, table in header.tables.items():
                    _fill(cursor, archive, name, table)
                    progress.advance("Restoring")
        except psycopg.Error as error:
            cause = error.diag.message_primary or "the connection was lost"
            raise UnavailableError(
                f"The backup could not be loaded, so nothing was changed: {cause}"
            ) from None
    upgrade_schema(connection)


def _drop_ours(cursor: psycopg.Cursor) -> None:
    names = [VERSION_TABLE, *(table.name for table in all_tables())]
    functions = cursor.execute(
        "SELECT DISTINCT proname FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid "
        "WHERE NOT tgisinternal AND tgrelid = ANY (%s::regclass[])",
        [names],
    ).fetchall()
    # No CASCADE: someone's view on our tables stops the restore instead of vanishing.
    cursor.execute(sql.SQL("DROP TABLE {}").format(_listed(names)))
    cursor.execute(sql.SQL("DROP FUNCTION {}").format(_listed([name for (name,) in functions])))


@contextmanager
def _indexing_afterwards(cursor: psycopg.Cursor, names: list[str]) -> Iterator[None]:
    """Keys and indexes are built and checked faster at once than row by row."""
    steps = cursor.execute(_KEYS_AND_INDEXES, {"tables": names}).fetchall()
    for _, dropping, _ in reversed(steps):
        cursor.execute(dropping)
    yield
    for _, _, adding in steps:
        cursor.execute(adding)


def _fill(cursor: psycopg.Cursor, archive: ZipFile, name: str, table: SavedTable) -> None:
    quoted = sql.Identifier(name)
    cursor.execute(sql.SQL("ALTER TABLE {} DISABLE TRIGGER USER").format(quoted))
    with (
        archive.open(f"{name}.tsv") as member,
        cursor.copy(_copy(name, table.columns, sql.SQL("FROM STDIN"))) as rows,
    ):
        while chunk := member.read(_CHUNK):
            rows.write(chunk)
    if cursor.rowcount != table.rows:
        raise BadInputError(f"The backup's {name} is incomplete. Nothing was changed.")
    cursor.execute(sql.SQL("ALTER TABLE {} ENABLE TRIGGER USER").format(quoted))
    for column, last in table.last_ids.items():
        cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [name, column, last])


def _cursor(connection: Connection) -> psycopg.Cursor:
    return cast(psycopg.Connection, connection.connection.driver_connection).cursor()


def _copy(table: str, columns: Sequence[str], direction: sql.SQL) -> sql.Composed:
    return sql.SQL("COPY {} ({}) {}").format(sql.Identifier(table), _listed(columns), direction)


def _listed(names: Sequence[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, names))
