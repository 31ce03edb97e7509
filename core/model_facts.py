"""What is known of a model: its settings, over what the watch has found."""

from datetime import date
from typing import Any, Literal, NamedTuple

from .model_ids import names_web_search, snapshot_date
from .records import Record
from .settings import Settings
from .settings.evaluation import PAPER_JUDGE
from .settings.models import DEFAULT_ENDPOINT, EndpointSettings, ModelSettings
from .sightings import PRICES, Sighting, Sightings

SETTINGS = "settings"
SEARCHES_WEB = "It searches the web, where it could find the physician's reply."
UNWATCHED: Sightings = {}
_SEARCH_FIELDS = ("web_search_options", "search_parameters", "enable_search")


class KnownModel(NamedTuple):
    # With `endpoint`, `id` and `searches_web` always set.
    model: ModelSettings
    # Where each of cutoff, released, shutdown and price came from.
    origins: dict[str, str]
    sighting: Sighting | None


class ModelFacts(Record):
    """What a leaderboard says of a model besides its scores."""

    # The last day whose cases the model may have seen.
    cutoff: date | None = None
    cutoff_basis: Literal["disclosed", "release_date"] | None = None
    vendor: str | None = None
    open_weights: bool | None = None
    medical: bool = False
    searches_web: bool = False
    retired: bool = False
    cutoff_origin: str | None = None
    released: date | None = None
    released_origin: str | None = None


def locate(settings: Settings, name: str) -> tuple[str, str]:
    """The endpoint and id behind a name, which is a table's, an id, or ID@ENDPOINT."""
    table = settings.models.get(name) or ModelSettings()
    model_id, _, endpoint = name.rpartition("@")
    if not model_id or (endpoint != DEFAULT_ENDPOINT and endpoint not in settings.endpoints):
        model_id, endpoint = name, DEFAULT_ENDPOINT
    return table.endpoint if "endpoint" in table.model_fields_set else endpoint, table.id or model_id


def known_model(settings: Settings, name: str, sightings: Sightings = UNWATCHED) -> KnownModel:
    """The one place where calls, the cap and reports learn about a model."""
    table = settings.models.get(name) or ModelSettings()
    endpoint, model_id = locate(settings, name)
    sighting = sightings.get((endpoint, model_id))
    listings = sighting.by_trust() if sighting else []
    found: dict[str, Any] = {"endpoint": endpoint, "id": model_id}
    origins: dict[str, str] = {}
    for field in ("cutoff", "released", "shutdown", "vendor", "open_weights", "input_price"):
        said = [pair for pair in [(SETTINGS, table), *listings] if getattr(pair[1], field) is not None]
        if not said:
            continue
        origin, source = said[0]
        if field == "cutoff" and origin != SETTINGS:
            # Too early a cutoff would count cases that the model has seen as fresh.
            trusted = [pair for pair in listings if pair[1].cutoff and not pair[1].second_hand]
            origin, source = max(trusted or said, key=lambda pair: pair[1].cutoff or date.min)
        origins["price" if field == "input_price" else field] = origin
        found |= {one: getattr(source, one) for one in (PRICES if field == "input_price" else [field])}
    found |= {one: getattr(table, one) for one in PRICES if getattr(table, one) not in (None, ())}
    if sighting and "released" not in found and (dated := snapshot_date(model_id)):
        found["released"], origins["released"] = dated, "its id"
    if table.searches_web is None:
        body = (settings.endpoints.get(endpoint) or EndpointSettings()).extra_body | table.extra_body
        found["searches_web"] = names_web_search(model_id) or _asks_for_search(body)
    return KnownModel(table.model_copy(update=found), origins, sighting)


def _asks_for_search(body: dict[str, Any]) -> bool:
    switched_on = any(body.get(field, False) not in (False, {"mode": "off"}) for field in _SEARCH_FIELDS)
    tools = str([body.get("plugins"), body.get("tools")])
    return switched_on or any(word in tools for word in ("'web'", "web_search", "google_search"))


def model_facts(settings: Settings, name: str, sightings: Sightings = UNWATCHED) -> ModelFacts:
    known, origins, _ = known_model(settings, name, sightings)
    return ModelFacts(
        cutoff=known.cutoff or known.released,
        cutoff_basis="disclosed" if known.cutoff else "release_date" if known.released else None,
        cutoff_origin=origins.get("cutoff") or origins.get("released"),
        released_origin=origins.get("released"),
        vendor=known.vendor or ("OpenAI" if name == PAPER_JUDGE else None),
        **known.model_dump(include={"released", "open_weights", "medical", "searches_web", "retired"}),
    )
