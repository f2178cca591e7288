"""Tell a pasted API key from a name, and read keys in the files that are written."""

from __future__ import annotations

import re

from promptboard.core.credentials import masked
from promptboard.core.i18n import tr

_RANDOM = re.compile(r"(?=[a-zA-Z]{0,40}\d)[a-zA-Z\d]{24}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")

# `promptboard check` loads the file without the key. With None, a model would use its provider's key.
_KEY_READER = """def _key_in(variable):
    if not os.environ.get(variable):
        print({warning!r} % variable, file=sys.stderr)
    return os.environ.get(variable) or "not-set"
"""


def key_reader() -> str:
    return _KEY_READER.format(
        warning=tr("{variable} is not set, so its model has no API key.", variable="%s")
    )


def may_hold_key(text: str) -> bool:
    return bool(masked(text) != text or _RANDOM.search(text))


def is_variable_name(text: str) -> bool:
    return text.isidentifier() and not may_hold_key(text)
