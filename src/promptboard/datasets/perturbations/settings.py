"""Which perturbations to make."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from promptboard.core.paths import beside, calling_folder
from promptboard.datasets.case import CHANGING
from promptboard.datasets.perturbations import detail, quantities, statements, surface, synonyms
from promptboard.datasets.perturbations.kind import Rewrite
from promptboard.errors import UsageError
from promptboard.models.model import ModelChoice, chain_of

# None where a text alone won't do.
KINDS: Mapping[str, Rewrite | None] = {
    "synonyms": synonyms.synonyms,
    "numbers": quantities.numbers,
    "units": quantities.units,
    "statement": statements.statement,
    "added_detail": detail.added_detail,
    "removed_detail": detail.removed_detail,
    "split": None,
    "typos": surface.typos,
    "case": surface.letter_case,
    "punctuation": surface.punctuation,
    "width": surface.width,
    "paraphrase": None,
    **dict.fromkeys(CHANGING),
}


@dataclass(frozen=True)
class Perturb:
    """How to vary the cases. With no ``kinds``, all that can run are made.

    ``synonyms`` maps a word to others, or is a table with the columns ``word`` and ``synonyms``, looked for
    beside the calling file and then in the working folder. ``inputs`` names the parameters to vary: by
    default, the free text in the user turn. ``paraphraser`` is the model that writes paraphrases.
    """

    kinds: Sequence[str] = ()
    seed: int = 0
    synonyms: str | os.PathLike[str] | Mapping[str, Sequence[str]] | None = None
    inputs: Sequence[str] = ()
    paraphraser: ModelChoice | None = None

    def __post_init__(self) -> None:
        for name, example in (("kinds", "typos"), ("inputs", "message")):
            given = getattr(self, name)
            if not isinstance(given, list | tuple) or not all(isinstance(each, str) for each in given):
                raise UsageError(f'Perturb takes {name} as a list of names, as in {name}=["{example}"].')
        kinds = [each.strip().lower().replace("-", "_") for each in self.kinds]
        if unknown := [each for each in kinds if each not in KINDS]:
            raise UsageError(f'No kind of perturbation is called "{unknown[0]}". Use: {", ".join(KINDS)}.')
        if type(self.seed) is not int:
            raise UsageError(f"The seed must be a whole number, not {self.seed!r}.")
        if not chain_of(self.paraphraser) and "paraphrase" in kinds:
            raise UsageError("A paraphrase needs a model. Name it with --paraphraser or paraphraser=.")
        if kinds and self.paraphraser is not None:
            kinds.append("paraphrase")
        source: Any = self.synonyms
        if isinstance(source, str | os.PathLike):
            source = beside(calling_folder(2), source).absolute()
        elif not isinstance(source, Mapping | None):
            raise UsageError('Perturb takes synonyms as a file, or as {"refund": ["money back"]}.')
        vars(self).update(
            kinds=tuple(each for each in KINDS if each in kinds),
            inputs=tuple(dict.fromkeys(self.inputs)),
            synonyms=source,
            _words=synonyms.word_list(source or {}),
        )

    def _identity(self) -> dict[str, Any]:
        """All that decides the variants, as JSON data that ``Perturb(**data)`` takes."""
        return {
            "kinds": list(self.kinds),
            "seed": self.seed,
            "synonyms": {word: list(others) for word, others in vars(self)["_words"].items()},
            "inputs": list(self.inputs),
            "paraphraser": next((model.name for model in chain_of(self.paraphraser)), None),
        }
