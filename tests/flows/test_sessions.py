"""One contract, for SQLite and for Redis."""

import asyncio
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.flows import manager
from tests.support.waiting import eventually


@pytest.fixture(params=["sqlite", "redis"])
def url(request, tmp_path):
    if request.param == "redis":
        return request.getfixturevalue("redis_server").url
    return f"sqlite:///{tmp_path}/sessions.db"


def counter(url, **options):
    flow = pb.Flow("counter", sessions=url, **options)

    @flow.step
    async def add(item: str, seconds: float = 0, add: pb.From[list[str]] = ()) -> list[str]:
        await asyncio.sleep(seconds)
        return [*add, item]

    return flow


def code_of(action, *args, **kwargs):
    with pytest.raises(pb.errors.FlowError) as caught:
        action(*args, **kwargs)
    return caught.value.code


def test_async_code_starts_finds_and_ends_a_session(url):
    async def visit(flow):
        session = await flow.asession(user=7)
        await session.arun("add", item="a")
        found = await (await flow.asession(session.id, user=7)).aread()
        await session.aend()
        return session, found.outputs

    session, outputs = asyncio.run(visit(counter(url)))
    assert outputs == {"add": ["a"]} and code_of(session.read) == "SESSION_NOT_FOUND"


def test_a_session_is_found_only_by_its_id_user_and_flow(url):
    flow = counter(url)
    session = flow.session(user=7)
    session.run("add", item="小明\0")
    assert counter(url).session(session.id, user="7").read().outputs == {"add": ["小明\0"]}
    other = pb.Flow("other", sessions=url)
    other.step(lambda: 1, name="add")
    strangers = [flow.session(session.id), flow.session("mine", user=7), other.session(session.id, user=7)]
    assert {code_of(each.read) for each in strangers} == {"SESSION_NOT_FOUND"}
    assert code_of(flow.session("mine").run, "add", item="x") == "SESSION_NOT_FOUND"
    assert len(session.id) >= 43
    session.end()
    assert code_of(session.read) == "SESSION_NOT_FOUND"


def test_an_idle_session_expires_but_not_under_a_running_step(url):
    id = counter(url).session().id
    session = counter(url, idle=0.05).session(id)
    assert session.run("add", item="a", seconds=0.2).output == ["a"]
    time.sleep(0.15)
    assert code_of(session.read) == "SESSION_NOT_FOUND"


def test_concurrent_requests_lose_no_update(url):
    session = counter(url, wait=60).session()

    async def all_at_once():
        await asyncio.gather(*(session.arun("add", item=str(n), seconds=0.002) for n in range(20)))

    asyncio.run(all_at_once())
    assert sorted(session.read().outputs["add"], key=int) == [str(n) for n in range(20)]


def test_a_long_step_keeps_its_session_and_a_cancelled_one_frees_it(url, monkeypatch):
    monkeypatch.setattr(manager, "LEASE", 0.5)
    session = counter(url, wait=0.8).session()

    async def overlap():
        slow = asyncio.create_task(session.arun("add", item="slow", seconds=60))
        await asyncio.sleep(0.2)
        with pytest.raises(pb.errors.FlowError) as caught:
            await session.arun("add", item="impatient")
        slow.cancel()
        await asyncio.wait([slow])
        return caught.value.code

    assert asyncio.run(overlap()) == "SESSION_BUSY"
    assert counter(url, wait=0).session(session.id).run("add", item="next").output == ["next"]


WORKER = """
import pathlib, sys, time
import promptboard as pb
from promptboard.flows import manager
manager.LEASE = 0.5
flow = pb.Flow("counter", sessions=sys.argv[1])
@flow.step
def add() -> list[str]:
    pathlib.Path("holding").touch()
    while not pathlib.Path("go").exists():
        time.sleep(0.01)
    return ["stale"]
try:
    flow.session(sys.argv[2]).run("add")
except pb.errors.FlowError as error:
    print(error.code)
"""


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_killed_or_stalled_worker_neither_blocks_nor_overwrites(url, blow):
    session = counter(url, wait=30).session()
    with subprocess.Popen([sys.executable, "-c", WORKER, url, session.id], stdout=subprocess.PIPE) as worker:
        try:
            assert eventually(Path("holding").exists)
            worker.send_signal(blow)
            assert session.run("add", item="next").output == ["next"]
        finally:
            Path("go").touch()
            worker.send_signal(signal.SIGCONT)
        assert worker.stdout.read() == (b"SESSION_BUSY\n" if blow == signal.SIGSTOP else b"")
    assert session.read().outputs == {"add": ["next"]}


def test_a_session_that_ends_under_a_step_stays_ended(url):
    flow = pb.Flow("f", sessions=url)
    flow.step(lambda: session.end(), name="leave")
    session = flow.session()
    assert code_of(session.run, "leave") == code_of(session.read) == "SESSION_NOT_FOUND"


def test_a_full_session_refuses_more_and_keeps_what_it_has(url):
    session = counter(url).session()
    session.run("add", item="a")
    assert code_of(session.run, "add", item="x" * 16_000_000) == "TOO_LARGE"
    assert session.run("add", item="b").output == ["a", "b"]


def test_a_redis_outage_is_an_error_until_it_is_over(redis_server):
    flow = counter(redis_server.url)
    session = flow.session()
    assert not any(session.id in key for key in redis_server.client.scan_iter())
    redis_server.process.send_signal(signal.SIGSTOP)
    codes = []
    threads = [threading.Thread(target=lambda: codes.append(code_of(session.read))) for _ in range(40)]
    [each.start() for each in threads], [each.join() for each in threads]
    assert codes == ["SESSIONS_DOWN"] * 40
    redis_server.kill()
    assert code_of(flow.session) == "SESSIONS_DOWN"
    redis_server.start()
    time.sleep(1)
    assert flow.session().run("add", item="a").output == ["a"]


def test_a_wrong_address_is_found_when_the_flow_is_mounted(monkeypatch):
    monkeypatch.setenv("PROMPTBOARD_SESSIONS", "mysql://user:secret@db/x")
    with pytest.raises(pb.PromptboardError, match="redis://"):
        pb.web.router(counter(None))
