"""A function's source, read the same way on every Python."""

from __future__ import annotations

import ast
import inspect
import linecache
import os
import re
import textwrap
import tokenize
import warnings
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from types import FunctionType
from typing import Any

from promptboard.prompts.scheme import old_python

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_FILE_NAME = "<promptboard source>"


def source_text(holder: Any) -> str:
    """The lines of a function or a class, dedented. Empty if they can't be found."""
    python = old_python() or "3.11"
    try:
        if python == "running":
            return textwrap.dedent(inspect.getsource(holder))
        lines, start = inspect.findsource(holder)
        is_lambda = getattr(holder, "__name__", "") == "<lambda>"
        if is_lambda and not lines[start].lstrip().startswith(("@", "def ")):
            block = _logical_line(lines[start:], counts_unopened=python == "3.11")
        else:
            block = list(inspect.getblock(lines[start:]))
    except (OSError, TypeError, SyntaxError, tokenize.TokenError):
        return ""
    return _dedent("".join("\n" if python == "3.14" and each.isspace() else each for each in block))


def _dedent(text: str) -> str:
    """As ``textwrap.dedent`` up to 3.13. Later, a line of full-width spaces is emptied too."""
    text = re.sub(r"(?m)^[ \t]+$", "", text)
    margin = os.path.commonprefix(re.findall(r"(?m)^([ \t]*)[^ \t\n]", text))  # noqa: RUF071
    return re.sub(f"(?m)^{margin}", "", text)


def node_of(function: FunctionType) -> FunctionNode | None:
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    nodes = _functions_in(text).get((code.co_firstlineno, code.co_name), [])
    if len(nodes) < 2:
        return next(iter(nodes), None)
    # Lambdas on one line. This one is the innermost whose body has all of its instructions.
    spans = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if column and end_column
    ]
    return max(nodes, key=lambda node: (sum(_holds(node.body, *span) for span in spans), node.col_offset))


def _holds(node: Any, start: tuple[Any, ...], end: tuple[Any, ...]) -> bool:
    return (node.lineno, node.col_offset) <= start and end <= (node.end_lineno, node.end_col_offset)


@lru_cache(maxsize=32)
def _functions_in(text: str) -> dict[tuple[int, str], list[FunctionNode]]:
    """By the first line and the name that their code objects have."""
    found = defaultdict(list)
    # The file's warnings were shown when it was imported. catch_warnings is not safe in threads.
    warnings.filterwarnings("ignore", module=_FILE_NAME)
    with suppress(SyntaxError, ValueError):
        # Under python -OO, ast.parse drops the docstrings from 3.14 on.
        tree = compile(text, _FILE_NAME, "exec", ast.PyCF_ONLY_AST, dont_inherit=True, optimize=0)
        for node in ast.walk(tree):
            if isinstance(node, FunctionNode):
                first = [*getattr(node, "decorator_list", ()), node][0]
                found[first.lineno, getattr(node, "name", "<lambda>")].append(node)
    return found


def _logical_line(lines: list[str], counts_unopened: bool) -> list[str]:
    """A lambda's line may close brackets of earlier lines. From 3.12 on, Python doesn't count those."""
    depth, end = 0, 1
    with suppress(SyntaxError, tokenize.TokenError):
        for token in tokenize.generate_tokens(iter(lines).__next__):
            end = token.end[0]
            if token.type == tokenize.OP and token.string in ("(", "[", "{"):
                depth += 1
            elif token.type == tokenize.OP and token.string in (")", "]", "}") and (depth or counts_unopened):
                depth -= 1
            elif token.type in (tokenize.NL, tokenize.NEWLINE) and depth <= 0:
                break
    return lines[:end]
