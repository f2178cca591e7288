"""However a run ends, nothing is paid for twice."""

import asyncio
import contextlib
import itertools
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.errors import ConfigError, ProviderError
from promptboard.models.providers import hosted
from promptboard.store import batches
from tests.evals.batch.conftest import KEY
from tests.evals.batch.suites import (
    billed_words,
    both_stores,
    cases,
    echo,
    either_provider,
    first_time,
    judged,
    slow,
    suite,
    with_judge,
    word_in,
)
from tests.support.batch_server import EXPIRED, MESSAGES
from tests.support.providers import CHAT, CLAUDE
from tests.support.scripted_server import Raw, failure

WORDS = ["w0", "w1", "w2"]
STEPS = [
    (model, when, step)
    for model in (CHAT, CLAUDE)
    for step in ("upload", "create", "retrieve", "download", "delete")
    for when in ("before", "after")
    if (model, step) != (CLAUDE, "upload")
]
QUICK_STEPS = [
    (CHAT, "after", "upload"),
    (CHAT, "after", "create"),
    (CHAT, "before", "delete"),
    (CLAUDE, "after", "create"),
]


def interrupt(server, when, step, evaluated=None, skip=0, **options):
    """Run until the server is at that step, and stop as Ctrl-C does. The step's answer never comes."""
    hooks, has_ended, passed = getattr(server, when), threading.Event(), iter(range(skip))

    async def run():
        loop, task = asyncio.get_running_loop(), asyncio.current_task()

        def stop():
            if next(passed, None) is not None:
                return None
            loop.call_soon_threadsafe(task.cancel)
            has_ended.wait(10)
            return Raw(None)

        hooks[step] = stop
        await (evaluated or suite()).arun(batch=True, **options)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(run())
    del hooks[step]
    has_ended.set()


@pytest.mark.parametrize(("model", "when", "step"), [e if e in QUICK_STEPS else slow(*e) for e in STEPS])
def test_a_run_that_is_interrupted_at_any_step_resumes(server, model, when, step):
    server.decide = word_in
    interrupt(server, when, step, model=model)
    run = suite().run(model=model, batch=True)
    assert (run.verdict, run.calls, server.sizes, billed_words(server)) == ("pass", 3, [3], WORDS)
    assert server.is_clean


@pytest.mark.slow
@pytest.mark.parametrize(("model", "when", "step"), STEPS)
def test_a_process_that_is_killed_at_any_step_resumes(server, cli, model, when, step):
    def kill():
        process.kill()
        process.wait()
        return Raw(None)

    Path("echo.md").write_text("Say {{ word }} again.")
    Path("cases.csv").write_text("word,expected\n" + "".join(f"{each},{each}\n" for each in WORDS))
    words = ["eval", "echo.md", "cases.csv", "--model", model, "--gate", "accuracy=1", "--batch"]
    server.decide, getattr(server, when)[step] = word_in, kill
    with subprocess.Popen([sys.executable, "-m", "promptboard", *words]) as process:
        assert process.wait(60) < 0
    del getattr(server, when)[step]
    assert (cli(*words).returncode, server.sizes, billed_words(server), server.is_clean) == (
        0,
        [3],
        WORDS,
        True,
    )


@both_stores
def test_a_run_that_ends_while_it_saves_replies_keeps_the_rest(server, any_store, monkeypatch):
    def save_one(*arguments):
        patch.setattr(batches, "save_reply", lambda *_: 1 / 0)
        save(*arguments)

    server.decide, save = word_in, batches.save_reply
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(batches, "save_reply", save_one)
        suite().run(model=CHAT, batch=True)
    run = suite().run(model=CHAT, batch=True)
    assert (run.verdict, run.calls, server.sizes) == ("pass", 2, [3])


@either_provider
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_create_with_no_answer_is_sent_again_only_if_it_never_arrived(server, model, when):
    server.decide, getattr(server, when)["create"] = word_in, first_time(Raw(None))
    run = suite().run(model=model, batch=True, max_calls=3)
    assert (run.verdict, run.calls, server.sizes, server.is_clean) == ("pass", 3, [3], True)


@pytest.mark.slow
def test_creates_that_keep_failing_end_the_run(server):
    server.before["create"] = lambda: failure(500)
    with pytest.raises(ProviderError, match="could not be sent"):
        suite().run(model=CHAT, batch=True)
    assert server.steps.count("create") == 3


