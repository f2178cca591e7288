import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from homework import parser
from homework.errors import InputError
from homework.extractor import find_questions
from homework.paper import read_paper
from homework.parser import parse
from homework.pdf import files
from PIL import Image

import promptboard as pb
from promptboard.testing import ScriptedModel, use_model

LOCKED = f"/Encrypt <</Filter/Standard/V 1/R 2/P -4/O <{'ab' * 32}>/U <{'cd' * 32}>>> /ID [<01><01>]"
PICTURE = "400 0 0 400 90 300 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI"


def pdf(*pages, trailer="", drawing=""):
    """A PDF with these pages of text, in any script. A tab starts a second column."""
    codes = {character: f"{code:04x}" for code, character in enumerate(sorted(set("".join(pages))), 1)}
    pairs = "".join(f"<{n}> <{c.encode('utf-16-be').hex()}>\n" for c, n in codes.items())

    def stream(data):
        return f"<</Length {len(data)}>>\nstream\n{data}\nendstream"

    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 595 842]"
        "/Resources<</Font<</F 3 0 R>> >> >>",
        "<</Type/Font/Subtype/Type0/BaseFont/Helvetica/Encoding/Identity-H/ToUnicode 4 0 R/DescendantFonts"
        "[<</Type/Font/Subtype/CIDFontType2/BaseFont/Helvetica/DW 500>>]>>",
        stream(f"begincmap\n{len(codes)} beginbfchar\n{pairs}endbfchar\nendcmap"),
    ]
    for page in pages:
        cells = [
            f"BT /F 10 Tf {50 + 250 * x} {800 - 14 * y} Td <{''.join(map(codes.get, cell))}> Tj ET"
            for y, line in enumerate(page.split("\n"))
            for x, cell in enumerate(line.split("\t"))
        ]
        objects += [
            f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R>>",
            stream("\n".join([*cells, drawing])),
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    table += f"trailer <</Root 1 0 R/Size {len(objects) + 1}{trailer}>>\n"
    return f"{body}{table}startxref\n{len(body)}\n%%EOF".encode()


def photo():
    file = io.BytesIO()
    Image.radial_gradient("L").save(file, "JPEG")
    return file.getvalue()


@pytest.fixture
def with_model(monkeypatch):
    monkeypatch.setenv("PROMPTBOARD_MODEL", "local")


BAD = {
    "empty": (lambda: b"", "EMPTY_FILE"),
    "a Word file": (lambda: b"PK\x03\x04word", "NOT_PDF"),
    "a photo": (photo, "PHOTO"),
    "an iPhone's photo": (lambda: b"\0\0\0\x18ftypheic", "PHOTO"),
    "scanned with a watermark": (lambda: pdf("Scanned by App", drawing=PICTURE), "PDF_NO_TEXT"),
    "oversized": (lambda: pdf("1. Add.") + bytes(20_000_000), "PDF_TOO_LONG"),
    "101 pages": (lambda: pdf(*["1. Add."] * 101), "PDF_TOO_LONG"),
    "encrypted": (lambda: pdf("1. Add.", trailer=LOCKED), "PDF_ENCRYPTED"),
    "cut short": (lambda: pdf("1. Add.")[:200], "PDF_DAMAGED"),
    "a page missing": (lambda: pdf("1. Add.").replace(b"[5 0 R]", b"[9 0 R]"), "PDF_DAMAGED"),
    "scanned": (lambda: pdf("", drawing=PICTURE), "PDF_NO_TEXT"),
    "scanned and stamped": (
        lambda: pdf("Scanned by App\n1", "Scanned by App\n2", drawing=PICTURE),
        "PDF_NO_TEXT",
    ),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_upload_is_refused_with_its_cause(name):
    make, code = BAD[name]
    with pytest.raises(InputError) as refusal:
        read_paper(make())
    assert refusal.value.code == code


def test_a_hundred_pages_lose_their_margins_and_keep_their_questions():
    bodies = [f"Problem {n}\nHalve {n}.\nShow why." for n in range(1, 101)]
    document = parse(pdf(*(f"Grade 8, 2026\n{body}\nHill School | {n}" for n, body in enumerate(bodies, 7))))
    assert document.pages == 100
    assert [question.text for question in find_questions(document.text)] == bodies


def test_chinese_is_read_without_its_page_numbers():
    document = parse(
        pdf("期中试卷\n一、在△ABC中，\n第 1 页 共 2 页", "期中试卷\n求∠A。\n二、求 𝑥² − 1。\n第 2 页 共 2 页")
    )
    assert document.text == "一、在△ABC中，\n求∠A。\n二、求 x² − 1。"


def test_a_denominator_is_not_taken_for_the_page_number():
    assert parse(pdf("1. Add.\n1", "2. Find 1\n2\n2")).text == "1. Add.\n2. Find 1\n2"


@pytest.mark.parametrize(
    "page",
    [
        "1. Add 𝑥.\t2. Cut 𝑦 by 3. Why?\n3. Draw.\t4. Sum.",
        "1. Add 𝑥.\t3. Draw.\n2. Cut 𝑦 by 3. Why?\t4. Sum.",
    ],
)
def test_questions_side_by_side_are_told_apart(page):
    found = find_questions(parse(pdf(page)).text)
    assert [question.text for question in found] == [
        "1. Add x.",
        "2. Cut y by 3. Why?",
        "3. Draw.",
        "4. Sum.",
    ]


def test_many_threads_each_get_their_own_text():
    texts = [f"1. Halve {n}." for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert [document.text for document in pool.map(parse, map(pdf, texts))] == texts


def test_rules_mend_the_symbol_font_and_mark_what_is_lost():
    assert parse(pdf("1. \uf0d0A \uf03d 9 \uf02d 4 \ue123 x")).text == "1. ∠A = 9 − 4 � x"


def test_sound_text_costs_no_call(with_model):
    with use_model(ScriptedModel("")) as model:
        assert parse(pdf("1. In △ABC, find 4 − 1.")).text == "1. In △ABC, find 4 − 1."
    assert not model.requests


def test_the_model_repairs_symbols_but_not_lines(with_model):
    with use_model(ScriptedModel("1. In △ABC, find 9−4. 2. Add.")):
        assert parse(pdf("1. In 4ABC, find 9 \ue123 4.\n2. Add.")).text == "1. In △ABC, find 9 − 4.\n2. Add."


@pytest.mark.parametrize(
    "reply",
    [
        "In △ABC, find 9 − 4. It is 5.",
        "In △ABC, find 9 − 5.",
        "In △ABC, find 9 − π.",
        "In △ABC, find 9 7 4.",
        "In △ABC, find 9 ☃ 4.",
        "In △ABC, find 9 4.",
        "In ⊥ABC, find 9 − 4.",
        "In △ABC,",
    ],
)
def test_a_repair_that_adds_changes_or_drops_content_is_rejected(with_model, reply):
    with use_model(ScriptedModel(reply)) as model:
        assert parse(pdf("In 4ABC, find 9 \ue123 4.")).text == "In 4ABC, find 9 � 4."
    assert len(model.requests) == 2


@pytest.mark.slow
def test_repairs_are_bounded_in_calls_and_in_time(with_model, monkeypatch):
    paper = pdf(*(f"{n}. " + "求 9 \ue123 4 的值，并说明理由。\n" * 30 for n in range(1, 101)))
    with use_model(ScriptedModel("Sorry.")) as model:
        assert parse(paper).text.count("�") == 3000
        assert len(model.requests) == 2 * parser.MAX_REPAIRS
        monkeypatch.setattr(parser, "REPAIR_SECONDS", 0)
        parse(paper)
        assert len(model.requests) == 2 * parser.MAX_REPAIRS


def test_a_question_that_a_model_repaired_is_not_graded_until_it_is_confirmed(with_model):
    with use_model(ScriptedModel("1. Find 9 − 4. 2. Add.")):
        repaired, sound = read_paper(pdf("1. Find 9 \ue123 4.\n2. Add.")).questions
    assert (repaired.text, repaired.unread, sound.unread) == ("1. Find 9 − 4.", True, False)


@pytest.mark.parametrize("make", [photo, BAD["scanned with a watermark"][0]])
def test_a_model_that_takes_images_reads_a_photo_or_a_scan(with_model, make):
    with use_model(ScriptedModel("1. Solve $\\frac{x}{2} = 3$.\n2. Find\n(a) 2 + 2\n(b) 3 + 3")) as model:
        paper = read_paper(make())
    assert model.requests[0].messages[-1].images
    assert paper.questions[0].text == "1. Solve x/2 = 3."
    assert all(each.unread for question in paper.questions for each in (question, *question.parts))
    assert paper.scans[0].startswith("data:image/jpeg")


def test_a_model_that_takes_no_images_leaves_the_true_cause(with_model):
    with (
        use_model(ScriptedModel(pb.errors.ProviderError("no images", fault="account"))),
        pytest.raises(InputError) as refusal,
    ):
        read_paper(photo())
    assert refusal.value.code == "PHOTO"


def test_a_damaged_photo_is_named_as_such(with_model):
    with pytest.raises(InputError) as refusal:
        read_paper(photo()[:700])
    assert refusal.value.code == "PHOTO_FORMAT"


def test_a_pdf_that_takes_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_SECONDS", -1)
    with pytest.raises(InputError) as refusal:
        read_paper(pdf("1. Add."))
    assert refusal.value.code == "PDF_TOO_LONG"


def test_a_minus_sign_that_is_drawn_is_not_dropped():
    (question,) = read_paper(pdf("1. Find    3 + 5", drawing="92 802.5 6 0.5 re f")).questions
    assert question.unread


def test_answer_lines_at_the_right_start_no_column():
    found = read_paper(pdf("1. Find\n1 + 2\t(1)\n\t1. _____\n2. Add.\n\t2. _____")).questions
    assert [question.text for question in found] == ["1. Find\n1 + 2  ①", "2. Add."]
