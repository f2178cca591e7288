"""The dashboard's pages, in a real browser."""

from contextlib import closing
from pathlib import Path
from typing import Literal

from playwright.sync_api import expect

import promptboard as pb
from promptboard.dashboard.app import application
from promptboard.reports.formats import write_report
from promptboard.store.database import Database
from promptboard.store.events import save_event
from promptboard.testing import ScriptedModel
from tests.support.runs import run_of, trial
from tests.support.shop_project import serving, traced

MARKUP = "--></textarea><img src=x onerror=alert(1)><script>alert(2)</script>小明"
NAME = "客服/../<i>route?a=1#b"


def router(rules, *replies):
    @pb.prompt(
        name=NAME, model=ScriptedModel(*replies), sections=[pb.Section("rules", rules)], fallback=lambda: "a"
    )
    def route(message: str) -> Literal["a", "b"]:
        """Route the message."""

    return route


def cases():
    return [{"message": f"{MARKUP} {n}.", "expected": "a", "tags": "odd" * (n % 2)} for n in range(60)]


def stays_text(page):
    assert MARKUP in page.locator("main").text_content()
    assert page.locator("main img, main script").count() == 0
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 375
    page.set_viewport_size({"width": 1200, "height": 800})


def test_with_no_store_each_page_says_how_to_begin_and_none_is_made(page, url):
    page.goto(url)
    expect(page.locator("main")).to_contain_text("promptboard init")
    page.keyboard.press("r")
    expect(page.locator("main")).to_contain_text("No runs yet")
    page.wait_for_load_state()
    page.keyboard.press("t")
    expect(page.locator("main")).to_contain_text("PROMPTBOARD_TRACE_TEXT")
    assert list(Path().iterdir()) == []


def test_a_prompt_shows_its_health_versions_effects_and_charts_and_can_be_frozen(page, url):
    pb.Suite(router("Be kind.", "a"), cases()).run()
    route = router(MARKUP, lambda request: "a" if "onerror" in request.messages[0].content else "b")
    pb.Suite(route, cases()).run()
    pb.prune(route, cases()[:30])
    with traced():
        for _ in range(12):
            pb.monitoring.feedback(route.run("Hi").id, False, MARKUP)
    with closing(Database()) as database:
        save_event(
            database, NAME, "audit", {"verdict": "drift", "failed_gates": ["accuracy"], "reason": MARKUP}
        )

    page.goto(url)
    expect(page.locator("tbody tr")).to_contain_text("red")
    expect(page.locator("tbody tr")).to_contain_text("failed a gate: accuracy")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(NAME)
    stays_text(page)
    expect(page.locator(".part", has_text="rules")).to_contain_text("helps")
    expect(page.locator(".diff .fail")).to_have_text("-Be kind.")
    expect(page.locator(".diff .pass")).to_have_text(f"+{MARKUP}")
    expect(page.get_by_role("img", name="Calls over time: 12")).to_be_visible()
    expect(page.get_by_role("img", name="accuracy over time: 1.000")).to_be_visible()

    page.get_by_label("Reason").fill(MARKUP)
    page.get_by_role("button", name="Freeze").click()
    expect(page.locator("form.frozen")).to_contain_text(MARKUP)
    assert pb.monitoring.health().prompts[NAME].frozen == MARKUP
    page.get_by_role("button", name="Release").click()
    expect(page.get_by_role("button", name="Freeze")).to_be_visible()
    assert pb.monitoring.health().prompts[NAME].frozen is None


def test_runs_are_filtered_opened_and_compared(page, url):
    good = pb.Suite(router("Be kind.", "a"), cases(), repeat=2, perturb=True).run()
    # Its cases are in another order, and so have other names.
    bad = pb.Suite(router(MARKUP, *"b" * 20, "a"), cases()[::-1]).run()

    page.goto(f"{url}/runs/{good.id}")
    for dimension in ("Accuracy", "Stability", "Adaptability"):
        expect(page.get_by_role("heading", level=2, name=dimension)).to_be_visible()
    page.goto(f"{url}/runs/{bad.id}")
    stays_text(page)
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("status")).to_have_text("51–60 of 60")
    page.get_by_label("Outcome").select_option("wrong")
    page.get_by_label("Tag").select_option("odd")
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_role("status")).to_have_text("1–10 of 10")
    page.get_by_label("Search").fill("小明 59.")
    page.keyboard.press("Enter")
    expect(page.locator(".case")).to_have_count(1)
    page.locator(".case summary").click()
    expect(page.locator(".case dd", has_text=MARKUP)).to_be_visible()

    page.goto(f"{url}/runs")
    page.locator(f"[name=a][value='{good.id}']").check()
    page.locator(f"[name=b][value='{bad.id}']").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".banner")).to_contain_text("worse B against A on accuracy: -0.33")
    expect(page.get_by_role("heading", name="B broke 20 cases")).to_be_visible()
    stays_text(page)


