"""Hallucination's default detector: whether each claim follows from the source, by an entailment model."""

from __future__ import annotations

from collections.abc import Callable, Iterator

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
_CUTS, _USUAL_CUT = {MULTILINGUAL_NLI: 0.25}, 0.5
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
    supported = _support_test(name, source)
    claim_filter = None if load_failure(ClaimFilter, EMBEDDER) else load_once(ClaimFilter, EMBEDDER)
    found: list[bool | None] = []
    for sentence in sentences:
        claim = claim_filter.claim_in(sentence) if claim_filter else sentence
        # The source says nothing of a greeting, so a model often finds no support for a sentence with one.
        found.append(supported(sentence) or (claim != sentence and supported(claim)) if claim else None)
    return found


def _support_test(name: str, source: str) -> Callable[[str], bool]:
    model, cut = load_detector(name)
    premises = chunks(source, model.PREMISE_TOKENS, model.size, overlap=True)
    chunks_with: dict[str, list[int]] = {}
    for index, premise in enumerate(premises):
        for word in set(words(premise)) - STOPWORDS:
            chunks_with.setdefault(word, []).append(index)

    def follows(claim: str) -> bool:
        # A word that few chunks hold says most about where to look.
        shared = [0.0] * len(premises)
        for word in dict.fromkeys(words(claim)):
            for index in chunks_with.get(word, ()):
                shared[index] += 1 / len(chunks_with[word])
        likeliest = sorted(range(len(premises)), key=lambda index: -shared[index])[:_CANDIDATES]
        return any(model.chances(premises[index], claim).follows > cut for index in likeliest)

    return lambda claim: all(map(follows, chunks(claim, model.CLAIM_TOKENS, model.size)))
