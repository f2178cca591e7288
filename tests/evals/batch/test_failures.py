"""Partial, failed, expired and oversized batches."""

import pytest

import promptboard as pb
from promptboard.errors import ConfigError, ProviderError
from promptboard.models.batch.adapter import batch_api_of
from promptboard.models.batch.anthropic_api import AnthropicBatches
from promptboard.models.batch.openai_api import OpenAiBatches
from promptboard.models.model import adapter_of
from tests.evals.batch.conftest import KEY
from tests.evals.batch.suites import billed_words, both_providers, either_provider, first_time, suite, word_in
from tests.support.batch_server import CANCELLED, EXPIRED, LOST
from tests.support.providers import CHAT, CLAUDE
from tests.support.scripted_server import Raw, failure

QUEUE_FULL = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}


@both_providers
def test_only_what_expired_or_failed_for_a_time_is_sent_again(server, model):
    once = {"w1": EXPIRED, "w2": failure(500), "w3": failure(503), "w4": failure(429)}
    server.decide = lambda body: once.pop(word_in(body), word_in(body))
    assert suite(5).run(model=model, batch=True).verdict == "pass"
    assert (
        server.sizes == [5, 4] and billed_words(server) == ["w0", "w1", "w2", "w3", "w4"] and server.is_clean
    )


@either_provider
def test_an_error_is_not_a_wrong_answer_and_its_retries_are_bounded(server, model):
    errors = {"w1": EXPIRED, "w2": failure(400, f"Too long for {KEY}")}
    server.decide = lambda body: errors.get(word_in(body), word_in(body))
    run = suite().run(model=model, batch=True)
    assert (run.verdict, run.metrics["accuracy"].value, server.sizes) == ("inconclusive", 1, [3, 1, 1])
    assert "expired" in run.trials[1].error and "400: Too long for ***" in run.trials[2].error
    errors.clear()
    assert suite().run(model=model, batch=True).calls == 2


@either_provider
def test_a_cancelled_batch_keeps_its_replies_and_is_not_sent_again(server, model):
    server.decide = lambda body: "w0" if word_in(body) == "w0" else CANCELLED
    run = suite().run(model=model, batch=True)
    assert (run.errors, server.sizes) == (2, [3]) and "was cancelled" in run.trials[1].error


def test_a_failed_batch_gives_the_providers_reason(server):
    server.refuse = lambda job: [{"code": "model_not_found", "message": "It is not supported.", "line": 1}]
    with pytest.raises(ConfigError, match="batch for openai:gpt-5-mini failed: It is not supported"):
        suite().run(model=CHAT, batch=True)
    assert server.sizes == [3] and server.is_clean and suite().run(model=CHAT).calls == 3


@either_provider
def test_a_refused_create_leaves_nothing_behind(server, model):
    server.before["create"] = lambda: failure(400, "Billing hard limit has been reached")
    with pytest.raises(ConfigError, match=r"could not be sent.*hard limit"):
        suite().run(model=model, batch=True)
    assert server.is_clean and suite().run(model=model).calls == 3


def test_batches_shrink_to_the_limit_on_enqueued_tokens(server):
    server.decide, server.refuse = word_in, lambda job: [QUEUE_FULL] if len(job.requests) > 3 else []
    run = suite(8).run(model=CHAT, batch=True, max_calls=8)
    assert (run.verdict, run.calls, server.sizes[:3], len(server.billed)) == ("pass", 8, [8, 4, 2], 8)


@pytest.mark.slow
def test_a_queue_that_stays_full_ends_the_run(server):
    server.refuse = lambda job: [QUEUE_FULL]
    with pytest.raises(ConfigError, match=r"Run again later\. Enqueued token limit"):
        suite(2).run(model=CHAT, batch=True)
    assert not server.billed and server.is_clean


@pytest.mark.slow
def test_a_create_that_is_rate_limited_is_tried_again_and_then_halved(server):
    server.decide, server.before["create"] = word_in, first_time(failure(429), times=4)
    assert suite(4).run(model=CLAUDE, batch=True).calls == 4 and server.sizes == [2, 2]


def test_batches_are_split_by_requests_and_by_bytes(server, monkeypatch):
    monkeypatch.setattr(OpenAiBatches, "max_requests", 2)
    monkeypatch.setattr(AnthropicBatches, "max_bytes", 1)
    server.decide = word_in
    assert [suite().run(model=each, batch=True).verdict for each in (CHAT, CLAUDE)] == ["pass"] * 2
    assert server.sizes == [2, 1, 1, 1, 1]


