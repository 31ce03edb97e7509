"""What a command that uses the database opens first."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from ..core.progress import Progress
from .console import show_progress

if TYPE_CHECKING:
    from ..core.settings import Settings
    from ..storage.database import Database


class Session(NamedTuple):
    settings: Settings
    database: Database
    progress: Progress


@contextmanager
def open_session() -> Iterator[Session]:
    from ..core.settings import load_settings
    from ..stages.releases.sweep import sweep
    from ..storage.database import open_database

    settings = load_settings()
    with open_database(settings) as database, show_progress() as progress:
        sweep(settings.home, database, progress)
        yield Session(settings, database, progress)
