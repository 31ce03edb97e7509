"""Running the agents over threads: claim a few, decide each, commit each."""

import asyncio
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..agents.asking import Desk, NoReplyError
from ..agents.excerpts import passages_wanted
from ..agents.pipeline import build_case, curate_thread
from ..core.cases import CaseStatus
from ..core.curation import Curation, Finding, Stage
from ..core.errors import BadInputError
from ..core.passages import Passage
from ..core.progress import SILENT, Progress
from ..core.settings import Settings
from ..core.settings.curation import ROLES
from ..llm.client import ModelClient
from ..llm.costs import total
from ..llm.routes import default_agent_model
from ..storage import curation as stored
from ..storage.claims import Claims
from ..storage.curation import Assignment, ThreadSelection
from ..storage.database import Database
from ..storage.ledger import PostgresLedger
from ..storage.review import keep_held_cases
from .evidence import Library, open_library
from .review.rescue import as_curators_ruled, overrule
from .studies.audit import queue_audit

EVERYTHING = ThreadSelection()
_TASK = "Curating threads"
# Postgres has room for a few thousand advisory locks in all.
_MOST_CLAIMS = 1000
_POLL_SECONDS = 0.25


class Change(NamedTuple):
    thread_id: int
    before: CaseStatus | None
    after: CaseStatus
    reasons: list[str]
    rewritten: bool


@dataclass
class CurationSummary:
    accepted: int = 0
    flagged: int = 0
    rejected: int = 0
    flags: Counter[str] = field(default_factory=Counter[str])
    rejections: Counter[str] = field(default_factory=Counter[str])
    # Threads left undecided, by cause. Those set aside are among them.
    failures: Counter[str] = field(default_factory=Counter[str])
    set_aside: int = 0
    # Filled when stages are redone.
    changes: list[Change] = field(default_factory=list[Change])
    calls: int = 0
    cost: float | None = 0

    @property
    def decided(self) -> int:
        return self.accepted + self.flagged + self.rejected


def agent_models(settings: Settings) -> dict[str, str]:
    return {role: getattr(settings.curation, role) or default_agent_model(settings) for role in ROLES}


async def curate(
    settings: Settings,
    database: Database,
    selection: ThreadSelection = EVERYTHING,
    *,
    limit: int | None = None,
    redo: Stage | None = None,
    preview: bool = False,
    unattended: bool = False,
    progress: Progress = SILENT,
) -> CurationSummary:
    """Decide pending threads, newest first, or decided ones again from the stage `redo` onwards.

    A preview stores no decision. Its calls are recorded, so the real run after it costs nothing.
    """
    await database.run(keep_held_cases)
    if not preview:
        # For the cases of a run that was cut short.
        await database.run(queue_audit, settings)
    waiting = await database.run(stored.decided_thread_ids if redo else stored.pending_thread_ids, selection)
    if not waiting:
        return CurationSummary()
    models = agent_models(settings)
    if unattended and not settings.model and not all(getattr(settings.curation, role) for role in ROLES):
        raise BadInputError(
            "An unattended run needs a named model. Set `model`, to `local` for the embedded one."
        )
    async with (
        open_library(settings, database) as library,
        ModelClient(settings, PostgresLedger(database), progress, unattended=unattended) as client,
    ):
        library.require_source()
        run = _Run(settings, database, client, library, models, redo, preview, progress)
        with Claims(database.engine, "curate") as claims:
            limit = min(limit or len(waiting), len(waiting))
            progress.start(_TASK, limit)
            while waiting and (limit := await run.work_through(deque(waiting), limit, claims)):
                waiting = await run.left_by_others(selection)
        spent = total(client.usage.values())
        run.summary.calls, run.summary.cost = spent.calls, spent.cost
    if not preview:
        await database.run(queue_audit, settings)
    return run.summary


