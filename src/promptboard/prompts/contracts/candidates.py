"""Every part of a reply that may be its answer."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.text.regexes import lazy
from promptboard.prompts.contracts.extract import JsonSpan
from promptboard.prompts.contracts.loose_json import LooseJsonError, Unquoted
from promptboard.prompts.contracts.marks import LABEL, Mark, introduction, label_mark, mark_of

_LINE = lazy(r"[^\n]+")
_FENCE = lazy(r"\s*+```[\w-]*+\s*+")
_LABELLED = lazy(
    r"(?:^[\s#>*-]{0,9}+|(?<=[.!?] )|(?<=[。！？])|(?<=, )(?=so |thus |therefore )|(?<=，)(?=所以|因此|故))"
    rf"(?P<label>\**+{LABEL})\**+(?: is\b ?[:：]?| ?[是为][:：]?| ?[:：])(?:\*\*(?= ))?"
    r"(?P<value>.{0,200}?)(?:[.!](?= )|[。！]|$)",
    re.IGNORECASE,
)
_TAGGED = lazy(
    r"<(?P<tag>\w{1,20}+)>\s*+(?P<value>[^<>]{1,200}?)\s*+</(?P=tag)>"
    # A box that is only part of a formula holds no answer.
    r"|(?<![-−+*/^}\d])(?<![-−+*/^] )\\boxed\{(?P<boxed>[^{}]*+)\}(?! ?(?:[-+*/^!%\d]|\\[a-z%]))"
)
# A short label of something else, such as "Confidence:".
_OTHER_LABEL = lazy(r"[\s#>*-]{0,9}+(?:[a-zA-Z_']++ ?){1,3}\**+:|[\s#>*-]{0,9}+\w{1,5}+\**+[:：]")
_CONCLUSION = lazy(
    r".*(?:\b(?:is|be|it's|or|maybe|perhaps|rather|say|get|equals|comes to|makes) |[=是为或] ?|或者 ?)(.+)",
    re.IGNORECASE,
)
# The subject is a bare noun, as an adjective or a negation could turn it round.
_STATEMENT = lazy(
    r"(?:the (?!opposite)\w+(?: of (?:the|this) \w+)? is:? "
    r"|[^\W不非没否错反]{1,6}的[^\W不非没否错反]{2}(?:是|为|属于)[:：]? ?)(.+)",
    re.IGNORECASE,
)
_TYPES = ("string", "integer", "number", "boolean", "...")
# A verdict or a score with which a reply may open: "No, …", "3分。", "Score: 3/5". Not a list's "1. ".
_OPENING = lazy(
    r"\s*+(?:[^\n:：]{1,20}[:：]\W{0,4}?)??(?!\d+\. \w)"
    r"([-−]?\d+(?:\.\d+)?(?=[分/]| out of)|[\w −-]{1,30}?(?=\**(?:[,，](?!\d)|[。!！\n]|\.\s)))"
)
_INTRODUCES = lazy(r"(?:[:：=]|\b(?:is|are)|[是为有])[\s*`]*+\Z")


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """A value as it was written, or the ``error`` that says why it can't be parsed.

    ``stands_apart`` says that it is on lines of its own, and ``is_introduced`` that it is so or follows a
    colon. An ``is_doubtful`` one can contradict an answer, but is not one by itself. ``label`` is that of
    something other than the answer, under which it stands.
    """

    start: int
    end: int
    value: Any
    mark: Mark = Mark.NONE
    error: LooseJsonError | None = None
    stands_apart: bool = True
    is_introduced: bool = True
    is_doubtful: bool = False
    label: str = ""


def structures(text: str, spans: list[JsonSpan]) -> Iterator[Candidate]:
    """The objects and lists, without the brackets of prose, such as a citation's or a checkbox's."""
    for number, span in enumerate(spans):
        if span.is_aside:
            continue
        before = text[max(spans[number - 1].end if number else 0, span.start - 400) : span.start]
        after = text[span.end : span.end + 80].partition("\n")[0]
        line_start = text[max(span.start - 400, 0) : span.start].rpartition("\n")[2]
        stands_apart = line_start.strip(" \t`*") in ("", "json") and not after.strip(" \t\r`*.。")
        words = introduction(before)
        key = re.search(r"""["']([^"']*+)["']\s*+:\Z""", words)
        if key and label_mark(key[1]) is None:
            error = LooseJsonError(tr("the JSON has no opening bracket"), span.start)
            yield Candidate(span.start, span.end, None, error=error)
            continue
        is_doubtful = False
        if span.error is None and _resembles_prose(span.value, before, after):
            is_introduced = _INTRODUCES.search(before) or words.endswith(":")
            is_citation = len(span.value) == 1 and isinstance(span.value[0], Unquoted)
            if stands_apart:
                is_doubtful = is_citation and bool(words) and not (is_introduced or "```" in before[-12:])
            elif is_introduced:
                is_doubtful = after.startswith("[") or (is_citation and label_mark(words) is None)
            elif is_citation or not span.value:
                continue
            else:
                is_doubtful = True
        mark = mark_of(words)
        yield Candidate(
            span.start,
            span.end,
            span.value,
            mark=Mark.SAMPLE if _is_sketch(span) and mark < Mark.ANSWER else mark,
            error=span.error,
            stands_apart=stands_apart,
            is_introduced=stands_apart or words.endswith((":", "：")),
            is_doubtful=is_doubtful,
        )


def _is_sketch(span: JsonSpan) -> bool:
    """Whether it repeats the instruction's sketch of the JSON, with types in the place of values."""
    if span.error:
        return span.error.is_sketch
    return (
        isinstance(span.value, dict)
        and bool(span.value)
        and all(each in _TYPES for each in span.value.values())
    )


