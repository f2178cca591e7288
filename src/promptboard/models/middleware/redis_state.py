"""Breakers and rate limits that all workers share through Redis.

Each script is an atomic copy of a ``LimiterState`` method. It uses Redis's clock, as workers' clocks differ.
Results are copied to the local state, which takes over when Redis is unavailable.
"""

from __future__ import annotations

import time
from collections.abc import Callable

from promptboard.models.middleware.limiter_state import (
    BATCH,
    COOL_DOWN,
    FAILURES_TO_OPEN,
    MAX_BATCHES,
    LimiterState,
    Outcome,
    Permit,
)
from promptboard.models.middleware.redis_client import RedisConnection

# How long a worker assumes that a breaker is open before it asks again.
OPEN_CACHE_SECONDS = 0.25

_PRELUDE = """
local key, time = KEYS[1], redis.call('TIME')
local now = time[1] + time[2] / 1e6
local function get(field) return tonumber(redis.call('HGET', key, field)) end
local function set(field, value) redis.call('HSET', key, field, string.format('%.6f', value)) end
"""

_ADMIT = f"""{_PRELUDE}
local held, issued = get('until'), get('issued') or 0
if held then
  if now < held then return {{-1, 0}} end
  set('until', now + ARGV[1])
end
redis.call('HDEL', key, math.floor(issued / {BATCH}) - {MAX_BATCHES})
set('issued', issued + 1)
redis.call('EXPIRE', key, 86400)
return {{issued, held and 1 or 0}}
"""

_SETTLE = f"""{_PRELUDE}
local number, probe, outcome, issued = tonumber(ARGV[1]), ARGV[2] == '1', ARGV[3], get('issued')
if not issued or number >= issued or number < (get('first') or 0) then return end
local batch, newest = math.floor(number / {BATCH}), math.floor(issued / {BATCH})
if not get('until') then
  if outcome == 'failed' and batch > newest - {MAX_BATCHES} then
    if redis.call('HINCRBY', key, batch, 1) >= {FAILURES_TO_OPEN} then set('until', now + {COOL_DOWN}) end
  end
elseif probe and outcome == 'answered' then
  redis.call('DEL', key)
  set('first', (newest + 1) * {BATCH})
  set('issued', (newest + 1) * {BATCH})
  redis.call('EXPIRE', key, 86400)
elseif probe and number == issued - 1 then
  set('until', now + (outcome == 'failed' and {COOL_DOWN} or 0))
end
"""

_RESERVE = f"""{_PRELUDE}
local wait = math.max(0, (get('until') or now) - now)
if wait <= tonumber(ARGV[2]) then
  set('until', now + wait + ARGV[1])
  redis.call('EXPIRE', key, math.ceil(wait + ARGV[1]) + 60)
end
return string.format('%.17g', wait)
"""


class RedisLimiterState(LimiterState):
    def __init__(self, link: RedisConnection, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(clock)
        self.link = link

    async def admit(self, name: str, lease: float) -> Permit | None:
        if (answer := await self.link.evaluate(_ADMIT, f"breaker:{name}", lease)) is None:
            return await super().admit(name, lease)
        number, probe = answer
        with self._lock:
            circuit = self._circuits[name]
            if number < 0:
                circuit.open_until = self.clock() + OPEN_CACHE_SECONDS
                return None
            if not probe:
                circuit.close()
        return Permit(number, bool(probe), shared=True)

    def record_outcome(self, name: str, permit: Permit, outcome: Outcome) -> None:
        if not permit.shared:
            super().record_outcome(name, permit, outcome)
        elif permit.probe or outcome == "failed":
            self.link.submit(_SETTLE, f"breaker:{name}", permit.number, int(permit.probe), outcome)
            if outcome == "answered":
                with self._lock:
                    self._circuits[name].close()

    async def reserve(self, name: str, interval: float, max_wait: float) -> float:
        if (answer := await self.link.evaluate(_RESERVE, f"limit:{name}", interval, max_wait)) is None:
            return await super().reserve(name, interval, max_wait)
        if (wait := float(answer)) <= max_wait:
            with self._lock:
                self._next_slots[name] = self.clock() + wait + interval
        return wait
