"""An entry that an older promptboard locked, perhaps on another Python, in today's terms."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from promptboard.core.jsondata import digest
from promptboard.errors import DefinitionError, LockError
from promptboard.evals.metrics.builtin import BUILTIN
from promptboard.evals.plan import Plan
from promptboard.evals.suite import as_target
from promptboard.experiments.lock import metric_digests
from promptboard.lockfile.format import LockEntry
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.contracts.inputs import describe_parameters
from promptboard.prompts.restore import restore
from promptboard.prompts.revisions import REVISIONS, Revision, Tested
from promptboard.prompts.scheme import computed_as, renewed
from promptboard.prompts.spec import Change, PromptSpec, spec_of
from promptboard.runtime.prompt import compiled_of


def in_todays_terms(entry: LockEntry, plan: Plan) -> LockEntry:
    """Its digests differ from the plan's only where the code does.

    Its spec has a part for each revision that changed its requests. Today's spec lacks those, so they show
    as changes of code, which no experiment can undo.
    """
    if entry.revision >= len(REVISIONS):
        return entry

    def todays_spec() -> PromptSpec:
        return as_target(plan.target.function).spec

    spec, compiled = entry.prompt, compiled_of(plan.target.prompt) if plan.target.prompt else None
    if not entry.revision:
        spec = (
            _regrouped(renewed_prompt(spec, compiled), compiled)
            if compiled
            else _renewed_spec(spec, todays_spec)
        )
        entry = replace(entry, metrics=renewed(entry.metrics, partial(_fresh_metric_digests, plan)))
    changes = spec.diff(plan.target.spec)
    found = _revisions_of_prompt(entry.revision, spec, compiled, plan, changes) if compiled else []
    if any(each.kind == "code" for each in changes):
        found += revisions_in(entry.revision, _prompts_in(todays_spec))
    return replace(entry, prompt=replace(spec, code=spec.code | {each.part: "" for each in found}))


def renewed_prompt(locked: PromptSpec, compiled: CompiledPrompt) -> PromptSpec:
    """With today's digest for each part that is the same, though 0.1.0 gave it another."""
    definition, schema = compiled.definition, locked.schemas.get("parameters")
    spec = _renewed_spec(locked, partial(spec_of, definition))
    # Pythons disagreed on descriptions inside a parameter's type. One that a template names sends none.
    if "parameters" in spec.code and schema and _sends_the_same(schema, compiled):

        def with_locked_schema() -> dict[str, str]:
            return {"parameters": digest(definition.parameters_identity(schema))}

        if renewed(spec.code, with_locked_schema)["parameters"] == with_locked_schema()["parameters"]:
            today = digest(definition.parameters_identity(compiled.inputs.schema))
            return replace(spec, code=spec.code | {"parameters": today})
    return spec


def newly_read_metrics(entry: LockEntry, plan: Plan) -> list[str]:
    """The metrics that Chinese titles and group names switch on, which 0.1.0 did not read."""
    added = [name for name in plan.digests if name not in entry.metrics]
    if entry.revision or not added or not plan.source:
        return []
    columns = {"".join(key.partition(".")[:2]) for key in plan.source.read(plan.target).titles}
    names = {name for name, traits in BUILTIN.items() if traits.column in columns}
    if columns & {"expected", "expected."}:
        names.add("accuracy")
    if "group" in columns or any(case.group_name for case in plan.cases):
        names |= {"robustness", "sensitivity"}
    # One with settings, or a function of that name, was added by the user.
    return [name for name in added if name in names and plan.digests[name] == name]


def revisions_of_metrics(entry: LockEntry, plan: Plan) -> list[Revision]:
    """Those that changed a prompt which a metric or a stand-in calls."""
    return revisions_in(entry.revision, _prompts_in(partial(_fresh_metric_digests, plan)))


def revisions_in(known: int, prompts: Iterable[Tested]) -> list[Revision]:
    """The revisions after the ``known`` ones that apply to any of the prompts."""
    tested = list(prompts)
    return [each for each in REVISIONS[known:] if any(map(each.applies, tested))]


def _regrouped(locked: PromptSpec, compiled: CompiledPrompt) -> PromptSpec:
    """With its sections under their plain headings, which 0.1.0 read as text."""
    definition = compiled.definition
    if not definition.is_regrouped:
        return locked
    today = spec_of(definition)
    with suppress(DefinitionError):
        if locked.sections == spec_of(definition.ungrouped).sections:
            return replace(locked, sections=today.sections)
    with suppress(DefinitionError, LockError):
        blocks = restore(replace(definition, regroups=False), locked, today, ())
        regrouped = spec_of(replace(blocks, regroups=True)).sections
        functions = {each.name: each for each in locked.sections if each.function}
        if functions.keys() <= {each.name for each in regrouped}:
            return replace(locked, sections=[functions.get(each.name, each) for each in regrouped])
    return locked


def _revisions_of_prompt(
    known: int, locked: PromptSpec, compiled: CompiledPrompt, plan: Plan, changes: Sequence[Change]
) -> list[Revision]:
    """They are judged on the locked text, since an edit made later is a change of its own."""
    definition = compiled.definition
    with suppress(DefinitionError, LockError):
        if sections := [each for each in changes if each.kind != "code"]:
            others = [each for each in changes if each not in sections or each.name == "examples"]
            definition = CompiledPrompt(restore(definition, locked, plan.target.spec, others)).definition
    names = ["section" if each.kind == "section" else each.name for each in changes]
    return [
        each
        for each in revisions_in(known, [Tested(definition, [case.inputs for case in plan.cases])])
        if not each.parts or any(name.startswith(each.parts) for name in names)
    ]


def _prompts_in(compute: Callable[[], object]) -> list[Tested]:
    with computed_as(None) as scheme:
        compute()
    return list(map(Tested, scheme.reached))


def _fresh_metric_digests(plan: Plan) -> dict[str, str]:
    return metric_digests(replace(plan, digests=plan.compute_digests()))


def _renewed_spec(locked: PromptSpec, compute: Callable[[], PromptSpec]) -> PromptSpec:
    def functions_of(spec: PromptSpec) -> dict[str, str]:
        return {each.name: each.function for each in spec.sections if each.function}

    functions = renewed(functions_of(locked), lambda: functions_of(compute()))
    sections = [replace(each, function=functions.get(each.name)) for each in locked.sections]
    return replace(locked, sections=sections, code=renewed(locked.code, lambda: compute().code))


def _sends_the_same(locked: Mapping[str, Any], compiled: CompiledPrompt) -> bool:
    today, names = compiled.inputs.schema, compiled.data_names
    if _without_descriptions(locked) != _without_descriptions(today):
        return False
    return describe_parameters(locked, names) == describe_parameters(today, names)


def _without_descriptions(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_without_descriptions, schema))
    if not isinstance(schema, Mapping):
        return schema
    return {
        key: _without_descriptions(value)
        for key, value in schema.items()
        if key != "description" or not isinstance(value, str)
    }
