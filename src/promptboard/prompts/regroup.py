"""Regroup a split text under its plain headings, without changing what is sent.

A block is a section as ``split`` gives it. Blocks are the units of a request: each is filled in, trimmed and
placed by its lifetime. So the sections cut from one block keep its lifetime and the white space between them,
and two blocks become one section only where they would be sent side by side anyway.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import is_chinese
from promptboard.prompts.plain_headings import follows_in_list, outermost_headings, plain_heading
from promptboard.prompts.section import Section, gap_of
from promptboard.prompts.split import heading_mark, open_lines, slug, starts_with_title, tagged_end
from promptboard.prompts.wording import GENERATED

# What a template defines is known only within its own section.
_DEFINES = lazy(r"\{%[-+]?\s*(?:set|macro)\b")
_OPENS, _CLOSES = ("{{", "{%"), ("}}", "%}")


def regroup(
    blocks: Sequence[Section],
    *,
    whole: Collection[str] = (),
    taken: Collection[str] = (),
    varies: Callable[[Section], bool] | None = None,
) -> tuple[Section, ...]:
    """The blocks themselves, if the text has no plain headings and no list was cut at its items.

    Those named in ``whole`` stay as they are, and no section gets a name in ``taken``. ``varies`` is given if
    blocks are laid out for the cache, and says whether a text has variables.
    """
    titles = _titles(blocks)
    # Each title, with the pieces below it.
    runs: list[tuple[str, list[Section]]] = []
    is_open, has_titles = False, any(titles)
    for index, (block, cuts) in enumerate(zip(blocks, titles, strict=True)):
        text = str(block.text)
        stays = _name(block) in whole or bool(block.lifetime or _DEFINES.search(text))
        own = [("", block)] if stays else list(_cut(block, cuts, varies))
        # As among # headings, the title of the whole text starts the task.
        is_title = (
            not index and len(own) > 1 and heading_mark(text) and "\n" not in str(own[0][1].text).strip()
        )
        if is_title and "task" not in whole:
            own[0] = ("task", own[0][1])
        own = [(title, replace(each, _blocks=(block,))) for title, each in own]
        if varies:
            own[-1] = (own[-1][0], replace(own[-1][1], _gap="\n\n"))
        is_paragraph = not stays and not starts_with_title(text)
        belongs = is_open and (has_titles or _is_next_item(blocks[index - 1], block))
        if belongs and is_paragraph and not own[0][0] and _can_join(runs[-1][1][-1], own[0][1], varies):
            runs[-1][1].append(own.pop(0)[1])
        runs += [(title, [piece]) for title, piece in own]
        # The paragraphs before the first heading are the task, and those after a heading belong to it.
        is_open = not stays and (is_paragraph or bool(runs[-1][0]))
    pieces = [(title, _joined(run)) for title, run in runs]
    return _named(pieces, taken) if any(title or len(run) > 1 for title, run in runs) else tuple(blocks)


def with_plain_heading(old: str, new: str) -> str | None:
    """``new`` under the plain heading of ``old``, unless it has its own. None if ``old`` has none."""
    start = len(old) - len(old.lstrip("\n"))
    line, _, body = old[start:].partition("\n")
    if not (heading := plain_heading(line)):
        return None
    own = plain_heading(new.partition("\n")[0])
    if own and (own.style, own.mark) == (heading.style, heading.mark):
        return new
    if heading.is_inline:
        return old[: start + heading.end] + new
    return old[: len(old) - len(body.lstrip("\n"))] + ("" if body else "\n") + new


def may_regroup(blocks: Sequence[Section]) -> bool:
    return any(_titles(blocks)) or any(_is_next_item(*pair) for pair in pairwise(blocks))


def _is_next_item(before: Section, block: Section) -> bool:
    """Whether the block goes on with a numbered list of Chinese text."""
    text = str(block.text)
    return not text.isascii() and is_chinese(text) and follows_in_list(str(before.text).split("\n"), text)


def count_headings(blocks: Sequence[Section]) -> int:
    return sum(map(len, _titles(blocks)))


def _titles(blocks: Sequence[Section]) -> list[dict[int, str]]:
    """For each block, the titles of its headings by their offsets."""
    titles: list[dict[int, str]] = [{} for _ in blocks]
    if all(str(each.text).isascii() for each in blocks):
        return titles
    places, lines, marked = [], list[str](), []
    for index, block in enumerate(blocks):
        closed = tagged_end(str(block.text))
        for start, line, is_open in open_lines(str(block.text)):
            if line.strip():
                if heading_mark(line):
                    marked.append(len(lines))
                places.append((index, start))
                lines.append(line if is_open and start >= closed else "…")
    # Below a # heading that isn't the title of the whole text, a plain one is a subheading.
    before = next((at for at in marked if at), len(lines))
    found = outermost_headings(lines, before)
    if marked and not found:
        marks = "＃" * min(len(heading_mark(lines[at]) or "#") for at in marked)
        found = {at: h for at, line in enumerate(lines) if (h := plain_heading(line)) and h.mark == marks}
    for at, heading in found.items():
        titles[places[at][0]][places[at][1]] = heading.title
    return titles


def _cut(
    block: Section, cuts: dict[int, str], varies: Callable[[Section], bool] | None
) -> Iterator[tuple[str, Section]]:
    """Its pieces, each with its title. A piece with none continues what came before the block."""
    text, starts = str(block.text), list(cuts.items())
    head = text[: starts[0][0]].strip() if starts else text
    # A template alone may come out empty, and an empty section is sent without its white space.
    if starts and (not head or (head.startswith(_OPENS) and head.endswith(_CLOSES))):
        starts[0] = (0, starts[0][1])
    else:
        starts.insert(0, (0, ""))
    block_varies = bool(varies and len(starts) > 1 and varies(block))
    for (start, title), (end, _) in pairwise([*starts, (len(text), "")]):
        body, is_last = text[start:end].rstrip(), end == len(text)
        gap = gap_of(block) if is_last else text[start + len(body) : end]
        piece = replace(block, text=body, _gap=gap, _continues=not is_last)
        if varies and block_varies and not varies(piece):
            piece = replace(piece, lifetime="session")
        yield title, piece


def _can_join(first: Section, second: Section, varies: Callable[[Section], bool] | None) -> bool:
    before, after = str(first._blocks[-1].text), str(second.text)
    if before.endswith(_CLOSES) and any(each in before for each in _OPENS):
        return False
    if after.startswith(_OPENS) and after.endswith(_CLOSES):
        return False
    return not varies or varies(first._blocks[-1]) == varies(second._blocks[0])


def _joined(pieces: Sequence[Section]) -> Section:
    *before, last = pieces
    return replace(
        last,
        name=pieces[0].name,
        text="".join(f"{each.text}{gap_of(each)}" for each in before) + str(last.text),
        lifetime=last.lifetime if all(each.lifetime for each in before) else None,
        _blocks=tuple(block for each in pieces for block in each._blocks),
    )


def _named(pieces: Sequence[tuple[str, Section]], taken: Collection[str]) -> tuple[Section, ...]:
    used = {*taken, *(_name(each) for title, each in pieces if not title)}
    sections, repeats = [], Counter[str]()
    for title, piece in pieces:
        name = _name(piece)
        if title:
            base = slug(title) or "section"
            # It takes a generated section's name only if that is not sent, so nothing is joined to it.
            name = GENERATED.get(base, base)
            name = base if name in used else name
            while name in used:
                repeats[base] += 1
                name = f"{base}-{repeats[base] + 1}"
            used.add(name)
        sections.append(replace(piece, name=name))
    return tuple(sections)


def _name(block: Section) -> str:
    return GENERATED.get(block.name, block.name)
