"""The papers here are model-written. In each, » shows where a question starts."""

import re

import pytest
from homework.errors import InputError
from homework.extractor import choose, find_questions

import promptboard as pb
from promptboard.testing import ScriptedModel, use_model

PAPERS = {
    "citations and decimals": "»1. Read\n[2] Smith, and add\n2.5 to it.\n»2. Add\n3.5 and\n[3] more.",
    "a decimal in a gap": "»1. Add\n2.5 to it.\n»3. Add.\n»4. Add.",
    "a Chinese decimal": "»1.绳长\n2.5米，求一半。\n»2.绳长\n3.5米，求一半。",
    "a question that opens with a number": "»1.求和。\n»2.3个人排队，有几种排法？\n»3.2020年有几天？",
    "instructions under a heading": "Instructions\n1. Be quiet.\n2. Sit.\n"
    "3. Relax.\nAlgebra\n»1. Add.\n»2. Halve.",
    "instructions with no heading": "1. Write your name.\n2. No calculators.\n"
    "3. Relax.\n»1. Add.\n»2. Halve.",
    "instructions in another style": "1. Be quiet.\n2. Sit.\n3. Relax.\n»Problem 1\nAdd.\n»Problem 2\nHalve.",
    "instructions that aren't a list": "Instructions: show all work.\n»1. Add.\n»2. Halve. Show your work.",
    "questions that name the rules": "»1. Find x. Show your work.\n»2. Find y. Show your work.",
    "a table of scores": "Question 1 10\nQuestion 2 15\nTotal 25\n»Question 1\nAdd.\n»Question 2\nHalve.",
    "parts": "»1. Find\n(1) x\n(2) y\n»2. Find\n(1) x\n(2) y\n(3) z\n(4) w",
    "parts of one question": "»1. Find\n(1) x\n(2) y",
    "parts in the same style": "»1. Add.\n»2. Find:\n1. x\n2. y\n3. z\n»3. Halve.\n»4. Double.",
    "as many parts as questions so far": "»1. Add.\n»2. Find:\n1. x\n2. y\n»3. Halve.",
    "parts under words": "»Problem 1. Find\n1. x\n2. y\n»Problem 2. Find\n1. x\n2. y\n3. z",
    "parts under Chinese numbers": "»一、解方程。\n1. x+1=2\n2. x+2=5\n»二、化简。\n1. x+x\n2. y+y\n3. z+z",
    "statements and options": "»1. Add.\nA. 1\nB. 2\n»2. Which hold?\nI. a\nII. b\nIII. c\n(A) I only",
    "options that are numbers": "»1 Which is even?\n(1) one\n(2) two\n(3) five\n"
    "»2 Which is odd?\n(1) one\n(2) two",
    "sections over one count": "一、选择题\n»1．求和。\n»2．求差。\n二、填空题\n"
    "»3．求积。\n三、解答题\n»4．求商。\n（1）甲",
    "sections with their own names": "I. Algebra\n»1. Add.\n»2. Halve.\n"
    "II. Geometry\n»3. Draw.\n»4. Measure.",
    "sections over brackets": "一、选择题\n»（1）求和。\n»（2）求差。\n二、填空题\n»（3）求积。",
    "sections that restart": "一、选择题（满分8分）\n»1、求和。\n»2、求差。\n"
    "二、填空题\n»1、求积。\n»2、求商。\n»3、求根。",
    "English sections that restart": "Part A\n»1. Add.\n»2. Halve.\nPart B: Shapes\nUse a ruler.\n»1. Draw.",
    "titles that restart": "Algebra\n»1. Add.\n»2. Halve.\nGeometry\n»1. Draw.\n»2. Measure.\n»3. Cut.",
    "a notice in each half": "注意事项：\n1．答卷前填写姓名。\n2．用铅笔。\n"
    "3．交回。\n一、选择题\n»1．求和。\n»2．求差。\n"
    "第Ⅱ卷\n注意事项：\n1．用黑笔写在答题卡上。\n二、填空题\n»3．求积。",
    "an answer key": "»1. Add.\n»2. Halve.\nAnswers\n1. Five\n2. Six",
    "an answer key in another style": "»1. Add.\n»2. Halve.\nSolutions\nProblem 1. Five\nProblem 2. Six",
    "a Chinese answer key": "一、选择题\n»1．求和。\n二、填空题\n»2．求差。\n"
    "数学参考答案\n一、选择题\n1．A\n二、填空题\n2．五",
    "solutions in between": "Quiz 2 Solutions\n»1. Add.\nAnswers\nFive.\n"
    "»2. Halve.\nSolution\n1. Cut.\n»3. Draw.",
    "a sentence that wraps": "»1. Let x =\n2. Find y.\n»2. Let y be\n17. Find x.\n»3. Halve.",
    "denominators": "»1. Find 1\n2.\n»2. Find 1\n3\n.\n»3. Find 1\n7.",
    "a number alone on its line": "»1.\nAdd.\n»2.\nHalve.",
    "bare numbers": "»1 Find x\n2 + 1.\n»2 (a) Add\n1 2 3\n»3\nA circle has radius 2.",
    "numbered formulas": "»1. Let\n(1)\nx = 1\n(2)\ny = 2\n»2. Let\n(3)\nz = 3",
    "running headers": "»Question 1\nAdd.\nQuestion 1 continued\nMore.\n"
    "Question 2 is on page 3.\n»Question 2\nCut.",
    "captions": "»1. 求和。\n»2. 如图。\n第1题图\n第2题\n»3. 求差。",
    "a title with a number": "Exercise 1\n»1. Add.\n»2. Halve.",
    "a late start and a gap": "»11. Add.\n»12. Halve.\n»14. Draw.\n»15. Cut.",
    "a last section that is one question": "一、填空题\n»1.求和。\n»2.求差。\n"
    "二、选择题\n»1.求积。\n»三、求极限。",
    "a key to sections that restart": "Part A\n»1. Add.\n»2. Cut.\nPart B\n"
    "»1. Sum.\nAnswers\nPart A\n1. x\n2. y",
    "an exponent in the last question": "»1. Add.\n»2. Find x\n3.\n(b) Halve it.",
    "a subscript under a short line": "»1. 求和。\n»2. 已知\n所以 a\n1. 求差。\n»3. 求积。",
    "one question": "»第2题 求和。",
    "chosen exercises": "»3. Add.\n»8. Halve.\n»15. Draw.\n»22. Cut.",
}
PAPER = find_questions(
    "1. Solve 2x = 6.\n2. In △ABC, find ∠A.\n3. 一列火车每小时行驶80千米。\n4. Solve 3x = 6."
)


