"""Split a prompt's text into named sections."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import HAN
from promptboard.core.tokens import estimate_tokens
from promptboard.prompts.section import Section

# With no headings and no tags, a text longer than this is cut at its paragraphs.
LONG_TOKENS = 150

# Chinese writers often leave out the space after the marks.
_HEADING = lazy(rf" {{0,3}}(#{{1,6}})(?:[ \t\u3000]+|(?=[{HAN}]))(\S.*)")
_FENCE = lazy(r"\s*+(?:[-*+] ++|\d++[.)] ++)?(`{3,}+(?!.*`)|~{3,})(.*)")
_OPENING_TAG = lazy(r" {0,3}<([^\W\d][\w.-]*)(?:\s[^<>]*)?(?<!/)>")
_BLOCK = lazy(r"\{%[-+]?\s*(end)?(?:if|for|raw|macro|filter|with|call)\b")
_BLANK_LINES = lazy(r"(?:[^\S\n]*\n)*")
_PREAMBLE = lazy(r"\s*(---\n.*?\n---\s*)?(<!--.*?-->\s*)?", re.DOTALL)


class _Heading(NamedTuple):
    start: int
    level: int
    title: str


def split(text: str) -> tuple[Section, ...]:
    """Sections whose texts and gaps add up to ``text``."""
    cuts = _at_headings(text) or _at_tags(text) or _at_paragraphs(text)
    if cuts and not text[: cuts[0][0]].strip():
        cuts[0] = (0, cuts[0][1])
    else:
        cuts.insert(0, (0, "task"))
    sections: dict[str, Section] = {}
    repeats: dict[str, int] = {}
    for (start, title), (end, _) in pairwise([*cuts, (len(text), "")]):
        name = base = slug(title) or "section"
        while name in sections:
            repeats[base] = repeats.get(base, 1) + 1
            name = f"{base}-{repeats[base]}"
        body = text[start:end].rstrip()
        sections[name] = Section(name, body, _gap=text[start + len(body) : end])
    return tuple(section for section in sections.values() if section.text)


def slug(title: str) -> str:
    """The name for a title: "House rules" is ``house-rules``, and Chinese stays as it is."""
    return "-".join(re.findall(r"\w+", re.sub("['’]", "", title.lower())))


def subsections(text: str) -> dict[str, tuple[int, int]]:
    """The span of each subheading's part of a section, by its path, such as ``limits/daily``."""
    spans: dict[str, tuple[int, int]] = {}
    stack: list[tuple[_Heading, str]] = []
    own = len(text) - len(text.lstrip())
    for heading in [*(each for each in _headings(text) if each.start > own), _Heading(len(text), 0, "")]:
        while stack and stack[-1][0].level >= heading.level:
            opened, path = stack.pop()
            spans.setdefault(path, (opened.start, heading.start))
        stack.append((heading, (f"{stack[-1][1]}/" if stack else "") + slug(heading.title)))
    return dict(sorted(spans.items(), key=lambda item: item[1]))


def heading_mark(text: str) -> str | None:
    """The marks of the heading that the text starts with."""
    match = _HEADING.match(text.lstrip("\n"))
    return match[1] if match else None


def starts_with_title(text: str) -> bool:
    return bool(heading_mark(text) or _OPENING_TAG.match(text))


def tagged_end(text: str) -> int:
    """Where the tag that the text starts with is closed, or 0."""
    tag = _OPENING_TAG.match(text.lstrip("\n"))
    return max(text.rfind(f"</{tag[1]}>"), 0) if tag else 0


def has_titles(text: str) -> bool:
    """Whether it is split at headings or tags, and not at paragraphs."""
    return bool(_at_headings(text) or _at_tags(text))


def trim(text: str) -> str:
    """Without blank lines at its start and white space at its end. The first line stays indented."""
    return text[_skip_blank_lines(text) :].rstrip()


