import asyncio
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import promptboard as pb
from promptboard.errors import DefinitionError, PromptboardWarning
from promptboard.runtime.prompt import compiled_of

SHOP = """Route a message.

# House rules
You work for {{ bank }}.

# Refunds

Be fair.

## Limits
Up to 50.

### Daily
Two a day.

## Proof
Ask for a receipt.

# Tone
Be brief."""
LONG = "\n\n".join(
    f"{word} things come first. " + "More words follow. " * 12 for word in ("Red", "Tall", "Old")
)


def written(text, **options):
    def shop(message: str, bank: str = "Acme") -> bool: ...

    shop.__doc__ = "\n" + text
    return pb.prompt(**options)(shop)


def loaded(text, **options):
    Path("shop.md").write_text(text, "utf-8")
    return pb.load("shop.md", **options)


def assert_same(edited, source):
    assert edited.sections == source.sections
    assert edited.fingerprint == source.fingerprint
    assert edited.__signature__ == source.__signature__
    arguments = dict.fromkeys(source.__signature__.parameters, "x")
    assert edited.render(**arguments) == source.render(**arguments)


@pytest.mark.parametrize("make", [written, loaded])
@pytest.mark.parametrize(
    ("source", "name", "text", "old", "new"),
    [
        (SHOP, "task", "Sort it.", "Route a message.", "Sort it."),
        (SHOP, "House rules", "\nServe {{ bank }}.\n\n", "You work for {{ bank }}.", "Serve {{ bank }}."),
        (SHOP, "tone", "# Tone\n\nBe warm.", "Be brief.", "\nBe warm."),
        (SHOP, "tone", "# Voice\nBe warm.", "Tone\nBe brief.", "Voice\nBe warm."),
        (SHOP, "tone", "## Words\nShort.", "Be brief.", "## Words\nShort."),
        (SHOP, "tone", "```\n# A comment\n```", "Be brief.", "```\n# A comment\n```"),
        (SHOP, "Refunds/Limits", "None.", "Up to 50.\n\n### Daily\nTwo a day.", "None."),
        (SHOP, "refunds/limits/daily", "One.", "Two a day.", "One."),
        (SHOP, "refunds/proof", "## Papers\nNone.", "Proof\nAsk for a receipt.", "Papers\nNone."),
        ("Do.\n\n# Empty\n\n# Tone\nDry.", "empty", "Full.", "# Empty", "# Empty\nFull."),
        ("---\nA b\n---\n# Shop\nDo.\n\n## A\na\n\n## B\nb", "task", "Go.", "Do.", "Go."),
        ("请分类。\n\n#规则\n要简短。\n\n# 输出\n只要结论。", "规则", "要礼貌。", "要简短。", "要礼貌。"),
        (
            "请分类。\n\n#规则\n要简短。\n\n# 输出\n只要结论。",
            "输出",
            "不要解释。",
            "只要结论。",
            "不要解释。",
        ),
        ("请分类。\n\n# 输出\n只要结论。", "output", "不要解释。", "只要结论。", "不要解释。"),
        ("Sort it.", "task", "请给这条消息分类。", "Sort it.", "请给这条消息分类。"),
        ('Do.\n<rules id="1">\nOld.\n</rules>\n<tone>Dry.</tone>', "rules", "New.", "Old.", "New."),
        ("Do.\n<rules>\nOld.\n</rules>\n<tone>Dry.</tone>", "tone", "<b>Warm.</b>", "Dry.", "<b>Warm.</b>"),
        ("Do.\n<tone>\nDry.\n</tone>", "tone", "<tone>Warm.</tone>", "\nDry.\n", "Warm."),
        ("Sort it.", "task", LONG, "Sort it.", LONG),
        (LONG, "tall-things-come-first", "Short.", LONG.split("\n\n")[1].strip(), "Short."),
    ],
)
def test_an_edit_gives_the_prompt_that_the_edited_source_gives(make, source, name, text, old, new):
    prompt = make(source)
    assert_same(prompt.edit({name: text}), make(source.replace(old, new)))
    assert_same(prompt, make(source))


def test_lifetime_priority_and_key_stay_even_under_a_new_heading():
    def options(rules, refunds, limits):
        return {
            "lifetimes": {f"{refunds}/{limits}": "turn", rules: "turn"},
            "priorities": {refunds: 1},
            "key": [rules],
            "budget": 2000,
        }

    prompt = written(SHOP, **options("House rules", "refunds", "limits"))
    edited = prompt.edit(
        {"house-rules": "# Law\nObey.", "refunds": "# Returns\nBe kind.", "refunds/limits": "## Caps\nNone."}
    )
    source = "Route a message.\n\n# Law\nObey.\n\n# Returns\nBe kind.\n\n## Caps\nNone.\n\n# Tone\nBe brief."
    assert_same(edited, written(source, **options("law", "returns", "caps")))


