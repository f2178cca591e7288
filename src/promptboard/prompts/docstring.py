"""A prompt's text, from a docstring or a file."""

from __future__ import annotations

import ast
import inspect
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from promptboard.core.files import NAME_THE_ENCODING, read_text
from promptboard.core.i18n import tr
from promptboard.core.text.regexes import lazy
from promptboard.errors import DefinitionError
from promptboard.prompts.source import node_of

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
_AFTER_TAB = r"(?:imes|heta|ext|frac|ilde|riangle)\b"
_UNINTENDED_ESCAPE = lazy(rf"[\a\x08\f\v\r\0][a-z]*|\t{_AFTER_TAB}|\n(?:eq|abla|otin)\b", re.ASCII)
_EXPANDED_TAB = lazy(rf"\b{_AFTER_TAB}", re.ASCII)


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
    if match := _UNINTENDED_ESCAPE.search(_with_tabs(function, text)):
        raise DefinitionError(
            tr(
                "{name}: Python read {escape} in the docstring as a control character. "
                'Make it raw: start it with r""".',
                name=function.__name__,
                escape=_ESCAPES[match[0][0]] + match[0][1:],
            )
        )
    return clean_docstring(text).strip()


def clean_docstring(text: str) -> str:
    """As ``inspect.cleandoc`` up to 3.12. Later, only ASCII spaces count as indentation."""
    first, *rest = text.expandtabs().split("\n")
    margin = min((len(line) - len(line.lstrip()) for line in rest if line.strip()), default=0)
    return "\n".join([first.lstrip(), *(line[margin:] for line in rest)]).strip("\n")


def has_wide_indent(text: str) -> bool:
    """Whether Python 3.13 leaves indentation, such as full-width spaces, that ``clean_docstring`` removes."""
    first, *rest = text.expandtabs().split("\n")
    lines = [line for line in rest if line.strip(" ")]
    spaces = min((len(line) - len(line.lstrip(" ")) for line in lines), default=0)
    later = "\n".join([first.lstrip(" "), *(line[spaces:] for line in rest)])
    return later.strip() != clean_docstring(text).strip()


def docstring_of(function: Any) -> str:
    """Its own docstring or an inherited one, cleaned."""
    written = written_docstring(function)
    return clean_docstring(written) if written is not None else inspect.getdoc(function) or ""


def written_docstring(function: Any) -> str | None:
    """Its own, or that of a method which it overrides."""
    holders = [function]
    if inspect.ismethod(function):
        bases = type(function.__self__).__mro__
        holders += [vars(each)[function.__name__] for each in bases if function.__name__ in vars(each)]
    return next((each.__doc__ for each in holders if isinstance(each.__doc__, str)), None)


def _with_tabs(function: Callable[..., Any], text: str) -> str:
    """From 3.13 on, the compiler turns a docstring's tabs into spaces, so only the source shows them."""
    if sys.version_info >= (3, 13) and _EXPANDED_TAB.search(text) and (node := _definition_of(function)):
        return ast.get_docstring(node, clean=False) or text
    return text


def _definition_of(function: Callable[..., Any]) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    node = node_of(inspect.unwrap(function))
    return None if isinstance(node, ast.Lambda) else node


def _from_source(function: Callable[..., Any]) -> str | None:
    if node := _definition_of(function):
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