@pytest.mark.parametrize("when", ["before", "after"])
def test_another_batch_of_the_same_size_is_neither_taken_nor_deleted(server, when):
    server.decide, server.page_size, server.is_held = word_in, 1, True
    interrupt(server, when, "create", model=CLAUDE)
    body = {"model": "m", "messages": [{"role": "user", "content": "w9"}]}
    other = server.add_job(MESSAGES, dict.fromkeys("abc", body), KEY)
    polls = iter(range(6))
    server.before["list"] = lambda: setattr(server, "is_held", next(polls, None) is not None)
    assert suite().run(model=CLAUDE, batch=True).verdict == "pass"
    assert server.sizes == [3, 3] and not other.is_deleted


def test_the_limits_hold_for_requests_that_an_earlier_run_did_not_get_to_send(server):
    interrupt(server, "before", "create", model=CHAT)
    assert suite().run(model=CHAT, batch=True, max_calls=1).calls == 1 and server.sizes == [1]


def test_a_fresh_run_resumes_in_a_later_round_and_the_next_one_is_fresh_again(server):
    server.decide = with_judge
    evaluated = suite(metrics=[judged], judge=CLAUDE)
    evaluated.run(model=CHAT)
    interrupt(server, "before", "retrieve", evaluated, skip=1, model=CHAT, fresh=True)
    run = evaluated.run(model=CHAT, batch=True, fresh=True)
    assert (run.calls, server.sizes) == (3, [3, 3]) and "Resuming the run with --fresh" in run.warnings[0]
    assert evaluated.run(model=CHAT, batch=True, fresh=True).calls == 6


@both_stores
def test_a_direct_run_does_not_pay_for_what_a_batch_holds(server, any_store):
    server.decide = word_in
    interrupt(server, "before", "retrieve", model=CHAT)
    run = suite(4).run(model=CHAT)
    assert (run.verdict, run.calls, run.count("skipped")) == (
        "inconclusive",
        1,
        3,
    ) and "--batch" in run.stopped
    assert suite(1).run(model=CHAT, fresh=True).calls == 1
    assert suite(4).run(model=CHAT, batch=True).verdict == "pass" and server.sizes == [3]


def test_a_batch_of_another_account_is_not_taken_for_lost(server):
    server.decide, other = word_in, pb.Model(CHAT, api_key="sk-another-key-1")
    interrupt(server, "before", "retrieve", model=CHAT)
    with pytest.raises(ConfigError, match="other credentials"):
        suite().run(model=other, batch=True)
    assert server.sizes == [3] and suite().run(model=other, batch=True, fresh=True).verdict == "pass"


@either_provider
@both_stores
def test_two_runs_on_one_store_pay_once(server, any_store, model, monkeypatch):
    monkeypatch.setattr(batches, "SILENCE", {"claimed": 30, "creating": 30})
    both_ready = threading.Barrier(2)

    def meet():
        with contextlib.suppress(threading.BrokenBarrierError):
            both_ready.wait(10)
            both_ready.abort()

    server.decide, server.before["list"] = word_in, meet
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda n: asyncio.run(suite(n).arun(model=model, batch=True)), [3, 4]))
    assert [each.verdict for each in runs] == ["pass"] * 2 and sum(each.calls for each in runs) == 4
    assert billed_words(server) == [*WORDS, "w3"] and server.is_clean


def test_a_fresh_run_does_not_take_the_results_of_an_older_batch(server):
    server.decide = word_in
    interrupt(server, "after", "retrieve", model=CHAT)
    server.decide = lambda body: "wrong"
    assert suite().run(model=CHAT, batch=True, fresh=True).verdict == "fail" and server.sizes == [3, 3]
    assert suite().run(model=CHAT, batch=True).verdict == "fail"


def test_a_reply_is_as_old_as_its_batch(server):
    interrupt(server, "before", "retrieve", model=CHAT)
    interrupted = time.time()
    assert all(each.replied < interrupted for each in suite().run(model=CHAT, batch=True).trials)


@pb.prompt
def number(word: str) -> int:
    """Give a number."""


def numbers(prompt):
    return pb.Suite(prompt, [each | {"expected": 7} for each in cases()], gates={"accuracy": 1})


