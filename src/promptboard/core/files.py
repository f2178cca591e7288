"""Read and replace a user's text files."""

from __future__ import annotations

import errno
import math
import os
import shutil
import tempfile
from pathlib import Path
from typing import Literal

from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import marked, tr
from promptboard.errors import DefinitionError

MAX_BYTES = 5_000_000
_UNICODE = ("utf_8", "utf_16", "utf_32")
FileKind = Literal["prompt", "competitors", "rules", "schema", "file"]
_UNREADABLE: dict[FileKind, str] = {
    "prompt": marked("The prompt file {path} can't be read: {reason}. Check its path."),
    "competitors": marked("The competitor file {path} can't be read: {reason}. Check its path."),
    "rules": marked("The rules file {path} can't be read: {reason}. Check its path."),
    "schema": marked("the schema {path} can't be read: {reason}. Check its path."),
    "file": marked("The file {path} can't be read: {reason}. Check its path."),
}
_SAVE_AS_UTF8 = marked("Save it as UTF-8.")
NAME_THE_ENCODING = marked(
    "Save it as UTF-8, or name its encoding (such as gbk or cp1252) with encoding= or --encoding."
)


def detect_encoding(data: bytes, *others: str) -> str | None:
    """Unicode if the data is valid as that, or else the one of ``others`` that fits best, if any does."""
    from charset_normalizer import from_bytes

    # Users' text may look as odd as it likes, so no threshold rules an encoding out.
    found = from_bytes(
        data, threshold=math.inf, cp_isolation=[*_UNICODE, *others], preemptive_behaviour=False
    )
    # They are ranked by looks, by which UTF-8 with "€5" would lose to cp1252.
    return min((each.encoding for each in found), key=lambda name: name not in _UNICODE, default=None)


def read_text(
    path: Path,
    kind: FileKind,
    encoding: str | None = None,
    *,
    limit: int = MAX_BYTES,
    advice: str = _SAVE_AS_UTF8,
) -> str:
    """With no ``encoding`` it must be Unicode. The text has Unix line ends and no byte order mark.

    ``kind`` is what errors call the file, and ``advice`` ends an error about its encoding.
    """
    data = _read_bytes(path, kind, limit)
    encoding = encoding or detect_encoding(data) or "UTF-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise DefinitionError(
            tr(
                "{path} is not {encoding} text at line {line}. {advice}",
                path=path,
                encoding=encoding,
                line=line,
                advice=tr(advice),
            )
        ) from error
    except (UnicodeError, LookupError) as error:
        raise DefinitionError(
            tr(
                '{path} can\'t be read as "{encoding}". {advice}',
                path=path,
                encoding=encoding,
                advice=tr(advice),
            )
        ) from error
    if "\0" in text:
        raise DefinitionError(
            tr("{path} is not plain text: it holds NUL characters. {advice}", path=path, advice=tr(advice))
        )
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(path: Path, kind: FileKind, named: str | None) -> str | None:
    """For an encoding that was named for several files at once. It applies to those that are not Unicode."""
    if not named:
        return None
    data = _read_bytes(path, kind)
    found = detect_encoding(data)
    # English in UTF-16 with no byte order mark is valid UTF-8, with a NUL after each letter.
    return found if found and "\0" not in data.decode(found) else named


def probe_writing(path: Path) -> None:
    """Raise the ``OSError`` that writing would, without changing the file."""
    if path.exists():
        os.close(os.open(path, os.O_WRONLY))
    else:
        tempfile.TemporaryFile(dir=path.parent).close()


def replace_file(path: Path, data: bytes) -> None:
    """In one step, so that a full disk or a crash leaves the old file.

    A file that is itself a mount, or lies in a read-only folder, can only be written in place.
    """
    path = path.resolve()
    try:
        # Beside it, as any other folder may be on another volume.
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            _write_to_disk(draft := Path(folder, path.name), data)
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        if error.errno not in (errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        _write_to_disk(path, data)


def _write_to_disk(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _read_bytes(path: Path, kind: FileKind, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        reason = describe_os_error(error)
        raise DefinitionError(tr(_UNREADABLE[kind], path=path, reason=reason)) from error
    if len(data) > limit:
        raise DefinitionError(
            tr("{path} is larger than the limit of {limit} MB. Split it.", path=path, limit=limit // 10**6)
        )
    return data
