"""What tokens cost."""

from __future__ import annotations

from promptboard.messages import Usage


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
    import genai_prices

    try:
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=written or None,
        )
        return float(genai_prices.calc_price(counts, name, provider_id=provider).total_price)
    except (LookupError, ValueError):
        return None
