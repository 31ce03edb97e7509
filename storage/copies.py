"""Where text has gone outside the database, so that a withdrawal can say where to look."""

import socket
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import Connection, Text, delete, exists, func, or_, select, tuple_
from sqlalchemy.dialects.postgresql import insert as upsert

from .tables.base import among
from .tables.releases import copies


class Copy(NamedTuple):
    kind: Literal["whole", "public", "hub", "report", "sheet", "backup"]
    location: str
    release: str = ""
    revision: str = ""
    # Set when it is recorded.
    machine: str = ""

    @property
    def written_here(self) -> Copy:
        return self._replace(machine="" if self.kind in ("hub", "sheet") else socket.gethostname())


_COLUMNS = [copies.c[name] for name in Copy._fields]


def record_copy(connection: Connection, copy: Copy, case_ids: Sequence[str] = ()) -> None:
    row = upsert(copies).values(**copy.written_here._asdict(), case_ids=list(case_ids))
    connection.execute(
        row.on_conflict_do_update(index_elements=Copy._fields, set_={"case_ids": row.excluded.case_ids})
    )


def record_again(connection: Connection, copy: Copy, moved: Copy) -> None:
    """The same files, found in another place."""
    case_ids = connection.scalar(select(copies.c.case_ids).filter_by(**copy._asdict()))
    record_copy(connection, moved, case_ids or ())


def forget_copy(connection: Connection, copy: Copy) -> None:
    connection.execute(delete(copies).filter_by(**copy.written_here._asdict()))


def was_written(connection: Connection, copy: Copy) -> bool:
    """Whether this release was written there before. A public part may have been another size then."""
    same = {"kind": copy.kind, "location": copy.location, "release": copy.release}
    if copy.kind == "whole":
        same["revision"] = copy.revision
    return connection.execute(select(copies.c.kind).filter_by(**same)).first() is not None


def list_copies(connection: Connection) -> list[Copy]:
    return [Copy(*row) for row in connection.execute(select(*_COLUMNS).order_by(*_COLUMNS))]


def copies_holding(
    connection: Connection, case_ids: Collection[str], of: Sequence[Copy] | None = None
) -> list[Copy]:
    """The copies that hold one of the cases, and every backup. `of` narrows the search."""
    # The operator && would compare every pair of ids.
    held = func.unnest(copies.c.case_ids, type_=Text).column_valued()
    query = select(*_COLUMNS).where(or_(copies.c.kind == "backup", exists().where(among(held, case_ids))))
    if of is not None:
        query = query.where(tuple_(*_COLUMNS).in_(of))
    return [Copy(*row) for row in connection.execute(query.order_by(*_COLUMNS))]
