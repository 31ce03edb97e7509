"""Self-declared physicians, known only by a keyed hash of their handle, and who has vouched for them."""

import hmac
import secrets
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, delete, func, insert, select
from sqlalchemy.dialects.postgresql import insert as upsert

from ..core.threads import Thread
from .review import IS_HELD, set_status
from .rows import AnyRow
from .tables.accounts import accounts
from .tables.base import among
from .tables.cases import cases
from .tables.review import decisions, handle_keys, thread_physicians, vouches
from .tables.threads import threads

SELF_DECLARED = "self_declared"
# What forums call everyone who has no name of their own.
_NOBODY = {"", "guest", "anonymous", "deleted", "deleted member", "deleted user", "匿名", "匿名用户", "游客"}

# Every physician who replied in the thread is vouched for.
IS_VOUCHED = func.coalesce(
    select(func.bool_and(thread_physicians.c.physician.in_(select(vouches.c.physician))))
    .where(thread_physicians.c.thread_id == threads.c.id)
    .scalar_subquery(),
    False,
)


def remember_physicians(connection: Connection, arrived: Mapping[int, Thread]) -> None:
    """Takes threads that still name their authors. Where a verified physician replied, no other counts."""
    if arrived:
        forget_physicians(connection, list(arrived))
    replies = [
        (thread_id, index, thread.source, message.author or "")
        for thread_id, thread in arrived.items()
        if not any(m.role == "physician" and m.credential == "verified" for m in thread.messages)
        for index, message in enumerate(thread.messages)
        if message.role == "physician" and message.credential == SELF_DECLARED
    ]
    if not replies:
        return
    connection.execute(
        upsert(handle_keys).values(id=1, secret=secrets.token_hex(32)).on_conflict_do_nothing()
    )
    secret = connection.execute(select(handle_keys.c.secret)).scalar_one().encode()

    def hashed(source: str, handle: str) -> str:
        if handle.casefold() in _NOBODY:
            return ""
        return hmac.new(secret, f"{source}\n{handle}".encode(errors="replace"), "sha256").hexdigest()

    connection.execute(
        insert(thread_physicians),
        [
            {"thread_id": thread_id, "message": index, "physician": hashed(source, handle)}
            for thread_id, index, source, handle in replies
        ],
    )


def forget_physicians(connection: Connection, thread_ids: Sequence[int]) -> None:
    chosen = among(thread_physicians.c.thread_id, thread_ids)
    connection.execute(delete(thread_physicians).where(chosen))


def physicians_in(connection: Connection, thread_id: int) -> dict[int, AnyRow]:
    """By message: the `physician` and, if someone has vouched, their `name` and the `decision_id`."""
    vouched = vouches.c.physician == thread_physicians.c.physician
    rows = connection.execute(
        select(*thread_physicians.c["message", "physician"], vouches.c.decision_id, accounts.c.name)
        .select_from(thread_physicians.outerjoin(vouches.join(decisions).join(accounts), vouched))
        .where(thread_physicians.c.thread_id == thread_id, thread_physicians.c.physician != "")
    )
    return {row.message: row for row in rows}


def add_vouch(connection: Connection, physician: str, decision_id: int) -> int:
    """Return how many cases lost their flag."""
    connection.execute(insert(vouches).values(physician=physician, decision_id=decision_id))
    return _flag_again(connection, physician)


def remove_vouch(connection: Connection, decision_id: int) -> None:
    removing = delete(vouches).filter_by(decision_id=decision_id).returning(vouches.c.physician)
    _flag_again(connection, connection.execute(removing).scalar_one())


def _flag_again(connection: Connection, physician: str) -> int:
    """Set or clear the flag on the physician's cases. Those that a curator has decided stay as they are."""
    theirs = select(thread_physicians.c.thread_id).where(thread_physicians.c.physician == physician)
    locking = select(cases.c.id).where(cases.c.thread_id.in_(theirs)).order_by(cases.c.id)
    connection.execute(locking.with_for_update(key_share=True))
    changed = 0
    for case_id, flags, is_vouched in connection.execute(
        select(cases.c.id, cases.c.flags, IS_VOUCHED)
        .join(threads)
        .where(cases.c.thread_id.in_(theirs), cases.c.status.in_(["accepted", "flagged"]), ~IS_HELD)
    ).all():
        if is_vouched == (SELF_DECLARED in flags):
            flags = (
                [flag for flag in flags if flag != SELF_DECLARED] if is_vouched else [*flags, SELF_DECLARED]
            )
            set_status(connection, case_id, "flagged" if flags else "accepted", flags)
            changed += 1
    return changed
