"""Prompty's ``.prompty`` files, in versions 1 and 2."""

from __future__ import annotations

import re
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.text.regexes import lazy
from promptboard.prompts.files.content import PromptFile
from promptboard.prompts.files.front_matter import split_front_matter
from promptboard.prompts.files.markers import cut_at_markers
from promptboard.prompts.files.options import read_foreign_model, read_names, read_settings, refuse_tools
from promptboard.prompts.split import open_lines

_MARKER = lazy(
    r"^[ \t]*+#?[ \t]*+(system|developer|user|assistant|function|tool)(\[.*\])?[ \t]*+:[ \t]*+$",
    re.IGNORECASE | re.MULTILINE,
)
_COMPUTED_MARKER = lazy(r"^[ \t]*+#?[ \t]*+\{\{[^{}\n]*role[^{}\n]*\}\}[ \t]*+:[ \t]*+$", re.MULTILINE)
_RAW_OR_COMMENT = lazy(
    r"(\{%[-+]?\s*raw\b.*?endraw\s*[-+]?%\})|(?:(?<!\s)\s++(?=\{#-))?\{#.*?(?:-#\}\s*|#\})", re.DOTALL
)
_NOTES = ("$schema", "displayName", "authors", "tags", "metadata", "sample")
_ADDRESSES = ("endpoint", "azure_endpoint", "base_url")


def read_prompty(file: PromptFile, text: str) -> None:
    data, body = split_front_matter(text)
    read_names(file, data)
    refuse_tools(file, data.pop("tools", None))
    _read_model(file, data.pop("model", None))
    _check_template(file, data.pop("template", None))
    _read_inputs(file, data.pop("inputs", None))
    file.output_key = "outputs" if data.pop("outputs", None) else ""
    file.warn_of_unused(data, notes=_NOTES)
    _refuse_references(file, [file.options, file.defaults])
    body = _RAW_OR_COMMENT.sub(lambda found: found[1] or "", body)
    markers = list(_MARKER.finditer(body))
    in_blocks = {start for start, _, is_outside in open_lines(body) if not is_outside}
    if _COMPUTED_MARKER.search(body) or any(each.start() in in_blocks for each in markers):
        raise file.error(
            tr(
                "a role comes from a variable, a loop or a condition, which is not supported. Remove that "
                'part: a chat\'s earlier turns are sent from "history".'
            )
        )
    if marker := next((each[0].strip() for each in markers if each[2]), None):
        raise file.error(tr("the attributes in {marker} can't be sent. Remove them.", marker=marker))
    file.body = cut_at_markers(file, body, markers)


def _read_model(file: PromptFile, given: Any) -> None:
    model = {"id": given} if isinstance(given, str) else file.mapping(given, "model")
    if (api := model.pop("apiType", None) or model.pop("api", "chat")) not in ("chat", "responses"):
        raise file.error(tr('the API "{api}" is not supported. Only chat is.', api=api))
    for key in ("parameters", "options"):
        settings = file.mapping(model.pop(key, None), f"model.{key}")
        further = file.mapping(settings.pop("additionalProperties", None), "additionalProperties")
        read_settings(file, settings | further)
    key = "connection" if "connection" in model else "configuration"
    # Text names a connection that is defined elsewhere.
    held = model.pop(key, None)
    connection = {"endpoint": held} if isinstance(held, str) else file.mapping(held, f"model.{key}")
    provider = model.pop("provider", None) or connection.pop("type", "")
    name = model.pop("id", None) or connection.pop("name", None) or connection.pop("azure_deployment", None)
    if connection.keys().isdisjoint(_ADDRESSES):
        read_foreign_model(file, str(provider), name)
        file.warn_of_unused(connection, f"model.{key}.", notes=["kind"])
    else:
        # The provider's usual address would get data that was meant for another.
        file.model_problem = tr(
            'its model is not used, because a prompt file can\'t set an address or a key ("model.{key}"). '
            "Name the model with model= or --model.",
            key=key,
        )
    file.warn_of_unused(model, "model.")


def _check_template(file: PromptFile, template: Any) -> None:
    given = template if isinstance(template, dict) else {"format": template}
    kinds = (given.get("format") or given.get("type"), given.get("parser"))
    for kind, supported in zip(kinds, (("jinja2", "nunjucks"), ("prompty",)), strict=True):
        if (name := kind.get("kind") if isinstance(kind, dict) else kind) not in (None, *supported):
            raise file.error(tr('the template kind "{name}" is not supported. Only jinja2 is.', name=name))


def _read_inputs(file: PromptFile, inputs: Any) -> None:
    if isinstance(inputs, list):
        inputs = {str(file.mapping(each, "inputs").get("name")): each for each in inputs}
    for name, declared in file.mapping(inputs, "inputs").items():
        if not isinstance(declared, dict):
            declared = {"default": declared}
        if (kind := declared.get("kind") or declared.get("type")) in ("thread", "image", "file", "audio"):
            raise file.error(
                tr(
                    'the input "{name}" is of the kind "{kind}", which is not supported.',
                    name=name,
                    kind=kind,
                )
            )
        if declared.get("default") is not None:
            file.defaults[name] = declared["default"]


def _refuse_references(file: PromptFile, value: Any) -> None:
    """They would let a file send the environment's variables, or other files."""
    if isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            _refuse_references(file, each)
    elif isinstance(value, str) and value.startswith("${") and value.endswith("}"):
        raise file.error(tr("{reference} is not looked up. Write the value itself.", reference=value))
