"""Which kinds of variant, and which words, are shown to break the answer.

A group is the variants of one kind, or those of one kind that lost one word: all of them, those with one
replacement, or those with one expected value. Only variants whose original passed count, and each cluster of
cases counts once. A group is shown to break if both of these hold:

- It breaks more often than chance explains: Fisher's test against the other variants of the same cases,
  corrected for the number of groups. A noisy model breaks those too.
- It breaks more often than the gate allows: the 95% interval of its pass rate is wholly below the gate.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix
from statistics import fmean
from typing import NamedTuple

from promptboard.core.jsondata import plain
from promptboard.datasets.perturbations import SURFACE_KINDS
from promptboard.datasets.perturbations.terms import (
    key_of,
    keys_in,
    lost_words,
    parts_of,
    places_of,
    possible_words,
    terms,
)
from promptboard.evals.adaptability import VariantResult
from promptboard.evals.metrics.metric import text_of
from promptboard.evals.results import Break, Trial
from promptboard.stats.exact import binomial_tail, fisher_tail, tests_that_count

ALPHA = 0.05
# If a kind breaks these cases this often while the word is kept, the word is not the cause.
_BREAKS_ANYWAY = 2 / 3
# Other rules lose a word only in passing, as `units` loses "days".
_NAME_NO_WORD = SURFACE_KINDS - {"aimed_typo", "typos"}
_EXCERPT = 60


class _Count(NamedTuple):
    broke: int
    total: int


@dataclass(frozen=True, eq=False)
class _Variant:
    kind: str
    cluster: str
    broke: bool
    lost: frozenset[str]
    original: str
    text: str
    replacement: str
    expected: str
    trial: Trial


@dataclass(frozen=True)
class _Group:
    kind: str
    word: str | None
    members: Sequence[_Variant]
    replacement: str | None = None
    expected: str | None = None

    @property
    def count(self) -> _Count:
        by_cluster = defaultdict(list)
        for each in self.members:
            by_cluster[each.cluster].append(each.broke)
        return _Count(int(sum(map(fmean, by_cluster.values())) + 1e-9), len(by_cluster))


class Findings(NamedTuple):
    """Every variant without one of the ``suspects`` broke, but in too few cases to show it."""

    breaks: tuple[Break, ...] = ()
    suspects: tuple[str, ...] = ()


def find_breaks(
    results: Sequence[VariantResult], threshold: float, prompt: str, listed: Iterable[str]
) -> Findings:
    """``threshold`` is the gate. Of words that overlap, the prompt's and the ``listed`` ones are named."""
    results = [each for each in results if each.metric == "robustness" and each.original]
    entries = set(map(key_of, listed))
    variants = _variants(results, keys_in(prompt), entries)
    lost = {word for each in variants for word in each.lost}
    own = (lost & entries) | (lost - lost_words(lost, prompt))
    breaks = _shown(_groups(variants), _BreakTest(results, variants, threshold), own)
    return Findings(tuple(_with_particle(each, prompt) for each in breaks), _suspects(variants, breaks, own))


def _with_particle(found: Break, prompt: str) -> Break:
    """A prompt that always writes "log in" needs that, and not "log"."""
    if not found.word or not found.word.isascii():
        return found
    phrases = set(
        re.findall(rf"\b{re.escape(found.word)}\b(?: (?:in|out|up|off|down|back)\b)?", prompt.lower())
    )
    return replace(found, word=phrases.pop()) if len(phrases) == 1 else found


def _shown(groups: Sequence[_Group], test: _BreakTest, own: set[str]) -> tuple[Break, ...]:
    """The words first, and then the kinds that no word explains."""
    level = ALPHA / tests_that_count(map(test.smallest_p_value, groups), ALPHA)
    shown = [each for each in groups if test.p_value(each) <= level]
    shown.sort(key=lambda each: _strongest_first(each, own))
    found: list[Break] = []
    explained: set[_Variant] = set()
    named: set[str | None] = set()
    for group in shown:
        if group.word and group.word in named:
            explained.update(group.members)
            continue
        # Words that were lost together with a named word, and its kind, must break without it too.
        rest = replace(group, members=[each for each in group.members if each not in explained])
        if test.p_value(rest) <= level and (not group.word or test.singles_out(group, shown)):
            found.append(_break_of(group))
            named.add(group.word)
            explained.update(group.members)
    return tuple(found) or tuple(_break_of(_Group(each.kind, None, each.members)) for each in shown[:1])


