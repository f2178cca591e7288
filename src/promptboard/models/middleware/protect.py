"""Put key rotation, a rate limit and a breaker around a model."""

from __future__ import annotations

import hashlib
import os
import threading
from collections.abc import Callable
from functools import lru_cache

from promptboard.core.messages import Backend
from promptboard.models.middleware.breaker import Breaker, Gate
from promptboard.models.middleware.keys import Rotating
from promptboard.models.middleware.limit import Limited
from promptboard.models.middleware.limiter_state import Ledger
from promptboard.models.middleware.redis_client import RedisLink
from promptboard.models.middleware.redis_state import SharedLedger
from promptboard.models.model import Adapter, Model
from promptboard.models.providers.registry import PROVIDERS

_lock = threading.Lock()
_ledgers: dict[str, Ledger] = {}


def protected(
    model: Model, wrap: Callable[[Adapter], Backend], *, breaker: bool = True, ledger: Ledger | None = None
) -> Backend:
    """Cheap enough for every call: the wrappers keep their state in the ledger. ``wrap`` goes innermost."""
    keyed = model._by_key()
    adapters = [each._connect() for each in keyed]
    if (endpoint := adapters[0].endpoint) is None:
        return wrap(adapters[0])
    ledger = ledger or current_ledger()
    # One tenant's bad key must not stop another's good one.
    circuit = _digest(model.name, endpoint, *map(_key, keyed))
    backends = {}
    for each, adapter in zip(keyed, adapters, strict=True):
        backend, key = wrap(adapter), _digest(model.name, endpoint, _key(each))
        if breaker:
            # Inside the limit, so that only requests that are really sent are judged.
            backend = Breaker(backend, ledger, circuit, spare_keys=len(keyed) > 1)
        backends[key] = backend if model.rpm is None else Limited(backend, ledger, key, model.rpm)
    backend = Rotating(backends, ledger) if len(keyed) > 1 else backends[key]
    return Gate(backend, ledger, circuit) if breaker else backend


def current_ledger() -> Ledger:
    """This process's ledger, shared with others if ``PROMPTBOARD_REDIS`` is set."""
    url = os.environ.get("PROMPTBOARD_REDIS", "").strip()
    with _lock:
        if url not in _ledgers:
            _ledgers[url] = SharedLedger(RedisLink(url)) if url else Ledger()
        return _ledgers[url]


def _key(model: Model) -> str:
    provider = PROVIDERS.get(model.name.partition(":")[0])
    from_client = getattr(model.client, "api_key", None)
    return str(model.api_key or from_client or os.environ.get(provider.key_variable if provider else "", ""))


@lru_cache(maxsize=1024)
def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(part.strip() for part in parts).encode(errors="replace")).hexdigest()[:24]


def _after_fork() -> None:
    # The child has no link thread, and may have inherited a lock that is held.
    global _lock
    _lock = threading.Lock()
    _ledgers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
