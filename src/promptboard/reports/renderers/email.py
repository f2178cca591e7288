"""A page that also works as the body of a mail: tables, literal colours and no script."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from promptboard.reports.blocks import Block
from promptboard.reports.renderers.html import render_template


def render(blocks: Sequence[Block]) -> Iterator[str]:
    return render_template("email.html", blocks)
