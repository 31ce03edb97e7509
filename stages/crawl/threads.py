"""Reading one source's threads, a few at a time, and storing each as it comes."""

import asyncio
from collections import Counter
from datetime import datetime

from sqlalchemy import Connection

from ...core.pages import Entry, Page, Validators
from ...core.progress import Progress
from ...core.settings import Settings
from ...core.threads import Thread
from ...harvest.adapters import site_of
from ...harvest.errors import CrawlError, PageError, SkippedError, StopError, WallError
from ...harvest.fetcher import Fetcher
from ...harvest.reading import assemble, has_unread_badge, read_pages
from ...storage import crawl
from ...storage.database import Database
from ...storage.threads import has_address
from ..intake import Admitted, Intake

# Threads between being asked for and being stored. Fetching keeps its pace while the database is slow.
_AT_ONCE = 48
# Several requests may be open, so that a slow answer holds up no other. A listing's passes the rest.
_MOST_OPEN = 6
# So many of one kind, with nothing read in between, are the site's doing and not chance.
_A_PATTERN = 5
# A reply may yet come, and a selector may yet be mended.
_MAY_CHANGE = ("no_physician", "undated")


Dated = asyncio.Future[datetime | None]


class _NotKeptError(CrawlError):
    pass


class _MovedError(CrawlError):
    def __init__(self, target: Entry) -> None:
        self.target = target


