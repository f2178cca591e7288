"""The teacher's file, and the sample paper graded against it."""

import runpy
import sys
from pathlib import Path

import homework
import pytest
from homework.errors import InputError
from homework.flow import make_flow
from homework.references import read_references, skeleton
from homework.validator import validate

SAMPLE = Path(homework.__file__).parent / "sample"
REFERENCES = read_references(SAMPLE / "references.md")
PAPERS = {
    language: (SAMPLE / f"paper.{language}.txt").read_text(encoding="utf-8").strip().split("\n\n")[1:]
    for language in ("en", "zh")
}


def written(tmp_path, content):
    path = tmp_path / "key.md"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(("paper", "other"), [("en", "zh"), ("zh", "en")])
def test_every_sample_question_accepts_the_solution_in_the_other_language(paper, other):
    for number, (question, translated) in enumerate(zip(PAPERS[paper], PAPERS[other], strict=True), 1):
        reference, solution = REFERENCES.find(str(number), question), REFERENCES.find(str(number), translated)
        assert reference
        assert validate(question, solution, reference).result == "right", question


@pytest.mark.parametrize(
    "question",
    [
        "2. Solve the equation 3(x − 2) = x + 81.",
        "2. Solve the equation 3(x + 2) = x + 8.",
        "2. Find 3 + 4.",
        "2. Simplify 3(x − 2) = x + 8.",
        "",
    ],
)
def test_another_papers_question_gets_no_solution(question):
    assert REFERENCES.find("2", question) is None


def test_a_question_is_found_despite_spacing_labels_and_marks():
    assert REFERENCES.find("2", "Problem 2 Solve the equation\n3(x-2)=x+8 (4 marks)").endswith("x = 7")


