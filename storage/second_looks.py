"""Queuing accepted cases for another look, which leaves them in releases."""

from collections.abc import Sequence

from sqlalchemy import Connection, literal, select, text, update
from sqlalchemy.dialects.postgresql import insert as upsert

from .cases import IS_CURRENT
from .rows import AnyRow
from .tables.base import among
from .tables.cases import case_versions, cases
from .tables.evaluations import runs
from .tables.review import second_looks


def queue_second_look(connection: Connection, case_ids: Sequence[str], reason: str) -> list[str]:
    """Return the cases that were queued: those that are accepted, once for each version and reason."""
    accepted = (
        select(cases.c.id, cases.c.current_version, literal(reason))
        .where(among(cases.c.id, case_ids), cases.c.status == "accepted")
        .order_by(cases.c.id)
        .with_for_update(key_share=True)
    )
    adding = upsert(second_looks).from_select(["case_id", "version", "reason"], accepted)
    queued = list(connection.scalars(adding.on_conflict_do_nothing().returning(second_looks.c.case_id)))
    # Writing a case's row is what refreshes its line in the queue.
    touched = update(cases).where(among(cases.c.id, queued))
    connection.execute(touched.values(status=cases.c.status))
    return queued


def complete_closed_book_runs(connection: Connection) -> Sequence[AnyRow]:
    """Newest release first."""
    return connection.execute(
        select(*runs.c["id", "model_id", "release"])
        .where(runs.c.completed_at.is_not(None), ~runs.c.open_book)
        .order_by(runs.c.release.desc(), runs.c.id)
    ).all()


# Subqueries and CASE hold the planner to one order, in which a case's first good answer settles it.
_FAILED_BY_ALL = text("""
    SELECT version_id FROM release_cases member WHERE release = :release AND CASE
        WHEN EXISTS (
            SELECT FROM run_cases WHERE run_id = ANY (:run_ids) AND version_id = member.version_id AND 0 < (
                SELECT sum(points) FROM rubric_criteria WHERE version_id = member.version_id AND met[position]
            ) OFFSET 0
        ) THEN false
        ELSE :enough <= (
            SELECT count(DISTINCT model_id) FROM run_cases JOIN runs ON runs.id = run_id
            WHERE run_id = ANY (:run_ids) AND version_id = member.version_id AND verdict_id IS NOT NULL
        )
    END
""")


def failed_by_all(connection: Connection, release: str, run_ids: Sequence[int], enough: int) -> list[int]:
    """The versions that enough models answered in these runs, and on which none scored above 0."""
    return list(
        connection.scalars(_FAILED_BY_ALL, {"release": release, "run_ids": run_ids, "enough": enough})
    )


def cases_now_at(connection: Connection, version_ids: Sequence[int]) -> list[str]:
    """The cases whose current version is among these."""
    chosen = among(case_versions.c.id, version_ids)
    return list(connection.scalars(select(cases.c.id).join(case_versions, IS_CURRENT).where(chosen)))
