"""Parse JSON as models write it, without losing anything.

Every letter, digit, sign and item between the brackets ends up in the value, apart from comments. Only the
punctuation may differ from JSON's. Text that could be divided in two ways is an error.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from promptboard.core.i18n import error_message, marked, tr
from promptboard.core.text.regexes import lazy
from promptboard.prompts.contracts.escapes import unescape

MAX_DEPTH = 100

_CLOSERS = {"{": "}｝", "｛": "}｝", "[": "]］", "［": "]］"}
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "＂": "＂", "「": "」"}
_GAP = r"(?:\s++|(?://|#[ \t])[^\n]*+|/\*[^*]{0,1000}+\*/)*+"
_SPACE = lazy(_GAP)
_KEY = r"""(?:["'“‘＂][^"“”＂\n]{0,200}?["'”’＂]|[\w$-][\w$ -]{0,200}+)\s*+[:：]"""
_QUOTED_KEY = rf"""(?=["'“‘＂]){_KEY}"""
_SHORT_GAP = r"(?:\s{1,1000}+|(?://|#[ \t])[^\n]{0,1000}+|/\*[^*]{0,1000}+\*/){0,20}+"
# What may follow a string's closing quote, by where the string stands.
_AFTER = {
    "key": lazy(r"\s*+[:：]"),
    "field": lazy(rf"{_SHORT_GAP}(?:[}}｝]|[,，]{_SHORT_GAP}(?:[}}｝]|{_KEY}))|\s++{_QUOTED_KEY}"),
    "item": lazy(rf'{_SHORT_GAP}[\]］,，、]|[ \t\r]*+\n\s*+"\w'),
}
_NEXT_KEY = lazy(_QUOTED_KEY)
JSON_STRING = lazy(r'"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_AFTER_PLAIN = lazy(r'\s*+(?:[}\]]|,\s*+["{\[])')
_STRING_TOKEN = lazy(r"""\\.|["'”’＂」]""", re.DOTALL)
_WORD = (
    r"""(?:[^\s,，、{}\[\]｛｝［］"“”:：\\]|[:：](?=\d\d|//)|[ \t\xa0\u202f]++(?!//|#[ \t]|/\*)|{more})++"""
)
_UNQUOTED = {
    "key": lazy(r"[\w$-][\w$ -]*+"),
    "field": lazy(_WORD.replace("{more}", r"(?<=\d)[,，](?=\d++(?!\s*+[:：]))")),
    "item": lazy(_WORD.replace("{more}", "(?!)")),
}
_THOUSANDS = lazy(r"[-+−]?[1-9]\d{0,2}([,，])\d{3}(?:\1\d{3}(?!\d))*+(?!\d|[,，]\d{3}(?!\d))(?:\.\d+)?")
_LAST_GROUP = lazy(r"(?<=\d[,，])0\d\d(?!\d)")
_NUMBER = lazy(r"-?(?:0|[1-9]\d{0,3999})(?:\.\d+)?(?:[eE][-+]?\d+)?", re.ASCII)
_UNCLEAR_COMMA = marked("a comma in a list of numbers is ambiguous. Write numbers without commas")
_CONSTANTS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}
# What stands for a value in a sketch of the JSON, or for items that were left out.
_PLACEHOLDER = lazy(
    r"^(?:string|integer|number|boolean|any|nil|undefined|NaN|-?Infinity)\b(?! \w)|\.\.\.|…|^<| \| "
)


class Unquoted(str):
    """A value that was written without quotes. It keeps that form until its type is known."""

    __slots__ = ()


class LooseJsonError(ValueError):
    """``position`` is how far the text was read. ``is_sketch`` says that a placeholder stood there."""

    def __init__(self, problem: str, position: int, *, is_sketch: bool = False) -> None:
        super().__init__(problem)
        self.position, self.is_sketch = position, is_sketch


def parse_at(text: str, start: int) -> tuple[Any, int]:
    """The object or list that begins at ``start``, and where it ends."""
    parser = _Parser(text, start)
    return parser.value("item", 0), parser.at


def plain_object(text: str) -> dict[str, Any] | None:
    """The object, if the text is JSON of which every parser makes the same. This is far quicker."""
    if text[:1] != "{" or _UNUSUAL.search(text) or text.count("{") + text.count("[") >= MAX_DEPTH:
        return None
    try:
        found: dict[str, Any] = _STRICT.decode(text)
    except ValueError:
        return None
    return found


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError
    return found


# Of NaN and Infinity, int raises a ValueError.
_STRICT = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=int)
# Escapes, commas inside what may be one number, exponents, and more digits than a float holds.
_UNUSUAL = lazy(r"\\|[0-9](?:,[0-9]|[eE]|[0-9.]{15})|-0")


def untyped(value: Any) -> Any:
    """A parsed value as JSON data, for where no type says more. Unquoted text that isn't JSON stays text."""
    if isinstance(value, dict):
        return {key: untyped(each) for key, each in value.items()}
    if isinstance(value, list):
        return [untyped(each) for each in value]
    if not isinstance(value, Unquoted):
        return value
    if value in _CONSTANTS:
        return _CONSTANTS[value]
    if _NUMBER.fullmatch(number := value.replace("−", "-")):
        data = json.loads(number)
        return data if isinstance(data, int) or math.isfinite(data) else str(value)
    return str(value)


def unquoted_in(value: Any) -> Iterator[Unquoted]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from unquoted_in(each)
    elif isinstance(value, Unquoted):
        yield value


def loses_digits(value: Any) -> bool:
    """Whether a number in it is written otherwise than its float."""
    return any(
        isinstance(number := untyped(each), float) and repr(number) != each for each in unquoted_in(value)
    )


class _Parser:
    def __init__(self, text: str, at: int) -> None:
        self.text, self.at = text, at

    def value(self, place: str, depth: int) -> Any:
        first = self._peek()
        if first in _CLOSERS:
            if depth >= MAX_DEPTH:
                raise self._error(tr("the JSON is nested more than {limit} deep", limit=MAX_DEPTH))
            self.at += 1
            read = self._object if first in "{｛" else self._list
            return read(_CLOSERS[first], depth + 1)
        return self._string(place) if first in _QUOTES else self._unquoted(place)

    def _peek(self) -> str:
        """The next character that is not a space or a comment."""
        if self.text[self.at : self.at + 1] not in ('"', ",", ":"):
            gap = _SPACE.match(self.text, self.at)
            if gap and ("..." in gap[0] or "…" in gap[0]):
                raise self._error(tr("a comment stands for items that were left out"))
            self.at = gap.end() if gap else self.at
        if self.at == len(self.text):
            raise self._error(tr("the reply holds no complete JSON value"))
        return self.text[self.at]

    def _error(self, problem: str = "", *, is_sketch: bool = False) -> LooseJsonError:
        near = self.text[max(self.at - 20, 0) : self.at + 20]
        return LooseJsonError(
            problem or tr("the JSON is broken near: {text}", text=near), self.at, is_sketch=is_sketch
        )

    def _object(self, closers: str, depth: int) -> dict[str, Any]:
        result: dict[str, Any] = {}
        if self._peek() == "{":  # The doubled braces of a format string.
            result = self.value("item", depth)
            if self._peek() not in closers:
                raise self._error()
        while (first := self._peek()) not in closers:
            key = self._string("key") if first in _QUOTES else str(self._unquoted("key"))
            if self._peek() not in ":：":
                raise self._error()
            self.at += 1
            value = self.value("field", depth)
            if result.setdefault(key, value) != value:
                raise self._error(tr("{name}: it is given twice, with different values", name=key[:80]))
            if (following := self._peek()) in ",，":
                self.at += 1
            elif following not in closers and not _NEXT_KEY.match(self.text, self.at):
                raise self._error()
        self.at += 1
        return result

    def _list(self, closers: str, depth: int) -> list[Any]:
        result: list[Any] = []
        grouped: list[int] = []
        gaps = set()
        while self._peek() not in closers:
            if number := _THOUSANDS.match(self.text, self.at):
                grouped.append(len(result))
                result.append(Unquoted(number[0]))
                self.at = number.end()
            elif _LAST_GROUP.match(self.text, self.at):
                raise self._error(tr(_UNCLEAR_COMMA))
            else:
                result.append(self.value("item", depth))
            if (following := self._peek()) in ",，、":
                self.at += 1
                # Beside numbers with ASCII commas in them, a full-width one separates as a space does.
                is_other = following != "," and bool(grouped) and "," in result[grouped[-1]]
                gaps.add(" " if is_other else self.text[self.at : self.at + 1])
            elif following not in closers and not self._lacks_comma(result[-1], following):
                raise self._error()
        self.at += 1
        is_spaced = " " in gaps and not any(each.isdigit() for each in gaps)
        return self._regroup(result, set(grouped), is_spaced) if grouped else result

    @staticmethod
    def _lacks_comma(item: Any, following: str) -> bool:
        # A string ends before another only where a line ends.
        return (isinstance(item, dict) and following == "{") or (type(item) is str and following == '"')

    def _regroup(self, items: list[Any], grouped: set[int], is_spaced: bool) -> list[Any]:
        """In [1,200] the comma separates items, as JSON says. In [1,000] it can't: 000 is not an item."""
        parts = {at: re.split("[,，]", items[at]) for at in grouped}
        padded = [part[0] == "0" for each in parts.values() for part in each[1:]]
        if all(padded) or (is_spaced and any(padded)):
            return items
        if is_spaced or any(padded):
            raise self._error(tr(_UNCLEAR_COMMA))
        return [
            each
            for at, item in enumerate(items)
            for each in (map(Unquoted, parts[at]) if at in parts else [item])
        ]

    def _unquoted(self, place: str) -> Unquoted:
        if not (match := _UNQUOTED[place].match(self.text, self.at)):
            raise self._error(is_sketch=self.text.startswith(("...", "…"), self.at))
        word, self.at = Unquoted(match[0].rstrip()), match.end()
        if place != "key" and _PLACEHOLDER.search(word):
            raise self._error(tr("{value} is not a value", value=word[:80]), is_sketch=True)
        if ("'" in word.strip("'") and word.count("'") > 1) or word.endswith("'"):
            raise self._error()
        # After other text, or before a digit, the marks of a comment may be part of the value.
        comment = re.match(r"[ \t]*+(?://|#|/\*)[ \t]*+(.?)", self.text[self.at : self.at + 100])
        if comment and (comment[1].isdigit() or isinstance(untyped(word), str)):
            raise self._error()
        return word

    def _string(self, place: str) -> str:
        text, start = self.text, self.at
        plain = JSON_STRING.match(text, start)
        if plain and (_AFTER_PLAIN.match(text, plain.end()) or _AFTER[place].match(text, plain.end())):
            return self._unescape(plain[1], plain.end())
        if text.startswith(('"""', "'''"), start):
            return self._triple_quoted(place)
        opening, closing = text[start], _QUOTES[text[start]]
        for token in _STRING_TOKEN.finditer(text, start + 1):
            if token[0] == closing and _AFTER[place].match(text, token.end()):
                self.at = token.end()
                written = text[start + 1 : token.start()]
                if not _has_only_quotations(written, opening, closing, place):
                    raise self._error(tr('a quote inside a text is ambiguous. Write it as \\"'))
                return self._unescape(written, token.end())
        self.at = len(text)
        raise self._error(tr("the reply holds no complete JSON value"))

    def _triple_quoted(self, place: str) -> str:
        quotes, start = self.text[self.at : self.at + 3], self.at + 3
        end = self.text.find(quotes, start)
        while end >= 0 and self.text.startswith(quotes, end + 1):
            end += 1
        self.at = len(self.text) if end < 0 else end + 3
        if end < 0 or not _AFTER[place].match(self.text, self.at):
            raise self._error()
        written = self.text[start:end]
        if self._unescape(written, self.at) != written:
            raise self._error(tr("a backslash between triple quotes is ambiguous. Write a JSON string"))
        return written

    def _unescape(self, written: str, end: int) -> str:
        self.at = end
        try:
            return unescape(written)
        except ValueError as problem:
            raise self._error(error_message(problem)) from None


def _has_only_quotations(written: str, opening: str, closing: str, place: str) -> bool:
    """Whether the unescaped quotes in a string are apostrophes or whole quotations, and so divide nothing."""
    rest = re.sub(r"(?s)\\.", "x", written)
    if closing in "'’":
        rest = re.sub(
            rf"(?<=[a-zA-Zà-ÿ]){closing}(?=[a-zà-ÿ]|[A-Z][a-z])|(?<=s){closing}(?= [a-z])", "", rest
        )
    if place != "key":
        # In a list, "苹果"和"香蕉" may be two items.
        before = r"(?<![^\s(:：])" if place == "item" else r"(?<![a-zA-Z0-9])"
        inside = rf"(?=[^{opening}{closing}\w]*+\w)(?![\s,，、;；:：])[^{opening}{closing}]++(?<![\s{{\[])"
        rest = re.sub(
            rf"{before}{opening}{inside}{closing}(?![a-zA-Z0-9]|\s*+[:：]\s*+[\"'“\d\[{{])", "x", rest
        )
    # A string that opened with a curly quote may have closed with a straight one.
    return not {opening, closing, '"' if opening == "“" else opening} & set(rest)
