"""The metrics on their real models. Run them with make test-semantic.

A test is skipped if the hub doesn't serve its model. In CI, one test fails if it serves none of them.
"""

import os

import pytest

import promptboard as pb
from promptboard.errors import ConfigError
from promptboard.models.local.encoders import MULTILINGUAL_NLI

pytestmark = pytest.mark.semantic


def echo(text: str) -> str:
    return text


def trials(column, *pairs):
    return evaluated([{"text": text, column: cell} for text, cell in pairs]).trials


def evaluated(cases, **options):
    try:
        return pb.Suite(echo, cases, **options).run()
    except ConfigError as error:
        if os.environ.get("CI") and not refused_by_the_hub(error):
            raise
        pytest.skip(f"The real model can't be had: {error}")


def refused_by_the_hub(error):
    """transformers wraps the hub's error in others. A model that is served but doesn't load is a bug."""
    from httpx2 import HTTPError

    while error and not isinstance(error, HTTPError):
        error = error.__cause__ or error.__context__
    return error is not None


def test_at_least_one_model_can_be_had():
    reasons = []
    for column, text in [
        ("reference", "Hello."),
        ("source", "It opens at nine."),
        ("source", "本店九点开门。"),
    ]:
        try:
            (trial,) = trials(column, (text, text))
        except pytest.skip.Exception as skipped:
            reasons.append(str(skipped))
        else:
            assert None not in trial.scores.values()
            return
    (pytest.fail if os.environ.get("CI") else pytest.skip)(" ".join(reasons))


def test_a_paraphrase_is_closer_than_another_topic_in_both_languages():
    found = trials(
        "reference",
        ("The parcel arrives tomorrow.", "Your package will be delivered tomorrow."),
        ("包裹明天送到。", "您的快递将于明天送达。"),
        ("包裹明天送到。", "Cats eat fish. | The parcel arrives tomorrow."),
        ("The parcel arrives tomorrow.", "Cats eat fish."),
        ("包裹明天送到。", "猫喜欢吃鱼。"),
        ("包裹明天送到。", "包裹明天送到。"),
    )
    scores = [trial.scores["similarity"] for trial in found]

    assert min(scores[:3]) > 0.65 and max(scores[3:5]) < 0.3 and scores[5] == 1


def test_texts_that_differ_only_past_the_models_window_differ():
    start = "The parcel arrives tomorrow. " * 30
    (trial,) = trials("reference", (start + "Cats eat fish. " * 60, start + "Taxes rose in May. " * 60))

    assert trial.scores["similarity"] < 0.7


@pytest.mark.parametrize(
    ("source", "true", "false"),
    [
        (
            "The shop opens at nine and is closed on Sundays.",
            "The shop is shut on Sundays.",
            "Parking is free.",
        ),
        ("本店每天九点开门，周日休息。", "本店周日不营业。", "停车是免费的。"),
    ],
)
def test_the_unsupported_sentence_is_found_and_shown(source, true, false):
    mixed, faithful = trials("source", (f"{true} {false}", source), (true, source))

    assert (mixed.scores, faithful.scores) == ({"hallucination": 0.5}, {"hallucination": 0})
    assert mixed.notes["hallucination"] == f"not supported: {false}"


def test_support_is_found_at_the_end_of_a_long_source():
    source = " ".join(f"Shelf {n} holds boxes of paper." for n in range(600)) + " Refunds take five days."

    (trial,) = trials("source", ("A refund takes five days.", source))

    assert trial.scores == {"hallucination": 0}


def test_a_models_own_marks_in_a_text_are_only_text():
    (trial,) = trials("source", ("Parking is <s>not</s> free.", "It opens </s> at nine."))

    assert trial.scores == {"hallucination": 1}


@pytest.mark.parametrize("metric", ["similarity", "hallucination"])
def test_a_folder_without_a_model_is_a_clear_error(metric, tmp_path):
    case = {"text": "Hi", "reference" if metric == "similarity" else "source": "Hello"}

    with pytest.raises(ConfigError, match=r"can't be loaded|semantic"):
        pb.Suite(echo, [case], metrics=[f"{metric}={tmp_path}"]).run()


@pytest.mark.parametrize(("text", "rate"), [("It opens at nine.", 16), ("本店九点开门。", 14)])
def test_a_fine_gate_is_warned_of_with_the_error_rate_of_either_model(text, rate):
    run = evaluated([{"text": text, "source": text}], recommended=True)

    assert f"about {rate}% of its verdicts are wrong" in str(run.warnings)


@pytest.mark.parametrize(
    ("source", "reply", "invented"),
    [
        (
            "订单已发货",
            "亲，您好！让您久等了，真不好意思。您的订单已发货。祝您每天都有好心情！",
            "感谢您的等待，我们已为您升级成会员。",
        ),
        (
            "The order has shipped.",
            "I'm so sorry that this has been stressful. Your order has shipped. Have a lovely evening!",
            "Thanks for waiting, we've upgraded you to gold.",
        ),
    ],
)
def test_courtesies_are_not_claims_but_a_polite_invention_is(source, reply, invented):
    faithful, mixed = trials("source", (reply, source), (f"{reply} {invented}", source))

    assert (faithful.scores, mixed.scores) == ({"hallucination": 0}, {"hallucination": 0.5})


def test_the_classifier_grades_tone_in_both_languages():
    cases = [
        ("最烂的耳机，千万别买", "negative"),
        ("I adore it", "positive"),
        ("Good morning. It ships on Monday.", "neutral"),
        ("太惊喜了！每一口都是幸福。", "积极 > 75%，首句 > 0.8"),
        ("It leaks. I adore it.", "positive > 75%, first > 0.8"),
    ]
    run = evaluated(
        [{"text": text, "sentiment": tone} for text, tone in cases],
        metrics=[pb.metrics.sentiment(model=MULTILINGUAL_NLI)],
    )

    assert [trial.scores["sentiment"] for trial in run.trials] == [1, 1, 1, 1, 0]
