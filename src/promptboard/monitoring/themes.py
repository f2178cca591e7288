"""Group short comments by the words that they share, in English and Chinese, with no model."""

from __future__ import annotations

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from promptboard.core.text.words import HAN, STOPWORDS, normal

MAX_THEMES = 12
MAX_EXAMPLES = 3
MAX_CHARACTERS = 300
CANDIDATES = 60

# A label may hold these words, but they don't say what a comment is about.
_GENERIC_WORDS = STOPWORDS | frozenset(
    """not no too very so really just still again also always never ever way much more some any all every why
    than then up out off get got getting give gave keep keeps kept take takes took make made need want know
    tell like one thing time don't doesn't didn't isn't wasn't can't won't hasn't haven't dont doesnt didnt
    cant it's i'm i've that's there's what's answer answers response responses reply replies
    bot assistant ai""".split()  # noqa: SIM905
)
_PARTICLES = ("up", "out", "off", "in")
# No Chinese phrase runs across these.
_BREAKS = re.compile(
    "什么|怎么|这个|那个|一个|一下|可以|知道|告诉|请问|谢谢|感觉|觉得|真是|根本|完全|实在|非常|总是|一直|回答|回复|答案"
    "|[的了吗呢吧啊呀哦啦嘛我你您他她它们这那哪是在和就都也还又很]"
)
_PIECE = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]+(?:'[a-z]+)?)|[^\s-]")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ly|es|(?<!s)s|e)$")
_HAN = re.compile(f"[{HAN}]")


@dataclass(frozen=True)
class Theme:
    """``label`` is in the comments' own words, and ``examples`` are the most typical of the ``count``."""

    label: str
    count: int
    examples: list[str]


def themes(comments: Sequence[str]) -> list[Theme]:
    """The largest first. A comment is in one theme at most, and in none if it is like no other."""
    return [theme for theme, _ in grouped(comments)]


def grouped(comments: Sequence[str]) -> list[tuple[Theme, list[int]]]:
    """Each theme, with the positions of its comments."""
    texts = [" ".join(comment[:MAX_CHARACTERS].split()) for comment in comments]
    parsed = {text: _parse(text) for text in set(texts)}
    comments_with: dict[str, list[int]] = defaultdict(list)
    for index, text in enumerate(texts):
        for term in parsed[text].terms:
            comments_with[term].append(index)
    rarity = {
        term: math.log(1 + len(texts) / len(each)) for term, each in comments_with.items() if len(each) > 1
    }
    vectors = [
        _unit_vector({term: rarity[term] for term in parsed[text].terms if term in rarity}) for text in texts
    ]
    # A group's gain is at most its size, and is computed only when it may be the best.
    queue = sorted((-float(len(comments_with[term])), term, -1) for term in rarity)[:CANDIDATES]
    taken: set[int] = set()
    found: list[tuple[Theme, list[int]]] = []
    while queue and len(found) < MAX_THEMES:
        _, term, size_when_scored = heapq.heappop(queue)
        members = [index for index in comments_with[term] if index not in taken]
        if len(members) < 2:
            continue
        centre: dict[str, float] = defaultdict(float)
        for index in members:
            for each, weight in vectors[index].items():
                centre[each] += weight
        if size_when_scored != len(members):
            # What k-means would gain: it is high for many comments that have more than this term in common.
            gain = sum(weight**2 for weight in centre.values()) / len(members)
            heapq.heappush(queue, (-gain, term, len(members)))
            continue
        taken.update(members)
        members.sort(key=lambda index: -sum(centre[each] * weight for each, weight in vectors[index].items()))
        examples = list(dict.fromkeys(texts[index] for index in members))[:MAX_EXAMPLES]
        label = _label(term, [parsed[texts[index]] for index in members])
        found.append((Theme(label, len(members), examples), members))
    return sorted(found, key=lambda pair: -pair[0].count)


@dataclass(frozen=True)
class _ParsedComment:
    """Each term with the way in which it was written, and the phrases that could be a label."""

    terms: dict[str, str]
    phrases: dict[str, None]


def _parse(text: str) -> _ParsedComment:
    parsed = _ParsedComment({}, {})
    words: list[str] = []
    for han, word in _PIECE.findall(normal(text).replace("’", "'")):
        words = [*words[-3:], word] if word else []
        if word and word not in _GENERIC_WORDS and len(word) > 1:
            parsed.terms[_ENDING.sub("", word)] = word
        if word and (word not in _GENERIC_WORDS or word in _PARTICLES):
            tails = (words[index:] for index in range(len(words)))
            parsed.phrases.update({" ".join(tail): None for tail in tails if tail[0] not in STOPWORDS})
        for run in _BREAKS.split(han) if han else ():
            parsed.terms.update({pair: pair for pair in _ngrams(run, 2)})
            parsed.phrases.update({each: None for size in range(2, 9) for each in _ngrams(run, size)})
    if not parsed.terms and (whole := normal(text).strip(" .!?。！？")[:40]):
        parsed.terms[whole] = whole
    return parsed


def _ngrams(run: str, size: int) -> Iterator[str]:
    return (run[index : index + size] for index in range(len(run) - size + 1))


def _unit_vector(vector: dict[str, float]) -> dict[str, float]:
    length = math.hypot(*vector.values())
    return {term: weight / length for term, weight in vector.items()}


def _label(term: str, members: Sequence[_ParsedComment]) -> str:
    """The longest phrase around the term that most members hold, and another that many do."""
    word = Counter(each.terms[term] for each in members).most_common(1)[0][0]
    counts = Counter(phrase for each in members for phrase in each.phrases)
    common = [phrase for phrase, count in counts.items() if count > max(len(members) / 3, 1)]
    around = [each for each in common if word in each and counts[each] > len(members) / 2]
    label = max(around, key=len, default=word)
    others = [each for each in common if counts[each] > 2 and not _parts(each) & _parts(label)]
    other = max(others, key=lambda each: (counts[each], len(each)), default=None)
    return f"{label}, {other}" if other else label


def _parts(phrase: str) -> set[str]:
    return set(phrase if _HAN.match(phrase) else phrase.split())
