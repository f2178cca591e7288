"""Map the servers' finish reasons to ours."""

from __future__ import annotations

from promptboard.core.i18n import tr
from promptboard.core.messages import Finish
from promptboard.errors import ProviderError

_CALLS = ("tool_calls", "tool_call", "tool_use", "function_call")
_FINISHES: dict[Finish, tuple[str, ...]] = {
    # Some servers give no reason for a reply that came in one piece.
    "stop": ("", "stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", *_CALLS),
    "length": ("length", "max_tokens", "model_length", "model_context_window_exceeded", "pause_turn"),
    "refusal": (
        *("refusal", "content_filter", "content_filtered", "sensitive", "guardrail_intervened"),
        *("safety", "recitation", "blocklist", "prohibited_content", "spii", "error_toxic"),
    ),
}
_BY_REASON = {reason: finish for finish, reasons in _FINISHES.items() for reason in reasons}
_FAILURES = {
    *("error", "abort", "aborted", "network_error", "insufficient_system_resource"),
    *("schema_enforcement_failed", "function_call_filter", "malformed_function_call"),
}


def finish_of(model: str, reason: object, *, upstream: object = None, lacks_calls: bool = False) -> Finish:
    """Raises a ProviderError for a reply that failed, and for one that isn't known to be complete.

    ``upstream`` is the reason that a gateway got. ``lacks_calls`` says that no offered tool was called.
    """
    name = _name(reason)
    if _name(upstream) in _FAILURES or _BY_REASON.get(_name(upstream), "stop") != "stop":
        name = _name(upstream)
    if lacks_calls and name in _CALLS:
        raise ProviderError(
            tr("{model} ended its reply to call a tool, but the call is missing.", model=model)
        )
    if name in _FAILURES:
        raise ProviderError(
            tr("{model} failed in the middle of its reply ({reason}).", model=model, reason=name)
        )
    if name not in _BY_REASON:
        message = tr(
            "{model} ended its reply for the unknown reason {reason!r}, so it may be incomplete.",
            model=model,
            reason=name[:60],
        )
        raise ProviderError(message, "request")
    return _BY_REASON[name]


def _name(reason: object) -> str:
    # Gemini adds a detail, as in "content_filter: RECITATION".
    return str(reason or "").partition(":")[0].lower()
