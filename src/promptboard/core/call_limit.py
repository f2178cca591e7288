"""A limit on all of this process's requests to models, which another process keeps."""

from __future__ import annotations

from collections.abc import Callable

_ask: Callable[[], str] | None = None


def set_call_limit(ask: Callable[[], str]) -> None:
    """``ask`` counts one call and returns "", or returns the reason why it may not be made."""
    global _ask
    _ask = ask


def has_call_limit() -> bool:
    return _ask is not None


def refusal_of_call() -> str:
    """Call it just before each request."""
    return _ask() if _ask else ""
