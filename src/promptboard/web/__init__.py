"""A flow or a prompt over HTTP, in FastAPI or Flask."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

from promptboard.core.extras import require
from promptboard.core.i18n import tr
from promptboard.errors import ConfigError

if TYPE_CHECKING:
    from uuid import UUID

    from fastapi import APIRouter
    from flask import Blueprint

    from promptboard.flows.flow import Flow
    from promptboard.runtime.prompt import Prompt

__all__ = ["blueprint", "router"]

_MAX_BODY = 20_000_000


def router(
    target: Flow | Prompt[..., Any],
    *,
    user: Callable[..., Any] | None = None,
    context: Callable[..., Any] | None = None,
    max_body: int = _MAX_BODY,
    unscoped: Collection[str] | None = None,
    allow_from_client: Collection[str] = (),
) -> APIRouter:
    """Routes for FastAPI's ``include_router``.

    ``user`` and ``context`` are dependencies. The first gives the id of the user, to whom a session then
    belongs, and the second a dict for the ``pb.Context`` parameters. ``max_body`` is in bytes.

    Sessions, idempotency keys and memory belong to one user, context, mount and target. ``unscoped`` names
    the context values that don't count for this, by default ``request_id``, ``trace_id``, ``span_id`` and
    ``correlation_id``. ``allow_from_client`` names the parameters that a client may set although a tool or
    a section takes them as a ``pb.Context``.
    """
    require("fastapi", "web")
    require("python_multipart", "web")
    from promptboard.web.for_fastapi import routes
    from promptboard.web.service import Service

    service = Service(target, max_body, context is not None, unscoped, allow_from_client)
    return routes(service, user, context)


def blueprint(
    target: Flow | Prompt[..., Any],
    *,
    user: Callable[[], str | int | UUID | None] | None = None,
    context: Callable[[], Mapping[str, Any]] | None = None,
    max_body: int = _MAX_BODY,
    unscoped: Collection[str] | None = None,
    allow_from_client: Collection[str] = (),
) -> Blueprint:
    """The same for Flask's ``register_blueprint``. ``user`` and ``context`` are called for each request."""
    try:
        from promptboard.web.for_flask import routes
    except ImportError as error:
        raise ConfigError(tr("A blueprint needs Flask 3.1 or newer ({error}).", error=error)) from error
    from promptboard.web.service import Service

    service = Service(target, max_body, context is not None, unscoped, allow_from_client)
    return routes(service, user, context)
