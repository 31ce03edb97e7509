"""Dates as people type them. One that can be read two ways is an error."""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any, Literal, get_args

from dateutil import parser

from .errors import BadInputError

DateOrder = Literal["dmy", "mdy", "ymd"]

_YEARS = range(1970, 2100)
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
_DEFAULTS = (datetime(2004, 1, 1), datetime(2012, 3, 3))  # noqa: DTZ001
_THREE_NUMBERS = re.compile(r"(\d{1,4}) ?([-/.]) ?(\d{1,2}) ?\2 ?(\d{1,4})(?![\d:])[.,T]?(.*)")
_CHINESE_DAY = re.compile(r"(\d{4}) ?年 ?(\d{1,2}) ?月 ?(\d{1,2}) ?[日号號]?")
_CHINESE_WEEKDAY = re.compile("(?:星期|周|週)[一二三四五六日天]")
_CHINESE_CLOCK = re.compile(r"(\d{1,2})[时時点](\d\d)分(?:(\d\d)秒)?")
_CHINESE_HALF_DAY = re.compile(r"([上下])午 ?([\d:]+)")
# dateutil reads UTC+8 as POSIX does: eight hours behind.
_UTC_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[-+]\d)", re.IGNORECASE)
# Only abbreviations with one meaning: CST is both Chicago and Beijing.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


class AmbiguousDateError(BadInputError):
    pass


def parse_moment(value: Any, zone: tzinfo = UTC, order: DateOrder | None = None) -> datetime:
    """A typed date or time, a spreadsheet's serial number or Unix time. `zone` serves where it has none."""
    readings = date_readings(value, zone)
    if order in readings:
        return readings[order]
    if order and readings:
        raise BadInputError(f"{_shown(value)} is not a date in the order {order}.")
    if not readings:
        raise BadInputError(f"{_shown(value)} is not a whole date. Write it like 2024-03-15.")
    if len(moments := sorted(set(readings.values()))) > 1:
        days = " or ".join(str(moment.date()) for moment in moments)
        raise AmbiguousDateError(f"{_shown(value)} could be {days}. Write it like {moments[0].date()}.")
    return moments[0]


def parse_day(value: Any) -> date:
    return parse_moment(value).date()


def date_readings(value: Any, zone: tzinfo = UTC) -> dict[DateOrder, datetime]:
    """What the value means under each order that it fits. A column's order is the one that fits all of it."""
    readings: dict[DateOrder, datetime] = {}
    for spelling, orders in _spellings(value).items():
        try:
            moment = spelling if isinstance(spelling, datetime) else _read(spelling)
            moment = moment if moment.utcoffset() is not None else moment.replace(tzinfo=zone)
        except ValueError, ArithmeticError:
            continue
        if moment.year in _YEARS:
            readings |= dict.fromkeys(orders, moment)
    return readings


def _spellings(value: Any) -> dict[str | datetime, tuple[DateOrder, ...]]:
    """The value with its year first, as each order would have it."""
    any_order: tuple[DateOrder, ...] = get_args(DateOrder)
    if isinstance(value, date):
        return {value if isinstance(value, datetime) else datetime.combine(value, time()): any_order}
    text = " ".join(_CHINESE_WEEKDAY.sub(" ", unicodedata.normalize("NFKC", str(value)[:100])).split())
    text = _CHINESE_CLOCK.sub(lambda clock: ":".join(clock.groups("00")), text)
    text = _CHINESE_DAY.sub(r"\1-\2-\3 ", _UTC_BEFORE_OFFSET.sub("", text)).strip()
    text = _CHINESE_HALF_DAY.sub(lambda half: f"{half[2]} {'AM' if half[1] == '上' else 'PM'}", text)
    if not (numbers := _THREE_NUMBERS.fullmatch(text)):
        return {text: any_order}
    first, separator, second, third, clock = numbers.groups()

    def spelt(year: str, month: str, day: str) -> str:
        return f"{'20' if len(year) == 2 else ''}{year}-{month:0>2}-{day:0>2} {clock.strip()}".strip()

    if len(first) > 2:
        return {spelt(first, second, third): any_order}
    # Nobody puts the month first with dots.
    if separator == "." and len(third) == 4:
        return {spelt(third, second, first): any_order}
    orders: dict[DateOrder, str] = {"dmy": spelt(third, second, first), "mdy": spelt(third, first, second)}
    if len(first) == 2 and len(third) <= 2:
        orders["ymd"] = spelt(first, second, third)
    return {spelling: tuple(o for o in orders if orders[o] == spelling) for spelling in orders.values()}


def _read(text: str) -> datetime:
    if number := re.fullmatch(r"(\d{5}|\d{8,10}|\d{12,13})(\.\d+)?", text):
        if len(number[1]) == 5:
            return _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(float(text) * 86400))
        if len(number[1]) == 8:
            return datetime.fromisoformat(number[1])
        # Twelve digits would be Unix milliseconds before 2001, so they are a date and a time.
        if len(number[1]) != 12:
            return datetime.fromtimestamp(float(text) / (1000 if len(number[1]) == 13 else 1), UTC)
    if re.match(r"\d+-\d\d-\d\d", text):
        # dateutil would swap the month and the day to make an impossible date fit.
        date.fromisoformat(text[:10])
        if re.fullmatch(r".{10}( \d\d:[\d:.]+(Z|[-+][\d:]+)?)?", text):
            return datetime.fromisoformat(text)
    elif not re.search(r"\d{4}|[a-zA-Z]-\d\d\b", text):
        raise ValueError("no year")
    # dateutil guesses what is missing or unclear, so two sets of guesses show whether anything was.
    one, other = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone_offset)
        for default, day_first in zip(_DEFAULTS, (False, not text[:4].isdigit()), strict=True)
    )
    if one != other:
        raise ValueError("not a whole date")
    return one


def _zone_offset(name: str | None, offset: int | None) -> Any:
    if offset is not None or name is None:
        return offset
    if name not in _ZONE_HOURS:
        raise ValueError("unknown zone")
    return _ZONE_HOURS[name] * 3600


def _shown(value: Any) -> str:
    return repr(str(value)[:40])
