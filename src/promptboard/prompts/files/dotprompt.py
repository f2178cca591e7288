"""Dotprompt's ``.prompt`` files."""

from __future__ import annotations

from typing import Any

from promptboard.core.text.regexes import lazy
from promptboard.prompts.files.content import PromptFile
from promptboard.prompts.files.front_matter import split_front_matter
from promptboard.prompts.files.handlebars import translate
from promptboard.prompts.files.options import read_foreign_model, read_names, read_settings, refuse_tools

# Comments, such as a licence, may come before the front matter.
_COMMENTS = lazy(r"(?:(?:#.*+|[ \t]*+)\n)*+(?=---[ \t]*+\n[\w.]++:)")
_HANDLEBARS = lazy(r"\{\{~|~\}\}|\{\{\s*+(?:[#!>@]|role\s++[\"']|media\s++url)")


def is_dotprompt(text: str) -> bool:
    """People also give plain prompts this suffix."""
    return bool(_COMMENTS.match(text) or _HANDLEBARS.search(text))


def read_dotprompt(file: PromptFile, text: str) -> None:
    data: dict[str, Any] = {}
    body = text
    if comments := _COMMENTS.match(text):
        data, body = split_front_matter("\n" * comments[0].count("\n") + text[comments.end() :])
        body = body.strip()
    read_names(file, data)
    for key in ("tools", "toolDefs"):
        refuse_tools(file, data.pop(key, None))
    provider, slash, name = str(data.pop("model", None) or "").partition("/")
    read_foreign_model(file, provider if slash else "", name if slash else provider)
    read_settings(file, file.mapping(data.pop("config", None), "config"))
    output = file.mapping(data.pop("output", None), "output")
    file.output_key = "output" if output not in ({}, {"format": "text"}) else ""
    file.body, optional = translate(file, body)
    inputs = file.mapping(data.pop("input", None), "input")
    if isinstance(schema := inputs.pop("schema", None), dict):
        optional |= {key.partition("?")[0] for key in schema if "?" in key.partition("(")[0]}
    # Handlebars prints nothing for a missing value.
    file.defaults = dict.fromkeys(optional, "") | file.mapping(inputs.pop("default", None), "input.default")
    file.warn_of_unused(inputs, "input.")
    file.warn_of_unused(data, notes=["metadata", "variant"])
