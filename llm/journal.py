"""The client's side of a ledger: many calls' lookups, reservations and writes go as one."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..core.calls import CallRecord, FinishedCall, Ledger

# A busy ledger is visited this often: the wait is small beside a model call, and saves most of the CPU.
_GAP_SECONDS = 0.02
_LARGEST_GROUP = 500


class Grouped[Item, Result]:
    """Runs one function at a time on whatever items have gathered. An item outlives its caller."""

    def __init__(
        self, run: Callable[[list[Item]], Awaitable[Sequence[Result]]], gap: float = _GAP_SECONDS
    ) -> None:
        self._run, self._gap = run, gap
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._worker: asyncio.Task[None] | None = None
        self._next_visit = 0.0

    def __call__(self, item: Item) -> asyncio.Future[Result]:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        self._worker = self._worker or asyncio.create_task(self._work())
        return result

    async def drain(self) -> None:
        if self._worker:
            await asyncio.shield(self._worker)

    async def _work(self) -> None:
        clock = asyncio.get_running_loop().time
        while self._waiting:
            await asyncio.sleep(self._next_visit - clock())
            group, self._waiting = self._waiting[:_LARGEST_GROUP], self._waiting[_LARGEST_GROUP:]
            self._next_visit = clock() + (self._gap if 1 < len(group) < _LARGEST_GROUP else 0.002)
            try:
                for (_, waiter), result in zip(group, await self._run([i for i, _ in group]), strict=True):
                    if not waiter.done():
                        waiter.set_result(result)
            except Exception as error:
                for _, waiter in group:
                    if not waiter.done():
                        waiter.set_exception(error)
        self._worker = None


class Entry(NamedTuple):
    """Changes that become durable together."""

    record: CallRecord | None = None
    charges: Mapping[str, float] = {}
    notes: Mapping[str, Any] = {}


class Journal:
    def __init__(self, ledger: Ledger, notes: dict[str, Any]) -> None:
        self._ledger = ledger
        # As they stood when the client opened.
        self.notes = notes
        self.find = Grouped(self._find)
        self.write = Grouped(self._write)

    async def current_notes(self) -> dict[str, Any]:
        return await self._ledger.notes()

    async def drain(self) -> None:
        await self.find.drain()
        await self.write.drain()

    async def _find(self, keys: list[str]) -> list[FinishedCall | None]:
        found = await self._ledger.find(keys)
        return [found.get(key) for key in keys]

    async def _write(self, entries: list[Entry]) -> list[None]:
        charges: defaultdict[str, float] = defaultdict(float)
        notes: dict[str, Any] = {}
        for entry in entries:
            notes |= entry.notes
            for account, amount in entry.charges.items():
                charges[account] += amount
        await self._ledger.write([entry.record for entry in entries if entry.record], charges, notes)
        return [None] * len(entries)
