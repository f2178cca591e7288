"""Multiple choice: the question's options, and the one that a solution picks."""

import re
import unicodedata

from homework.maths.algebra import identical
from homework.maths.formulas import formulas_in
from homework.maths.instructions import BLANK, MARKS
from homework.maths.tokens import tokenize

# How an option is labelled, and what its stem must have for that not to be the label of a part.
STYLES = [
    (r"(?<![A-Za-z△∠])[(（]?{capital}[.．、:：)）]", ""),
    (r"(?:^|(?<=\s)){capital}(?=\s)", r"[\n?？:：_)）] *$"),
    (
        r"(?:^|(?<=\s))\(?{small}[.)]",
        r"(?i)\b(?:which (?:one )?of|option|choose|circle the|select)\b|\b(?:is|to):?\s*$",
    ),
]
LETTER = r"(?<![A-Za-z△∠\d=+*/^-])"
ALONE = re.compile(r"\W*([A-E](?:(?:\W{0,2}|,? and |[和与])[A-E])*|[a-e])\W*")
ANNOUNCED = re.compile(
    r"(?:(?i:\b(?:answer|ans|so|it[’']?s|choose|pick|therefore|option)\b(?: is| it[’']?s)?)"
    r"|选择?|答案?[是为]?|所以是?|[∴→]|[-=]>)"
    rf"[ :(]*{LETTER}([A-E]|[a-e](?! ?[\w(]))"
    r"(?![A-Za-z\d]| ?[-+=<>*/^]|\)? (?:is (?!correct|right|the)|wrong|not|false|can|does)|错|不)"
)
OPENING = re.compile(r"\W*([A-E])(?:[).,:]| (?:because|bc|as|since|cos|cuz|coz)\b|因为| -| [\d(])")
CLOSING = re.compile(rf"[\s,;(是]{LETTER}([A-E])\W*$")
DISMISSES = re.compile(r"\b(?:not|wrong|no|cant|false)\b|n[’']t|不|错|排除", re.I)
WHICH_IS = re.compile(
    r"\W*(?:下列|下面|以下)(?:各式|计算|运算|等式|式子|结果|中|\W)*(?P<no>不正确|错误)?(?:正确|成立)?的是\W*"
    r"|\W*which (?:one )?(?:of (?:these|the following) )?(?:statements? |equations? |calculations? )?"
    r"is (?:correct|true)\W*",
    re.I,
)


def split_options(question: str) -> tuple[str, dict[str, str]]:
    """The stem, and the options by their letters, which run from A. Fewer than three aren't options."""
    question = MARKS.sub(" ", question)
    for label, cue in STYLES:
        marks: dict[str, re.Match[str]] = {}
        end = len(question)
        for letter in "EDCBA":
            pattern = re.compile(label.format(capital=letter, small=letter.lower()))
            if found := list(pattern.finditer(question, 0, end)):
                marks[letter], end = found[-1], found[-1].start()
        letters = "".join(sorted(marks))
        if letters in ("ABC", "ABCD", "ABCDE") and re.search(cue, question[:end]):
            ends = [marks[letter].start() for letter in letters[1:]] + [len(question)]
            options = {x: question[marks[x].end() : at].strip() for x, at in zip(letters, ends, strict=True)}
            if all(options.values()) and ("small" not in label or max(map(len, options.values())) < 30):
                return question[:end], options
    return question, {}


def picked(steps: list[str]) -> tuple[int, str] | None:
    """The step that picks, and the letters. None if it isn't clear."""
    texts = [unicodedata.normalize("NFKC", step) for step in steps]
    found = []
    for step, text in enumerate(texts):
        if alone := ALONE.fullmatch(text):
            found.append(
                (
                    step,
                    "".join(sorted(re.findall("[A-E]", alone[1] if len(alone[1]) > 1 else alone[1].upper()))),
                )
            )
        for announced in ANNOUNCED.finditer(text):
            # In "so A or B" and "so A, no, B", the first letter isn't the answer.
            others = re.findall(rf"{LETTER}([A-E])(?![A-Za-z\d]| [a-z]{{3}}| ?=)", text[announced.end() :])
            if others or not DISMISSES.search(text[max(announced.start() - 4, 0) : announced.start()]):
                found += [(step, letter.upper()) for letter in [announced[1], *others]]
    if not found:
        opening, closing = OPENING.match(texts[0]), CLOSING.search(texts[-1])
        if opening and not any(map(OPENING.match, texts[1:])) and not DISMISSES.search(texts[0][:8]):
            found.append((0, opening[1]))
        if (
            closing
            and not DISMISSES.search(texts[-1])
            and not re.search(r"\bor\b|或|[A-E](?: and |, ?|和)[A-E]", texts[-1])
        ):
            found.append((len(steps) - 1, closing[1]))
    return found[-1] if len({letters for _, letters in found}) == 1 else None


def true_statement(stem: str, options: dict[str, str]) -> str | None:
    """For "which calculation is correct?", where each option is an identity or isn't."""
    asked = WHICH_IS.fullmatch(BLANK.sub("", stem))
    if not asked:
        return None
    fitting = []
    for letter, option in options.items():
        formulas = formulas_in(tokenize(option, frozenset(re.findall("[a-z]", option))))
        links = [(a.node, relation, b.node) for formula in formulas for a, relation, b in formula.links]
        truths = [identical(a, b) for a, relation, b in links if a and b and relation == "="]
        if not links or len(truths) < len(links):
            return None
        if all(truths) != bool(asked["no"]):
            fitting.append(letter)
    return fitting[0] if len(fitting) == 1 else None
