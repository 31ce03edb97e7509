"""The audit's pool of accepted cases, and what curators made of those that were drawn."""

from collections.abc import Sequence
from datetime import date

from sqlalchemy import Connection, Date, cast, exists, func, insert, or_, select

from .cases import IS_CURRENT
from .curation import AGENTS
from .review import IS_HELD
from .rows import AnyRow, AnySelect
from .tables.cases import case_versions, cases
from .tables.review import decisions, second_looks
from .tables.studies import audit_pool

AUDIT = "audit"


def pool_size(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(audit_pool)).scalar_one()


def extend_pool(connection: Connection) -> Sequence[AnyRow]:
    """Add the new cases that the agents accepted with no curator's help. Returns each id and week."""
    week = cast(func.date_trunc("week", case_versions.c.created_at), Date)
    new = (
        select(cases.c.id, week)
        .join(case_versions, IS_CURRENT)
        .where(cases.c.status == "accepted", case_versions.c.author == AGENTS, ~IS_HELD)
        .where(~exists().where(audit_pool.c.case_id == cases.c.id))
    )
    return connection.execute(
        insert(audit_pool).from_select(["case_id", "week"], new).returning(*audit_pool.c)
    ).all()


def pool_holds(connection: Connection, version_ids: AnySelect) -> bool:
    pooled = select(case_versions.c.id).join(audit_pool, audit_pool.c.case_id == case_versions.c.case_id)
    among = case_versions.c.id.in_(version_ids.correlate(None))
    return connection.scalar(pooled.where(among).limit(1)) is not None


def audits_by_week(connection: Connection, posted_by: date | None = None) -> Sequence[AnyRow]:
    """Oldest first: each `week`, and how many were `checked`, `rejected`, `corrected` or are `waiting`."""
    edits, case_id = decisions.alias(), second_looks.c.case_id
    edited = exists().where(
        edits.c.case_id == case_id, edits.c.action == "edit", ~edits.c.undone, edits.c.id <= decisions.c.id
    )
    # Not a join, since it is needed only for the few that have no decision.
    status = select(cases.c.status).where(cases.c.id == case_id).scalar_subquery()
    counts = {
        "checked": decisions.c.id.is_not(None),
        "rejected": decisions.c.status_after == "rejected",
        "corrected": (decisions.c.status_after == "accepted") & edited,
        "waiting": decisions.c.id.is_(None) & status.in_(("accepted", "flagged")),
    }
    found = (
        select(audit_pool.c.week, *(func.count().filter(test).label(name) for name, test in counts.items()))
        .join_from(second_looks, audit_pool, audit_pool.c.case_id == case_id)
        .outerjoin(decisions, decisions.c.id == second_looks.c.decision_id)
        .where(second_looks.c.reason == AUDIT)
        .group_by(audit_pool.c.week)
        .order_by(audit_pool.c.week)
    )
    if posted_by:
        posted_on = cast(case_versions.c.posted_at, Date)
        in_time = select(cases.c.id).join(case_versions, IS_CURRENT)
        found = found.where(case_id.in_(in_time.where(or_(posted_on.is_(None), posted_on <= posted_by))))
    return connection.execute(found).all()
