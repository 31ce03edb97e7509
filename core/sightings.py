"""Models seen on the endpoints, and what each source says of them."""

from collections.abc import Mapping
from datetime import date, datetime

from .records import Record
from .settings.models import PriceTier

ENDPOINT, OPENROUTER, MODELS_DEV = "endpoint", "OpenRouter", "models.dev"
# These are taken together, from one source.
PRICES = ("input_price", "cached_input_price", "output_price", "price_tiers")


class Listing(Record):
    """What one source says of a model. Fields are named as in the model's settings."""

    cutoff: date | None = None
    released: date | None = None
    shutdown: date | None = None
    input_price: float | None = None
    cached_input_price: float | None = None
    output_price: float | None = None
    price_tiers: tuple[PriceTier, ...] = ()
    vendor: str | None = None
    open_weights: bool | None = None
    # Set when it is no chat model: router, embedding, audio, image or moderation.
    kind: str | None = None
    # From other hosts' entries, which often disagree with the maker's.
    second_hand: bool = False


class Sighting(Record):
    endpoint: str
    id: str
    # The endpoint's address when the model was last listed.
    address: str
    first_seen: datetime
    # False for what the first look at the endpoint found.
    is_new: bool
    # Whether the latest list still has it.
    listed: bool = True
    # The id that it stood for when it appeared.
    alias_of: str | None = None
    # By source, so that one being down changes nothing.
    listings: dict[str, Listing] = {}

    def by_trust(self) -> list[tuple[str, Listing]]:
        order = (ENDPOINT, MODELS_DEV, OPENROUTER)
        return sorted(self.listings.items(), key=lambda pair: (pair[1].second_hand, order.index(pair[0])))


# By the endpoint's name and the model's id.
Sightings = Mapping[tuple[str, str], Sighting]
