"""From the variants that broke to the words that the prompt depends on."""

from __future__ import annotations

from collections import defaultdict
from statistics import fmean

from promptboard.core.i18n import marked, paragraph, tr
from promptboard.core.jsondata import plain
from promptboard.core.text.listing import listed
from promptboard.core.text.words import STOPWORDS, words
from promptboard.datasets.case import metric_for
from promptboard.evals.diagnosis.facts import Facts, Rule
from promptboard.evals.metrics.metric import text_of
from promptboard.evals.results import Trial

_HIGH_BASELINE = 0.8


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


RULES = [
    Rule(
        "one-wording",
        _depends_on_wording,
        marked("The prompt depends on one wording."),
        marked("Describe what the words mean, and add examples that say it in other ways."),
        "variants",
    ),
]
