"""A hosted model whose requests go into batches. It fits, corrects and reads them as a direct call does."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict, replace

from promptboard.core.credentials import credential_values
from promptboard.core.messages import Reply, Request
from promptboard.models.batch.anthropic_api import AnthropicBatches
from promptboard.models.batch.api import BatchApi, BatchLine, BatchResult, encoded
from promptboard.models.batch.openai_api import OpenAiBatches
from promptboard.models.model import Adapter
from promptboard.models.profiles import Profile
from promptboard.models.providers.config import ModelConfig
from promptboard.models.providers.hosted import HostedAdapter
from promptboard.models.providers.registry import Provider
from promptboard.models.providers.remote import ProtocolAdapter

# Gives the server's answer to a line, and raises if there is none yet.
Answers = Callable[[BatchLine], BatchResult]

_APIS: dict[str, type[BatchApi]] = {"openai": OpenAiBatches, "anthropic": AnthropicBatches}
# These clouds have no batch API, or one with other rules and other deployments.
_OTHER_CLOUDS = ("Azure", "Bedrock", "Vertex", "Foundry")


def batch_api(model: ModelConfig, provider: Provider) -> BatchApi | None:
    kinds = [each.__name__ for each in type(model.client).__mro__]
    if not provider.batch_api or any(cloud in kind for cloud in _OTHER_CLOUDS for kind in kinds):
        return None
    return _APIS[provider.batch_api](model, provider)


def batch_api_of(adapter: Adapter) -> BatchApi | None:
    return batch_api(adapter._model, adapter._provider) if isinstance(adapter, HostedAdapter) else None


async def complete_from(
    adapter: Adapter, request: Request, answers: Answers, corrections: str | None
) -> Reply:
    """For an adapter that has a batch API. ``corrections`` are those of its first line, if that was sent."""
    assert isinstance(adapter, HostedAdapter)
    return await _BatchedAdapter(adapter, answers, corrections).complete(replace(request, on_text=None))


class _BatchedAdapter(HostedAdapter):
    def __init__(self, direct: HostedAdapter, answers: Answers, corrections: str | None) -> None:
        super().__init__(direct._model, direct._provider, direct._served_name)
        self._answers, self._corrections = answers, corrections

    def _first_profile(self, request: Request) -> Profile:
        """A result is read with the profile that its line was sent with, whatever was learned since."""
        known = super()._first_profile(request)
        if self._corrections is None:
            self._corrections = _corrections_of(known, self._profile)
            return known
        profile = _corrected(self._profile, self._corrections)
        if known is self._profile and profile is not known:
            self._learn(request, profile)  # An earlier process had learned it.
        return profile

    async def _exchange(self, adapter: ProtocolAdapter, request: Request) -> Reply:
        body, secrets = adapter._build_body(request), tuple(credential_values(request.settings))
        line = BatchLine(adapter.path, self._served_name, self._corrections or "", encoded(body), secrets)
        result = self._answers(line)
        return adapter.masking(secrets).read(result.status, {}, result.body.encode(errors="replace"), body)


def _corrections_of(profile: Profile, original: Profile) -> str:
    """The fields that differ, as JSON, or an empty string."""
    if profile == original:
        return ""
    changed = {name: value for name, value in asdict(profile).items() if value != getattr(original, name)}
    return json.dumps(changed, default=sorted)


def _corrected(original: Profile, corrections: str) -> Profile:
    if not corrections:
        return original
    changed = json.loads(corrections)
    for name, value in changed.items():
        if isinstance(value, list):
            changed[name] = frozenset(value)
    return replace(original, **changed)
