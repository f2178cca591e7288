"""Sections as sandboxed Jinja2 templates."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_json, as_text
from promptboard.errors import ArgumentError, DefinitionError

if TYPE_CHECKING:
    from jinja2 import Environment
    from jinja2.nodes import Node

# Not after a letter or a brace, where it is more likely LaTeX, as in \frac{a}{b}.
_SINGLE_BRACES = re.compile(r"(?<![{}A-Za-z^_])\{\s*(\w+)\s*\}(?!\})")


@dataclass(frozen=True)
class Template:
    """``kinds`` holds the JSON types that the use of a variable suggests, such as a list for a loop."""

    variables: frozenset[str]
    render: Callable[[Mapping[str, Any]], str]
    kinds: frozenset[tuple[str, str]] = frozenset()


def single_brace_names(text: str, names: Collection[str]) -> list[str]:
    """The names written as ``{name}``, which no template fills in."""
    return list(dict.fromkeys(name for name in _SINGLE_BRACES.findall(text) if name in names))


@lru_cache(maxsize=1024)
def compile_template(text: str, where: str) -> Template:
    if "{{" not in text and "{%" not in text:
        return Template(frozenset(), lambda _: text)
    from jinja2 import TemplateSyntaxError, meta

    try:
        tree = _environment().parse(text)
        if list(meta.find_referenced_templates(tree)):
            raise DefinitionError(
                tr("{where}: a template can't load another. Share text with sections=[...].", where=where)
            )
        variables = frozenset(meta.find_undeclared_variables(tree))
        template = _environment().from_string(tree)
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
            return template.render(values).rstrip()
        except Exception as error:
            raise ArgumentError(
                tr("{where} can't be filled in with these arguments: {error}", where=where, error=error)
            ) from error

    return Template(variables, render, frozenset(_kinds(tree)))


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


@cache
def _environment() -> Environment:
    from jinja2 import StrictUndefined, Undefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Undefined) else as_text(value),
        comment_start_string="\0{#",
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Jinja's other globals would hide parameters with names such as "namespace" from the check for names.
    environment.globals = {"range": environment.globals["range"]}
    environment.filters["tojson"] = as_json
    return environment