def _resembles_prose(value: Any, before: str, after: str) -> bool:
    if isinstance(value, dict):
        return not value
    is_index = re.search(r"(?a:\w)\Z", before) or after.startswith("(")
    is_one_word = len(value) == 1 and isinstance(value[0], str)
    return bool(is_index) or is_one_word or all(isinstance(each, Unquoted) for each in value)


def scalars(text: str) -> Iterator[Candidate]:
    """The pieces that may be a label, a number or a date: whole lines, and what follows an answer's label."""
    for match in _TAGGED.finditer(text):
        mark = Mark.ANSWER if match["boxed"] is not None else label_mark(match["tag"])
        if mark is not None:
            yield Candidate(*match.span(), Unquoted(match["value"] or match["boxed"]), mark)
    lines = [each for each in _LINE.finditer(text) if each[0].strip()]
    is_fence = [bool(_FENCE.fullmatch(each[0])) for each in lines]
    previous = ""
    for number, line in enumerate(lines):
        if is_fence[number]:
            continue
        for match in _LABELLED.finditer(line[0]):
            value = match["value"].strip()
            if value.strip("*") and not _TAGGED.search(value):
                start, end = match.span("value")
                mark = label_mark(match["label"]) or Mark.NONE
                earlier = text[max(line.start() + match.start() - 2000, 0) : line.start() + match.start()]
                is_doubtful = mark < Mark.FINAL and bool(earlier.strip()) and _may_be_quoted(match, earlier)
                yield Candidate(
                    line.start() + start, line.start() + end, Unquoted(value), mark, is_doubtful=is_doubtful
                )
        words = introduction(previous) if previous.rstrip("* \r").endswith((":", "：")) else ""
        words = words or (previous if previous.startswith("#") or label_mark(previous) else "")
        is_labelled = label_mark(words) is not None
        is_fenced = 0 < number < len(lines) - 1 and is_fence[number - 1] and is_fence[number + 1]
        is_other = not is_labelled and (words.startswith("#") or _OTHER_LABEL.fullmatch(words.rstrip("*")))
        if len(line[0]) <= 1000 and not (is_labelled and _TAGGED.search(line[0])):
            yield Candidate(
                *line.span(),
                Unquoted(line[0].strip()),
                mark_of(words),
                is_doubtful=not (is_labelled or is_fenced or _stands_at_an_end(lines, number)),
                label=words if is_other else "",
            )
        previous = line[0]


def _stands_at_an_end(lines: list[re.Match[str]], number: int) -> bool:
    """Whether it is the first or the last line, and no sentence runs into it or out of it."""
    line = lines[number]
    if number == 0:
        return not re.match(r"\n[a-z]+\b(?!:)", line.string[line.end() : line.end() + 40])
    before = line.string[max(line.start() - 2, 0) : line.start()]
    return number == len(lines) - 1 and not re.match(r"[a-z=]\n", before)


def _may_be_quoted(labelled: re.Match[str], earlier: str) -> bool:
    """After other text, "The correct answer is 12" may be a grader's remark. A conclusion repeats itself."""
    is_sentence = not re.search("[:：]", labelled.string[labelled.end("label") : labelled.start("value")])
    return bool(labelled["correct"]) or (is_sentence and labelled["value"].strip(" .*") not in earlier)


def opening_value(text: str) -> Iterator[Candidate]:
    """A value in a reply's first words can contradict a later one."""
    if match := _OPENING.match(text):
        yield Candidate(*match.span(1), Unquoted(match[1].strip()), is_doubtful=True)


def stated_value(text: str) -> Unquoted | None:
    """The value in a reply that is one plain statement, such as "The topic is travel."."""
    match = _STATEMENT.fullmatch(text)
    return Unquoted(match[1]) if match else None


def conclusions(prose: str) -> Iterator[Unquoted]:
    """What each sentence ends by stating, as in "so it is 43". Lines with another label are skipped."""
    for line in prose.splitlines():
        if _OTHER_LABEL.match(line) or line.rstrip("* ").endswith((":", "：")):
            continue
        for sentence in re.split(r"[.!?](?=\s|$)|[。！？]", line):
            if ending := _CONCLUSION.match(sentence[-60:]):
                yield Unquoted(ending[1].strip(" )）"))
