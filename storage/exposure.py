"""Which endpoints have been sent which cases, read from the record of calls."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Date, cast, func, select

from .cases import IS_CURRENT
from .tables.calls import sendings
from .tables.cases import case_versions, cases


class Exposure(NamedTuple):
    """Cases that an endpoint was sent alike. A case may be in several."""

    endpoint: str
    models: list[str]
    roles: list[str]
    # Null for cases with no date.
    under_embargo: bool | None
    first_sent: datetime
    # Their ids, or else numbers that only tell them apart.
    cases: list[str] | list[int]


def load_exposures(
    connection: Connection, embargo_days: int, case_id: str | None, *, with_ids: bool
) -> list[Exposure]:
    """An endpoint that was sent a thread has seen the case made from it."""
    of_thread = cases.alias()
    subject = func.coalesce(of_thread.c.id, sendings.c.case_id)
    age = cast(sendings.c.first_sent, Date) - cast(case_versions.c.posted_at, Date)
    alike = (*sendings.c["endpoint", "models", "roles"], (age < embargo_days).label("under_embargo"))
    query = (
        select(
            *alike,
            func.min(sendings.c.first_sent),
            func.json_agg(cases.c.id if with_ids else case_versions.c.id),
        )
        .select_from(
            sendings.outerjoin(of_thread, of_thread.c.thread_id == sendings.c.thread_id)
            .join(cases, cases.c.id == subject)
            .join(case_versions, IS_CURRENT)
        )
        .group_by(*alike)
    )
    if case_id:
        thread_id = connection.scalar(select(cases.c.thread_id).filter_by(id=case_id))
        about = sendings.c.case_id == case_id
        query = query.where(
            cases.c.id == case_id, about | (sendings.c.thread_id == thread_id) if thread_id else about
        )
    # Postgres would sort the lists of cases too, on disk.
    return sorted(map(Exposure._make, connection.execute(query)), key=lambda one: one.endpoint)
