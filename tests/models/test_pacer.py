"""The pacer against simulated rate limits, on a simulated clock."""

import heapq
import math
import random

import pytest
from rate_limits import LIMITS, SlidingWindow

from promptboard.evals import pacing
from promptboard.models.middleware.pacer import Pacer

HINTS = {"whole seconds": math.ceil, "exact": lambda wait: wait, "none": lambda wait: None}


def simulated(limit, hint, cases, latency=0.005):
    """The seconds that 8 workers take on a simulated clock, and the requests that were refused."""
    chance, pacer, refused = random.Random(0), Pacer(), 0
    events, cases = [(0, worker, "ask", None, None) for worker in range(8)], cases - 8
    while events:
        now, worker, step, sent, wait = heapq.heappop(events)
        assert pacer.refusing_for(now) < pacing.LONGEST_REFUSAL
        if step == "ask":
            wait = pacer.admit(now)
            after = (
                now + wait + chance.uniform(0.001, 0.004),
                worker,
                "ask" if wait else "arrive",
                now,
                None,
            )
        elif step == "arrive":
            wait = limit(now)
            after = (now + (0.002 if wait else latency), worker, "end", sent, wait)
        elif wait:
            refused += 1
            pacer.refused(sent, now, hint(wait))
            after = (now, worker, "ask", None, None)
        else:
            pacer.answered(sent)
            after = (now, worker, "ask", None, None) if (cases := cases - 1) >= 0 else None
        if after:
            heapq.heappush(events, after)
    return now, refused


@pytest.mark.parametrize("hint", HINTS)
@pytest.mark.parametrize("kind", LIMITS)
def test_pace_is_near_the_limit_with_few_refusals(kind, hint):
    seconds, refused = simulated(limit := LIMITS[kind](), HINTS[hint], 1000)
    assert seconds <= 1.3 * limit.least_time(1000)
    assert refused < 100


@pytest.mark.parametrize("hint", HINTS)
def test_three_a_minute_finishes_even_if_refused_requests_count(hint):
    seconds, _ = simulated(limit := SlidingWindow(3, 60, strict=True), HINTS[hint], 30, latency=1)
    assert seconds <= 3 * limit.least_time(30)


def test_server_that_refuses_at_random_is_not_asked_ever_more_slowly():
    def overloaded(chance):
        return lambda now: chance.random() < 0.1

    short, long = (simulated(overloaded(random.Random(1)), HINTS["none"], n)[0] for n in (1000, 4000))
    assert long < 4.5 * short
