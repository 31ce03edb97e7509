"""Reading one model's prices, as OpenRouter and models.dev write them, into the fields of a `Listing`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...core.settings.models import PriceTier

_Table = Mapping[str, Any]


def openrouter_prices(pricing: _Table) -> dict[str, Any]:
    tiers = [(one.get("min_prompt_tokens"), one) for one in _tables(pricing.get("overrides"))]
    return _read(pricing, tiers, ("prompt", "input_cache_read", "completion", "internal_reasoning"), 1e6)


def models_dev_prices(cost: _Table) -> dict[str, Any]:
    tiers = [
        (bound.get("size"), one) for one in _tables(cost.get("tiers")) for bound in _tables([one.get("tier")])
    ]
    # Beside `tiers`, this older field repeats one of them under a threshold that may be too low.
    tiers = tiers or [(200_000, one) for one in _tables([cost.get("context_over_200k")])]
    return _read(cost, tiers, ("input", "cache_read", "output", "reasoning"), 1)


def _tables(values: Any) -> list[_Table]:
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def _read(
    usual: _Table, tiers: Iterable[tuple[Any, _Table]], names: Sequence[str], scale: float
) -> dict[str, Any]:
    def prices(table: _Table) -> dict[str, Any]:
        read, cached, written, reasoned = (_amount(table.get(name), scale) for name in names)
        if read is None or written is None:
            return {}
        # Whether a reply will reason is not known when its cost is reserved.
        written = max(written, reasoned or 0)
        return {"input_price": read, "cached_input_price": cached or None, "output_price": written}

    if not (found := prices(usual)):
        return {}
    # A tier need state only the prices that it changes.
    read = ((_amount(above, 1), prices({**usual, **changes})) for above, changes in tiers)
    return found | {
        "price_tiers": tuple(PriceTier(int(above), **one) for above, one in read if above and one)
    }


def _amount(value: Any, scale: float) -> float | None:
    try:
        amount = round(float(value) * scale, 9)
    except TypeError, ValueError, OverflowError:
        return None
    return amount if 0 <= amount < math.inf else None
