"""What stock sections are built from: wording in two languages, and functions made at run time."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.jsondata import digest
from promptboard.errors import DefinitionError
from promptboard.prompts.callbacks import identity_of
from promptboard.prompts.contracts.signatures import signature_of
from promptboard.prompts.scheme import current_scheme
from promptboard.prompts.section import Language

# The English has no heading, as it gets one from the section's name.
Words = Mapping[Language, str]


def fill_wording(words: Words, text: str) -> dict[Language, str]:
    """``text`` instead of ``{}``, in each language."""
    return {language: each.format(text).strip() for language, each in words.items()}


def parameter(name: str, hint: Any = Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    try:
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)
    except (TypeError, ValueError, IndexError):
        raise DefinitionError(
            tr('Give the name of a parameter, such as "user_id", not {name!r}.', name=name)
        ) from None


def parameters_of(function: Any, owner: str) -> Iterable[inspect.Parameter]:
    if not callable(function):
        raise DefinitionError(
            tr(
                "{owner} takes a function of the prompt's arguments, not {function!r:.60}.",
                owner=owner,
                function=function,
            )
        )
    return signature_of(function).parameters.values()


class DynamicFunction:
    """A function whose parameters are chosen at run time, and whose fingerprint is its ``settings``.

    They are JSON data and users' functions. Its own source stays out, so that a lock stays valid after an
    upgrade of promptboard that sends the same text.
    """

    def __init__(
        self, name: str, function: Callable[..., Any], parameters: Iterable[inspect.Parameter], *settings: Any
    ) -> None:
        self.__name__, self.__signature__ = name, inspect.Signature(list(parameters))
        self._function, self._settings = function, settings

    def __call__(self, /, **arguments: Any) -> Any:
        return self._function(**arguments)

    @property
    def fingerprint(self) -> str:
        return self._digest() if current_scheme.get() else self._fingerprint

    # Computed late, because a user's function may call one that is defined further down its file.
    @cached_property
    def _fingerprint(self) -> str:
        return self._digest()

    def _digest(self) -> str:
        settings = [identity_of(each) if callable(each) else each for each in self._settings]
        return digest([list(self.__signature__.parameters), settings])
