"""One search over the stored passages and PubMed."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UnavailableError
from ..core.passages import Passage
from ..core.progress import Progress
from ..core.text import has_chinese
from ..storage.database import Database
from ..storage.evidence import latest_change
from .index import Index, current_index
from .ranking import Query
from .terms import english_names
from .vocabulary import clinical_keywords

if TYPE_CHECKING:
    from .pubmed import PubMed
    from .reranker import Reranker

# How stale a long run's view of the library may be.
REFRESH_SECONDS = 10
_SPARE_CANDIDATES = 7
_RERANKED = 20
# Searching a library smaller than this takes less time than handing the search to a thread.
_SMALL_LIBRARY = 20_000
_FILL_IT = "add some with `livemedbench evidence add PATH` or `livemedbench evidence fetch`"


class Library:
    """Safe to search from many tasks at once."""

    def __init__(
        self,
        database: Database,
        folder: Path,
        index: Index,
        pubmed: PubMed | str,
        reranker: Reranker | None,
        progress: Progress,
    ) -> None:
        """`pubmed` is the client, or the reason that there is none."""
        self._database, self._folder, self._index = database, folder, index
        self._pubmed, self._reranker, self._progress = pubmed, reranker, progress
        self._refresh_at = time.monotonic() + REFRESH_SECONDS
        self._told_of_outage = False

    def require_source(self) -> None:
        """Raise unless there is somewhere to search."""
        if isinstance(self._pubmed, str) and not self._index.size:
            raise UnavailableError(
                f"There is no evidence to check advice against. The library is empty: {_FILL_IT}. "
                f"PubMed is off because {self._pubmed}."
            )

    async def search(
        self, query: str, limit: int = 3, keywords: Sequence[str] = (), thread_id: int | None = None
    ) -> list[Passage]:
        """The passages that bear on a piece of advice, the best first.

        An empty list means that a source answered and has nothing; `UnavailableError`, that none did.
        """
        await self._refresh()
        self.require_source()
        index = self._index
        abstracts = await self._ask_pubmed(query, keywords, thread_id)

        def rank() -> list[Passage]:
            wanted = max(limit, _RERANKED) if self._reranker else limit
            weighted = Query(query, keywords, index)
            hits = weighted.rank([*abstracts, *weighted.candidates(wanted + _SPARE_CANDIDATES)])[:wanted]
            if self._reranker and len(hits) > 1:
                # The models read English.
                english = ", ".join([*keywords, *english_names(query)]) if has_chinese(query) else query
                hits = self._reranker.reorder(english, hits) if english else hits
            return hits[:limit]

        return await asyncio.to_thread(rank) if self._reranker or index.size > _SMALL_LIBRARY else rank()

    async def _ask_pubmed(self, query: str, keywords: Sequence[str], thread_id: int | None) -> list[Passage]:
        if isinstance(self._pubmed, str) or not (sendable := clinical_keywords(query, keywords)):
            return []
        try:
            return await self._pubmed.search(sendable, thread_id)
        except UnavailableError as error:
            if not self._index.size:
                raise UnavailableError(f"{error} The library is empty: try later, or {_FILL_IT}.") from None
            if not self._told_of_outage:
                self._told_of_outage = True
                self._progress.note(f"{error} Until it does, only the library is searched.")
            return []

    async def _refresh(self) -> None:
        if time.monotonic() < self._refresh_at:
            return
        # Other tasks go on with the index that they have.
        self._refresh_at = float("inf")
        try:
            if await self._database.run(latest_change) != self._index.change:
                self._index = await self._database.run(current_index, self._folder, self._progress)
        finally:
            self._refresh_at = time.monotonic() + REFRESH_SECONDS
