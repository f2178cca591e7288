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

from promptboard.errors import DefinitionError

MAX_FILE_BYTES = 5_000_000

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
# Tabs and line breaks are often meant, so only LaTeX commands give those two away.
_SWALLOWED = re.compile(
    r"[\a\x08\f\v\r\0][a-z]*|\t(?:imes|heta|ext|frac|ilde|riangle)\b|\n(?:eq|abla|otin)\b", re.ASCII
)


def text_of_docstring(function: Callable[..., Any]) -> str:
    text = function.__doc__
    if text is None and sys.flags.optimize >= 2:
        text = _from_source(function)
    if not text or not text.strip():
        raise DefinitionError(
            f"{function.__name__} has no docstring, and the docstring is the prompt. Write one (an f-string "
            "is not a docstring; use {{ name }}), or pass file=."
        )
    if match := _SWALLOWED.search(text):
        raise DefinitionError(
            f"{function.__name__}: Python read {_ESCAPES[match[0][0]]}{match[0][1:]} in the docstring as a "
            'control character. Make it raw: start it with r""".'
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
        f"{function.__name__}: python -OO drops docstrings, and the source isn't there to read. "
        "Run without -OO, or keep the prompt in a file."
    )


def text_of_file(path: Path, encoding: str | None) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise DefinitionError(f"{path} is larger than a prompt's limit of {MAX_FILE_BYTES // 10**6} MB.")
        text = path.read_text(encoding or "utf-8").removeprefix("\ufeff")
    except OSError as error:
        raise DefinitionError(f"The prompt file {path} can't be read: {error.strerror}.") from error
    except (UnicodeError, LookupError) as error:
        raise DefinitionError(
            f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding (such as gbk, "
            "cp1252 or utf-16) with encoding= or --encoding."
        ) from error
    if "\0" in text:
        raise DefinitionError(f"{path} is not UTF-8 text: it holds NUL characters. Save it as UTF-8.")
    if not text.strip():
        raise DefinitionError(f"The prompt file {path} is empty.")
    return text
