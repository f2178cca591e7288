"""Sections as sandboxed Jinja2 templates."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from promptboard.core.i18n import tr
from promptboard.errors import ArgumentError, DefinitionError

if TYPE_CHECKING:
    from jinja2.nodes import Node

# Not after a letter or a brace, where it is more likely LaTeX, as in \frac{a}{b}.
_SINGLE_BRACES = re.compile(r"(?<![{}A-Za-z^_])[{｛]\s*(\w+)\s*[}｝](?!\})")
# Jinja2 would turn a carriage return into a line feed. These noncharacters stand for one meanwhile.
_RETURN = "\ufdd0\ufdd2\ufdd0"
_TAG_OR_RETURN = re.compile(r"(\{\{.*?\}\}|\{%.*?%\})|\r", re.DOTALL)


@dataclass(frozen=True)
class Template:
    """``kinds`` holds the JSON types that the use of a variable suggests, such as a list for a loop.

    ``attributes`` are those that it reads and doesn't call. It ``keeps_line_breaks`` if a line of text ends
    in a block tag, and more can follow.
    """

    variables: frozenset[str]
    render: Callable[[Mapping[str, Any]], str]
    kinds: frozenset[tuple[str, str]] = frozenset()
    attributes: frozenset[str] = frozenset()
    keeps_line_breaks: bool = False


def single_brace_names(text: str, names: Collection[str]) -> list[str]:
    """The names written as ``{name}``, which no template fills in."""
    return list(dict.fromkeys(name for name in _SINGLE_BRACES.findall(text) if name in names))


@lru_cache(maxsize=1024)
def compile_template(text: str, where: str) -> Template:
    if "{{" not in text and "{%" not in text:
        return Template(frozenset(), lambda _: text)
    from jinja2 import TemplateSyntaxError, meta

    from promptboard.prompts import jinja

    try:
        tree = jinja.environment().parse(text)
        if list(meta.find_referenced_templates(tree)):
            raise DefinitionError(
                tr("{where}: a template can't load another. Share text with sections=[...].", where=where)
            )
        variables = frozenset(meta.find_undeclared_variables(tree))
        marked, keeps_line_breaks = jinja.mark_line_breaks(text)
        fill, attributes = jinja.compile_marked(marked)
    except TemplateSyntaxError as error:
        advice = (
            tr("A block can't span sections: close it before the next heading.")
            if re.search(r"'end\w+'|end of raw", error.message or "")
            else tr(
                "To send braces as they are, wrap them in {{% raw %}}...{{% endraw %}} or pass "
                "template=False (--no-template)."
            )
        )
        raise DefinitionError(
            tr(
                "{where}, line {line}: {message} {advice}",
                where=where,
                line=error.lineno,
                message=error.message,
                advice=advice,
            )
        ) from error

    def render(values: Mapping[str, Any]) -> str:
        try:
            return fill(values).rstrip()
        except Exception as error:
            raise ArgumentError(
                tr("{where} can't be filled in with these arguments: {error}", where=where, error=error)
            ) from error

    return Template(variables, render, frozenset(_kinds(tree)), attributes, keeps_line_breaks)


def compile_exactly(text: str, where: str) -> Template:
    """A template that keeps the carriage returns in its text."""
    template = compile_template(text, where)
    if "\r" not in text:
        return template
    render = compile_template(_TAG_OR_RETURN.sub(lambda found: found[1] or _RETURN, text), where).render
    return replace(template, render=lambda values: render(values).replace(_RETURN, "\r"))


def _kinds(parent: Node) -> Iterator[tuple[str, str]]:
    from jinja2 import nodes

    for child in parent.iter_child_nodes():
        yield from _kinds(child)
        if not isinstance(child, nodes.Name):
            continue
        if isinstance(parent, nodes.For) or (isinstance(parent, nodes.Filter) and parent.name == "join"):
            yield child.name, "array"
        elif isinstance(parent, nodes.Not | nodes.And | nodes.Or) or child is getattr(parent, "test", None):
            yield from [(child.name, "boolean"), (child.name, "null")]
        elif isinstance(parent, nodes.Getattr | nodes.Getitem):
            yield child.name, "object"
        elif isinstance(parent, nodes.Compare | nodes.BinExpr) and any(
            isinstance(each.value, int | float) for each in parent.find_all(nodes.Const)
        ):
            yield from [(child.name, "integer"), (child.name, "number")]
        else:
            yield child.name, "string"
