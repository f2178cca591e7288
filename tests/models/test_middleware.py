import asyncio
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import promptboard as pb
from promptboard.core.messages import Reply, Request
from promptboard.errors import ConfigError, ProviderError
from promptboard.models.middleware.limiter_state import COOL_DOWN, FAILURES_TO_OPEN, LimiterState
from promptboard.models.middleware.protect import protect
from promptboard.models.middleware.redis_client import RedisConnection
from promptboard.models.middleware.redis_state import RedisLimiterState
from promptboard.testing import ScriptedModel
from tests.support.processes import run_python
from tests.support.scripted_server import failure
from tests.support.waiting import eventually

DOWN = ProviderError("down", status=500)


class World:
    """A provider that a test scripts, and a clock that it moves."""

    def __init__(self, redis=None, patience=20):
        self.now, self.sent, self.redis, self.answer = 1000.0, [], redis, lambda key, request: None
        if redis:
            self.state = RedisLimiterState(RedisConnection(redis.url, patience, pause=0.02), lambda: self.now)
        else:
            self.state = LimiterState(lambda: self.now)

    def wait(self, seconds):
        self.now += seconds
        if self.redis:
            asyncio.run(self.state.link.evaluate("return 1", "all that was queued has arrived"))
            for key in self.redis.client.keys("promptboard:v1:[bl]*"):
                if self.redis.client.hexists(key, "until"):
                    self.redis.client.hincrbyfloat(key, "until", -seconds)

    def fail_with(self, error):
        self.answer = lambda key, request: error

    async def attempt(self, keys="one", *, name="m", rpm=None, breaker=True, patience=0, on_text=None):
        world = self

        class Keyed(pb.Model):
            endpoint = "scripted"

            def _connect(self):
                return self

            async def complete(self, request):
                world.sent.append(self.api_key)
                if asyncio.iscoroutine(error := world.answer(self.api_key, request)):
                    error = await error
                if error:
                    raise error
                return Reply("ok")

        model = Keyed(f"openai:{name}", api_key=keys, rpm=rpm)
        backend = protect(model, lambda adapter: adapter, breaker=breaker, state=self.state)
        try:
            await backend.complete(
                Request((), on_text=on_text, first_token_deadline=self.now + patience + 0.001)
            )
        except (ProviderError, ConfigError) as error:
            self.error = error
            return getattr(error, "fault", "config")
        return "ok"

    def calls(self, count, keys="one", **options):
        async def each():
            return [await self.attempt(keys, **options) for _ in range(count)]

        return asyncio.run(each())

    def trip(self):
        self.fail_with(DOWN)
        assert self.calls(FAILURES_TO_OPEN + 1)[-2:] == ["transient", "held"]
        self.fail_with(None)


@pytest.fixture
def shared(redis_server):
    """Makes workers that share one Redis."""
    worlds = []

    def worker(**options):
        worlds.append(World(redis_server, **options))
        return worlds[-1]

    worker.redis = redis_server
    yield worker
    for each in worlds:
        each.state.link.close()


@pytest.fixture(params=["local", "redis"])
def world(request):
    return World() if request.param == "local" else request.getfixturevalue("shared")()


def test_breaker_opens_on_an_outage_and_only_for_that_model(world):
    world.trip()
    assert world.calls(5) == ["held"] * 5
    assert len(world.sent) == FAILURES_TO_OPEN
    assert world.calls(1, name="other") == world.calls(1, breaker=False) == ["ok"]


@pytest.mark.parametrize(("share", "opens"), [(0.3, False), (0.85, True)])
def test_breaker_opens_when_most_fail_but_not_on_a_steady_few(world, share, opens):
    dice = random.Random(0)
    world.answer = lambda key, request: DOWN if dice.random() < share else None
    assert ("held" in world.calls(1000)) == opens


def test_failures_that_come_back_before_the_answers_are_no_outage(world):
    async def burst():
        everyone = asyncio.Event()

        async def answer(number):
            if number == 200:
                everyone.set()
            return DOWN if number % 3 == 0 else await everyone.wait() and None

        world.answer = lambda key, request: answer(len(world.sent))
        return await asyncio.wait_for(asyncio.gather(*(world.attempt() for _ in range(200))), 60)

    assert "held" not in asyncio.run(burst()) + world.calls(1)


@pytest.mark.parametrize("error", [ProviderError("too long", "request"), ConfigError("no key")])
def test_callers_own_mistakes_leave_the_breaker_closed(world, error):
    world.fail_with(error)
    assert "held" not in world.calls(50)


def test_probe_that_fails_reopens_and_one_that_answers_closes(world):
    world.trip()
    world.wait(COOL_DOWN)
    world.fail_with(DOWN)
    assert world.calls(2) == ["transient", "held"]
    world.wait(COOL_DOWN)
    world.fail_with(None)
    assert world.calls(3) == ["ok"] * 3
    world.fail_with(DOWN)
    assert world.calls(3) == ["transient"] * 3


