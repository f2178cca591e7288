"""Which perturbations to make."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.core.paths import beside, calling_folder
from promptboard.datasets.case import ANSWER_CHANGING_KINDS
from promptboard.datasets.perturbations import detail, quantities, statements, surface, synonyms, typos
from promptboard.datasets.perturbations.editing import Rewrite
from promptboard.errors import UsageError
from promptboard.models.model import Model, ModelChoice, chain_of

WRITTEN_KINDS = ("reword", "paraphrase", "audience", "range")
# None for a kind that needs more than the text: the chat's history, the shared words, a model or the
# case's columns.
KINDS: Mapping[str, Rewrite | None] = {
    "synonyms": synonyms.synonyms,
    "numbers": quantities.numbers,
    "units": quantities.units,
    "statement": statements.statement,
    "added_detail": detail.added_detail,
    "removed_detail": detail.removed_detail,
    "split": None,
    "aimed_typo": None,
    "typos": typos.typos,
    "case": surface.letter_case,
    "punctuation": surface.punctuation,
    "width": surface.width,
    **dict.fromkeys(WRITTEN_KINDS),
    **dict.fromkeys(ANSWER_CHANGING_KINDS),
}
# They keep the words that carry the meaning, or only misspell them.
SURFACE_KINDS = frozenset(KINDS) - {"synonyms", *WRITTEN_KINDS, *ANSWER_CHANGING_KINDS}


@dataclass(frozen=True)
class Perturb:
    """How to vary the cases. With no ``kinds``, all that can run are made.

    ``synonyms`` maps a word to others, or is a table with the columns ``word`` and ``synonyms``, looked for
    beside the calling file and then in the working folder. ``inputs`` names the parameters to vary: by
    default, the free text in the user turn. ``writer`` is the model that rewords the cases. ``paraphraser``
    is its older name, which adds only ``paraphrase`` to given ``kinds`` and has only a judge check its work.
    """

    kinds: Sequence[str] = ()
    seed: int = 0
    synonyms: str | os.PathLike[str] | Mapping[str, Sequence[str]] | None = None
    inputs: Sequence[str] = ()
    paraphraser: ModelChoice | None = None
    writer: ModelChoice | None = None
    _words: Mapping[str, Sequence[str]] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name, example in (("kinds", "typos"), ("inputs", "message")):
            given = getattr(self, name)
            if not isinstance(given, list | tuple) or not all(isinstance(each, str) for each in given):
                raise UsageError(
                    tr(
                        'Perturb takes {name} as a list of names, as in {name}=["{example}"].',
                        name=name,
                        example=example,
                    )
                )
        kinds = [each.strip().lower().replace("-", "_") for each in self.kinds]
        if unknown := [each for each in kinds if each not in KINDS]:
            raise UsageError(
                tr(
                    'No kind of perturbation is called "{unknown}". Use: {names}.',
                    unknown=unknown[0],
                    names=comma_list(KINDS),
                )
            )
        if type(self.seed) is not int:
            raise UsageError(tr("The seed must be a whole number, not {seed!r}.", seed=self.seed))
        if self.writer is not None and self.paraphraser is not None:
            raise UsageError(tr("--paraphraser is the older name of --writer. Give only one of them."))
        written = [each for each in kinds if each in WRITTEN_KINDS]
        if not writer_of(self) and written:
            raise UsageError(
                tr(
                    'The kind "{kind}" needs a model. Name it with --writer or writer= (--paraphraser is '
                    "the older name).",
                    kind=written[0],
                )
            )
        if kinds and self.paraphraser is not None:
            kinds.append("paraphrase")
        elif kinds and self.writer is not None and not written:
            kinds += WRITTEN_KINDS
        source: Any = self.synonyms
        if isinstance(source, str | os.PathLike):
            source = beside(calling_folder(2), source).absolute()
        elif not isinstance(source, Mapping | None):
            raise UsageError(tr('Perturb takes synonyms as a file, or as {{"refund": ["money back"]}}.'))
        object.__setattr__(self, "kinds", tuple(each for each in KINDS if each in kinds))
        object.__setattr__(self, "inputs", tuple(dict.fromkeys(self.inputs)))
        object.__setattr__(self, "synonyms", source)
        object.__setattr__(self, "_words", synonyms.word_list(source or {}))


def writer_of(perturb: Perturb) -> tuple[Model, ...]:
    """The writer under either name, as a chain of at most one model."""
    return chain_of(perturb.paraphraser if perturb.writer is None else perturb.writer)[:1]


def perturb_to_json(perturb: Perturb) -> dict[str, Any]:
    """Everything that decides the variants, as JSON data that ``Perturb(**data)`` takes."""
    data = {
        "kinds": list(perturb.kinds),
        "seed": perturb.seed,
        "synonyms": {word: list(others) for word, others in perturb._words.items()},
        "inputs": list(perturb.inputs),
        "paraphraser": next((model.name for model in chain_of(perturb.paraphraser)), None),
    }
    # Locks from before there was a writer have no such key.
    if writers := chain_of(perturb.writer):
        return {**data, "writer": writers[0].name}
    return data
