"""The state of breakers, rate limits and keys within one process.

A breaker numbers requests as they start and counts failures in batches. Counted in the order in which they
end, a burst would look like an outage, since failures come back sooner than answers.
"""

from __future__ import annotations

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from promptboard.errors import Fault

BATCH = 20
# A model that fails 30% of its requests reaches this once in 180,000 batches.
FAILURES_TO_OPEN = 16
MAX_BATCHES = 256
COOL_DOWN = 5.0

Outcome = Literal["answered", "failed", "void"]


@dataclass(frozen=True, slots=True)
class Permit:
    """A breaker's permission to send one request."""

    number: int
    probe: bool
    shared: bool = False


@dataclass(slots=True)
class Circuit:
    """Closed while ``open_until`` is None. Permits below ``first`` were issued before it last closed."""

    issued: int = 0
    first: int = 0
    open_until: float | None = None
    failures: Counter[int] = field(default_factory=Counter)

    def close(self) -> None:
        self.open_until = None
        self.issued = self.first = (self.issued // BATCH + 1) * BATCH
        self.failures.clear()


class LimiterState:
    """Safe to use from several threads and event loops."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self._lock = threading.Lock()
        self._circuits: defaultdict[str, Circuit] = defaultdict(Circuit)
        self._next_slots: dict[str, float] = {}
        self._cooldowns: dict[str, tuple[float, str, Fault]] = {}
        self._turns: Counter[str] = Counter()

    def is_open(self, name: str) -> bool:
        with self._lock:
            until = self._circuits[name].open_until
        return until is not None and self.clock() < until

    async def admit(self, name: str, lease: float) -> Permit | None:
        """None while the breaker is open. A probe blocks other requests for ``lease`` seconds at most."""
        with self._lock:
            circuit, now = self._circuits[name], self.clock()
            if circuit.open_until is not None:
                if now < circuit.open_until:
                    return None
                circuit.open_until = now + lease
            circuit.failures.pop(circuit.issued // BATCH - MAX_BATCHES, None)
            circuit.issued += 1
            return Permit(circuit.issued - 1, probe=circuit.open_until is not None)

    def record_outcome(self, name: str, permit: Permit, outcome: Outcome) -> None:
        with self._lock:
            circuit, batch = self._circuits[name], permit.number // BATCH
            if permit.number < circuit.first:
                return
            if circuit.open_until is None:
                if outcome == "failed" and batch > circuit.issued // BATCH - MAX_BATCHES:
                    circuit.failures[batch] += 1
                    if circuit.failures[batch] >= FAILURES_TO_OPEN:
                        circuit.open_until = self.clock() + COOL_DOWN
            elif permit.probe and outcome == "answered":
                circuit.close()
            elif permit.probe and permit.number == circuit.issued - 1:
                circuit.open_until = self.clock() + (COOL_DOWN if outcome == "failed" else 0)

    async def reserve(self, name: str, interval: float, max_wait: float) -> float:
        """Seconds until the next slot, which is taken only if that is at most ``max_wait``."""
        with self._lock:
            now = self.clock()
            wait = max(0.0, self._next_slots.get(name, now) - now)
            if wait <= max_wait:
                self._next_slots[name] = now + wait + interval
            return wait

    def next_turn(self, name: str) -> int:
        with self._lock:
            self._turns[name] += 1
            return self._turns[name] - 1

    def cool_down(self, name: str, seconds: float, reason: str, fault: Fault) -> None:
        self._cooldowns[name] = self.clock() + seconds, reason, fault

    def cooldown_of(self, name: str) -> tuple[float, str, Fault]:
        """For how many more seconds a key is paused, and why."""
        until, reason, fault = self._cooldowns.get(name, (0.0, "", "held"))
        return max(0.0, until - self.clock()), reason, fault
