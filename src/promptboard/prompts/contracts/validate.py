"""Validate a parsed value, and convert it only as far as its type needs."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

from promptboard.core.i18n import error_message
from promptboard.prompts.contracts.coerce import Converter, without_spare_keys
from promptboard.prompts.contracts.hints import format_errors, nodes_in
from promptboard.prompts.contracts.loose_json import Unquoted, loses_digits, unquoted_in, untyped
from promptboard.prompts.contracts.reading_schema import RESHAPED, has_decimal, reading_schema
from promptboard.prompts.contracts.spelling import AmbiguousError


class ValueValidator:
    def __init__(self, adapter: TypeAdapter[Any]) -> None:
        self._adapter, self.schema = adapter, reading_schema(adapter)
        nodes = list(nodes_in(dict(self.schema)))
        self._keeps_extras = any("properties" in each and each.get("additionalProperties") for each in nodes)
        self._has_decimal = has_decimal(adapter)
        self._has_reshaper = any(RESHAPED in each for each in nodes)

    def validate(self, value: Any) -> Any:
        """Raises a ValueError whose message the model can act on."""
        try:
            if self._is_plain_json(value):
                with suppress(ValidationError):
                    written = json.dumps(untyped(value))
                    return self._adapter.validate_json(written, strict=True, extra="forbid")
            if self._has_reshaper and not (self._has_decimal and loses_digits(value)):
                with suppress(ValueError, AmbiguousError):
                    return self._converted(value, skips_reshaped=True)
            return self._converted(value, skips_reshaped=False)
        except ValidationError as error:
            raise ValueError(format_errors(error)) from None
        except (AmbiguousError, RecursionError) as error:
            raise ValueError(error_message(error)) from None

    def validate_as_written(self, text: str) -> Any:
        """The value of plain JSON that needs no conversion. Raises a ValueError for any other."""
        if self._has_decimal:
            raise ValueError
        return self._adapter.validate_json(text, strict=True, extra="forbid")

    def _is_plain_json(self, value: Any) -> bool:
        """Whether JSON says all that was written. By itself, a word such as None may be a label too."""
        if isinstance(value, Unquoted) and untyped(value) is None:
            return False
        for word in unquoted_in(value):
            literal = untyped(word)
            if isinstance(literal, str) or (literal == 0 and "e" in word.lower()[1:-1]):
                return False
        return not (self._has_decimal and loses_digits(value))

    def _converted(self, value: Any, *, skips_reshaped: bool) -> Any:
        converter = Converter(
            self.schema, is_reply=True, keeps_extras=self._keeps_extras, skips_reshaped=skips_reshaped
        )
        try:
            data = converter.convert(value, self.schema)
        except ValueError:
            if isinstance(value, dict):
                # Only for its error, which names every faulty field.
                self._adapter.validate_json(json.dumps(untyped(value)))
            raise
        if self._keeps_extras:
            return self._adapter.validate_json(json.dumps(data))
        try:
            # A field may have names that the schema doesn't show, so pydantic says which keys are unread.
            return self._adapter.validate_json(json.dumps(data), extra="forbid")
        except ValidationError:
            if converter.was_reshaped and not (skips_reshaped or converter.has_unread_keys):
                return self._adapter.validate_json(json.dumps(data))  # Its validator may add keys.
            if not converter.has_spare_keys:
                raise
        return self._adapter.validate_json(json.dumps(without_spare_keys(data)), extra="forbid")
