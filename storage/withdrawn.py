"""What has been withdrawn. Every command asks, so this loads none of the code that erases."""

from sqlalchemy import Connection, select

from ..core.withdrawals import Withdrawal
from .tables.cases import cases
from .tables.releases import withdrawals


def list_withdrawals(connection: Connection) -> list[Withdrawal]:
    rows = connection.execute(select(withdrawals).order_by(withdrawals.c.withdrawn_at))
    return [Withdrawal(**row._mapping) for row in rows]


def withdrawn_case_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(cases.c.id).where(cases.c.status == "withdrawn")))
