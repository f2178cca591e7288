"""Exit code 1 means only that a verdict failed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from promptboard.cli import _COMMANDS
from tests.support.locked_project import LOCK, SOURCE, locked, project  # noqa: F401

pytestmark = pytest.mark.usefixtures("locked")

ENDINGS = ["sys.exit(1)", "sys.exit(0)", "sys.exit('bye')", "1 / 0", "raise GeneratorExit", "import absent"]
TARGETED = [
    *([name, "app.py:ask"] for name in ("show", "run", "lint", "serve", "blame", "compare", "audit")),
    *([name, "app.py:ask", "cases.csv"] for name in ("eval", "prune", "cases")),
    ["perturb", "app.py:ask", "cases.csv", "-o", "more.csv"],
    ["init", "new", "--from", "app.py:ask"],
    ["calibrate", "app.py:short", "cases.csv", "--column", "output=text", "--column", "label=expected"],
]


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_module_that_cannot_be_imported_is_no_verdict(cli, ending):
    Path("app.py").write_text(f"import sys\n{ending}\n{SOURCE}")
    for words in TARGETED:
        done = cli(*words)
        assert done.returncode in ((2, 3) if "audit" in words else (2,)), words
        assert "app.py, line 2" in " ".join((done.stderr + done.stdout).split()), words
    done = cli("check", "--json")
    assert (done.returncode, done.json["verdict"]) == (3, "inconclusive")
    assert "app.py, line 2" in done.json["prompts"][0]["unverified"][0]


@pytest.mark.parametrize("error", [SystemExit(1), SystemExit(0), KeyError("x"), OSError(28, "No space left")])
@pytest.mark.parametrize("name", _COMMANDS)
def test_any_exception_in_any_command_is_a_message_and_2(cli, monkeypatch, name, error):
    module, _, function = _COMMANDS[name].partition(".")

    def failing(context):
        raise error

    failing.__annotations__["context"] = typer.Context
    monkeypatch.setattr(f"promptboard.cli.{module}.{function}", failing)
    done = cli(name)
    assert done.returncode == 2 and "stopped by" in done.stderr and "test_exit_codes.py" in done.stderr


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize("ending", ["sys.exit(1)", "raise GeneratorExit"])
def test_code_that_exits_during_a_run_neither_hangs_it_nor_fails_its_gate(cli, kind, ending):
    Path("other.py").write_text(f"import sys\n{kind} quits(text='', output=''):\n    {ending}\n")
    gate = ("--gate", "accuracy=0.9")
    assert cli("eval", "other.py:quits", "cases.csv", *gate).returncode in (2, 3)
    metric = ("--metric", "other.py:quits", "--gate", "quits=0.9")
    assert cli("eval", "app.py:ask", "cases.csv", *metric).returncode in (2, 3)
    assert cli("eval", "app.py:ask", "cases.csv", *gate).returncode == 0


def test_an_unexpected_error_is_in_the_json_without_the_key(cli, monkeypatch):
    failing = "import os\n    raise KeyError(os.environ['OPENAI_API_KEY'])"
    Path("app.py").write_text(SOURCE.replace('return "Facts." if HERE and WORDS else ""', failing))
    done = cli("run", "app.py:ask", "Hi", "--json")
    assert (done.returncode, done.json["error"]["code"]) == (2, "ERROR")
    assert "KeyError: '***' (" in done.json["error"]["message"] and "app.py, line" in done.stderr


def test_run_is_inconclusive_when_the_model_gives_no_valid_answer(cli, server):
    server.script("perhaps")
    done = cli("run", "app.py:ask", "Hi", "--json")
    assert (done.returncode, done.json["error"]["code"]) == (3, "INVALID_OUTPUT")


@pytest.mark.slow
@pytest.mark.parametrize("words", [["--help"], ["check"], ["check", "--json"], LOCK], ids=" ".join)
@pytest.mark.parametrize("output", ["closed pipe", "/dev/full"])
def test_output_that_cannot_be_written_is_2(words, output):
    if output == "closed pipe":
        reader, writer = os.pipe()
        os.close(reader)
    elif Path(output).exists():
        writer = os.open(output, os.O_WRONLY)
    else:
        pytest.skip("This system has no full device")
    command = [sys.executable, "-m", "promptboard", *words]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, timeout=120)
    assert done.returncode == 2 and "Traceback" not in done.stderr and "Exception" not in done.stderr
    if words == ["check"]:
        assert "The output can't be written" in done.stderr
        assert subprocess.run(command, stdout=writer, stderr=writer, timeout=120).returncode == 2
    os.close(writer)
