"""Runs and trials that are built by hand, for reports and pages."""

from dataclasses import replace
from datetime import UTC, datetime

from promptboard.core.messages import Usage
from promptboard.datasets.case import WHOLE, Case
from promptboard.evals.results import GateResult, Run, Score, Trial

STARTED = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)


def trial(id="row 2", message="My card is lost", got="cards", tags=(), **changes):
    case = Case(id, {"message": message}, {WHOLE: "cards"}, {}, tags, "", id, id)
    scores = {"accuracy": float(got == "cards")}
    made = Trial(
        case, 0, "ok", got, str(got), "", scores, {}, Usage(90, 4), 0.001, 0.5, STARTED.timestamp() + 1
    )
    return replace(made, **changes)


def outage(id, error="429: slow down"):
    return trial(id, got=None, status="error", reply="", error=error, scores={"accuracy": None}, replied=None)


def score(value=0.8, **changes):
    return replace(Score(value, 0.68, 0.89, 60, 0, 0.8, 0.8), **changes)


def run_of(*trials, **changes):
    made = Run(
        id="r1",
        name="triage",
        fingerprint="9f2c",
        model="local",
        settings={"temperature": 0},
        sections=[("task", "Route the message.")],
        source="cases.csv",
        started=STARTED,
        duration=31.2,
        repeat=1,
        cases=[t.case for t in trials],
        trials=trials,
        metrics={"accuracy": score()},
        slices={},
        gates=[],
        verdict="pass",
        calls=len(trials),
        cost=0.06,
        warnings=[],
        stopped="",
    )
    return replace(made, **changes)


def everywhere(words):
    """A run with ``words`` in every place that a user's text can reach."""
    return run_of(
        trial(words, words, words, (words,), notes={"accuracy": words}),
        trial(got=words, status="invalid", error=words),
        outage(words, words),
        name=words,
        model=words,
        source=words,
        sections=[(words, words)],
        slices={words: {"accuracy": score()}},
        gates=[GateResult(f"accuracy@{words}", 0.9, score(), "fail")],
        verdict="fail",
        warnings=[words],
        stopped=words,
    )
