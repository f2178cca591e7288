"""The steps of an application that runs its own tools, read from its requests and their replies."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence

from promptboard.capture.calls import SeenCall
from promptboard.core.messages import Reply, Request
from promptboard.core.text.words import sentences
from promptboard.evals.metrics.metric import text_of
from promptboard.prompts.contracts.extract import whole_json
from promptboard.runtime.steps import TrialStep

# Pydantic AI takes a typed answer as a call of this tool.
_ANSWER_TOOL = "final_result"
# In bytes.
_SHORT = 12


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
        round = len(self._steps)
        is_forced = len(request.tools) == 1 and request.settings.get("tool_choice") == "required"
        for call in reply.tool_calls:
            arguments = next(whole_json(call.arguments.strip() or "{}"), call.arguments)
            step = TrialStep(
                "tool", call.name, arguments, round=round, forced=is_forced or call.name == _ANSWER_TOOL
            )
            self._steps.append(step)
            self._open.append((call.id, step))


def context_of(calls: Sequence[SeenCall]) -> list[str]:
    """What an application put in its own requests, without the case's inputs and the model's replies."""
    texts, known = [], dict[str, None]()
    for call in calls:
        known |= dict.fromkeys(pattern for each in call.known for pattern in _patterns_of(each))
        if call.caller:
            continue
        for message in (each for each in call.request.messages if each.role != "assistant"):
            text = "\n".join(message.texts)
            if text.strip() in call.known:
                continue
            for pattern in known:
                text = re.sub(pattern, "", text, flags=re.IGNORECASE)
            texts.append(text.strip())
    return list(dict.fromkeys(filter(None, texts)))


def _patterns_of(text: str) -> Iterator[str]:
    """Each sentence, however it is spaced or escaped. A short one may be in the retrieved text too."""
    for sentence in sentences(text_of(next(whole_json(text), text))):
        if len(words := re.findall(r"\w+", sentence)) > 2 or len("".join(words).encode()) > _SHORT:
            yield r"(?:\\[nrt]|\W)++".join(words)
            if not sentence.isascii():
                yield re.escape(json.dumps(sentence.strip())[1:-1])
