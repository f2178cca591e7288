"""What the model sees of a long run: long results are shortened, and old steps and turns are summarised.

Both happen rarely and in large steps, as each change invalidates the provider's cache from that place on.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

from promptboard.core.i18n import tr
from promptboard.core.messages import Message
from promptboard.core.tokens import estimate_tokens, head, tokens_of
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.contracts.history import History, set_summary, summary_of
from promptboard.prompts.tools.tool import READER, BoundTool, Tool
from promptboard.runtime.budget import fit_to_budget, room_for_steps, summary_tokens
from promptboard.runtime.draft import RequestDraft

# The most tokens that are shown of a result: when it is new, in an earlier turn, and in an earlier step.
NEW_RESULT, TURN_RESULT, OLD_RESULT = 10_000, 500, 60
# The part of their room that the steps fill after old ones were summarised.
_FILL_AFTER_SUMMARY = 0.4

# Takes a transcript and a token limit. It returns "" if it fails.
Summarizer = Callable[[str, int], Awaitable[str]]


class ContextWindow:
    """``steps`` holds this turn's tool calls and results in full."""

    def __init__(self, compiled: CompiledPrompt, history: History | None) -> None:
        self.compiled, self._history = compiled, history
        self.steps: list[Message] = []
        self._earlier_turns: Sequence[Message] = ()
        # The steps before the first index are replaced by the note. Those before the second are shortened.
        self._noted_until = self._shortened_until = 0
        self._note, self._page_tokens, self._is_truncated = "", NEW_RESULT, False

    @property
    def tools(self) -> dict[str, BoundTool]:
        """The reader is offered only once there is something to read."""
        return self.compiled.tools | {READER: self._reader} if self._is_truncated else self.compiled.tools

    async def fit(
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
        if cut > covered and (
            newer := await self._extend_summary(summary, draft.history[covered:cut], summarize)
        ):
            covered, summary = cut, newer
            set_summary(self._history, covered, summary)
        left_out = fitted.left_out
        if covered == cut:
            left_out = (
                *left_out[:-1],
                tr("the first {count} messages of the history, summarised", count=cut),
            )
        summary = head(summary, summary_tokens(compiled))
        return replace(fitted, summary=summary, left_out=left_out)

    async def _with_steps(self, draft: RequestDraft, summarize: Summarizer) -> RequestDraft:
        self._earlier_turns, numbers = draft.history, count(1)
        trusted = {name for name, each in self.compiled.tools.items() if each.tool.trusted}
        trusted_calls = {
            call.id for each in draft.history for call in each.tool_calls if call.name in trusted
        }
        history = [
            self._shorten(each, numbers, NEW_RESULT if each.call_id in trusted_calls else TURN_RESULT)
            for each in draft.history
        ]
        draft, first = replace(draft, history=history), next(numbers)
        if not self.steps:
            return self._with_tools(draft)
        room = room_for_steps(
            self.compiled, replace(draft, tools=(*draft.tools, self._reader.spec), steps=self.steps[-1:])
        )
        self._page_tokens = min(NEW_RESULT, room // 4)
        starts = [index for index, each in enumerate(self.steps) if each.role == "assistant"]
        visible = self._visible_steps(first)
        if _size(visible[self._noted_until :]) > room:
            self._shortened_until, before = starts[-1], self._noted_until
            unshortened, visible = visible, self._visible_steps(first)
            tails = {start: _size(visible[start:]) for start in starts if start >= before}
            last = starts[-1] if tails.get(starts[-1], 0) <= room else len(visible)
            self._noted_until = next(
                (start for start, size in tails.items() if size <= room * _FILL_AFTER_SUMMARY),
                max(last, before),
            )
            if self._noted_until > before:
                self._is_truncated = True
                summary = self.compiled.summarize and await self._extend_summary(
                    self._note, unshortened[before : self._noted_until], summarize
                )
                self._note = summary or self._list_of_calls(first)
        left_out = draft.left_out
        if self._noted_until:
            summarized = sum(start < self._noted_until for start in starts)
            left_out += (tr("the first {count} steps, summarised", count=summarized),)
        steps = tuple(visible[self._noted_until :])
        return self._with_tools(replace(draft, steps=steps, note=self._note, left_out=left_out))

    def _with_tools(self, draft: RequestDraft) -> RequestDraft:
        left_out = draft.left_out
        if self._is_truncated:
            left_out += (tr("the ends of tool results, which the model could ask for"),)
        return replace(draft, tools=tuple(each.spec for each in self.tools.values()), left_out=left_out)

    def _visible_steps(self, first: int) -> list[Message]:
        numbers, visible, share = count(first), [], 1
        for index, each in enumerate(self.steps):
            share = len(each.tool_calls) or share
            new = max(self._page_tokens // share, OLD_RESULT)
            visible.append(self._shorten(each, numbers, OLD_RESULT if index < self._shortened_until else new))
        return visible

    def _shorten(self, message: Message, numbers: Iterator[int], tokens: int) -> Message:
        if message.role != "tool":
            return message
        text = self._excerpt(message.content, next(numbers), 0, tokens)
        return message if text is message.content else replace(message, content=text)

    def _excerpt(self, text: str, number: int, start: int, tokens: int) -> str:
        """About ``tokens`` tokens of a result, with a note that says where the rest starts."""
        rest = text[start:]
        if head(rest, tokens) == rest:
            return rest
        self._is_truncated, note = True, self.compiled.words.shortened
        piece = head(rest, max(tokens - estimate_tokens(note) - 5, 16))
        return piece + note.format(more=len(rest) - len(piece), number=number, start=start + len(piece))

    @cached_property
    def _reader(self) -> BoundTool:
        async def read(number: int, start: int = 0) -> str:
            results = [each.content for each in (*self._earlier_turns, *self.steps) if each.role == "tool"]
            if not 1 <= number <= len(results) or start < 0:
                raise LookupError(f"the results are numbered from 1 to {len(results)}, and start at 0")
            return self._excerpt(results[number - 1], number, start, self._page_tokens)

        return BoundTool(Tool(read, name=READER, description=self.compiled.words.reader, harmless=True), ())

    def _list_of_calls(self, first: int) -> str:
        """As many of the latest summarised calls as fit."""
        calls = [call for each in self.steps[: self._noted_until] for call in each.tool_calls]
        lines: list[str] = []
        title = self.compiled.words.calls.format(len(calls))
        left = summary_tokens(self.compiled) - estimate_tokens(title)
        for number, call in reversed(list(enumerate(calls, first))):
            line = f"{number}: {head(f'{call.name} {call.arguments}', 30)}"
            if (left := left - estimate_tokens(line) - 1) < 0:
                break
            lines.insert(0, line)
        return "\n".join([title, *lines])

    async def _extend_summary(self, summary: str, messages: Sequence[Message], summarize: Summarizer) -> str:
        """``summary`` with these messages added, in as many requests as the budget requires."""
        rest, limit = "\n".join(map(_transcript_line, messages)), summary_tokens(self.compiled)
        while rest:
            piece = head(rest, max((self.compiled.budget or 40_000) - 3 * limit - 150, limit))
            if not (summary := head(await summarize(f"{summary}\n\n{piece}".strip(), limit), limit)):
                break
            rest = rest[len(piece) :]
        return summary


def _transcript_line(message: Message) -> str:
    calls = [f"{call.name}({call.arguments})" for call in message.tool_calls]
    return " ".join([f"{message.role}:", message.content, *calls])


def _size(messages: Sequence[Message]) -> int:
    return sum(map(tokens_of, messages))
