"""Run a program in a real process, or in this one as if it had its own.

A real process spends seconds on imports. Use one only to test signals, start-up, exit, or several at once.
"""

import contextvars
import gc
import io
import json
import linecache
import logging
import os
import subprocess
import sys
import threading
import warnings
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

from promptboard import tracing

# What promptboard remembers for the life of a process, and how to make its first value.
PROCESS_STATE = {
    "promptboard.models.middleware.protect._states": dict,
    "promptboard.models.providers.hosted._learned": dict,
    "promptboard.models.providers.hosted._warned": set,
    "promptboard.tracing.recording._warned": set,
    "promptboard.tracing.switch._config": lambda: None,
    "promptboard.tracing.switch._from_code": bool,
    "promptboard.tracing.switch._variable": str,
}
IGNORED_BY_DEFAULT = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


def run_python(*words, stdin=""):
    """As `python WORDS`."""
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)


def run_in_process(main, words, *, user_files: Path, stdin=""):
    """As `sys.exit(main())` in a new process. Modules under `user_files` are imported again.

    It replaces global state, so only one thread can use it at a time.
    """
    command = list(map(str, words))
    streams = {"stdin": _stream(stdin), "stdout": _stream(), "stderr": _stream(errors="backslashreplace")}
    with patch.multiple(sys, argv=command, **streams), _new_interpreter(user_files), _new_promptboard():
        try:
            code = contextvars.Context().run(main)
        except SystemExit as stop:
            code = stop.code
    return subprocess.CompletedProcess(
        command, int(code or 0), _contents(streams["stdout"]), _contents(streams["stderr"])
    )


def command_result(done):
    """No command may end in a traceback. What `--json` printed is parsed into `.json`."""
    assert "Traceback" not in done.stderr, done.stderr
    done.json = json.loads(done.stdout) if "--json" in done.args else None
    return done


def forget_modules(folder: Path, names):
    """Remove from `sys.modules` those of `names` that came from under `folder`, and return them."""
    prefix, removed = f"{folder}{os.sep}", {}
    for name in names:
        # Not getattr, which makes a lazy module load.
        spec = getattr(sys.modules.get(name), "__dict__", {}).get("__spec__")
        if spec is None:
            continue
        # A folder with no __init__.py has no origin.
        place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
        if place.startswith(prefix):
            removed[name] = sys.modules.pop(name)
    return removed


def _stream(text="", errors="strict"):
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", errors, write_through=True)


def _contents(stream):
    stream.seek(0)
    return stream.read()


@contextmanager
def _new_interpreter(user_files):
    with ExitStack() as stack:
        stack.enter_context(chdir(Path.cwd()))
        # With no terminal, output is 80 columns wide.
        stack.enter_context(patch.dict(os.environ, COLUMNS=os.environ.get("COLUMNS", "80")))
        stack.enter_context(patch.object(sys, "path", list(sys.path)))
        stack.callback(gc.set_threshold, *gc.get_threshold())

        # Without pytest's hooks, logs, warnings and the errors of threads go to stderr.
        stack.enter_context(patch.object(logging.root, "handlers", []))
        stack.enter_context(patch.object(threading, "excepthook", threading.__excepthook__))
        stack.enter_context(warnings.catch_warnings())
        warnings.resetwarnings()
        for category in IGNORED_BY_DEFAULT:
            warnings.simplefilter("ignore", category)
        warnings.showwarning = _show_warning

        hidden = forget_modules(user_files, list(sys.modules))
        before = set(sys.modules)
        linecache.clearcache()
        try:
            yield
        finally:
            forget_modules(user_files, sys.modules.keys() - before)
            sys.modules.update(hidden)


def _show_warning(message, category, filename, lineno, file=None, line=None):
    sys.stderr.write(warnings.formatwarning(message, category, filename, lineno, line))


@contextmanager
def _new_promptboard():
    with ExitStack() as stack:
        for name, first_value in PROCESS_STATE.items():
            stack.enter_context(patch(name, first_value()))
        stack.callback(tracing.disable)  # It writes the queued traces, as an exit does.
        yield
