"""Line breaks in Chinese. Rich breaks only at spaces, which leaves most of a line of Chinese empty."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions
from rich.measure import Measurement
from rich.text import Text

_WIDE = "\u2e80-\ua4cf\uf900-\ufaff\uff00-\uff60"
_OPENING, _CLOSING = "（“‘《【「", "，。、；：！？）”’》】」…"
# What stays on one line: a word, or a wide character after its number, with the punctuation around it.
_UNIT = re.compile(
    rf"[{_OPENING}]*(?:(?:\d[\d,.]* ?)?[{_WIDE}]|[^\s{_WIDE}{_OPENING}{_CLOSING}]+|\S)[{_CLOSING}]*|\n"
)


class WideText:
    """A Rich renderable."""

    def __init__(self, text: Text) -> None:
        self._text = text

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        plain = self._text.plain
        shortest = max(map(cell_len, _UNIT.findall(plain)), default=0)
        return Measurement(shortest, max(map(cell_len, plain.split("\n"))))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        for line in self._text.divide(_breaks(self._text.plain, options.max_width)):
            line.rstrip()
            yield line


def _breaks(text: str, width: int) -> Iterator[int]:
    start = 0
    for unit in _UNIT.finditer(text):
        if unit[0] == "\n":
            yield (start := unit.end())
        elif unit.start() > start and cell_len(text[start : unit.end()]) > width:
            yield (start := unit.start())
