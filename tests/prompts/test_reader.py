"""A reply is read as the value that it holds, or is turned down. It is never read as another value."""

import json
from collections import Counter
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

import pytest
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

import promptboard as pb
from promptboard.prompts.contracts.output import Output
from tests.support.reply_writer import trial


class Book(BaseModel):
    title: str | None = None
    year: int | None = None


class Ask(BaseModel):
    request: Annotated[int, Field(le=9)]


class Note(BaseModel):
    text: str


class Price(BaseModel):
    amount: Decimal


class Shelf(BaseModel):
    books: list[Book] = []
    tags: list[str] = []


class Aliased(BaseModel):
    name: str | None = Field(None, validation_alias=AliasChoices("name", "full_name"))
    age: int | None = None


class Renaming(Book):
    @model_validator(mode="before")
    @classmethod
    def rename(cls, data):
        return {"title" if key == "name" else key: value for key, value in data.items()}


class Open(Book):
    model_config = ConfigDict(extra="allow")


class Weighed(BaseModel):
    grams: Annotated[int, BeforeValidator(lambda value: str(value).removesuffix(" g").replace(".", ""))]


class Sum(BaseModel):
    left: "Term | None"
    kind: Literal["sum"]


class Product(BaseModel):
    left: "Term | None"
    kind: Literal["product"]


Term = Annotated[Sum | Product, Field(discriminator="kind")]
Mood = Literal["好评", "差评", "good", "bad"]
DUNE = Book(title="Dune", year=1965)
DUNE_JSON, EMMA_JSON = DUNE.model_dump_json(), '{"title": "Emma", "year": 1815}'


def noted(written):
    return f'{{"text": {written}}}'


