"""The teacher's file of reference solutions. ``sample/references.md`` shows the form."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from homework.errors import InputError
from homework.skeleton import skeleton

__all__ = ["References", "read_references", "skeleton"]

MAX_BYTES = 2_000_000
HEADING = re.compile(
    r"##(?!#)\s*(?:第|\(|question|problem)?\s*(\d{1,4}|[一二三四五六七八九十]{1,3})\s*(?:题[.、:]?|[.、:)]|\s|$)(.*)",
    re.I,
)
EXAMPLE = '"## 2. Solve 2x + 1 = 7."'
SAME_SIGNS = str.maketrans("−–—×·÷", "---**/", "^")


@dataclass(frozen=True)
class Entry:
    number: str
    question: str
    solution: str


@dataclass(frozen=True)
class References:
    entries: tuple[Entry, ...] = ()

    def find(self, number: str, question: str) -> str | None:
        """The solution with this number and this wording: every paper has a question 2."""
        found = [e for e in self.entries if e.number == number and _asks(e.question, question)]
        return max(found, key=lambda entry: len(entry.question)).solution if found else None


def read_references(path: Path) -> References:
    entries: list[Entry] = []
    waiting: dict[
        tuple[str, str], int
    ] = {}  # the headings of the solution that is being read, with their lines
    steps: list[str] = []

    def close() -> None:
        for (number, question), row in waiting.items():
            if not steps:
                raise _bad(
                    path, f"line {row}: question {number} has no solution. Write it under the heading."
                )
            if any(e.number == number and _plain(e.question) == _plain(question) for e in entries):
                raise _bad(path, f"line {row}: question {number} is here twice. Keep one solution.")
            entries.append(Entry(number, question, "\n".join(steps)))
        waiting.clear()
        steps.clear()

    for row, line in enumerate(map(str.strip, _read(path).splitlines()), 1):
        wide = unicodedata.normalize("NFKC", line)
        if re.match("##(?!#)", wide):
            heading = HEADING.match(wide)
            if not heading or not _plain(heading[2]):
                raise _bad(path, f"line {row}: a heading needs the number and the question, as in {EXAMPLE}")
            if steps:
                close()
            waiting[_number(heading[1]), heading[2].strip()] = row
        elif wide.startswith("# "):
            close()
        elif line and waiting:
            steps.append(line)
    close()
    if not entries:
        raise _bad(path, f"no solutions were found. Start each with a heading such as {EXAMPLE}")
    return References(tuple(entries))


def _number(printed: str) -> str:
    tens, ten, ones = printed.translate(str.maketrans("一二三四五六七八九", "123456789")).partition("十")
    return str(int((tens or "1") + (ones.strip("十") or "0")) if ten else int(tens))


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


def _plain(text: str) -> str:
    """Words, numbers and operators, with none of the spacing and punctuation that a PDF changes."""
    text = unicodedata.normalize("NFKC", text).translate(SAME_SIGNS).casefold()
    return "".join(re.findall(r"[^\W_]|[-+*/=<>≤≥%√()]|(?<=\d)\.(?=\d)", text))


def _asks(wording: str, question: str) -> bool:
    """Whether the question is this wording, with at most a label before it and a remark after it."""
    before, found, after = _plain(question).partition(_plain(wording))
    label = re.fullmatch(
        r"(?:question|problem|q|第)?\(?(?:\d*|[ivx]+|[一二三四五六七八九十]+)\)?题?(?:\(.{1,12}\))?", before
    )
    # "2x = 4" must not match "2x = 45", "2x = 4 + x" or "12x = 4".
    joined = (
        before[-1:].isdigit() and _plain(wording)[0].isdigit() and not re.match(r"\s*\d+[.、．]\s", question)
    )
    return bool(
        found and label and not joined and re.fullmatch(r"(?:\(?\d+(?:marks?|points?|分)\)?)?", after)
    )
