"""Hypothesis strategies for JSON data and for a typed output."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from hypothesis import settings
from hypothesis import strategies as st
from pydantic import BaseModel

from promptboard.prompts.contracts.output import Output

few = settings(max_examples=40)


class Line(BaseModel):
    kind: Literal["sale", "refund"]
    count: int
    note: str


@dataclass
class Order:
    paid: bool
    day: date | None
    lines: list[Line]


ORDER = Output("order", Order)
KEYS = st.sampled_from(["paid", "day", "lines", "kind", "count", "note", "value", "order", "files"])
WORDS = st.sampled_from(["", "是", "1,5", "1e999", "01/02/2026", "[1,", '{"a": 1}', "a|b", "Sale", "AA=="])
texts = st.text(max_size=12)
data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)
lines = st.builds(Line, count=st.integers(), note=texts)
orders = st.builds(Order, day=st.none() | st.dates(date(1000, 1, 1)), lines=st.lists(lines, max_size=2))
