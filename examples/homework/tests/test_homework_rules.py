"""The Validator with no model. The solutions and their verdicts are model-labelled."""

import builtins
import importlib
import random

import pytest
import sympy
from homework import rules
from homework.errors import InputError
from homework.maths.arithmetic import Truth
from homework.maths.tasks import Task
from homework.validator import validate

LINEAR = "Solve the equation 3(x − 2) = x + 8."
QUADRATIC = "解方程：x² − 5x + 6 = 0。"
INEQUALITY = "Solve the inequality 7 − 2x > 15."
SYSTEM = "Solve the system x + y = 10 and x − y = 2."
SUM = "1. Calculate 18 − 3 × (7 − 4) + 20 ÷ 5. (3 marks)"
STORY = "A jacket costs $80. Its price falls by 15%. Mia pays with $100. How much change does she get?"
WORKED = "The discount is 80 × 15% = 12.\nThe price is 80 − 12 = 68.\nThe change is 100 − 68 = 32."


def judged(question, solution, reference=None):
    verdict = validate(question, solution.replace(" | ", "\n"), reference)
    if verdict.step is None or verdict.result == "unsure":
        return verdict.result
    return f"{verdict.result} {verdict.step} {verdict.detail or verdict.kind}"


@pytest.mark.parametrize(
    ("line", "answer", "slip"),
    [
        ("3 pens x $2.50 = $@", "7.50", "7.25"),
        ("$1,200 + $12 000 = $@", "13,200", "13,100"),
        ("７×８－６＝＠", "50", "51"),
        ("35 miles/hour * 3 hours = @ miles", "105", "115"),
        ("20% of 50 = @", "10", "1000"),
        ("20/50 × 100 = @%", "40", "45"),
        ("$50 + 10% = $@", "55", "56"),
        ("1 1/2 + 2¼ = @", "3 3/4", "3 1/4"),
        ("6 ÷ 1/2 = @", "12", "13"),
        ("10 ÷ 3 ≈ @", "3.33", "33.3"),
        ("2 ÷ 3 = @", "0.67", "0.76"),
        ("3 + 4 = 7 * 2 = @", "14", "15"),
        ("50 cents × 4 = $@", "2", None),
        ("35 minus 21 equals @", "14", "13"),
        ("一共有：21＋25－18＝@（人）", "28", "38"),
        ("3千米＋2千米＝@千米", "5", "6"),
        ("（850－185）÷19＝@米", "35", "36"),
        ("π × 6² = @", "113.04", "37.68"),
        ("√144 + (−2)³ = @", "4", "20"),
        ("−3² + 1 = @", "-8", "10"),
        (r"\frac{3}{4} \times 8 = @", "6", "7"),
        ("Step 1: 4(2 + 3) = @", "20", "11"),
        ("Day 2 = 5 + 6 = @", "11", "12"),
        ("5cm × 4cm = @cm²", "20", "9"),
        ("100 g + 50 g = @ g", "150", "160"),
    ],
)
def test_arithmetic_is_read_as_people_write_it(line, answer, slip):
    line = line.replace("＠", "@")
    (read,) = rules.read(Task(), "", [line.replace("@", answer)])
    assert read.truth is Truth.HOLDS
    if slip:
        assert judged("How much?", line.replace("@", slip), slip) == "wrong 0 arithmetic"


