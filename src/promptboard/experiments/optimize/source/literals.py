"""Python's string literals as passages. An escape, a field or a second literal keeps its spelling."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from promptboard.experiments.optimize.source.passages import Passage, Replacement, newline_of, replaced

# Stands for a field of an f-string.
FIELD = "\0"
_OPENING = re.compile(r"""(?:\s|\\\r?\n|#.*)*+([a-zA-Z]{0,2})("{3}|'{3}|["'])""")
_ESCAPE = re.compile(r"""\\(?:\r?\n|[\\'"abfnrtv]|[0-7]{1,3}|x..|u....|U.{8}|N\{.*?\})""")
_IN_FIELD = re.compile(r"""[{}]|'[^'\n]*'|"[^"\n]*\"""")


@dataclass(frozen=True, eq=False)
class _Literal:
    prefix: str
    quote: str
    # Where its prefix starts, and where its text does.
    start: int
    text_start: int

    def spelled(self, text: str, newline: str, before: str, after: str) -> str:
        """Between these pieces of source. A raw literal has no escapes, so the caller reads it back."""
        if "f" in self.prefix:
            text = text.replace("{", "{{").replace("}", "}}")
        if "r" not in self.prefix:
            text, mark = text.replace("\\", "\\\\"), self.quote[0]
            touches = (text.startswith(mark) and before == mark) or (text.endswith(mark) and after == mark)
            if self.quote in text or touches:
                text = text.replace(mark, f"\\{mark}")
        return text.replace("\n", newline if len(self.quote) == 3 else "\\n")


class _Character(NamedTuple):
    start: int
    end: int
    literal: _Literal


class PythonSource:
    """Raises a SyntaxError for a text that is not Python."""

    def __init__(self, text: str) -> None:
        self.text, self.newline = text, newline_of(text)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They were shown when it was imported.
            self.tree = compile(text, "<source>", "exec", ast.PyCF_ONLY_AST, dont_inherit=True, optimize=0)
        self._lines = re.split(r"(?<=\n)", text)
        self._starts = [0, *accumulate(map(len, self._lines))]

    def span(self, node: Any) -> tuple[int, int]:
        """Python counts a line's bytes, and not its characters."""

        def offset(line: int, column: int) -> int:
            return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())

        return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)

    def indent_at(self, node: Any) -> str:
        line: str = self._lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def passages(self) -> Iterator[Passage]:
        waiting: list[ast.AST] = [self.tree]
        while waiting:
            node = waiting.pop()
            if isinstance(node, ast.JoinedStr):
                parts = (str(e.value) if isinstance(e, ast.Constant) else FIELD for e in node.values)
                yield Passage("".join(parts), partial(self._in_source, node))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield Passage(node.value, partial(self._in_source, node))
            else:
                waiting += ast.iter_child_nodes(node)

    def docstring(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> Passage | None:
        if (text := ast.get_docstring(function, clean=False)) is None:
            return None
        statement: Any = function.body[0]
        node, margin = statement.value, self.indent_at(statement)

        def in_source(replacements: Sequence[Replacement]) -> list[Replacement]:
            new = replaced(text, replacements)
            # The closing quotes get a line of their own, which is not sent.
            if new.endswith(('"', "'", "\\")) or ("\n" in new and "\n" not in text):
                *replacements, last = sorted(replacements)
                end = f"{text[last.end :]}\n{margin}"
                replacements.append(Replacement(last.start, len(text), last.text + end))
            return self._in_source(node, replacements)

        return Passage(text, in_source, margin)

    def _in_source(self, node: ast.AST, replacements: Sequence[Replacement]) -> list[Replacement]:
        characters, found = list(self._characters(*self.span(node))), []
        for start, end, text in replacements:
            covered = characters[start:end]
            if not covered:
                beside = characters[max(start - 1, 0)]
                at = beside.end if start else beside.start
                covered = [_Character(at, at, beside.literal)]
            first, last = covered[0], covered[-1]
            runs = [list(run) for _, run in groupby(covered, lambda each: each.literal)]
            between = "".join(self.text[a[-1].end : b[0].start] for a, b in zip(runs, runs[1:], strict=False))  # noqa: RUF007
            # Literals that are written alike become one, unless a comment stands between them.
            is_alike = (first.literal.prefix, first.literal.quote) == (
                last.literal.prefix,
                last.literal.quote,
            )
            (own, *others) = [covered] if is_alike and "#" not in between else runs
            start, end = own[0].start, own[-1].end
            spelled = first.literal.spelled(text, self.newline, self.text[start - 1], self.text[end])
            found += [Replacement(start, end, spelled), *map(self._deletion, others)]
        return found

    def _deletion(self, run: Sequence[_Character]) -> Replacement:
        """A literal that would be left empty goes too, with its line if it is alone there."""
        literal, end = run[0].literal, run[-1].end
        if run[0].start != literal.text_start or not self.text.startswith(literal.quote, end):
            return Replacement(run[0].start, end, "")
        end, line = end + len(literal.quote), self.text.rfind("\n", 0, literal.start) + 1
        if not self.text[line : literal.start].strip() and self.text.startswith(self.newline, end):
            return Replacement(line, end + len(self.newline), "")
        return Replacement(literal.start, end, "")

    def _characters(self, at: int, end: int) -> Iterator[_Character]:
        """Where each character of the value is written."""
        text = self.text
        while at < end and (opening := _OPENING.match(text, at)):
            literal, at = (
                _Literal(opening[1].lower(), opening[2], opening.start(1), opening.end()),
                opening.end(),
            )
            while at < end and not text.startswith(literal.quote, at):
                sizes = self._next_sizes(at, literal)
                if escape := not sizes and _ESCAPE.match(text, at):
                    at = escape.end()
                for size in sizes:
                    yield _Character(at, at := at + size, literal)
            at += len(literal.quote)

    def _next_sizes(self, at: int, literal: _Literal) -> list[int]:
        """The lengths of the next one or two characters. There are none in a line's continuation."""
        text, pair = self.text, self.text[at : at + 2]
        if "r" in literal.prefix and pair in ("\\\\", "\\'", '\\"'):
            return [1, 1]
        if "r" not in literal.prefix and (escape := _ESCAPE.match(text, at)):
            return [] if escape[0].endswith("\n") else [len(escape[0])]
        if pair == "\r\n" or ("f" in literal.prefix and pair in ("{{", "}}")):
            return [2]
        if "f" in literal.prefix and pair[0] == "{":
            depth = 0
            for mark in _IN_FIELD.finditer(text, at):
                if not (depth := depth + (mark[0] == "{") - (mark[0] == "}")):
                    return [mark.end() - at]
        return [1]
