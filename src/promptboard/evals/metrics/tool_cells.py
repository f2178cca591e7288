"""Read a ``tools`` cell, such as ``find(order="A1") -> refund(order="A1", amount=20), !cancel``."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_text, plain
from promptboard.core.text.regexes import lazy
from promptboard.prompts.contracts.extract import json_or_cell, whole_json

ANY_TOOL = "none"
_CALL = "(?:调用|調用|呼叫|使用)"
_NO_TOOL = lazy(rf"^\s*(?:[无無]|[没沒]有|(?:不|不需要?|[无無]需){_CALL}?)(?:任何)?(?:工具)?[。\s]*$")
_NO_TOOLS = lazy(r"(?i)^\s*(?:never|no\s+(?:tools?|calls?|tool\s+calls?))[.\s]*$")
_TOKEN = lazy(
    r"(?P<then>[-=—]{0,3}[>＞]|[→⇒➜➡]|then\s+(?=\w)|[①-⑳]|[（(]?\d\d?(?:[、)）]|\.(?!\d)))"
    rf"|(?P<never>[!！]|(?:never|do\s+not|don['’]t|must\s+not|not?)[\s:：]+(?:(?:calls?|uses?)\s+)?(?=\w)|(?:不[要得能应應可]?|禁止){_CALL}[:：]?)"
    r"|(?P<name>(?:(?![①-⑳]|-+>)[\w.\-/])+)(?P<open>[(（](?!\d\d?[)）])|\s+[(（](?=\s*\w+\s*[=:：]))?",
    re.IGNORECASE,
)
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "「": "」"}
_ARGUMENT = lazy(r"(?s)\s*([\w.\-]+)\s*[=:：＝]\s*([^\s=<>].*?)\s*")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters")


@dataclass(frozen=True)
class Demand:
    """A call that must be made, or with ``never`` must not. It ``follows`` the demand before it in order."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    never: bool = False
    follows: bool = False


def demands(cell: Any) -> list[Demand]:
    """Raises a ValueError for a cell that can't be read."""
    cell = json_or_cell(cell)
    found: list[Demand] = []
    for item in cell if isinstance(cell, list | tuple) else [cell]:
        found += _of_mapping(item) if isinstance(item, Mapping) else _of_text(as_text(item))
    # Only calls that must be made have an order.
    for at, each in enumerate(found):
        if each.follows and (not at or found[at - 1].never or each.never):
            found[at] = replace(each, follows=False)
    return found or [Demand(ANY_TOOL, never=True)]


def _of_mapping(item: Mapping[str, Any]) -> Iterator[Demand]:
    """``{"name": …, "arguments": …}``, or each tool's name with its arguments."""
    item = item["function"] if isinstance(item.get("function"), Mapping) else item
    if isinstance(item.get("name"), str):
        given = [key for key in item if key not in ("name", "id", "type")]
        if len(given) > 1 or not set(given) <= set(_ARGUMENT_KEYS):
            raise ValueError(tr('a tool has a "name" and "arguments", and no "{key}"', key=given[-1]))
        item = {item["name"]: item[given[0]] if given else None}
    for name, arguments in item.items():
        arguments = next(whole_json(arguments), arguments) if isinstance(arguments, str) else arguments
        if len(named := list(_of_text(name))) != 1 or not isinstance(arguments, Mapping | None):
            raise ValueError(
                tr('write "{name}" with its arguments by name, as in refund(amount=20)', name=name)
            )
        yield Demand(named[0].name, dict(arguments or {}), named[0].never)


def _of_text(text: str) -> Iterator[Demand]:
    text, at, never, follows = _NO_TOOLS.sub(ANY_TOOL, _NO_TOOL.sub(ANY_TOOL, text)), 0, False, False
    while token := _TOKEN.search(text, at):
        at, never, follows = token.end(), never or bool(token["never"]), follows or bool(token["then"])
        if name := token["name"]:
            arguments, at = _arguments(name, text, at) if token["open"] else ({}, at)
            yield Demand(name.casefold(), arguments, never or name.casefold() == ANY_TOOL, follows)
            never = follows = False


def _arguments(name: str, text: str, start: int) -> tuple[dict[str, Any], int]:
    """Those that begin at ``start``, and the position after their closing bracket."""
    parts, depth, quote, at = [], 0, "", start
    while at < len(text):
        character, at = text[at], at + 1
        if quote:
            at += character == "\\"
            quote = "" if character == quote else quote
        elif character in _QUOTES and not text[at - 2].isalnum():
            quote = _QUOTES[character]
        elif character in "([{（":
            depth += 1
        elif character in ")]}）" and depth:
            depth -= 1
        elif character in ",，)）" and not depth:
            parts.append(text[start : at - 1])
            start = at
            if character in ")）":
                return dict(_argument(name, each) for each in parts if each.strip()), at
    raise ValueError(tr('a bracket or a quote after "{name}" is not closed', name=name))


def _argument(tool: str, text: str) -> tuple[str, Any]:
    if not (found := _ARGUMENT.fullmatch(text)):
        raise ValueError(
            tr(
                '"{text}" in {tool}(…) is not NAME=VALUE. Put quotes around a value that holds a comma. To '
                "test a range, write a metric that takes steps",
                text=text.strip()[:40],
                tool=tool,
            )
        )
    name, value = found.groups()
    if value[0] in "\"'[{":
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return name, plain(ast.literal_eval(value))
    # A bare value stays text, which is read by the type of the argument that it is compared with.
    return name, value[1:-1] if _QUOTES.get(value[0]) == value[-1] else value