@dataclass
class _Run:
    settings: Settings
    database: Database
    client: ModelClient
    library: Library
    models: dict[str, str]
    redo: Stage | None
    preview: bool
    progress: Progress
    summary: CurationSummary = field(default_factory=CurationSummary)
    held_by_others: set[int] = field(default_factory=set[int])

    async def work_through(self, waiting: deque[int], limit: int, claims: Claims) -> int:
        """Returns what remains of the limit."""
        running: dict[asyncio.Task[None], int] = {}
        try:
            while running or (waiting and limit):
                room = min(self._threads_at_once() - len(running), limit, len(waiting))
                if room > 0:
                    for assignment in await self._claim([waiting.popleft() for _ in range(room)], claims):
                        running[asyncio.create_task(self._decide(assignment))] = assignment.thread_id
                        limit -= 1
                    continue
                # The timeout lets a concurrency window that has grown be filled.
                finished, _ = await asyncio.wait(
                    running, timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                for task in finished:
                    task.result()
                if finished:
                    await claims.release([running.pop(task) for task in finished])
                    self.progress.advance(_TASK, len(finished))
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        return limit

    async def left_by_others(self, selection: ThreadSelection) -> list[int]:
        """Threads passed over and still pending. Their worker may die, so this run must see them decided."""
        passed_over, self.held_by_others = self.held_by_others, set()
        if not passed_over or self.redo:
            return []
        await asyncio.sleep(_POLL_SECONDS)
        pending = await self.database.run(stored.pending_thread_ids, selection)
        return [thread_id for thread_id in pending if thread_id in passed_over]

    def _threads_at_once(self) -> int:
        # More threads than call slots, so that none idles while a thread searches or commits.
        slots = sum(self.client.capacity(model) for model in set(self.models.values()))
        return min(slots * 3 // 2 + 1, _MOST_CLAIMS)

    async def _claim(self, thread_ids: list[int], claims: Claims) -> list[Assignment]:
        held = await claims.take(thread_ids)
        self.held_by_others.update(set(thread_ids) - set(held))
        states = ("curated", "rejected") if self.redo else ("pending",)
        ours = [a for a in await self.database.run(stored.load_assignments, held) if a.state in states]
        if done_by_others := set(held) - {assignment.thread_id for assignment in ours}:
            await claims.release(list(done_by_others))
        return ours

    async def _decide(self, assignment: Assignment) -> None:
        thread, thread_id = assignment.thread, assignment.thread_id
        length = sum(len(message.text) for message in thread.messages if message.role != "other")
        if length > (most := self.settings.curation.max_thread_characters):
            detail = f"The thread is longer than curation.max_thread_characters ({most:,})."
            await self._fail(assignment, "too_long", detail, attempts=1)
            return

        async def search(advice: str, keywords: Sequence[str]) -> Sequence[Passage]:
            most = passages_wanted(desk, self.settings.curation.passages_per_advice)
            return await self.library.search(advice, most, keywords, thread_id)

        small = self.settings.curation.small_models
        desk = Desk(self.client, self.models, small, assignment.language, thread_id, thread.posted_at)
        done = Curation()
        if self.redo:
            done = (await self.database.run(stored.load_curation, thread_id)).before(self.redo)
        try:
            curation = await curate_thread(desk, search, thread, assignment.case_id, done)
            while assignment.rescued and curation.rejection and (done := overrule(curation, thread)):
                curation = await curate_thread(desk, search, thread, assignment.case_id, done)
        except NoReplyError as error:
            await self._fail(assignment, error.outcome, str(error), self.settings.curation.max_attempts)
            return
        curation = as_curators_ruled(_with_duplicate_flag(curation, assignment), assignment)
        case = None if curation.rejection else build_case(desk, thread, assignment.case_id, curation)
        if self.preview or await self.database.run(stored.save_curation, assignment, curation, case):
            self._count(assignment, curation, bool(case) and case.content_hash() != assignment.case_hash)

    async def _fail(self, assignment: Assignment, reason: str, detail: str, attempts: int) -> None:
        self.summary.failures[detail] += 1
        if not self.preview:
            set_aside = await self.database.run(stored.record_failure, assignment, reason, detail, attempts)
            self.summary.set_aside += set_aside

    def _count(self, assignment: Assignment, curation: Curation, rewritten: bool) -> None:
        summary, status = self.summary, curation.status
        reasons = [curation.rejection.reason] if curation.rejection else curation.flags
        setattr(summary, status, getattr(summary, status) + 1)
        (summary.rejections if curation.rejection else summary.flags).update(reasons)
        if self.redo and (rewritten or status != assignment.status):
            summary.changes.append(
                Change(assignment.thread_id, assignment.status, status, reasons, rewritten)
            )


def _with_duplicate_flag(curation: Curation, assignment: Assignment) -> Curation:
    screening = curation.screener
    if not screening or assignment.near_duplicate_of is None or "near_duplicate" in curation.flags:
        return curation
    finding = Finding(
        reason="near_duplicate", detail=f"It is nearly the same as thread {assignment.near_duplicate_of}."
    )
    screening = screening.model_copy(update={"findings": (*screening.findings, finding)})
    return curation.model_copy(update={"screener": screening})
