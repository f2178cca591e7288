"""Tool calls that a model wrote into its text, and that its server didn't recognise."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.messages import Reply, ToolCall
from promptboard.core.text.regexes import lazy
from promptboard.errors import OutputError
from promptboard.models.providers.turns import parse_tool_call
from promptboard.prompts.contracts.extract import json_values, whole_json
from promptboard.prompts.contracts.reasoning import without_thinking

# What the common chat templates put before a call, and after it.
_OPENING = lazy(
    r"<(?:\w+:)?(?:tool|function)_?calls?>|\[TOOL_CALLS\]|<function=|<invoke name="
    r"|<[|｜]+(?:DSML[|｜]+)?(?:(?:tool|function)[_▁]call[\w▁]*|python_tag)[|｜]*>"
)
_CLOSING = lazy(r"</(?:\w+:)?(?:tool|function)_?calls?>")
# Llama writes [f(a=1)], and Gemini print(default_api.f(a=1)).
_PYTHON_CALL = lazy(
    r"\[?(?:print\()?(?:default_api\.|functions\.)?([\w-]+)\((?:\s*\w+\s*=.*|[^()]*\)?)\)\]?", re.DOTALL
)
_FENCED = lazy(r"```[\w-]*\n(.*)```", re.DOTALL)
_CODE = lazy(r"```.*?```|`[^`\n]*`", re.DOTALL)


def with_written_calls(reply: Reply, tools: Collection[str], *, is_text: bool) -> Reply:
    """The reply as tool calls, if it is nothing but calls. ``is_text`` says that no JSON was asked for.

    Raises an OutputError for a call that can't be read, or is mixed with prose, which may only quote it.
    """
    text = without_thinking(reply.text).strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1].strip()
    has_marker = bool(_OPENING.match(text))
    pieces = [_CLOSING.sub("", each).strip() for each in _OPENING.split(text)] if has_marker else [text]
    found = [_calls_in(next(whole_json(piece), None), tools, has_marker) for piece in pieces if piece]
    written = [call for each in found for call in each]
    # Where JSON was asked for, only a tool's name distinguishes a call from an answer.
    if found and all(found) and (has_marker or is_text or all(name in tools for name, _ in written)):
        calls: list[ToolCall] = []
        for name, arguments in written:
            calls.append(parse_tool_call(None, name, arguments, calls))
        return replace(reply, text="", tool_calls=tuple(calls), native=None)
    as_code = _PYTHON_CALL.fullmatch(text)
    has_unparsed_call = (
        _has_marked_call(text, tools) or _has_bare_call(text, tools) or (as_code and as_code[1] in tools)
    )
    if has_unparsed_call and not list(whole_json(text)):
        problem = tr(
            "it holds a tool call as text, which was not run. Call the tool itself, with no other text"
        )
        raise OutputError(problem, reply.text)
    return reply


def _has_marked_call(text: str, tools: Collection[str]) -> bool:
    """A marker that is only named, in code or with no call after it, doesn't count."""
    prose = _CODE.sub(" ", text)
    following = (prose[each.end() : each.end() + 100].lstrip(' \n"') for each in _OPENING.finditer(prose))
    return any(each.startswith(("{", "[", "<", *tools)) or not each for each in following)


def _has_bare_call(text: str, tools: Collection[str]) -> bool:
    if not any(name in text for name in tools):
        return False
    values = json_values(text)
    return any(name in tools for value in values for name, _ in _calls_in(value, tools, False))


def _calls_in(value: Any, tools: Collection[str], has_marker: bool) -> list[tuple[str, Any]]:
    """Each call's name and arguments, or nothing if any part of the value is not a call."""
    if isinstance(value, dict) and value.keys() == {"tool_calls"}:
        value = value["tool_calls"]
    calls = []
    for item in value if isinstance(value, list) else [value]:
        call = item.get("function", item) if isinstance(item, dict) else None
        if not isinstance(call, dict) or not isinstance(name := call.get("name"), str):
            return []
        keys = call.keys() - {"name", "id", "type"}
        arguments = call.get("arguments", call.get("parameters"))
        if has_marker or name in tools:
            is_call = keys in ({"arguments"}, {"parameters"}) or (has_marker and not keys)
        else:
            # A tool's name may be misspelled, but ordinary data has names and arguments too.
            is_call = keys == {"arguments"} and isinstance(arguments, dict) and name.isidentifier()
        if not is_call:
            return []
        calls.append((name, arguments))
    return calls