@pytest.mark.filterwarnings("ignore::promptboard.errors.PromptboardWarning")
def test_a_correction_for_one_request_does_not_lose_the_replies_of_others(server, monkeypatch):
    monkeypatch.setattr(hosted, "_learned", {})
    once = {"w0": failure(400, "Unsupported parameter: 'seed'."), "w1": EXPIRED, "w2": EXPIRED}
    server.decide = lambda body: once.pop(word_in(body), "7")
    run = numbers(number.replace(settings={"seed": 1})).run(model=CHAT, batch=True)
    assert (run.verdict, server.sizes, billed_words(server)) == ("pass", [3, 3], WORDS)


@pytest.mark.filterwarnings("ignore::promptboard.errors.PromptboardWarning")
@pytest.mark.parametrize("max_calls", [0, slow(None)])
def test_a_new_process_finds_the_batch_that_was_sent_with_a_correction(server, monkeypatch, max_calls):
    def decide(body):
        if "seed" in body:
            return failure(400, "Unsupported parameter: 'seed'.")
        return "7" if "no idea" in json.dumps(body) else "no idea"

    monkeypatch.setattr(hosted, "_learned", {})
    server.decide, evaluated = decide, numbers(number.replace(settings={"seed": 1}))
    interrupt(server, "after", "retrieve", evaluated, skip=2, model=CHAT)
    hosted._learned.clear()
    run = evaluated.run(model=CHAT, batch=True, max_calls=max_calls)
    assert (run.verdict, server.sizes) == ("pass", [3, 3, 3])


@pytest.mark.parametrize("options", [{"batch": True}, {"fresh": True}])
def test_another_evaluation_ends_an_interrupted_fresh_run(server, options):
    server.decide = word_in
    interrupt(server, "after", "retrieve", model=CHAT, fresh=True)
    assert suite().run(model=CHAT, **options).verdict == "pass"
    server.decide = lambda body: "wrong"
    run = suite().run(model=CHAT, batch=True, fresh=True)
    assert (run.verdict, run.calls) == ("fail", 3)


def test_a_direct_run_from_the_store_leaves_an_interrupted_fresh_run_to_resume(server):
    suite().run(model=CHAT)
    interrupt(server, "before", "retrieve", model=CHAT, fresh=True)
    assert suite().run(model=CHAT).calls == 0
    assert suite().run(model=CHAT, batch=True, fresh=True).calls == 3 and server.sizes == [3]


def test_a_direct_run_does_not_say_that_an_unconfirmed_batch_was_sent(server):
    interrupt(server, "before", "create", model=CHAT)
    assert "not known whether they arrived" in suite().run(model=CHAT).stopped


def test_a_direct_run_asks_what_was_claimed_and_never_sent(server, monkeypatch):
    with monkeypatch.context() as patch:
        # As after kill -9, which leaves the claim.
        patch.setattr("promptboard.evals.batch.submission.close_batch", lambda *_: None)
        interrupt(server, "before", "upload", model=CHAT)
    monkeypatch.setattr(batches, "SILENCE", {"claimed": 0})
    assert suite().run(model=CHAT).calls == 3


def test_an_estimate_leaves_out_what_an_open_batch_holds(server):
    interrupt(server, "before", "retrieve", model=CHAT)
    options = [{"batch": True}, {}, {"batch": True, "fresh": True}]
    assert [suite(4).estimate(model=CHAT, **each).calls for each in options] == [1, 1, 4]


def with_section(function):
    return suite(target=echo.replace(sections=[pb.Section("now", function, lifetime="turn")]))


def test_a_section_that_changes_is_named_before_it_is_paid_for_and_so_are_unused_replies(server, caplog):
    clock, logged = itertools.count(), []
    evaluated = with_section(lambda: f"Time: {next(clock)}")
    server.decide, server.before["upload"] = word_in, lambda: logged.append(caplog.text)
    interrupt(server, "before", "retrieve", evaluated, model=CHAT)
    assert "A section of echo gives another text each time" in logged[0]
    run = evaluated.run(model=CHAT, batch=True)
    assert (run.verdict, server.sizes) == ("pass", [3, 3])
    assert any("3 paid replies of the batch batch_2 were not used" in each for each in run.warnings)


def test_a_section_that_stays_the_same_gets_no_warning(server, caplog):
    server.decide = word_in
    run = with_section(lambda: "Monday").run(model=CHAT, batch=True)
    assert (run.calls, server.sizes, server.bodies) == (3, [3], [])
    assert not any("section" in each or "not used" in each for each in run.warnings)
