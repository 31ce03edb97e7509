"""A case under review: its state, who has it, and what was decided about it."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, update
from sqlalchemy.dialects.postgresql import insert as upsert

from ..core.cases import CaseStatus
from ..core.records import digest
from .cases import IS_CURRENT
from .rows import AnyRow
from .second_looks import queue_second_look
from .tables.accounts import accounts
from .tables.base import among
from .tables.cases import case_texts, case_versions, cases
from .tables.releases import release_cases
from .tables.review import case_list, decision_notes, decisions, reservations, second_looks, skips
from .tables.threads import thread_texts, threads

_STANDS = ~decisions.c.undone & (decisions.c.action != "undo")
# A curator has decided the case, so the agents leave it alone.
IS_HELD = exists().where(decisions.c.case_id == cases.c.id, _STANDS, decisions.c.action != "vouch")
IS_RESCUED = exists().where(decisions.c.thread_id == threads.c.id, _STANDS, decisions.c.action == "rescue")


class Head(NamedTuple):
    """All that a decision depends on."""

    case_id: str
    thread_id: int | None
    status: CaseStatus
    flags: list[str]
    version: int
    version_id: int
    content_hash: str
    queued_for: list[str]
    last_decision: int | None
    thread_state: str | None
    thread_reason: str | None
    # False once a filter has turned the thread away, which erases its text.
    has_thread: bool

    @property
    def stamp(self) -> str:
        """Changes whenever the case does. A form carries it, so that a stale one can be refused."""
        return digest([self.version, self.status, self.flags, self.last_decision])[:16]

    @property
    def queued(self) -> bool:
        return self.status == "flagged" or bool(self.queued_for)


_THIS_CASE = cases.c.id == bindparam("case_id")
_HEAD = (
    select(
        *cases.c["id", "thread_id", "status", "flags"],
        *case_versions.c["version", "id", "content_hash"],
        case_list.c.queued_for,
        select(func.max(decisions.c.id)).where(decisions.c.case_id == cases.c.id).scalar_subquery(),
        *threads.c["state", "reason"],
        exists().where(thread_texts.c.thread_id == cases.c.thread_id, thread_texts.c.messages != []),
    )
    .select_from(cases.join(case_versions, IS_CURRENT).outerjoin(threads))
    .join(case_list, case_list.c.case_id == cases.c.id)
    .where(_THIS_CASE)
)
_LOCK_THREAD = select(threads.c.id).join(cases).where(_THIS_CASE).with_for_update(of=threads, key_share=True)
_LOCK_CASE = select(cases.c.id).where(_THIS_CASE).with_for_update(key_share=True)
_HOLDER = (
    select(*accounts.c["id", "name"], reservations.c.expires_at)
    .join(reservations)
    .where(reservations.c.case_id == bindparam("case_id"), reservations.c.expires_at > func.now())
)
_DECISIONS = (
    select(decisions, accounts.c.name, decision_notes.c.note)
    .select_from(decisions.join(accounts).outerjoin(decision_notes))
    .order_by(decisions.c.id.desc())
)
_LATEST_OWN = _DECISIONS.where(
    decisions.c.account_id == bindparam("account_id"),
    decisions.c.created_at > func.now() - timedelta(hours=12),
    _STANDS,
).limit(1)


def load_head(connection: Connection, case_id: str) -> Head | None:
    """None if there is no such case, or it was withdrawn."""
    row = connection.execute(_HEAD, {"case_id": case_id}).first()
    return Head(*row) if row else None


def lock_case(connection: Connection, case_id: str) -> None:
    """The thread first, in the order that the agents and withdrawals take their locks."""
    for locking in (_LOCK_THREAD, _LOCK_CASE):
        connection.execute(locking, {"case_id": case_id})


def try_lock_case(connection: Connection, case_id: str) -> bool:
    locking = _LOCK_CASE.with_for_update(key_share=True, skip_locked=True)
    return connection.scalar(locking, {"case_id": case_id}) is not None


def set_status(connection: Connection, case_id: str, status: str, flags: Sequence[str]) -> None:
    connection.execute(update(cases).where(cases.c.id == case_id).values(status=status, flags=list(flags)))


def thread_state(connection: Connection, thread_id: int, lock: bool = False) -> AnyRow | None:
    found = select(*threads.c["state", "reason", "language"]).where(threads.c.id == thread_id)
    return connection.execute(found.with_for_update(key_share=True) if lock else found).first()


def set_thread_state(connection: Connection, thread_id: int, state: str, reason: str | None = None) -> None:
    values = {"state": state, "reason": reason, "attempts": 0}
    connection.execute(update(threads).where(threads.c.id == thread_id).values(values))


def case_of_thread(connection: Connection, thread_id: int) -> str | None:
    return connection.scalar(select(cases.c.id).where(cases.c.thread_id == thread_id))


def load_version(connection: Connection, case_id: str, version: int) -> AnyRow | None:
    """The version's row, with its proof."""
    found = select(case_versions, case_texts.c.proof).join(case_texts)
    return connection.execute(
        found.where(case_versions.c.case_id == case_id, case_versions.c.version == version)
    ).first()


