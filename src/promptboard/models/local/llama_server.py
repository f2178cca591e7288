"""Run llama.cpp's server on loopback, in a child process that ends with this one."""

from __future__ import annotations

import atexit
import json
import math
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from promptboard.core.extras import require
from promptboard.core.i18n import tr
from promptboard.core.process import process_lock
from promptboard.errors import ConfigError, ProviderError

_PROGRAM = Path(__file__).with_name("llama_process.py")
_CONTEXT = 8192
_SETTINGS = {
    "hostnames": ["127.0.0.1"],
    "port": 0,
    "ui": False,
    "endpoint_slots": False,
    "verbosity": -1,
    "use_jinja": True,
    "n_ctx": _CONTEXT,
    "ctx_shift": False,
    "warmup": False,
    # Every further slot reads the shared prefix again, and makes a reply depend on the others in its batch.
    "n_parallel": 1,
    # On: reads long prompts faster on a CPU, and reading is most of an evaluation's work.
    "flash_attn_type": 1,
    # A cancelled request is noticed only between batches.
    "n_batch": 128,
    # Holds the prefixes of prompts that take turns in the slot.
    "cache_ram_mib": 1024,
}


@dataclass(frozen=True)
class LlamaServer:
    """An OpenAI-compatible endpoint. ``context`` is the tokens that a request and its reply may use.

    ``loaded`` is the size and the modification time that the file had.
    """

    base_url: str
    api_key: str = field(repr=False)
    context: int
    takes_tools: bool
    loaded: tuple[int, int]
    process: subprocess.Popen[bytes] = field(repr=False)

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def exit_reason(self) -> str | None:
        """How the process ended, or None if it still runs."""
        try:
            # Its connections close a moment before it can be seen to have ended.
            code = self.process.wait(0.5)
        except subprocess.TimeoutExpired:
            return None
        if code >= 0:
            return tr("exit code {code}", code=code)
        if -code == signal.SIGKILL:
            return tr("it was killed, which may mean that memory ran out")
        return tr("signal {code}, {signal}", code=-code, signal=signal.strsignal(-code))


_lock = process_lock()
_served: dict[Path, LlamaServer] = {}


def check_installed() -> None:
    """Say which extra is missing, without loading llama.cpp into this process."""
    if find_spec("xllamacpp") is None:
        require("xllamacpp", "local")


def serve(path: Path) -> LlamaServer:
    """The server for a GGUF file. It is started on first use, and again if it ended or the file changed."""
    file = path.resolve()
    with _lock.get():
        if file in _served and not (_served[file].running and _served[file].loaded == _file_stamp(file)):
            _stop(_served.pop(file).process)
        if file not in _served:
            _served[file] = _start(path)
        return _served[file]


def token_counter(path: Path) -> Callable[[str], int]:
    """Count with the server's own tokenizer, which doesn't wait for the requests in progress."""
    # A file that can't be loaded is reported now, and not at the first count.
    serve(path)

    def count(text: str) -> int:
        server = serve(path)
        return len(ask(server.base_url, server.api_key, "/tokenize", {"content": text})["tokens"])

    return count


def _file_stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


def _start(path: Path) -> LlamaServer:
    check_installed()
    if not (stamp := _file_stamp(path)):
        raise ConfigError(tr('No model file "{path}".', path=path))
    key = secrets.token_urlsafe(32)
    process = _spawn()
    try:
        url = _load(process, path, key)
        props = ask(url, key, "/props")
    except BaseException:
        _stop(process)
        raise
    # llama.cpp lowers the context to the model's own, and drops tools that its template has no place for.
    context = props["default_generation_settings"]["n_ctx"]
    return LlamaServer(
        url, key, context, takes_tools="tools" in props["chat_template"], loaded=stamp, process=process
    )


def _spawn() -> subprocess.Popen[bytes]:
    # A terminal sends Ctrl-C to a whole process group, and the application may want to continue.
    own_group: dict[str, Any]
    if sys.platform == "win32":
        own_group = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    else:
        own_group = {"process_group": 0}
    try:
        return subprocess.Popen(
            [sys.executable, "-P", _PROGRAM],
            # For a backtrace, llama.cpp would start a debugger when it aborts.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "GGML_NO_BACKTRACE": "1"},
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            **own_group,
        )
    except OSError as error:
        raise ConfigError(tr("The local model's process can't be started: {error}", error=error)) from error


def _load(process: subprocess.Popen[bytes], path: Path, key: str) -> str:
    """Have the process load the file, and return the URL at which it serves."""
    assert process.stdin and process.stdout
    job = {"path": str(path), "key": key, "settings": _SETTINGS, "threads": _threads(), "parent": os.getpid()}
    # The key goes through a pipe, since other users can read a command line.
    with suppress(BrokenPipeError):
        process.stdin.write(json.dumps(job).encode() + b"\n")
    # Python's start-up hooks, such as sitecustomize, may print lines of their own first.
    for line in process.stdout:
        if line.startswith(b'{"address"'):
            return f"{json.loads(line)['address']}/v1"
        if line.startswith(b'{"import_error"'):
            reason = json.loads(line)["import_error"]
            raise ConfigError(tr("xllamacpp is installed, but can't be imported: {reason}", reason=reason))
    raise ConfigError(
        tr(
            "llama.cpp can't load {path}. The file is damaged, too big for the memory, or of a kind that "
            "this version of xllamacpp doesn't know. Delete it and get it again, or name another.",
            path=path,
        )
    )


def _threads() -> int:
    """llama.cpp's threads spin while they wait for each other: one too many slows all of them."""
    cpus = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    # A container's CPU limit is a quota and a period (cgroup v2, v1), which the affinity doesn't show.
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = " ".join(Path("/sys/fs/cgroup", file).read_text() for file in files).split()
            if int(quota) > 0:
                cpus = min(cpus, math.ceil(int(quota) / int(period)))
    # On a bigger machine half of them are usually hyperthreads or efficiency cores.
    return min(cpus, max(4, cpus // 2), 16)


def ask(url: str, key: str, route: str, body: object = None) -> Any:
    """Call one of llama.cpp's own routes, such as ``/tokenize``."""
    # Unlike urllib, http.client never sends a loopback request to the environment's proxy.
    from http.client import HTTPConnection

    data = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace")
    try:
        with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
            connection.request("POST" if data else "GET", route, data, {"Authorization": f"Bearer {key}"})
            reply = connection.getresponse()
            if reply.status != 200:
                raise ProviderError(
                    tr("The local model refused {route}: {reply!r}", route=route, reply=reply.read()),
                    "request",
                )
            return json.load(reply)
    except OSError as error:
        raise ProviderError(
            tr("The local model doesn't answer: {error}", error=error), "unreachable"
        ) from error


def _stop(process: subprocess.Popen[bytes]) -> None:
    # It holds nothing that must be saved. Leaving the block closes the pipes and waits.
    with process:
        process.kill()


def _stop_all() -> None:
    while _served:
        _stop(_served.popitem()[1].process)


def _after_fork() -> None:
    """The servers are the parent's: a forked child must not stop them, and starts its own."""
    for server in _served.values():
        # Polling finds that it is not a child of this process, so Python doesn't warn that it still runs.
        server.process.poll()
        for pipe in (server.process.stdin, server.process.stdout):
            if pipe:
                pipe.close()
    _served.clear()


atexit.register(_stop_all)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
