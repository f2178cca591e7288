import random
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.errors import UsageError
from tests.support.scripted_server import asked


def given(output):
    return float(output)


def noisy(count=120, seed=0, gap=0.2):
    chance = random.Random(seed)
    return [
        {"output": round(chance.random() * (1 - gap) + gap * (n % 2), 2), "label": n % 2, "id": n}
        for n in range(count)
    ]


def apart(good, bad):
    return [
        {"output": (0.8 if n % 2 else 0.2) + n / 1000, "label": good if n % 2 else bad} for n in range(20)
    ]


def test_figures_are_those_of_scikit_learn():
    # Here, so that only one of the workers pays for the import.
    from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score, roc_auc_score

    rows = noisy()
    labels, passed = [row["label"] for row in rows], [row["output"] >= 0.5 for row in rows]

    figures = pb.calibrate(given, rows, threshold=0.5).figures

    assert figures["auc"].value == pytest.approx(roc_auc_score(labels, [r["output"] for r in rows]), abs=1e-6)
    assert figures["kappa"].value == pytest.approx(cohen_kappa_score(labels, passed), abs=1e-6)
    assert figures["balanced_accuracy"].value == pytest.approx(
        balanced_accuracy_score(labels, passed), abs=1e-6
    )
    assert all(each.low < each.value < each.high for each in figures.values())


def test_grades_get_the_spearman_of_scipy_from_either_end():
    from scipy.stats import spearmanr

    chance = random.Random(1)
    rows = [{"output": round(n % 5 / 10 + chance.random() / 2, 1), "label": n % 5 + 1} for n in range(80)]
    right = spearmanr([row["output"] for row in rows], [row["label"] for row in rows]).statistic

    result = pb.calibrate(given, rows)

    assert (result.graded, result.good, result.threshold) == (True, "5", None)
    assert result.figures["spearman"].value == pytest.approx(right, abs=1e-6)
    assert pb.calibrate(given, rows, good=1).figures["spearman"].value == pytest.approx(-right, abs=1e-6)


def test_a_fitted_threshold_does_not_make_noise_look_useful():
    results = [pb.calibrate(given, noisy(30, seed, gap=0)) for seed in range(12)]

    assert all(each.cross_validated for each in results)
    assert sum(each.figures["balanced_accuracy"].value for each in results) / 12 < 0.55


def test_a_few_rows_that_all_agree_claim_no_certainty():
    result = pb.calibrate(given, apart("good", "bad"))

    assert 0.3 < result.threshold < 0.8
    assert all(each.value == 1 and each.low < 0.95 for each in result.figures.values())
    assert result.disagreements == []


def test_copies_under_one_id_are_no_more_evidence():
    once, often = (pb.calibrate(given, noisy(40) * copies).figures["auc"] for copies in (1, 5))

    assert (often.low, often.high) == pytest.approx((once.low, once.high), abs=1e-5)


def test_the_order_of_the_rows_changes_no_figure():
    assert pb.calibrate(given, noisy(50)).figures == pb.calibrate(given, noisy(50)[::-1]).figures


@pytest.mark.parametrize(
    ("good", "bad"),
    [(True, False), ("PASS", " Fail"), ("是", "否"), ("faithful", "unfaithful"), ("1.0", "0")],
)
def test_labels_are_read_as_people_write_them(good, bad):
    assert pb.calibrate(given, apart(good, bad)).figures["auc"].value == 1


def test_a_metric_where_less_is_better_says_which_label_it_took_as_good():
    risk, rows = pb.Metric(given, lower_is_better=True), apart(1, 0)

    assumed, told = pb.calibrate(risk, rows), pb.calibrate(risk, rows, good=0)

    assert assumed.figures["auc"].value == 0
    assert any('runs against the labels. If "0" is the good label' in each for each in assumed.warnings)
    assert (told.good, told.figures["balanced_accuracy"].value) == ("0", 1)
    assert 0.3 < told.threshold < 0.8
    assert not any("--good" in each for each in told.warnings)


def test_rows_that_break_the_metric_are_counted_and_the_worst_come_first():
    extra = [("x", "good"), (0.3, "good"), (0.99, "bad"), (0.5, "")]
    rows = apart("good", "bad") + [{"output": output, "label": label} for output, label in extra]

    result = pb.calibrate(given, rows, threshold=0.5)

    assert (result.scored, len(result.rows)) == (22, 23)
    assert [row.score for row in result.disagreements] == [0.99, 0.3]
    assert "ValueError" in " ".join(result.warnings) and "without a label" in " ".join(result.warnings)


def test_the_metric_gets_the_output_as_its_reply_and_cannot_see_the_label():
    def peeking(output, reply, case, **others):
        return "label" not in case.columns and "label" not in others and reply == str(output)

    result = pb.calibrate(peeking, apart("good", "bad"))

    assert {row.score for row in result.rows} == {1}
    assert (result.threshold, result.figures["auc"].value) == (None, 0.5)


@pytest.mark.parametrize(
    ("metric", "rows", "options", "said"),
    [
        (given, apart("spam", "ham"), {}, "good or bad.*--good"),
        (given, apart("spam", "ham"), {"good": "eggs"}, 'no label "eggs"'),
        (given, apart("good", "pass"), {}, "every label means the same"),
        (given, [{"output": 1, "label": n} for n in (1, 2, 3, "n/a")], {}, 'case 4: the label "n/a"'),
        (given, [{"output": 1, "verdict": 1}], {}, "--column label=NAME.*verdict"),
        (given, [{"answer": 1, "label": 1}], {}, 'no column for "output"'),
        (given, apart(1, 0), {"threshold": 60}, "from 0 to 1"),
        ("similarity", apart(1, 0), {}, "reads reference"),
        ("hallucination=judge", [row | {"source": "A."} for row in apart(1, 0)], {}, "--judge"),
    ],
)
def test_bad_input_names_its_cause(metric, rows, options, said):
    with pytest.raises(UsageError, match=said):
        pb.calibrate(metric, rows, **options)


def test_a_judge_is_calibrated_from_a_sheet_within_a_limit_and_resumes(server, cli):
    Path("judge.py").write_text(
        "import promptboard as pb\n\n@pb.prompt\ndef polite(output: str) -> bool:\n    '''Is it polite?'''\n"
    )
    lines = [f"{'请' if n % 2 else '[red]快'}坐{n};{'好' if n % 2 or n == 0 else '差'}" for n in range(12)]
    Path("labels.csv").write_text("\n".join(["回答;评价", *lines]), "gbk")
    server.answer = lambda body: "true" if "请" in asked(body) else "false"
    words = ["calibrate", "judge.py:polite", "labels.csv", "--judge", "openai:judge", "--encoding", "gbk"]
    words += ["--column", "output=回答", "--column", "label=评价", "--json"]

    stopped, done = cli(*words, "--max-calls", 5), cli(*words)

    assert (stopped.returncode, stopped.json["calls"], stopped.json["scored"]) == (3, 5, 5)
    assert (done.returncode, done.json["calls"], done.json["share_scored"]) == (0, 7, 1)
    assert done.json["figures"]["good_passed"]["value"] == pytest.approx(6 / 7)
    assert "[red]快坐0" in done.stderr
