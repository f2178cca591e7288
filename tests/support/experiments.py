"""Cases, prompts and scripted models for comparisons."""

from pathlib import Path

import promptboard as pb
from promptboard.testing import Reply, ScriptedModel


def cases(count):
    return [{"input": str(number), "expected": "yes"} for number in range(count)]


def prompt(text, name="p.md", **options):
    Path(name).write_text(text)
    return pb.load(name, **options)


def failing(rule):
    """A model that is wrong where rule(system text, case number) holds."""
    return ScriptedModel(
        lambda r: "no" if rule(r.messages[0].content, int(r.messages[-1].content)) else "yes"
    )


def answering_below(count, finish="refusal"):
    """A model that is right on the first cases, and gives no usable answer to the others."""
    unusable = Reply("I", finish)
    return ScriptedModel(lambda r: "yes" if int(r.messages[-1].content) < count else unusable)
