"""What schools set, as students type it. The solutions and their verdicts are model-labelled."""

import pytest
from homework import rules
from homework.validator import validate

PARTS = "计算：\n（1）(−3) × 4 + 5；\n（2）12 ÷ (−4) − 2。"
SYSTEM = "解方程组：x + y = 10，x − y = 2。"
EVALUATE = "先化简，再求值：(x² − 4)/(x + 2)，其中 x = 5。"
FRACTIONAL = "Solve x/(x − 4) + 2/(x + 1) = 20/(x² − 3x − 4)."
CHOICE = "方程 2x − 6 = 0 的解是（　　）\nA. x = 2　B. x = 3　C. x = −3　D. x = 6"
MISTAKE = "小明解方程 2x + 3 = 9 时，错把 +3 看成了 −3，他得到的解是多少？"
INTEGERS = "解不等式组 x − 1 > 0，2x < 8，并写出它的所有整数解。"
ROUNDED = "Solve x² − 2 = 0, giving your answers correct to 2 decimal places."


def result(question, solution, reference=None, **options):
    reference = reference and reference.replace(" | ", "\n")
    return validate(question, solution.replace(" | ", "\n"), reference, **options).result


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        (PARTS, "（1）=-7 | （2）=-5", "（1）=-7 | （2）=-1"),
        (PARTS, "(2) 原式=-3-2 | =-5", "(2) 原式=-3-2 | =-1"),
        ("Solve.\n(a) 2x = 6\n(b) x = 1\n(c) x + 1 = 9", "(a) x = 3 | (c) x = 8", "(a) x = 3 | (c) x = 3"),
        (SYSTEM, "x+y=10（1） | x-y=2（2） | （1）+（2）得2x=12 | x=6，y=4", "（1）+（2）得2x=8 | x=4，y=6"),
        (SYSTEM, "①+②：2x=12 | (6, 4)", "①+②：2x=12 | (4, 6)"),
        ("化简：√12", "2根号3", "3根号2"),
        ("计算：(x + 2)(x − 3)", "x的平方-x-6", "x的平方+x-6"),
        ("计算：(x + 2)(x − 3)", "=x2-3x+2x-6 | =x2-x-6", "=x2-3x+2x-5 | =x2-x-5"),
        ("解方程：x + 4 = 0", "x=负4", "x=负5"),
        ("（本题6分）解方程：2x − 4 = 10。", "2x=14 | 系数化为1 x=7", "2x=14 | 系数化为1 x=12"),
        ("计算：3 + 4 × 2 = ______。", "11", "14"),
        ("解方程：2^x = 8", "2^x=2^3 | x=3", "x=4"),
        ("解不等式：2x ≤ 12", "x<=6", "x=6"),
        ("因式分解：4x² − 16", "4(x+2)(x-2)", "(2x+4)(x-2)"),
        ("Factorise x³ − 4x", "x(x-2)(x+2)", "x(x^2-4)"),
        (EVALUATE, "原式=x-2 | 当x=5时，原式=3", "原式=x+2 | 当x=5时，原式=7"),
        ("Solve |2x − 7| = 11", "2x-7 = ±11 | x = 9 or -2", "2x-7 = 11 | x = 9 or -9"),
        ("Solve |3x + 2| < 11", "-13 < 3x < 9 | (-13/3, 3)", "3x < 9 | x < 3"),
        ("解不等式组：x − 1 > 0，2x < 8。", "x>1 | x<4 | 所以1<x<4", "x>1 | x<4 | 所以1≤x<4"),
        (INTEGERS, "1<x<4 | 整数解为2，3", "1<x<4 | 整数解为1，2，3"),
        (FRACTIONAL, "x²+3x-28=0 | x=-7 or 4 | reject 4", "x²+3x-28=0 | x=-7 or 4"),
        ("解方程：x/(x − 1) = 1/(x − 1)", "x=1是增根 | 原方程无解", "x=1"),
        (ROUNDED, "x = ±√2 | x = 1.41 or -1.41", "x = ±√2 | x = 1.42 or -1.42"),
        ("已知 x = 2 是方程 2x + a = 7 的解，求 a 的值。", "4+a=7 | a=3", "4+a=7 | a=11"),
        ("已知 y = kx + 1，当 x = 2 时 y = 5，求当 x = 4 时 y 的值。", "2k+1=5，k=2 | y=9", "k=2 | y=8"),
        ("若 |a + 3| + (b − 2)² = 0，求 a^b 的值。", "a=-3，b=2 | a^b=9", "a=3，b=2 | a^b=9"),
        ("Make r the subject of C = 2πr.", "r = C/(2π)", "r = 2πC"),
        ("Write 6000 × 70 in standard form.", "4.2 x 10^5", "42 x 10^4"),
        ("Simplify 2³ × 2⁴. Give your answer in index form.", "2^7", "128"),
        ("Simplify 2x + 3x.", "5x", "5|x|"),
        ("Make x the subject of y = 3x − 5", "(y + 5)/3 = x", "(y - 5)/3 = x"),
        ("解方程：x(x − 6) = 2(x − 6)", "(x-6)(x-2)=0 | 所以x1=6，x2=2", "(x-6)(x-2)=0 | 所以x1=-6，x2=2"),
        ("Find the exact value of √(4/25) + 1/3 × 3.", "1.4", "1.39"),
        (CHOICE, "2x=6，x=3，选B", "选C"),
        (CHOICE, "x = 3", "d"),
        ("下列运算正确的是（　）\nA．a·a²=a²  B．(a²)³=a⁶  C．a+a=a²", "B", "A"),
    ],
)
def test_the_question_alone_tells_right_from_wrong(question, right, wrong):
    assert (result(question, right), result(question, wrong)) == ("right", "wrong")


