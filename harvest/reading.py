"""From a thread's pages to the thread."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from ..core.pages import Page
from ..core.threads import Message, Thread
from .adapters.site import Post, Site, ThreadPage
from .boilerplate import without_boilerplate
from .errors import LayoutError, SkippedError
from .walls import refuse_wall

# More threads would parse no faster, and each would delay the loop's timers.
_PARSING = ThreadPoolExecutor(1, "parsing")


async def parse[Parsed](reader: Callable[[Page, Site], Parsed], page: Page, site: Site) -> Parsed:
    """Off the event loop, so that other hosts keep their pace."""
    # Requests wait for a listing, so it does not queue behind threads.
    executor = _PARSING if reader is site.read_thread else None
    try:
        return await asyncio.get_running_loop().run_in_executor(executor, reader, page, site)
    except LayoutError:
        refuse_wall(page.text)
        raise
    except Exception as error:
        # One odd page must not end every source's harvest, week after week.
        raise LayoutError(f"the adapter failed on it ({type(error).__name__})") from error


async def read_pages(
    url: str, site: Site, get: Callable[[str], Awaitable[Page]], *, most: int, since: date
) -> list[ThreadPage]:
    """The thread's pages, as far as they may be read and bring anything new."""
    pages = [await parse(site.read_thread, await get(site.request_address(url)), site)]
    if not pages[0].is_first:
        raise LayoutError("the listing's link does not lead to the thread's first page")
    started_at = pages[0].started_at or next((post.posted_at for post in pages[0].posts), None)
    if started_at and started_at.date() < since:
        return pages
    seen = set(pages[0].posts)
    waiting = list(pages[0].more)
    while waiting and len(pages) < most:
        try:
            page = await parse(site.read_thread, await get(waiting.pop(0)), site)
        except SkippedError:
            break
        if page.posts and seen.issuperset(page.posts):
            break
        seen.update(page.posts)
        pages.append(page)
        waiting += page.more
    return pages


def has_unread_badge(pages: Sequence[ThreadPage], site: Site) -> bool:
    """Whether someone is shown as a verified physician in a way that the `badge` selector misses."""
    return any(
        post.has_unread_badge and site.labels.credential(post.badges, (), vouched=False) != "verified"
        for page in pages
        for post in page.posts
    )


def assemble(
    pages: Sequence[ThreadPage], site: Site, source: str, external_id: str, url: str | None
) -> Thread:
    first = pages[0]
    # A site can repeat a post on several pages, and numbers none. Within a page, "Yes." can be said twice.
    posts: dict[object, Post] = {}
    earlier: set[Post] = set()
    for page in pages:
        for post in page.posts:
            if post not in earlier:
                posts.setdefault(post.key or len(posts), post)
        earlier.update(page.posts)
    ordered = list(posts.values())
    opening = None
    if first.is_first and ordered:
        # What a site says before the question is no answer to it.
        ordered = ordered[next((place for place, post in enumerate(ordered) if post.by_asker), 0) :]
        opening = ordered[0]
    asker = (opening and opening.author) or first.starter
    posted_at = opening and (opening.posted_at or first.started_at)
    messages = []
    for post in ordered:
        is_asker = post is opening or bool(post.by_asker or (asker and post.author == asker))
        vouched = site.vouches_for_answerers
        credential = (
            "none" if is_asker else site.labels.credential(post.badges, post.profile, vouched=vouched)
        )
        text = without_boilerplate(post.text)
        if text or post.has_media or post is opening:
            messages.append(
                Message(
                    role="asker" if is_asker else "other" if credential == "none" else "physician",
                    credential=credential,
                    posted_at=posted_at if post is opening else post.posted_at,
                    text=text,
                    has_media=post.has_media,
                    author=(asker if is_asker else post.author) or None,
                )
            )
    return Thread(
        source=source,
        external_id=external_id,
        url=url,
        title=first.title,
        posted_at=posted_at,
        date_basis=site.date_basis,
        tags=first.tags,
        messages=tuple(messages),
    )
