"""The forms of English nouns and verbs, by LemmInflect's dictionary.

Adjectives are left as they are: a text that says "good" hasn't said "best".
"""

from __future__ import annotations

import re
from functools import lru_cache

from promptboard.core.text.words import STOPWORDS

_PARTS = ("VERB", "NOUN")
# Words that the dictionary lacks are often names or acronyms, so only these are taken as inflected.
_REGULAR = re.compile(r"[a-z]{3,}(?:(?P<plural>(?<![su])s)|ed|ing)")


@lru_cache(maxsize=4096)
def forms(word: str) -> frozenset[str]:
    """The word, in lower case, with its plural and its tenses."""
    if not _can_inflect(word):
        return frozenset([word])
    from lemminflect import getAllInflections, getAllInflectionsOOV

    # "Evening" and "ground" are nouns of their own, but "minutes" is also a plural.
    is_noun = word in _entry(word).get("NOUN", ()) and not word.endswith("s")
    found = {word}
    for base in [word] if is_noun else _bases(word):
        found.add(base)
        for part in _PARTS:
            known = {each for spellings in getAllInflections(base, part).values() for each in spellings}
            found |= {each for each in known if base in _bases(each)}
            # The dictionary lacks "apps" and "texted". A guess must not be another word.
            guessed = {each for spellings in getAllInflectionsOOV(base, part).values() for each in spellings}
            found |= {each for each in guessed if len(base) > 2 and not _entry(each)}
    return frozenset(found)


@lru_cache(maxsize=4096)
def forms_in_tense(word: str) -> frozenset[str]:
    """A past form keeps its tense: "please pay" doesn't say "paid"."""
    if not _can_inflect(word) or (base := _bases(word)[0]) == word or word in _entry(word).get("NOUN", ()):
        return forms(word)
    from lemminflect import getInflection

    past = frozenset([*getInflection(base, "VBD"), *getInflection(base, "VBN")])
    return past if word in past else forms(word)


@lru_cache(maxsize=65536)
def lemma(word: str) -> str:
    """The same for check, checks, checked and checking."""
    # Twice, for "bookings", "booking" and "book".
    return _bases(_bases(word)[0])[0] if _can_inflect(word) else word


def degrees(word: str) -> frozenset[str]:
    """The word with its regular comparative and superlative: "easiest", but not "best" for "good"."""
    from lemminflect import getAllInflections

    found = (each for spellings in getAllInflections(word, "ADJ").values() for each in spellings)
    return frozenset([word, *(each for each in found if each.isalpha() and each.startswith(word[:-1]))])


def is_known(word: str) -> bool:
    return bool(_entry(word))


def is_verb(word: str) -> bool:
    return word in _entry(word).get("VERB", ())


def _can_inflect(word: str) -> bool:
    return word.isascii() and word.isalpha() and 1 < len(word) < 30 and word not in STOPWORDS


def _bases(word: str) -> list[str]:
    """The nouns and verbs of which it may be a form, the likeliest first."""
    from lemminflect import getAllInflections, getAllLemmasOOV

    if not (entry := _entry(word)):
        if not (regular := _REGULAR.fullmatch(word)):
            return [word]
        part = "NOUN" if regular["plural"] else "VERB"
        return list(getAllLemmasOOV(word, part).get(part, [word]))
    # "Feed" is listed as the past of "fee" too.
    bases = [*entry.get("VERB", ())[:1], *entry.get("NOUN", ())]
    if word.endswith("s") and word in bases and "JJR" in getAllInflections(word[:-1], "ADJ"):
        # "Goods" and "means" are not more of "good" and "mean".
        return [word]
    return bases or [word]


def _entry(word: str) -> dict[str, tuple[str, ...]]:
    from lemminflect import getAllLemmas

    found: dict[str, tuple[str, ...]] = getAllLemmas(word)
    return found
