import json
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from promptboard.datasets.readers import Row, column_key, read_table
from promptboard.errors import CasesError

KNOWN = {"message", "expected", "keywords", "steps", "source", "history", "id"}
CLEAN = [{"message": "Lost card", "expected": "007"}, {"message": "Hi", "expected": "b"}]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        path = tmp_path / name
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, known=KNOWN, **options)

    return read


def values(table):
    return [row.values for row in table.rows]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def test_column_names_match_however_they_are_typed():
    names = [" Expected ", "Customer Name", "customer-name", "expected . team", "ＩＤ\u3000", "问题"]
    keys = ["expected", "customer_name", "customer_name", "expected.team", "id", "问题"]
    assert [column_key(name) for name in names] == keys


@pytest.mark.parametrize(
    "text",
    [
        "message,expected\nLost card,007\nHi,b",
        "\ufeffmessage;expected\r\nLost card;007\r\nHi;b\r\n",
        "message\texpected\rLost card\t007\rHi\tb\r",
        "message | expected\nLost card | 007\nHi | b\n",
        "```csv\nmessage,expected\nLost card,007\nHi,b\n```\n",
        "sep=;\nmessage;expected\nLost card;007\nHi;b\n",
        "Cases, March\n\nmessage;expected\nLost card;007\nHi;b\n",
        "Keywords,,\nSource,CRM,\nmessage,expected,\nLost card,007,\n,,\nHi,b,,,\n",
        ',message,,expected\n,Lost card,, "007"\n\n,Hi,,b\n',
        "message,expected\nLost card,007\nmessage,expected\nHi,b\n",
    ],
)
def test_csv_as_people_save_it_reads_like_the_clean_file(read, text):
    table = read("cases.CSV", text)
    assert (table.columns, values(table)) == (["message", "expected"], CLEAN)


def test_rows_are_numbered_as_excel_shows_them(read):
    table = read("a.csv", 'sep=,\nTitle\n\n Message ,Expected.Team\r\n"a\r\nb",x\r\n\r\nc\r\n')
    assert table.rows == [
        Row("row 4", {"Message": "a\nb", "Expected.Team": "x"}),
        Row("row 6", {"Message": "c", "Expected.Team": ""}),
    ]
    assert table.notes == ["a.csv: the header is row 3, so the rows above it are not cases."]


@pytest.mark.parametrize("title", ["", "Steps\n\n"])
def test_a_single_column_keeps_its_commas(read, title):
    table = read("a.csv", title + 'message\nHi, you\na; b\n"c, d"\nsteps\nlast\n')
    assert [row["message"] for row in values(table)] == ["Hi, you", "a; b", "c, d", "steps", "last"]


def test_a_case_that_mentions_column_names_is_not_the_header(read):
    assert len(read("a.csv", "message,expected,x\nid,steps,source\na,b,c\n").rows) == 2


def test_unknown_columns_are_still_listed(read):
    assert read("a.csv", "My cases\ntext;label\na, b;c\nd;e\n").columns == ["text", "label"]


def test_a_column_with_no_header_is_left_out_aloud(read):
    table = read("a.csv", ",message\n0,Hi\n")
    assert values(table) == [{"message": "Hi"}]
    assert "no header" in table.notes[0]


def test_a_very_long_cell_is_whole(read):
    assert values(read("a.csv", "message,id\n" + "x" * 500_000 + ",1"))[0]["message"] == "x" * 500_000


@pytest.mark.parametrize(
    ("text", "encoding", "named"),
    [
        ("€5", "utf-8", None),
        ("😀😀 ★→", "utf-8", None),
        ("我的卡丢了", "utf-16", None),
        ("café", "utf-8", None),
        ("我的卡丢了", "gbk", "gbk"),
        ("卡", "gbk", "gbk"),
        ("王喆", "gbk", "gbk"),
        ("請問訂單", "gbk", "gbk"),
        ("café au lait", "cp1252", "cp1252"),
        ("It’s £5", "cp1252", "cp1252"),
    ],
)
def test_short_files_decode_and_a_guess_is_named(read, text, encoding, named):
    table = read("a.csv", f"message\n{text}\n".encode(encoding))
    assert values(table) == [{"message": text}]
    note = f"a.csv was read as {named}, which gives '{text}'"
    assert [each.partition(". If")[0] for each in table.notes] == ([note] if named else [])


