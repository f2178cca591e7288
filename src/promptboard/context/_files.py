"""Find and read the files that sections are made of."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from promptboard.core.files import NAME_THE_ENCODING, encoding_of, read_text
from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError

PathLike = str | os.PathLike[str]


def find_folder(place: PathLike, owner: str) -> Path:
    """A relative path is looked for beside the file that called ``owner``, then in the working folder."""
    path = Path(place).expanduser()
    beside = Path(sys._getframe(2).f_globals.get("__file__") or ".").parent / path
    for each in [beside, path] if path.parts else [path]:
        if each.is_dir():
            return each.resolve()
    raise DefinitionError(
        tr(
            "{owner}: there is no folder {path}. Create it, or correct the path.",
            owner=owner,
            path=path.absolute(),
        )
    )


def list_folder(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir(), key=lambda each: each.name)
    except OSError as error:
        raise DefinitionError(
            tr("The folder {folder} can't be read: {reason}.", folder=folder, reason=describe_os_error(error))
        ) from error


def find_file(folder: Path, name: str) -> Path | None:
    """The name is case-insensitive, as on the Windows or macOS machine where it may have been saved."""
    found = [each for each in list_folder(folder) if each.name.lower() == name.lower() and each.is_file()]
    return min(found, key=lambda each: each.name != name, default=None)


def read_file(path: Path, encoding: str | None) -> str:
    """Its text, which may be empty. ``encoding`` is for the files that are not UTF-8: a folder mixes both."""
    return read_text(path, "file", encoding_of(path, "file", encoding), advice=NAME_THE_ENCODING).strip()