READ = {
    "backslashes": [
        (Note, noted(r'"$\frac{1}{2} \times \beta$"'), Note(text=r"$\frac{1}{2} \times \beta$")),
        (Note, noted(r'"$\nu \ne \rho$\nSo \sqrt{2}"'), Note(text="$\\nu \\ne \\rho$\nSo \\sqrt{2}")),
        (Note, noted(r'"\\text{a} \times 2"'), Note(text=r"\text{a} \times 2")),
        (Note, noted(r'"a\nb\tc\r\nnot\ne.g. it\text"'), Note(text="a\nb\tc\r\nnot\ne.g. it\text")),
        (Note, noted(r'"$5\nthen $6\nu = 1"'), Note(text="$5\nthen $6\nu = 1")),
        (Note, noted(r'"$$\nu = x\n$$"'), Note(text="$$\nu = x\n$$")),
        (Note, noted(r'"x\nsubset = 1\neq = 2\nless"'), Note(text="x\nsubset = 1\neq = 2\nless")),
        (Note, noted(r'"a\nb\tc $\frac{1}{2}$"'), Note(text="a\nb\tc $\\frac{1}{2}$")),
        (Note, noted(r'"\theta + \rho = \nu"'), Note(text=r"\theta + \rho = \nu")),
        (Note, noted(r'"one\fpage"'), Note(text="one\fpage")),
        (Note, noted(r'"\d+ in C:\Users"'), Note(text=r"\d+ in C:\Users")),
        (Note, noted(r'"\u5c0f \ud83d\ude00 \\frac\nx"'), Note(text="小 😀 \\frac\nx")),
    ],
    "keys": [
        (Book, '{"Title": "Dune", "Year": 1965}', DUNE),
        (Book, f'{{"title": "Book", "type": "object", "properties": {DUNE_JSON}}}', DUNE),
        (Book, '{"title": "Dune", "year": 1965, "why": "I know it"}', DUNE),
        (Shelf, '{"Books": [{"TITLE": "Dune", "year": "1965"}]}', Shelf(books=[DUNE])),
        (Book | Ask, '{"request": 5}', Ask(request=5)),
        (Book | Ask, '{"value": {"Request": "5", "why": "x"}}', Ask(request=5)),
        (Aliased, '{"full_name": "Al"}', Aliased(name="Al")),
        (Renaming, '{"name": "Dune"}', Renaming(title="Dune")),
        (Open, '{"Title": "Dune", "isbn": 1}', Open(title="Dune", isbn=1)),
        (Weighed, '{"Grams": "5 g"}', Weighed(grams=5)),
        (list[int] | list[str], '["1"]', ["1"]),
        (list[str] | list[float], "[1, 2]", [1.0, 2.0]),
        (Weighed, '{"grams": "1.000"}', Weighed(grams=1000)),
        (Open, '{"title": "a", "properties": {"title": "b"}}', Open(title="a", properties={"title": "b"})),
    ],
    "numbers": [
        (int, "−5", -5),
        (Book, '{"year": −5}', Book(year=-5)),
        (Book, '{"year": 1 200}', Book(year=1200)),
        (Book, '{"year": 1,200, "title": "a"}', Book(year=1200, title="a")),
        (list[float], "[105,000.00]", [105000.0]),
        (list[int], "[1,000, 2,500]", [1000, 2500]),
        (list[int], "[1,200,300]", [1, 200, 300]),
        (list[int], "[10,20,300, 400]", [10, 20, 300, 400]),
        (Price, '{"amount": 1.123456789012345678}', Price(amount=Decimal("1.123456789012345678"))),
        (list[Decimal], '{"value": [1.10]}', [Decimal("1.10")]),
        (dict[str, Any], '{"a": 02134, "b": [1.5, None]}', {"a": "02134", "b": [1.5, None]}),
        (int, "28人", 28),
        (int, "Here is the result:\n−5\nBye!", -5),
        (Book, f'{{"value": {DUNE_JSON}}}', DUNE),
        (int, "答案是28", 28),
        (int, "6 × 7 = 42, so the answer is 42.", 42),
        (int, r"We get \boxed{42}.", 42),
    ],
    "text as written": [
        (Note, noted("02134"), Note(text="02134")),
        (Note, noted("1.10"), Note(text="1.10")),
        (Note, noted('"""x = ""\ny = 2"""'), Note(text='x = ""\ny = 2')),
        (Note, noted('"He said "no", then left"'), Note(text='He said "no", then left')),
        (Note, "{“text”：“他说“好”了”}", Note(text="他说“好”了")),
        (Book, '{"Title": "None"}', Book(title="None")),
        (Book, '{\n  title: "Dune", // its name\n  "year": 1965 // its year\n}', DUNE),
        (list[str], '["苹果"，"香蕉"]', ["苹果", "香蕉"]),
        (list[str], "['it's fine', 'Tom's hat']", ["it's fine", "Tom's hat"]),
        (
            str | None,
            'Set it to {"result": "ok"} in the config.',
            'Set it to {"result": "ok"} in the config.',
        ),
        (str | None, '"Paris" or "Rome"', '"Paris" or "Rome"'),
        (str | None, "1.10", "1.10"),
        (str | None, '```json\n{"value": "Paris"}\n```', "Paris"),
        (str | Book, f"Here it is:\n{DUNE_JSON}", DUNE),
    ],
    "several candidates": [
        (bool, "No.\nFinal answer: yes", True),
        (int, "Answer: 42\nConfidence:\n95", 42),
        (int, "**Answer:** 42\nConfidence: 95", 42),
        (int, "42\nIt is 6 times 7.", 42),
        (Mood, "Sentiment:\ngood", "good"),
        (Book, f"For example:\n```json\n{EMMA_JSON}\n```\nYours is {DUNE_JSON}", DUNE),
        (Book, f"```json\n{EMMA_JSON}\n```\nFinal answer: {DUNE_JSON}", DUNE),
        (Book, f"Let me see. <thinking>{EMMA_JSON}</thinking>\n<answer>{DUNE_JSON}</answer>", DUNE),
        (Book, f'You asked for {{"title": string}}. See [1].\n{DUNE_JSON}', DUNE),
        (Book, f"Here is an example of the output:\n{DUNE_JSON}", DUNE),
        (Book, f"The format is {EMMA_JSON}.\nMy answer: {DUNE_JSON}", DUNE),
        (list[int], "The primes are [2, 3, 5], as [1] shows.", [2, 3, 5]),
    ],
    "reasoning": [
        (str, 'Close it with "</think>" and go on.', 'Close it with "</think>" and go on.'),
        (str, "用</think>结束。", "用</think>结束。"),
        (str, "<THINK>x</THINK>Hi", "Hi"),
        (str, '<think>Not "</think>" yet.</think><think>y</think>Hi', "Hi"),
        (Note, 'Here: {"text": "a </think> b"}', Note(text="a </think> b")),
    ],
    "labels": [
        (Mood, "【好评】", "好评"),
        (Mood, "答案：差评。", "差评"),
        (Mood, "The tone of the review is good.", "good"),
        (Mood, "这句话的情感是好评。", "好评"),
        (Literal["a", "b"] | str, '{"value": "A"}', "A"),
        (Literal["m", "M", 1, "1"], '"1"', "1"),
        (datetime, '```json\n"2026-03-02T14:30:00"\n```', datetime(2026, 3, 2, 14, 30)),
        (bool, "不正确", False),
        (date, "Answer: 2 March 2026", date(2026, 3, 2)),
    ],
}
TURNED_DOWN = [
    *(
        (int, each)
        for each in ["100 + 20", "3万", "28多", "5%", "(5)", "1\n200", "42\nWait, it should be 43."]
    ),
    *(
        (int, each)
        for each in ["41\nFinal answer: about 42", "It is forty.\nConfidence:\n95", "42\nSo it is 43."]
    ),
    (int, "Answer: 1\nAnswer: 2"),
    (float, "3，5"),
    (float, "1e-999"),
    (bool, "不错"),
    *((int, each) for each in [r"$-\boxed{3}$", r"\boxed{2}\sqrt{3}", "5 minutes"]),
    (Mood, "Unlikely: good"),
    (list[str], "Paris and Rome.\n\nReferences:\n[1]"),
    (list[int], "They are 5 and 7.\n[1]"),
    (list[int], "[1,200，3,400]"),
    (Book, f"Give me the text. I will reply like this:\n{EMMA_JSON}"),
    (Note, noted(r'"src\test\new.py"')),
    (Mood, "The text is not\ngood"),
    (date, "5 Marketing 2024"),
    (Book, '{"title": "Dune"}\n"year": 1965'),
    (list[str], '["a", "b"] + ["c"]'),
    (bool, "Incorrect. The correct answer is 1."),
    (bool, "不正确。答案是1。"),
    (int, "Score: 3\nThe student's final answer is \\boxed{12}."),
    (int, "3\n\nQuestion: What is 6+6?\nAnswer: 12"),
    (str | None, "null\n\nNo city is named."),
    (str | None, 'Here is the JSON:\n```json\n"Paris"\n```'),
    (list[int], "[255 128 100]"),
    (list[int], "Answer: [1][3]"),
    (list[int], "[1, 2, // ... and more\n]"),
    (Book, '{"title": "Dune", "year": null, "published": 1965}'),
    (Book, f"I found Dune, and not {EMMA_JSON}"),
    (list[str], '["a", "b", etc.]'),
    (Mood, "The wrong label is good."),
    (Mood, "这句话的情感不是好评"),
    (bool, "Yes\nActually, no."),
    (Literal["A", "B"], "A-"),
    (datetime, '{"value": 2024}'),
    (Note, noted(r'"C:\new\table"')),
    (Note, noted(r'"\bword\b"')),
    (Note, noted(r'"x \to 0"')),
    (Note, noted('"a" + "b"')),
    (Note, noted("string")),
    (Book, '{"year": 100 + 20}'),
    (Book, '{"year": true}'),
    (Book, '{"title": "Dune", "published": 1965}'),
    (Book, '{"title": "Dune", "Title": "Emma"}'),
    (Book, '{"title": "Dune", "title": "Emma"}'),
    (Book, '{"title": "Dune"}, "year": 1965}'),
    (Book, '{"title": null, "year": null, "book": "Dune"}'),
    (Book, json.dumps(Book.model_json_schema())),
    (Book, f"```json\n{EMMA_JSON}\n```\n{DUNE_JSON}"),
    (Book, f'{EMMA_JSON}\n{{"title": "Dune", "year": '),
    (Book, f'{EMMA_JSON}\n{{"title": "Dune", "year": "long ago"}}'),
    (Book, f"I can't tell. For example, {EMMA_JSON} would fit."),
    (Book, "Use {} if you don't know."),
    (Book | Ask, '{"request": 50}'),
    (Shelf, '{"books": [{"name": "Dune"}]}'),
    (Shelf, '{"tags": "a, b"}'),
    (list[str], "Paris and Rome [1]."),
    (list[int], "They are 5 and 7.\nSource: [1]"),
    (list[str], "- [ ] milk\n- [ ] eggs"),
    (list[str], '["a", "b", ...]'),
    (list[str], '["a" "b"]'),
    (list[str], '["苹果"和"香蕉"]'),
    (list[str], "[101,002]"),
    (list[str], "[not applicable]"),
    (list[int], "[1,200, 3,400]"),
    (str | None, '{"place": null}'),
]


@pytest.mark.parametrize(
    ("hint", "reply", "value"),
    [pytest.param(*row, id=f"{kind} {n}") for kind, rows in READ.items() for n, row in enumerate(rows)],
)
def test_reply_is_read_as_written(hint, reply, value):
    assert repr(Output("any", hint).parse(reply)) == repr(value)


@pytest.mark.parametrize(("hint", "reply"), TURNED_DOWN, ids=lambda each: str(each)[:30])
def test_reply_with_no_certain_value_is_turned_down(hint, reply):
    with pytest.raises(pb.errors.OutputError):
        Output("any", hint).parse(reply)


def test_random_values_are_read_right_or_turned_down():
    outcomes = Counter()
    for seed in range(3000):
        reply, value, read = trial(seed)
        assert isinstance(read, pb.errors.OutputError) or read == value, reply
        outcomes[read == value] += 1
    assert outcomes[True] > outcomes[False]


def test_deep_union_is_read():
    reply = '{"left": ' * 40 + "null" + ', "kind": "product"}' * 40
    assert Output("any", Term).parse(reply).left.left.kind == "product"
