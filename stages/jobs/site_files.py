"""The leaderboard and the scheduled releases as files beside the site, made from the database alone."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from ...core.background import repeating
from ...core.days import today
from ...core.logs import log_event
from ...core.releases import Release
from ...core.settings import Settings, load_settings, settings_stamp
from ...publish.release.folder import remove_release
from ...publish.release.layout import file_names
from ...storage.activity import last_evaluated_at
from ...storage.database import Database
from ...storage.jobs import scheduled_releases
from ...storage.releases import list_releases
from ...storage.studies import list_studies
from ..releases.cut import cut_release, release_folder
from ..report import write_report


def keeping_site_files(settings: Settings, database: Database) -> AbstractContextManager[None]:
    """Rewrite them in a thread when results, releases, studies or settings change, and daily for the rest."""
    shown = None

    def keep() -> float:
        nonlocal shown
        # /healthz reports that the database is down.
        with suppress(OperationalError):
            shown = _refresh(settings.home, database, shown)
        return settings.schedule.poll_seconds

    return repeating("site files", keep, first_pause=settings.schedule.poll_seconds)


def site_state(connection: Connection) -> tuple[datetime | None, list[Release], set[str], list[int]]:
    """All in the database that the files depend on."""
    closed = [study.id for study in list_studies(connection) if study.closed_at]
    return last_evaluated_at(connection), list_releases(connection), scheduled_releases(connection), closed


def _refresh(home: Path, database: Database, shown: object) -> object:
    evaluated_at, releases, scheduled, _ = stored = database.call(site_state)
    if (state := (stored, settings_stamp(home), today())) != shown:
        for release in releases:
            if release.name.partition(".")[0] in scheduled:
                _write(release.name, partial(_place_release, home, database, release))
        if evaluated_at:
            _write("leaderboard", lambda: write_report(load_settings(home), database, home / "leaderboard"))
    return state


def _place_release(home: Path, database: Database, release: Release) -> None:
    folder = release_folder(home, release.name)
    if release.corrected_by:
        # Also if the data folder has moved since its copies were recorded.
        remove_release(folder, release.name)
    elif not (folder / file_names(release.name).manifest).exists():
        cut_release(load_settings(home), database, release.name, folder)


def _write(name: str, write: Callable[[], object]) -> None:
    try:
        write()
    except OperationalError:
        raise
    except Exception as error:
        log_event("files_not_written", logging.ERROR, error, files=name)
