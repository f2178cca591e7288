"""What the labels in a file mean."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from promptboard.core.i18n import tr
from promptboard.core.text.scripts import folded
from promptboard.datasets.readers.table import describe_place
from promptboard.errors import CasesError
from promptboard.prompts.contracts.spelling import fold_text, read_bool, read_number

_GOOD = (
    "good pass passed ok correct right faithful supported consistent human "
    "好 通过 合格 忠实 人工 人类 真人 良好 优秀 优 满意 一致 符合 准确 √ ✓"
)
_BAD = (
    "bad fail failed incorrect wrong unfaithful unsupported inconsistent hallucinated model ai "
    "差 坏 幻觉 模型 机器 × ✗"
)
_WORDS = dict.fromkeys(_GOOD.split(), True) | dict.fromkeys(_BAD.split(), False)


@dataclass(frozen=True)
class LabelScale:
    """``qualities`` has a number for each label as written: the higher, the better. Unless ``graded``, it is
    1 or 0. ``assumed`` says that the labels themselves, such as 1 and 0, don't tell which end is good.
    """

    qualities: dict[str, float]
    graded: bool
    assumed: bool

    @property
    def best(self) -> str:
        return max(self.qualities, key=self.qualities.__getitem__)

    @property
    def worst(self) -> str:
        return min(self.qualities, key=self.qualities.__getitem__)


def scale_of(file: str, places: Mapping[str, str], good: str | None) -> LabelScale:
    """``places`` maps each label to the first row that has it. ``good`` is the best label, if it is named."""
    numbers = {label: float(number) for label in places if (number := read_number(label)) is not None}
    words = {label: _is_good(label) for label in places}
    listed = ", ".join(f'"{label[:30]}"' for label in sorted(places)[:8])
    if len(numbers) == len(places):
        qualities = numbers
        if good is not None:
            named, low, high = read_number(good), min(numbers.values()), max(numbers.values())
            if named is None or low < float(named) < high:
                raise CasesError(
                    tr(
                        "{file}: --good takes the best end of the scale, {low:g} or {high:g}.",
                        file=file,
                        low=low,
                        high=high,
                    )
                )
            qualities = {label: -each if float(named) <= low else each for label, each in numbers.items()}
    elif len(set(numbers.values())) > 2:
        unknown = next(label for label in places if label not in numbers)
        raise CasesError(
            tr(
                '{file}, {place}: the label "{unknown}" is not a number, as the others are. '
                "Correct it, or leave the cell empty.",
                file=file,
                place=describe_place(places[unknown]),
                unknown=unknown[:30],
            )
        )
    elif None not in words.values():
        good_word = True if good is None else _is_good(good)
        if good_word is None:
            raise CasesError(
                tr('{file} has no label "{good}". Its labels: {listed}.', file=file, good=good, listed=listed)
            )
        qualities = {label: float(word == good_word) for label, word in words.items()}
    elif good is None:
        unknown = next(label for label, word in words.items() if word is None)
        raise CasesError(
            tr(
                '{file}, {place}: is the label "{unknown}" good or bad? '
                "Write good or bad, or name the good one with --good LABEL. Its labels: {listed}.",
                file=file,
                place=describe_place(places[unknown]),
                unknown=unknown[:30],
                listed=listed,
            )
        )
    else:
        qualities = {label: float(fold_text(label) == fold_text(good)) for label in places}
        if not any(qualities.values()):
            raise CasesError(
                tr('{file} has no label "{good}". Its labels: {listed}.', file=file, good=good, listed=listed)
            )
    if len(levels := set(qualities.values())) < 2:
        raise CasesError(
            tr(
                "{file}: every label means the same ({listed}). Add both good and bad outputs.",
                file=file,
                listed=listed,
            )
        )
    if len(levels) == 2:
        qualities = {label: float(quality == max(levels)) for label, quality in qualities.items()}
    return LabelScale(
        qualities, len(levels) > 2, good is None and not any(_meaning(each) is not None for each in places)
    )


def _meaning(label: str) -> bool | None:
    """Whether a word says good or bad by itself. 不, 未 or 无 before it says the opposite."""
    word = folded(fold_text(label))
    if word[:1] in ("不", "未", "无", "有") and word[1:] in _WORDS:
        return _WORDS[word[1:]] == (word[0] == "有")
    return _WORDS.get(word)


def _is_good(label: str) -> bool | None:
    return read_bool(folded(label)) if (meaning := _meaning(label)) is None else meaning
