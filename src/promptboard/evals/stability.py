"""Stability: whether the same input gets the same answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean, pstdev
from typing import Any

from promptboard.core.jsondata import as_text
from promptboard.core.text.words import words
from promptboard.evals.results import FlakyCase, Stability, Trial
from promptboard.evals.thresholds import Thresholds
from promptboard.prompts.contracts.spelling import fold_text

# A text of more words is prose, which is not expected to repeat exactly.
_SHORT = 8
# A reply is compared with this many of the repeats that follow it, so that time stays linear.
_PEERS = 10

Parts = dict[str, str | Counter[str]]
_INVALID: Parts = {"(invalid)": ""}


def stability_scores(trials: Sequence[Trial], repeat: int) -> dict[int, tuple[float | None, str]]:
    """By position, each trial's agreement with the other repeats of its case."""
    scores: dict[int, tuple[float | None, str]] = dict.fromkeys(range(len(trials)), (None, ""))
    for start in range(0, len(trials), repeat):
        answered = [at for at in range(start, start + repeat) if trials[at].status in ("ok", "invalid")]
        agreements = _agreements([parts_of(trials[at]) for at in answered])
        scores |= {at: (score, "") for at, score in zip(answered, agreements, strict=False)}
    return scores


def stability_of(trials: Sequence[Trial], repeat: int, thresholds: Thresholds) -> Stability:
    flaky: list[FlakyCase] = []
    spreads: dict[str, list[float]] = {}
    for start in range(0, len(trials), repeat):
        repeats = trials[start : start + repeat]
        for name in (name for name in repeats[0].scores if name != "stability"):
            if len(known := [s for each in repeats if (s := each.scores.get(name)) is not None]) > 1:
                spreads.setdefault(name, []).append(pstdev(known) if len(set(known)) > 1 else 0.0)
        answered = [each for each in repeats if each.status in ("ok", "invalid")]
        verdicts = [thresholds.passes(each) for each in answered]
        is_flaky = False in verdicts
        if True not in verdicts:
            # A case that never passes is flaky if its short values differ.
            is_flaky = len(set(map(_short_values, answered))) > 1
        if is_flaky:
            answers = Counter(
                as_text(each.output) if each.status == "ok" else "(invalid)" for each in answered
            )
            flaky.append(
                FlakyCase(
                    repeats[0].case.id, verdicts.count(True), len(answered), dict(answers.most_common(3))
                )
            )
    flaky.sort(key=lambda each: abs(each.passed / each.repeats - 0.5))
    return Stability({name: fmean(each) for name, each in spreads.items()}, flaky)


def _short_values(trial: Trial) -> frozenset[tuple[str, str]]:
    return frozenset((path, value) for path, value in parts_of(trial).items() if isinstance(value, str))


def parts_of(trial: Trial) -> Parts:
    """Each value of the output by its path: a short one as text, and prose as its words."""
    output = [each.output for each in trial.turns] or trial.output
    return dict(_leaves(output, "")) if trial.status == "ok" else _INVALID


def agreement(one: Parts, other: Parts) -> float:
    """Short values must all be equal. Prose agrees by the share of words in common."""
    if _INVALID in (one, other):
        return 0.0
    shares = [1.0]
    for path in one.keys() | other.keys():
        a, b = one.get(path), other.get(path)
        if a is None or b is None or (isinstance(a, str) and isinstance(b, str)):
            shares.append(float(a == b))
        else:
            bags = [Counter(words(each)) if isinstance(each, str) else each for each in (a, b)]
            shares.append(2 * (bags[0] & bags[1]).total() / (bags[0].total() + bags[1].total()))
    return min(shares)


def _agreements(parts: list[Parts]) -> list[float]:
    count = len(parts)
    steps = range(1, min(count, _PEERS + 1))
    return [fmean(agreement(parts[i], parts[(i + s) % count]) for s in steps) for i in range(count) if steps]


def _leaves(data: Any, path: str) -> Iterator[tuple[str, str | Counter[str]]]:
    if data and isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _leaves(value, f"{path}/{key}")
    else:
        found = words(data) if isinstance(data, str) else []
        yield path, Counter(found) if len(found) > _SHORT else fold_text(as_text(data))
