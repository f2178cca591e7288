"""JUnit XML: a test case for each verdict or part of one, such as a gate, and none for a case.

A few wrong answers are normal in a run that passes, so only what decides the exit code can fail here.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from promptboard.core.i18n import tr
from promptboard.reports.blocks import Block, VerdictBlock, split
from promptboard.reports.renderers import terminal

# CI servers show a skipped test as fine, which an inconclusive one is not.
_ELEMENTS = {"fail": "failure", "inconclusive": "error"}


def render(blocks: Sequence[Block]) -> str:
    title, verdicts, _ = split(blocks)
    name = ".".join(filter(None, ["promptboard", title.command, title.name]))
    tests = [test for each in verdicts for test in _tests(each)] or [VerdictBlock("done", "", "")]
    tones = Counter(test.tone for test in tests)
    totals = {
        "name": name,
        "tests": str(len(tests)),
        "failures": str(tones["fail"]),
        "errors": str(tones["inconclusive"]),
        "time": f"{title.seconds:.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped="0")
    report, seconds = terminal.render(blocks), f"{title.seconds / len(tests):.3f}"
    for test in tests:
        case = SubElement(suite, "testcase", classname=name, name=test.name, time=seconds)
        output = terminal.render([title, *test.evidence]) if test.evidence else report
        if test.tone in _ELEMENTS:
            message = test.reason if test.tone == "fail" else tr("Inconclusive: {reason}", reason=test.reason)
            SubElement(case, _ELEMENTS[test.tone], message=message, type=test.tone).text = output
        else:
            SubElement(case, "system-out").text = output
    indent(root)
    # XML has no way to write these two characters.
    body = re.sub("[\ufffe\uffff]", "\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{body}\n'


def _tests(verdict: VerdictBlock) -> Sequence[VerdictBlock]:
    """The verdict is a test of its own unless one of its parts explains it."""
    explained = any(part.tone == verdict.tone for part in verdict.parts)
    return verdict.parts if explained else [*verdict.parts, verdict]
