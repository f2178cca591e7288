"""Edit the options of ``@pb.prompt`` in its source."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Sequence
from typing import Any

from promptboard.experiments.optimize.drafts import Example
from promptboard.experiments.optimize.source.literals import PythonSource
from promptboard.experiments.optimize.source.passages import Replacement

Function = ast.FunctionDef | ast.AsyncFunctionDef
_COMMA = re.compile(r"\s*,[ \t]*")


def function_at(source: PythonSource, line: int) -> Function | None:
    """``line`` is that of its first decorator."""
    functions = (each for each in ast.walk(source.tree) if isinstance(each, Function))
    return next((each for each in functions if [*each.decorator_list, each][0].lineno == line), None)


def decorator_of(source: PythonSource, function: Function) -> ast.expr | None:
    imports = (each for each in ast.walk(source.tree) if isinstance(each, ast.alias))
    names = {"prompt", *(each.asname for each in imports if each.name == "prompt")}

    def is_prompt(node: ast.expr) -> bool:
        return ast.unparse(node.func if isinstance(node, ast.Call) else node).rpartition(".")[2] in names

    found = list(filter(is_prompt, function.decorator_list))
    return found[0] if len(found) == 1 else None


def option_of(decorator: ast.expr, name: str) -> ast.expr | None:
    keywords = decorator.keywords if isinstance(decorator, ast.Call) else []
    return next((each.value for each in keywords if each.arg == name), None)


def with_examples(
    source: PythonSource, decorator: ast.expr, old: Sequence[Example] | None, new: Sequence[Example]
) -> list[Replacement]:
    """Nothing if the source doesn't give the ``old`` ones under ``examples=``. None is no such option."""
    if not (value := option_of(decorator, "examples")):
        return _new_option(source, decorator, list(map(_spelled, new))) if old is None else []
    old, (start, end), indent = old or (), source.span(value), source.indent_at(value)
    items = value.elts if isinstance(value, ast.List) else None
    is_listed = items is not None and not any(isinstance(each, ast.Starred) for each in items)
    if is_listed and len(items or ()) != len(old):
        return []
    written = [source.text[slice(*source.span(each))] for each in items or ()]
    added, is_longer = list(map(_spelled, new[len(old) :])), list(new[: len(old)]) == list(old)
    if is_longer and items is not None and value.lineno != value.end_lineno:
        inner = source.indent_at(items[-1]) if items and items[-1].lineno != value.lineno else indent + "    "
        return _appended(source, items[-1] if items else None, value, added, inner)
    if is_longer:
        own = source.text[start:end]
        spread = f"*{own}" if isinstance(value, ast.Name | ast.Attribute | ast.Call) else f"*({own})"
        return [
            Replacement(
                start, end, _list(source, [*([spread] if items is None else written), *added], indent)
            )
        ]
    if is_listed and items and source.text[start:end].count("#") > "".join(written).count("#"):
        return _keeping_comments(source, value, items, old, new)
    kept = dict(zip(old, written, strict=True)) if is_listed else {}
    return [Replacement(start, end, _list(source, [kept.get(e) or _spelled(e) for e in new], indent))]


def _keeping_comments(
    source: PythonSource,
    value: ast.expr,
    items: Sequence[ast.expr],
    old: Sequence[Example],
    new: Sequence[Example],
) -> list[Replacement]:
    """Each item is changed in its place. The caller reads the result back."""
    if [each for each in old if each in new] == list(new):
        wanted = [each if each in new else None for each in old]
    else:
        wanted = [*new[: len(old)], *[None] * (len(old) - len(new))]
    found = []
    for item, was, now in zip(items, old, wanted, strict=True):
        start, end = source.span(item)
        if not now:
            comma = _COMMA.match(source.text, end)
            found.append(Replacement(start, comma.end() if comma else end, ""))
        elif now != was:
            found.append(Replacement(start, end, _spelled(now)))
    added = list(map(_spelled, new[len(old) :]))
    return [
        *found,
        *(_appended(source, items[-1], value, added, source.indent_at(items[-1])) if added else ()),
    ]


def _new_option(source: PythonSource, decorator: ast.expr, items: Sequence[str]) -> list[Replacement]:
    end, indent = source.span(decorator)[1], source.indent_at(decorator)
    option = f"examples={_list(source, items, indent)}"
    if not isinstance(decorator, ast.Call):
        return [Replacement(end, end, f"({option})")]
    if not decorator.keywords:
        return [Replacement(end - 1, end - 1, option)]
    if (last := decorator.keywords[-1]).lineno == decorator.lineno:
        return [Replacement(at := source.span(last)[1], at, f", {option}")]
    indent = source.indent_at(last)
    return _appended(source, last, decorator, [f"examples={_list(source, items, indent)}"], indent)


def _appended(
    source: PythonSource,
    last: ast.expr | ast.keyword | None,
    brackets: ast.expr,
    items: Sequence[str],
    indent: str,
) -> list[Replacement]:
    """On lines of their own. A comment after the last item stays with that item."""
    if last and last.end_lineno == brackets.end_lineno:
        at = source.span(last)[1]
        return [Replacement(at, at, "".join(f",{source.newline}{indent}{each}" for each in items))]
    at = source.text.rindex("\n", 0, source.span(brackets)[1]) + 1
    found = [Replacement(at, at, "".join(f"{indent}{each},{source.newline}" for each in items))]
    if last and not _COMMA.match(source.text, end := source.span(last)[1]):
        found.append(Replacement(end, end, ","))
    return found


def _list(source: PythonSource, items: Sequence[str], indent: str) -> str:
    step = "\t" if "\t" in indent else "    "
    lines = "".join(f"{indent}{step}{each},{source.newline}" for each in items)
    return f"[{source.newline}{lines}{indent}]" if items else "[]"


def _spelled(example: Example) -> str:
    return "({}, {})".format(*map(_literal, example.pair))


def _literal(data: Any) -> str:
    if isinstance(data, dict):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(each)}" for key, each in data.items()) + "}"
    if isinstance(data, list):
        return "[" + ", ".join(map(_literal, data)) + "]"
    if not isinstance(data, str):
        return repr(data)
    # repr escapes what an editor would hide, such as a mark that turns the text's direction.
    return json.dumps(data, ensure_ascii=False) if data.isprintable() else repr(data)
