"""Rotate a model's keys, and pause those that the provider rejects."""

from __future__ import annotations

from collections.abc import Mapping

from promptboard.core.i18n import error_message, tr
from promptboard.core.messages import Backend, Reply, Request
from promptboard.errors import ProviderError
from promptboard.models.middleware.limit import AtLimit, is_rate_limit
from promptboard.models.middleware.limiter_state import LimiterState
from promptboard.models.middleware.retry import WatchedOutput

RATE_LIMIT_COOLDOWN = 1.0
ACCOUNT_COOLDOWN = 60.0
MAX_COOLDOWN = 600.0


def is_key_error(error: ProviderError) -> bool:
    return error.fault == "account" or error.status == 429


class KeyRotator:
    """``backends`` holds one for each key, under the key's hash."""

    def __init__(self, backends: Mapping[str, Backend], state: LimiterState) -> None:
        self.name, self._backends, self._state = next(iter(backends.values())).name, backends, state

    async def complete(self, request: Request) -> Reply:
        output = WatchedOutput(request)
        request = output.request
        keys, errors = list(self._backends), []
        first = self._state.next_turn(keys[0]) % len(keys)
        for key in keys[first:] + keys[:first]:
            left, reason, fault = self._state.cooldown_of(key)
            if left:
                kind = AtLimit if fault == "transient" else ProviderError
                errors.append(kind(tr("No key is free. {reason}", reason=reason), fault, retry_after=left))
                continue
            try:
                return await self._backends[key].complete(request)
            except ProviderError as error:
                at_limit = error.fault == "held" and error.retry_after is not None
                if is_key_error(error):
                    # A busy key is worth waiting for, as it would be if it were the only one.
                    self._state.cool_down(
                        key,
                        _cooldown(error),
                        error_message(error),
                        "held" if error.fault == "account" else "transient",
                    )
                late = self._state.clock() >= request.first_token_deadline
                if output.begun or late or not (is_key_error(error) or at_limit):
                    raise
                errors.append(error)
        # The key that is free soonest decides whether trying again is worth it. One with no quota never is.
        soonest = min(errors, key=lambda error: (not is_rate_limit(error), _cooldown(error)))
        if soonest.status == 429:
            soonest.retry_after = _cooldown(soonest)
        raise soonest


def _cooldown(error: ProviderError) -> float:
    if error.fault == "account":
        return ACCOUNT_COOLDOWN
    return RATE_LIMIT_COOLDOWN if error.retry_after is None else min(error.retry_after, MAX_COOLDOWN)
