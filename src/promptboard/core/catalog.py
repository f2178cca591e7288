"""A language's .po file, as a gettext catalog. It is compiled in memory, so no .mo file can be outdated."""

from __future__ import annotations

import gettext
import io
import json
import re
import struct
from collections import defaultdict
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "locales"
_MAGIC = 0x950412DE
_FIELD = re.compile(r'^(msg[a-z_]+)(?:\[\d\])? ((?:".*"\n?)+)', re.MULTILINE)
_FUZZY = re.compile(r"^#,.*\bfuzzy\b", re.MULTILINE)


@cache
def load_catalog(language: str) -> gettext.NullTranslations:
    messages = read_po((FOLDER / f"{language}.po").read_text("utf-8"))
    return gettext.GNUTranslations(io.BytesIO(_compile(messages)))


def read_po(content: str) -> dict[str, str]:
    """The finished translations by their messages, both spelled as in a .mo file."""
    messages = {}
    for entry in content.split("\n\n"):
        fields: defaultdict[str, list[str]] = defaultdict(list)
        for keyword, lines in _FIELD.findall(entry):
            # The escapes that gettext's tools write are JSON's too.
            fields[keyword].append(json.loads(lines.replace('"\n"', ""), strict=False))
        if fields["msgstr"] and all(fields["msgstr"]) and not _FUZZY.search(entry):
            message = "\0".join(fields["msgid"] + fields["msgid_plural"])
            messages["\x04".join([*fields["msgctxt"], message])] = "\0".join(fields["msgstr"])
    return messages


def _compile(messages: dict[str, str]) -> bytes:
    """A .mo file: a header, the length and offset of each message and each translation, and their bytes."""
    order = sorted(messages)
    texts = [each.encode() for each in (*order, *map(messages.__getitem__, order))]
    header_size, count = 28, len(order)
    numbers = [_MAGIC, 0, count, header_size, header_size + 8 * count, 0, 0]
    offset = header_size + 16 * count
    for each in texts:
        numbers += [len(each), offset]
        offset += len(each) + 1
    return struct.pack(f"<{len(numbers)}I", *numbers) + b"\0".join(texts) + b"\0"
