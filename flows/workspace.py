"""What a flow opens for itself, since Prefect stores every parameter."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..core.progress import SILENT, Progress
from ..core.settings import Settings, load_settings
from ..stages.releases.sweep import sweep
from ..storage.database import Database, open_database

# Set by a caller who runs flows in its own process and wants to watch them.
watcher: ContextVar[Progress] = ContextVar("watcher", default=SILENT)


@contextmanager
def workspace() -> Iterator[tuple[Settings, Database, Progress]]:
    settings = load_settings()
    with open_database(settings) as database:
        sweep(settings.home, database, watcher.get())
        yield settings, database, watcher.get()
