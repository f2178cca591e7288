"""Writes random typed values in the ways that models do, to see that the reader never gives another value."""

import json
import random
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Literal

from pydantic import BaseModel

from promptboard.errors import OutputError
from promptboard.prompts.contracts.output import Output


class Book(BaseModel):
    title: str | None = None
    first_year: int | None = None
    tags: list[str] = []


class Ask(BaseModel):
    request: int


@dataclass
class Line:
    price: Decimal
    note: str
    paid: bool


class Order(BaseModel):
    lines: list[Line]
    weights: list[float] = []


Label = Literal["good", "not_good", "好评", "差评", "A", "A-"]
WORDS = [
    "Dune",
    "it's",
    "Tom's hat",
    "苹果",
    "香蕉",
    "a, b",
    "甲，乙",
    "key: value",
    "02134",
    "1.10",
    "−5",
    "[1]",
]
WORDS += [
    "{x}",
    '"hi"',
    "“好”",
    "'so'",
    "null",
    "true",
    "</think>",
    "```",
    "\nnext line",
    "\tcell",
    "x = 2",
    "50%",
]
WORDS += ['{"a": 1}', "// no", "#1", "http://a.b/c", "dogs'", '5"', "、", "Answer: 7"]
LATEX = [r"$\frac{1}{2} \times \beta$", r"\theta \neq \rho", r"\(\nu \to \tau\)", r"\sqrt{2}", r"\text{kg}"]
LATEX += [
    r"\left(x\right)",
    r"$\tan x \ne 0$",
    r"\begin{cases} a \\ b \end{cases}",
    r"C:\Users\new",
    r"\d+\b",
]
OPENINGS = [
    "",
    "",
    "Sure! Here it is:\n",
    "好的，结果如下：\n",
    "I read the text [1] twice.\n\n",
    "Answer: ",
    "答案：",
]
ENDINGS = ["", "", "\nHope that helps!", "\n\n希望对你有帮助。", "\nSee [2] for more.", "\nConfidence:\n95"]


def text(rng):
    return (
        rng.choice([" ", " ", ""]).join(rng.choices(WORDS, k=rng.randint(1, 3)))
        if rng.random() < 0.8
        else formula(rng)
    )


def formula(rng):
    return rng.choice([" ", "\n"]).join(rng.choices([*LATEX, "so", "Step 2"], k=rng.randint(1, 2)))


def integer(rng):
    return rng.choice([1, 1, -1]) * rng.choice(
        [rng.randrange(100), rng.randrange(10**7), 1000 * rng.randrange(999)]
    )


def decimal(rng):
    return Decimal(f"{integer(rng)}.{rng.randrange(10 ** rng.choice([1, 2, 19]))}")


def several(rng, make):
    return [make(rng) for _ in range(rng.randrange(4))]


def book(rng):
    return Book(title=text(rng), first_year=rng.choice([None, integer(rng)]), tags=several(rng, text))


def line(rng):
    return Line(decimal(rng), text(rng), rng.random() < 0.5)


MAKERS = {
    int: integer,
    Decimal: decimal,
    float: lambda rng: integer(rng) / 4,
    bool: lambda rng: rng.random() < 0.5,
    Label: lambda rng: rng.choice(Label.__args__),
    int | None: lambda rng: rng.choice([None, integer(rng)]),
    list[str]: lambda rng: several(rng, text),
    list[int]: lambda rng: several(rng, integer),
    dict[str, str]: lambda rng: {"a": text(rng), "名字": text(rng)},
    Book: book,
    Book | Ask: lambda rng: rng.choice([book(rng), Ask(request=integer(rng))]),
    Order: lambda rng: Order(lines=several(rng, line), weights=several(rng, lambda rng: integer(rng) / 4)),
}


