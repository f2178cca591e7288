"""What the playground may do, what it refuses, and the targets that it edits."""

import threading
from pathlib import Path

import pytest

from promptboard.dashboard.playground.sandbox import check_sent_text, check_template
from promptboard.errors import UsageError
from tests.support.shop_project import RULE, answer, edit
from tests.support.visitor import Visitor, text_of

RULES = f"## rules\n{RULE}\n提到汇款的，交给转账。"


def rules(text, **more):
    return {"rules": {"base": RULES, "text": text, **more}}


@pytest.mark.slow
def test_running_and_writing_are_off_without_their_flags(shop, server, cli):
    cli("eval", "app.py:route", "cases.csv")
    source, calls = Path("shop.py").read_text(), len(server.bodies)
    for visitor, actions in (
        (Visitor(run=False), ["try", "compare"]),
        (Visitor(write=False), ["apply"]),
    ):
        for action in actions:
            reply = visitor.start(action, sections=rules("## rules\n新的。"), inputs={"message": "你好"})
            assert reply.status_code == 403 and "--allow-" in reply.text
    reader = Visitor(run=False, write=False)
    assert "新的。" in reader.act("preview", sections=rules("## rules\n新的。"))["request"]["html"]
    assert "--allow-run" in reader.act("open", "name=route")["error"]["message"]
    assert (Path("shop.py").read_text(), len(server.bodies)) == (source, calls)


def test_another_site_starts_nothing(shop):
    visitor, path = Visitor(), "/playground/jobs?action=try&name=triage"
    assert visitor.client.post(path, data={"key": "guessed"}).status_code == 403
    for headers in (
        {"origin": "https://other.test"},
        {"sec-fetch-site": "same-site"},
        {"host": "other.test"},
    ):
        assert visitor.client.post(path, data={"key": visitor.key}, headers=headers).status_code == 403


@pytest.mark.slow
def test_the_limit_on_calls_holds_over_all_jobs_and_one_spends_at_a_time(shop, server, cli):
    cli("eval", "shop.py:triage", "cases.csv")
    visitor, before, release = Visitor(max_calls=7), len(server.bodies), threading.Event()
    draft = {"sections": rules(f"{RULES}\n要礼貌。"), "inputs": {"message": "你好"}}
    server.answer = lambda body: release.wait(60) and answer(body)
    first = visitor.start("try", **draft)
    assert visitor.start("compare", **draft).status_code == 409
    release.set()
    visitor.events(first.json()["id"])
    assert visitor.act("compare", **draft)["verdict"]["verdict"] == "inconclusive"
    assert "--max-calls" in visitor.start("try", **draft).text
    assert len(server.bodies) - before == 7


def test_only_the_projects_own_prompts_and_files_are_reached(shop, cli, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "other.py").write_text(Path("shop.py").read_text().replace("def triage", "def foreign"))
    (outside / "cases.csv").write_text("message,expected\nHi,卡务\n")
    Path("link.py").symlink_to(outside / "other.py")
    assert cli("eval", f"{outside}/other.py:foreign", "cases.csv").returncode == 0
    visitor = Visitor()
    for query in ("name=foreign", f"name=triage&target={outside}/other.py:foreign", "name=os:system"):
        assert visitor.start("open", query).status_code == 404
    assert "outside the project" in visitor.start("estimate", cases_file=f"{outside}/cases.csv").text
    assert visitor.start("open", target="os:system").status_code == 400

    # The project may import a prompt, but its source is not the project's to edit.
    Path("own.py").write_text(f"import sys\nsys.path.append({str(outside)!r})\nfrom other import foreign\n")
    assert cli("eval", "own.py:foreign", "cases.csv").returncode == 0
    assert (
        "outside the project"
        in visitor.act("apply", "name=foreign", sections=rules("## rules\n改"))["error"]["message"]
    )
    assert RULE in (outside / "other.py").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "{{ file.unlink() }}",
        "{{ order.total(1) }}",
        "{% set order = {'total': file.unlink} %}{{ order.total() }}",
        "{% for order in [{'total': file.unlink}] %}{{ order.total() }}{% endfor %}",
        "{% filter upper %}{{ (file|attr('unlink'))() }}{% endfilter %}",
    ],
)
def test_a_draft_makes_no_call_of_its_own(text):
    original = "{{ order.total() }} {% for item in order.items() %}{{ item }}{% endfor %}"
    check_template("task", f"共 {original} {{{{ name|upper }}}}", [original])
    with pytest.raises(UsageError, match="can't add a call"):
        check_template("task", text, [original])


def test_a_functions_string_gains_no_template_code():
    check_sent_text("user", '问：{{ message }} {"a": 1}', ["{{ message }}"])
    with pytest.raises(UsageError, match="doesn't fill in"):
        check_sent_text("user", "{{ message }} {{ cycler.__init__ }}", ["{{ message }}"])


