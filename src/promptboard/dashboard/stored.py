"""A run from what the store keeps of it, and two runs held against each other."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from promptboard.core.messages import Usage
from promptboard.datasets.case import WHOLE, Case
from promptboard.evals.results import Run, Trial
from promptboard.experiments.changes import Change
from promptboard.experiments.experiment import effect_of
from promptboard.experiments.results import Effect, Flip
from promptboard.experiments.snapshot import diff_of
from promptboard.stats.paired import Differences

_run = TypeAdapter(Run)
_PLACE = re.compile(r"(row|line|case) \d+")


@dataclass(frozen=True)
class Paired:
    """One metric on the cases that both runs scored."""

    metric: str
    effect: Effect
    broken: list[Flip]
    fixed: list[Flip]


def run_from(summary: Mapping[str, Any], rows: list[dict[str, Any]]) -> Run:
    run = _run.validate_python({**summary, "cases": [], "trials": [], "stopped": summary["stopped"] or ""})
    trials = [_trial(row) for row in rows if not row.get("variant")]
    vars(run).update(
        trials=trials,
        cases=[each.case for each in trials if each.repeat == 1],
        variants=[_trial(row) for row in rows if row.get("variant")],
        usage=Usage(**summary["usage"]),
    )
    return run


def _trial(row: dict[str, Any]) -> Trial:
    answers = {} if row["expected"] is None else {WHOLE: row["expected"]}
    # An id such as "row 7" moves when a row is added above, so a case is known by what it holds.
    asked = repr(sorted(row["inputs"].items()))
    cluster = asked if _PLACE.fullmatch(row["id"]) else row["id"]
    content = f"{asked} {row['expected']!r} {row['columns']!r}"
    return Trial(
        Case(row["id"], row["inputs"], answers, row["columns"], tuple(row["tags"]), "", cluster, content),
        *(row["repeat"], row["status"], row["output"], row["reply"], row["error"], row["scores"]),
        row["notes"],
        Usage(row["input_tokens"], row["output_tokens"]),
        *(row["cost"], row["latency"], None),
    )


def paired(a: Run, b: Run, metric: str) -> Paired:
    sign = -1 if b.metrics[metric].lower_is_better else 1

    def score(trial: Trial) -> float:
        return sign * (trial.scores[metric] or 0)

    before, after = _by_case(a, metric), _by_case(b, metric)
    clusters, flips = defaultdict(list), []
    for case in filter(before.__contains__, after):
        old, new = before[case], after[case]
        gap = sum(map(score, new)) / len(new) - sum(map(score, old)) / len(old)
        clusters[new[0].case.cluster].append(gap)
        if abs(gap) > 1e-9:
            first, second = (min, max) if gap > 0 else (max, min)
            flips.append((gap, Flip(first(old, key=score), second(new, key=score))))
    flips.sort(key=lambda pair: -abs(pair[0]))
    # Both runs are whole, so next to none of the chance of error goes to early looks.
    gaps = Differences((sum(each) / len(each) for each in clusters.values()), final=True, early=1e-9)
    broken, fixed = ([flip for gap, flip in flips if gap * way > 0] for way in (-1, 1))
    return Paired(metric, effect_of(gaps), broken, fixed)


def _by_case(run: Run, metric: str) -> dict[str, list[Trial]]:
    found = defaultdict(list)
    for trial in run.trials:
        if trial.scores.get(metric) is not None:
            found[trial.case.hash].append(trial)
    return found


def changes_of(before: Mapping[str, str], after: Mapping[str, str], kind: Any = "section") -> list[Change]:
    """Between texts by name."""
    changes = []
    for name in dict.fromkeys([*after, *before]):
        if before.get(name) != after.get(name):
            old, new = (each.get(name, "").splitlines() for each in (before, after))
            how: Any = "added" if name not in before else "removed" if name not in after else "edited"
            changes.append(Change(name, kind, how, diff_of(old, new)))
    kept = [[name for name in one if name in other] for one, other in ((before, after), (after, before))]
    if kind == "section" and kept[0] != kept[1]:
        changes.append(Change("order", kind, "changed", [f"-{', '.join(kept[0])}", f"+{', '.join(kept[1])}"]))
    return changes


def setting_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Change]:
    old, new = ({k: json.dumps(v, ensure_ascii=False) for k, v in each.items()} for each in (before, after))
    return changes_of(old, new, "setting")
