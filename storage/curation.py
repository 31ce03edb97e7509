"""Reading the threads that await the agents, and storing what the agents decided."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, insert, select, update
from sqlalchemy import case as when

from ..core.cases import Case, CaseStatus
from ..core.curation import STAGES, Curation
from ..core.errors import BadInputError
from ..core.records import Record
from ..core.taxonomy import Language
from ..core.threads import Thread
from .cases import IS_CURRENT, NewVersion, save_versions
from .review import IS_HELD, IS_RESCUED
from .rows import AnySelect
from .tables.base import among
from .tables.cases import case_versions, cases
from .tables.threads import sources, stage_outcomes, thread_texts, threads
from .vouches import IS_VOUCHED

AGENTS = "agents"


class ThreadSelection(Record):
    """An empty field selects everything."""

    sources: tuple[str, ...] = ()
    language: Language | None = None
    thread_ids: tuple[int, ...] = ()
    case_ids: tuple[str, ...] = ()
    statuses: tuple[CaseStatus, ...] = ()


@dataclass(frozen=True)
class Assignment:
    thread_id: int
    thread: Thread
    language: Language
    state: str
    content_hash: str
    near_duplicate_of: int | None
    case_id: str
    # Both are None until the thread has been decided, and the hash also while it has no case.
    status: CaseStatus | None
    case_hash: str | None
    # By a curator.
    rescued: bool
    vouched: bool


_STATUS = when((threads.c.state == "rejected", "rejected"), else_=cases.c.status)
_WITH_CASE = threads.outerjoin(cases).outerjoin(case_versions, IS_CURRENT)


def _selected(selection: ThreadSelection) -> AnySelect:
    query = select(threads.c.id).select_from(_WITH_CASE)
    for column, wanted in (
        (threads.c.source, selection.sources),
        (threads.c.language, [selection.language] if selection.language else ()),
        (threads.c.id, selection.thread_ids),
        (cases.c.id, selection.case_ids),
        (_STATUS, selection.statuses),
    ):
        if wanted:
            query = query.where(among(column, wanted))
    return query


def require_known(connection: Connection, selection: ThreadSelection) -> None:
    """A mistyped name must not read as "nothing to do"."""
    for noun, column, wanted in (
        ("source", sources.c.name, selection.sources),
        ("thread", threads.c.id, selection.thread_ids),
        ("case", cases.c.id, selection.case_ids),
    ):
        if unknown := set(wanted) - set(connection.scalars(select(column).where(among(column, wanted)))):
            raise BadInputError(
                f"There is no {noun} {unknown.pop()!r}. `livemedbench status` shows what is stored."
            )


def _newest_first(connection: Connection, query: AnySelect) -> list[int]:
    return list(connection.scalars(query.order_by(threads.c.posted_at.desc(), threads.c.id)))


def pending_thread_ids(connection: Connection, selection: ThreadSelection) -> list[int]:
    return _newest_first(connection, _selected(selection).where(threads.c.state == "pending"))


def decided_thread_ids(connection: Connection, selection: ThreadSelection) -> list[int]:
    """Threads that the agents decided. A case that a curator has decided is theirs, and is left alone."""
    screened = select(stage_outcomes.c.thread_id).where(stage_outcomes.c.stage == "screener")
    return _newest_first(
        connection,
        _selected(selection).where(
            threads.c.state.in_(["curated", "rejected"]),
            threads.c.id.in_(screened),
            func.coalesce(case_versions.c.author, AGENTS) == AGENTS,
            ~IS_HELD,
        ),
    )


def load_assignments(connection: Connection, thread_ids: Sequence[int]) -> list[Assignment]:
    """In the order given. Threads whose text is erased are absent."""
    rows = connection.execute(
        select(
            threads,
            *thread_texts.c["title", "tags", "messages"],
            cases.c.id.label("case_id"),
            _STATUS.label("status"),
            case_versions.c.content_hash.label("case_hash"),
            IS_RESCUED.label("rescued"),
            IS_VOUCHED.label("vouched"),
        )
        .select_from(_WITH_CASE.join(thread_texts))
        .where(among(threads.c.id, thread_ids))
    )
    loaded = {
        row.id: Assignment(
            thread_id=row.id,
            thread=Thread.model_validate(row._asdict()),
            language=row.language,
            state=row.state,
            content_hash=row.content_hash,
            near_duplicate_of=row.near_duplicate_of,
            # Random, because an id derived from the thread's address would lead back to the poster.
            case_id=row.case_id or f"lmb-{secrets.token_hex(6)}",
            status=row.status,
            case_hash=row.case_hash,
            rescued=row.rescued,
            vouched=row.vouched,
        )
        for row in rows
        if row.messages
    }
    return [loaded[thread_id] for thread_id in thread_ids if thread_id in loaded]


def load_curation(connection: Connection, thread_id: int) -> Curation:
    """The stage results of the thread's latest curation."""
    results: dict[str, Any] = {}
    for stage, result in connection.execute(
        select(stage_outcomes.c.stage, stage_outcomes.c.result)
        .where(stage_outcomes.c.thread_id == thread_id, stage_outcomes.c.stage.in_(STAGES))
        .order_by(stage_outcomes.c.id)
    ):
        results = {earlier: results.get(earlier) for earlier in STAGES[: STAGES.index(stage)]} | {
            stage: result
        }
    return Curation.model_validate(results)


