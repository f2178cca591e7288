"""Messages in stored results. A record holds their English, and under one more key what translates them.

That key holds a tree with the shape of the result. Its leaves are lists: a template, and then its values.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from promptboard.core.i18n import TranslatableText, translatable, translate
from promptboard.core.language import ENGLISH

T = TypeVar("T")
Fields = Mapping[type, Sequence[str]]
KEY = "templates"


def templates_entry(result: object, fields: Fields | None = None) -> dict[str, Any]:
    """What to add to the record of ``result``. It is empty if that holds no message.

    ``fields`` names the only fields of a class that can hold one, which saves searching users' data.
    """
    tree = _templates_of(result, fields or {})
    return {KEY: tree} if tree else {}


def with_templates(result: T, record: Mapping[str, Any]) -> T:
    """``result`` was read from ``record``, or is the record. Its messages can then be translated again."""
    restored: T = _restore(result, record[KEY]) if KEY in record else result
    return restored


def english_data(data: dict[str, Any]) -> dict[str, Any]:
    """For ``to_json``. Some writers, such as YAML's, refuse a subclass of ``str``."""
    return {key: translate_data(each, ENGLISH) for key, each in data.items()}


def translate_data(data: Any, language: str | None = None) -> Any:
    """JSON data, with each message in it as a plain ``str`` in the reader's language."""
    if isinstance(data, dict):
        return {translate_data(key, language): translate_data(each, language) for key, each in data.items()}
    if type(data) in (list, tuple):
        return type(data)(translate_data(each, language) for each in data)
    return translate(data, language) if isinstance(data, str) else data


def _templates_of(value: Any, fields: Fields) -> Any:
    if isinstance(value, TranslatableText):
        return [value.template, *(_templates_of(each, fields) or each for each in value.values)]
    if value is None or isinstance(value, str | int | float):
        return None
    names = fields.get(type(value))
    members = _members(value) if names is None else {name: getattr(value, name) for name in names}
    return {str(key): tree for key, each in members.items() if (tree := _templates_of(each, fields))}


def _members(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value) if each.init}
    return {}


def _restore(value: Any, tree: Any) -> Any:
    if isinstance(tree, list):
        return _message(value, tree) if isinstance(value, str) else value
    members = _members(value)
    changed = {key: _restore(each, tree[str(key)]) for key, each in members.items() if str(key) in tree}
    if not changed:
        return value
    if isinstance(value, Mapping):
        return {**value, **changed}
    if isinstance(value, list | tuple):
        items = {**members, **changed}.values()
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    return dataclasses.replace(value, **changed)


def _message(english: str, leaf: list[Any]) -> str:
    """Only the whole is ever shown in English, so the messages inside it need none."""
    template, *values = leaf
    return translatable(
        english, template, tuple(e if isinstance(e, str) else _message("", e) for e in values)
    )
