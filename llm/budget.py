"""The spending cap. A call is charged its worst case first, so a crash can only overstate what was spent."""

import asyncio
from typing import NamedTuple

from ..core.calls import Ledger, cap_note, month_account
from .calls import CapError
from .journal import Grouped


class Hold(NamedTuple):
    accounts: tuple[str, ...] = ()
    dollars: float = 0.0

    def settlement(self, cost: float) -> dict[str, float]:
        """The charges that replace the worst case by the real one."""
        return dict.fromkeys(self.accounts, cost - self.dollars)


class Budget:
    def __init__(self, ledger: Ledger, monthly: float | None, run: float | None, run_name: str) -> None:
        self._ledger = ledger
        self._monthly, self._run, self._run_account = monthly, run, f"run {run_name}"
        # A call waits for this in one of the endpoint's slots, which idles meanwhile.
        self._reserve = Grouped(self._reserve_together, gap=0.005)
        self._open = 0
        # One call at a time asks again for room, so a full cap costs one query for each reply.
        self._line = asyncio.Lock()
        self._freed = asyncio.Event()

    @property
    def in_force(self) -> bool:
        return self._monthly is not None or self._run is not None

    async def hold(self, model: str, worst_case: float | None) -> Hold:
        """Wait for room while calls in flight may still return some of theirs."""
        if worst_case is None:
            raise CapError(
                f"The model {model} has no known price, so it cannot run under a spending cap: "
                f'set input_price and output_price in [models."{model}"], to 0 if it is free.'
            )
        if not worst_case:
            return Hold()
        if not self._line.locked() and isinstance(held := await self._reserve(worst_case), Hold):
            return held
        async with self._line:
            while True:
                self._freed.clear()
                if isinstance(held := await self._reserve(worst_case), Hold):
                    return held
                if not self._open and not self._freed.is_set():
                    if held != self._run_account:
                        await self._ledger.write([], {}, {cap_note(held): worst_case})
                    raise CapError(self._explain(held))
                await self._freed.wait()

    def adopt(self, hold: Hold) -> None:
        """Count a hold that an earlier process made for a batch."""
        self._open += bool(hold.accounts)

    def close(self, hold: Hold) -> None:
        """Call it once the settlement is written, or will never be."""
        if hold.accounts:
            self._open -= 1
            self._freed.set()

    async def drain(self) -> None:
        await self._reserve.drain()

    async def _reserve_together(self, amounts: list[float]) -> list[Hold | str]:
        wanted = {month_account(): self._monthly, self._run_account: self._run}
        caps = {account: cap for account, cap in wanted.items() if cap is not None}
        refusals = await self._ledger.reserve(caps, amounts)
        self._open += refusals.count(None)
        return [full or Hold(tuple(caps), amount) for full, amount in zip(refusals, amounts, strict=True)]

    def _explain(self, account: str) -> str:
        if account == self._run_account:
            return f"This run's spending cap of ${self._run:g} is reached. Raise it to go on."
        return (
            f"The monthly spending cap of ${self._monthly:g} is reached. "
            "Work goes on next month, or when monthly_dollars in [budget] is raised."
        )