def _suspects(variants: Sequence[_Variant], breaks: Sequence[Break], own: set[str]) -> tuple[str, ...]:
    by_word, by_cluster = defaultdict(list), defaultdict(list)
    for each in variants:
        by_cluster[each.cluster].append(each)
        for word in each.lost:
            by_word[word].append(each)
    named = {key_of(each.word) for each in breaks if each.word}
    explained = {each for word in named for each in by_word.get(word, ())}
    found = []
    for group in sorted(
        (_Group("", *each) for each in by_word.items()), key=lambda e: _strongest_first(e, own)
    ):
        members = group.members
        if not all(each.broke for each in members) or explained.issuperset(members):
            continue
        siblings = (each for at in {each.cluster for each in members} for each in by_cluster[at])
        others = [each.broke for each in siblings if group.word not in each.lost]
        if (len(members) > 1 or group.word in own) and fmean(others or [0]) < 1 - _BREAKS_ANYWAY:
            found.append(_as_written(group) or "")
            explained.update(members)
    return tuple(found)


def _break_of(group: _Group) -> Break:
    example = min((each for each in group.members if each.broke), key=lambda e: (len(e.text), e.text))
    answer = example.trial.reply if example.trial.status == "invalid" else example.trial.output
    before, after = _changed_parts(example, group.word) if group.word else (example.original, example.text)
    expected = group.expected and _excerpt(group.expected)
    shown = map(_excerpt, (before, after, text_of(plain(answer))))
    return Break(group.kind, _as_written(group), *group.count, group.replacement, expected, *shown)


def _changed_parts(variant: _Variant, word: str) -> tuple[str, str]:
    """From the first word that differs to the last."""
    old, new = variant.original, variant.text
    start = len(commonprefix([old, new]))  # noqa: RUF071
    end = len(old) - len(commonprefix([old[start:][::-1], new[start:][::-1]]))  # noqa: RUF071
    lost = variant.lost - {each.key for each in possible_words(old)} | {word}
    touched = [each for each in terms(old, wide=True) if each.key in lost]
    start, end = min([start, *(e.start for e in touched)]), max([end, *(e.end for e in touched)])
    return old[start:end], new[start : len(new) - (len(old) - end)]


