import contextlib
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import pytest

import promptboard as pb
from tests.support.files import edit
from tests.support.locked_project import LOCK, SOURCE, breaks
from tests.support.processes import run_python


def test_only_a_run_that_passed_a_gate_is_locked(project, server, cli):
    assert (cli(*LOCK[:3], "--lock").returncode, server.bodies) == (2, [])
    server.script("no")
    assert (cli(*LOCK).returncode, Path("promptboard.lock").exists()) == (1, False)
    server.script("yes")
    assert cli(*LOCK, "--fresh", "--json").json["locked"]
    text = Path("promptboard.lock").read_text()
    assert '"Rule one."\n' in text and "sk-test" not in text and str(Path.cwd()) not in text


def test_whole_round_from_the_command_line(project, server, cli, cli_process):
    cli(*LOCK)
    assert cli_process("check").returncode == 0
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


def test_an_estimate_against_the_lock_counts_the_new_replies_of_both_sides(project, server, cli):
    cli(*LOCK)
    Path("app.py").write_text(SOURCE.replace("Be kind.", "Be brief."))
    assert cli("compare", "app.py:ask", "--dry-run", "--json").json["estimated_calls"] == 120


def test_a_copy_of_a_prompt_is_locked_under_the_module_that_holds_it(project):
    Path("copies.py").write_text("from app import ask\nwarm = ask.replace(temperature=1)")
    script = "import promptboard as pb\ndef main():\n    from copies import warm\n"
    script += "    pb.lock(pb.Suite(warm, 'cases.csv', gates={'accuracy': 0.9}))\nmain()"
    Path("script.py").write_text(script)
    done = run_python("script.py")
    assert '"copies.py:warm"' in Path("promptboard.lock").read_text(), done.stderr
