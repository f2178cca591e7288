"""A model on a server: each request is fitted to its profile, and sent in the protocol that it needs."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Awaitable, Callable
from dataclasses import replace

from promptboard.core.i18n import tr
from promptboard.core.messages import Reply, Request, Usage
from promptboard.errors import PromptboardWarning
from promptboard.models.profiles import TOKEN_LIMITS, Profile, profile_of
from promptboard.models.providers import thinking
from promptboard.models.providers.anthropic import AnthropicMessages
from promptboard.models.providers.chat import ChatCompletions
from promptboard.models.providers.config import ModelConfig
from promptboard.models.providers.corrections import correct_profile
from promptboard.models.providers.faults import Rejected
from promptboard.models.providers.registry import RESPONSES_RULES, Provider
from promptboard.models.providers.remote import ProtocolAdapter
from promptboard.models.providers.responses import CHAT_ONLY, Responses, from_chat_settings

PROTOCOLS: dict[str, type[ProtocolAdapter]] = {
    "chat": ChatCompletions,
    "responses": Responses,
    "messages": AnthropicMessages,
}

_MAX_LEARNED = 1024
# No common tokenizer joins two of these into one token: three Chinese characters, or a word.
_TOKEN = re.compile(r"[\u2e80-\ud7ff]{1,3}|[^\W_\u2e80-\ud7ff]{1,16}")
# Servers don't cut a prompt that is shorter than this.
_SMALLEST_CONTEXT = 1000

# The profiles that servers have corrected, by model and kind of request.
_learned: dict[str, Profile] = {}
_warned: set[tuple[str, str]] = set()


class HostedAdapter:
    concurrency = ProtocolAdapter.concurrency

    def __init__(self, model: ModelConfig, provider: Provider, served_name: str) -> None:
        self.name, self._model, self._provider, self._served_name = model.name, model, provider, served_name
        self._profile = profile_of(model.name)
        self._adapter = PROTOCOLS[provider.protocol](model, provider, served_name, self._profile)

    @property
    def endpoint(self) -> str:
        return self._adapter.endpoint

    async def prepare(self) -> None:
        await self._adapter.prepare()

    def cost(self, usage: Usage) -> float | None:
        return self._adapter.cost(usage)

    def token_counter(self) -> Callable[[str], int] | None:
        return None

    async def complete(self, request: Request) -> Reply:
        known = profile = self._first_profile(request)
        tried = [profile]
        while True:
            try:
                reply = await self._send(request, profile)
                break
            except Rejected as error:
                if thinking.refuses_thinking(error) and any(each.native for each in request.messages):
                    request = thinking.without_any_thinking(request)
                elif (profile := self._correct(profile, request, error)) in tried:
                    raise
                tried.append(profile)
        if profile is not known:
            self._learn(request, profile)
        for warning in reply.warnings:
            if (key := (self.endpoint, warning)) not in _warned:
                _warned.add(key)
                warnings.warn(warning, PromptboardWarning, stacklevel=1)
        return reply

    def _first_profile(self, request: Request) -> Profile:
        return _learned.get(self._request_kind(request), self._profile) if _learned else self._profile

    def _learn(self, request: Request, profile: Profile) -> None:
        if len(_learned) >= _MAX_LEARNED:
            _learned.clear()
        _learned[self._request_kind(request)] = profile

    async def _send(self, request: Request, profile: Profile) -> Reply:
        adapter, rerouted = self._adapter, self._needs_responses(request, profile)
        refused = profile.refused(request.settings) | (CHAT_ONLY if rerouted else frozenset())
        notes = [left_out_warning(self.name, name) for name in request.settings if name in refused]
        if notes:
            request = replace(
                request, settings={k: v for k, v in request.settings.items() if k not in refused}
            )
        if rerouted:
            provider = replace(self._provider, **RESPONSES_RULES)
            adapter = Responses(self._model, provider, self._served_name, replace(profile, token_limit=""))
            request = replace(request, settings=from_chat_settings(request.settings))
        elif profile is not self._profile:
            adapter = type(adapter)(self._model, self._provider, self._served_name, profile)
        if profile.binds_thinking:
            request, prefix = thinking.with_valid_thinking(request)
            reply = thinking.with_prefix(await self._exchange(adapter, request), prefix)
        else:
            reply = await self._exchange(adapter, request)
        if profile.takes_schema != self._profile.takes_schema:
            notes.append(
                tr(
                    "{model} doesn't accept the output's schema, so it was written in the prompt.",
                    model=self.name,
                )
            )
        if self._provider.cuts_input and _was_cut(request, reply.usage.input_tokens):
            notes.append(
                tr(
                    "{model} read only part of the prompt: its server cuts what doesn't fit the context. "
                    "Shorten the prompt, or raise the context length (OLLAMA_CONTEXT_LENGTH for Ollama) and "
                    "evaluate with --fresh.",
                    model=self.name,
                )
            )
        return replace(reply, warnings=tuple(notes)) if notes else reply

    def _exchange(self, adapter: ProtocolAdapter, request: Request) -> Awaitable[Reply]:
        """A batch replaces this step."""
        return adapter.complete(request)

    def _needs_responses(self, request: Request, profile: Profile) -> bool:
        # Other providers may have no Responses, so it is used there only after their server asks for it.
        corrected = profile.needs_responses != self._profile.needs_responses
        if self._provider.protocol != "chat" or not (self._provider.has_responses or corrected):
            return False
        if profile.needs_responses == "for tools":
            return bool(request.tools) and profile.reasons(request.settings)
        return profile.needs_responses == "always"

    def _correct(self, profile: Profile, request: Request, error: Rejected) -> Profile:
        """The same profile, unless another would send something else."""
        rerouted = self._needs_responses(request, profile)
        # A gateway in front of OpenAI may have only Chat Completions.
        if rerouted and error.status in (404, 405) and self._profile.needs_responses != "never":
            return replace(profile, needs_responses="never")
        new_profile = correct_profile(profile, request, error)
        same_protocol = self._needs_responses(request, new_profile) == rerouted
        return replace(new_profile, needs_responses=profile.needs_responses) if same_protocol else new_profile

    def _request_kind(self, request: Request) -> str:
        """What a server refuses may depend on the other settings, on tools and on the schema."""
        settings = {name: None if name in TOKEN_LIMITS else value for name, value in request.settings.items()}
        return json.dumps([self.endpoint, self.name, settings, bool(request.tools), request.schema])


def left_out_warning(model: str, setting: str) -> str:
    return tr(
        "{model} doesn't accept {setting} in this request, so it was left out.", model=model, setting=setting
    )


def _was_cut(request: Request, tokens_read: int) -> bool:
    if not tokens_read or sum(len(each.content) for each in request.messages) <= tokens_read:
        return False
    fewest = sum(_TOKEN.subn("", each.content)[1] for each in request.messages)
    return fewest > max(tokens_read, _SMALLEST_CONTEXT)
