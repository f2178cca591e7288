"""The flow on a real model, which is too small to mark homework."""

import pytest
from homework import qualification, reviewer
from homework.flow import SAMPLE, make_flow
from homework.validator import validate

from tests.support.real_models import real  # noqa: F401

pytestmark = pytest.mark.slow

CIRCULAR = "由图可知D是BC的中点\n所以BD=CD"


@pytest.fixture(autouse=True)
def real_model(real, isolated, monkeypatch):  # noqa: F811
    real.needs_350m()
    monkeypatch.setenv("PROMPTBOARD_MODEL", real.name)
    monkeypatch.setattr(qualification, "_results", {})
    monkeypatch.setattr(reviewer, "review", reviewer.review.replace(timeout=300))


def test_a_weak_model_leaves_the_verdicts_as_the_rules_give_them():
    session = make_flow().session()
    session.run("upload", pdf=(SAMPLE / "paper.zh.pdf").read_bytes())

    def results(wanted, *solutions):
        session.run("choose", wanted=wanted)
        return [
            session.run("grade", solution=each, language="zh").output.verdict.result for each in solutions
        ]

    assert results("第二题", "3x-6=x+8\n2x=14\nx=7", "3x-6=x+8\n2x=2\nx=1") == ["right", "wrong"]
    assert results("最后一题", CIRCULAR) == ["unsure"]
    assert qualification.result() is False


def test_its_reply_is_a_review_that_cannot_overrule_a_calculation():
    answer = reviewer.review.run(
        "Tom has 3 bags of 4 pears. How many pears?", ["[1] 3 × 4 = 12"], [], "English"
    )

    assert answer.degraded is None
    assert validate("Tom has 3 bags of 4 pears. How many pears?", "3 × 4 = 13", None).by == "rules"