@pytest.mark.parametrize("title", ["", "測試用例;\r\n;\r\n"])
@pytest.mark.parametrize("english_rows", [0, 500])
def test_gbk_from_excel_reads_like_the_clean_file(read, title, english_rows):
    text = "message;expected\r\n" + "Lost card;a\r\n" * english_rows + "我叫王喆;卡片\r\n請問訂單;订单\r\n"
    assert values(read("a.csv", (title + text).encode("gbk"))) == values(read("clean.csv", text))


def test_windows_1252_that_is_valid_gbk_is_read_right_and_shows_its_reading(read):
    data = "message\nI can’t pay\n".encode("cp1252")
    table = read("a.csv", data)
    assert "was read as cp1252, which gives 'I can’t pay'" in table.notes[0]
    assert "--encoding (cp1252" in table.notes[0]
    assert values(read("a.csv", data, encoding="cp1252")) == [{"message": "I can’t pay"}]


@pytest.mark.parametrize(
    ("last", "noted"), [("Total,12.5", True), ("合计：,", True), ("Total,billing", False)]
)
def test_a_last_row_like_a_total_is_kept_and_pointed_out(read, last, noted):
    table = read("a.csv", f"message,expected\nHi,b\n{last}\n")
    assert len(table.rows) == 2
    assert table.notes == ["a.csv, row 3: read as a case. If it is a total, delete it."] * noted


def test_a_given_encoding_is_used(read):
    table = read("a.csv", "message\n請問訂單".encode("gbk"), encoding="gbk")
    assert (values(table), table.notes) == ([{"message": "請問訂單"}], [])


def test_workbook_cells_become_the_text_of_a_csv(read):
    cells = [5.0, 0.1 + 0.7, 1e-7, True, " 007 ", date(2024, 1, 2), datetime(2024, 1, 2, 3, 4), time(12, 30)]
    table = read("a.xlsx", workbook(a=[[], ["message"], *([cell] for cell in [*cells, timedelta(hours=30)])]))
    assert " ".join(row["message"] for row in values(table)) == (
        "5 0.8 0.0000001 true 007 2024-01-02 2024-01-02T03:04:00 12:30:00 30:00:00"
    )
    assert table.rows[0].place == "row 3"


def test_the_sheet_with_cases_is_chosen_and_named(read):
    book = workbook(Empty=[], About=[["Source"], ["CRM"]], Cases=[["message", "expected"], ["Hi", "b"]])
    table = read("a.xlsx", book)
    assert values(table) == CLEAN[1:]
    assert table.notes == ['a.xlsx: sheet "Cases" was read. Pass --sheet for another: Empty, About.']
    assert values(read("a.xlsx", book, sheet="about")) == [{"Source": "CRM"}]
    with pytest.raises(CasesError, match=r'no sheet "x".*Empty, About, Cases'):
        read("a.xlsx", book, sheet="x")


@pytest.mark.parametrize(("cell", "shown"), [("#N/A", "#N/A"), ("=1+1", "#NOT CALCULATED")])
def test_a_formula_without_a_value_is_not_an_empty_cell(read, cell, shown):
    with pytest.raises(CasesError, match=f'row 3: "expected" holds {shown}'):
        read("a.xlsx", workbook(a=[["message", "expected"], ["a", "b"], [None, cell]]))


def test_a_far_away_cell_is_refused(read):
    book = workbook(a=[["message"], ["Hi"]])
    book["a"]["BZ1000000"] = "x"
    with pytest.raises(CasesError, match=r"BZ1000000.*10,000,000 cells"):
        read("a.xlsx", book)


def test_a_zip_bomb_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "x")
        archive.infolist()[0].file_size = 600_000_000
    with pytest.raises(CasesError, match="limit of 500 MB"):
        read_table(tmp_path / "a.xlsx", known=KNOWN)


@pytest.mark.parametrize(
    ("name", "text", "last"),
    [
        ("a.json", json.dumps(CLEAN), "case 2"),
        ("a.json", json.dumps({"id": "suite", "tests": CLEAN}), "case 2"),
        ("a.ndjson", "\r\n\r\n".join(map(json.dumps, CLEAN)), "line 3"),
        ("a.yml", "cases:\n- {message: Lost card, expected: 007}\n- {Message: Hi, expected: b}", "case 2"),
        ("a.yaml", "message: Lost card\nexpected: 007\n---\nmessage: Hi\nexpected: b\n---\n", "case 2"),
        (
            "a.yaml",
            "- &a {message: Lost card, expected: 007}\n- {expected: b, <<: [{message: Hi}, *a]}",
            "case 2",
        ),
    ],
)
def test_documents_read_like_the_clean_file(read, name, text, last):
    table = read(name, text)
    assert (table.columns, values(table), table.rows[-1].place) == (["message", "expected"], CLEAN, last)


