"""Running headers, footers and page numbers."""

import re
from collections import Counter

from homework.marks import SECTION, is_numbered

DEPTH = 4  # lines at each end of a page
LONGEST = 150
PAGE_NUMBER = re.compile(r"[-–—· ]*(\d{1,3})[-–—· ]*")
FURNITURE = re.compile(
    r"(?i)[^。]{0,30}第 ?\d+ ?页\W{0,3}(?:共 ?\d+ ?页\W?)?"
    r"|(?:.*\W )?page \d+(?: ?(?:of|/) ?\d+)?|.* page \d+ of \d+"
    r"|\W*(?:please )?turn over\W*|(?:question|problem) \d+ \(?continued\)?"
)
# A formula, a sentence, a part or an option.
BODY = re.compile(r"=|[a-z][.?]$|[。？]$|^\(?[a-dA-D][.．)]|^[^\w\ufffd]+$|\\[a-z]")


def body_of(pages: list[list[str]]) -> list[slice]:
    """Each page's lines, without those at its ends that recur from page to page."""
    seen: Counter[tuple[str, int]] = Counter()
    for number, lines in enumerate(pages, 1):
        seen.update({shape for line in lines[:DEPTH] + lines[-DEPTH:] for shape in shapes(line, number)})
    often = max(2, len(pages) * 0.4)  # left and right pages may differ

    def is_margin(line: str, number: int) -> bool:
        if len(line) > LONGEST:
            return False
        if bare := PAGE_NUMBER.fullmatch(line):
            return int(bare[1]) == number or seen[shapes(line, number)[1]] >= max(3, often)
        recurs = any(seen[shape] >= often for shape in shapes(line, number))
        return any(map(FURNITURE.fullmatch, [line, *line.split("  ")])) or (recurs and not is_content(line))

    bodies = []
    for number, page in enumerate(pages, 1):
        # A header that starts on the second of two pages doesn't recur.
        is_headed = number > 1 and len(page) > 1 and starts_something(page[1]) and is_title(page[0])
        lines, start = page[is_headed:], int(is_headed)
        numbered = False  # A page has one number. Another is a denominator, or a question's.
        for end in [-1] * DEPTH + [0] * DEPTH:
            if lines and is_margin(lines[end], number) and not (numbered and lines[end].isdecimal()):
                line = lines.pop(end)
                start += end == 0
                numbered = numbered or bool(PAGE_NUMBER.fullmatch(line) or FURNITURE.fullmatch(line))
        bodies.append(slice(start, start + len(lines)))
    return bodies


def shapes(line: str, page: int) -> list[tuple[str, int]]:
    """The line itself, and the line with each of its numbers taken as counting pages."""
    numbers = re.finditer(r"\d{1,4}", line) if len(line) <= LONGEST else ()
    return [(line, 0), *((f"{line[: n.start()]}#{line[n.end() :]}", int(n[0]) - page) for n in numbers)]


def starts_something(line: str) -> bool:
    return is_numbered(line) or bool(SECTION.match(line))


def is_title(line: str) -> bool:
    """Words at the two ends of a line, with no question in them."""
    return not is_content(line) and bool(re.fullmatch(r"[^\W\d][\w ·:-]+  [\w ·:-]{4,}", line))


def is_content(line: str) -> bool:
    """With a question to a page, "Problem 2" and "(a) Find x." recur as a header does."""
    return starts_something(line) or bool(BODY.search(line))
