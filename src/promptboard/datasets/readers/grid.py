"""Find the table in a grid of cells, and read CSV and TSV into such a grid."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from statistics import median_high

from promptboard.core.i18n import comma_list, tr, trn
from promptboard.datasets.readers.table import (
    MAX_BYTES,
    MAX_CELLS,
    Row,
    Table,
    check_count,
    check_distinct,
    count_known,
    count_named,
    describe_place,
)
from promptboard.errors import CasesError

# A row that isn't empty: its number as a spreadsheet shows it, and its trimmed cells.
GridRow = tuple[int, list[str]]

HEADER_SEARCH_ROWS = 50
NOT_CALCULATED = "#NOT CALCULATED"
_FORMULA_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
_FORMULA_ERRORS.add(NOT_CALCULATED)
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_NO_SEPARATOR = "\0"
_TOTAL = re.compile(r"((grand )?total|sum|合计|总计|合計|總計)[:：]?[\W\d]*", re.IGNORECASE)


def find_header(head: list[GridRow], known: Collection[str]) -> tuple[tuple[int, ...], GridRow]:
    """The likeliest header among the first records, with a rank that compares across separators."""
    width = median_high([len(cells) for _, cells in head] or [0])
    usual = median_high([sum(map(bool, cells)) for _, cells in head] or [0])
    numbers = {number for number, _ in head}

    def rank(number: int, cells: list[str]) -> tuple[int, ...]:
        hits, filled = count_known(cells, known), sum(map(bool, cells))
        return (
            min(hits, 2),  # Two known names are enough, so a case that has three can't outrank the header.
            # A row of Chinese titles above the names explains them.
            min(count_named(cells, known), 2) if filled > 1 else 0,
            filled > 1 and width > 1,  # A title stands alone in its row...
            hits > 0 or filled >= usual,
            filled > 1 or number + 1 in numbers,  # ...and often has an empty row under it.
            -number,
        )

    return max(((rank(*record), record) for record in head), default=((), (0, [])))


def read_grid(records: Iterable[GridRow], where: str, known: Collection[str]) -> Table:
    records = iter(records)
    head = list(islice(records, HEADER_SEARCH_ROWS))
    _, (top, header) = find_header(head, known)
    named = {index: name for index, name in enumerate(header) if name}
    check_distinct(named.values(), tr("{where}, row {top}", where=where, top=top))
    width = max(named, default=-1) + 1
    used = [name for name in named.values() if count_known([name], known)]
    table = Table(list(named.values()), [], [])
    repeats, unnamed = 0, False
    for number, cells in chain(head, records):
        if number <= top:
            continue
        if cells == header and len(named) > 1:
            repeats += 1
            continue
        if used and any(cells[width:]):
            raise CasesError(
                tr(
                    "{where}, row {number}: more cells than the header in row {top} names ({columns}). "
                    "Name the column, or quote text that holds the separator.",
                    where=where,
                    number=number,
                    top=top,
                    columns=comma_list(table.columns),
                )
            )
        cells += [""] * (width - len(cells))
        values = {name: cells[index] for index, name in named.items()}
        for name in used:
            if values[name] in _FORMULA_ERRORS:
                raise CasesError(
                    tr(
                        '{where}, row {number}: "{name}" holds {value} in place of a value. '
                        "Correct or recalculate the formula and save again. "
                        "If that text is meant, use JSONL or YAML.",
                        where=where,
                        number=number,
                        name=name,
                        value=values[name],
                    )
                )
        unnamed = unnamed or sum(map(bool, cells)) > sum(map(bool, values.values()))
        table.rows.append(Row(f"row {number}", values))
        check_count(len(table.rows), where)
        if len(table.rows) * width > MAX_CELLS:
            raise CasesError(
                tr(
                    "{where} has more than the limit of {limit:,} cells. Split it.",
                    where=where,
                    limit=MAX_CELLS,
                )
            )
    if head and head[0][0] < top:
        table.notes.append(
            tr("{file}: the header is row {row}, so the rows above it are not cases.", file=where, row=top)
        )
    if repeats:
        table.notes.append(
            trn(
                "{file}: {count} row that repeats the header is not a case.",
                "{file}: {count} rows that repeat the header are not cases.",
                repeats,
                file=where,
            )
        )
    # "Total" may be a real input, so the row is reported and not dropped.
    if table.rows and _TOTAL.fullmatch("".join(table.rows[-1].values.values())):
        place = table.rows[-1].place
        table.notes.append(
            tr(
                "{file}, {place}: read as a case. If it is a total, delete it.",
                file=where,
                place=describe_place(place),
            )
        )
    if unnamed:
        table.notes.append(tr("{file}: a column with no header was left out. Name it to use it.", file=where))
    return table


def read_delimited(text: str, name: str, known: Collection[str]) -> Table:
    # The limit is process-wide, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    if declared := _SEPARATOR_LINE.match(text):
        # Excel hides this line, and doesn't count it as a row.
        return read_grid(_records(text[declared.end() :], declared[1], name), name, known)
    headers = {
        each: find_header(list(islice(_records(text, each, name, strict=False), HEADER_SEARCH_ROWS)), known)
        for each in ",;\t|"
    }
    separator = max(headers, key=lambda each: headers[each][0])
    _, (_, header) = headers[separator]
    if count_known(header, known) < 2 and (wide := _read_wide(text, name, known)):
        return wide
    # If the header has one column, commas and semicolons are part of the text.
    return read_grid(_records(text, separator if len(header) > 1 else _NO_SEPARATOR, name), name, known)


def _read_wide(text: str, name: str, known: Collection[str]) -> Table | None:
    """A full-width mark is common in text, so it separates only if it gives a header with known titles."""
    for separator in "，；｜":
        head = list(islice(_records(text, separator, name, strict=False), HEADER_SEARCH_ROWS))
        _, (top, header) = find_header(head, known)
        if count_known(header, known) < 2:
            continue
        # A line with too few cells may use another separator, and would be read as one long input.
        for number, cells in _records(text, separator, name):
            if number > top and len(cells) == 1:
                raise CasesError(
                    tr(
                        '{name}, row {number}: the header is separated by "{separator}", but this row is '
                        "not. Use one separator in the whole file.",
                        name=name,
                        number=number,
                        separator=separator,
                    )
                )
        return read_grid(_records(text, separator, name), name, known)
    return None


def _records(text: str, separator: str, name: str, *, strict: bool = True) -> Iterator[GridRow]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, raw in enumerate(reader, 1):
            if any(cells := [cell.strip() for cell in raw]):
                yield number, cells
    except csv.Error as error:
        raise CasesError(
            tr(
                "{name}, row {number}: a cell opens with a quote that isn't closed at the cell's end. "
                'Put the whole cell in quotes, and write each quote inside it twice ("").',
                name=name,
                number=number + 1,
            )
        ) from error
