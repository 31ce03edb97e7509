"""The one way to call a model. Launch as many calls as there is work: the client paces them."""

import asyncio
import math
import secrets
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Self
from weakref import WeakValueDictionary

from pydantic import BaseModel

from ..core.calls import Ledger
from ..core.errors import BadInputError, LiveMedBenchError
from ..core.model_ids import is_among
from ..core.progress import SILENT, Progress
from ..core.settings import Settings
from .batches import MOST_REQUESTS
from .budget import Budget
from .calls import EmbargoError, EndpointError, Identity, OutageError, Reply, Request
from .conversation import Conversation
from .costs import Usage, total
from .delivery import Courier
from .embargo import explain_refusal, last_free_day, standing
from .endpoint import Endpoint
from .journal import Journal
from .model import Model
from .routes import find_route

_TRIAL = Request("check", "1", [{"role": "user", "content": "Reply with OK."}], max_tokens=16)
_REFRESH_SECONDS = 60


class ModelClient:
    """`unattended` puts the monthly cap in force. `max_cost` caps all runs of one `run_name` together."""

    def __init__(
        self,
        settings: Settings,
        ledger: Ledger,
        progress: Progress = SILENT,
        *,
        unattended: bool = False,
        max_cost: float | None = None,
        run_name: str | None = None,
        batch: bool = False,
    ) -> None:
        if max_cost is not None and not 0 <= max_cost < math.inf:
            raise BadInputError("A spending cap is a number of dollars, 0 or more.")
        self._settings, self._ledger, self._progress, self._batch = settings, ledger, progress, batch
        monthly = settings.budget.monthly_dollars if unattended else None
        self._budget = Budget(ledger, monthly, max_cost, run_name or secrets.token_hex(8))
        self._exits = AsyncExitStack()
        self._endpoints: dict[str, Endpoint] = {}
        self._models: dict[str, Model] = {}
        self._turns = WeakValueDictionary[str, asyncio.Lock]()
        # This run's, by role.
        self.usage: dict[str, Usage] = {}

    async def __aenter__(self) -> Self:
        self._journal = Journal(self._ledger, await self._ledger.notes())
        self._sightings = await self._ledger.sightings()
        self._courier = Courier(self._journal, self._budget, self._progress)
        return self

    async def __aexit__(self, *_: object) -> None:
        async with self._exits:
            trials = [one for m in self._models.values() for one in (m.trial, m.name_check) if one]
            for trial in trials:
                trial.cancel()
            for endpoint in self._endpoints.values():
                endpoint.pacer.stop(EndpointError("The run has ended."))
            await asyncio.gather(*trials, return_exceptions=True)
            await self._courier.close()

    async def chat(self, model: str, request: Request) -> Reply[None]:
        return await self._call(self._converse(model, request))

    async def ask[Shape: BaseModel](
        self, model: str, request: Request, shape: type[Shape], check: Callable[[Shape], None] | None = None
    ) -> Reply[Shape]:
        """`check` raises ValueError for a reply to be asked for again; the model is shown the message."""
        return await self._call(self._converse(model, request, shape, check))

    async def check(self, model: str) -> None:
        """Raise `EndpointError` unless the model answers a tiny request now."""
        reply = await replace(self._converse(model, _TRIAL), is_trial=True).hold(self._courier)
        if reply.outcome == "failed":
            address = self._model(model).route.address
            raise OutageError(f"The model {model} is not answering at {address}. ({reply.problem})")

    async def refresh_identity(self, model: str) -> None:
        """Ask which weights answer today, since a run whose results are all stored would never find out."""
        found = self._model(model)
        if not found.may_have_moved or found.batched or found.route.embedded or found.stopped:
            return
        try:
            async with asyncio.timeout(_REFRESH_SECONDS):
                await self.check(model)
        except LiveMedBenchError, TimeoutError:
            self._progress.note(f"{model} cannot be asked now. Stored results are of {found.served_by}.")

    def identity(self, model: str) -> Identity:
        """From now on, a reply from other weights raises `ModelChangedError`."""
        found = self._model(model)
        found.promised = found.identity
        return found.identity

    def keep_embargo(self, model: str, posted_at: datetime | None) -> None:
        """Raise `EmbargoError` unless a case posted then may go to the model. Every call checks this too."""
        if posted_at and posted_at.astimezone(UTC).date() > last_free_day(self._settings):
            route = self._model(model).route
            if standing(route) in ("unmarked", "trains"):
                raise EmbargoError(explain_refusal(self._settings, route))

    def capacity(self, model: str) -> int:
        """How many calls at once the model's endpoint is believed to take."""
        found = self._model(model)
        return MOST_REQUESTS if found.batched else found.endpoint.pacer.capacity

    def estimate(self, model: str, *calls: tuple[int, int]) -> float | None:
        """What calls with these tokens in and out would cost. None if the model has no known price."""
        found = self._model(model)
        return None if found.cost(0, 0) is None else sum(found.cost(*call) or 0 for call in calls)

    def _model(self, name: str) -> Model:
        if name not in self._models:
            route = find_route(self._settings, name, self._sightings)
            if route.endpoint_name not in self._endpoints:
                self._endpoints[route.endpoint_name] = Endpoint(
                    route, self._settings, self._progress, self._exits
                )
            batched = self._batch and not route.embedded
            model = Model(route, self._endpoints[route.endpoint_name], self._journal.notes, batched=batched)
            if route.model.retired:
                model.stopped = EndpointError(f"The model {name} is marked as retired, so it is not called.")
            self._models[name] = model
        return self._models[name]

    def _converse(
        self,
        model: str,
        request: Request,
        shape: type[BaseModel] | None = None,
        check: Callable[[Any], None] | None = None,
    ) -> Conversation:
        def count(usage: Usage) -> None:
            self.usage[request.role] = total([self.usage.get(request.role, Usage()), usage])

        return Conversation(self._model(model), request, shape, check, count)

    async def _call(self, conversation: Conversation) -> Reply[Any]:
        key, model, request = conversation.key, conversation.model, conversation.request
        # Of two identical calls at once, the second waits and finds the first one's reply.
        async with self._turns.setdefault(key, asyncio.Lock()):
            stored = await self._journal.find(key)
            # Another call may have shown meanwhile that the id has new weights.
            model.keep_promise()
            if stored and key == conversation.key and (reply := conversation.replay(stored)):
                conversation.count(Usage(reused=1))
                return reply
            undated = None if request.thread_id is None else datetime.now(UTC)
            self.keep_embargo(model.route.name, request.posted_at or undated)
            if model.route.resembles:
                model.name_check = model.name_check or asyncio.create_task(self._rule_out_slip(model))
                await asyncio.shield(model.name_check)
            reply = await conversation.hold(self._courier)
        if reply.outcome == "failed" and not model.batched and model.last_served < conversation.sent_at:
            await self._rule_out_outage(model)
        return reply

    async def _rule_out_slip(self, model: Model) -> None:
        """A mistyped name would take its text to the default endpoint, and some answer to any name."""
        route = model.route
        if listed := await model.endpoint.listed_ids():
            if not is_among(route.model_id, listed):
                model.stopped = EndpointError(route.explain_not_listed())
        elif not model.batched:
            await self.check(route.name)

    async def _rule_out_outage(self, model: Model) -> None:
        """A failure is one request's own only if the model still answers something."""

        async def trial() -> None:
            try:
                await self.check(model.route.name)
            except OutageError as outage:
                model.stopped = outage
            except EndpointError:
                pass  # The next call meets it too.

        if not model.trial or model.trial.done():
            model.trial = asyncio.create_task(trial())
        await asyncio.shield(model.trial)
        model.raise_if_stopped()
