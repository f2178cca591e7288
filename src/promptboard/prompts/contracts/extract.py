"""Find the answers in a reply that may also hold reasoning, prose and fences."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from promptboard.core.messages import END_THINK, THINK
from promptboard.core.text.regexes import lazy
from promptboard.prompts.contracts.spelling import fold_text

# Repair is slow on long text, and a reply this long with broken JSON is cheaper to request again.
MAX_REPAIR = 50_000

_TOKEN = lazy(r"""\\.|["'{}\[\]]""", re.DOTALL)
_FENCE = lazy(r"^[ \t]*+```\w*+[ \t]*+$", re.MULTILINE)
# The labels that may come before an answer, as a key or with a colon. "Error: 500" is not an answer.
_ANSWER = lazy(
    r"(the |final |最终)?(answer|result|value|label|output|response"
    r"|category|class|items|data|答案|结果|类别|分类)s?"
)


def without_thinking(text: str, *, prose: bool = False) -> str:
    """The text after a model's reasoning, whose opening tag some servers leave out."""
    opened = text.lstrip().startswith(THINK)
    before, closed, after = text.partition(END_THINK)
    if not closed:
        return "" if opened else text
    mentioned = THINK in before or list(whole_json(text)) or (prose and before.endswith((" ", "`")))
    return after if opened or not mentioned else text


def is_answer_label(words: str) -> bool:
    return bool(_ANSWER.fullmatch(fold_text(words.replace("_", " ").strip("*"))))


def whole_json(text: str) -> Iterator[Any]:
    """The text's value, if all of it is JSON."""
    with suppress(ValueError, RecursionError):
        yield json.loads(text, strict=False, parse_constant=_refuse, parse_float=_finite)


def json_candidates(text: str) -> Iterator[list[Any]]:
    """Groups of the JSON values in a text, with the most likely answers first."""
    yield list(whole_json(text))
    yield [value for block in _fenced_blocks(text) for value in whole_json(block)]
    spans = list(_spans(text))
    yield [value for span in spans for value in whole_json(span)]
    yield [value for span in spans if not list(whole_json(span)) for value in _repair(span)]


def scalar_candidates(text: str) -> Iterator[list[Any]]:
    """Groups of the pieces of a text that may be a bare label or number."""
    yield [text]
    yield _fenced_blocks(text)
    lines = [line for line in text.splitlines() if line.strip()]
    ends = lines[:1] + lines[-1:]
    yield ends
    yield [p[1] for line in ends if len(p := re.split(r":\** |：", line)) == 2 and is_answer_label(p[0])]


def _fenced_blocks(text: str) -> list[str]:
    return _FENCE.split(text)[1:-1:2]


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _refuse(constant: str) -> None:
    raise ValueError(constant)


def _spans(text: str) -> Iterator[str]:
    """The outermost parts in brackets. One that is never closed is ignored."""
    depth, start, quote = 0, 0, ""
    for match in _TOKEN.finditer(text):
        token = match[0]
        if quote:
            quote = "" if token == quote else quote
        elif token in "{[":
            start = start if depth else match.start()
            depth += 1
        elif depth and token in "}]":
            depth -= 1
            if not depth:
                yield text[start : match.end()]
        elif depth and token in "\"'" and not text[match.start() - 1].isalnum():
            quote = token


def _repair(span: str) -> Iterator[Any]:
    """Only punctuation is repaired: a repair that loses a word, or makes a list of prose, is a guess."""
    if len(span) > MAX_REPAIR or (span[0] == "[" and not re.match(r"""\[\s*["'{\[\d-]""", span)):
        return
    import json_repair

    with suppress(ValueError, RecursionError):
        value = json_repair.loads(span)
        original = re.sub(r"(?m)\s//.*$|\\u[0-9a-fA-F]{4}|\\.", " ", span).lower().replace("none", "null")
        repaired = re.sub(r"\\.", " ", json.dumps(value, ensure_ascii=False)).lower().replace("none", "null")
        if all(word in repaired for word in set(re.findall(r"[^\W\d]+", original))):
            yield value
