"""Convert a request's JSON or form to a step's arguments."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from promptboard.core.i18n import comma_list, tr
from promptboard.errors import ArgumentError, DefinitionError, FlowError
from promptboard.flows.step import Step
from promptboard.prompts.contracts.image import Image
from promptboard.prompts.contracts.schema import Schema, choices, options, resolve
from promptboard.prompts.contracts.spelling import AmbiguousError

FORMS = ("multipart/form-data", "application/x-www-form-urlencoded")


@dataclass(frozen=True)
class Body:
    """A form's values are lists of texts and of files' bytes."""

    values: dict[str, Any]
    is_form: bool = False

    @classmethod
    def of_json(cls, media_type: str, data: bytes) -> Body:
        if not data:
            return cls({})
        if media_type != "application/json" and not media_type.endswith("+json"):
            raise FlowError(
                tr("Send JSON, with Content-Type: application/json, or a form."), "BAD_MEDIA_TYPE"
            )
        try:
            values = from_json(data, allow_inf_nan=False)
        except ValueError as error:
            raise FlowError(
                tr("The body is not valid JSON in UTF-8: {error}.", error=error), "BAD_BODY"
            ) from None
        if not isinstance(values, dict):
            raise FlowError(
                tr("The body must be a JSON object that holds the arguments by name."), "BAD_BODY"
            )
        return cls(values)

    @classmethod
    def of_form(cls, fields: Iterable[tuple[str, str | bytes]]) -> Body:
        values: dict[str, Any] = {}
        for name, value in fields:
            values.setdefault(name, []).append(value)
        return cls(values, is_form=True)

    @property
    def identity(self) -> Any:
        """JSON data that is the same for a repeat, whose multipart boundary may differ."""
        if not self.is_form:
            return self.values
        return {
            name: [each if isinstance(each, str) else [hashlib.sha256(each).hexdigest()] for each in items]
            for name, items in self.values.items()
        }

    def arguments(self, step: Step) -> dict[str, Any]:
        found, root = {}, step.inputs.schema
        for name, value in self.values.items():
            if name not in step.request_names:
                if self.is_form and name not in step.inputs.names:
                    continue  # A page's form holds its buttons and its CSRF token too.
                raise ArgumentError(
                    tr(
                        '{step}({names}) takes no "{name:.60}".',
                        step=step.name,
                        names=comma_list(step.request_names),
                        name=name,
                    )
                )
            if self.is_form and (value == [b""] or (value == [""] and name not in step.inputs.required)):
                continue
            try:
                given = _from_form(step, name, value) if self.is_form else value
                found[name] = (
                    _decode_binary(given, root["properties"][name], root) if step.takes_binary else given
                )
            except (ValueError, AmbiguousError) as error:
                cause = str(error).removeprefix(f'"{name}": ')
                raise ArgumentError(f'{step.name}: "{name}": {cause:.200}.') from None
        return found


def check_parameters(step: Step) -> None:
    """Refuse a parameter that every request would fail on."""
    inputs = step.inputs
    for name in step.request_names:
        hint, schema = inputs.hints.get(name, Any), inputs.schema["properties"][name]
        if "UploadFile" in repr(hint):
            raise DefinitionError(
                tr(
                    '{step}: "{name}" gets the contents of a file. Annotate it as bytes.',
                    step=step.name,
                    name=name,
                )
            )
        opaque = isinstance(hint, type) and hint not in (Any, object) and schema.keys() <= {"title"}
        if (opaque and name in inputs.required) or type(inputs.defaults.get(name)).__name__ == "Depends":
            raise DefinitionError(
                tr(
                    '{step}: no request can give "{name}". Make it a pb.Context, and mount with context=.',
                    step=step.name,
                    name=name,
                )
            )


def too_large(limit: int) -> FlowError:
    return FlowError(tr("The request is over the limit of {limit:g} MB.", limit=limit / 10**6), "TOO_LARGE")


def _decode_binary(value: Any, schema: Schema, root: Schema) -> Any:
    """In JSON, bytes are base64 and an image is a URL, at any depth. Text never names a file."""
    members = options(schema, root)
    if isinstance(value, list):
        array: Schema = next((each for each in members if each.get("type") == "array"), {})
        first, rest = array.get("prefixItems", []), array.get("items", {})
        return [
            _decode_binary(item, first[n] if n < len(first) else rest, root) for n, item in enumerate(value)
        ]
    if isinstance(value, dict):
        member: Schema = next((each for each in members if _matches_class(each, value, root)), {})
        fields, rest = member.get("properties", {}), member.get("additionalProperties", {})
        return {key: _decode_binary(item, fields.get(key, rest), root) for key, item in value.items()}
    kinds = {each.get("format") or each.get("type") for each in members}
    # Where text is taken too, it stays text.
    if not isinstance(value, str | bytes) or (isinstance(value, str) and "string" in kinds):
        return value
    if "image" in kinds:
        return Image(value)
    try:
        return (
            base64.b64decode(value, validate=True) if "binary" in kinds and isinstance(value, str) else value
        )
    except ValueError:
        raise ValueError(tr("send a file in a multipart form, or its bytes in base64")) from None


def _matches_class(schema: Schema, value: dict[str, Any], root: Schema) -> bool:
    """Whether the value has this class's required fields and matches its literal fields."""
    labels = {key: choices(resolve(each, root)) for key, each in schema.get("properties", {}).items()}
    return (
        schema.get("type") == "object"
        and all(key in value for key in schema.get("required", ()))
        and all(value[key] in allowed for key, allowed in labels.items() if allowed and key in value)
    )


def _is_array(text: str) -> bool:
    try:
        return isinstance(from_json(text), list)
    except ValueError:
        return False


def _from_form(step: Step, name: str, items: list[str | bytes]) -> Any:
    root = step.inputs.schema
    kinds = {each.get("type") for each in options(root["properties"][name], root)}
    if step.takes_files(name) and "object" not in kinds:
        return items if "array" in kinds else items[-1]
    texts = [each.decode("utf-8-sig") if isinstance(each, bytes) else each for each in items]
    if "array" in kinds and not (len(texts) == 1 and _is_array(texts[0])):
        return step.inputs.read(name, texts)
    # A ticked checkbox is sent as "on".
    return True if "boolean" in kinds and texts[-1] == "on" else step.inputs.read(name, texts[-1])
