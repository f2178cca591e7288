"""Optional dependencies."""

from __future__ import annotations

import importlib
from types import ModuleType

from promptboard.core.i18n import tr
from promptboard.errors import ConfigError


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say which extra to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ConfigError(
            tr(
                'This needs the "{extra}" extra ({error}). Install promptboard[{extra}] from the same '
                'checkout, wheel or git URL, as in: pip install "path/to/promptboard[{extra}]"',
                extra=extra,
                error=error,
            )
        ) from error