def test_one_probe_goes_at_a_time_and_a_cancelled_one_gives_way(world):
    world.trip()
    world.wait(COOL_DOWN)

    async def overlap():
        arrived = asyncio.Event()
        world.answer = lambda key, request: arrived.set() or asyncio.Event().wait()
        probe = asyncio.create_task(world.attempt())
        await arrived.wait()
        world.fail_with(None)
        beside = await world.attempt()
        probe.cancel()
        await asyncio.wait([probe])
        return beside

    assert asyncio.run(overlap()) == "held"
    world.wait(1)
    assert world.calls(2) == ["ok", "ok"]


def test_probe_that_never_reports_loses_its_turn(world, monkeypatch):
    world.trip()
    world.wait(COOL_DOWN)
    with monkeypatch.context() as dead:
        dead.setattr(world.state, "record_outcome", lambda *_: None)
        assert world.calls(2) == ["ok", "held"]
    world.wait(30)
    assert world.calls(2) == ["ok", "ok"]


def test_call_over_the_limit_is_held_and_takes_no_slot(world):
    assert world.calls(30, rpm=0.5) == ["ok"] + ["held"] * 29
    assert 60 < world.error.retry_after <= 120
    world.wait(120)
    assert world.calls(2, rpm=0.5) == ["ok", "held"]


def test_call_waits_for_a_slot_only_if_that_leaves_time_to_answer(monkeypatch):
    world, waits = World(), []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    assert world.calls(4, rpm=60, patience=4) == ["ok", "ok", "ok", "held"]
    assert waits == [1, 2]
    assert world.calls(40, rpm=60, patience=float("inf")).count("ok") == 28


def test_limit_is_for_each_key(world):
    assert world.calls(3, ["a", "b"], rpm=0.5) == ["ok", "ok", "held"]
    assert world.sent == ["a", "b"]


def test_limit_holds_across_threads_and_their_loops(world):
    with ThreadPoolExecutor(8) as pool:
        outcomes = [
            each for batch in pool.map(lambda _: world.calls(10, rpm=0.5), range(8)) for each in batch
        ]
    assert outcomes.count("ok") == 1


def test_limit_of_zero_is_an_error_that_names_it():
    with pytest.raises(ConfigError, match="rpm"):
        World().calls(1, rpm=0)


@pytest.mark.parametrize(
    "error", [ProviderError("slow down", status=429, retry_after=20), ProviderError("bad", "account")]
)
def test_key_that_is_turned_down_rests_while_the_next_answers(error):
    world = World()
    world.answer = lambda key, request: error if key == "a" else None
    assert world.calls(4, ["a", "b"]) == ["ok"] * 4
    assert world.sent == ["a", "b", "b", "b", "b"]
    world.wait(60)
    world.fail_with(None)
    world.calls(2, ["a", "b"])
    assert world.sent[-2:] == ["a", "b"]


def test_with_every_key_resting_the_error_says_when_one_is_free():
    world = World()
    world.answer = lambda key, request: ProviderError("busy", status=429, retry_after={"a": 3, "b": 9}[key])
    assert (world.calls(1, ["a", "b"]), world.error.retry_after) == (["transient"], 3)
    assert (world.calls(1, ["a", "b"]), world.error.retry_after) == (["transient"], 3)
    assert world.sent == ["a", "b"]


def test_bad_keys_do_not_open_the_breaker_for_a_good_one():
    world = World()
    world.answer = lambda key, request: None if key == "29" else ProviderError("bad", "account")
    assert world.calls(2, [str(number) for number in range(30)]) == ["ok", "ok"]


def test_no_other_key_is_tried_once_output_has_begun():
    world, pieces = World(), []
    world.answer = lambda key, request: request.on_text("Hel") or ProviderError("busy", status=429)
    assert world.calls(1, ["a", "b"], on_text=pieces.append) == ["transient"]
    assert (world.sent, pieces) == (["a"], ["Hel"])


def test_scripted_model_is_left_alone():
    model = ScriptedModel("yes")
    wrapped = object()
    assert protect(model, lambda _: wrapped) is wrapped


def test_prompt_answers_with_its_second_key(server):
    server.script(failure(401), "hello")

    @pb.prompt(model=pb.Model("openai:m", api_key=["sk-first", "sk-second"]))
    def greet(name: str) -> str:
        """Greet."""

    assert greet("Ada") == "hello"
    assert [each["Authorization"] for each in server.headers] == ["Bearer sk-first", "Bearer sk-second"]


def greeter(keys):
    @pb.prompt(model=pb.Model("openai:m", api_key=keys))
    def greet(name: str) -> str:
        """Greet."""

    return greet


def test_one_tenants_bad_key_does_not_stop_anothers_good_one(server):
    server.script(failure(401))
    for _ in range(FAILURES_TO_OPEN + 5):
        with pytest.raises(ProviderError):
            greeter("sk-bad")("Ada")
    assert len(server.bodies) <= FAILURES_TO_OPEN
    server.script("hello")
    assert greeter("sk-good")("Ada") == "hello"


