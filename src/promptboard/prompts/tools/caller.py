"""The web request that a call serves, for the tools and sections that select someone's data.

Mounting refuses a prompt that takes such a value from the client. A function that passes one on to a prompt
can't be seen then, so the value is checked again where it is used.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from promptboard.core.i18n import tr
from promptboard.errors import ConfigError


@dataclass(frozen=True)
class WebCaller:
    """``scope`` is a digest of the user, the context and the mount. ``target`` names the prompt or flow."""

    scope: str
    target: str
    user: str | None
    # The names in the mount's allow_from_client.
    allowed: Collection[str]
    # The application's values, by name.
    trusted: Mapping[str, Any]
    # What the client sent, and what a model wrote after reading it.
    untrusted: tuple[tuple[str, Any], ...] = field(default=(), repr=False)

    def sent(self) -> Iterator[tuple[str, str, Any]]:
        """Each untrusted text, number and UUID, after its argument's name and its field's."""
        for source, given in self.untrusted:
            for key, value in _scalars(source, given):
                yield source, key, value


_NAMES_AN_OWNER = re.compile(r"(^|_)(id|user|tenant|account|owner|org|customer)$")
# The requests that are being served, for a thread that lacks its request's context variables.
_serving: dict[int, WebCaller] = {}
_caller: ContextVar[WebCaller | None] = ContextVar("web_caller", default=None)


def current_caller() -> WebCaller | None:
    return _caller.get()


@contextmanager
def serving(caller: WebCaller | None) -> Iterator[None]:
    token = _caller.set(caller)
    if caller:
        _serving[id(token)] = caller
    try:
        yield
    finally:
        _serving.pop(id(token), None)
        _caller.reset(token)


@contextmanager
def with_arguments(arguments: Mapping[str, Any], untrusted: Collection[str]) -> Iterator[None]:
    """Note where a step's or a tool's arguments came from. Outside a web request it does nothing."""
    if caller := current_caller():
        names = {*untrusted} - {*caller.allowed}
        caller = replace(
            caller,
            trusted={**caller.trusted, **{key: each for key, each in arguments.items() if key not in names}},
            untrusted=(*caller.untrusted, *((key, each) for key, each in arguments.items() if key in names)),
        )
    with serving(caller):
        yield


def refuse_client_value(owner: str, name: str, value: Any, *, is_id: bool = False) -> None:
    """Raise if the value came from the client.

    A tool's context may be a setting, such as 10, that a client sends by chance. So unless it ``is_id``, an
    equal value counts only if it has the same name, or is the very object that was sent.
    """
    caller = current_caller() or _sender_of(name, value)
    if not caller or (name in caller.trusted and caller.trusted[name] is value):
        return
    if _is_only_trusted(value, caller):
        return
    is_id = is_id or bool(_NAMES_AN_OWNER.search(name))
    own = [each for _, each in _scalars(name, caller.trusted.get(name))]
    wanted = [each for _, each in _scalars(name, value) if each not in own and str(each) != caller.user]
    texts = set(map(_normalized, wanted))
    for source, key, sent in caller.sent() if wanted else ():
        if _normalized(sent) in texts and (is_id or name in (source, key) or _is_among(sent, wanted)):
            raise ConfigError(
                tr(
                    '{owner} selects data by "{name}", and its value came from the client or the model, '
                    'as "{source}". Make that a pb.Context, and give it with context=. If your code '
                    'checks it, mount with allow_from_client=["{source}"].',
                    owner=owner,
                    name=name,
                    source=source,
                )
            )


def _sender_of(name: str, value: Any) -> WebCaller | None:
    """The request that sent this very object."""
    wanted = [each for _, each in _scalars(name, value)]
    for caller in list(_serving.values()):
        if any(_is_among(sent, wanted) for _, _, sent in caller.sent()):
            return caller
    return None


def _is_only_trusted(value: Any, caller: WebCaller) -> bool:
    """Whether it is the very object that the application gave, under whichever name."""
    is_trusted = any(value is each for each in caller.trusted.values())
    return is_trusted and not any(value is sent for _, _, sent in caller.sent())


def _is_among(value: object, others: list[Any]) -> bool:
    # Python has one object for each small number, and for each text of one character.
    is_shared = -5 <= value <= 256 if isinstance(value, int) else len(str(value)) < 2
    return not is_shared and any(value is each for each in others)


def _normalized(value: object) -> str:
    return str(value).strip().casefold()


def _scalars(name: str, value: Any, depth: int = 20) -> Iterator[tuple[str, Any]]:
    """The texts, numbers and UUIDs in a value, each with the name of its field."""
    items: Any = ()
    if isinstance(value, str | int | UUID):
        if not isinstance(value, bool) and value != "":
            yield name, value
    elif isinstance(value, dict):
        items = value.items()
    elif isinstance(value, BaseModel):
        items = iter(value)
    elif is_dataclass(value):
        items = ((each.name, getattr(value, each.name, None)) for each in fields(value))
    elif isinstance(value, list | tuple | set | frozenset):
        items = ((name, each) for each in value)
    for key, each in items if depth else ():
        yield from _scalars(key, each, depth - 1)
