"""Log lines on the terminal, such as a batch's progress, in the reader's language."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from promptboard.core.i18n import translating
from promptboard.core.language import ENGLISH, stream_language


@contextmanager
def translated_log_lines() -> Iterator[None]:
    """Only the handler of last resort is changed, so a log that the project has set up stays English."""
    if (language := stream_language(sys.stderr)) == ENGLISH:
        yield
        return
    import logging

    class TranslatingFormatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            with translating(language):
                return super().format(record)

    original, handler = logging.lastResort, logging.StreamHandler(sys.stderr)
    handler.setLevel(logging.WARNING)
    handler.setFormatter(TranslatingFormatter())
    logging.lastResort = handler
    try:
        yield
    finally:
        logging.lastResort = original