@pytest.mark.parametrize(
    ("question", "solution", "expected"),
    [
        (LINEAR, "3x - 6 = x + 8 | 2x = 14 | x = 7", "right"),
        (LINEAR, "解：去括号，得3x－6＝x＋8 | 移项，得3x－x＝8＋6 | 2x＝14 | ∴x＝7", "right"),
        (LINEAR, "3X - 6 = X + 8 | 2X = 14 | X = 7", "right"),
        (LINEAR, "3x - 6 = x + 8 => 2x = 14 => x = 14/2 = 7", "right"),
        (LINEAR, "3x-6=x+8 | Add 6 to both sides: 3x=x+14 | Subtract x: 2x=14 | The answer is 7", "right"),
        (LINEAR, "2x = 14 | x = 7 | Check: 3(7 - 2) = 15 and 7 + 8 = 15", "right"),
        (LINEAR, "3x - 2 = x + 8 | 2x = 10 | x = 5", "wrong 0 equation"),
        (LINEAR, "3x - 6 = x + 8 | 2x = 2 | x = 1", "wrong 1 equation"),
        (LINEAR, "3x - 6 = x + 8 | 4x = 14 | x = 7", "wrong 1 equation"),
        (LINEAR, "3x - 6 = x + 8 | 2x = 14 | x = 12", "wrong 2 equation"),
        (LINEAR, "3x - 6 = x + 8 | 2x = 14", "missing 1 unfinished"),
        (LINEAR, "x = 7 or x = 8", "wrong 0 equation"),
        (LINEAR, "1.3x-6=x+8 | 2.2x=14 | 3.x=7", "right"),
        (LINEAR, "（1）3x-6=x+8 | （2）2x=2 | （3）x=1", "wrong 1 equation"),
        (LINEAR, "3x-6=x+8 (+6) | 3x=x+14   -x | 2x=14 /:2 | x=7 ✓", "right"),
        (LINEAR, "2x = 14 (÷2) | x = 14 (-2)", "wrong 1 equation"),
        (LINEAR, "2.3(x-2)=x+8 | 3x=x+14 两边加6 | 2x=14 (minus x) | x=7", "right"),
        (LINEAR, "3×-6=×+8 | 2×=14 | ×=7", "right"),
        (LINEAR, "2χ = 14 | χ = 7", "right"),
        (LINEAR, "2x = 14 | x = 7 | So there is no solution", "unsure"),
        (INEQUALITY, "-2x > 8 | x < -4 or x = -4", "unsure"),
        (LINEAR, "I don't know", "unsure"),
        (LINEAR, "2x = 14 (add 6, subtract x) | X = 7 (divide by 2)", "right"),
        (LINEAR, "3x - 6 = x + 8 | = 2x = 14 | = x = 7", "right"),
        (LINEAR, "2x = 14, " * 500 + "x = 7", "unsure"),
        (LINEAR, "9^9^9^9 = 1", "unsure"),
        ("Simplify 6/8", "6/8", "missing 0 unfinished"),
        (QUADRATIC, "(x-2)(x-3)=0 | x-2=0或x-3=0 | x₁=2，x₂=3", "right"),
        (QUADRATIC, "(x-2)(x-3)=0 | x1=2, x2=3", "right"),
        (QUADRATIC, "(x-2)(x-3)=0 | x = 2 or 3", "right"),
        (QUADRATIC, "a=1, b=-5, c=6 | b^2-4ac=25-24=1 | x=(5±√1)/2 | x=3, x=2", "right"),
        (QUADRATIC, "a=1, b=-5, c=6 | Δ=b²-4ac=25-24=1 | x=(5±1)/2 | x=3, x=2", "right"),
        (QUADRATIC, "(x-1)(x-6)=0 | x=1 or x=6", "wrong 0 equation"),
        (QUADRATIC, "(x-2)(x-3)=0 | x=-2 or x=-3", "wrong 1 equation"),
        (QUADRATIC, "(x-2)(x-3)=0 | x=2", "missing 1 unfinished"),
        (QUADRATIC, "a=1 b=-5 c=6 | △=25-24=1>0 | x=(5±1)/2 | x1=3 x2=2", "right"),
        (QUADRATIC, "(x-2)(x-3)=0 | x-2=0 x-3=0 | x=2、3", "right"),
        (INEQUALITY, "-2x > 8 => x < 8 ÷ (-2) = -4", "right"),
        (INEQUALITY, "-2x > 8 | x is less than -4", "right"),
        (INEQUALITY, "-2x > 8 | x大于-4", "wrong 1 equation"),
        (INEQUALITY, "-2x > 8 | x∈(-∞,-4)", "right"),
        (INEQUALITY, "-2x > 8 | x < -4 | x = -4", "wrong 2 form"),
        (INEQUALITY, "-2x > 8 | x < -4 | Check: x = 0 gives 7 > 15, which is false", "unsure"),
        (SUM, "1.7-4=3 | 2.3*3=9 | 3.18-9+4=13", "right"),
        (SUM, "1.7-4=3 | 2.3*3=6 | 3.18-6+4=16", "wrong 1 arithmetic"),
        (SUM, "- 7-4=3 | - 3x3=9 | - 18-9+4=13", "right"),
        ("How much?", "1.5*2=3 | 2.5+3=6.5", "wrong 1 arithmetic"),
        ("Solve x^2 = 8", "x = ±2√2", "right"),
        ("Solve 3x = 1", "x = 1/3 ≈ 0.33", "right"),
        (INEQUALITY, "-2x > 8 | x < -4", "right"),
        (INEQUALITY, "7 - 15 > 2x | -4 > x", "right"),
        (INEQUALITY, "-2x > 8 | x > -4", "wrong 1 equation"),
        (INEQUALITY, "-2x > 8 | x <= -4", "wrong 1 equation"),
        (INEQUALITY, "-2x > 8", "missing 0 unfinished"),
        ("Solve -1 < 2x + 1 ≤ 5", "-2 < 2x ≤ 4 | -1 < x ≤ 2", "right"),
        ("Solve x² > 4", "(x-2)(x+2) > 0 | x < -2 or x > 2", "right"),
        (SYSTEM, "2x = 12 | x = 6 | y = 10 - 6 = 4", "right"),
        (SYSTEM, "2x = 8 | x = 4 | y = 6", "wrong 0 equation"),
        (SYSTEM, "2x = 12 | x = 6", "missing 1 unfinished"),
        (SUM, "= 18 - 3 × 3 + 4 | = 18 - 9 + 4 | = 13", "right"),
        (SUM, "解：原式＝18－9＋4 | ＝13", "right"),
        (SUM, "18 - 9 + 4 | 9 + 4 | 13", "right"),
        (SUM, "7 - 4 | 3 × 3 = 9 | 18 - 9 + 4 = 13", "right"),
        (SUM, "18 - 3 × 3 + 4 | = 15 × 3 + 4 | = 49", "wrong 1 arithmetic"),
        (SUM, "18 - 3 = 15 | 15 × 3 = 45 | 45 + 4 = 49", "wrong 2 answer"),
        (SUM, "18 − 3 × (7 − 4) + 20 ÷ 5", "missing 0 unfinished"),
        (SUM, "A = 3 × (7 - 4) = 9 | B = 20 ÷ 5 = 4 | 18 - A + B = 18 - 9 + 5 = 14", "wrong 2 equation"),
        ("Expand (x + 3)²", "(x + 3)² = x² + 6x + 9", "right"),
        ("Expand (x + 3)²", "(x + 3)² = x² + 9", "wrong 0 equation"),
        ("Expand (x + 3)²", "(x + 3)²", "wrong 0 form"),
        ("因式分解：a² − 2ab + b²", "原式=(a-b)²", "right"),
        ("How many are left over?", "17 ÷ 5 = 3……3", "wrong 0 arithmetic"),
        ("How many are left over?", "17 ÷ 5 = 2 remainder 7", "wrong 0 arithmetic"),
        ("How many are left over?", "17÷5＝3（组）……2（人）", "unsure"),
    ],
)
def test_the_question_alone_is_enough_for_pure_maths(question, solution, expected):
    assert judged(question, solution) == expected


