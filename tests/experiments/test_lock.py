import contextlib
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.testing import ScriptedModel
from tests.support.scripted_server import asked, completion

SOURCE = '''
from typing import Literal
import promptboard as pb

LIMIT = 9
WORDS = ['Facts']
HERE = __file__

def facts(text):
    return "Facts." if HERE and WORDS else ""

def short(output):
    return len(output) < LIMIT

@pb.prompt(
    model="openai:m", temperature=0, examples=[({"text": "-1"}, "yes")], sections=[pb.Section("facts", facts)]
)
def ask(text: str) -> Literal["yes", "no"]:
    """Answer.

    # Rules
    Rule one.

    # Tone
    Be kind.

    # Extra
    More words.
    """
'''
LOCK = ("eval", "app.py:ask", "cases.csv", "--gate", "accuracy=0.9", "--metric", "app.py:short", "--lock")


def edit(old, new, name="app.py"):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))
    sys.modules.pop("app", None)


def breaks(server, rule):
    """Make the model wrong on a third of the cases while the rule holds of the request."""

    def answer(body):
        number = int(asked(body).removeprefix("<text>").partition("<")[0])
        return "no" if number % 3 == 0 and rule(json.dumps(body)) else "yes"

    server.answer = answer


@pytest.fixture
def project(server, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("app.py").write_text(SOURCE)
    Path("cases.csv").write_text("text,expected\n" + "".join(f"{n},yes\n" for n in range(60)))
    server.script("yes")
    yield
    sys.modules.pop("app", None)


@pytest.fixture
def locked(project):
    from promptboard.evals.spec import SuiteSpec

    pb.lock(SuiteSpec("app.py:ask", "cases.csv", ["app.py:short"], {"accuracy": 0.9}).suite())
    shutil.rmtree(".promptboard")


def test_only_a_run_that_passed_a_gate_is_locked(project, server, cli):
    assert (cli(*LOCK[:3], "--lock").returncode, server.bodies) == (2, [])
    server.script("no")
    assert (cli(*LOCK).returncode, Path("promptboard.lock").exists()) == (1, False)
    server.script("yes")
    assert cli(*LOCK, "--fresh", "--json").json["locked"]
    text = Path("promptboard.lock").read_text()
    assert '"Rule one."\n' in text and "sk-test" not in text and str(Path.cwd()) not in text


@pytest.mark.parametrize(("unanswered", "verdict"), [(1, "none"), (5, "inconclusive")])
def test_blame_does_not_say_no_drop_when_unanswered_cases_could_hide_one(locked, server, unanswered, verdict):
    failing = {f"<text>{number}</text>" for number in range(unanswered)}
    server.answer = lambda body: completion("yes", "something_new" if asked(body) in failing else "stop")
    found = pb.blame("app.py:ask")
    assert (found.verdict, found.errors) == (verdict, unanswered)


def test_whole_round_from_the_command_line(project, server, cli):
    cli(*LOCK)
    assert cli("check").returncode == 0
    edit("Rule one.", "Rule BAD.")
    breaks(server, lambda request: "BAD" in request)
    stale = cli("check", "--json")
    assert (stale.returncode, stale.json["verdict"]) == (1, "fail")
    assert stale.json["prompts"][0]["problems"][0].startswith("section `rules` changed since it passed on 20")
    assert cli("compare", "app.py:ask", "--json").json["verdict"] == "worse"
    sent = len(server.bodies)
    done = cli("blame", "app:ask", "--json", "--junit", "j.xml", "--markdown", "s.md")
    assert (done.returncode, done.json["verdict"], done.json["sections"]) == (1, "sections", ["rules"])
    assert done.json["calls"] == len(server.bodies) - sent
    assert all("BAD" in Path(name).read_text() for name in (done.json["report"], "s.md"))
    edit("BAD", "two")
    assert (cli("eval", "app.py:ask", "--lock").returncode, cli("check").returncode) == (0, 0)


def test_check_needs_no_key_store_or_heavy_import_and_works_from_a_subfolder(locked, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    Path("sub").mkdir()
    code = "import sys, promptboard as pb; print(pb.check().verdict, "
    code += "{'openai', 'sqlalchemy', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], cwd="sub", text=True) == "pass set()\n"
    assert not Path(".promptboard").exists()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("Be kind.", "Be curt.", "section `tone` changed"),
        ('"-1"', '"-2"', "section `examples` changed"),
        ('"Facts."', '"Other."', "section `facts` changed"),
        ("temperature=0", "temperature=1", "setting `temperature` changed"),
        ("openai:m", "openai:n", "the model changed from openai:m to openai:n"),
        ('"no"]', '"no", "maybe"]', "the return type changed"),
        ("LIMIT = 9", "LIMIT = 8", "metric `short` changed"),
        ("['Facts']", "['Other']", "section `facts` changed"),
        ("def ask", "def renamed", "no longer loads"),
    ],
)
def test_check_says_what_changed(locked, old, new, said):
    edit(old, new)
    (checked,) = pb.check().prompts
    assert len(checked.problems) == 1 and said in checked.problems[0]


