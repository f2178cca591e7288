"""Put key rotation, a rate limit and a breaker around a model."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from promptboard.core.messages import Backend
from promptboard.core.process import process_lock
from promptboard.models.middleware.breaker import CircuitBreaker, OpenCircuitCheck
from promptboard.models.middleware.keys import KeyRotator
from promptboard.models.middleware.limit import RateLimiter
from promptboard.models.middleware.limiter_state import LimiterState
from promptboard.models.middleware.redis_client import RedisConnection
from promptboard.models.middleware.redis_state import RedisLimiterState
from promptboard.models.model import Adapter, Model, adapter_of
from promptboard.models.providers.registry import PROVIDERS

_lock = process_lock()
_states: dict[str, LimiterState] = {}


def protect(
    model: Model,
    wrap: Callable[[Adapter], Backend],
    *,
    breaker: bool = True,
    state: LimiterState | None = None,
) -> Backend:
    """Cheap enough for every call: the wrappers' state is in ``state``. ``wrap`` is applied first."""
    keyed = _split_keys(model)
    adapters = [adapter_of(each) for each in keyed]
    if (endpoint := adapters[0].endpoint) is None:
        return wrap(adapters[0])
    state = state or current_state()
    # One tenant's bad key must not stop another's good one.
    circuit = _digest(model.name, endpoint, *map(_key, keyed))
    backends = {}
    for each, adapter in zip(keyed, adapters, strict=True):
        backend, key = wrap(adapter), _digest(model.name, endpoint, _key(each))
        if breaker:
            # Inside the limit, so that only requests that are really sent are counted.
            backend = CircuitBreaker(backend, state, circuit, ignore_key_errors=len(keyed) > 1)
        backends[key] = backend if model.rpm is None else RateLimiter(backend, state, key, model.rpm)
    backend = KeyRotator(backends, state) if len(keyed) > 1 else backends[key]
    return OpenCircuitCheck(backend, state, circuit) if breaker else backend


def current_state() -> LimiterState:
    """This process's state, shared with others if ``PROMPTBOARD_REDIS`` is set."""
    url = os.environ.get("PROMPTBOARD_REDIS", "").strip()
    with _lock.get():
        if url not in _states:
            _states[url] = RedisLimiterState(RedisConnection(url)) if url else LimiterState()
        return _states[url]


def _split_keys(model: Model) -> list[Model]:
    """The model once for each of its keys. A key variable may hold several, separated by commas."""
    provider = PROVIDERS.get(model.name.partition(":")[0])
    keys = model.api_key or (
        os.environ.get(provider.key_variable, "") if provider and not model.client else ""
    )
    keys = [key for each in (keys.split(",") if isinstance(keys, str) else keys) if (key := each.strip())]
    if len(keys) < 2 and isinstance(model.api_key, str | None):
        return [model]
    return [replace(model, api_key=key) for key in keys] or [replace(model, api_key=None)]


def _key(model: Model) -> str:
    provider = PROVIDERS.get(model.name.partition(":")[0])
    from_client = getattr(model.client, "api_key", None)
    key = str(model.api_key or from_client or os.environ.get(provider.key_variable if provider else "", ""))
    return f"{key} {sorted(model.headers.items())}" if model.headers else key


@lru_cache(maxsize=1024)
def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(part.strip() for part in parts).encode(errors="replace")).hexdigest()[:24]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_states.clear)  # The child has no Redis thread.
