"""Text in columns. The verdict comes last, so that it is on the screen when the command ends.

``print_blocks`` wraps the columns with Rich. ``render`` and ``lines_of`` wrap nothing, so that a line can be
copied whole, and don't import Rich, which is slow to load.
"""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

from promptboard.core.i18n import clause_list, join_messages, shown_language, tr
from promptboard.core.language import ENGLISH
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
from promptboard.reports.text import compact, in_brackets, visible

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_COLORS = {"pass": "green", "fail": "red", "inconclusive": "yellow", "warning": "yellow", "accent": "cyan"}
_DIFF_STYLES = {"+": "green", "-": "red", " ": "dim"}
# A column up to this width never wraps.
_NARROW = 20
# A case's values share one line up to this width.
_ONE_LINE = 72


@dataclass(frozen=True)
class _Styled:
    text: str
    style: str = ""
    note: str = ""

    @property
    def plain(self) -> str:
        return self.text + in_brackets(self.note) if self.note else self.text

    @property
    def width(self) -> int:
        return sum(2 if east_asian_width(each) in "WF" else 1 for each in self.plain)


@dataclass(frozen=True)
class _Columns:
    rows: Sequence[Sequence[_Styled]]
    indent: int = 0

    def widths(self) -> list[int]:
        return [max(each.width for each in column) for column in zip(*self.rows, strict=True)]


_BLANK = _Columns([[_Styled("")]])


def render(blocks: Sequence[Block]) -> str:
    return "".join(f"{line}\n" for line, _ in lines_of(blocks))


def lines_of(blocks: Sequence[Block]) -> Iterator[tuple[str, str]]:
    """Each line with its colour, which may be empty."""
    for part in _layout(blocks):
        if isinstance(part, CodeBlock):
            yield visible(f"{as_cell(part.title).text}\n{part.text}".strip("\n")), ""
            continue
        widths = part.widths()
        for row in part.rows:
            cells = [each.plain + " " * (n - each.width) for each, n in zip(row, widths, strict=True) if n]
            color = row[0].style.removeprefix("bold").strip()
            yield (" " * part.indent + "  ".join(cells)).rstrip(), "" if color == "dim" else color


def wrapped(blocks: Sequence[Block], width: int) -> str:
    from rich.console import Console

    file = io.StringIO()
    print_blocks(blocks, Console(file=file, width=width, color_system=None, force_jupyter=False))
    return file.getvalue()


def print_blocks(blocks: Sequence[Block], console: Console) -> None:
    # Rich reads markup and emoji codes in a str, but not in a Text.
    from rich.text import Text

    for part in _layout(blocks):
        if isinstance(part, CodeBlock):
            title = _styled(part.title, bold=True)
            console.rule(Text(title.plain, title.style), align="left", style="dim")
            if part.text:
                console.print(Text(visible(part.text)), soft_wrap=True)
            continue
        for segments in console.render_lines(_rich_table(part), pad=False) or [[]]:
            line = Text()
            for segment in segments:
                # A pipe may be ASCII or a legacy code page.
                encoded = segment.text.encode(console.encoding, "backslashreplace")
                line.append(encoded.decode(console.encoding), segment.style)
            line.rstrip()
            console.print(line, soft_wrap=True)


def _rich_table(columns: _Columns) -> RenderableType:
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    from promptboard.reports.renderers.wrapping import WideText

    # Rich gives an empty column room that it didn't measure, and takes it from the widest one.
    widths = {index: width for index, width in enumerate(columns.widths()) if width}
    table = Table.grid(padding=(0, 2))
    for index, width in widths.items():
        table.add_column(overflow="fold", no_wrap=width <= _NARROW and index < max(widths))

    def rich_text(cell: _Styled) -> RenderableType:
        # Many columns leave little room, and a note reads better whole on the next line.
        note = cell.note and in_brackets(cell.note)
        if note and len(widths) > 4 and cell.width > 30:
            note = f"\n{note.lstrip()}"
        text = Text.assemble((cell.text, cell.style), (note, "dim"))
        return text if shown_language() == ENGLISH else WideText(text)

    for row in columns.rows:
        table.add_row(*(rich_text(row[index]) for index in widths))
    return Padding.indent(table, columns.indent)


