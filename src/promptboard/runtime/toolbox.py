"""Run the tools that a reply asks for. Whatever goes wrong becomes a result that the model can read."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

from promptboard.core.concurrency import use_threads
from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_text, plain
from promptboard.core.messages import Message, ToolCall
from promptboard.errors import ArgumentError, ConfigError
from promptboard.prompts.contracts.extract import whole_json
from promptboard.prompts.input_filter import InputFilter
from promptboard.prompts.tools.tool import BoundTool
from promptboard.runtime.result import Progress, ToolCalled, ToolResult
from promptboard.runtime.scope import current_scope, evaluating, serves_trial
from promptboard.runtime.steps import TrialStep
from promptboard.runtime.timer import pausable
from promptboard.runtime.trial_inputs import come_from_a_trial
from promptboard.tracing.timeline import TIMEOUT, Timeline

MAX_CONCURRENT = 16
MAX_RESULT = 1_000_000

_log = logging.getLogger("promptboard")


async def run_tools(
    calls: Sequence[ToolCall],
    tools: Mapping[str, BoundTool],
    context: Mapping[str, Any],
    input_filter: InputFilter,
    emit: Callable[[Progress], None] | None,
    timeline: Timeline | None = None,
) -> list[Message]:
    """A result for each call, in their order."""
    semaphore, harness = asyncio.Semaphore(MAX_CONCURRENT), current_scope().harness
    round = len(harness.steps) if harness else 0

    async def run_one(call: ToolCall) -> Message:
        use_threads()
        name = tools[call.name].name if call.name in tools else call.name
        written = next(whole_json(call.arguments), call.arguments) if emit or harness or timeline else None
        step = TrialStep("tool", name, written, refused=True, round=round)
        if harness:
            harness.steps.append(step)
        if emit:
            emit(ToolCalled(call.id, name, written))
        async with semaphore:
            # A name that the model made up may hold a user's text.
            known = name if call.name in tools else "(unknown)"
            with timeline.tool(known, call.id, written) if timeline else nullcontext() as traced:
                text, error = await result_of(call, step)
                if traced:
                    traced.result, traced.error = text, error
        step.result, step.failed = text, bool(error)
        if emit:
            emit(ToolResult(call.id, name, text, step.failed))
        return Message("tool", text, call_id=call.id, failed=step.failed)

    async def result_of(call: ToolCall, step: TrialStep) -> tuple[str, str | None]:
        value, error = await _call_tool(call, tools, context, step)
        text = "Done." if value is None else as_text(value) or "(empty)"
        if len(text) > MAX_RESULT:
            value = text = f"{text[:MAX_RESULT]}\n[{len(text) - MAX_RESULT:,} more characters were dropped.]"
        if error or not tools[call.name].tool.trusted:
            # In JSON a line break is escaped, which would hide it from the rules.
            filtered = input_filter.data(data := plain(value), f"tool {step.name}")
            text = text if filtered == data else as_text(filtered)
        # A file name can hold lone surrogates, which a request or the store can't.
        return text.encode(errors="replace").decode(), error

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(run_one(call)) for call in calls]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


async def _call_tool(
    call: ToolCall, tools: Mapping[str, BoundTool], context: Mapping[str, Any], step: TrialStep
) -> tuple[Any, str | None]:
    """The result, and the kind of error if it is one."""
    if (tool := tools.get(call.name)) is None:
        return (
            f"Error: there is no tool {call.name[:100]}. The tools are: {', '.join(tools) or 'none'}.",
            "unknown_tool",
        )
    written = call.arguments.strip() or "{}"
    if not isinstance(next(whole_json(written), None), dict):
        return "Error: the arguments must be one JSON object.", "bad_arguments"
    timer = asyncio.timeout(tool.tool.timeout)
    try:
        try:
            arguments = tool.arguments(written) | {name: context[name] for name in tool.context}
        except ArgumentError as error:
            return f"Error: wrong arguments. {error}", "bad_arguments"
        action: Any = partial(tool.run, arguments)
        if harness := current_scope().harness:
            step.arguments = plain({name: e for name, e in arguments.items() if name not in tool.context})
            step.refused, step.harmless = False, tool.tool.harmless
            action = harness.tool(tool.name, arguments, action, tool.tool.harmless)
        elif not tool.tool.harmless and (evaluating or serves_trial.get()() or come_from_a_trial(context)):
            raise ConfigError(
                tr(
                    "The tool {tool} was about to run for real during an evaluation, in a thread that the "
                    "evaluation can't see. Start your threads through contextvars.copy_context().run.",
                    tool=tool.name,
                )
            )
        async with pausable(timer):
            value = await action()
        return value, None
    except ConfigError:
        raise
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if timer.expired():
            return f"Error: no result within {tool.tool.timeout:g} s. It may still take effect.", TIMEOUT
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        _log.warning("The tool %s failed.", tool.name, exc_info=True)
        return f"Error: {type(error).__name__}: {error}", type(error).__name__
