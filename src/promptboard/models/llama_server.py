"""Run llama.cpp's server inside this process, on loopback."""

from __future__ import annotations

import atexit
import ctypes
import json
import math
import os
import secrets
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from promptboard.errors import ConfigError, ProviderError, require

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
    # Every further slot reads the shared prefix again, and makes a reply depend on its batch mates.
    "n_parallel": 1,
    # On: reads long prompts faster on a CPU, and reading is most of an evaluation's work.
    "flash_attn_type": 1,
    # A cancelled request is noticed only between batches.
    "n_batch": 128,
    # Holds the prefixes of prompts that take turns in the slot.
    "cache_ram_mib": 1024,
}


@dataclass(frozen=True)
class Served:
    """An OpenAI-compatible endpoint. ``context`` is the tokens that a request and its reply may use."""

    base_url: str
    api_key: str = field(repr=False)
    context: int
    takes_tools: bool


_lock = threading.Lock()
_served: dict[Path, Served] = {}
_servers: list[object] = []


def serve(path: Path) -> Served:
    """The server for a GGUF file, started on first use and stopped at exit."""
    with _lock:
        if (file := path.resolve()) not in _served:
            _served[file] = _start(path)
        return _served[file]


def token_counter(path: Path) -> Callable[[str], int]:
    """Count with the server's own tokenizer, which doesn't wait for the requests in progress."""
    served = serve(path)

    def count(text: str) -> int:
        return len(_ask(served.base_url, served.api_key, "/tokenize", {"content": text})["tokens"])

    return count


def _start(path: Path) -> Served:
    require("xllamacpp", "local")
    if not path.is_file():
        raise ConfigError(f'No model file "{path}".')
    unusable = ConfigError(
        f"llama.cpp can't load {path}. The file is damaged, too big for the memory, or of a kind that "
        "this version of xllamacpp doesn't know. Delete it and get it again, or name another."
    )
    # On some kinds of damage llama.cpp aborts the process, so a disposable one loads the file first.
    rehearsal = subprocess.run(
        [sys.executable, "-P", __file__, path],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "GGML_NO_BACKTRACE": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if rehearsal.returncode:
        raise unusable
    key = secrets.token_urlsafe(32)
    try:
        url = _load(path, key)
    except RuntimeError as error:
        raise unusable from error
    # llama.cpp lowers the context to the model's own, and drops tools that its template has no place for.
    props = _ask(url, key, "/props")
    return Served(url, key, props["default_generation_settings"]["n_ctx"], "tools" in props["chat_template"])


def _load(path: Path, key: str) -> str:
    llama = require("xllamacpp", "local")
    params = llama.CommonParams()
    for name, value in _SETTINGS.items():
        setattr(params, name, value)
    params.model.path, params.api_keys = str(path), [key]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    server = llama.Server(params)
    _servers.append(server)
    return f"{server.listening_address}/v1"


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


def _ask(url: str, key: str, route: str, body: object = None) -> Any:
    # Unlike urllib, http.client never sends a loopback request to the environment's proxy.
    from http.client import HTTPConnection

    data = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace")
    try:
        with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
            connection.request("POST" if data else "GET", route, data, {"Authorization": f"Bearer {key}"})
            reply = connection.getresponse()
            if reply.status != 200:
                raise ProviderError(f"The local model refused {route}: {reply.read()!r}", "request")
            return json.load(reply)
    except OSError as error:
        raise ProviderError(f"The local model doesn't answer: {error}", "unreachable") from error


def _abandon() -> None:
    for server in _servers:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(server))


def _disown() -> None:
    """A forked child inherits the servers but not their threads, which stopping them would wait for."""
    global _lock
    _lock = threading.Lock()
    _abandon()
    _served.clear()


def _stop() -> None:
    """llama.cpp's destructors wait for open requests, and after a fork for threads that don't exist."""
    if _servers and sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "on_exit"):
        # Once Python has finished, glibc passes the exit status to _exit, ahead of those destructors.
        _abandon()
        libc.on_exit(libc._exit, None)
    _servers.clear()


atexit.register(_stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown)

if __name__ == "__main__":
    _load(Path(sys.argv[1]), secrets.token_urlsafe(32))
    os._exit(0)
