"""Parts such as (1) and (a): in a question, in a student's solution and in the teacher's."""

import re
import unicodedata
from dataclasses import dataclass

from homework.answers.choices import split_options

SERIES = (
    [str(number) for number in range(1, 31)],
    list("abcdefghijklmnopqrstuvwxyz"),
    ["i", "ii", "iii", "iv", "v", "vi"],
    ["I", "II", "III", "IV"],
)
# At the start of a line or a sentence, unlike the "(1)" of "from (1)" and of "2(1)".
PRINTED = re.compile(
    r"(?m)(?:^|(?<=[.;:?!。．；：？，])|(?<=[.;:?!。．；：？,)）\]] )|(?<=  )"
    r"|(?=\([a-z]\) [A-Z][a-z]|（\d）[计化解求分因]))[ \t]*"
    r"(?P<label>[(（] ?(?P<name>\d{1,2}|[a-z]|[iv]{2,3}|[IV]{1,3}|[Ⅰ-Ⅳ]) ?[)）]|[⑴-⒇]"
    r"|(?P<open>[a-z])[)）]|^(?P<dot>[a-z]|[iv]{2,3})(?:\.| (?= ))(?= ))"
    r"(?! ?[中的知得式+×÷=])"
)
TYPED = re.compile(
    r"(?i)(?:解[:：]?|part|答[:：]?)? ?(?:\d{1,2}\.? ?(?=[(（a-z]))?"
    r"(?:[(（]?(\d{1,2}|[a-z]|[iv]{2,3})[)）]|第 ?(\d)[小 ]?[问题]|([a-z]|[iv]{2,3})[.:](?= ))[:：]?"
    r"(?! ?[+×*÷/^]| ?[-−] ?[(（]\d[)）])"
)


@dataclass(frozen=True)
class Part:
    name: str  # "1" for （1）
    label: str  # as printed
    start: int
    end: int


def find_parts(question: str, label: str = "") -> list[Part]:
    """In the order of their names, which isn't that of the text if they are printed in columns."""
    if split_options(question)[1] and not re.search(r"[(（]2[)）]", question):
        return []
    marks = []
    for match in PRINTED.finditer(question):
        name = unicodedata.normalize("NFKC", match["name"] or match["open"] or match["dot"] or match["label"])
        marks.append((name.strip("()"), match))
    runs = []
    for series in SERIES:
        run = []
        for name in series:
            mark = next((m for found, m in marks if found == name and m.start("label") >= len(label)), None)
            if mark is None:
                break
            run.append((name, mark))
        if len(run) > 1:
            runs.append(run)
    if not runs:
        return []
    outermost = min(runs, key=lambda run: run[0][1].start())
    starts = sorted(mark.start("label") for _, mark in outermost)
    ends = dict(zip(starts, [*starts[1:], len(question)], strict=True))
    parts = [Part(name, m["label"], m.start("label"), ends[m.start("label")]) for name, m in outermost]
    # "x + y = 10 (1)" numbers an equation, and leaves its part empty.
    return parts if all(re.search(r"\w", question[p.start + len(p.label) : p.end]) for p in parts) else []


def wording_of(question: str, parts: list[Part], part: Part, *, with_label: bool = False) -> str:
    """The stem that all parts share, and then the part's own text."""
    stem = question[: min(each.start for each in parts)].rstrip()
    own = question[part.start + (0 if with_label else len(part.label)) : part.end].strip()
    return f"{stem}\n{own}"


def split_steps(steps: list[str], like: str) -> dict[str, dict[int, str]]:
    """For each part labelled in the series of ``like``, its steps by their places, without the label."""
    series = next((names for names in SERIES if like in names), [])
    found: dict[str, dict[int, str]] = {}
    current: dict[int, str] = {}
    for at, step in enumerate(steps):
        step = unicodedata.normalize("NFKC", step[:1]) + step[1:] if "⑴" <= step[:1] <= "⒇" else step
        label = TYPED.match(step)
        typed = next(filter(None, label.groups())).lower() if label else None
        if label and (name := next((name for name in series if name.lower() == typed), None)):
            current = found.setdefault(name, {})
            step = step[label.end() :].strip()
        elif not found and re.search(r"\d", step):
            return {}
        if step:
            current[at] = step
    return {name: lines for name, lines in found.items() if lines}


def steps_for(steps: list[str], part: str) -> list[str]:
    return list(split_steps(steps, part).get(part, {}).values())
