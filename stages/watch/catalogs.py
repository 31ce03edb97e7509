"""Reading dates and prices from OpenRouter, models.dev and the endpoints' own lists."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from ...core.errors import BadInputError, UnavailableError
from ...core.model_ids import catalog_key, snapshot_date, undated
from ...core.model_lists import entries_in
from ...core.selection import parse_period
from ...core.sightings import PRICES, Listing
from .prices import models_dev_prices, openrouter_prices

# Those providers on models.dev that serve only models of their own.
_MAKERS = {
    *("openai", "anthropic", "google", "xai", "mistral", "cohere", "deepseek", "perplexity"),
    *("alibaba", "moonshotai", "zai", "minimax"),
}
# models.dev gives no address for a provider that has its own SDK.
_ADDRESSES = {
    "openai": "https://api.openai.com",
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com/v1beta/openai",
    "xai": "https://api.x.ai",
    "mistral": "https://api.mistral.ai",
    "groq": "https://api.groq.com/openai",
    "togetherai": "https://api.together.xyz",
    "deepinfra": "https://api.deepinfra.com/v1/openai",
    "cerebras": "https://api.cerebras.ai",
}
# By an output other than text, or by the `type` in Together's list.
_KINDS = {
    **dict.fromkeys(("image", "video"), "image"),
    **dict.fromkeys(("audio", "speech", "transcribe", "transcription"), "audio"),
    **dict.fromkeys(("embedding", "embeddings", "rerank"), "embedding"),
    "moderation": "moderation",
}
# A snapshot can be dated some weeks before its announcement.
_SAME_RELEASE_DAYS = 31


class _Offer(NamedTuple):
    """One host's entry for a model."""

    address: str
    is_trusted: bool
    listing: Listing


class Catalog:
    def __init__(self, offers: Sequence[tuple[str, _Offer]]) -> None:
        if not offers:
            raise UnavailableError("it lists no model")
        self._offers: defaultdict[str, list[_Offer]] = defaultdict(list)
        for model_id, offer in offers:
            self._offers[catalog_key(model_id)].append(offer)

    def find(self, address: str, model_id: str) -> Listing | None:
        exact = self._best(address, model_id)
        if exact and not exact.second_hand:
            return exact
        family = self._best(address, undated(model_id))
        if not family or (exact and family.second_hand):
            return exact
        dated = snapshot_date(model_id)
        if dated and family.released and abs(dated - family.released).days <= _SAME_RELEASE_DAYS:
            return family
        # A later snapshot under an old name may know more, so only the price carries over.
        return exact or family.model_copy(update={"cutoff": None, "released": None})

    def _best(self, address: str, model_id: str) -> Listing | None:
        if not (offers := self._offers.get(catalog_key(model_id))):
            return None
        here = [offer.listing for offer in offers if _bare(offer.address) == _bare(address)]
        trusted = [offer.listing for offer in offers if offer.is_trusted] + here
        every = [offer.listing for offer in offers]
        dating = trusted or every
        # Another host's price of 0 is a subscription or a trial, and would switch the cap off.
        priced = (
            [one for one in here if one.output_price is not None]
            or [one for one in trusted if one.output_price]
            or [one for one in every if one.output_price]
        )
        dearest = max(priced, key=lambda one: (one.output_price, one.input_price), default=Listing())
        return dating[0].model_copy(
            update={
                "cutoff": max(filter(None, (one.cutoff for one in dating)), default=None),
                "released": max(filter(None, (one.released for one in dating)), default=None),
                "second_hand": not trusted,
                **{name: getattr(dearest, name) for name in PRICES},
            }
        )


def _bare(address: str) -> str:
    return address.rstrip("/").removesuffix("/v1")


def endpoint_listing(entry: Mapping[str, Any]) -> Listing:
    """Its `created` is left out: several servers fill it with the present time."""
    architecture, pricing = _table(entry.get("architecture")), _table(entry.get("pricing"))
    is_router = architecture.get("tokenizer") == "Router" or pricing.get("prompt") == "-1"
    return Listing(
        cutoff=_day(entry.get("knowledge_cutoff")),
        shutdown=_day(entry.get("shutdown_date") or entry.get("expiration_date")),
        kind="router" if is_router else _kind(architecture.get("output_modalities") or [entry.get("type")]),
        # Only in OpenRouter's format are they known to be dollars a token.
        **openrouter_prices(pricing if architecture else {}),
    )


def read_openrouter(reply: Any) -> Catalog:
    offers = []
    for model_id, entry in entries_in(reply).items():
        vendor, colon, _ = _text(entry.get("name")).partition(": ")
        more = {
            # Here it is the day on which OpenRouter began to serve the model.
            "released": _day(entry.get("created")),
            "vendor": vendor if colon else None,
            "open_weights": True if entry.get("hugging_face_id") else None,
            # That is OpenRouter's own, and says nothing of other hosts.
            "shutdown": None,
        }
        offer = _Offer("", True, endpoint_listing(entry).model_copy(update=more))
        offers += [(name, offer) for name in {model_id, _text(entry.get("canonical_slug"))} if name]
    return Catalog(offers)


def read_models_dev(reply: Any) -> Catalog:
    offers = []
    for name, provider in _table(reply).items():
        provider, is_maker = _table(provider), name in _MAKERS
        address = _text(provider.get("api")) or _ADDRESSES.get(name, "")
        for model_id, entry in _table(provider.get("models")).items():
            entry = _table(entry)
            listing = Listing(
                cutoff=_day(entry.get("knowledge")),
                released=_day(entry.get("release_date")),
                vendor=(_text(provider.get("name")) or None) if is_maker else None,
                open_weights=weights if isinstance(weights := entry.get("open_weights"), bool) else None,
                kind=_kind(_table(entry.get("modalities")).get("output")),
                **models_dev_prices(_table(entry.get("cost"))),
            )
            offers.append((model_id, _Offer(address, is_maker, listing)))
    return Catalog(offers)


# A field of the wrong shape counts as absent, so that one odd entry does not cost the whole catalogue.
def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    return value[:200] if isinstance(value, str) and value.isprintable() else ""


def _kind(outputs: Any) -> str | None:
    return next(filter(None, map(_KINDS.get, map(str, outputs))), None) if isinstance(outputs, list) else None


def _day(value: Any) -> date | None:
    """A month means its last day."""
    try:
        is_timestamp = isinstance(value, int | float)
        day = datetime.fromtimestamp(value, UTC).date() if is_timestamp else parse_period(_text(value))[1]
    except BadInputError, ValueError, OverflowError, OSError:
        return None
    # A placeholder such as 1970-01-01 would make every case look fresh.
    return day if day.year >= 2015 else None
