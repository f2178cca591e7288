"""A text's whole words, those of them that carry its content, and the terms that no rule may rewrite."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from promptboard.core.text.scripts import folded, simplified
from promptboard.core.text.segments import Segment, is_whole, segments
from promptboard.core.text.words import HAN, STOPWORDS
from promptboard.datasets.perturbations.facts import UNITS, Amount, TextRange

_HAN = re.compile(f"[{HAN}]+")
_ENGLISH_WORD = re.compile(r"(?<![A-Za-z0-9_'’-])[A-Za-z]{3,30}(?![A-Za-z0-9_-]|['’](?!s\b)[a-z])")
# Closed classes: determiners, quantifiers, prepositions, conjunctions, modal verbs and greetings.
_ENGLISH_FUNCTION_WORDS = STOPWORDS | frozenset(
    """all any some each every both either other another such much many more most few less own same one ones
    not yes too very just only also still yet already again ever now then than why whom whose whether because
    while since until unless although though after before over under between through during off out down
    cannot must let get got like anything something everything anyone someone mine myself
    hello hey thanks thank okay""".split()  # noqa: SIM905
)
# Particles, pronouns, prepositions, conjunctions, adverbs and light verbs. jieba's tags miss many of them.
FUNCTION_CHARACTERS = frozenset(
    "的地得了着过吗呢吧啊呀哦嘛啦么我你您他她它们这那哪谁啥几每各某其此该之"
    "在从到对向往把被给跟和与及或而但且为以于由因如若所个些来去上下里中内外前后"
    "就才都也还又再很太更最挺真只已将会能可要想请让是有没不无未非别"
)
_CHINESE_FUNCTION_WORDS = frozenset(
    """请问 你好 您好 谢谢 麻烦 应该 能够 可能
    有没有 是不是 是否 没有 不能 无法 有点""".split()  # noqa: SIM905
)
# jieba's parts of speech: nouns, verbs, adjectives, abbreviations, set phrases, places and times; then names.
_CONTENT_TAGS = ("n", "v", "a", "j", "l", "b", "s", "f", "t", "z")
_NAME_TAGS = ("nr", "ns", "nt")
# A single character with one of these tags ends the noun before it, as 员 does in 快递员.
_SUFFIX_TAGS = ("n", "ng", "k", "zg")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_BRANCH = re.compile(rf"[(（][{HAN}]{{1,16}}店[)）]")
# jieba reads 没收到货 as 没收 (to confiscate) and 到货.
_NEGATED_RESULT = re.compile(f"(?<=没)([{HAN}][到完好])")
# What follows a noun, and seldom a verb of one character.
_NOUN_ENDS = re.compile(rf"[^{HAN}]|[的吗呢]|\Z")
_NOUN_AFTER = re.compile(r" [A-Za-z]+")


class Term(NamedTuple):
    """A content word. ``key`` is the same for all its forms, such as refund, Refunds and refunded."""

    start: int
    end: int
    key: str


@lru_cache(maxsize=16)
def chinese_words(text: str) -> Sequence[Segment]:
    """The dictionary's words in simplified characters, with the compounds that it lacks, such as 快递员."""
    found: list[Segment] = []
    text = simplified(text)
    words = list(_segments(text)) if _HAN.search(text) else []
    for at, each in enumerate(words):
        last = found[-1] if found else None
        starts_noun = at + 1 < len(words) and _is_new_noun(each, words[at + 1], text)
        if last and (
            _is_new_noun(last, each, text)
            or (_is_bound(each) and _takes_suffix(last, each) and not starts_noun)
        ):
            found[-1] = Segment(last.start, each.end, last.text + each.text, last.tag)
        else:
            found.append(each)
    return found


def _segments(text: str) -> Iterator[Segment]:
    at = 0
    for piece in _NEGATED_RESULT.split(text):
        yield from (each._replace(start=each.start + at, end=each.end + at) for each in segments(piece))
        at += len(piece)


def _is_new_noun(first: Segment, second: Segment, text: str) -> bool:
    """An abbreviation such as 价保."""
    is_pair = (first.tag, second.tag) == ("n", "v") and _is_bound(first) and _is_bound(second)
    return is_pair and bool(_NOUN_ENDS.match(text, second.end))


def _is_bound(word: Segment) -> bool:
    return len(word.text) == 1 and bool(_HAN.match(word.text)) and word.text not in FUNCTION_CHARACTERS


def _takes_suffix(word: Segment, suffix: Segment) -> bool:
    if len(word.text) == 1:
        return _is_bound(word) and word.tag.startswith(("n", "v")) and suffix.tag in (*_SUFFIX_TAGS, "y")
    if word.text.endswith(("到", "完", "好")):  # A noun after 收到 is its object.
        return False
    return len(word.text) == 2 and _is_content(word) and suffix.tag in _SUFFIX_TAGS


def _is_content(word: Segment) -> bool:
    return (
        len(word.text) > 1
        and bool(_HAN.fullmatch(word.text))
        and word.tag.startswith(_CONTENT_TAGS)
        and not word.tag.startswith(_NAME_TAGS)
        and word.text not in _CHINESE_FUNCTION_WORDS
        and not FUNCTION_CHARACTERS.issuperset(word.text)
        and "一" not in word.text
    )


def possible_words(text: str) -> list[Term]:
    """Pairs of characters that the segmenter parts: 差评, which it lacks, and the 退货 of 退/货运费."""
    return [
        Term(first.start, second.start + 1, first.text + second.text[0])
        for first, second in pairwise(chinese_words(text))
        if _is_bound(first) and (_is_bound(second) or _may_be_two_words(first.text + second.text))
    ]


