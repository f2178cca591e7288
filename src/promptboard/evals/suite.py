"""A target with its cases, metrics and gates, as Python code gives them."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import comma_list, paragraph, tr
from promptboard.core.paths import beside, calling_folder
from promptboard.datasets.case import VARIANT_COLUMNS, is_stand_in
from promptboard.datasets.loader import CaseSet
from promptboard.datasets.misspelt import check_spelling
from promptboard.datasets.readers import column_key
from promptboard.datasets.titles import spellings
from promptboard.errors import CasesError, UsageError
from promptboard.evals.aggregators import aggregators_for
from promptboard.evals.draws import MAX_REPEAT
from promptboard.evals.gates import gates_for, ungated_warnings
from promptboard.evals.metrics.builtin import MetricChoice, metrics_in_use, with_file
from promptboard.evals.metrics.check_names import plain_check
from promptboard.evals.metrics.metric import Scorer
from promptboard.evals.naming import target_name
from promptboard.evals.plan import Aims, CaseSource, Estimate, Plan
from promptboard.evals.stand_ins import StandIns
from promptboard.evals.suite_metrics import suite_metrics
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.models.model import ModelChoice, chain_of
from promptboard.prompts.template import single_brace_names
from promptboard.runtime.define import load
from promptboard.runtime.prompt import compiled_of
from promptboard.runtime.target import Target

if TYPE_CHECKING:
    from promptboard.datasets.perturbations import Perturb
    from promptboard.evals.results import Run
    from promptboard.evals.runner import RunOptions
    from promptboard.flows.flow import Flow


@dataclass(frozen=True)
class Suite:
    """``target`` is a prompt, a prompt file, a flow or any callable; ``cases`` is a file or a list of dicts.

    A relative path is looked for beside the file that makes the suite, then in the working folder.
    ``metrics`` add to those that the columns choose. ``gates`` maps ``metric`` or ``metric@tag`` to a
    threshold. ``columns`` maps a parameter, or a name such as ``expected``, to the column that holds it.
    ``judge`` answers the prompts that metrics call. Tools are not run, except harmless ones and
    ``real_tools``. ``stand_ins`` maps a tool, or a section that a function writes, to what it gives instead:
    a value, or a function that takes some of its arguments and ``case``. ``recommended`` adds the
    recommended gates, ``perturb`` also asks variants of each case, and ``self_judge`` lets the judge be of
    the tested model's family. With ``by_meaning``, the judge rules on keywords, steps and anchors.
    """

    target: Callable[..., Any] | Flow | str | os.PathLike[str]
    cases: str | os.PathLike[str] | Iterable[Mapping[str, Any]] = field(repr=False)
    _: KW_ONLY
    metrics: Sequence[MetricChoice] = ()
    gates: Mapping[str, float] = field(default_factory=dict)
    repeat: int = 1
    judge: ModelChoice | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    stand_ins: Mapping[str, Any] = field(default_factory=dict)
    real_tools: Sequence[str] = ()
    recommended: bool = False
    perturb: bool | Perturb = False
    self_judge: bool = False
    by_meaning: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.repeat, int) or not 1 <= self.repeat <= MAX_REPEAT:
            raise UsageError(tr("The number of repeats must be from 1 to {limit}.", limit=MAX_REPEAT))
        if not isinstance(self.gates, Mapping) or not isinstance(self.metrics, list | tuple):
            raise UsageError(
                tr('A suite takes metrics=[...] as a list and gates={{"accuracy": 0.9}} as a dict.')
            )
        if (
            not isinstance(self.stand_ins, Mapping)
            or isinstance(self.real_tools, str | bool)
            or not all(isinstance(each, str) for each in (*self.stand_ins, *self.real_tools))
        ):
            raise UsageError(
                tr('A suite takes tools by name: stand_ins={{"refund": "ok"}}, real_tools=["search"].')
            )
        folder = calling_folder(2)
        object.__setattr__(self, "metrics", [with_file(each, folder) for each in self.metrics])
        if isinstance(self.target, str | os.PathLike):
            object.__setattr__(self, "target", beside(folder, self.target).absolute())
        if isinstance(self.cases, str | os.PathLike):
            object.__setattr__(self, "cases", beside(folder, self.cases).absolute())
        else:
            object.__setattr__(self, "cases", list(self.cases))

    def run(self, **options: Unpack[RunOptions]) -> Run:
        """Evaluate. Replies are stored as they arrive, so running again resumes."""
        from promptboard.evals.evaluate import run_plan

        # A large file is read on this thread, where Ctrl-C reaches it.
        return run_sync(run_plan(plan_of(self), options))

    async def arun(self, **options: Unpack[RunOptions]) -> Run:
        """``run``, on the caller's event loop."""
        from promptboard.evals.evaluate import run_plan

        return await run_plan(plan_of(self), options)

    def estimate(self, **options: Unpack[RunOptions]) -> Estimate:
        """What ``run`` would send. A callable other than a prompt is not run, so its calls are unknown."""
        from promptboard.evals.evaluate import estimate_plan

        return estimate_plan(plan_of(self), options)