def test_json_numbers_keep_their_spelling(read):
    table = read("a.jsonl", '{"id": [5, 1.5, true, null, 1.10, 1e3, 12345678901234567890123]}')
    assert repr(values(table)[0]["id"]) == "[5, 1.5, True, None, '1.10', '1e3', '12345678901234567890123']"


def test_yaml_scalars_stay_as_typed(read):
    table = read("a.yaml", "- id: [Yes, 010, 1.10, 2024-01-02, 12:30, True, '5', !!str 6, 5, 1.5, false, ~]")
    texts = ["Yes", "010", "1.10", "2024-01-02", "12:30", "True", "5", "6"]
    assert repr(values(table)[0]["id"]) == repr([*texts, 5, 1.5, False, None])


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_a_list_in_a_case_is_one_value(read, name):
    case = {"message": "😀", "history": [{"message": "a"}, {"message": "b"}]}
    assert values(read(name, json.dumps(case))) == [case]


BOMB = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
MISTAKES = [
    ("a.csv", 'message,id\na,1\n"b,2\nc,3\n', "a.csv, row 3: a cell opens with a quote"),
    ("a.csv", 'message,id\n"b,2\n"c",3\n', "row 2: a cell opens with a quote"),
    ("a.csv", "message,id\nHi, you,1\n", "row 2: more cells than the header"),
    ("a.csv", "message,ID,id\na,b,c\n", 'row 1: "ID" and "id" are the same name'),
    ("a.csv", "message,expected\na,#REF!\n", 'row 2: "expected" holds #REF!'),
    ("a.csv", "message,id\n,\n", "has no cases. Columns found: message, id"),
    ("a.csv", "", "is empty"),
    ("a.csv", " \n", "has no cases"),
    ("a.csv", "message\na".encode("utf-16-le"), "line 1: a NUL character"),
    ("a.csv", "message" + "," * 10_000 + "id\n" + "a,\n" * 1_000, "limit of 10,000,000 cells"),
    ("a.pdf", "x", "Use one of .csv"),
    ("a.xlsx", "message\na", "not a workbook"),
    ("a.xlsx", b"PK\3\4cut", "damaged"),
    ("a.json", '[{"id": 1},\n{"id": }]', "line 2, column 8: not valid JSON"),
    ("a.json", '[{"id": 1}, {"id": 1, "id": 2}]', 'case 2: the key "id" appears twice'),
    ("a.json", '{"a": [{"id": 1}], "b": [{"id": 2}]}', "several lists of cases: a, b"),
    ("a.json", '["Hi"]', "case 1: a case must be an object"),
    ("a.json", '{"cases": []}', "has no cases"),
    ("a.json", "[" * 100_000, "limit of 50"),
    ("a.jsonl", '{"id": ' + "[" * 50 + "]" * 50 + "}", "line 1: values are nested deeper"),
    ("a.jsonl", '{"id": "\\ud83d"}', "half of a character"),
    ("a.jsonl", "{}\n" * 1_000_001, "limit of 1,000,000 cases"),
    ("a.yaml", "- id: 1\n  id: 2", 'case 1: the key "id" appears twice'),
    ("a.yaml", "- id: 1\n- id: a: b", "line 2: not valid YAML"),
    ("a.yaml", "- message: {{ name }}", "line 1: a key must be text"),
    ("a.yaml", "- message: !urgent help", "reads !urgent as a tag"),
    ("a.yaml", "- &a {id: *a}", "*a names no earlier value"),
    ("a.yaml", "[" * 200, "limit of 50"),
    ("a.yaml", BOMB, "aliases expand past the limit of 100 MB"),
]


@pytest.mark.parametrize(("name", "content", "message"), MISTAKES, ids=[each[2] for each in MISTAKES])
def test_a_bad_file_is_refused_with_its_place_and_cause(read, name, content, message):
    with pytest.raises(CasesError) as caught:
        read(name, content)
    assert name in str(caught.value)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "x"}, "unknown encoding"),
        ({"encoding": "ascii"}, "not ascii"),
        ({"sheet": "a"}, "--sheet"),
    ],
)
def test_an_option_that_does_not_fit_is_refused(read, options, message):
    with pytest.raises(CasesError, match=message):
        read("a.csv", "message\n卡", **options)


def test_a_path_that_is_no_case_file_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(100_000_001)
    for name, message in [("", "is a folder"), ("no.csv", "can't be read"), ("big.csv", "limit of 100 MB")]:
        with pytest.raises(CasesError, match=message):
            read_table(tmp_path / name, known=KNOWN)
