"""Correct a model's profile from the error that a server gave."""

from __future__ import annotations

import re
from dataclasses import replace

from promptboard.core.messages import Request
from promptboard.models.profiles import TOKEN_LIMITS, Profile
from promptboard.models.providers.faults import Rejected

_UNSUPPORTED = re.compile(
    r"unsupported|(not|n't) (\w+ )?support|deprecated|not (enabled|allowed|available)|unavailable"
    r"|only \S+ is allowed|cannot both|may only be set|不支持",
    re.IGNORECASE,
)
_UNKNOWN = re.compile(r"unrecognized|unknown (name|param|field)|extra.(inputs|forbidden)", re.IGNORECASE)
# Any other name that a server doesn't know is probably a typing mistake, which must stay an error.
_WELL_KNOWN = {
    *("temperature", "top_p", "top_k", "min_p", "seed", "stop", "logit_bias", "logprobs", "top_logprobs"),
    *("presence_penalty", "frequency_penalty", "repetition_penalty", "reasoning_effort", "verbosity"),
    *("stream_options", *TOKEN_LIMITS),
}
# These restrict what the provider or the model may do, so a request must not go without them.
_RESTRICTIONS = {"store", "tool_choice", "parallel_tool_calls", "moderation"}
# The setting is supported, and its value is a mistake.
_WRONG_VALUE = re.compile(r"supported values", re.IGNORECASE)
_WRONG_PROTOCOL = re.compile(r"v1/responses|not supported in the v1/chat/completions")
_SCHEMA = re.compile(
    r"response_format|json_schema|output_config\.format|schemas? (is too|contains too)|grammar"
)
_OTHER_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


def correct_profile(profile: Profile, request: Request, error: Rejected) -> Profile:
    """The same profile, if the error suggests no correction."""
    message = error.server_message
    if error.status in (400, 404) and _WRONG_PROTOCOL.search(message):
        return replace(profile, needs_responses="always")
    if error.status not in (400, 422) or _WRONG_VALUE.search(message):
        return profile
    name = _refused_setting(message, [*request.settings, "stream_options", *_OTHER_LIMIT])
    if name in TOKEN_LIMITS:
        # Without its limit a reply could cost anything, so the limit is renamed or stays.
        return replace(profile, token_limit=profile.token_limit or _OTHER_LIMIT.get(name, ""))
    if name in _RESTRICTIONS:
        return profile
    if name:
        return replace(profile, refuses=profile.refuses | {name})
    if request.schema is not None and _SCHEMA.search(message):
        return replace(profile, takes_schema=False)
    return profile


def _refused_setting(message: str, names: list[str]) -> str | None:
    if not _UNSUPPORTED.search(message):
        names = [name for name in names if name in _WELL_KNOWN] if _UNKNOWN.search(message) else []
    positions = {name: found.start() for name in names if (found := _mention(name, message))}
    if not positions:
        # Gemini names no setting, and says "Penalty is not enabled".
        return next(
            (name for name in names if name.endswith("penalty") and _mention("penalty", message)), None
        )
    # Of two settings that exclude each other, the first is the more usual one.
    return (max if "both" in message else min)(positions, key=positions.__getitem__)


def _mention(name: str, message: str) -> re.Match[str] | None:
    """Some servers write names in camel case."""
    pattern = "_?".join(map(re.escape, name.split("_")))
    return re.search(rf"(?<!\w){pattern}(?!\w)", message, re.IGNORECASE | re.ASCII)
