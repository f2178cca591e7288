"""The workers that are running, their events, and the calls that they may still make."""

from __future__ import annotations

import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from promptboard.core.i18n import marked, tr
from promptboard.core.language import VARIABLE, current_language
from promptboard.core.stored_messages import templates_entry
from promptboard.dashboard.playground.protocol import WorkOrder
from promptboard.errors import UsageError

# The actions that are meant to ask a model. One runs at a time.
SPENDING = ("try", "compare")
MAX_RUNNING, MAX_KEPT = 4, 50
# In seconds. A comparison is limited by its calls, and a local model may have to be downloaded first.
_TIME_LIMITS = {"open": 120, "preview": 120, "estimate": 300, "apply": 900, "try": 1800}
_NO_CALLS_LEFT = marked("This dashboard has made all the calls that --max-calls allows. Start it again.")
_WORKER = [sys.executable, "-P", "-B", "-X", "utf8", "-m", "promptboard.dashboard.playground.worker"]


class Busy(Exception):
    """``job`` is the id of the one that is in the way."""

    def __init__(self, job: str) -> None:
        self.job = job


class WorkerJob:
    """Its last event is "end". ``take_call`` counts a call, or returns the reason why there is none."""

    def __init__(self, order: WorkOrder, take_call: Callable[[], str]) -> None:
        self.id, self.action, self._take_call = secrets.token_hex(8), order.action, take_call
        self.is_running, self._stop_event = True, dict[str, Any]()
        self._events: list[dict[str, Any]] = []
        self._changed = threading.Condition()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        environment = os.environ | {VARIABLE: current_language()}
        self._process = subprocess.Popen(
            _WORKER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors, env=environment
        )
        threading.Thread(target=self._watch, args=(order,), daemon=True).start()

    def events_after(self, count: int, wait: float) -> list[dict[str, Any]]:
        with self._changed:
            self._changed.wait_for(lambda: len(self._events) > count or not self.is_running, wait)
            return self._events[count:]

    def cancel(self) -> None:
        """A write is never interrupted. The replies that have arrived are stored already."""
        if self.action != "apply":
            self._stop({"type": "cancelled"})
            with self._changed:
                self._changed.wait_for(lambda: not self.is_running, 5)

    def _stop(self, event: dict[str, Any]) -> None:
        self._stop_event = event
        self._process.kill()

    def _watch(self, order: WorkOrder) -> None:
        process, seconds, has_ended = self._process, _TIME_LIMITS.get(self.action), False
        assert process.stdin and process.stdout
        late = {"type": "error", "message": tr("It was stopped after {seconds} s.", seconds=seconds)}
        timer = threading.Timer(seconds or threading.TIMEOUT_MAX, self._stop, [late])
        timer.daemon = True
        timer.start()
        with suppress(OSError, ValueError), process:
            process.stdin.write(json.dumps(order.model_dump()).encode() + b"\n")
            process.stdin.flush()
            for event in map(json.loads, process.stdout):
                if has_ended := event["type"] == "end":
                    break
                if event["type"] == "call":
                    answer = {"refusal": (refusal := self._take_call())}
                    process.stdin.write(json.dumps(answer | templates_entry(answer)).encode() + b"\n")
                    process.stdin.flush()
                    event = {"type": "warning", "message": refusal} if refusal else event
                self._add(event)
        timer.cancel()
        with self._changed, self._errors:
            if not has_ended:
                self._add(self._stop_event or self._crash())
            self.is_running = False
            self._add({"type": "end"})

    def _add(self, event: dict[str, Any]) -> None:
        with self._changed:
            self._events.append(event)
            self._changed.notify_all()

    def _crash(self) -> dict[str, Any]:
        self._errors.seek(max(self._errors.seek(0, 2) - 500, 0))
        last = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        message = tr(
            "The project's code ended the process, with code {code}. {error}",
            code=self._process.returncode,
            error=last,
        )
        return {"type": "error", "message": message}


class WorkerJobs:
    """``max_calls`` is for as long as the dashboard runs."""

    def __init__(self, max_calls: int) -> None:
        self._jobs: dict[str, WorkerJob] = {}
        self.calls_left, self._lock = max_calls, threading.Lock()

    def start(self, order: WorkOrder) -> WorkerJob:
        with self._lock:
            running = [each for each in self._jobs.values() if each.is_running]
            exclusive = (
                SPENDING if order.action in SPENDING else ("apply",) if order.action == "apply" else ()
            )
            rivals = [each for each in running if each.action in exclusive]
            if rivals or len(running) >= MAX_RUNNING:
                raise Busy((rivals or running)[0].id)
            if order.action == "try" and not self.calls_left:
                raise UsageError(tr(_NO_CALLS_LEFT))
            for old in [each for each in self._jobs.values() if not each.is_running][:-MAX_KEPT]:
                del self._jobs[old.id]
            job = WorkerJob(
                order.model_copy(update={"max_calls": self.calls_left}), partial(self._take_call, order)
            )
            self._jobs[job.id] = job
            return job

    def find(self, id: str) -> WorkerJob | None:
        return self._jobs.get(id)

    def cancel_all(self) -> None:
        for each in list(self._jobs.values()):
            each.cancel()

    def _take_call(self, order: WorkOrder) -> str:
        with self._lock:
            if not order.may_run:
                return tr("The project's code asks a model. To allow that, start ui with --allow-run.")
            if not self.calls_left:
                return tr(_NO_CALLS_LEFT)
            self.calls_left -= 1
            return ""
