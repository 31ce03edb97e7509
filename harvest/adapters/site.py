"""What an adapter knows of a site, and what it finds on a page."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, Self
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from ...core.pages import Entry, Page
from ...core.settings.sources import SelectorName, SourceSettings
from ...core.text_files import storable
from ...core.threads import stored_id
from ..addresses import absolute, host_of, route_of
from ..credentials import SELF_DECLARED_LABELS, Labels
from ..dates import read_date

Selectors = Mapping[SelectorName, str | tuple[str, ...]]


@dataclass(frozen=True)
class Post:
    text: str
    # The site's id for the post.
    key: str = ""
    author: str = ""
    posted_at: datetime | None = None
    badges: tuple[str, ...] = ()
    profile: tuple[str, ...] = ()
    has_media: bool = False
    # A verifying label stands beside the post, where no selector looks.
    has_unread_badge: bool = False
    # None where only the author's name tells.
    by_asker: bool | None = None


@dataclass(frozen=True)
class ThreadPage:
    posts: tuple[Post, ...]
    title: str = ""
    tags: tuple[str, ...] = ()
    started_at: datetime | None = None
    starter: str = ""
    # What the page says of itself, which is all that a saved file has.
    url: str | None = None
    external_id: str | None = None
    is_first: bool = True
    # The thread's pages that this one points to.
    more: tuple[str, ...] = ()


@dataclass(frozen=True)
class Listing:
    entries: tuple[Entry, ...] = ()
    next_url: str | None = None
    # The page links to no next one, and `next_url` only counts on.
    next_is_guess: bool = False
    sub_boards: tuple[str, ...] = ()


@dataclass(frozen=True)
class Site:
    """An adapter: two readers, and the facts about a site that settings can replace."""

    read_listing: Callable[[Page, Site], Listing]
    read_thread: Callable[[Page, Site], ThreadPage]
    thread_pattern: str
    selectors: Selectors = field(default_factory=dict)
    page_parameter: str | None = None
    zone: str = "UTC"
    date_basis: Literal["posted", "published"] = "posted"
    verified_labels: tuple[str, ...] = ()
    self_declared_labels: tuple[str, ...] = SELF_DECLARED_LABELS
    excluded_labels: tuple[str, ...] = ()
    # The site lets only professionals whom it has checked answer.
    vouches_for_answerers: bool = False
    # What to request for the address that a person would open.
    request_address: Callable[[str], str] = str
    hosts: frozenset[str] = frozenset()

    def configured(self, source: SourceSettings) -> Self:
        replaceable = {
            "thread_pattern", "page_parameter", "zone", "date_basis",
            "verified_labels", "self_declared_labels", "excluded_labels",
        }  # fmt: skip
        addresses = map(absolute, (*source.boards, *(f"https://{host}" for host in source.hosts)))
        return replace(
            self,
            selectors={**self.selectors, **source.selectors},
            hosts=frozenset(host_of(address) for address in addresses if address),
            **source.model_dump(include=replaceable, exclude_none=True),
        )

    @property
    def labels(self) -> Labels:
        return Labels(self.verified_labels, self.self_declared_labels, self.excluded_labels)

    def alternatives(self, name: SelectorName) -> tuple[str, ...]:
        written = self.selectors.get(name, ())
        return (written,) if isinstance(written, str) else written

    def written_id(self, url: str) -> str | None:
        found = re.search(self.thread_pattern, route_of(url))
        return found and (storable(unquote(found["id"] or "")).strip("/") or None)

    def thread_id(self, url: str) -> str | None:
        written = self.written_id(url)
        return written and stored_id(written)

    def date(self, shown: str, page: Page) -> datetime | None:
        return read_date(shown, ZoneInfo(self.zone), page.fetched_at)
