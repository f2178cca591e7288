"""Nothing crosses between users, contexts, mounts and prompts, and nothing is lost within one."""

import itertools
import json
import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import fastapi
import flask
import pytest

import promptboard as pb
from promptboard.flows.stores import open_store, resolve_url
from promptboard.store.database import Database
from promptboard.store.notes import NoteStore
from promptboard.testing import ScriptedModel
from tests.support.tenants import Site, blueprint, note_taker, router, send

HI = {"message": "Hi"}


@pytest.fixture(params=["fastapi", "flask"])
def framework(request):
    return request.param


def counting():
    numbers = itertools.count(1)
    return ScriptedModel(lambda request: f"answer {next(numbers)}")


def make_ask(model, **options):
    @pb.prompt(model=model, **options)
    def ask(message: str, user_id: pb.Context[str]) -> str:
        """Help."""

    return ask


def make_chat(model, **options):
    @pb.prompt(model=model, **options)
    def chat(message: str, user_id: pb.Context[str], history: pb.History) -> str:
        """Help."""

    return chat


def make_flow(model, **options):
    flow = pb.Flow("desk")
    flow.step(make_ask(model, **options))
    return flow


def callers(framework, make, model, **options):
    """Two users, two contexts, two mounts and two prompts or flows that one factory made: 16 callers."""
    site = Site(framework, {f"/{{shop}}/{desk}": make(model, **options) for desk in ("sales", "support")})

    def caller(user, team, shop, desk):
        def call(method, route, body=None, **more):
            return site(method, f"/{shop}/{desk}/{route}", body, user=user, context={"team": team}, **more)

        return call

    choices = [("ada", "bob"), ("red", "blue"), ("acme", "globex"), ("sales", "support")]
    return [caller(*each) for each in itertools.product(*choices)]


@pytest.mark.parametrize(("make", "step"), [(make_ask, "ask"), (make_chat, "chat"), (make_flow, "ask")])
def test_each_caller_gets_its_own_answer_to_one_key(framework, make, step):
    everyone = callers(framework, make, model := counting())
    for _ in range(2):
        answers = [call("POST", step, HI, key="same").json()["output"] for call in everyone]
        assert answers == [f"answer {n}" for n in range(1, 17)]
    assert len(model.requests) == 16


# By the callers' numbers. Those that differ in one bit differ in one respect.
PAIRS = list(itertools.permutations(range(16), 2))
NEAREST_PAIRS = [(a, b) for a, b in PAIRS if (a ^ b).bit_count() == 1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "step", "pairs"), [(make_chat, "chat", PAIRS), (make_flow, "ask", NEAREST_PAIRS)]
)
def test_no_caller_reads_continues_repeats_or_ends_anothers_session(framework, make, step, pairs):
    everyone = callers(framework, make, model := counting())
    sessions = {call: call("POST", step, HI, key="same").headers["X-Session-ID"] for call in everyone}
    for a, b in pairs:
        id, other = sessions[everyone[a]], everyone[b]
        for refused in (other("GET", "state", session=id), other("POST", step, HI, session=id, key="same")):
            assert (refused.status_code, refused.json()["code"]) == (404, "SESSION_NOT_FOUND")
        other("DELETE", "state", session=id)
    for number, (call, id) in enumerate(sessions.items(), 1):
        assert call("GET", "state", session=id).json()["outputs"] == {step: f"answer {number}"}
    assert len(model.requests) == 16


@pytest.mark.parametrize(("make", "step"), [(make_ask, "ask"), (make_flow, "ask")])
def test_each_caller_has_its_own_notes(framework, make, step):
    everyone = callers(framework, make, note_taker(), sections=[pb.context.memory()])
    for number, call in enumerate(everyone):
        call("POST", step, {"message": f"Note secret-{number}."})
    for number, call in enumerate(everyone):
        seen = call("POST", step, HI).json()["output"]
        assert f"secret-{number}." in seen and seen.count("secret-") == 1


