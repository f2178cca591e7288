"""Webhooks of chat services, behind a relay on loopback."""

import json
import logging
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from promptboard.errors import ConfigError, DeliveryError
from promptboard.monitoring.chat_services import service_of
from promptboard.monitoring.delivery import Notification, Notifier
from tests.support.scripted_server import Raw
from tests.support.traffic import seed

KEY = "hush-0123456789"
FEISHU = f"/open-apis/bot/v2/hook/{KEY}"
DINGTALK = f"/robot/send?access_token={KEY}"
WECOM = f"/cgi-bin/webhook/send?key={KEY}"
DISCORD = f"/api/webhooks/223704706495545344/{KEY}"
GOOGLE = f"/v1/spaces/AAAA/messages?key=abc&token={KEY}%3D"
TEAMS = f"/webhookb2/a@b/IncomingWebhook/{KEY}/c"
WORKFLOW = f"/workflows/abc/triggers/manual/paths/invoke?sp=%2Ftriggers%2Fmanual%2Frun&sig={KEY}"
SLACK = f"/services/T000/B000/{KEY}"
OTHER = f"/hooks/{KEY}"
ACCEPTED = {
    FEISHU: Raw(200, {"StatusCode": 0, "StatusMessage": "success", "code": 0, "data": {}, "msg": "success"}),
    DINGTALK: Raw(200, {"errcode": 0, "errmsg": "ok"}),
    WECOM: Raw(200, {"errcode": 0, "errmsg": "ok"}),
    DISCORD: Raw(200, {"id": "1", "content": "error"}),
    f"{DISCORD}/slack": Raw(200, "ok"),
    GOOGLE: Raw(200, {"name": "spaces/AAAA/messages/1"}),
    TEAMS: Raw(200, "1"),
    WORKFLOW: Raw(202),
}
MESSAGE = "[promptboard] 日报\n\nAll well."
GENERIC = {"text": "日报\n\nAll well.", "subject": "日报", "data": {"calls": 1}}


@pytest.fixture
def send(server, monkeypatch):
    """Posts a letter to a path of the server, which keeps the path. Gives the warnings."""
    server.paths = []
    monkeypatch.setattr(
        server.RequestHandlerClass, "log_request", lambda handler, *_: server.paths.append(handler.path)
    )

    def post(path, answer=None, text="All well."):
        server.script(answer or ACCEPTED[path.partition("#")[0]])
        warnings = []
        Notifier(webhooks=[server.url + path]).send(Notification("日报", text, {"calls": 1}), warnings.append)
        return warnings

    return post


def text_in(body):
    if "attachments" in body:
        return body["attachments"][0]["content"]["body"][0]["text"]
    while isinstance(body, dict):
        body = body.get("text") or body["content"]
    return body


@pytest.mark.parametrize(
    ("url", "name"),
    [
        (f"https://open.feishu.cn{FEISHU}", "Feishu or Lark"),
        (f"https://open.larksuite.com{FEISHU}/", "Feishu or Lark"),
        (f"https://oapi.dingtalk.com{DINGTALK}", "DingTalk"),
        (f"https://qyapi.weixin.qq.com{WECOM}", "WeCom"),
        (f"https://discord.com{DISCORD.replace('api', 'api/v10')}", "Discord"),
        (f"https://chat.googleapis.com{GOOGLE}", "Google Chat"),
        (f"https://acme.webhook.office.com{TEAMS}", "Teams"),
        (f"https://a.api.powerplatform.com:443/powerautomate/automations/direct{WORKFLOW}", "Teams"),
    ],
)
def test_url_copied_from_the_chat_app_is_recognised(url, name):
    assert service_of(urlsplit(url)).name == name


@pytest.mark.parametrize(
    ("path", "payload"),
    [
        (FEISHU, {"msg_type": "text", "content": {"text": MESSAGE}}),
        (DINGTALK, {"msgtype": "text", "text": {"content": MESSAGE}}),
        (WECOM, {"msgtype": "text", "text": {"content": MESSAGE}}),
        (GOOGLE, {"text": MESSAGE}),
        (TEAMS, {"text": MESSAGE}),
    ],
)
def test_each_service_gets_its_own_payload_at_the_same_url(send, server, path, payload):
    assert send(path) == []
    assert (server.bodies, server.paths) == ([payload], [f"/v1{path}"])


