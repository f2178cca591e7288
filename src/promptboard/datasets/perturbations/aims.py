"""The words that a prompt is most likely to depend on: those its cases share with it or with each other."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from promptboard.core.jsondata import digest
from promptboard.datasets.perturbations.editing import EditableText
from promptboard.datasets.perturbations.synonyms import swaps
from promptboard.datasets.perturbations.terms import key_of, keys_in, parts_of, places_of, possible_words

# Enough cases to show that a word breaks the answer, even for a noisy model. More would only cost.
CASES_PER_WORD = 10
# Perhaps only the cases with one expected value need the word, so the commonest values get their own.
_CASES_PER_VALUE, _MAX_VALUES = 6, 5
# Fewer cases can't show it at the recommended gate, so such words come last.
_TELLING = 4
_MIN_WORDS, _CASES_PER_EXTRA_WORD = 30, 2


@dataclass(frozen=True)
class AimedWords:
    """By text, the ``keys`` of the words to vary in it, and the ``listed`` words to try every synonym of.

    The rest are words that would have been aimed at: ``over_limit``, or ``repeated`` by the right answers.
    """

    prompt: str = ""
    keys: Mapping[str, Sequence[str]] = field(default_factory=dict)
    listed: Mapping[str, Sequence[str]] = field(default_factory=dict)
    over_limit: Sequence[str] = ()
    repeated: Sequence[str] = ()


def aimed_words(inputs: Iterable[tuple[EditableText, str]], prompt: str, seed: int) -> AimedWords:
    """Each input comes with its case's expected value. Their order doesn't matter."""
    ordered = sorted(inputs, key=lambda each: (digest([seed, each[0].value]), each[1], each[0].answer))
    texts = {text.value: text for text, _ in ordered}
    values = {text.value: expected for text, expected in ordered}
    entries = set(map(key_of, ordered[0][0].synonyms)) if ordered else set()
    plain = {key for text in texts for key in keys_in(text)}
    # No one typo or synonym changes both halves of 收货地址.
    known = {*plain, *keys_in(prompt), *entries, *(e for key in plain if len(key) > 3 for e in parts_of(key))}
    in_prompt = keys_in(prompt, known, wide=True)
    in_prompt |= {key for key in plain if not key.isascii() and any(places_of(key, prompt))}
    possible = Counter(key for text in texts for key in {each.key for each in possible_words(text)})
    wanted = in_prompt | {key for key, count in possible.items() if count >= _TELLING}
    holders: dict[str, list[str]] = defaultdict(list)
    repeaters: dict[str, list[str]] = defaultdict(list)
    listed: dict[str, list[str]] = defaultdict(list)
    for value, text in texts.items():
        kept = {part for each in text.repeated_terms for part in (each.key, *keys_in(each.key, known))}
        for key in keys_in(value, known) | (keys_in(value, wide=True) & wanted):
            (repeaters if key in kept else holders)[key].append(value)
        for word in swaps(text):
            listed[word].append(value)

    def matters(key: str, found: Sequence[str]) -> bool:
        return len(found) >= _TELLING or key in in_prompt

    shared = [key for key, found in holders.items() if len(found) > 1 or key in in_prompt]
    shared.sort(key=lambda key: (len(holders[key]) < _TELLING, key not in in_prompt, -len(holders[key]), key))
    limit = max(_MIN_WORDS, len(texts) // _CASES_PER_EXTRA_WORD)
    return AimedWords(
        prompt,
        _by_text({key: holders[key] for key in shared[:limit]}, values),
        _by_text(listed, values),
        [key for key in shared[limit:] if matters(key, holders[key]) and key not in entries],
        sorted(key for key, found in repeaters.items() if matters(key, found) and key not in holders),
    )


def _by_text(holders: Mapping[str, Sequence[str]], values: Mapping[str, str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for key, texts in holders.items():
        for text in _sample(texts, values):
            found[text].append(key)
    return dict(found)


def _sample(texts: Sequence[str], values: Mapping[str, str]) -> list[str]:
    by_value = defaultdict(list)
    for text in texts:
        by_value[values[text]].append(text)
    commonest = sorted(by_value.values(), key=len, reverse=True)[:_MAX_VALUES]
    chosen = [text for own in commonest if len(own) >= _TELLING for text in own[:_CASES_PER_VALUE]]
    return list(dict.fromkeys([*chosen, *texts]))[: max(CASES_PER_WORD, len(chosen))]