@pytest.mark.parametrize(
    ("question", "solution"),
    [
        ("Solve x² = 3x.", "x = 3"),
        ("Solve x² = 3x.", "x(x-3)=0 | x = 0 or x = 3 | so x = 3"),
        ("化简：√12 + √27", "=√12+3√3"),
        ("Simplify (x² − 1)/(x² + x)", "(x+1)(x-1)/(x(x+1))"),
        (EVALUATE, "原式=x-2"),
    ],
)
def test_an_answer_that_stops_short_is_unfinished(question, solution):
    assert result(question, solution) == "missing"


@pytest.mark.parametrize(
    ("question", "solution"),
    [
        (MISTAKE, "2x-3=9 | x=6"),
        (MISTAKE, "2x+3=9 | x=3"),
        ("Solve x² − 5x + 6 = 0, and find the sum of the roots.", "(x-2)(x-3)=0 | x=2, x=3"),
        ("Calculate 3 + 5", "4 + 4 = 8"),
        ("Calculate 2 + 3 × 4", "2+3=5 | 5×4=20 | 20-6=14"),
        ("Solve 3x − 6 = x + 8.", "3+4=7 | x=7"),
        ("Solve 2x = 1.", "x=0,5"),
        ("Find the number of solutions of 2x = 6.", "3"),
        ("写出不等式x+2>5的一个解。", "x=4"),
        ("Factorise x² − 9", "(x+3)(x-3) | x = ±3"),
        ("Convert 4π to degrees.", "4π = 720°"),
        ("Solve 2x = 4, 1.5^π = 1", "x=1"),
        (CHOICE, "B) x = 6"),
        ("Simplify (2x + 2)/4", "x+1/2"),
        ("Calculate � + 5", "5"),
        (CHOICE, "so B or C"),
        (PARTS, "-7"),
        (EVALUATE, "原式=21/7=3"),
    ],
)
def test_the_rules_are_silent_where_they_are_not_sure(question, solution):
    assert result(question, solution) == "unsure"


APPLES = "Tom has 12 apples, and gives away 4. How many are left?"
AREA = "长方形长5厘米，宽4厘米，求它的面积。"
PRICES = "3 pens and 2 pads cost $12, and a pen and a pad cost $5. Find the price of each."
BOTH = "3x + 2y = 12 | x + y = 5 | x = 2, y = 3 | "


