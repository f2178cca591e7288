import asyncio
import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from redis_server import eventually

import promptboard as pb
from promptboard.errors import ConfigError
from promptboard.testing import ScriptedModel, calling

COMMAND = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]


@pytest.fixture(scope="module")
def section():
    pytest.importorskip("mcp")
    return pb.context.mcp_tools(COMMAND, harmless=["add"], env={"GUEST": "小明"})


def agent_with(section, model):
    @pb.prompt(model=model, sections=[section])
    def agent(message: str) -> str:
        """Help."""

    return agent


def result_of(section, tool, **arguments):
    model = ScriptedModel(calling(tool, **arguments), "Done.")
    assert agent_with(section, model)("Go.") == "Done."
    return next(each for each in model.requests[-1].messages if each.role == "tool")


def hurried(section):
    return replace(section, tools=[replace(each, timeout=0.5) for each in section.tools])


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def test_server_gives_its_tools_and_instructions(section):
    model = ScriptedModel("Hi.")
    agent = agent_with(section, model)
    agent("Hi.")
    agent.without("mcp")("Hi.")

    first, second = model.requests
    add = next(each for each in first.tools if each.name == "add")
    assert (add.description, add.parameters["required"]) == ("Add two numbers.", ["a", "b"])
    assert "Sums are {{ exact }}." in first.messages[0].content
    assert not second.tools


def test_results_are_text(section):
    assert result_of(section, "add", a=2, b=3).content == "5"
    assert result_of(section, "greet").content == "你好，小明\n[image: not shown]"


def test_one_process_serves_every_event_loop(section):
    model = ScriptedModel(*[calling("pid"), "Done."] * 2)

    @pb.prompt(model=model, sections=[section])
    async def agent(message: str) -> str:
        """Help."""

    asyncio.run(agent("Go."))
    asyncio.run(agent("Go."))

    pids = [each.content for request in model.requests for each in request.messages if each.role == "tool"]
    assert pids == [result_of(section, "pid").content] * 2


def test_errors_are_failed_results(section):
    failed, wrong = result_of(section, "fail"), result_of(section, "add", a="two", b=3)

    assert failed.failed and "The shelf is empty." in failed.content
    assert wrong.failed and "wrong arguments" in wrong.content


def test_slow_call_fails_and_leaves_the_server_running(section):
    before = result_of(section, "pid").content

    assert result_of(hurried(section), "dawdle").failed
    assert result_of(section, "pid").content == before


@pytest.mark.parametrize("tool", ["die", "freeze"])
def test_dead_or_frozen_server_fails_the_call_and_is_replaced(section, tool):
    before = int(result_of(section, "pid").content)

    assert result_of(hurried(section), tool).failed
    assert int(result_of(section, "pid").content) != before
    assert eventually(lambda: is_gone(before))


def test_evaluation_runs_only_harmless_tools(section):
    before = result_of(section, "pid").content
    model = ScriptedModel(calling("die"), calling("add", a=2, b=3), "Done.")

    pb.Suite(agent_with(section, model), [{"message": "Go.", "tools": "add"}]).run()

    assert [each.content for each in model.requests[-1].messages if each.role == "tool"][-1] == "5"
    assert result_of(section, "pid").content == before


def test_process_ends_at_exit_even_when_frozen(section):
    script = f"""
import promptboard as pb
from promptboard.testing import ScriptedModel, calling

model = ScriptedModel(calling("pid"), calling("freeze"), "Done.")

@pb.prompt(model=model, sections=[pb.context.mcp_tools({COMMAND!r}, timeout=2)])
def agent(message: str) -> str:
    "Help."

agent("Go.")
print(next(each.content for each in model.requests[-1].messages if each.role == "tool"))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=90)

    assert done.returncode == 0, done.stderr
    assert is_gone(int(done.stdout))


def test_url_gets_headers_and_its_key_stays_out_of_errors(section):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    url = f"http://127.0.0.1:{port}/mcp?key=hush"
    process = subprocess.Popen([*COMMAND, str(port)])
    try:
        assert eventually(listens)
        remote = pb.context.mcp_tools(url, only=["greet"], prefix="far_", headers={"x-guest": "Ada"})
        assert len(remote.tools) == 1
        assert "Ada" in result_of(remote, "far_greet").content
        with pytest.raises(pb.errors.DefinitionError, match=r'no tool "sum".*add'):
            pb.context.mcp_tools(url, only=["sum"])
    finally:
        process.kill()
        process.wait()
    for _ in range(2):
        result = result_of(remote, "far_greet")
        assert result.failed and "MCP server" in result.content and "hush" not in result.content


@pytest.mark.parametrize("command", ["./missing-server", [sys.executable, "-c", "pass"]])
def test_server_that_does_not_start_is_named(section, command):
    with pytest.raises(ConfigError, match=r"The MCP server (missing-server|python\S*) failed: \S"):
        pb.context.mcp_tools(command)


def test_server_that_never_answers_is_given_up(section, monkeypatch):
    monkeypatch.setattr("promptboard.context._mcp_link.START_SECONDS", 0.3)

    with pytest.raises(ConfigError, match="no answer in time"):
        pb.context.mcp_tools([sys.executable, "-c", "import sys; sys.stdin.read()"])


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)

    with pytest.raises(ConfigError, match=r"promptboard\[mcp\]"):
        pb.context.mcp_tools(COMMAND)
