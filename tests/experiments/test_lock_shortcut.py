"""Comparing with a recent lock, whose scores may stand in for the locked prompt."""

import json
from datetime import date, timedelta
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.testing import ScriptedModel
from tests.support.experiments import failing, prompt
from tests.support.files import edit
from tests.support.locked_project import breaks


def write_cases(count):
    Path("cases.csv").write_text("input,expected\n" + "".join(f"{n},yes\n" for n in range(count)))


def lock_and_edit(rule=lambda text, n: False):
    write_cases(200)
    prompt("# Rules\nold")
    assert (
        pb.lock(pb.Suite("p.md", "cases.csv", gates={"accuracy": 0.5}), model=failing(rule)).verdict == "pass"
    )
    prompt("# Rules\nnew")


def harmed(text, n):
    return "new" in text and n % 4 == 0


def asked_of_the_old(model):
    return [int(each.messages[-1].content) for each in model.requests if "old" in each.messages[0].content]


def test_a_clear_drop_asks_the_locked_prompt_only_the_cases_that_fell():
    lock_and_edit()
    found = pb.compare("p.md", model=(model := failing(harmed)))
    assert found.verdict == "worse" and "locked scores" in found.reason
    assert found.difference.low <= -0.25 <= found.difference.high < 0
    assert all(n % 4 == 0 for n in asked_of_the_old(model))
    assert (found.a.score, found.b.score) == (1, pytest.approx(1 - len(found.broken) / found.asked))
    assert found.calls == len(model.requests) < 2 * found.asked


def test_the_same_comparison_again_makes_no_call(locked, server):
    edit("Be kind.", "Be curt.")
    breaks(server, lambda request: "curt" in request)
    first, again = pb.compare("app.py:ask"), pb.compare("app.py:ask")
    assert "locked scores" in first.reason
    assert (again.calls, again.difference) == (0, first.difference)


def test_the_cases_that_the_edit_fixed_are_listed_too():
    def rule(text, n):
        return n % 2 == 0 if "new" in text else n % 10 == 1

    lock_and_edit(rule)
    found = pb.compare("p.md", model=failing(rule))
    assert "locked scores" in found.reason and found.fixed
    assert (len(found.fixed) - len(found.broken)) / found.asked == pytest.approx(found.difference.value)


def test_a_model_that_got_worse_for_both_versions_is_not_held_against_the_edit():
    lock_and_edit()
    assert pb.compare("p.md", model=failing(lambda text, n: n % 3 == 0)).verdict == "same"


def test_an_edit_that_wins_back_part_of_what_the_model_lost_is_better():
    lock_and_edit()
    model = failing(lambda text, n: n % 2 == 0 if "old" in text else n % 8 in (0, 2) or n % 16 == 1)
    assert pb.compare("p.md", model=model).verdict == "better"


def test_same_never_rests_on_the_locked_scores():
    """The locked prompt has become better than its scores, and the edit has not."""
    lock_and_edit(lambda text, n: n % 4 == 0)
    found = pb.compare("p.md", model=failing(harmed))
    assert found.verdict == "worse" and "locked scores" not in found.reason


def age_the_lock():
    path = Path("promptboard.lock")
    data = json.loads(path.read_text())
    data["prompts"]["p.md"]["oldest_reply"] = str(date.today() - timedelta(days=9))
    path.write_text(json.dumps(data))


@pytest.mark.parametrize(
    ("change", "fresh", "name"),
    [
        (age_the_lock, False, "scripted"),
        (lambda: write_cases(201), False, "scripted"),
        (lambda: None, True, "scripted"),
        (lambda: None, False, "another"),
    ],
    ids=["an old lock", "a new case", "fresh", "another model"],
)
def test_scores_that_may_not_be_todays_do_not_stand_in(change, fresh, name):
    lock_and_edit()
    change()
    model = ScriptedModel(
        lambda r: "no" if harmed(r.messages[0].content, int(r.messages[-1].content)) else "yes", name=name
    )
    found = pb.compare("p.md", model=model, fresh=fresh)
    assert found.verdict == "worse" and len(asked_of_the_old(model)) == found.asked


def test_a_small_limit_on_calls_is_spent_on_pairs():
    lock_and_edit()
    assert pb.compare("p.md", model=failing(harmed), max_calls=32).asked == 16


def test_tokens_of_the_cases_that_fell_are_not_shown_as_those_of_all(locked, server, cli):
    edit("Be kind.", "Be curt.")
    breaks(server, lambda request: "curt" in request)
    shown = cli("compare", "app.py:ask").stdout
    assert "locked scores" in shown and "Cost, 1,000 cases" not in shown


def test_the_locked_prompts_replies_from_a_bad_hour_do_not_make_an_edit_better(locked, server):
    edit("Be kind.", "Be nice.")
    server.script("no")
    pb.compare("app.py:ask")
    edit("Be nice.", "Be curt.")
    breaks(server, lambda request: "curt" in request)
    assert pb.compare("app.py:ask", max_calls=300).verdict == "worse"


def test_the_locked_prompts_replies_from_before_the_model_changed_do_not_make_an_edit_worse(locked, server):
    edit("Be kind.", "Be nice.")
    pb.compare("app.py:ask")
    edit("Be nice.", "Be gentle.")
    breaks(server, lambda request: True)
    found = pb.compare("app.py:ask")
    assert (found.verdict, found.difference.value) == ("inconclusive", 0)
    assert pb.compare("app.py:ask").calls == 0


def test_a_second_harmless_edit_reuses_the_locked_prompts_replies(locked, server):
    edit("Be kind.", "Be nice.")
    assert pb.compare("app.py:ask").calls == 120
    edit("Be nice.", "Be gentle.")
    assert pb.compare("app.py:ask").calls == 60


@pytest.mark.parametrize("metric", [None, "recall.yes"])
def test_an_edit_that_was_evaluated_before_the_model_got_worse_is_not_better(locked, server, cli, metric):
    edit("Be kind.", "Be nice.")
    cli("eval", "app.py:ask", "cases.csv")
    breaks(server, lambda request: True)
    assert cli("compare", "app.py:ask", *(["--metric", metric] if metric else []), "--json").json[
        "verdict"
    ] in ("same", "inconclusive")


def test_stored_replies_of_both_sides_are_not_compared_if_they_are_from_different_times(locked, server, cli):
    edit("Be kind.", "Be nice.")
    breaks(server, lambda request: True)
    pb.compare("app.py:ask")
    edit("Be nice.", "Be gentle.")
    server.script("yes")
    cli("eval", "app.py:ask", "cases.csv")
    assert pb.compare("app.py:ask").difference.value == 0
