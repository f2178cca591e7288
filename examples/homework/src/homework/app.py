"""The page, and the flow behind it under /api."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

import promptboard as pb
from homework.flow import SAMPLE, grading
from homework.parser import MAX_BYTES

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def create_app(flow: pb.Flow = grading) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="Homework grader", docs_url=None, redoc_url=None)
    app.include_router(pb.web.router(flow, max_body=MAX_BYTES), prefix="/api")

    # The folder isn't served as a whole, because the reference solutions are in it.
    @app.get("/sample/paper.{language}.pdf", response_class=FileResponse)
    def sample_paper(language: Literal["en", "zh"]) -> Path:
        return SAMPLE / f"paper.{language}.pdf"

    @app.middleware("http")
    async def protect(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await answer(request)
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-cache")
        return response

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app
