from pathlib import Path

import pytest

import promptboard as pb
from promptboard.experiments.bisection import Bisection
from promptboard.testing import ScriptedModel
from tests.support.experiments import failing, prompt
from tests.support.files import edit
from tests.support.locked_project import LOCK, breaks
from tests.support.scripted_server import asked, completion


@pytest.mark.parametrize(("unanswered", "verdict"), [(1, "none"), (5, "inconclusive")])
def test_blame_does_not_say_no_drop_when_unanswered_cases_could_hide_one(locked, server, unanswered, verdict):
    failing = {f"<text>{number}</text>" for number in range(unanswered)}
    server.answer = lambda body: completion("yes", "something_new" if asked(body) in failing else "stop")
    found = pb.blame("app.py:ask")
    assert (found.verdict, found.errors) == (verdict, unanswered)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "verdict", "names"),
    [
        (lambda r: "curt" in r, "sections", ["tone"]),
        (lambda r: "ADDED" in r, "sections", ["new"]),
        (lambda r: "More words" not in r, "sections", ["extra"]),
        (lambda r: "<text>-2" in r, "sections", ["examples"]),
        (lambda r: "curt" in r and "Rule two" in r, "sections", ["rules", "tone"]),
        (lambda r: "curt" in r or "Rule two" in r, "sections", ["rules", "tone"]),
        (lambda r: '"temperature": 1' in r, "other", ["temperature"]),
        (lambda r: True, "model", []),
        (lambda r: False, "none", []),
    ],
)
def test_blame_finds_the_guilty_among_many_changes(locked, server, rule, verdict, names):
    edit("Rule one.", "Rule two.")
    edit("Be kind.", "Be curt.")
    edit("# Extra\n    More words.", "# New\n    ADDED")
    edit('"-1"', '"-2"')
    edit("temperature=0", "temperature=1")
    edit("59,yes\n", "59,yes\n60,no\n61,no\n", "cases.csv")
    breaks(server, rule)
    found = pb.blame("app.py:ask")
    assert (found.verdict, sorted([*found.sections, *found.other]), found.left_out) == (verdict, names, 2)
    for culprit in found.culprits:
        assert culprit.effect.low <= -1 / 3 <= culprit.effect.high < 0
        assert culprit.broken and all(int(flip.after.case.inputs["text"]) % 3 == 0 for flip in culprit.broken)


def test_blame_finds_a_moved_section(locked, server):
    edit("# Rules\n    Rule one.\n\n    ", "")
    edit("More words.", "More words.\n\n    # Rules\n    Rule one.")
    breaks(server, lambda request: request.index("Rule one") > request.index("Be kind"))
    assert [(each.name, each.how) for each in pb.blame("app.py:ask").culprits[0].changes] == [
        ("rules", "moved")
    ]


@pytest.mark.parametrize(
    ("old", "new", "name"), [('"Facts."', '"maybe"', "facts"), ('"no"]', '"no", "maybe"]', "return type")]
)
def test_code_that_cannot_be_restored_is_named_and_not_the_model(locked, server, old, new, name):
    edit(old, new)
    breaks(server, lambda request: "maybe" in request)
    found = pb.blame("app.py:ask")
    assert (found.verdict, found.other) == ("other", [name])


def test_blame_asks_afresh_and_leaves_the_stored_replies(project, server, cli):
    cli(*LOCK)
    breaks(server, lambda request: True)
    assert pb.blame("app.py:ask").verdict == "model"
    assert cli("eval", "app.py:ask", "--json").json["metrics"]["accuracy"]["value"] == 1


def test_blame_that_runs_out_of_calls_is_inconclusive(locked, server):
    edit("Be kind.", "Be curt.")
    breaks(server, lambda request: "curt" in request)
    found = pb.blame("app.py:ask", max_calls=50)
    assert (found.verdict, found.calls) == ("inconclusive", 50)
    assert "stopped before it found the cause" in found.reason


def test_blame_restores_a_section_whose_variable_is_gone():
    model = ScriptedModel(lambda request: "yes" if "Policy" in request.messages[0].content else "no")
    Path("p.md").write_text("Answer.\n\n# Policy\n{{ policy }}\n")
    Path("c.csv").write_text("input,policy,expected\n" + "".join(f"{n},p,yes\n" for n in range(30)))
    pb.lock(pb.Suite("p.md", "c.csv", gates={"accuracy": 1}), model=model)
    Path("p.md").write_text("Answer.\n")
    assert pb.blame("p.md", model=model).sections == ["policy"]


@pytest.mark.parametrize("guilty", [["a"], ["a", "b"]])
def test_blame_stops_asking_once_no_further_cause_is_likely(guilty):
    def rule(text, n):
        return any(f"{name} new" in text and n % 5 == at for at, name in enumerate(guilty))

    Path("c.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(200)))
    prompt("# A\na old\n# B\nb old\n# C\nc old")
    pb.lock(pb.Suite("p.md", "c.csv", gates={"accuracy": 1}), model=failing(rule))
    prompt("# A\na new\n# B\nb new\n# C\nc new")
    assert sorted(pb.blame("p.md", model=(model := failing(rule))).sections) == guilty
    assert len({each.messages[-1].content for each in model.requests}) < 120


def blame_of_five_edits(rule):
    Path("c.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(100)))
    prompt("".join(f"# {name}\n{name} old\n" for name in "abcde"))
    pb.lock(pb.Suite("p.md", "c.csv", gates={"accuracy": 1}), model=failing(lambda text, n: False))
    prompt("".join(f"# {name}\n{name} new\n" for name in "abcde"))
    return pb.blame("p.md", model=failing(rule))


@pytest.fixture
def no_single_case_shows_it(monkeypatch):
    monkeypatch.setattr(Bisection, "_one_culprit", lambda *_: frozenset())


def test_blame_does_not_name_every_edit_when_it_cannot_tell_which_did_harm(no_single_case_shows_it):
    found = blame_of_five_edits(lambda text, n: n < 12 and f"{'abc'[n % 3]} new" in text)
    assert (found.verdict, found.sections) == ("inconclusive", [])
    assert "of accuracy comes from the changes" in found.reason


def test_the_slow_search_names_only_the_edits_that_harm_together(no_single_case_shows_it):
    found = blame_of_five_edits(lambda text, n: n < 30 and "b new" in text and "d new" in text)
    assert [sorted(each.name for each in culprit.changes) for culprit in found.culprits] == [["b", "d"]]


def test_a_model_that_got_worse_does_not_hide_what_the_edits_cost(no_single_case_shows_it):
    found = blame_of_five_edits(lambda text, n: n >= 80 or (n < 30 and "b new" in text and "d new" in text))
    assert sorted(found.sections) == ["b", "d"] and found.drift.high < 0


def test_blame_warns_when_a_drop_too_small_to_trace_misses_the_gate():
    model = failing(lambda text, n: "new" in text and n < 3)
    Path("c.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(80)))
    prompt("old")
    pb.lock(pb.Suite("p.md", "c.csv", gates={"accuracy": 0.99}), model=model)
    prompt("new")
    found = pb.blame("p.md", model=model)
    assert found.verdict == "none" and "misses its gate of 0.99" in found.warnings[0]
