"""Patterns among the metrics."""

from __future__ import annotations

from collections import Counter

from promptboard.core.i18n import cut_message, marked, paragraph, tr
from promptboard.core.jsondata import plain
from promptboard.core.text.listing import listed
from promptboard.evals.diagnosis.facts import Facts, Rule
from promptboard.evals.diagnosis.misses import missed_items
from promptboard.evals.metrics.metric import text_of

# A fall since the lock that is worth a look, and one that is too small to count.
_FALL, _STEADY = 0.05, 0.03


def _examples_lack_entities(facts: Facts) -> str | None:
    if not (facts.is_low("keywords") and facts.is_high("steps")):
        return None
    from promptboard.evals.metrics.item_lists import find_item

    # No example could hold what only a case's own input says.
    missed = Counter(
        item
        for trial, _ in facts.replies
        for item in missed_items(facts, "keywords", trial)
        if not find_item(item, text_of(plain(trial.case.inputs)))
    )
    examples = "\n".join(facts.examples.values())
    if not (absent := [each for each, _ in missed.most_common(20) if not find_item(each, examples)]):
        return None
    if examples:
        missing = tr("Replies miss {items}, which are in no example.", items=listed(absent))
    else:
        missing = tr(
            "Replies miss {items}, which are in no example, as the prompt has none.", items=listed(absent)
        )
    return paragraph([_contrast(facts, "keywords", "steps"), missing])


def _format_instruction_fails(facts: Facts) -> str | None:
    content = [each for each in ("keywords", "accuracy", "steps") if facts.value(each) is not None]
    if not (facts.is_low("format") and content and all(map(facts.is_high, content))):
        return None
    notes = Counter(t.notes.get("format") or t.error for t in facts.run.trials if t.scores.get("format") == 0)
    commonest = (
        tr("The commonest fault, {count} times: {note}", count=count, note=cut_message(note, 200))
        for note, count in notes.most_common(1)
    )
    return paragraph([_contrast(facts, "format", content[0]), *commonest])


def _model_changed(facts: Facts) -> str | None:
    run, locked, drift = facts.run, facts.baseline, facts.plan.drift
    if not locked or not drift or not run.drift or (run.drift.value or 0) < _FALL or not run.drift.low:
        return None
    for name in locked.scores.keys() & run.metrics.keys() - {drift.source}:
        rise = (run.metrics[name].value or 0) - locked.scores[name]
        if (rise if run.metrics[name].lower_is_better else -rise) > _STEADY:
            return None
    entry, changes = locked.entry, []
    if entry.model and entry.model != run.model:
        changes.append(tr("The model was {old}, and is {new}.", old=entry.model, new=run.model))
    for name in dict.fromkeys(["temperature", "top_p", *run.settings]):
        if entry.prompt.settings.get(name) != run.settings.get(name):
            old, new = (each.get(name, tr("unset")) for each in (entry.prompt.settings, run.settings))
            changes.append(tr("{name} was {old}, and is {new}.", name=name, old=old, new=new))
    if not changes and entry.fingerprint != run.fingerprint:
        return None
    fall = tr(
        "{name} alone fell, by {fall:.2f} since {day}.",
        name=drift.source.title(),
        fall=run.drift.value,
        day=entry.passed,
    )
    same = tr("The prompt, its settings and the model's name are the same.")
    return paragraph([fall, *(changes or [same])])


def _contrast(facts: Facts, low: str, high: str) -> str:
    return tr(
        "{low} is {a:.2f}, while {high} is {b:.2f}.",
        low=low,
        high=high,
        a=facts.value(low),
        b=facts.value(high),
    )


RULES = [
    Rule(
        "examples-lack-entities",
        _examples_lack_entities,
        marked("Replies miss keywords that no example shows."),
        marked("Add examples whose answers name them, or list them in a section."),
        "compare",
        "keywords",
    ),
    Rule(
        "format-instruction",
        _format_instruction_fails,
        marked("The content scores well, but the format doesn't."),
        marked("Give the format a section of its own with one exact example, or make it the return type."),
        "prune",
        "format",
    ),
    Rule(
        "model-changed",
        _model_changed,
        marked("Replies have moved away from the references since the lock."),
        marked(
            "Restore the setting, or pin a dated model in case the provider changed it. "
            "If the new wording is fine, lock again."
        ),
        "models",
        "similarity",
    ),
]
