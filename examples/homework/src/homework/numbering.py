"""Which of a paper's many numbers start its questions.

Each style of mark offers its best count of 1, 2, 3..., and the outermost count that isn't of sections wins.
"""

import re
from bisect import bisect
from itertools import islice, pairwise

from homework.marks import (
    ANSWERS,
    END,
    INSTRUCTION,
    NOTICE,
    SECTION,
    STYLES,
    TASK,
    Mark,
    find_marks,
    is_numbered,
)

# A short line with no punctuation, such as Geometry.
TITLE = re.compile(
    r"(?!(?i:solution|answer|proof|hint|step)|[解证答])[A-Z\u4e00-\u9fff][^.,:;?!=。，：；？]{1,40}"
)
# What follows a question's number in a table of scores.
SCORE = re.compile(r"(?i)(?:[\d\s.,:/()_]|points?|pts|marks?|分)*(?:(?:total\b|总分)(?s:.*))?")
UNFINISHED = re.compile(r"(?:[=+−<>,，]|\b(?:is|by|of|to|and|than|in))$")
ENDED = re.compile(r"[.?!。．？\]]$|^$")


def split(text: str) -> list[tuple[Mark, str]]:
    """Each question's mark and text. A question ends at the next one, or at a section's heading."""
    text = without_answer_key(text)
    marks = sequence(text)
    if not marks:
        return []
    starts = sorted(mark.start for mark in marks)
    chinese = find_marks(text, "二、")
    stops = {len(text), *starts, *(match.start() for match in END.finditer(text))}
    for headings in [match.start() for match in SECTION.finditer(text)], [mark.start for mark in chinese]:
        if headings and headings[0] < starts[0]:  # otherwise "Part A" is a part of a question
            stops.update(headings)
    # A last section such as 三、（10分）求… may be one question, with no number of its own.
    marks += [m for m in chinese if m.start in stops and m.start > starts[-1] and TASK.search(m.after)]
    ends = dict(pairwise(sorted(stops)))
    return [(mark, text[mark.start : ends[mark.start]].rstrip()) for mark in marks]


def without_answer_key(text: str) -> str:
    """A heading such as "Answers" ends the paper, unless the questions count on after it."""
    for heading in islice(ANSWERS.finditer(text), 5):
        paper, rest = text[: heading.start()], text[heading.end() :]
        if marks := sequence(paper):
            later = [mark.number for mark in find_marks(rest, marks[-1].style)]
            counts_on = later[:1] == [marks[-1].number + 1] or max(m.number for m in marks) + 1 in later
            return text if counts_on else paper
    return text


def sequence(text: str) -> list[Mark]:
    sections = [match.start() for match in SECTION.finditer(text)]
    counts = [count for style in STYLES if (count := count_in(find_marks(text, style), sections))]
    best: list[Mark] = []
    for count in sorted(counts, key=lambda count: count[0].start):
        if not best or gives_way(best, count):
            best = count
    return best


def count_in(marks: list[Mark], sections: list[int]) -> list[Mark]:
    """The questions, if they are in the style of these marks."""
    marks = without_instructions(marks)
    numbers = [mark.number for mark in marks]
    count = [mark for part in parts(marks, sections) for mark in best_count(part)]
    if not marks or marks[0].style == "2":  # any formula may hold a bare number
        return count if len(count) > 1 else []
    if len(count) < len(marks) and min(weights(marks)) > 0:
        if sorted(numbers) == list(range(1, len(marks) + 1)):  # two columns, read across
            return sorted(marks, key=lambda mark: mark.number)
        if numbers == sorted(set(numbers)) and len(marks) >= 2 * len(count) and STYLES[marks[0].style][0] < 2:
            return marks if len(marks) > 2 or not count else count  # exercises picked from a book
    return count


def without_instructions(marks: list[Mark]) -> list[Mark]:
    """Drop each list that mostly talks about the exam itself."""
    runs: list[list[Mark]] = []
    for mark in marks:
        if not runs or mark.number != runs[-1][-1].number + 1:
            runs.append([])
        runs[-1].append(mark)
    kept = []
    for run, following in pairwise([*runs, []]):
        votes = sum(map(is_instruction, run))
        announced = NOTICE.fullmatch(run[0].before) and (votes or following)
        followed = following and following[0].number == 1 and votes >= len(run) / 2
        if run[0].number != 1 or not (announced or followed or votes > max(1, len(run) / 2)):
            kept += run
    return kept


