"""``sentiment``: the output's tone is the one asked for, by a classifier's or the judge's grades."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from statistics import fmean
from typing import Any

from promptboard.core.i18n import marked, tr
from promptboard.core.text.chunks import chunks
from promptboard.core.text.courtesies import without_greeting
from promptboard.core.text.words import sentences
from promptboard.datasets.case import Case
from promptboard.errors import ConfigError
from promptboard.evals.metrics.item_lists import as_definition_error
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput, cell
from promptboard.evals.metrics.questions import TONE_HYPOTHESES
from promptboard.evals.metrics.rulings import judged_tone
from promptboard.evals.metrics.tone_demand import ToneDemand, parse_demand
from promptboard.evals.metrics.tone_words import tone_by_words
from promptboard.models.local.encoders import MULTILINGUAL_NLI, EntailmentModel, load_failure, load_once
from promptboard.models.providers.clients import in_thread

# The classifier leans to the positive, so the neutral band is not centred. It was set on development rows.
_NEGATIVE_BELOW, _POSITIVE_ABOVE = 0.45, 0.65
# In a longer piece, the classifier goes mostly by how it opens.
_CHUNK_TOKENS = 64
_MAX_SENTENCES = 200
_READS_AS = {
    "positive": marked("reads as positive ({evidence})"),
    "neutral": marked("reads as neutral ({evidence})"),
    "negative": marked("reads as negative ({evidence})"),
}
_SHARE_IS = {
    "positive": marked("{count} of {total} sentences are positive"),
    "neutral": marked("{count} of {total} sentences are neutral"),
    "negative": marked("{count} of {total} sentences are negative"),
}


def sentiment(tone: str = "", model: str | os.PathLike[str] | None = None) -> Metric:
    """1 if the tone is positive, neutral or negative, as asked here or in the column ``sentiment``.

    ``"positive > 75%, first > 0.8"`` asks that over 75% of the sentences are positive, and that the first is
    graded above 0.8. ``model`` is an entailment model, by name or folder, which grades the tone.
    """
    with as_definition_error("sentiment"):
        shared = parse_demand(tone)
    name = os.fspath(model or MULTILINGUAL_NLI)
    demands: set[ToneDemand] = set()

    def asks(case: Case) -> ToneDemand | None:
        if demand := parse_demand(cell(case, "sentiment")) or shared:
            demands.add(demand)
        return demand

    def prepare() -> None:
        reason = load_failure(EntailmentModel, name, retry=True)
        if reason and (model or any(each.share or each.first for each in demands)):
            raise ConfigError(
                tr("Grading tone needs a classifier, or --by-meaning with a judge. {reason}", reason=reason)
            )

    def caveats() -> Iterator[str]:
        if reason := load_failure(EntailmentModel, name):
            yield tr(
                "sentiment fell back on a short word list, which misreads much real text, so don't rely on "
                "its score. Use the classifier, or --by-meaning with a judge. {reason}",
                reason=reason,
            )

    async def score(output: Any, case: Case, outcome: TrialOutput) -> tuple[bool | None, str]:
        demand = asks(case)
        assert demand
        if load_failure(EntailmentModel, name):
            read, words = tone_by_words(outcome.text)
            return (True, "") if read == demand.tone else (False, tr(_READS_AS[read], evidence=words))
        grade = partial(_classified_tone, name)
        return await _score(
            demand, outcome.text, lambda text: in_thread(partial(grade, text)), tr("classifier")
        )

    async def score_by_meaning(output: Any, case: Case, outcome: TrialOutput) -> tuple[bool | None, str]:
        demand = asks(case)
        assert demand
        return await _score(demand, outcome.text, judged_tone, tr("judge"))

    # A bare tone is what users' locks hold.
    settings = shared and (shared if shared.share or shared.first else shared.tone)
    return Builtin(
        score,
        name="sentiment",
        asks=asks,
        columns=("sentiment",),
        settings={"tone": settings, "model": name} if model else settings,
        prepare=prepare,
        caveats=caveats,
        by_meaning=score_by_meaning,
    )


async def _score(
    demand: ToneDemand, text: str, grade_of: Callable[[str], Awaitable[float]], grader: str
) -> tuple[bool | None, str]:
    """A grade runs from 0, very negative, to 1, very positive."""
    # A greeting opens warm and cold replies alike, and a classifier takes it for warmth.
    text = without_greeting(text.strip())
    if not (parts := sentences(text) or text.split()[:1]):
        return False, tr("the output is empty")
    if len(parts) > _MAX_SENTENCES:
        return None, tr("tone is graded for at most {limit} sentences", limit=_MAX_SENTENCES)
    if demand.share:
        count = [_tone_of(await grade_of(each)) for each in parts].count(demand.tone)
        passes = demand.share.admits(count / len(parts))
        note = tr(
            "{share} ({grader})",
            share=tr(_SHARE_IS[demand.tone], count=count, total=len(parts)),
            grader=grader,
        )
    else:
        grade = await grade_of(text)
        passes = _tone_of(grade) == demand.tone
        note = tr(_READS_AS[_tone_of(grade)], evidence=f"{grader}: {grade:.2f}")
    if demand.first:
        grade = await grade_of(parts[0])
        strength = grade if demand.tone == "positive" else 1 - grade
        passes &= demand.first.admits(strength)
        note = tr("{note}; the first sentence scores {strength:.2f}", note=note, strength=strength)
    return passes, note


def _tone_of(grade: float) -> str:
    return "positive" if grade > _POSITIVE_ABOVE else "negative" if grade < _NEGATIVE_BELOW else "neutral"


def _classified_tone(name: str, text: str) -> float:
    """Zero-shot: how far the text entails that its tone is positive, less how far it entails the opposite."""
    model = load_once(EntailmentModel, name)
    pieces, grades = chunks(text, _CHUNK_TOKENS, model.size), []
    for piece in pieces:
        positive, negative = (model.chances(piece, each) for each in TONE_HYPOTHESES)
        grades.append((1 + positive.follows - max(negative.follows, positive.contradicts)) / 2)
    # Pieces with no tone don't weaken the tone of the others.
    return fmean(
        grades, [len(piece) * (abs(grade - 0.5) + 0.01) for piece, grade in zip(pieces, grades, strict=True)]
    )