def plan_of(suite: Suite, spec: SuiteSpec | None = None, *, may_be_unlabelled: bool = False) -> Plan:
    """Raises whatever is wrong with the suite, and calls no model. ``spec`` is what it was loaded from."""
    target, source = target_of(suite), source_of(suite)
    cases = source.read(target)
    of_reading = len(cases.warnings)
    scorers, of_the_run, breakdown = suite_metrics(
        target, cases, suite.metrics, suite.gates, suite.by_meaning
    )
    is_asked = suite.metrics or suite.gates or suite.recommended or suite.perturb or suite.repeat > 1
    # A return type is checked, but says nothing of whether an answer is right.
    is_unlabelled = not is_asked and all(each.name == "format" for each in scorers)
    is_unlabelled &= not any(name.startswith("format.") for name in cases.others)
    if not scorers and not of_the_run and suite.repeat == 1 and not (is_unlabelled and may_be_unlabelled):
        filled = {name for case in cases.cases for name in case.columns}
        unused = [name for name in cases.others if name in filled]
        empty = [cases.titles.get(name, name) for name in cases.others if name not in filled]
        sentences = [
            tr('There is nothing to score: no case has a value under "expected".'),
            tr("Columns that nothing uses: {columns}.", columns=comma_list(unused)) if unused else "",
            tr("Columns with no value in any case: {columns}.", columns=comma_list(empty)) if empty else "",
            *cases.warnings[of_reading:],
            tr("Add that column, pass --column expected=NAME, or pass --metric."),
        ]
        raise CasesError(paragraph(sentences))
    with_turns, unused_columns = cases.with_turns().cases, _unused_columns(cases, scorers)
    check_spelling(with_turns, unused_columns)
    aggregators = [*aggregators_for(scorers, cases, suite.repeat, bool(suite.perturb)), *of_the_run]
    if suite.perturb and any(case.is_conversation for case in cases.cases):
        raise UsageError(
            tr(
                "--perturb can't vary a conversation. Write its variants with the same id, in the "
                'group "perturbed".'
            )
        )
    stand_ins = StandIns(suite.stand_ins, suite.real_tools)
    judges = chain_of(suite.judge)
    gates = gates_for(suite.gates, aggregators, cases.cases, suite.recommended)

    def digests() -> dict[str, str]:
        names = {each.name: each.name for each in aggregators if each.per_case}
        return names | {each.name: each.digest([judge.name for judge in judges]) for each in scorers}

    return Plan(
        target,
        cases.cases,
        scorers,
        aggregators=aggregators,
        breakdown=breakdown,
        is_unlabelled=is_unlabelled,
        gates=gates,
        repeat=suite.repeat,
        judges=judges,
        impartial=not suite.self_judge and bool(judges or any(each.builtin.judged for each in scorers)),
        stand_ins=stand_ins,
        perturb=_perturb_of(suite),
        aims=Aims(cases.cases),
        digests=digests(),
        compute_digests=digests,
        warnings=[
            *cases.warnings,
            *_unlabelled_warnings(cases, is_unlabelled),
            *stand_ins.warnings(target.prompt, with_turns),
            *_column_warnings(target, cases, unused_columns),
            *_by_meaning_warnings(suite, scorers),
            *(ungated_warnings(gates, aggregators) if suite.recommended else ()),
        ],
        unused_columns=unused_columns,
        source=source,
        find_spec=lambda: spec or _find_spec(suite),
    )


def target_of(suite: Suite) -> Target:
    return as_target(load(suite.target) if isinstance(suite.target, str | os.PathLike) else suite.target)


def as_target(found: Any) -> Target:
    if not is_flow(found):
        return Target(found)
    from promptboard.flows.target import FlowTarget

    return FlowTarget(found)


def is_flow(value: object) -> bool:
    """It avoids importing flows: code that made a flow has done that."""
    return isinstance(value, getattr(sys.modules.get("promptboard.flows.flow"), "Flow", ()))


