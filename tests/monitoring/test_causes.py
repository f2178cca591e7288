"""The traces behind each signal."""

import time
from contextlib import closing

import pytest

import promptboard as pb
from promptboard.core.messages import Usage
from promptboard.monitoring.causes import causes_of
from promptboard.store.database import Database
from promptboard.store.traces import save_traces
from promptboard.tracing import Span, SpanRequest, SpanStep
from promptboard.tracing.rows import to_row


def causes(name, trouble, rate=lambda number: None):
    """Of 600 calls, of which every second one of the last 100 has this trouble."""
    now, usual = time.time(), {"latency": 1, "usage": Usage(100, 10), "model": "m"}
    spans = [
        Span(
            f"t{n}", "p", None, "f", now - 600 + n, {}, {}, **usual | (trouble if n >= 500 and n % 2 else {})
        )
        for n in range(600)
    ]
    with closing(Database()) as database:
        save_traces(database, list(map(to_row, spans)))
        for number in range(600):
            if comment := rate(number):
                pb.monitoring.feedback(f"t{number}", False, comment)
        signal = next(each for each in pb.monitoring.health().prompts["p"].signals if each.name == name)
        groups = causes_of(database, "p", signal, time.time())
    if name != "latency":
        assert sum(len(each.spans) for each in groups) == round(signal.value * signal.window) > 0
    return [each.cause for each in groups]


@pytest.mark.parametrize(
    ("name", "trouble", "cause"),
    [
        ("errors", {"error": "SYSTEM_BUSY"}, "SYSTEM_BUSY"),
        (
            "errors",
            {
                "error": "KeyError",
                "steps": [SpanStep("request", "m", 0, 1, "503"), SpanStep("request", "m", 1, 1)],
            },
            "KeyError",
        ),
        (
            "errors",
            {"error": "SYSTEM_BUSY", "steps": [SpanStep("request", "m", 0, 1, "timeout")]},
            "m timed out",
        ),
        (
            "retries",
            {"degraded": "retry", "steps": [SpanStep("request", "m", 0, 1, "429")]},
            "m failed (429)",
        ),
        (
            "format",
            {"reasks": 1, "steps": [SpanStep("request", "m", 0, 1, "rejected")]},
            "A reply of m was rejected",
        ),
        (
            "latency",
            {"latency": 60, "steps": [SpanStep("request", "m", 0, 1), SpanStep("tool", "search", 1, 58)]},
            "Most of the time went to the tool search",
        ),
        (
            "tokens",
            {"usage": Usage(9000, 10), "request": SpanRequest({}, [{"content": "长" * 9000}], "好")},
            "The history was long",
        ),
    ],
)
def test_a_signal_leads_to_the_calls_that_it_counted(name, trouble, cause, any_store):
    assert causes(name, trouble) == [cause]


def test_complaints_are_grouped_by_theme():
    comments = {0: "退款太慢", 1: "退款太慢了", 2: "地址写错"}
    found = causes("feedback", {}, lambda n: "莫名其妙" if n == 599 else n > 560 and comments[n % 3])
    assert found == ["退款太慢", "地址写错", "No theme in common"]