@pytest.mark.parametrize(
    ("question", "reference", "solution", "expected"),
    [
        (APPLES, "8", "12 - 4 = 8", "right"),
        (APPLES, "8", "4 + 4 = 8", "unsure"),
        (APPLES, "12 - 4 = 8", "12 - 5 + 1 = 8", "unsure"),
        (AREA, "5×4=20（平方厘米）", "4×5=20cm²", "right"),
        (AREA, "5×4=20（平方厘米）", "4×5=20（厘米）", "wrong"),
        (AREA, "5×4=20（平方厘米）", "4×5=20", "unsure"),
        ("长5厘米、宽4厘米的长方形，面积是多少平方厘米？", "20", "5×4=20厘米", "wrong"),
        (MISTAKE, "2x-3=9 | 2x=12 | x=6", "2x-3=9，x=6", "right"),
        (MISTAKE, "2x-3=9 | 2x=12 | x=6", "2x+3=9 | x=3", "wrong"),
        (PRICES, BOTH + "A pen is $2 and a pad is $3", BOTH + "pad $3, pen $2", "right"),
        (PRICES, BOTH + "A pen is $2 and a pad is $3", BOTH + "pad $2, pen $3", "unsure"),
        ("Is 3 × 4 more than 11?", "3 × 4 = 12 | Yes, it is 12", "3 × 4 = 12, so no", "unsure"),
        (
            "Solve x² = 4, and find the sum of the roots.",
            "x = 2 or -2 | 2 - 2 = 0",
            "x = ±2 | sum 4",
            "wrong",
        ),
        ("Which is prime?\nA. 4  B. 6  C. 7", "Answer: C", "c", "right"),
        ("Which are prime?\nA. 2  B. 6  C. 7", "A and C", "C, A", "right"),
        ("Which are prime?\nA. 2  B. 6  C. 7", "A and C", "C", "wrong"),
        ("Find the midpoint of (2, 4) and (6, 10).", "(4, 7)", "(7, 4)", "wrong"),
        ("Simplify the ratio 12:18", "2:3", "3:2", "wrong"),
        ("Round 3.996 to 2 decimal places.", "4.00", "4.0", "wrong"),
        ("Write down a multiple of 7 between 20 and 40.", "21", "28", "unsure"),
        ("Fill in the blank: 7 + __ = 12", "5", "7 + 5 = 12", "unsure"),
        ("与-1的距离为3的数是____。", "2或-4", "2或±4", "wrong"),
        ("Which is prime?\nA. 4  B. 6  C. 7", "Answer: C", "B because it is even", "wrong"),
    ],
)
def test_a_reference_settles_what_the_formulas_do_not(question, reference, solution, expected):
    assert result(question, solution, reference) == expected


def test_a_parts_label_is_no_factor():
    stem = "一辆汽车每小时行60千米。"
    reference = "（1）60×2=120（千米）\n（2）360÷60=6（小时）\n答：6小时"
    whole = validate(
        f"{stem}（1）2小时行多少千米？（2）行360千米要几小时？", "（2）360÷60=6（小时）", reference
    )
    part = validate(f"{stem}行360千米要几小时？", "（2）360÷60=6（小时）", reference, part="2")

    assert (whole.result, whole.parts, part.result) == ("right", ["2"], "right")
    assert "still to do" in whole.reason


def test_a_verdict_shows_how_each_line_was_read():
    verdict = validate("计算：√12 ÷ 1/2", "先化简\n2根号3除以1/2=根号3\n√√", None)
    assert (verdict.result, verdict.step, verdict.verified) == ("wrong", 1, True)
    assert verdict.readings[:2] == ["", "2√3/(1/2) = √3"]


def test_a_check_that_takes_too_long_is_given_up(monkeypatch):
    monkeypatch.setattr(rules, "MAX_SECONDS", -1)
    verdict = validate("Solve 5x = 35.", "x = 7", None)
    assert (verdict.result, verdict.is_open) == ("unsure", False)
