"""A section's fixed text is stored once, with its version. A trace holds references to it."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator, Mapping

from promptboard.core.text.template_tags import TEMPLATE_TAG
from promptboard.tracing.capture import CUT

# Noncharacters, which Unicode sets aside for a program's own use.
_OPEN, _CLOSE = "\ufdd3", "\ufdd4"
_REFERENCE = re.compile(f"{_OPEN}([0-9]+) ([0-9]+) ([0-9]+){_CLOSE}")
# A shorter text takes less room than a reference to it.
_MIN_LENGTH = 12


class StaticText:
    """``sections`` are a version's, as they were written."""

    def __init__(self, sections: Mapping[str, str]) -> None:
        self._pieces = {name: list(_fixed_pieces(text)) for name, text in sections.items()}

    def packed(self, name: str, text: str, copy: Callable[[str], str]) -> str:
        """With a reference for each fixed piece. What lies between them goes through ``copy``."""
        parts, position = [], 0
        for piece, reference in self._pieces.get(name, ()):
            if (start := text.find(piece, position)) >= 0:
                parts += [_without_marks(text[position:start], copy), reference]
                position = start + len(piece)
        return "".join([*parts, _without_marks(text[position:], copy)])


def unpacked(text: str, written: str) -> str:
    """``written`` is the version's section. A piece that it no longer holds is shown as cut."""

    def piece(reference: re.Match[str]) -> str:
        start, end, checksum = map(int, reference.groups())
        return written[start:end] if _checksum(written[start:end]) == checksum else CUT

    return _REFERENCE.sub(piece, text)


def _fixed_pieces(text: str) -> Iterator[tuple[str, str]]:
    position = 0
    for piece in map(str.strip, TEMPLATE_TAG.split(text)):
        position = text.index(piece, position)
        end = position + len(piece)
        if len(piece) >= _MIN_LENGTH:
            yield piece, f"{_OPEN}{position} {end} {_checksum(piece)}{_CLOSE}"
        position = end


def _without_marks(text: str, copy: Callable[[str], str]) -> str:
    return text and copy(text).replace(_OPEN, "\ufffd")


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
