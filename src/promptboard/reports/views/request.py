"""The request that a model would get."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from promptboard.core.credentials import masked
from promptboard.core.i18n import comma_list, marked, tr
from promptboard.core.jsondata import as_json
from promptboard.core.messages import Message
from promptboard.reports.blocks import (
    Block,
    Cell,
    CodeBlock,
    Detail,
    GroupBlock,
    TableBlock,
    TableRow,
    TitleBlock,
    quote,
)
from promptboard.runtime.rendered import Rendered

LIFETIMES = {"static": marked("static"), "session": marked("session"), "turn": marked("turn")}


@dataclass(frozen=True)
class RequestPreview:
    name: str
    fingerprint: str
    request: Rendered
    sections_only: bool = False


def view(preview: RequestPreview, detail: Detail) -> Iterator[Block]:
    yield TitleBlock("show")
    request = preview.request
    if preview.sections_only:
        yield _sections(request)
        return
    blocks = [
        CodeBlock(
            f"{tool.description}\n{as_json(tool.parameters)}".strip(), tr("tool {name}", name=tool.name)
        )
        for tool in request.tools
    ]
    yield GroupBlock("", [*blocks, *(block for each in request.messages for block in _message(each))])
    title = quote(preview.name, note=tr("fingerprint {fingerprint}", fingerprint=preview.fingerprint))
    yield GroupBlock(title, [_sections(request)])
    extras = {
        tr("Left out to fit the budget"): comma_list(request.left_out),
        tr("Settings"): as_json(masked(request.settings)) if request.settings else "",
        tr("Enforced schema"): as_json(request.schema) if request.schema else "",
    }
    yield GroupBlock("", [CodeBlock(value, label) for label, value in extras.items() if value])


def _message(message: Message) -> Iterator[CodeBlock]:
    if message.boundary is None:
        calls = [f"→ {call.name} {call.arguments}" for call in message.tool_calls]
        yield CodeBlock("\n".join(filter(None, [message.content, *calls])), message.role)
        return
    yield CodeBlock(message.content[: message.boundary], message.role)
    boundary = Cell(tr("boundary: all above is the same in every call"), "accent")
    yield CodeBlock(message.content[message.boundary :].lstrip("\n"), boundary)


def _sections(request: Rendered) -> TableBlock:
    counts = [(quote(each.name), each.lifetime, each.tokens) for each in request.sections]
    if request.tools:
        counts.append((Cell(tr("(tool schemas)")), "static", request.tool_tokens))
    counts.append((Cell(tr("(input)")), "turn", request.tokens - sum(tokens for _, _, tokens in counts)))
    about = "" if request.exact else "~"
    rows: list[TableRow] = [
        [name, tr(LIFETIMES[lifetime]), f"{about}{tokens}"] for name, lifetime, tokens in counts
    ]
    rows.append([Cell(tr("total"), strong=True), "", Cell(f"{about}{request.tokens}", strong=True)])
    footer = "" if request.exact else tr("~ is an estimate: the model's tokenizer is not on this machine.")
    return TableBlock(rows, [tr("Section"), tr("Lifetime"), tr("Tokens")], footer)