def _layout(blocks: Sequence[Block]) -> Iterator[_Columns | CodeBlock]:
    title, verdicts, body = split(blocks)
    sections: list[Sequence[_Columns | CodeBlock]] = []
    if heading := title.name or title.caption:
        details = clause_list(title.details)
        sections.append([_Columns([[_Styled(compact(heading, 1000), "bold", as_cell(details).text)]])])
    body.sort(key=lambda each: not (isinstance(each, GroupBlock) and each.appendix))
    sections += [list(_parts(each, 0)) for each in body]
    notices = [each for each in body if isinstance(each, NoticeBlock)]
    if notices:
        sections.append([_Columns([[_Styled(n.label, "yellow"), _styled(n.text)] for n in notices])])
    if verdicts:
        words = [_Styled(each.word.upper(), f"bold {_COLORS.get(each.tone, '')}") for each in verdicts]
        sections.append([_Columns([[w, _styled(v.reason)] for w, v in zip(words, verdicts, strict=True)])])
    for index, section in enumerate(filter(None, sections)):
        if index:
            yield _BLANK
        yield from section


def _parts(block: Block, indent: int) -> Iterator[_Columns | CodeBlock]:
    if isinstance(block, GroupBlock | DiffBlock) and block.title:
        yield _Columns([[_styled(block.title, bold=True)]], indent)
        indent += 2
    match block:
        case GroupBlock():
            for previous, each in zip([None, *block.blocks], block.blocks, strict=False):
                two_tables = isinstance(previous, TableBlock) and isinstance(each, TableBlock)
                if two_tables or (previous and isinstance(each, GroupBlock)):
                    yield _BLANK
                yield from _parts(each, indent)
        case ParagraphBlock():
            yield _Columns([[_styled(block.text)]], indent)
        case DiffBlock(lines=lines) if lines:
            rows = [[_Styled(each, _DIFF_STYLES[line[0]]) for each in (line[0], line[1:])] for line in lines]
            yield _Columns(rows, indent)
        case CodeBlock():
            yield block
        case TableBlock():
            yield from (
                _cases(block, indent)
                if block.layout in ("cases", "side_by_side")
                else [_table(block, indent)]
            )
            if block.footer:
                yield _Columns([[_Styled(as_cell(block.footer).text, "dim")]], indent)


def _table(table: TableBlock, indent: int) -> _Columns:
    rows = [[_styled(each, bold=True) for each in table.header]] if table.header else []
    for label, *values in table.rows:
        rows.append([_styled(label, bold=isinstance(label, str) and not table.header), *map(_styled, values)])
    return _Columns(rows, indent)


def _cases(table: TableBlock, indent: int) -> Iterable[_Columns]:
    """A case's texts are too long for columns, so its id and input come first, and the rest below them."""
    names = map(as_cell, table.header[2:])
    labels = [
        tr("{label}:", label=e.text.lower() if len(e.text) > 1 and not e.quoted else e.text) for e in names
    ]
    for row in table.rows:
        yield _Columns([[_styled(each) for each in row[:2]]], indent)
        pairs = [(label, _styled(each)) for label, each in zip(labels, row[2:], strict=True) if each]
        line = [
            _Styled(join_messages(" ", [label, each.text]), each.style, each.note) for label, each in pairs
        ]
        if sum(each.width + 2 for each in line) <= _ONE_LINE:
            yield _Columns([line], indent + 2)
        else:
            yield _Columns([[_Styled(label, "dim"), each] for label, each in pairs], indent + 2)


def _styled(value: Inline, bold: bool = False) -> _Styled:
    cell = as_cell(value)
    style = "dim" if cell.tone == "muted" else _COLORS.get(cell.tone, "")
    return _Styled(cell.text, f"bold {style}" if bold or cell.strong else style, cell.note)