def test_saving_the_sheet_again_is_no_change_but_editing_it_is(locked):
    rows = "".join(f"YES;{n}\r\n" for n in reversed(range(60)))
    Path("cases.csv").write_text(f"Our cases\r\n\r\n Expected ;Text\r\n{rows};\r\n", "utf-8-sig")
    assert pb.check().verdict == "pass"
    edit("YES;7\n", "no;7\n", "cases.csv")
    assert "cases changed (1 new or edited, 1 gone" in pb.check().prompts[0].problems[0]


def test_changed_stand_in_makes_the_lock_stale(project, cli):
    suite = 'suite = pb.Suite(ask, "cases.csv", gates={"accuracy": 0.9}, stand_ins={"facts": "Old."})'
    Path("app.py").write_text(f"{SOURCE}\n{suite}\n")
    assert cli("eval", "app.py:suite", "--lock").returncode == 0
    assert pb.check().verdict == "pass"
    edit("Old.", "Newer.")
    assert "stand-in facts" in pb.check().prompts[0].problems[0]


def test_overdue_check_warns_and_passes(locked):
    late = pb.check(today=date.today() + timedelta(40))
    assert late.verdict == "pass" and "overdue" in late.prompts[0].warnings[0]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"1 1 1"', '"0 1 1"', 1), "edited, by hand"),
        (lambda text: f"<<<<<<< HEAD\n{text}=======\n>>>>>>> other\n", "merge conflict"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "newer promptboard"),
    ],
)
def test_bad_lock_is_explained_and_left_alone(locked, cli, damage, said):
    path = Path("promptboard.lock")
    path.write_text(text := damage(path.read_text()))
    with pytest.raises(pb.PromptboardError, match=said):
        pb.check()
    assert (cli(*LOCK).returncode, path.read_text()) == (2, text)


def test_missing_lock_says_how_to_make_one(cli):
    done = cli("check")
    assert done.returncode == 2 and "--lock" in done.stderr


def test_locking_at_once_keeps_every_entry(locked, cli):
    def lock(name):
        Path(name).write_text("Answer {{ text }}.")
        return cli(
            "eval", name, "cases.csv", "--gate", "accuracy=1", "--model", "openai:m", "--lock"
        ).returncode

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lock, ["a.md", "b.md"])) == [0, 0]
    assert [(each.target, each.problems) for each in pb.check().prompts] == [
        ("a.md", []),
        ("app.py:ask", []),
        ("b.md", []),
    ]


@pytest.mark.parametrize(
    ("rule", "verdict", "names"),
    [
        (lambda r: "curt" in r, "sections", ["tone"]),
        (lambda r: "ADDED" in r, "sections", ["new"]),
        (lambda r: "More words" not in r, "sections", ["extra"]),
        (lambda r: "<text>-2" in r, "sections", ["examples"]),
        (lambda r: "curt" in r and "Rule two" in r, "sections", ["rules", "tone"]),
        (lambda r: "curt" in r or "Rule two" in r, "sections", ["rules", "tone"]),
        (lambda r: '"temperature": 1' in r, "other", ["temperature"]),
        (lambda r: True, "model", []),
        (lambda r: False, "none", []),
    ],
)
def test_blame_finds_the_guilty_among_many_changes(locked, server, rule, verdict, names):
    edit("Rule one.", "Rule two.")
    edit("Be kind.", "Be curt.")
    edit("# Extra\n    More words.", "# New\n    ADDED")
    edit('"-1"', '"-2"')
    edit("temperature=0", "temperature=1")
    edit("59,yes\n", "59,yes\n60,no\n61,no\n", "cases.csv")
    breaks(server, rule)
    found = pb.blame("app.py:ask")
    assert (found.verdict, sorted([*found.sections, *found.other]), found.left_out) == (verdict, names, 2)
    for culprit in found.culprits:
        assert culprit.effect.low <= -1 / 3 <= culprit.effect.high < 0
        assert culprit.broken and all(int(flip.after.case.inputs["text"]) % 3 == 0 for flip in culprit.broken)


