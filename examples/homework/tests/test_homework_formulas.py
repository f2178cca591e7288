"""Formulas are read as they are printed, by real programs."""

import base64
import io
from pathlib import Path

import pytest
from homework.maths.latex import typed
from homework.paper import read_paper
from PIL import Image

PAPERS = Path(__file__).parents[3] / "benchmarks" / "papers"


def n(text):
    return tag("mrow", *(tag("mn" if c.isdigit() else "mi" if c.isalpha() else "mo", c) for c in text))


def tag(name, *children):
    return f"<{name}>{''.join(children)}</{name}>"


def system(*rows):
    return tag("mrow", "<mo>{</mo>", tag("mtable", *(tag("mtr", tag("mtd", row)) for row in rows)))


SQUARE = tag("msup", n("x"), n("2"))
FORMULAS = {
    r"\sqrt{9+7}": tag("msqrt", n("9+7")),
    r"\sqrt[3]{8}+1": tag("mroot", n("8"), n("3")) + n("+1"),
    r"\frac{2x−1}{3}=\frac{x+2}{4}": tag("mfrac", n("2x−1"), n("3"))
    + n("=")
    + tag("mfrac", n("x+2"), n("4")),
    r"\frac{\sqrt{x^{2}+1}}{x^{2}}": tag("mfrac", tag("msqrt", SQUARE, n("+1")), SQUARE),
    r"\sqrt{\frac{1}{4}}": tag("msqrt", tag("mfrac", n("1"), n("4"))),
    r"2^{x+1}=8": tag("msup", n("2"), n("x+1")) + n("=8"),
    r"x_{1}+x_{2}": tag("msub", n("x"), n("1")) + n("+") + tag("msub", n("x"), n("2")),
    r"\begin{cases}x+y=9\\2x−y=3\end{cases}": system(n("x+y=9"), n("2x−y=3")),
}


def printed(page, body):
    page.set_content(f"<style>p {{ margin-bottom: 2em }}</style>{body}")
    return read_paper(page.pdf(format="A4")).questions


def ink(question):
    picture = Image.open(io.BytesIO(base64.b64decode(question.crop.partition(",")[2]))).convert("L")
    return picture.size, sum(picture.histogram()[:128])


@pytest.mark.usefixtures("fonts")
def test_chromiums_formulas_are_rebuilt_as_latex(page):
    body = "".join(f"<p>{at}. 计算：<math>{each}</math>。" for at, each in enumerate(FORMULAS.values(), 1))
    found = printed(page, body)

    assert ["".join(each.latex.split()) for each in found] == [
        rf"{at}.计算：\({latex}\)。" for at, latex in enumerate(FORMULAS, 1)
    ]
    assert not any(each.unread for each in found)


@pytest.mark.parametrize(
    "formula",
    [
        '<svg width="30" height="16"><path d="M0 9 L6 15 L12 1 L30 1 L20 9 L9 9" stroke="black"/></svg>',
        tag("math", tag("munder", "<mi>lim</mi>", n("x→2")), n("x+1")),
        tag("math", '<mfrac linethickness="0">', n("5"), n("2"), "</mfrac>"),
    ],
    ids=["a drawing", "a limit", "a stack"],
)
def test_what_is_not_understood_is_marked_unread(page, formula):
    found = printed(page, f"<p>1. Calculate 2 + {formula} now.<p>2. Calculate 2 + 2.")
    assert [each.unread for each in found] == [True, False]


def test_blanks_underlines_and_frames_are_no_fractions(page):
    blank = '<span style="display: inline-block; width: 5em; border-bottom: 1px solid"></span>'
    body = "<p>1. Is this <u>not</u> true, and why is it so?<br>Say what you think of it, and why."
    body += f"<p>2. 3 + 4<sup>2</sup> = {blank}."
    found = printed(page, body + '<p style="border: 1px solid; padding: 1em">3. Add 1 and 2.')

    assert [each.text for each in found] == [
        "1. Is this not true, and why is it so?\nSay what you think of it, and why.",
        "2. 3 + 4² = ______.",
        "3. Add 1 and 2.",
    ]


@pytest.mark.usefixtures("fonts")
def test_two_columns_are_read_and_cropped_apart_with_their_figures(page):
    words = "Work out the sum of the numbers that are listed here, and show how you did it."
    figure = '<br><svg width="90" height="90"><circle cx="45" cy="45" r="44"/></svg>'
    left, right = f"<p>1. {words}<p>2. {words}{figure}", f"<p>3. {words}<p>4. {words}"
    found = printed(page, f'<div style="display: flex; gap: 4em"><div>{left}</div><div>{right}</div></div>')

    assert [" ".join(each.text.split()) for each in found] == [f"{at}. {words}" for at in range(1, 5)]
    (size, plain), (_, drawn), (other_size, other) = map(ink, found[:3])
    assert size == pytest.approx(other_size, abs=6)
    assert plain == pytest.approx(other, rel=0.1)
    assert drawn > 2 * plain


@pytest.mark.parametrize(
    ("paper", "number", "text"),
    [
        ("en-latex", 4, "27^(2/3) × 6⁻²"),
        ("en-latex", 2, "(3/5 − 1/4) ÷ 2 1/10"),
        ("en-latex", 14, "4x + 3y = 6, 5x − 2y = 19"),
        ("zh-libreoffice", 10, "√(1 9/16)+∛(−27/8)=______"),
        ("zh-libreoffice", 15, "5x+4>2(x−2), (x+5)/3⩾(3x+1)/2"),
    ],
)
def test_latex_and_libreoffice_are_read_too(paper, number, text):
    question = read_paper((PAPERS / paper / "paper.pdf").read_bytes()).questions[number - 1]
    assert text in question.text
    assert not question.unread


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{1}{2}x", "(1/2)x"),
        (r"6 \div \frac{3}{4}", "6 ÷ (3/4)"),
        (r"\frac{1}{2x}", "1/(2x)"),
        (r"\frac{\frac{1}{2}}{3}", "(1/2)/3"),
        (r"\frac{2}{3}^{2}", "(2/3)²"),
        (r"\sqrt{2}x", "√(2)x"),
        (r"2^{x}y", "2^(x)y"),
        ("It costs $5, or $6.", "It costs $5, or $6."),
    ],
)
def test_typed_notation_keeps_the_brackets_that_matter(latex, text):
    assert typed(latex) == text
