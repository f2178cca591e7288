"""Each request is answered in the language of its browser."""

from __future__ import annotations

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from promptboard.core.language import LANGUAGES, browser_language, current_language, use_language


class LanguageMiddleware:
    """The language is a context variable, which a request's tasks and threads inherit and others don't."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        wanted = ",".join(Headers(scope=scope).getlist("accept-language"))
        language = browser_language(wanted) or current_language()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.add_vary_header("Accept-Language")
                headers["Content-Language"] = LANGUAGES[language].tag
            await send(message)

        with use_language(language):
            return await self._app(scope, receive, send_with_headers)
