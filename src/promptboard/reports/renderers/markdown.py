"""A summary for a pull request, in GitHub's Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from promptboard.core.i18n import clause_list, comma_list, tr, with_label
from promptboard.reports import text
from promptboard.reports.blocks import (
    Block,
    CodeBlock,
    DiffBlock,
    GroupBlock,
    Inline,
    NoticeBlock,
    ParagraphBlock,
    TableBlock,
    as_cell,
    split,
)

# GitHub refuses a comment of over 65,536 characters. Bytes are counted here, which is never fewer.
MAX_BYTES = 60_000
MAX_ROWS = 30
MAX_NOTICES = 5


def render(blocks: Sequence[Block]) -> str:
    title, verdicts, body = split(blocks)
    heading = f"### promptboard {title.command}"
    if title.name:
        heading += f" {_code(text.compact(title.name, 120))}"
    if verdicts:
        heading = with_label(heading, comma_list(dict.fromkeys(each.word for each in verdicts)))
    notices = [each for each in body if isinstance(each, NoticeBlock)][-MAX_NOTICES:]
    chunks = [
        *(_inline(each.reason) for each in verdicts),
        *(f"> **{tr('{label}:', label=each.label)}** {_inline(each.text)}" for each in notices),
        *(chunk for block in body for chunk in _chunks(block, 4)),
        _inline(" · ".join(title.details)),
    ]
    kept, room = [heading], MAX_BYTES - len(heading.encode())
    for chunk in filter(None, chunks):
        # Only whole chunks are cut, so no table or fence is left open.
        if (room := room - len(chunk.encode()) - 2) < 0:
            kept.append(tr("The rest is left out for length. The terminal and `--json` have it."))
            break
        kept.append(chunk)
    return "\n\n".join(kept) + "\n"


def _chunks(block: Block, level: int) -> Iterator[str]:
    match block:
        case GroupBlock():
            if block.title:
                yield f"{'#' * level} {_inline(block.title)}"
            for each in block.blocks:
                yield from _chunks(each, level + 1)
        case ParagraphBlock():
            yield _inline(block.text)
        case TableBlock():
            yield _table(block) if block.header else _list(block)
            yield _inline(text.overflow(len(block.rows), MAX_ROWS))
            yield _inline(block.footer)
        case DiffBlock():
            yield _fenced(block.title, "\n".join(block.lines), "diff")
        case CodeBlock():
            yield _fenced(block.title, text.visible(block.text), "text")


def _table(table: TableBlock) -> str:
    lines = [[_inline(each).replace("|", "\\|") for each in row] for row in (table.header, *table.rows)]
    lines.insert(1, ["---"] * len(table.header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines[: MAX_ROWS + 2])


def _list(table: TableBlock) -> str:
    items = []
    for label, *values in table.rows[:MAX_ROWS]:
        start = f"- {_inline(label)}" + tr(": ") if label else "  - "
        items.append(start + clause_list(filter(None, map(_inline, values))))
    return "\n".join(items)


def _fenced(title: Inline, content: str, language: str) -> str:
    fence = _backticks(content, 3)
    code = f"{fence}{language}\n{content}\n{fence}" if content else ""
    return f"{_inline(title)}\n\n{code}".strip()


def _inline(value: Inline) -> str:
    cell = as_cell(value)
    markup = _code(cell.text) if cell.quoted else _prose(cell.text)
    if markup and not cell.quoted and (cell.strong or cell.tone == "fail"):
        markup = f"**{markup}**"
    return markup + text.in_brackets(_prose(cell.note)) if cell.note else markup


def _backticks(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])


def _code(content: str) -> str:
    """Inside a code span, GitHub reads no markup, mention, link or emoji."""
    ticks = _backticks(content, 1)
    return f"{ticks} {content} {ticks}" if "`" in content else f"`{content}`"


def _prose(sentence: str) -> str:
    """Our own sentence, which may include a user's text. A plain `name` in it stays code."""
    parts = re.split(r"(`[\w /.-]+`(?!`))", sentence)
    for index in range(0, len(parts), 2):
        escaped = re.sub(r"[\\`*_\[\]<>&~$#]|^[-+=](?!\d)|(?<=\d)[.)](?= )", r"\\\g<0>", parts[index])
        # GitHub finds mentions, references, links and emoji after unescaping; a zero-width space hides them.
        parts[index] = re.sub(r"[@#]|:(?=\S)|www(?=\.)", "\\g<0>&#8203;", escaped)
    return "".join(parts)
