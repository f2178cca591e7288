"""A result as one web page that needs no other file and no network."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, Environment, PackageLoader, StrictUndefined

from promptboard.evals.results import Run, Trial, shortfall
from promptboard.experiments.results import Blame, Comparison, Effect, Pruning
from promptboard.reports import outcomes, phrases, text
from promptboard.reports.files import writing
from promptboard.reports.radar import radar_of

MAX_TRIALS = 12_000
MAX_FIELD = 10_000
MAX_TEXT = 20_000_000
MAX_SECTION = 50_000
MAX_SLICES = 50
MAX_ERRORS = 10
MAX_FLIPS = 25
MAX_DIFF = 200
MAX_VARIANTS = 100


@dataclass(frozen=True, slots=True)
class Row:
    """A trial, with its text cut to what a page can hold. ``fields`` pairs labels with text."""

    trial: Trial
    outcome: str
    fields: list[tuple[str, str]]
    raw: str


def write_html(run: Run, path: Path) -> None:
    groups = outcomes.by_outcome(run)
    listed = list(islice(((trial, name) for name in groups for trial in groups[name]), MAX_TRIALS))
    # Long texts give way before any case does.
    for limit in (MAX_FIELD, 2_000, 500, 100):
        rows = [row(*each, limit) for each in listed]
        if sum(len(each.raw) + sum(len(value) for _, value in each.fields) for each in rows) <= MAX_TEXT:
            break
    write_page("run.html", path, **context_of(run, groups), rows=rows, cut=limit if limit < MAX_FIELD else 0)


def context_of(run: Run, groups: dict[str, list[Trial]]) -> dict[str, Any]:
    """What ``run.html`` needs, apart from its list of cases. ``groups`` are the trials by outcome."""
    failed = [each for each in run.variants if outcomes.outcome(run, each) in ("wrong", "partial")]
    # Those that lost more than their originals show what the rewording did.
    before = {each.case.id: shortfall(run, each) for each in run.trials if each.repeat == 1}
    failed.sort(key=lambda each: before.get(each.case.id, 0) - shortfall(run, each))
    return {
        "run": run,
        "counts": {name: len(trials) for name, trials in groups.items() if trials},
        "variants": [row(each, outcomes.outcome(run, each)) for each in islice(failed, MAX_VARIANTS)],
        "tags": sorted({label for trial in run.trials for label in trial.case.labels}),
        "errors": outcomes.by_message(groups["error"]),
        "slices": outcomes.weakest_slices(run),
        "radar": radar_of(run),
        "limits": {"slices": MAX_SLICES, "errors": MAX_ERRORS, "section": MAX_SECTION, "flaky": MAX_FLIPS},
    }


def write_finding(result: Comparison | Blame | Pruning, path: Path) -> None:
    effects = [effect for _, effect in phrases.effects(result)]
    if isinstance(result, Blame):
        effects += [culprit.effect for culprit in result.culprits]
    elif isinstance(result, Pruning):
        effects += [section.effect for section in result.sections]
    reach = reach_of(effects, getattr(result, "margin", 0))
    template = f"{phrases.COMMANDS[type(result)]}.html"
    write_page(template, path, result=result, reach=reach, limits={"flips": MAX_FLIPS, "diff": MAX_DIFF})


def reach_of(effects: Iterable[Effect], margin: float = 0) -> float:
    """One axis for a page, so that its bars can be held against each other."""
    ends = [abs(end) for effect in effects if effect.cases for end in (effect.low, effect.high)]
    return next((each for each in (0.1, 0.25, 0.5) if max([*ends, margin]) < each), 1)


def write_page(template: str, path: Path, **context: Any) -> None:
    """Render a template that extends ``base.html``."""
    with writing(path) as file:
        file.writelines(map(text.visible, _environment().get_template(template).generate(context)))


def row(trial: Trial, outcome: str, limit: int = MAX_FIELD) -> Row:
    case = trial.case
    fields = list(case.inputs.items())
    if case.answers:
        fields.append(("Expected", case.expected))
    fields += case.columns.items()
    got = trial.reply if trial.status == "invalid" else text.spell(trial.output)
    if trial.status in ("ok", "invalid"):
        fields.append(("Got", got))
    if trial.error:
        fields.append(("Invalid reply" if trial.status == "invalid" else "Error", trial.error))
    fields += [(f"Note on {name}", note) for name, note in trial.notes.items() if note]
    clipped = [(label, text.clip(text.spell(value), limit)) for label, value in fields]
    return Row(trial, outcome, clipped, "" if trial.reply == got else text.clip(trial.reply, limit))


@cache
def _environment() -> Environment:
    return environment_of(PackageLoader("promptboard.reports"))


def environment_of(loader: BaseLoader) -> Environment:
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(text=text, outcomes=outcomes, phrases=phrases)
    return environment
