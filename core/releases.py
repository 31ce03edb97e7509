"""A release: its name, and what is recorded when it is cut."""

import re
from datetime import date, timedelta
from typing import Annotated

from pydantic import FailFast

from .days import last_day_of
from .errors import BadInputError
from .records import Record

_NAME = re.compile(r"v(20[0-9]{2})(0[1-9]|1[0-2])(?:\.([1-9][0-9]{0,5}))?")


def parse_name(name: str) -> tuple[date, int]:
    """The last day of the release's month, and how many corrections lie behind it."""
    parts = _NAME.fullmatch(name)
    if not parts:
        raise BadInputError(f"{name!r} is not a release name. Use v, a year and a month, such as v202604.")
    year, month = int(parts[1]), int(parts[2])
    return last_day_of(year, month), int(parts[3] or 0)


def last_months_release(day: date) -> str:
    return f"v{day.replace(day=1) - timedelta(days=1):%Y%m}"


def next_correction(name: str) -> str:
    return f"{name.partition('.')[0]}.{parse_name(name)[1] + 1}"


class Erratum(Record):
    """Cases withdrawn from the release `corrects`."""

    corrects: str
    withdrawn_on: date
    case_ids: Annotated[tuple[str, ...], FailFast()]


class Release(Record):
    name: str
    cases: int
    # The month's last day, or the day of the cut if that came first.
    last_day: date
    # Every correction since the original cut, oldest first.
    errata: tuple[Erratum, ...] = ()
    # Sentences on what people had checked by the original cut.
    human_checks: tuple[str, ...] = ()
    # The newest correction. A release that has one can no longer be written or scored.
    corrected_by: str | None = None

    @property
    def lineage(self) -> tuple[str, ...]:
        """Its own name and those that it corrects. A correction only removes cases, so their runs count."""
        return self.name, *(erratum.corrects for erratum in self.errata)

    @property
    def cut_early(self) -> bool:
        return self.last_day < parse_name(self.name)[0]