def source_of(suite: Suite) -> CaseSource:
    cases = Path(suite.cases) if isinstance(suite.cases, str | os.PathLike) else suite.cases
    metrics = replace(metrics_in_use(suite.metrics), has_judge=bool(suite.judge) or "goal" in suite.gates)
    return CaseSource(cases, suite.columns, suite.sheet, suite.encoding, metrics)


def _perturb_of(suite: Suite) -> Perturb | None:
    if not suite.perturb:
        return None
    from promptboard.datasets.perturbations import Perturb

    if not isinstance(suite.perturb, bool | Perturb):
        raise UsageError(tr("perturb= takes True, or pb.Perturb(kinds=[...])."))
    return Perturb() if suite.perturb is True else suite.perturb


def _unused_columns(cases: CaseSet, scorers: Sequence[Scorer]) -> list[str]:
    read = {*VARIANT_COLUMNS, *(name for scorer in scorers for name in scorer.names)}
    read |= {column_key(title) for title in cases.titles.values()}
    return [name for name in cases.others if name not in read and not is_stand_in(name)]


def _unused_warning(columns: Sequence[str]) -> str:
    return tr("No parameter or metric takes the column {names}.", names=comma_list(columns))


def sharing_columns(plans: Mapping[str, Plan]) -> dict[str, Plan]:
    """Plans on the same cases, which warn of a column only if none of them takes it."""
    shared = {}
    for name, plan in plans.items():
        unused = [
            e for e in plan.unused_columns if all(e in other.unused_columns for other in plans.values())
        ]
        warnings = [each for each in plan.warnings if each != _unused_warning(plan.unused_columns)]
        if unused:
            warnings.append(_unused_warning(unused))
        shared[name] = replace(plan, warnings=warnings, unused_columns=unused)
    return shared


def _column_warnings(target: Target, cases: CaseSet, unused: Sequence[str]) -> Iterator[str]:
    if unused:
        yield _unused_warning(unused)
    for kind in filter(None, map(plain_check, unused)):
        yield tr("To check the output with that column, title it checks.{kind}.", kind=kind)
    slots = compiled_of(target.prompt).slots if target.prompt else ()
    titles = {name for title in cases.titles.values() for name in (title, *spellings(title))}
    # A parameter's name has had its warning when the prompt was defined.
    names = {*cases.others, *titles.difference(target.inputs.names)}
    for column in single_brace_names("\n".join(slot.part.text for slot in slots), names):
        yield tr(
            "{name}: {{{column}}} is sent as it is. To fill in that column, write {{{{ {column} }}}}.",
            name=target.name,
            column=column,
        )


def _unlabelled_warnings(cases: CaseSet, is_unlabelled: bool) -> Iterator[str]:
    if is_unlabelled and (unused := [each for each in cases.others if not is_stand_in(each)]):
        yield tr(
            "If a column holds the right answers, name it, as in --column expected={name}.", name=unused[0]
        )


def _by_meaning_warnings(suite: Suite, scorers: Sequence[Scorer]) -> Iterator[str]:
    if suite.by_meaning and not any(each.builtin.by_meaning for each in scorers):
        yield tr(
            "--by-meaning changed nothing: it is for keywords, steps, forbidden, sentiment and "
            "call_to_action, and this suite has none of them."
        )


def _find_spec(suite: Suite) -> SuiteSpec | None:
    """By the suite's name, if a module holds it, or else by the names of its parts."""
    if name := target_name(suite):
        return SuiteSpec(name).rebase(Path.cwd(), Path.cwd())
    target = str(suite.target) if isinstance(suite.target, str | os.PathLike) else target_name(suite.target)
    metrics = [each if isinstance(each, str) else target_name(each) for each in suite.metrics]
    if (
        not target
        or None in metrics
        or not isinstance(suite.cases, Path)
        or suite.stand_ins
        or suite.real_tools
        or not isinstance(suite.perturb, bool)
    ):
        return None
    return SuiteSpec(
        target,
        str(suite.cases),
        metrics=list(filter(None, metrics)),
        gates=dict(suite.gates),
        columns=dict(suite.columns),
        sheet=suite.sheet,
        encoding=suite.encoding,
        judge=next((each.name for each in chain_of(suite.judge)), None),
        repeat=suite.repeat,
        recommended=suite.recommended or None,
        self_judge=suite.self_judge or None,
        by_meaning=suite.by_meaning or None,
        perturb={} if suite.perturb else None,
    ).rebase(Path.cwd(), Path.cwd())
