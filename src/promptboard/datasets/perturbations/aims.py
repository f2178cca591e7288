"""The words that a prompt is most likely to depend on: those its cases share with it or with each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from promptboard.core.jsondata import digest
from promptboard.datasets.perturbations.terms import keys_in

# Enough cases to show that a word breaks the answer, even for a noisy model. More would only cost.
CASES_PER_WORD = 10
# Fewer cases can't show it at the recommended gate, so such words come last.
_TELLING = 4
_MIN_WORDS, _CASES_PER_EXTRA_WORD = 30, 2


def aimed_words(texts: Iterable[str], prompt: str, seed: int) -> Mapping[str, Sequence[str]]:
    """By text, the keys of the words to vary in it. The order of the texts doesn't matter."""
    distinct = sorted(set(texts), key=lambda text: digest([seed, text]))
    known = {key for text in (prompt, *distinct) for key in keys_in(text)}
    in_prompt = keys_in(prompt, known)
    holders: dict[str, list[str]] = defaultdict(list)
    for text in distinct:
        for key in keys_in(text, known):
            holders[key].append(text)
    shared = [key for key, found in holders.items() if len(found) > 1 or key in in_prompt]
    shared.sort(key=lambda key: (len(holders[key]) < _TELLING, key not in in_prompt, -len(holders[key]), key))
    aimed: dict[str, list[str]] = defaultdict(list)
    for key in shared[: max(_MIN_WORDS, len(distinct) // _CASES_PER_EXTRA_WORD)]:
        for text in holders[key][:CASES_PER_WORD]:
            aimed[text].append(key)
    return dict(aimed)
