"""Exclusion through advisory locks, which lapse the moment their holder dies."""

import asyncio
import threading
from collections.abc import Sequence
from types import TracebackType
from typing import Self

from sqlalchemy import ColumnElement, Connection, Engine, func, select, text


def lock_for_transaction(connection: Connection, name: str) -> None:
    """Wait for the named lock, and hold it until this transaction ends."""
    connection.execute(text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))"), {"name": name})


def try_lock_for_transaction(connection: Connection, name: str) -> bool:
    """Like `lock_for_transaction`, but gives up if another holds it."""
    return bool(connection.scalar(select(func.pg_try_advisory_xact_lock(func.hashtextextended(name, 0)))))


def is_unclaimed(kind: str, key: ColumnElement[str]) -> ColumnElement[bool]:
    """For a query. A key that is found free cannot be claimed until the transaction ends."""
    return func.pg_try_advisory_xact_lock_shared(func.hashtextextended(f"{kind}:" + key, 0))


class Claims:
    """One worker's claims on one kind of work, held on a connection of their own.

    Another worker may have finished a row just before it was claimed, so read its state afterwards.
    Postgres has room for a few thousand locks in all: claim what is about to run, and release it.
    """

    def __init__(self, engine: Engine, kind: str) -> None:
        self._engine = engine
        self._kind = kind
        self._turn = threading.Lock()

    def __enter__(self) -> Self:
        self._connection = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._turn:
            if not self._connection.invalidated:
                self._connection.execute(text("SELECT pg_advisory_unlock_all()"))
            self._connection.close()

    async def take[Key: (int, str)](self, keys: Sequence[Key]) -> list[Key]:
        """Claim those of the keys that no other worker holds."""
        return await asyncio.to_thread(self._apply, "pg_try_advisory_lock", keys)

    async def release[Key: (int, str)](self, keys: Sequence[Key]) -> None:
        await asyncio.to_thread(self._apply, "pg_advisory_unlock", keys)

    async def confirm(self) -> None:
        """Raise if the claims were lost with their connection."""
        await self.take([])

    def _apply[Key: (int, str)](self, function: str, keys: Sequence[Key]) -> list[Key]:
        with self._turn:
            succeeded = self._connection.scalars(
                text(
                    f"SELECT {function}(hashtextextended(name, 0)) FROM unnest(CAST(:names AS text[])) name"
                ),
                {"names": [f"{self._kind}:{key}" for key in keys]},
            ).all()
        return [key for key, held in zip(keys, succeeded, strict=True) if held]
