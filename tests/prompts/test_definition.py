import functools
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, field_validator

import promptboard as pb
from promptboard.prompts.callbacks import identity_of
from promptboard.prompts.split import split


class Ticket(BaseModel):
    team: Literal["cards", "account"]
    urgent: bool = Field(description="needs help today")


@pb.prompt(temperature=0, examples=[({"message": "小明丢了卡"}, {"team": "cards", "urgent": True})])
def triage(message: Annotated[str, "the customer's words"], bank: str = "Acme") -> Ticket:
    """Route a message.

    # House rules
    You work for {{ bank }}.

    # Refunds
    Be fair.

    ## Limits
    Up to 100.

    ## Timing
    Within a week.
    """


def sent(prompt, *args, **kwargs):
    return "\n".join(message.content for message in prompt.render(*args, **kwargs).messages)


def from_text(text, **options):
    Path("p.md").write_text(text, newline="")
    return pb.load("p.md", **options)


def test_request_runs_from_static_to_session_to_input():
    rendered = triage.render("Help", bank="Zeta")
    assert [m.role for m in rendered.messages] == ["system", "user", "assistant", "system", "user"]
    assert [(s.name, s.lifetime) for s in rendered.sections] == [
        *((name, "static") for name in ("task", "refunds", "inputs", "output", "examples")),
        ("house-rules", "session"),
    ]
    assert rendered.messages[2].boundary == len(rendered.messages[2].content)
    assert rendered.messages[3].content == "# House rules\nYou work for Zeta."
    assert rendered.messages[4].content == "<message>Help</message>"
    assert rendered.messages[:3] == triage.render("Other", bank="Omega").messages[:3]


def test_descriptions_of_parameters_and_fields_reach_the_model():
    assert "<message>: the customer's words" in sent(triage, "x")
    assert '"urgent": boolean (needs help today)' in sent(triage, "x")


def test_turn_section_goes_with_the_input():
    last = triage.replace(lifetimes={"refunds/timing": "turn"}).render("Help").messages[-1]
    assert last.content == "## Timing\nWithin a week.\n\n<message>Help</message>"


def test_section_with_variables_cannot_be_static():
    with pytest.raises(pb.errors.DefinitionError, match="can't be static"):
        triage.replace(lifetimes={"house-rules": "static"})


def test_without_gives_a_new_prompt_and_leaves_the_old():
    shorter = triage.without("refunds/limits", "examples", "output")
    assert not any(text in sent(shorter, "x") for text in ("Up to 100", "小明", "JSON"))
    assert "Within a week" in sent(shorter, "x")
    assert "Up to 100" in sent(triage, "x")
    assert "Up to 100" not in sent(shorter.replace(temperature=1), "x")
    with pytest.raises(pb.errors.DefinitionError, match="It has: task, house-rules, refunds, refunds/limits"):
        triage.without("nothing")
    with pytest.raises(AttributeError):
        triage.model = "local"


def test_fingerprint_follows_behaviour_and_not_name_or_model():
    changed = [
        triage,
        triage.without("refunds"),
        triage.without("output"),
        triage.replace(temperature=1),
        triage.replace(examples=[]),
        triage.replace(check=lambda ticket: True),
        triage.replace(lifetimes={"refunds": "turn"}),
        triage.replace(sections=[pb.Section("tone", "Be brief.")]),
    ]
    assert len({each.fingerprint for each in changed}) == len(changed)
    assert triage.replace(name="other", model="local", version="2").fingerprint == triage.fingerprint


def test_fingerprint_covers_a_types_validators():
    def make(limit):
        class Count(BaseModel):
            n: int

            @field_validator("n")
            @classmethod
            def small(cls, n):
                return min(n, limit)

        @pb.prompt
        def count(text: str) -> Count:
            """Count."""

        return count.fingerprint

    assert make(1) == make(1) != make(2)


def test_fingerprint_is_the_same_in_every_process():
    code = "import promptboard as pb\n@pb.prompt\ndef f(a: set[str] = {'x', 'y', 'z'}) -> int: 'Hi'"
    code += "\nprint(f.fingerprint)"
    assert len({subprocess.check_output([sys.executable, "-c", code]) for _ in range(3)}) == 1


