"""An output that is still being written."""

from __future__ import annotations

import dataclasses
import enum
import re
import types
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel
from pydantic_core import from_json

from promptboard.prompts.contracts.output import Output


def partial_output(output: Output, text: str) -> Any:
    """The output so far, in its own classes but not validated, with None for what is missing.

    None if there is nothing to show yet.
    """
    if not (start := re.search(r"[{\[]", text)):
        return None
    try:
        data = from_json(text[start.start() :].encode(errors="replace"), allow_partial="trailing-strings")
    except ValueError:
        return None
    if output.is_wrapped and isinstance(data, dict) and data.keys() <= {"value"}:
        data = data.get("value")
    return _build(output.hint, data) if data else None


def _build(hint: Any, data: Any) -> Any:
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _build(args[0], data)
    if origin in (Union, types.UnionType):
        fitting = [each for each in args if isinstance(data, dict) and data.keys() <= _fields(each).keys()]
        members = fitting or [each for each in args if each is not type(None)]
        return _build(members[0], data) if fitting or len(members) == 1 else data
    if origin is Literal:
        return data if data in args else None
    if isinstance(hint, enum.EnumMeta):
        return next((member for member in hint.__members__.values() if member.value == data), None)  # type: ignore[var-annotated]
    if isinstance(data, list) and args:
        return [_build(args[0], each) for each in data]
    if not isinstance(data, dict):
        return data
    if not (fields := _fields(hint)):
        return {key: _build(args[1] if len(args) == 2 else Any, each) for key, each in data.items()}
    values = {name: _build(inner, data.get(key)) for key, (name, inner) in fields.items()}
    if issubclass(hint, BaseModel):
        return hint.model_construct(**values)
    instance = object.__new__(hint)
    for name, value in values.items():
        object.__setattr__(instance, name, value)
    return instance


def _fields(hint: Any) -> dict[str, tuple[str, Any]]:
    """A class's fields by their keys in JSON."""
    return _class_fields(hint) if isinstance(hint, type) else {}


@lru_cache(maxsize=256)
def _class_fields(hint: type) -> dict[str, tuple[str, Any]]:
    if issubclass(hint, BaseModel):
        return {info.alias or name: (name, info.annotation) for name, info in hint.model_fields.items()}
    if not dataclasses.is_dataclass(hint):
        return {}
    hints = {}
    with suppress(NameError):
        hints = get_type_hints(hint)
    return {each.name: (each.name, hints.get(each.name)) for each in dataclasses.fields(hint)}
