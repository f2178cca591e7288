r"""The backslashes in a JSON string, which a model may have left unescaped.

``"\frac"`` is valid JSON for a form feed and "rac", so the JSON grammar alone can't tell what was meant.
"""

from __future__ import annotations

import json
import re
from bisect import bisect
from dataclasses import dataclass

from promptboard.core.text.regexes import lazy

_ESCAPE = lazy(r"\\(?:u[0-9a-fA-F]{4}|[bfnrt][a-zA-Z]*|.)", re.DOTALL)
# The LaTeX commands that begin like a JSON escape, and whose other letters begin no ordinary text.
_COMMAND = lazy(
    r"\\(?:f(?:rac|orall|box|lat|rown|ootnote)"
    r"|b(?:eta|egin|ar|inom|oxed|old(?:symbol)?|ecause|ig[a-z]*|ot|ullet|mod|ackslash|reve|f|m)"
    r"|t(?:imes|heta|ilde|frac|binom|herefore|riangle[a-z]*|anh|extstyle|(?:ext[a-z]*|ag)(?=\{))"
    r"|r(?:ight[a-z]*|angle|floor|ceil|brace|brack|[vV]ert|ho|m(?=[ {])|ef(?=\{))"
    r"|n(?:abla|otin|[lg]eq(?:slant)?|gtr|su[bp]seteq|(?:left|right|Right)arrow|ewline|ewcommand|ewpage"
    r"|onumber|oindent|olimits|(?<=[\w )}]..)eq(?! *+[=.,(_:)])))(?![a-zA-Z])"
)
# These are commands too, but a line may begin with "u", and a cell with "an".
_SHORT_COMMANDS = {"nu", "ne", "neq", "ni", "not", "neg", "to", "top", "tan", "tau", "text"}
_SHORT_COMMANDS |= {"nmid", "nsim", "nexists", "nless", "nsubset", "nsupset", "nparallel", "ncong"}
_INLINE_MATH = lazy(
    r"(?<![$\\])\$(?![\s$])[^$]{1,500}+(?<!\s)\$(?![$({]|(?a:\w))|\\\((?:[^\\]|\\[^()]){1,500}+\\\)"
)
_NAME = lazy("[a-zA-Z]{2}")
_WINDOWS_PATH = lazy(r"(?:[C-Z]:|%\w+%|\.\.?)\\[bfnrt][\w\\.-]+|[\w-]+\\t[\w\\-]+\.[a-z]{1,4}")
_UNCLEAR = r"a backslash in a text is ambiguous. Write each backslash as \\"


@dataclass(frozen=True)
class _Habits:
    """What a whole string shows. It ``has_literal`` backslashes if it leaves some unescaped."""

    has_literal: bool
    is_latex: bool
    has_rows: bool
    has_lines: bool
    has_path: bool
    # Where each formula between dollar signs or \( \) starts and ends.
    math: list[int]


def unescape(written: str) -> str:
    """The text between a string's quotes. Raises ValueError if a backslash has two readings."""
    if "\\" not in written:
        return written
    escapes = list(_ESCAPE.finditer(written))
    math = [end for each in _INLINE_MATH.finditer(written) for end in each.span()]
    commands = {each.start() for each in escapes if _is_command(each, math)}
    has_lines = any(
        each[0][1] == "n" and each[0][1:] not in _SHORT_COMMANDS and each.start() not in commands
        for each in escapes
    )
    if commands and not has_lines:
        # Beside other commands, one that stands where an operator or an operand would is a command too.
        short = (each.start() for each in escapes if each[0][1:] in _SHORT_COMMANDS)
        commands |= {start for start in short if start and written[start - 1] in " =({"}
    literal = commands | {each.start() for each in escapes if not _is_json_escape(each[0])}
    habits = _Habits(
        has_literal=bool(literal),
        is_latex=bool(commands or math or "$$" in written or re.search(r"\\[a-zA-Z]+\{|\\\[", written)),
        has_rows=any(each[0] == r"\begin" for each in escapes),
        has_lines=has_lines,
        has_path=bool(re.search(r"[A-Z]:\\[^n]", written)),
        math=math,
    )
    # A writer who escapes some backslashes and leaves none bare has written proper JSON.
    is_proper = not literal and any(each[0] == "\\\\" for each in escapes)
    others = (each for each in escapes if each.start() not in literal)
    if not is_proper and (_WINDOWS_PATH.fullmatch(written) or any(_is_ambiguous(e, habits) for e in others)):
        raise ValueError(_UNCLEAR)

    def as_json(escape: re.Match[str]) -> str:
        if escape.start() in literal:
            return "\\" + escape[0]
        return {"\\'": "'", '\\"': "\\u0022"}.get(escape[0], escape[0])

    escaped = _ESCAPE.sub(as_json, written).replace('"', '\\"')
    return str(json.loads(f'"{escaped}"', strict=False))


def _is_json_escape(escape: str) -> bool:
    return escape[1] in "\"'\\/bfnrt" or (escape[1] == "u" and len(escape) == 6)


def _is_command(escape: re.Match[str], math: list[int]) -> bool:
    if _COMMAND.match(escape.string, escape.start()):
        return True
    return escape[0][1:] in _SHORT_COMMANDS and bisect(math, escape.start()) % 2 == 1


def _is_ambiguous(escape: re.Match[str], habits: _Habits) -> bool:
    """For a valid JSON escape."""
    letter, word, text = escape[0][1], escape[0][1:], escape.string
    if letter in "\"'/u":
        return False
    if letter == "\\":
        # It is one backslash in JSON, and ends a row in LaTeX. Before a command's name, it is JSON's.
        return habits.has_literal and not (
            habits.is_latex and _NAME.match(text, escape.end()) and not habits.has_rows
        )
    if letter in "bf":
        return habits.has_literal or (len(word) > 2 and (letter == "b" or habits.is_latex))
    before, after = text[escape.start() - 1 : escape.start()], text[escape.end() : escape.end() + 1]
    if word in _SHORT_COMMANDS:
        is_operator = before in " =(" or (
            before.isalnum() and word in ("ne", "to", "tan") and after.isdigit()
        )
        return (
            habits.has_literal
            or (is_operator and after != ".")
            or (habits.is_latex and after in " _^" and not habits.has_lines)
        )
    if not habits.has_literal:
        return letter == "r" and len(word) > 2  # A carriage return comes before a line break.
    if not habits.is_latex:
        return True
    # It may be a command that isn't listed, or a folder's name.
    is_in_formula = (
        bisect(habits.math, escape.start()) % 2 == 1 or after == "{" or (before == " " and letter != "n")
    )
    return word[1:2].islower() and (is_in_formula or habits.has_path)
