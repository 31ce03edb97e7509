"""Accounts, their sessions and one-time links, and attempts to sign in."""

from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, exists, func, insert, select, update
from sqlalchemy.dialects.postgresql import insert as upsert

from ..core.accounts import Account, Role
from .claims import lock_for_transaction
from .rows import AnyRow
from .tables.accounts import account_links, account_sessions, accounts, sign_in_attempts

_ACCOUNTS = select(*accounts.c["id", "name", "role", "disabled"], accounts.c.password_hash.is_not(None))
_IN_SESSION = _ACCOUNTS.join(account_sessions).where(
    account_sessions.c.token_hash == bindparam("token_hash"),
    account_sessions.c.expires_at > func.now(),
    ~accounts.c.disabled,
)


def _account(row: AnyRow | None) -> Account | None:
    return Account(*row) if row else None


def list_accounts(connection: Connection) -> list[Account]:
    return [Account(*row) for row in connection.execute(_ACCOUNTS.order_by(accounts.c.key))]


def find_account(connection: Connection, key: str) -> Account | None:
    return _account(connection.execute(_ACCOUNTS.where(accounts.c.key == key)).first())


def add_account(connection: Connection, name: str, key: str, role: Role) -> Account | None:
    """None if the name is taken."""
    adding = upsert(accounts).values(name=name, key=key, role=role).on_conflict_do_nothing()
    return _account(connection.execute(adding.returning(*_ACCOUNTS.selected_columns)).first())


def change_account(connection: Connection, account_id: int, **values: Any) -> None:
    connection.execute(update(accounts).where(accounts.c.id == account_id).values(values))


def has_maintainer(connection: Connection) -> bool:
    usable = (accounts.c.role == "maintainer", ~accounts.c.disabled, accounts.c.password_hash.is_not(None))
    return bool(connection.scalar(select(exists().where(*usable))))


def password_hash_of(connection: Connection, account_id: int) -> str | None:
    return connection.scalar(select(accounts.c.password_hash).where(accounts.c.id == account_id))


def open_session(connection: Connection, account_id: int, token_hash: str, lasts: timedelta) -> None:
    connection.execute(delete(account_sessions).where(account_sessions.c.expires_at < func.now()))
    session = {"token_hash": token_hash, "account_id": account_id, "expires_at": func.now() + lasts}
    connection.execute(insert(account_sessions).values(session))


def account_in_session(connection: Connection, token_hash: str) -> Account | None:
    return _account(connection.execute(_IN_SESSION, {"token_hash": token_hash}).first())


def close_session(connection: Connection, token_hash: str) -> None:
    connection.execute(delete(account_sessions).filter_by(token_hash=token_hash))


def revoke_access(connection: Connection, account_id: int | None) -> None:
    """End the account's sessions and void its links."""
    for table in (account_sessions, account_links):
        connection.execute(delete(table).filter_by(account_id=account_id))


def save_link(connection: Connection, account_id: int | None, token_hash: str, lasts: timedelta) -> None:
    """It replaces any earlier link to the same account."""
    connection.execute(delete(account_links).filter_by(account_id=account_id))
    link = {"token_hash": token_hash, "account_id": account_id, "expires_at": func.now() + lasts}
    connection.execute(insert(account_links).values(link))


def lock_link(connection: Connection, token_hash: str) -> Row[Any, Any] | None:
    """The `account_id` and `name` of a link that still works. Both are None for the first link."""
    return connection.execute(
        select(account_links.c.account_id, accounts.c.name)
        .outerjoin(accounts)
        .where(account_links.c.token_hash == token_hash, account_links.c.expires_at > func.now())
        .with_for_update(of=account_links)
    ).first()


def count_attempt(
    connection: Connection, name_hash: str, address: str, window: timedelta, by_name: int, by_address: int
) -> bool:
    """Count an attempt before it is judged, so that many at once gain nothing. False if one too many."""
    lock_for_transaction(connection, "sign in")
    attempts = sign_in_attempts.c
    connection.execute(delete(sign_in_attempts).where(attempts.created_at < func.now() - window))
    named, addressed = connection.execute(
        select(
            func.count().filter(attempts.name_hash == name_hash),
            func.count().filter(attempts.address == address),
        )
    ).one()
    if named >= by_name or addressed >= by_address:
        return False
    connection.execute(insert(sign_in_attempts).values(name_hash=name_hash, address=address))
    return True


def forget_attempts(connection: Connection, name_hash: str) -> None:
    connection.execute(delete(sign_in_attempts).filter_by(name_hash=name_hash))
