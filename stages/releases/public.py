"""Publishing the part of a release that may be public."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from ...core.days import today
from ...core.errors import BadInputError
from ...core.progress import SILENT, Progress
from ...core.records import Record
from ...core.releases import Release
from ...core.settings import Settings
from ...publish.release.folder import staging_folder
from ...publish.release.layout import file_names
from ...storage import standings
from ...storage.copies import Copy, forget_copy, record_copy
from ...storage.database import Database
from ...storage.releases import Member, find_release, list_releases, release_lock
from ...storage.standings import Hold
from .cut import members_of, place_copy, remove_corrected, write_edition


class Division(NamedTuple):
    public: list[Member]
    # Each case counts once, under the first reason that applies.
    held_back: dict[str, int]
    # What would let more through, in words for the user.
    remedies: list[str]


class Published(Record):
    name: str
    cases: int
    held_back: dict[str, int]
    # The main file, or the repository's address.
    location: str
    revision: str | None = None
    private: bool | None = None


def divide(connection: Connection, settings: Settings, name: str) -> Division:
    reasons = standings.list_holds(connection, name, settings, today())
    public = [member for member in members_of(connection, name) if member.version_id not in reasons]
    return Division(public, *explain_holds(settings, Counter(reasons.values())))


def explain_holds(settings: Settings, holds: Mapping[Hold, int]) -> tuple[dict[str, int], list[str]]:
    """The counts by reason, and the remedies."""
    held_back = Counter[str]()
    for hold, count in sorted(holds.items()):
        held_back[hold.reason] += count
    closed = {hold.source for hold in holds if hold.reason == "not_redistributable"}
    remedies = [
        f"Where the terms allow publishing, {how}: {', '.join(map(repr, sorted(names)[:10]))}."
        for names, how in [
            (closed & settings.sources.keys(), "set redistributable = true for these sources"),
            (closed - settings.sources.keys(), "list these in redistributable_imports under [releases]"),
        ]
        if names
    ]
    return dict(held_back), remedies


def spell_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{reason.replace('_', ' ')} {n:,}" for reason, n in counts.items()) or "none"


def _public_part(settings: Settings, database: Database, name: str) -> tuple[Release, Division]:
    release = database.call(find_release, name)
    division = database.call(divide, settings, name)
    if not division.public:
        held = f"No case in {name} may be public. Held back: {spell_counts(division.held_back)}."
        rules = settings.releases
        meanings = {
            "embargo": f"A case is under embargo for {rules.embargo_days} days (embargo_days in [releases]).",
            "repeats_thread": f"A case may not repeat over {rules.max_shared_words} words of its thread "
            "(max_shared_words in [releases]). Reworded on the site, it can join the next release.",
            "embedded_model_only": "Cases that only `local` has checked need `curate --redo validator` "
            "with another model, and a new release.",
        }
        said = [meanings[reason] for reason in division.held_back if reason in meanings]
        raise BadInputError(" ".join([held, *division.remedies, *said]))
    return release, division


def publish_to_folder(
    settings: Settings, database: Database, name: str, out: Path, progress: Progress = SILENT
) -> Published:
    out = out.expanduser().resolve()
    with release_lock(database):
        release, (public, held_back, _) = _public_part(settings, database, name)
        with staging_folder(out, "public") as staged:
            manifest = database.call(write_edition, staged, release, public, held_back, progress)
            place_copy(database, staged, out, manifest, public)
        remove_corrected(database, out, release, progress)
    location = str(out / file_names(name).json)
    return Published(name=name, cases=len(public), held_back=held_back, location=location)


def publish_to_hub(
    settings: Settings,
    database: Database,
    name: str,
    repo_id: str,
    *,
    public: bool = False,
    progress: Progress = SILENT,
) -> Published:
    from ...publish.release.hub import HubRepository

    with release_lock(database), staging_folder(settings.home / "upload", "public") as staged:
        release, (members, held_back, _) = _public_part(settings, database, name)
        repository = HubRepository(repo_id, public=public)
        database.call(write_edition, staged, release, members, held_back, progress)
        corrected = {other.name for other in database.call(list_releases) if other.corrected_by}
        # Recorded first: the commit can land although its reply is lost.
        unconfirmed, case_ids = Copy("hub", repository.address, name), [member.case_id for member in members]
        database.call(record_copy, unconfirmed, case_ids)
        revision = repository.upload(staged, name, corrected)
        with database.transaction() as connection:
            forget_copy(connection, unconfirmed)
            record_copy(connection, unconfirmed._replace(revision=revision), case_ids)
    return Published(
        name=name,
        cases=len(members),
        held_back=held_back,
        location=repository.address,
        revision=revision,
        private=repository.private,
    )
