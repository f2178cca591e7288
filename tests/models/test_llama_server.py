"""The process that llama.cpp runs in."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import promptboard as pb
from promptboard.core.messages import Reply
from promptboard.errors import ConfigError, ProviderError
from promptboard.models.local.llama_server import serve, token_counter
from promptboard.models.local.weights import gguf_path
from promptboard.models.providers.chat import ChatCompletions

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and fork")
PRELUDE = """
import os, pathlib, signal, sys
from promptboard.models.local.llama_server import ask, serve
path = pathlib.Path(sys.argv[1])
served = serve(path)
def count():
    return len(ask(served.base_url, served.api_key, "/tokenize", {"content": "ab"})["tokens"])
def ready():
    print(served.base_url, flush=True)
"""


@pytest.fixture
def tiny(llama):
    return gguf_path(str(llama))


@contextmanager
def application(path, script):
    """A program with a server, in a process group of its own as in a terminal, and the server's URL."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-W", "error::ResourceWarning", "-c", PRELUDE + script, path]
    with subprocess.Popen(command, text=True, process_group=0, **pipes) as process:
        url = process.stdout.readline().strip()
        assert url, process.stderr.read()
        yield process, url


def stops_listening(url):
    address, deadline = urlsplit(url), time.monotonic() + 20
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((address.hostname, address.port)):
                return True
        time.sleep(0.05)
    return False


@posix
def test_server_ends_silently_with_its_parent_which_never_imports_llama_cpp(tiny):
    with application(tiny, "ready(); print('xllamacpp' in sys.modules); sys.exit(4)") as (process, url):
        assert (process.stdout.read(), process.stderr.read(), process.wait()) == ("False\n", "", 4)
    assert stops_listening(url)


@posix
@pytest.mark.parametrize(
    "fork",
    [
        "",
        "if not os.fork(): sys.stdin.read(); os._exit(0)",
        # A fork from C runs none of Python's hooks, so it keeps the pipe to the server open.
        "import ctypes\nif not ctypes.PyDLL(None).fork(): os.read(0, 1); os._exit(0)",
    ],
)
def test_server_ends_when_its_parent_is_killed_even_if_a_fork_lives_on(tiny, fork):
    with application(tiny, f"{fork}\nready(); sys.stdin.read()") as (process, url):
        process.kill()
        assert stops_listening(url)


@posix
def test_a_fork_gets_its_own_server_and_leaves_its_parents_running(tiny):
    script = """
ready()
if not os.fork():
    sys.exit(3 if serve(path).base_url != served.base_url else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]), count())
"""
    with application(tiny, script) as (process, _):
        assert (process.stdout.read(), process.stderr.read(), process.wait()) == ("3 1\n", "", 0)


