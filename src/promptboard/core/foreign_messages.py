"""The commonest messages of pydantic and of the operating system, so that they can be translated too."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from promptboard.core.i18n import error_message, marked, tr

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
_SYSTEM_ERRORS = (
    marked("No such file or directory"),
    marked("Permission denied"),
    marked("Is a directory"),
    marked("Not a directory"),
    marked("File exists"),
    marked("File name too long"),
    marked("Read-only file system"),
    marked("No space left on device"),
    marked("Broken pipe"),
)


def describe_os_error(error: BaseException) -> str:
    """Its reason alone, without its number and its file."""
    reason = getattr(error, "strerror", None) or error_message(error)
    return tr(reason) if reason in _SYSTEM_ERRORS else reason


def describe_fault(fault: Mapping[str, Any]) -> str:
    """For an item of ``ValidationError.errors()``. Its English is always pydantic's own."""
    original: str = fault["msg"]
    with suppress(KeyError):
        if (message := tr(_TEMPLATES[fault["type"]], **fault.get("ctx", {}))) == original:
            return message
    return original
