"""One endpoint as the client uses it: a connection opened on first use, and a pace shared by its models."""

import asyncio
import json
from contextlib import AsyncExitStack, suppress
from functools import cache
from typing import TYPE_CHECKING

from ..core.errors import LiveMedBenchError
from ..core.interpreter import collector_paused
from ..core.model_lists import entries_in
from ..core.progress import Progress
from ..core.settings import Settings
from ..core.settings.models import DEFAULT_ENDPOINT
from .calls import EndpointError
from .pacing import Pacer, Slot
from .replies import HttpReply, Trouble
from .routes import Route

if TYPE_CHECKING:
    from .transport import Transport

_LIST_SECONDS = 10


@cache
def _import_transport() -> type[Transport]:
    with collector_paused(lasting=True):
        from .transport import Transport
    return Transport


class Endpoint:
    def __init__(self, route: Route, settings: Settings, progress: Progress, exits: AsyncExitStack) -> None:
        self.address = route.address
        self.pacer = Pacer(route.endpoint.max_concurrency)
        self._route, self._settings, self._progress, self._exits = route, settings, progress, exits
        self._transport: Transport | None = None
        self._opening = asyncio.Lock()
        self._failure: LiveMedBenchError | None = None

    async def connect(self) -> Transport:
        """Nothing is imported or loaded until a call needs it, so a rerun from the ledger starts at once."""
        if not self._transport:
            async with self._opening:
                if self._failure:
                    raise self._failure
                try:
                    self._transport = self._transport or await self._open()
                except LiveMedBenchError as error:
                    self._failure = error
                    raise
        return self._transport

    async def _open(self) -> Transport:
        if self._route.embedded:
            from .embedded import embedded_endpoint

            running = embedded_endpoint(self._settings.embedded, self._progress)
            address = await self._exits.enter_async_context(running)
            base_url, api_key = address.base_url, address.api_key
        else:
            base_url, api_key = self._route.base_url, self._route.api_key()
        is_default = self._route.endpoint_name == DEFAULT_ENDPOINT
        transport = _import_transport()(base_url, api_key, is_default=is_default)
        self._exits.push_async_callback(transport.close)
        return transport

    async def complete(self, slot: Slot, body: bytes) -> HttpReply:
        transport = await self.connect()
        loop, patience = asyncio.get_running_loop(), self._route.endpoint.timeout_seconds

        def watch() -> None:
            nonlocal timer
            if (left := patience - self.pacer.seconds_stalled(slot)) > 0:
                timer = loop.call_later(left, watch)
            else:
                deadline.reschedule(loop.time())

        timer = loop.call_later(patience, watch)
        try:
            async with asyncio.timeout(None) as deadline:
                return await transport.complete(body)
        except TimeoutError:
            return HttpReply(0, f"no reply in {patience:g} seconds", maybe_billed=True)
        finally:
            timer.cancel()

    async def listed_ids(self) -> list[str]:
        """Empty unless the endpoint gives its whole list at once."""
        transport = await self.connect()
        with suppress(TimeoutError, ValueError, RecursionError, LiveMedBenchError):
            async with asyncio.timeout(_LIST_SECONDS):
                reply = await transport.send("get", "/models")
            page = json.loads(reply.text)
            if reply.status == 200 and not (isinstance(page, dict) and page.get("has_more")):
                return list(entries_in(page))
        return []

    def fatal(self, trouble: Trouble) -> EndpointError | None:
        """The error for trouble that no retry can cure."""
        route = self._route
        if trouble.kind == "bad_key":
            setting = route.key_variable or f"api_key_env in [endpoints.{route.endpoint_name}]"
            return EndpointError(f"{self.address} refused the key. Check {setting}. ({trouble.message})")
        if trouble.kind == "no_quota":
            return EndpointError(f"The quota or credit at {self.address} is spent. ({trouble.message})")
        return None
