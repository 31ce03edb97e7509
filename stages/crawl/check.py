"""Trying a source on one listing and a few threads, storing none of them."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...core.records import Record
from ...core.settings import Settings
from ...core.settings.sources import SelectorName
from ...core.threads import Thread
from ...harvest.adapters import site_of
from ...harvest.adapters.site import Listing, Site, ThreadPage
from ...harvest.errors import CrawlError, LoginError, PausedError, SkippedError
from ...harvest.fetcher import Fetcher, Network, open_network
from ...harvest.reading import assemble, has_unread_badge, parse
from ...storage import crawl
from ...storage.claims import Claims
from ...storage.database import Database
from .boards import MOST_PRIVATE
from .sources import CLAIM_KIND, board_addresses, claim_hosts, refuse_if_paused

_THREADS_TRIED = 3


class Finding(Record):
    field: str
    found: str
    # False where no case could come of it.
    ok: bool = True
    selector: str = ""


class SourceCheck(Record):
    name: str
    problem: str | None = None
    findings: tuple[Finding, ...] = ()
    # A harvest holds its host, so it was not tried.
    is_busy: bool = False

    @property
    def ok(self) -> bool:
        return self.problem is None


async def check_sources(settings: Settings, database: Database, names: Sequence[str]) -> list[SourceCheck]:
    """Under a harvest's rules. Findings hold counts, dates and labels, and none of a post's words."""

    async def check(name: str) -> SourceCheck:
        if await claim_hosts(settings, name, claims) is None:
            return SourceCheck(name=name, is_busy=True)
        return await _try_source(settings, database, name, network)

    async with open_network(settings) as network:
        with Claims(database.engine, CLAIM_KIND) as claims:
            return await asyncio.gather(*map(check, names))


async def _try_source(settings: Settings, database: Database, name: str, network: Network) -> SourceCheck:
    site = site_of(settings.sources[name])
    fetcher = Fetcher(network, site.hosts, settings.sources[name].requests_per_second)
    findings: list[Finding] = []

    async def read_listing(board: str) -> Listing:
        return await parse(site.read_listing, await fetcher.get(site.request_address(board)), site)

    async def read_first_public(boards: Sequence[str]) -> Listing:
        *earlier, last = boards[: MOST_PRIVATE + 1]
        for board in earlier:
            with suppress(LoginError):
                return await read_listing(board)
        return await read_listing(last)

    step = "the listing"
    try:
        await refuse_if_paused(settings, database, name)
        listing = await read_listing(board_addresses(settings, name)[0])
        if listing.sub_boards:
            findings.append(_finding(site, "boards", "sub_board", str(len(listing.sub_boards))))
            listing = await read_first_public(listing.sub_boards)
        findings += _listing_findings(listing, site)
        step = "a thread"
        samples: list[tuple[ThreadPage, Thread]] = []
        for entry in sorted(listing.entries, key=lambda entry: entry.pinned)[:_THREADS_TRIED]:
            try:
                page = await parse(site.read_thread, await fetcher.get(site.request_address(entry.url)), site)
            except SkippedError as error:
                findings.append(Finding(field="skipped thread", found=str(error)))
            else:
                samples.append((page, assemble([page], site, name, entry.external_id, entry.url)))
        findings += _thread_findings(samples, site) if listing.entries else []
    except CrawlError as error:
        if isinstance(error, PausedError):
            await database.run(crawl.record_pause, name, error.until)
        return SourceCheck(name=name, problem=f"{step} cannot be read: {error}", findings=tuple(findings))
    lacking = ", ".join(finding.field for finding in findings if not finding.ok)
    return SourceCheck(
        name=name, problem=f"not found: {lacking}" if lacking else None, findings=tuple(findings)
    )


def _finding(site: Site, field: str, selector: SelectorName, found: str, ok: bool = True) -> Finding:
    tried = " or ".join(site.alternatives(selector))
    return Finding(field=field, found=found or "none", ok=ok, selector=tried and f"{selector} = {tried}")


def _listing_findings(listing: Listing, site: Site) -> Iterator[Finding]:
    entries = listing.entries
    yield _finding(site, "threads listed", "link", str(len(entries)))
    yield _finding(site, "pinned", "pinned", str(sum(entry.pinned for entry in entries)))
    dated = sum(entry.active_at is not None for entry in entries)
    yield _finding(site, "last activity", "activity", f"on {dated} of {len(entries)}")
    guess = " (no link; by counting)" if listing.next_is_guess else ""
    yield _finding(site, "next page", "next", f"{listing.next_url or ''}{guess}")


def _thread_findings(samples: list[tuple[ThreadPage, Thread]], site: Site) -> Iterator[Finding]:
    threads = [thread for _, thread in samples]
    posts = [post for page, _ in samples for post in page.posts]
    replies = [message for thread in threads for message in thread.messages if message.role != "asker"]

    def share(count: int) -> str:
        return f"in {count} of {len(threads)} threads"

    def listed(values: list[str]) -> str:
        return ", ".join(list(dict.fromkeys(values))[:10])

    yield _finding(site, "title", "title", share(sum(bool(thread.title) for thread in threads)))
    dates = [thread.posted_at.isoformat() for thread in threads if thread.posted_at]
    yield _finding(site, "date", "started", listed(dates), ok=bool(dates))
    yield _finding(site, "tags", "tags", listed([tag for thread in threads for tag in thread.tags]))
    asked = sum(
        any(message.role == "asker" and message.text for message in thread.messages) for thread in threads
    )
    yield _finding(site, "question", "text", share(asked), ok=asked > 0)
    yield _finding(
        site, "replies", "post", str(len(replies)), ok=bool(replies) or not site.vouches_for_answerers
    )
    yield _finding(
        site, "authors", "author", f"on {sum(bool(post.author) for post in posts)} of {len(posts)} posts"
    )
    credentials = [reply.credential for reply in replies]
    is_missed = "verified" not in credentials and has_unread_badge([page for page, _ in samples], site)
    badges = listed([badge for post in posts for badge in post.badges])
    yield _finding(site, "badges", "badge", badges, ok=not is_missed)
    yield _finding(
        site, "profile labels", "profile", listed([label for post in posts for label in post.profile])
    )
    found = f"{credentials.count('verified')} verified, {credentials.count('self_declared')} self-declared"
    if badges and "verified" not in credentials:
        found += "; if a badge above is a physician's, put it in `verified_labels`"
    yield Finding(field="physicians' replies", found=found)