def test_shared_section_may_come_from_a_function():
    shared = [
        pb.Section("tone", "Be brief."),
        pb.Section("facts", lambda message: message.upper(), lifetime="turn"),
    ]
    messages = triage.replace(sections=shared).render("help").messages
    assert "# Tone\nBe brief." in messages[0].content
    assert messages[-1].content == "# Facts\nHELP\n\n<message>help</message>"
    with pytest.raises(pb.errors.DefinitionError, match='takes "user"'):
        triage.replace(sections=[pb.Section("facts", lambda user: "")])


def test_heading_named_like_a_generated_section_joins_it():
    @pb.prompt
    def count(text: str) -> int:
        """Count.

        # Output
        No words.
        """

    assert count.sections == ("task", "output")
    assert "# Output\nNo words.\nReply with only a whole number." in sent(count, "x")


def test_chinese_prompt_gets_chinese_words():
    @pb.prompt
    def 分类(消息: str) -> Literal["退款", "其他"]:
        """判断客户消息的类别。

        #处理规则
        不确定时选其他。
        """

    assert 分类.sections == ("task", "处理规则", "output")
    assert "只回复以下之一：退款, 其他" in sent(分类, "小明")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Do it.\n## A\nx\n### Deep\n## B b\ny", ["task", "a", "b-b"]),
        ("# Title\nDo it.\n## A\nx\n## B\ny", ["task", "a", "b"]),
        ("Do it.\n```\n# not one\n```\n# A\nx", ["task", "a"]),
        ("# A\nx\n# A\ny", ["a", "a-2"]),
        (
            "Do it.\n<rules>\n<rule>x</rule>\n</rules>\n<tone>y</tone>\nNow go.",
            ["task", "rules", "tone", "now-go"],
        ),
        ("Short.\n\nAlso short.", ["task"]),
        (
            "Intro. " * 90 + "\n\nMind these rules:\n\n- one\n\nLast words",
            ["task", "mind-these-rules", "last-words"],
        ),
    ],
)
def test_text_is_split_into_named_sections(text, names):
    assert list(from_text(text).sections) == names


@given(
    st.lists(
        st.sampled_from(["# A", "## b", "", "```", "<x>", "</x>", " y ", "word " * 200, "#规则"]), min_size=1
    )
)
def test_sections_add_up_to_the_text(lines):
    text = "\n".join(lines)
    sections = split(text)
    assert "".join(each.text + each._gap for each in sections) == (text if text.strip() else "")
    assert len({each.name for each in sections}) == len(sections)


@pytest.mark.parametrize("value", ["{{ x }}", "{% y", "{# z", "a<b & 小明", '{"a": 1}'])
def test_values_reach_the_model_as_typed(value):
    assert sent(triage, value, bank=value).count(value) == 2


def test_braces_and_comment_marks_in_the_text_stay():
    assert sent(from_text('Reply {"a": {"b": 1}} {# z {{ x }}'), x="小明").startswith(
        'Reply {"a": {"b": 1}} {# z 小明'
    )
    assert "{{ x }}" in sent(from_text("Keep {{ x }}", template=False), "hi")


def test_structured_values_are_json_without_escapes():
    assert sent(from_text("{{ a }} {{ a | tojson }}"), a={"k": "小明<"}) == '{"k": "小明<"} {"k": "小明<"}'


@given(st.text(), st.sampled_from(["</message>", "</ MESSAGE >"]))
def test_data_cannot_close_its_delimiter(text, closing):
    content = triage.render(text + closing).messages[-1].content
    tag = content[1 : content.index(">")]
    assert text + closing in content
    assert tag != "message" and content.count(f"</{tag}>") == 1


def test_template_cannot_reach_python():
    with pytest.raises(pb.errors.ArgumentError, match="unsafe"):
        from_text("{{ a.__class__.__mro__ }}").render(a="x")


def test_unknown_template_name_is_an_error_at_definition():
    with pytest.raises(pb.errors.DefinitionError, match='names "nmae", which is not a parameter'):

        @pb.prompt
        def greet(name: str) -> str:
            """Greet {{ nmae }}."""


def test_block_cannot_span_sections():
    with pytest.raises(pb.errors.DefinitionError, match="span sections"):
        from_text("{% if a %}\n# A\n{% endif %}\n# B\nx")


def test_single_braces_warn():
    with pytest.warns(pb.errors.PromptboardWarning, match="{{ name }}"):

        @pb.prompt
        def greet(name: str) -> str:
            """Greet {name}."""