def is_instruction(mark: Mark) -> bool:
    # 一、选择题 and a question's （满分10分） use the same words.
    line = re.sub(r"[(（].*?[)）]", "", mark.after.strip().partition("\n")[0])
    return bool(INSTRUCTION.search(line)) and not TASK.search(line) and not is_section(mark)


def parts(marks: list[Mark], sections: list[int]) -> list[list[Mark]]:
    """Cut where the count starts again under a heading."""
    cut = [marks[:1]]
    for index, (previous, mark) in enumerate(pairwise(marks), 1):
        following = [later.number for later in marks[index + 1 : index + 2]]
        headed = bisect(sections, previous.start) < bisect(sections, mark.start)
        titled = following == [2] and TITLE.fullmatch(mark.before) and not is_numbered(mark.before)
        if mark.number == 1 and (titled or (headed and following in ([], [1], [2]))):
            cut.append([])
        cut[-1].append(mark)
    return cut


def weights(marks: list[Mark]) -> list[int]:
    """How much each mark looks like the start of a question. One below 0 can only fill a gap in a count."""
    alone = [mark.after.startswith("\n") and mark.style != "2" for mark in marks]
    often_alone = sum(alone) >= len(marks) / 2
    found = []
    for mark, is_alone in zip(marks, alone, strict=True):
        # An exponent, a root or a denominator gets a line of its own.
        in_formula = mark.before.endswith("√") or (
            is_alone and not often_alone and not ENDED.search(mark.before)
        )
        decimal = re.match(r"\d+\.\d{1,3}\D", mark.label + mark.after)
        in_list = mark.number == 1 and mark.before.endswith((":", "："))
        doubtful = in_formula or decimal or SCORE.fullmatch(mark.after)
        found.append(
            -1 if doubtful else 10 - 5 * bool(UNFINISHED.search(mark.before)) - 4 * in_list - is_alone
        )
    return found


def best_count(marks: list[Mark]) -> list[Mark]:
    """The rising count with the most weight. A late start costs, and so does a skipped number."""
    scores: list[int] = []
    links: list[int | None] = []
    best_at: dict[int, int] = {}  # for each number, the mark that ends the best count up to it
    for index, (mark, weight) in enumerate(zip(marks, weights(marks), strict=True)):
        options: list[tuple[int, int | None]] = [(0 if mark.number == 1 else -15, None)]
        follows = index > 0 and marks[index - 1].number == mark.number - 1
        for step, cost in (1, 0), (2, 7), (3, 9), (4, 12), (5, 12):
            if (link := best_at.get(mark.number - step)) is not None:
                options.append((scores[link] - cost - 3 * follows, link))
        if follows:  # a mark most likely belongs to the list just before it
            options.append((scores[index - 1], index - 1))
        score, link = max(options, key=lambda option: option[0])
        scores.append(score + weight)
        links.append(link)
        if mark.number not in best_at or scores[index] > scores[best_at[mark.number]]:
            best_at[mark.number] = index
    count = []
    link = scores.index(max(scores)) if scores and max(scores) > 0 else None
    while link is not None:
        count.append(marks[link])
        link = links[link]
    return count[::-1]


def is_section(mark: Mark) -> bool:
    return bool(SECTION.match(mark.label + mark.after))


def gives_way(first: list[Mark], later: list[Mark]) -> bool:
    """Are the questions the later count, though the other one starts first?"""
    rank, later_rank = STYLES[first[0].style][0], STYLES[later[0].style][0]
    starts = sorted(mark.start for mark in first)
    holders = {bisect(starts, mark.start) for mark in later}
    if len(later) == 1 and later[0].number > 1:  # a stray number
        return False
    if later_rank < rank:  # the first was a list on the cover
        return len(later) >= len(first) or (later_rank == 0 and later[0].start > starts[-1])
    if len(first) == 1 and first[0].number > 1:
        return True
    if later_rank > 1 and not all(map(is_section, first)):
        return False
    if len(first) == 1:  # a title
        return len(later) > 1
    if first[0].style not in ("二、", "II.", "2"):
        return False
    # These head sections if most say so, or if the later count runs on through them.
    runs_on = len(later) > len(first) and len(holders) > 1 and later[-1].number >= len(later)
    return len(holders) > len(first) / 2 and (runs_on or sum(map(is_section, first)) >= len(first) / 2)