@pytest.mark.parametrize(
    ("solution", "expected"),
    [
        ("80 × 0.85 = 68 | 100 - 68 = 32 | She gets $32.", "right"),
        ("80×(1－15%)＝68（元） | 100－68＝32（元） | 答：应找回32元。", "right"),
        ("Let c be the change. | c + 68 = 100 | c = 32", "right"),
        ("80 × 0.85 = 66 | 100 - 66 = 32", "wrong 0 arithmetic"),
        ("80 - 15 = 65 | 100 - 65 = 35", "wrong 1 answer"),
        ("80 × 0.85 = 68 | 100 - 68 = 32 | The answer is 23.", "wrong 2 answer"),
        ("80 × 15% = 12 | 80 - 12 = 68", "missing 1 unfinished"),
        ("32", "missing 0 working"),
        ("15% of 80 is 13 | 100 - 68 = 32", "wrong 0 arithmetic"),
        ("100% = 80 | 1% = 0.8 | 85% = 68 | 100 - 68 = 32", "right"),
        ("100 - 80 × (1 - 15%) | = 100 - 66 | = 34", "wrong 1 arithmetic"),
        ("10% of 80 = 8 | 8 ÷ 2 = 4 | 8 + 4 = 12 | 80 - 12 = 68 | 100 - 68 = 32", "right"),
        ("100-80=20 80×0.15=12 20+12=32", "right"),
        ("16 × 2 = 32", "unsure"),
        ("80 - 15 = 65 | 100 - 65 = 35 | 35 - 3 = 32", "unsure"),
        ("80 × 15% = 12 | 80 + 12 = 92 | 100 - 68 = 32", "unsure"),
        ("100 - 68 = 32 | She gets 32 cents", "unsure"),
        ("1 + 1 = 2 | The answer is 32", "unsure"),
        ("100 - 68 = 32 | The answer is 31 or 32", "unsure"),
        ("100 - 68 = 32 | The answer is not 32", "unsure"),
        ("9^9^9^9 = 68 | 100 - 68 = 32", "unsure"),
        ("sin(80) = 68 | 100 - 68 = 32", "unsure"),
        ("100 - 68 = 32 | The answer is 32 thousand", "unsure"),
    ],
)
def test_a_story_is_right_only_if_its_steps_reach_the_teachers_answer(solution, expected):
    assert judged(STORY, solution, WORKED) == expected


