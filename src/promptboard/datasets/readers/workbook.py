"""Read a spreadsheet's cells as the text that its CSV would hold."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections.abc import Collection
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from promptboard.core.i18n import comma_list, tr
from promptboard.datasets.readers.grid import (
    HEADER_SEARCH_ROWS,
    NOT_CALCULATED,
    GridRow,
    find_header,
    read_grid,
)
from promptboard.datasets.readers.table import (
    MAX_CELLS,
    MAX_UNPACKED_BYTES,
    Table,
    column_key,
    count_known,
    count_named,
)
from promptboard.errors import CasesError

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_CORRUPT_FILE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    LookupError,
    ValueError,
    RuntimeError,
)
# An XLSX cell that has content: its column, its row, and then an error's text or a formula with no result.
_CELL = re.compile(
    rb"""<(?:\w+:)?c\s(?=[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9}))(?:
        [^<>]*?\bt=["']e["'][^<>]*>(?:<f[^<>]*>[^<]*+(?:</f>)?)?<v>([^<]+)
        | (?![^<>]*\bt=["']str)[^<>]*>(<f)[^<>]*>[^<]*+(?:</f>)?(?:<v\s*/>|<v></v>)?</c>
        | [^<>]*(?<!/)>(?!</)
    )""",
    re.VERBOSE,
)


def read_workbook(data: bytes, name: str, known: Collection[str], sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    def rank(candidate: tuple[str, list[GridRow]]) -> tuple[int, int, bool]:
        records = candidate[1]
        _, (_, header) = find_header(records[:HEADER_SEARCH_ROWS], known)
        return count_named(header, known), count_known(header, known), len(records) > 1

    try:
        parts = _sheet_parts(data, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is None:
            titles = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        elif sheet in book.sheet_names:
            titles = [sheet]
        elif not (titles := [each for each in book.sheet_names if column_key(each) == column_key(sheet)]):
            raise CasesError(
                tr(
                    '{name} has no sheet "{sheet}". Pass one of: {names}.',
                    name=name,
                    sheet=sheet,
                    names=comma_list(book.sheet_names),
                )
            )
        title, records = max(((t, _records(book, t, parts.get(t, b""), name)) for t in titles), key=rank)
    except PasswordError as error:
        raise CasesError(tr("{name} is encrypted. Save a copy without a password.", name=name)) from error
    except (CalamineError, OSError, EOFError, *_CORRUPT_FILE_ERRORS) as error:
        raise CasesError(
            tr(
                "{name} is damaged, encrypted or not a workbook ({error}). Save it again as .xlsx or .csv.",
                name=name,
                error=error,
            )
        ) from error
    others = comma_list(each for each in book.sheet_names if each != title)
    table = read_grid(
        records, tr('{name}, sheet "{title}"', name=name, title=title) if others else name, known
    )
    if others and sheet is None:
        note = tr(
            '{file}: sheet "{sheet}" was read. Pass --sheet for another: {others}.',
            file=name,
            sheet=title,
            others=others,
        )
        table.notes.insert(0, note)
    return table


def _sheet_parts(data: bytes, name: str) -> dict[str, bytes]:
    """Each XLSX sheet's XML by title; nothing for the other formats."""
    if not data.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise CasesError(
                tr(
                    "{name} unpacks to more than the limit of {limit} MB. Split it.",
                    name=name,
                    limit=MAX_UNPACKED_BYTES // 10**6,
                )
            )
        # Reading every part also proves that the sizes it declares are true.
        files = {path: archive.read(path) for path in archive.namelist()}
    if "xl/workbook.xml" not in files:
        return {}
    targets = {
        link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/")
        for link in ElementTree.fromstring(files["xl/_rels/workbook.xml.rels"])
    }
    return {
        sheet.get("name", ""): files.get(targets.get(value, ""), b"")
        for sheet in ElementTree.fromstring(files["xl/workbook.xml"]).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _records(book: CalamineWorkbook, title: str, xml: bytes, name: str) -> list[GridRow]:
    # Calamine allocates the whole rectangle and shows a failed formula as empty, so the XML is read first.
    failed: dict[int, dict[int, str]] = {}
    height = width = 0
    for match in _CELL.finditer(xml):
        letters, digits, error, formula = match.groups()
        row, column = int(digits), 0
        for letter in letters:
            column = column * 26 + letter - ord("A") + 1
        height, width = max(height, row), max(width, column)
        if height * width > MAX_CELLS:
            raise CasesError(
                tr(
                    '{name}, sheet "{title}": cell {letters}{row} takes the sheet past the limit of '
                    "{limit:,} cells. Delete stray cells, split the sheet, or pass another --sheet.",
                    name=name,
                    title=title,
                    letters=letters.decode(),
                    row=row,
                    limit=MAX_CELLS,
                )
            )
        if error or formula:
            failed.setdefault(row, {})[column - 1] = error.decode() if error else NOT_CALCULATED
    rows = book.get_sheet_by_name(title).to_python(skip_empty_area=False)
    rows += [[]] * (max(failed, default=0) - len(rows))
    records = []
    for number, values in enumerate(rows, 1):
        if number in failed or values.count("") < len(values):
            cells = [*map(_text, values), *[""] * (width - len(values))]
            for index, text in failed.get(number, {}).items():
                cells[index] = text
            if any(cells):
                records.append((number, cells))
    return records


def _text(value: object) -> str:
    match value:
        case str():
            return value.replace("\r\n", "\n").replace("\r", "\n").strip()
        case bool():
            return str(value).lower()
        case float():
            # Excel shows 15 digits, which hides binary noise as in 0.1 + 0.2.
            return (
                str(int(value)) if value % 1 == 0 and abs(value) < 2**53 else f"{Decimal(f'{value:.15g}'):f}"
            )
        case datetime():
            return value.date().isoformat() if value.time() == time() else value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            sign = "-" if value.days < 0 else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
