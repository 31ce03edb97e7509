"""Saving and loading root causes."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.postgresql import insert

from ..core.root_causes import RootCause
from .rows import AnyRow
from .tables.base import among
from .tables.cases import cases
from .tables.evaluations import response_texts, responses, verdicts
from .tables.root_causes import root_causes


def load_unlabelled(connection: Connection, verdict_ids: Sequence[str], labelling: str) -> Sequence[AnyRow]:
    """What the analyst must see of each verdict that it has not labelled yet."""
    labelled = select(root_causes).filter_by(verdict_id=verdicts.c.id, labelling=labelling).exists()
    return connection.execute(
        select(
            *verdicts.c["id", "met"],
            *responses.c["case_id", "outcome"],
            response_texts.c.text,
            cases.c.thread_id,
        )
        .select_from(verdicts.join(responses).join(response_texts))
        .join(cases, cases.c.id == responses.c.case_id)
        .where(among(verdicts.c.id, verdict_ids), ~labelled)
    ).all()


def save_root_cause(
    connection: Connection, verdict_id: str, case_id: str, labelling: str, label: RootCause
) -> None:
    # A case that was withdrawn during the call must not get text back.
    status = connection.scalar(select(cases.c.status).where(cases.c.id == case_id).with_for_update(read=True))
    if status != "withdrawn":
        row = {"verdict_id": verdict_id, "case_id": case_id, "labelling": labelling, **label._asdict()}
        connection.execute(insert(root_causes).values(row).on_conflict_do_nothing())


def load_root_causes(connection: Connection, verdict_ids: Sequence[str]) -> dict[str, dict[str, RootCause]]:
    """By labelling, the one used last coming first, and then by verdict."""
    rows = connection.execute(
        select(root_causes.c.labelling, root_causes.c.verdict_id, *root_causes.c[RootCause._fields])
        .where(among(root_causes.c.verdict_id, verdict_ids))
        .order_by(root_causes.c.created_at.desc())
    )
    labellings: defaultdict[str, dict[str, RootCause]] = defaultdict(dict)
    for labelling, verdict_id, *label in map(list, rows):
        labellings[labelling][verdict_id] = RootCause(*label)
    return dict(labellings)


def erase_root_causes(connection: Connection, case_ids: Sequence[str]) -> None:
    connection.execute(delete(root_causes).where(among(root_causes.c.case_id, case_ids)))
