"""Share the limits on calls and cost between the search and the verdict.

A stored reply counts as if it were sent again. So a search that resumes decides as it did the first time.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from promptboard.evals.runner import Runner
from promptboard.experiments.optimize.held_out import CaseSample

# The search ranks candidates on at most so many independent cases.
MAX_POOL = 300
# With no limit, it asks at most so many times the number of those cases, or of this many if that is more.
_PASSES, _LEAST_POOL = 7, 100
# For second tries, and for cases that are dearer than those that were measured.
_SLACK = 1.05
# Added tokens are estimates, and a provider may count more.
_TOKEN_SLACK = 1.5


def default_search_runs(search: CaseSample) -> int:
    return _PASSES * min(max(len(search.groups), _LEAST_POOL), MAX_POOL)


@dataclass
class Budget:
    """It counts in runs. A run is one independent case, asked of one version of the prompt."""

    runner: Runner
    # The runs that the search and the verdict may take if the user sets no limit.
    default_runs: int
    _calls: float = 1.0
    _cost: float = 0.0
    _input_tokens: float = 1.0

    def calibrate(self, runs: int, input_tokens: float) -> None:
        """After the first runs, and before any other call. ``input_tokens`` are those of a mean run."""
        self._calls = max(self.runner.cache.replies / runs, 1e-9)
        self._cost = self.runner.cache.replies_cost / runs
        self._input_tokens = max(input_tokens, 1)

    def calls_for(self, runs: int) -> int:
        return math.ceil(runs * self._calls * _SLACK)

    def cost_of(self, runs: int) -> float:
        return runs * self._cost * _SLACK

    def left(self, extra_tokens: int = 0) -> int:
        """The runs that remain, of a version that has so many more tokens than the first."""
        meter, cache = self.runner.meter, self.runner.cache
        runs = self.default_runs - cache.replies / self._calls
        if meter.max_calls is not None:
            runs = min(runs, (meter.max_calls - max(cache.replies, meter.calls)) / (self._calls * _SLACK))
        if meter.max_cost is not None and self._cost:
            growth = 1 + max(extra_tokens, 0) * _TOKEN_SLACK * self._calls / self._input_tokens
            runs = min(runs, (meter.max_cost - cache.replies_cost) / (self._cost * growth * _SLACK))
        return 0 if meter.stopped else max(math.floor(runs), 0)
