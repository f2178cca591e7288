"""Assertions that a model grades, and the models that grade them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from promptboard.core.i18n import tr
from promptboard.importers.promptfoo.cases import Data, SourceCase
from promptboard.importers.promptfoo.findings import ImportLog, NotCarried
from promptboard.importers.promptfoo.keys import key_reader
from promptboard.importers.promptfoo.providers import connection_of, embedder_of, secrets_in

# Where a suite names none, promptfoo grades with OpenAI too, but with a model that is being shut down.
DEFAULT_JUDGE = "openai:gpt-5.4"
# This one is promptfoo's own, so that a threshold keeps its meaning.
_DEFAULT_EMBEDDER = "openai:text-embedding-3-large"
_FACTUALITY = (
    "The answer does not disagree with this expert answer on any fact. It may say less or more, and its "
    "style does not matter. The expert answer: {}"
)
RUBRICS = {
    "llm-rubric": "{}",
    "model-graded-closedqa": "{}",
    "factuality": _FACTUALITY,
    "model-graded-factuality": _FACTUALITY,
}
_EMBEDDER = re.compile(
    r"(?:(?P<service>openai|ollama):embeddings?|(?:huggingface|hf):(?:sentence-similarity|feature-extraction))"
    r":(?P<name>.+)"
)
_EMBEDDERS = "embedders.py"
_CLASSIFIER = re.compile(r"(?:huggingface|hf):text-classification:(.+)")
_G_EVAL_THRESHOLD = 0.7
_EMBEDS = re.compile(r"embed|^voyage:|sentence-similarity|feature-extraction")


@dataclass
class Graders:
    """A run has one ``judge``: that of the first assertion that needs one."""

    folder: Path
    log: ImportLog
    judge: str = ""
    _embedders: dict[str, str] = field(default_factory=dict)

    def files(self) -> dict[str, str]:
        lines = [f"{name} = {model}\n" for model, name in self._embedders.items()]
        return (
            {
                _EMBEDDERS: "".join(
                    ["import os\nimport sys\n\nimport promptboard as pb\n\n\n", key_reader(), "\n\n", *lines]
                )
            }
            if lines
            else {}
        )

    def g_eval(self, criteria: list[str], assertion: Data, case: SourceCase) -> Data:
        rubrics = [self.rubric("llm-rubric", each, assertion, case)["rubric"] for each in criteria]
        self.log.note(tr("For g-eval, the judge gives each criterion 1, 0.5 or 0, and not one of 11 scores."))
        return {"rubric": rubrics, "with_prompt": True, "threshold": _G_EVAL_THRESHOLD}

    def classifier(self, label: str, assertion: Data, case: SourceCase) -> Data:
        options = _provider(assertion, case, "classification")
        if not (found := _CLASSIFIER.fullmatch(str(options.get("id")))) or options.get("config"):
            raise NotCarried(tr("Only a text-classification model on the Hugging Face hub is supported."))
        self.log.note(tr("{name} runs on this machine, and needs promptboard[semantic].", name=found[1]))
        least = assertion.get("threshold")
        return {"classifier": label, "model": found[1], "threshold": 1 if least is None else least}

    def refuse_own_prompt(self, kind: str, assertion: Data, case: SourceCase) -> None:
        has_own_scores = "factuality" in kind and case.options.get("factuality")
        if assertion.get("rubricPrompt") or case.options.get("rubricPrompt") or has_own_scores:
            raise NotCarried(tr("It has its own grading prompt or scores. Write it as a metric of your own."))

    def rubric(self, kind: str, text: str, assertion: Data, case: SourceCase) -> Data:
        options, judge = _provider(assertion, case, "text"), DEFAULT_JUDGE
        if options and not _EMBEDS.search(str(options.get("id"))):
            connection = connection_of(options, self.folder, self.log, case.place)
            if connection.url or connection.service.sdk:
                raise NotCarried(tr("Its grader has an address of its own, which --judge can't name."))
            if options.get("config"):
                self.log.note(tr("The grader's settings are not used: the judge runs with its defaults."))
            judge = connection.model
        else:
            self.log.note(tr("Where the suite names no grader, the judge is {judge}.", judge=judge))
        self.judge = self.judge or judge
        if judge != self.judge:
            raise NotCarried(tr("A run has one judge, and this suite's is {judge}.", judge=self.judge))
        self.log.note(
            tr("Rubrics are graded with promptboard's prompt, not promptfoo's, so a verdict may differ.")
        )
        return {"rubric": RUBRICS[kind].format(text.strip())}

    def similar(self, value: Any, assertion: Data, case: SourceCase) -> Data:
        options, model = _provider(assertion, case, "embedding"), _DEFAULT_EMBEDDER
        self.log.secrets.update(secrets_in(options))
        written = str(options.get("id", ""))
        if (found := _EMBEDDER.fullmatch(written)) and not options.get("config"):
            model = ":".join(filter(None, found.groups()))
        elif own := embedder_of(options):
            code = f"pb.Model({own.model!r}, base_url={own.url!r}, api_key=_key_in({own.key!r}))"
            model = f"{_EMBEDDERS}:{self._embedders.setdefault(code, f'embedder_{len(self._embedders) + 1}')}"
            self.log.note(tr("{model} reads its key from {variable}.", model=own.id, variable=own.key))
        elif _EMBEDS.search(written) or (written and not re.match("(openai|anthropic|openrouter):", written)):
            raise NotCarried(tr("Its embedding provider has no counterpart here."))
        return {"similar": value if isinstance(value, list) else [value], "model": model}


def _provider(assertion: Data, case: SourceCase, use: str) -> Data:
    given = assertion.get("provider") or case.options.get("provider")
    if isinstance(given, dict) and "id" not in given:
        if given.keys() - {"text", "embedding", "classification", "moderation"}:
            raise NotCarried(tr("Its provider has no id."))
        given = given.get(use)
    return given if isinstance(given, dict) else {"id": given} if given else {}
