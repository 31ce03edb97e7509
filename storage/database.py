"""Connecting to Postgres."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Concatenate

import psycopg
from psycopg.errors import InsufficientPrivilege, ReadOnlySqlTransaction
from pydantic import SecretStr
from sqlalchemy import URL, Connection, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from ..core.errors import BadInputError, UnavailableError
from ..core.settings import Settings
from .postgres_binaries import OLDEST_MAJOR
from .private_server import PrivateServer
from .schema import keep_to_schema, upgrade_schema

# Managed servers change these defaults. Any role may set them for its own session.
_SESSION = {
    # Locks are held on idle connections, and a backup is one long statement.
    "idle_session_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    "transaction_timeout": "0",
    "statement_timeout": "0",
    "lock_timeout": "0",
    # A machine that loses power closes no connection, and would keep its locks for two hours.
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "3",
    # Whoever has waited for a lock must see what its holder wrote.
    "default_transaction_isolation": "read committed",
    # Rows and backups travel as text, in which other settings round numbers and swap days with months.
    "extra_float_digits": "1",
    "datestyle": "ISO",
    "intervalstyle": "postgres",
    # Compiling a query of ours takes longer than it saves.
    "jit": "off",
}


class Database:
    """Queries are plain functions of a connection; this runs them, each in its own transaction."""

    def __init__(self, url: URL) -> None:
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            max_overflow=20,
            # Errors reach logs, and parameters hold patients' words.
            hide_parameters=True,
            connect_args={"options": "-c timezone=UTC", "client_encoding": "utf8", "connect_timeout": 10},
        )
        event.listen(self.engine, "connect", _set_up_session, insert=True)

    def transaction(self) -> AbstractContextManager[Connection]:
        return self.engine.begin()

    def snapshot(self) -> Connection:
        """A connection that reads the database as it was at one moment, while other work goes on."""
        options = {"isolation_level": "REPEATABLE READ", "postgresql_readonly": True}
        return self.engine.connect().execution_options(**options)

    def call[**Arguments, Result](
        self,
        query: Callable[Concatenate[Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        with self.transaction() as connection:
            return query(connection, *args, **kwargs)

    async def run[**Arguments, Result](
        self,
        query: Callable[Concatenate[Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Like `call`, without holding up the event loop."""
        return await asyncio.to_thread(self.call, query, *args, **kwargs)


def _set_up_session(connection: psycopg.Connection, _: object) -> None:
    # Postgres 15 and 16 have no transaction_timeout.
    connection.execute(
        "SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) wanted (name, value) "
        "WHERE current_setting(name, true) IS NOT NULL",
        [list(_SESSION), list(_SESSION.values())],
    )
    connection.commit()


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return PrivateServer(settings.home).start("livemedbench")
    return parse_url(settings.database_url)


def parse_url(written: SecretStr) -> URL:
    try:
        url = make_url(written.get_secret_value())
    except ArgumentError, ValueError:
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise BadInputError("The database URL must look like postgresql://user:password@host/database.")
    if "@" in f"{url.host}{url.database}":
        # The password's end would be taken for the host or the database, and errors name those.
        raise BadInputError("In the database URL, write an @ in the password as %40.")
    return url


@contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    """The database with its schema up to date. Losing it later raises `UnavailableError`."""
    database = Database(database_url(settings))
    try:
        with database.transaction() as connection:
            major = int((connection.dialect.server_version_info or [0])[0])
            if major < OLDEST_MAJOR:
                raise UnavailableError(f"Postgres {OLDEST_MAJOR} or later is needed; this is {major}.")
            if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
                raise UnavailableError(
                    f"The database must be created with ENCODING 'UTF8'; it has {encoding}."
                )
            upgrade_schema(connection)
        keep_to_schema(database.engine)
        yield database
    except DBAPIError as error:
        # Since Postgres 15, only a database's owner may create tables in it unless granted the right.
        is_refusal = isinstance(error.orig, InsufficientPrivilege | ReadOnlySqlTransaction)
        if not (is_refusal or isinstance(error, OperationalError)):
            raise
        cause = str(error.orig).partition("\n")[0]
        raise UnavailableError(f"The database cannot be used: {cause}") from error
    finally:
        database.engine.dispose()
