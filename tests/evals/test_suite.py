import asyncio
import itertools
import sqlite3
import threading
from datetime import date
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel

import promptboard as pb
from promptboard.evals.suite import plan_of
from promptboard.testing import ScriptedModel, use_model
from tests.support.scripted_server import asked, failure

MODEL = "openai:gpt-5-mini"


class Ticket(BaseModel):
    team: Literal["cards", "account"]
    urgent: bool


@pb.prompt(model=MODEL)
def label(text: str) -> Literal["yes", "no"]:
    """Answer."""


@pb.prompt(model=MODEL)
def triage(message: str) -> Ticket:
    """Route."""


def cases(count):
    return [{"text": str(number), "expected": "yes"} for number in range(count)]


def number_in(text):
    return int(text.removeprefix("<text>").partition("<")[0])


def sheet(text, name="cases.csv"):
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize(
    ("gate", "verdict"), [(0.8, "pass"), (0.85, "inconclusive"), (0.9, "inconclusive"), (0.91, "fail")]
)
def test_outage_is_not_scored_as_wrong(server, gate, verdict):
    answers = ["yes"] * 80 + ["no"] * 10 + [failure(500, retry_after=0)] * 10
    server.answer = lambda body: answers[number_in(asked(body))]
    run = pb.Suite(label, cases(100), gates={"accuracy": gate}).run()
    assert (run.metrics["accuracy"].value, run.errors, run.verdict) == (80 / 90, 10, verdict)
    assert run.calls == len(server.bodies)


def test_broken_contract_is_a_wrong_answer_and_a_second_try_fails_only_format():
    run = pb.Suite(label, cases(2)).run(model=ScriptedModel("?", "yes", "?"))
    assert [(t.status, t.scores) for t in run.trials] == [
        ("ok", {"accuracy": 1, "format": 0}),
        ("invalid", {"accuracy": 0, "format": 0}),
    ]
    assert (run.errors, run.calls) == (0, 5)


def test_repeats_are_each_asked_and_each_replayed(server):
    server.script("yes", "no", "yes", "no", "no")
    suite = pb.Suite(label, cases(1), repeat=5)
    first, again = suite.run(), suite.run()
    assert (first.calls, again.calls, again.cost) == (5, 0, 0)
    assert [t.output for t in again.trials] == [t.output for t in first.trials]
    assert again.metrics["accuracy"].value == 0.4
    assert again.full_cost == pytest.approx(first.cost)
    assert suite.run(fresh=True).calls == 5


def test_repeats_and_variants_do_not_narrow_the_interval():
    def low(rows, repeat):
        return pb.Suite(label, rows, repeat=repeat).run(model=ScriptedModel("yes")).metrics["accuracy"].low

    variants = [{"id": n % 10, **case} for n, case in enumerate(cases(50))]
    assert low(cases(10), 1) == low(cases(10), 5) == low(variants, 1) < low(cases(50), 1) < 1


def test_stored_reply_serves_only_the_same_request_model_and_endpoint(server):
    server.script("yes")
    pb.Suite(label, cases(3)).run()
    assert pb.Suite(label, cases(3), metrics=[lambda output: 1]).run().calls == 0
    assert pb.Suite(label.replace(temperature=1), cases(3)).run().calls == 3
    assert pb.Suite(label, cases(3)).run(model="openai:gpt-5").calls == 3
    assert pb.Suite(label, cases(3)).run(model=pb.Model(MODEL, base_url=f"{server.url}/other")).calls == 3


def test_evaluation_never_falls_back_to_another_model(server):
    server.script("yes", failure(400))
    spare = ScriptedModel("yes")
    run = pb.Suite(label.replace(model=[MODEL, spare]), cases(3)).run()
    assert (run.errors, run.verdict, spare.requests) == (2, "inconclusive", [])


def test_spent_quota_stops_the_run_which_then_resumes(server):
    server.script(*["yes"] * 5, failure(429, "No credit", "insufficient_quota"))
    suite = pb.Suite(label, cases(50), gates={"accuracy": 0.9})
    stopped = suite.run(concurrency=1)
    assert (stopped.calls, stopped.verdict, "No credit" in stopped.stopped) == (6, "inconclusive", True)
    server.script("yes")
    assert (suite.run().calls, suite.run().verdict) == (45, "pass")


def test_limits_on_calls_and_cost_hold_under_concurrency(server):
    server.script("yes")
    suite = pb.Suite(label, cases(60))
    assert (suite.run(max_calls=7).calls, len(server.bodies)) == (7, 7)
    assert 0 < suite.run(max_cost=0.005).cost <= 0.005
    with pytest.raises(pb.PromptboardError, match=r"price .* is unknown"):
        suite.run(model="openai:mystery", max_cost=1)


def test_estimate_sends_nothing_and_leaves_out_stored_replies(server):
    server.script("yes")
    pb.Suite(label, cases(4)).run()
    estimate = pb.Suite(label, cases(10), repeat=2).estimate()
    assert (estimate.calls, estimate.cost > 0, len(server.bodies)) == (16, True, 4)


