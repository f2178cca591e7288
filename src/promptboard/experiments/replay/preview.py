"""Find the prompts that a function sends today, without asking a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from promptboard.capture.discovery import FoundPrompt, find_prompts
from promptboard.capture.prompts import prefix_of
from promptboard.capture.sent import TEXT_MARK
from promptboard.capture.templates import hole
from promptboard.core.credentials import masked
from promptboard.core.i18n import paragraph, tr
from promptboard.core.tokens import estimate_tokens
from promptboard.errors import ArgumentError, UsageError
from promptboard.evals.log import read_run, read_summaries
from promptboard.evals.plan import Plan
from promptboard.evals.results import ModelCall
from promptboard.experiments.replay.player import Player, bare_case
from promptboard.experiments.replay.script import Answer, Script
from promptboard.experiments.replay.verify import Verification
from promptboard.lockfile.recording import RecordedCall, RecordedReply
from promptboard.runtime.target import Target
from promptboard.store.database import Database, store_url

_MAX_TRIALS = 200


@dataclass(frozen=True)
class PreviewSection:
    name: str
    role: str
    text: str
    tokens: int


@dataclass(frozen=True)
class PreviewPrompt:
    name: str
    model: str
    sections: Sequence[PreviewSection]
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class FunctionPrompts:
    """``note`` says where the function's inputs and replies came from."""

    name: str
    prompts: Sequence[PreviewPrompt]
    note: str


def preview(target: Target, arguments: Mapping[str, Any], locked: Verification | None) -> FunctionPrompts:
    """With these ``arguments`` if there are any, or else on the lock's cases or the last evaluation's."""
    if locked and locked.found:
        return _result(
            target, locked.found, tr("Found by a replay of {count:,} locked cases.", count=locked.cases)
        )
    player, plan, runs = Player(one_thread=True), Plan(target, []), [] if arguments else _last_run(target)
    if played := [player.play(plan, bare_case(inputs), script) for inputs, script in runs]:
        note = tr("Found by a replay of {count:,} cases of the last evaluation.", count=len(played))
    else:
        named = {
            name: _placeholder(target, name)
            for name in target.inputs.names
            if name not in target.inputs.defaults
        }
        reply = Answer(RecordedCall("", "", "", RecordedReply(hole("reply"))), [])
        played = [player.play(plan, bare_case(named | dict(arguments)), Script([reply]))]
        note = tr("Found by one run with made-up replies. After an eval, it also shows other branches.")
        if played[0].error:
            note = paragraph([note, tr("The run ended early: {error}", error=played[0].error)])
    if not (found := find_prompts((each.observation for each in played), target.name)):
        problem = tr(
            "{target} is not a prompt, and sent no request that promptboard could see.", target=target.name
        )
        raise UsageError(paragraph([problem, played[0].blocked or played[0].error]))
    return _result(target, found, note)


def _placeholder(target: Target, name: str) -> Any:
    """Its name, if it takes text."""
    kind = target.inputs.schema.get("properties", {}).get(name, {}).get("type")
    return {"array": [], "object": {}, "integer": 1, "number": 1, "boolean": False}.get(str(kind), hole(name))


def _last_run(target: Target) -> list[tuple[Mapping[str, Any], Script]]:
    if (url := store_url(None)).drivername.startswith("sqlite") and not Path(url.database or "").exists():
        return []
    with closing(Database(None)) as database:
        runs = [read_run(database, each["id"]) for each in read_summaries(database, target.name, 1)]
    trials = [trial for run in runs if run for trial in run.trials if trial.calls and trial.repeat == 1]
    try:
        return [
            (target.inputs.validate(each.case.inputs), Script(list(map(_answer, each.calls))))
            for each in trials[:_MAX_TRIALS]
        ]
    except ArgumentError:
        return []  # The function's parameters have changed since.


def _answer(call: ModelCall) -> Answer:
    reply = RecordedReply(call.reply or "", tool_calls=call.tool_calls)
    return Answer(
        RecordedCall(call.prompt, call.prompt, "", reply), [TEXT_MARK + text for _, text in call.messages]
    )


def _result(target: Target, found: Sequence[FoundPrompt], note: str) -> FunctionPrompts:
    prompts = []
    for prompt in found:
        sent, prefix = prompt.sent, prefix_of(prompt.name, (each.name for each in found))
        if prompt.caller:
            sent = replace(sent, spec=replace(sent.spec, settings=masked(prompt.caller.prompt.settings)))
        sections = [
            PreviewSection(prefix + name, (sent.slots or {}).get(name, "system"), text, estimate_tokens(text))
            for name, text in prompt.section_texts.items()
        ]
        prompts.append(PreviewPrompt(prompt.name, sent.model, sections, sent.spec.settings))
    return FunctionPrompts(target.name, prompts, note)
