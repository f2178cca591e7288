"""A request's user, its origin, and its session in a header or a cookie."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from promptboard.core.i18n import tr
from promptboard.errors import FlowError
from promptboard.flows.manager import full_digest
from promptboard.web.scopes import CallerScope

SESSION_HEADER = "X-Session-ID"
_COOKIE = "promptboard_"


@dataclass
class ClientRequest:
    """A request. ``session`` becomes the id that the client should keep, or "" if it should drop its own."""

    path: str
    headers: Any
    cookies: Mapping[str, str]
    secure: bool
    user: object
    context: Mapping[str, Any] | None
    scope: CallerScope
    session: str | None = None

    def session_id(self, flow: str) -> str:
        """The id that the client gave, if any."""
        return self.headers.get(SESSION_HEADER) or self.cookies.get(self._cookie(flow)) or ""

    def has_cookie_from_other_mount(self, flow: str, id: str) -> bool:
        """Whether only another mount gave it this id. For a session of 0.1.0, nothing else shows that."""
        names = [name for name, value in self.cookies.items() if name.startswith(_COOKIE) and value == id]
        return bool(names) and self._cookie(flow) not in names

    def session_headers(self, flow: str) -> dict[str, str]:
        headers = {SESSION_HEADER: self.session} if self.session else {}
        # A client that names its session in the header stores it itself, and may have several.
        if self.session is not None and not self.headers.get(SESSION_HEADER):
            cookie = f"{self._cookie(flow)}={self.session}; Path=/; HttpOnly; SameSite=Lax"
            if self.secure:
                cookie += "; Secure"
            if not self.session:
                cookie += "; Max-Age=0"
            headers["Set-Cookie"] = cookie
        return headers

    def refuse_cross_site_form(self) -> None:
        """A browser sends a CORS preflight for cross-site JSON or a custom header, but not for a form."""
        if self.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and not (
            self.headers.get(SESSION_HEADER)
            or self.headers.get("Idempotency-Key")
            or self.headers.get("Content-Type", "").startswith("application/json")
        ):
            raise FlowError(
                tr(
                    "A form from another site must come with the header {session_header}.",
                    session_header=SESSION_HEADER,
                ),
                "CROSS_SITE",
            )

    def _cookie(self, flow: str) -> str:
        """One for each place where it is mounted, as two chats may have the same name."""
        return f"{_COOKIE}{full_digest(flow, self.path.rpartition('/')[0])[:8]}"
