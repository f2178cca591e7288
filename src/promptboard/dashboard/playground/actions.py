"""What the worker does for each action. It answers in events."""

from __future__ import annotations

from collections.abc import Callable

from promptboard.core.i18n import comma_list, paragraph, tr, trn
from promptboard.core.messages import total_cost
from promptboard.dashboard.playground.trying import SendEvent, answer_both, input_texts, request_blocks
from promptboard.dashboard.playground.workspace import SAMPLE, Workspace, without_functions
from promptboard.dashboard.project import is_in_project
from promptboard.errors import UsageError
from promptboard.evals.evaluate import estimate_plan
from promptboard.evals.plan import Estimate, Plan
from promptboard.evals.runner import RunOptions
from promptboard.experiments.compare import compare_plans
from promptboard.experiments.deciding import check_same_cases, deciding_metrics
from promptboard.experiments.experiment import DEFAULT_MARGIN
from promptboard.experiments.lock import gates_of
from promptboard.experiments.optimize.drafts import EXAMPLES
from promptboard.experiments.optimize.source.patch import NotWritten
from promptboard.experiments.optimize.source.write import SourceWriter
from promptboard.experiments.pairs import PlanPair
from promptboard.reports import text
from promptboard.reports.formats import PAGE
from promptboard.reports.renderers.html import render_fragment
from promptboard.reports.views import blocks_of
from promptboard.runtime.prompt import compiled_of

MAX_CASES = 200


def open_prompt(workspace: Workspace, emit: SendEvent) -> None:
    plan, wanted = workspace.plan, workspace.order.draft.case
    cases = {each.hash: each for at, each in enumerate(plan.cases) if at < MAX_CASES or each.hash == wanted}
    emit(
        "opened",
        sections=[
            {"name": each.name, "text": each.text, "editable": bool(each.own), "optional": each.can_be_off}
            for each in workspace.sections.values()
        ],
        version=workspace.version,
        inputs=list(plan.target.inputs.names),
        model=workspace.usual_model_name,
        cases=[
            {
                "hash": each.hash,
                "label": text.compact(" · ".join([each.id, *input_texts(each).values()]), 70),
                "inputs": input_texts(each),
                "fixed": each.is_conversation,
            }
            for each in cases.values()
        ],
    )
    if real := plan.stand_ins.real:
        emit(
            "warning", message=tr("Its suite lets these tools run for real: {names}.", names=comma_list(real))
        )
    if not plan.target.prompt:
        emit("warning", message=tr("This is a function. Whatever its own code does, it does for real."))


def preview(workspace: Workspace, emit: SendEvent) -> None:
    diff, obstacle = _diff(workspace)
    emit("diff", diff=diff, obstacle=obstacle)
    emit("request", html=render_fragment(request_blocks(workspace)))


def estimate(workspace: Workspace, emit: SendEvent) -> None:
    pair, left = _pair(workspace), workspace.order.max_calls
    left_out = {name: None for plan, _ in pair.sides for name in without_functions(plan)[1]}
    if pair.b.target.prompt:
        options: RunOptions = {"store": workspace.order.store, "fresh": bool(left_out)}
        sides = [estimate_plan(without_functions(plan)[0], options, draw) for plan, draw in pair.sides]
    else:
        sides = [_estimate_function(workspace, pair.a)] * 2
    calls, cost = sum(each.calls or 0 for each in sides), total_cost(each.cost for each in sides)
    sentences = [
        trn(
            "{cases}: about {count:,} call if all are needed. Estimated cost: {cost}.",
            "{cases}: about {count:,} calls if all are needed. Estimated cost: {cost}.",
            calls,
            cases=text.cases(len(pair.b.cases)),
            cost=text.money(cost),
        ),
        tr("A clear difference takes far fewer."),
    ]
    if pair.b.judges or ((prompt := pair.b.target.prompt) and compiled_of(prompt).tools):
        sentences.append(tr("A judge's calls, and those after a tool's result, come on top."))
    if left_out:
        sentences.append(tr("It leaves out {names}, whose function was not run.", names=comma_list(left_out)))
    if calls > left:
        sentences.append(tr("Only {count:,} calls are left, so it may stop before it can tell.", count=left))
    emit("estimate", message=paragraph(sentences))


