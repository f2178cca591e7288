"""``similarity``: how close the output's meaning is to that of a reference."""

from __future__ import annotations

import json
import os
import re
from functools import partial
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.text.chunks import chunks
from promptboard.core.tokens import estimate_tokens
from promptboard.datasets.case import Case
from promptboard.errors import DefinitionError
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput, cell, text_of
from promptboard.models.embeddings import BATCH, embedding_model, embedding_request
from promptboard.models.local.encoders import Embedder, load_once
from promptboard.models.model import Model, adapter_of
from promptboard.models.providers.clients import in_thread
from promptboard.models.providers.registry import PROVIDERS
from promptboard.runtime.scope import current_scope

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Many served models read 512 tokens, and some servers silently drop the rest.
_ENDPOINT_TOKENS = 400

Embedded = list[tuple[str, list[float]]]


def similarity(model: str | os.PathLike[str] | Model = DEFAULT_MODEL) -> Metric:
    """The cosine, from 0 to 1, between the output and the closest text in the column ``reference``.

    ``model`` is a sentence-transformers model, by name or folder, or an OpenAI-compatible endpoint:
    ``"openai:text-embedding-3-small"`` or a ``pb.Model``.
    """
    if not isinstance(model, str | os.PathLike | Model):
        raise DefinitionError(
            tr("similarity takes a model's name, a folder or a pb.Model, not {model!r}.", model=model)
        )
    if isinstance(model, str) and model.partition(":")[0] in (*PROVIDERS, "local"):
        model = Model(model)
    source = embedding_model(model) if isinstance(model, Model) else os.fspath(model)

    async def score(output: Any, case: Case, outcome: TrialOutput) -> tuple[float, str]:
        text, references = outcome.text.strip(), _references(case)
        if not text:
            return 0.0, tr("the output is empty")
        if text in references:
            return 1.0, ""
        own, *others = map(_pool, await _embed(source, [text, *references]))
        cosines = [float(own @ other) for other in others]
        best = max(cosines)
        note = tr("closest to reference {number}", number=cosines.index(best) + 1) if len(cosines) > 1 else ""
        # The last digits depend on how texts were batched.
        return round(min(max(best, 0.0), 1.0), 5), note

    return Builtin(
        score,
        name="similarity",
        asks=_references,
        columns=("reference",),
        settings={"model": source.name if isinstance(source, Model) else source},
        prepare=source.warm if isinstance(source, Model) else partial(load_once, Embedder, source),
    )


def _references(case: Case) -> list[str]:
    value = cell(case, "reference")
    parts = value if isinstance(value, list | tuple) else re.split("[|｜]", text_of(value))
    return [text for part in parts if (text := text_of(part).strip())]


async def _embed(source: Model | str, texts: list[str]) -> list[Embedded]:
    if isinstance(source, str):
        return await in_thread(lambda: load_once(Embedder, source).embed(texts))
    split = [chunks(text, _ENDPOINT_TOKENS, estimate_tokens) for text in texts]
    distinct = list(dict.fromkeys(piece for pieces in split for piece in pieces))
    backend = harness.connect(source) if (harness := current_scope().harness) else adapter_of(source)
    vectors: dict[str, list[float]] = {}
    for start in range(0, len(distinct), BATCH):
        reply = await backend.complete(embedding_request(batch := distinct[start : start + BATCH]))
        vectors.update(zip(batch, json.loads(reply.text), strict=True))
    return [[(piece, vectors[piece]) for piece in pieces] for pieces in split]


def _pool(text: Embedded) -> Any:
    """One unit vector, in which each chunk counts by its length."""
    import numpy as np

    total = sum(estimate_tokens(piece) * np.divide(vector, np.linalg.norm(vector)) for piece, vector in text)
    return total / np.linalg.norm(total)
