"""Cases of several turns, for a chat, a function and a flow, written or simulated."""

import json
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.errors import CasesError, ProviderError, UsageError
from promptboard.evals.log import read_run
from promptboard.reports.formats import as_text, render
from promptboard.store.database import Database
from promptboard.testing import ScriptedModel

APP = '''
from typing import Literal

import openai

import promptboard as pb


@pb.prompt(model="openai:m")
def chat(message: str, history: pb.History, shop: pb.Context[str] = "") -> str:
    """Help.

    # Memory
    Remember names.

    # Tone
    Be kind.
    """


def plain(message: str, history: list[dict]) -> str:
    system = {"role": "system", "content": "Remember names."}
    messages = [system, *history, {"role": "user", "content": message}]
    return openai.OpenAI().chat.completions.create(model="m", messages=messages).choices[0].message.content


quiz = pb.Flow("quiz", initial="empty", sessions="redis://127.0.0.1:1")


@quiz.step(source="empty", target="asked")
def question(text: str) -> str:
    return text


def after(right: bool) -> Literal["solved", "asked"]:
    return "solved" if right else "asked"


@quiz.step(source="asked", target=after)
@pb.prompt(model="openai:m")
def grade(answer: str, question: pb.From[str]) -> bool:
    """Is it right?

    # Rules
    Be exact.
    """
'''


def remembering(body):
    """It knows the name if it was told to remember, and sees its own earlier reply."""
    said = [each["content"] for each in body["messages"]]
    if "name?" not in said[-1]:
        return "Noted: " + said[-1]
    notes = [each for each in said if each.startswith("Noted")]
    return notes[0].split()[-1].partition("<")[0] if notes and "Remember" in said[0] else "No idea"


@pytest.fixture
def app(server):
    Path("app.py").write_text(APP)
    Path("chat.md").write_text("Remember names.")
    server.answer = remembering
    turns = [
        [{"user": f"I am P{n}", "keywords": "Noted"}, "Nice day", {"user": "My name?", "expected": f"P{n}"}]
        for n in range(20)
    ]
    Path("cases.json").write_text(
        json.dumps([{"id": f"c{n}", "turns": each} for n, each in enumerate(turns)])
    )


def edit(old, new):
    Path("app.py").write_text(Path("app.py").read_text().replace(old, new))


@pytest.mark.parametrize("target", ["app.py:chat", "app.py:plain", "chat.md"])
def test_each_turn_sees_the_real_replies_before_it(cli, app, target):
    model = ["--model", "openai:m"] if target == "chat.md" else []
    found = cli(
        "eval", target, "cases.json", *model, "--gate", "accuracy=1", "--gate", "keywords=1", "--json"
    ).json
    assert (found["verdict"], found["cases"], found["calls"], found["warnings"]) == ("pass", 20, 60, [])
    assert [list(each["scores"]) for each in found["trials"][0]["turns"]] == [["keywords"], [], ["accuracy"]]


@pytest.mark.parametrize(
    "sheet",
    [
        "id,turn,message,expected\nc,1,I am Ann,\nd,1,I am Bo,\nc,2,My name?,Ann\nd,2,My name?,Bo\n",
        "ID;Turn;Message;Expected\nc;1;I am Ann;\n;2;My name?;Ann\nd;1;I am Bo;\n;2;My name?;Bo\n",
        "会话,轮次,用户问题,期望输出\nc,第1轮,I am Ann,\n,第2轮,My name?,Ann\n"
        "d,2,My name?,Bo\nd,1,I am Bo,\n",
    ],
)
def test_a_sheet_has_a_row_for_each_turn(cli, app, sheet):
    Path("cases.csv").write_text(sheet)
    found = cli("eval", "app.py:chat", "cases.csv", "--json").json
    assert (found["cases"], found["calls"], found["metrics"]["accuracy"]["value"]) == (2, 4, 1)


