"""An argument as the JSON data that the model gets."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from promptboard.core.jsondata import plain


def input_data(value: Any) -> Any:
    """An object has the fields of its own class, also where a field declares a base class."""
    if type(value) is str:
        return value
    return _with_dataclass_fields(value, plain(value, subclass_fields=True))


def _with_dataclass_fields(value: Any, data: Any) -> Any:
    """pydantic adds the fields of its own classes' subclasses, but not those of a standard data class."""
    if isinstance(data, list) and isinstance(value, list | tuple) and len(value) == len(data):
        return list(map(_with_dataclass_fields, value, data))
    if not isinstance(data, dict):
        return data
    if isinstance(value, Mapping):
        children = {str(key): each for key, each in value.items()}
    elif isinstance(value, BaseModel):
        fields = type(value).model_fields
        children = {fields[name].serialization_alias or name: each for name, each in value if name in fields}
    elif dataclasses.is_dataclass(value):
        # With any other keys, a serializer chose what to show.
        if list(data) != _field_names(type(value)) and list(data) in map(_field_names, type(value).__mro__):
            return input_data(value) if plain(value) != data else data
        children = {name: getattr(value, name, None) for name in _field_names(type(value)) or ()}
    else:
        return data
    return {key: _with_dataclass_fields(children.get(key), each) for key, each in data.items()}


def _field_names(kind: type) -> list[str] | None:
    return [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else None
