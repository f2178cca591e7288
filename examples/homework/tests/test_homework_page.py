"""The whole app, started as a teacher starts it, in real Chromium."""

import html
import os
import re
import runpy
import subprocess
import sys

import pytest
from homework import extractor, parser
from homework.flow import SAMPLE
from playwright.sync_api import expect

SCRIPT = "<script>window.ran = true</script><img src=x onerror=window.ran=true>"
WRONG = "3x − 6 = x + 8\n2x = 2\nx = 1"
RIGHT = "3x − 6 = x + 8\n2x = 14\nx = 7"
COMMAND = [sys.executable, "-m", "homework", "--port", "0"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PROMPTBOARD_")}
    folder = tmp_path_factory.mktemp("grader")
    with subprocess.Popen(COMMAND, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.terminate()


def press(page, name):
    page.get_by_role("button", name=name).click()


def add(page, content, name="paper.pdf"):
    with page.expect_file_chooser() as chooser:
        page.locator("#browse").click()
    chooser.value.set_files({"name": name, "mimeType": "application/pdf", "buffer": content})


def start(page, address):
    page.goto(address)
    press(page, "Try the sample paper")
    press(page, "3(x − 2)")
    page.get_by_label("Your solution").fill(WRONG)


def alert(page):
    return page.get_by_role("alert").filter(has_text=re.compile("."))


def test_student_finds_and_mends_a_wrong_step_across_reloads(page, address):
    page.set_content(
        f"<p>1. Calculate 2 + 3. {html.escape(SCRIPT)}<p>2. Solve the equation 3(x − 2) = x + 8."
    )
    pdf = page.pdf()
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    solution = page.get_by_label("Your solution")

    assert "default-src 'none'" in page.goto(address).headers["content-security-policy"]
    add(page, pdf, name="<img src=x>.pdf")
    press(page, "Calculate")
    expect(page.locator("#question")).to_contain_text(SCRIPT)
    solution.fill(f"{SCRIPT}\n2 + 3 = 6")
    press(page, "Check my steps")
    expect(page.locator("mark")).to_have_text("2 + 3 = 6")
    expect(page.locator("#steps")).to_contain_text(SCRIPT)
    expect(page.locator("main script, main img:not(#crop img)")).to_have_count(0)
    assert page.evaluate("window.ran") is None

    press(page, "3(x − 2)")
    expect(page.locator("#result")).to_be_hidden()
    solution.fill(WRONG)
    page.reload()
    expect(solution).to_have_value(WRONG)
    expect(page.locator("#paper")).to_contain_text("<img src=x>.pdf")
    press(page, "Check my steps")
    expect(page.get_by_role("heading", name="Not quite yet")).to_be_focused()
    page.reload()
    expect(page.locator("mark")).to_have_text("2x = 2")
    expect(page.locator("#message")).to_contain_text("step 2")

    press(page, "Try again")
    page.keyboard.type("2x = 14")
    expect(solution).to_have_value("3x − 6 = x + 8\n2x = 14\nx = 1")
    solution.fill(RIGHT)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", name="That's right!")).to_be_visible()

    page.get_by_text("Explain it aloud").click()
    page.get_by_label("microphone").fill("I need to find x. First I expand, then I collect, so x is 7.")
    press(page, "Give me a tip")
    expect(page.locator("#tip")).to_contain_text("Now say why")

    press(page, "Calculate")
    expect(solution).to_have_value(f"{SCRIPT}\n2 + 3 = 6")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Clear my work")
    expect(page.get_by_role("button", name="Choose a PDF")).to_be_focused()
    page.reload()
    expect(page.get_by_text("Stuck?")).to_be_visible()
    assert all(url.startswith(address) for url in requested)
    assert page.request.get(address + "sample/references.md").status == 404


@pytest.mark.visitor(locale="zh-CN", viewport={"width": 360, "height": 740}, color_scheme="dark")
def test_chinese_phone_gets_chinese_and_can_switch(page, address):
    page.goto(address)
    add(page, b"just some text")
    expect(alert(page)).to_contain_text("这不是 PDF 文件")
    press(page, "试试示例试卷")
    page.get_by_label("也可以直接说").fill("第二题")
    page.keyboard.press("Enter")
    press(page, "检查我的步骤")
    expect(alert(page)).to_contain_text("请先至少写一步")
    page.get_by_label("你的解答").fill("3x − 6 = x + 8\n2x ")
    page.get_by_role("button", name="=", exact=True).click()
    page.keyboard.type(" 2")
    press(page, "检查我的步骤")

    expect(page.locator("mark")).to_have_text("2x = 2")
    expect(page.locator("#message")).to_contain_text("第 2 步")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    press(page, "English")
    page.reload()
    expect(page.locator("#message")).to_contain_text("step 2")
    expect(page.locator("html")).to_have_attribute("lang", "en")


def test_work_survives_a_lost_connection_a_lost_session_and_a_second_tab(page, address):
    start(page, address)
    page.context.set_offline(True)
    press(page, "Check my steps")
    expect(alert(page)).to_contain_text("can't reach the grader")
    page.context.set_offline(False)

    # The session ends on the server while the browser still has its cookie, as when it expires.
    cookies = page.context.cookies()
    assert page.request.delete(address + "api/state").ok
    page.context.add_cookies(cookies)
    press(page, "Check my steps")
    expect(alert(page)).to_contain_text("Your session has ended")
    page.reload()
    expect(alert(page)).to_contain_text("Your session has ended")
    expect(page.get_by_label("Your solution")).to_have_value(WRONG)

    press(page, "Try the sample paper")
    expect(page.get_by_role("heading", name="Work it out")).to_be_focused()
    press(page, "Check my steps")
    expect(page.locator("mark")).to_have_text("2x = 2")

    def another_tab_picks_a_question():
        assert page.request.post(address + "api/choose", data={"wanted": "3"}).ok

    another_tab_picks_a_question()
    page.get_by_label("Your solution").fill(RIGHT)
    # And again, at the last moment.
    page.route("**/api/grade", lambda route: (another_tab_picks_a_question(), route.continue_()), times=1)
    press(page, "Check my steps")
    expect(alert(page)).to_contain_text("picked a different question")

    press(page, "Check my steps")
    expect(page.locator("#message")).to_contain_text("question 2 is right")


def test_question_is_picked_where_the_numbers_start_again_and_keeps_its_powers(page, address):
    last = "Q2 Calculate 2<sup>10</sup> + 10<sup>−1</sup> − 24."
    page.set_content(f"Part A<p>Q1 Add 1 and 1.<p>Q2 Add 2 and 2.<p>Part B<p>Q1 Solve x = 3.<p>{last}")
    pdf = page.pdf()
    page.goto(address)
    add(page, pdf)

    press(page, "Calculate")
    expect(page.locator("#question")).to_have_text("Q2 Calculate 2¹⁰ + 10⁻¹ − 24.")
    page.get_by_label("Your solution").fill("= 1024 + 0.1 − 24 = 1000.1")
    press(page, "Check my steps")
    expect(page.get_by_role("heading", name="That's right!")).to_be_visible()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_sample_pdf_gives_the_questions_of_its_text_without_its_margins(language, monkeypatch):
    monkeypatch.delenv("PROMPTBOARD_MODEL", raising=False)
    printed = (SAMPLE / f"paper.{language}.txt").read_text("utf-8").split("\n\n")[1:]

    found = extractor.find_questions(parser.parse((SAMPLE / f"paper.{language}.pdf").read_bytes()).text)

    assert ["".join(each.text.split()) for each in found] == ["".join(each.split()) for each in printed]


@pytest.mark.parametrize("option", ["--references", "--templates"])
def test_missing_teachers_file_stops_the_start_with_its_name(option, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["homework", option, str(tmp_path / "mine.txt")])

    with pytest.raises(SystemExit) as stop:
        runpy.run_module("homework", run_name="__main__")

    assert stop.value.code == 2
    assert "mine.txt" in capsys.readouterr().err


def test_praise_goes_out_of_date_with_an_edit_and_the_latest_draft_outlives_the_tab(page, address):
    start(page, address)
    page.get_by_label("Your solution").fill(RIGHT)
    press(page, "Check my steps")
    expect(page.locator("#by")).to_contain_text("Verified by rules")
    expect(page.locator("#steps")).to_contain_text("Read as: 2x = 14")

    page.get_by_label("Your solution").fill(RIGHT + "0")
    expect(page.locator("#verdict")).to_have_text("Not checked yet")
    expect(page.locator("#steps")).to_be_hidden()

    other = page.context.new_page()
    page.close()
    other.goto(address)
    expect(other.get_by_label("Your solution")).to_have_value(RIGHT + "0")
    expect(other.locator("#verdict")).to_have_text("Not checked yet")


def test_draft_is_found_after_a_language_switch_and_a_lost_session(page, address):
    start(page, address)
    press(page, "中文")
    assert page.request.delete(address + "api/state").ok
    page.reload()
    press(page, "试试示例试卷")
    expect(page.get_by_role("heading", name="写下解答")).to_be_focused()
    expect(page.get_by_label("你的解答")).to_have_value(WRONG)


@pytest.mark.visitor(locale="zh-CN", viewport={"width": 360, "height": 740})
@pytest.mark.usefixtures("fonts")
def test_a_part_is_shown_as_printed_and_an_unread_formula_is_corrected_first(page, address):
    drawn = '<svg width="30" height="16"><path d="M0 9 L6 15 L12 1 L30 1 L20 9 L9 9" stroke="black"/></svg>'
    root = "<math><msqrt><mn>9</mn><mo>+</mo><mn>16</mn></msqrt></math>"
    page.set_content(f"<p>1. 计算：<p>（1）{root}；<p>（2）1 + {drawn}。<p>2. 解方程：2x = 6。")
    pdf = page.pdf()
    page.goto(address)
    add(page, pdf)

    def check(solution, verdict):
        page.get_by_label("你的解答").fill(solution)
        press(page, "检查我的步骤")
        expect(page.locator("#verdict")).to_have_text(verdict)

    press(page, "1(1)")
    expect(page.get_by_alt_text("试卷上的原题")).to_be_visible()
    check("19", "还差一点")
    check("根号25=5", "做对了！")

    press(page, "1(2)")
    expect(page.get_by_label("没有把握")).to_be_visible()
    check("3", "我判断不了")
    page.get_by_label("没有把握").fill("1. 计算：\n（2）1 + √4")
    press(page, "确认题目")
    expect(page.get_by_label("你的解答")).to_be_focused()
    page.reload()
    expect(page.locator("#question")).to_contain_text("1 + √4")
    check("=1+2=3", "做对了！")
    expect(page.locator("#message")).to_contain_text("1(2)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_models_verdict_follows_the_rules_and_is_marked_as_its_opinion(page, address):
    held = []

    def as_pending(route):
        answer = route.fetch().json()
        answer["output"]["pending"] = True
        route.fulfill(json=answer)

    page.route("**/api/grade", as_pending)
    page.route("**/api/review", lambda route: held.append(route))
    start(page, address)
    press(page, "bisector")
    expect(page.locator("#question")).to_contain_text("bisector")
    page.get_by_label("Your solution").fill("The two halves are mirror images.")
    with page.expect_request("**/api/review"):
        press(page, "Check my steps")
    expect(page.locator("#verdict")).to_have_text("I can't tell")
    expect(page.locator("#pending")).to_contain_text("taking a look")

    answer = held[0].fetch().json()
    answer["output"]["verdict"] |= {"result": "right", "by": "model"}
    held[0].fulfill(json=answer)
    expect(page.locator("#by")).to_contain_text("opinion")
    page.reload()
    expect(page.locator("#by")).to_contain_text("opinion")
