"""The user's files as they were when a search began, and edits to them."""

from __future__ import annotations

import difflib
import io
import os
import tokenize
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from promptboard.core.files import MAX_BYTES, detect_encoding, probe_writing, replace_file
from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import tr
from promptboard.core.paths import project_root
from promptboard.experiments.optimize.source.literals import PythonSource
from promptboard.experiments.optimize.source.passages import (
    Replacement,
    data_passages,
    plain_passage,
    replaced,
)
from promptboard.experiments.optimize.source.patch import NotWritten, PassageLines
from promptboard.prompts.files.reader import DATA_SUFFIXES

_NO_LINE_END = "\n\\ No newline at end of file\n"

Patches = dict[Path, list[Replacement]]


class SourceFiles:
    def __init__(self) -> None:
        self.data: dict[Path, bytes] = {}
        self._encodings: dict[Path, str] = {}

    def remember(self, paths: Iterable[Path | None], encoding: str | None = None) -> None:
        for path in filter(None, paths):
            with suppress(OSError):
                if path not in self.data and path.stat().st_size <= MAX_BYTES:
                    self.data[path] = path.read_bytes()
            if encoding:
                self._encodings[path] = encoding

    def text(self, path: Path) -> str:
        """With its own line ends."""
        if path not in self.data:
            raise NotWritten(tr("{path} can't be read.", path=path))
        return self.data[path].decode(self._encoding(path), "surrogateescape")

    def passages(self, path: Path) -> Iterator[PassageLines]:
        with suppress(SyntaxError, ValueError, RecursionError):
            text = self.text(path)
            if path.suffix == ".py":
                found = PythonSource(text).passages()
            else:
                found = (
                    data_passages(text)
                    if path.suffix.lower() in DATA_SUFFIXES
                    else iter([plain_passage(text)])
                )
            yield from (PassageLines(path, each) for each in found)

    def edited(self, path: Path, replacements: Sequence[Replacement]) -> bytes:
        text, encoding = self.text(path), self._encoding(path)
        with suppress(UnicodeError):
            if text.encode(encoding, "surrogateescape") == self.data[path]:
                return replaced(text, replacements).encode(encoding, "surrogateescape")
        raise NotWritten(
            tr(
                "{path} can't hold the text in {encoding}. Save it as UTF-8.",
                path=path.name,
                encoding=encoding,
            )
        )

    def diff(self, path: Path, new: bytes) -> str:
        """As ``git apply`` takes it in the project's root."""
        name = Path(os.path.relpath(path.resolve(), project_root().resolve())).as_posix()
        texts = self.text(path), new.decode(self._encoding(path), "surrogateescape")
        before, after = (list(io.StringIO(each, newline="\n")) for each in texts)
        lines = difflib.unified_diff(before, after, f"a/{name}", f"b/{name}")
        return "".join(each if each.endswith("\n") else each + _NO_LINE_END for each in lines)

    def check_unchanged(self, paths: Iterable[Path]) -> None:
        for path in paths:
            with suppress(OSError):
                if path.read_bytes() == self.data.get(path):
                    continue
            raise NotWritten(tr("{path} has changed since the search began.", path=os.path.relpath(path)))

    def write_all(self, contents: Mapping[Path, bytes]) -> None:
        """If one can't be written, those before it get their old bytes back."""
        written: list[Path] = []
        try:
            for path, data in contents.items():
                _write(path, data)
                written.append(path)
        except BaseException:
            for path in written:
                _write(path, self.data[path])
            raise

    def _encoding(self, path: Path) -> str:
        if path.suffix == ".py":
            return tokenize.detect_encoding(io.BytesIO(self.data[path]).readline)[0]
        return self._encodings.get(path) or detect_encoding(self.data[path], "gb18030") or "utf-8"


def _write(path: Path, data: bytes) -> None:
    try:
        probe_writing(path)
        replace_file(path, data)
    except OSError as error:
        raise NotWritten(
            tr("{path} can't be written: {error}.", path=path, error=describe_os_error(error))
        ) from None
    # Python trusts bytecode of the same size and second.
    for stale in (path.parent / "__pycache__").glob(f"{path.stem}.*.pyc") if path.suffix == ".py" else ():
        with suppress(OSError):
            stale.unlink()


def add_patches(patches: Patches, found: Mapping[PassageLines, Sequence[Replacement]]) -> None:
    for place, replacements in found.items():
        patches.setdefault(place.path, []).extend(place.passage.in_source(replacements))
