"""Two worker processes, one Redis, 200 sessions, a killed worker and a new version."""

import asyncio
import os
import random
import re
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest

from tests.support.scripted_server import asked

APP = '''
import os
import promptboard as pb

flow = pb.Flow("list", initial="new", wait=120)

@flow.step(source="new", target="named")
def owner(name: str) -> str:
    return name

@pb.prompt(model="openai:m")
async def echo(item: str) -> str:
    """Say it again."""

@flow.step(source="named", version=1)
async def add(item: str, owner: pb.From[str], add: pb.From[list[str]] = ()) -> list[str]:
    return [*add, f"{owner}/{await echo(item)}"]

if os.environ["RELEASE"] == "2":
    @flow.step(source="named", name="add", version=2)
    async def add_2(item: str, owner: pb.From[str], add: pb.From[dict[str, str]] = {}) -> dict[str, str]:
        return add | {f"{owner}/{await echo(item)}": owner}
'''
SESSIONS, ITEMS = 200, "abc"


@pytest.mark.slow
def test_sessions_survive_a_killed_worker_and_a_deployment(server, redis_server):
    Path("app.py").write_text(APP)
    stack, addresses, seen, chance = ExitStack(), {}, Counter(), random.Random(0)
    is_in_a_step, is_killed = threading.Event(), threading.Event()

    def answer(body):
        """The victim gets no more replies at some point, so it is in the middle of a step when it dies."""
        if "/victim/" in server.current.path and len(server.bodies) >= SESSIONS:
            is_in_a_step.set()
            is_killed.wait(120)
        return re.search("<item>(.*)</item>", asked(body))[1]

    server.answer = answer

    async def start(release, name="other"):
        own = {"RELEASE": release, "OPENAI_BASE_URL": f"{server.url}/{name}"}
        worker = subprocess.Popen(
            [sys.executable, "-m", "promptboard", "serve", "app.py", "--port", "0"],
            env=os.environ | {"PROMPTBOARD_SESSIONS": redis_server.url} | own,
            stdout=subprocess.PIPE,
            text=True,
        )
        stack.enter_context(worker)
        stack.callback(worker.kill)
        addresses[worker] = (await asyncio.to_thread(worker.stdout.readline)).split()[3].rstrip(".")
        return worker

    async def send(web, method, path, headers, **body):
        """To any worker, and again with the same key if that one is dead, busy or behind."""
        for _ in range(600):
            try:
                address = chance.choice([*addresses.values()])
                response = await web.request(method, address + path, headers=headers, json=body)
            except httpx2.TransportError as error:
                seen["cut off"] += not isinstance(error, httpx2.ConnectError)
                continue
            if response.is_success:
                return response
            assert response.status_code in (409, 503), response.text
            seen[response.json()["code"]] += 1
            await asyncio.sleep(0.2)
        raise AssertionError(f"{path} never succeeded")

    async def student(name):
        async with httpx2.AsyncClient(timeout=120, verify=False, trust_env=False) as web:
            first = await send(web, "POST", "/owner", {"Idempotency-Key": name}, name=name)
            session = {"X-Session-ID": first.headers["X-Session-ID"]}

            async def add(item):
                await send(web, "POST", "/add", session | {"Idempotency-Key": item}, item=name + item)

            await add(ITEMS[0])
            await asyncio.gather(*map(add, ITEMS[1:]))
            now = (await send(web, "GET", "/state", session)).json()
        assert sorted(now["outputs"]["add"]) == [f"{name}/{name}{item}" for item in ITEMS]
        return now["versions"]["add"]

    async def deployment():
        victim, _ = await asyncio.gather(start("1", "victim"), start("1"))
        early = asyncio.gather(*(student(f"early{n}") for n in range(SESSIONS)))
        while not is_in_a_step.is_set() and not early.done():
            await asyncio.sleep(0.01)
        victim.kill()
        is_killed.set()
        del addresses[victim]
        await start("2")
        late = await asyncio.gather(*(student(f"late{n}") for n in range(20)))
        return await early, late

    with stack:
        early, late = asyncio.run(deployment())
    assert seen["cut off"] and "1" in early and "2" in late
    # Only a request that died with the worker, or got an error, may have asked the model twice.
    assert 0 <= len(server.bodies) - (SESSIONS + 20) * len(ITEMS) <= seen.total() - seen["VERSION_GONE"]
