import io
import subprocess
import sys
from dataclasses import replace
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from promptboard.errors import UsageError
from promptboard.evals.results import GateResult
from promptboard.experiments.check_results import Check
from promptboard.experiments.results import (
    Culprit,
)
from promptboard.prompts.spec import Change
from promptboard.reports import formats
from promptboard.reports.renderers.terminal import print_blocks
from promptboard.reports.views import blocks_of
from tests.support.results import AWKWARD, DROP, blame, check, comparison, edit, flips, pruning
from tests.support.runs import everywhere, run_of, score, trial


def written(format, result):
    formats.write_report(result, format, Path("out"))
    return Path("out").read_text("utf-8")


def outcomes_in_junit(result):
    root = ElementTree.fromstring(written("junit", result).encode())
    cases = {case.get("name"): case[0].tag for case in root.iter("testcase")}
    tags = list(cases.values())
    counted = [len(tags), tags.count("failure"), tags.count("error")]
    assert [int(root[0].get(key)) for key in ("tests", "failures", "errors")] == counted
    return cases


def filled_with(words):
    findings = [replace(make(words, words), warnings=[words]) for make in (blame, comparison, pruning)]
    return [everywhere(words), *findings, check(words, words)]


every_awkward_result = pytest.mark.parametrize("result", filled_with(AWKWARD), ids=lambda r: type(r).__name__)


def test_blame_shows_the_drop_the_diff_and_some_cases_and_ends_on_the_verdict():
    shown = formats.as_text(blame())
    assert "-0.22 (95% interval -0.35 to -0.10, 60 cases)" in shown
    assert "-  - cards: lost, stolen or late cards" in shown
    assert "It broke 5 cases" in shown and shown.count("before: cards  now: account") == 3
    assert "2 cases (added or edited since the lock)" in shown
    assert shown.endswith("costs 0.22 of accuracy.\n")


def test_blame_that_stopped_early_says_how_many_cases_it_asked():
    found = blame()
    early = replace(found, culprits=[replace(each, asked=16) for each in found.culprits])
    assert "It broke 5 of the 16 cases that were asked" in formats.as_text(early)


def test_blame_dims_harmless_changes_and_colours_the_diff():
    file = io.StringIO()
    console = Console(file=file, width=80, force_terminal=True, color_system="standard", no_color=False)
    print_blocks(blocks_of(blame(), formats.SUMMARY), console)
    assert "\x1b[2mtone" in file.getvalue() and "\x1b[31m- cards: lost" in file.getvalue()


def test_blame_names_sections_that_harm_only_together():
    pair = [edit("teams"), Change("tone", "section", "moved")]
    result = blame(culprits=[Culprit(pair, DROP, [])], changes=pair)
    for shown in (formats.as_text(result), written("html", result)):
        assert "teams and tone, only together" in shown and "section moved" in shown


def test_an_edit_at_the_end_of_a_long_paragraph_is_shown():
    long = Change(
        "rules", "section", "edited", ["-" + "word " * 500 + "always", "+" + "word " * 500 + "never"]
    )
    shown = formats.as_text(blame(culprits=[Culprit([long], DROP, [])]))
    assert "always" in shown and "never" in shown


def test_compare_shows_both_sides_and_an_unknown_cost_as_unknown():
    lines = [" ".join(line.split()) for line in formats.as_text(comparison()).splitlines()]
    assert {"accuracy 0.900 0.680", "Tokens in, a case 400 300 -25%", "B fixed 1 case"} <= set(lines)
    assert "Cost, 1,000 cases $0.2000 unknown" in lines


def test_prune_says_each_status_in_plain_words_and_gives_no_figure_that_it_did_not_measure():
    for shown in (formats.as_text(pruning()), written("markdown", pruning())):
        for words in ("helps", "hurts", "shown unnecessary", "not tested by these cases", "kept: safety"):
            assert words in shown
        assert "about 100 of 400 tokens a call (25%)" in shown and "-1.00" not in shown


def test_check_shows_problems_warnings_and_diffs():
    shown = formats.render(check(), "terminal")
    for words in ("ok     spam", "warning: it is overdue", "stale  triage", "+  - cards: late", "1 of 2"):
        assert words in shown