def test_rows_that_bring_their_own_histories_stay_single_cases(cli, app):
    Path("cases.csv").write_text(
        "id,turn,history,message,expected\nc,1,,Hi,x\nc,2,Hi|Noted Ann,My name?,Ann\n"
    )
    assert cli("eval", "app.py:chat", "cases.csv", "--json").json["cases"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("target, section", [("app.py:chat", "memory"), ("app.py:plain", "task")])
def test_conversations_are_locked_checked_compared_and_blamed(cli, app, target, section):
    assert cli("eval", target, "cases.json", "--gate", "accuracy=0.9", "--lock").returncode == 0
    assert cli("check").returncode == 0
    edit("Remember names.", "Forget names.")
    assert cli("check").returncode == 1
    compared = cli("compare", target)
    assert compared.returncode == 1 and "My name?" in compared.stdout
    assert cli("blame", target, "--json").json["sections"] == [section]


def test_editing_a_later_turn_makes_the_lock_stale(cli, app):
    cli("eval", "app.py:chat", "cases.json", "--gate", "accuracy=0.9", "--lock")
    Path("cases.json").write_text(Path("cases.json").read_text().replace("Nice day", "Bad day", 1))
    assert cli("check").returncode == 1


def test_a_sheet_of_results_is_read_back(cli, app):
    cli("eval", "app.py:chat", "cases.json", "--csv", "out.csv")
    found = cli("eval", "app.py:chat", "out.csv", "--json").json
    assert (found["cases"], found["calls"], found["metrics"]["accuracy"]["value"]) == (20, 0, 1)


@pb.prompt
def chat(message: str, history: pb.History, shop: str = "") -> str:
    """Help."""


def run_on(case, *replies, **suite):
    return pb.Suite(chat, [case], **suite).run(model=ScriptedModel(*replies))


def test_the_report_shows_the_transcript_and_the_first_turn_that_failed():
    turns = [{"message": each, "expected": "ok"} for each in ("one", "two", "three")]
    run = run_on({"turns": turns}, "ok", "<bad>", "worse")
    trial = run.trials[0]
    assert (trial.failed_turn, trial.scores, len(trial.turns)) == (2, {"accuracy": 0}, 3)
    assert "first failed in turn 2" in as_text(run) and "<bad> (first to fail)" in as_text(run)
    assert '<div class="answer">&lt;bad&gt;</div>' in render(run, "html")
    stored = read_run(Database(None), run.id).trials[0]
    assert [each.output for each in stored.turns] == ["ok", "<bad>", "worse"] and stored.failed_turn == 2


def test_columns_beside_the_turns_are_about_the_last_reply_the_whole_or_each_turn():
    case = {"shop": "Acme", "turns": ["a", "b"], "expected": "two", "keywords": "one|two", "forbidden": "one"}
    trial = run_on(case, "one", "two").trials[0]
    assert trial.scores == {"accuracy": 1, "keywords": 1, "forbidden": 0} and trial.failed_turn == 1
    assert trial.turns[1].case.inputs["shop"] == "Acme"


def test_a_file_whose_template_holds_the_message_gets_the_earlier_ones_too():
    Path("p.md").write_text("Be helpful.\nQuestion: {{ question }}")
    model = ScriptedModel("ok")
    pb.Suite("p.md", [{"turns": ["I am Ada", "Who am I?"], "expected": "ok"}]).run(model=model)
    assert "I am Ada" in str(model.requests[1].messages)


def test_an_outage_in_a_later_turn_is_no_pass():
    turns = [{"message": "a", "expected": "ok"}, "b"]
    run = run_on({"turns": turns}, "ok", ProviderError("down", "request"), gates={"accuracy": 1})
    assert run.verdict == "inconclusive" and run.trials[0].error.startswith("turn 2")


def test_a_function_that_keeps_its_own_sessions_gets_a_new_id_for_each_trial():
    sessions = {}

    def count(message: str, session_id: str) -> int:
        sessions[session_id] = sessions.get(session_id, 0) + 1
        return sessions[session_id]

    run = pb.Suite(count, [{"turns": ["a", "b"], "expected": 2}], repeat=2).run()
    assert run.metrics["accuracy"].value == 1 and len(sessions) == 2


@pytest.mark.parametrize(
    "target, case, cause",
    [
        (lambda message: "", {"turns": ["a"], "expected": "x"}, "takes no earlier turns"),
        (chat, {"turns": ["a", {"expected": "x"}]}, "turn 2: the turn says nothing"),
        (chat, {"turns": [{"role": "user", "content": "a"}]}, "by name"),
        (chat, {"turns": [{"message": "a", "expected": "x"}], "expected": "y"}, "Keep one"),
        (chat, {"persona": "Rude", "goal": "A refund", "max_turns": 0}, "max_turns"),
    ],
)
def test_a_conversation_that_cant_be_held_is_refused(target, case, cause):
    with pytest.raises(CasesError, match=cause):
        pb.Suite(target, [case]).run(model=ScriptedModel(""))


@pytest.mark.parametrize(
    "columns, warning",
    [
        ({"id": "c", "turn": "white"}, "is not a number"),
        ({"id": "c", "turn": 3}, "lacks a turn"),
        ({"turn": 1}, 'no column "id"'),
        ({"persona": "A student", "goal": "To pass"}, "pass --judge"),
    ],
)
def test_columns_that_may_be_a_teams_own_notes_leave_each_row_a_case(columns, warning):
    run = run_on({"message": "a", "expected": "x"} | columns, "x")
    assert not run.trials[0].turns and any(warning in each for each in run.warnings)


@pytest.mark.parametrize(
    "failure, verdict", [(ProviderError("down", "request"), "inconclusive"), ("no label", "fail")]
)
def test_a_turn_that_was_never_reached_counts_against_f1(failure, verdict):
    @pb.prompt
    def sort(message: str, history: pb.History) -> bool:
        """Sort."""

    cases = [{"turns": [each, {"message": "b", "expected": True}]} for each in ("fine", "broken")]
    model = ScriptedModel(lambda request: failure if "broken" in str(request.messages) else True)
    run = pb.Suite(sort, cases, gates={"f1": 0.9, "recall.true": 0.9}).run(model=model)
    assert [each.verdict for each in run.gates] == [verdict] * 2


def test_targets_that_read_other_cases_from_one_file_are_not_paired():
    cases = [{"id": "c", "turn": n, "message": "a", "expected": "x"} for n in (1, 2)]
    with pytest.raises(CasesError, match="different cases"):
        pb.matrix([chat, lambda message: "x"], cases, models=[ScriptedModel("x")])


def test_perturbing_a_conversation_is_refused():
    with pytest.raises(UsageError, match="can't vary a conversation"):
        run_on({"turns": ["a"], "expected": "x"}, "x", perturb=True)


def playing_user(request):
    asked = request.messages[-1].content
    if "Decide whether" in request.messages[0].content:
        return {"reason": "It says so.", "reached": "Assistant: Refunded" in asked}
    if "<conversation>" not in asked:
        return "I want my money back"
    return {"finished": "Assistant: Refunded" in asked or "Bye" in asked, "message": "Order A1"}


@pytest.mark.parametrize(
    "replies, turns, goal",
    [(("Which order?", "Refunded"), 2, 1), (("Bye",), 1, 0), (("Which order?",), 3, 0)],
)
def test_a_model_plays_the_user_until_it_is_done_and_a_judge_rules_on_the_goal(replies, turns, goal):
    case = {"persona": "Impatient", "goal": "Get a refund", "max_turns": 3, "forbidden": "stupid"}
    trial = run_on(case, *replies, judge=ScriptedModel(playing_user)).trials[0]
    assert trial.scores == {"forbidden": 1, "goal": goal} and len(trial.turns) == turns
    assert trial.turns[0].case.inputs["message"] == "I want my money back"


def test_a_simulated_user_that_breaks_is_an_error_and_no_wrong_answer():
    run = run_on(
        {"persona": "", "goal": "A refund", "message": "Hi"}, "Hello", judge=ScriptedModel("no JSON")
    )
    assert run.verdict == "inconclusive" and "The simulated user failed" in run.trials[0].error


def test_a_function_with_a_simulated_user_is_checked_on_what_that_user_said(cli, app, server):
    def answer(body):
        if body["model"] == "m":
            return "Refunded" if len(body["messages"]) > 2 else "Which order?"
        text = json.dumps(body)
        if "Decide whether" in text:
            return '{"reason": "", "reached": true}'
        return (
            json.dumps({"finished": "Refunded" in text, "message": "A1"})
            if "<conversation>" in text
            else "Hi"
        )

    server.answer = answer
    Path("cases.csv").write_text("persona,goal\nCalm,Get a refund\n")
    done = cli("eval", "app.py:plain", "cases.csv", "--judge", "openai:judge", "--gate", "goal=1", "--lock")
    assert done.returncode == 0, done.stderr
    assert cli("check").returncode == 0
    edit("*history, ", "")
    assert cli("check").returncode == 1


def quiz_cases(count):
    turns = [
        {"step": "question", "text": "6 × 7?", "state": "asked"},
        {"answer": "41", "expected": False, "state": "asked"},
        {"answer": "42", "expected": True, "state": "solved"},
    ]
    cases = [
        {"id": f"q{n}", "turns": [turns[0] | {"text": f"{n}: 6 × 7?"}, *turns[1:]]} for n in range(count)
    ]
    Path("quiz.json").write_text(json.dumps(cases))


def test_a_flow_is_walked_in_memory_locked_and_blamed(cli, app, server):
    server.answer = lambda body: "true" if ">42<" in str(body) or "Be lax." in str(body) else "false"
    quiz_cases(20)
    done = cli(
        "eval", "app.py:quiz", "quiz.json", "--gate", "state=1", "--gate", "accuracy=1", "--lock", "--json"
    )
    assert done.returncode == 0, done.stderr
    assert [each["state"] for each in done.json["trials"][0]["turns"]] == ["asked", "asked", "solved"]
    assert cli("check").returncode == 0
    edit("Be exact.", "Be lax.")
    trial = cli("eval", "app.py:quiz", "--json").json["trials"][0]
    assert (trial["failed_turn"], trial["status"]) == (2, "invalid")
    assert cli("check").returncode == 1
    assert cli("blame", "app.py:quiz", "--json").json["sections"] == ["rules"]


def test_a_turn_that_fits_no_step_is_refused(cli, app):
    Path("quiz.csv").write_text("step,text,state\nquestoin,Hi,asked\n")
    done = cli("eval", "app.py:quiz", "quiz.csv")
    assert done.returncode == 2 and "The steps are: question, grade" in done.stderr
