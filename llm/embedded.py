"""Reaching the embedded model: one server process, shared by every command that this user runs."""

import asyncio
import fcntl
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO

import platformdirs
from pydantic import Field

from ..core.drafts import replacing
from ..core.progress import Progress
from ..core.records import Record, digest
from ..core.settings.embedded import EmbeddedSettings
from .calls import EndpointError

_DOWNLOAD = "Downloading the embedded model (MB)"
_LOAD = "Loading the embedded model"


class Address(Record):
    base_url: str
    api_key: str = Field(repr=False)


class ServerState(Record):
    downloaded_mb: int = 0
    total_mb: int = 0
    loading: bool = False
    address: Address | None = None
    problem: str | None = None


class Rendezvous:
    """The files through which commands and the server find each other. Its locks die with their holders."""

    def __init__(self, settings: EmbeddedSettings) -> None:
        name = digest([settings.weights, settings.quantization])[:16]
        self.folder = platformdirs.user_cache_path("livemedbench") / f"embedded-{name}"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Held exclusively by the server.
        self.server_lock = self.folder / "server.lock"
        # Shared by the commands that use the server; it exits only when it can take this alone.
        self.users_lock = self.folder / "users.lock"
        self.log = self.folder / "log"
        self._state = self.folder / "state.json"

    def publish(self, state: ServerState) -> None:
        with replacing(self._state) as file:
            file.write(state.model_dump_json().encode())

    def state(self) -> ServerState:
        try:
            return ServerState.model_validate_json(self._state.read_bytes())
        except FileNotFoundError:
            return ServerState()


def try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@asynccontextmanager
async def embedded_endpoint(settings: EmbeddedSettings, progress: Progress) -> AsyncIterator[Address]:
    """Start the server unless it is running, and keep it up until the block ends."""
    rendezvous = Rendezvous(settings)
    with rendezvous.users_lock.open("a") as users:
        while not try_lock(users, fcntl.LOCK_SH):
            await asyncio.sleep(0.1)
        yield await _wait_for_address(settings, rendezvous, progress)


async def _wait_for_address(
    settings: EmbeddedSettings, rendezvous: Rendezvous, progress: Progress
) -> Address:
    server: subprocess.Popen[bytes] | None = None
    while True:
        if server is None:
            server = _start_unless_running(settings, rendezvous)
            if server:
                progress.note(f"Starting the embedded model, {settings.weights}. First use downloads it.")
        elif server.poll() is not None:
            cause = rendezvous.state().problem or f"see {rendezvous.log}"
            raise EndpointError(f"The embedded model {settings.weights} did not start: {cause}")
        state = rendezvous.state()
        if state.address:
            progress.finish(_LOAD)
            return state.address
        if state.loading:
            progress.finish(_DOWNLOAD)
            progress.start(_LOAD)
        elif state.total_mb:
            progress.start(_DOWNLOAD, state.total_mb, state.downloaded_mb)
        await asyncio.sleep(0.2)


def _start_unless_running(
    settings: EmbeddedSettings, rendezvous: Rendezvous
) -> subprocess.Popen[bytes] | None:
    with rendezvous.server_lock.open("a") as lock:
        if not try_lock(lock, fcntl.LOCK_EX):
            return None
        rendezvous.publish(ServerState())
        with rendezvous.log.open("w") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.embedded_server", settings.model_dump_json()],
                # The server inherits the lock, so no second copy can start in between.
                pass_fds=[lock.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
