"""What the model is shown of a long run: results shortened, and old steps and turns folded.

Both happen seldom and by a lot, since each time the provider's cache is lost from that place on.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

from promptboard.core.messages import Message
from promptboard.core.tokens import estimate_tokens, head, tokens_of
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.contracts.history import History, set_summary, summary_of
from promptboard.prompts.tools.tool import READER, BoundTool, Tool
from promptboard.runtime.budget import fit_to_budget, room_for_steps, summary_tokens
from promptboard.runtime.draft import RequestDraft

# The most tokens that are shown of a result: when it is new, in an earlier turn, and in an earlier step.
NEW_RESULT, TURN_RESULT, OLD_RESULT = 10_000, 500, 60
# The part of their room that the steps fill after a fold.
_KEPT = 0.4

# Takes a transcript and the most tokens to give. It gives nothing if it fails.
Summarizer = Callable[[str, int], Awaitable[str]]


class ContextWindow:
    """``steps`` holds this turn's tool calls and results in full."""

    def __init__(self, compiled: CompiledPrompt, history: History | None) -> None:
        self.compiled, self._history = compiled, history
        self.steps: list[Message] = []
        self._earlier: Sequence[Message] = ()
        # The steps before these two places are folded into the note, and shortened.
        self._folded = self._aged = 0
        self._note, self._page, self._cut = "", NEW_RESULT, False

    @property
    def tools(self) -> dict[str, BoundTool]:
        """The reader is offered only once there is something to read."""
        return self.compiled.tools | {READER: self._reader} if self._cut else self.compiled.tools

    async def view(
        self, draft: RequestDraft, corrections: tuple[Message, ...], summarize: Summarizer
    ) -> RequestDraft:
        """The draft of the next request, within the budget."""
        compiled = self.compiled
        if compiled.tools or self.steps:
            draft = await self._with_steps(draft, summarize)
        if corrections:
            draft = replace(draft, steps=(*draft.steps, *corrections))
        if not compiled.summarize or self._history is None:
            return fit_to_budget(compiled, draft)
        covered, summary = summary_of(self._history)
        fitted = fit_to_budget(compiled, draft, covered)
        if not (cut := len(draft.history) - len(fitted.history)):
            return fitted
        if cut > covered and (newer := await self._summed(summary, draft.history[covered:cut], summarize)):
            covered, summary = cut, newer
            set_summary(self._history, covered, summary)
        said = fitted.left_out[-1] + (", summarised" if covered == cut else "")
        summary = head(summary, summary_tokens(compiled))
        return replace(fitted, summary=summary, left_out=(*fitted.left_out[:-1], said))

    async def _with_steps(self, draft: RequestDraft, summarize: Summarizer) -> RequestDraft:
        self._earlier, numbers = draft.history, count(1)
        trusted = {name for name, each in self.compiled.tools.items() if each.tool.trusted}
        whole = {call.id for each in draft.history for call in each.tool_calls if call.name in trusted}
        history = [
            self._shown(each, numbers, NEW_RESULT if each.call_id in whole else TURN_RESULT)
            for each in draft.history
        ]
        draft, first = replace(draft, history=history), next(numbers)
        if not self.steps:
            return self._offering(draft)
        room = room_for_steps(
            self.compiled, replace(draft, tools=(*draft.tools, self._reader.spec), steps=self.steps[-1:])
        )
        self._page = min(NEW_RESULT, room // 4)
        starts = [index for index, each in enumerate(self.steps) if each.role == "assistant"]
        shown = self._steps_shown(first)
        if _size(shown[self._folded :]) > room:
            self._aged, before = starts[-1], self._folded
            unaged, shown = shown, self._steps_shown(first)
            tails = {start: _size(shown[start:]) for start in starts if start >= before}
            last = starts[-1] if tails.get(starts[-1], 0) <= room else len(shown)
            self._folded = next(
                (start for start, size in tails.items() if size <= room * _KEPT), max(last, before)
            )
            if self._folded > before:
                self._cut = True
                summary = self.compiled.summarize and await self._summed(
                    self._note, unaged[before : self._folded], summarize
                )
                self._note = summary or self._list_of_calls(first)
        gone = [f"the first {sum(start < self._folded for start in starts)} steps, summarised"] * bool(
            self._folded
        )
        steps = tuple(shown[self._folded :])
        return self._offering(replace(draft, steps=steps, note=self._note, left_out=(*draft.left_out, *gone)))

    def _offering(self, draft: RequestDraft) -> RequestDraft:
        gone = ["the ends of tool results, which the model could ask for"] * self._cut
        tools = tuple(each.spec for each in self.tools.values())
        return replace(draft, tools=tools, left_out=(*draft.left_out, *gone))

    def _steps_shown(self, first: int) -> list[Message]:
        numbers, shown, share = count(first), [], 1
        for index, each in enumerate(self.steps):
            share = len(each.tool_calls) or share
            new = max(self._page // share, OLD_RESULT)
            shown.append(self._shown(each, numbers, OLD_RESULT if index < self._aged else new))
        return shown

    def _shown(self, message: Message, numbers: Iterator[int], tokens: int) -> Message:
        if message.role != "tool":
            return message
        text = self._piece(message.content, next(numbers), 0, tokens)
        return message if text is message.content else replace(message, content=text)

    def _piece(self, text: str, number: int, start: int, tokens: int) -> str:
        """About so many tokens of a result, with a note of where to read on."""
        rest = text[start:]
        if head(rest, tokens) == rest:
            return rest
        self._cut, note = True, self.compiled.words.shortened
        piece = head(rest, max(tokens - estimate_tokens(note) - 5, 16))
        return piece + note.format(more=len(rest) - len(piece), number=number, start=start + len(piece))

    @cached_property
    def _reader(self) -> BoundTool:
        async def read(number: int, start: int = 0) -> str:
            results = [each.content for each in (*self._earlier, *self.steps) if each.role == "tool"]
            if not 1 <= number <= len(results) or start < 0:
                raise LookupError(f"the results are numbered from 1 to {len(results)}, and start at 0")
            return self._piece(results[number - 1], number, start, self._page)

        return BoundTool(Tool(read, name=READER, description=self.compiled.words.reader, harmless=True), ())

    def _list_of_calls(self, first: int) -> str:
        """The latest of the folded calls that there is room for."""
        calls = [call for each in self.steps[: self._folded] for call in each.tool_calls]
        lines: list[str] = []
        left = summary_tokens(self.compiled) - estimate_tokens(
            title := self.compiled.words.calls.format(len(calls))
        )
        for number, call in reversed(list(enumerate(calls, first))):
            line = f"{number}: {head(f'{call.name} {call.arguments}', 30)}"
            if (left := left - estimate_tokens(line) - 1) < 0:
                break
            lines.insert(0, line)
        return "\n".join([title, *lines])

    async def _summed(self, summary: str, messages: Sequence[Message], summarize: Summarizer) -> str:
        """``summary`` brought up to date, in as many requests as the budget asks for."""
        lines = [
            " ".join(
                [
                    f"{each.role}:",
                    each.content,
                    *(f"{call.name}({call.arguments})" for call in each.tool_calls),
                ]
            )
            for each in messages
        ]
        rest, most = "\n".join(lines), summary_tokens(self.compiled)
        while rest:
            piece = head(rest, max((self.compiled.budget or 40_000) - 3 * most - 150, most))
            if not (summary := head(await summarize(f"{summary}\n\n{piece}".strip(), most), most)):
                break
            rest = rest[len(piece) :]
        return summary


def _size(messages: Sequence[Message]) -> int:
    return sum(map(tokens_of, messages))
