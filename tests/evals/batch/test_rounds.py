"""A batched evaluation gives the results of a direct one, at half the price."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import openai
import pytest

import promptboard as pb
from promptboard.errors import ConfigError, UsageError
from promptboard.evals.log import read_run
from promptboard.store.database import Database
from tests.evals.batch.conftest import KEY
from tests.evals.batch.suites import (
    approves,
    both_providers,
    both_stores,
    cases,
    echo,
    judged,
    suite,
    with_judge,
    word_in,
)
from tests.support.protocols import Calling
from tests.support.providers import CHAT, CLAUDE, PROTOCOLS
from tests.support.scripted_server import Raw, completion, failure

DEEPSEEK = "deepseek:deepseek-chat"


@pytest.mark.parametrize("model", PROTOCOLS)
def test_a_batch_sends_what_a_direct_run_would_and_costs_half(server, model):
    server.decide, server.checks_types = word_in, True
    run = suite().run(model=model, batch=True)
    assert (run.verdict, run.calls, run.batched, server.sizes, server.bodies) == ("pass", 3, 3, [3], [])
    assert server.is_clean and suite().run(model=model).calls == 0
    direct = suite().run(model=model, fresh=True, concurrency=1)
    assert server.bodies == server.billed
    assert run.cost == pytest.approx(direct.cost / 2) and run.full_cost == direct.full_cost


@both_stores
def test_only_what_the_store_lacks_is_sent_and_equal_requests_once(server, any_store):
    server.decide = word_in
    suite(2).run(model=CHAT)
    assert pb.Suite(echo, cases(4) * 2, repeat=2).run(model=CHAT, batch=True).calls == 6
    steps = len(server.steps)
    assert suite(4).run(model=CHAT, batch=True).calls == 0
    assert server.sizes == [6] and len(server.steps) == steps


def test_reasks_tools_and_judges_take_further_rounds_and_no_code_runs_twice(server):
    ran = Counter()

    def look_up(word: str) -> str:
        """Look a word up."""
        ran["tool"] += 1
        return f"{word} is the number {ran['tool']}"

    @pb.prompt(tools=[pb.Tool(look_up, harmless=True)], timeout=5)
    def number(word: str) -> int:
        """Give the word's number."""

    def decide(body):
        last = body["messages"][-1]
        if "Is this fine" in json.dumps(body):
            return "true"
        if last["role"] == "tool":
            return "no idea" if "w0" in last["content"] else "7"
        return Calling("look_up", {"word": word_in(body)}) if len(body["messages"]) <= 2 else "7"

    def plain(output: int) -> bool:
        ran["metric"] += 1
        return True

    def again(output: int) -> bool:
        return approves(str(output))

    server.decide = decide
    rows = [{"word": each["word"], "expected": 7} for each in cases()]
    run = pb.Suite(number, rows, metrics=[plain, again], judge=CHAT, self_judge=True).run(
        model=CHAT, batch=True
    )
    assert {run.metrics[name].value for name in ("accuracy", "plain", "again")} == {1}
    # The judge's one request goes with the re-ask.
    assert server.sizes == [3, 3, 2] and ran == {"tool": 3, "metric": 3}


@pb.prompt
def chat(message: str, history: pb.History) -> str:
    """Answer."""


def test_a_conversation_takes_a_round_for_each_turn(server):
    server.decide = word_in
    turns = [[{"message": f"w{n}{turn}", "expected": f"w{n}{turn}"} for turn in range(3)] for n in range(2)]
    talks = pb.Suite(chat, [{"turns": each} for each in turns], gates={"accuracy": 1})
    run = talks.run(model=CLAUDE, batch=True, concurrency=1)
    assert (run.verdict, server.sizes, run.trials[0].latency) == ("pass", [2, 2, 2], None)
    assert talks.run(model=CLAUDE).calls == 0


@pytest.mark.slow
def test_all_metrics_and_items_share_a_round_and_keep_the_keys_of_a_direct_run(server):
    def twice(output: str) -> bool:
        return approves(output) and approves(output)

    server.decide = lambda body: "yes" if body["model"].startswith("claude") else word_in(body)
    rows = [{"word": "w1", "keywords": "refund|apology|deadline"}]
    scored = pb.Suite(echo, rows, metrics=[twice, judged], judge=CLAUDE, by_meaning=True)
    run = scored.run(model=CHAT, batch=True)
    assert {each.value for each in run.metrics.values()} == {1} and server.sizes[:2] == [1, 5]
    assert run.calls == 7 and scored.run(model=CHAT).calls == 0


