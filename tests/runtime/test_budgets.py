import base64
from itertools import pairwise
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.core.tokens import tokens_of
from promptboard.testing import ScriptedModel

PNG = b"\x89PNG\r\n\x1a\n" + b"0" * 20
EXTRAS = [pb.Section("style", "word " * 80, priority=2), pb.Section("trivia", "fact " * 80, priority=1)]


@pb.prompt(sections=EXTRAS, max_tokens=50, model=ScriptedModel("Fine. " * 10))
def chat(text: str, history: pb.History | None = None) -> str:
    """Help."""


@pytest.mark.parametrize(("budget", "left_out"), [(400, ()), (250, ("trivia",)), (100, ("trivia", "style"))])
def test_optional_sections_go_by_priority_and_the_result_says_so(budget, left_out):
    result = chat.replace(budget=budget).run("Hi")
    assert result.left_out == chat.replace(budget=budget).render("Hi").left_out == left_out
    assert ("fact" in result.messages[0].content) == ("trivia" not in left_out)


def test_what_cannot_fit_is_an_error_before_the_call():
    model = ScriptedModel("x")
    with pytest.raises(pb.PromptboardError, match=r"budget of 100: task \d+, \(input\) 2\d\d") as caught:
        chat.replace(budget=100, model=model, fallback=lambda: "x")("字" * 200)
    assert (caught.value.code, model.requests) == ("OVER_BUDGET", [])


def test_budget_limits_the_reply_too():
    model = ScriptedModel("x")
    chat.replace(budget=400, max_tokens=None, model=model)("Hi")
    (request,) = model.requests
    assert 100 <= request.settings["max_tokens"] <= 400 - sum(map(tokens_of, request.messages))


@pytest.mark.parametrize("name", ["max_completion_tokens", "max_output_tokens"])
def test_limit_under_a_providers_own_name_is_kept_and_counted(name):
    model = ScriptedModel("x")
    limited = chat.replace(budget=400, max_tokens=None, settings={name: 300}, model=model)
    assert limited.run("Hi").left_out == ("trivia", "style")
    assert model.requests[0].settings == {name: 300}


@pytest.mark.parametrize("thinking", [1024, 8000])
def test_reply_has_room_beyond_its_thinking(thinking):
    model, settings = ScriptedModel("x"), {"thinking": {"type": "enabled", "budget_tokens": thinking}}
    thinker = chat.replace(max_tokens=None, settings=settings, model=model)
    thinker.replace(budget=2 * thinking)("Hi")
    assert thinking < model.requests[0].settings["max_tokens"] < 2 * thinking
    with pytest.raises(pb.PromptboardError, match="over its budget"):
        thinker.replace(budget=thinking)("Hi")


def test_output_schema_counts_towards_the_budget():
    @pb.prompt(budget=100, model=ScriptedModel("[1]"))
    def numbers(text: str) -> list[int]:
        """List the numbers."""

    with pytest.raises(pb.PromptboardError, match=r"\(output schema\) \d\d"):
        numbers("字" * 200)


def test_old_history_goes_in_blocks_so_that_the_prefix_mostly_holds():
    model, history = ScriptedModel("Fine. " * 10), pb.History()
    short = chat.without("style", "trivia").replace(budget=1000, model=model)
    results = [short.run(f"Question number {n}", history) for n in range(100)]
    sent = [request.messages for request in model.requests]
    assert all(sum(map(tokens_of, messages)) <= 950 and messages[1].role == "user" for messages in sent)
    assert sum(new[: len(old)] != old for old, new in pairwise(sent)) <= 15
    assert len(history) == 200 and "messages of the history" in results[-1].left_out[0]


def test_requests_of_two_users_are_the_same_bytes_up_to_the_boundary(server):
    @pb.prompt(model="openai:m")
    def greet(user: str, text: str) -> str:
        """Help {{ user }}.

        # Rules
        Be brief.
        """

    greet("Ann", "a"), greet("Bob", "b")
    end = server.raw[0].index(b"Be brief.") + 9
    assert server.raw[0][:end] == server.raw[1][:end] and b"Ann" in server.raw[0][end:]


@pb.prompt
def describe(photos: list[pb.Image], note: str) -> str:
    """Describe."""


def test_images_travel_in_the_user_turn_and_come_from_a_sheets_paths():
    Path("data").mkdir()
    Path("data/a.png").write_bytes(PNG)
    Path("data/c.csv").write_text("photos,note,expected\na.png|https://example.com/b.png,hi,ok")
    model = ScriptedModel("ok")
    pb.Suite(describe, "data/c.csv").run(model=model)
    turn = model.requests[0].messages[-1]
    assert '["(image 1)", "(image 2)"]' in turn.content
    assert [each.url[:22] for each in turn.images] == ["data:image/png;base64,", "https://example.com/b."]


def test_an_image_in_a_url_has_the_same_limit_as_its_bytes():
    def url(size):
        return "data:image/png;base64," + base64.b64encode(PNG.ljust(size)).decode()

    assert repr(pb.Image(url(20_000_000))) == repr(pb.Image(PNG.ljust(20_000_000)))
    text = "a" * 20_000_001
    for source in (
        url(20_000_001),
        f"data:image/png,{text}",
        f"data:image/{text};base64,",
        f"https://{text}",
    ):
        with pytest.raises(pb.errors.ArgumentError, match="at most 20 MB"):
            pb.Image(source)


@pytest.mark.parametrize("source", ["a.png", b"not an image", Path("missing.png")])
def test_text_is_no_path_and_other_bytes_are_no_image(source):
    Path("a.png").write_bytes(PNG)
    with pytest.raises(pb.errors.ArgumentError):
        pb.Image(source)