def with_body(old: str, new: str) -> str:
    """``new`` under the heading of ``old``, or between its tags, unless it has its own."""
    start, end = _skip_blank_lines(old), len(old)
    if heading := _first_heading(old):
        own = _first_heading(new)
        # A deeper heading is a subheading, and belongs to the body.
        if own is None or own.level > heading.level:
            if "\n" not in old[heading.start :]:
                return f"{old}\n{new}"
            start = _skip_blank_lines(old, old.index("\n", heading.start) + 1)
    elif (tag := _OPENING_TAG.match(old, start)) and old.endswith(closing_tag := f"</{tag[1]}>"):
        own_tag = _OPENING_TAG.match(new)
        if own_tag is None or own_tag[1] != tag[1]:
            end = len(old.removesuffix(closing_tag).rstrip())
            start = min(_skip_blank_lines(old, tag.end()), end)
    return old[:start] + new + old[end:]


def _skip_blank_lines(text: str, start: int = 0) -> int:
    match = _BLANK_LINES.match(text, start)
    return match.end() if match else start


def _first_heading(text: str) -> _Heading | None:
    """The heading that the text starts with, after any front matter or comment."""
    headings = _headings(text)
    return headings[0] if headings and _PREAMBLE.fullmatch(text, 0, headings[0].start) else None


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines outside code fences, and each fence's first line, with their offsets."""
    fence, start = "", 0
    for line in text.split("\n"):
        match = _FENCE.match(line)
        if not fence:
            yield start, line
            fence = match[1] if match else ""
        elif match and match[1].startswith(fence) and not match[2].strip():
            fence = ""
        start += len(line) + 1


def _headings(text: str) -> list[_Heading]:
    return [_Heading(start, len(m[1]), m[2]) for start, line in _lines(text) if (m := _HEADING.match(line))]


def _at_headings(text: str) -> list[tuple[int, str]]:
    headings = _headings(text)
    if (
        len(headings) > 1
        and all(other.level > headings[0].level for other in headings[1:])
        and _PREAMBLE.fullmatch(text, 0, headings[0].start)
    ):
        del headings[0]
    level = min((heading.level for heading in headings), default=0)
    return [(heading.start, heading.title) for heading in headings if heading.level == level]


def open_lines(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each line outside code fences, its offset, and whether it starts outside every template block."""
    depth = 0
    for start, line in _lines(text):
        yield start, line, depth <= 0
        depth += sum(-1 if end else 1 for end in _BLOCK.findall(line))


def _at_tags(text: str) -> list[tuple[int, str]]:
    last_closed = {match[1]: match.start() for match in re.finditer(r"</([\w.-]+)>", text)}
    cuts: list[tuple[int, str]] = []
    tag, depth = "", 0
    for start, line, is_outside in open_lines(text):
        if depth <= 0 and is_outside and line.strip():
            if (match := _OPENING_TAG.match(line)) and last_closed.get(match[1], -1) > start:
                tag, depth = match[1], 0
                cuts.append((start, tag))
            elif tag:
                tag = ""
                cuts.append((start, _first_words(line)))
        if tag:
            depth += len(re.findall(rf"<{re.escape(tag)}[\s>]", line)) - line.count(f"</{tag}>")
    return cuts


def _at_paragraphs(text: str) -> list[tuple[int, str]]:
    if estimate_tokens(text) <= LONG_TOKENS:
        return []
    cuts, before, blank = [], "", False
    for start, line, is_outside in open_lines(text):
        if not line.strip():
            blank = True
            continue
        # Text after a colon, and indented text, belongs to the previous paragraph.
        if blank and is_outside and before and not before.endswith((":", "：")) and not line[0].isspace():
            cuts.append((start, _first_words(line)))
        before, blank = line.rstrip(), False
    return cuts


def _first_words(line: str) -> str:
    """A name that, unlike a number, stays the same when paragraphs are added before it."""
    words = slug(line).split("-")
    return words[0][:8] if re.search(f"[{HAN}]", words[0]) else "-".join(words[:4])[:40]
