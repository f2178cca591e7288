"""Which optional sections a budget drops, and how much counting that takes."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import promptboard as pb
from promptboard.runtime import budget
from promptboard.runtime.draft import make_draft
from promptboard.runtime.prompt import compiled_of

REPLY = 10
SECTION = st.tuples(
    st.text("ab 好", min_size=1, max_size=90).filter(str.strip), st.integers(0, 4), st.booleans()
)


def prompt_with(sections, tokens, **options):
    made = [pb.Section(f"s{n}", text, priority=rank, key=key) for n, (text, rank, key) in enumerate(sections)]

    @pb.prompt(sections=made, budget=tokens + REPLY, max_tokens=REPLY, **options)
    def ask(text: str) -> str:
        """Answer."""

    return compiled_of(ask)


@settings(max_examples=80)
@given(st.lists(SECTION, max_size=12), st.integers(80, 400))
def test_it_drops_what_dropping_one_at_a_time_would(sections, room):
    examples = {"examples": [({"text": "Hi " * 20}, "Hello")], "priorities": {"examples": 2}}
    compiled = prompt_with(sections, room, **examples)
    expected = draft = make_draft(compiled, {"text": "Hi"})
    for name in compiled.optional:
        if budget.total_tokens(compiled, expected) > room:
            expected = replace(
                expected,
                parts=[each for each in expected.parts if each.name != name],
                examples=() if name == "examples" else expected.examples,
                left_out=(*expected.left_out, name),
            )
    assert budget.fit_to_budget(compiled, draft) == expected


@pytest.mark.parametrize("key", [False, True])
def test_each_section_is_counted_only_a_few_times(monkeypatch, key):
    compiled = prompt_with([("A fact. " * 9, n, key) for n in range(500)], 200)
    counted, estimate = [], budget.estimate_tokens
    monkeypatch.setattr(budget, "estimate_tokens", lambda text: counted.append(text) or estimate(text))
    fitted = budget.fit_to_budget(compiled, make_draft(compiled, {"text": "Hi"}))
    assert len(fitted.left_out) > 480 and len(counted) < 5 * 500