@pytest.mark.slow
def test_variants_are_written_together_and_then_asked(server):
    server.decide = lambda body: (
        "ok" if body["model"].startswith("gpt") else "Kindly refund my broken kettle."
    )
    rows = [{"word": "Please refund my broken kettle.", "expected": "ok"}]
    varied = pb.Suite(echo, rows, perturb=pb.Perturb(writer=CLAUDE))
    run = varied.run(model=CHAT, batch=True)
    assert run.variants and run.writer and not server.bodies and len(server.sizes) <= 5
    again = varied.run(model=CHAT)
    assert again.calls == 0 and again.writer == run.writer


@pytest.mark.slow
def test_a_simulated_user_and_the_judge_of_its_goal_are_batched(server):
    def decide(body):
        text = json.dumps(body)
        if body["model"].startswith("gpt"):
            return "Refunded" if "A1" in text else "Which order?"
        if "Decide whether" in text:
            return json.dumps({"reason": "It says so.", "reached": True})
        turn = {"finished": "Refunded" in text, "message": "Order A1"}
        return json.dumps(turn) if "Assistant: " in text else "I want my money back"

    server.decide = decide
    talks = pb.Suite(chat, [{"persona": "Impatient", "goal": "Get a refund"}], judge=CLAUDE)
    run = talks.run(model=CHAT, batch=True)
    assert (run.metrics["goal"].value, server.sizes, server.bodies) == (1, [1] * 6, [])
    assert talks.run(model=CHAT).calls == 0


def test_a_judge_with_no_batch_api_is_asked_directly_with_a_notice(server, caplog):
    server.decide = with_judge
    run = suite(metrics=[judged], judge=DEEPSEEK).run(model=CHAT, batch=True)
    assert (run.calls, run.batched, server.sizes, len(server.bodies)) == (6, 3, [3], 3)
    assert f"{DEEPSEEK} has no batch API" in run.warnings[0] and run.warnings[0] in caplog.text


def test_with_nothing_to_batch_nothing_is_sent(server):
    azure = openai.AzureOpenAI(azure_endpoint=server.url, api_key=KEY, api_version="2024-10-21")
    for model in (DEEPSEEK, pb.Model("m", base_url=server.url), pb.Model(CHAT, client=azure)):
        with pytest.raises(ConfigError, match="--batch has nothing to send"):
            suite().run(model=model, batch=True)
    assert not server.steps and not server.bodies


@both_providers
@pytest.mark.parametrize("answer", [failure(404), Raw(200, "<html>", {"Content-Type": "text/html"})])
def test_a_server_with_no_batch_routes_is_named(server, model, answer):
    server.before["list"] = lambda: answer
    with pytest.raises(ConfigError, match=r"server at http://127.* has no batch API"):
        suite().run(model=model, batch=True)
    assert server.steps == ["list"] and suite().run(model=model).calls == 3


def test_commands_that_decide_step_by_step_refuse_it(server):
    with pytest.raises(UsageError, match="only for Suite"):
        pb.compare(suite(), echo.replace(temperature=0), model=CHAT, batch=True)


def test_a_setting_that_the_server_rejects_is_corrected_in_the_next_round(server):
    rejection = failure(400, "Unsupported parameter: 'seed' is not supported with this model.")
    server.decide = lambda body: rejection if "seed" in body else word_in(body)
    with pytest.warns(pb.errors.PromptboardWarning, match="doesn't accept seed"):
        run = suite(target=echo.replace(settings={"seed": 1})).run(model=CHAT, batch=True)
    assert (run.verdict, run.calls, server.sizes) == ("pass", 3, [3, 3])
    assert any("doesn't accept seed" in each for each in run.warnings)


def test_refusals_and_truncation_are_wrong_answers_and_are_not_sent_again(server):
    answers = {
        "w0": Raw(200, completion("w", "length")),
        "w1": Raw(200, completion(None, refusal="No.")),
        "w2": failure(400, "Blocked.", "content_filter"),
    }
    server.decide = lambda body: answers[word_in(body)]
    run = suite().run(model=CHAT, batch=True)
    assert [each.status for each in run.trials] == ["invalid"] * 3 and server.sizes == [3]


def test_no_gate_passes_because_of_a_batch_now_or_later(server):
    def quick(output: str, latency: float) -> bool:
        return latency < 60

    server.decide = word_in
    full = suite(1).run(model=CHAT, store="sqlite:///other.db").cost
    rows = [each | {"checks.max_latency": 60} for each in cases()]
    gated = pb.Suite(echo, rows, metrics=[quick], gates={"latency": 60, "cost": full * 0.75})
    suite(1).run(model=CHAT)
    for run in (gated.run(model=CHAT, batch=True), gated.run(model=CHAT)):
        assert {each.name: each.verdict for each in run.gates} == {"latency": "inconclusive", "cost": "fail"}
        assert run.latency == {} and run.metrics["quick"].unscored == run.metrics["checks"].unscored == 2
        assert any("have no latency" in each for each in run.warnings)
    with closing(Database()) as database:
        assert [each.latency for each in read_run(database, run.id).trials][1:] == [None, None]
    assert gated.run(model=CHAT, fresh=True).gates[0].verdict == "pass"