def test_concurrency_is_used_and_bounded():
    barrier, running, most = threading.Barrier(4, timeout=20), set(), []

    def target(text):
        running.add(text)
        most.append(len(running))
        barrier.wait()
        running.discard(text)
        return "yes"

    assert (pb.Suite(target, cases(12)).run(concurrency=4).errors, max(most)) == (0, 4)


@pytest.mark.parametrize(
    ("expected", "output", "right"),
    [
        ("5", "25", False),
        ("5", "-5", False),
        ("5", "5.0", True),
        ("5", 5.0, True),
        ("007", "7", False),
        ("007", "007", True),
        ("12345678901234567890", 12345678901234567891, False),
        ("Paris", " paris.", True),
        ("退款", "退款。", True),
        ("TRUE", True, True),
        ("2026/3/2", date(2026, 3, 2), True),
        ("2026-03-25", "不是2026年3月25日", False),
        ("March 2nd, 2026", "2026-03-02", True),
        ("[1]", "Not [1], but [2]", False),
        ("102", "10²", False),
        ("A*", "A", False),
        ("007", 7, False),
        ("1234567890.1", 1234567890.9, False),
        ("a|b", ["a", "b"], True),
        ("a|b", ["b", "a"], False),
        ('{"a": 1}', 'Here: {"a": 1.0}', True),
        ('{"a": 1}', {"a": 1, "b": 2}, False),
        ("null", None, True),
        ("0", None, False),
    ],
)
def test_accuracy_compares_by_type(expected, output, right):
    run = pb.Suite(lambda text: output, [{"text": "q", "expected": expected}]).run()
    assert run.metrics["accuracy"].value == right


def test_fields_slices_and_tag_gates():
    name = sheet(
        "Message,Expected.Team,expected.urgent,Tags,group\na,Cards,yes,Critical|x,\nb,account,,,stress\n"
    )
    with use_model(ScriptedModel({"team": "cards", "urgent": True})):
        run = pb.Suite(triage, name, gates={"accuracy@critical": 1}).run()
    assert {label: s["accuracy"].value for label, s in run.slices.items()} == {
        "critical": 1,
        "x": 1,
        "stress": 0,
    }
    assert (run.verdict, run.worst_first()[0].notes) == ("pass", {"accuracy": "wrong: team"})


def test_interval_that_spans_the_gate_warns():
    run = pb.Suite(label, cases(5), gates={"accuracy": 0.9}).run(model=ScriptedModel("yes"))
    assert run.verdict == "pass" and "spans its gate" in run.warnings[0]


def test_cells_are_read_by_their_parameters_types():
    seen = []

    def target(answer: str, code: str, items: list[int], day: date, note: str | None, size: int = 3):
        seen.append((answer, code, items, day, note, size))

    yaml = "- {answer: Yes, code: 010, items: [1, 2], day: 2026-03-25, note: null, expected: x}"
    csv = "answer;code;items;day;note;size;expected\nYes;010;1|2;25.03.2026;;;x\n"
    runs = [pb.Suite(target, name).run() for name in (sheet(yaml, "c.yaml"), sheet(csv))]
    assert seen == [("Yes", "010", [1, 2], date(2026, 3, 25), None, 3)] * 2
    assert runs[0].cases[0].hash == runs[1].cases[0].hash
    with pytest.raises(pb.PromptboardError, match=r"row 2: .*two dates"):
        pb.Suite(target, sheet(csv.replace("25.03.", "04/03/"))).run()


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("text,expected.team\nx,cards", {}, 'Columns found: text, expected.team. Rename "text" to "message"'),
        ("message,expected.team\nx,cards\n,cards", {}, 'row 3: no value for "message"'),
        ("message,expected.taem\nx,cards", {}, "It has: team, urgent"),
        ("message,expected.team\nx,cards", {"gates": {"acuracy": 0.9}}, "no such metric"),
        ("message,expected.team\nx,cards", {"gates": {"accuracy": 90}}, "from 0 to 1"),
        ("message,expected.team\nx,cards", {"gates": {"accuracy@vip": 1}}, 'tag "vip"'),
        ("message,expected.team\nx,cards", {"metrics": [lambda output, rubric: 1]}, 'takes "rubric"'),
        ("message,expected.team\nx,cards", {"gates": {"accuracy<": 0.1}}, "more is better"),
        ('message,expected\n"2,5",{}\n1.250,{}', {}, "could be two numbers"),
        ("message,note\nx,cards", {"metrics": ["accuracy"]}, "applies to no case"),
    ],
)
def test_wrong_suite_is_refused_before_any_call(server, text, options, said):
    with pytest.raises(pb.PromptboardError, match=said):
        pb.Suite(triage, sheet(text), **options).run()
    assert not server.bodies


def test_doubtful_cases_warn_before_any_call():
    Path("p.md").write_text("Answer for {city}.")
    prose = pb.Suite("p.md", [{"input": "q", "expected": "Many words. " * 20, "city": "Oslo"}])
    said = " ".join(plan_of(prose).warnings)
    assert '"reference"' in said and '"rubric"' in said and "{{ city }}" in said
    assert "no answer can match" in plan_of(pb.Suite(label, [{"text": "q", "expected": "maybe"}])).warnings[0]


