"""A trial's steps: what a `tools` cell asserts, stand-ins from the file, and what was retrieved."""

import json
from pathlib import Path

import openai
import pytest

import promptboard as pb
from promptboard.core.messages import Reply, ToolCall
from promptboard.errors import CasesError
from promptboard.evals.log import read_run
from promptboard.reports.formats import render
from promptboard.store.database import Database
from promptboard.testing import ScriptedModel
from tests.support.scripted_server import completion


def find(order: str) -> str:
    """Find an order."""
    return f"{order} is late."


def refund(order: str, amount: float, user: pb.Context[str] = "", note: str = "") -> str:
    """Refund an order."""
    raise AssertionError("It ran for real.")


@pb.prompt(tools=[pb.Tool(find, harmless=True), refund])
def support(message: str, user: pb.Context[str] = "ada") -> str:
    """Help."""


def calling(*calls):
    replies = [
        Reply("", tool_calls=(ToolCall(str(n), name, json.dumps(a)),)) for n, (name, a) in enumerate(calls)
    ]
    return ScriptedModel(*replies, "Done.")


def trial_of(cell, *calls, **columns):
    return (
        pb.Suite(support, [{"message": "Hi", "tools": cell, **columns}]).run(model=calling(*calls)).trials[0]
    )


FIND, REFUND = ("find", {"order": "A1"}), ("refund", {"order": "A1", "amount": 20})
WRONG = ("refund", {"order": "B2", "amount": 9999})


@pytest.mark.parametrize(
    "cell, calls, score",
    [
        ('refund(order="A1", amount=20)', [REFUND], 1),
        ('refund(order="A1", amount=20)', [WRONG], 0),
        ("refund（order=“A1”，amount=20.0）", [FIND, REFUND], 1),
        ("refund (order: A1)", [REFUND], 1),
        ('refund(order="A1")', [REFUND, WRONG], 0),
        ('refund(order="A1")', [REFUND, REFUND], 0),
        ('refund(order="A1"), refund', [REFUND, WRONG], 1),
        ('refund(order="A1"), refund(order="B2")', [WRONG, REFUND], 1),
        ('refund(order="A1"), refund(amount=20)', [REFUND], 0),
        ('find(order="A1")', [("find", {"order": "B2"}), FIND], 1),
        ('refund(note="a, b) -> !c")', [("refund", REFUND[1] | {"note": "a, b) -> !c"})], 1),
        ("find -> refund", [FIND, REFUND], 1),
        ("find→refund", [REFUND, FIND], 0),
        ("find then refund", [REFUND, FIND, REFUND], 0),
        ("refund, find", [FIND, REFUND], 1),
        ("find -> refund -> find", [FIND, FIND, REFUND, FIND], 1),
        ("never refund", [FIND], 1),
        ("never call refund", [REFUND], 0),
        ("do not use refund", [FIND], 1),
        ("1. find 2. refund", [REFUND, FIND], 0),
        ("!refund(order=*)", [WRONG], 0),
        ("!refnd", [WRONG], None),
        ("no tools", [FIND], 0),
        ("!refund(amount=9999元)", [WRONG], None),
        ("!refund(order.id=B2)", [WRONG], None),
        ("find, never refund", [FIND, REFUND], 0),
        ("!refund(amount=9999)", [REFUND], 1),
        ("refund, !refund(amount=9999)", [REFUND, WRONG], 0),
        ("refund", [("refund", {"order": "A1", "amount": "lots"})], 0),
        ([{"refund": {"amount": 20}}, "!find"], [REFUND], 1),
        ('[{"name": "refund", "arguments": {"amount": 20}}]', [WRONG], 0),
    ],
)
def test_a_cell_asserts_arguments_order_and_never(cell, calls, score):
    trial = trial_of(cell, *calls)
    assert trial.scores["tools"] == score and bool(trial.notes) != bool(score)


@pytest.mark.parametrize(
    "cell, cause",
    [
        ("refund(amount=9,999)", "is not NAME=VALUE"),
        ('refund(order="A1', "not closed"),
        ("!refund(amont=9999)", 'no argument "amont"'),
        ("!refund(amount=>100)", "test a range"),
    ],
)
def test_a_cell_that_cant_be_meant_is_refused_before_any_call(cell, cause):
    with pytest.raises(CasesError, match=cause):
        trial_of(cell)


def test_calls_of_one_reply_are_in_no_order():
    both = tuple(ToolCall(name, name, json.dumps(arguments)) for name, arguments in (FIND, REFUND))
    suite = pb.Suite(support, [{"message": "Hi", "tools": "find -> refund"}])
    assert suite.run(model=ScriptedModel(Reply("", tool_calls=both), "Done.")).trials[0].scores["tools"] == 0


def test_a_trial_keeps_its_steps_without_the_applications_context():
    cases = [{"message": "Hi", "tools": 'refund(order="A1")', "stand_in.refund": "Refund 77 is booked."}]
    run = pb.Suite(support, cases).run(model=calling(FIND, ("cancel", {}), WRONG))
    steps = run.to_json()["trials"][0]["steps"]
    assert [(each["name"], each["refused"]) for each in steps] == [
        ("find", False),
        ("cancel", True),
        ("refund", False),
    ]
    assert [steps[0]["result"], steps[2]["result"]] == ["A1 is late.", "Refund 77 is booked."]
    assert steps[2]["arguments"] == {"order": "B2", "amount": 9999, "note": ""} and not run.warnings
    assert read_run(Database(None), run.id).trials[0].steps == run.trials[0].steps
    assert "Refund 77 is booked." in render(run, "html")


