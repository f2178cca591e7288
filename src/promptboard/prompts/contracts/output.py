"""A prompt's return type: how to ask for it, and how to read it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from promptboard.core.i18n import error_message, tr
from promptboard.core.jsondata import as_json, as_text
from promptboard.errors import DefinitionError, OutputError
from promptboard.prompts.contracts.hints import SchemaGenerator, format_errors
from promptboard.prompts.contracts.reader import Reader
from promptboard.prompts.contracts.reasoning import without_thinking
from promptboard.prompts.contracts.schema import (
    Schema,
    choices,
    describe_value,
    options,
    resolve,
    sketch_schema,
)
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
            self.schema: Schema = self.adapter.json_schema(schema_generator=SchemaGenerator)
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
        text = without_thinking(reply).strip()
        if not text:
            raise OutputError(tr("the reply is empty"), reply)
        try:
            return self.adapter.validate_json(json.dumps(text)) if self.is_text else self._reader.read(text)
        except ValidationError as error:
            raise OutputError(format_errors(error), reply) from None
        except ValueError as error:
            raise OutputError(error_message(error), reply) from None

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.adapter)
