"""One input: the request that the draft makes of it, and the answers of both versions."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import as_sentence, comma_list, error_message, tr, translating
from promptboard.core.jsondata import as_text, digest, plain
from promptboard.core.tokens import estimate_tokens
from promptboard.dashboard.playground.protocol import SideName
from promptboard.dashboard.playground.workspace import Workspace, without_functions
from promptboard.dashboard.project import is_in_project
from promptboard.datasets.case import Case
from promptboard.errors import PromptboardError, UsageError
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial
from promptboard.evals.runner import Job, Runner
from promptboard.evals.stand_ins import StandIns
from promptboard.prompts.contracts.coerce import items_of
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.inputs import Inputs
from promptboard.prompts.contracts.spelling import AmbiguousError
from promptboard.reports import text
from promptboard.reports.blocks import Block, Cell, CodeBlock, GroupBlock, NoticeBlock, TitleBlock, muted
from promptboard.reports.case_file import json_value
from promptboard.reports.formats import PAGE
from promptboard.reports.views import blocks_of
from promptboard.reports.views.request import RequestPreview
from promptboard.reports.views.transcripts import step_texts, turn_entries
from promptboard.reports.views.trials import MAX_FIELD
from promptboard.runtime.result import Progress, Restart, TextDelta, ToolCalled
from promptboard.runtime.scope import Action, scoped
from promptboard.runtime.target import Target

SendEvent = Callable[..., None]
# A typed input, or a trace's, may be a user's text. So its replies are never stored.
_NO_STORE = "sqlite:///:memory:"


@dataclass(frozen=True)
class RecordedStandIns(StandIns):
    """A tool that is called as it was in the trace gives what it gave there."""

    calls: Sequence[tuple[str, Any, str]] = ()

    def action(self, name: str, arguments: Mapping[str, Any], case: Case, real: Action | None) -> Action:
        for tool, written, result in self.calls:
            if (
                tool == name
                and isinstance(written, dict)
                and all(as_text(plain(arguments.get(key))) == as_text(each) for key, each in written.items())
            ):
                return StandIns({name: result}).action(name, arguments, replace(case, columns={}), None)
        return super().action(name, arguments, case, real)


def input_texts(case: Case) -> dict[str, str]:
    """As they are shown for editing. A picture is too long for that."""
    texts = {name: text.stringify(json_value(each)) for name, each in case.inputs.items() if each is not None}
    return {
        name: "<Image>" if "data:image/" in each else each for name, each in texts.items() if each != "[]"
    }


def request_blocks(workspace: Workspace) -> list[Block]:
    model = workspace.model(workspace.order.draft.model)
    plan = replace(workspace.edited.plan, models=(model,) if model else ())
    case, left_out = _case(workspace, plan), list[str]()
    if not workspace.order.may_run:
        plan, left_out = without_functions(plan)
    if not (prompt := plan.target.prompt):
        trial = workspace.stored_trials(replace(plan, cases=[case]))[0]
        with translating():
            return list(_sent_requests(trial))
    with (
        Runner({"store": _NO_STORE}, dry=True) as runner,
        scoped(models=plan.models, harness=runner.recorder(Job(plan, case))),
    ):
        request = prompt.preview(**case.inputs)
    title, *blocks = blocks_of(RequestPreview(prompt.name, prompt.fingerprint, request), PAGE)
    note = tr("{names}: a section's function runs only with --allow-run.", names=comma_list(left_out))
    return [title, *([NoticeBlock(tr("Left out"), note)] if left_out else []), *blocks]


def answer_both(workspace: Workspace, emit: SendEvent) -> None:
    order = workspace.order
    plans = {
        side: workspace.original() if side == "original" else workspace.drafted()
        for side in order.draft.sides
    }
    jobs = {side: _job(workspace, plan, side, emit) for side, plan in plans.items()}

    async def answer(side: SideName, job: Job) -> None:
        try:
            (trial,) = await runner.run([job])
        except PromptboardError as error:
            emit(
                "answer",
                side=side,
                tone="fail",
                word=tr("error"),
                text="",
                facts=[[tr("Error"), error_message(error)]],
            )
        else:
            emit("answer", side=side, **_answer(trial, job.plan))

    async def answer_all() -> None:
        await asyncio.gather(*(answer(side, job) for side, job in jobs.items()))

    with Runner({"store": _NO_STORE, "max_calls": order.max_calls}) as runner:
        run_sync(answer_all())
    for warning in runner.warnings:
        emit("warning", message=warning)


def _job(workspace: Workspace, plan: Plan, side: SideName, emit: SendEvent) -> Job:
    def stream(event: Progress) -> None:
        if isinstance(event, TextDelta):
            emit("text", side=side, text=event.text)
        elif isinstance(event, Restart | ToolCalled):
            emit(
                "restart", side=side, reason=event.reason if isinstance(event, Restart) else f"→ {event.name}"
            )

    case = _case(workspace, plan)
    if not case.is_conversation:
        plan.target.inputs.complete(case.inputs)
    # A judge costs calls and an encoder takes long to load, so those metrics wait for the comparison.
    quick = [each for each in plan.scorers if not (each.builtin.judged or each.builtin.prepare)]
    plan = replace(
        plan,
        target=Target(plan.target.function, stream) if plan.target.prompt else plan.target,
        scorers=quick if case in plan.cases else (),
        stand_ins=RecordedStandIns(plan.stand_ins.given, plan.stand_ins.real, workspace.order.tool_calls),
    )
    return Job(plan, case)


def _case(workspace: Workspace, plan: Plan) -> Case:
    """One of the plan's. With other inputs it keeps its stand-ins, and expects nothing."""
    draft, inputs = workspace.order.draft, plan.target.inputs
    at = next((at for at, each in enumerate(workspace.plan.cases) if each.hash == draft.case), None)
    case = Case("playground", {}, {}, {}, (), "", "", "") if at is None else plan.cases[at]
    shown = input_texts(case)
    typed = {
        n: e for n, e in draft.inputs.items() if n in (*inputs.names, inputs.chat) and e != shown.get(n, "")
    }
    if case.is_conversation or (at is not None and not typed):
        return case
    values = {name: each for name, each in case.inputs.items() if name not in typed}
    values |= inputs.validate(
        {name: _read(inputs, name, each) for name, each in typed.items() if each.strip()}
    )
    if inputs.history in inputs.required:
        values.setdefault(inputs.history, History())
    return replace(case, inputs=values, answers={}, columns=case.stand_in_columns, hash=digest(draft.inputs))


