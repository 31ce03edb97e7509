"""Searching cases: English by word stems, and Chinese, which has no spaces, by pairs of characters."""

import json
import re
from typing import Any

from sqlalchemy import ColumnElement, Connection, cast, exists, func, select, text
from sqlalchemy.dialects.postgresql import TSQUERY

from ..core.records import digest
from ..core.review import CaseFilter
from ..core.text import HAN
from ..core.vocabulary import fold
from .claims import lock_for_transaction
from .tables.base import array_of
from .tables.review import case_list, case_words

_CHINESE = re.compile(f"[{HAN}]+")
_OTHER_WORD = re.compile(rf"[^\W_{HAN}]+")
# Postgres holds a megabyte of words for each case.
_MOST_CHARACTERS = 50_000
_FEW = 2000

_UNREAD = text("""
    SELECT version_id, language, source, specialty, concat_ws(
        ' ', narrative, core_request, doctor_advice,
        (SELECT string_agg(criterion, ' ') FROM rubric_criteria WHERE version_id = unread.version_id)
    ) AS whole
    FROM (
        SELECT version_id FROM case_words WHERE words IS NULL
        ORDER BY version_id DESC LIMIT :most FOR UPDATE SKIP LOCKED
    ) unread LEFT JOIN case_texts USING (version_id) JOIN case_versions ON id = version_id
""")
_SAVE = text("""
    UPDATE case_words
    SET words = strip(to_tsvector('english', latin)) || array_to_tsvector(string_to_array(exact, ' '))
    FROM jsonb_to_recordset(CAST(:rows AS jsonb)) AS found (id bigint, latin text, exact text)
    WHERE version_id = found.id AND version_id = ANY (:ids)
""")


def _latin(folded: str) -> str:
    return " ".join(_OTHER_WORD.findall(folded))


def _labels(labelled: Any) -> list[str]:
    """Indexed like words, since a word that is common in one language or specialty is rare in another."""
    named = ((name, getattr(labelled, name)) for name in ("language", "source", "specialty"))
    return [f"_{digest([name, value])[:8]}" for name, value in named if value]


def has_unread(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(case_words.c.words.is_(None)))))


def read_new_cases(connection: Connection, most: int) -> bool:
    """Make some cases searchable, and say whether more are waiting."""
    if not has_unread(connection):
        return False
    lock_for_transaction(connection, "case words")
    rows = []
    for row in connection.execute(_UNREAD, {"most": most}):
        folded = fold(row.whole[:_MOST_CHARACTERS])
        # A run's last character stands alone, so that every character begins an entry.
        pairs = {run[start : start + 2] for run in _CHINESE.findall(folded) for start in range(len(run))}
        rows.append(
            {"id": row.version_id, "latin": _latin(folded), "exact": " ".join([*pairs, *_labels(row)])}
        )
    connection.execute(_SAVE, {"rows": json.dumps(rows, ensure_ascii=False), "ids": [r["id"] for r in rows]})
    return len(rows) == most


def _matches(wanted: CaseFilter) -> ColumnElement[bool]:
    folded = fold(wanted.search)
    query = func.plainto_tsquery("english", _latin(folded))
    pairs = [
        run[start : start + 2] if len(run) > 1 else f"{run}:*"
        for run in _CHINESE.findall(folded)
        for start in range(max(1, len(run) - 1))
    ]
    if exact := pairs + _labels(wanted):
        query = query.op("&&")(cast(" & ".join(exact), TSQUERY))
    return case_words.c.words.bool_op("@@")(query)


def holds_words(connection: Connection, wanted: CaseFilter) -> ColumnElement[bool]:
    """A condition on `case_list`. Postgres cannot guess how often words go together, so this looks first."""
    matches = _matches(wanted)
    connection.execute(text("SET LOCAL enable_seqscan = off"))
    found = connection.scalars(select(case_words.c.version_id).where(matches).limit(_FEW)).all()
    connection.execute(text("RESET enable_seqscan"))
    if len(found) < _FEW:
        return case_list.c.version_id.in_(select(func.unnest(array_of(case_list.c.version_id, found))))
    # So many match that reading the list from its top soon fills a page.
    return select(matches).where(case_words.c.version_id == case_list.c.version_id).scalar_subquery()