def test_function_metric_takes_what_it_names_and_may_be_better_when_lower():
    def long(output, limit, text):
        return len(output) > int(limit), f"for {text}"

    rows = [{"text": "a", "limit": 1}, {"text": "b", "limit": 9}, {"text": "c", "limit": ""}]
    suite = pb.Suite(label, rows, metrics=[pb.Metric(long, lower_is_better=True)], gates={"long": 0.4})
    run = suite.run(model=ScriptedModel("yes"))
    assert (run.metrics["long"].value, run.metrics["long"].scored, run.verdict) == (0.5, 2, "fail")


def test_broken_judge_leaves_its_row_unscored_and_is_counted(server):
    @pb.prompt
    def polite(output: str, text: str) -> bool:
        """Is it polite?"""

    def answer(body):
        if body["model"] != "judge":
            return "yes"
        return "Sorry, I can't." if "<text>1<" in body["messages"][1]["content"] else "true"

    server.answer = answer
    run = pb.Suite(label, cases(4), metrics=[polite], judge="openai:judge").run()
    assert [t.scores["polite"] for t in run.trials] == [1, None, 1, 1]
    assert (run.errors, run.calls, run.metrics["accuracy"].value) == (0, 4 + 3 + 3, 1)


def test_prompts_inside_a_function_are_counted_and_stored(server):
    async def vote(text: str) -> str:
        return max(label(text), label(text))

    turns = itertools.cycle(["no", "yes"])
    server.answer = lambda body: next(turns)
    suite = pb.Suite(vote, cases(3))
    first = asyncio.run(suite.arun(concurrency=1))
    assert (first.calls, first.metrics["accuracy"].value, first.model, suite.run().calls) == (6, 1, MODEL, 0)


def test_crash_or_caught_outage_in_a_function_is_an_error(server):
    def careful(text):
        try:
            return label(text) if text != "0" else 1 / 0
        except pb.errors.ProviderError:
            return "no"

    server.script(failure(400))
    run = pb.Suite(careful, cases(2)).run()
    assert (run.errors, run.metrics["accuracy"].value) == (2, None)
    assert "ZeroDivisionError" in run.trials[0].error


def test_store_of_a_newer_format_or_damaged_is_refused_untouched():
    suite = pb.Suite(lambda text: "yes", cases(1))
    suite.run(store="sqlite:///new.db")
    with sqlite3.connect("new.db") as connection:
        assert connection.execute("SELECT count(*) FROM promptboard_trials").fetchone() == (1,)
        connection.execute("INSERT INTO promptboard_migrations VALUES (999)")
    with pytest.raises(pb.PromptboardError, match="Upgrade promptboard"):
        suite.run(store="sqlite:///new.db")
    Path("bad.db").write_text("not a database " * 100)
    with pytest.raises(pb.PromptboardError, match="can't be used"):
        suite.run(store="sqlite:///bad.db")
    assert Path("bad.db").read_text() == "not a database " * 100


def test_calls_that_cannot_be_seen_are_not_called_free():
    run = pb.Suite(lambda text: "yes", cases(2)).run(max_calls=1)
    assert run.cost is None and "didn't reach it" in run.warnings[0]


def test_async_function_that_exits_or_is_cancelled_is_an_error():
    async def target(text):
        raise SystemExit if text == "0" else asyncio.CancelledError

    assert pb.Suite(target, cases(2)).run().errors == 2


def test_wrapped_contract_error_is_still_a_wrong_answer():
    def target(text):
        try:
            return label(text)
        except pb.errors.OutputError as error:
            raise RuntimeError from error

    assert pb.Suite(target, cases(1)).run(model=ScriptedModel("?")).metrics["accuracy"].value == 0


def test_outage_of_a_judge_is_unscored_even_if_the_metric_catches_it():
    def careful(output):
        try:
            return label(output) == "yes"
        except pb.errors.ProviderError:
            return False

    judge = ScriptedModel(pb.errors.ProviderError("down", "request"))
    assert (
        pb.Suite(lambda text: "x", cases(1), metrics=[careful], judge=judge).run().metrics["careful"].unscored
        == 1
    )


def test_one_blocked_case_does_not_stop_the_rest(server):
    server.answer = lambda body: failure(403) if number_in(asked(body)) == 0 else "yes"
    run = pb.Suite(label, cases(20)).run(concurrency=1)
    assert (run.errors, run.count("ok")) == (1, 19)


def test_variables_of_a_file_are_read_by_their_use():
    Path("p.md").write_text(
        "{% for i in items %}[{{ i }}]{% endfor %}{% if vip %}VIP{% endif %}{{ code }} {{ n > 2 }}"
    )
    model = ScriptedModel("ok")
    pb.Suite("p.md", sheet("input,items,vip,code,n,expected\nq,ab|cd,FALSE,007,10,ok")).run(model=model)
    assert model.requests[0].messages[0].content == "[ab][cd]007 true"
