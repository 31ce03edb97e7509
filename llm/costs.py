"""Tokens and what they cost."""

from collections.abc import Iterable
from typing import NamedTuple

from ..core.settings.models import ModelSettings, PriceTier

BATCH_DISCOUNT = 0.5
# OpenAI bills a token that it writes to its cache at 1.25 times the input price.
_CACHE_WRITE_SURCHARGE = 0.25


class Usage(NamedTuple):
    calls: int = 0
    # Calls that the ledger answered. They add no tokens to a run.
    reused: int = 0
    input_tokens: int = 0
    # Part of the input.
    cached_tokens: int = 0
    output_tokens: int = 0
    # Part of the output.
    reasoning_tokens: int = 0
    # In dollars; None when any part has no known price.
    cost: float | None = 0.0


def total(usages: Iterable[Usage]) -> Usage:
    *counts, costs = zip(Usage(), *usages, strict=True)
    return Usage._make([*map(sum, counts), None if None in costs else sum(costs)])


def price(
    model: ModelSettings, input_tokens: int, output_tokens: int, cached_tokens: int = 0, cache_writes: int = 0
) -> float | None:
    """Of one call, since the length of its prompt decides its tier."""
    if model.input_price is None or model.output_price is None:
        return None

    def at(tier: PriceTier) -> float:
        cached_price = tier.input_price if tier.cached_input_price is None else tier.cached_input_price
        fresh = (input_tokens - cached_tokens + cache_writes * _CACHE_WRITE_SURCHARGE) * tier.input_price
        return (fresh + cached_tokens * cached_price + output_tokens * tier.output_price) / 1e6

    usual = PriceTier(0, model.input_price, model.output_price, model.cached_input_price)
    # The dearest, so that a reservation for more tokens is never the smaller one.
    return max(map(at, [usual, *(tier for tier in model.price_tiers if input_tokens > tier.above_tokens)]))


def guess_tokens(text: str) -> int:
    """About four English letters to a token, and three tokens to four Chinese characters."""
    return -(-len(text.encode("utf-8", "replace")) // 4)