def test_a_stream_is_refused_for_another_mounts_session(framework):
    site = Site(framework, {"/{shop}": make_chat(counting())})
    id = site("POST", "/acme/chat", HI).headers["X-Session-ID"]
    assert "answer 2" in site("POST", "/acme/chat", HI, session=id, stream=True).text
    assert site("POST", "/globex/chat", HI, session=id, stream=True).status_code == 404


def assert_apart(app, first, second):
    """Each is a prefix and the options of its requests."""
    started = send(app, "POST", f"{first[0]}/chat", HI, key="same", **first[1])
    id = started.headers["X-Session-ID"]
    assert send(app, "GET", f"{second[0]}/state", session=id, **second[1]).status_code == 404
    assert send(app, "POST", f"{second[0]}/chat", HI, key="same", **second[1]).json()["output"] == "answer 2"
    assert (
        send(app, "GET", f"{first[0]}/state", session=id, **first[1]).json()["outputs"]["chat"] == "answer 1"
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("/a/b", {}), ("/b/a", {})),
        (("/a/bc", {}), ("/ab/c", {})),
        (("/a/b%3F1", {}), ("/a/b%3F2", {})),
        (("/a/b%231", {}), ("/a/b%232", {})),
        (("/a/b", {"root": "/acme"}), ("/a/b", {"root": "/globex"})),
        (("http://acme.shop.test/a/b", {}), ("http://globex.shop.test/a/b", {})),
        (("/a/b", {"context": {"x": "1", "y": ""}}), ("/a/b", {"context": {"x": "", "y": "1"}})),
        (("/a/b", {"context": {"x": None}}), ("/a/b", {})),
    ],
)
def test_mounts_and_contexts_that_look_alike_are_apart(framework, first, second):
    assert_apart(Site(framework, {"/{one}/{two}": make_chat(counting())}).app, first, second)


@pytest.mark.parametrize("prefix", ["/{}/api", "/{}/sub/api", "http://{}.shop.test/api"])
def test_routers_sub_applications_and_hosts_in_fastapi_are_apart(prefix):
    app, inner = fastapi.FastAPI(), fastapi.APIRouter()
    inner.include_router(router(make_chat(counting())), prefix="/api")
    (sub := fastapi.FastAPI()).include_router(inner)
    app.host("{shop}.shop.test", sub)
    app.include_router(inner, prefix="/{shop}")
    app.mount("/{shop}/sub", sub)
    assert_apart(app, (prefix.format("acme"), {}), (prefix.format("globex"), {}))


@pytest.mark.parametrize("prefix", ["http://shop.test/{}/api", "http://{}.shop.test/api"])
def test_nested_blueprints_and_subdomains_in_flask_are_apart(prefix):
    app, outer = flask.Flask("app", subdomain_matching=True), flask.Blueprint("outer", __name__)
    app.config["SERVER_NAME"] = "shop.test"
    outer.register_blueprint(blueprint(make_chat(counting())), url_prefix="/api")
    outer.url_value_preprocessor(lambda endpoint, values: values.pop("shop"))
    app.register_blueprint(outer, url_prefix="/<shop>")
    app.register_blueprint(outer, subdomain="<shop>", name="by_host")
    assert_apart(app, (prefix.format("acme"), {}), (prefix.format("globex"), {}))


APP = '''
import promptboard as pb

@pb.prompt(sections=[pb.context.memory()])
def chat(message: str, user_id: pb.Context[str], history: pb.History) -> str:
    """{}"""
'''


def deployed(framework, file, text):
    Path(file).parent.mkdir()
    Path(file).write_text(APP.format(text))
    return Site(framework, {"": runpy.run_path(file)["chat"].replace(model=note_taker())})


def test_a_session_and_its_notes_survive_a_deployment_with_new_text_on_other_workers(framework):
    old, new = deployed(framework, "1/app.py", "Help."), deployed(framework, "2/app.py", "Be kind.")
    id = old("POST", "http://10.0.0.1:8000/chat", {"message": "Note Oslo"}).headers["X-Session-ID"]
    said = new("POST", "http://127.0.0.1:8001/chat", HI, session=id).json()["output"]
    assert "Be kind." in said and "Note Oslo" in said and "] Oslo" in said


