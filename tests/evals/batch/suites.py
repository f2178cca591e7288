"""What the tests of batches share."""

import json
import re

import pytest

import promptboard as pb
from tests.support.providers import CHAT, CLAUDE

both_providers = pytest.mark.parametrize("model", [CHAT, CLAUDE])


@pb.prompt
def echo(word: str) -> str:
    """Say the word again."""


def cases(count=3):
    return [{"word": f"w{number}", "expected": f"w{number}"} for number in range(count)]


def suite(count=3, target=echo, **options):
    return pb.Suite(target, cases(count), **{"gates": {"accuracy": 1}} | options)


def word_in(body):
    """The right answer: the last case's word that the request holds."""
    return re.findall(r"w\d+", json.dumps(body.get("messages") or body["input"]))[-1]


def billed_words(server):
    return sorted(map(word_in, server.billed))


def first_time(answer, then=None, times=1):
    """A hook of the server that gives this answer only at first."""
    answers = iter([answer] * times)
    return lambda *_: next(answers, then)
