"""Finding how many calls an endpoint takes at once.

A refusal comes back in milliseconds and an answer in seconds, so the window grows by the clock rather than
by answers: it doubles every twentieth of a second until something is refused. The refused call shows the
limit, which is the number of calls that were ahead of it. Later probes past the limit get rarer each time
that they confirm it.
"""

import asyncio
import math
from collections import deque
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain

from .calls import EndpointError

_FIRST_WINDOW = 8
_FIRST_STEP, _STEP = 2 ** (1 / 4), 2 ** (1 / 8)
_FIRST_STEP_SECONDS, _STEP_SECONDS = 0.0125, 0.025
# Full windows served between probes, and how many times that may double.
_CALM_WINDOWS = 4
_MOST_CAUTION = 16
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 32
# New calls wait while this many are about to be retried, so an outage is not met with the whole queue.
_MOST_RESTING = 64


class Turn(IntEnum):
    """Who gets a free slot first. Grading goes before new answers, so that cases end as a run goes."""

    RETRY = 0
    STRUCTURED = 1
    CHAT = 2


@dataclass(eq=False, slots=True)
class Slot:
    ahead: int
    taken_at: float


class Pacer:
    def __init__(self, ceiling: int) -> None:
        self._loop = asyncio.get_running_loop()
        self._ceiling = ceiling
        # The most calls at once that the endpoint is believed to take.
        self.limit = ceiling
        # Pauses since anything was last served.
        self.barren_pauses = 0
        self._window: float = min(_FIRST_WINDOW, ceiling)
        self._in_flight = self._resting = 0
        self._waiting: list[deque[asyncio.Future[Slot]]] = [deque() for _ in Turn]
        self._timer: asyncio.TimerHandle | None = None
        self._stopped: EndpointError | None = None
        self._paused_until = self._calm_until = self._slowed_at = -math.inf
        self._served_since_slowed = self._proven = self._floor = self._fewest_ahead = 0
        self._caution = 1
        self._probe_seconds = _STEP_SECONDS
        # For each recent reply, when its call was sent and when it came.
        self._replies: deque[tuple[float, float]] = deque(maxlen=2 * ceiling)
        # Each recent refusal's slot, and when it came.
        self._refusals: deque[tuple[Slot, float]] = deque(maxlen=ceiling)

    @property
    def capacity(self) -> int:
        return max(self.limit, int(self._window))

    async def acquire(self, turn: Turn) -> Slot:
        if self._stopped:
            raise self._stopped.with_traceback(None)
        waiter: asyncio.Future[Slot] = self._loop.create_future()
        self._waiting[turn].append(waiter)
        self._admit()
        try:
            return await waiter
        except asyncio.CancelledError:
            if waiter.done() and not waiter.cancelled() and not waiter.exception():
                self.release()
            raise

    def release(self) -> None:
        self._in_flight -= 1
        self._admit()

    def served(self, slot: Slot) -> None:
        self._served_since_slowed += 1
        self._proven = max(self._proven, slot.ahead + 1)
        self._replies.append((slot.taken_at, self._loop.time()))
        self.barren_pauses = 0

    def refused(self, slot: Slot, retry_after: float | None, *, throttled: bool) -> None:
        """Call it while the slot is still held."""
        now = self._loop.time()
        pause = retry_after or 0.0
        # Calls sent before the last slowing are echoes of the same overshoot.
        if slot.taken_at > self._slowed_at:
            if self._served_since_slowed:
                confirmed = self._is_calm(now) and slot.ahead <= self.limit * 1.25
                self._caution = min(2 * self._caution, _MOST_CAUTION) if confirmed else 1
            # Under a limit by the minute every call is refused for a while, which says little of slots.
            self._floor = self._proven = min(self._proven, self.capacity) // 2
            self._probe_seconds = min(max(_STEP_SECONDS, 2 * (now - slot.taken_at)), 1)
            self._slowed_at, self._served_since_slowed = now, 0
            self.limit = self._fewest_ahead = self.capacity
        self._fewest_ahead = min(self._fewest_ahead, self._taken_ahead(slot))
        self._refusals.append((slot, now))
        if throttled and self._in_flight == 1 and now >= self._paused_until:
            pause = max(pause, min(_FIRST_PAUSE * 2**self.barren_pauses, _LONGEST_PAUSE))
        if throttled and pause and now >= self._paused_until:
            self.barren_pauses += 1
        self.limit = min(self.limit, max(1, self._floor, self._fewest_ahead, self._in_flight - 1))
        self._window = min(self._window, self.limit)
        if pause:
            self._paused_until = max(self._paused_until, now + pause)
            # A probe can cost every call this pause, so probes must be that much rarer.
            self._calm_until = now + min(20 * pause * self._caution, 120)
            self._window = min(self._window, max(_FIRST_WINDOW, self.limit / 4))

    async def rest(self, seconds: float) -> None:
        """Wait before a retry, holding no slot."""
        self._resting += 1
        try:
            await asyncio.sleep(seconds)
        finally:
            self._resting -= 1
            self._loop.call_soon(self._admit)

    def seconds_stalled(self, slot: Slot) -> float:
        """Time in an endpoint's own queue is not a stall, for as long as calls sent earlier are ending."""
        moved = (came for sent, came in self._replies if sent <= slot.taken_at)
        return self._loop.time() - max(slot.taken_at, *moved, -math.inf)

    def stop(self, error: EndpointError) -> None:
        self._stopped = error
        if self._timer:
            self._timer.cancel()
        for waiter in chain(*self._waiting):
            if not waiter.done():
                waiter.set_exception(error)

    def _taken_ahead(self, slot: Slot) -> int:
        """Calls that were ahead of this one, but were themselves being refused, took none of the slots."""
        return slot.ahead - sum(
            came > slot.taken_at and (other.taken_at, other.ahead) < (slot.taken_at, slot.ahead)
            for other, came in self._refusals
        )

    @property
    def _is_first_climb(self) -> bool:
        return self._slowed_at == -math.inf

    def _is_calm(self, now: float) -> bool:
        enough = _CALM_WINDOWS * self.limit * self._caution
        return self._served_since_slowed >= enough and now >= self._calm_until

    def _admit(self) -> None:
        if self._stopped:
            return
        now = self._loop.time()
        if now < self._paused_until:
            self._timer = self._timer or self._loop.call_at(self._paused_until, self._wake, False)
            return
        while self._in_flight < int(self._window):
            queues = self._waiting if self._resting < _MOST_RESTING else [self._waiting[Turn.RETRY]]
            if not (queue := next(filter(None, queues), None)):
                return
            if not (waiter := queue.popleft()).done():
                waiter.set_result(Slot(self._in_flight, now))
                self._in_flight += 1
        if not self._timer and self._may_grow(now):
            climbing = _FIRST_STEP_SECONDS if self._is_first_climb else _STEP_SECONDS
            seconds = climbing if self._window < self.limit else self._probe_seconds
            self._timer = self._loop.call_later(seconds, self._wake, True)

    def _may_grow(self, now: float) -> bool:
        # An endpoint that has only failed so far is sent no more at once.
        if self._resting and not self._replies:
            return False
        return self._window < (self._ceiling if self._is_calm(now) else self.limit)

    def _wake(self, grow: bool) -> None:
        self._timer = None
        now = self._loop.time()
        if grow and now >= self._paused_until and self._may_grow(now):
            top = self._ceiling if self._window >= self.limit else self.limit
            self._window = min(top, self._window * (_FIRST_STEP if self._is_first_climb else _STEP))
        self._admit()
