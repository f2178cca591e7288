"""Who may see the dashboard and act on it."""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import parse_qsl, urlencode

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

from promptboard.core.i18n import tr, translate
from promptboard.dashboard.pages import page, problem
from promptboard.errors import UsageError
from promptboard.web.server import in_url, is_loopback

MIN_TOKEN = 16
MAX_FORM = 1_000_000
_HEADERS = {
    # Bars are placed by style attributes, which can load nothing under this policy.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "style-src-attr 'unsafe-inline'; img-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Permissions:
    """``run`` lets the playground make up to ``max_calls`` calls. ``write`` lets pages edit and delete."""

    run: bool = False
    write: bool = False
    max_calls: int = 0


def check_allowed(request: Request, permission: Literal["run", "write"]) -> None:
    if not getattr(request.app.state.permissions, permission):
        raise HTTPException(403, tr("This is off. Start the dashboard with --allow-{flag}.", flag=permission))


class AuthMiddleware:
    """The middleware that checks every request."""

    def __init__(self, host: str, token: str | None) -> None:
        if (token or not is_loopback(host)) and len(token or "") < MIN_TOKEN:
            raise UsageError(tr("PROMPTBOARD_UI_TOKEN needs at least {limit} characters.", limit=MIN_TOKEN))
        self.form_key = secrets.token_urlsafe(32)
        self._token, self._hosts = token, {in_url(host), "localhost", "127.0.0.1", "[::1]"}
        digest = hashlib.sha512(f"cookie {token}".encode(errors="replace")).hexdigest()
        # Ports share their cookies, so two dashboards need two names.
        self._cookie_name, self._cookie_value = f"promptboard-{digest[:8]}", digest[8:]

    async def __call__(self, request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        response = self._check_origin(request) or await self._authenticate(request)
        if response is None and "%00" in request.url.path + request.url.query:
            response = problem(request, 400, tr("The address contains a NUL character."))
        response = response or await handle(request)
        response.headers.update(_HEADERS)
        return response

    def _check_origin(self, request: Request) -> Response | None:
        headers = request.headers
        host = headers.get("host", "").lower()
        # Another site can point a name of its own at this machine. It would have no token.
        if not self._token and not {host, host.rpartition(":")[0]} & self._hosts:
            return PlainTextResponse(
                translate(tr("Open the dashboard as localhost, or set PROMPTBOARD_UI_TOKEN.")), 403
            )
        followed_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        site, origin = headers.get("sec-fetch-site"), headers.get("origin", "null").lower()
        # A browser says which site it is only over TLS or to loopback. A proxy may rename the host.
        own_names = (host, headers.get("x-forwarded-host", "").lower())
        is_foreign = site is None and origin != "null" and origin.partition("://")[2] not in own_names
        if is_foreign or (site in ("cross-site", "same-site") and not followed_link):
            return PlainTextResponse(translate(tr("Another site can only link to the dashboard.")), 403)
        return None

    async def _authenticate(self, request: Request) -> Response | None:
        if not self._token or request.url.path.startswith("/static/"):
            return None
        query = dict(request.query_params)
        signed_in = _matches_secret(
            request.cookies.get(self._cookie_name, ""), self._cookie_value
        ) or _matches_secret(request.headers.get("authorization", ""), f"Bearer {self._token}")
        offered = query.pop("token", None)
        if signed_in and offered is None:
            return None
        if request.method == "POST" and _content_length(request) <= MAX_FORM:
            offered = (await _form_fields(request)).get("token")
        if not signed_in and not _matches_secret(offered or "", self._token):
            return page(request, "token.html", 401, wrong=offered is not None)
        # Without the token, and with one slash: two would lead to another host.
        path = "/" + request.url.path.lstrip("/\\")
        response = RedirectResponse(f"{path}?{urlencode(query)}".removesuffix("?"), 303)
        response.set_cookie(
            self._cookie_name, self._cookie_value, httponly=True, secure=request.url.scheme == "https"
        )
        return response


async def _verified_form(request: Request) -> dict[str, str]:
    if _content_length(request) > MAX_FORM:
        raise HTTPException(413, tr("A form can hold {count:,} bytes. Shorten it.", count=MAX_FORM))
    fields = await _form_fields(request)
    if not _matches_secret(fields.get("key", ""), request.app.state.form_key):
        raise HTTPException(
            403, tr("The form is from another site, or from before a restart. Reload its page.")
        )
    return fields


async def _form_fields(request: Request) -> dict[str, str]:
    pairs = parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True)
    return {name: value.replace("\r\n", "\n") for name, value in pairs}


def _content_length(request: Request) -> float:
    unknown = "transfer-encoding" in request.headers
    return float("inf") if unknown else int(request.headers.get("content-length", 0))


def _matches_secret(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


# The fields of a form that one of our own pages sent.
Form = Annotated[dict[str, str], Depends(_verified_form)]
