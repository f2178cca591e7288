"""What the answers with a low score most often got wrong."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from promptboard.core.i18n import cut_message, marked, paragraph, split_message, tr
from promptboard.core.jsondata import as_text
from promptboard.evals.diagnosis.facts import Facts, ids
from promptboard.evals.metrics.builtin import traits_of
from promptboard.evals.metrics.item_lists import aliases_of
from promptboard.evals.results import Finding, Trial

# For the metrics that have items: what a miss is, and what to try.
_ITEMS = {
    "keywords": (
        marked('"{item}" is scored as missing in {count} of {total} replies ({cases}).'),
        marked("Ask for it by name in the prompt, and check that the model is given this information."),
    ),
    "steps": (
        marked('"{item}" is scored as not done in {count} of {total} replies ({cases}).'),
        marked("Number the steps in a section of their own, and add an example that takes them all."),
    ),
    "forbidden": (
        marked('"{item}" is scored as found in {count} of {total} replies ({cases}).'),
        marked("Say in the prompt what to write in its place."),
    ),
}
_OTHER = (
    marked("The commonest fault, in {count} of {total} replies ({cases}): {item}"),
    marked("Read these cases, and add an instruction or an example for what they share."),
)
_SHOWN = 3


def missed_items(facts: Facts, metric: str, trial: Trial) -> list[str]:
    """The items that cost the trial its score. The reply isn't searched, as a judge may have scored it."""
    score, items = trial.scores.get(metric), facts.asked(metric, trial)
    if score is None or score == 1:
        return []
    if score == 0 and (metric != "forbidden" or len(items) == 1):
        return items
    # A note starts with the items that failed. A judge's reasons may name the others after them.
    note = trial.notes.get(metric, "")
    named = sorted((at, each) for each in items if (at := _place_in_note(each, note)) is not None)
    count = len(named) if metric == "forbidden" else round((1 - score) * len(items))
    return [each for _, each in named[:count]]


def _place_in_note(item: str, note: str) -> int | None:
    forms = "|".join(map(re.escape, aliases_of(item)))
    match = re.search(rf"(?:[:,] |[：，、])(?:{forms})(?=[,;.，；、。（\n]| \(|$)", note)
    return match.start() if match else None


def _faults(facts: Facts, metric: str, trial: Trial) -> list[str]:
    if metric in _ITEMS and (items := missed_items(facts, metric, trial)):
        return [aliases_of(each)[0] for each in items]
    if metric in _ITEMS or trial.scores[metric] == float(not facts.run.metrics[metric].lower_is_better):
        return []
    if note := trial.notes.get(metric):
        # A built-in metric joins its problems in this way.
        return split_message(note, "; ") if metric in ("format", "tools") else [note]
    if metric == "accuracy":
        expected, output = (as_text(each).strip()[:60] for each in (trial.case.expected, trial.output))
        return [tr('"{output}" where "{expected}" was expected.', output=output, expected=expected)]
    return []


def commonest_misses(facts: Facts, others: Sequence[Finding]) -> Iterator[Finding]:
    """One for each low metric, unless another finding names the same thing."""
    said = " ".join(each.evidence for each in others).casefold()
    for metric in facts.run.dimensions["accuracy"]:
        # The level of a metric with drift means little.
        if metric in facts.run.advisory or traits_of(metric).drift or not facts.is_low(metric):
            continue
        if metric == "format" and any(each.rule == "format-instruction" for each in others):
            continue
        scored = [each for each in facts.sample if each.scores.get(metric) is not None]
        faults: dict[str, list[Trial]] = defaultdict(list)
        for trial in scored:
            # An invalid reply has the worst score on every metric, whatever it says.
            found = (
                _faults(facts, metric, trial)
                if trial.status == "ok"
                else [trial.error] * (metric not in _ITEMS)
            )
            for fault in dict.fromkeys(filter(None, found)):
                faults[fault].append(trial)
        ranked = sorted(faults.items(), key=lambda each: -len(each[1]))[:_SHOWN]
        if metric not in _ITEMS:
            ranked = [
                each
                for each in ranked[:1]
                if len({trial.case.hash for trial in each[1]}) > 1 or len(facts.run.cases) == 1
            ]
        tied = [item for item, trials in ranked if len(trials) == len(ranked[0][1])]
        if not ranked or any(f'"{item.casefold()}"' in said for item in tied):
            continue
        template, fix = _ITEMS.get(metric, _OTHER)
        yield Finding(
            "commonest-miss",
            tr("{metric} scores {value:.2f}.", metric=metric, value=facts.value(metric)),
            paragraph(
                tr(
                    template,
                    item=cut_message(item, 200),
                    count=len(trials),
                    total=len(scored),
                    cases=ids(trials),
                )
                for item, trials in ranked
            ),
            tr(fix),
            facts.command("compare", metric),
        )
