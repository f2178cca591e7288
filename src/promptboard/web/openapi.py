"""The routes as OpenAPI 3.1 operations, for the newest version of each step."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from promptboard.core.jsondata import plain
from promptboard.flows.step import Step
from promptboard.web import problems
from promptboard.web.client import SESSION_HEADER
from promptboard.web.service import Service

_TEXT = {"type": "string"}
_STATE_FIELDS = {"state": _TEXT, "next": {"type": "array", "items": _TEXT}}


def operations(service: Service) -> dict[str, dict[str, dict[str, Any]]]:
    """By path and method."""
    steps = [service.graph.newest(name) for name in service.graph.steps]
    session_header = _header(SESSION_HEADER, "From an earlier answer. With none, a session is started.")
    session = [session_header] if service.stateful else []
    key = _header("Idempotency-Key", "A repeat with the same key gets the first answer.")
    paths = {f"/{step.name}": {"post": _step(step) | {"parameters": [*session, key]}} for step in steps}
    if service.stateful:
        turns = {
            "type": "array",
            "items": _object({"input": {"type": "object"}, "output": {}, "version": _TEXT}),
        }
        state = _STATE_FIELDS | {
            "outputs": _object({step.name: _inline_references(step.schema) for step in steps}, []),
            "versions": {"type": "object", "additionalProperties": _TEXT},
            "histories": {"type": "object", "additionalProperties": turns},
        }
        found = _responses({"application/json": {"schema": _object(state)}})
        paths["/state"] = {
            "get": {"summary": "Where the session is", "parameters": session, "responses": found},
            "delete": {
                "summary": "End the session",
                "parameters": session,
                "responses": {"204": {"description": "Ended"}},
            },
        }
    return paths


def _step(step: Step) -> dict[str, Any]:
    inputs = step.inputs
    fields = {
        name: _inline_references(inputs.schema["properties"][name], inputs.schema)
        for name in step.request_names
    }
    for name in fields.keys() & inputs.defaults.keys():
        fields[name]["default"] = plain(inputs.defaults[name])
    required = [name for name in step.request_names if name in inputs.required]
    as_json = {"application/json": {"schema": _binary(_object(fields, required), in_form=False)}}
    as_form = {"multipart/form-data": {"schema": _binary(_object(fields, required), in_form=True)}}
    accepted = as_form | as_json if any(map(step.takes_files, step.request_names)) else as_json | as_form
    answer = {"output": _inline_references(step.schema), **_STATE_FIELDS, "version": _TEXT}
    if step.prompt:
        answer |= {"id": _TEXT, "degraded": {"enum": ["retry", "model", "fallback", None]}}
    return {
        "summary": step.name,
        # A prompt's docstring is the prompt, which clients must not read.
        "description": "" if step.prompt else inspect.getdoc(step.function) or "",
        "requestBody": {"required": bool(required), "content": accepted},
        "responses": _responses(
            {"application/json": {"schema": _object(answer)}, "text/event-stream": {"schema": _TEXT}}
        ),
    }


def _responses(content: dict[str, Any]) -> dict[str, Any]:
    problem = dict.fromkeys(["type", "title", "detail", "code"], _TEXT) | {"status": {"type": "integer"}}
    return {
        "200": {"description": "Done", "content": content},
        "default": {
            "description": "Not done",
            "content": {problems.MEDIA_TYPE: {"schema": _object(problem)}},
        },
    }


def _header(name: str, description: str) -> dict[str, Any]:
    return {"name": name, "in": "header", "required": False, "description": description, "schema": _TEXT}


def _object(fields: Mapping[str, Any], required: list[str] | None = None) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": [*fields] if required is None else required}


def _inline_references(
    schema: Any, root: Mapping[str, Any] | None = None, within: tuple[str, ...] = ()
) -> Any:
    """Without references, which would point into the application's document. Recursion ends in "any"."""
    root = root or schema
    if isinstance(schema, list):
        return [_inline_references(each, root, within) for each in schema]
    if not isinstance(schema, dict):
        return schema
    dropped = ("$defs", "$ref", "discriminator") if "oneOf" in schema else ("$defs", "$ref")
    own = {key: _inline_references(each, root, within) for key, each in schema.items() if key not in dropped}
    if (name := schema.get("$ref", "").rpartition("/")[2]) and name not in within:
        return _inline_references(root["$defs"][name], root, (*within, name)) | own
    return own


def _binary(schema: Any, *, in_form: bool) -> Any:
    """Bytes and images are files in a form. In JSON they are base64 and URLs."""
    if isinstance(schema, list):
        return [_binary(each, in_form=in_form) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") == "image" or schema.get("format") == "binary":
        as_text = {"format": "uri"} if schema["type"] == "image" else {"contentEncoding": "base64"}
        as_file = {"format": "binary", "contentMediaType": "application/octet-stream"}
        return _TEXT | (as_file if in_form else as_text)
    return {key: _binary(each, in_form=in_form) for key, each in schema.items()}
