"""Real gunicorn with gevent's workers, and gevent by itself. The model is reached over TLS."""

import json
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
import trustme

import promptboard as pb
from tests.support.processes import run_python
from tests.support.protocols import Calling, speak
from tests.support.scripted_server import ScriptedServer, asked

pytestmark = pytest.mark.slow

PATCH = "from gevent import monkey; monkey.patch_all()\n"
PROMPTS = '''
import asyncio, os, time
import promptboard as pb

pb.tracing.enable()

@pb.prompt(model="openai:m", timeout=20)
def echo(text: str) -> str:
    """Repeat it."""

async def nested(text: str) -> str:
    return echo("nested")

def slow_tool() -> str:
    time.sleep(0.05)
    return echo("from the tool")

@pb.prompt(model="openai:m", tools=[slow_tool], sections=[pb.Section("more", nested)], timeout=20)
def agent(text: str) -> str:
    """Use the tool."""

hasty = echo.replace(timeout=0.5, fallback=lambda text: "late")
'''
APP = '''
from flask import Flask, Response

@pb.prompt(model="openai:m")
def chat(text: str, history: pb.History) -> str:
    """Chat."""

app = Flask(__name__)
app.register_blueprint(pb.web.blueprint(chat, user=lambda: "ada"), url_prefix="/chat")

@app.get("/stream/<text>")
def stream(text):
    return Response(f"{event.text}|" for event in echo.stream(text) if event.type == "text")

@app.get("/<name>/<text>")
def call(name, text):
    output = globals()[name](text)
    # Django refuses a query where a loop seems to be running.
    assert asyncio._get_running_loop() is None
    return output
'''
WARM = "assert echo('warm') == 'warm'\n"
AT_ONCE = 20
MCP_SERVER = Path(__file__).parents[1] / "support/mcp_server.py"


@pytest.fixture
def model(monkeypatch):
    """It repeats the text. It answers a "together" only when all of them have arrived."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path("ca.pem")
    server, together, ended = ScriptedServer(), threading.Barrier(AT_ONCE), threading.Event()
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    monkeypatch.setenv("SSL_CERT_FILE", str(Path("ca.pem").absolute()))
    monkeypatch.setenv("OPENAI_BASE_URL", f"https://localhost:{server.server_port}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-key-123")

    def decide(body):
        text = asked(body).removeprefix("<text>").partition("<")[0].strip()
        if text.startswith("together"):
            together.wait(15)
        elif text == "hang":
            ended.wait(30)
        return Calling("slow_tool", {}) if text == "use" else text

    speak(server, decide)
    with server:
        yield server
        ended.set()


@pytest.mark.parametrize(
    ("flags", "source"),
    [
        ([], PROMPTS + APP),
        (["--preload"], PROMPTS + APP),
        (["--preload"], PROMPTS + APP + WARM),
        (["--preload"], PATCH + PROMPTS + APP + WARM),
    ],
    ids=["plain", "preload", "preload and call", "patch, preload and call"],
)
def test_gunicorn_serves_calls_streams_tools_and_sessions(
    model, start, redis_server, monkeypatch, flags, source
):
    Path("app.py").write_text(source)
    monkeypatch.setenv("PROMPTBOARD_REDIS", redis_server.url)
    with socket.create_server(("127.0.0.1", 0)) as listener, Path("log").open("w") as log:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        options = ["-k", "gevent", "-w", 2, "-b", f"fd://{descriptor}", "--no-control-socket", *flags]
        gunicorn = start("gunicorn", *options, "app:app", pass_fds=[descriptor], stderr=log)

    def get(path):
        return requests.get(f"{url}/{path}", timeout=40).text

    texts = [f"together{n}" for n in range(AT_ONCE)]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        assert list(pool.map(get, [f"echo/{text}" for text in texts])) == texts
        assert list(pool.map(get, ["agent/use"] * 4)) == ["from the tool"] * 4
        assert list(pool.map(get, ["stream/abcd"] * 4)) == ["ab|cd|"] * 4
    started = time.monotonic()
    assert get("hasty/hang") == "late" and time.monotonic() - started < 10
    with requests.Session() as visitor:
        visitor.headers["Accept"] = "application/json"
        for text in ("one", "two"):
            answer = visitor.post(f"{url}/chat/chat", json={"text": text}, timeout=40)
            assert answer.json()["output"] == text
    assert [each["content"] for each in model.bodies[-1]["messages"] if each["role"] == "assistant"] == [
        "one"
    ]

    # Before the end, at which gevent logs errors of its own about what was set up before the fork.
    assert "Traceback" not in Path("log").read_text()
    gunicorn.terminate()
    assert gunicorn.wait(40) == 0
    assert len(pb.tracing.recent(limit=1000)) == AT_ONCE + 4 * 3 + 4 + 1 + 2 + (WARM in source)


def test_a_forked_greenlet_takes_neither_replies_nor_traces_from_its_parent(model):
    program = """
echo("before")
if not (child := os.fork()):
    time.sleep(1)
    os._exit(echo("child") != "child")
replies = [echo(str(n)) for n in range(30)]
assert replies == [str(n) for n in range(30)] and os.waitpid(child, 0)[1] == 0
"""
    Path("app.py").write_text(PATCH + PROMPTS + program)
    done = run_python("app.py")
    assert (done.returncode, done.stderr, len(pb.tracing.recent())) == (0, "", 32)


@pytest.mark.parametrize("head", [PATCH + PROMPTS, PROMPTS + WARM + PATCH], ids=["early", "late"])
def test_calls_live_beside_gevents_timeouts_threads_and_the_applications_own_loop(model, head):
    program = """
import gevent, json
results = [echo("first")]
with gevent.Timeout(0.3, False):
    results.append(echo("hang"))

async def blocking_inside():
    await asyncio.sleep(0.01)
    return echo("in a loop")

def in_system_thread():
    try:
        return echo("never sent")
    except pb.errors.ConfigError as error:
        return "Call it directly" in str(error)

results.append(asyncio.run(blocking_inside()))
results.append(gevent.get_hub().threadpool.apply(in_system_thread))
results += [each.value for each in gevent.joinall([gevent.spawn(agent, "use") for _ in range(3)])]
print(json.dumps(results))
"""
    Path("app.py").write_text(head + program)
    done = run_python("-W", "ignore", "app.py")
    # At exit, gevent stumbles over any thread that is older than its patch.
    assert done.returncode == 0 and (WARM in head or done.stderr == ""), done.stderr
    assert json.loads(done.stdout) == ["first", "in a loop", True, *["from the tool"] * 3]
    assert len(pb.tracing.recent()) == 12 + (WARM in head)


def test_an_mcp_servers_tools_run_beside_calls(model):
    program = f"""
import gevent, sys
tools = pb.context.mcp_tools([sys.executable, {str(MCP_SERVER)!r}])

def reply(request):
    last = request.messages[-1]
    return last.content if last.role == "tool" else pb.testing.calling("add", a=1, b=2)

@pb.prompt(model=pb.testing.ScriptedModel(reply), sections=[tools])
def adder(text: str) -> str:
    "Add."

print(echo("sum"), *(each.get() for each in [gevent.spawn(adder, "Go") for _ in range(3)]))
"""
    Path("app.py").write_text(PATCH + PROMPTS + program)
    done = run_python("app.py")
    assert (done.returncode, done.stdout) == (0, "sum 3 3 3\n"), done.stderr
