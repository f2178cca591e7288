"""A prompt's text, from a docstring or a file."""

from __future__ import annotations

import ast
import inspect
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from promptboard.core.files import NAME_THE_ENCODING, read_text
from promptboard.core.i18n import tr
from promptboard.core.text.regexes import lazy
from promptboard.errors import DefinitionError

_ESCAPES = {
    "\a": r"\a",
    "\b": r"\b",
    "\f": r"\f",
    "\v": r"\v",
    "\r": r"\r",
    "\0": r"\0",
    "\t": r"\t",
    "\n": r"\n",
}
# Tabs and line breaks are often intended, so those two count only where they start a LaTeX command.
_UNINTENDED_ESCAPE = lazy(
    r"[\a\x08\f\v\r\0][a-z]*|\t(?:imes|heta|ext|frac|ilde|riangle)\b|\n(?:eq|abla|otin)\b", re.ASCII
)


def text_of_docstring(function: Callable[..., Any]) -> str:
    text = function.__doc__
    if text is None and sys.flags.optimize >= 2:
        text = _from_source(function)
    if not text or not text.strip():
        raise DefinitionError(
            tr(
                "{name} has no docstring, and the docstring is the prompt. "
                "Write one (an f-string is not a docstring; use {{{{ name }}}}), or pass file=.",
                name=function.__name__,
            )
        )
    if match := _UNINTENDED_ESCAPE.search(text):
        raise DefinitionError(
            tr(
                "{name}: Python read {escape} in the docstring as a control character. "
                'Make it raw: start it with r""".',
                name=function.__name__,
                escape=_ESCAPES[match[0][0]] + match[0][1:],
            )
        )
    return inspect.cleandoc(text).strip()


def _from_source(function: Callable[..., Any]) -> str | None:
    with suppress(OSError, TypeError, SyntaxError):
        source = inspect.getsource(function)
        # Nested in a block, an indented function parses with its docstring's indentation intact.
        tree = ast.parse(f"if 1:\n{source}" if source[0].isspace() else source)
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                return ast.get_docstring(node, clean=False)
    raise DefinitionError(
        tr(
            "{name}: python -OO drops docstrings, and the source is not available. "
            "Run without -OO, or keep the prompt in a file.",
            name=function.__name__,
        )
    )


def text_of_file(path: Path, encoding: str | None) -> str:
    text = read_text(path, "prompt", encoding, advice=NAME_THE_ENCODING)
    if not text.strip():
        raise DefinitionError(tr("The prompt file {path} is empty.", path=path))
    return text
