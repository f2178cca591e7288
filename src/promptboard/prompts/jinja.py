"""The Jinja2 environment of sections, which departs from Jinja's rules for methods and for line breaks."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from jinja2 import StrictUndefined, Undefined, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_json, as_text
from promptboard.prompts.contracts.input_data import input_data

# Noncharacters, which Unicode sets aside for a program's own use.
_MARK = "\ufdd0\ufdd1\ufdd0"
_MARKS_ON_AN_EMPTY_LINE = re.compile(rf"(?m)^(?:[ \t]*{_MARK}\n)+")


class _KeysFirstEnvironment(ImmutableSandboxedEnvironment):
    """``order.items`` is a mapping's key and never its method. ``order.items()`` still calls the method."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute) if _is_method(obj, attribute) else super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if _is_method(obj, argument) and argument not in obj:
            return self.undefined(obj=obj, name=argument)
        return super().getitem(obj, argument)


def _is_method(obj: Any, name: Any) -> bool:
    return isinstance(obj, Mapping) and isinstance(name, str) and inspect.isroutine(getattr(obj, name, None))


@cache
def environment(plain_jinja: bool = False) -> ImmutableSandboxedEnvironment:
    """``plain_jinja`` treats methods as Jinja does, to find what an older promptboard sent."""
    made = (ImmutableSandboxedEnvironment if plain_jinja else _KeysFirstEnvironment)(
        undefined=StrictUndefined,
        finalize=_printed if plain_jinja else _printed_unless_method,
        comment_start_string="\0{#",
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Jinja's other globals would hide parameters with names such as "namespace" from the check for names.
    made.globals = {"range": made.globals["range"]}
    made.filters["tojson"] = lambda value, indent=None: as_json(input_data(value), indent)
    made.filters["_method"] = lambda obj, name: ImmutableSandboxedEnvironment.getattr(made, obj, name)
    return made


def _printed(value: Any) -> Any:
    return value if isinstance(value, Undefined) else as_text(input_data(value))


def _printed_unless_method(value: Any) -> Any:
    if inspect.isroutine(value):
        raise TypeError(tr("{name} is a method. To call it, write {name}().", name=value.__name__))
    return _printed(value)


def mark_line_breaks(text: str) -> tuple[str, bool]:
    """The text with a mark after each block tag that ends a line of text, and whether a mark can matter.

    Jinja drops the line break after every block tag, which is right only for a line that holds nothing else.
    """
    pieces, text_line, follows_text, is_marked, matters = [], 0, False, False, False
    for line, kind, value in environment().lex(text):
        if kind == "variable_end" or (kind == "data" and value.strip()):
            text_line = line + value.rstrip().count("\n")
            matters |= is_marked
        elif kind == "name" and value in ("endfor", "endmacro", "endset", "endcall"):
            matters |= is_marked
        elif kind in ("block_begin", "raw_end"):
            follows_text = line == text_line
        if kind in ("block_end", "raw_end") and follows_text:
            text_line = line + value.rstrip().count("\n")
            if value.endswith("%}\n") and not value.endswith(("-%}\n", "+%}\n")):
                value, is_marked = f"{value[:-1]}{_MARK}\n", True
        pieces.append(value)
    return ("".join(pieces) if is_marked else text), matters


def compile_marked(
    text: str, plain_jinja: bool = False
) -> tuple[Callable[[Mapping[str, Any]], str], frozenset[str]]:
    """A function that fills the text in, and the attributes and keys that it reads without calling them."""
    tree = environment(plain_jinja).parse(text)
    for call in list(tree.find_all(nodes.Call)):
        if isinstance(method := call.node, nodes.Getattr):
            call.node = nodes.Filter(method.node, "_method", [nodes.Const(method.attr)], [], None, None)
    tree.set_lineno(1).set_environment(environment(plain_jinja))
    read = [each.attr for each in tree.find_all(nodes.Getattr)]
    read += [each.arg.value for each in tree.find_all(nodes.Getitem) if isinstance(each.arg, nodes.Const)]
    return partial(_fill, environment(plain_jinja).from_string(tree).render), frozenset(read)


def _fill(render: Callable[[Mapping[str, Any]], str], values: Mapping[str, Any]) -> str:
    """A marked line break ends its line, unless the line came out empty."""
    text = render(values)
    return _MARKS_ON_AN_EMPTY_LINE.sub("", text).replace(_MARK, "") if _MARK in text else text
