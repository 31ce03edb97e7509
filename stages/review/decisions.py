"""Curators' decisions. Each is one transaction that locks the case, changes it and records who did so."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from ...agents.checks.wording import longest_shared_run
from ...core.accounts import Account
from ...core.cases import Case, CaseStatus
from ...core.curation import Curation
from ...core.errors import BadInputError
from ...core.review import CURATOR, REJECTIONS, TRACE, Action, ConflictError, Trace
from ...storage import review as store
from ...storage import vouches
from ...storage.cases import NewVersion, save_versions
from ...storage.claims import lock_for_transaction
from ...storage.review import Head
from ...storage.threads import load_thread
from .checks import Doubt, doubts_about, require_usable
from .drafts import Draft, apply_draft
from .files import CaseFile, load_file, other_holder, require_head
from .rescue import overrule

LONGEST_NOTE = 2000
STALE = "stale"


class Request(NamedTuple):
    account: Account
    case_id: str
    # The case's stamp when the curator saw it.
    stamp: str
    note: str = ""


class DoubtsError(BadInputError):
    def __init__(self, doubts: Sequence[Doubt]) -> None:
        super().__init__("Nothing is saved yet. Correct each point below, or tick it if the case is right.")
        self.doubts = doubts


def lock_case(connection: Connection, account: Account, case_id: str) -> Head:
    store.lock_case(connection, case_id)
    head = require_head(connection, case_id)
    if holder := other_holder(connection, account, case_id):
        raise ConflictError(
            f"Nothing was saved: {holder.name} has this case until {holder.expires_at:%H:%M} UTC."
        )
    return head


def _who_changed(connection: Connection, head: Head) -> str:
    last = store.find_decision(connection, head.last_decision) if head.last_decision else None
    by = (
        f" by {last.name}"
        if last and (last.version_after, last.status_after) == (head.version, head.status)
        else ""
    )
    return (
        f"This case was changed{by} after you opened it. It is now {head.status}, at version {head.version}."
    )


def _lock_as_seen(connection: Connection, request: Request, *statuses: CaseStatus) -> Head:
    head = lock_case(connection, request.account, request.case_id)
    if request.stamp != head.stamp:
        raise ConflictError(f"Nothing was saved. {_who_changed(connection, head)}")
    if head.status not in statuses:
        raise BadInputError(f"That cannot be done to a case that is {head.status}.")
    return head


def _note(note: str) -> str:
    if len(note) > LONGEST_NOTE:
        raise BadInputError(f"A note may have {LONGEST_NOTE:,} characters.")
    return note.strip()


def record_on_case(
    connection: Connection, request: Request, head: Head, action: Action, **values: Any
) -> int:
    unchanged = {"status_after": head.status, "version_after": head.version}
    return store.record_decision(
        connection,
        _note(request.note),
        account_id=request.account.id,
        action=action,
        case_id=head.case_id,
        thread_id=head.thread_id,
        version_seen=head.version,
        status_before=head.status,
        flags_before=head.flags,
        queued_for=head.queued_for,
        **unchanged | values,
    )


def _settle(
    connection: Connection, request: Request, head: Head, status: CaseStatus, decision_id: int
) -> None:
    """Take the case out of the queue."""
    store.close_looks(connection, head.case_id, decision_id)
    store.set_status(connection, head.case_id, status, [])
    store.release(connection, request.account.id, head.case_id)
    if head.thread_id and head.thread_state == "pending":
        # It has changed since the agents read it, and the curator has seen the change.
        store.set_thread_state(connection, head.thread_id, "curated")


def require_thread(head: Head) -> None:
    if head.thread_id and not head.has_thread:
        raise BadInputError("A filter has since turned this case's thread away, so it cannot come back.")


def submit(
    connection: Connection,
    request: Request,
    draft: Draft | None,
    accept: bool,
    confirmed: Collection[str] = (),
) -> bool:
    """Save the draft if it differs, and accept the case if asked. Says whether there is a new version."""
    head = lock_case(connection, request.account, request.case_id) if draft else None
    head = head or _lock_as_seen(connection, request, "flagged", "accepted")
    require_thread(head)
    file = load_file(connection, head)
    case, trace = apply_draft(file, draft) if draft else (file.case, file.trace)
    require_usable(file, case)
    doubts = doubts_about(file, case, trace, accept)
    if request.stamp != head.stamp:
        doubts.insert(0, Doubt(STALE, _who_changed(connection, head)))
    if any(doubt.key not in confirmed for doubt in doubts):
        raise DoubtsError(doubts)
    edited = case != file.case
    if not (edited or accept):
        return False
    if edited:
        _save_edit(connection, file, case, trace)
    decision_id = record_on_case(
        connection,
        request,
        head,
        "edit" if edited else "accept",
        status_after="accepted" if accept else head.status,
        version_after=head.version + edited,
        overruled=sorted({doubt.reason for doubt in doubts}),
    )
    if accept:
        _settle(connection, request, head, "accepted", decision_id)
    return edited


def _save_edit(connection: Connection, file: CaseFile, case: Case, trace: Trace) -> None:
    published = " ".join([case.narrative, case.core_request, case.doctor_advice])
    thread_text = " ".join(sentence.text for sentence in file.sentences)
    version = NewVersion(
        case,
        CURATOR,
        file.head.status,
        file.head.flags,
        file.head.thread_id,
        file.version.curating_models,
        longest_shared_run(published, thread_text) if file.thread else None,
        {**(file.version.proof or {}), TRACE: trace.model_dump(mode="json")},
    )
    save_versions(connection, [version])


def reject(connection: Connection, request: Request, reason: str) -> None:
    head = _lock_as_seen(connection, request, "flagged", "accepted")
    if reason not in REJECTIONS or (reason == "other" and not request.note.strip()):
        raise BadInputError("Choose a reason for rejecting the case, or write a note.")
    decision_id = record_on_case(connection, request, head, "reject", status_after="rejected", reason=reason)
    _settle(connection, request, head, "rejected", decision_id)


def flag(connection: Connection, request: Request) -> None:
    """Keep an accepted case out of new releases until someone decides."""
    head = _lock_as_seen(connection, request, "accepted")
    if not request.note.strip():
        raise BadInputError("Write what the next curator should look at.")
    record_on_case(connection, request, head, "flag", status_after="flagged")
    store.set_status(connection, head.case_id, "flagged", ["curator_flag"])
    store.release(connection, request.account.id, head.case_id)


def rescue_case(connection: Connection, request: Request) -> None:
    head = _lock_as_seen(connection, request, "rejected")
    require_thread(head)
    record_on_case(connection, request, head, "rescue", status_after="flagged", reason=head.thread_reason)
    store.set_status(connection, head.case_id, "flagged", ["rescued"])
    if head.thread_id and head.thread_state == "rejected":
        store.set_thread_state(connection, head.thread_id, "curated")


def record_on_thread(
    connection: Connection, account: Account, action: Action, thread_id: int, **values: Any
) -> None:
    store.record_decision(
        connection,
        account_id=account.id,
        action=action,
        thread_id=thread_id,
        flags_before=[],
        queued_for=[],
        **values,
    )


def rescue_thread(connection: Connection, account: Account, thread_id: int, note: str) -> None:
    """The next curation makes it a flagged case, whatever the agents' gates say."""
    now = store.thread_state(connection, thread_id, lock=True)
    thread = load_thread(connection, thread_id)
    if not (now and thread and overrule(Curation(), thread)):
        raise BadInputError("That thread has no question and physician's reply to build a case from.")
    if now.state != "rejected" or store.case_of_thread(connection, thread_id):
        raise ConflictError("This thread is no longer rejected.")
    change = {"status_before": "rejected", "status_after": "pending", "reason": now.reason}
    record_on_thread(connection, account, "rescue", thread_id, note=_note(note), **change)
    store.set_thread_state(connection, thread_id, "pending")


def vouch(connection: Connection, request: Request, message: int) -> int:
    """Trust the author of that reply from now on. Returns how many cases lost their flag."""
    # This locks many cases, as intake and withdrawals do, so they take turns.
    lock_for_transaction(connection, "intake")
    head = _lock_as_seen(connection, request, "flagged", "accepted")
    author = vouches.physicians_in(connection, head.thread_id or 0).get(message)
    if not author or author.decision_id:
        raise BadInputError("That reply's author is unknown, or is vouched for already.")
    return vouches.add_vouch(connection, author.physician, record_on_case(connection, request, head, "vouch"))
