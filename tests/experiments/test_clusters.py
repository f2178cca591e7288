"""Cases that share an id are one piece of evidence, and each of them counts in the mean."""

from pathlib import Path

import pytest

import promptboard as pb
from promptboard.errors import ProviderError
from promptboard.testing import ScriptedModel
from tests.support.locked_project import project  # noqa: F401


def rows(count, kind, ids=None):
    return [
        {"id": f"{n % ids}" if ids else f"{kind}{n}", "text": f"{kind} {n}", "expected": "yes"}
        for n in range(count)
    ]


def wrong_on(kind):
    def answer(text: str) -> str:
        return "no" if text.startswith(kind) else "yes"

    return answer


def prompt_with(reply):
    @pb.prompt(model=ScriptedModel(lambda request: reply(str(request.messages))))
    def ask(text: str) -> str:
        """Answer.

        # Rules
        Rule one.
        """

    return ask


@pytest.mark.parametrize("fixed", [0, 30])
def test_compare_measures_the_difference_of_the_scores_that_eval_gives(fixed):
    cases = rows(150, "plain") + rows(fixed, "fixed") + rows(100, "broken", ids=5)
    a, b = wrong_on("fixed"), wrong_on("broken")
    scores = [pb.Suite(each, cases).run().metrics["accuracy"].value for each in (a, b)]
    found = pb.compare(a, b, cases)
    assert [found.a.score, found.b.score] == pytest.approx(scores)
    assert found.difference.value == pytest.approx(scores[1] - scores[0])
    assert found.verdict == "inconclusive"


@pytest.mark.parametrize(("ids", "verdict"), [(100, "same"), (2, "inconclusive")])
def test_same_needs_many_clusters_behind_the_score(ids, verdict):
    cases = rows(150, "plain") + rows(300, "grouped", ids=ids)
    assert pb.compare(wrong_on("one"), wrong_on("other"), cases).verdict == verdict


def test_a_cluster_weighs_only_as_much_as_its_scored_cases():
    def answer(text: str, wrong: str) -> str:
        if text.startswith("error"):
            raise RuntimeError("down")
        return "no" if text.startswith(wrong) else "yes"

    cases = rows(240, "plain") + rows(60, "broken") + rows(40, "fixed", ids=40) + rows(120, "error", ids=40)
    found = pb.compare(lambda text: answer(text, "fixed"), lambda text: answer(text, "broken"), cases)
    assert found.difference.value == pytest.approx(-20 / 340) == found.b.score - found.a.score
    assert found.verdict == "inconclusive" and found.difference.high < 0.1


def test_prune_keeps_a_section_that_only_a_few_large_clusters_need():
    ask = prompt_with(lambda request: "no" if "broken" in request and "Rule one" not in request else "yes")
    assert pb.prune(ask, rows(400, "plain") + rows(100, "broken", ids=3)).remove == []
    assert pb.prune(ask, rows(400, "plain")).remove == ["rules"]


def test_blame_does_not_overlook_a_drop_in_a_few_large_clusters(project, cli, server):  # noqa: F811
    cases = rows(200, "plain") + rows(60, "broken", ids=2)
    Path("cases.csv").write_text("id,text,expected\n" + "\n".join(",".join(each.values()) for each in cases))
    assert cli("eval", "app.py:ask", "cases.csv", "--gate", "accuracy=0.9", "--lock").returncode == 0
    server.answer = lambda body: "no" if "broken" in str(body) else "yes"
    found = cli("blame", "app.py:ask", "--json").json
    assert found["verdict"] == "inconclusive" and "down 0.23" in found["reason"]


def test_unscored_cases_count_though_their_clusters_have_other_scores():
    def reply(request):
        if "hard" not in request:
            return "yes"
        return "no" if "Rule one" in request else ProviderError("down", "request")

    ask, cases = prompt_with(reply), rows(200, "plain", ids=200) + rows(200, "hard", ids=200)
    compared, pruned = pb.compare(ask, ask.without("rules"), cases), pb.prune(ask, cases)
    assert (compared.verdict, compared.more_cases, pruned.remove) == ("inconclusive", None, [])
    assert all("50% of the cases lack a score" in each.reason for each in (compared, pruned))


def test_better_is_not_given_while_many_cases_lack_a_score():
    def reply(request):
        if "hard" in request:
            return ProviderError("down", "request") if "Rule one" in request else "no"
        return "no" if "fixed" in request and "Rule one" in request else "yes"

    ask = prompt_with(reply)
    cases = rows(60, "plain") + rows(40, "fixed") + rows(50, "easy", ids=50) + rows(100, "hard", ids=50)
    assert pb.compare(ask, ask.without("rules"), cases).verdict == "inconclusive"
    assert pb.prune(ask, cases).remove == []


def test_blame_weighs_unanswered_cases_against_cases_and_not_clusters(project, cli):  # noqa: F811
    source = """
import os

def ask(text: str) -> str:
    if text in os.environ.get("DOWN", "").split(","):
        raise RuntimeError("down")
    return "yes"
"""
    Path("plain.py").write_text(source)
    lines = (",".join(each.values()) for each in rows(200, "row", ids=10))
    Path("cases.csv").write_text("id,text,expected\n" + "\n".join(lines))
    assert cli("eval", "plain.py:ask", "cases.csv", "--gate", "accuracy=0.9", "--lock").returncode == 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOWN", "row 1,row 2")
        found = cli("blame", "plain.py:ask", "--json").json
    assert (found["verdict"], found["errors"]) == ("none", 2)
