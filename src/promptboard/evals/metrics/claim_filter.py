"""Which clauses state a fact, and which are courtesies or requests, by a classifier on embeddings."""

from __future__ import annotations

import re
from pathlib import Path

from promptboard.core.extras import require
from promptboard.core.text.numbers import numbers
from promptboard.core.text.words import clauses
from promptboard.models.local.encoders import Embedder, load_once

# A claim that is left out is never checked, so a clause near the boundary counts as one.
_LEAST_MARGIN = -0.15
# Examples are clauses, and a longer text says too much to be only a courtesy.
_MAX_CHARACTERS = 120


class ClaimFilter:
    """A support vector machine, fitted on ``claim_examples.txt`` when it is made. All of it blocks."""

    def __init__(self, embedder: str) -> None:
        self._embedder = load_once(Embedder, embedder)
        lines = Path(__file__).with_name("claim_examples.txt").read_text("utf-8").splitlines()
        examples = {
            text.strip(): line[0] == "+" for line in lines if line[0] in "+-" for text in line[1:].split("|")
        }
        self._model = require("sklearn.svm", "semantic").SVC(C=3, gamma=1)
        self._model.fit(self._embedder.unit_vectors(list(examples)), list(examples.values()))

    def claim_in(self, sentence: str) -> str:
        """The sentence from its first clause that states something to its last. Empty if there is none."""
        parts = clauses(sentence)
        texts = [re.sub(r"^\W+|\W+$", "", each) if len(each) <= _MAX_CHARACTERS else each for each in parts]
        margins = self._model.decision_function(self._embedder.unit_vectors(texts))
        stating = [
            index
            for index, (text, margin) in enumerate(zip(texts, margins, strict=True))
            if margin > _LEAST_MARGIN or len(text) > _MAX_CHARACTERS or has_number(text)
        ]
        return "".join(parts[stating[0] : stating[-1] + 1]).strip(" ,，;；") if stating else ""


def has_number(text: str) -> bool:
    """A number or an id is always checked, however politely it is given."""
    # "One" and 一 are in many courtesies.
    return bool(re.search(r"\d", text)) or any(each.value > 1 for each in numbers(text))
