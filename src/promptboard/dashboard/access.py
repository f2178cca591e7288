"""Who may see the dashboard and act on it."""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Awaitable, Callable
from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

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


class Door:
    """The middleware that every request passes."""

    def __init__(self, host: str, token: str | None) -> None:
        if (token or not is_loopback(host)) and len(token or "") < MIN_TOKEN:
            raise UsageError(f"PROMPTBOARD_UI_TOKEN needs at least {MIN_TOKEN} characters.")
        self.form_key = secrets.token_urlsafe(32)
        self._token, self._hosts = token, {in_url(host), "localhost", "127.0.0.1", "[::1]"}
        digest = hashlib.sha512(f"cookie {token}".encode(errors="replace")).hexdigest()
        # Ports share their cookies, so two dashboards need two names.
        self._cookie, self._pass = f"promptboard-{digest[:8]}", digest[8:]

    async def __call__(self, request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        response = self._from_elsewhere(request) or await self._signing_in(request)
        if response is None and "%00" in request.url.path + request.url.query:
            response = problem(request, 400, "The address holds a NUL character.")
        response = response or await handle(request)
        response.headers.update(_HEADERS)
        return response

    def _from_elsewhere(self, request: Request) -> Response | None:
        headers = request.headers
        host = headers.get("host", "").lower()
        # Another site can point a name of its own at this machine. It would have no token.
        if not self._token and not {host, host.rpartition(":")[0]} & self._hosts:
            return PlainTextResponse("Open the dashboard as localhost, or set PROMPTBOARD_UI_TOKEN.", 403)
        followed_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        if headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link:
            return PlainTextResponse("Another site can only link to the dashboard.", 403)
        return None

    async def _signing_in(self, request: Request) -> Response | None:
        if not self._token or request.url.path.startswith("/static/"):
            return None
        query = dict(request.query_params)
        known = _same(request.cookies.get(self._cookie, ""), self._pass) or _same(
            request.headers.get("authorization", ""), f"Bearer {self._token}"
        )
        offered = query.pop("token", None)
        if known and offered is None:
            return None
        if request.method == "POST" and _length(request) <= MAX_FORM:
            offered = (await _fields(request)).get("token")
        if not known and not _same(offered or "", self._token):
            return page(request, "token.html", 401, wrong=offered is not None)
        # Without the token, and with one slash: two would lead to another host.
        path = "/" + request.url.path.lstrip("/\\")
        response = RedirectResponse(f"{path}?{urlencode(query)}".removesuffix("?"), 303)
        response.set_cookie(self._cookie, self._pass, httponly=True, secure=request.url.scheme == "https")
        return response


async def _own_form(request: Request) -> dict[str, str]:
    if _length(request) > MAX_FORM:
        raise HTTPException(413, f"A form can hold {MAX_FORM:,} bytes. Shorten it.")
    fields = await _fields(request)
    if not _same(fields.get("key", ""), request.app.state.form_key):
        raise HTTPException(
            403, "The form isn't from this dashboard, or from before a restart. Reload its page."
        )
    return fields


async def _fields(request: Request) -> dict[str, str]:
    pairs = parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True)
    return {name: value.replace("\r\n", "\n") for name, value in pairs}


def _length(request: Request) -> float:
    unknown = "transfer-encoding" in request.headers
    return float("inf") if unknown else int(request.headers.get("content-length", 0))


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


# The fields of a form that one of our own pages sent.
Form = Annotated[dict[str, str], Depends(_own_form)]
