"""A bounded copy of a caller's value, as JSON data without images or keys."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from pathlib import PurePath
from typing import Any
from uuid import UUID

from promptboard.core.credentials import MASK, is_credential_name

MAX_CHARACTERS = 10_000
MAX_VALUES = 100
CUT = "…"
# A shorter value would also mask ordinary text.
_MIN_HIDDEN = 4

_KEY = re.compile(r"sk-(?<!\wsk-)[\w-]{16,}")
_COLLECTIONS = (list, tuple, set, frozenset)
_PRINTABLE = (date, time, timedelta, Decimal, UUID, PurePath)


def known_keys() -> tuple[str, ...]:
    lists = [value for name, value in os.environ.items() if name.endswith("_API_KEY")]
    return tuple(key for keys in lists for each in keys.split(",") if len(key := each.strip()) >= 8)


class ValueCopier:
    """Copies until it reaches its limits, so a huge value costs a call no more than a large one."""

    def __init__(self, keys: tuple[str, ...], characters: int = MAX_CHARACTERS) -> None:
        self.cut = False
        # The values that it left out as private, which a request may quote.
        self.hidden: list[str] = []
        self._keys = keys
        self.room = characters
        self._values = MAX_VALUES

    def copy(self, value: Any) -> Any:
        self._values -= 1
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, dict):
            return self._dict(value.items())
        if isinstance(value, _COLLECTIONS):
            return self._list(value)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, Enum):
            return self.copy(value.value)
        if isinstance(value, int):
            return value if value.bit_length() < 256 else "<int>"
        if isinstance(value, float):
            return value if math.isfinite(value) else str(value)
        if isinstance(value, Mapping):
            return self._dict(value.items())
        if isinstance(value, _PRINTABLE):
            return self._text(str(value))
        if names := _shown_fields(value.__class__):
            if names == ("root",):
                return self.copy(value.root)
            self._hide(getattr(value, name, None) for name in _private_fields(value.__class__))
            return self._dict((name, getattr(value, name, None)) for name in names)
        # Its repr could be slow, or hold a secret.
        return f"<{type(value).__name__}>"

    def _text(self, text: str) -> str:
        if text.startswith("data:image/"):
            return "<Image>"
        remaining = max(self.room, 0)
        # The margin lets a key that lies across the cut be recognised.
        masked = text[: remaining + 256]
        for key in self._keys:
            masked = masked.replace(key, "***")
        if "-" in masked and "sk-" in masked:  # One character is found many times faster than three.
            masked = _KEY.sub("***", masked)
        self.room -= len(masked)
        if len(text) <= remaining:
            return masked
        self.cut = True
        return masked[:remaining] + CUT

    def _list(self, items: Iterable[Any]) -> list[Any]:
        copied: list[Any] = []
        for item in items:
            if self._values <= 0:
                self.cut = True
                return [*copied, CUT]
            copied.append(self.copy(item))
        return copied

    def _dict(self, items: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
        copied: dict[str, Any] = {}
        for key, item in items:
            if self._values <= 0:
                self.cut = True
                return copied | {CUT: CUT}
            name = key if type(key) is str and len(key) < 20 else str(self.copy(key))
            if type(item) is str and is_credential_name(name[-40:]):
                self._hide([item])
                copied[name] = MASK
            else:
                copied[name] = self.copy(item)
        return copied

    def _hide(self, values: Iterable[Any]) -> None:
        texts = (str(each) for each in values if isinstance(each, str) or type(each) is int)
        for text in (each for each in texts if _MIN_HIDDEN <= len(each) <= MAX_CHARACTERS):
            self.hidden += {text, json.dumps(text, ensure_ascii=False)[1:-1]}


@lru_cache(maxsize=1024)
def _shown_fields(kind: Any) -> tuple[str, ...]:
    """A field that its class keeps out of its repr counts as private, as a model's key is."""
    if is_dataclass(kind):
        return tuple(field.name for field in fields(kind) if field.repr)
    declared = getattr(kind, "__pydantic_fields__", {})
    return tuple(name for name, field in declared.items() if field.repr and not field.exclude)


@lru_cache(maxsize=1024)
def _private_fields(kind: Any) -> tuple[str, ...]:
    names = [each.name for each in fields(kind)] if is_dataclass(kind) else kind.__pydantic_fields__
    return tuple(name for name in names if name not in _shown_fields(kind))