def _read(inputs: Inputs, name: str, typed: str) -> Any:
    for each in items_of(typed) if name in inputs.takes_images else ():
        if not each.startswith("data:") and not is_in_project(Path(each.removeprefix("file://"))):
            raise UsageError(tr('"{name}": a picture must be a file in the project.', name=name))
    try:
        return inputs.read(name, typed)
    except (ValueError, AmbiguousError) as error:
        raise UsageError(as_sentence(error)) from None


def _sent_requests(trial: Trial) -> Iterator[Block]:
    yield TitleBlock("show")
    for call in trial.calls:
        tokens = sum(estimate_tokens(content) for _, content in call.messages)
        title = Cell(
            call.prompt, note=tr("to {model}, about {count:,} tokens", model=call.model, count=tokens)
        )
        yield GroupBlock(title, [CodeBlock(content, role) for role, content in call.messages])
    if trial.status == "skipped":
        yield muted(tr("Any later request depends on a reply, so it is not shown."))
    elif not trial.calls:
        raise UsageError(trial.error or tr("The function sent no request that promptboard could see."))


@translating()
def _answer(trial: Trial, plan: Plan) -> dict[str, Any]:
    facts: list[tuple[str, object]] = [*step_texts(trial.steps)]
    for turn in turn_entries(trial, MAX_FIELD)[:-1]:
        facts.append((turn.said, turn.answer))
    if trial.error:
        facts.append((tr("Invalid reply") if trial.status == "invalid" else tr("Error"), trial.error))
    if trial.case.answers:
        facts.append((tr("Expected"), trial.case.expected))
    if scores := [f"{name} {text.score(score)}" for name, score in trial.scores.items()]:
        facts.append((tr("Scores"), " · ".join(scores)))
    if trial.is_answered:
        tokens = tr(
            "{input:,} in, {output:,} out", input=trial.usage.input_tokens, output=trial.usage.output_tokens
        )
        call = [*(each.name for each in plan.models), text.duration(trial.latency), tokens]
        facts.append((tr("Call"), " · ".join([*call, tr("cost {cost}", cost=text.money(trial.cost))])))
    tone, word = _outcome(trial)
    return {
        "tone": tone,
        "word": word,
        "text": text.stringify(trial.answer) if trial.is_answered else "",
        "facts": [[label, text.clip(text.stringify(value), MAX_FIELD)] for label, value in facts],
    }


def _outcome(trial: Trial) -> tuple[str, str]:
    """Only accuracy is named, since some of the other metrics were not run."""
    if trial.status != "ok":
        return "fail", tr("invalid reply") if trial.status == "invalid" else tr("no answer")
    if (accuracy := trial.scores.get("accuracy")) is None:
        return "done", tr("answered")
    return ("pass", tr("as expected")) if accuracy == 1 else ("fail", tr("not as expected"))
