"""A key is planted in each place that takes one, and every file and output is searched for it."""

import json
import logging
from pathlib import Path

import openai
import pytest

import promptboard as pb
from promptboard.core.jsondata import digest
from tests.support.scripted_server import failure

PLACES = """environment api_key second_key header gateway_header client client_header address_password
address_query address_path setting nested_setting setting_header setting_url unnamed_setting argument"""
KEYS = {
    place: f"sk-Planted{number}x{place}"
    if place in ("address_path", "unnamed_setting")
    else f"Planted{number}x{place}"
    for number, place in enumerate(PLACES.split())
}
APP = '''
import json, os
import openai
import promptboard as pb

K, URL = json.loads(os.environ["PLANTED"]), os.environ["OPENAI_BASE_URL"]
SETTINGS = {
    "search_api_key": K["setting"],
    "mcp_servers": [{"authorization_token": K["nested_setting"], "headers": {"X-Team": K["setting_header"]}}],
    "source": "https://tools.example/?token=" + K["setting_url"],
    "note": K["unnamed_setting"],
}
HEADERS = {"X-Api-Key": K["header"], "X-Gateway": K["gateway_header"]}
LOGIN = URL.replace("//", "//ada:" + K["address_password"] + "@")
MODELS = {
    "plain": "openai:m",
    "own": pb.Model("m", base_url=URL, api_key=[K["api_key"], K["second_key"]], headers=HEADERS),
    "address": pb.Model("m", base_url=LOGIN + "/" + K["address_path"] + "?key=" + K["address_query"]),
    "client": pb.Model(
        "m", client=openai.OpenAI(api_key=K["client"], default_headers={"X-Token": K["client_header"]})
    ),
}


@pb.prompt(model=MODELS[os.environ["WHICH"]], settings=SETTINGS)
def ask(text: str, api_key: pb.Context[str] = K["argument"]) -> str:
    """Say yes."""


def wrapper(text: str) -> str:
    return ask(text)


def through_sdk(text: str) -> str:
    messages = [{"role": "user", "content": text}]
    reply = openai.OpenAI().chat.completions.create(model="m", messages=messages, extra_body=SETTINGS)
    return reply.choices[0].message.content
'''


@pytest.fixture
def project(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLANTED", json.dumps(KEYS))
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["environment"])
    monkeypatch.setenv("WHICH", "plain")
    Path("app.py").write_text(APP)
    Path("cases.csv").write_text("text,expected\n" + "".join(f"case {n},yes\n" for n in range(12)))
    server.script("yes")
    return tmp_path


