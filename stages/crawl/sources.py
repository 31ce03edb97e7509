"""Fetching what is new on every forum at once."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

from ...core.errors import BadInputError, first_error
from ...core.progress import SILENT, Progress
from ...core.records import Record
from ...core.settings import FILE_NAME, Settings
from ...harvest.adapters import site_of
from ...harvest.addresses import absolute
from ...harvest.errors import PausedError, StopError
from ...harvest.fetcher import Fetcher, Network, open_network
from ...storage import boards, crawl
from ...storage.claims import Claims
from ...storage.database import Database
from ..intake import Intake
from .boards import BoardWalker
from .threads import ThreadReader

CLAIM_KIND = "harvest"
_CLAIM_POLL_SECONDS = 0.5


class SourceSummary(Record):
    name: str
    requests: int = 0
    # Threads read, of which `new` were not stored before and `kept` now wait for curation.
    read: int = 0
    new: int = 0
    kept: int = 0
    rejected: dict[str, int] = {}
    skipped: int = 0
    failed: int = 0
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class HarvestSummary(Record):
    sources: tuple[SourceSummary, ...]

    @property
    def new(self) -> int:
        return sum(source.new for source in self.sources)

    @property
    def kept(self) -> int:
        return sum(source.kept for source in self.sources)

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(f"{source.name}: {problem}" for source in self.sources for problem in source.problems)


async def harvest(
    settings: Settings,
    database: Database,
    sources: Sequence[str] = (),
    progress: Progress = SILENT,
    *,
    full: bool = False,
) -> HarvestSummary:
    """A source that fails is reported in `problems`, and the others go on. `full` forgets past progress."""
    names = chosen_sources(settings, sources)
    async with open_network(settings) as network:
        run = await _Run.prepare(settings, database, progress)
        with Claims(database.engine, CLAIM_KIND) as claims, _ungrouped():
            async with asyncio.TaskGroup() as tasks:
                crawls = [
                    tasks.create_task(run.claim_and_crawl(name, network, claims, full)) for name in names
                ]
    return HarvestSummary(sources=tuple(task.result() for task in crawls))


async def reparse(
    settings: Settings, database: Database, sources: Sequence[str] = (), progress: Progress = SILENT
) -> HarvestSummary:
    """Read the kept pages again with today's adapters and settings, and contact nobody."""
    names = chosen_sources(settings, sources)
    run = await _Run.prepare(settings, database, progress)
    with _ungrouped():
        return HarvestSummary(sources=tuple([await run.reparse(name) for name in names]))


@contextmanager
def _ungrouped() -> Iterator[None]:
    """Callers explain a lost database, but not one inside a task group's errors."""
    try:
        yield
    except ExceptionGroup as group:
        raise first_error(group) from None


def chosen_sources(settings: Settings, names: Sequence[str]) -> list[str]:
    """The named sources, or else all that are enabled."""
    file = settings.home / FILE_NAME
    if unknown := [name for name in names if name not in settings.sources]:
        raise BadInputError(
            f"{file} has no source {unknown[0]!r}. It has: {', '.join(settings.sources) or 'none'}."
        )
    chosen = list(dict.fromkeys(names)) or [
        name for name, source in settings.sources.items() if source.enabled
    ]
    if not chosen:
        cure = "Set enabled = true on one." if settings.sources else "Add a table [sources.NAME]."
        cure = cure if file.exists() else "`livemedbench init` writes four."
        raise BadInputError(f"No source is enabled in {file}. {cure}")
    return chosen


def board_addresses(settings: Settings, name: str) -> list[str]:
    addresses = list(filter(None, map(absolute, settings.sources[name].boards)))
    if not addresses or len(addresses) < len(settings.sources[name].boards):
        raise StopError("its `boards` must list one or more web addresses")
    return addresses


