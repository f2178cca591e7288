"""A project with one prompt and 60 cases, before and after it is locked."""

import functools
import json
import shutil
from pathlib import Path

import pytest

import promptboard as pb
from tests.support.scripted_server import asked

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


def breaks(server, rule):
    """Make the model wrong on a third of the cases while the rule holds of the request."""

    def answer(body):
        number = int(asked(body).removeprefix("<text>").partition("<")[0])
        return "no" if number % 3 == 0 and rule(json.dumps(body)) else "yes"

    server.answer = answer


@pytest.fixture
def project(server):
    Path("app.py").write_text(SOURCE)
    Path("cases.csv").write_text("text,expected\n" + "".join(f"{n},yes\n" for n in range(60)))
    server.script("yes")


@pytest.fixture
def locked(project):
    Path("promptboard.lock").write_bytes(_lock_of_the_project())


@functools.cache
def _lock_of_the_project():
    """The first test makes it. A lock holds no path and no address, so it fits the others too."""
    from promptboard.evals.load import load_suite
    from promptboard.lockfile.suite_spec import SuiteSpec

    pb.lock(load_suite(SuiteSpec("app.py:ask", "cases.csv", ["app.py:short"], {"accuracy": 0.9})))
    shutil.rmtree(".promptboard")
    return Path("promptboard.lock").read_bytes()
