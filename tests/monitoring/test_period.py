"""The report on a period, and the sending of results."""

import email
import email.policy
import logging
import socket
import ssl
import time
from contextlib import closing
from pathlib import Path

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

import promptboard as pb
from promptboard.reports.formats import as_text
from promptboard.store.database import Database
from promptboard.store.traces import save_traces
from promptboard.testing import ScriptedModel
from promptboard.tracing import Span
from promptboard.tracing.rows import to_row
from tests.support.scripted_server import Raw
from tests.support.shop_project import traced
from tests.support.traffic import DAY, NAME, seed


def test_a_report_holds_a_period_against_the_one_before(any_store):
    seed()
    pb.Suite(scored, [{"x": "1", "expected": "1"}]).run()
    found = pb.monitoring.report("7d")
    own = found.prompts[NAME]
    assert found.comparable and not pb.monitoring.report("10 days").comparable
    assert (own.now.calls, own.now.errors, own.now.latency, own.now.negative, own.now.ratings) == (
        400,
        40,
        3,
        6,
        7,
    )
    assert (own.before.calls, own.before.errors, own.before.cost) == (200, 2, pytest.approx(2))
    assert own.themes[0].count == 6 and [each.text for each in own.changes] == [
        "A new version edited “tone”."
    ]
    assert found.prompts["scored"].scores["accuracy"]["value"] == 1


def test_a_report_tells_of_an_outage_that_the_fallback_hid_and_of_an_old_freeze(cli):
    now = time.time()
    spans = [Span(f"t{n}", "p", None, "f", now - 9 - n, {}, {}, latency=2) for n in range(5)]
    for span in spans[:3]:
        span.degraded, span.latency = "fallback", 0.001
    with closing(Database()) as database:
        save_traces(database, list(map(to_row, spans)))
    assert pb.monitoring.report().now.latency == 2
    assert "3 needed a retry or a backup." in cli("report").stdout
    pb.monitoring.freeze("p", "rude", force=True)
    later = pb.monitoring.report("1h", now=now + DAY)
    assert later.prompts["p"].frozen == "rude"
    assert "p: Frozen\n  No model answers until someone releases it: rude" in as_text(later)


def scored(x: str) -> str:
    return x


def test_the_page_speaks_plainly_and_keeps_markup_as_text(cli, page):
    seed()
    done = cli("report", "--since", "1w", "--html", "week.html", "--json")
    assert done.json["now"]["calls"] == 400
    page.goto(Path("week.html").absolute().as_uri())
    said = page.inner_text("body")
    for words in [
        "400 requests, up 100% from",
        "$4.00",
        "up 50%",
        "worse",
        NAME,
        "<script>alert(1)</script>",
    ]:
        assert words in said and words in done.stderr
    assert page.locator("script").count() == 0


def test_an_unknown_price_is_not_free_and_an_empty_store_says_what_to_do(cli):
    assert "PROMPTBOARD_STORE" in cli("report").stdout
    with closing(Database()) as database:
        save_traces(database, [to_row(Span("a", "p", None, "f", time.time() - 1, {}, {}, cost=None))])
    assert "Cost: unknown" in cli("report").stdout
    for wrong in ("soon", "0d", "2999-01-01", "9" * 30 + "w"):
        with pytest.raises(pb.PromptboardError, match="such as 24h"):
            pb.monitoring.report(wrong)


