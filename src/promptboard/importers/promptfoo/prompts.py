"""Read a suite's prompts, and say which messages promptfoo sends for a test."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError

from promptboard.core.i18n import tr
from promptboard.importers.promptfoo import documents, nunjucks
from promptboard.importers.promptfoo.findings import ImportLog, NotCarried
from promptboard.importers.promptfoo.support import Messages, messages_of

_FILE_NAME = re.compile(r"[^\n]*\.(txt|md|jsonl?|ya?ml|j2|py|[cm]?[jt]s)(:[\w$.]+)?")
_PARTS = ("text", "image_url", "image", "document", "input_audio", "tool_use", "tool_result")


@dataclass(frozen=True)
class SourcePrompt:
    """A template, or else a ``function`` by its file and name. ``stem`` names the file to write."""

    place: str
    label: str
    stem: str
    text: str = ""
    function: tuple[Path, str] | None = None
    config: Mapping[str, Any] = field(default_factory=dict)

    def template(self, prefix: str = "", suffix: str = "") -> Any:
        """Its text, or its data if it is JSON, since each string in that is filled in by itself."""
        with suppress(ValueError):
            if isinstance(data := json.loads(prefix + self.text + suffix), list | dict):
                return data
        return prefix + self.text + suffix


def chat_of(filled: Any, protocol: str) -> Messages:
    if protocol == "text" and not isinstance(filled, str):
        filled = json.dumps(filled, ensure_ascii=False, indent=2)
    try:
        messages = messages_of(filled, protocol) if isinstance(filled, str) else filled
    except (YAMLError, TypeError):
        messages = None
    if not isinstance(messages, list) or not messages or not all(map(_is_message, messages)):
        raise NotCarried(tr("It is not text or a list of messages with a role and content."))
    if protocol == "anthropic":
        # promptfoo sends only the first system message.
        system = [each for each in messages if each["role"] == "system"]
        return system[:1] + [each for each in messages if each["role"] != "system"]
    return messages


def is_broken_json(filled: Any) -> bool:
    """promptfoo takes a text for JSON by its first and last characters."""
    if not isinstance(filled, str) or filled.strip()[:1] + filled.strip()[-1:] not in ("[]", "{}"):
        return False
    try:
        json.loads(filled)
    except ValueError:
        return True
    return False


def _is_message(message: Any) -> bool:
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        return False
    if isinstance(content := message.get("content"), list):
        return all(isinstance(each, dict) and each.get("type") in _PARTS for each in content)
    return isinstance(content, str) or "tool_calls" in message or "function_call" in message


def read_prompts(given: Any, folder: Path, filters: Collection[str], log: ImportLog) -> list[SourcePrompt]:
    if isinstance(given, dict):
        given = [{"raw": raw, "label": label} for raw, label in given.items()]
    found: list[SourcePrompt] = []
    for number, entry in enumerate(given if isinstance(given, list) else [given], 1):
        with log.at(place := tr("prompt {number}", number=number)):
            for each in _prompts_of(entry if isinstance(entry, dict) else {"raw": entry}, folder, place):
                with log.at(place):
                    _check_template(each, filters)
                    found.append(each)
    return found


def uses_filter(prompt: SourcePrompt, filters: Collection[str]) -> bool:
    return nunjucks.with_plain_filters(prompt.text, filters) != prompt.text


def _check_template(prompt: SourcePrompt, filters: Collection[str] = ()) -> None:
    if "_conversation" in prompt.text:
        raise NotCarried(tr("It reads _conversation, but cases are independent here. Use a history column."))
    nunjucks.variables_in(replace(prompt, text=nunjucks.with_plain_filters(prompt.text, filters)).template())


def _prompts_of(entry: dict[str, Any], folder: Path, place: str) -> Iterator[SourcePrompt]:
    raw = documents.string(entry.get("raw") or entry.get("id"), "raw")
    label = str(entry.get("label") or entry.get("display") or "")
    if unknown := entry.keys() - {"raw", "id", "label", "display", "config"}:
        raise NotCarried(tr('"{key}" is not supported.', key=min(unknown)))
    if not raw:
        raise NotCarried(tr("It is empty."))
    if re.match(r"(portkey|langfuse|helicone)://|exec:", raw):
        raise NotCarried(tr("It comes from a service or a program. Save its text in a file, and name that."))
    config = documents.mapping(entry.get("config"), "config")
    prompt = SourcePrompt(place, label or raw, label or "prompt", raw, config=config)
    is_file = raw.startswith(documents.FILE) or (_FILE_NAME.fullmatch(raw) and "{{" not in raw)
    is_pattern = "*" in raw and not re.search(r"\s", raw) and documents.files_matching(raw, folder)
    if not (is_file or is_pattern):
        yield prompt
    elif "*" not in raw and (code := documents.code_in(raw, folder)):
        yield _function(replace(prompt, label=label), code)
    else:
        for path in documents.existing_files(raw, folder):
            own = replace(prompt, label=label or path.name, stem=label or path.stem)
            if code := documents.code_in(path.name, path.parent):
                yield _function(own, code)
            else:
                yield from (replace(own, text=text) for text in _texts_in(path))


def _function(prompt: SourcePrompt, code: tuple[Path, str]) -> SourcePrompt:
    path, name = code
    if "_conversation" in documents.text_in(path):
        _check_template(replace(prompt, text="_conversation"))
    label = prompt.label or ":".join(filter(None, [path.name, name]))
    return replace(prompt, label=label, stem=prompt.label or name or path.stem, text="", function=code)


def _texts_in(path: Path) -> list[str]:
    text = documents.text_in(path)
    if path.suffix == ".txt":
        texts = [each.strip() for each in text.split("---")]
    elif path.suffix == ".jsonl":
        texts = text.split("\n")
    else:
        texts = [text]
    if path.suffix in (".yaml", ".yml"):
        # With template tags, it may be valid only once it is filled in.
        with suppress(NotCarried):
            if isinstance(data := documents.parse_yaml(text, path.name), list | dict):
                texts = [json.dumps(data, ensure_ascii=False)]
    if not any(texts):
        raise NotCarried(tr("It is empty."))
    return list(filter(None, texts))
