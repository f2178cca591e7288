"""Who is asking: a request's session, in its header or its cookie, and where it comes from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from promptboard.errors import FlowError
from promptboard.flows.manager import full_digest

SESSION_HEADER = "X-Session-ID"


@dataclass
class ClientRequest:
    """A request. ``session`` becomes the id that the client should keep, or "" if it should drop its own."""

    path: str
    headers: Any
    cookies: Mapping[str, str]
    secure: bool
    user: object
    context: Mapping[str, Any] | None
    session: str | None = None

    def claimed(self, flow: str) -> str:
        """The id that the client gave, if any."""
        return self.headers.get(SESSION_HEADER) or self.cookies.get(self._cookie(flow)) or ""

    def session_headers(self, flow: str) -> dict[str, str]:
        headers = {SESSION_HEADER: self.session} if self.session else {}
        # A client that names its session in the header keeps it by itself, and may have several.
        if self.session is not None and not self.headers.get(SESSION_HEADER):
            flags = "; Secure" * self.secure + "; Max-Age=0" * (not self.session)
            headers["Set-Cookie"] = (
                f"{self._cookie(flow)}={self.session}; Path=/; HttpOnly; SameSite=Lax{flags}"
            )
        return headers

    def refuse_cross_site_form(self) -> None:
        """A browser asks before it sends another site JSON or a header of ours, but not a form."""
        if self.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and not (
            self.headers.get(SESSION_HEADER)
            or self.headers.get("Idempotency-Key")
            or self.headers.get("Content-Type", "").startswith("application/json")
        ):
            raise FlowError(
                f"A form from another site must come with the header {SESSION_HEADER}.", "CROSS_SITE"
            )

    def _cookie(self, flow: str) -> str:
        """One for each place where it is mounted, as two chats may well have one name."""
        return f"promptboard_{full_digest(flow, self.path.rpartition('/')[0])[:8]}"