def compare(workspace: Workspace, emit: SendEvent) -> None:
    pair, order = _pair(workspace), workspace.order
    most = 2 * len(pair.b.cases) * pair.b.repeat
    result = compare_plans(
        pair,
        None,
        DEFAULT_MARGIN,
        0,
        {
            "store": order.store,
            "max_calls": order.max_calls,
            "progress": lambda done, planned: emit("progress", done=done, total=max(planned, most)),
        },
    )
    html = render_fragment(blocks_of(result, PAGE))
    emit("verdict", verdict=result.verdict, cases=workspace.cases_version, html=html)


def apply(workspace: Workspace, emit: SendEvent) -> None:
    writer, edited, model = _writer(workspace), workspace.edited, _new_model(workspace)
    writer.add_files_of(workspace.target)
    if workspace.order.draft.version not in ("", workspace.version):
        raise UsageError(tr("Nothing was written: the source has changed. Look at the draft again."))
    if edited.draft == workspace.target.start and not model:
        raise UsageError(tr("The draft is the same as the source, so there is nothing to write."))
    # An edit to a function is checked against the requests that its comparison sent.
    tested = [] if workspace.plan.target.prompt else workspace.stored_trials(workspace.drafted())
    files, warnings = writer.write(
        workspace.target, edited.draft, [e for e in tested if e.is_answered], model
    )
    for warning in warnings:
        emit("warning", message=warning)
    if files:
        emit(
            "written",
            message=tr("Wrote {files}. Review the change, and evaluate it.", files=comma_list(files)),
        )


ACTIONS: dict[str, Callable[[Workspace, SendEvent], None]] = {
    "open": open_prompt,
    "preview": preview,
    "try": answer_both,
    "estimate": estimate,
    "compare": compare,
    "apply": apply,
}


def _pair(workspace: Workspace) -> PlanPair:
    if not workspace.plan.cases:
        raise UsageError(tr("It has no cases yet. Name a case file, or save some traces as cases."))
    plans = workspace.original(), workspace.drafted()
    check_same_cases(plans)
    deciding_metrics(plans[1], None, gates_of(plans[1]))
    return PlanPair(*plans, labels=(tr("original"), tr("draft")))


def _estimate_function(workspace: Workspace, plan: Plan) -> Estimate:
    """From the calls that it made for its first cases."""
    trials = workspace.stored_trials(plan, SAMPLE)
    sample = [each for each in trials if each.is_answered] or trials
    scale = len(plan.cases) * plan.repeat / len(sample)
    cost = total_cost(each.cost if each.is_answered else None for each in sample)
    calls = round(sum(len(each.calls) for each in sample) * scale)
    return Estimate(len(plan.cases), calls, None, cost and cost * scale)


def _writer(workspace: Workspace) -> SourceWriter:
    if omitted := workspace.edited.omitted:
        raise NotWritten(
            tr(
                '"{name}" is not text in its source. To leave it out, use .without("{name}").',
                name=omitted[0],
            )
        )
    return SourceWriter(workspace.plan, is_in_project)


def _new_model(workspace: Workspace) -> str:
    """One that both sides use is for testing, and stays out of the source."""
    draft = workspace.order.draft
    old, new = (each.strip() or workspace.usual_model_name for each in (draft.original_model, draft.model))
    return "" if new in (old, workspace.usual_model_name) else new


def _diff(workspace: Workspace) -> tuple[str, str]:
    """That of the source files. If they can't be written, that of the sections, and the reason."""
    edited, target, obstacle = workspace.edited, workspace.target, ""
    if workspace.plan.target.prompt:
        try:
            return _writer(workspace).diff(target, edited.draft, _new_model(workspace)), ""
        except NotWritten as error:
            obstacle = tr("It can't be applied: {cause}", cause=error)
    lines = []
    for prompt, new in zip(target.prompts, edited.draft, strict=True):
        names = dict.fromkeys([*(each.name for each in prompt.start.sections), EXAMPLES])
        for _, change, _ in prompt.changes(new, names):
            lines += [f"@@ {change.name} @@", *change.diff] if change.diff else []
    for name in edited.omitted:
        lines += [f"@@ {name} @@", *(f"-{line}" for line in workspace.sections[name].text.split("\n"))]
    return "".join(f"{line}\n" for line in lines), obstacle