def test_sums_that_have_nothing_to_do_with_the_question_do_not_pass():
    assert judged(STORY, "16 × 2 = 32", "32") == "unsure"
    assert judged(LINEAR, "1 + 1 = 2 | x = 7", "2x = 14\nx = 7") == "unsure"


def test_a_story_with_no_reference_is_never_called_right():
    assert judged(STORY, WORKED) == "unsure"


def test_one_right_part_does_not_pass_a_question_of_two():
    question, reference = "(1) Find 3 × 4. (2) Find 5 × 6.", "3 × 4 = 12\n5 × 6 = 30"
    assert judged(question, "5 × 6 = 30", reference) == "unsure"
    assert judged(question, "4 × 3 = 12 | 6 × 5 = 30", reference) == "right"


def test_one_line_is_cut_into_verbatim_sentences():
    verdict = validate(STORY, "Mr. Li says 80 × 0.85 = 68. Then 100 − 68 = 42. 答：42元。", WORKED, "zh")
    assert verdict.steps[:1] == ["Mr. Li says 80 × 0.85 = 68."]
    assert (verdict.step, verdict.reason) == (1, "这一步两边不相等。")


@pytest.mark.parametrize(
    ("solution", "code"),
    [(" \n\u3000", "EMPTY_SOLUTION"), ("1" * 10**6, "SOLUTION_TOO_LONG"), ("1\n" * 101, "SOLUTION_TOO_LONG")],
    ids=["empty", "characters", "steps"],
)
def test_an_empty_or_endless_solution_is_refused(solution, code):
    with pytest.raises(InputError) as refusal:
        validate(LINEAR, solution, None)
    assert refusal.value.code == code


