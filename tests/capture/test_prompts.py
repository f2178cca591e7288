"""The prompts in a function's requests: their templates, names and sections."""

import asyncio
from pathlib import Path

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

import promptboard as pb
from promptboard.capture.templates import infer, match
from tests.support import helpdesk

TEXTS = ["Where is my bag?", "我的订单到哪了", "1", "Two\nlines here"]


def sections(function):
    return dict(pb.Suite(function, [{"text": each, "expected": "yes"} for each in TEXTS]).run().sections)


@pytest.mark.parametrize(
    ("build", "template"),
    [
        (lambda text: f"Give 1 label for: {text}", "Give 1 label for: {{ text }}"),
        (lambda text: f"请回答：{text}。", "请回答：{{ text }}。"),
        (lambda text: f"Like: Where is my bag?\nNow: {text}", "Like: Where is my bag?\nNow: {{ text }}"),
        (lambda text: f"Found: {text[::-1]}!\nAsked: {text}", "Found: {{ … }}!\nAsked: {{ text }}"),
        (lambda text: "# A\na" + ("\nrare" if text == "1" else "") + "\n# B\nb", "# A\na{{ … }}\n# B\nb"),
    ],
)
def test_what_differs_is_a_hole(build, template):
    assert infer([(build(each), {each: "text"}) for each in TEXTS]) == template


@given(st.lists(st.tuples(*[st.text("ab \n#订", max_size=12)] * 3), min_size=1, max_size=5))
def test_every_text_fits_its_template(rows):
    texts = [(f"{a}fixed {b}{c}", {b.strip(): "text"} if b.strip() else {}) for a, b, c in rows]
    template = infer(texts)
    assert all(match(template, text, known) is not None for text, known in texts)


def test_a_known_value_marks_the_end_of_the_data_before_it():
    assert match("Notes:\n{{ … }}\n\n{{ q }}", "Notes:\nOne.\n\nTwo.\n\nWhy?", {"Why?": "q"}) == [
        "One.\n\nTwo.",
        "Why?",
    ]


def test_a_label_that_the_fixed_text_lists_is_no_hole_there():
    texts = [
        (f"Is {label} right, of hotel or flight? {n}x", {label: "reply", f"{n}x": "q"})
        for n, label in enumerate(["hotel", "flight", "hotel"])
    ]
    assert infer(texts) == "Is {{ reply }} right, of hotel or flight? {{ q }}"


def test_agents_at_one_place_are_told_apart_by_their_tools(ask):
    def app(text):
        for name in ("seats", "refunds")[: len(text) % 2 + 1]:
            tools = [{"type": "function", "function": {"name": name}}]
            ask(text, "You are one of our agents. " * 9 + f"\n\n# Job\nHandle {name}.", tools=tools)

    assert {"# Job\nHandle seats.", "# Job\nHandle refunds."} < set(sections(app).values())


def test_prompts_are_named_after_the_functions_that_own_them(ask):
    def route(text):
        return ask(text, "Route it.\n\n# Rules\nOne word.")

    def reply(text):
        return ask(f"Topic: {route(text)}\nText: {text}", "Reply to it.")

    assert sections(reply) == {
        "route:task": "Route it.",
        "route:rules": "# Rules\nOne word.",
        "route:user": "{{ text }}",
        "reply:task": "Reply to it.",
        "reply:user": "Topic: yes\nText: {{ text }}",
    }


@pytest.mark.parametrize("kind", ["loop", "router"])
def test_one_place_can_send_several_prompts(ask, kind):
    steps = ["Translate the text into French.", "Check it for any mistakes, and list those."]

    def app(text):
        return [ask(text, each) for each in (steps if kind == "loop" else [steps[len(text) % 2]])][-1]

    assert sorted(text for name, text in sections(app).items() if name.endswith("task")) == sorted(steps)


def test_a_few_retrieved_documents_are_data_and_not_prompts(ask):
    documents = ["Bags go below. " * 9, "Pets stay home. " * 9]

    def app(text):
        return ask(text, f"Answer from the context alone.\n\n# Context\n{documents[len(text) % 2]}")

    assert list(found := sections(app)) == ["task", "context", "user"] and "{{ … }}" in found["context"]


def test_tasks_are_traced_back_to_the_code_that_started_them(ask):
    client = openai.AsyncOpenAI()

    def request(system):
        return client.chat.completions.create(model="m", messages=[{"role": "system", "content": system}])

    async def first():
        return await asyncio.create_task(request("One."))

    async def second():
        return await asyncio.create_task(request("Two."))

    async def app(text):
        return bool(await asyncio.gather(first(), second()))

    assert sections(app) == {"first:task": "One.", "second:task": "Two."}


def test_show_gives_a_list_parameter_a_list(ask, cli):
    Path("app.py").write_text(
        "import openai\n"
        "def f(history: list[dict], text: str):\n"
        "    messages = [*history, {'role': 'user', 'content': f'Say: {text}'}]\n"
        "    return openai.OpenAI().chat.completions.create(model='m', messages=messages)\n"
    )
    assert "Say: {{ text }}" in cli("show", "app.py:f").stdout


def test_show_prints_a_function_s_prompts_and_asks_no_model(server, cli, monkeypatch):
    helpdesk.set_up(server)

    def shown():
        sent = len(server.bodies)
        with monkeypatch.context() as patch:
            patch.delenv("OPENAI_API_KEY")
            prompts = cli("show", "app.py:support", "--json").json["prompts"]
        assert len(server.bodies) == sent
        return {each["name"]: each["text"] for prompt in prompts for each in prompt["sections"]}

    assert shown()["user"] == "Question from a customer: {{ question }}" and not Path(".promptboard").exists()
    cli("eval", "app.py:support", "cases.csv")
    Path("answer.md").write_text("Answer.\n\n# Rules\nA new rule.")
    assert shown()["answer:rules"] == "# Rules\nA new rule."
    cli(*helpdesk.LOCK)
    assert (
        "Today is {{ now }}. Trace {{ … }} ends" in shown()["answer:context"] and "polish:limits" in shown()
    )
    assert "# Topics" in cli("show", "app.py:support", "question=Hello").stdout