@pytest.mark.parametrize(("status", "waited"), [(429, True), (401, False)])
def test_resting_keys_are_waited_for_if_busy_but_not_if_refused(server, monkeypatch, status, waited):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: (waits.append(seconds), sleep(0))[1])
    server.script(failure(status, retry_after=50))
    for _ in range(2):
        waits.clear()
        with pytest.raises(pb.PromptboardError):
            greeter(["sk-first", "sk-second"])("Ada")
    assert (any(waits), len(server.bodies)) == (waited, 2)


def test_redis_holds_no_key_and_nothing_for_ever(shared):
    shared().calls(2, ["sk-secret-a", "sk-secret-b"], rpm=1)
    client = shared.redis.client
    stored = {name: client.hgetall(name) for name in client.keys()}  # noqa: SIM118
    assert len(stored) == 3
    assert "secret" not in str(stored)
    assert all(client.ttl(name) > 0 for name in stored)


def test_calls_go_on_when_redis_is_killed_and_share_again_when_it_is_back(shared, caplog):
    world = shared()
    assert world.calls(1, name="limited", rpm=0.5) == ["ok"]
    shared.redis.kill()
    assert world.calls(20) == ["ok"] * 20
    assert world.calls(1, name="limited", rpm=0.5) == ["held"]
    world.trip()
    assert eventually(lambda: "local until" in caplog.text)
    shared.redis.start()
    assert eventually(lambda: world.state.link.sharing)
    assert world.calls(1, name="new", rpm=0.5) + shared().calls(1, name="new", rpm=0.5) == ["ok", "held"]
    assert caplog.text.count("local until") == 1


def test_only_one_call_waits_for_a_redis_that_hangs(shared, monkeypatch):
    world, waits, wait = shared(patience=0.2), [], asyncio.wait
    monkeypatch.setattr(
        asyncio, "wait", lambda on, timeout: waits.append(timeout) or wait(on, timeout=timeout)
    )
    shared.redis.process.send_signal(signal.SIGSTOP)
    assert world.calls(50) == ["ok"] * 50
    assert sum(waits) == pytest.approx(0.2)
    shared.redis.process.send_signal(signal.SIGCONT)
    assert eventually(lambda: world.state.link.sharing)


def test_busy_event_loop_is_not_taken_for_a_slow_redis(shared):
    link = shared(patience=0.2).state.link

    def hog():
        eventually(lambda: shared.redis.client.exists("promptboard:v1:seen"))
        time.sleep(0.5)

    async def ask():
        asyncio.get_running_loop().call_soon(hog)
        return await link.evaluate("return redis.call('INCR', KEYS[1])", "seen")

    assert (asyncio.run(ask()), link.sharing) == (1, True)


def test_bad_redis_url_is_an_error_that_keeps_its_password(monkeypatch):
    monkeypatch.setenv("PROMPTBOARD_REDIS", "http://:hunter2@localhost")
    with pytest.raises(ConfigError, match="PROMPTBOARD_REDIS") as caught:
        protect(pb.Model("openai:m"), lambda adapter: adapter)
    assert "hunter2" not in str(caught.value)


WORKER = '''
import os, sys
import promptboard as pb
from promptboard.models.middleware import protect

def patient(url, link=protect.RedisConnection):
    return link(url, timeout=20)

protect.RedisConnection = patient

def ask(name, **options):
    @pb.prompt(model=pb.Model(f"openai:{name}", **options), timeout=20, fallback=lambda text: "template")
    def echo(text: str) -> str:
        """Echo."""
    return echo("hi")

def flush():
    protect.current_state().link.submit("return 1", "flush").result()

exec(sys.argv[1])
'''


@pytest.fixture
def start_worker(redis_server, server, monkeypatch, tmp_path):
    monkeypatch.setenv("PROMPTBOARD_REDIS", redis_server.url)
    (script := tmp_path / "worker.py").write_text(WORKER)
    with ThreadPoolExecutor() as pool:
        yield lambda code: pool.submit(run_python, script, code)


def said(worker):
    done = worker.result()
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_two_worker_processes_share_one_limit(start_worker, server):
    workers = [start_worker("print(*(ask('m', rpm=0.2) for _ in range(5)))") for _ in range(2)]
    assert sorted(said(workers[0]) + said(workers[1])) == ["ok"] + ["template"] * 9
    assert len(server.bodies) == 1


@pytest.mark.slow
def test_breaker_that_one_worker_opened_holds_another(start_worker, server, redis_server):
    server.script(failure(500, retry_after=0))
    assert said(start_worker("print(*{ask('m') for _ in range(20)}); flush()")) == ["template"]
    [breaker] = redis_server.client.keys("*breaker*")
    assert redis_server.client.hexists(breaker, "until")
    redis_server.client.hincrbyfloat(breaker, "until", 600)  # The next worker may be slow to start.
    server.script("ok")
    assert said(start_worker("print(ask('m'), ask('other'))")) == ["template", "ok"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_worker_shares_with_its_parent(start_worker):
    code = """
print(ask('m', rpm=0.2), flush=True)
if os.fork() == 0:
    print(ask('m', rpm=0.2), ask('child', rpm=0.2), flush=True)
    os._exit(0)
os.wait()
print(ask('child', rpm=0.2))
"""
    assert said(start_worker(code)) == ["ok", "template", "ok", "template"]
