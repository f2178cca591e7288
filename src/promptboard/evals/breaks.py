"""Which kinds of variant, and which words, are shown to break the answer.

A group is the variants of one kind, or those of one kind that lost one word. Only variants whose original
passed count, and each cluster of cases counts once. A group is shown to break if both of these hold:

- It breaks more often than chance explains: Fisher's test against the other variants of the same cases,
  corrected for the number of groups. A noisy model breaks those too.
- It breaks more often than the gate allows: the 95% interval of its pass rate is wholly below the gate.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from promptboard.core.jsondata import plain
from promptboard.datasets.perturbations.terms import keys_in, lost_words, terms
from promptboard.evals.adaptability import VariantResult
from promptboard.evals.metrics.metric import text_of
from promptboard.evals.results import Break, Trial
from promptboard.stats.exact import binomial_tail, fisher_tail, tests_that_count

ALPHA = 0.05
# If a kind breaks these cases this often while the word is kept, the word is not the cause.
_BREAKS_ANYWAY = 2 / 3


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


@dataclass(frozen=True)
class _Group:
    kind: str
    word: str | None
    members: Sequence[_Variant]

    @property
    def count(self) -> _Count:
        by_cluster = defaultdict(list)
        for each in self.members:
            by_cluster[each.cluster].append(each.broke)
        return _Count(int(sum(map(fmean, by_cluster.values())) + 1e-9), len(by_cluster))


def shown_breaks(results: Sequence[VariantResult], threshold: float) -> tuple[Break, ...]:
    """The words first, and then the kinds that no word explains. ``threshold`` is the gate."""
    results = [each for each in results if each.metric == "robustness" and each.original]
    if not any(each.broke for each in results):
        return ()
    variants = _variants(results)
    groups, test = _groups(variants), _BreakTest(results, variants, threshold)
    level = ALPHA / tests_that_count(map(test.smallest_p_value, groups), ALPHA)
    shown = sorted((each for each in groups if test.p_value(each) <= level), key=_strongest_first)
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
            found.append(Break(group.kind, _as_written(group), *group.count))
            named.add(group.word)
            explained.update(group.members)
    return tuple(found) or tuple(Break(each.kind, None, *each.count) for each in shown[:1])


def _as_written(group: _Group) -> str | None:
    """The word as the cases have it, unless they have several forms of it."""
    texts = {each.original for each in group.members if each.broke} if group.word else ()
    forms = {text[t.start : t.end].lower() for text in texts for t in terms(text) if t.key == group.word}
    return forms.pop() if len(forms) == 1 else group.word


def _strongest_first(group: _Group) -> tuple[object, ...]:
    broke, total = group.count
    return group.word is None, total - 2 * broke, -len(group.word or ""), group.word, group.kind


def _variants(results: Sequence[VariantResult]) -> list[_Variant]:
    counted = [each for each in results if each.original_passed and each.passed is not None]
    edits = [_edited_texts(each.original, each.trial) for each in counted if each.original]
    originals = {before for before, _ in edits}
    known = {key for text in originals for key in keys_in(text)}
    keys = {text: keys_in(text, known) for text in originals}
    return [
        _Variant(
            each.kind, each.trial.case.cluster, each.broke, frozenset(lost_words(keys[before], after)), before
        )
        for each, (before, after) in zip(counted, edits, strict=True)
    ]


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
    return [_Group(kind, word, own) for (kind, word), own in members.items()]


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
        # A word inside a longer one, as 发票 is in 开发票, is no rival to it.
        alone = [each for each in members if all(word in lost or lost in word for lost in each.lost)]
        if 2 * len(alone) > len(members):
            return True
        rivals = (each for each in shown if each.word and each.word not in word and word not in each.word)
        broken = {each for each in members if each.broke}
        if any(broken.issubset(each.members) and len(each.members) <= len(members) for each in rivals):
            return False
        rest = _Count(self._broken[group.kind] - len(broken), self._totals[group.kind] - len(members))
        return fisher_tail(*group.count, *rest) <= ALPHA / 2
