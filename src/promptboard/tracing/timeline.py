"""The steps of one call, as they happen. Nothing here may fail a call."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from promptboard.core.i18n import error_message
from promptboard.tracing import switch
from promptboard.tracing.recording import warn_once
from promptboard.tracing.sanitise import copied_step
from promptboard.tracing.span import SpanStep, StepKind

# The ``error`` of a reply that broke the contract, and of a request that took too long.
REJECTED, TIMEOUT = "rejected", "timeout"


class Timeline:
    """``started`` is the call's start, in ``time.monotonic``."""

    def __init__(self, started: float) -> None:
        self.steps: list[SpanStep] = []
        self._started = started
        self._asks_again = False

    @contextmanager
    def step(self, kind: StepKind, name: str, arguments: Any = None) -> Iterator[SpanStep]:
        step = SpanStep(kind, name, time.monotonic() - self._started, arguments=arguments)
        self.steps.append(step)
        try:
            yield step
        except BaseException as error:
            step.error, step.message = step.error or type(error).__name__, error_message(error)
            raise
        finally:
            step.latency = time.monotonic() - self._started - step.offset

    def next_request_kind(self, model: str) -> StepKind:
        """Another model starts afresh, so it is not asked again."""
        asks_again, self._asks_again = self._asks_again, False
        return "reask" if asks_again and self.steps[-1].name == model else "request"

    def reject_reply(self, reason: str) -> None:
        self._asks_again = True
        self.steps[-1].error, self.steps[-1].message = REJECTED, reason

    @contextmanager
    def tool(self, name: str, call_id: str, arguments: Any) -> Iterator[SpanStep]:
        """It is an OpenTelemetry span too, which is current while the tool runs."""
        config, started = switch.current(), None
        if config and config.exporter:
            try:
                started = config.exporter.start_tool(name, call_id)
            except Exception as error:
                warn_once(error)
        try:
            with self.step("tool", name, arguments) as step:
                yield step
        finally:
            if config and config.exporter and started:
                try:
                    config.exporter.end_tool(started, copied_step(step, config.keys, config.records_text()))
                except Exception as error:
                    warn_once(error)