def test_a_task_that_grows_into_paragraphs_gives_each_its_lifetime():
    edited = written("Sort it.", lifetimes={"task": "turn"}).edit({"task": LONG})
    assert [each.lifetime for each in edited.preview().sections] == ["static", "turn", "turn", "turn"]


def test_the_examples_keep_their_priority_when_their_heading_changes():
    options = {"examples": [({"message": "Hi"}, True)], "budget": 2000}
    edited = written("Do.\n\n# Examples\nSee.", priorities={"examples": 1}, **options).edit(
        {"examples": "# Samples\nLook."}
    )
    assert_same(
        edited, written("Do.\n\n# Samples\nLook.", priorities={"examples": 1, "samples": 1}, **options)
    )


def test_shared_sections_keep_their_settings_and_other_prompts_keep_their_text():
    def find(number: str) -> str:
        """Find an order."""

    faq = pb.Section("faq", "Old.", lifetime="turn", priority=1, key=True, literal=True, tools=[find])
    prompt = written(SHOP, sections=[faq], budget=2000)
    source = written(SHOP, sections=[replace(faq, text="New {{ braces }}.")], budget=2000)
    assert_same(prompt.edit({"faq": "New {{ braces }}."}), source)
    assert faq.text == "Old."


def test_a_stock_section_keeps_its_heading_in_the_prompts_language():
    edited = written("请给消息分类。", sections=[pb.context.role("客服")]).edit({"role": "你是律师。"})
    assert "# 角色\n你是律师。" in edited.preview().messages[0].content


def test_a_files_parameters_follow_its_new_text():
    edited = loaded(SHOP + "\n").edit({"house-rules": "{% for rule in rules %}- {{ rule }}\n{% endfor %}"})
    assert list(edited.__signature__.parameters) == ["input", "rules"]
    assert "# House rules\n- a\n- b\n\n# Refunds" in edited.render(rules=["a", "b"]).messages[0].content


def test_edit_chains_with_replace_and_without():
    prompt = written(SHOP)
    first = prompt.without("refunds/limits").edit({"tone": "A."}).replace(temperature=0).edit({"tone": "B."})
    second = prompt.replace(temperature=0).edit({"tone": "B."}).without("refunds/limits")
    assert_same(first, second)
    assert "Limits" not in str(first.edit({"refunds": "# Returns\nBe kind."}).preview().messages)
    assert "Up to 9" in str(first.edit({"refunds": "Be kind.\n\n## Limits\nUp to 9."}).preview().messages)


def test_an_edited_async_prompt_is_async_and_sends_the_new_text():
    @pb.prompt(name="greeter", version=3)
    async def greet(name: str) -> str:
        """Greet."""

    edited = greet.edit({"task": "Say goodbye."})
    assert (type(edited), edited.name, edited.version) == (pb.AsyncPrompt, "greeter", "3")
    with pb.testing.use_model(pb.testing.ScriptedModel("Bye.")):
        assert asyncio.run(edited.run("Ada")).messages[0].content == "Say goodbye."


def test_only_new_single_braces_give_a_warning():
    with pytest.warns(PromptboardWarning, match="{bank} is sent as it is") as caught:
        edited = written(SHOP).edit({"tone": "Name {bank}."})
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        edited.edit({"task": "Sort it."})


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"rulez": "A."}, 'no section "rulez". It has: task, house-rules, refunds, refunds/limits'),
        ({"refunds/proof": "A."}, 'no section "refunds/proof"'),
        ({"output": "A."}, '"output" is generated'),
        ({"clock": "A."}, '"clock" comes from a function'),
        ({"tone": ["A."]}, "must be a string, not list"),
        ({"tone": None}, "is empty. To remove a section, use without"),
        ({"tone": " \n"}, "is empty"),
        ("tone", "edit takes texts by section name"),
        ({1: "A."}, "edit takes texts by section name"),
        ({"tone": "A.", "Tone": "B."}, "named twice"),
        ({"refunds": "A.", "refunds/limits": "B."}, "both edited"),
        ({"tone": "A.\n\n# More\nB."}, '"tone" would split the prompt into different sections'),
        ({"task": "A.\n\n# More\nB."}, "different sections"),
        ({"refunds": "```\nA."}, "close its code fences"),
        ({"refunds/limits": "A.\n\n## More\nB."}, "different sections"),
        ({"refunds/limits": "# Limits\nB."}, "different sections"),
        ({"refunds/limits": "## Proof\nB."}, "different sections"),
        ({"tone": "For {{ user }}."}, 'section "tone" names "user", which is not a parameter'),
        ({"tone": "{% if bank %}"}, 'section "tone", line 2'),
    ],
)
def test_a_wrong_edit_is_refused_with_its_cause(texts, message):
    prompt = written(SHOP, sections=[pb.Section("clock", lambda: "Noon.")]).without("refunds/proof")
    with pytest.raises(DefinitionError, match=message):
        prompt.edit(texts)