class Writer:
    """One reply's habits. It writes nothing that is also the proper JSON of another value."""

    def __init__(self, rng):
        self.rng = rng
        self.comma = rng.choice([", ", ", ", ",", ",\n  ", "，"])
        self.colon = rng.choice([": ", ": ", ":", "："])
        self.quotes = rng.choice(['""', '""', '""', "''", "“”"])
        self.key_case = rng.choice([str, str, str.title, str.upper, lambda key: key.title().replace("_", "")])
        self.escapes_quotes, self.escapes_backslashes = rng.random() < 0.6, rng.random() < 0.5
        self.groups_digits, self.is_python, self.has_trailing_comma = (rng.random() < 0.2 for _ in range(3))

    def value(self, value, in_list=False):
        if isinstance(value, BaseModel | Line):
            return self.pairs({self.key_case(key): each for key, each in vars(value).items()})
        if isinstance(value, dict):
            return self.pairs(value)
        if isinstance(value, list):
            return f"[{self.join([self.value(each, True) for each in value])}]"
        if isinstance(value, str):
            return self.string(value)
        if value is None or isinstance(value, bool):
            return str(value) if self.is_python else json.dumps(value)
        written = str(value)
        # Alone or with bare commas, [1,200] is JSON for two items.
        if self.groups_digits and (not in_list or abs(value) % 1000 < 100 < 1000 <= abs(value) < 10**6):
            written = f"{value:,}"
        return written.replace("-", "−") if self.rng.random() < 0.2 else written

    def pairs(self, pairs):
        fields = [self.string(key) + self.colon + self.value(each) for key, each in pairs.items()]
        return f"{{{self.join(fields)}}}"

    def join(self, items):
        return self.comma.join(items) + ("," if items and self.has_trailing_comma else "")

    def string(self, value):
        opening, closing = self.quotes
        if value in ("02134", "1.10") and self.rng.random() < 0.5:
            return value
        if self.escapes_backslashes:
            value = value.replace("\\", "\\\\")
        value = value.replace("\n", "\\n").replace("\t", "\\t")
        if self.escapes_quotes and closing in "\"'":
            value = value.replace(closing, "\\" + closing)
        return opening + value + closing

    def answer(self, value):
        if isinstance(value, BaseModel | dict | list):
            written = self.value(value)
            return self.rng.choice([written, f"\n```json\n{written}\n```"])
        written = value if isinstance(value, str) else self.value(value)
        wrapped = self.pairs({"value": value})
        return self.rng.choice(
            [written, written, f"**{written}**", f"【{written}】", f"{written}。", wrapped]
        )


def write_reply(rng, value, other):
    """``other`` is another value of the type, for a draft or an example."""
    writer = Writer(rng)
    answer, draft = writer.answer(value), writer.answer(other)
    opening, ending = rng.choice(OPENINGS), rng.choice(ENDINGS)
    # An unclosed quotation of the closing tag can't be told from the end of the reasoning.
    thought = draft.replace("</think>", "")
    return rng.choice(
        [
            answer,
            opening + answer + ending,
            opening + answer + ending,
            f"<think>Maybe {thought}</think>\n{opening}{answer}",
            f"<THINKING>\n{thought}\n</THINKING>{answer}{ending}",
            f"For example:\n{draft}\n\nHere is mine:\n{answer}",
            f"{answer}\n\n例如：\n{draft}",
            f"{draft}\nFinal answer: {answer}{ending}",
            f"{draft}\nWait, that is wrong.\n{answer}",
            f"答案：{draft}\n不对，最终答案：{answer}",
        ]
    )


@cache
def output_for(hint):
    return Output("any", hint)


def trial(seed):
    """The reply, the value that it holds, and what was read, which is the error if it was turned down."""
    rng = random.Random(seed)
    hint, make = rng.choice(list(MAKERS.items()))
    value = make(rng)
    reply = write_reply(rng, value, make(rng))
    try:
        return reply, value, output_for(hint).parse(reply)
    except OutputError as error:
        return reply, value, error