@pytest.mark.slow
def test_edited_text_stays_text_in_the_request_and_in_the_source(shop):
    visitor = Visitor()
    for text, said in (("{{ message.upper() }}", "can't add a call"), ("{{ message.__class__ }}", "unsafe")):
        found = visitor.act("preview", sections=rules(f"## rules\n{text}"), inputs={"message": "你好"})
        assert said in found["error"]["message"]
    text = '## rules\n"""; open("ran", "w"); """ \\n <script>alert(1)</script>'
    assert "<script>" not in visitor.act("preview", sections=rules(text))["request"]["html"]
    assert "written" in visitor.act("apply", sections=rules(text))
    assert visitor.act("open")["opened"]["sections"][1]["text"] == text and not Path("ran").exists()


def test_a_draft_of_an_older_source_is_not_applied(shop):
    edit("shop.py", RULE, "别人改的。")
    assert "changed on disk" in Visitor().act("apply", sections=rules("## rules\n我的。"))["error"]["message"]
    assert "source has changed" in Visitor().act("apply", model="openai:b", version="old")["error"]["message"]
    assert "别人改的。" in Path("shop.py").read_text()


@pytest.mark.slow
def test_a_section_is_switched_off_and_the_model_is_changed(shop, server):
    visitor, draft = Visitor(), {"sections": rules(RULES, off=True), "model": "openai:shop-2"}
    visitor.act("try", inputs={"message": "私密的银行卡号"}, **draft)
    assert {each["model"]: RULE in each["messages"][0]["content"] for each in server.bodies} == {
        "shop-1": True,
        "shop-2": False,
    }
    assert not Path(".promptboard").exists()
    visitor.act("apply", **draft)
    assert RULE not in (source := Path("shop.py").read_text()) and 'model="openai:shop-2", fallback' in source


@pytest.mark.slow
def test_a_function_that_uses_an_sdk_is_edited_compared_and_written(shop, cli):
    cli("eval", "app.py:route", "cases.csv", "--gate", "accuracy=0.9", "--lock")
    visitor, source = Visitor(), Path("app.py").read_text()
    sections = {"rules": {"base": f"## rules\n{RULE}", "text": "## rules\n看情况处理。"}}
    assert "about 80 calls" in visitor.act("estimate", "name=route", sections=sections)["estimate"]["message"]
    assert visitor.act("compare", "name=route", sections=sections)["verdict"]["verdict"] == "worse"
    visitor.act("apply", "name=route", sections=sections)
    assert Path("app.py").read_text() == source.replace(RULE, "看情况处理。")


@pytest.mark.slow
def test_a_prompt_file_that_names_no_model_is_asked_on_the_tested_one(shop, server, cli):
    Path("prompts").mkdir()
    Path("prompts/sort.md").write_text(f"分类。\n\n{RULES}\n\n## 消息\n{{{{ message }}}}\n")
    cli("eval", "prompts/sort.md", "cases.csv", "--model", "openai:shop-3")
    visitor = Visitor()
    opened = visitor.act("open", "name=sort")["opened"]
    assert opened["model"] == "openai:shop-3" and "message" in opened["inputs"]
    found = visitor.act("try", "name=sort", case=opened["cases"][1]["hash"], sides=["draft"])
    assert (found["answer"]["word"], server.bodies[-1]["model"]) == ("as expected", "shop-3")
    visitor.act("apply", "name=sort", sections=rules("## rules\n新的。"))
    assert Path("prompts/sort.md").read_text() == "分类。\n\n## rules\n新的。\n\n## 消息\n{{ message }}\n"


@pytest.mark.parametrize(
    ("code", "said"),
    [("import os\nprint('{}')\nos._exit(7)", "with code 7"), ("raise KeyError('密钥')", "KeyError: '密钥'")],
)
def test_a_module_that_breaks_is_reported(shop, code, said):
    edit("shop.py", "MODEL = ", f"{code}\nMODEL = ")
    assert said in Visitor().act("open")["error"]["message"]


def test_two_prompts_of_one_name_are_offered_and_an_unknown_one_is_explained(shop):
    Path("copy.py").write_text(Path("shop.py").read_text())
    visitor = Visitor()
    assert "Choose one: copy.py:triage shop.py:triage" in visitor.text("/playground?name=triage")
    assert "source was not found" in text_of(visitor.client.get("/playground?name=none").text)


@pytest.mark.slow
def test_a_sections_own_requests_count_and_need_the_flag(shop, server):
    Path("rag.py").write_text(
        "import promptboard as pb\nfrom app import route\n"
        '@pb.prompt(model="openai:shop-1", sections=[pb.Section("hint", route)])\n'
        'def rag(message: str) -> str:\n    """分类。"""\n'
    )
    draft = {"cases_file": "cases.csv", "inputs": {"message": "你好"}, "model": "openai:shop-2"}
    assert "--allow-run" in Visitor(run=False).act("preview", "name=rag", **draft)["request"]["html"]
    visitor = Visitor(max_calls=3)
    assert "leaves out hint" in visitor.act("estimate", "name=rag", **draft)["estimate"]["message"]
    assert server.bodies == []
    assert "转账" in visitor.act("preview", "name=rag", **draft)["request"]["html"]
    assert "--max-calls" in visitor.act("compare", "name=rag", **draft)["warning"]["message"]
    assert len(server.bodies) == 3
