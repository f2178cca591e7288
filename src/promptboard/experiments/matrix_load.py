"""From the targets on a command line to a plan for each, all on the same cases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from promptboard.core.i18n import tr
from promptboard.errors import UsageError
from promptboard.evals.load import load_plan, load_suite
from promptboard.evals.locate import is_case_file, locate
from promptboard.evals.plan import Plan
from promptboard.evals.suite import Suite, plan_of
from promptboard.lockfile.suite_spec import SuiteSpec, is_prompt_file


def load_plans(spec: SuiteSpec, names: Sequence[str]) -> dict[str, Plan]:
    """``spec`` is that of the first name. If that is a suite, its cases and metrics serve them all."""
    if not spec.cases and names[1:] and is_case_file(Path(names[-1])):
        spec, names = replace(spec, cases=names[-1]), names[:-1]
    is_suite = {name: not is_prompt_file(name) and isinstance(locate(name), Suite) for name in names}
    if not spec.cases and not is_suite[names[0]]:
        raise UsageError(tr("Name the file of cases with --cases."))
    plans = {names[0]: load_plan(spec, may_be_unlabelled=True)}
    for name in list(is_suite)[1:]:
        if not is_suite[names[0]] and not is_suite[name]:
            plans[name] = load_plan(replace(spec, target=name), may_be_unlabelled=True)
            continue
        found = locate(name, Path.cwd(), spec.encoding, spec.template is not False)
        suite = replace(load_suite(spec), target=found.target if is_suite[name] else found)
        plans[name] = plan_of(suite, may_be_unlabelled=True)
    return plans
