"""The options that a prompt file may set. None of them holds code, a key or an address."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Any

from promptboard.core.credentials import credentials_in
from promptboard.core.i18n import tr
from promptboard.errors import ConfigError
from promptboard.models.model import chain_of
from promptboard.prompts.files.content import PromptFile
from promptboard.prompts.options import MODEL_OPTIONS, Options

_CODE = ("sections", "check", "fallback", "tools", "guard")
KEYS = frozenset(Options.__optional_keys__).difference(_CODE) | {"description"}
# Other tools write "provider/name". These are their providers, with promptboard's names for them.
_PROVIDERS = {"openai": "openai", "anthropic": "anthropic", "googleai": "gemini", "ollama": "ollama"}
_SETTINGS = {
    "maxTokens": "max_tokens",
    "maxOutputTokens": "max_tokens",
    "topP": "top_p",
    "topK": "top_k",
    "stopSequences": "stop",
    "frequencyPenalty": "frequency_penalty",
    "presencePenalty": "presence_penalty",
}


def read_options(file: PromptFile, data: Mapping[str, Any]) -> None:
    """The keys of front matter, or those beside ``messages``."""
    _refuse_connection(file, data)
    for key, value in data.items():
        if key in _CODE:
            file.warn(tr('"{key}" is not used, because it takes code. Pass {key}= in Python.', key=key))
        elif key not in KEYS:
            if close := difflib.get_close_matches(key, sorted(KEYS), 1, 0.75):
                advice = tr('Did you mean "{close}"?', close=close[0])
            else:
                advice = tr('A provider\'s own option goes under "settings".')
            file.warn(tr('"{key}" is not an option, so it is not used. {advice}', key=key, advice=advice))
        elif value is None:
            continue
        elif key == "model":
            _read_model(file, value)
        elif key in ("description", "name", "version"):
            read_names(file, {key: value})
        else:
            file.options[key] = value
    if isinstance(settings := file.options.get("settings"), dict):
        _refuse_connection(file, settings)


def read_names(file: PromptFile, data: dict[str, Any]) -> None:
    """Take ``name``, ``version`` and ``description`` out of ``data``."""
    for key in ("name", "version", "description"):
        if (value := data.pop(key, None)) in (None, ""):
            continue
        if isinstance(value, list | dict):
            raise file.error(tr('"{key}" must be text.', key=key))
        if key == "description":
            file.description = str(value).strip()
        else:
            file.options[key] = str(value)


def read_settings(file: PromptFile, given: Mapping[str, Any]) -> None:
    """Another tool's parameters of the model, under the names that are sent."""
    _refuse_connection(file, given)
    for key, value in given.items():
        name = _SETTINGS.get(key, key)
        if name in ("tools", "functions"):
            refuse_tools(file, value)
        elif name in ("temperature", "max_tokens"):
            file.options[name] = value
        elif value is not None:
            file.options.setdefault("settings", {})[name] = value


def read_foreign_model(file: PromptFile, provider: str, name: Any) -> None:
    if provider in _PROVIDERS and isinstance(name, str) and name and "${" not in name:
        file.options["model"] = f"{_PROVIDERS[provider]}:{name}"
    elif name:
        file.model_problem = _unknown_model("/".join(filter(None, [provider, str(name)])))


def refuse_tools(file: PromptFile, tools: Any) -> None:
    if tools:
        raise file.error(tr("its tools can't be run. Remove them, and pass functions as tools= in Python."))


def _read_model(file: PromptFile, value: Any) -> None:
    names = value if isinstance(value, list) else [value]
    if not names or not all(isinstance(each, str) for each in names):
        raise file.error(
            tr(
                '"model" takes a name such as openai:NAME, or a list of names. A prompt file can\'t set an '
                "address or a key: use environment variables, or pb.Model in Python."
            )
        )
    try:
        chain_of(names)
    except ConfigError:
        # This is not an error yet, because --model may replace it.
        file.model_problem = _unknown_model(", ".join(names))
    else:
        file.options["model"] = names


def _unknown_model(name: str) -> str:
    return tr(
        'its model "{name}" is not used, because it does not name a known provider. '
        "Name one as PROVIDER:NAME, with model= or --model.",
        name=name,
    )


def _refuse_connection(file: PromptFile, data: Mapping[str, Any]) -> None:
    for key, value in data.items():
        if key in MODEL_OPTIONS or (key not in KEYS and credentials_in({key: value})):
            raise file.error(
                tr(
                    'a prompt file can\'t set "{key}". Addresses and keys come from environment variables, '
                    "or from pb.Model in Python.",
                    key=key,
                )
            )
