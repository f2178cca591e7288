"""Turn a case file into rows of raw values, whatever its format."""

from __future__ import annotations

import codecs
import pkgutil
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from promptboard.core.files import detect_encoding
from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import comma_list, paragraph, tr
from promptboard.datasets.readers.table import MAX_BYTES, Row, Table, column_key
from promptboard.datasets.titles import has_chinese, readings
from promptboard.errors import CasesError

__all__ = ["SUFFIXES", "Row", "Table", "column_key", "encoding_for", "read_table"]

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# Each reader is imported on first use.
_TEXT_READERS = {
    ".csv": "grid:read_delimited",
    ".tsv": "grid:read_delimited",
    ".json": "documents:read_json",
    ".jsonl": "documents:read_json_lines",
    ".ndjson": "documents:read_json_lines",
    ".yaml": "documents:read_yaml",
    ".yml": "documents:read_yaml",
}
SUFFIXES = (*_TEXT_READERS, *_WORKBOOKS)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_FENCED = re.compile(r"\s*```\w* *(\n.*\n)```\s*", re.DOTALL)


def read_table(
    path: Path, *, known: Collection[str], sheet: str | None = None, encoding: str | None = None
) -> Table:
    """Read a case file, or raise a ``CasesError`` that says how to repair it.

    ``known`` holds the ``column_key`` of each name that the caller understands. It is used to find the header
    row, the separator and the sheet. Other columns are returned too.
    """
    name, suffix = path.name, path.suffix.lower()
    data = _load(path)
    if suffix in _WORKBOOKS:
        from promptboard.datasets.readers.workbook import read_workbook

        table = read_workbook(data, name, known, sheet)
    elif sheet is not None:
        raise CasesError(tr("{name} is not a workbook, so it has no sheets. Leave out --sheet.", name=name))
    else:
        text, notes = _decode(data, name, encoding)
        text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if (nul := text.find("\0")) >= 0:
            line = text.count("\n", 0, nul) + 1
            raise CasesError(
                tr(
                    "{name}, line {line}: a NUL character, which is not plain text. "
                    "Delete it, or pass --encoding if the file is utf-16-le.",
                    name=name,
                    line=line,
                )
            )
        if fenced := _FENCED.fullmatch(text):  # Cases copied from a chat come in a code fence.
            text = fenced[1]
        table = pkgutil.resolve_name(f"{__name__}.{_TEXT_READERS[suffix]}")(text, name, known)
        table.notes[:0] = notes
    if not table.rows:
        found = tr("Columns found: {columns}.", columns=comma_list(table.columns)) if table.columns else ""
        raise CasesError(paragraph([tr("{name} has no cases.", name=name), found, tr("Add at least one.")]))
    return table if "expected" in known else _under_known_names(table, known)


def _under_known_names(table: Table, known: Collection[str]) -> Table:
    """With a name in the place of the one Chinese title for it. A case file's depend on its target."""
    names: dict[str, str] = {}
    present = set(map(column_key, table.columns))
    for name in (each for each in known if each not in present):
        found = [title for title in table.columns if any(each.role == name for each in readings(title))]
        if len(found) == 1:
            names.setdefault(found[0], name)
    if not names:
        return table
    rows = [Row(row.place, {names.get(k, k): each for k, each in row.values.items()}) for row in table.rows]
    return Table([names.get(each, each) for each in table.columns], rows, table.notes)


def _load(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise CasesError(tr("{path} is a folder. Name the case file in it.", path=path))
        if path.suffix.lower() not in SUFFIXES:
            raise CasesError(
                tr(
                    "{path} is not a known kind of case file. Use one of {names}.",
                    path=path,
                    names=comma_list(SUFFIXES),
                )
            )
        if path.stat().st_size > MAX_BYTES:
            raise CasesError(
                tr(
                    "{path} is larger than the limit of {limit} MB. Split it.",
                    path=path,
                    limit=MAX_BYTES // 10**6,
                )
            )
        data = path.read_bytes()
    except OSError as error:
        raise CasesError(
            tr("{path} can't be read: {reason}. Check the path.", path=path, reason=describe_os_error(error))
        ) from error
    if not data:
        raise CasesError(tr("{path} is empty. Add at least one case.", path=path))
    return data


def encoding_for(data: bytes, named: str) -> str:
    """One flag serves the prompt and the cases, so it doesn't apply to Chinese that is valid UTF-8."""
    with suppress(UnicodeError, LookupError):
        # No prompt file needs to be named as ASCII.
        if codecs.lookup(named).name != "ascii" and has_chinese(data.decode()):
            return "utf-8"
    return named


def _decode(data: bytes, name: str, encoding: str | None) -> tuple[str, list[str]]:
    encoding = encoding and encoding_for(data, encoding)
    used = encoding or detect_encoding(data, "gbk", "cp1252") or "utf-8"
    try:
        text = data.decode(used)
    except LookupError as error:
        raise CasesError(
            tr('{name}: unknown encoding "{used}". Try utf-8, gbk or cp1252.', name=name, used=used)
        ) from error
    except UnicodeError as error:
        if encoding:
            raise CasesError(
                tr(
                    "{name} is not {encoding} ({error}). Pass another --encoding.",
                    name=name,
                    encoding=encoding,
                    error=error,
                )
            ) from error
        raise CasesError(
            tr("{name} is in an unknown encoding. Save it as UTF-8, or pass --encoding.", name=name)
        ) from error
    return text, [] if encoding or used.startswith("utf") else [_encoding_note(text, name, used)]


def _encoding_note(text: str, name: str, encoding: str) -> str:
    """A short file can be misread, so the note shows a piece to judge by."""
    start = found.start() if (found := _NOT_ASCII.search(text)) else 0
    before, after = text[max(start - 12, 0) : start], text[start : start + 12]
    piece = re.split(r"[\r\n]", before)[-1] + re.split(r"[\r\n]", after)[0]
    return tr(
        "{file} was read as {encoding}, which gives {text!r}. If that looks wrong, save it as UTF-8 "
        "or pass --encoding (cp1252 for Western text, gbk or big5 for Chinese).",
        file=name,
        encoding=encoding,
        text=piece,
    )