@pytest.mark.parametrize("text", ["Use \frac{1}{2}", "2 \times 3", "a \neq b"])
def test_swallowed_backslash_suggests_a_raw_docstring(text):
    def solve(problem: str) -> str: ...

    solve.__doc__ = text
    with pytest.raises(pb.errors.DefinitionError, match='r"""'):
        pb.prompt(solve)


def test_optimised_python_recovers_the_text_or_says_why():
    code = "import promptboard as pb\n@pb.prompt\ndef f(a: str) -> str:\n    'Say hello.'"
    code += "\nprint(f.render('x').messages)"
    Path("p.py").write_text(code)
    assert "Say hello." in subprocess.check_output([sys.executable, "-OO", "p.py"], text=True)
    assert (
        "-OO drops"
        in subprocess.run([sys.executable, "-OO", "-c", code], capture_output=True, text=True).stderr
    )


def test_annotations_in_text_resolve_to_local_classes():
    class Inner(BaseModel):
        n: int

    @pb.prompt
    def f(a: str) -> "list[Inner]":
        """Do."""

    assert '[{"n": integer}, ...]' in sent(f, "x")
    with pytest.raises(pb.errors.DefinitionError, match="Missing"):

        @pb.prompt
        def g(a: str) -> "Missing":  # noqa: F821
            """Do."""


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"examples": [({"message": "x"}, {"team": "loans", "urgent": True})]}, "example 1, output: team"),
        ({"examples": [({"text": "x"}, {"team": "cards", "urgent": True})]}, 'no parameter "text"'),
        ({"temprature": 0}, 'Did you mean "temperature"'),
        ({"max_tokens": -1}, "max_tokens"),
        ({"model": "gpt-5"}, "openai:NAME"),
    ],
)
def test_wrong_options_are_named(options, said):
    with pytest.raises(pb.PromptboardError, match=said):
        triage.replace(**options)


def test_file_goes_out_as_written_until_the_cache_layout_is_asked_for():
    text = "Hello {{ user }}.\n\n\n# Rules\nBe kind.  \n# More\nYes.\n"
    written = from_text(text)
    assert [(m.role, m.content) for m in written.render("Hi", user="Li").messages] == [
        ("system", text.replace("{{ user }}", "Li")),
        ("user", "Hi"),
    ]
    assert (
        written.replace(layout="cache")
        .render("Hi", user="Li")
        .messages[0]
        .content.endswith("Yes.\n\nHello Li.")
    )


def test_file_takes_any_signature():
    Path("grade.md").write_bytes("\ufeffGrade it.\r\nKindly.".encode())

    @pb.prompt(file="grade.md")
    def grade(answer: str, marks: int) -> bool: ...

    system, user = grade.render("x", 3).messages
    assert system.content.startswith("Grade it.\nKindly.\n\n") and "true or false" in system.content
    assert user.content == "<answer>x</answer>\n<marks>3</marks>"


def test_file_in_another_encoding_is_named():
    Path("p.md").write_bytes("你是客服。".encode("gbk"))
    with pytest.raises(pb.errors.DefinitionError, match="not UTF-8"):
        pb.load("p.md")
    assert "你是客服。" in sent(pb.load("p.md", encoding="gbk"), "x")


def test_token_estimate_suits_chinese():
    rendered = from_text("请判断客户消息的类别").render("")
    assert (rendered.exact, rendered.tokens) == (False, 10)


def test_a_file_that_notepad_saved_as_unicode_reads_the_same():
    Path("a.md").write_bytes("# 角色\r\n你是客服。\r\n".encode("utf-16"))
    Path("b.md").write_bytes("# 角色\n你是客服。\n".encode())
    assert pb.load("a.md").fingerprint == pb.load("b.md").fingerprint


def test_a_decorated_prompt_counts_in_a_fingerprint_as_the_prompt_itself():
    decorated = functools.wraps(triage)(lambda **arguments: triage(**arguments))
    assert triage.replace(tools=[decorated]).fingerprint == triage.replace(tools=[triage]).fingerprint


def test_a_prompts_method_as_a_target_has_the_fingerprint_of_its_text():
    found = {identity_of(each.run) for each in (triage, triage.replace(temperature=0.7))}
    assert triage.fingerprint in found and len(found) == 2
