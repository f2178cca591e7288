"""Find the JSON in a text that may also hold prose, fences and drafts."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.text.regexes import lazy
from promptboard.prompts.contracts.loose_json import LooseJsonError, parse_at, untyped

# Real replies have a few. Each is validated, which may run the user's code.
MAX_PARTS = 10_000

_ASIDES = "think|thinking|thoughts?|reasoning|reflection|analysis|scratchpad|draft|examples?|思考"
_START = lazy(rf"[{{\[｛［]|[}}\]]|<(/?)({_ASIDES})>", re.IGNORECASE)
_BRACKET = lazy(r"""\\.|"(?:[^"\\\n]|\\.){0,2000}+"|[{}\[\]｛｝［］]""", re.DOTALL)
_MORE_ITEMS = lazy(r"""\s*+[,，]\s*+(?:["'“]|\w++: )|\s*+"\w++":| *+(?:and|\+|和) ?["“]""")


@dataclass(frozen=True, slots=True)
class JsonSpan:
    """A part of a text in brackets, with its value or the ``error`` that says why it has none.

    An ``is_aside`` span is in tags such as ``<reasoning>`` instead, and holds no answer.
    """

    start: int
    end: int
    value: Any = None
    error: LooseJsonError | None = None
    is_aside: bool = False


def whole_json(text: str) -> Iterator[Any]:
    """The text's value, if all of it is JSON."""
    with suppress(ValueError, RecursionError):
        yield json.loads(text, strict=False, parse_constant=_refuse, parse_float=_finite)


def json_values(text: str) -> list[Any]:
    """The objects and lists in a text."""
    return [untyped(each.value) for each in spans(text) if each.value is not None]


def spans(text: str) -> list[JsonSpan]:
    """The outermost spans, in order. What is inside a broken one is never taken for a value."""
    found: list[JsonSpan] = []
    at = 0
    while match := _START.search(text, at):
        if len(found) > MAX_PARTS:
            return [
                JsonSpan(
                    0, len(text), error=LooseJsonError(tr("the reply has too many parts in brackets"), at)
                )
            ]
        start, at = match.span()
        if match[2] and match[1]:
            found = [JsonSpan(0, at, is_aside=True)]
        elif match[2]:
            closing = re.compile(f"</{match[2]}>", re.IGNORECASE).search(text, at)
            at = closing.end() if closing else len(text)
            found.append(JsonSpan(start, at, is_aside=True))
        elif match[0] in "}]":
            # A bracket that closes nothing: the value before it may have been closed too early.
            if found and found[-1].value is not None and text[found[-1].end : start].strip():
                found[-1] = JsonSpan(
                    found[-1].start, at, error=LooseJsonError(tr("a bracket closes nothing"), at)
                )
            elif found and found[-1].value is not None:
                found[-1] = JsonSpan(found[-1].start, at, found[-1].value)
        else:
            found.append(_span_at(text, start))
            at = found[-1].end
    return found


def _span_at(text: str, start: int) -> JsonSpan:
    try:
        value, end = parse_at(text, start)
    except LooseJsonError as error:
        return JsonSpan(start, max(_closing_bracket(text, start), error.position), error=error)
    if _MORE_ITEMS.match(text, end):
        return JsonSpan(start, end, error=LooseJsonError(tr("the JSON goes on after its last bracket"), end))
    return JsonSpan(start, end, value)


def _closing_bracket(text: str, start: int) -> int:
    """Where a broken span ends."""
    depth = 0
    for token in _BRACKET.finditer(text, start):
        depth += (token[0] in "{[｛［") - (token[0] in "}]｝］")
        if not depth:
            return token.end()
    return len(text)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _refuse(constant: str) -> None:
    raise ValueError(constant)


def json_or_cell(cell: Any) -> Any:
    """The list or object that a cell's text is. Any other cell stays as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        return next(whole_json(cell), cell)
    return cell
