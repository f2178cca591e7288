"""A prompt's return type: how to ask for it, and how to read it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_json, as_text
from promptboard.errors import DefinitionError, OutputError
from promptboard.prompts.contracts.coerce import coerce
from promptboard.prompts.contracts.extract import (
    is_answer_label,
    json_candidates,
    scalar_candidates,
    without_thinking,
)
from promptboard.prompts.contracts.hints import format_errors
from promptboard.prompts.contracts.schema import (
    Schema,
    choices,
    describe_value,
    options,
    resolve,
    sketch_schema,
)
from promptboard.prompts.contracts.spelling import AmbiguousError, fold_text, read_number
from promptboard.prompts.wording import Wording


class Output:
    def __init__(self, owner: str, hint: Any, local_names: Mapping[str, Any] | None = None) -> None:
        if hint is type(None):
            raise DefinitionError(
                tr("{owner} returns None, but a prompt returns its answer. Write -> str.", owner=owner)
            )
        try:
            self.adapter: TypeAdapter[Any] = TypeAdapter(hint)
            self.adapter.rebuild(_types_namespace=local_names or {})
            self.schema: Schema = self.adapter.json_schema()
        except (PydanticUserError, NameError) as error:
            raise DefinitionError(
                tr(
                    "{owner} can't return {hint!r}: {error} Use types that JSON can hold, such as a "
                    "pydantic model, a data class or a TypedDict.",
                    owner=owner,
                    hint=hint,
                    error=str(error).splitlines()[0],
                )
            ) from error
        self.hint = hint
        self._root = resolve(self.schema, self.schema)
        self._kinds = {member.get("type") for member in options(self.schema, self.schema)}
        objects = [each for each in options(self.schema, self.schema) if each.get("type") == "object"]
        closed = not any(each.get("additionalProperties") for each in objects)
        self._fields = {fold_text(name) for each in objects for name in each.get("properties", ()) if closed}
        # Providers that want an object at the root are sent {"value": ...}.
        self.is_wrapped = self._root.get("type") != "object"
        self.is_text = self._kinds == {"string"} and self._root.keys().isdisjoint(
            {"enum", "const", "format", "anyOf"}
        )

    def instruction(self, words: Wording) -> str:
        """The instruction for the model. It is needed because servers enforce a schema without showing it."""
        note = describe_value(self._root)
        if self.is_text:
            return f"{words.text} ({note})" if note else ""
        if values := choices(self._root):
            text = words.choice.format(", ".join(map(as_text, values)))
        elif (kind := self._root.get("type")) in ("boolean", "integer", "number"):
            text = getattr(words, kind)
        else:
            return words.json.format(sketch_schema(self.schema, self.schema, defaults=True))
        return f"{text} ({note})" if note else text

    def data(self, value: Any) -> Any:
        """A valid output as JSON data, under the names that the model uses."""
        return self.adapter.dump_python(value, mode="json", by_alias=True, round_trip=True, warnings=False)

    def to_text(self, value: Any) -> str:
        """A valid output as the model should write it."""
        data = self.data(value)
        return as_text(data) if self.is_text or choices(self._root) else as_json(data)

    def validate(self, value: Any) -> Any:
        """An output that comes from code, such as an example's."""
        try:
            return self.adapter.validate_python(value)
        except ValidationError as error:
            raise OutputError(format_errors(error)) from None

    def parse(self, reply: str) -> Any:
        """The output in a reply. Raises an OutputError whose message the model can act on."""
        text = without_thinking(reply, prose=self.is_text).strip()
        if not text:
            raise OutputError("the reply is empty", reply)
        problem = ""
        for group in self._candidates(text):
            found: list[Any] = []
            for candidate in group:
                try:
                    output = self._convert(candidate)
                except (ValueError, AmbiguousError) as error:
                    problem = problem or (
                        format_errors(error) if isinstance(error, ValidationError) else str(error)
                    )
                    continue
                except RecursionError:
                    continue
                if found and output != found[0]:
                    raise OutputError("the reply holds more than one answer", reply)
                found.append(output)
            if found:
                return found[0]
        raise OutputError(problem or "the reply holds no complete JSON value", reply)

    def _candidates(self, text: str) -> Iterator[list[Any]]:
        if self.is_text or ("string" in self._kinds and read_number(text) is not None):
            yield [text]  # A Decimal keeps the digits that a float would lose.
        if self.is_text:
            return
        takes_map, takes_scalar = "object" in self._kinds, self._kinds - {"array", "object", "null"}

        def wraps(key: str, value: Any) -> bool:
            if not takes_scalar and not _is_structure(value):
                return False
            return key == "value" or (not takes_map and (is_answer_label(key) or isinstance(value, list)))

        for group in json_candidates(text):
            if self.is_wrapped:
                single = [each for each in group if isinstance(each, dict) and len(each) == 1]
                yield [value for each in single for key, value in each.items() if wraps(key, value)]
            yield [each for each in group if takes_scalar or _is_structure(each)]
        if takes_scalar:
            yield from scalar_candidates(text)
        elif "null" in self._kinds and text.lower().rstrip(".") in ("none", "null"):
            yield [None]

    def _convert(self, value: Any) -> Any:
        if (
            value
            and self._fields
            and isinstance(value, dict)
            and self._fields.isdisjoint(map(fold_text, value))
        ):
            raise ValueError("it has none of the fields that were asked for")
        try:
            return self.adapter.validate_json(json.dumps(value), strict=True)
        except ValidationError as error:
            strict = error
        try:
            value = coerce(value, self.schema, self.schema)
        except ValueError as reason:
            # The type's own validators may take a form that its schema doesn't show.
            if isinstance(value, dict):
                return self.adapter.validate_json(json.dumps(value))
            raise reason from strict
        return self.adapter.validate_json(json.dumps(value))


def _is_structure(value: Any) -> bool:
    # A list is never made out of a scalar, or an apology would pass as a list of one.
    return value is None or isinstance(value, list | dict)
