"""Listing cases and rejected threads for the site, newest first."""

from collections.abc import Sequence
from datetime import UTC, datetime, time
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, FromClause, Table, exists, func, select, text

from ..core.review import CaseFilter
from .case_search import holds_words
from .planner import planned_without
from .rows import AnyRow, AnySelect
from .tables.accounts import accounts
from .tables.cases import case_texts, cases
from .tables.review import REJECTED_BY_AGENTS, case_list, reservations, skips
from .tables.threads import stage_outcomes, thread_texts, threads

PAGE_SIZE = 50
_FEW = 3000
_RESERVED = (reservations.c.case_id == case_list.c.case_id) & (reservations.c.expires_at > func.now())


class Choices(NamedTuple):
    """What the filters can be set to."""

    reasons: dict[str, int]
    rejections: dict[str, int]
    specialties: list[str]
    sources: list[str]


def _newest(listed: FromClause) -> tuple[ColumnElement[Any], ...]:
    return listed.c.posted_at.desc().nulls_last(), listed.c.case_id


def _plan_afresh(connection: Connection) -> None:
    # The best plan depends on how rare the values asked for are.
    connection.execute(text("SET LOCAL plan_cache_mode = force_custom_plan"))


def _shared_conditions(table: Table, wanted: CaseFilter) -> list[ColumnElement[bool]]:
    conditions = [
        table.c[name] == value for name in ("language", "source") if (value := getattr(wanted, name))
    ]
    if wanted.since:
        conditions.append(table.c.posted_at >= datetime.combine(wanted.since, time.min, UTC))
    if wanted.until:
        conditions.append(table.c.posted_at <= datetime.combine(wanted.until, time.max, UTC))
    return conditions


def _matching(connection: Connection, wanted: CaseFilter) -> AnySelect:
    _plan_afresh(connection)
    query = select(case_list).where(*_shared_conditions(case_list, wanted))
    if wanted.shelf != "all":
        query = query.where(
            case_list.c.queued if wanted.shelf == "queue" else case_list.c.status == wanted.shelf
        )
    if wanted.reason:
        query = query.where(case_list.c.queued_for.contains([wanted.reason]))
    if wanted.specialty:
        query = query.where(case_list.c.specialty == wanted.specialty)
    if wanted.search:
        query = query.where(holds_words(connection, wanted))
    return query


def list_cases(connection: Connection, wanted: CaseFilter, page: int) -> tuple[Sequence[AnyRow], int | None]:
    """A page, with one row more if another follows, and the total, which a search leaves uncounted."""
    query, total = _matching(connection, wanted), None
    if not wanted.search:
        total = connection.execute(query.with_only_columns(func.count(case_list.c.status))).scalar_one()
    # Sorting a few is quicker than reading the whole list in order in the hope of filling a page.
    is_few = total is not None and total < _FEW
    found = query.cte().prefix_with("MATERIALIZED") if is_few else query.subquery()
    shown = (
        select(found).order_by(*_newest(found)).offset((page - 1) * PAGE_SIZE).limit(PAGE_SIZE + 1).subquery()
    )
    holder = select(accounts.c.name).join(reservations)
    holder = holder.where(reservations.c.case_id == shown.c.case_id, reservations.c.expires_at > func.now())
    rows = connection.execute(
        select(
            shown,
            func.left(case_texts.c.core_request, 200).label("question"),
            func.left(case_texts.c.narrative, 200).label("narrative"),
            holder.limit(1).scalar_subquery().label("holder"),
        )
        .join(case_texts, case_texts.c.version_id == shown.c.version_id)
        .order_by(*_newest(shown))
    ).all()
    return rows, total


def _skipped_by(account_id: int) -> ColumnElement[bool]:
    return exists().where(skips.c.account_id == account_id, skips.c.case_id == case_list.c.case_id)


def next_candidates(connection: Connection, wanted: CaseFilter, account_id: int, most: int) -> list[str]:
    """Queued cases that the account has not skipped, and nobody else has."""
    taken = exists().where(_RESERVED, reservations.c.account_id != account_id)
    free = _matching(connection, wanted).where(case_list.c.queued, ~taken, ~_skipped_by(account_id))
    return list(
        connection.scalars(
            free.with_only_columns(case_list.c.case_id).order_by(*_newest(case_list)).limit(most)
        )
    )


def count_skipped(connection: Connection, account_id: int) -> int:
    skipped = select(func.count(case_list.c.case_id)).where(case_list.c.queued, _skipped_by(account_id))
    return connection.execute(skipped).scalar_one()


def _rejected_threads() -> AnySelect:
    return select(threads).where(
        threads.c.state == "rejected",
        exists().where(
            stage_outcomes.c.thread_id == threads.c.id,
            stage_outcomes.c.reason == threads.c.reason,
            text(REJECTED_BY_AGENTS),
        ),
        ~exists().where(cases.c.thread_id == threads.c.id),
    )


def list_rejected_threads(connection: Connection, wanted: CaseFilter, page: int) -> Sequence[AnyRow]:
    """Those that the agents turned away before there was a case, the latest to arrive first."""
    _plan_afresh(connection)
    query = _rejected_threads().where(*_shared_conditions(threads, wanted))
    if wanted.reason:
        query = query.where(threads.c.reason == wanted.reason)
    shown = query.order_by(threads.c.id.desc()).offset((page - 1) * PAGE_SIZE).limit(PAGE_SIZE + 1).subquery()
    opening = func.left(thread_texts.c.messages[0]["text"].astext, 200).label("opening")
    return connection.execute(
        select(shown, func.left(thread_texts.c.title, 200).label("title"), opening)
        .join(thread_texts, thread_texts.c.thread_id == shown.c.id)
        .order_by(shown.c.id.desc())
    ).all()


def list_choices(connection: Connection) -> Choices:
    reason = func.unnest(case_list.c.queued_for).label("reason")
    queued = select(reason, func.count()).where(case_list.c.queued).group_by("reason")
    rejected = (
        _rejected_threads().with_only_columns(threads.c.reason, func.count()).group_by(threads.c.reason)
    )
    # Hashing would read every thread that the filters turned away.
    with planned_without(connection, "hashjoin"):
        rejections = dict(connection.execute(rejected.order_by(func.count().desc())).all())
    labels = connection.execute(select(*case_list.c["specialty", "source"]).distinct()).all()
    return Choices(
        reasons=dict(connection.execute(queued.order_by(func.count().desc())).all()),
        rejections=rejections,
        specialties=sorted({row.specialty for row in labels if row.specialty}, key=str.casefold),
        sources=sorted({row.source for row in labels if row.source}),
    )