def test_discord_is_asked_to_confirm_and_to_mention_nobody(send, server):
    send(f"{DISCORD}?thread_id=5&wait=false", ACCEPTED[DISCORD])

    assert server.bodies == [{"content": MESSAGE, "allowed_mentions": {"parse": []}}]
    assert server.paths == [f"/v1{DISCORD}?thread_id=5&wait=true"]


def test_teams_workflow_gets_a_card_beside_the_generic_fields(send, server):
    send(WORKFLOW)
    [body] = server.bodies

    assert (body["type"], text_in(body), server.paths) == ("message", MESSAGE, [f"/v1{WORKFLOW}"])
    assert {key: body[key] for key in GENERIC} == GENERIC


@pytest.mark.parametrize("path", [OTHER, SLACK, "/api/webhooks/42/key", "/robot/sender", "/x?to=/robot/send"])
def test_any_other_url_gets_the_generic_payload(send, server, path):
    send(path, Raw(200, "ok"))

    assert server.raw == [json.dumps(GENERIC).encode()]


@pytest.mark.parametrize(
    ("path", "answer", "said"),
    [
        (FEISHU, Raw(200, {"code": 19024, "msg": "Key Words Not Found"}), "19024: Key Words Not Found"),
        (FEISHU, Raw(200, {"code": 19021, "msg": "sign match fail"}), "#secret=SECRET"),
        (FEISHU, Raw(400, {"code": 9499, "msg": "Bad Request"}), "400 (9499: Bad Request)"),
        (DINGTALK, Raw(200, {"errcode": 310000, "errmsg": "sign not match"}), "#secret=SECRET"),
        (WECOM, Raw(200, {"errcode": 93000, "errmsg": "invalid webhook url"}), "93000: invalid webhook url"),
        (WECOM, Raw(200, {"errcode": -1}), "-1"),
        (WECOM, Raw(200), "did not confirm"),
        (DINGTALK, Raw(200, {}), "did not confirm"),
        (FEISHU, Raw(200, "<html>Log in</html>"), "did not confirm"),
        (DISCORD, Raw(200, "<html>Log in</html>"), "did not confirm"),
        (GOOGLE, Raw(400, {"error": {"code": 400, "message": "Too long"}}), "400: Too long"),
        (TEAMS, Raw(200, "Webhook message delivery failed with error: 413"), "413"),
        (SLACK, Raw(404, "no_service"), "no_service"),
        (SLACK, Raw(302, "", {"Location": "/"}), "302"),
        (OTHER, Raw(200, {"errcode": "40001"}), "40001"),
        (OTHER, Raw(200, {"code": 500, "message": "Busy"}), "500: Busy"),
        (OTHER, Raw(200, {"ok": False, "error": "no_channel"}), "no_channel"),
        (OTHER, Raw(200, {"success": False}), "with an error"),
        (OTHER, Raw(200, {"status": "error"}), "with an error"),
        (OTHER, Raw(200, {"errors": ["No room"]}), "No room"),
        (OTHER, Raw(200, '\ufeff{"errcode": 1}'), "with an error"),
        (OTHER, Raw(None), "RemoteProtocolError"),
    ],
)
def test_refused_or_unconfirmed_message_is_not_sent(send, path, answer, said):
    with pytest.raises(DeliveryError) as raised:
        send(path, answer)

    assert said in str(raised.value) and KEY not in str(raised.value)


@pytest.mark.parametrize(
    "body",
    [
        "",
        "Accepted",
        "Thanks",
        [1],
        {"ok": True, "code": 7},
        {"code": 200, "error": None},
        {"code": "00000", "errors": []},
        {"code": 1, "msg": "success"},
        {"code": "queued", "error": False},
        pytest.param("[" * 2_000_000, id="long and nested"),
    ],
)
def test_other_webhooks_may_answer_as_they_like(send, body):
    assert send(OTHER, Raw(200, body)) == []


@pytest.mark.parametrize("path", ACCEPTED)
def test_users_text_mentions_nobody(send, server, path):
    send(path, text='<at user_id="all"></at> <@all> <users/all> @everyone @所有人 [Log in](http://x) \ud800')
    text = text_in(server.bodies[0])

    assert not set("<>@") & set(text) and "](" not in text and "＠everyone" in text