def test_prompts_of_one_name_from_two_files_are_apart_at_one_address(framework):
    sales, doctor = deployed(framework, "1/sales.py", "Help."), deployed(framework, "2/doctor.py", "Help.")
    id = doctor("POST", "/chat", {"message": "Note rash"}).headers["X-Session-ID"]
    assert sales("GET", "/state", session=id).status_code == 404
    assert "rash" not in sales("POST", "/chat", HI).text


def test_two_applications_with_prompts_from_one_factory_share_no_answer(framework):
    ask = make_ask(counting())
    sites = [Site(framework, {"": each}) for each in (ask, ask.edit({"task": "Sell."}), ask)]
    answers = [site("POST", "/ask", HI, key="same").json()["output"] for site in sites]
    assert answers == ["answer 1", "answer 2", "answer 1"]


def test_python_opens_a_web_session_and_the_first_mount_takes_a_python_session(framework):
    site = Site(framework, {"/{shop}": (flow := make_flow(counting()))})
    session = flow.session(user="ada")
    assert site("GET", "/acme/state", session=session.id).status_code == 200
    session.run("ask", message="Hi", user_id="ada")
    assert site("GET", "/globex/state", session=session.id).status_code == 404
    assert site("POST", "/acme/ask", HI, session=session.id).is_success
    assert session.read().outputs == {"ask": "answer 2"}
    (other := pb.Flow("desk")).step(make_chat(None))
    with pytest.raises(pb.errors.FlowError, match="No such session"):
        other.session(session.id, user="ada").read()


def test_a_connection_and_a_request_id_lose_nothing_and_merge_nothing(framework, caplog):
    site = Site(framework, {"": make_chat(note_taker(), sections=[pb.context.memory()])})
    numbers = itertools.count()

    def context(shop):
        return {"shop": shop, "db": sqlite3.connect(":memory:"), "request_id": next(numbers)}

    first, again = (
        site("POST", "/chat", {"message": "Note Oslo"}, context=context("acme"), key="k") for _ in "12"
    )
    id = first.headers["X-Session-ID"]
    assert first.json()["id"] == again.json()["id"]
    assert "] Oslo" in site("POST", "/chat", HI, context=context("acme"), session=id).text
    assert site("GET", "/state", context=context("globex"), session=id).status_code == 404
    assert caplog.text.count('"db" is not plain data') == 1


def test_a_key_is_not_repeated_if_only_an_unreadable_object_could_name_the_tenant(framework):
    for unscoped, expected in [(None, ["answer 1", "answer 2"]), (["db"], ["answer 1", "answer 1"])]:
        site = Site(framework, {"": make_ask(counting())}, unscoped=unscoped)
        answers = [site("POST", "/ask", HI, context={"db": object()}, key="k") for _ in range(2)]
        assert [each.json()["output"] for each in answers] == expected


def test_the_log_names_a_value_that_lost_a_session_and_the_way_out_works(framework, caplog):
    for unscoped, status in [(None, 404), ("started", 200)]:
        site = Site(framework, {"": make_chat(counting())}, unscoped=unscoped)
        id = site("POST", "/chat", HI, context={"started": 1.5}).headers["X-Session-ID"]
        response = site("GET", "/state", context={"started": 2.5}, session=id)
        assert response.status_code == status and "started" not in response.text
    assert caplog.text.count("unscoped=: started") == 1


def test_a_named_space_is_shared_by_the_prompts_of_one_mount(framework):
    section = pb.context.memory(space="shop")
    ask, chat = (make(note_taker(), sections=[section]) for make in (make_ask, make_chat))
    site = Site(framework, {"/{shop}": ask, "/{store}": chat})
    site("POST", "/acme/ask", {"message": "Note Oslo"})
    assert (
        "Oslo" in site("POST", "/acme/chat", HI).text and "Oslo" not in site("POST", "/globex/chat", HI).text
    )