@pytest.fixture
def smtp(monkeypatch, tmp_path):
    """A real server that wants STARTTLS and a password."""
    inbox, authority = [], trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    # The server's own log would reach the stderr of a command that runs in this process.
    monkeypatch.setattr(logging.getLogger("mail.log"), "disabled", True)

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            inbox.append(
                (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
            )
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    running = Controller(
        Handler(),
        "127.0.0.1",
        port,
        ready_timeout=60,
        tls_context=context,
        auth_required=True,
        authenticator=lambda *given: AuthResult(success=given[-1].password == b"p/ss", handled=False),
    )
    running.start()
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("PROMPTBOARD_SMTP", f"smtp://bot%40example.com:p%2Fss@127.0.0.1:{port}")
    yield inbox
    running.stop()


@pb.prompt(model=ScriptedModel("对"))
def sort(number: int) -> str:
    """分类。"""


@pytest.fixture
def evaluate(monkeypatch):
    """It answers the first cases rightly."""

    def run(right, cases, days_ago, prompt=sort, gate=0.85, **model):
        suite = pb.Suite(
            prompt, [{"number": each, "expected": "对"} for each in cases], gates={"accuracy": gate}
        )
        with monkeypatch.context() as patch:
            patch.setattr("time.time", lambda now=time.time: now() - days_ago * DAY)
            suite.run(model=ScriptedModel(*"对" * right, "错", **model), concurrency=1)

    return run


def weekly_text(cli):
    return " ".join(cli("report").stdout.split())


def test_a_quick_try_hides_no_fall_and_no_failed_gate_in_the_weekly_mail(cli, smtp, evaluate):
    for right, cases, days_ago in ((90, 100, 10), (1, 1, 9), (70, 100, 2), (1, 1, 1)):
        evaluate(right, range(cases), days_ago)
    cli("report", "--email", "a@example.com")
    mail = " ".join(smtp[0][1].get_body(["plain"]).get_content().split())
    assert (
        "accuracy: 70.0% (before: 90.0%; worse)" in mail and "Failed a gate in its evaluation: sort" in mail
    )
    assert "on 100 cases failed its gate on accuracy: 70.0%, against a gate of 85.0%" in mail
    for right, gate, failed in ((70, 0.1, ["accuracy"]), (95, 0.85, [])):
        evaluate(right, range(100), 0, gate=gate)
        assert pb.monitoring.report().prompts["sort"].failed_gates == failed


def test_the_mail_is_in_the_readers_language(cli, smtp, evaluate, chinese):
    evaluate(7, range(10), 2)
    cli("report", "--email", "a@example.com")
    mail = smtp[0][1]
    assert mail["Subject"].startswith("提示词报告：")
    assert all("评测未通过门槛：sort" in mail.get_body([kind]).get_content() for kind in ("plain", "html"))


def test_a_drafts_score_is_named_and_hides_nothing_about_production(cli, evaluate):
    with traced():
        sort(1)
    evaluate(90, range(100), 10)
    evaluate(100, range(100), 1, sort.edit({"task": "草稿。"}))
    assert "Test score of a draft: accuracy: 100.0%" in weekly_text(cli)
    evaluate(70, range(100), 2)
    text = weekly_text(cli)
    assert "Test score: accuracy: 70.0% (before: 90.0%; worse)" in text and "Failed a gate" in text


def test_a_trial_of_another_model_is_named_and_does_not_stand_for_production(cli, evaluate):
    with traced():
        sort(1)
    evaluate(30, range(100), 10, name="weak")
    evaluate(100, range(100), 1, name="strong")
    text = weekly_text(cli)
    assert "on a model that is not in use: accuracy: 100.0%" in text and "on strong (before: weak)" in text
    evaluate(70, range(100), 2)
    assert "Test score: accuracy: 70.0%" in weekly_text(cli)


@pytest.mark.parametrize(
    ("right", "cases", "said"),
    [
        (
            50,
            range(50, 150),
            "50.0% (before: 80.0%; not comparable; +40 points on the 50 cases that both had)",
        ),
        (40, range(250), "16.0% (before: 80.0%; worse; -40 points on the 100 cases that both had)"),
        (90, range(100, 200), "90.0% (before: tested on other cases)"),
    ],
)
def test_scores_on_other_cases_are_never_called_better(cli, evaluate, right, cases, said):
    evaluate(80, range(100), 10)
    evaluate(right, cases, 1)
    assert said in weekly_text(cli)


def test_a_pass_on_another_file_of_the_same_name_clears_no_failure():
    for folder, expected in (("x", "错"), ("y", "对")):
        Path(folder).mkdir()
        (file := Path(folder, "cases.csv").absolute()).write_text(f"number,expected\n1,{expected}\n")
        pb.Suite(sort, file, gates={"accuracy": 1}).run()
    assert pb.monitoring.report().prompts["sort"].failed_gates == ["accuracy"]


def test_a_draft_that_never_ran_in_production_is_no_change():
    @pb.prompt(model=ScriptedModel("好"))
    def reply(message: str) -> str:
        """回答。

        ## tone
        热情。

        ## rules
        简短。
        """

    with traced():
        reply("你好")
        pb.Suite(reply.edit({"rules": "草稿。"}), [{"message": "你好", "expected": "好"}]).run()
        reply.edit({"tone": "冷静。"})("你好")
    changes = [each.text for each in pb.monitoring.report().prompts["reply"].changes]
    assert changes == ["It was seen for the first time.", "A new version edited “tone”."]


def test_a_report_goes_by_mail_and_webhook(cli, smtp, server):
    seed()
    server.script(Raw(200))
    done = cli("report", "--email", "a@example.com, b@example.com", "--webhook", server.url)
    [(recipients, mail)], [posted] = smtp, server.bodies
    assert (done.returncode, recipients, mail["From"]) == (
        0,
        ["a@example.com", "b@example.com"],
        "bot@example.com",
    )
    assert (
        NAME in mail.get_body(["plain"]).get_content()
        and "客服&lt;b&gt;" in mail.get_body(["html"]).get_content()
    )
    assert posted["data"]["now"]["calls"] == 400 and "<!channel>" not in posted["text"]


def test_a_nightly_evaluation_sends_its_verdict_or_why_it_could_not_run(cli, smtp, server):
    Path("p.md").write_text("Answer.")
    Path("c.csv").write_text("input,expected\nhi,no\n")
    words = [
        "eval",
        "p.md",
        "c.csv",
        "--model",
        "openai:m",
        "--gate",
        "accuracy=1",
        "--email",
        "a@example.com",
    ]
    assert cli(*words).returncode == 1
    Path("c.csv").unlink()
    assert cli(*words).returncode == 2
    failed, broke = (mail for _, mail in smtp)
    assert "p: FAIL" in failed["Subject"] and next(failed.iter_attachments()).get_filename().endswith(".html")
    assert "couldn't run" in broke["Subject"] and "c.csv" in broke.get_content()


def test_an_audit_and_the_health_briefing_are_sent(cli, smtp, server):
    seed()
    Path("p.md").write_text("Answer.")
    Path("c.csv").write_text("input,expected\nhi,ok\n")
    cli("eval", "p.md", "c.csv", "--model", "openai:m", "--gate", "accuracy=1", "--lock")
    assert [cli(each, "--email", "a@example.com").returncode for each in ("audit", "health")] == [0, 1]
    audit, health = (mail for _, mail in smtp)
    assert "steady" in audit["Subject"].lower() and NAME in health.get_content()


def test_a_failed_delivery_is_an_error_that_keeps_its_secrets_and_stops_no_other(
    cli, smtp, server, monkeypatch
):
    server.script(Raw(500))
    done = cli("report", "--email", "a@example.com", "--webhook", f"{server.url}/secret", "--json")
    assert (done.returncode, len(smtp)) == (2, 1) and "500" in done.stderr and "secret" not in done.stderr
    assert Path(done.json["report"]).exists()
    monkeypatch.delenv("SSL_CERT_FILE")
    done = cli("report", "--email", "a@example.com")
    assert (
        (done.returncode, len(smtp)) == (2, 1) and "certificate" in done.stderr and "ss@" not in done.stderr
    )
    assert "not a valid e-mail address" in cli("report", "--email", "a@example.com\nBcc: x").stderr
