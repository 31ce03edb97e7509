"""Opening a case for review, and reserving it."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from sqlalchemy import Connection

from ...agents.transcript import number_sentences
from ...core.accounts import Account
from ...core.cases import Case
from ...core.curation import Sentence
from ...core.errors import BadInputError
from ...core.review import CaseFilter, Trace
from ...core.settings import Settings
from ...core.threads import Thread
from ...storage import review as store
from ...storage.case_list import next_candidates
from ...storage.cases import load_versions
from ...storage.review import Head
from ...storage.rows import AnyRow
from ...storage.threads import load_thread

# More than there are curators, who all reach for the top of the queue.
_CANDIDATES = 50


class NoSuchCaseError(BadInputError):
    def __init__(self) -> None:
        super().__init__("There is no such case, or it was withdrawn at its poster's request.")


@dataclass(frozen=True)
class CaseFile:
    """A version of a case, with all that lies behind it."""

    head: Head
    case: Case
    # Its row of `case_versions`, with its proof.
    version: AnyRow
    thread: Thread | None

    @cached_property
    def sentences(self) -> list[Sentence]:
        return number_sentences(self.thread) if self.thread else []

    @cached_property
    def trace(self) -> Trace:
        return Trace.of(self.case, self.version.proof).located_in(self.sentences)


def require_head(connection: Connection, case_id: str) -> Head:
    if not (head := store.load_head(connection, case_id)):
        raise NoSuchCaseError
    return head


def load_file(connection: Connection, head: Head, number: int | None = None) -> CaseFile:
    """The current version, unless another's number is given."""
    version = store.load_version(connection, head.case_id, head.version if number is None else number)
    stored = load_versions(connection, [version.id]) if version else []
    if not (version and stored):
        raise NoSuchCaseError
    thread = load_thread(connection, head.thread_id) if head.thread_id and head.has_thread else None
    return CaseFile(head, stored[0].case, version, thread)


def other_holder(connection: Connection, account: Account, case_id: str) -> AnyRow | None:
    holder = store.holder_of(connection, case_id)
    return holder if holder and holder.id != account.id else None


def _reserve_locked(connection: Connection, settings: Settings, account: Account, case_id: str) -> bool:
    if other_holder(connection, account, case_id):
        return False
    store.reserve(connection, account.id, case_id, timedelta(minutes=settings.site.reserve_minutes))
    return True


def open_case(
    connection: Connection, settings: Settings, account: Account, case_id: str, editing: bool
) -> CaseFile:
    """Reserves a case that the account may be about to change, unless another curator has it."""
    head = require_head(connection, case_id)
    if account.may("curator") and (head.queued or editing) and store.try_lock_case(connection, case_id):
        _reserve_locked(connection, settings, account, case_id)
    return load_file(connection, head)


def take_next(connection: Connection, settings: Settings, account: Account, wanted: CaseFilter) -> str | None:
    """Reserve the newest case that waits for this curator."""
    for case_id in next_candidates(connection, wanted, account.id, _CANDIDATES):
        # Another curator may have taken or decided it since the list was read.
        if store.try_lock_case(connection, case_id):
            head = store.load_head(connection, case_id)
            if head and head.queued and _reserve_locked(connection, settings, account, case_id):
                return case_id
    return None


def skip_case(connection: Connection, account: Account, case_id: str) -> None:
    require_head(connection, case_id)
    store.add_skip(connection, account.id, case_id)
    store.release(connection, account.id, case_id)
