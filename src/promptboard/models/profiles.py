"""What each family of models accepts. docs/models.md says where these facts come from."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

# The providers' names for the limit on a reply.
TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The defaults suit a model of which nothing is known."""

    reasoning: Literal["on request", "by default", "always"] = "on request"
    # What reasoning may take of the limit on a reply. OpenAI advises at least this much.
    reasoning_tokens: int = 25_000
    # The settings that it refuses or ignores.
    refuses: frozenset[str] = frozenset()
    refuses_while_reasoning: frozenset[str] = frozenset()
    # When it must be called through Responses. Tools need that only while it reasons.
    needs_responses: Literal["never", "for tools", "always"] = "never"
    # Its name for max_tokens, if that is not its provider's.
    token_limit: str = ""
    # Otherwise the schema goes in the prompt.
    takes_schema: bool = True
    max_unions: int | None = None
    # It is shown the schema of a response format. Other servers only enforce it.
    reads_schema: bool = False
    # It refuses a thinking block unless all that came before the block is unchanged.
    binds_thinking: bool = False
    # It treats a user message after tool results as a new request, and starts again.
    restarts_after_reminder: bool = False

    def reasons(self, settings: Mapping[str, Any]) -> bool:
        if self.reasoning == "always":
            return True
        switches = (
            settings.get("reasoning_effort"),
            _member(settings, "reasoning", "effort"),
            _member(settings, "thinking", "type"),
            settings.get("enable_thinking"),
        )
        if (switch := next((each for each in switches if each is not None), None)) is None:
            return self.reasoning == "by default"
        return switch not in ("none", "disabled", False)

    def room_to_reason(self, settings: Mapping[str, Any]) -> int:
        """The tokens to add to a limit that promptboard chooses, unless the settings give their own."""
        return self.reasoning_tokens if self.reasons(settings) and not thinking_budget(settings) else 0

    def refused(self, settings: Mapping[str, Any]) -> frozenset[str]:
        if self.refuses_while_reasoning and self.reasons(settings):
            return self.refuses | self.refuses_while_reasoning
        return self.refuses


_SAMPLING = frozenset({"temperature", "top_p", "presence_penalty", "frequency_penalty"})
_GPT = Profile(
    reasoning_tokens=60_000,
    refuses_while_reasoning=_SAMPLING | {"logit_bias", "logprobs", "top_logprobs"},
    needs_responses="for tools",
    reads_schema=True,
)
_GPT_REASONING = replace(_GPT, reasoning="by default")
_GPT_6 = replace(_GPT_REASONING, refuses=frozenset({"stop"}))
_CLAUDE_SAMPLING = frozenset({"temperature", "top_p", "top_k"})
_CLAUDE_4 = Profile(refuses_while_reasoning=frozenset({"temperature", "top_k"}), max_unions=16)
_CLAUDE_5 = replace(_CLAUDE_4, reasoning="by default", reasoning_tokens=60_000, refuses=_CLAUDE_SAMPLING)
_REASONING = Profile(reasoning="by default")

# The first matching row is used: a provider's prefix, or "" for any, and the start of the model's name.
# A model with open weights has its vendor's restrictions only on that vendor's servers.
PROFILES: tuple[tuple[str, str, Profile], ...] = (
    ("", r"gpt-4(o|\.1)|gpt-[5-9][\d.]*-chat", Profile(reads_schema=True)),
    ("", r"gpt-[5-9][\d.]*-pro\b", replace(_GPT, reasoning="always", needs_responses="always")),
    ("", r"gpt-5(\.1)?-codex", replace(_GPT, reasoning="always", needs_responses="always")),
    ("", r"gpt-5[\d.]*-codex", replace(_GPT, needs_responses="always")),
    # OpenAI has shut these down. Where they are still served, the server says what it refuses.
    ("", r"o[1-9]|gpt-5(?!\.)", Profile(reasoning="always", reads_schema=True)),
    ("", r"gpt-5\.[1-3](?!\d)", replace(_GPT, needs_responses="never")),
    ("", r"gpt-5\.4(?!\d)", _GPT),
    ("", r"gpt-5\.5(?!\d)", replace(_GPT_REASONING, needs_responses="never")),
    ("", r"gpt-5\.", _GPT_REASONING),
    ("", r"gpt-6[\d.]*-astra|gpt-6\.\d+-sol", replace(_GPT_6, reasoning="always")),
    ("", r"gpt-[6-9]", _GPT_6),
    ("", r"claude-(3|(sonnet|opus)-4([-.][01]\b|[-@]20|$))", replace(_CLAUDE_4, takes_schema=False)),
    ("", r"claude-opus-4[-.][78]", replace(_CLAUDE_4, refuses=_CLAUDE_SAMPLING)),
    ("", r"claude-\w+-4", _CLAUDE_4),
    ("", r"claude-\w+-5(?![-.]\d\b)", _CLAUDE_5),
    ("", r"claude-\w+-[5-9]", replace(_CLAUDE_5, binds_thinking=True)),
    ("anthropic", "", _CLAUDE_4),
    ("deepseek", r"deepseek-(flash|v[4-9]|reasoner)", replace(_REASONING, refuses_while_reasoning=_SAMPLING)),
    ("moonshot", r"kimi-k(2\.[5-9]|[3-9])", replace(_REASONING, refuses=_SAMPLING)),
    ("", r"deepseek-(flash|v[4-9]|r1)|kimi-k(2\.[5-9]|[3-9])|glm-(4\.[5-9]|[5-9])", _REASONING),
    ("", r"gemini-(2\.5|[3-9]|[\w-]+-latest)|qwen(3\.[5-9]|3:|[4-9])|gpt-oss", _REASONING),
    ("", r"granite-(4\.0-)?350m", Profile(restarts_after_reminder=True)),
)

# What gateways and clouds put before a model's own name: "openai/", "us.anthropic.", "ft:".
_VENDOR = re.compile(r"^(.*/)?(ft:|([a-z-]+\.)*(anthropic|openai)\.)?")
_OPENAI = ("openai", "openai-responses")
_UNKNOWN = Profile()


@lru_cache(maxsize=1024)
def profile_of(model: str) -> Profile:
    """For a name as the user writes it, with its provider or without."""
    prefix, _, rest = model.partition(":")
    # A bare name may have a colon too, as in "qwen3:8b".
    names = [_VENDOR.sub("", each.lower(), count=1) for each in (rest, model)]
    for provider, pattern, profile in PROFILES:
        if provider in ("", prefix.removesuffix("-intl")) and any(re.match(pattern, each) for each in names):
            return profile if prefix in _OPENAI else replace(profile, reads_schema=False)
    return _UNKNOWN


def thinking_budget(settings: Mapping[str, Any]) -> int:
    """Anthropic counts thinking as part of the reply."""
    return int(_member(settings, "thinking", "budget_tokens") or 0)


def _member(settings: Mapping[str, Any], name: str, key: str) -> Any:
    value = settings.get(name)
    return value.get(key) if isinstance(value, Mapping) else None
