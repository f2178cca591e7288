"""The steps of an application that runs its own tools, read from its requests and their replies."""

from __future__ import annotations

from collections.abc import Sequence

from promptboard.capture.calls import SeenCall
from promptboard.core.messages import Reply, Request
from promptboard.prompts.contracts.extract import whole_json
from promptboard.runtime.steps import TrialStep

# Pydantic AI takes a typed answer as a call of this tool.
_ANSWER_TOOL = "final_result"


class SdkSteps:
    def __init__(self, steps: list[TrialStep]) -> None:
        self._steps = steps
        # The calls that wait for their results. Some servers use one id again and again.
        self._open: list[tuple[str, TrialStep]] = []

    def add_results(self, request: Request) -> None:
        results = [each for each in request.messages if each.role == "tool"]
        for id, step in reversed(self._open):
            if message := next((each for each in reversed(results) if each.call_id == id), None):
                step.result = message.content
                del results[max(at for at, each in enumerate(results) if each is message)]
        self._open = [(id, step) for id, step in self._open if step.result is None]

    def add_calls(self, request: Request, reply: Reply) -> None:
        """A tool that the model had to call is the form of a typed answer, and no step."""
        if len(request.tools) == 1 and request.settings.get("tool_choice") == "required":
            return
        for call in reply.tool_calls:
            if call.name != _ANSWER_TOOL:
                arguments = next(whole_json(call.arguments.strip() or "{}"), call.arguments)
                self._steps.append(step := TrialStep("tool", call.name, arguments))
                self._open.append((call.id, step))


def context_of(calls: Sequence[SeenCall]) -> list[str]:
    """What an application put in its own requests, without the case's inputs and the model's replies."""
    texts = []
    for call in (each for each in calls if not each.caller):
        for message in (each for each in call.request.messages if each.role != "assistant"):
            text = "\n".join(message.texts)
            for known in sorted(call.known, key=len, reverse=True):
                # A short input may be a word of the retrieved text too.
                text = text.replace(known, "") if len(known) > 12 or text.strip() == known else text
            texts.append(text.strip())
    return list(dict.fromkeys(filter(None, texts)))
