"""The commonest of pydantic's messages, so that they can be translated like our own."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from promptboard.core.i18n import marked, tr

# By the type of the error. Their fields are the keys of its context.
_TEMPLATES = {
    "missing": marked("Field required"),
    "extra_forbidden": marked("Extra inputs are not permitted"),
    "literal_error": marked("Input should be {expected}"),
    "enum": marked("Input should be {expected}"),
    "string_type": marked("Input should be a valid string"),
    "int_type": marked("Input should be a valid integer"),
    "int_parsing": marked("Input should be a valid integer, unable to parse string as an integer"),
    "float_type": marked("Input should be a valid number"),
    "float_parsing": marked("Input should be a valid number, unable to parse string as a number"),
    "bool_type": marked("Input should be a valid boolean"),
    "greater_than": marked("Input should be greater than {gt}"),
    "greater_than_equal": marked("Input should be greater than or equal to {ge}"),
    "less_than": marked("Input should be less than {lt}"),
    "less_than_equal": marked("Input should be less than or equal to {le}"),
    "string_too_short": marked("String should have at least {min_length} characters"),
    "string_too_long": marked("String should have at most {max_length} characters"),
    "value_error": marked("Value error, {error}"),
}


def describe_fault(fault: Mapping[str, Any]) -> str:
    """For an item of ``ValidationError.errors()``. Its English is always pydantic's own."""
    original: str = fault["msg"]
    with suppress(KeyError):
        if (message := tr(_TEMPLATES[fault["type"]], **fault.get("ctx", {}))) == original:
            return message
    return original