@pytest.mark.slow
def test_a_matrix_does_not_take_a_batched_model_for_the_cheaper_one(server):
    server.decide = word_in
    cheap, dear = pb.Model(CHAT, price=(3, 3)), pb.Model(CLAUDE, price=(4, 4))
    suite().run(model=dear, batch=True)
    result = pb.matrix([echo], cases(), models=[cheap, dear])
    assert result.to_json()["cheapest"]["model"] == CHAT
    by_time = pb.matrix([echo], cases(), models=[cheap, dear], metric="latency").to_json()
    assert by_time["verdict"] == "inconclusive" and CLAUDE not in [each["model"] for each in by_time["best"]]


def test_the_limit_on_calls_holds_across_rounds(server):
    server.decide = with_judge
    run = suite(metrics=[judged], judge=CLAUDE).run(model=CHAT, batch=True, max_calls=4)
    assert (server.sizes, run.calls, run.stopped) == ([3, 1], 4, "The limit of 4 calls was reached.")


def test_the_limit_on_cost_holds_although_the_estimate_is_far_too_low(server):
    server.decide = word_in
    model = pb.Model(CHAT, price=(1, 1))  # A batched call costs $0.00055.
    run = suite(20).run(model=model, batch=True, max_cost=0.004)
    assert run.cost == pytest.approx(7 * 0.00055) and server.sizes == [1, 6] and run.count("skipped") == 13
    assert suite(20).run(model=model, batch=True, max_cost=1).verdict == "pass" and server.sizes[2:] == [13]
    with pytest.raises(ConfigError, match="price of openai:new is unknown"):
        suite().run(model="openai:new", batch=True, max_cost=1)


@pytest.mark.parametrize("kind", [openai.OpenAI, openai.AsyncOpenAI])
def test_a_client_of_the_users_own_sends_the_batch_and_never_retries_a_create(server, kind):
    server.decide, server.after["create"] = word_in, lambda: failure(500)
    run = suite().run(model=pb.Model(CHAT, client=kind(api_key="sk-own-key-1")), batch=True)
    assert run.verdict == "pass" and [each.key for each in server.jobs] == ["sk-own-key-1"]


def test_the_command_locks_estimates_and_reports(server, cli):
    server.decide = word_in
    Path("echo.md").write_text(f"---\nmodel: {CHAT}\n---\nSay {{{{ word }}}} again.")
    Path("cases.csv").write_text("word,expected\nw1,w1\nw2,w2\n")
    words = ["eval", "echo.md", "cases.csv", "--gate", "accuracy=1", "--json"]
    direct, half = (cli(*words, "--dry-run", *more).json["estimated_cost"] for more in ([], ["--batch"]))
    assert half == pytest.approx(direct / 2) and not server.steps

    server.is_held, server.after["retrieve"] = True, lambda: setattr(server, "is_held", False)
    result = cli(*words, "--batch", "--lock", "--csv", "out.csv")
    assert (result.returncode, result.json["batched"], result.json["trials"][0]["latency"]) == (0, 2, None)
    assert (
        result.json["cost"] == pytest.approx(result.json["full_cost"] / 2) and "in batches" in result.stderr
    )
    assert "in_progress, 0 of 2 done" in result.stderr and "safe to stop with Ctrl-C" in result.stderr
    with closing(sqlite3.connect(".promptboard/store.db")) as store:
        dump = "\n".join(store.iterdump())
    assert KEY not in dump and 'INSERT INTO "promptboard_batch' not in dump


@pytest.mark.slow
def test_stale_prompts_are_batched_too(server, cli):
    server.decide = word_in
    Path("echo.md").write_text(text := f"---\nmodel: {CHAT}\n---\nSay {{{{ word }}}} again.")
    Path("cases.csv").write_text("word,expected\nw1,w1\nw2,w2\n")
    cli("eval", "echo.md", "cases.csv", "--gate", "accuracy=1", "--lock")
    Path("echo.md").write_text(text + " Be brief.")
    assert cli("eval", "--stale", "--lock", "--batch").returncode == 0 == cli("check").returncode
    assert server.sizes == [2]
