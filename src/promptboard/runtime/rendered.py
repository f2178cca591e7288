"""A request as the model would get it, with its token counts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from promptboard.core.jsondata import as_json, plain
from promptboard.core.messages import Message, ToolSpec
from promptboard.core.tokens import estimate_tokens
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.section import LIFETIMES, Lifetime
from promptboard.prompts.spec import OPTION_DEFAULTS, spec_of
from promptboard.runtime.draft import RequestDraft, build_request, closing_text, make_draft


@dataclass(frozen=True)
class RenderedSection:
    name: str
    lifetime: Lifetime
    text: str
    tokens: int


@dataclass(frozen=True)
class Rendered:
    """``sections`` are in the order in which they are sent.

    ``tokens`` counts them, the tools, the history and the input, without what a chat template adds.
    Counts are ``exact`` when the model's tokenizer is on this machine, and else estimates.
    """

    messages: list[Message]
    sections: list[RenderedSection]
    schema: Mapping[str, Any] | None
    settings: Mapping[str, Any]
    tokens: int
    exact: bool
    left_out: tuple[str, ...]
    tools: tuple[ToolSpec, ...] = ()
    tool_tokens: int = 0


def render(compiled: CompiledPrompt, draft: RequestDraft, counter: Callable[[str], int] | None) -> Rendered:
    count, request = counter or estimate_tokens, build_request(compiled, draft)
    ordered = [
        RenderedSection(name, lifetime, "\n".join(texts), sum(map(count, texts)))
        for name, lifetime, texts in _sections(compiled, draft)
    ]
    tokens = sum(section.tokens for section in ordered) + sum(
        count(each.content) for each in (*draft.history, draft.turn)
    )
    tool_tokens = sum(count(as_json(each)) for each in draft.tools)
    tokens += tool_tokens + (count(end) if (end := closing_text(compiled, draft)) else 0)
    return Rendered(
        messages=list(request.messages),
        sections=ordered,
        schema=request.schema,
        settings=dict(request.settings),
        tokens=tokens,
        exact=counter is not None,
        left_out=draft.left_out,
        tools=draft.tools,
        tool_tokens=tool_tokens,
    )


def section_texts(compiled: CompiledPrompt, draft: RequestDraft) -> dict[str, str]:
    return {name: "\n".join(texts) for name, _, texts in _sections(compiled, draft)}


def _sections(compiled: CompiledPrompt, draft: RequestDraft) -> list[tuple[str, Lifetime, list[str]]]:
    """In the order in which they are sent. The examples have a text for each of their turns."""
    found = {part.name: (part.name, part.lifetime, [part.text]) for part in draft.parts if part.text}
    if draft.examples:
        _, _, texts = found.setdefault("examples", ("examples", "static", []))
        texts += [turn.content for turn in draft.examples]
    if compiled.definition.as_written:
        return list(found.values())
    return sorted(found.values(), key=lambda section: LIFETIMES.index(section[1]))


def outline(compiled: CompiledPrompt) -> list[RenderedSection]:
    """Its sections as they were written, with nothing filled in."""
    return render(compiled, make_draft(compiled, {}), None).sections


def version_record(compiled: CompiledPrompt) -> dict[str, Any]:
    """What the store holds of a prompt's version. Settings that traces leave out are left out here too."""
    from promptboard.tracing.recording import SETTINGS

    spec = spec_of(compiled.definition)
    settings = {name: value for name, value in spec.settings.items() if name in (*SETTINGS, *OPTION_DEFAULTS)}
    return {
        "version": compiled.version,
        "sections": plain(outline(compiled)),
        "settings": {name: settings[name] for name in SETTINGS if name in settings},
        "has_fallback": compiled.fallback is not None,
        "spec": plain(replace(spec, settings=settings)),
    }
