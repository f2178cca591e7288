"""Cuts a line of a student's writing into numbers, letters, signs and words."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Literal

from homework.maths.units import unit

Kind = Literal["number", "letter", "sign", "relation", "word", "stop", "odd"]


@dataclass(frozen=True)
class Token:
    kind: Kind
    text: str
    spaced: bool = False  # a space comes before it
    vague: bool = False  # it may mean something else, so a mismatch beside it proves nothing


SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
SIGNS = str.maketrans("−–—‐×·⋅∙✕⁄∕[]{}【】⩽⩾≦≧〈〉。χ", "----*****//()()()≤≥≤≥<>;x")
LABEL = re.compile(
    r"^\s*(?:step\s*\d+\s*[:.)]|第.{1,2}步[:,]?|\d{1,2}(?:[.)]\s|、)(?!\s*[*/=+])|\(\d\)\s+(?=[\w(])|[•*]\s)",
    re.I,
)
REWRITES = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in [
        (r"\\[dt]?frac\(([^()]{1,40})\)\(([^()]{1,40})\)", r"((\1)/(\2))"),
        (r"\\times|\\cdot", "*"),
        (r"\\div", "÷"),
        (r"\\?sqrt", "√"),
        (r"\\left|\\right|\\[()]|\\(?=[%$])", ""),
        (r"\\?\bpi\b", "π"),
        (r"=>|->|[⇒→⟹∴∵✓✔]", ";"),
        (r"[△∆](?= ?=)", "Δ"),
        (r"(?<=(?<![a-z])[a-z])(?: is (?:less|smaller) than | ?小于)(?=-?\d)", " < "),
        (r"(?<=(?<![a-z])[a-z])(?: is (?:greater|bigger|more) than | ?大于)(?=-?\d)", " > "),
        (r"<=|\\leq?\b", "≤"),
        (r">=|\\geq?\b", "≥"),
        (r"~=|=~|约等于|\\approx", "≈"),
        (r"==|\bequals\b|\bis equal to\b|(?<!不)等于", "="),
        (r"\*\*", "^"),
        (r"\+/-", "±"),
        (r"\bplus\b|加上?(?=\d)", "+"),
        (r"\bminus\b|减去?(?=\d)", "-"),
        (r"\b(?:times|multiplied by)(?= [$(]?[\d.])|乘以?(?=\d)", "*"),
        (r"\bdivided by\b|除以", "÷"),
        (r"(?<=\d) ?per ?cent\b", "%"),
        (r"(%|/\d{1,3}) of (?=\$?\d)", r"\1 * "),
        (r"(\d%? ?[+*x÷] ?\$?[\d.]{1,12}%?) is (?=\$?[\d.]+(?:$|[,;]| (?!more|less|fewer|\*)))", r"\1 = "),
        (r"(?<=\d)(?:st|nd|rds?|ths?)\b", " nth"),
        (r"(?:\.{3,6}|\*{3,6}|余|\bremainder(?: of)?|(?<=[\d ])r) ?(?=\d)", " ⋯"),
        (r"(?<=[a-z])['’][a-z]{1,2}\b", ""),
        (r"(?<=[\da-z])-(?=[a-z]{3})", " "),  # a 65-minute concert
        (r"(?<=[^\W\d_]{2})\^[23](?!\d)(?<=[cdkm]m..)", ""),  # cm²
        # "x = 2 or 3" gives x twice.
        (r"\b([a-z]) ?= ?(-?[\d./]+)(?: ?or ?| and |或|, )(-?[\d./]+)[ .;]*$", r"\1 = \2 or \1 = \3"),
    ]
]
PATTERN = re.compile(
    r"""(?P<number>\d+[ 又]\d{1,2}/\d{1,3}(?![\d.]\d|\d)
          | \d{1,3}(?:(?:,\d{3})+|(?:\ \d{3})+)(?![\d/])(?:\.\d+)? | \d+(?:\.\d+)? | (?<![a-z])\.\d+)
      | (?P<letter>[a-zα-ορ-ωΔ](?:_\d|\d(?![\d.,]\d|\d)(?<![\d)]..)(?=\ ?[-+=]))?(?![a-z]))
      | (?P<word>[a-z]+|[\u4e00-\u9fff]+|[$€£¥¢°])
      | (?P<sign>[-+*/÷^()%√π±⋯]) | (?P<relation>[=≈<>≤≥])
      | (?P<stop>[,;:.?"'“”‘’#`]|(?<!\d)!) | (?P<odd>\S)""",
    re.I | re.X | re.A,
)
SHORT_WORDS = re.compile(
    "a[mnst]|b[ey]|[dgnst]o|[hmw]e|i[fnst]|o[fnr]|my|up|us|[ap]m|and|the|are|day|bag|car|cat"
)
FUNCTIONS = re.compile("sin|cos|tan|log|lg|ln|exp|abs|mod|gcd|lcm|max|min(?=$)(?<!min)")
# Words that change the number beside them.
SCALING = re.compile(
    "(?:half|twice|double|triple|dozen|hundred|thousand|[mb]illion|squared|cubed|root|[ap]m|k)s?$|.*[万亿倍折半]",
    re.I,
)


def normalise(text: str) -> str:
    """One spelling for each sign."""
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda power: "^" + power[0].translate(SUPERSCRIPTS), text)
    text = re.sub("(?=[₀-₉])", "_", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", re.sub("[①-⑳]", ";", text)))
    text = LABEL.sub("", unicodedata.normalize("NFKC", text))
    text = " ".join(text.replace("、", ", ").translate(SIGNS).replace("\u200b", "").split())
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    return text


def tokenize(text: str, letters: frozenset[str] = frozenset()) -> list[Token]:
    """``letters`` are the unknowns in use, which tell the product "ab" from a word."""
    text = normalise(text)
    raw = [
        Token(match.lastgroup, match[0], text[match.start() - 1 : match.start()] == " ")  # type: ignore[arg-type]
        for match in PATTERN.finditer(text)
    ]
    edge = Token("stop", "", spaced=True)
    padded = [edge, *raw, edge, edge]
    tokens: list[Token] = []
    for index in range(len(raw)):
        before, token, after, then = padded[index : index + 4]
        tokens += _in_context(before, token, after, then, letters)
    return tokens


def letters_in(text: str) -> frozenset[str]:
    return frozenset(t.text for line in text.splitlines() for t in tokenize(line) if t.kind == "letter")


def _in_context(
    before: Token, token: Token, after: Token, then: Token, letters: frozenset[str]
) -> list[Token]:
    text = token.text
    if token.kind == "letter":
        return [_letter(before, token, after, then)]
    if token.kind == "word":
        glued = before.kind == "number" and not token.spaced and len(text) == 2 and not unit(text)
        product = len(text) <= 3 and text.isascii() and text.islower() and (glued or set(text) <= letters)
        if product and not SHORT_WORDS.fullmatch(text):
            return [Token("letter", letter) for letter in text]
        if FUNCTIONS.fullmatch(text):
            return [replace(token, kind="odd")]
        return [replace(token, vague=bool(SCALING.match(text)))]
    if before.kind == after.kind == "number" and not token.spaced and not after.spaced:
        if text == ":":  # a ratio, or a time of day
            return [Token("sign", "÷", vague=True)]
        if text in ",.":  # a decimal comma, a list or a date
            return [replace(token, vague=True)]
    return [token]


def _letter(before: Token, token: Token, after: Token, then: Token) -> Token:
    """A lone letter is an unknown, a times sign, a unit or an English word."""
    text = token.text
    if text in "xX" and (before.kind in ("number", "word") or before.text in (")", "%")):
        negative = after.text == "-" and token.spaced and after.spaced and not then.spaced
        bracket = after.text == "(" and (token.spaced or then.kind == "number") and before.kind != "word"
        if after.kind == "number" or after.text in ("$", "£", "€", "¥") or negative or bracket:
            return replace(token, kind="sign", text="*", vague=bracket)
    if text in "fgh" and after.text == "(" and not after.spaced:
        return replace(token, kind="odd")
    if before.kind == "number" and token.spaced and after.kind == "relation" and not unit(text):
        token = replace(token, vague=True)  # "divide by 2 x = 7"
    english = text in "aAI" and after.kind in ("word", "number") and after.spaced and token.spaced
    measure = unit(text) and (
        (before.kind == "number" and token.spaced) or (before.text == "/" and text in "hs")
    )
    return (
        replace(token, kind="word")
        if measure or (english and before.kind not in ("sign", "relation"))
        else token
    )
