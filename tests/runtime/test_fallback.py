import asyncio
import threading

import pytest

import promptboard as pb
from promptboard.models.middleware import timing
from promptboard.testing import Reply, ScriptedModel
from tests.support.scripted_server import Raw, failure

DOWN = pb.errors.ProviderError("down", retry_after=0)


@pb.prompt
def count(text: str, unit: str = "words") -> int:
    """Count."""


async def hang(request):
    await asyncio.Event().wait()


def outcome(*models, **options):
    result = count.replace(model=list(models), **options).run("a b")
    return result.output, result.degraded, result.model


def test_each_level_answers_in_its_turn_and_says_so():
    spare = ScriptedModel("2", name="spare")
    assert outcome(ScriptedModel("1"), spare) == (1, None, "scripted")
    assert outcome(ScriptedModel(DOWN, "1"), spare) == (1, "retry", "scripted")
    assert outcome(ScriptedModel(DOWN), spare) == (2, "model", "spare")
    assert outcome(ScriptedModel("never a number"), spare) == (2, "model", "spare")
    assert outcome(ScriptedModel(DOWN), ScriptedModel("?"), fallback=lambda text: "3") == (
        3,
        "fallback",
        "fallback",
    )
    assert len(spare.requests[-1].messages) == 2


def test_last_level_is_system_busy():
    with pytest.raises(pb.PromptboardError) as caught:
        outcome(ScriptedModel("?"), ScriptedModel(DOWN))
    assert caught.value.code == "SYSTEM_BUSY"
    assert [each.code for each in caught.value.causes] == ["INVALID_OUTPUT", "PROVIDER_ERROR"]


@pytest.mark.parametrize("finish", ["length", "refusal"])
def test_cut_off_or_refused_reply_goes_to_the_function_and_to_no_other_model(finish):
    spare = ScriptedModel("2")
    assert outcome(ScriptedModel(Reply("1", finish)), spare, fallback=lambda a, b: len(b))[0] == 5
    assert spare.requests == []


def test_hanging_model_leaves_time_for_the_next_level():
    assert outcome(ScriptedModel(hang), ScriptedModel("2"), timeout=1)[:2] == (2, "model")
    assert outcome(ScriptedModel(hang), fallback=lambda: 3, timeout=0.1)[:2] == (3, "fallback")
    with pytest.raises(pb.errors.SystemBusyError, match=r"timed out|ran out"):
        outcome(ScriptedModel(hang), timeout=0.1)


def test_timeout_covers_the_users_functions_too():
    release = threading.Event()
    slow = [pb.Section("facts", lambda: release.wait(30) and "")]
    assert outcome(ScriptedModel("1"), sections=slow, timeout=0.1, fallback=lambda: 3)[1] == "fallback"
    release.set()


def test_long_retry_after_goes_to_the_next_model_at_once(server):
    server.script(failure(429, retry_after=60))
    assert outcome("openai:m", ScriptedModel("2"), timeout=5)[1] == "model"
    assert len(server.bodies) == 1


def test_short_retry_after_is_waited_for(server, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: (waits.append(seconds), sleep(0))[1])
    server.script(failure(429, retry_after=1), Raw(None), "1")
    assert outcome("openai:m", ScriptedModel("2"))[:2] == (1, "retry")
    assert 1 in waits


def test_bugs_are_not_swallowed():
    spare = {"fallback": lambda: 3, "timeout": 5}
    with pytest.raises(ZeroDivisionError):
        outcome(ScriptedModel("1"), check=lambda output: 1 / 0, **spare)
    with pytest.raises(TimeoutError):
        outcome(ScriptedModel(TimeoutError()), **spare)
    with pytest.raises(pb.PromptboardError, match="OPENAI_API_KEY"):
        outcome("openai:m", ScriptedModel("2"), **spare)
    with pytest.raises(KeyError):
        outcome(ScriptedModel(DOWN), fallback=lambda: {}["x"])
    with pytest.raises(pb.errors.DefinitionError, match="doesn't fit the return type"):
        outcome(ScriptedModel(DOWN), fallback=lambda: "many")


def test_evaluation_does_not_use_the_fallback():
    suite = pb.Suite(count.replace(fallback=lambda: 3), [{"text": "a", "expected": 3}])
    assert suite.run(model=ScriptedModel(DOWN)).errors == 1


def test_result_says_why_each_model_gave_way():
    result = count.replace(model=[ScriptedModel(DOWN), ScriptedModel("?"), ScriptedModel("2")]).run("a b")
    assert len(result.failures) == 2 and result.failures[0] == "down"
    assert count.replace(model=ScriptedModel(DOWN, "1")).run("a b").failures == ()


@pytest.mark.parametrize(("status", "logged"), [(400, True), (401, True), (500, False)])
def test_rejected_request_or_key_is_logged_though_a_spare_answers(server, caplog, status, logged):
    server.script(failure(status, "Not this one", retry_after=0))
    assert outcome("openai:m", ScriptedModel("2"))[1] == "model"
    assert ("Not this one" in caplog.text) == logged


def test_hung_model_is_not_asked_again(monkeypatch):
    monkeypatch.setattr(timing, "SILENCE", 0.01)
    hung = ScriptedModel(hang)
    assert outcome(hung, ScriptedModel("2"))[1] == "model"
    assert len(hung.requests) == 1


def test_slow_set_up_is_told_from_a_hang_and_warm_does_it_beforehand():
    loaded = threading.Event()

    async def prepare():
        if not loaded.is_set():
            await asyncio.sleep(1)
            loaded.set()

    class Cold(ScriptedModel):
        def _connect(self):
            (adapter := super()._connect()).prepare = prepare
            return adapter

    model = Cold("1")
    hurried = count.replace(model=[model, ScriptedModel("2")], timeout=0.9, fallback=lambda: 3)
    assert "Model.warm()" in hurried.run("a b").failures[0]
    model.warm()
    assert loaded.is_set() and model.requests == []
    assert hurried("a b") == 1


@pytest.mark.parametrize("pieces", [["\n", " "], ["<thi"], ["<think>Hm", "m.</thi", "nk>\n"]])
def test_stream_that_fails_before_its_answer_is_retried(pieces):
    def cut(request):
        for piece in pieces:
            request.on_text(piece)
        return DOWN

    *events, result = count.replace(model=ScriptedModel(cut, "1")).stream("a b")
    assert (result.output, result.degraded) == (1, "retry")
    assert "".join(each.text for each in events if each.type == "text") == "1"


def test_model_that_hangs_while_it_thinks_leaves_time_for_the_next():
    thinker = ScriptedModel(lambda request: request.on_text("<think>Hm") or hang(request))
    *_, result = count.replace(model=[thinker, ScriptedModel("2")], timeout=1.5).stream("a b")
    assert (result.output, result.degraded) == (2, "model")


@pytest.mark.parametrize("how", ["events", "text"])
def test_reasoning_is_not_silence(monkeypatch, how):
    monkeypatch.setattr(timing, "SILENCE", 60)

    async def reason(request):
        loop = asyncio.get_running_loop()
        for _ in range(3):
            monkeypatch.setattr(loop, "time", lambda now=loop.time: now() + 40)
            await asyncio.sleep(0.001)
            request.on_event() if how == "events" else request.on_text("<think>Hm.</think>")
        return "1"

    async def last():
        @pb.prompt(model=ScriptedModel(reason))
        async def slow(text: str) -> int:
            """Count."""

        return [event async for event in slow.stream("a b")][-1]

    assert asyncio.run(last()).output == 1
