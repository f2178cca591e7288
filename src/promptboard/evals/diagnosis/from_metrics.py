"""From a pattern among the metrics to a cause."""

from __future__ import annotations

from collections import Counter, defaultdict
from statistics import fmean

from promptboard.core.i18n import marked, paragraph, tr
from promptboard.core.jsondata import plain
from promptboard.core.text.listing import listed
from promptboard.core.text.words import STOPWORDS, words
from promptboard.datasets.case import metric_for
from promptboard.evals.diagnosis.facts import Facts, Rule
from promptboard.evals.metrics.metric import text_of
from promptboard.evals.results import Trial

# A fall since the lock that is worth a look, and one that is too small to count.
_FALL, _STEADY = 0.05, 0.03
_HIGH_BASELINE = 0.8


def _examples_lack_entities(facts: Facts) -> str | None:
    if not (facts.is_low("keywords") and facts.is_high("steps")):
        return None
    from promptboard.evals.metrics.keywords import find_item

    missed = Counter(
        k for trial, text in facts.replies for k in facts.asked("keywords", trial) if not find_item(k, text)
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
    content = "keywords" if "keywords" in facts.run.metrics else "accuracy"
    if not (facts.is_low("format") and facts.is_high(content)):
        return None
    notes = Counter(t.notes.get("format") or t.error for t in facts.run.trials if t.scores.get("format") == 0)
    commonest = (
        tr("The commonest fault, {count} times: {note}", count=count, note=note[:200])
        for note, count in notes.most_common(1)
    )
    return paragraph([_contrast(facts, "format", content), *commonest])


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
    same = tr("The prompt and its settings are the same, so the provider may have changed the model.")
    return paragraph([fall, *(changes or [same])])


def _depends_on_wording(facts: Facts) -> str | None:
    verdicts = [facts.thresholds.passes(each) for each in facts.run.trials if each.case.group != "perturbed"]
    known = [each for each in verdicts if each is not None]
    if not facts.is_low("robustness") or not known or fmean(known) < _HIGH_BASELINE:
        return None
    # A word is blamed by how much more often its loss broke an answer than left it right.
    blame: dict[str, float] = defaultdict(float)
    for each in facts.variants:
        if each.original and metric_for(each.trial.case) == "robustness" and (each.broke or each.passed):
            for word in (lost := _words(each.original) - _words(each.trial)):
                blame[word] += (1 if each.broke else -1) / len(lost)
    named = sorted((word for word in blame if blame[word] > 0), key=lambda word: (-blame[word], word))[:5]
    kinds = [kind for kind, each in facts.run.kinds.items() if each.preserving and each.broke]
    scores = tr(
        "{share:.0%} of the originals pass, but robustness is {score:.2f}.",
        share=fmean(known),
        score=facts.value("robustness"),
    )
    lost_words = tr("Answers break when the input loses {words}.", words=listed(named)) if named else ""
    weakest = tr("Weakest: {kinds}.", kinds=listed(kinds[:3], quote="")) if kinds else ""
    return paragraph([scores, lost_words, weakest])


def _words(trial: Trial) -> set[str]:
    return set(words(text_of(plain(trial.case.inputs)))) - STOPWORDS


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
        marked("The examples lack the required entities."),
        marked("Add examples whose answers name them, or list them in a section."),
        "compare",
        "keywords",
    ),
    Rule(
        "format-instruction",
        _format_instruction_fails,
        marked("The content is right, but the format instruction isn't working."),
        marked("Give the format a section of its own with one exact example, or make it the return type."),
        "prune",
        "format",
    ),
    Rule(
        "model-changed",
        _model_changed,
        marked("The model or its sampling changed."),
        marked("Restore the setting or pin a dated model. If the new wording is fine, lock again."),
        "models",
        "similarity",
    ),
    Rule(
        "one-wording",
        _depends_on_wording,
        marked("The prompt depends on one wording."),
        marked("Describe what the words mean, and add examples that say it in other ways."),
        "variants",
    ),
]
