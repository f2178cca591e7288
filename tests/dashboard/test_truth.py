"""What the pages say is what happened, and the commands that they show run."""

import re
import runpy
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect

import promptboard as pb
from promptboard.errors import PromptboardError
from tests.support.scripted_server import failure
from tests.support.shop_project import CASES, RULE, edit, traced
from tests.support.visitor import Visitor, commands_in, text_of

TOO_WIDE = "(all) => all.filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.textContent)"


def evaluated(cli, target="shop.py:triage", *more):
    return cli("eval", target, *(more or ["cases.csv"]), "--json").json["id"]


def write_cases(rows, header="message,expected"):
    Path("cases.csv").write_text("\n".join([header, *(",".join(each) for each in rows)]))


def trace_of(prompt, *arguments):
    with traced():
        with suppress(PromptboardError):
            prompt(*arguments)
        return pb.tracing.recent(limit=1)[0].id


def saved(visitor, id, **fields):
    file = re.search(r'name="file" value="(.*?)"', visitor.html(f"/trace?id={id}"))[1]
    return visitor.post(f"/trace?id={id}", file=file, **fields)


def test_a_column_of_notes_unpairs_no_case(shop, cli):
    first = evaluated(cli)
    edit("shop.py", RULE, "看情况处理。")
    write_cases([(*each, "坏了" * (each[1] == "卡务")) for each in CASES], "message,expected,notes")
    second = evaluated(cli)
    write_cases([(*each, "修好了") for each in CASES], "message,expected,notes")
    for a, b, change in ((first, second, "-0.50"), (second, evaluated(cli), "0.00")):
        page = Visitor().text(f"/compare?a={a}&b={b}")
        assert f"on accuracy: {change} " in page and ", 40 cases)" in page and "Unpaired" not in page


def test_a_gain_on_the_cases_that_are_left_is_no_gain(shop, cli):
    edit("shop.py", RULE, "看情况处理。")
    first = evaluated(cli)
    edit("shop.py", "看情况处理。", RULE)
    write_cases([(text, "卡务") for text, _ in CASES])
    page = Visitor().text(f"/compare?a={first}&b={evaluated(cli)}")
    assert "inconclusive B against A" in page and "20 are only in A and 20 only in B" in page


@pytest.mark.parametrize(
    ("target", "file", "old", "new"),
    [
        ("app.py:route", "app.py", RULE, "看情况处理。"),
        ("app.py:route", "app.py", ".message.content", ".message.content.strip()"),
        ("parts.py:ask", "parts.py", "今天休息", "今天营业"),
        ("parts.py:ask", "parts.py", "九点开门", "十点开门"),
    ],
    ids=["a prompt in a function", "the function's code", "a section's function", "a constant that it reads"],
)
def test_two_runs_show_the_diff_of_whatever_was_edited(shop, cli, target, file, old, new):
    Path("parts.py").write_text(
        'import promptboard as pb\nHOURS = "九点开门"\ndef hours():\n    return HOURS + "今天休息"\n'
        '@pb.prompt(model="openai:shop-1", sections=[pb.Section("hours", hours)])\n'
        'def ask(message: str) -> str:\n    """分类。"""\n'
    )
    first = evaluated(cli, target)
    edit(file, old, new)
    page = Visitor().html(f"/compare?a={first}&b={evaluated(cli, target)}")
    lines = {tone: "".join(re.findall(f'<pre class="{tone}">(.*)', page)) for tone in ("fail", "pass")}
    assert old in lines["fail"] and new in lines["pass"]


def test_an_abandoned_draft_is_not_shown_as_the_prompt(shop, cli):
    def sections():
        return Visitor().text("/prompt?name=triage").split("Sections of version")[1].split("Versions")[0]

    evaluated(cli)
    edit("shop.py", RULE, "草稿。")
    evaluated(cli)
    assert "草稿。" in sections()
    edit("shop.py", "草稿。", RULE)
    evaluated(cli, "shop.py:triage", "cases.csv", "--gate", "accuracy=0.9", "--lock")
    assert RULE in sections() and "tokens locked last evaluated" in sections()
    trace_of(shop["triage"].edit({"tone": "线上的。"}), "你好")
    assert "线上的。" in sections() and re.search(r"tokens running \w{8} locked", sections())