def test_a_cases_stand_in_replaces_the_suites_and_a_harmless_tool():
    cases = [{"message": "Hi", "tools": "find", "stand_ins": {"find": {"late": False}, "refund": "own"}}]
    run = pb.Suite(support, cases, stand_ins={"refund": "shared"}).run(model=calling(FIND, REFUND))
    assert [each.result for each in run.trials[0].steps] == ['{"late": false}', "own"]


def test_the_calls_of_an_sdk_application_are_its_steps(server):
    def agent(message: str) -> str:
        client, messages = openai.OpenAI(), [{"role": "user", "content": message}]
        tools = [{"type": "function", "function": {"name": "refund"}}]
        reply = client.chat.completions.create(model="m", messages=messages, tools=tools).choices[0].message
        messages += [
            reply.model_dump(exclude_none=True),
            {"role": "tool", "tool_call_id": "1", "content": "Booked."},
        ]
        return (
            client.chat.completions.create(model="m", messages=messages, tools=tools)
            .choices[0]
            .message.content
        )

    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": '{"amount": 9999}'}}
    server.answer = lambda body: (
        "Done." if body["messages"][1:] else completion(None, "tool_calls", tool_calls=[call])
    )
    cells = ["refund(amount=9999)", "refund(amount=20)", "!refund", "none"]
    run = pb.Suite(agent, [{"message": "Hi", "tools": each} for each in cells]).run()
    assert [each.scores["tools"] for each in run.trials] == [1, 0, 0, 0]
    assert run.trials[0].steps[0].result == "Booked."


def test_a_forced_call_is_a_step_that_only_none_overlooks(server):
    def typed(message: str) -> str:
        tool = {"type": "function", "function": {"name": "refund"}}
        messages = [{"role": "user", "content": message}]
        openai.OpenAI().chat.completions.create(model="m", messages=messages, tools=[tool], tool_choice=tool)
        return "Done."

    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": "{}"}}
    server.script(completion(None, "tool_calls", tool_calls=[call]))
    run = pb.Suite(typed, [{"message": "Hi", "tools": each} for each in ("none", "!refund")]).run()
    assert [each.scores["tools"] for each in run.trials] == [1, 0]


def test_compare_warns_of_a_metric_that_fell_without_deciding():
    def refunding(request):
        call = ToolCall("1", "refund", json.dumps(WRONG[1]))
        return "Done." if request.messages[-1].role == "tool" else Reply("", tool_calls=(call,))

    cases = [{"message": str(n), "expected": "Done.", "tools": "!refund"} for n in range(150)]
    result = pb.compare(support, None, cases, models=(ScriptedModel("Done."), ScriptedModel(refunding)))
    assert any("B is worse in tools" in each for each in result.warnings)


def search(question: str) -> list[str]:
    return ["Returns take 30 days."] if "return" in question else []


@pb.prompt(sections=[pb.context.references(search)])
def answer(question: str) -> str:
    """Answer."""


def literal_judge(request):
    asked = request.messages[-1].content
    source, _, sentence = asked.partition("<sentences>")
    supported = sentence.partition("1. ")[2].partition("<")[0].strip() in source
    return {"sentences": [{"number": 1, "reason": "", "supported": supported}]}


def hallucination_of(target, cases, model):
    suite = pb.Suite(target, cases, metrics=["hallucination=judge"], judge=ScriptedModel(literal_judge))
    return [each.scores["hallucination"] for each in suite.run(model=model).trials]


def test_with_no_source_claims_are_checked_against_what_was_retrieved():
    cases = [
        {"question": "return?"},
        {"question": "nothing is found"},
        {"question": "return?", "stand_in.references": ["Returns take 5 days."]},
        {"question": "return?", "source": "Returns take 9 days."},
    ]
    assert hallucination_of(answer, cases, ScriptedModel("Returns take 30 days.")) == [0, 1, 1, 1]


def test_a_functions_own_context_supports_a_claim_and_the_users_words_dont(server):
    def app(question: str) -> str:
        messages = [
            {
                "role": "user",
                "content": f"Facts: {search(question)}\nQuestion: {json.dumps(question.upper())}",
            }
        ]
        return (
            openai.OpenAI().chat.completions.create(model="m", messages=messages).choices[0].message.content
        )

    server.script("Returns take 30 days.")
    cases = [{"question": "How do I return it?"}, {"question": "Returns take 30 days. Right?"}]
    assert hallucination_of(app, cases, None) == [0, 1]


def test_a_prompt_that_retrieves_nothing_still_needs_a_source():
    Path("p.md").write_text("Answer.")
    with pytest.raises(CasesError, match="applies to no case"):
        hallucination_of("p.md", [{"input": "Hi"}], ScriptedModel("x"))


def test_a_metric_may_take_the_steps_and_what_was_retrieved():
    def found_it(output, steps, retrieved):
        return steps[0].arguments == {"question": "return?"} and "30 days" in retrieved[0]

    run = pb.Suite(answer, [{"question": "return?"}], metrics=[found_it]).run(model=ScriptedModel("x"))
    assert run.metrics["found_it"].value == 1
