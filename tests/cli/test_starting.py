"""What a command loads before it does its work."""

import subprocess
import sys
from pathlib import Path

import pytest

APP = '''
from typing import Literal
import promptboard as pb

@pb.prompt(model="openai:m")
def triage(message: str) -> Literal["cards", "account"]:
    """Route the message."""
'''
HEAVY = {"openai", "anthropic", "httpx2", "aiohttp", "numpy", "sqlalchemy", "jinja2", "rich"}
UNUSED = {
    f"promptboard.{name}" for name in ("flows", "datasets.perturbations", "evals.results", "runtime.call")
}


def loaded_by(*words):
    done = subprocess.run([sys.executable, "-v", *words], capture_output=True, text=True, check=True)
    names = {line.split("'")[1] for line in done.stderr.splitlines() if line.startswith("import '")}
    assert "promptboard" in names
    return names


@pytest.mark.parametrize("words", [["-c", "import promptboard"], ["-m", "promptboard", "--help"]], ids=str)
def test_the_import_and_the_help_load_nothing_heavy(words):
    assert loaded_by(*words) & (HEAVY | UNUSED | {"pydantic", "pydantic_core"}) == set()


def test_check_loads_nothing_that_calls_stores_or_scores(cli, server):
    Path("app.py").write_text(APP)
    Path("cases.csv").write_text("message,expected\nLost card,cards\n")
    assert cli("eval", "app.py:triage", "cases.csv", "--gate", "accuracy=0", "--lock").returncode == 0
    assert not loaded_by("-m", "promptboard", "check") & (HEAVY | UNUSED | {"promptboard.cli.evaluate"})


def test_import_loads_nothing_heavy():
    code = """
import sys, promptboard as pb, promptboard.cli
pb.prompt, pb.Suite
print([name for name in ("openai", "numpy", "sqlalchemy", "jinja2") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