@pytest.mark.parametrize("before", ["nothing", "a run", "a lock", "a run on another model", "a subfolder"])
def test_the_command_for_a_saved_trace_runs(shop, cli, monkeypatch, before):
    flags = ["cases.csv", "--column", "message=text"]
    write_cases(CASES, "text,expected")
    id = trace_of(shop["triage"], "银行卡被吞了")
    if before == "a run on another model":
        edit("shop.py", 'model="openai:shop-1", ', "")
        flags += ["--model", "openai:shop-2"]
    if before != "nothing":
        evaluated(cli, "shop.py:triage", *flags, *["--gate", "accuracy=0.9", "--lock"] * (before == "a lock"))
    if before == "a subfolder":
        Path("docs").mkdir()
        monkeypatch.chdir("docs")
    reply = saved(visitor := Visitor(), id)
    [command] = commands_in(reply.text)
    result = cli(*command, "--json")
    assert (result.returncode, result.json["cases"]) == (0, 1 if before == "nothing" else 41)
    assert "Saved to" in visitor.text(str(reply.url)) and "Saved to" in saved(visitor, id).text


def test_a_request_that_the_application_sent_is_saved_under_its_parameter(shop, cli):
    route = runpy.run_path(str(Path("app.py").absolute()))["route"]
    pb.tracing.enable(text=True, capture=True)
    route("银行卡丢了")
    [span] = pb.tracing.recent()
    pb.tracing.disable()
    [command] = commands_in(saved(Visitor(), span.id).text)
    assert cli(*command, "--json").json["metrics"]["accuracy"]["value"] == 1


def test_an_answer_that_no_reply_can_match_is_refused(shop):
    reply = saved(Visitor(), trace_of(shop["triage"], "想订酒店"), answer0="hotels")
    assert reply.status_code == 400 and "卡务" in text_of(reply.text).split("Not saved.")[1][:150]
    assert list(Path().glob("*.jsonl")) == []


def test_a_chat_with_a_long_answer_is_saved_with_its_history_and_needs_no_extra(shop, server, cli):
    server.answer = lambda body: (
        "非常抱歉给您带来不便，我们会在三个工作日之内把款项退回到您原来的支付账户，请您留意银行的到账通知。"
    )
    shop["agent"]("你好", history := pb.History())
    id, visitor = trace_of(shop["agent"], "什么时候退款？", history), Visitor()
    assert 'value="reference"' not in visitor.html(f"/trace?id={id}")
    assert saved(visitor, id, column="reference").status_code == 400
    [command] = commands_in(saved(visitor, id, column="keywords", answer0="三个工作日\n退回").text)
    production = server.bodies[-1]["messages"]
    assert cli(*command, "--json").json["metrics"]["keywords"]["value"] == 1
    assert server.bodies[-1]["messages"] == production


def test_a_failed_structured_call_is_explained_and_saved(shop, server, cli):
    Path("tickets.csv").write_text("message,expected.team,expected.urgent\nHi,cards,no\n")
    evaluated(cli, "shop.py:extract", "tickets.csv")
    server.script('{"team": "hotels"}')
    id, visitor = trace_of(shop["extract"], "卡丢了"), Visitor()
    assert "asked again: 2, replies rejected: 3" in visitor.text(f"/trace?id={id}")
    assert saved(visitor, id, answer0="cards", answer1="true").status_code == 200
    assert Path("tickets.csv").read_text().endswith("卡丢了,cards,true\n")


def test_a_search_finds_words_and_comments_and_no_escapes(shop, any_store, monkeypatch):
    monkeypatch.setattr("promptboard.store.search._CANDIDATES", 2)
    ids = {text: trace_of(shop["triage"], text) for text in ("订单5305", "CAFÉ", "包裹", "红包", "背包")}
    ids["tool"] = trace_of(shop["agent"], "退 A17", pb.History())
    pb.monitoring.feedback(ids["包裹"], False, "太慢了 100%")
    for query, found in (
        ("5305", "订单5305"),
        ("café", "CAFÉ"),
        ("慢了 100%25", "包裹"),
        ("三天到账", "tool"),
        ("u5305", None),
    ):
        listed = re.findall(r'trace\?id=(\w+)"', Visitor().html(f"/traces?q={query}"))
        assert listed == ([ids[found]] if found else [])


@pytest.mark.parametrize("text", [True, False])
def test_a_red_prompt_has_its_causes_its_traces_and_freeze_beside_the_signal(page, url, shop, server, text):
    with traced(text):
        for number in range(60):
            shop["triage"](f"银行卡{number}")
        for number in range(40):
            server.script(
                failure(400, f"消息有{9000 + number}个词，太长") if number % 4 else failure(422, "No top_k")
            )
            shop["triage"]("汇款")
    page.goto(f"{url}/prompt?name=triage")
    expect(page.locator(".banner")).to_contain_text("40 of the last 50 calls")
    expect(page.locator(".causes a")).to_have_text(
        ["30 × openai:shop-1 failed (400)", "10 × openai:shop-1 failed (422)"]
    )
    assert ("个词，太长" in page.locator("main").text_content()) == text
    expect(page.get_by_role("button", name="Freeze")).to_be_in_viewport()
    expect(page.get_by_role("img", name="Cost over time: unknown")).to_be_attached()
    page.locator(".causes a").last.click()
    expect(page.locator("a.row")).to_have_count(40)


