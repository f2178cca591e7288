"""What holds for any case file. The examples are seeded by the profile in conftest.py."""

import csv
import io
import json
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from promptboard.datasets.readers import SUFFIXES, read_table
from promptboard.errors import CasesError

COLUMNS = ["message", "expected"]
PIECES = [*"ab ,;|\t\n\"':#-[]{}&*!\\", "007", "1.50", "5", "Yes", "null", "小明", "，", "é", "😀", "```"]
BREAKAGE = [b"\0", b"\xff", b"\xef\xbb\xbf", b"\r", b"\\ud800", b"<<: ", b"*a", b"---\n", b"%", b"sep="]

some = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
# A sheet's cells are trimmed, and its empty rows are no cases.
cells = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda pieces: "".join(pieces).strip() or "x")
cases = st.lists(st.fixed_dictionaries(dict.fromkeys(COLUMNS, cells)), min_size=1, max_size=5)


def grid(rows):
    return [COLUMNS, *([row[column] for column in COLUMNS] for row in rows)]


def as_csv(rows, separator=",", encoding="utf-8"):
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(grid(rows))
    return file.getvalue().encode(encoding)


def as_yaml(rows):
    writer = YAML(typ="safe", pure=True)
    writer.width = 10**6
    writer.dump(rows, file := io.BytesIO())
    return file.getvalue()


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in grid(rows):
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


WRITERS = {
    "a.csv": as_csv,
    "excel.csv": lambda rows: as_csv(rows, ";", "utf-8-sig"),
    "excel.tsv": lambda rows: as_csv(rows, "\t", "utf-16"),
    "a.json": lambda rows: json.dumps({"cases": rows}).encode(),
    "a.jsonl": lambda rows: "\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode(),
    "a.yaml": as_yaml,
    "a.xlsx": as_workbook,
}


def read(path, data):
    path.write_bytes(data)
    return read_table(path, known=COLUMNS)


@pytest.mark.parametrize("name", WRITERS)
@some
@given(rows=cases)
def test_every_format_gives_back_the_text_that_was_written(tmp_path, name, rows):
    assert [row.values for row in read(tmp_path / name, WRITERS[name](rows)).rows] == rows


@pytest.mark.parametrize("name", WRITERS)
@some
@given(
    rows=cases,
    start=st.floats(0, 1),
    length=st.sampled_from([0, 1, 5, 10**6]),
    junk=st.sampled_from([b"", *BREAKAGE, *map(str.encode, PIECES)]),
)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name, rows, start, length, junk):
    data = WRITERS[name](rows)
    at = int(start * len(data))
    try:
        table = read(tmp_path / name, data[:at] + junk + data[at + length :])
    except CasesError as error:
        assert name in str(error)
    else:
        assert table.rows and all(row.values.keys() <= set(table.columns) for row in table.rows)


@settings(some, max_examples=100)
@given(suffix=st.sampled_from(SUFFIXES), data=st.binary(max_size=40))
def test_any_bytes_give_cases_or_a_cases_error(tmp_path, suffix, data):
    with suppress(CasesError):
        assert read(tmp_path / f"a{suffix}", data).rows
