"""Values as JSON data, as text and as a digest."""

from __future__ import annotations

import hashlib
import json
from functools import singledispatch
from typing import Any

from pydantic_core import to_jsonable_python


def plain(value: Any, *, subclass_fields: bool = False) -> Any:
    """Any value as JSON data. By default, a model's field shows only what its declared class has."""
    return to_jsonable_python(
        value,
        fallback=encode_unknown,
        bytes_mode="base64",
        inf_nan_mode="strings",
        polymorphic_serialization=subclass_fields or None,
    )


@singledispatch
def encode_unknown(value: Any) -> Any:
    """JSON data for a type that pydantic doesn't know. A class of ours may register its own form."""
    return str(value)


def as_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(plain(value), ensure_ascii=False, indent=indent)


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    data = value if type(value) is str else plain(value)
    return data if isinstance(data, str) else as_json(data)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
