"""Applications in FastAPI and Flask whose user and context come from a test."""

import contextvars

import fastapi
import flask
import httpx2
from fastapi.testclient import TestClient

import promptboard as pb
from promptboard.testing import ScriptedModel, calling

_context = contextvars.ContextVar("context")


class Site:
    """``mounts`` maps a prefix, with variables written ``{name}``, to what is served there."""

    def __init__(self, framework, mounts, **options):
        if framework == "fastapi":
            self.app = fastapi.FastAPI()
            for prefix, target in mounts.items():
                self.app.include_router(router(target, **options), prefix=prefix)
        else:
            self.app = flask.Flask("app")
            for number, (prefix, target) in enumerate(mounts.items()):
                rule = prefix.replace("{", "<").replace("}", ">")
                self.app.register_blueprint(blueprint(target, **options), url_prefix=rule, name=str(number))

    def __call__(self, *request, **options):
        return send(self.app, *request, **options)


def router(target, **options):
    def user(x_user: str = fastapi.Header()):
        return x_user

    return pb.web.router(target, user=user, context=lambda: _context.get(), **options)


def blueprint(target, **options):
    return pb.web.blueprint(
        target, user=lambda: flask.request.headers["X-User"], context=_context.get, **options
    )


def send(
    app,
    method,
    url,
    body=None,
    *,
    user="ada",
    context=(),
    session="",
    key="",
    cookie="",
    root="",
    stream=False,
):
    """One request from a client with no cookies. ``root`` is the prefix that a proxy took off."""
    if isinstance(app, flask.Flask):
        client = httpx2.Client(
            transport=httpx2.WSGITransport(app, script_name=root), base_url="http://localhost"
        )
    else:
        client = TestClient(app, base_url="http://localhost", root_path=root)
    headers = {"X-User": user, "X-Session-ID": session, "Idempotency-Key": key, "Cookie": cookie}
    headers = {name: value for name, value in headers.items() if value}
    headers["Accept"] = "text/event-stream" if stream else "application/json"
    token = _context.set({"user_id": user, **dict(context)})
    try:
        return client.request(method, url, json=body, headers=headers)
    finally:
        _context.reset(token)


def note_taker():
    """It remembers what follows "Note ", and otherwise answers with all that it was sent."""

    def answer(request):
        last = request.messages[-1]
        if last.role == "user" and "Note " in last.content:
            return calling("remember", note=last.content.partition("Note ")[2].partition("<")[0])
        if last.role == "user" and "Forget " in last.content:
            return calling("forget", note_id=last.content.partition("Forget ")[2].partition("<")[0])
        return "\n".join(each.content for each in request.messages)

    return ScriptedModel(answer)
