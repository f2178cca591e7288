"""Build a request from a compiled prompt and a call's arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.jsondata import plain
from promptboard.core.messages import Message, Request, ToolSpec
from promptboard.core.tokens import estimate_tokens
from promptboard.errors import DefinitionError
from promptboard.models.profiles import profile_of
from promptboard.prompts import layout
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.contracts.history import drop_unpaired_calls
from promptboard.prompts.input_filter import InputFilter
from promptboard.prompts.layout import Part
from promptboard.prompts.messages import as_messages, role_of
from promptboard.prompts.section import blocks_of, formatter_of, guards_safety, text_when_empty
from promptboard.runtime.scope import Action, current_scope
from promptboard.runtime.steps import passages_in, retrieval_step
from promptboard.tracing.recording import records_text
from promptboard.tracing.timeline import Timeline

# The longest input that is repeated beside the key sections, in tokens.
_RESTATED_INPUT = 200


@dataclass(frozen=True, slots=True)
class RequestDraft:
    """What one request is made of.

    ``steps`` are the messages of this turn that follow the user's. ``summary`` stands for the turns that
    were taken from ``history``, and ``note`` for the steps that were taken from ``steps``.
    """

    parts: Sequence[Part]
    examples: Sequence[Message]
    history: Sequence[Message]
    turn: Message
    tools: tuple[ToolSpec, ...] = ()
    replaced: tuple[str, ...] = ()
    steps: Sequence[Message] = ()
    summary: str = ""
    note: str = ""
    max_tokens: int | None = None
    # What the model may spend on reasoning, within the limit on its reply.
    reasoning_tokens: int = 0
    restarts_after_reminder: bool = False
    left_out: tuple[str, ...] = ()

    @property
    def ends_in_results(self) -> bool:
        return bool(self.steps) and self.steps[-1].role == "tool"

    @property
    def closing_in_turn(self) -> bool:
        """The closing text joins the user's turn, so that the request ends in the tools' results."""
        return self.restarts_after_reminder and self.ends_in_results


def make_draft(compiled: CompiledPrompt, arguments: Mapping[str, Any]) -> RequestDraft:
    """With the templates filled in. One that lacks an argument, as in a preview, stays as it was written."""
    parts = [
        (slot.filled(arguments) if slot.variables <= arguments.keys() else slot.with_text(slot.part.text))
        if slot.template
        else slot.part
        for slot in compiled.slots
    ]
    # An argument that is left at a default of None is not sent.
    values = {name: arguments.get(name, f"{{{{ {name} }}}}") for name in compiled.data_names}
    defaults = compiled.inputs.defaults
    sent = {
        name: each for name, each in values.items() if each is not None or defaults.get(name, 0) is not None
    }
    history = drop_unpaired_calls(compiled.history_in(arguments) or ())
    draft = RequestDraft(
        parts, compiled.examples, history, compiled.definition.user_turn(sent), compiled.specs
    )
    system = [each.content for each in history if each.role == "system"]
    return _with_system_message(compiled, draft, system[-1]) if system else draft


async def fill_function_sections(
    compiled: CompiledPrompt,
    draft: RequestDraft,
    arguments: Mapping[str, Any],
    input_filter: InputFilter,
    timeline: Timeline | None = None,
) -> RequestDraft:
    """With the sections that come from functions."""
    computed = await _run_section_functions(compiled, arguments, input_filter, timeline)
    slots = {slot.part.name: slot for slot in compiled.slots}
    parts = [
        slots[each.name].with_text(computed[each.name]) if each.name in computed else each
        for each in draft.parts
    ]
    return replace(draft, parts=parts)


def adapt_to_model(
    compiled: CompiledPrompt, draft: RequestDraft, model: str, *, again: bool = False
) -> RequestDraft:
    """Apply the model's profile. A model that reads the schema needs no sketch of the output.

    A gateway may have dropped the schema, so when the model is asked ``again`` the sketch stays.
    """
    profile = profile_of(model)
    if profile.restarts_after_reminder:
        draft = replace(draft, restarts_after_reminder=True)
    if compiled.budget and (tokens := reasoning_tokens(compiled, model)):
        draft = replace(draft, reasoning_tokens=tokens)
    if again or not (compiled.schema_is_complete and profile.reads_schema):
        return draft
    return replace(draft, parts=[each for each in draft.parts if each.name != "output"])


def reasoning_tokens(compiled: CompiledPrompt, model: str) -> int:
    return profile_of(model).room_to_reason(compiled.settings)


def closing_text(compiled: CompiledPrompt, draft: RequestDraft) -> str:
    """The text that is added at the end of a request, but never to the history."""
    texts = [compiled.words.reflect] if compiled.reflect and draft.ends_in_results else []
    if compiled.restated:
        far_from_input = draft.steps and not draft.closing_in_turn
        user_input = (
            draft.turn.content
            if far_from_input and estimate_tokens(draft.turn.content) <= _RESTATED_INPUT
            else ""
        )
        texts += [
            user_input,
            compiled.words.restated,
            *(each.text for each in draft.parts if each.name in compiled.restated),
        ]
    return "\n\n".join(filter(None, texts))


def build_request(
    compiled: CompiledPrompt,
    draft: RequestDraft,
    on_text: Callable[[str], None] | None = None,
    first_token_deadline: float = math.inf,
    deadline: float = math.inf,
) -> Request:
    lay_out = layout.as_written if compiled.definition.as_written else layout.for_cache
    if compiled.definition.has_messages:
        lay_out = as_messages
    history, turn = draft.history, draft.turn
    if draft.note:
        turn = layout.add_text(turn, after=layout.delimit({"progress": draft.note}))
    end = closing_text(compiled, draft)
    if draft.closing_in_turn:
        turn, end = layout.add_text(turn, after=end), ""
    if draft.summary:
        first, *rest = (*history, turn)
        *history, turn = layout.add_text(first, before=layout.delimit({"summary": draft.summary})), *rest
    messages = (*lay_out(draft.parts, draft.examples, history, turn), *draft.steps)
    if end:
        # Some chat templates refuse two user turns in a row.
        *start, last = messages if messages[-1].role == "user" else (*messages, Message("user", ""))
        messages = (*start, layout.add_text(last, after=end))
    settings = (
        {**compiled.settings, "max_tokens": draft.max_tokens} if draft.max_tokens else compiled.settings
    )
    return Request(
        messages=messages,
        schema=None if compiled.output.is_text else compiled.output.schema,
        settings=settings,
        tools=draft.tools,
        on_text=on_text,
        first_token_deadline=first_token_deadline,
        deadline=deadline,
        schema_described=any(part.name == "output" and part.text for part in draft.parts),
        reasoning_tokens=draft.reasoning_tokens if draft.max_tokens else 0,
    )


def _with_system_message(compiled: CompiledPrompt, draft: RequestDraft, system: str) -> RequestDraft:
    """With a history's system message as the task, instead of the docstring's sections."""
    own = {each.name for each in compiled.definition.declared[: len(compiled.definition.titled)]}
    replaced = [
        each.name
        for each, slot in zip(compiled.definition.sections, compiled.slots, strict=False)
        if each.name.partition("/")[0] in own
        and role_of(slot.part.message) == "system"
        and not any(map(guards_safety, blocks_of(each)))
    ]
    parts = [
        part._replace(text=slot.added) if part.name in replaced else part
        for part, slot in zip(draft.parts, compiled.slots, strict=True)
    ]
    task = Part("task" if "task" in replaced else "(system)", "session", system)
    return replace(
        draft,
        parts=[task, *(each for each in parts if each.text)],
        history=[each for each in draft.history if each.role != "system"],
        replaced=tuple(replaced),
    )


async def _run_section_functions(
    compiled: CompiledPrompt,
    arguments: Mapping[str, Any],
    input_filter: InputFilter,
    timeline: Timeline | None,
) -> dict[str, str]:
    """The text of each section that comes from a function, and has the arguments that it needs."""
    texts, harness = {}, current_scope().harness
    for section, slot in zip(compiled.definition.sections, compiled.slots, strict=False):
        if not slot.function or not slot.variables <= arguments.keys():
            continue
        name = section.name
        action: Action = partial(slot.function, arguments)
        with timeline.step("retrieval", name) if timeline else nullcontext() as traced:
            value = await (harness.section(name, arguments, action) if harness else action)()
        if section.untrusted:
            value = input_filter.data(plain(value), f"section {name}")
        # A function that takes no input, such as one for today's date, retrieves nothing.
        if (section.untrusted or slot.variables) and (harness or (traced and records_text())):
            own = {
                each: arguments[each]
                for each in sorted(slot.variables - {*compiled.inputs.context, compiled.inputs.chat})
            }
            if harness:
                harness.steps.append(retrieval_step(name, own, value))
            elif traced and isinstance(value, str | list | tuple | dict):
                with suppress(Exception):  # The trace must not fail the call.
                    traced.arguments, traced.passages = own, passages_in(value)
        formatter = formatter_of(section)
        text = formatter(value, compiled.words.language) if formatter else value
        if not isinstance(text, str | None):
            raise DefinitionError(
                tr(
                    '{prompt}, section "{name}": its function returned {text!r:.40}, not text.',
                    prompt=compiled.name,
                    name=name,
                    text=text,
                )
            )
        text = (text or "").strip() or text_when_empty(section, compiled.words.language)
        texts[name] = compiled.definition.add_heading(name, text)
        if harness:
            harness.section_texts.setdefault(name, text)
    return texts
