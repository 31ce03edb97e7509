"""The templates, which escape all that they are given, and their filters."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..core.wording import counted
from .labels import cited, describe
from .markdown import render_markdown

# The label, the address, and the other addresses that belong to it.
NAVIGATION = (
    ("Overview", "/", ()),
    ("Review", "/cases", ("/case", "/thread")),
    ("Quality", "/studies", ()),
    ("Releases", "/releases", ()),
    ("Models", "/models", ()),
    ("Leaderboard", "/leaderboard", ()),
)


def link(path: str, /, **parameters: Any) -> str:
    """An address with those of the parameters that have a value."""
    given = {name: value for name, value in parameters.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def _section_of(path: str) -> tuple[str, str] | None:
    """The label and address of the part of the site that a page belongs to."""
    for label, address, others in NAVIGATION:
        if path == address or (address != "/" and path.startswith((address, *others))):
            return label, address
    return None


def _moment(moment: datetime | None, missing: str = "never") -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if moment else missing


def _day(moment: datetime | None, missing: str = "undated") -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d}" if moment else missing


templates = Environment(
    loader=PackageLoader("livemedbench.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals.update(link=link, navigation=NAVIGATION, section_of=_section_of)
templates.filters.update(
    moment=_moment,
    day=_day,
    describe=describe,
    cited=cited,
    markdown=render_markdown,
    number="{:,}".format,
    percent="{:.0%}".format,
    counted=counted,
    dollars=lambda amount: "unknown" if amount is None else f"${amount:,.2f}",
    # The tag that makes a browser choose Chinese forms of shared characters.
    lang=lambda language: "zh-Hans" if language == "zh" else "en",
)