def _may_be_two_words(characters: str) -> bool:
    return len(characters) == 4 and parts_of(characters) == [characters[:2], characters[2:]]


def terms(text: str, *, wide: bool = False) -> list[Term]:
    """Its content words. Only ``wide`` ones include names, ``possible_words`` and single characters."""
    found = [
        Term(each.start, each.end, each.text)
        for each in chinese_words(text)
        if _is_content(each) or (wide and (_is_bound(each) or each.tag.startswith(_NAME_TAGS)))
    ]
    found += possible_words(text) if wide else []
    for word in _ENGLISH_WORD.finditer(text):
        in_sentence = re.fullmatch(r"[a-z,] ", text[max(word.start() - 2, 0) : word.start()])
        if (key := _english_key(word[0].lower())) and (wide or not (in_sentence and word[0].istitle())):
            found.append(Term(*word.span(), key))
    return found


@lru_cache(maxsize=65536)
def _english_key(word: str) -> str:
    """Empty for a function word."""
    from lemminflect import getAllLemmas

    entry = getAllLemmas(word)
    lemma: str = (entry.get("VERB") or entry.get("NOUN") or [word])[0]
    if word in _ENGLISH_FUNCTION_WORDS or lemma in _ENGLISH_FUNCTION_WORDS:
        return ""
    # "Left" and "lost" are words of their own to a prompt that looks for them.
    return lemma if len(lemma) > 2 and word.startswith(lemma.removesuffix("e").removesuffix("y")) else word


def key_of(word: str) -> str:
    """Of a word or phrase that the user gave."""
    word = folded(word)
    return (_english_key(word) or word) if re.fullmatch("[a-z]{3,30}", word) else word


def parts_of(key: str) -> list[str]:
    """The dictionary's words of two characters in a longer Chinese one: 快递 in 快递员."""
    if len(key) < 3 or not _HAN.fullmatch(key):
        return []
    import rjieba

    pairs = (key[at : at + 2] for at in range(0, len(key) - 1, 1 if len(key) % 2 else 2))
    return [each for each in pairs if rjieba.has_word(each) and not FUNCTION_CHARACTERS.issuperset(each)]


def keys_in(text: str, known: frozenset[str] | set[str] = frozenset(), *, wide: bool = False) -> set[str]:
    """The keys of its content words, and the ``known`` Chinese words inside them, as 退货 is in 退货单."""
    found = {each.key for each in terms(text, wide=wide)}
    longer = [key for key in found if len(key) > 2 and not key.isascii()]
    parts = (key[at : at + size] for key in longer for size in (2, 3) for at in range(len(key) - size + 1))
    return found | known.intersection(parts)


def places_of(phrase: str, text: str) -> Iterator[TextRange]:
    """Where it stands as whole words, or as part of a Chinese compound, in either script."""
    text, pattern = simplified(text), rf"(?<![A-Za-z]){re.escape(phrase)}(?![A-Za-z])"
    for each in re.finditer(pattern if phrase.isascii() else re.escape(phrase), text, re.IGNORECASE):
        start, end = each.span()
        if is_whole(text[max(start - 8, 0) : start], phrase, text[end : end + 8]):
            yield start, end


def lost_words(keys: Iterable[str], text: str) -> set[str]:
    """Those of the keys that the text has in no form."""
    text = folded(text)
    english = {form for word in set(re.findall("[a-z]+", text)) for form in (word, _english_key(word[:30]))}
    return {key for key in keys if key not in (english if key.isascii() and key.isalpha() else text)}


def _chinese_names(text: str, words: Sequence[Segment]) -> Iterator[TextRange]:
    """Runs of words that start with a place, as 北京万达文华酒店 does, or end with a branch in brackets."""
    for is_name_part, group in groupby(words, _may_be_in_a_name):
        run = list(group)
        if not is_name_part:
            continue
        if branch := _BRANCH.match(text, run[-1].end):
            yield run[0].start, branch.end()
        elif place := next((each for each in run[:-2] if each.tag == "ns"), None):
            yield place.start, run[-1].end


def _modifies(word: Segment) -> bool:
    """Whether it can go on a compound noun, which a word of place or time such as 附近 ends."""
    return (_is_content(word) or _is_bound(word)) and word.tag not in ("f", "t")


def _may_be_in_a_name(word: Segment) -> bool:
    return _modifies(word) or word.tag.startswith(_NAME_TAGS)


def fixed_terms(text: str, amounts: Sequence[Amount], words: Sequence[Segment]) -> Iterator[TextRange]:
    """Names, and nouns that an amount is part of: 7天无理由退货, 24小时客服, 7-day trial."""
    yield from (each.span() for each in _NAME.finditer(text))
    yield from _chinese_names(text, words)
    for each in re.finditer(r"(?<![\w-])\d{1,4}-[A-Za-z]+(?: [A-Za-z]+)?", text):
        yield each.span()
    starts = {each.start: at for at, each in enumerate(words)}
    for amount in amounts:
        if not amount.unit or UNITS[amount.unit][0] not in ("time", "calendar"):
            continue
        if amount.unit.isascii():
            is_singular = not amount.unit.endswith("s") and amount.value != 1
            if (is_singular or text[amount.end] == "-") and (noun := _NOUN_AFTER.match(text, amount.stop)):
                yield amount.start, noun.end()
        # After 了 or 过 it says how long something took, and the next word starts another clause.
        elif amount.stop in starts and not text.endswith(("了", "过"), 0, amount.start):
            end = amount.stop
            for word in words[starts[amount.stop] : starts[amount.stop] + 4]:
                if not (_modifies(word) or word.text.startswith("无")):
                    break
                end = word.end
            if end > amount.stop:
                yield amount.start, end
