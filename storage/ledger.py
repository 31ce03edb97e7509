"""The ledger of model calls in Postgres."""

import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import ARRAY, Connection, Text, any_, bindparam, delete, select, text
from sqlalchemy.dialects.postgresql import insert

from ..core.calls import CallRecord, FinishedCall, grant
from ..core.sightings import Sightings
from ..core.text_files import storable
from .database import Database
from .tables.base import among
from .tables.calls import call_texts, calls, endpoint_notes
from .watch import load_sightings

_FIELDS = [field.name for field in fields(CallRecord)]
_CALL_COLUMNS = ", ".join(column.name for column in calls.c if column.name != "created_at")

# One statement for a whole group. The text of a call that a withdrawal overtook is never stored.
_ADD_CALLS = text(f"""
    WITH arrived AS (
        SELECT call.*, row FROM jsonb_array_elements(CAST(:rows AS jsonb)) row,
            jsonb_populate_record(CAST(NULL AS calls), row) call
    ), added AS (
        INSERT INTO calls ({_CALL_COLUMNS}) SELECT {_CALL_COLUMNS} FROM arrived
    )
    INSERT INTO call_texts (call_id, messages, raw, text, problem)
    SELECT id, row -> 'messages', row ->> 'raw', row ->> 'text', row ->> 'problem' FROM arrived
    WHERE (SELECT state FROM threads WHERE id = arrived.thread_id) IS DISTINCT FROM 'withdrawn'
        AND (SELECT status FROM cases WHERE id = arrived.case_id) IS DISTINCT FROM 'withdrawn'
""")

_CHARGE = text("""
    INSERT INTO spending (account, dollars)
    SELECT * FROM unnest(CAST(:accounts AS text[]), CAST(:dollars AS float8[]))
    ON CONFLICT (account) DO UPDATE SET dollars = spending.dollars + excluded.dollars
    RETURNING account, dollars
""")

_FIND = (
    select(calls.c.key, *(calls.c.get(name, call_texts.c.text) for name in FinishedCall._fields))
    .join(call_texts)
    .where(calls.c.key == any_(bindparam("keys", type_=ARRAY(Text))), calls.c.finished)
    .order_by(calls.c.created_at)
)


class PostgresLedger:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def notes(self) -> dict[str, Any]:
        return await self._database.run(load_notes)

    async def sightings(self) -> Sightings:
        return await self._database.run(load_sightings)

    async def find(self, keys: Sequence[str]) -> dict[str, FinishedCall]:
        return await self._database.run(_find, keys)

    async def reserve(self, caps: Mapping[str, float], amounts: Sequence[float]) -> list[str | None]:
        return await self._database.run(_reserve, caps, amounts)

    async def write(
        self, records: Sequence[CallRecord], charges: Mapping[str, float], notes: Mapping[str, Any]
    ) -> None:
        await self._database.run(_write, records, charges, notes)


def erase_calls(connection: Connection, thread_ids: Sequence[int] = (), case_ids: Sequence[str] = ()) -> int:
    """Erase the prompts and replies about these threads and cases. Tokens and cost stay."""
    about = among(calls.c.thread_id, thread_ids) | among(calls.c.case_id, case_ids)
    return connection.execute(delete(call_texts).where(call_texts.c.call_id == calls.c.id, about)).rowcount


def load_notes(connection: Connection) -> dict[str, Any]:
    return {row.name: row.note for row in connection.execute(select(endpoint_notes))}


def _find(connection: Connection, keys: Sequence[str]) -> dict[str, FinishedCall]:
    return {key: FinishedCall(*rest) for key, *rest in connection.execute(_FIND, {"keys": list(keys)})}


def _charge(connection: Connection, charges: Mapping[str, float]) -> dict[str, float]:
    """Gives the new totals, and keeps their rows locked. A fixed order rules out deadlock."""
    accounts = sorted(charges)
    rows = connection.execute(
        _CHARGE, {"accounts": accounts, "dollars": [float(charges[a]) for a in accounts]}
    )
    return {row.account: row.dollars for row in rows}


def _reserve(connection: Connection, caps: Mapping[str, float], amounts: Sequence[float]) -> list[str | None]:
    refusals, granted = grant(_charge(connection, dict.fromkeys(caps, 0.0)), caps, amounts)
    if granted:
        _charge(connection, dict.fromkeys(caps, granted))
    return refusals


def _write(
    connection: Connection,
    records: Sequence[CallRecord],
    charges: Mapping[str, float],
    notes: Mapping[str, Any],
) -> None:
    if records:
        connection.execute(_ADD_CALLS, {"rows": json.dumps([_row(record) for record in records])})
    if kept := [{"name": name, "note": notes[name]} for name in sorted(notes) if notes[name] is not None]:
        keeping = insert(endpoint_notes)
        replacing = {"note": keeping.excluded.note}
        connection.execute(keeping.on_conflict_do_update(index_elements=["name"], set_=replacing), kept)
    if dropped := [name for name, note in notes.items() if note is None]:
        connection.execute(delete(endpoint_notes).where(among(endpoint_notes.c.name, dropped)))
    # Last, because every worker waits for these rows.
    if charges:
        _charge(connection, charges)


def _row(record: CallRecord) -> dict[str, Any]:
    return {name: getattr(record, name) for name in _FIELDS} | {
        "id": uuid.uuid4().hex,
        "messages": [{**message, "content": storable(message["content"])} for message in record.messages],
        "raw": storable(record.raw),
        "problem": storable(record.problem),
    }
