"""The message and the exit code of a command that couldn't finish. The code is never 1."""

from __future__ import annotations

import os
import traceback

from promptboard.core.i18n import error_message, error_with_type, tr
from promptboard.errors import OutputError, PromptboardError, ProviderError


def exit_code_of(error: BaseException) -> int:
    """3 if the model gave no usable answer, so that another try may help. Otherwise 2."""
    is_temporary = isinstance(error, ProviderError) and error.fault in ("transient", "held")
    return 3 if is_temporary or isinstance(error, OutputError) else 2


def error_json(error: BaseException) -> dict[str, dict[str, str]]:
    code = error.code if isinstance(error, PromptboardError) else PromptboardError.code
    return {"error": {"code": code, "message": message_of(error)}}


def message_of(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, PromptboardError):
        return error_message(error)
    from promptboard.core.credentials import mask_secrets
    from promptboard.tracing.capture import known_keys

    cause = f"sys.exit({error.code!r})" if isinstance(error, SystemExit) else error_with_type(error)
    frames = traceback.extract_tb(error.__traceback__)
    message = tr(
        "The command was stopped by {cause} ({file}, line {line}). "
        "Set PROMPTBOARD_DEBUG=1 for the traceback.",
        cause=cause,
        file=frames[-1].filename if frames else "?",
        line=frames[-1].lineno if frames else "?",
    )
    if os.environ.get("PROMPTBOARD_DEBUG", "0") not in ("", "0"):
        message += "\n" + "".join(traceback.format_exception(error))
    return mask_secrets(message, known_keys())
