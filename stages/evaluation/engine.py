"""Taking each case from question to verdict, many at once."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...agents.grader import SMALL_JUDGE_METHOD, grade
from ...agents.jury import Rating, rate
from ...agents.prompts import load_prompt
from ...core.cases import Case
from ...core.errors import LiveMedBenchError
from ...core.progress import Progress
from ...core.records import digest
from ...core.verdicts import Answer, Grade, NotGraded, majority
from ...llm.calls import CapError, Identity, OutageError, Reply, Request
from ...llm.client import ModelClient
from .options import Panel

# Takes a list of the caller's own kind of item.
_Save = Callable[[list[Any]], Awaitable[None]]
_IsOurs = Callable[[Any], Awaitable[bool]]

_RESULTS = ("answered", "cut_off", "refused", "filtered", "empty")
_SAVE_SECONDS = 0.5


@dataclass(eq=False, slots=True)
class Item:
    """One attempt at one case. The engine fills in whatever is missing."""

    case: Case
    # None when the answer is given.
    request: Request | None = None
    answer: Answer | NotGraded | None = None
    grade: Grade | NotGraded | None = None
    thread_id: int | None = None
    # Set when this run obtained the answer.
    reply: Reply[None] | None = None
    ratings: dict[str, Rating] = field(default_factory=dict)


def grading_key(client: ModelClient, panel: Panel) -> str:
    return grading_by([client.identity(judge) for judge in panel.judges], panel)


def grading_by(judges: Sequence[Identity], panel: Panel) -> str:
    """Equal for two gradings exactly when their verdicts are interchangeable."""
    methods = [[panel.judges.index(judge), SMALL_JUDGE_METHOD] for judge in panel.small]
    return digest([judges, load_prompt("grader").version, panel.per_criterion, *methods])[:16]


def needs_grade(item: Item, panel: Panel) -> bool:
    return bool(panel.judges) and item.grade is None and not isinstance(item.answer, NotGraded)


def needs_rating(item: Item, panel: Panel) -> bool:
    return bool(panel.jury and item.case.doctor_advice) and not isinstance(item.answer, NotGraded)


class Engine:
    def __init__(self, client: ModelClient, model: str | None, panel: Panel, progress: Progress) -> None:
        self._client, self._model, self._panel, self._progress = client, model, panel, progress
        self._task = "Grading" if model is None else "Evaluating" if panel.judges else "Answering"
        self._unsaved: list[Item] = []
        self._stopped: LiveMedBenchError | None = None

    async def run(
        self, items: Sequence[Item], save: _Save | None = None, is_ours: _IsOurs | None = None
    ) -> LiveMedBenchError | None:
        """Hand each item to `save`, finished or not, and return what stopped the run, if anything did.

        `is_ours` is asked before any call is made for an item.
        """
        self._keep_embargo(items)
        self._progress.start(self._task, len(items), 0)
        models = filter(None, (self._model, *self._panel.judges, *self._panel.jury))
        # Twice the slots, so that a call is always waiting when one ends.
        count = min(len(items), 2 * max(map(self._client.capacity, models)))
        queue = iter(items)
        workers = asyncio.ensure_future(self._work_together(queue, count, is_ours))
        try:
            pause = _SAVE_SECONDS
            while not (await asyncio.wait([workers], timeout=pause))[0]:
                began = time.monotonic()
                await self._flush(save)
                # Rewriting a large file must stay a small share of the run.
                pause = max(_SAVE_SECONDS, 20 * (time.monotonic() - began))
            workers.result()
        finally:
            workers.cancel()
            await asyncio.wait([workers])
            self._unsaved += queue
            await self._flush(save)
            self._progress.finish(self._task)
        return self._stopped

    def _keep_embargo(self, items: Sequence[Item]) -> None:
        """A run that could not be finished is refused before anything is paid for."""
        panel = self._panel
        for item in items:
            answering = (self._model,) if self._model and item.request and item.answer is None else ()
            grading = panel.judges * needs_grade(item, panel) + panel.jury * needs_rating(item, panel)
            for name in answering + grading:
                self._client.keep_embargo(name, item.case.posted_at)

    async def _flush(self, save: _Save | None) -> None:
        items, self._unsaved = self._unsaved, []
        if items and save:
            saving = asyncio.ensure_future(save(items))
            try:
                await asyncio.shield(saving)
            finally:
                # Ctrl-C must not let a later save overtake this one.
                await asyncio.wait([saving])

    async def _work_together(self, queue: Iterator[Item], count: int, is_ours: _IsOurs | None) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(count):
                    group.create_task(self._work(queue, is_ours))
                    # The first calls go out while the later ones are being composed.
                    await asyncio.sleep(0)
        except* LiveMedBenchError as errors:
            first = errors.exceptions[0]
            assert isinstance(first, LiveMedBenchError)
            self._stopped = first

    async def _work(self, queue: Iterator[Item], is_ours: _IsOurs | None) -> None:
        while not self._stopped and (item := next(queue, None)):
            try:
                needs_call = not item.grade or needs_rating(item, self._panel)
                if not (is_ours and needs_call) or await is_ours(item):
                    await self._complete(item)
                self._progress.advance(self._task)
            except CapError as error:
                # Calls in flight are paid for, so they may end. Any other error cancels them.
                self._stopped = error
            finally:
                self._unsaved.append(item)

    async def _complete(self, item: Item) -> None:
        client, panel, case = self._client, self._panel, item.case
        if item.answer is None and self._model and item.request:
            item.reply = reply = await client.chat(self._model, item.request)
            if reply.outcome in _RESULTS:
                item.answer = Answer(reply.text, reply.outcome)
            else:
                item.answer = NotGraded(f"model {reply.outcome}", reply.problem)
        if not isinstance(item.answer, Answer):
            return
        text, thread_id = item.answer.text, item.thread_id
        if needs_grade(item, panel):
            ballots = await _poll(panel.judges, lambda judge: self._grade(judge, case, text, thread_id))
            if all(isinstance(ballot, OutageError) for ballot in ballots):
                raise next(ballot for ballot in ballots if isinstance(ballot, OutageError))
            item.grade = majority(
                [NotGraded("judge failed", str(b)) if isinstance(b, OutageError) else b for b in ballots]
            )
        if needs_rating(item, panel):
            marks = await _poll(
                panel.jury, lambda juror: rate(client, juror, case, text, thread_id=thread_id)
            )
            item.ratings = {
                juror: mark for juror, mark in zip(panel.jury, marks, strict=True) if isinstance(mark, Rating)
            }

    async def _grade(self, judge: str, case: Case, text: str, thread_id: int | None) -> Grade | NotGraded:
        client, panel = self._client, self._panel
        if judge in panel.small:
            # Its dictionaries take a third of a second to load, which other judges should not pay.
            from ...agents.small_grader import grade_by_small_judge

            return await grade_by_small_judge(client, judge, case, text, thread_id=thread_id)
        return await grade(client, judge, case, text, thread_id=thread_id, per_criterion=panel.per_criterion)


async def _poll[Ballot](
    members: Sequence[str], ask: Callable[[str], Awaitable[Ballot]]
) -> list[Ballot | OutageError]:
    """Ask every member at once. One who is down does not stop the others."""
    ballots: list[Ballot | OutageError] = []
    for ballot in await asyncio.gather(*map(ask, members), return_exceptions=True):
        if isinstance(ballot, BaseException) and not isinstance(ballot, OutageError):
            raise ballot
        ballots.append(ballot)
    return ballots