def test_the_header_of_the_metrics_stays_on_one_line():
    assert "95% interval" in formats.as_text(run_of(trial()))


@pytest.mark.parametrize("words", [AWKWARD, "长" * 5000], ids=["awkward", "long"])
def test_the_terminal_holds_any_text_in_80_columns(words):
    for result in filled_with(words):
        shown = formats.as_text(result)
        assert "\x1b" not in shown
        assert max(map(cell_len, shown.splitlines())) <= 80


@pytest.mark.parametrize("result", filled_with(AWKWARD)[:-1], ids=lambda r: type(r).__name__)
def test_users_text_stays_text_on_a_page(result):
    page = written("html", result)
    assert "<script>x" not in page and "<script>x" in unescape(page) and 'class="bar"' in page


def test_a_page_caps_its_cases_and_says_so():
    assert "Showing 500 of 900 cases" in written("html", comparison(broken=flips(count=900)))


@every_awkward_result
def test_junit_is_valid_with_any_text(result):
    assert outcomes_in_junit(result)


def test_a_wrong_case_does_not_fail_a_run_that_passed():
    run = run_of(trial(got="account"), gates=[GateResult("accuracy", 0.5, score(), "pass")])
    assert outcomes_in_junit(run) == {"gate accuracy": "system-out"}


def test_junit_has_a_test_for_each_gate_and_each_locked_prompt():
    gates = [GateResult(each, 0.9, score(), each) for each in ("pass", "fail", "inconclusive")]
    found = outcomes_in_junit(run_of(trial(), gates=gates, verdict="fail"))
    assert found == {"gate pass": "system-out", "gate fail": "failure", "gate inconclusive": "error"}
    assert outcomes_in_junit(check()) == {"app.py:spam": "system-out", "app.py:triage": "failure"}


@pytest.mark.parametrize(
    ("result", "element"),
    [
        (run_of(trial(), verdict="inconclusive"), "error"),
        (comparison(verdict="inconclusive"), "error"),
        (comparison(verdict="worse"), "failure"),
        (comparison(verdict="same"), "system-out"),
        (blame(verdict="model"), "failure"),
        (blame(verdict="none"), "system-out"),
        (pruning(), "system-out"),
        (pruning(remove=[], stopped="The limit was reached."), "error"),
    ],
)
def test_junit_follows_the_verdict_and_inconclusive_is_an_error(result, element):
    assert outcomes_in_junit(result) == {"verdict": element}


@every_awkward_result
def test_users_text_stays_text_in_markdown(result):
    blocks = MarkdownIt("commonmark").enable("table").parse(written("markdown", result))
    inline = [child for block in blocks for child in block.children or ()]
    assert not {"html_block", "html_inline", "link_open", "em_open"} & {each.type for each in blocks + inline}
    assert "h1" not in {block.tag for block in blocks}
    prose = "".join(each.content for each in inline if each.type == "text")
    assert "@octocat" not in prose and "#12" not in prose
    assert any("a|b \\| `c` ``` @octocat" in each.content for each in inline if each.type == "code_inline")


def test_markdown_fits_in_a_comment_and_keeps_its_verdict():
    many = Check("fail", list(check("长" * 900, "😀" * 900).prompts) * 300)
    summary = written("markdown", many)
    assert len(summary.encode()) < 65_536 and summary.count("```") % 2 == 0
    assert summary.startswith("### promptboard check: fail") and "left out for length" in summary


@pytest.mark.parametrize("format", ["junit", "markdown", "html"])
def test_a_path_that_cannot_be_written_is_a_usage_error(format, tmp_path):
    with pytest.raises(UsageError, match="Can't write"):
        formats.write_report(blame(), format, tmp_path)


def test_showing_a_check_loads_nothing_heavy():
    script = """
import sys
from promptboard.experiments.check_results import Check
from promptboard.reports import formats
formats.as_text(Check("pass", []))
print(*{"sqlalchemy", "numpy", "scipy", "openai", "anthropic"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"
