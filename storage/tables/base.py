"""What every table shares."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    DateTime,
    Integer,
    MetaData,
    any_,
    cast,
    func,
    literal,
    literal_column,
)
from sqlalchemy.dialects.postgresql import ARRAY

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
    }
)

Moment = DateTime(timezone=True)


def stamped(name: str = "created_at") -> Column[datetime]:
    return Column(name, Moment, nullable=False, server_default=func.now())


def weeks_between(earlier: ColumnElement[Any], later: ColumnElement[Any]) -> ColumnElement[int]:
    """Whole weeks. `extract` would count in decimals, which is slow."""
    return cast(func.floor(func.date_part("epoch", later - earlier) / literal_column("604800")), Integer)


def array_of(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[Any]:
    """Values of the column's type as one parameter, since a statement takes at most 65,535."""
    return literal(list(values), ARRAY(column.type))


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """Like `in_`, for a list of any length."""
    return column == any_(array_of(column, values))
