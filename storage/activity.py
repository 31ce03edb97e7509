"""What has been done lately, and what it cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, Date, case, cast, func, select, text

from ..core.calls import month_account
from .planner import planned_without
from .rows import AnyRow
from .tables.base import weeks_between
from .tables.calls import call_totals, spending
from .tables.cases import cases
from .tables.evaluations import runs
from .tables.review import REJECTED_BY_AGENTS
from .tables.threads import stage_outcomes, threads

_WEEK = timedelta(days=7)


@dataclass
class Week:
    """The threads that arrived in seven days, by where they stand now."""

    ends: datetime
    # filtered, waiting, set_aside, rejected, flagged, accepted or withdrawn
    places: Counter[str] = field(default_factory=Counter[str])
    # By place.
    reasons: dict[str, Counter[str]] = field(default_factory=dict[str, Counter[str]])


def weekly_funnel(connection: Connection, weeks: int) -> list[Week]:
    """The last seven days first."""
    now, state = datetime.now(UTC), threads.c.state
    ago = weeks_between(threads.c.created_at, func.now())
    # Far fewer than the threads that the filters turned away, and with an index of their own.
    by_agents = (
        select(*stage_outcomes.c["thread_id", "reason"]).where(text(REJECTED_BY_AGENTS)).distinct().subquery()
    )
    is_theirs = (by_agents.c.thread_id == threads.c.id) & (by_agents.c.reason == threads.c.reason)
    place = case(
        (state == "pending", "waiting"),
        ((state == "rejected") & by_agents.c.thread_id.is_(None), "filtered"),
        (state == "curated", cases.c.status),
        else_=state,
    )
    # Postgres expects a group for each thread, and would sort them all on disk. All three tables can be read
    # in the order of threads' ids, and merging them takes under half the time of hashing.
    with planned_without(connection, "sort", "hashjoin"):
        rows = connection.execute(
            select(ago.label("ago"), place.label("place"), threads.c.reason, cases.c.flags, func.count())
            .select_from(threads.outerjoin(cases).outerjoin(by_agents, is_theirs))
            .where(threads.c.created_at > func.now() - weeks * _WEEK, threads.c.created_at <= func.now())
            .group_by("ago", "place", threads.c.reason, cases.c.flags)
        )
    funnel = [Week(now - number * _WEEK) for number in range(weeks)]
    for number, name, reason, flags, count in rows:
        funnel[number].places[name] += count
        why = flags if name == "flagged" else [reason or "by_a_curator"] if name == "rejected" else [reason]
        funnel[number].reasons.setdefault(name, Counter()).update(dict.fromkeys(filter(None, why), count))
    return funnel


def spending_this_month(connection: Connection) -> Sequence[AnyRow]:
    return connection.execute(
        select(*call_totals.c["role", "model", "calls", "cost", "unpriced"])
        .where(call_totals.c.month == cast(func.date_trunc("month", func.now()), Date))
        .order_by(call_totals.c.cost.desc().nulls_last(), call_totals.c.role)
    ).all()


def spent_unattended(connection: Connection) -> float:
    """This month, as the cap counts it."""
    return connection.scalar(select(spending.c.dollars).filter_by(account=month_account())) or 0


def latest_runs(connection: Connection, most: int) -> Sequence[AnyRow]:
    return connection.execute(select(runs).order_by(runs.c.id.desc()).limit(most)).all()


def last_evaluated_at(connection: Connection) -> datetime | None:
    return connection.scalar(select(func.max(runs.c.completed_at)))
