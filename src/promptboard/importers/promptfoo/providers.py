"""From promptfoo's providers to models and their settings."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from promptboard.core.i18n import tr
from promptboard.importers.promptfoo.documents import (
    DATA_SUFFIXES,
    is_file_reference,
    loaded,
    mapping,
    sequence,
    string,
)
from promptboard.importers.promptfoo.findings import ImportLog, NotCarried
from promptboard.importers.promptfoo.keys import is_variable_name, may_hold_key
from promptboard.models.providers.registry import PROVIDERS


def _same(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


_OPENAI = _same(
    "temperature max_tokens top_p presence_penalty frequency_penalty seed stop response_format "
    "reasoning_effort tools tool_choice functions function_call"
) | {"max_completion_tokens": "max_tokens"}
_GOOGLE = {
    "temperature": "temperature",
    "maxOutputTokens": "max_tokens",
    "topP": "top_p",
    "stopSequences": "stop",
}
_LIMIT = {"max_tokens": 1024}


@dataclass(frozen=True)
class ProviderKind:
    """``prefix`` is its name here. One with none is an OpenAI-compatible server at ``url``.

    One with an ``sdk`` is asked by that function of ``copied/sdks.py``, which needs ``package``.
    ``settings`` gives our name for each key of its config, and ``defaults`` what promptfoo sends unasked.
    """

    prefix: str = ""
    url: str = ""
    key: str = ""
    settings: Mapping[str, str] = field(default_factory=lambda: _OPENAI)
    defaults: Mapping[str, Any] = field(default_factory=lambda: _LIMIT)
    sdk: str = ""
    package: str = ""


_AZURE = ProviderKind(key="AZURE_API_KEY", defaults=_LIMIT | {"temperature": 0})
_SERVICES = {
    "openai": ProviderKind("openai"),
    "anthropic": ProviderKind(
        "anthropic",
        settings=_same("temperature max_tokens top_p top_k tools tool_choice"),
        defaults=_LIMIT | {"temperature": 0},
    ),
    "openrouter": ProviderKind("openrouter", settings=_OPENAI | _same("transforms models route provider")),
    "deepseek": ProviderKind("deepseek"),
    "google": ProviderKind("gemini", settings=_GOOGLE, defaults={}),
    "palm": ProviderKind("gemini", settings=_GOOGLE, defaults={}),
    "ollama": ProviderKind(
        "ollama",
        settings=_same("temperature top_p seed stop presence_penalty frequency_penalty")
        | {"num_predict": "max_tokens"},
        defaults={},
    ),
    "azure": _AZURE,
    "azureopenai": _AZURE,
    "mistral": ProviderKind(
        url="https://api.mistral.ai/v1",
        key="MISTRAL_API_KEY",
        settings=_same("temperature max_tokens top_p safe_prompt random_seed response_format"),
    ),
    "groq": ProviderKind(
        url="https://api.groq.com/openai/v1",
        key="GROQ_API_KEY",
        defaults={"temperature": 0.7, "max_tokens": 1000},
    ),
    "cohere": ProviderKind(
        url="https://api.cohere.ai/compatibility/v1",
        key="COHERE_API_KEY",
        settings=_same("temperature max_tokens frequency_penalty presence_penalty") | {"p": "top_p"},
        defaults={"temperature": 0.3, "top_p": 0.75},
    ),
    "github": ProviderKind(url="https://models.inference.ai.azure.com", key="GITHUB_TOKEN"),
    "xai": ProviderKind(url="https://api.x.ai/v1", key="XAI_API_KEY"),
    "togetherai": ProviderKind(url="https://api.together.xyz/v1", key="TOGETHER_API_KEY"),
}
_BEDROCK = {
    r"anthropic\.claude-(?!v\d|instant)": ProviderKind(
        settings=_same("region profile anthropic_version temperature max_tokens tools tool_choice"),
        defaults=_LIMIT | {"temperature": 0, "anthropic_version": "bedrock-2023-05-31"},
        sdk="ask_bedrock_claude",
        package="boto3",
    ),
    r"amazon\.nova": ProviderKind(
        settings=_same("region profile toolConfig inferenceConfig") | {"interfaceConfig": "inferenceConfig"},
        defaults={},
        sdk="ask_bedrock_nova",
        package="boto3",
    ),
}
# Each of its models has inputs of its own, so every setting is passed on.
_REPLICATE = ProviderKind(key="REPLICATE_API_TOKEN", defaults={}, sdk="ask_replicate", package="replicate")
_EMBEDDING_SERVICES = {name: _SERVICES[name] for name in ("openai", "azure", "azureopenai", "mistral")}
# Adaline's gateway is a library, which asks these providers in OpenAI's protocol.
_BEHIND_ADALINE = re.compile(r"adaline:((?:openai|azureopenai|groq|openrouter|togetherai):chat:.+)")
_ADALINE_SETTINGS = {
    "maxTokens": "max_tokens",
    "topP": "top_p",
    "frequencyPenalty": "frequency_penalty",
    "presencePenalty": "presence_penalty",
}
_NOT_CHAT = re.compile(r"(embeddings?|completion|moderation|assistant|image|realtime|responses)(:|$)")
_COMPLETION_MODEL = re.compile(r"gpt-3\.5-turbo-instruct|text-|davinci|babbage")
_CONNECTION = ("apiKey", "apiKeyEnvar", "apiBaseUrl", "apiHost")
_AZURE_ONLY = ("apiVersion", "deploymentName")
_SECRET_NAME = re.compile(r"(?i)(api.?key|access.?key(.?id)?|token|secret|password|authorization)$")


@dataclass(frozen=True)
class SourceProvider:
    """A provider. With a ``url`` of its own, its key is in the variable ``key``."""

    id: str
    label: str
    service: ProviderKind
    name: str
    url: str = ""
    key: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    prompts: tuple[str, ...] | None = None
    transform: str = ""
    # It was written as a mapping, and not as a bare id.
    has_own_id: bool = False

    @property
    def protocol(self) -> str:
        """The way in which promptfoo reads a prompt's text as messages for it."""
        if self.service.sdk:
            return "text" if self.service is _REPLICATE else "anthropic"
        return "anthropic" if self.service.prefix == "anthropic" else "openai"

    @property
    def model(self) -> str:
        """The name for ``pb.Model``."""
        is_bare = self.url and self.protocol == "openai" and self.url != PROVIDERS["openai"].url
        return self.name if is_bare or self.service.sdk else f"{self.service.prefix}:{self.name}"

    @property
    def parses_json(self) -> bool:
        return bool(self.settings.get("response_format", {}).get("type") == "json_schema")

    def allows(self, label: str) -> bool:
        return self.prompts is None or any(label == e or label.startswith(f"{e}:") for e in self.prompts)


