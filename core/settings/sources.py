"""The forums to harvest."""

import re
from typing import Literal, get_args
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from ..taxonomy import AdapterName
from .section import Section

_ADAPTERS = get_args(AdapterName)
SelectorName = Literal[
    # On a listing
    "row", "link", "pinned", "activity", "replies", "empty", "sub_board", "next",
    # On a thread's page
    "title", "tags", "started", "starter", "answerer", "answerer_label", "ignore", "post", "asker",
    # Inside a post
    "text", "author", "date", "badge", "profile", "media", "drop",
]  # fmt: skip


class SourceSettings(Section):
    """One forum. What is left out is the adapter's own."""

    adapter: AdapterName = Field(
        description=f"How its pages are read: {', '.join(_ADAPTERS[:-1])} or {_ADAPTERS[-1]}."
    )
    boards: tuple[str, ...] = ()
    """The addresses of its thread listings."""
    verified_labels: tuple[str, ...] | None = None
    """Badges that the site gives only to physicians whom it has checked."""
    requests_per_second: float = Field(default=0.5, gt=0, allow_inf_nan=False)
    """The most that its host is asked. A crawl delay in robots.txt can only lower it."""
    enabled: bool = True
    """Whether `harvest` visits it without being told to by name."""
    redistributable: bool = False
    """Whether its terms let you publish cases drawn from it."""
    self_declared_labels: tuple[str, ...] | None = None
    """What physicians call themselves in a profile. Their cases are flagged."""
    excluded_labels: tuple[str, ...] = ()
    """Further labels that show an answerer to be no physician."""
    hosts: tuple[str, ...] = ()
    """Hosts that may be contacted besides those of the boards, such as "www.example.org"."""
    zone: str | None = None
    """The time zone of dates that name none, such as "Asia/Shanghai"."""
    date_basis: Literal["posted", "published"] | None = None
    """Set to published if pages show when a consultation went online, not when it took place."""
    thread_pattern: str | None = None
    """A regular expression found in every thread's address, with the thread's id in the group `id`."""
    page_parameter: str | None = None
    """The query parameter that numbers a listing's pages, for listings with no link to the next."""
    selectors: dict[SelectorName, str | tuple[str, ...]] = {}
    """CSS selectors that replace the adapter's. Of a list, the first that finds anything is used."""

    @field_validator("boards")
    @classmethod
    def _web_addresses(cls, boards: tuple[str, ...]) -> tuple[str, ...]:
        for board in boards:
            parts = urlsplit(board)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError(f"{board!r} is not an address like https://example.org/forums/")
            if parts.username is not None:
                raise ValueError("a board cannot have a login, since only public pages are read")
        return tuple(dict.fromkeys(boards))

    @field_validator("hosts")
    @classmethod
    def _host_names(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        for host in hosts:
            if not re.fullmatch(r"[\w.-]+(:\d{1,5})?", host):
                raise ValueError(f"{host!r} is not a host name like www.example.org")
        return hosts

    @field_validator("verified_labels", "self_declared_labels", "excluded_labels")
    @classmethod
    def _no_blank_label(cls, labels: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if not all(label.strip() for label in labels or ()):
            raise ValueError("a label cannot be blank")
        return labels

    @field_validator("zone")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        try:
            return zone and ZoneInfo(zone).key
        except LookupError, ValueError, OSError:
            raise ValueError(f"{zone!r} is not a time zone like Asia/Shanghai") from None

    @field_validator("thread_pattern")
    @classmethod
    def _pattern_with_id(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and "id" not in re.compile(pattern).groupindex:
                raise ValueError("the thread's id must be in a group written (?P<id>...)")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern

    @field_validator("selectors")
    @classmethod
    def _valid_css(
        cls, selectors: dict[SelectorName, str | tuple[str, ...]]
    ) -> dict[SelectorName, str | tuple[str, ...]]:
        import soupsieve

        for name, written in selectors.items():
            for selector in [written] if isinstance(written, str) else written:
                try:
                    soupsieve.compile(selector)
                except soupsieve.SelectorSyntaxError, NotImplementedError:
                    raise ValueError(f"{name} = {selector!r} is not a CSS selector") from None
        return selectors


class HarvestSettings(Section):
    """Limits that hold for every forum."""

    keep_pages_days: int = Field(default=30, ge=0, le=3650)
    """How long fetched pages are kept for `harvest --reparse`. They are not de-identified. 0 keeps none."""
    revisit_weeks: int = Field(default=6, ge=0, le=520)
    """How long a thread with no physician's reply is looked at again."""
    max_listing_pages: int = Field(default=200, ge=2)
    """Listing pages of one board in one run. A backfill goes on in the next run."""
    max_thread_pages: int = Field(default=20, ge=1)
    """Pages read of one thread."""
    max_page_megabytes: float = Field(default=5, gt=0, allow_inf_nan=False)
    """The largest page, once unpacked."""
    timeout_seconds: float = Field(default=20, gt=0)
    """The time allowed for a whole request."""
    retry_seconds: float = Field(default=1, ge=0)
    """The pause before a failed request is repeated. It doubles each time."""
    max_wait_seconds: float = Field(default=300, ge=0)
    """A site that asks for a longer pause is left for a later run."""


# What `init` writes.
STARTER_SOURCES: dict[str, SourceSettings] = {
    "icliniq": SourceSettings(adapter="icliniq", boards=("https://www.icliniq.com/qa",)),
    "sdn": SourceSettings(
        adapter="sdn",
        boards=("https://forums.studentdoctor.net/categories/physician-and-resident-communities-md-do.35/",),
        verified_labels=("Verified Physician", "Verified Doctor"),
    ),
    "dxy": SourceSettings(
        adapter="dxy", boards=("https://dxy.com/questions/",), hosts=("www.dxy.com", "ask.dxy.com")
    ),
    "medlive": SourceSettings(
        adapter="medlive",
        boards=("https://case.medlive.cn/all/case-case/index.html?ver=branch",),
        verified_labels=("认证医师", "认证医生"),
    ),
}
