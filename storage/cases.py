"""Saving and loading case versions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, and_, func, insert, select
from sqlalchemy.dialects.postgresql import insert as upsert

from ..core.cases import Case, CaseStatus, Criterion
from .claims import lock_for_transaction
from .rows import AnyRow, AnySelect
from .tables.base import among, array_of
from .tables.cases import case_texts, case_versions, cases, rubric_criteria

IS_CURRENT = and_(case_versions.c.case_id == cases.c.id, case_versions.c.version == cases.c.current_version)
_LABELS = {"posted_at", "date_basis", "language", "source", "specialty", "themes", "task_category"}
_TEXTS = {"narrative", "core_request", "doctor_advice", "conversation"}


@dataclass(frozen=True)
class NewVersion:
    case: Case
    author: str
    status: CaseStatus = "accepted"
    flags: Sequence[str] = ()
    thread_id: int | None = None
    curating_models: Mapping[str, str] = field(default_factory=dict)
    longest_shared_run: int | None = None
    proof: Mapping[str, Any] | None = None


class StoredCase(NamedTuple):
    version_id: int
    version: int
    thread_id: int | None
    case: Case


def save_versions(connection: Connection, offered: Sequence[NewVersion]) -> list[NewVersion]:
    """Make each case current, and return those that needed a new version. Withdrawn cases stay so."""
    ids = [new.case.key for new in offered]
    connection.execute(select(cases.c.id).where(among(cases.c.id, ids)).with_for_update(key_share=True))
    current = {
        row.id: row
        for row in connection.execute(
            select(
                cases.c.id, cases.c.status, *case_versions.c["version", "content_hash"], case_texts.c.proof
            )
            .select_from(cases.join(case_versions, IS_CURRENT).outerjoin(case_texts))
            .where(among(cases.c.id, ids))
        )
    }
    heads: list[dict[str, Any]] = []
    changed: list[tuple[NewVersion, int, str]] = []
    for new in offered:
        old, content_hash = current.get(new.case.key), new.case.content_hash()
        if old and old.status == "withdrawn":
            continue
        version = old.version if old else 0
        # The same text on other grounds is a new version too, or its proof would not show why it stands.
        if not old or old.content_hash != content_hash or new.proof not in (None, old.proof):
            version += 1
            changed.append((new, version, content_hash))
        heads.append(
            {
                "id": new.case.key,
                "id_is_number": isinstance(new.case.case_id, int),
                "thread_id": new.thread_id,
                "status": new.status,
                "flags": list(new.flags),
                "current_version": version,
            }
        )
    if heads:
        statement = upsert(cases)
        moving = {name: statement.excluded[name] for name in ("status", "flags", "current_version")}
        connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=moving), heads)
    if changed:
        _insert_versions(connection, changed)
    return [new for new, _, _ in changed]


def _insert_versions(connection: Connection, changed: Sequence[tuple[NewVersion, int, str]]) -> None:
    version_ids = connection.scalars(
        insert(case_versions).returning(case_versions.c.id, sort_by_parameter_order=True),
        [
            {
                **new.case.model_dump(include=_LABELS),
                "themes": list(new.case.themes),
                "case_id": new.case.key,
                "version": version,
                "content_hash": content_hash,
                "author": new.author,
                "curating_models": dict(new.curating_models),
                "longest_shared_run": new.longest_shared_run,
            }
            for new, version, content_hash in changed
        ],
    ).all()
    saved = [(version_id, new) for version_id, (new, _, _) in zip(version_ids, changed, strict=True)]
    connection.execute(
        insert(case_texts),
        [
            {"version_id": version_id, "proof": new.proof, **new.case.model_dump(include=_TEXTS)}
            for version_id, new in saved
        ],
    )
    criteria = [
        {"version_id": version_id, "position": position, **criterion.model_dump()}
        for version_id, new in saved
        for position, criterion in enumerate(new.case.rubric, 1)
    ]
    if criteria:
        connection.execute(insert(rubric_criteria), criteria)


def load_versions(connection: Connection, version_ids: Sequence[int] | AnySelect) -> list[StoredCase]:
    """The versions in id order. Erased ones are absent."""
    if not isinstance(version_ids, Select):
        version_ids = select(func.unnest(array_of(case_versions.c.id, version_ids)))
    rubrics: defaultdict[int, list[Criterion]] = defaultdict(list)
    for version_id, _, criterion, points, axis in connection.execute(
        select(rubric_criteria)
        .where(rubric_criteria.c.version_id.in_(version_ids))
        .order_by(rubric_criteria.c.version_id, rubric_criteria.c.position)
    ):
        points = int(points) if points.is_integer() else points
        rubrics[version_id].append(Criterion(criterion=criterion, points=points, axis=axis))
    rows = connection.execute(
        select(case_versions, cases.c.id_is_number, cases.c.thread_id, *(case_texts.c[n] for n in _TEXTS))
        .select_from(case_versions.join(cases).join(case_texts))
        .where(case_versions.c.id.in_(version_ids))
        .order_by(case_versions.c.id)
    ).mappings()
    return [
        StoredCase(
            row["id"],
            row["version"],
            row["thread_id"],
            Case(
                case_id=int(row["case_id"]) if row["id_is_number"] else row["case_id"],
                rubric=tuple(rubrics[row["id"]]),
                **{name: row[name] for name in _LABELS | _TEXTS},
            ),
        )
        for row in rows
    ]


def has_case(connection: Connection, case_id: str) -> bool:
    return connection.scalar(select(cases.c.id).filter_by(id=case_id)) is not None


def lock_for_import(connection: Connection, case_ids: Sequence[str]) -> dict[str, AnyRow]:
    """The `status`, `flags` and current `author` of those that exist. Other imports wait."""
    lock_for_transaction(connection, "import cases")
    stored = select(cases, case_versions.c.author).join(case_versions, IS_CURRENT)
    return {row.id: row for row in connection.execute(stored.where(among(cases.c.id, case_ids)))}


def current_version_ids(status: CaseStatus) -> AnySelect:
    return select(case_versions.c.id).join(cases, IS_CURRENT).where(cases.c.status == status)
