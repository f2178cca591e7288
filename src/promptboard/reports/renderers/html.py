"""One web page that needs no other file and no network. ``templates/draw.html`` draws each block."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache

from jinja2 import BaseLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from promptboard.core.i18n import shown_language, tr, translating, trc, trn
from promptboard.core.language import LANGUAGES
from promptboard.reports import text
from promptboard.reports.blocks import OUTCOMES, Block, as_cell, split

_BACKTICKS = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def render(blocks: Sequence[Block]) -> Iterator[str]:
    return render_template("report.html", blocks)


def render_template(name: str, blocks: Sequence[Block]) -> Iterator[str]:
    title, verdicts, body = split(blocks)
    return _environment().get_template(name).generate(title=title, verdicts=verdicts, body=body)


def render_fragment(blocks: Sequence[Block]) -> str:
    """Blocks for a page that has the styles already. The title is left out."""
    _, verdicts, body = split(blocks)
    with translating():
        return text.visible(_environment().get_template("draw.html").render(blocks=verdicts + body, level=3))


def create_environment(loader: BaseLoader) -> Environment:
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(text=text, math=math, as_cell=as_cell, OUTCOMES=OUTCOMES, tr=_tr, trn=_trn)
    environment.globals.update(trc=_trc, language_tag=_language_tag)
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["prose"] = _prose
    return environment


@cache
def _environment() -> Environment:
    return create_environment(PackageLoader("promptboard.reports"))


def _prose(message: str) -> Markup:
    """A message for the terminal marks a name or a command with backticks."""
    return Markup(_BACKTICKS.sub(r"<code>\1</code>", str(escape(message))))


def _tr(template: str, /, **parameters: object) -> Markup:
    """A template's message may hold tags, such as <code>. Its parameters are escaped."""
    return Markup(tr(template, **_escaped(parameters)))


def _trn(singular: str, plural: str, count: int, /, **parameters: object) -> Markup:
    return Markup(trn(singular, plural, count, **_escaped(parameters)))


def _trc(context: str, template: str, /, **parameters: object) -> Markup:
    return Markup(trc(context, template, **_escaped(parameters)))


def _language_tag() -> str:
    return LANGUAGES[shown_language()].tag


def _escaped(parameters: dict[str, object]) -> dict[str, object]:
    """Numbers stay numbers, so that a message can format them."""
    return {
        name: each if isinstance(each, int | float) else str(escape(each))
        for name, each in parameters.items()
    }
