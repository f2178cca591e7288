"""Read a text file that a user wrote."""

from __future__ import annotations

import codecs
from pathlib import Path

from promptboard.errors import DefinitionError

MAX_BYTES = 5_000_000


def read_text(
    path: Path, kind: str, encoding: str | None = None, *, limit: int = MAX_BYTES, advice: str = ""
) -> str:
    """With no ``encoding`` it is UTF-8, or UTF-16 with a byte order mark. Lines come back with Unix ends.

    ``kind`` is what errors call the file, and ``advice`` is a further way out of a wrong encoding.
    """
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise DefinitionError(f"The {kind} {path} can't be read: {reason}. Check its path.") from error
    if len(data) > limit:
        raise DefinitionError(f"{path} is larger than a {kind}'s limit of {limit // 10**6} MB. Split it.")
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = encoding or ("UTF-16" if marked else "UTF-8")
    way_out = f"Save it as UTF-8{advice}."
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise DefinitionError(f"{path} is not {encoding} text at line {line}. {way_out}") from error
    except (UnicodeError, LookupError) as error:
        raise DefinitionError(f'{path} can\'t be read as "{encoding}". {way_out}') from error
    if "\0" in text:
        raise DefinitionError(f"{path} is not {encoding} text: it holds NUL characters. {way_out}")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
