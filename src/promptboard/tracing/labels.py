"""The session, the user and the tags that traces carry."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple
from uuid import UUID

from promptboard.core.i18n import tr
from promptboard.errors import ArgumentError

MAX_LABEL = 200
MAX_TAGS = 20

Identifier = str | int | UUID


class TraceLabels(NamedTuple):
    session: str | None = None
    user: str | None = None
    tags: tuple[str, ...] = ()

    def over(self, outer: TraceLabels) -> TraceLabels:
        """Its own session and user if it has them, and the tags of both."""
        tags = tuple(dict.fromkeys((*outer.tags, *self.tags)))[:MAX_TAGS]
        return TraceLabels(self.session or outer.session, self.user or outer.user, tags)


_NONE = TraceLabels()
_labels: ContextVar[TraceLabels] = ContextVar("trace_labels", default=_NONE)


def context(
    *, session: Identifier | None = None, user: Identifier | None = None, tags: str | Iterable[str] = ()
) -> AbstractContextManager[None]:
    """The calls in this ``with`` block carry this session, this user and these tags.

    An inner block keeps what it doesn't set, and adds its tags to the outer ones.
    """
    names = [tags] if isinstance(tags, str) else list(tags)
    if len(names) > MAX_TAGS or not all(isinstance(each, str) for each in names):
        raise ArgumentError(tr("A trace takes up to {limit} tags, each a text.", limit=MAX_TAGS))
    own = TraceLabels(identifier(session), identifier(user), tuple(filter(None, map(identifier, names))))
    return labelled(own.over(current_labels()))


def default_labels(session: str | None, user: object, tag: str) -> AbstractContextManager[None]:
    """For a flow's step. The application's own labels win.

    Whoever knows a session's id can take the session over, so a trace gets only a digest of it.
    """
    own = TraceLabels(
        session and _digest(session), identifier(None if user is None else str(user)), (str(identifier(tag)),)
    )
    return labelled(current_labels().over(own))


def session_labels(session: Identifier | None) -> list[str]:
    """The labels that a session with this id may have: its own, and that of a flow's session."""
    return [label, _digest(str(session))] if (label := identifier(session)) else []


def current_labels() -> TraceLabels:
    return _labels.get()


@contextmanager
def labelled(labels: TraceLabels) -> Iterator[None]:
    token = _labels.set(labels)
    try:
        yield
    finally:
        with suppress(ValueError):  # A generator may be closed in another context.
            _labels.reset(token)


def identifier(value: Identifier | None) -> str | None:
    """As the store holds it. One that it can't hold exactly ends in a digest, so that it stays distinct."""
    if value is None or value == "":
        return None
    if isinstance(value, bool) or not isinstance(value, Identifier):
        raise ArgumentError(
            tr("A session or a user is named by its id, and not by a {type}.", type=type(value).__name__)
        )
    text = str(value)
    storable = text.replace("\0", "").encode(errors="replace").decode()
    return text if storable == text and len(text) <= MAX_LABEL else f"{storable[:100]}…{_digest(text)}"


def _digest(text: str) -> str:
    return hashlib.sha256(f"trace {text}".encode(errors="surrogatepass")).hexdigest()[:16]
