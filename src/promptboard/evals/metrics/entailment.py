"""Hallucination's default detector: whether each claim follows from the source, by an entailment model."""

from __future__ import annotations

from collections.abc import Iterator

from promptboard.core.i18n import tr
from promptboard.core.text.chunks import chunks
from promptboard.core.text.words import STOPWORDS, words
from promptboard.evals.metrics.claim_filter import ClaimFilter
from promptboard.evals.metrics.similarity import DEFAULT_MODEL as EMBEDDER
from promptboard.models.local.encoders import (
    MULTILINGUAL_NLI,
    EntailmentModel,
    load_failure,
    load_once,
)

ENGLISH = "facebook/bart-large-mnli"
# A machine with no connection may hold only this one, which 0.1.0 used.
SECOND_MULTILINGUAL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
# The least probability of entailment. This one was chosen on the development half of OCNLI.
_CUTS, _USUAL_CUT = {MULTILINGUAL_NLI: 0.35}, 0.5
_SURE = 0.95
# A sentence is compared with this many chunks at most, so that time grows with the reply alone.
_CANDIDATES = 8


def load_detector(name: str) -> tuple[EntailmentModel, float]:
    """The model and its cut."""
    if (
        name == MULTILINGUAL_NLI
        and load_failure(EntailmentModel, name)
        and not load_failure(EntailmentModel, SECOND_MULTILINGUAL)
    ):
        name = SECOND_MULTILINGUAL
    return load_once(EntailmentModel, name), _CUTS.get(name, _USUAL_CUT)


def prepare(names: set[str]) -> None:
    for name in sorted(names):
        if load_failure(EntailmentModel, name, retry=True):
            load_detector(name)
    if names:
        load_failure(ClaimFilter, EMBEDDER, retry=True)


def caveats(names: set[str]) -> Iterator[str]:
    if MULTILINGUAL_NLI in names and (reason := load_failure(EntailmentModel, MULTILINGUAL_NLI)):
        yield tr("hallucination uses {name} for Chinese. {reason}", name=SECOND_MULTILINGUAL, reason=reason)
    if names and (reason := load_failure(ClaimFilter, EMBEDDER)):
        yield tr("hallucination checks all but the commonest courtesies as claims. {reason}", reason=reason)


def verdicts_by_entailment(name: str, source: str, sentences: list[str]) -> list[bool | None]:
    """Whether each sentence is supported. None for one that makes no claim."""
    premises = _Premises(name, source)
    claim_filter = None if load_failure(ClaimFilter, EMBEDDER) else load_once(ClaimFilter, EMBEDDER)
    found: list[bool | None] = []
    for sentence in sentences:
        if claim := claim_filter.claim_in(sentence) if claim_filter else sentence:
            # The source says nothing of a greeting, so a sentence with one often finds no support.
            found.append(premises.support(sentence) or (claim != sentence and premises.support(claim)))
        else:
            found.append(False if premises.contradict(sentence) else None)
    return found


class _Premises:
    """The source, in chunks that the model can read."""

    def __init__(self, name: str, source: str) -> None:
        self._model, self._cut = load_detector(name)
        self._chunks = chunks(source, self._model.PREMISE_TOKENS, self._model.size, overlap=True)
        self._chunks_with: dict[str, list[int]] = {}
        for index, chunk in enumerate(self._chunks):
            for word in set(words(chunk)) - STOPWORDS:
                self._chunks_with.setdefault(word, []).append(index)

    def support(self, claim: str) -> bool:
        return all(
            any(self._model.chances(chunk, part).follows > self._cut for chunk in self._likeliest(part))
            for part in self._parts(claim)
        )

    def contradict(self, sentence: str) -> bool:
        """What looks like a courtesy is a claim after all if it denies the source in the source's words."""
        return any(
            self._model.chances(self._likeliest(part)[0], part).contradicts > _SURE
            for part in self._parts(sentence)
            if not self._chunks_with.keys().isdisjoint(words(part))
        )

    def _parts(self, sentence: str) -> list[str]:
        return chunks(sentence, self._model.CLAIM_TOKENS, self._model.size)

    def _likeliest(self, claim: str) -> list[str]:
        """A word that few chunks hold says most about where to look."""
        shared = [0.0] * len(self._chunks)
        for word in dict.fromkeys(words(claim)):
            for index in self._chunks_with.get(word, ()):
                shared[index] += 1 / len(self._chunks_with[word])
        ranked = sorted(range(len(self._chunks)), key=lambda index: -shared[index])
        return [self._chunks[index] for index in ranked[:_CANDIDATES]]