def test_a_disliked_trace_is_found_corrected_and_evaluated(page, url):
    route = router("Be kind.", "a")

    @pb.prompt(model=ScriptedModel(MARKUP), sections=[pb.Section("team", lambda question: route(question))])
    def answer(question: str) -> str:
        """Answer."""

    with traced():
        pb.monitoring.feedback(answer.run(f"\n{MARKUP}\n").id, False, MARKUP)
        for number in range(60):
            route(f"Question {number}")

    page.goto(f"{url}/traces")
    page.get_by_role("link", name="Older").click()
    expect(page.locator("tbody tr")).to_have_count(12)
    stays_text(page)
    page.get_by_label("Kind").select_option("disliked")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("a.row").click()
    expect(page.locator("a.row")).to_have_text(["answer", NAME])
    stays_text(page)

    page.get_by_role("link", name=NAME).click()
    page.get_by_label("expected", exact=True).fill("b")
    page.get_by_role("button", name="Save as a test case").click()
    expect(page.get_by_role("status")).to_contain_text("Saved to")
    (file,) = Path().glob("*.jsonl")
    (case,) = pb.Suite(route, file).run().cases
    assert (case.inputs, case.expected) == ({"message": f"\n{MARKUP}\n"}, "b")


def test_an_edit_makes_the_lock_stale_with_no_restart(page, url, cli):
    Path("guess.py").write_text("def guess(message: str) -> str:\n    return 'a'\n")
    Path("cases.csv").write_text("message,expected\nHi,a\n")
    assert cli("eval", "guess.py:guess", "cases.csv", "--gate", "accuracy=0.5", "--lock").returncode == 0
    page.goto(url)
    expect(page.locator("[data-lock]")).to_contain_text("up to date")
    Path("guess.py").write_text("def guess(message: str) -> str:\n    return 'b'\n")
    page.reload()
    expect(page.locator("[data-lock]")).to_contain_text("stale")
    Path("guess.py").write_text("import os\nos._exit(9)\n")
    page.reload()
    expect(page.locator("[data-lock]")).to_contain_text("ended with code 9")


def test_the_slow_parts_of_a_page_follow_it(page, url, monkeypatch):
    for limit in ("QUICK_SECONDS", "QUICK_CALLS"):
        monkeypatch.setattr(f"promptboard.dashboard.prompts.{limit}", -1)
    with traced():
        router("Be kind.", "a")("Hi")
    assert "Judging" in page.goto(url).text()
    expect(page.locator("tbody")).to_contain_text("Too few calls")
    page.locator("a.row").click()
    expect(page.get_by_role("img", name="Calls over time: 1")).to_be_visible()


def test_a_token_is_asked_for_once(page):
    with serving(application(token=(token := "a token of some length"))) as url:
        page.goto(f"{url}/traces?q=x")
        for typed, shown in (("wrong", "That is not the token"), (token, "No trace matches")):
            page.get_by_label("Token").fill(typed)
            page.keyboard.press("Enter")
            expect(page.locator("main")).to_contain_text(shown)
        assert page.goto(url).status == 200


def test_the_report_filters_over_all_its_cases(page, tmp_path):
    trials = [trial(f"row {n}", f"{MARKUP} {n}.", tags=("last",) * (n == 1499)) for n in range(1500)]
    write_report(run_of(*trials), "html", report := tmp_path / "report.html")
    page.goto(report.as_uri())
    expect(page.get_by_role("status")).to_have_text("25 of 1,500 shown")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".case")).to_have_count(225)
    page.get_by_label("Search").fill("</SCRIPT>小明 1498.")
    expect(page.locator(".case .id")).to_have_text(["row 1498"])
    page.get_by_label("Search").fill("")
    page.get_by_label("Tag").select_option("last")
    expect(page.locator(".case .id")).to_have_text(["row 1499"])
    stays_text(page)