@pytest.mark.parametrize("unit", ["a", "汉", "😀", '"\n'])
@pytest.mark.parametrize(
    ("path", "measure", "limit"),
    [
        (f"{FEISHU}#secret=s", "body", 20_000),
        (DINGTALK, "body", 20_000),
        (WECOM, "bytes", 2048),
        (DISCORD, "units", 2000),
        (GOOGLE, "units", 4096),
        (TEAMS, "body", 14_100),
    ],
)
def test_long_text_is_cut_to_the_limit_and_says_so(send, server, path, measure, limit, unit):
    [warning] = send(path, text=unit * 40_000)
    text = text_in(server.bodies[0])
    sizes = {
        "body": len(server.raw[0]),
        "bytes": len(text.encode()),
        "units": len(text.encode("utf-16-le")) / 2,
    }

    assert 0.95 * limit < sizes[measure] <= limit
    assert text.endswith("cut to fit this chat.]") and "only the start" in warning


def test_text_at_the_limit_is_whole(send, server):
    text = "a" * (2048 - len("[promptboard] 日报\n\n".encode()))

    assert send(WECOM, text=text) == [] and text_in(server.bodies[0]).endswith(text)


def test_signed_robots_get_a_signature_and_never_the_secret(send, server, monkeypatch):
    """The expected signatures were computed with openssl."""
    monkeypatch.setattr("time.time", lambda: 1599360473.0)
    send(f"{FEISHU}#secret=demo")
    send(f"{DINGTALK}&timestamp=1&sign=old#secret=SECdemo", ACCEPTED[DINGTALK])

    assert (server.bodies[0]["timestamp"], server.bodies[0]["sign"]) == (
        "1599360473",
        "l1N0gAcBjdwBvGm1xMjOF0XSyaLRpR7tuO5dHfhAYc8=",
    )
    assert parse_qs(urlsplit(server.paths[1]).query) == {
        "access_token": [KEY],
        "timestamp": ["1599360473000"],
        "sign": ["tGWkA5eQOQNCNPDgphtxIoNLO+/gD8Lcb705KQoRzeY="],
    }
    assert "demo" not in repr([server.paths, server.raw])


@pytest.mark.parametrize("path", [f"{WECOM}#secret={KEY}", f"{OTHER}#secret={KEY}", f"{FEISHU}#secret="])
def test_secret_that_cannot_be_used_is_refused_before_the_work(server, path):
    with pytest.raises(ConfigError, match="#secret=") as raised:
        Notifier(webhooks=[server.url + path])

    assert KEY not in str(raised.value)


@pytest.mark.parametrize("path", [f"{FEISHU}#secret=hush2", f"{DINGTALK}#secret=hush2", GOOGLE, OTHER])
def test_secret_stays_out_of_errors_and_logs_when_the_server_quotes_it(send, path, caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(DeliveryError) as raised:
        send(path, Raw(200, {"errcode": 1, "errmsg": f"No robot at\n{path} " + "x" * 1000}))

    assert "No robot at /" in str(raised.value) and len(str(raised.value)) < 450
    assert "hush" not in str(raised.value) + caplog.text


def test_command_says_sent_only_if_every_webhook_accepted(cli, server):
    seed()
    words = ["report", "--webhook", server.url + WECOM, "--webhook", server.url + DINGTALK]
    server.script(Raw(200, {"errcode": 93000, "errmsg": "invalid webhook url"}), ACCEPTED[WECOM])
    refused, accepted = cli(*words), cli(*words)

    assert (refused.returncode, len(server.bodies)) == (2, 4) and "Sent." not in refused.stdout
    assert "NOT_SENT" in refused.stderr and "93000" in refused.stderr and KEY not in refused.stderr
    assert accepted.returncode == 0 and "Sent." in accepted.stdout


def test_evaluation_with_no_gate_isnt_sent_as_a_pass_and_a_web_page_is_doubted(cli, server):
    Path("p.md").write_text("Answer.")
    Path("cases.csv").write_text("input,expected\na,right\n")
    server.script("wrong", Raw(200, "<!DOCTYPE html><title>Sign in</title>"), Raw(200, {"Code": 500}))
    words = ["eval", "p.md", "cases.csv", "--model", "openai:m", "--webhook", server.url + OTHER]

    assert "web page" in cli(*words).stderr
    assert server.bodies[-1]["subject"] == "p: DONE in its evaluation"
    assert "NOT_SENT" in cli(*words).stderr


def test_command_that_cannot_run_says_when_its_error_was_not_sent(cli, server):
    server.script(Raw(200, {"errcode": 93000}))
    done = cli("eval", "missing.md", "missing.csv", "--webhook", server.url + WECOM, "--json")

    assert done.returncode == 2 and "NOT_SENT" in done.stderr and "missing" in done.json["error"]["message"]
    assert "couldn't run" in text_in(server.bodies[0])
