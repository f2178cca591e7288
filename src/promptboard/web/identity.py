"""A context value as JSON data that is the same in every request and worker, and differs between tenants.

An object's text won't do: it may hold an address in memory, or hide what matters, as a secret's does.
"""

from __future__ import annotations

import json
import re
import sqlite3
import sys
from collections.abc import Mapping, Sequence, Set
from contextlib import closing, suppress
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from enum import Enum
from functools import partial
from inspect import ismemberdescriptor
from ipaddress import IPv4Address, IPv6Address
from numbers import Number
from operator import attrgetter
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any
from uuid import UUID

from pydantic import AnyUrl, BaseModel, Secret, SecretBytes, SecretStr

# The default of unscoped=.
PER_REQUEST = ("request_id", "trace_id", "span_id", "correlation_id")
# The claims of a JSON Web Token that change when it is renewed.
_TOKEN_CLAIMS = ("exp", "iat", "nbf", "jti", "auth_time", "nonce", "at_hash")
_FIRST_TIMESTAMP = 10**9
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[\d:.+Z-]+")
_MAX_DEPTH, _MAX_OBJECTS = 12, 10_000
# Stands for an attribute that is not read.
_STATE = object()
# Their text is their value.
_SCALARS = (Number, UUID, date, time, timedelta, tzinfo, PurePath, AnyUrl, IPv4Address, IPv6Address)
# By the package of a class or of its base, the attributes that may say which row or database it stands for.
_KEYS = {
    "sqlalchemy": ("bind.engine.url.database", "engine.url.database"),
    "psycopg": ("info.dbname",),
    "psycopg2": ("info.dbname",),
    "django": ("pk",),
}


class Identity:
    """``data`` is None for an object that can't be read. It ``is_whole`` if it holds no such object."""

    def __init__(self, value: Any, *, reads_state: bool = False) -> None:
        """With ``reads_state``, an ordinary object's lists, dicts and sets are read too."""
        self.is_whole, self._objects, self._reads_state = True, 0, reads_state
        self.data = self._read(value, ())

    def _read(self, value: Any, parents: tuple[int, ...]) -> Any:
        data = None
        # An application's object may raise anything, as a proxy does that stands for nothing yet.
        with suppress(Exception):
            data = _scalar(value) or self._contents(value, parents)
        if data is None:
            self.is_whole = False
        return data

    def _contents(self, value: Any, parents: tuple[int, ...]) -> Any:
        if id(value) in parents:
            return ["parent", parents.index(id(value))]
        self._objects += 1
        if len(parents) >= _MAX_DEPTH or self._objects > _MAX_OBJECTS:
            return None
        # Not type(), as Flask's and Django's proxies pass for the object that they stand for.
        kind, read = value.__class__, partial(self._read, parents=(*parents, id(value)))
        if isinstance(value, Secret | SecretStr | SecretBytes):
            return read(value.get_secret_value())
        if (key := _key_of(value)) is not None:
            return ["key", kind.__name__, read(key)]
        # Starlette's request is a mapping too, of things that differ each time.
        if isinstance(value, Mapping) and not hasattr(kind, "headers"):
            # Copied at once, as another request may be changing it.
            items = [
                [read(name), read(each)] for name, each in list(value.items()) if not is_passing(name, each)
            ]
            return ["map", *sorted(items, key=json.dumps)]
        if isinstance(value, Set):
            return ["set", *sorted(map(read, list(value)), key=json.dumps)]
        if isinstance(value, Sequence):
            return ["list", *map(read, list(value))]
        parts = {
            name: read(each)
            for name, each in _attributes(value, self._reads_state).items()
            if not is_passing(name, each)
        }
        known = {name: each for name, each in parts.items() if each is not None}
        return ["object", kind.__name__, known] if known else None


def is_passing(name: object, value: Any) -> bool:
    """A moment, such as a user's last visit, and the id of a request or a token, never name a tenant."""
    is_moment = isinstance(value, datetime) or (isinstance(value, float) and value > _FIRST_TIMESTAMP)
    is_moment = is_moment or (isinstance(value, str) and bool(_ISO_MOMENT.fullmatch(value)))
    return is_moment or (isinstance(name, str) and name in (*PER_REQUEST, *_TOKEN_CLAIMS))


def _scalar(value: Any) -> list[str] | None:
    if isinstance(value, Enum):
        return ["enum", value.name or str(value.value)]
    if isinstance(value, str):
        return ["text", "".join(value)]  # A subclass's own __str__ may hide it.
    if isinstance(value, bytes | bytearray):
        return ["bytes", value.hex()]
    return ["value", str(value)] if value is None or isinstance(value, _SCALARS) else None


def _key_of(value: Any) -> Any:
    """A row's primary key, or the name of a connection's database."""
    if isinstance(value, sqlite3.Connection):
        with suppress(sqlite3.Error), closing(value.cursor()) as cursor:
            cursor.row_factory = None
            return cursor.execute("PRAGMA database_list").fetchall()[0][2] or None
    # A row's other attributes come and go, as SQLAlchemy loads and expires them.
    paths = ["_sa_instance_state.identity"] if hasattr(value.__class__, "__mapper__") else []
    paths += [path for base in value.__class__.__mro__ for path in _KEYS.get(_package_of(base), ())]
    for path in paths:
        # A closed connection raises an error of its own library.
        with suppress(Exception):
            return attrgetter(path)(value)
    return None


def _attributes(value: Any, reads_state: bool) -> dict[str, Any]:
    kind = value.__class__
    if isinstance(value, BaseModel):
        return {**dict(iter(value)), **(value.__pydantic_private__ or {})}
    if is_dataclass(kind):
        return {each.name: getattr(value, each.name, None) for each in fields(kind)}
    if isinstance(value, SimpleNamespace):
        return dict(vars(value))
    if _is_from_library(kind):
        return {}
    slots = [name for base in kind.__mro__ for name, each in vars(base).items() if ismemberdescriptor(each)]
    found = {name: getattr(value, name, None) for name in slots} | getattr(value, "__dict__", {})
    if reads_state:
        return found
    # In an ordinary object, a list, a dict or a set is more likely a log or a cache than its identity.
    return {name: _STATE if isinstance(each, list | dict | set) else each for name, each in found.items()}


def _is_from_library(kind: type) -> bool:
    """The attributes of such an object are its working state, such as counters and sockets."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return _package_of(kind) in (*sys.stdlib_module_names, "promptboard") or "-packages" in file


def _package_of(kind: type) -> str:
    return kind.__module__.partition(".")[0]
