"""Does a score fall off a cliff between two temperatures?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random
from statistics import fmean
from typing import Any

from promptboard.errors import ConfigError
from promptboard.evals.suite import Suite
from promptboard.models.model import ModelChoice
from promptboard.models.providers.hosted import left_out_warning
from promptboard.monitoring.audit_results import Step, Sweep
from promptboard.monitoring.drift import MOST_MISSING, Paired, Watch
from promptboard.monitoring.passes import Asker, narrowed, scores_in, trouble_in
from promptboard.runtime.target import Target

TEMPERATURES = (1.0, 0.7, 0.5, 0.3)
CLIFF = 0.1
MOST_CLUSTERS = 100
# Each of the three steps can go either way.
_ALPHA = 0.05 / 6


def swept(suite: Suite, watch: Watch, asker: Asker, model: ModelChoice | None) -> Sweep:
    if not (prompt := suite._prepared.target.prompt):
        return Sweep("Not swept, as a function has no temperature to set.")
    clusters = Random(0).sample(watch.clusters, min(MOST_CLUSTERS, len(watch.clusters)))
    if scorers := [each for each in suite._prepared.scorers if each.name == watch.metric]:
        # Repeats, variants and other metrics' judges would only cost.
        alone: dict[str, Any] = {
            "scorers": scorers,
            "digests": {},
            "across": [],
            "gates": [],
            "perturb": None,
        }
        suite = narrowed(suite, watch.locked, **alone)
        vars(suite)["repeat"] = 1
    steps, scores = [], {}
    for temperature in TEMPERATURES:
        tuned = narrowed(suite, watch.locked, target=Target(prompt.replace(temperature=temperature)))
        found, problem = _scores(tuned, watch.metric, clusters, asker, model)
        steps.append(Step(temperature, None, problem))
        if not problem:
            scores[temperature] = found
            mean = fmean(map(fmean, found.values()))
            steps[-1] = replace(steps[-1], score=1 - mean if watch.lower_is_better else mean)
    cliffs = []
    for high, low in pairwise(scores):
        before = {case: fmean(asks) for case, asks in scores[high].items()}
        gap = Paired(before, scores[low], clusters).effect(_ALPHA)
        if abs(gap.value) >= CLIFF - 1e-9 and not gap.low <= 0 <= gap.high:
            cliffs.append((abs(gap.value), (high, low) if gap.value > 0 else (low, high)))
    if cliffs:
        size, (worse, better) = max(cliffs)
        note = f"A cliff: {watch.name} is {size:.2f} worse at {worse} than at {better}."
        return Sweep(f"{note} Try temperature={better}.", steps, (worse, better))
    problem = next((each.problem for each in steps if each.problem), "")
    if len(scores) < 2:
        return Sweep(f"Not swept. {problem}", steps)
    return Sweep(f"No cliff is shown in {watch.name}, on {len(clusters)} cases. {problem}".strip(), steps)


def _scores(
    suite: Suite, metric: str, clusters: Sequence[Sequence[str]], asker: Asker, model: ModelChoice | None
) -> tuple[Mapping[str, Sequence[float]], str]:
    """The scores by case, or why there are too few. One case goes first, in case the setting is refused."""
    rest = {case for cluster in clusters[1:] for case in cluster}
    try:
        runs = [asker.run(narrowed(suite, clusters[0]), model)]
        if "temperature" in (refusal := runs[0].trials[0].error).lower() and runs[0].errors:
            return {}, f"The model rejects the temperature: {refusal}"
        if (ignored := left_out_warning(runs[0].model, "temperature")) in runs[0].warnings:
            return {}, f"The model rejects the temperature: {ignored}"
        runs += [asker.run(narrowed(suite, rest), model)] if rest else []
    except ConfigError as error:
        return {}, str(error)
    scores = scores_in(suite, *runs)[metric]
    if len(scores) < (1 - MOST_MISSING) * len(rest.union(clusters[0])):
        return {}, trouble_in(runs[-1], metric) or "Too many cases got no score."
    return scores, ""