@either_provider
def test_a_file_of_results_may_be_larger_than_one_reply(server, model, monkeypatch):
    monkeypatch.setattr("promptboard.models.providers.sizes.MAX_BYTES", 2000)
    server.decide = lambda body: "小\u2028明" * 100
    assert {each.reply for each in suite().run(model=model, batch=True).trials} == {"小\u2028明" * 100}


@either_provider
def test_faults_while_polling_and_downloading_cost_nothing(server, model):
    server.decide = word_in
    server.before = {
        "retrieve": first_time(failure(503), times=2),
        "download": first_time(Raw(200, '{"cust')),
    }
    assert suite().run(model=model, batch=True).verdict == "pass" and server.sizes == [3]


@pytest.mark.slow
def test_polling_gives_up_and_the_next_run_resumes(server, monkeypatch):
    monkeypatch.setattr("promptboard.evals.batch.tracking.MAX_POLL_FAILURES", 2)
    server.decide, server.before["retrieve"] = word_in, first_time(failure(503), times=2)
    with pytest.raises(ProviderError, match="running again resumes"):
        suite().run(model=CHAT, batch=True)
    assert suite().run(model=CHAT, batch=True).verdict == "pass" and server.sizes == [3]


@pytest.mark.parametrize("step", ["retrieve", "download"])
def test_a_batch_that_is_not_found_is_sent_again_only_by_a_later_run(server, step, monkeypatch):
    monkeypatch.setattr("promptboard.evals.batch.tracking.MAX_POLL_FAILURES", 2)
    server.decide, server.before[step] = word_in, lambda: failure(404) if len(server.jobs) == 1 else None
    with pytest.raises(ProviderError, match=r"batch batch_2 .* running again resumes"):
        suite().run(model=CHAT, batch=True)
    assert server.sizes == [3]
    monkeypatch.setattr("promptboard.evals.batch.tracking._DOWNLOADS_OF_NOTHING", 2)
    assert suite().run(model=CHAT, batch=True).verdict == "pass" and server.sizes == [3, 3]


def test_results_under_other_ids_are_not_paid_for_again(server):
    server.before["download"] = lambda: Raw(200, '{"custom_id": "1", "result": {"type": "expired"}}')
    with pytest.raises(ConfigError, match="don't have the ids"):
        suite().run(model=CLAUDE, batch=True)
    assert server.sizes == [3]


def damage_downloads(server, damage):
    """`damage` maps the text of the first batch's results to the answer."""
    download = server._download
    server._download = lambda *given: (
        damage(download(*given).body) if len(server.jobs) == 1 else download(*given)
    )


@both_providers
def test_an_unreadable_line_costs_only_its_own_request(server, model, caplog):
    server.decide = word_in
    damage_downloads(server, lambda text: Raw(200, text[:-30] + "\n[]\n"))
    assert suite().run(model=model, batch=True).verdict == "pass" and server.sizes == [3, 1]
    assert f"The batch {server.jobs[0].id} is over" in caplog.text and "left with the provider" in caplog.text
    assert not server.is_clean


@pytest.mark.parametrize("is_announced", [True, False])
def test_a_download_that_breaks_off_is_not_taken_for_the_end(server, is_announced):
    def cut(text):
        if (count := next(kept, None)) is None:
            return Raw(200, text)
        headers = {"Content-Length": len(text), "Connection": "close"} if is_announced else {}
        return Raw(200, "".join(text.splitlines(keepends=True)[:count]), headers)

    server.decide, kept = word_in, iter([1, 1, 1, 1] if is_announced else [1, 2, 2, 1])
    damage_downloads(server, cut)
    assert suite().run(model=CHAT, batch=True).verdict == "pass" and server.sizes == [3]


@either_provider
def test_a_request_with_no_line_in_the_results_is_sent_again(server, model):
    once = {"w1": LOST}
    server.decide = lambda body: once.pop(word_in(body), word_in(body))
    assert suite().run(model=model, batch=True).verdict == "pass" and server.sizes == [3, 1]


def test_an_error_with_no_status_is_stored_without_the_key(server):
    api = batch_api_of(adapter_of(pb.Model(CHAT, api_key="sk-own-key-1")))
    assert "Bad ***" in api._result({"error": {"code": "bad", "message": "Bad sk-own-key-1"}}).body