async def claim_hosts(settings: Settings, name: str, claims: Claims) -> list[str] | None:
    """The claims on all of the source's hosts, or None if another process reads one of them."""
    hosts = [f"host {host}" for host in site_of(settings.sources[name]).hosts]
    if len(taken := await claims.take(hosts)) == len(hosts):
        return taken
    await claims.release(taken)
    return None


async def refuse_if_paused(settings: Settings, database: Database, name: str) -> None:
    """A pause holds for every source on the host that asked for it."""
    hosts = site_of(settings.sources[name]).hosts
    neighbours = [other for other, source in settings.sources.items() if site_of(source).hosts & hosts]
    if until := await database.run(crawl.pause_of, neighbours):
        raise PausedError(until)


class _Run(NamedTuple):
    settings: Settings
    database: Database
    progress: Progress
    intake: Intake
    # Intake loads large word lists on first use, which callers side by side would each load again.
    storing: asyncio.Lock

    @classmethod
    async def prepare(cls, settings: Settings, database: Database, progress: Progress) -> _Run:
        await database.run(crawl.expire_pages, timedelta(days=settings.harvest.keep_pages_days))
        return cls(settings, database, progress, await asyncio.to_thread(Intake, settings), asyncio.Lock())

    async def claim_and_crawl(self, name: str, network: Network, claims: Claims, full: bool) -> SourceSummary:
        if not await claims.take([f"source {name}"]):
            return SourceSummary(name=name, notes=("another harvest is reading it now",))
        while (hosts := await claim_hosts(self.settings, name, claims)) is None:
            await asyncio.sleep(_CLAIM_POLL_SECONDS)
        if full:
            await self.database.run(boards.forget_progress, name)
        summary = await self._crawl(name, network)
        await claims.release([f"source {name}", *hosts])
        return summary

    async def _crawl(self, name: str, network: Network) -> SourceSummary:
        settings, database = self.settings, self.database
        site = site_of(settings.sources[name])
        fetcher = Fetcher(network, site.hosts, settings.sources[name].requests_per_second)
        reader = ThreadReader(settings, database, self.intake, self.storing, name, fetcher, self.progress)
        problems: list[str] = []
        notes: list[str] = []
        self.progress.start(name)
        async with asyncio.TaskGroup() as tasks:
            try:
                await refuse_if_paused(settings, database, name)
                walker = BoardWalker(settings, database, name, site, fetcher, reader, tasks, problems, notes)
                await walker.walk_all(board_addresses(settings, name))
                revisit_for = timedelta(weeks=settings.harvest.revisit_weeks)
                for entry in await database.run(crawl.open_visits, name, revisit_for):
                    await reader.begin(tasks, entry)
            except StopError as error:
                reader.stop(error)
        summary = await self._summarise(name, reader, problems, notes)
        paused_until = reader.stopped.until if isinstance(reader.stopped, PausedError) else None
        await database.run(crawl.record_run, name, "; ".join(summary.problems) or None, paused_until)
        return summary.model_copy(update={"requests": fetcher.requests})

    async def reparse(self, name: str) -> SourceSummary:
        reader = ThreadReader(
            self.settings, self.database, self.intake, self.storing, name, None, self.progress
        )
        entries = await self.database.run(crawl.threads_with_pages, name)
        self.progress.start(name, len(entries))
        async with asyncio.TaskGroup() as tasks:
            for entry in entries:
                await reader.begin(tasks, entry)
        return await self._summarise(name, reader, [], [])

    async def _summarise(
        self, name: str, reader: ThreadReader, problems: list[str], notes: list[str]
    ) -> SourceSummary:
        thread_problems, thread_notes = await reader.finish()
        stop = [f"stopped because {reader.stopped}"] if reader.stopped else []
        self.progress.finish(name)
        return SourceSummary(
            name=name,
            read=reader.read,
            new=reader.new,
            kept=reader.kept,
            rejected=dict(reader.rejected.most_common()),
            skipped=reader.skipped,
            failed=reader.failed,
            problems=(*stop, *problems, *thread_problems),
            notes=tuple(dict.fromkeys((*notes, *thread_notes))),
        )
