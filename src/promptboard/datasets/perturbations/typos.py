"""Typos that a person could type and a reader still understands: none of them is another word."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cache, lru_cache
from os.path import commonprefix
from random import Random

from promptboard.core.text.words import STOPWORDS
from promptboard.datasets.perturbations.editing import Edit, EditableText
from promptboard.datasets.perturbations.terms import FUNCTION_CHARACTERS, lost_words, parts_of

_WORDS_PER_TYPO = 12
_MIN_LETTERS = 4
# By the counts in jieba's dictionary, a word or a character under this is rare.
_MIN_FREQUENCY = 500
# Nobody makes the same slip more often in one message.
_MAX_REPEATS = 2
_TONES = "1234"
_NUMERALS = "零一二两三四五六七八九十百千万亿"


def typos(text: EditableText, random: Random) -> str:
    wanted = 1 + len(text.terms) // _WORDS_PER_TYPO
    edits: dict[str, Edit] = {}
    # An English word that the dictionary lacks may be a name.
    known = [each for each in text.terms if not each.key.isascii() or _is_english(each.key)]
    # A reader recognises a common word through a typo more surely than a rare one.
    for term in sorted(random.sample(known, len(known)), key=lambda each: _is_rare(each.key)):
        word = text.simplified[term.start : term.end]
        if len(edits) < wanted and (wrong := _misspellings(word)):
            edits.setdefault(term.key, (term.start, term.end, random.choice(wrong)))
    return text.apply(edits.values())


def _is_rare(word: str) -> bool:
    if word.isascii():
        return False
    import rjieba

    return rjieba.suggest_freq(word) < _MIN_FREQUENCY


def aimed_typo(text: EditableText, key: str, random: Random) -> str | None:
    """With one typo in every form of the word. None if that can't be done."""
    if key.isascii():
        found = [each for each in text.terms if each.key == key]
        forms = [text.value[each.start : each.end].lower() for each in found]
        # The typo goes in the part that all the forms share, so that no form holds the word any more.
        stem = commonprefix([key, *forms])  # noqa: RUF071
        starts = [each.start for each in found]
        wrong = [
            each
            for each in _misspellings(stem)
            if not any(_is_english(each + form[len(stem) :]) for form in forms)
        ]
    else:
        stem, wrong = key, list(_misspellings(key))
        starts = [term.start + each.start() for term in text.terms for each in re.finditer(key, term.key)]
        starts += [at[0] for at, word in text.possible_words.items() if word == key and text.can_reword(*at)]
    if not wrong or len(starts) > _MAX_REPEATS or len(key) == 1:
        return None
    typo = random.choice(wrong)
    edits = ((at, at + len(stem), _in_case_of(text.value[at : at + len(stem)], typo)) for at in starts)
    new = text.apply(edits)
    return new if lost_words({key}, new) else None


def _in_case_of(word: str, typo: str) -> str:
    return typo.upper() if word.isupper() else typo.title() if word.istitle() else typo


@lru_cache(maxsize=4096)
def _misspellings(word: str) -> tuple[str, ...]:
    return tuple(_slips(word) if word.isascii() else _homophones(word))


def _slips(word: str) -> list[str]:
    """Two letters swapped, or one dropped or doubled. The first and last stay, which keeps it readable."""
    found = []
    for at in range(1, len(word) - 1) if len(word) >= _MIN_LETTERS and not word.isupper() else ():
        before, letter, after = word[:at], word[at], word[at + 1 :]
        if len(after) > 1:
            found.append(before + after[0] + letter + after[1:])
        if len(word) > _MIN_LETTERS:
            found.append(before + after)
        if letter not in (before[-1], after[0]):
            found.append(before + letter * 2 + after)
    return [each for each in dict.fromkeys(found) if each != word and not _is_english(each)]


def _is_english(word: str) -> bool:
    from lemminflect import getAllLemmas

    return word.lower() in STOPWORDS or bool(getAllLemmas(word.lower()))


def _homophones(word: str) -> list[str]:
    """With one character replaced by one of the same sound, if possible a common one of the same tone."""
    import rjieba
    from pypinyin import Style, lazy_pinyin

    ranked: dict[int, dict[tuple[bool, bool], str]] = defaultdict(dict)
    sounds = lazy_pinyin(word, Style.TONE3, errors="ignore")
    for at, sound in enumerate(sounds if len(sounds) == len(word) else ()):
        if word[at] in FUNCTION_CHARACTERS:  # Without its 不, 不错 can't be read.
            continue
        for other, other_sound, is_rare in _characters_by_syllable().get(sound.rstrip(_TONES), ()):
            if other != word[at] and not rjieba.has_word(typo := word[:at] + other + word[at + 1 :]):
                # A pinyin keyboard offers the commonest character first.
                ranked[at].setdefault((other_sound != sound, is_rare), typo)
    # A typo in the 员 of 快递员 or the 开 of 开发票 would leave the word that a prompt needs.
    lost = {at: sum(word[at] in part for part in parts_of(word)) for at in ranked}
    places = [ranked[at] for at in ranked if lost[at] == max(lost.values())]
    best = min((rank for each in places for rank in each), default=None)
    return [each[best] for each in places if best in each]


@cache
def _characters_by_syllable() -> dict[str, list[tuple[str, str, bool]]]:
    """Each with its sound and whether it is rare, the commonest first.

    They are the 3,755 of GB 2312's first level, without those that would change the grammar or an amount.
    """
    import rjieba
    from pypinyin import Style, lazy_pinyin

    codes = (bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    common = {code.decode("gb2312") for code in codes if code < b"\xd7\xfa"}
    frequency = {each: rjieba.suggest_freq(each) for each in common - FUNCTION_CHARACTERS - set(_NUMERALS)}
    found = defaultdict(list)
    for character in sorted(frequency, key=lambda each: (-frequency[each], each)):
        [sound] = lazy_pinyin(character, Style.TONE3)
        found[sound.rstrip(_TONES)].append((character, sound, frequency[character] < _MIN_FREQUENCY))
    return dict(found)
