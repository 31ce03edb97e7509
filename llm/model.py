"""One model: who it is, what has been learnt about it, and whether it can still be called."""

import asyncio
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from ..core.days import today
from ..core.records import digest
from .calls import EndpointError, Identity, ModelChangedError
from .costs import BATCH_DISCOUNT, price
from .cuts import CutFinder
from .dialect import Dialect
from .endpoint import Endpoint
from .routes import Route


def last_identity(route: Route, notes: Mapping[str, Any]) -> Identity:
    """Who answered when the model was last called, by the ledger's notes."""
    note = notes.get(_note_name(route), {})
    return _identify(route, note.get("first_seen", ""), note.get("served_by", ""))


def _options(route: Route) -> str:
    return digest(route.extra_body)[:8] if route.extra_body else ""


def _note_name(route: Route) -> str:
    return f"model {route.address} {route.model_id} {route.model.revision or ''} {_options(route)}"


def _identify(route: Route, first_seen: str, served_by: str) -> Identity:
    # The first weights seen add nothing, so an identity is the same before and after the first reply.
    moved_to = served_by if served_by != first_seen else ""
    revision = "+".join(filter(None, [route.model.revision, moved_to, _options(route)]))
    return Identity(route.address, route.model_id, revision)


class Model:
    def __init__(self, route: Route, endpoint: Endpoint, notes: dict[str, Any], *, batched: bool) -> None:
        self.route, self.endpoint, self.batched = route, endpoint, batched
        self.stopped: EndpointError | None = None
        # When the endpoint last showed that it serves this model, and the trial call that is asking.
        self.last_served = float("-inf")
        self.trial: asyncio.Task[None] | None = None
        # Finds out, once, whether a name that resembles another is a real one.
        self.name_check: asyncio.Task[None] | None = None
        # The identity that a caller is filing results under.
        self.promised: Identity | None = None
        # Calls in a row whose reply had the right shape only once the prompt showed the schema.
        self.cured_by_schema = 0
        self.cuts = CutFinder()

        self._stored = notes.get(_note_name(route), {})
        self._first_seen: str = self._stored.get("first_seen", "")
        self.served_by: str = self._stored.get("served_by", "")
        self._named_on: str = self._stored.get("named_on", "")
        self.identity = last_identity(route, notes)
        # Providers lift their restrictions too, so each month the dialect is learnt afresh.
        self._month = f"{datetime.now(UTC):%Y-%m}"
        current = self._stored.get("month") == self._month
        self.dialect = Dialect(**self._stored["dialect"]) if current else Dialect()

    def saw(self, served_by: str) -> None:
        """Follow the name in replies, unless settings state the revision."""
        if not served_by or self.route.model.revision:
            return
        self._named_on = today().isoformat()
        if served_by != self.served_by:
            self._first_seen, self.served_by = self._first_seen or served_by, served_by
            self.identity = _identify(self.route, self._first_seen, served_by)

    @property
    def may_have_moved(self) -> bool:
        """Whether the last reply that named its weights came before today."""
        return "" < self._named_on < today().isoformat()

    def unsaved_notes(self) -> dict[str, Any]:
        note = {
            "first_seen": self._first_seen,
            "served_by": self.served_by,
            "named_on": self._named_on,
            "month": self._month,
            "dialect": self.dialect._asdict(),
        }
        if note == self._stored:
            return {}
        self._stored = note
        return {_note_name(self.route): note}

    @property
    def reasons(self) -> bool:
        stated = self.route.model.reasons
        if stated is None:
            return self.dialect.reasons or self.route.model.effort not in (None, "none")
        return stated

    def raise_if_stopped(self) -> None:
        if self.stopped:
            # Thousands of calls may raise this one error, and each would lengthen its traceback.
            raise self.stopped.with_traceback(None)

    def keep_promise(self) -> None:
        if self.promised and self.promised != self.identity:
            name = self.route.name
            raise ModelChangedError(
                f"The model {name} is now served by {self.served_by}, so its earlier results are not reused. "
                f'If the name in its replies means nothing, set revision in [models."{name}"].'
            )

    def cost(
        self, input_tokens: int, output_tokens: int, cached: int = 0, cache_writes: int = 0
    ) -> float | None:
        full = price(self.route.model, input_tokens, output_tokens, cached, cache_writes)
        return full and full * (BATCH_DISCOUNT if self.batched else 1)
