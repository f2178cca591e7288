"""A command for the user to copy."""

from __future__ import annotations

import shlex


def command_line(*words: str) -> str:
    return shlex.join(["promptboard", *words])


def flag_words(**values: object) -> list[str]:
    """A flag for each value, or for each item of a list. True gives the bare flag, and nothing gives none."""
    words = []
    for name, value in values.items():
        for each in value if isinstance(value, list) else [value] if value else []:
            words += [f"--{name.replace('_', '-')}", *([] if each is True else [str(each)])]
    return words
