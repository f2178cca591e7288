"""What tokens cost."""

from __future__ import annotations

import time
from functools import lru_cache

from promptboard.core.messages import Usage

# Every list price is linear for inputs up to this size. More expensive tiers begin at 32,000 tokens.
_LINEAR_UP_TO = 30_000
_PROBE_TOKENS = 1_000


def cost_of(
    usage: Usage, name: str, provider: str, price: tuple[float, float] | None, cache_writes: int = 0
) -> float | None:
    """US dollars at the user's own price, else at the list price that genai-prices ships, else None.

    ``cache_writes`` is the part of the input that went into the provider's cache, which can cost extra.
    """
    if price is not None:
        return (usage.input_tokens * price[0] + usage.output_tokens * price[1]) / 1e6
    if not provider:
        return None
    counts = (
        usage.input_tokens - usage.cached_tokens - cache_writes,
        usage.output_tokens,
        usage.cached_tokens,
        cache_writes,
    )
    if usage.input_tokens > _LINEAR_UP_TO or min(counts) < 0:
        return _list_price(name, provider, *counts)
    if (rates := _rates(name, provider, int(time.time() // 60))) is None:
        return None
    return round(rates[0] + sum(count * rate for count, rate in zip(counts, rates[1:], strict=True)), 12)


@lru_cache(maxsize=256)
def _rates(name: str, provider: str, _minute: int) -> tuple[float, ...] | None:
    """The price of a request, and of each kind of token. Some change with the time of day.

    They are cached because genai-prices takes a tenth of a call's CPU time to compute one price.
    """
    # The first probe has no tokens, and each of the others has tokens of one kind.
    probes = [[_PROBE_TOKENS if kind == probed else 0 for kind in range(4)] for probed in range(-1, 4)]
    costs = [cost for probe in probes if (cost := _list_price(name, provider, *probe)) is not None]
    return (costs[0], *((cost - costs[0]) / _PROBE_TOKENS for cost in costs[1:])) if len(costs) == 5 else None


def _list_price(
    name: str, provider: str, uncached: int, output: int, cached: int, cache_writes: int
) -> float | None:
    import genai_prices

    try:
        counts = genai_prices.Usage(
            input_tokens=uncached + cached + cache_writes,
            output_tokens=output,
            cache_read_tokens=cached,
            cache_write_tokens=cache_writes or None,
        )
        return float(genai_prices.calc_price(counts, name, provider_id=provider).total_price)
    except (LookupError, ValueError):
        return None
