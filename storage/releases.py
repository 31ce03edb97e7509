"""Freezing releases and reading them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Date, cast, func, insert, literal, or_, select

from ..core.cases import Case
from ..core.errors import BadInputError
from ..core.releases import Erratum, Release, next_correction, parse_name
from .cases import StoredCase, current_version_ids, load_versions
from .claims import lock_for_transaction
from .database import Database
from .rows import AnySelect
from .tables.base import among
from .tables.cases import case_versions
from .tables.releases import release_cases, release_manifests, releases

# Held while a release is frozen or written, a case withdrawn, or a backup made or restored.
RELEASE_LOCK = "releases"
_BATCH = 2000
_POSTED_ON = cast(case_versions.c.posted_at, Date)


class Member(NamedTuple):
    """What is known of a case version without its text."""

    version_id: int
    case_id: str
    content_hash: str
    posted_on: date | None
    curating_models: dict[str, str]


class FirstCut(NamedTuple):
    manifest: dict[str, Any]
    product_version: str


@contextmanager
def release_lock(database: Database) -> Iterator[None]:
    """Keeps withdrawals and other cuts waiting, so that no file is written from text being erased."""
    with database.transaction() as connection:
        lock_for_transaction(connection, RELEASE_LOCK)
        yield


def list_releases(connection: Connection) -> list[Release]:
    """Oldest first. The last one is the newest, and is never a corrected one."""
    rows = sorted(connection.execute(select(releases)), key=lambda row: (row.last_day, parse_name(row.name)))
    newest = {erratum["corrects"]: row.name for row in rows for erratum in row.errata}
    return [Release(**row._mapping, corrected_by=newest.get(row.name)) for row in rows]


def is_cut(connection: Connection, name: str) -> bool:
    return connection.scalar(select(releases.c.name).filter_by(name=name)) is not None


def find_release(connection: Connection, name: str, *, even_if_corrected: bool = False) -> Release:
    known = {release.name: release for release in list_releases(connection)}
    if name not in known:
        usable = ", ".join(release.name for release in known.values() if not release.corrected_by)
        hint = f"The releases are {usable}." if usable else "None has been cut: see `release cut`."
        raise BadInputError(f"There is no release {name}. {hint}")
    if (corrected := known[name].corrected_by) and not even_if_corrected:
        raise BadInputError(f"A case in {name} was withdrawn. Use the corrected release, {corrected}.")
    return known[name]


def release_version_ids(connection: Connection, name: str, *, even_if_corrected: bool = False) -> AnySelect:
    find_release(connection, name, even_if_corrected=even_if_corrected)
    return select(release_cases.c.version_id).where(release_cases.c.release == name)


def load_release_cases(connection: Connection, name: str) -> list[StoredCase]:
    return load_versions(connection, release_version_ids(connection, name))


def _posted_by(last_day: date) -> ColumnElement[bool]:
    posted_at = case_versions.c.posted_at
    return or_(posted_at.is_(None), posted_at <= datetime.combine(last_day, time.max, UTC))


def candidate_version_ids(name: str) -> AnySelect:
    """What a cut made now would freeze."""
    return current_version_ids("accepted").where(_posted_by(parse_name(name)[0]))


def explain_empty(connection: Connection, name: str) -> str:
    first, last = connection.execute(
        current_version_ids("accepted").with_only_columns(func.min(_POSTED_ON), func.max(_POSTED_ON))
    ).one()
    available = (
        f"Accepted cases were posted from {first} to {last}."
        if first
        else "No case has been accepted yet: run `curate` or `import cases`."
    )
    return f"{name} would be empty: no accepted case was posted by {parse_name(name)[0]}. {available}"


def freeze_release(connection: Connection, name: str, today: date, checks: Sequence[str] = ()) -> Release:
    """Freeze the release, unless that has been done."""
    month_end, corrections = parse_name(name)
    is_new = not corrections and not is_cut(connection, name)
    last_day = min(month_end, today)
    if is_new and not _freeze(connection, name, candidate_version_ids(name), last_day, (), checks):
        raise BadInputError(explain_empty(connection, name))
    return find_release(connection, name)


def correct_releases(connection: Connection, case_ids: Sequence[str], today: date) -> dict[str, str]:
    """Follow each release that holds one of the cases with one that does not. Maps old name to new."""
    versions = select(case_versions.c.id).where(among(case_versions.c.case_id, case_ids))
    held = connection.execute(
        select(release_cases.c.release, case_versions.c.case_id)
        .join(case_versions)
        .where(among(case_versions.c.case_id, case_ids))
    ).all()
    corrected: dict[str, str] = {}
    for old in list_releases(connection):
        removed = sorted(case_id for name, case_id in held if name == old.name)
        if removed and not old.corrected_by:
            erratum = Erratum(corrects=old.name, withdrawn_on=today, case_ids=tuple(removed))
            kept = release_version_ids(connection, old.name).where(~release_cases.c.version_id.in_(versions))
            corrected[old.name] = next_correction(old.name)
            _freeze(
                connection, corrected[old.name], kept, old.last_day, (*old.errata, erratum), old.human_checks
            )
    return corrected


def _freeze(
    connection: Connection,
    name: str,
    version_ids: AnySelect,
    last_day: date,
    errata: Sequence[Erratum],
    checks: Sequence[str],
) -> int:
    members = insert(release_cases).from_select(
        ["version_id", "release"], version_ids.add_columns(literal(name))
    )
    count = connection.execute(members.execution_options(preserve_rowcount=True)).rowcount
    written = [erratum.model_dump(mode="json") for erratum in errata]
    connection.execute(
        insert(releases).values(
            name=name, cases=count, last_day=last_day, errata=written, human_checks=checks
        )
    )
    return count


def load_members(connection: Connection, version_ids: AnySelect) -> list[Member]:
    """In the order of a release's files, which depends on no locale, row id or time of day."""
    rows = connection.execute(
        select(
            *case_versions.c["id", "case_id", "content_hash"], _POSTED_ON, case_versions.c.curating_models
        ).where(case_versions.c.id.in_(version_ids.correlate(None)))
    )
    members = (Member(*row) for row in rows)
    return sorted(members, key=lambda one: (one.posted_on or date.min, len(one.case_id), one.case_id))


def stream_cases(connection: Connection, members: Sequence[Member]) -> Iterator[list[Case]]:
    """The members' cases in order, a batch at a time. Each batch becomes a row group of the Parquet file."""
    # Soon after a large import the planner has no statistics, and would read whole tables for every batch.
    for feature in ("enable_seqscan", "enable_mergejoin", "enable_hashjoin", "jit"):
        connection.execute(select(func.set_config(feature, "off", True)))
    for start in range(0, len(members), _BATCH):
        version_ids = [member.version_id for member in members[start : start + _BATCH]]
        loaded = {stored.version_id: stored.case for stored in load_versions(connection, version_ids)}
        yield [loaded[version_id] for version_id in version_ids]


def first_cut(connection: Connection, name: str) -> FirstCut | None:
    row = connection.execute(select(release_manifests).where(release_manifests.c.release == name)).first()
    return FirstCut(row.manifest, row.product_version) if row else None


def record_first_cut(connection: Connection, name: str, cut: FirstCut) -> None:
    connection.execute(insert(release_manifests).values(release=name, **cut._asdict()))
