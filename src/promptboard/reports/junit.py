"""A result as JUnit XML: a test case for each gate, verdict or locked prompt, and none for a case.

A few wrong answers are normal in a run that passes, so only what decides the exit code can fail here.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from promptboard.evals.results import Run
from promptboard.experiments.changes import Check
from promptboard.reports import phrases, text
from promptboard.reports.phrases import Result

# CI servers show a skipped test as fine, which an inconclusive one is not.
_ELEMENTS = {"fail": "failure", "inconclusive": "error"}


class _Test(NamedTuple):
    name: str
    tone: str
    message: str
    details: str


def junit_of(result: Result, describe: Callable[[Result], str]) -> str:
    """``describe`` gives the text that goes with a test case."""
    name = f"promptboard.{phrases.COMMANDS[type(result)]}"
    seconds = 0.0
    if not isinstance(result, Check):
        name, seconds = f"{name}.{result.name}", result.duration
    tests = _tests(result, describe)
    tones = Counter(test.tone for test in tests)
    totals = {
        "name": name,
        "tests": str(len(tests)),
        "failures": str(tones["fail"]),
        "errors": str(tones["inconclusive"]),
        "time": f"{seconds:.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped="0")
    for test in tests:
        case = SubElement(
            suite, "testcase", classname=name, name=test.name, time=f"{seconds / len(tests):.3f}"
        )
        if test.tone in _ELEMENTS:
            message = f"Inconclusive: {test.message}" if test.tone == "inconclusive" else test.message
            SubElement(case, _ELEMENTS[test.tone], message=message, type=test.tone).text = test.details
        else:
            SubElement(case, "system-out").text = test.details
    indent(root)
    # XML has no way to write most control characters, nor these two.
    body = re.sub("[\ufffe\uffff]", "\ufffd", text.visible(tostring(root, encoding="unicode")))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{body}\n'


def _tests(result: Result, describe: Callable[[Result], str]) -> list[_Test]:
    if isinstance(result, Check):
        alone = [(each, Check("fail" if each.problems else "pass", [each])) for each in result.prompts]
        return [
            _Test(each.target, one.verdict, "; ".join(each.problems), describe(one)) for each, one in alone
        ]
    tone, _, reason = phrases.verdict(result)
    details = describe(result)
    gates = result.gates if isinstance(result, Run) else ()
    tests = [_Test(f"gate {gate.name}", gate.verdict, text.finding(gate), details) for gate in gates]
    if tone not in [test.tone for test in tests]:
        tests.append(_Test("verdict", tone, reason, details))
    return tests
