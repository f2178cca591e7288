"""Run a function with edited files, in a new process and with no model, before those files are written."""

from __future__ import annotations

import builtins
import io
import os
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any
from unittest.mock import patch

from promptboard.capture.discovery import without_ids
from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import cut_message, tr
from promptboard.core.messages import Reply
from promptboard.datasets.case import Case
from promptboard.evals.locate import locate
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial
from promptboard.evals.runner import Job, Runner
from promptboard.evals.suite import Suite, as_target, target_of
from promptboard.models.scripted import ScriptedModel

MAX_CASES = 1000
_SECONDS = 600

Requests = list[list[tuple[str, str]]]


def why_not_as_tested(
    target: str,
    contents: Mapping[Path, bytes],
    changed: Sequence[str],
    cases: Sequence[Case],
    trials: Sequence[Trial],
) -> str:
    """Empty if, with these contents in its files, the function sends the requests of the trials.

    ``changed`` holds the fixed text that the edit adds or removes. A case that has no trial gets another's
    replies, and must only get as far as a request.
    """
    tested = [each for each in trials if each.status == "ok" and each.calls][:MAX_CASES]
    asked = {each.case.hash for each in trials}
    others = [each for each in cases if each.hash not in asked][: MAX_CASES - len(tested)]
    if not tested:
        return tr("no case was answered with the change, so the edit can't be checked.")
    jobs = [*((each.case, each.calls) for each in tested), *((each, tested[0].calls) for each in others)]
    with tempfile.TemporaryDirectory() as folder:
        copies = {os.path.realpath(path): Path(folder, str(at)) for at, path in enumerate(contents)}
        for copy, data in zip(copies.values(), contents.values(), strict=True):
            copy.write_bytes(data)
        try:
            # The cases may hold the user's own classes, so they are read after the target is imported.
            job = pickle.dumps((target, sys.path, copies)) + pickle.dumps(jobs)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            return tr("the cases can't be passed to a new process: {error}.", error=error)
        try:
            command = [sys.executable, "-P", "-B", "-m", __name__]
            done = subprocess.run(command, input=job, capture_output=True, timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            return tr("with the change, the function ran for over {seconds} s.", seconds=_SECONDS)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return tr("the function could not be run with the change: {error}", error=cause[:300])
    results: list[tuple[Requests, str]] = pickle.loads(done.stdout)
    for (case, _), (requests, cause) in zip(jobs, results, strict=True):
        if cause and not requests:
            return tr(
                "with the change, the function fails on {case}: {error}.",
                case=case.id,
                error=cut_message(cause, 300),
            )
    numbered = [_whole(each) for each in changed if each != without_ids(each)]
    for trial, (requests, _) in zip(tested, results, strict=False):
        if _comparable(requests, numbered) != _comparable(_requests(trial), numbered):
            return tr("with the change in its source, the function doesn't send what was tested.")
    return ""


def _requests(trial: Trial) -> Requests:
    return [[(role, text) for role, text in call.messages] for call in trial.calls]


def _whole(text: str) -> re.Pattern[str]:
    """It doesn't match the 6 of 60."""
    return re.compile(rf"(?<![A-Za-z\d]){re.escape(text)}(?![A-Za-z\d])")


def _comparable(requests: Requests, numbered: Sequence[re.Pattern[str]]) -> object:
    """Times and ids differ from run to run, so the only numbers that count are those in ``numbered``."""
    return sorted(
        [(role, without_ids(text), [bool(each.search(text)) for each in numbered]) for role, text in request]
        for request in requests
    )


def _read_from(copies: Mapping[str, Path]) -> None:
    """For the rest of the process. Code that reads a file in another way gets the old text."""
    real_open, real_code = io.open, SourceFileLoader.get_code

    def open_copy(file: Any, *arguments: Any, **named: Any) -> Any:
        is_path = isinstance(file, str | os.PathLike)
        return real_open(copies.get(os.path.realpath(file), file) if is_path else file, *arguments, **named)

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if copy := copies.get(os.path.realpath(loader.path)):
            return loader.source_to_code(copy.read_bytes(), loader.path)
        return real_code(loader, name)

    for module in (builtins, io):
        patch.object(module, "open", open_copy).start()
    patch.object(SourceFileLoader, "get_code", get_code).start()


def _main() -> None:
    # What the user's code prints must not mix with the answer.
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    target, sys.path[:], copies = pickle.load(sys.stdin.buffer)
    _read_from(copies)
    found, results = locate(target), []
    function = target_of(found) if isinstance(found, Suite) else as_target(found)
    with Runner({"store": "sqlite:///:memory:", "concurrency": 1}) as runner:
        for case, calls in pickle.load(sys.stdin.buffer):
            model = ScriptedModel(*(Reply(each.reply or "", tool_calls=each.tool_calls) for each in calls))
            plan = Plan(function, [case], models=(model,), judges=(model,))
            (trial,) = run_sync(runner.run([Job(plan, case)]))
            results.append((_requests(trial), trial.error))
    with answer:
        pickle.dump(results, answer)


if __name__ == "__main__":
    _main()
