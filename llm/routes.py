"""From a model's name to where its calls go."""

import os
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit

from ..core.errors import BadInputError
from ..core.model_facts import UNWATCHED, known_model
from ..core.settings import FILE_NAME, Settings
from ..core.settings.models import DEFAULT_ENDPOINT, LOCAL, EndpointSettings, ModelSettings
from ..core.sightings import Sightings

# Stands for an id in the route to an endpoint's list.
EVERY_MODEL = "*"
_OPENAI_URL = "https://api.openai.com/v1"
_EMBEDDED = EndpointSettings(max_concurrency=2, timeout_seconds=1800, retries=1)
# OpenRouter otherwise routes to hosts that train on prompts, which would spoil fresh cases.
_PRIVATE_ROUTING = {"openrouter.ai": {"data_collection": "deny"}}


@dataclass(frozen=True)
class Route:
    name: str
    model: ModelSettings
    model_id: str
    endpoint_name: str
    endpoint: EndpointSettings
    # The address without any credential in it: fit for rows and messages.
    address: str
    base_url: str = field(default="", repr=False)
    key_variable: str | None = None
    extra_body: dict[str, Any] = field(default_factory=dict)
    # A name in the settings that this one may be a slip for.
    resembles: str | None = None

    @property
    def embedded(self) -> bool:
        return self.name == LOCAL

    def api_key(self) -> str:
        """Read only when a call is made, so that stored results need no key."""
        key = os.environ.get(self.key_variable or "", "").strip()
        if not key and (self.endpoint.api_key_env or self.address == _OPENAI_URL):
            hint = "" if self.endpoint.api_key_env else ", or OPENAI_BASE_URL for another endpoint"
            who = "The list" if self.model_id == EVERY_MODEL else f"The model {self.name}"
            raise BadInputError(
                f"{who} needs a key for {self.address}. Set {self.key_variable or 'api_key_env'}{hint}."
                f"{self._likely_meant()}"
            )
        if not (key.isascii() and key.isprintable()):
            raise BadInputError(f"{self.key_variable} holds characters that no key has. Copy it again.")
        return key

    def explain_not_served(self) -> str:
        bare = "" if urlsplit(self.address).path else " Most addresses end in /v1."
        return f"{self.address} does not serve the model {self.model_id}.{bare}{self._likely_meant()}"

    def explain_not_listed(self) -> str:
        return (
            f"Neither the settings nor {self.address} list the model {self.name}, so it is sent nothing."
            f'{self._likely_meant()} If not, add the line [models."{self.name}"] to {FILE_NAME}.'
        )

    def _likely_meant(self) -> str:
        return f" Did you mean {self.resembles}?" if self.resembles else ""


def endpoint_names(settings: Settings) -> list[str]:
    """Those that have been given an address or a key. A table that only tunes the default one is neither."""
    names = [
        name for name, endpoint in settings.endpoints.items() if endpoint.base_url or endpoint.api_key_env
    ]
    if any(os.environ.get(name, "").strip() for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL")):
        names.append(DEFAULT_ENDPOINT)
    return list(dict.fromkeys(names))


def has_endpoint(settings: Settings) -> bool:
    return bool(endpoint_names(settings) or settings.endpoints)


def default_agent_model(settings: Settings) -> str:
    if settings.model:
        return settings.model
    if has_endpoint(settings):
        raise BadInputError(
            "An endpoint is configured, but no model is named. "
            "Set LIVEMEDBENCH_MODEL, or `model` in the settings, "
            f"to one of its models, or to `{LOCAL}` for the embedded one."
        )
    return LOCAL


def find_route(settings: Settings, name: str, sightings: Sightings = UNWATCHED) -> Route:
    if not name.strip():
        raise BadInputError("The model's name is empty.")
    model, _, sighting = known_model(settings, name, sightings)
    if name == LOCAL:
        fixed = {"input_price": 0, "output_price": 0, "price_tiers": (), "reasons": False}
        model = model.model_copy(update=fixed | {"revision": settings.embedded.quantization or "whole"})
        return Route(name, model, settings.embedded.weights, "", _EMBEDDED, "embedded")
    endpoint = settings.endpoints.get(model.endpoint) or EndpointSettings()
    base_url, key_variable = endpoint.base_url, endpoint.api_key_env
    if model.endpoint == DEFAULT_ENDPOINT:
        base_url = os.environ.get("OPENAI_BASE_URL", "").strip() or base_url or _OPENAI_URL
        key_variable = key_variable or "OPENAI_API_KEY"
    if not base_url:
        raise BadInputError(f"The model {name} needs a table [endpoints.{model.endpoint}] with a base_url.")
    base_url, address, host = _read_address(base_url, model.endpoint)
    if sighting and sighting.address != address:
        # The prices are another server's.
        return find_route(settings, name)
    extra_body = endpoint.extra_body | model.extra_body
    if host in _PRIVATE_ROUTING:
        extra_body["provider"] = _PRIVATE_ROUTING[host] | extra_body.get("provider", {})
    if taken := sorted(extra_body.keys() & {"model", "messages", "stream", "n"}):
        raise BadInputError(f"The extra_body of the model {name} may not set {', '.join(taken)}.")
    if model.effort:
        extra_body["reasoning_effort"] = model.effort
    model_id = model.id or name
    # A table, `@ENDPOINT` or the watch's sighting shows that the name is meant.
    meant = None if name in settings.models or model_id != name or sighting else _closest(settings, name)
    return Route(
        name, model, model_id, model.endpoint, endpoint, address, base_url, key_variable, extra_body, meant
    )


def _closest(settings: Settings, name: str) -> str | None:
    known = {one.casefold(): one for one in (LOCAL, *settings.models)}
    return next((known[one] for one in get_close_matches(name.casefold(), known, 1, 0.75)), None)


def _read_address(written: str, endpoint_name: str) -> tuple[str, str, str]:
    """The URL to call, the same without credentials, and its host."""
    try:
        url = urlsplit(written.strip())
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError
    except ValueError:
        setting = "OPENAI_BASE_URL" if endpoint_name == DEFAULT_ENDPOINT else f"{endpoint_name}'s base_url"
        raise BadInputError(f"{setting} must be an address such as {_OPENAI_URL}.") from None
    host = url.hostname
    url = url._replace(path=url.path.rstrip("/").removesuffix("/chat/completions"), fragment="")
    return url.geturl(), f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}{url.path}", host
