"""Steering Postgres where its estimates mislead it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from sqlalchemy import Connection, text


@contextmanager
def planned_without(connection: Connection, *methods: Literal["sort", "hashjoin"]) -> Iterator[None]:
    for method in methods:
        connection.execute(text(f"SET LOCAL enable_{method} = off"))
    # After an error, the end of the transaction restores them.
    yield
    for method in methods:
        connection.execute(text(f"SET LOCAL enable_{method} TO DEFAULT"))
