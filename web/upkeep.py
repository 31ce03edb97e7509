"""Work that no page should wait for: indexing for search, slow counts, and queuing second looks."""

import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy.exc import OperationalError

from ..core.background import repeating
from ..harvest.deidentify import load_word_lists
from ..stages.overview import Overview, read_overview
from ..stages.review.failures import queue_failed_cases
from ..stages.studies.results import prepare_findings
from ..stages.watch.exposure import Seen, seen_by_endpoints
from ..storage.case_list import Choices, list_choices
from ..storage.case_search import read_new_cases
from ..storage.database import Database
from ..storage.second_looks import complete_closed_book_runs
from .live_settings import LiveSettings
from .rendering import templates

# Up to this many rows, each page counts for itself. Beyond it, pages get the last minute's counts.
_QUICK_TO_COUNT = 10_000
_RECOUNT_SECONDS = 60
_IDLE_SECONDS = 2
_CASES_AT_ONCE = 100


class Upkeep:
    def __init__(self, settings: LiveSettings, database: Database) -> None:
        self._settings, self._database = settings, database
        self._recount_at = 0.0
        self._runs_seen: set[int] = set()
        self._kept: tuple[Overview, Choices] | None = None
        self._seen: list[Seen] = []
        self._seen_after: object = None

    def overview(self) -> Overview:
        return kept[0] if (kept := self._kept) else read_overview(self._settings(), self._database)

    def choices(self) -> Choices:
        return kept[1] if (kept := self._kept) else self._database.call(list_choices)

    def seen(self) -> list[Seen]:
        return self._seen if self._kept else self._database.call(seen_by_endpoints, self._settings())

    def recount(self) -> None:
        overview = read_overview(self._settings(), self._database)
        calls, status = sum(one.calls for one in overview.spending), overview.status
        if status.threads.total + status.cases.total + calls <= _QUICK_TO_COUNT:
            self._kept = None
            return
        if self._seen_after != (changes := (calls, status.threads.total, overview.counted_at.date())):
            self._seen, self._seen_after = self._database.call(seen_by_endpoints, self._settings()), changes
        self._kept = (overview, self._database.call(list_choices))

    @asynccontextmanager
    async def running(self, _: object) -> AsyncIterator[None]:
        with repeating("site upkeep", self._work, first_pause=_IDLE_SECONDS):
            yield

    def _work(self) -> float:
        try:
            if time.monotonic() > self._recount_at:
                self._recount_at = time.monotonic() + _RECOUNT_SECONDS
                self.recount()
                self._queue_failures()
                with self._database.snapshot() as snapshot:
                    prepare_findings(snapshot)
                # The first view of a page, and the first decision, would otherwise wait for these.
                for name in templates.list_templates():
                    templates.get_template(name)
                load_word_lists()
            return 0 if self._database.call(read_new_cases, _CASES_AT_ONCE) else _IDLE_SECONDS
        except OperationalError:
            # /healthz reports that the database is down.
            return _IDLE_SECONDS
        except Exception:
            logging.getLogger(__name__).exception("The site's upkeep failed, and will try again.")
            return _RECOUNT_SECONDS

    def _queue_failures(self) -> None:
        runs = {run.id for run in self._database.call(complete_closed_book_runs)}
        if runs != self._runs_seen:
            queue_failed_cases(self._settings(), self._database)
            self._runs_seen = runs
