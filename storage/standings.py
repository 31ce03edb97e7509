"""Which versions a release holds or would hold, and which of them may be public, counted in the database."""

from collections import Counter
from datetime import date, datetime
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, FromClause, and_, case, func, literal, or_, select

from ..core.releases import parse_name
from ..core.settings import Settings
from .tables.base import among
from .tables.cases import case_versions
from .tables.releases import case_standings, release_cases, releases

_SOURCE = func.coalesce(func.nullif(case_standings.c.source, ""), "imported")
# Releases never change. The time of the cut is in the key, since a restored backup can free a name again.
_BITMAPS: dict[tuple[str, datetime | None], bytes] = {}


class Hold(NamedTuple):
    """Why a case may not be public."""

    reason: str
    source: str


class Tally(NamedTuple):
    public: int
    holds: Counter[Hold]
    # The cases that a cut made now would not take, by reason.
    left_out: dict[str, int]


def _reason_to_hold(settings: Settings, day: date) -> ColumnElement[str]:
    """Null for a case that may be public. The embargo comes last, so its count is what waiting sets free."""
    rules, one = settings.releases, case_standings.c
    allowed = [name for name, forum in settings.sources.items() if forum.redistributable]
    allowed += [name for name in rules.redistributable_imports if name not in settings.sources]
    # What was never measured or recorded counts against the case.
    repeats = or_(one.longest_shared_run.is_(None), one.longest_shared_run > literal(rules.max_shared_words))
    return case(
        (one.status != "accepted", "no_longer_accepted"),
        (~among(_SOURCE, allowed), "not_redistributable"),
        (~one.has_thread, None),
        (repeats, "repeats_thread"),
        (one.embedded_model_only, "embedded_model_only"),
        (day - func.coalesce(one.posted_on, day) < literal(rules.embargo_days), "embargo"),
    )


def _bitmap(connection: Connection, name: str) -> bytes:
    """A bit for each version id, set for the release's own. Testing it is far quicker than a join."""
    key = name, connection.scalar(select(releases.c.created_at).filter_by(name=name))
    if key not in _BITMAPS:
        packed = select(func.string_agg(func.int8send(release_cases.c.version_id), b""))
        ids = np.frombuffer(connection.scalar(packed.where(release_cases.c.release == name)) or b"", ">i8")
        flags = np.zeros(ids.max(initial=0) + 1, bool)
        flags[ids] = True
        _BITMAPS[key] = np.packbits(flags, bitorder="little").tobytes()
    return _BITMAPS[key]


def _is_member(
    connection: Connection, standings: FromClause, name: str, frozen: bool = True
) -> ColumnElement[bool]:
    """Of the release as it was frozen, or as a cut made now would freeze it."""
    one = standings.c
    if frozen:
        bits = _bitmap(connection, name)
        return case((one.version_id < len(bits) * 8, func.get_bit(bits, one.version_id) == 1), else_=False)
    in_time = or_(one.posted_on.is_(None), one.posted_on <= parse_name(name)[0])
    return and_(one.is_current, one.status == "accepted", in_time)


def _plan_for_a_page(connection: Connection) -> None:
    """Starting parallel workers costs more than it saves here, and releases differ too much for one plan."""
    choices = {"max_parallel_workers_per_gather": "0", "plan_cache_mode": "force_custom_plan"}
    connection.execute(select(*(func.set_config(name, value, True) for name, value in choices.items())))


def list_holds(connection: Connection, name: str, settings: Settings, day: date) -> dict[int, Hold]:
    """The release's versions that may not be public on that day."""
    reason = _reason_to_hold(settings, day)
    held = select(case_standings.c.version_id, reason, _SOURCE).where(reason.is_not(None))
    rows = connection.execute(held.where(_is_member(connection, case_standings, name)))
    return {version_id: Hold(why, source) for version_id, why, source in rows}


def count_members(connection: Connection, name: str, frozen: bool, settings: Settings, day: date) -> Tally:
    _plan_for_a_page(connection)
    one, is_member = case_standings.c, _is_member(connection, case_standings, name, frozen)
    counted = select(_reason_to_hold(settings, day).label("reason"), _SOURCE.label("named"), func.count())
    rows = connection.execute(counted.where(is_member).group_by("reason", "named")).all()
    left_out = select(one.status, func.count()).where(one.is_current, ~is_member).group_by(one.status)
    statuses = [] if frozen else connection.execute(left_out)
    return Tally(
        sum(count for reason, _, count in rows if not reason),
        Counter({Hold(reason, source): count for reason, source, count in rows if reason}),
        dict(sorted(("posted_later" if status == "accepted" else status, n) for status, n in statuses)),
    )


def count_changed(connection: Connection, old: str, new: str, frozen: bool) -> tuple[int, int]:
    """How many cases of the old release the new one revises, and how many it removes."""
    _plan_for_a_page(connection)
    leaving = select(case_standings.c.version_id).where(
        _is_member(connection, case_standings, old), ~_is_member(connection, case_standings, new, frozen)
    )
    # Few versions leave between two releases, so only those are looked at one by one.
    gone = leaving.cte().prefix_with("MATERIALIZED")
    before, after, standing = case_versions.alias(), case_versions.alias(), case_standings.alias()
    differs = (
        select(after.c.content_hash != before.c.content_hash)
        .join(standing, standing.c.version_id == after.c.id)
        .where(after.c.case_id == before.c.case_id, after.c.id != before.c.id)
        .where(_is_member(connection, standing, new, frozen))
    )
    fate = select(differs.scalar_subquery()).select_from(before).where(before.c.id == gone.c.version_id)
    fates = select(fate.correlate(gone).scalar_subquery().label("differs"), func.count()).select_from(gone)
    counts = Counter[bool | None](dict(connection.execute(fates.group_by("differs")).all()))
    return counts[True], counts[None]
