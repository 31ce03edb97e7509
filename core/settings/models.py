"""Endpoints, the models behind them, and spending."""

import re
from datetime import date
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ..days import last_day_of
from .section import Section

LOCAL = "local"
# The endpoint that OPENAI_BASE_URL and OPENAI_API_KEY describe.
DEFAULT_ENDPOINT = "default"


def _month_as_its_last_day(written: Any) -> Any:
    if isinstance(written, int | float):
        raise ValueError('write a date, such as 2025-04-14 or "2025-04"')
    if isinstance(written, str) and (found := re.fullmatch(r"(\d{4})-(0?[1-9]|1[0-2])", written.strip())):
        year, month = int(found[1]), int(found[2])
        return last_day_of(year, month)
    if isinstance(written, str) and written.strip().isdigit():
        raise ValueError('a year is too vague; write a month, such as "2025-04"')
    return written


DayOrMonth = Annotated[date, BeforeValidator(_month_as_its_last_day)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class PriceTier(NamedTuple):
    """What a whole call costs once its prompt is longer than `above_tokens`."""

    above_tokens: NonNegativeInt
    input_price: Dollars
    output_price: Dollars
    cached_input_price: Dollars | None = None


class EndpointSettings(Section):
    """An OpenAI-compatible endpoint. `[endpoints.default]` tunes the one that OPENAI_BASE_URL names."""

    base_url: str | None = None
    """Its address, such as https://api.deepseek.com/v1."""
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The name of the environment variable that holds its key. Without one, no key is sent."""
    max_concurrency: PositiveInt = 256
    """The most calls at once. Below this, the endpoint's own limit is found from its replies."""
    timeout_seconds: PositiveFloat = 600
    """How long a call may take once the calls sent before it have ended."""
    retries: NonNegativeInt = 4
    """Further tries after a server error, a lost connection or a timeout."""
    retry_seconds: PositiveFloat = 0.25
    """The wait before the first retry. It doubles with each further one."""
    extra_body: dict[str, Any] = Field(default_factory=dict)
    """Fields added to every request."""
    trains_on_input: bool | None = None
    """Set false if its provider does not train on requests. Cases under embargo may then be sent to it."""
    ask_not_to_store: bool = True
    """Send `store: false`, until the endpoint refuses that field by name."""
    watch: bool = True
    """Look for new models in its list."""


class ModelSettings(Section):
    """What is known of one model. It overrides what the watch finds, and a model needs no table."""

    endpoint: str = DEFAULT_ENDPOINT
    """The `[endpoints.NAME]` table that serves it."""
    id: str | None = None
    """What the endpoint calls it, if not this table's name."""
    revision: str | None = None
    """Change it when the weights behind the id change. Without one, the name in replies is watched."""
    input_price: Dollars | None = None
    """Dollars for a million prompt tokens."""
    cached_input_price: Dollars | None = None
    """Dollars for a million prompt tokens read from the provider's cache, if less."""
    output_price: Dollars | None = None
    """Dollars for a million reply tokens, reasoning included."""
    price_tiers: tuple[PriceTier, ...] = ()
    """Prices of calls with long prompts: `[{above_tokens = 200000, input_price = 4, output_price = 18}]`."""
    effort: str | None = None
    """Sent as `reasoning_effort`, such as low or high."""
    reasons: bool | None = None
    """Whether it reasons before answering. Without this, its replies tell."""
    reasoning_tokens: NonNegativeInt = 8192
    """The allowance for reasoning, beyond the answer's tokens. The one retry gets four times as many."""
    extra_body: dict[str, Any] = Field(default_factory=dict)
    """Fields added to its requests, over the endpoint's."""
    cutoff: DayOrMonth | None = None
    """Its knowledge cutoff. A month, such as "2025-04", means that month's end."""
    released: DayOrMonth | None = None
    """Its release date, which stands in for an undisclosed cutoff."""
    shutdown: DayOrMonth | None = None
    """The day on which its provider will withdraw it."""
    vendor: str | None = None
    """Who makes it."""
    open_weights: bool | None = None
    """Whether its weights are public."""
    medical: bool = False
    """Whether it was tuned for medicine."""
    searches_web: bool | None = None
    """Whether it searches the web, and so could find the physician's reply. Without this, its id tells."""
    retired: bool = False
    """Whether its provider has withdrawn it. Its stored results stay, and no call is made."""

    @model_validator(mode="after")
    def _has_both_prices_or_none(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price")
        return self


class BudgetSettings(Section):
    """The spending cap."""

    monthly_dollars: Dollars = 50
    """What unattended runs may spend in a calendar month (UTC), all workers together."""
