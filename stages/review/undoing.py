"""Taking a decision back. That is recorded as a decision too, so the history stays whole."""

from sqlalchemy import Connection

from ...core.accounts import Account
from ...core.errors import BadInputError
from ...core.review import ConflictError
from ...storage import review as store
from ...storage import vouches
from ...storage.cases import NewVersion, save_versions
from ...storage.claims import lock_for_transaction
from ...storage.review import Head
from ...storage.rows import AnyRow
from .decisions import Request, lock_case, record_on_case, record_on_thread, require_thread
from .files import load_file


def undo(connection: Connection, account: Account, decision_id: int) -> AnyRow:
    """Take back one's own decision, if nothing has happened since. Anyone may take back a vouch."""
    decision = store.find_decision(connection, decision_id)
    if (
        not decision
        or decision.action == "undo"
        or (decision.account_id != account.id and decision.action != "vouch")
    ):
        raise BadInputError("You can undo only your own decisions.")
    if decision.case_id is None:
        _undo_thread_rescue(connection, account, decision)
        return decision
    if decision.action == "vouch":
        lock_for_transaction(connection, "intake")
    head = lock_case(connection, account, decision.case_id)
    standing = [
        one.id
        for one in store.history_of(connection, head.case_id, head.thread_id)
        if not one.undone and one.action != "undo" and (one.action != "vouch" or one.id == decision.id)
    ]
    if decision.id not in standing:
        raise ConflictError("That decision has been undone already.")
    if decision.action == "vouch":
        store.mark_undone(connection, decision)
        vouches.remove_vouch(connection, decision.id)
        record_on_case(connection, Request(account, head.case_id, head.stamp), head, "undo", reason="vouch")
        return decision
    left = store.load_version(connection, head.case_id, decision.version_after)
    if (
        standing[0] != decision.id
        or not left
        or (left.content_hash, decision.status_after) != (head.content_hash, head.status)
    ):
        raise ConflictError("The case has changed since that decision, so it cannot be undone.")
    _restore(connection, account, head, decision)
    return decision


def _restore(connection: Connection, account: Account, head: Head, decision: AnyRow) -> None:
    """Versions never change, so undoing an edit writes the earlier text as a new one."""
    if decision.status_before != "rejected":
        require_thread(head)
    earlier = load_file(connection, head, decision.version_seen)
    carried = ("author", "curating_models", "longest_shared_run", "proof")
    version = NewVersion(
        earlier.case,
        status=decision.status_before,
        flags=decision.flags_before,
        thread_id=head.thread_id,
        **{name: getattr(earlier.version, name) for name in carried},
    )
    store.mark_undone(connection, decision)
    rewritten = len(save_versions(connection, [version]))
    if decision.action == "rescue" and decision.reason and head.thread_id:
        store.set_thread_state(connection, head.thread_id, "rejected", decision.reason)
    change = {"status_after": decision.status_before, "version_after": head.version + rewritten}
    record_on_case(
        connection, Request(account, head.case_id, head.stamp), head, "undo", reason=decision.action, **change
    )


def _undo_thread_rescue(connection: Connection, account: Account, decision: AnyRow) -> None:
    now = store.thread_state(connection, decision.thread_id, lock=True)
    latest = store.history_of(connection, None, decision.thread_id)[0]
    if not now or now.state != "pending" or latest.id != decision.id:
        raise ConflictError("The thread has moved on since it was rescued. Reject its case instead.")
    store.mark_undone(connection, decision)
    store.set_thread_state(connection, decision.thread_id, "rejected", decision.reason)
    change = {"status_before": "pending", "status_after": "rejected", "reason": "rescue"}
    record_on_thread(connection, account, "undo", decision.thread_id, **change)
