"""Draft cases into a file, and say which sections still have no test."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from promptboard.advice.coverage import untested_sections
from promptboard.advice.drafting import MAX_DRAFTS, CaseDrafter, CaseRow
from promptboard.core.i18n import tr
from promptboard.core.stored_messages import english_data
from promptboard.errors import CasesError, ConfigError, UsageError
from promptboard.evals.runner import Runner, RunOptions
from promptboard.evals.suite import Suite, plan_of, source_of, target_of
from promptboard.models.model import ModelChoice, chain_of
from promptboard.runtime.prompt import models_of
from promptboard.runtime.scope import current_scope
from promptboard.runtime.target import Target


@dataclass(frozen=True)
class GeneratedCases:
    """``sections`` counts the drafts by section, and ``dropped`` the others by reason.

    No case, old or new, scores lower without a section in ``untested``. It is None if that wasn't measured.
    """

    file: str
    asked: int
    cases: int
    writer: str
    sections: dict[str, int]
    dropped: dict[str, int]
    untested: list[str] | None
    calls: int
    cost: float | None
    warnings: list[str]

    def to_json(self) -> dict[str, Any]:
        return english_data(asdict(self))


def generate_cases(
    suite: Suite,
    count: int,
    writer: ModelChoice | None,
    write: Callable[[Sequence[CaseRow], Target], Path],
    options: RunOptions,
) -> GeneratedCases:
    """The suite's own cases may be an empty list. ``write`` saves the drafts, and returns their file."""
    if not 1 <= count <= MAX_DRAFTS:
        raise UsageError(tr("--generate takes a number from 1 to {limit:,}.", limit=MAX_DRAFTS))
    target = target_of(suite)
    existing = source_of(suite).read(target).cases if suite.cases else []
    own = models_of(target.prompt) if target.prompt else ()
    tested = chain_of(options.get("model")) or current_scope().chain(own, required=False)
    if not (models := chain_of(writer) or tested):
        raise ConfigError(tr("Name the model that drafts the cases, with --writer MODEL."))
    warnings = []
    if models[:1] == tested[:1]:
        warnings.append(
            tr(
                "The model under test labelled these cases, so they flatter it. Name a stronger one "
                "with --writer."
            )
        )
    with Runner(options) as runner:
        drafted = CaseDrafter(target, existing, models[0], runner).draft(count)
        if not drafted.rows:
            raise ConfigError(tr("No case was drafted. {cause}", cause=drafted.problem))
        if drafted.problem:
            warnings.append(
                tr(
                    "Only {count} of the {asked} cases were drafted. {cause}",
                    count=len(drafted.rows),
                    asked=count,
                    cause=drafted.problem,
                )
            )
        path, untested = write(drafted.rows, target), None
        suites = [Suite(suite.target, path.absolute(), judge=suite.judge), *([suite] if existing else [])]
        try:
            plans = [plan_of(each).with_model(options.get("model")) for each in suites]
            untested = untested_sections(plans, list(drafted.sections), runner)
        except (ConfigError, CasesError) as error:
            warnings.append(tr("It is unknown which sections the cases test. {cause}", cause=error))
        return GeneratedCases(
            str(path),
            count,
            len(drafted.rows),
            models[0].name,
            drafted.sections,
            dict(drafted.dropped),
            untested,
            runner.meter.calls,
            runner.cost,
            [*warnings, *runner.warnings],
        )