def test_blame_finds_a_moved_section(locked, server):
    edit("# Rules\n    Rule one.\n\n    ", "")
    edit("More words.", "More words.\n\n    # Rules\n    Rule one.")
    breaks(server, lambda request: request.index("Rule one") > request.index("Be kind"))
    assert [(each.name, each.how) for each in pb.blame("app.py:ask").culprits[0].changes] == [
        ("rules", "moved")
    ]


@pytest.mark.parametrize(
    ("old", "new", "name"), [('"Facts."', '"maybe"', "facts"), ('"no"]', '"no", "maybe"]', "return type")]
)
def test_code_that_cannot_be_restored_is_named_and_not_the_model(locked, server, old, new, name):
    edit(old, new)
    breaks(server, lambda request: "maybe" in request)
    found = pb.blame("app.py:ask")
    assert (found.verdict, found.other) == ("other", [name])


def test_blame_asks_afresh_and_leaves_the_stored_replies(project, server, cli):
    cli(*LOCK)
    breaks(server, lambda request: True)
    assert pb.blame("app.py:ask").verdict == "model"
    assert cli("eval", "app.py:ask", "--json").json["metrics"]["accuracy"]["value"] == 1


def test_blame_that_runs_out_of_calls_is_inconclusive(locked, server):
    edit("Be kind.", "Be curt.")
    breaks(server, lambda request: "curt" in request)
    found = pb.blame("app.py:ask", max_calls=50)
    assert (found.verdict, found.calls) == ("inconclusive", 50)


def test_blame_restores_a_section_whose_variable_is_gone():
    model = ScriptedModel(lambda request: "yes" if "Policy" in request.messages[0].content else "no")
    Path("p.md").write_text("Answer.\n\n# Policy\n{{ policy }}\n")
    Path("c.csv").write_text("input,policy,expected\n" + "".join(f"{n},p,yes\n" for n in range(30)))
    pb.lock(pb.Suite("p.md", "c.csv", gates={"accuracy": 1}), model=model)
    Path("p.md").write_text("Answer.\n")
    assert pb.blame("p.md", model=model).sections == ["policy"]


def test_lock_holds_in_a_clone_elsewhere_and_sees_repeated_rows(locked, cli, monkeypatch, tmp_path_factory):
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("clone") / "copy"))
    assert cli("check").returncode == 0
    edit("59,yes\n", "59,yes\n59,yes\n", "cases.csv")
    assert cli("check").returncode == 1


def test_namesake_of_a_locked_file_is_not_taken_for_it(project, cli):
    Path(".git").mkdir()
    for folder in map(Path, "ab"):
        folder.mkdir()
        (folder / "p.md").write_text("Answer {{ text }}.")
    with contextlib.chdir("a"):
        cli("eval", "p.md", "../cases.csv", "--gate", "accuracy=1", "--model", "openai:m", "--lock")
    assert [each.target for each in pb.check().prompts] == ["a/p.md"]
    assert "not locked" in cli("blame", "b/p.md").stderr


def test_locking_a_suite_again_keeps_its_stricter_gate(project, server, cli):
    Path("s.py").write_text(
        "import app, promptboard as pb\ns = pb.Suite(app.ask, 'cases.csv', gates={'accuracy': 0.3})"
    )
    assert cli("eval", "s.py:s", "--gate", "accuracy=0.9", "--lock").returncode == 0
    breaks(server, lambda request: True)
    assert cli("eval", "s.py:s", "--lock", "--fresh").returncode == 1


def test_function_is_stale_when_a_prompt_that_it_calls_is_edited(project, cli):
    Path("pipe.py").write_text("import app\ndef pipe(text):\n    return app.ask(text)")
    cli("eval", "pipe.py:pipe", "cases.csv", "--gate", "accuracy=1", "--lock")
    edit("Be kind.", "Be curt.")
    assert cli("check").returncode == 1
