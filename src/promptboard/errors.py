"""Every error that promptboard raises. Each has a stable ``code``; messages may change."""

from __future__ import annotations

from typing import Literal

__all__ = [
    "ArgumentError",
    "BudgetError",
    "CasesError",
    "ConfigError",
    "DefinitionError",
    "DeliveryError",
    "FlowError",
    "GuardError",
    "LockError",
    "OutputError",
    "PromptboardError",
    "PromptboardWarning",
    "ProviderError",
    "RefusalError",
    "StepLimitError",
    "StoreError",
    "SystemBusyError",
    "TruncatedError",
    "UsageError",
]


class PromptboardError(Exception):
    """The base class of all of them."""

    code = "ERROR"


class PromptboardWarning(UserWarning):
    """Something that works, but probably not as its author meant."""


class UsageError(PromptboardError):
    """The caller has something to correct. The command line exits with 2."""

    code = "BAD_USAGE"


class DefinitionError(UsageError):
    """A prompt's text, signature or options are wrong."""

    code = "BAD_DEFINITION"


class ArgumentError(UsageError):
    """A call's arguments don't fit the prompt's signature."""

    code = "BAD_ARGUMENTS"


class GuardError(ArgumentError):
    """The guard rejected a user's input."""

    code = "INPUT_REJECTED"


class BudgetError(UsageError):
    """A request doesn't fit its budget, even without all that may be left out."""

    code = "OVER_BUDGET"


class ConfigError(UsageError):
    """A model, a key or an extra is missing or unusable."""

    code = "BAD_CONFIG"


class CasesError(UsageError):
    """A case file can't be read, or doesn't fit the prompt."""

    code = "BAD_CASES"


class StoreError(UsageError):
    """The store can't be opened or written."""

    code = "BAD_STORE"


class LockError(UsageError):
    """The lock is missing, damaged or too new, or doesn't hold the prompt."""

    code = "BAD_LOCK"


class OutputError(PromptboardError):
    """The model answered, but not with what the contract asks for. ``reply`` is its last text."""

    code = "INVALID_OUTPUT"

    def __init__(self, message: str, reply: str = "") -> None:
        super().__init__(message)
        self.reply = reply


class TruncatedError(OutputError):
    """The reply was cut off at the token limit."""

    code = "TRUNCATED"


class RefusalError(OutputError):
    """The model, or its provider's filter, declined to answer."""

    code = "REFUSED"


class StepLimitError(OutputError):
    """An agent was still calling tools after ``max_steps`` replies."""

    code = "MAX_STEPS"


Fault = Literal["transient", "unreachable", "account", "request", "held"]


class ProviderError(PromptboardError):
    """No answer came.

    ``fault`` says what would help: trying again (``transient``), a server that listens
    (``unreachable``), another key, quota or model name (``account``), or another request (``request``).
    With ``held``, a breaker or a rate limit on this side kept the request from being sent.
    """

    code = "PROVIDER_ERROR"

    def __init__(
        self,
        message: str,
        fault: Fault = "transient",
        *,
        status: int | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.status = status
        self.retry_after = retry_after


class SystemBusyError(ProviderError):
    """Every level failed. ``causes`` holds each model's last error."""

    code = "SYSTEM_BUSY"
    causes: tuple[PromptboardError, ...] = ()


class DeliveryError(PromptboardError):
    """A mail or a webhook's post didn't arrive."""

    code = "NOT_SENT"


class FlowError(PromptboardError):
    """A step didn't happen, and the session is where it was. ``code`` says why."""

    code = "STEP_FAILED"

    def __init__(self, message: str, code: str = code) -> None:
        super().__init__(message)
        self.code = code
