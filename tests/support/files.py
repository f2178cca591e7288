"""Editing the files of a project under test."""

import sys
from pathlib import Path


def edit(old, new, name="app.py"):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))
    sys.modules.pop("app", None)
