"""Python processes that start with the slow imports already done.

Each is forked from one idle interpreter that has done nothing else, and has its own arguments, folder,
environment, streams and exit. They share a hash seed and find much in sys.modules, so a test about
start-up, imports or hashing launches sys.executable instead.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

# Of promptboard, only the layers under the commands: each still has to import what it uses above them.
PRELOADED = """
    aiohttp anyio._backends._asyncio charset_normalizer filelock genai_prices.data httpcore2 jinja2.sandbox
    json_repair jsonschema numpy.random openai.resources.chat pytest re2 rich.progress ruamel.yaml
    sqlalchemy.dialects.sqlite sqlite3 typer
    promptboard.runtime.call promptboard.runtime.prompt promptboard.store.database
"""
STREAMS = ("stdin", "stdout", "stderr")
TIMEOUT = 120


def read_at_start():
    """The variables that an interpreter doesn't look at again."""
    names = ("PYTHON", "LANG", "LC_", "TZ")
    return {name: value for name, value in os.environ.items() if name.startswith(names)}


class WarmPython:
    def __init__(self):
        self._variables, self._lock = read_at_start(), threading.Lock()
        self._parent = subprocess.Popen(
            [sys.executable, "-P", __file__],
            # NumPy would start threads, which a fork doesn't copy.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def close(self):
        self._parent.communicate()

    def run(self, *words, stdin=None):
        """As `python WORDS`, where the words start with a script or with -m."""
        command = [sys.executable, *map(str, words)]
        if sys.platform != "linux" or read_at_start() != self._variables:
            return subprocess.run(command, input=stdin or "", capture_output=True, text=True, timeout=TIMEOUT)
        with tempfile.TemporaryDirectory() as folder:
            given, *written = streams = [Path(folder, name) for name in STREAMS]
            given.write_text(stdin or "")
            pid = self._ask([command[1:], str(Path.cwd()), dict(os.environ), [*map(str, streams)]])
            code = self._wait(pid, command)
            return subprocess.CompletedProcess(command, code, *(path.read_text() for path in written))

    def _wait(self, pid, command):
        deadline = time.monotonic() + TIMEOUT
        while (code := self._ask(pid)) is None:
            if time.monotonic() > deadline:
                os.kill(pid, signal.SIGKILL)
                raise subprocess.TimeoutExpired(command, TIMEOUT)
            time.sleep(0.01)
        return code

    def _ask(self, request):
        with self._lock:
            print(json.dumps(request), file=self._parent.stdin, flush=True)
            return json.loads(self._parent.stdout.readline())


def serve():
    """Answers a launch with its pid, and a pid with its exit code. Returns the launch only in its child."""
    while line := sys.stdin.readline():
        if isinstance(request := json.loads(line), int):
            ended, status = os.waitpid(request, os.WNOHANG)
            answer = os.waitstatus_to_exitcode(status) if ended else None
        elif not (answer := os.fork()):
            return request
        print(json.dumps(answer), flush=True)
    os._exit(0)


def become(words, folder, variables, streams):
    for number, path in enumerate(streams):
        opened = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND if number else os.O_RDONLY, 0o600)
        os.dup2(opened, number)
        os.close(opened)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    if words[0] == "-m":
        sys.argv[:], sys.path[:0] = words[1:], [folder]
        runpy.run_module(words[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv[:], sys.path[:0] = words, [str(Path(words[0]).resolve().parent)]
        runpy.run_path(words[0], run_name="__main__")


if __name__ == "__main__":
    gc.disable()
    for name in PRELOADED.split():
        importlib.import_module(name)
    # A collection in a child would otherwise copy every page of these.
    gc.freeze()
    gc.enable()
    become(*serve())