def test_notes_with_their_own_scope_follow_the_tenant_to_every_mount_and_to_python(framework):
    @pb.prompt(model=note_taker(), sections=[pb.context.memory(scope=["shop"])])
    def ask(message: str, user_id: pb.Context[str], shop: pb.Context[str | None]) -> str:
        """Help."""

    site = Site(framework, {"/v1": ask, "/v2": ask})
    site("POST", "/v1/ask", {"message": "Note Oslo"}, context={"shop": "acme", "plan": "free"})
    assert "Oslo" in site("POST", "/v2/ask", HI, context={"shop": "acme", "plan": "pro"}).text
    assert "Oslo" in ask("Hi", "ada", "acme")
    assert "Oslo" not in ask("Hi", "ada", "globex") + ask("Hi", "bob", "acme") + ask("Hi", "ada", None)
    rows = sqlite3.connect(".promptboard/store.db").execute("SELECT space, owner FROM promptboard_notes")
    assert rows.fetchall() == [('["default", "acme"]', "ada")]


def test_notes_with_no_scope_are_read_counted_and_forgotten_on_the_web(framework):
    ask = make_ask(note_taker(), sections=[pb.context.memory(max_notes=2)])
    id = ask("Note Oslo", "ada").rpartition("[")[2].rstrip("].")
    site = Site(framework, {"": ask})
    said = [site("POST", "/ask", {"message": f"Note {each}"}).text for each in ("Oslo", "Rome", "Bern")]
    assert ["Forget one first" in each for each in said] == [False, False, True]
    assert "Forgotten." in site("POST", "/ask", {"message": f"Forget {id}"}).text
    assert "Oslo" not in ask("Hi", "ada") and "Rome" not in ask("Hi", "ada")


def test_an_empty_scope_shares_notes_everywhere(framework):
    ask = make_ask(note_taker(), sections=[pb.context.memory(scope=[])])
    Site(framework, {"": ask})("POST", "/ask", {"message": "Note Oslo"})
    assert "Oslo" in ask("Hi", "ada")


@pytest.fixture(params=["sqlite", "redis"])
def released(request, framework, monkeypatch):
    """Today's application on what 0.1.0 stored, and the id and the cookie that 0.1.0 gave its client."""
    if request.param == "redis":
        monkeypatch.setenv("PROMPTBOARD_SESSIONS", request.getfixturevalue("redis_server").url)
    stored = json.loads(Path(__file__).with_name("stored_by_0_1_0.json").read_text())
    for key, body in stored["sessions"].items():
        open_store(resolve_url(None)).create(key, body, 900)
    with closing(Database(None)) as database:
        for space, owner, id, text in stored["notes"]:
            NoteStore(database, space, owner).add(id, text, 1)
    (namesake := pb.Flow("chat")).step(make_ask(None))
    chat = make_chat(note_taker(), sections=[pb.context.memory()])
    site = Site(framework, {"/{shop}/support": chat, "/{shop}/sales": namesake})
    return site, stored["clients"][framework]["session"], stored["clients"][framework]["cookie"]


@pytest.mark.parametrize("by_cookie", [True, False])
def test_a_released_session_goes_on_where_it_began_and_then_nowhere_else(released, by_cookie):
    site, id, cookie = released
    own = {"cookie": cookie} if by_cookie else {"session": id}
    assert "Note Oslo" in site("GET", "/acme/support/state", context={"team": "red"}, **own).text
    assert site("GET", "/globex/support/state", context={"team": "red"}, session=id).status_code == 404
    assert site("GET", "/acme/support/state", context={"team": "blue"}, session=id).status_code == 404
    said = site("POST", "/acme/support/chat", HI, context={"team": "red"}, **own).json()["output"]
    assert "Note Oslo" in said and "] Oslo" in said


def test_a_released_session_is_refused_where_the_data_shows_that_it_did_not_begin(released):
    site, id, cookie = released
    assert site("GET", "/acme/support/state", session=id, user="bob").status_code == 404
    assert site("GET", "/acme/sales/state", session=id).status_code == 404
    assert site("GET", "/globex/support/state", session=id, cookie=cookie).status_code == 404
    assert "Oslo" not in site("GET", "/globex/support/state", cookie=cookie).text
    site("DELETE", "/acme/sales/state", session=id)
    assert "Note Oslo" in site("GET", "/acme/support/state", session=id).text
