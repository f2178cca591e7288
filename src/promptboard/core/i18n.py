"""Sentences for users, marked for gettext.

A template is a literal, whole sentence or label with ``{name}`` fields, so a translation can reorder it.
Parameters are names, numbers, lists and users' text, and never words of the sentence.
"""

from __future__ import annotations

import gettext
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_catalog = _ENGLISH = gettext.NullTranslations()
_override: ContextVar[gettext.NullTranslations | None] = ContextVar("catalog", default=None)


def tr(template: str, /, **parameters: object) -> str:
    """Call it when the text is needed, and not on import, as the language may differ by then."""
    return (_override.get() or _catalog).gettext(template).format(**parameters)


def trn(singular: str, plural: str, count: int, /, **parameters: object) -> str:
    """The form that fits ``count``, which is a parameter too."""
    return (_override.get() or _catalog).ngettext(singular, plural, count).format(count=count, **parameters)


@contextmanager
def untranslated() -> Iterator[None]:
    """For code whose errors go to a model, as a request must not vary with the user's language.

    An error that escapes from that code to the user is in English too.
    """
    token = _override.set(_ENGLISH)
    try:
        yield
    finally:
        _override.reset(token)


def marked(template: str) -> str:
    """A template in a table. Pass it to ``tr`` where it is used."""
    return template


def comma_list(items: Iterable[str]) -> str:
    return tr(", ").join(items)


def and_list(items: Iterable[str]) -> str:
    return tr(" and ").join(items)


def paragraph(sentences: Iterable[str]) -> str:
    """Whole sentences, one after another. Empty ones are left out."""
    return tr(" ").join(filter(None, sentences))