class ThreadReader:
    """With no fetcher, it reads the kept pages."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        intake: Intake,
        storing: asyncio.Lock,
        source: str,
        fetcher: Fetcher | None,
        progress: Progress,
    ) -> None:
        self._settings, self._database, self._intake = settings, database, intake
        self._storing = storing
        self._source, self._fetcher, self._progress = source, fetcher, progress
        self._site = site_of(settings.sources[source])
        self._slots, self._requests = asyncio.Semaphore(_AT_ONCE), asyncio.Semaphore(_MOST_OPEN)
        self._begun: set[str] = set()
        self._failed: dict[str, str] = {}
        self._skipped: dict[str, str] = {}
        self._failures_in_a_row = self._dated = self._answered = self._verified = self._unread_badges = 0
        self.stopped: StopError | None = None
        self.read = self.new = self.kept = 0
        self.rejected: Counter[str] = Counter()

    @property
    def failed(self) -> int:
        return len(self._failed)

    @property
    def skipped(self) -> int:
        return len(self._skipped)

    def stop(self, error: StopError) -> None:
        self.stopped = self.stopped or error
        if self._fetcher:
            self._fetcher.stop(error)

    async def begin(self, tasks: asyncio.TaskGroup, entry: Entry) -> Dated | None:
        """Wait for a free slot and start on the thread, once in a run. Its date comes before it is stored."""
        if self.stopped or entry.external_id in self._begun:
            return None
        self._begun.add(entry.external_id)
        await self._slots.acquire()
        dated: Dated = asyncio.get_running_loop().create_future()
        tasks.create_task(self._visit(entry, dated)).add_done_callback(lambda _: self._leave(dated))
        return dated

    def _leave(self, dated: Dated) -> None:
        self._slots.release()
        if not dated.done():
            dated.set_result(None)

    async def finish(self) -> tuple[list[str], list[str]]:
        """Settle the threads that were not read. Returns problems and notes."""
        problems = _counted(self._failed, "could not be read")
        notes = _counted(self._skipped, "skipped")
        if self.skipped >= _A_PATTERN and not self.read and self._fetcher:
            problems, notes = problems + notes, []
        elif self._fetcher:
            await self._database.run(crawl.close_visits, self._source, self._skipped)
        # Unless new threads could be read, the fault is not any thread's own.
        counts = bool(self.new and self._fetcher)
        await self._database.run(crawl.fail_visits, self._source, self._failed, counts=counts)
        if self.read and not self._dated:
            problems.append(
                "no thread had a date (selector `started` or `date`), so the layout may have changed"
            )
        if self.new >= _A_PATTERN and self._site.vouches_for_answerers and not self._answered:
            problems.append(
                "no thread had an answer (selector `post` or `text`), so the layout may have changed"
            )
        if self._unread_badges and not self._verified:
            problems.append(
                "a physician's badge stands where selector `badge` misses it, so the layout may have changed"
            )
        elif self.new >= _A_PATTERN and self._answered >= _A_PATTERN and not self._verified:
            notes.append(
                "no reply was a verified physician's: check `verified_labels` and selector `badge`, "
                "then run `harvest --reparse` to filter these threads again"
            )
        return problems, notes

    async def _visit(self, entry: Entry, dated: Dated, *, may_move: bool = True) -> None:
        kept = await self._database.run(crawl.pages_of, self._source, entry.external_id)
        if kept is None:
            return
        fetched: dict[str, Page] = {}

        async def get(url: str) -> Page:
            if self._fetcher is None:
                if url not in kept:
                    raise _NotKeptError("some of its pages are not kept")
                return kept[url]
            known = kept[url].validators if url in kept else Validators()
            async with self._requests:
                page = await self._fetcher.get_if_changed(url, known) or kept[url]
            # Threads get merged, and a thread is stored under its own id only.
            if (found := self._site.thread_id(page.url)) and found != entry.external_id:
                raise _MovedError(Entry(found, page.url)) if may_move else PageError("it keeps moving")
            fetched[url] = page
            return page

        try:
            most, since = self._settings.harvest.max_thread_pages, self._settings.filters.earliest
            pages = await read_pages(entry.url, self._site, get, most=most, since=since)
        except _MovedError as moved:
            await self._follow(entry, moved.target, dated)
        except (SkippedError, _NotKeptError) as error:
            self._skipped[entry.external_id] = str(error)
        except PageError as error:
            self._fail(entry, error)
            await self._database.run(self._keep, entry, fetched)
        except StopError as error:
            if isinstance(error, WallError) and not self.stopped:
                self._failed[entry.external_id] = "it is behind the wall"
            self.stop(error)
        else:
            self._failures_in_a_row = 0
            thread = await asyncio.to_thread(
                assemble, pages, self._site, self._source, entry.external_id, entry.url
            )
            dated.set_result(thread.posted_at)
            self._unread_badges += has_unread_badge(pages, self._site)
            async with self._storing:
                self._count(thread, await self._database.run(self._store, entry, thread, fetched))

    async def _follow(self, entry: Entry, target: Entry, dated: Dated) -> None:
        wanted = await self._database.run(crawl.queue_threads, self._source, [target])
        # The old address can spell the title, and withdrawing the thread would not find it.
        await self._database.run(crawl.erase_pages, self._source, entry.external_id)
        if wanted and target.external_id not in self._begun:
            self._begun.add(target.external_id)
            await self._visit(target, dated, may_move=False)

    def _store(
        self, connection: Connection, entry: Entry, thread: Thread, pages: dict[str, Page]
    ) -> Admitted:
        [admitted] = self._intake.admit(connection, [thread])
        if has_address(connection, admitted.thread_id):
            self._keep(connection, entry, pages)
            revisit = admitted.reason in _MAY_CHANGE
            crawl.close_visits(connection, self._source, [entry.external_id], revisit=revisit)
        else:
            # It was withdrawn, or repeats a thread that was.
            crawl.erase_pages(connection, self._source, entry.external_id)
        return admitted

    def _keep(self, connection: Connection, entry: Entry, pages: dict[str, Page]) -> None:
        if self._settings.harvest.keep_pages_days:
            crawl.keep_pages(connection, self._source, entry.external_id, pages)

    def _fail(self, entry: Entry, error: PageError) -> None:
        self._failed[entry.external_id] = str(error)
        self._failures_in_a_row += 1
        if self._failures_in_a_row == _A_PATTERN and self._fetcher:
            self.stop(StopError(f"{_A_PATTERN} threads in a row failed"))

    def _count(self, thread: Thread, admitted: Admitted) -> None:
        self._dated += thread.posted_at is not None
        self._answered += any(message.role != "asker" for message in thread.messages)
        self._verified += any(message.credential == "verified" for message in thread.messages)
        self.read += 1
        self.new += admitted.is_new
        self.kept += admitted.state == "pending"
        if admitted.state == "rejected":
            self.rejected[admitted.reason or "unknown"] += 1
        self._progress.advance(self._source)


def _counted(causes: dict[str, str], fate: str) -> list[str]:
    return [
        f"{count} thread{'s' * (count > 1)} {fate}: {cause}"
        for cause, count in Counter(causes.values()).most_common(5)
    ]
