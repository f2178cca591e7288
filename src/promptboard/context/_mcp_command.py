"""Split a command into words, in the same way on every operating system."""

from __future__ import annotations

import re
import shlex

from promptboard.core.i18n import tr

_SPACE = " \t\r\n"
_END = f"(?![^{_SPACE}])"
_POSIX_WORD = re.compile(rf"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^{_SPACE}'"\\])+{_END}""", re.S)
_WINDOWS_WORD = re.compile(rf"""(?:"[^"]*"|[^{_SPACE}"])+{_END}""")
_WINDOWS_PATH = re.compile(
    r"""
    (?:[\w-]+=)? "? (?:
        (?:[A-Za-z]:|\.\.?) \\ (?!\\)   # A drive, or the current or parent folder
        | \\\\ [\w.?$-]+ \\ (?!\\)      # A network share
    )
    # Outside quotes, a backslash before a letter or a digit escapes nothing.
    | (?:[^\s'"\\] | \\[^\s'"])*? \\ \.* \w
    """,
    re.X,
)


def split_command(command: str) -> list[str]:
    """Each word has POSIX quoting, unless it is a Windows path. Raises ``ValueError`` for an open quote."""
    words = []
    while command := command.lstrip(_SPACE):
        posix, windows = _POSIX_WORD.match(command), _WINDOWS_WORD.match(command)
        if posix and not _WINDOWS_PATH.match(command):
            words += shlex.split(posix[0])
            command = command[posix.end() :]
        elif windows and "\\" in windows[0]:
            words.append(windows[0].replace('"', ""))
            command = command[windows.end() :]
        else:
            raise ValueError(tr("A quote is not closed."))
    return words
