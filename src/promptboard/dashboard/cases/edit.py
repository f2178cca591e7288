"""Change some cells of one row of a case file."""

from __future__ import annotations

import csv
import io
import json
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from promptboard.core.i18n import tr
from promptboard.dashboard.cases.file import CaseFile, non_empty
from promptboard.datasets.readers import column_key
from promptboard.errors import CasesError, UsageError
from promptboard.reports.case_file import safe_cell

EDITABLE = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".yaml", ".yml")
_BEFORE_THE_TABLE = re.compile(r'\ufeff*("?sep=."?[,;\t ]*\r?\n)?', re.IGNORECASE)
_NUMBER_MARK = secrets.token_hex(16)

Cells = Mapping[str, Any]


def edit_row(file: CaseFile, index: int, cells: Cells) -> None:
    """None empties a cell, and a new title adds a column. The file must read back with only that change."""
    is_sheet, rows = file.suffix in (".csv", ".tsv"), [each.values for each in file.table.rows]
    as_read = {k: _lines(safe_cell(v)).strip() for k, v in cells.items()} if is_sheet else cells
    wanted = list(map(non_empty, [*rows[:index], {**rows[index], **as_read}, *rows[index + 1 :]]))
    codec = file.codec
    start = _BEFORE_THE_TABLE.match(text := file.data.decode(codec))
    assert start
    number = int(file.table.rows[index].place.split()[-1])
    for edited in _edited_texts(file, text[start.end() :], number, cells):
        try:
            read = file.read(data := (start[0] + edited).encode(codec))
        except (CasesError, UnicodeError):
            continue
        if [non_empty(each.values) for each in read.rows] == wanted:
            return file.replace(data, read, cells)
    raise UsageError(
        tr(
            "{file} can't be changed so that all else in it stays the same, as with a character that its "
            "encoding lacks. Edit it yourself, or save it as UTF-8 CSV or JSONL.",
            file=file.name,
        )
    )


def _edited_texts(file: CaseFile, text: str, number: int, cells: Cells) -> Iterator[str]:
    """The ways in which the text may be meant. ``number`` is that of the row's place."""
    from ruamel.yaml.error import YAMLError

    if file.suffix in (".csv", ".tsv"):
        written = {title: file.sheet_cell(value) for title, value in cells.items()}
        for separator in file.separators:
            with suppress(csv.Error, LookupError, ValueError):
                yield _edited_sheet(text, separator, file.table.columns, number, written)
        return
    edit = {".json": _edited_json, ".yaml": _edited_yaml, ".yml": _edited_yaml}.get(file.suffix, _edited_line)
    with suppress(LookupError, ValueError, TypeError, AttributeError, YAMLError):
        edited = edit(_lines(text), number, cells)
        yield edited.replace("\n", "\r\n") if "\r\n" in text else edited


def _edited_sheet(text: str, separator: str, columns: list[str], number: int, cells: Cells) -> str:
    """The other rows keep their own spelling, and get only an empty cell for each new column."""
    lines = list(io.StringIO(text, newline=""))
    reader, records, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), [], 0
    for values in reader:
        records.append((values, "".join(lines[start : (start := reader.line_num)])))
    is_header = [list(filter(None, map(str.strip, values))) == columns for values, _ in records]
    top, added = is_header.index(True), [each for each in cells if each not in columns]
    titles = [*map(str.strip, records[top][0]), *added]
    pieces = []
    for at, (values, written) in enumerate(records):
        body = written.rstrip("\r\n")
        ending, missing = written[len(body) :], len(titles) - len(values)
        if at == number - 1:
            row = [*values, *[""] * missing]
            for title, value in cells.items():
                row[titles.index(title)] = value
            csv.writer(line := io.StringIO(newline=""), delimiter=separator).writerow(row)
            body = line.getvalue().removesuffix("\r\n")
        elif is_header[at] and added:
            body += separator * (missing - len(added)) + "".join(separator + each for each in added)
        elif at > top and values and added:
            body += separator * missing
        pieces.append(body + ending)
    return "".join(pieces)


def _edited_line(text: str, number: int, cells: Cells) -> str:
    lines = text.split("\n")
    _update(case := _read_json(lines[number - 1]), cells)
    lines[number - 1] = _write_json(case)
    return "\n".join(lines)


def _edited_json(text: str, number: int, cells: Cells) -> str:
    _update(_cases_in(document := _read_json(text))[number - 1], cells)
    indent = re.search(r"\n([ \t]+)", text)
    return _write_json(document, indent[1] if indent else None) + text[len(text.rstrip()) :]


def _read_json(text: str) -> Any:
    """A number such as 19.90 keeps its spelling, as a marked text that ``_write_json`` unquotes."""
    return json.loads(text, parse_float=_NUMBER_MARK.__add__, parse_int=_NUMBER_MARK.__add__)


def _write_json(value: Any, indent: str | None = None) -> str:
    return re.sub(f'"{_NUMBER_MARK}([^"]+)"', r"\1", json.dumps(value, ensure_ascii=False, indent=indent))


def _edited_yaml(text: str, number: int, cells: Cells) -> str:
    from ruamel.yaml import YAML

    yaml, offset = YAML(), len(found[1]) if (found := re.search(r"(?m)^( *)- ", text)) else 0
    yaml.preserve_quotes, yaml.width = True, 1_000_000
    yaml.indent(mapping=2, sequence=offset + 2, offset=offset)
    _update(_cases_in(document := yaml.load(text))[number - 1], cells)
    yaml.dump(document, edited := io.StringIO())
    return edited.getvalue()


def _cases_in(document: Any) -> Any:
    if isinstance(document, list):
        return document
    lists = (each for each in document.values() if isinstance(each, list))
    return max(lists, key=lambda items: sum(isinstance(each, dict) for each in items))


def _update(case: dict[str, Any], cells: Cells) -> None:
    keys = {column_key(each): each for each in case}
    for title, value in cells.items():
        if value is None:
            case.pop(keys.get(column_key(title), title), None)
        else:
            case[keys.get(column_key(title), title)] = value


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
