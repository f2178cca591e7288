"""Edit the options of ``@pb.prompt`` in its source."""

from __future__ import annotations

import ast
import json
from collections.abc import Sequence
from typing import Any

from promptboard.experiments.optimize.drafts import Example
from promptboard.experiments.optimize.source.literals import PythonSource
from promptboard.experiments.optimize.source.passages import Replacement

Function = ast.FunctionDef | ast.AsyncFunctionDef


def function_at(source: PythonSource, line: int) -> Function | None:
    """``line`` is that of its first decorator."""
    functions = (each for each in ast.walk(source.tree) if isinstance(each, Function))
    return next((each for each in functions if [*each.decorator_list, each][0].lineno == line), None)


def decorator_of(function: Function) -> ast.expr | None:
    def is_prompt(node: ast.expr) -> bool:
        return ast.unparse(node.func if isinstance(node, ast.Call) else node).rpartition(".")[2] == "prompt"

    found = list(filter(is_prompt, function.decorator_list))
    return found[0] if len(found) == 1 else None


def option_of(decorator: ast.expr, name: str) -> ast.expr | None:
    keywords = decorator.keywords if isinstance(decorator, ast.Call) else []
    return next((each.value for each in keywords if each.arg == name), None)


def with_examples(
    source: PythonSource, decorator: ast.expr, old: Sequence[Example], new: Sequence[Example]
) -> Replacement | None:
    """None if the source doesn't give the ``old`` ones under ``examples=``."""
    if not (value := option_of(decorator, "examples")):
        return None if old else _new_option(source, decorator, list(map(_spelled, new)))
    items = value.elts if isinstance(value, ast.List) else None
    is_listed = items is not None and not any(isinstance(each, ast.Starred) for each in items)
    if is_listed and len(items or ()) != len(old):
        return None
    start, end = source.span(value)
    written = [source.text[slice(*source.span(each))] for each in items or ()]
    added, indent = list(map(_spelled, new[len(old) :])), source.indent_at(value)
    if list(new[: len(old)]) != list(old):
        kept = dict(zip(old, written, strict=True)) if is_listed else {}
        return Replacement(start, end, _list(source, [kept.get(e) or _spelled(e) for e in new], indent))
    if items and items[-1].end_lineno != value.end_lineno and _has_comma(source, items[-1], end):
        return _before_last_line(source, end, added, source.indent_at(items[-1]))
    if items and items[-1].end_lineno != value.lineno:
        at, indent = source.span(items[-1])[1], source.indent_at(items[-1])
        return Replacement(at, at, "".join(f",{source.newline}{indent}{each}" for each in added))
    earlier = written if items is not None else [f"*({source.text[start:end]})"]
    if isinstance(value, ast.Name | ast.Attribute | ast.Call):
        earlier = [f"*{source.text[start:end]}"]
    return Replacement(start, end, _list(source, [*earlier, *added], indent))


def _new_option(source: PythonSource, decorator: ast.expr, items: Sequence[str]) -> Replacement:
    end, indent = source.span(decorator)[1], source.indent_at(decorator)
    option = f"examples={_list(source, items, indent)}"
    if not isinstance(decorator, ast.Call):
        return Replacement(end, end, f"({option})")
    if not decorator.keywords:
        return Replacement(end - 1, end - 1, option)
    last = decorator.keywords[-1]
    if last.end_lineno != decorator.end_lineno and _has_comma(source, last, end):
        indent = source.indent_at(last)
        return _before_last_line(source, end, [f"examples={_list(source, items, indent)}"], indent)
    at = source.span(last)[1]
    return Replacement(at, at, f", {option}")


def _has_comma(source: PythonSource, node: ast.AST, end: int) -> bool:
    return source.text[source.span(node)[1] : end].lstrip().startswith(",")


def _before_last_line(source: PythonSource, end: int, items: Sequence[str], indent: str) -> Replacement:
    """A comment after the last item stays with that item."""
    at = source.text.rindex("\n", 0, end) + 1
    return Replacement(at, at, "".join(f"{indent}{each},{source.newline}" for each in items))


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
