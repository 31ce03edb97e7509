"""Types for rows and queries whose columns are read by name."""

from typing import Any

from sqlalchemy import Row, Select

# `Row[Any]` would mean a row of exactly one column.
type AnyRow = Row[*tuple[Any, ...]]
type AnySelect = Select[*tuple[Any, ...]]