def test_an_edit_never_loses_an_option_or_brings_back_removed_text():
    with pytest.raises(DefinitionError, match='names "refunds/limits/daily"'):
        written(SHOP, key=["refunds/limits/daily"]).edit({"refunds": "A."})
    with pytest.raises(DefinitionError, match="both edited"):
        written(SHOP, key=["refunds/proof"]).edit({"refunds": "## Proof\nA.", "refunds/proof": "B."})
    with pytest.raises(DefinitionError, match='names the paragraph "old-things-come-first"'):
        written(LONG).without("old-things-come-first").edit({"task": "Short."})
    with pytest.raises(DefinitionError, match="was removed"):
        written("Do.\n# A\n## B\n1\n## B\n2").without("a/b").edit({"a/b": "3"})


@dataclass(frozen=True)
class Block:
    """A section of a generated source. ``kind`` is "own", "sub" or "shared"."""

    kind: str
    title: str
    body: str
    space: str
    gap: str
    option: str | None


LINES = [
    "Be brief.",
    "请保持礼貌，不要透露任何内部信息。",
    "For {{ bank }}.",
    "- one\n  - two",
    "```\n# code\n```",
    "a < b",
]
bodies = st.lists(st.sampled_from(LINES), min_size=1, max_size=3).map("\n\n".join)


@st.composite
def sources(draw):
    """Blocks, the same blocks after some edits, and those edits."""
    mark = draw(st.sampled_from(["#", "##", "tags"]))
    kinds = ["own", *draw(st.lists(st.sampled_from(["own", "sub", "shared"]), max_size=5))]
    before, after, edits, parent = [], [], {}, None
    for number, kind in enumerate(kinds):
        kind = "own" if mark == "tags" and kind == "sub" else kind
        block = Block(
            kind,
            draw(st.sampled_from(["Rules", "规则"])) + str(number),
            draw(bodies),
            draw(st.sampled_from(["\n", "\n\n"])),
            draw(st.sampled_from(["\n", "\n\n", "\n\n\n"])),
            draw(st.sampled_from([None, None, "lifetimes", "priorities", "key", "without"])),
        )
        parent = block if kind == "own" else parent
        before.append(block)
        has_subheading = (
            kind == "own"
            and mark != "tags"
            and next((each for each in kinds[number + 1 :] if each != "shared"), None) == "sub"
        )
        removed = block.option == "without" or (kind == "sub" and parent.option == "without")
        if not has_subheading and not removed and draw(st.booleans()):
            address = f"{parent.title}/{block.title}" if kind == "sub" else block.title
            block = replace(block, body=draw(bodies))
            edits[address] = block.body
            if mark != "tags" and kind != "shared" and draw(st.booleans()):
                block = replace(block, title=f"New{number}")
                edits[address] = text_of(block, mark)
        after.append(block)
    return mark, before, after, edits


def text_of(block, mark):
    if mark == "tags":
        return f"<{block.title}>{block.space}{block.body}\n</{block.title}>"
    marks = f"{mark}#" if block.kind == "sub" else mark
    return f"{marks} {block.title}{block.space}{block.body}"


def build(make, mark, blocks):
    text, shared, parent = "Do the task.\n\n", [], ""
    named = {"lifetimes": [], "priorities": [], "key": [], "without": [], None: []}
    for block in blocks:
        if block.kind == "shared":
            shared.append(pb.Section(block.title, block.body))
        else:
            text += text_of(block, mark) + block.gap
        parent = block.title if block.kind == "own" else parent
        named[block.option].append(f"{parent}/{block.title}" if block.kind == "sub" else block.title)
    prompt = make(
        text,
        sections=shared,
        lifetimes=dict.fromkeys(named["lifetimes"], "turn"),
        priorities=dict.fromkeys(named["priorities"], 1),
        key=named["key"],
        budget=9000,
    )
    return prompt.without(*named["without"])


@settings(max_examples=100, suppress_health_check=[HealthCheck.too_slow])
@given(sources(), st.sampled_from([written, loaded]))
def test_any_edit_gives_the_prompt_that_the_edited_source_gives(source, make):
    mark, before, after, edits = source
    assert_same(build(make, mark, before).edit(edits), build(make, mark, after))


@settings(max_examples=50, suppress_health_check=[HealthCheck.too_slow])
@given(sources(), st.sampled_from([written, loaded]))
def test_editing_sections_to_their_own_text_changes_nothing(source, make):
    mark, blocks, _, edits = source
    prompt = build(make, mark, blocks)
    assert_same(
        prompt.edit({each.name: each.text for each in compiled_of(prompt).definition.sections}), prompt
    )
    own_bodies = {each.title: each.body for each in blocks}
    assert_same(prompt.edit({name: own_bodies[name.rpartition("/")[2]] for name in edits}), prompt)