@pytest.mark.parametrize(
    "labels",
    [
        "1.|2.|3.",
        "(1)|(2)|(3)",
        "（1）|（2）|（3）",
        "1)|2)|3)",
        "１．|２．|３．",
        "一、|二、|三、",
        "第1题|第2题|第3题",
        "第一题|第 二 题|第三题：",
        "Problem 1|Problem 2|Problem 3",
        "Q1.|Q2.|Q3.",
        "I.|II.|III.",
    ],
)
def test_every_style_of_mark_is_found(labels):
    labels = labels.split("|")
    found = find_questions("Title\n" + "\n".join(f"{label} Add\n[2] and\n2.5 up." for label in labels))
    assert [(question.number, question.label) for question in found] == list(zip("123", labels, strict=True))
    assert found[1].text == f"{labels[1]} Add\n[2] and\n2.5 up."


@pytest.mark.parametrize("name", PAPERS)
def test_a_paper_gives_its_printed_questions(name):
    text = PAPERS[name].replace("»", "")
    found = find_questions(text)
    assert [question.text.split("\n")[0] for question in found] == re.findall("»(.*)", PAPERS[name])
    assert all(question.text in text for question in found)


def test_a_question_holds_neither_the_next_heading_nor_the_answers():
    found = find_questions(PAPERS["a Chinese answer key"].replace("»", ""))
    assert [question.text for question in found] == ["1．求和。", "2．求差。"]


@pytest.mark.parametrize("body", ["Part A: add.\nPart B: halve.", "True or false: 1 > 2", "判断△ABC的形状。"])
def test_words_of_a_heading_do_not_cut_a_question_short(body):
    assert find_questions(f"1. Read.\n{body}\n2. Add.")[0].text == f"1. Read.\n{body}"


@pytest.mark.parametrize(
    "text", ["", "Dear parents,", "[1] Smith\n[2] Jones", "1.5 kg\n2.5 kg", "1.5米\n2.5米"]
)
def test_text_with_no_questions_is_refused(text):
    with pytest.raises(InputError) as refusal:
        find_questions(text)
    assert refusal.value.code == "NO_QUESTIONS"


