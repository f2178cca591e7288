"""The ``.prompt.yml`` files of GitHub Models."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.text.regexes import lazy
from promptboard.prompts.files.content import PromptFile
from promptboard.prompts.files.data import parse_json, parse_yaml
from promptboard.prompts.files.message_list import read_messages
from promptboard.prompts.files.options import read_foreign_model, read_names, read_settings

# Only {{name}} is replaced. Other braces are text, and so is a brace just before a variable.
_BRACES = lazy(r"\{\{( *)([\w.-]+)( *)\}\}|\{(?=[{%])")


def read_github(file: PromptFile, text: str) -> None:
    data = file.mapping(parse_yaml(text), file.path)
    read_names(file, data)
    provider, _, name = str(data.pop("model", None) or "").rpartition("/")
    read_foreign_model(file, provider, name)
    read_settings(file, file.mapping(data.pop("modelParameters", None), "modelParameters"))
    _read_response_format(file, data)
    file.body = [
        replace(each, content=_BRACES.sub(partial(_as_template, file), each.content))
        for each in read_messages(file, data.pop("messages", None))
    ]
    file.warn_of_unused(data, notes=["testData"])


def _read_response_format(file: PromptFile, data: dict[str, Any]) -> None:
    kind = data.pop("responseFormat", None) or "text"
    if kind == "json_schema" and (schema := data.pop("jsonSchema", None)):
        schema = parse_json(schema) if isinstance(schema, str) else schema
        read_settings(file, {"response_format": {"type": kind, "json_schema": schema}})
    elif kind == "json_object":
        read_settings(file, {"response_format": {"type": kind}})
    elif kind != "text":
        raise file.error(tr('"responseFormat" must be text, json_object, or json_schema with "jsonSchema".'))


def _as_template(file: PromptFile, found: re.Match[str]) -> str:
    name = found[2]
    if name is None:
        return '{{ "{" }}'
    if found[1] or found[3]:
        file.warn(tr("{text} is sent as it is. To fill it in, remove its spaces.", text=found[0]))
        return '{{ "{" }}' + found[0][1:]
    if not name.isidentifier():
        raise file.error(tr("rename {text}: a variable has only letters, digits and _.", text=found[0]))
    return found[0]
