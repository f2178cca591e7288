import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress

import pytest


@pytest.fixture
def start():
    """Starts `python -m WORDS`. Whatever is left of it and its children is killed after the test."""

    def kill(process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    with ExitStack() as stack:

        def run(*words, **options):
            command = [sys.executable, "-m", *map(str, words)]
            process = stack.enter_context(subprocess.Popen(command, start_new_session=True, **options))
            stack.callback(kill, process)
            return process

        yield run