def test_questions_are_found_once_for_a_document():
    assert find_questions("1. Add.")[0] is find_questions("1. Add.")[0]


@pytest.mark.parametrize(
    "wanted", ["2", " ２ ", "第二题", "(2)", "ii", "Question 2", "the one about triangles", "三角形"]
)
def test_rules_choose_by_number_or_by_words(wanted):
    assert choose(PAPER, wanted) is PAPER[1]


@pytest.mark.parametrize("wanted", ["9", "", "2.5", "the one about dice", "solve", "9" * 5000])
def test_rules_never_guess_a_question(wanted):
    with pytest.raises(InputError) as refusal:
        choose(PAPER, wanted)
    assert refusal.value.code == "NO_SUCH_QUESTION"


def test_a_repeated_number_is_told_apart_by_its_text():
    found = find_questions("Part A\n1. Add.\n2. Halve.\nPart B\n1. Add.\n2. Halve twice.")
    assert choose(found, found[3].text) is found[3]


def test_the_model_is_asked_only_about_unclear_descriptions(monkeypatch):
    monkeypatch.setenv("PROMPTBOARD_MODEL", "local")
    with use_model(ScriptedModel(3)) as model:
        assert choose(PAPER, "2") is PAPER[1]
        assert choose(PAPER, "the one about triangles") is PAPER[1]
        assert choose(PAPER, "the speed problem") is PAPER[2]
    assert len(model.requests) == 1


@pytest.mark.parametrize("reply", [17, pb.errors.ProviderError("down", fault="account")])
def test_rules_take_over_from_a_model_that_fails(monkeypatch, reply):
    monkeypatch.setenv("PROMPTBOARD_MODEL", "local")
    with use_model(ScriptedModel(reply)), pytest.raises(InputError, match="No single question"):
        choose(PAPER, "the speed problem")


def test_a_long_paper_fits_the_budget(monkeypatch):
    monkeypatch.setenv("PROMPTBOARD_MODEL", "local")
    found = find_questions(
        "\n".join(f"{n}. {'火车' if n == 400 else '汽车'}{'行驶' * 200}" for n in range(1, 501))
    )
    with use_model(ScriptedModel(400)):
        assert choose(found, "火车行驶" * 500).number == "400"


SHEET = find_questions(
    "1》求长方形的面积。\n2》解方程：2x = 6。\n3》计算：\n（1）1 + 2；（2）3 × 4。\n"
    "4》一列火车行驶80千米。\n5》化简：x + x。"
)


@pytest.mark.parametrize(
    ("wanted", "number", "part"),
    [
        ("我要做第5题", "5", None),
        ("第3题第2问", "3", "2"),
        ("第三题的第一小问", "3", "1"),
        ("3(2)", "3", "2"),
        ("最后一题", "5", None),
        ("1》", "1", None),
        ("I'd like question 3 part 1, please", "3", "1"),
        ("the second one", "2", None),
        ("长方形的面积那道题", "1", None),
        ("火车那道题", "4", None),
    ],
)
def test_a_question_or_a_part_is_found_as_students_ask_for_it(wanted, number, part):
    found = choose(SHEET, wanted)
    assert (found.number, found.part) == (number, part)


@pytest.mark.parametrize("wanted", ["圆的面积那道题", "第3题第5问", "第2题第1问", "我要做第9题"])
def test_what_the_paper_lacks_is_not_found(wanted):
    with pytest.raises(InputError, match="No single question"):
        choose(SHEET, wanted)


@pytest.mark.parametrize(
    ("body", "wordings"),
    [
        ("计算：\n（1）1 + 2；（2）3 × 4。", ["计算： 1 + 2；", "计算： 3 × 4。"]),
        ("Solve\n(a) x = 1\n(c) x = 3\n(b) x = 2", ["Solve x = 1", "Solve x = 2", "Solve x = 3"]),
        ("(a) Add 1.\n(b) Use (a) to add 2.", ["Add 1.", "Use (a) to add 2."]),
        ("Solve\nx + y = 3  (1)\nx − y = 1  (2)", []),
        ("Calculate 3(1) + 4(2).", []),
        ("The value of 2 + 2 is\n(a) 3\n(b) 4\n(c) 5\n(d) 6", []),
    ],
)
def test_parts_are_questions_of_their_own_under_the_same_stem(body, wordings):
    (question,) = find_questions(f"1. {body}")
    assert [" ".join(part.wording.split()) for part in question.parts] == wordings
