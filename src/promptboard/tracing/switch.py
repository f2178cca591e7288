"""Whether calls are traced and where to, as code or the environment asks."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from promptboard.tracing.capture import known_keys
from promptboard.tracing.writer import Writer

if TYPE_CHECKING:
    from promptboard.tracing.otel import Exporter


@dataclass(frozen=True)
class TracingConfig:
    """With ``text`` None, the environment decides."""

    writer: Writer | None
    exporter: Exporter | None = None
    text: bool | None = None
    keys: tuple[str, ...] = field(default_factory=known_keys, repr=False)

    def records_text(self) -> bool:
        if self.text is not None:
            return self.text
        return os.environ.get("PROMPTBOARD_TRACE_TEXT", "").strip().lower() in ("1", "true", "yes", "on")


_config: TracingConfig | None = None
_from_code = False
_variable = ""


def named_store() -> str:
    return os.environ.get("PROMPTBOARD_STORE", "")


def current() -> TracingConfig | None:
    # Read on every call, as an app may load its .env file after its imports.
    if not _from_code and (store := named_store()) != _variable:
        _replace(TracingConfig(Writer(store)) if store else None)
    return _config


def store_in_use() -> str | None:
    """The store that this process traces to, or None for the default."""
    return config.writer.store if (config := current()) and config.writer else None


def configure(config: TracingConfig | None) -> None:
    """With None, tracing is off until code enables it again or the variable changes."""
    global _from_code
    _from_code = config is not None
    _replace(config)


def _replace(config: TracingConfig | None) -> None:
    global _config, _variable
    old, _config = _config, config
    _variable = named_store()
    if old and old.writer:
        old.writer.close()
