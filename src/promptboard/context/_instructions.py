"""The chain of AGENTS.md files, from the user's level down to a subfolder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from promptboard.context._files import PathLike, find_file, find_folder, read_file
from promptboard.context._shared import Words, fill_wording
from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError
from promptboard.prompts.layout import delimit
from promptboard.prompts.section import Section

_WORDS: Words = {
    "en": "Follow these files, each headed by its origin. Where they disagree, the later one wins.\n{}",
    "zh": "# 指令\n遵循以下文件，每份的第一行是其来源。内容冲突时，以靠后的为准。\n{}",
}


def instructions(
    folder: PathLike = ".",
    *,
    names: str | Sequence[str] = ("AGENTS.md", "CLAUDE.md"),
    root: PathLike | None = None,
    user: PathLike | None = "~/.config/promptboard",
    encoding: str | None = None,
) -> Section:
    """A file from the ``user`` folder, then one from each folder from ``root`` down to ``folder``.

    In each, it is the first of ``names`` that has any text. ``root`` is by default the nearest folder
    with a ``.git``, or else ``folder`` itself. The files are read now, and are not templates.
    """
    start = find_folder(folder, "instructions")
    ancestors = [start, *start.parents]
    if root is None:
        top = next((each for each in ancestors if (each / ".git").exists()), start)
    elif (top := find_folder(root, "instructions")) not in ancestors:
        raise DefinitionError(
            tr(
                "instructions: {start} is not inside the root {top}. Correct one of them.",
                start=start,
                top=top,
            )
        )
    # Origins hold no absolute path, so that every checkout sends the same text.
    levels = [(each, "project", top) for each in reversed(ancestors[: ancestors.index(top) + 1])]
    if user is not None and (home := Path(user).expanduser().resolve()).is_dir() and home != top:
        levels.insert(0, (home, "user", home))
    blocks = []
    for directory, level, base in levels:
        for name in [names] if isinstance(names, str) else names:
            if (path := find_file(directory, name)) and (text := read_file(path, encoding)):
                blocks.append(delimit({"file": f"[{level}: {path.relative_to(base).as_posix()}]\n{text}"}))
                break
    return Section("instructions", fill_wording(_WORDS, "\n".join(blocks)) if blocks else "", literal=True)
