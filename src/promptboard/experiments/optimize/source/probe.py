"""Run an edited function in a new process, with no model, and compare what it sends with what was tested."""

from __future__ import annotations

import os
import pickle
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import tr
from promptboard.core.messages import Reply
from promptboard.evals.locate import locate
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial
from promptboard.evals.runner import Job, Runner
from promptboard.evals.suite import Suite, as_target, target_of
from promptboard.models.scripted import ScriptedModel

_SECONDS = 120
# Times and ids differ from run to run.
_VARYING = re.compile(r"(?<![A-Za-z])[A-Za-z]*+\d[A-Za-z\d]*")


def why_not_as_tested(target: str, trials: Sequence[Trial]) -> str:
    """Empty if the function, as it is on disk, sends the requests of these trials."""
    # The cases may hold the user's own classes, so they are read after the target has been imported.
    job = pickle.dumps((target, sys.path)) + pickle.dumps([(each.case, each.calls) for each in trials])
    command = [sys.executable, "-P", "-B", "-m", __name__]
    try:
        done = subprocess.run(command, input=job, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        return tr("with the change, the function ran for over {seconds} s.", seconds=_SECONDS)
    if done.returncode:
        error = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return tr("the function could not be run with the change: {error}", error=error[:300])
    if pickle.loads(done.stdout) != list(map(_requests, trials)):
        return tr("with the change in its source, the function doesn't send what was tested.")
    return ""


def _requests(trial: Trial) -> list[list[tuple[str, str]]]:
    return sorted([(role, _VARYING.sub("", text)) for role, text in call.messages] for call in trial.calls)


def _main() -> None:
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    target, sys.path[:] = pickle.load(sys.stdin.buffer)
    sent: list[object] = []
    with redirect_stdout(sys.stderr), Runner({"store": "sqlite:///:memory:", "concurrency": 1}) as runner:
        found = locate(target)
        function = target_of(found) if isinstance(found, Suite) else as_target(found)
        for case, calls in pickle.load(sys.stdin.buffer):
            model = ScriptedModel(*(Reply(each.reply or "", tool_calls=each.tool_calls) for each in calls))
            plan = Plan(function, [case], models=(model,), judges=(model,))
            sent += map(_requests, run_sync(runner.run([Job(plan, case)])))
    with answer:
        pickle.dump(sent, answer)


if __name__ == "__main__":
    _main()