def secrets_in(data: Any, is_secret: bool = False) -> Iterator[str]:
    if isinstance(data, dict):
        for key, value in data.items():
            # A test's variable may be called token or secret, and be plain input.
            if key != "vars" or re.search(r'(?i)api.?key": ', json.dumps(value)):
                yield from secrets_in(value, bool(_SECRET_NAME.search(key)))
    elif isinstance(data, list):
        for each in data:
            yield from secrets_in(each, is_secret)
    elif is_secret and isinstance(data, str) and len(data) >= 8:
        yield data.removeprefix("Bearer ")


def read_providers(given: Any, folder: Path, log: ImportLog) -> list[SourceProvider]:
    found = []
    for number, entry in enumerate(given if isinstance(given, list) else [given], 1):
        place = tr("provider {number}", number=number)
        with log.at(place):
            for each in _options_of(entry, folder):
                with log.at(place):
                    found.append(connection_of(each, folder, log, place))
    return found


def _options_of(entry: Any, folder: Path) -> list[dict[str, Any]]:
    """Each way to write a provider, as a mapping with an id."""
    if is_file_reference(entry) and entry.endswith(DATA_SUFFIXES):
        entry = loaded(entry, folder)
    if isinstance(entry, list):
        return [each if isinstance(each, dict) else {"id": each} for each in entry]
    if isinstance(entry, dict) and "id" not in entry and len(entry) == 1:
        [(name, own)] = entry.items()
        return [{"label": mapping(own, name).get("id"), **mapping(own, name), "id": name}]
    return [{"label": "", **entry} if isinstance(entry, dict) else {"id": entry}]


def connection_of(options: dict[str, Any], folder: Path, log: ImportLog, place: str) -> SourceProvider:
    log.secrets.update(secrets_in(options))
    written, config = string(options.get("id"), "id"), mapping(options.get("config"), "config")
    if behind := _BEHIND_ADALINE.fullmatch(written):
        log.note(tr("{name} is asked directly, without Adaline's gateway.", name=behind[1]))
        config = _without_adaline(config)
    service, name = _service_and_name(behind[1] if behind else written)
    url, key = ("", service.key) if service.sdk else _address(service, config)
    if "apiKey" in config and (key or not service.sdk):
        variable = key or PROVIDERS[service.prefix].key_variable
        log.note(
            tr("The key in {place} was not copied. Put it in {variable}.", place=place, variable=variable)
        )
    for each in options.keys() - {"id", "label", "config", "prompts", "transform"}:
        if each == "delay":
            log.ignore(each)
        else:
            log.leave_out(place, tr('"{key}" is not supported.', key=each))
    prompts = options.get("prompts")
    connection = SourceProvider(
        written,
        str(options.get("label") or ""),
        service,
        name,
        url,
        key,
        {} if name.startswith("o1") else service.defaults,
        None if prompts is None else tuple(map(str, sequence(prompts, "prompts"))),
        string(options.get("transform"), "transform"),
        len(options) > 1,
    )
    skipped = ("apiKey",) if service.sdk else (*_CONNECTION, *(_AZURE_ONLY if service is _AZURE else ()))
    return with_config(connection, {k: v for k, v in config.items() if k not in skipped}, folder, log, place)


