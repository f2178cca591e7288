import random

import genai_prices
import pytest
from genai_prices.data import providers

from promptboard.core.messages import Usage
from promptboard.models.prices import cost_of
from promptboard.models.providers.registry import PROVIDERS


def test_every_price_agrees_with_the_price_list():
    chance, known = random.Random(0), {each.prices for each in PROVIDERS.values()}
    for provider in (each for each in providers if each.id in known):
        for model in provider.models:
            total = chance.choice([500, 30_000, 300_000])
            cached, written, output = (chance.randrange(total // 2) for _ in range(3))
            counts = {"cache_read_tokens": cached, "cache_write_tokens": written, "output_tokens": output}
            try:
                usage = genai_prices.Usage(input_tokens=total, **counts)
                listed = float(genai_prices.calc_price(usage, model.id, provider_id=provider.id).total_price)
            except (LookupError, ValueError):
                listed = None
            own = cost_of(Usage(total, output, cached), model.id, provider.id, None, written)
            assert own == pytest.approx(listed), model.id
