"""What tokens cost."""

from __future__ import annotations

import time
from functools import lru_cache

from promptboard.core.messages import Usage

# Every list price is linear for inputs up to this size. Dearer tiers begin at 32,000 tokens.
_LINEAR = 30_000
_PROBE = 1_000


def cost_of(
    usage: Usage, name: str, provider: str, price: tuple[float, float] | None, written: int = 0
) -> float | None:
    """US dollars at the user's own price, else at the list price that genai-prices ships, else None.

    ``written`` is the part of the input that went into the provider's cache, which can cost extra.
    """
    if price is not None:
        return (usage.input_tokens * price[0] + usage.output_tokens * price[1]) / 1e6
    if not provider:
        return None
    counts = (
        usage.input_tokens - usage.cached_tokens - written,
        usage.output_tokens,
        usage.cached_tokens,
        written,
    )
    if usage.input_tokens > _LINEAR or min(counts) < 0:
        return _listed(name, provider, *counts)
    if (rates := _rates(name, provider, int(time.time() // 60))) is None:
        return None
    return round(rates[0] + sum(count * rate for count, rate in zip(counts, rates[1:], strict=True)), 12)


@lru_cache(maxsize=256)
def _rates(name: str, provider: str, _minute: int) -> tuple[float, ...] | None:
    """The price of a request, and of each kind of token. Some change with the time of day.

    genai-prices takes a tenth of a call's CPU to work out one price.
    """
    probes = [[_PROBE * (kind == own) for kind in range(4)] for own in range(-1, 4)]
    costs = [cost for probe in probes if (cost := _listed(name, provider, *probe)) is not None]
    return (costs[0], *((cost - costs[0]) / _PROBE for cost in costs[1:])) if len(costs) == 5 else None


def _listed(name: str, provider: str, fresh: int, output: int, cached: int, written: int) -> float | None:
    import genai_prices

    try:
        counts = genai_prices.Usage(
            input_tokens=fresh + cached + written,
            output_tokens=output,
            cache_read_tokens=cached,
            cache_write_tokens=written or None,
        )
        return float(genai_prices.calc_price(counts, name, provider_id=provider).total_price)
    except (LookupError, ValueError):
        return None
