"""What the tests of batches share."""

import json
import re

import pytest

import promptboard as pb
from tests.support.providers import CHAT, CLAUDE


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


both_providers = pytest.mark.parametrize("model", [CHAT, CLAUDE])
# For behaviour that is mostly the same code for both.
either_provider = pytest.mark.parametrize("model", [slow(CHAT), CLAUDE])
both_stores = pytest.mark.parametrize("any_store", ["sqlite", slow("postgresql")], indirect=True)


@pb.prompt
def echo(word: str) -> str:
    """Say the word again."""


def cases(count=3):
    return [{"word": f"w{number}", "expected": f"w{number}"} for number in range(count)]


def suite(count=3, target=echo, **options):
    return pb.Suite(target, cases(count), **{"gates": {"accuracy": 1}} | options)


@pb.prompt
def approves(text: str) -> bool:
    """Is this fine?"""


def judged(output: str) -> bool:
    return approves(output)


def with_judge(body):
    return "true" if "Is this fine" in json.dumps(body) else word_in(body)


def word_in(body):
    """The right answer: the last case's word that the request holds."""
    return re.findall(r"w\d+", json.dumps(body.get("messages") or body["input"]))[-1]


def billed_words(server):
    return sorted(map(word_in, server.billed))


def first_time(answer, then=None, times=1):
    """A hook of the server that gives this answer only at first."""
    answers = iter([answer] * times)
    return lambda *_: next(answers, then)
