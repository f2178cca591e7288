"""The teacher's file of reference solutions. ``sample/references.md`` shows the form."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from homework.errors import InputError
from homework.extractor import Question
from homework.marks import CHINESE, value
from homework.maths.instructions import MARKS
from homework.maths.notation import normalise
from homework.parts import split_steps
from homework.skeleton import skeleton

__all__ = ["References", "read_references", "skeleton"]

MAX_BYTES = 2_000_000
HEADING = re.compile(
    rf"##(?!#)\s*(?:第|\(|question|problem|q)?\s*(?P<number>\d{{1,4}}|{CHINESE})\s*(?:题|\)(?! ?\())?"
    r"(?:[.、]?\s*(?:\((?P<part>\d{1,2}|[a-z])\)(?![-+*/×÷^])|第(?P<chinese>\d)小?[问题])|(?P<letter>[a-z])\b(?=[.):]|\s*$))?"
    r"(?:[.、:)]|\s|$|(?<=[题问)]))(?P<wording>.*)",
    re.I,
)
TOPIC = re.compile(r"(?:topic|知识点|主题) ?: ?(.+)", re.I)
EXAMPLE = '"## 2" or "## 2. Solve 2x + 1 = 7."'
MAX_HEADING_LINES = 12


@dataclass(frozen=True)
class Entry:
    number: str
    question: str  # as much of its wording as the heading gives
    solution: str
    part: str | None = None
    topic: str | None = None

    @property
    def name(self) -> str:
        return f"{self.number}({self.part})" if self.part else self.number

    def serves(self, question: Question) -> bool:
        """A solution to several parts is of use only if it says which steps are whose."""
        names = [part.part or "" for part in question.parts]
        if self.part or not names:
            return self.part in (None, *names)
        steps = _without_question(self, question.text).splitlines()
        return bool(split_steps(steps, names[0]))

    def fits(self, number: str, question: str) -> bool:
        """The number decides, unless the wording is another question's: every paper has a question 2."""
        if number != self.number:
            return False
        if _symbols(self.question) or _words(self.question):
            return _is_from(self.question, question)
        given, used = (set(re.findall(r"\d+", normalise(text))) for text in (question, self.solution))
        return len(given) < 3 or self.solution.count("=") < 2 or bool(given & used)


@dataclass(frozen=True)
class References:
    entries: tuple[Entry, ...] = ()

    def fitting(self, number: str, question: str) -> list[Entry]:
        """One for the whole question or for each part. Of several, the one that quotes the question most."""
        found = sorted((e for e in self.entries if e.fits(number, question)), key=lambda e: len(e.question))
        return list({entry.part: entry for entry in found}.values())

    def find(self, number: str, question: str) -> str | None:
        """The solution, with a label before each part's."""
        entries = sorted(self.fitting(number, question), key=lambda entry: entry.part or "")
        labelled = [(f"({e.part}) " if e.part else "") + _without_question(e, question) for e in entries]
        return "\n".join(labelled) or None

    def unmatched(self, questions: list[Question]) -> list[str]:
        """The names of those that fit no question. Of headings that share a name, one must fit."""
        used = {
            entry.name
            for question in questions
            for entry in self.fitting(question.number, question.text)
            if entry.serves(question)
        }
        return list(dict.fromkeys(entry.name for entry in self.entries if entry.name not in used))


def read_references(path: Path) -> References:
    entries: list[Entry] = []
    waiting: dict[int, Entry] = {}  # the headings of the solution that is being read, by line
    steps: list[str] = []

    def close() -> None:
        topics = [match[1] for step in steps if (match := TOPIC.fullmatch(step.replace("：", ":")))]
        solution = "\n".join(step for step in steps if not TOPIC.fullmatch(step.replace("：", ":")))
        for row, entry in waiting.items():
            if not solution:
                raise _bad(
                    path, f"line {row}: question {entry.name} has no solution. Write it under the heading."
                )
            if any(e.name == entry.name and _key(e.question) == _key(entry.question) for e in entries):
                raise _bad(
                    path,
                    f"line {row}: question {entry.name} is here twice. Keep one, or add each one's wording.",
                )
            entries.append(replace(entry, solution=solution, topic=next(iter(topics), None)))
        waiting.clear()
        steps.clear()

    for row, line in enumerate(map(str.strip, _read(path).splitlines()), 1):
        narrow = "".join(unicodedata.normalize("NFKC", c) if c > "\u3000" or c.isspace() else c for c in line)
        if re.match("##(?!#)", narrow):
            heading = HEADING.match(narrow)
            if not heading:
                raise _bad(path, f"line {row}: a heading starts with the question's number, as in {EXAMPLE}")
            if steps:
                close()
            part = (heading["part"] or heading["chinese"] or heading["letter"] or "").lower() or None
            waiting[row] = Entry(str(value(heading["number"])), heading["wording"].strip(), "", part)
        elif narrow.startswith("# "):
            close()
        elif line and waiting:
            steps.append(line.removeprefix("### "))
    close()
    if not entries:
        raise _bad(path, f"no solutions were found. Start each with a heading such as {EXAMPLE}")
    return References(tuple(entries))


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise _bad(path, f"the file is over {MAX_BYTES:,} bytes. Keep only this term's papers in it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise _bad(path, f"it can't be read ({error.strerror}). Check the path.") from error
    except UnicodeDecodeError as error:
        raise _bad(path, "it is not UTF-8 text. Save it again as UTF-8.") from error


def _bad(path: Path, problem: str) -> InputError:
    return InputError("BAD_REFERENCES", f"{path}: {problem}")


def _symbols(text: str) -> list[str]:
    """The numbers and the signs that stay the same however a formula is typed."""
    return re.findall(r"\d+(?:\.\d+)?|[-+=<>≤≥√]", normalise(MARKS.sub("", text)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}|[\u4e00-\u9fff]", normalise(text).casefold()))


def _key(text: str) -> str:
    return "".join(re.findall(r"[^\W_]|[-+=<>≤≥√]", normalise(MARKS.sub("", text)).casefold()))


def _is_from(wording: str, question: str) -> bool:
    """It has no number, sign or word that the question lacks. A short title need only be near."""
    symbols, words, printed = _symbols(wording), _words(wording), _key(question)
    if Counter(symbols) - Counter(_symbols(question)):
        return False
    foreign = [word for word in words if word not in printed]
    return not foreign or (not symbols and len(words) <= 6 and 2 * len(foreign) <= len(words))


def _without_question(entry: Entry, question: str) -> str:
    """A question of several lines runs on under its heading."""
    lines, rest = entry.solution.splitlines(), _key(question)
    rest = rest.partition(_key(entry.question))[2] if entry.question else ""
    for _ in range(MAX_HEADING_LINES):
        if len(lines) < 2 or not _key(lines[0]) or not rest.startswith(_key(lines[0])):
            break
        rest = rest.removeprefix(_key(lines.pop(0)))
    return "\n".join(lines)