@posix
def test_ctrl_c_leaves_the_model_to_an_application_that_handles_it(tiny):
    script = """
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    ready(); sys.stdin.read()
except KeyboardInterrupt:
    print(served.exit_reason(), count())
"""
    with application(tiny, script) as (process, _):
        os.killpg(process.pid, signal.SIGINT)
        assert (process.stdout.read(), process.stderr.read(), process.wait()) == ("None 1\n", "", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_key_is_neither_in_the_command_line_nor_in_the_environment(served):
    for name in ("cmdline", "environ"):
        assert served.api_key.encode() not in Path(f"/proc/{served.process.pid}/{name}").read_bytes()


@pytest.mark.parametrize("kept", [4, 200, -2000])
def test_a_damaged_gguf_is_an_error_and_not_a_crash(tiny, tmp_path, capfd, kept):
    (damaged := tmp_path / "damaged.gguf").write_bytes(tiny.read_bytes()[:kept])
    capfd.readouterr()
    with pytest.raises(ConfigError, match=r"can't load .*damaged\.gguf"):
        serve(damaged)
    assert capfd.readouterr() == ("", "")


def test_a_broken_installation_is_not_blamed_on_the_model(tiny, tmp_path, monkeypatch):
    (tmp_path / "xllamacpp.py").write_text("raise ImportError('libgomp.so.1 is missing')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ConfigError, match=r"can't be imported: libgomp\.so\.1"):
        serve(tiny)


def test_a_model_that_would_never_see_its_tools_says_so(tiny):
    @pb.prompt(model=f"local:{tiny}", tools=[pb.Tool(lambda: "sunny", name="weather")])
    def agent(question: str) -> str:
        """Answer."""

    with pytest.raises(ConfigError, match="can't call tools"):
        agent("Rain?")


def test_token_counter_outlives_the_process_that_it_began_with(tiny):
    count, first = token_counter(tiny), serve(tiny)
    first.process.kill()
    first.process.wait()

    assert count("ab") == 1
    assert serve(tiny).process.pid != first.process.pid


def test_the_real_model_answers_on_loopback_and_only_with_its_key(real, served):
    address = urlsplit(served.base_url)

    def ask(key):
        messages = [{"role": "user", "content": "What is the capital of France?"}]
        body = json.dumps({"messages": messages, "temperature": 0, "max_tokens": 12})
        with closing(HTTPConnection(address.netloc)) as connection:
            connection.request("POST", "/v1/chat/completions", body, {"Authorization": f"Bearer {key}"})
            return json.load(connection.getresponse())

    assert "Paris" in ask(served.api_key)["choices"][0]["message"]["content"]
    assert ask("wrong")["error"]["code"] == 401
    assert (address.hostname, served.context) == ("127.0.0.1", 8192)
    assert token_counter(real.path)("Hello world") == 2


@pytest.mark.slow
@posix
def test_a_model_killed_during_a_reply_is_an_error_and_the_next_call_starts_it_again(
    real, served, monkeypatch
):
    monkeypatch.setattr("promptboard.models.local.llama_server._threads", lambda: 1)

    @pb.prompt(model=real.name, temperature=0, max_tokens=500)
    def answer(question: str) -> str:
        """Answer the question."""

    endless = answer.replace(settings={"ignore_eos": True})
    with (
        pytest.raises(ProviderError, match=r"ended \(it was killed.*next call starts it again"),
        endless.stream("Tell me a story.") as events,
    ):
        for _ in events:
            served.process.kill()

    @pb.prompt(model=real.name, temperature=0)
    def is_true(claim: str) -> bool:
        """Say whether the claim is true."""

    result = is_true.run("Paris is in France.")
    assert result.usage.output_tokens > 0
    assert not result.failures


@pytest.mark.slow
@posix
def test_an_open_request_does_not_hold_up_the_exit(real):
    script = """
import http.client, json
connection = http.client.HTTPConnection(served.base_url.split("/")[2])
body = json.dumps({"prompt": "Once", "max_tokens": 8000, "ignore_eos": True, "stream": True})
connection.request("POST", "/v1/completions", body, {"Authorization": f"Bearer {served.api_key}"})
reply = connection.getresponse()
ready()
sys.exit(reply.status)
"""
    with application(real.path, script) as (process, url):
        assert process.wait(30) == 200
    assert stops_listening(url)


def test_a_replaced_file_is_loaded_again(tiny):
    first = serve(tiny)
    assert serve(tiny) is first
    os.utime(tiny, (1, 1))
    assert serve(tiny).running
    assert not first.running


@pytest.fixture
def answering(tiny, monkeypatch):
    """Makes llama.cpp give the reply, and returns a model and the requests that reach llama.cpp."""

    def answer(reply):
        requests = []

        async def complete(self, request):
            requests.append(request)
            return reply

        monkeypatch.setattr(ChatCompletions, "complete", complete)
        return f"local:{tiny}", requests

    return answer


@pytest.mark.parametrize("written", ["2026122600123456", "202612260012345"])
def test_a_number_that_the_grammar_cut_is_an_error(answering, written):
    model, _ = answering(Reply(written))

    @pb.prompt(model=model)
    def order(text: str) -> int:
        """The order's number."""

    with pytest.raises(ProviderError, match=f"202612260012345678 was cut to {written}"):
        order("订单202612260012345678")
    assert order(f"Order {written}, not 202612260012345678") == int(written)


def test_a_users_control_tokens_stay_text(answering):
    model, requests = answering(Reply("Hi."))

    @pb.prompt(model=model)
    def chat(text: str) -> str:
        """Answer."""

    chat("a <| b <|end_of_text|>")
    assert "a <| b <\u200b|end_of_text|>" in requests[0].messages[-1].content