def embedder_of(options: dict[str, Any]) -> SourceProvider | None:
    """An embedding model on an OpenAI-compatible server, with its address."""
    written, config = str(options.get("id")), mapping(options.get("config"), "config")
    found = re.fullmatch(r"(\w+):embeddings?:(.+)", written)
    service = _EMBEDDING_SERVICES.get(found[1]) if found else None
    if not found or not service or config.keys() - {*_CONNECTION, *_AZURE_ONLY}:
        return None
    url, key = _address(service, config)
    known = PROVIDERS["openai"]
    return SourceProvider(written, "", service, found[2], url or known.url, key or known.key_variable)


def _without_adaline(config: dict[str, Any]) -> dict[str, Any]:
    own = {"temperature": 0} | {_ADALINE_SETTINGS.get(key, key): value for key, value in config.items()}
    if any("function" not in mapping(each, "tools") for each in sequence(own.get("tools"), "tools")):
        raise NotCarried(tr("Its tools are in Adaline's format. Write them in OpenAI's."))
    if kind := own.pop("responseFormat", None):
        schema = {"json_schema": own.pop("responseSchema", None)} if kind == "json_schema" else {}
        own["response_format"] = {"type": kind, **schema}
    return own


def _service_and_name(written: str) -> tuple[ProviderKind, str]:
    kind, _, rest = written.partition(":")
    if kind == "replicate" and re.fullmatch(r"[\w.-]+/[\w.-]+(:\w+)?", rest):
        return _REPLICATE, rest
    if kind == "bedrock":
        name = rest.removeprefix("completion:")
        for pattern, service in _BEDROCK.items():
            if re.search(pattern, name) and not _NOT_CHAT.match(name) and "{{" not in name:
                return service, name
        raise NotCarried(tr("On Bedrock, only the chat models of Claude and Nova are supported."))
    # Ollama puts a completion's prompt in the model's chat template too.
    name = re.sub("^(chat|completion)(:|$)" if kind == "ollama" else "^(chat|messages)(:|$)", "", rest)
    if kind not in _SERVICES:
        raise NotCarried(tr('The provider "{kind}" has no counterpart here.', kind=kind))
    if _NOT_CHAT.match(name) or (kind == "openai" and _COMPLETION_MODEL.match(name)):
        raise NotCarried(tr("{name} is not a chat model.", name=written))
    if not name or "{{" in name:
        raise NotCarried(tr("{name} does not name a model.", name=written))
    return _SERVICES[kind], name


def _address(service: ProviderKind, config: dict[str, Any]) -> tuple[str, str]:
    """The URL and the key's variable, or neither if the model's name is enough."""
    host, url, key = (string(config.get(each), each) for each in ("apiHost", "apiBaseUrl", "apiKeyEnvar"))
    if key and not is_variable_name(key):
        raise NotCarried(tr("Its apiKeyEnvar is not the name of an environment variable, and may be a key."))
    if service is _AZURE and not (host or url):
        raise NotCarried(tr("An Azure provider needs apiHost or apiBaseUrl in its config."))
    if service is _AZURE:
        url = f"{(url or 'https://' + host.removeprefix('https://')).rstrip('/')}/openai/v1"
    elif host:
        url = f"https://{host}/v1"
    if not (url or key or service.url):
        return "", ""
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = None
    if (
        not parts
        or parts.username
        or parts.query
        or parts.fragment
        or "{{" in url
        or may_hold_key(parts.path)
    ):
        raise NotCarried(tr("Its address is not a plain URL, and may hold a key."))
    if url and "apiKey" in config and not key:
        # That server must not be sent the key of the provider whose protocol it speaks.
        key = re.sub(r"\W+", "_", f"key_for_{parts.hostname}").upper()
    known = PROVIDERS.get(service.prefix)
    return url or service.url or (known.url if known else ""), key or (
        known.key_variable if known else service.key
    )


def with_config(
    connection: SourceProvider, config: Mapping[str, Any], folder: Path, log: ImportLog, place: str
) -> SourceProvider:
    config, settings = dict(config), dict(connection.settings)
    config |= mapping(config.pop("generationConfig", None), "generationConfig")
    extra = mapping(config.pop("passthrough", None), "passthrough")
    for key, value in config.items():
        with log.at(place):
            if key not in connection.service.settings and connection.service is not _REPLICATE:
                raise NotCarried(tr('The setting "{key}" is not supported.', key=key))
            value = loaded(value, folder)
            if "{{" in json.dumps(value):
                raise NotCarried(tr('The setting "{key}" has a template, which is not supported.', key=key))
            settings[connection.service.settings.get(key, key)] = value
    settings = {key: value for key, value in (settings | extra).items() if value is not None}
    mapping(settings.get("response_format"), "response_format")
    return replace(connection, settings=settings)