def leaks(folder, *outputs):
    places = {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    places |= {f"output {number}": str(each).encode() for number, each in enumerate(outputs)}
    return [
        (name, place) for name, data in places.items() for place, key in KEYS.items() if key.encode() in data
    ]


def quoting_the_request(server):
    def answer(body):
        sent = [server.current.path, *server.headers[-1].values()]
        found = [key for key in KEYS.values() if key in f"{sent} {body}"]
        return failure(400, " ".join(found))

    return answer


@pytest.mark.parametrize("which", ["plain", "own", "address", "client"])
def test_no_planted_key_is_written(which, project, server, cli, monkeypatch, caplog):
    monkeypatch.setenv("WHICH", which)
    caplog.set_level(logging.DEBUG, "promptboard")
    files = "--html run.html --markdown run.md --junit run.xml --csv run.csv".split()  # noqa: SIM905
    outputs = [
        cli("eval", f"app.py:{name}", "cases.csv", "--gate", "accuracy=0.5", "--lock", *files)
        for name in ("wrapper", "ask")
    ]
    outputs += [
        cli("check"),
        cli("check", "--json"),
        cli("show", "app.py:ask"),
        cli("show", "app.py:ask", "--json"),
    ]
    outputs += [cli("show", "app.py:wrapper", "hi"), cli("eval", "app.py:ask", "cases.csv", "--json")]
    Path("app.py").write_text(APP.replace("Say yes.", "Say no."))
    server.answer = lambda body: "no" if "Say no." in str(body) else "yes"
    blamed = cli("blame", "app.py:ask", "--html", "blame.html")
    assert [each.returncode for each in (*outputs, blamed)] == [0] * 8 + [1], (outputs, blamed)
    assert all(body["search_api_key"] == KEYS["setting"] for body in server.bodies)

    server.answer = quoting_the_request(server)
    outputs += [blamed, cli("eval", "app.py:ask", "cases.csv", "--fresh", "--html", "failed.html")]
    assert "answered 400: ***" in str(outputs[-1])
    outputs.append(cli("eval", "app.py:through_sdk", "cases.csv"))
    assert "answered 400: ***" in str(outputs[-1])
    namespace = {}
    exec(APP, namespace)
    pb.tracing.enable(text=True)
    try:
        with pytest.raises(pb.errors.ProviderError) as caught:
            namespace["ask"]("hi")
    finally:
        pb.tracing.disable()
    outputs += [cli("report", "--html", "week.html"), caught.value, namespace["MODELS"], caplog.text]
    assert leaks(project, *outputs) == []


def test_lock_passes_with_another_key_or_none(project, cli, monkeypatch):
    monkeypatch.setenv("WHICH", "own")
    assert cli("eval", "app.py:ask", "cases.csv", "--gate", "accuracy=0.5", "--lock").returncode == 0
    monkeypatch.setenv("PLANTED", json.dumps(KEYS | {"setting": "", "header": "other", "api_key": "other"}))
    assert cli("check").returncode == 0
    Path("app.py").write_text(APP.replace('"X-Gateway"', '"X-Model": "large", "X-Gateway"'))
    assert "the model changed" in str(cli("check"))


def test_a_prompt_whose_key_left_its_settings_can_be_blamed_and_locked_again(project, cli):
    cli("eval", "app.py:ask", "cases.csv", "--gate", "accuracy=0.5", "--lock")
    Path("app.py").write_text(APP.replace('"search_api_key": K["setting"],', ""))
    assert (cli("check").returncode, cli("blame", "app.py:ask").returncode) == (1, 0)
    Path("app.py").write_text(APP.replace(", settings=SETTINGS", ""))
    assert (cli("eval", "--stale", "--lock").returncode, cli("check").returncode) == (0, 0)


def test_key_in_an_older_lock_is_reported_and_removed(project, cli):
    for name in ("ask", "wrapper"):
        cli("eval", f"app.py:{name}", "cases.csv", "--gate", "accuracy=0.5", "--lock")
    lock = json.loads(Path("promptboard.lock").read_text())
    entry = lock["prompts"]["app.py:ask"]
    entry["prompt"]["settings"]["search_api_key"] = KEYS["setting"]
    entry["seal"] = digest(
        {k: v for k, v in entry.items() if k not in ("seal", "passed", "oldest_reply", "due")}
    )
    Path("promptboard.lock").write_text(json.dumps(lock))

    checked = cli("check")
    locked = cli("eval", "app.py:wrapper", "--lock")
    for result in (checked, locked):
        assert result.returncode == 0 and "settings.search_api_key" in str(result) and "Revoke" in str(result)
    again = cli("check")
    assert (again.returncode, "Revoke" in str(again), leaks(project, checked, locked)) == (0, False, [])


@pytest.mark.parametrize("option", ["api_key", "extra_headers", "base_url", "access_token"])
def test_credential_on_the_decorator_is_pointed_to_the_model(option):
    def ask(text: str) -> str:
        """Answer."""

    with pytest.raises(pb.errors.DefinitionError, match=r"pb\.Model") as caught:
        pb.prompt(**{option: KEYS["api_key"]})(ask)
    assert "settings=" not in str(caught.value) and KEYS["api_key"] not in str(caught.value)


def test_headers_in_settings_get_a_warning():
    def ask(text: str) -> str:
        """Answer."""

    with pytest.warns(pb.errors.PromptboardWarning, match=r"pb\.Model\(NAME, headers="):
        pb.prompt(settings={"extra_headers": {"X-Key": "k"}})(ask)


@pytest.mark.parametrize("has_client", [False, True])
def test_each_model_sends_its_own_headers(has_client, server):
    reach = {"client": openai.OpenAI()} if has_client else {"base_url": server.url}

    @pb.prompt
    def ask(text: str) -> str:
        """Answer."""

    for headers in ({"authorization": "Token one"}, {"X-Api-Key": "two"}, None):
        ask.replace(model=pb.Model("m", headers=headers, **reach))("hi")
    first, second, third = server.headers
    assert (first.get_all("Authorization"), second["X-Api-Key"], third["X-Api-Key"]) == (
        ["Token one"],
        "two",
        None,
    )
    assert ("Authorization" in second) == has_client
    assert all("two" not in json.dumps(body) for body in server.bodies)


@pytest.mark.parametrize(
    "headers", ["X: 1", {"X Y": "1"}, {"X": "a\r\nY: Planted"}, {"X": None}, {"X": "密"}], ids=repr
)
def test_bad_header_is_refused_without_its_value(headers):
    with pytest.raises(pb.errors.ConfigError, match="header") as caught:
        pb.Model("openai:m", headers=headers)
    assert "Planted" not in str(caught.value)
