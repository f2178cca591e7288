"""The routes among an application's own hooks, under each framework's test client."""

import sqlite3

import fastapi
import flask
import pytest
from fastapi.testclient import TestClient

import promptboard as pb
from promptboard.testing import ScriptedModel, use_model


@pb.prompt
def chat(message: str, history: pb.History) -> str:
    """Chat."""


def test_a_blocking_step_in_flask_has_the_request_and_its_thread():
    def stock() -> int:
        return flask.g.db.execute("SELECT 41 + 1").fetchone()[0]

    flow, app = pb.Flow("shop"), flask.Flask("app")
    flow.step(stock)
    app.register_blueprint(pb.web.blueprint(flow))

    @app.before_request
    def connect():
        flask.g.db = sqlite3.connect(":memory:")

    @app.teardown_appcontext
    def close(_):
        if db := flask.g.pop("db", None):
            db.close()

    web = app.test_client()
    assert web.post("/stock").json["output"] == 42
    assert '"output": 42' in web.post("/stock", headers={"Accept": "text/event-stream"}).text


def test_fastapi_dependencies_may_read_the_form_and_set_headers():
    def protect(response: fastapi.Response, csrf: str = fastapi.Form()):
        response.set_cookie("csrf", csrf + "2")

    app = fastapi.FastAPI()
    app.include_router(pb.web.router(chat), dependencies=[fastapi.Depends(protect)])

    @app.middleware("http")
    async def log(request, answer):
        await request.body()
        return await answer(request)

    with use_model(ScriptedModel("你好")):
        response = TestClient(app).post("/chat", data={"message": "Hi", "csrf": "t"})
    assert "你好" in response.text and response.cookies["csrf"] == "t2" and len(response.cookies) == 2


@pytest.mark.parametrize("framework", ["fastapi", "flask"])
def test_two_chats_of_one_name_keep_their_own_histories(framework):
    app = fastapi.FastAPI() if framework == "fastapi" else flask.Flask("app")
    for desk in ("sales", "doctor"):
        own = chat.replace(model=ScriptedModel(desk))
        if framework == "fastapi":
            app.include_router(pb.web.router(own), prefix=f"/{desk}")
        else:
            app.register_blueprint(pb.web.blueprint(own), url_prefix=f"/{desk}", name=desk)
    web = TestClient(app) if framework == "fastapi" else app.test_client()
    assert "event: result" in web.post("/doctor/chat", json={"message": "my rash"}).text
    assert "my rash" not in web.get("/sales/state").text and "my rash" in web.get("/doctor/state").text


def test_a_browser_whose_version_is_gone_is_told_the_way_out():
    old, new = fastapi.FastAPI(), fastapi.FastAPI()
    old.include_router(pb.web.router(chat))
    new.include_router(pb.web.router(chat.replace(version="2", model=ScriptedModel("Hello"))))
    web = TestClient(new, cookies=TestClient(old).get("/state").cookies)
    assert "DELETE /state" in web.post("/chat", json={"message": "Hi"}).json()["detail"]
    web.delete("/state")
    assert "Hello" in web.post("/chat", json={"message": "Hi"}).text


def test_a_parameter_that_no_request_can_give_is_found_when_mounting():
    def upload(file: fastapi.UploadFile) -> int: ...
    def query(db: sqlite3.Connection) -> int: ...
    def greet(who: str = fastapi.Depends(str)) -> int: ...

    for step, way in [(upload, "as bytes"), (query, "pb.Context"), (greet, "pb.Context")]:
        (flow := pb.Flow("f")).step(step)
        with pytest.raises(pb.errors.DefinitionError, match=way):
            pb.web.router(flow)


def test_a_flask_prefix_may_hold_a_variable():
    flow, app = pb.Flow("f"), flask.Flask("app")

    @flow.step
    def greet(tenant: pb.Context[str]) -> str:
        return tenant

    routes = pb.web.blueprint(flow, context=lambda: flask.request.view_args)
    app.register_blueprint(routes, url_prefix="/<tenant>")
    assert app.test_client().post("/acme/greet").json["output"] == "acme"
    assert app.test_client().get("/acme/openapi.json").json["servers"] == [{"url": "/acme"}]


@pytest.mark.parametrize(
    ("sent", "read"), [(["[x] a", "b"], ["[x] a", "b"]), (["[x] a"], ["[x] a"]), (['["a", "b"]'], ["a", "b"])]
)
def test_a_list_in_a_form_keeps_items_that_start_with_a_bracket(sent, read):
    flow, app = pb.Flow("f"), fastapi.FastAPI()

    @flow.step
    def label(tags: list[str]) -> list[str]:
        return tags

    app.include_router(pb.web.router(flow))
    assert TestClient(app).post("/label", data={"tags": sent}).json()["output"] == read


def test_an_application_that_shuts_down_has_written_its_traces(monkeypatch):
    monkeypatch.setattr("promptboard.tracing.writer.BATCH_SECONDS", 600)
    app = fastapi.FastAPI()
    app.include_router(pb.web.router(chat.replace(model=ScriptedModel("Hello."))))
    pb.tracing.enable("sqlite:///own.db")
    with TestClient(app) as web:
        assert web.post("/chat", json={"message": "Hi"}).is_success
    written = sqlite3.connect("own.db").execute("SELECT prompt FROM promptboard_traces").fetchall()
    pb.tracing.disable()
    assert written == [("chat",)]
