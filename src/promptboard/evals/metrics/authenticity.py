"""``authenticity``: does the output read like the user's human samples, or like their model ones?"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from promptboard.core.extras import require
from promptboard.core.i18n import comma_list, marked, tr
from promptboard.core.jsondata import digest
from promptboard.core.paths import beside, calling_folder
from promptboard.core.text.style import fingerprint
from promptboard.core.text.words import words
from promptboard.datasets.readers import Row, column_key, read_table
from promptboard.datasets.readers.table import describe_place
from promptboard.errors import CasesError, ConfigError
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput, text_of
from promptboard.models.providers.clients import in_thread
from promptboard.prompts.contracts.spelling import fold_text

REVIEW_THRESHOLD = 0.6
MAX_CHARACTERS = 5_000_000
_FOLDS = 5
_MIN_WORDS = 5
_HUMAN = dict.fromkeys(["human", "person", "人", "人工", "人类", "真人"], True)
_HUMAN |= dict.fromkeys(["model", "ai", "machine", "llm", "模型", "机器"], False)


class WritingSample(NamedTuple):
    text: str
    human: bool
    document: str


def authenticity(samples: str | os.PathLike[str] | Iterable[Mapping[str, Any]] | None = None) -> Metric:
    """From 0, like the model's samples, to 1, like the human ones. It is advice, and never fails a run.

    ``samples`` is a file or a list of dicts with ``text`` and ``label``, which is human or model. Samples
    that belong together, such as a text and its rewrite, share an ``id``.
    """
    if isinstance(samples, str | os.PathLike):
        samples = beside(calling_folder(), samples)
    known = [] if samples is None else _read_samples(samples)
    classifiers = _HeldOutClassifiers(known)

    async def score(output: Any, outcome: TrialOutput) -> tuple[float | None, str]:
        if len(words(text := outcome.text.strip())) < _MIN_WORDS:
            return None, tr("the output is too short to have a style")
        return await in_thread(lambda: classifiers.for_text(text).score(text))

    return Builtin(
        score,
        name="authenticity",
        settings={"samples": digest([sample[:2] for sample in known])},
        prepare=classifiers.for_text,
        advisory=True,
    )


def _read_samples(source: Path | Iterable[Mapping[str, Any]]) -> list[WritingSample]:
    if isinstance(source, Path):
        name, rows = source.name, read_table(source, known=("text", "output", "label", "id")).rows
    else:
        name = "samples"
        rows = [
            Row(tr("sample {number}", number=number), dict(each) if isinstance(each, Mapping) else {})
            for number, each in enumerate(source, 1)
        ]
    found = set()
    for row in rows:
        cells = {column_key(str(key)): text_of(value).strip() for key, value in row.values.items()}
        text, label = cells.get("text") or cells.get("output"), cells.get("label", "")
        if not text or fold_text(label) not in _HUMAN:
            problem = tr('the label is "{label}"', label=label[:30])
            if not text or not label:
                problem = tr("no label") if text else tr("no text")
            raise CasesError(
                tr(
                    "{name}, {place}: {problem}. "
                    'A sample has a "text", and a "label" that is human or model. Columns found: {names}.',
                    name=name,
                    place=describe_place(row.place),
                    problem=problem,
                    names=comma_list(cells) or tr("none"),
                )
            )
        found.add(WritingSample(text, _HUMAN[fold_text(label)], cells.get("id") or text))
    for label, human in (("human", True), ("model", False)):
        if (count := len({each.document for each in found if each.human is human})) < _FOLDS:
            raise CasesError(
                tr(
                    "{name} has too few separate {label} samples ({count}). "
                    "Add some: {folds} of each kind is the minimum, and 100 is good.",
                    name=name,
                    label=label,
                    count=count,
                    folds=_FOLDS,
                )
            )
    if sum(len(each.text) for each in found) > MAX_CHARACTERS:
        raise CasesError(
            tr(
                "{name} holds more than the limit of {limit:,} characters. Use fewer.",
                name=name,
                limit=MAX_CHARACTERS,
            )
        )
    return sorted(found)


class _HeldOutClassifiers:
    """A classifier memorises its samples, so a sample is scored by one not trained on its document."""

    def __init__(self, samples: Sequence[WritingSample]) -> None:
        self._read_samples, self._lock = samples, threading.Lock()
        self._trained: dict[int | None, _Classifier] = {}
        kinds: dict[str, set[bool]] = {}
        for each in samples:
            kinds.setdefault(each.document, set()).add(each.human)
        # Assigned kind by kind, so that every fold leaves both kinds to learn from.
        order = sorted(kinds, key=lambda document: (sorted(kinds[document]), digest(document)))
        self._folds = {document: index % _FOLDS for index, document in enumerate(order)}
        self._fold_of_text = {each.text: self._folds[each.document] for each in samples}

    def for_text(self, text: str = "") -> _Classifier:
        if not self._read_samples:
            raise ConfigError(
                tr(
                    "authenticity learns from your own samples. Name their file, with the columns text and "
                    "label (human or model): --metric authenticity=samples.csv."
                )
            )
        fold = self._fold_of_text.get(text)
        with self._lock:
            if fold not in self._trained:
                self._trained[fold] = _Classifier(
                    [
                        each
                        for each in self._read_samples
                        if fold not in (self._folds[each.document], self._fold_of_text[each.text])
                    ]
                )
            return self._trained[fold]


class _Classifier:
    """Logistic regression on the fingerprint and on character n-grams, for n from 1 to 4."""

    def __init__(self, samples: Sequence[WritingSample]) -> None:
        import numpy as np

        vectorizer = require("sklearn.feature_extraction.text", "semantic").TfidfVectorizer
        regression = require("sklearn.linear_model", "semantic").LogisticRegression
        texts, human = [each.text for each in samples], np.array([each.human for each in samples])
        self._ngrams = vectorizer(
            analyzer="char", ngram_range=(1, 4), lowercase=False, sublinear_tf=True, min_df=2
        ).fit(texts)
        styles = np.array([list(fingerprint(text).values()) for text in texts])
        self._mean, self._spread = styles.mean(0), np.where(styles.std(0) > 1e-9, styles.std(0), 1)
        self._human, self._model = (self._standardize(styles[each]).mean(0) for each in (human, ~human))
        self._regression = regression(C=100, class_weight="balanced", max_iter=1000)
        self._regression.fit(self._features(texts, styles), human)

    def score(self, text: str) -> tuple[float, str]:
        style = fingerprint(text)
        probability = float(
            self._regression.predict_proba(self._features([text], [list(style.values())]))[0, 1]
        )
        if probability >= REVIEW_THRESHOLD:
            return round(probability, 4), ""
        # A feature is named if the two kinds of sample differ in it, and the text is on the model's side.
        own, gaps = self._standardize(list(style.values())), self._model - self._human
        weights = gaps * (own - (self._model + self._human) / 2)
        features = [
            tr(_comparison(name, gap), feature=tr(name))
            for weight, gap, name in sorted(zip(weights, gaps, style, strict=True), reverse=True)
            if weight > 0 and abs(gap) > 0.2
        ]
        if features:
            note = tr(
                "review it: beside the human samples, it has {features}", features=comma_list(features[:3])
            )
        else:
            note = tr("review it: beside the human samples, it is worded more like the model's")
        return min(round(probability, 4), REVIEW_THRESHOLD - 1e-4), note

    def _standardize(self, styles: Any) -> Any:
        # One extreme count, as in a row of question marks, must not decide alone.
        return ((styles - self._mean) / self._spread).clip(-3, 3)

    def _features(self, texts: Sequence[str], styles: Any) -> Any:
        # The n-gram vector has a length of 1, and the fingerprint gets about a quarter of that.
        style = self._standardize(styles) / (4 * len(self._mean) ** 0.5)
        return require("scipy.sparse", "semantic").hstack([self._ngrams.transform(texts), style], "csr")


def _comparison(feature: str, gap: float) -> str:
    if gap > 0:
        return marked("more {feature}")
    return marked("less {feature}") if feature.startswith("variation") else marked("fewer {feature}")
