import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.scripted_server import failure

SOURCE = '''
import promptboard as pb
from pydantic import BaseModel
print("noise")

class Ticket(BaseModel):
    team: str
    urgent: bool

@pb.prompt(model="openai:gpt-5-mini")
def ask(text: str, times: int = 1) -> str:
    """Answer {{ times }} times.

    # Rules
    Be [red]brief.
    """

@pb.prompt(model="openai:gpt-5-mini")
async def triage(message: str) -> Ticket:
    """Route."""

def short(output):
    return len(output) < 5

suite = pb.Suite(ask, "cases.csv", gates={"accuracy": 1})
'''
EVAL = ("eval", "app.py:ask", "cases.csv")


@pytest.fixture(autouse=True)
def project(isolated):
    Path("app.py").write_text(SOURCE)
    Path("cases.csv").write_text("text,expected\n" + "".join(f"q{n},ok\n" for n in range(100)))


def test_eval_prints_one_json_object_and_writes_the_reports(server, cli):
    done = cli(*EVAL, "--json", "--csv", "out/trials.csv", "--metric", "app.py:short", "--gate", "short=90%")
    assert (done.returncode, done.json["verdict"], done.json["cases"], done.json["calls"]) == (
        0,
        "pass",
        100,
        100,
    )
    assert done.json["metrics"]["accuracy"].items() >= {"value": 1, "high": 1}.items()
    assert "<html" in Path(done.json["report"]).read_text()
    assert len(Path("out/trials.csv").read_text().splitlines()) == 101


def test_exit_code_follows_the_verdict(server, cli):
    assert cli("eval", "app:suite", "--max-calls", 3).returncode == 3
    server.script("wrong")
    assert cli("eval", "app.py").returncode == 1


def test_markdown_file_and_renamed_columns(server, cli):
    Path("system.md").write_text("Help.\n")
    Path("sheet.csv").write_text("Question,Answer\nHi,ok\n")
    flags = ("--column", "input=Question", "--column", "expected=Answer", "--model", "openai:m", "--json")
    assert cli("eval", "system.md", "sheet.csv", *flags, "--dry-run").json["estimated_calls"] == 1
    assert cli("eval", "system.md", "sheet.csv", *flags).json["cost"] is None
    assert [body["messages"] for body in server.bodies] == [
        [{"role": "system", "content": "Help.\n"}, {"role": "user", "content": "Hi"}]
    ]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("eval", "nope.py:ask", "cases.csv"), "no file nope.py"),
        (("eval", "app.py:nope", "cases.csv"), "It has: suite, ask, triage"),
        (("eval", "broken.py:x", "cases.csv"), "broken.py, line 2"),
        (("eval", "app.py:triage", "cases.csv"), 'no column for "message"'),
        (("eval", "app.py:ask", "nope.csv"), "can't be read"),
        ((*EVAL, "--gate", "accuracy"), "as in --gate accuracy=0.9"),
        ((*EVAL, "--csv", "cases.csv"), "the file of cases"),
        ((*EVAL, "--html", "app.py"), "of the prompt"),
        ((*EVAL, "--html", "cases.csv/x.html"), "Can't write"),
        (("run", "app.py:ask"), 'no value for "text"'),
        (("run", "app.py:ask", "hi", "times=many"), "not a number"),
    ],
)
def test_wrong_input_gets_one_message_and_costs_nothing(server, cli, words, said):
    Path("broken.py").write_text("\n1 / 0")
    done = cli(*words, "--json")
    assert (done.returncode, done.stderr.count("Error: ") >= 1, server.bodies) == (2, True, [])
    assert said in done.stderr and said in done.json["error"]["message"]


def test_wrong_key_stops_at_once(server, cli):
    server.script(failure(401, "Incorrect key"))
    done = cli(*EVAL)
    assert (done.returncode, done.stderr.count("Incorrect key")) == (2, 1)
    assert len(server.bodies) <= 8


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_run_loses_no_finished_reply(server, cli, how):
    reached, release = threading.Event(), threading.Event()

    def answer(body):
        if len(server.bodies) > 40:
            reached.set()
            release.wait(60)
        return "ok"

    server.answer = answer
    command = [sys.executable, "-m", "promptboard", *EVAL, "--concurrency", "1"]
    # A shell starts its background jobs with Ctrl-C ignored, and children inherit that.
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as process:
        assert reached.wait(60)
        process.send_signal(how)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    release.set()
    assert cli(*EVAL, "--json").json["calls"] == 60


@pytest.mark.slow
def test_evaluations_share_a_new_store_at_once(server, cli, cli_process):
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda n: cli_process(*EVAL, "--model", f"openai:m{n}", "--json"), range(3)))
    assert [(run.returncode, run.json["errors"]) for run in runs] == [(0, 0)] * 3
    assert cli(*EVAL, "--model", "openai:m1", "--json").json["calls"] == 0


def test_show_prints_the_request_without_a_key(cli):
    shown = cli("show", "app.py:ask", "小明", "times=2").stdout
    assert shown.index("Be [red]brief.") < shown.index("boundary") < shown.index("Answer 2 times.")
    assert "<text>小明</text>" in shown and "estimate" in shown
    assert "{{ message }}" in cli("show", "app.py:triage").stdout


@pytest.mark.slow
def test_run_prints_only_the_output_on_stdout(server, cli_process):
    server.script('{"team": "卡", "urgent": true}')
    assert (
        cli_process("run", "app.py:triage", "-", stdin="Lost").stdout
        == '{\n  "team": "卡",\n  "urgent": true\n}\n'
    )
    assert cli_process("run", "app.py:triage", "message=Lost", "--json").json["usage"]["input_tokens"] == 1000


def test_init_writes_a_starter_that_evaluates_and_never_overwrites(cli):
    assert cli("init", "new").returncode == 0
    assert cli("eval", "new/triage.py:triage", "new/cases.csv", "--dry-run", "--json").json["cases"] == 60
    assert cli("init", "new").returncode == 2


def test_init_writes_a_chinese_starter_whose_cases_fit_its_labels(cli):
    assert "我的航班准点吗" in cli("init", "new", "--lang", "zh").stdout
    assert "# 规则" in cli("show", "new/triage.py:triage", "--model", "openai:any").stdout
    assert cli("eval", "new/triage.py:triage", "new/cases.csv", "--dry-run", "--json").json["cases"] == 60
    assert cli("init", "other", "--lang", "fr").returncode == 2


def test_init_from_writes_the_columns_of_a_prompt(cli):
    cli("init", "sheets", "--from", "app.py:triage")
    assert (
        Path("sheets/cases.csv").read_text("utf-8-sig") == "id,message,expected.team,expected.urgent,tags\n"
    )
