"""Read a prompt file in the format that its name and its content show."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from promptboard.core.i18n import error_message, tr
from promptboard.errors import DefinitionError, PromptboardWarning
from promptboard.prompts.docstring import text_of_file
from promptboard.prompts.files.content import PromptFile
from promptboard.prompts.files.data import DataError, parse_json, parse_yaml
from promptboard.prompts.files.dotprompt import is_dotprompt, read_dotprompt
from promptboard.prompts.files.front_matter import split_unless_rule
from promptboard.prompts.files.github import read_github
from promptboard.prompts.files.markers import read_markers
from promptboard.prompts.files.message_list import is_message_list, read_messages
from promptboard.prompts.files.options import read_options
from promptboard.prompts.files.prompty import read_prompty
from promptboard.prompts.messages import name_messages, sections_of_messages
from promptboard.prompts.options import Options, validate_options
from promptboard.prompts.section import Section
from promptboard.prompts.split import split

DATA_SUFFIXES = (".json", ".yaml", ".yml")
_GITHUB_SUFFIXES = (".prompt.yml", ".prompt.yaml")


def read_prompt_file(path: Path, encoding: str | None) -> PromptFile:
    text = text_of_file(path, encoding)
    name, read = _format_of(path.name.lower(), text)
    file = PromptFile(str(path), name)
    try:
        read(file, text)
    except DataError as error:
        raise file.error(error_message(error)) from None
    return file


def sections_of(file: PromptFile) -> tuple[Section, ...]:
    return split(file.body) if isinstance(file.body, str) else sections_of_messages(name_messages(file.body))


def options_of(file: PromptFile, given: Options, *, is_typed: bool = False) -> Options:
    """The file's options, with the ``given`` ones in their place. It shows the file's warnings."""
    if file.format and not given.get("template", True):
        raise file.error(tr("it is always a template. Leave out template=False and --no-template."))
    if file.output_key and not is_typed:
        raise file.error(
            tr(
                'the type under "{key}" is not supported. Declare it as the return type of a function with '
                "@pb.prompt(file=...).",
                key=file.output_key,
            )
        )
    if file.output_key:
        file.warn(tr('"{key}" is not used. The function\'s return type is.', key=file.output_key))
    if file.model_problem and "model" not in given:
        file.warn(file.model_problem)
    for message in dict.fromkeys(file.warnings):
        warnings.warn(message, PromptboardWarning, stacklevel=3)
    replaced = {*given, *given.get("settings", {}).keys() & {"temperature", "max_tokens"}}
    own: Mapping[str, Any] = {key: each for key, each in file.options.items() if key not in replaced}
    return validate_options(file.path, own) | given


def stem_of(path: Path) -> str:
    return Path(path.stem).stem if path.name.lower().endswith(_GITHUB_SUFFIXES) else path.stem


def holds_messages(path: Path, encoding: str | None = None) -> bool:
    """Whether a JSON or YAML file is meant as a prompt. It may still be invalid."""
    if path.name.lower().endswith(_GITHUB_SUFFIXES):
        return True
    try:
        return _messages_in(path.name, text_of_file(path, encoding)) is not None
    except DataError:
        return True


def is_only_a_prompt(path: Path) -> bool:
    """Whether a JSON or YAML file is a prompt, and not cases that have a column "role" or "messages"."""
    if path.name.lower().endswith(_GITHUB_SUFFIXES):
        return True
    try:
        data = _messages_in(path.name, text_of_file(path, None))
    except (DataError, DefinitionError):
        return False
    if isinstance(data, dict):
        return not any(key.startswith("expected") for key in data)
    return bool(data) and all(isinstance(each, dict) and each.keys() == {"role", "content"} for each in data)


def _format_of(name: str, text: str) -> tuple[str, Callable[[PromptFile, str], None]]:
    if name.endswith(".prompty"):
        return "Prompty", read_prompty
    if name.endswith(".prompt") and is_dotprompt(text):
        return "Dotprompt", read_dotprompt
    if name.endswith(_GITHUB_SUFFIXES):
        return "GitHub Models", read_github
    return "", _read_data if name.endswith(DATA_SUFFIXES) else _read_text


def _read_text(file: PromptFile, text: str) -> None:
    data, body = split_unless_rule(file, text)
    read_options(file, data)
    if not body.strip():
        raise file.error(tr("it has no text to send."))
    file.body = read_markers(file, body)


def _read_data(file: PromptFile, text: str) -> None:
    if (data := _messages_in(file.path, text)) is None:
        file.warn(tr("it holds no list of messages, so all of it is sent as text."))
        file.body = text
        return
    options = data if isinstance(data, dict) else {"messages": data}
    file.body = read_messages(file, options.pop("messages"))
    read_options(file, options)


def _messages_in(name: str, text: str) -> Any:
    """Its data, or None if it is not meant as messages."""
    if "role" not in text and "messages" not in text:
        return None
    try:
        data = parse_json(text) if name.lower().endswith(".json") else parse_yaml(text)
    except DataError:
        if "role" in text and "content" in text:
            raise
        return None
    return data if is_message_list(data) else None