HUGE = [
    "9^9^9^9",
    "(x+y+z)^999",
    "((((9^99)^99)^99)^99)",
    "(" * 140 + "1" + ")" * 140,
    "-" * 290 + "1",
    "9" * 5000,
    "√" * 200 + "2",
    "(x+1)" * 50,
    "π^99^99",
    "1/0",
    "99999!",
]


@pytest.mark.parametrize("text", HUGE, ids=range(len(HUGE)))
def test_maths_past_the_limits_is_not_worked_out(text):
    assert judged(LINEAR, f"{text} = 2 + 5 | 2x = 14 | x = 7") == "unsure"
    assert judged(f"Calculate {text}", "7") == "unsure"


PIECES = [
    *"0 1 2 7 12 0.5 1,000 1/2 3¼ x x y a A x₁ π √".split(),  # noqa: SIM905
    *"+-−*×/÷^²%±()()====≈<≥:,.…$",
    *[
        "or",
        "of",
        "cm",
        "hours",
        "元",
        "余",
        "原式",
        "答",
        "answer",
        "△ABC",
        "≅",
        "∠A",
        "AB",
        "SAS",
        "٣",
        "İ",
        "\0",
    ],
    *[
        "\n",
        "\n",
        " ",
        " ",
        " ",
        "9^9^9",
        "(x-x)",
        "0^0",
        "__import__('os')",
        "lambda: 1",
        "Symbol('x')",
        "\ud800",
    ],
]


def expression(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(["0", "1", "2", "7", "0.5", "x", "x", "x", "y", "π", "√2", "9" * 30])
    return f"({expression(rng, depth - 1)}{rng.choice('++--**/^')}{expression(rng, depth - 1)})"


def scribble(rng):
    if rng.random() < 0.5:
        return "".join(rng.choices(PIECES, k=rng.randint(1, 25))) + "1"
    lines = range(rng.randint(1, 3))
    return "\n".join(expression(rng, 3) + rng.choice("====<≥≈") + expression(rng, 2) for _ in lines)


def test_no_input_is_run_as_code_or_crashes_the_rules(monkeypatch):
    def watch(function):
        def watched(source, *args, **kwargs):
            assert not isinstance(source, str), f"{function.__name__} was given {source!r}"
            return function(source, *args, **kwargs)

        return watched

    importlib.import_module("sympy.physics.units")  # which SymPy loads late, and which reads its own names
    # Every string that SymPy is asked to read ends up in parse_expr.
    monkeypatch.setattr(sympy.parsing.sympy_parser, "parse_expr", watch(sympy.parse_expr))
    monkeypatch.setattr(builtins, "eval", watch(eval))
    for seed in range(50):
        rng = random.Random(seed)
        asked = rng.choice(["Solve ", "Expand ", "Factor ", "Prove "]) + rng.choice(
            [scribble(rng), expression(rng, 3)]
        )
        question = rng.choice([LINEAR, QUADRATIC, INEQUALITY, SYSTEM, SUM, STORY, asked, asked, asked])
        solution = scribble(rng)
        verdict = validate(question, solution, rng.choice([None, WORKED, scribble(rng)]))
        assert all(step in solution for step in verdict.steps), seed
        assert verdict.step is None or verdict.step < len(verdict.steps), seed


def test_a_slip_put_into_a_generated_solution_is_found_at_its_line():
    rng = random.Random(7)
    for _ in range(16):
        a, b, c, x = rng.randint(5, 9), rng.randint(1, 9), rng.randint(2, 3), rng.randint(1, 20)
        d, wrong = a * (x + b) - c * x, rng.choice([None, 0, 1, 2])
        sides = [(f"{a}x + {a * b}", f"{c}x + ", d), (f"{a - c}x", "", d - a * b), ("x", "", x)]
        steps = [f"{left} = {right}{n + (i == wrong)}" for i, (left, right, n) in enumerate(sides)]
        verdict = judged(f"Solve {a}(x + {b}) = {c}x + {d}", "\n".join(steps))
        assert verdict == ("right" if wrong is None else f"wrong {wrong} equation")