def _still_as_assigned(connection: Connection, assignment: Assignment) -> bool:
    """Lock the thread. It may have grown, been withdrawn or been decided while the agents worked."""
    now = connection.execute(
        select(threads.c.state, threads.c.content_hash)
        .where(threads.c.id == assignment.thread_id)
        .with_for_update(key_share=True)
    ).one()
    held = connection.scalar(
        select(IS_HELD).select_from(cases).where(cases.c.thread_id == assignment.thread_id)
    )
    return not held and tuple(now) == (assignment.state, assignment.content_hash)


def save_curation(
    connection: Connection, assignment: Assignment, curation: Curation, case: Case | None
) -> bool:
    """Store the decision and its case together, and say whether the thread was still ours to decide."""
    if not _still_as_assigned(connection, assignment):
        return False
    proof = curation.model_dump(mode="json")
    outcomes = []
    for stage, result in curation.results.items():
        findings = sorted(result.findings, key=lambda finding: not finding.rejects)
        outcomes.append(
            {
                "thread_id": assignment.thread_id,
                "stage": stage,
                "decision": result.decision,
                "reason": findings[0].reason if findings else None,
                "detail": " ".join(finding.detail for finding in findings) or None,
                "result": proof[stage],
                "call_keys": list(result.call_keys),
            }
        )
    connection.execute(insert(stage_outcomes), outcomes)
    rejection = curation.rejection
    connection.execute(
        update(threads)
        .where(threads.c.id == assignment.thread_id)
        .values(
            state="rejected" if rejection else "curated", reason=rejection and rejection.reason, attempts=0
        )
    )
    if case and curation.controller:
        # An earlier copy of the thread may have arrived meanwhile.
        dated = select(*threads.c["posted_at", "date_basis"]).where(threads.c.id == assignment.thread_id)
        version = NewVersion(
            case.model_copy(update=connection.execute(dated).one()._asdict()),
            author=AGENTS,
            status=curation.status,
            flags=curation.flags,
            thread_id=assignment.thread_id,
            curating_models={
                role: name for r in curation.results.values() for role, name in r.models.items()
            },
            longest_shared_run=curation.controller.longest_shared_run,
            proof=proof,
        )
        save_versions(connection, [version])
    else:
        connection.execute(
            update(cases).where(cases.c.thread_id == assignment.thread_id).values(status="rejected", flags=[])
        )
    return True


def record_failure(
    connection: Connection, assignment: Assignment, reason: str, detail: str, limit: int
) -> bool:
    """Count a failed attempt on a pending thread, and say whether that set it aside."""
    if assignment.state != "pending" or not _still_as_assigned(connection, assignment):
        return False
    connection.execute(
        insert(stage_outcomes).values(
            thread_id=assignment.thread_id, stage="curate", decision="failed", reason=reason, detail=detail
        )
    )
    exhausted = threads.c.attempts + 1 >= limit
    state = connection.scalar(
        update(threads)
        .where(threads.c.id == assignment.thread_id)
        .values(
            attempts=threads.c.attempts + 1,
            state=when((exhausted, "set_aside"), else_="pending"),
            reason=when((exhausted, reason)),
        )
        .returning(threads.c.state)
    )
    return state == "set_aside"


def return_set_aside(connection: Connection, selection: ThreadSelection) -> int:
    return connection.execute(
        update(threads)
        .where(threads.c.state == "set_aside", threads.c.id.in_(_selected(selection).correlate(None)))
        .values(state="pending", reason=None, attempts=0)
    ).rowcount
