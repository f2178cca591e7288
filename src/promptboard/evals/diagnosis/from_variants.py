"""From the variants that are shown to break to what the prompt depends on."""

from __future__ import annotations

from promptboard.core.i18n import marked, paragraph
from promptboard.evals.adaptability import describe_break, tests_wording
from promptboard.evals.diagnosis.facts import Facts, Rule

_SHOWN = 5


def _depends_on_wording(facts: Facts) -> str:
    found = [each for each in facts.run.breaks if each.word or tests_wording([each.kind])]
    return paragraph([describe_break(each) for each in found[:_SHOWN]])


RULES = [
    Rule(
        "one-wording",
        _depends_on_wording,
        marked("The prompt depends on one wording."),
        marked("Describe what the words mean, and add examples that say it in other ways."),
        "variants",
    ),
]