def list_versions(connection: Connection, case_id: str) -> Sequence[AnyRow]:
    """Newest first, each with the `releases` that hold it."""
    held = select(release_cases.c.release).where(release_cases.c.version_id == case_versions.c.id)
    return connection.execute(
        select(
            *case_versions.c["version", "author", "created_at"],
            func.array(held.scalar_subquery()).label("releases"),
        )
        .where(case_versions.c.case_id == case_id)
        .order_by(case_versions.c.version.desc())
    ).all()


def holder_of(connection: Connection, case_id: str) -> AnyRow | None:
    """The `id` and `name` of whoever has the case reserved, and when that `expires_at`."""
    return connection.execute(_HOLDER, {"case_id": case_id}).first()


def reserve(connection: Connection, account_id: int, case_id: str, lasts: timedelta) -> None:
    """Lock the case first. An account holds one case at a time."""
    # A crash may lose a reservation at no cost, so the page does not wait for the disk.
    connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
    values = {"case_id": case_id, "expires_at": func.now() + lasts}
    reserving = upsert(reservations).values(account_id=account_id, **values)
    connection.execute(reserving.on_conflict_do_update(index_elements=["account_id"], set_=values))


def release(connection: Connection, account_id: int, case_id: str) -> None:
    connection.execute(delete(reservations).filter_by(account_id=account_id, case_id=case_id))


def add_skip(connection: Connection, account_id: int, case_id: str) -> None:
    connection.execute(upsert(skips).values(account_id=account_id, case_id=case_id).on_conflict_do_nothing())


def forget_skips(connection: Connection, account_id: int) -> None:
    connection.execute(delete(skips).filter_by(account_id=account_id))


def record_decision(connection: Connection, note: str = "", **values: Any) -> int:
    decision_id = connection.execute(insert(decisions).returning(decisions.c.id), values).scalar_one()
    if note:
        connection.execute(insert(decision_notes).values(decision_id=decision_id, note=note))
    return decision_id


def close_looks(connection: Connection, case_id: str, decision_id: int) -> None:
    waiting = update(second_looks).filter_by(case_id=case_id, decision_id=None)
    connection.execute(waiting.values(decision_id=decision_id))
    connection.execute(delete(skips).filter_by(case_id=case_id))


def mark_undone(connection: Connection, decision: AnyRow) -> None:
    connection.execute(update(decisions).filter_by(id=decision.id).values(undone=True))
    closed = update(second_looks).filter_by(case_id=decision.case_id, decision_id=decision.id)
    connection.execute(closed.values(decision_id=None))


def find_decision(connection: Connection, decision_id: int) -> AnyRow | None:
    return connection.execute(_DECISIONS.where(decisions.c.id == decision_id)).first()


def latest_decision_by(connection: Connection, account_id: int) -> AnyRow | None:
    """The recent one that Undo would take back."""
    return connection.execute(_LATEST_OWN, {"account_id": account_id}).first()


def history_of(connection: Connection, case_id: str | None, thread_id: int | None) -> Sequence[AnyRow]:
    """Newest first."""
    about = decisions.c.thread_id == thread_id if thread_id else decisions.c.case_id == case_id
    return connection.execute(_DECISIONS.where(about)).all()


def keep_held_cases(connection: Connection) -> None:
    """A thread that changed after a curator decided its case goes back to a curator, not to the agents."""
    waiting = select(threads.c.id).join(cases).where(threads.c.state == "pending", IS_HELD)
    locked = connection.scalars(waiting.with_for_update(of=threads, key_share=True, skip_locked=True)).all()
    for thread_id in locked:
        set_thread_state(connection, thread_id, "curated")
        if case_id := case_of_thread(connection, thread_id):
            # The same version may be queued again for a later change.
            connection.execute(delete(second_looks).filter_by(case_id=case_id, reason="thread_changed"))
            queue_second_look(connection, [case_id], "thread_changed")


def erase_notes(connection: Connection, thread_ids: Sequence[int], case_ids: Sequence[str]) -> None:
    """The search index needs no call: a case's row leaves it as the case is withdrawn."""
    about = among(decisions.c.thread_id, thread_ids) | among(decisions.c.case_id, case_ids)
    connection.execute(delete(decision_notes).where(decision_notes.c.decision_id == decisions.c.id, about))
