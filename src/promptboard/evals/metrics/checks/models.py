"""The models that the checks ``similar`` and ``classifier`` use."""

from __future__ import annotations

import runpy
from functools import lru_cache

from promptboard.core.i18n import tr
from promptboard.errors import ConfigError
from promptboard.evals.metrics.checks.parse import CodeRef, OutputCheck
from promptboard.evals.metrics.metric import Builtin, Metric
from promptboard.evals.metrics.similarity import similarity
from promptboard.models.local.encoders import TextClassifier, load_once
from promptboard.models.model import Model


def similarity_of(check: OutputCheck) -> Metric:
    if isinstance(check.model, CodeRef):
        return similarity(_model_in(check.model, check.model.path.read_bytes()))
    return similarity(check.model)


@lru_cache(maxsize=16)
def _model_in(code: CodeRef, source: bytes) -> Model:
    """``source`` makes a file that has changed run again."""
    try:
        found = runpy.run_path(str(code.path))[code.name]
    except Exception as error:
        raise ConfigError(
            tr("The model {name} can't be loaded: {error!r}", name=code.written, error=error)
        ) from error
    if not isinstance(found, Model):
        raise ConfigError(tr("{name} is not a pb.Model.", name=code.written))
    return found


def classifier_of(check: OutputCheck) -> TextClassifier:
    classifier = load_once(TextClassifier, str(check.model))
    if check.value not in classifier.labels:
        raise ConfigError(
            tr(
                'The model "{name}" has no label "{label}". Its labels are: {labels}.',
                name=check.model,
                label=check.value,
                labels=", ".join(classifier.labels),
            )
        )
    return classifier


def load_model(check: OutputCheck) -> None:
    """Raises a ``ConfigError`` if the check has a model that can't be used."""
    if check.kind == "classifier":
        classifier_of(check)
    elif check.kind == "similar" and isinstance(metric := similarity_of(check), Builtin) and metric.prepare:
        metric.prepare()
