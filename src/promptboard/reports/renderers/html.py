"""One web page that needs no other file and no network. ``templates/draw.html`` draws each block."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache

from jinja2 import BaseLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from promptboard.core.i18n import tr, trn
from promptboard.reports import text
from promptboard.reports.blocks import OUTCOMES, Block, as_cell, split


def render(blocks: Sequence[Block]) -> Iterator[str]:
    return render_template("report.html", blocks)


def render_template(name: str, blocks: Sequence[Block]) -> Iterator[str]:
    title, verdicts, body = split(blocks)
    return _environment().get_template(name).generate(title=title, verdicts=verdicts, body=body)


def create_environment(loader: BaseLoader) -> Environment:
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(text=text, math=math, as_cell=as_cell, OUTCOMES=OUTCOMES, tr=_tr, trn=_trn)
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment


@cache
def _environment() -> Environment:
    return create_environment(PackageLoader("promptboard.reports"))


def _tr(template: str, /, **parameters: object) -> Markup:
    """A template's message may hold tags, such as <code>. Its parameters are escaped."""
    return Markup(tr(template, **_escaped(parameters)))


def _trn(singular: str, plural: str, count: int, /, **parameters: object) -> Markup:
    return Markup(trn(singular, plural, count, **_escaped(parameters)))


def _escaped(parameters: dict[str, object]) -> dict[str, object]:
    """Numbers stay numbers, so that a message can format them."""
    return {
        name: each if isinstance(each, int | float) else str(escape(each))
        for name, each in parameters.items()
    }
