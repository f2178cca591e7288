"""The playground, in a real browser."""

import json
import re
import subprocess
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

import promptboard as pb
from promptboard.dashboard.access import Permissions
from promptboard.dashboard.app import application
from tests.support.scripted_server import Raw
from tests.support.shop_project import RULE, answer, edit, serving, traced
from tests.support.tls_proxy import tls_proxy

WORSE = "## rules\n看情况处理。\n提到汇款的，交给转账。"


def opened(page, address):
    page.goto(address)
    expect(page.locator("#request")).to_contain_text("total")


def section(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def run_cases(page):
    page.get_by_role("button", name="Estimate the cost").click()
    page.get_by_role("button", name="Run against the cases").click()


@pytest.mark.slow
@pytest.mark.visitor(permissions=["clipboard-read", "clipboard-write"])
def test_a_failing_case_is_mended_proved_and_applied(page, bench, shop, cli):
    good = Path("shop.py").read_text()
    edit("shop.py", RULE, "看情况处理。")
    run = cli("eval", "shop.py:triage", "cases.csv", "--json").json
    page.goto(f"{bench}/runs/{run['id']}")
    page.locator(".case summary").first.click()
    page.get_by_role("link", name="Try this case").first.click()
    expect(section(page, "message")).to_have_value("我的银行卡丢了，第1次")
    section(page, "rules").fill(WORSE.replace("看情况处理。", RULE))
    page.reload()
    expect(page.locator("#request")).to_contain_text(RULE)

    page.get_by_role("button", name="Ask both").click()
    expect(page.locator("#original")).to_contain_text(re.compile("not as expected.*其他"))
    expect(page.locator("#draft .reply")).to_have_text("卡务")
    expect(page.locator("#unproved")).to_be_visible()
    page.get_by_role("button", name="Estimate the cost").click()
    expect(page.locator("#estimated")).to_contain_text("40 cases: about 40 calls")
    page.get_by_role("button", name="Run against the cases").click()
    expect(page.locator("#verdict .banner")).to_contain_text("better")
    expect(page.locator("#unproved")).to_be_hidden()

    Path("good.py").write_text(good)
    by_command = cli("compare", "shop.py:triage", "good.py:triage", "cases.csv", "--json").json
    assert (by_command["verdict"], by_command["calls"]) == ("better", 0)
    expect(page.locator("#verdict .headline")).to_have_text(f"{by_command['difference']['value']:+.2f}")

    page.get_by_role("button", name="Copy the diff").click()
    expect(page.locator("#apply-notices")).to_have_text("Copied.")
    diff = page.evaluate("() => navigator.clipboard.readText()")
    assert subprocess.run(["git", "apply", "--check"], input=diff.encode()).returncode == 0
    page.get_by_role("button", name="Apply it").click()
    expect(page.locator("#apply-notices")).to_contain_text("Wrote shop.py")
    assert Path("shop.py").read_text() == good
    expect(page.locator("#no-diff")).to_be_visible()
    assert (
        cli(*page.locator("#next").text_content().split()[1:], "--json").json["metrics"]["accuracy"]["value"]
        == 1
    )


@pytest.mark.slow
def test_a_trace_gives_its_history_and_its_tools_results_and_no_tool_runs(page, bench, shop, server):
    with traced():
        shop["agent"]("你好", history := pb.History())
        id = shop["agent"].run("订单 A17 请退款", history).id
    Path("refunded").unlink()
    page.goto(f"{bench}/trace?id={id}")
    page.get_by_role("link", name="Open in the playground").click()
    expect(page.locator("#request")).to_contain_text("七天内可以退货")
    page.get_by_role("checkbox", name="references").uncheck()
    expect(page.locator("#diff")).to_contain_text("can't be applied")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#draft .reply")).to_have_text("好的，订单 A17 已退款 30 元。")
    expect(page.locator("#original .badge")).to_have_text("answered")
    assert sum("七天内" in json.dumps(each, ensure_ascii=False) for each in server.bodies[-4:]) == 2
    assert all(each["messages"][2]["content"].startswith("您好") for each in server.bodies[-4:])

    section(page, "question").fill("订单 B2 请退款")
    expect(page.locator("#draft .outdated")).to_be_visible()
    page.get_by_role("button", name="Ask both").click()
    expect(page.locator("#draft .reply")).to_have_text("好的，Done.。")
    assert not Path("refunded").exists()


@pytest.mark.slow
def test_a_comparison_survives_a_reload_and_can_be_cancelled(page, bench, shop, server, cli):
    cli("eval", "shop.py:triage", "cases.csv")
    release = threading.Event()
    server.answer = lambda body: release.wait(60) and answer(body)
    opened(page, f"{bench}/playground?name=triage")
    section(page, "rules").fill(WORSE)
    run_cases(page)
    expect(page.locator("#running")).to_contain_text("8 of at most 80 answers")
    expect(page.locator("#calls-left")).to_have_text("492")
    other = page.context.new_page()
    opened(other, page.url)
    other.get_by_role("button", name="Ask both").click()
    expect(other.get_by_role("button", name="Cancel the other request")).to_be_visible()
    other.close()
    page.route("**/jobs/*?after=*", lambda route: route.abort(), times=1)
    expect(page.locator("#compare-notices .fail")).to_be_visible()
    page.reload()
    page.locator("#running").get_by_role("button", name="Cancel").click()
    expect(page.locator("#compare-notices")).to_have_text("Cancelled.")
    expect(page.locator("#calls-left")).to_have_text("492")
    release.set()
    run_cases(page)
    expect(page.locator("#verdict .banner")).to_contain_text("worse")
    page.get_by_label("Search this table").fill("第27次")
    expect(page.locator("#verdict .searchable tbody tr:visible")).to_have_count(1)
    section(page, "tone").fill("## tone\n简短。")
    expect(page.locator("#verdict .outdated")).to_be_visible()


@pytest.mark.slow
def test_a_verdict_proves_nothing_for_other_cases_or_against_another_model(page, bench, shop, cli):
    edit("shop.py", RULE, "看情况处理。")
    cli("eval", "shop.py:triage", "cases.csv")
    opened(page, f"{bench}/playground?name=triage")
    section(page, "rules").fill(WORSE.replace("看情况处理。", RULE))
    run_cases(page)
    expect(page.locator("#unproved")).to_be_hidden()
    expect(page.locator("#verdict .banner")).to_contain_text("better")
    edit("cases.csv", "汇款0元没到,转账", "汇款0元没到,其他")
    page.reload()
    expect(page.locator("#verdict .outdated")).to_be_visible()
    expect(page.locator("#unproved")).to_be_visible()
    page.get_by_label("The original's model").fill("openai:shop-2")
    run_cases(page)
    expect(page.locator("#verdict")).to_contain_text(re.compile("better.*openai:shop-2", re.DOTALL))
    expect(page.locator("#verdict .outdated")).to_be_hidden()
    expect(page.locator("#unproved")).to_be_visible()


@pytest.mark.slow
def test_an_edit_on_disk_is_seen_and_the_draft_is_kept(page, bench, shop):
    opened(page, f"{bench}/playground?name=triage")
    edit("shop.py", RULE, "信用卡也交给卡务。")
    edit("shop.py", "不要解释", "可以解释")
    section(page, "rules").fill(WORSE)
    expect(page.locator(".conflict:visible")).to_contain_text("信用卡也交给卡务。")
    page.reload()
    expect(section(page, "rules")).to_have_value(WORSE)
    expect(page.locator("#request-notices")).to_contain_text("changed on disk")
    expect(page.get_by_role("button", name="Apply it")).to_be_disabled()
    page.get_by_role("button", name="Replace that with my text").click()
    expect(page.locator("#request")).to_contain_text(re.compile("看情况处理.*可以解释", re.DOTALL))
    page.get_by_label("Case file").fill("missing.csv")
    page.reload()
    page.get_by_role("button", name="Discard the draft").click()
    expect(page.locator("#request")).to_contain_text("信用卡也交给卡务。")


def test_a_real_model_streams_both_answers(page, bench, real, default_model):
    real.needs_350m()
    Path("chat.py").write_text(
        "import promptboard as pb\n\n\n@pb.prompt(temperature=0, max_tokens=100)\n"
        'def tell(question: str) -> str:\n    """用一个词回答。"""\n'
    )
    page.goto(f"{bench}/playground?name=tell")
    section(page, "task").fill("请用一个完整的中文句子回答。")
    section(page, "question").fill("中国的首都是哪里？")
    page.evaluate("""() => {
        window.pieces = 0;
        const count = (changes) => { window.pieces += changes.length; };
        new MutationObserver(count).observe(document.querySelector("#draft .reply"), { childList: true });
    }""")
    page.get_by_role("button", name="Ask both").click()
    for side in ("original", "draft"):
        expect(page.locator(f"#{side} .badge")).to_have_text("answered", timeout=180_000)
    expect(page.locator("#draft .reply")).to_contain_text("北京")
    assert page.evaluate("() => window.pieces") > 3


@pytest.mark.slow
@pytest.mark.visitor(ignore_https_errors=True)
def test_it_works_on_postgresql_behind_a_tls_proxy(
    page, shop, server, cli, postgres_url, monkeypatch, tmp_path_factory
):
    monkeypatch.setenv("PROMPTBOARD_STORE", postgres_url)
    cli("eval", "shop.py:triage", "cases.csv", "--gate", "accuracy=0.9", "--lock")
    server.answer = lambda body: Raw(400, {"error": {"message": "余额不足"}})
    with traced(), pb.tracing.context(user="小明", session="s1", tags="web"):
        for number in range(60):
            shop["triage"](f"包裹{number}")
    server.answer, token = answer, "a token of some length"
    app = application(token=token, permissions=Permissions(run=True, write=True, max_calls=100))
    with serving(app) as behind, tls_proxy(behind, tmp_path_factory.mktemp("nginx")) as url:
        page.goto(f"{url}/prompt?name=triage")
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("[data-lock]")).to_contain_text("up to date")
        assert [each["secure"] for each in page.context.cookies()] == [True]
        page.locator(".causes a").click()
        page.locator("a.row").first.click()
        expect(page.locator(".timeline")).to_contain_text("余额不足")
        page.get_by_role("link", name="Open in the playground").click()
        section(page, "rules").fill(WORSE)
        run_cases(page)
        expect(page.locator("#verdict .banner")).to_contain_text("worse")
        page.goto(f"{url}/runs")
        page.get_by_role("link", name="Comparison: triage").click()
        expect(page.locator(".banner")).to_contain_text("worse")
        page.goto(f"{url}/traces?tag=web&q=包裹59")
        page.get_by_role("link", name="session s1").click()
        expect(page.locator(".turn")).to_have_count(60)
        page.get_by_role("link", name="user 小明").click()
        page.get_by_role("checkbox").check()
        page.get_by_role("button", name="Delete").click()
        expect(page.get_by_role("status")).to_contain_text("60 traces were deleted")
        assert page.url.startswith(url)
