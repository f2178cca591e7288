"""The teacher's file, and the sample paper graded against it."""

from pathlib import Path

import homework
import pytest
from homework.errors import InputError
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
        ("## 1\n7", "line 1: a heading needs the number and the question"),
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
