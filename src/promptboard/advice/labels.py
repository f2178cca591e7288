"""What the labels in a file mean."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from promptboard.errors import CasesError
from promptboard.prompts.contracts.spelling import fold_text, read_bool, read_number

_GOOD = "good pass passed ok correct right faithful supported consistent human 好 通过 合格 忠实 人工 人类"
_BAD = (
    "bad fail failed incorrect wrong unfaithful unsupported inconsistent hallucinated model ai "
    "差 坏 不通过 不合格 不忠实 幻觉 模型"
)
_WORDS = dict.fromkeys(_GOOD.split(), True) | dict.fromkeys(_BAD.split(), False)


@dataclass(frozen=True)
class Scale:
    """``merits`` has a number for each label as written: the higher, the better. Unless ``graded``, it is
    1 or 0. ``assumed`` says that the labels themselves, such as 1 and 0, don't tell which end is good.
    """

    merits: dict[str, float]
    graded: bool
    assumed: bool

    @property
    def best(self) -> str:
        return max(self.merits, key=self.merits.__getitem__)

    @property
    def worst(self) -> str:
        return min(self.merits, key=self.merits.__getitem__)


def scale_of(file: str, places: Mapping[str, str], good: str | None) -> Scale:
    """``places`` maps each label to the first row that has it. ``good`` is the best label, if it is named."""
    numbers = {label: float(number) for label in places if (number := read_number(label)) is not None}
    words = {label: _WORDS.get(fold_text(label), read_bool(label)) for label in places}
    listed = ", ".join(f'"{label[:30]}"' for label in sorted(places)[:8])
    if len(numbers) == len(places):
        merits = numbers
        if good is not None:
            named, low, high = read_number(good), min(numbers.values()), max(numbers.values())
            if named is None or low < float(named) < high:
                raise CasesError(f"{file}: --good takes the best end of the scale, {low:g} or {high:g}.")
            merits = {label: -each if float(named) <= low else each for label, each in numbers.items()}
    elif len(set(numbers.values())) > 2:
        odd = next(label for label in places if label not in numbers)
        raise CasesError(
            f'{file}, {places[odd]}: the label "{odd[:30]}" is not a number, as the others are. '
            "Correct it, or leave the cell empty."
        )
    elif None not in words.values():
        wanted = True if good is None else _WORDS.get(fold_text(good), read_bool(good))
        if wanted is None:
            raise CasesError(f'{file} has no label "{good}". Its labels: {listed}.')
        merits = {label: float(word == wanted) for label, word in words.items()}
    elif good is None:
        odd = next(label for label, word in words.items() if word is None)
        raise CasesError(
            f'{file}, {places[odd]}: is the label "{odd[:30]}" good or bad? Write good or bad, or name the '
            f"good one with --good LABEL. Its labels: {listed}."
        )
    else:
        merits = {label: float(fold_text(label) == fold_text(good)) for label in places}
        if not any(merits.values()):
            raise CasesError(f'{file} has no label "{good}". Its labels: {listed}.')
    if len(levels := set(merits.values())) < 2:
        raise CasesError(f"{file}: every label means the same ({listed}). Add both good and bad outputs.")
    if len(levels) == 2:
        merits = {label: float(merit == max(levels)) for label, merit in merits.items()}
    return Scale(
        merits, len(levels) > 2, good is None and not any(fold_text(each) in _WORDS for each in places)
    )
