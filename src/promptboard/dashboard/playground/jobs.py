"""The workers that are running, their events, and the calls that they may still make."""

from __future__ import annotations

import json
import secrets
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Any

from promptboard.core.i18n import tr
from promptboard.dashboard.playground.protocol import WorkOrder
from promptboard.errors import UsageError

# The actions that ask a model. One runs at a time, so that it can have all the calls that are left.
SPENDING = ("try", "compare")
MAX_RUNNING, MAX_KEPT = 4, 50
# In seconds. A comparison is limited by its calls, and a local model may have to be downloaded first.
_TIME_LIMITS = {"open": 120, "preview": 120, "estimate": 300, "apply": 900, "try": 1800}
_WORKER = [sys.executable, "-P", "-B", "-X", "utf8", "-m", "promptboard.dashboard.playground.worker"]


class Busy(UsageError):
    code = "BUSY"


class WorkerJob:
    """Its last event is "end". ``calls`` counts the requests that it began, also if it is cancelled."""

    def __init__(self, order: WorkOrder) -> None:
        self.id, self.action, self.calls = secrets.token_hex(8), order.action, 0
        self.is_running, self._stop_event = True, dict[str, Any]()
        self._events: list[dict[str, Any]] = []
        self._changed = threading.Condition()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            _WORKER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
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
                self.calls += event["type"] == "call"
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
        self._unspent, self._lock = max_calls, threading.RLock()

    @property
    def calls_left(self) -> int:
        with self._lock:
            return self._unspent - sum(each.calls for each in self._jobs.values())

    def start(self, order: WorkOrder) -> WorkerJob:
        with self._lock:
            running = [each for each in self._jobs.values() if each.is_running]
            exclusive = (
                SPENDING if order.action in SPENDING else ("apply",) if order.action == "apply" else ()
            )
            if len(running) >= MAX_RUNNING or any(each.action in exclusive for each in running):
                raise Busy(tr("The playground is busy with another request. Wait for it, or cancel it."))
            if order.action == "try" and self.calls_left <= 0:
                raise UsageError(
                    tr("This dashboard has made all the calls that --max-calls allows. Start it again.")
                )
            for old in [each for each in self._jobs.values() if not each.is_running][:-MAX_KEPT]:
                self._unspent -= self._jobs.pop(old.id).calls
            job = WorkerJob(order.model_copy(update={"max_calls": max(self.calls_left, 0)}))
            self._jobs[job.id] = job
            return job

    def find(self, id: str) -> WorkerJob | None:
        return self._jobs.get(id)

    def cancel_all(self) -> None:
        for each in list(self._jobs.values()):
            each.cancel()
