"""What every experiment reports of its calls, and its result in the run log."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from promptboard.core.i18n import tr, trn
from promptboard.core.jsondata import plain
from promptboard.core.stored_messages import templates_entry, with_templates
from promptboard.evals.log import FORMAT, MESSAGE_FIELDS, format_of, parse
from promptboard.evals.runner import Runner
from promptboard.experiments.experiment import Experiment
from promptboard.experiments.matrix_results import Matrix
from promptboard.experiments.optimize.results import Optimization
from promptboard.experiments.results import Blame, Comparison, ExperimentResult, Pruning
from promptboard.store.database import Database
from promptboard.store.events import events_of, save_event

T = TypeVar("T")
R = TypeVar("R", bound=ExperimentResult)
_KINDS = {Comparison: "compare", Blame: "blame", Pruning: "prune", Optimization: "optimize"}


@dataclass(frozen=True)
class LoggedResult(Generic[T]):
    """``created`` is in seconds since the epoch, and ``fingerprint`` is the prompt's at that time."""

    result: T
    created: float
    fingerprint: str


def write_result(database: Database, result: ExperimentResult, fingerprint: str) -> None:
    record = plain(result) | {"fingerprint": fingerprint, "format": FORMAT}
    save_event(database, result.name, _KINDS[type(result)], record | templates_entry(result, MESSAGE_FIELDS))


def read_results(database: Database, name: str, kind: type[R], limit: int = 100) -> list[LoggedResult[R]]:
    """A prompt's results of one kind, the newest first."""
    events = [each for each in events_of(database, name, _KINDS[kind], limit=limit) if format_of(each.body)]
    return [LoggedResult(parse(kind, each.body), each.created, each.body["fingerprint"]) for each in events]


def read_any_results(
    database: Database, name: str | None, limit: int, until: float = math.inf
) -> list[LoggedResult[ExperimentResult | Matrix]]:
    """Results of every kind, the newest first. A matrix comes without its outputs."""
    classes: dict[str, Any] = {kind: each for each, kind in _KINDS.items()} | {"matrix": Matrix}
    return [
        LoggedResult(parse(classes[each.kind], each.body), each.created, each.body.get("fingerprint", ""))
        for each in events_of(database, name, *classes, limit=limit, until=until)
        if format_of(each.body)
    ]


def write_matrix(database: Database, result: Matrix, prompt: str) -> None:
    """Its outputs are stored apart, so that a list of matrices doesn't read them."""
    outputs, rest = {"outputs": result.outputs}, replace(result, outputs=[])
    save_event(database, prompt, f"matrix {result.id}", plain(outputs) | templates_entry(outputs))
    save_event(database, prompt, "matrix", plain(rest) | {"format": FORMAT} | templates_entry(rest))


def read_matrix(database: Database, id: str) -> Matrix | None:
    outputs = events_of(database, None, f"matrix {id}")
    for each in events_of(database, None, "matrix", limit=None) if outputs else ():
        if each.body["id"] == id and format_of(each.body):
            matrix = parse(Matrix, each.body | {"outputs": outputs[0].body["outputs"]})
            return with_templates(matrix, outputs[0].body)
    return None


def common_fields(
    runner: Runner, experiments: Sequence[Experiment], warnings: Iterable[str]
) -> dict[str, Any]:
    """The fields of ``ExperimentResult`` that tell what was sent, and what went wrong."""
    warnings = list(dict.fromkeys([*warnings, *runner.warnings]))
    unscored = {trial: reason for each in experiments for trial, reason in each.unscored().items()}
    if unscored:
        warnings.append(
            trn(
                "{count} trial got no score and was left out: {reason}",
                "{count} trials got no score and were left out. The first: {reason}",
                len(unscored),
                reason=next(iter(unscored.values())),
            )
        )
    if invalid := {case: reason for each in experiments for case, reason in each.both_invalid.items()}:
        warnings.append(
            tr(
                "In {count} of the cases, both sides gave a reply that couldn't be used. "
                "That doesn't show that they are alike. The first: {reason}",
                count=len(invalid),
                reason=next(iter(invalid.values())),
            )
        )
    return {
        "calls": runner.meter.calls,
        "cost": runner.cost,
        "errors": len(unscored),
        "duration": time.time() - runner.started,
        "warnings": warnings,
        "stopped": runner.meter.stopped,
    }
