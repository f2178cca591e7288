"""Count batched requests at their price, and hold them to the limits before they are submitted."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from promptboard.core.messages import Reply, Usage
from promptboard.errors import ProviderError
from promptboard.evals.batch.orders import Order
from promptboard.evals.meter import Meter, estimate_usage
from promptboard.models.batch.api import PRICE_SHARE
from promptboard.models.model import Adapter

# A submitted batch can't be stopped at a limit. So until a model has shown what a call costs, a request is
# taken to be this much larger than its messages, for tools and schemas, and its reply this long.
_EXTRA_INPUT_TOKENS, _LONG_REPLY_TOKENS = 2000, 4000


@dataclass
class BatchMeter(Meter):
    # The names and endpoints of the models whose requests are batched.
    batched: set[tuple[str, str | None]] = field(default_factory=set)
    # The part of ``calls`` that went into batches.
    batched_calls: int = 0
    _priced: set[str] = field(default_factory=set)
    _outstanding: int = 0

    def _price(self, adapter: Adapter, usage: Usage) -> float | None:
        cost = adapter.cost(usage)
        return cost and cost * PRICE_SHARE if (adapter.name, adapter.endpoint) in self.batched else cost

    def admit_order(self, order: Order) -> bool:
        """False if it must wait to see what others have cost. Raises Stopped at a limit."""
        reserve = self._reserve_for(order)
        if self.max_cost is not None and self._outstanding and self._committed + reserve > self.max_cost:
            return False
        least = self.admit(order.adapter, order.request, may_wait=False) or 0.0
        self.release()  # Direct calls must not wait for it.
        self._hold(order, reserve, already=least)
        return True

    def adopt(self, order: Order) -> None:
        """An earlier run or another process has submitted it, so no limit can stop it."""
        self.calls += 1
        order.is_adopted = True
        self._hold(order, self._reserve_for(order))

    def settle(self, order: Order, outcome: Reply | ProviderError | None) -> None:
        """With None it was no call of this run: another process has stored the reply, or it was not sent."""
        if (reserve := order.reserve) is None:
            return
        name, order.reserve, order.is_adopted = order.adapter.name, None, False
        self._outstanding -= 1
        if isinstance(outcome, Reply):
            self.record_reply(
                name, replace(outcome, cost=outcome.cost and outcome.cost * PRICE_SHARE), reserve
            )
            if outcome.cost:
                self._priced.add(name)
        elif outcome:
            self.record_failure(name, outcome, reserve)
        else:
            self._committed -= reserve
            self.calls -= 1
            self.batched_calls -= 1

    def _hold(self, order: Order, reserve: float, already: float = 0.0) -> None:
        order.reserve = reserve
        self._committed += reserve - already
        self._outstanding += 1
        self.batched_calls += 1

    def _reserve_for(self, order: Order) -> float:
        if self.max_cost is None:
            return 0.0
        usage = estimate_usage(order.request)
        if order.adapter.name not in self._priced:
            longest = order.request.settings.get("max_tokens") or _LONG_REPLY_TOKENS
            usage = Usage(usage.input_tokens + _EXTRA_INPUT_TOKENS, longest)
        return max(self._price(order.adapter, usage) or 0.0, self._highest_cost)
