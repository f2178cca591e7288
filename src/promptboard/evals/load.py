"""From a suite's spec to its suite and its plan."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from promptboard.core.i18n import tr
from promptboard.errors import UsageError
from promptboard.evals.locate import locate
from promptboard.evals.metrics.builtin import with_file
from promptboard.evals.plan import Plan
from promptboard.evals.suite import Suite, plan_of
from promptboard.lockfile.suite_spec import SuiteSpec, is_code

_OVERRIDES = ("sheet", "encoding", "judge", "repeat", "recommended", "self_judge", "by_meaning")


def load_plan(spec: SuiteSpec, root: Path | None = None, *, may_be_unlabelled: bool = False) -> Plan:
    """The spec's paths are relative to ``root``, or else to the working folder."""
    suite, own = load_suite(spec, root), spec.rebase(root or Path.cwd(), Path.cwd())
    return plan_of(suite, own, may_be_unlabelled=may_be_unlabelled)


def load_suite(spec: SuiteSpec, root: Path | None = None) -> Suite:
    root = root or Path.cwd()
    suite = locate(spec.target, root, spec.encoding, spec.template is not False)
    overrides: dict[str, Any] = {name: getattr(spec, name) for name in _OVERRIDES}
    overrides["cases"] = root / spec.cases if spec.cases else None
    if not isinstance(suite, Suite):
        if not spec.cases:
            raise UsageError(
                tr(
                    "Name a file of cases after the target. "
                    "`promptboard init --from TARGET` writes an empty one."
                )
            )
        suite = Suite(suite, overrides["cases"])
    if spec.perturb is not None:
        from promptboard.datasets.perturbations import Perturb

        settings = dict(spec.perturb)
        if isinstance(settings.get("synonyms"), str):
            settings["synonyms"] = root / settings["synonyms"]
        if settings.keys() & {"writer", "paraphraser"}:  # A flag replaces the suite's, under either name.
            settings = {"writer": None, "paraphraser": None} | settings
        overrides["perturb"] = replace(
            suite.perturb if isinstance(suite.perturb, Perturb) else Perturb(), **settings
        )
    metrics = [locate(each, root) if is_code(each) else with_file(each, root) for each in spec.metrics]
    return replace(
        suite,
        metrics=[*suite.metrics, *metrics],
        gates={**suite.gates, **spec.gates},
        columns={**suite.columns, **spec.columns},
        **{name: value for name, value in overrides.items() if value is not None},
    )
