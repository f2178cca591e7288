"""Definitions that a Python version, or a revision, can affect. The locks beside it hold this source."""

import enum
import functools
import textwrap
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple, NotRequired, Optional, TypedDict, Union

from pydantic import BaseModel, Field, field_validator, with_config
from typing_extensions import TypeAliasType

import promptboard as pb

# ruff: noqa: UP007, UP045, W293, W191, E101
# fmt: off
prompt = functools.partial(pb.prompt, model="openai:small")
LIMIT, BANNED, HEART, WORDS = 500, ("spam", "scam"), "❤😀", {"b", "a"}
OF_UNICODE_15 = "🩷"


def tidy(text):
    return text.strip()


def brief(output):
    words = [tidy(word) for word in output.split() if word not in BANNED]
    return len(words) < LIMIT and all(tidy(each) != HEART for each in words)


def lengths(text):
    def measure(word: Annotated[str, LIMIT]) -> int:
        return len(word)

    sizes = {word: measure(word) for word in sorted(WORDS)}
    note = """
　　
    """
    return f"{sizes!r:>{LIMIT // 100}} {[tidy(e) for e in BANNED]} {note} {LIMIT}"
    # A comment at the end belongs to the source.


def search(query: Annotated[str, "What to look for"], limit: Optional[int] = None) -> list[str]:
    """Search the catalogue.

    Args:
        limit: How many
            results to give.

    Example:
        search("tea")
    """
    return [tidy(each) for each in BANNED][: limit or LIMIT]


class Stock:
    """Count the stock."""

    def __call__(self, item: str) -> int:
        return LIMIT


class Size(enum.StrEnum):
    """A size.

    As on the label.
    """

    small = "small"
    large = "large"


class Point(NamedTuple):
    x: int
    y: int = 0


@dataclass
class Parcel:
    size: Size
    at: Optional[Point] = None
    tags: list[str] = field(default_factory=list)


Price = TypeAliasType("Price", Annotated[Decimal, Field(gt=0, description="In yuan")])


class Offer(BaseModel):
    """An offer.

    	Indented with a tab.
    """

    parcel: Optional[Parcel] = None
    price: Union[Price, Literal["free"], None] = None
    until: date | None = None

    @field_validator("until")
    @classmethod
    def known(cls, value):
        return value if [each for each in BANNED if tidy(each)] and LIMIT else None


class Bare(TypedDict):
    title: NotRequired[str]


class Book(TypedDict):
    """A book."""

    title: NotRequired[Annotated[str, "As on the cover"]]


@with_config(extra="forbid")
class Closed(TypedDict, total=False):
    title: str


class Poem(BaseModel):
    """一首诗。

    　　标题照抄。
    　　不要翻译。
    """

    title: str = ""


class Order(BaseModel):
    items: list[str]


class Rush(Order):
    hours: int = 2


class Cart(BaseModel):
    order: Order


def recite(title: str) -> str:
    """背一首诗。

    　　先说标题。
    　　再说正文。
    """
    return title


def find(text):
    return []


@prompt()
def plain(text: str) -> str:
    """Answer.

    # Rules
    - Be brief.
        - Very brief.
    	- After a tab.
    　　全角空格，但不是每一行。
    """


@prompt()
def tabs(text: str) -> str:
	"""Answer.

	# Rules
		Indented.
	Not	indented.
	"""


@prompt(check=brief)
def checked(text: str) -> str:
    """Answer."""


@prompt(sections=[pb.Section("lengths", lengths), pb.Section("size", lambda text: f"{len(text)}"), pb.Section(
    "banned", lambda: ", ".join([tidy(each) for each in BANNED]) + HEART), pb.Section(
    "limit", functools.partial(lambda text, n: f"{n} {LIMIT}", n=3)), pb.context.reminders(lengths)])
def sectioned(text: str) -> str:
    """Answer."""


@prompt(tools=[search, pb.Tool(Stock(), name="stock"), checked])
def agent(text: str) -> str:
    """Answer."""


@prompt(sections=[pb.Section("echo", textwrap.dedent)])
def standard(text: str) -> str:
    """Answer."""


@prompt(check=lambda output: OF_UNICODE_15 not in output)
def recent_emoji(text: str) -> str:
    """Answer."""


@prompt()
def names_described(text: str, book: Optional[Book] = None) -> str:
    """Answer about {{ book }}."""


@prompt()
def typed(text: str, size: Size = Size.small, at: Union[Point, int, None] = None) -> Offer:
    """Answer."""


@prompt()
def bare_dict(text: str) -> Bare:
    """Answer."""


@prompt()
def takes_described(text: str, books: Optional[list[Book]] = None, poem: Optional[Poem] = None) -> str:
    """Answer."""


@prompt()
def described_dict(text: str) -> Book:
    """Answer."""


@prompt()
def closed_dict(text: str) -> Closed:
    """Answer."""


@prompt()
def wide(text: str) -> str:
    """回答问题。

    　　第一段。
    　　第二段。
    """


@prompt()
def wide_class(text: str) -> Poem:
    """回答问题。"""


@prompt(tools=[recite])
def wide_tool(text: str) -> str:
    """回答问题。"""


@prompt()
def own_lines(text: str, vip: bool = True) -> str:
    """Answer.
    {% if vip %}
    Be quick.
    {% endif %}
    Be kind{% if vip %} and warm{% endif -%}
    .
    Sign{% if vip %} by name{% endif %}
    """


@prompt()
def joined(text: str, vip: bool = True) -> str:
    """Be kind{% if vip %} and warm{% endif %}
    Be brief.
    """


@prompt()
def dict_key(text: str, order: dict = {"items": ["tea"]}) -> str:  # noqa: B006
    """They bought {{ order.items }}."""


@prompt()
def model_field(text: str, order: Order = Order(items=["tea"]), more: dict = {"a": 1}) -> str:  # noqa: B006, B008
    """They bought {{ order.items }} and {% for key, value in more.items() %}{{ key }}{% endfor %}."""


@prompt()
def takes_cart(text: str, cart: Cart) -> str:
    """Answer."""


@prompt(sections=[pb.context.references(find)])
def cited(text: str) -> str:
    """Answer."""


@prompt(tools=[joined])
def calls_joined(text: str) -> str:
    """Answer."""


def pipeline(text: str) -> str:
    return " ".join([plain(tidy(each)) for each in text.split()][:LIMIT])


def joining_pipeline(text: str) -> str:
    return joined(text)


def fine(output):
    return bool([tidy(each) for each in BANNED]) and LIMIT > 0


def judged(output):
    return bool(joined(output))


def suite(target, metric=fine, **more):
    return pb.Suite(target, [{"text": "Hi", **more}], metrics=[metric], gates={metric.__name__: 1})


SUITES = {
    **{
        each.__name__: suite(each)
        for each in (
            plain, tabs, checked, sectioned, agent, standard, typed, bare_dict, takes_described,
            described_dict, closed_dict, wide, wide_class, wide_tool, own_lines, joined, dict_key,
            model_field, cited, calls_joined, pipeline, joining_pipeline, recent_emoji, names_described,
        )
    },
    "base_class": suite(takes_cart, cart=Cart(order=Order(items=[]))),
    "subclass": suite(takes_cart, cart=Cart(order=Rush(items=[]))),
    "judged": suite(plain, judged),
}
globals().update({f"{name}_suite": each for name, each in SUITES.items()})
