"""The prices that a user gives for one run."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from promptboard.core.i18n import tr
from promptboard.core.messages import Usage
from promptboard.errors import UsageError
from promptboard.models.model import Model, adapter_of

# Stands for every model that has no price.
UNPRICED = "*"

Price = tuple[float, float]


def parse_prices(items: Iterable[str]) -> dict[str, Price]:
    """From values of ``--price``."""
    prices = {}
    for item in items:
        name, _, numbers = item.rpartition("=")
        try:
            input_price, output_price = (
                float(each.strip().lstrip("$")) for each in re.split("[,，/]", numbers)
            )
        except ValueError:
            raise UsageError(
                tr(
                    "--price takes dollars per million input and output tokens, as in --price 0.4,1.2 or "
                    '--price MODEL=0.4,1.2, not "{item}".',
                    item=item,
                )
            ) from None
        prices[name.strip() or UNPRICED] = (input_price, output_price)
    return prices


class Prices:
    def __init__(self, given: Mapping[str, Price]) -> None:
        if not isinstance(given, Mapping) or not all(map(_is_price, given.values())):
            raise UsageError(tr("A price is two numbers, for input and output, and neither may be negative."))
        self._given = given
        self._used: set[str] = set()
        self._asked = False

    def given_to(self, model: Model) -> Model:
        # A scripted model has no address, and is free.
        if not self._given or (adapter := adapter_of(model)).endpoint is None:
            return model
        self._asked = True
        # An application's request names its model without the provider.
        names = (model.name, model.name.partition(":")[2])
        name = next(
            filter(self._given.__contains__, names), UNPRICED if adapter.cost(Usage()) is None else ""
        )
        if name not in self._given:
            return model
        self._used.add(name)
        return replace(model, price=self._given[name])

    def warnings(self) -> list[str]:
        unused = [name for name in self._given if self._asked and name not in self._used]
        return [
            tr(
                "The price wasn't used, as every model has one. "
                "To replace a model's, write --price MODEL=IN,OUT."
            )
            if name == UNPRICED
            else tr("The price of {model} wasn't used, as no model of that name was asked.", model=name)
            for name in unused
        ]


def _is_price(price: object) -> bool:
    if not isinstance(price, list | tuple) or len(price) != 2:
        return False
    return all(isinstance(each, int | float) and 0 <= each < math.inf for each in price)