@pytest.mark.slow
def test_every_page_fits_a_phone_has_no_raw_backtick_and_shows_commands_that_run(page, bench, shop, cli):
    evaluated(cli, "shop.py:triage", "cases.csv", "--gate", "accuracy=0.9", "--lock")
    evaluated(cli, "app.py:route")
    edit("shop.py", RULE, "看情况处理。")
    evaluated(cli)
    evaluated(cli)
    for command in ("blame", "compare", "optimize"):
        cli(command, "shop.py:triage")
    cli("prune", "app.py:route", "cases.csv")
    cli("matrix", "shop.py:triage", "--cases", "cases.csv", "--model", "openai:a", "--model", "openai:b")
    with pb.tracing.context(session="s", user="小明"):
        trace_of(shop["agent"], "退 A17 " + "很长的一句话" * 30, pb.History())
    ids = re.findall(r'name="a" value="(\w+)"', Visitor().html("/runs?prompt=triage"))
    paths, commands, texts = ["/", f"/compare?a={ids[-1]}&b={ids[0]}"], [], {}
    page.set_viewport_size({"width": 390, "height": 800})
    for path in paths:
        assert page.goto(bench + path).status == 200, path
        page.evaluate("() => document.querySelectorAll('details').forEach((each) => { each.open = true; })")
        assert page.locator("html, .list").evaluate_all(TOO_WIDE) == [], path
        texts[path] = page.locator("main").inner_text()
        commands += [each for each in commands_in(page.content()) if each not in commands]
        options = page.locator("option").all_text_contents()
        assert len(options) == len(set(options)), path
        for address in page.eval_on_selector_all(
            "a[href^='/']", "(links) => links.map((each) => each.pathname + each.search)"
        ):
            if address not in paths and not re.search("^/playground|period=|version=|^/compare", address):
                paths.append(address)
    whole = " ".join(texts.values())
    assert "`" not in whole and "TARGET" not in whole
    assert re.search(r"It broke \d+ of the \d+ cases that were asked", whole)
    assert all(
        f"{kind}: " in texts["/runs"] for kind in ("Comparison", "Blame", "Matrix", "Pruning", "Optimisation")
    )
    assert {each[0] for each in commands} >= {"audit", "calibrate", "compare", "init", "optimize", "prune"}

    shutil.copy("app.py", "edited.py")
    lines = Path("cases.csv").read_text().splitlines()
    labels = [",review.output,review.label", *[",转账,correct", ",其他,wrong"] * 20]
    Path("cases.csv").write_text("\n".join(map(str.__add__, lines, labels)))
    for command in commands:
        result = cli(*(each.replace("EDITED", "edited.py:route") for each in command))
        assert result.returncode != 2, (command, result.stderr)


def test_the_first_commands_run(cli):
    first, second = commands_in(Visitor().html("/"))
    assert (cli(*first).returncode, cli(*second, "--dry-run").returncode) == (0, 0)


def test_the_store_is_found_from_a_subfolder_but_not_from_another_project(shop, cli, monkeypatch):
    evaluated(cli)
    for folder, mark in (("src/deep", "README"), ("other", "pyproject.toml")):
        Path(folder).mkdir(parents=True)
        Path(folder, mark).touch()
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            assert ("No prompts yet" in Visitor().text("/")) == (folder == "other")
            assert list(cli("health", "--json").json["prompts"]) == ([] if folder == "other" else ["triage"])


def test_a_metric_that_changed_gives_no_verdict(shop, cli):
    write_cases([(text,) for text, _ in CASES], "message")
    a, b = (
        evaluated(cli, "app.py:route", "cases.csv", "--metric", f"keywords={each}")
        for each in ("酒店", "转账")
    )
    page = Visitor().text(f"/compare?a={a}&b={b}")
    assert "inconclusive B against A" in page and "The metric keywords changed" in page


def test_a_users_text_names_no_file_for_an_evaluation_to_send(shop):
    assert "starts with file://" in saved(Visitor(), trace_of(shop["triage"], "file://cases.csv")).text
    assert list(Path().glob("*.jsonl")) == []