def test_a_file_from_windows_with_chinese_headings_is_read(tmp_path):
    path = written(tmp_path, "\ufeff＃＃　第２题：计算 3²\r\n\r\n3 × 3 = 9\r\n## 三、计算 4²\r\n16\r\n")
    assert read_references(path).find("2", "二、计算3²。") == "3 × 3 = 9"
    assert read_references(path).find("3", "三、计算4²。") == "16"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("## Add\n7", "line 1: a heading starts with the question's number"),
        ("## 1. Add.\n7\n## 2. Halve.", "line 3: question 2 has no solution"),
        ("## 1. Add.\n7\n## 1. Add\n8", "line 3: question 1 is here twice"),
        ("1. 7", "no solutions were found"),
        ("## 1. 计算\n7".encode("gbk"), "Save it again as UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_way_out(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_references(written(tmp_path, content))


def test_a_skeleton_names_the_steps_and_none_of_their_results():
    outlines = [skeleton(entry.solution) for entry in REFERENCES.entries]
    assert not any(character.isdigit() for outline in outlines for step in outline for character in step)
    assert skeleton("The price is 80 − 12 = 68.\n(x − 2)(x − 3) = 0\nx = 2\n△ABD ≌ △ACD（边角边）") == [
        "The price is: subtract",
        "Bring the equation in x to a product of factors",
        "Find x",
        "Show that two triangles are congruent (SAS)",
    ]


FACTS = "AB = AC | ∠BAD = ∠CAD | AD = AD"


@pytest.mark.parametrize(
    ("proof", "result", "step"),
    [
        (f"{FACTS} | △ABD ≅ △ACD (SAS) | BD = CD", "right", None),
        (f"To prove: BD = CD | {FACTS} | △DAC ≌ △DAB（边角边） | DC = DB", "right", None),
        (
            "证明：∵AD平分∠BAC | ∴∠BAD＝∠CAD | 在△ABD和△ACD中，AB＝AC，AD为公共边"
            " | ∴△ABD≌△ACD（SAS） | ∴BD＝CD",
            "right",
            None,
        ),
        (
            "AB = AC is given. | Angle DAB equals angle DAC, as AD is the bisector. | AD is common."
            " | Triangles ABD and ACD are congruent by side-angle-side. | So BD = CD.",
            "right",
            None,
        ),
        (f"{FACTS} | △ABD ≅ △ACD (SSS) | BD = CD", "wrong", 3),
        (f"{FACTS} | △ABD ≅ △ACD（边边角） | BD = CD", "wrong", 3),
        ("AB = AC | BD = CD | AD = AD | △ABD ≅ △ACD (SSS) | BD = CD", "wrong", 1),
        ("AB = AC | AD = AD | △ABD ≅ △ACD (SAS) | BD = CD", "missing", 2),
        (f"{FACTS} | △ABD ≅ △ACD | BD = CD", "missing", 3),
        (f"{FACTS} | △ABD ≅ △ACD (SAS)", "missing", 3),
        ("BD = CD", "missing", 0),
        ("∠B = ∠C | AB = AC | ∠BAD = ∠CAD | △ABD ≅ △ACD (ASA) | BD = CD", "unsure", None),
        ("AB = AC | The angles at A are equal | AD = AD | △ABD ≅ △ACD (SAS) | BD = CD", "unsure", None),
        (f"{FACTS} | △ABD ≅ △ADC (SAS) | BD = CD", "unsure", None),
        (f"{FACTS} | ∠B = ∠BAD | △ABD ≅ △ACD (SAS) | BD = CD", "unsure", None),
        ("AB = AC | ∠BAD = ∠CAD (vertical angles) | AD = AD | △ABD ≅ △ACD (SAS) | BD = CD", "unsure", None),
        ("AB = AC | AD平分∠BAC | AD = AD | △ABD ≅ △ACD (SAS) | BD = CD", "unsure", None),
        (f"{FACTS} | △ABD ≅ △ACD (SAS) | BD = CD + 1", "unsure", None),
        (
            "AB = AC - given | ∠BAD = ∠CAD - AD bisects | AD common | △ABD ≅ △ACD (SAS) | BD = CD",
            "right",
            None,
        ),
        (f"{FACTS} | △ABD ≌ △ACD（两边和夹角） | BD = CD", "unsure", None),
        ("It is obvious.", "unsure", None),
    ],
)
@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_proof_is_judged_by_its_facts_not_its_wording(proof, result, step, language):
    question = PAPERS[language][5]
    verdict = validate(question, proof.replace(" | ", "\n"), REFERENCES.find("6", question))
    assert (verdict.result, verdict.step) == (result, step)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("given", [True, False], ids=["reference", "no reference"])
@pytest.mark.parametrize(("test", "result"), [("SAS", "right"), ("SSS", "wrong")])
def test_a_short_proof_from_the_given_facts_is_judged_by_its_test(language, given, test, result):
    facts = "AB=DE，BC=EF，∠B=∠E"
    question = f"已知{facts}。求证：△ABC≌△DEF。" if language == "zh" else f"{facts}. Prove that △ABC≌△DEF."
    reference = "AB=DE\n∠B=∠E\nBC=EF\n△ABC≌△DEF (SAS)" if given else None
    assert validate(question, f"∵{facts}\n∴△ABC≌△DEF（{test}）", reference).result == result


SYSTEM = "6. 解方程组： (2x − 1)/3 = y, x − y = 2"


@pytest.mark.parametrize(
    "heading",
    [
        "## 6",
        "## 第6题",
        "## 6. 解方程组",
        "## 6. 解方程组：(2x-1)/3=y，x-y=2",
        "## 6. 解方程组：$\\frac{2x-1}{3}=y$，$x-y=2$",
        "## 6. 解方程组：\n(2x-1)/3=y\nx-y=2",
    ],
)
def test_a_reference_is_matched_by_its_number_however_its_heading_is_typed(tmp_path, heading):
    references = read_references(written(tmp_path, f"{heading}\n2x-1=3(x-2)\nx=5，y=3"))
    assert references.find("6", SYSTEM) == "2x-1=3(x-2)\nx=5，y=3"
    assert references.find("7", SYSTEM) is None


def test_parts_may_have_headings_or_labels(tmp_path):
    references = read_references(written(tmp_path, "## 7(2)\n5\n## 7（1）\n3\n## 8\n(a) 1\n(b) 2\n## 9b\n4"))
    assert [references.find(number, "") for number in "789"] == ["(1) 3\n(2) 5", "(a) 1\n(b) 2", "(b) 4"]


@pytest.mark.parametrize(
    ("question", "reference"),
    [
        ("Solve 2x = 6.", "x = 4"),
        ("Why is the sky blue?", "Scattering."),
        ("Tom has 3 bags of 4 pears. How many pears?", "3 × 4 = 13"),
        ("Find (a) 2 + 2. (b) 3 + 3.", "four and six"),
        ("Prove that ABCD is a square.", "It is plain to see."),
    ],
)
def test_a_reference_always_passes_itself(question, reference):
    assert validate(question, reference, reference).result == "right"


def test_a_student_is_not_faulted_for_the_teachers_slip():
    verdict = validate("Solve 2x + 1 = 7.", "2x = 6\nx = 3", "2x = 8\nx = 4")
    assert (verdict.result, verdict.is_open) == ("unsure", False)
    assert "teacher's answer doesn't fit" in verdict.reason


MINE = "## 2\n2x = 2\nx = 1\n## 3. A coat costs $60.\n9\n## 9\n1"


def test_references_that_fit_no_question_are_reported_at_the_upload(tmp_path, caplog):
    session = make_flow(written(tmp_path, MINE)).session()
    paper = session.run("upload", pdf=(SAMPLE / "paper.en.pdf").read_bytes()).output
    assert paper.unmatched_references == ["3", "9"]
    assert "3, 9" in caplog.text


def test_a_teacher_can_check_the_file_against_the_paper(tmp_path, monkeypatch, capsys):
    def check(references):
        arguments = ["--references", str(references), "--check", str(SAMPLE / "paper.en.pdf")]
        monkeypatch.setattr(sys, "argv", ["homework", *arguments])
        with pytest.raises(SystemExit) as stop:
            runpy.run_module("homework", run_name="__main__")
        return stop.value.code, capsys.readouterr().out

    assert check(SAMPLE / "references.md")[0] == 0
    code, report = check(written(tmp_path, MINE))
    assert code == 1
    for words in ("Reference 9 fits no", "Question 2: the reference doesn't solve", "Question 3: it needs"):
        assert words in report