def _excerpt(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _EXCERPT else f"{text[: _EXCERPT - 1]}…"


def _as_written(group: _Group) -> str | None:
    """The word as the cases have it, unless they have several forms of it."""
    if not (word := group.word):
        return None
    forms = set()
    for text in {each.original for each in group.members if each.broke}:
        places = [(t.start, t.end) for t in terms(text, wide=True) if t.key == word] or places_of(word, text)
        forms |= {text[start:end].lower() for start, end in places}
    return forms.pop() if len(forms) == 1 else word


def _strongest_first(group: _Group, own: set[str]) -> tuple[object, ...]:
    (broke, total), word = group.count, group.word or ""
    is_part = group.replacement is not None or group.expected is not None
    return not word, total - 2 * broke, is_part, word not in own, -len(word), word, group.kind


def _variants(results: Sequence[VariantResult], in_prompt: set[str], entries: set[str]) -> list[_Variant]:
    counted = [each for each in results if each.original_passed and each.passed is not None]
    edits = [_edited_texts(each.original, each.trial) for each in counted if each.original]
    originals = {before for before, _ in edits}
    words = {key for text in originals for key in keys_in(text)}
    known = {*words, *in_prompt, *entries, *(part for key in words for part in parts_of(key))}
    keys = {text: keys_in(text, known, wide=True) for text in originals}
    phrases = entries - lost_words(entries, "\n".join(originals))
    for text in originals if phrases else ():
        keys[text] |= phrases - lost_words(phrases, text)
    found = []
    for each, (before, after) in zip(counted, edits, strict=True):
        lost = frozenset(() if each.kind in _NAME_NO_WORD else lost_words(keys[before], after))
        new = _new_words(before, after) if lost and each.kind not in SURFACE_KINDS else ""
        case = each.trial.case
        expected = text_of(plain(case.expected))
        found.append(
            _Variant(each.kind, case.cluster, each.broke, lost, before, after, new, expected, each.trial)
        )
    return found


def _new_words(before: str, after: str) -> str:
    pairs = set(possible_words(after))  # Their characters are terms too.
    found = [each for each in terms(after, wide=True) if each not in pairs]
    new = lost_words((each.key for each in found), before)
    words = dict.fromkeys(after[each.start : each.end].lower() for each in found if each.key in new)
    return _excerpt((" " if "".join(words).isascii() else "").join(words))


def _edited_texts(original: Trial, variant: Trial) -> tuple[str, str]:
    old, new = original.case.inputs, variant.case.inputs
    names = [name for name in {**old, **new} if old.get(name) != new.get(name)]
    before, after = ("\n".join(text_of(plain(each.get(name, ""))) for name in names) for each in (old, new))
    return before, after


def _groups(variants: Iterable[_Variant]) -> list[_Group]:
    members = defaultdict(list)
    for each in variants:
        for word in (None, *each.lost):
            members[each.kind, word].append(each)
    groups = [_Group(kind, word, own) for (kind, word), own in members.items()]
    return [*groups, *(part for each in groups if each.word for part in _parts(each))]


def _parts(group: _Group) -> list[_Group]:
    by_replacement, by_expected = defaultdict(list), defaultdict(list)
    for each in group.members:
        by_replacement[each.replacement].append(each)
        by_expected[each.expected].append(each)
    parts = [replace(group, members=own, replacement=new) for new, own in by_replacement.items() if new]
    parts += [replace(group, members=own, expected=value) for value, own in by_expected.items()]
    return [each for each in parts if 1 < len(each.members) < len(group.members)]


class _BreakTest:
    def __init__(
        self, results: Sequence[VariantResult], variants: Sequence[_Variant], threshold: float
    ) -> None:
        self._allowed = 1 - threshold
        self._by_cluster: dict[str, list[_Variant]] = defaultdict(list)
        for variant in variants:
            self._by_cluster[variant.cluster].append(variant)
        self._totals = Counter(each.kind for each in variants)
        self._broken = Counter(each.kind for each in variants if each.broke)
        originals = {id(each.original): each.original_passed for each in results}
        self._originals = _Count(list(originals.values()).count(False), len(originals))

    def p_value(self, group: _Group) -> float:
        """1 if it may break no more often than the gate allows."""
        return self._p_value(group, group.count)

    def smallest_p_value(self, group: _Group) -> float:
        total = group.count.total
        return self._p_value(group, _Count(total, total), at_best=True)

    def _p_value(self, group: _Group, own: _Count, at_best: bool = False) -> float:
        if own.broke <= own.total * self._allowed or binomial_tail(*own, self._allowed) > ALPHA / 2:
            return 1.0
        others = self._others(group)
        control = _Count(sum(each.broke for each in others), len(others))
        if control.total < 2 * own.total:
            # Noise fails originals at least as often as it breaks variants, so they make up the numbers.
            control = _Count(control.broke + self._originals.broke, control.total + self._originals.total)
        return fisher_tail(*own, 0 if at_best else control.broke, control.total)

    def _others(self, group: _Group) -> list[_Variant]:
        """The variants of the same cases that kept the word, or are of another kind."""
        siblings = (each for at in {each.cluster for each in group.members} for each in self._by_cluster[at])
        if group.word:
            return [each for each in siblings if group.word not in each.lost]
        return [each for each in siblings if each.kind != group.kind]

    def singles_out(self, group: _Group, shown: Sequence[_Group]) -> bool:
        """Whether the word is the cause, and not another word or the kind as such."""
        word, members = group.word or "", group.members
        kept = [each.broke for each in self._others(group) if each.kind == group.kind]
        if kept and fmean(kept) > _BREAKS_ANYWAY:
            return False
        # A longer word and its other parts, as 开发票 and 开发 are to 发票, are no rivals to it.
        wholes = {lost for each in members for lost in each.lost if word in lost}
        # Nor is a word that shares a character with it, as 货运费 does with 退货 in 退货运费.
        wholes |= {
            e
            for each in members
            for e in each.lost
            if not e.isascii() and e[0] == word[-1] and word + e[1:] in each.original
        }
        alone = [
            each for each in members if all(any(lost in whole for whole in wholes) for lost in each.lost)
        ]
        if 2 * len(alone) > len(members):
            return True
        rivals = (each for each in shown if each.word and each.word not in word and word not in each.word)
        broken = {each for each in members if each.broke}
        if any(broken.issubset(each.members) and len(each.members) <= len(members) for each in rivals):
            return False
        rest = _Count(self._broken[group.kind] - len(broken), self._totals[group.kind] - len(members))
        return fisher_tail(*group.count, *rest) <= ALPHA / 2
