"""Erasing a poster's text from every table."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC

from sqlalchemy import (
    ColumnElement,
    Connection,
    delete,
    false,
    func,
    insert,
    literal,
    or_,
    select,
    text,
    union,
    update,
)
from sqlalchemy.dialects.postgresql import insert as upsert

from ..core.withdrawals import Withdrawal
from .claims import lock_for_transaction
from .crawl import erase_pages
from .evaluations import erase_responses
from .ledger import erase_calls
from .pubmed import erase_searches
from .releases import correct_releases
from .review import erase_notes
from .root_causes import erase_root_causes
from .studies import erase_rater_notes
from .tables.base import among, array_of
from .tables.calls import call_texts
from .tables.cases import case_texts, case_versions, cases, rubric_criteria
from .tables.duplicates import fingerprints
from .tables.releases import withdrawals
from .tables.threads import sources, stage_outcomes, thread_texts, threads
from .threads import ThreadKey
from .vouches import forget_physicians

_KEY = (threads.c.source, threads.c.external_id)


def _by_source(keys: Collection[ThreadKey]) -> dict[str, list[str]]:
    external_ids = defaultdict[str, list[str]](list)
    for source, external_id in keys:
        external_ids[source].append(external_id)
    return external_ids


def _has_one_of(keys: Collection[ThreadKey]) -> ColumnElement[bool]:
    named = (
        (threads.c.source == source) & among(threads.c.external_id, external_ids)
        for source, external_ids in _by_source(keys).items()
    )
    return or_(false(), *named)


def threads_at(connection: Connection, addresses: Collection[str]) -> list[ThreadKey]:
    rows = connection.execute(select(*_KEY).join(thread_texts).where(among(thread_texts.c.url, addresses)))
    return [(source, external_id) for source, external_id in rows]


def holds_thread(connection: Connection, keys: Collection[ThreadKey]) -> bool:
    return connection.scalar(select(threads.c.id).where(_has_one_of(keys)).limit(1)) is not None


def all_related(
    connection: Connection, case_ids: Collection[str], keys: Collection[ThreadKey]
) -> tuple[tuple[str, ...], tuple[ThreadKey, ...]]:
    """These cases and threads, with the cases' threads, those threads' reposts, and the cases of them all."""
    named = union(
        select(threads.c.id).where(_has_one_of(keys)),
        select(cases.c.thread_id).where(among(cases.c.id, case_ids)),
    )
    named_ids = list(filter(None, connection.scalars(named)))
    families = select(fingerprints.c.family).where(among(fingerprints.c.thread_id, named_ids))
    reposts = connection.scalars(select(fingerprints.c.thread_id).where(fingerprints.c.family.in_(families)))
    rows = connection.execute(
        select(*_KEY, cases.c.id).outerjoin(cases).where(among(threads.c.id, [*named_ids, *reposts]))
    ).all()
    return (
        tuple(sorted({*case_ids, *(row.id for row in rows if row.id is not None)})),
        tuple(sorted({*keys, *((row.source, row.external_id) for row in rows)})),
    )


def apply_withdrawal(connection: Connection, withdrawal: Withdrawal) -> None:
    """Erase the text, bar its return, and correct the releases that held it. Safe to repeat."""
    lock_for_transaction(connection, "intake")
    _bar_threads(connection, all_related(connection, withdrawal.case_ids, withdrawal.threads)[1])
    # Asked again, as a case may have been made before its thread was barred.
    case_ids, keys = all_related(connection, withdrawal.case_ids, withdrawal.threads)
    _bar_cases(connection, case_ids)
    _erase(connection, case_ids, keys)
    correct_releases(connection, case_ids, withdrawal.withdrawn_at.astimezone(UTC).date())
    connection.execute(upsert(withdrawals).values(withdrawal.model_dump()).on_conflict_do_nothing())


def _bar_threads(connection: Connection, keys: Sequence[ThreadKey]) -> None:
    """A thread that was never stored, or is newer than a restored backup, gets a row with no text."""
    blank = {"date_basis": "posted", "content_hash": "", "state": "withdrawn"}
    for source, external_ids in _by_source(keys).items():
        connection.execute(upsert(sources).values(name=source).on_conflict_do_nothing())
        each = func.unnest(array_of(threads.c.external_id, external_ids))
        rows = select(literal(source), each, *map(literal, blank.values()))
        connection.execute(
            upsert(threads)
            .from_select([*_KEY, *blank], rows)
            .on_conflict_do_update(index_elements=_KEY, set_={"state": "withdrawn", "reason": None})
        )


def _bar_cases(connection: Connection, case_ids: Sequence[str]) -> None:
    barred = {"status": "withdrawn", "flags": []}
    for case_id in case_ids:
        if not connection.execute(update(cases).where(cases.c.id == case_id).values(barred)).rowcount:
            # Newer than a restored backup. An empty version keeps `import cases` from bringing it back.
            connection.execute(
                insert(cases).values(id=case_id, id_is_number=False, current_version=1, **barred)
            )
            blank = dict.fromkeys(("content_hash", "date_basis", "language", "author"), "")
            connection.execute(
                insert(case_versions).values(
                    case_id=case_id, version=1, themes=[], curating_models={}, **blank
                )
            )


def _erase(connection: Connection, case_ids: Sequence[str], keys: Sequence[ThreadKey]) -> None:
    thread_ids = connection.scalars(select(threads.c.id).where(_has_one_of(keys))).all()
    versions = select(case_versions.c.id).where(among(case_versions.c.case_id, case_ids))
    for statement in (
        delete(thread_texts).where(among(thread_texts.c.thread_id, thread_ids)),
        delete(stage_outcomes).where(among(stage_outcomes.c.thread_id, thread_ids)),
        delete(case_texts).where(case_texts.c.version_id.in_(versions)),
        delete(rubric_criteria).where(rubric_criteria.c.version_id.in_(versions)),
    ):
        connection.execute(statement)
    erase_responses(connection, case_ids)
    erase_root_causes(connection, case_ids)
    erase_notes(connection, thread_ids, case_ids)
    erase_rater_notes(connection, case_ids)
    forget_physicians(connection, thread_ids)
    for source, external_ids in _by_source(keys).items():
        erase_pages(connection, source, *external_ids)
    erase_searches(connection, *thread_ids)
    # Wait for records being written now. Later ones will see the withdrawal, and keep no text.
    connection.execute(text(f"LOCK TABLE {call_texts.name} IN SHARE ROW EXCLUSIVE MODE"))
    erase_calls(connection, thread_ids, case_ids)
