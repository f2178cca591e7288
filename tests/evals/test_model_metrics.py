"""Similarity, hallucination and authenticity, as far as they go without torch."""

import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.core.text.claims import claims
from promptboard.errors import ConfigError, UsageError
from promptboard.testing import ScriptedModel
from tests.support.scripted_server import asked, failure

ENDPOINT = "similarity=openai:text-embedding-3-small"


def echo(text: str) -> str:
    return text


def run(metric, *cases, judge=None, **options):
    return pb.Suite(echo, cases, metrics=[metric], judge=judge).run(**options)


def scores(result):
    return [score for trial in result.trials for score in trial.scores.values()]


def vectors(body):
    data = [
        {"index": index, "embedding": [text.count("cat") - text.count("dog"), text.count("鱼") + 1e-9]}
        for index, text in enumerate(body["input"])
    ]
    return {"data": data[::-1], "usage": {"prompt_tokens": 1000}}


def test_making_the_metrics_imports_nothing_heavy():
    code = (
        "import sys, promptboard as pb; m = pb.metrics; m.similarity(); m.hallucination(); m.authenticity();"
        "print({'torch', 'transformers', 'sklearn', 'scipy'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("column", ["reference", "source"])
def test_a_missing_extra_is_named_before_any_call(column, monkeypatch):
    for name in ("torch", "sentence_transformers"):
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.setattr("promptboard.models.local.encoders._loaded", {})
    monkeypatch.setattr("promptboard.models.local.encoders._failures", {})
    called = []

    with pytest.raises(ConfigError, match=r"promptboard\[semantic\]"):
        pb.Suite(lambda text: called.append(text), [{"text": "Hi", column: "Hello"}]).run()
    assert not called


def test_similarity_is_the_clamped_cosine_to_the_closest_reference(server):
    server.answer = vectors
    references = ["dog", "dog | a\ncat", ["鱼", "cat 鱼"], "cat"]

    result = run(ENDPOINT, *({"text": "cat", "reference": each} for each in references))

    assert scores(result) == pytest.approx([0, 1, 0.5**0.5, 1], abs=1e-4)
    assert result.trials[1].notes["similarity"] == "closest to reference 2"
    assert ["cat", "dog", "a\ncat"] in [body["input"] for body in server.bodies]


def test_embedding_requests_are_counted_priced_limited_and_stored(server):
    server.answer = vectors
    metric = pb.metrics.similarity(pb.Model("mine", base_url=server.url, price=(1, 0)))
    cases = [{"text": f"cat {n}", "reference": "cat"} for n in range(5)]

    first, second, third = run(metric, *cases, max_calls=2), run(metric, *cases), run(metric, *cases)

    assert [each.calls for each in (first, second, third)] == [2, 3, 0]
    assert (scores(first).count(None), scores(third), len(server.bodies)) == (3, [1] * 5, 5)
    labelled = [{"output": "a cat", "reference": text, "label": text == "cat"} for text in ("cat", "dog")]
    assert pb.calibrate(metric, labelled).cost == pytest.approx(0.002)


def test_embedding_requests_are_retried_and_a_failure_leaves_one_row_unscored(server):
    faults = [failure(429, retry_after=0)]
    server.answer = lambda body: (
        failure(400) if "bad" in body["input"] else faults.pop() if faults else vectors(body)
    )

    result = run(ENDPOINT, {"text": "a cat", "reference": "cat"}, {"text": "bad", "reference": "cat"})

    assert (scores(result), result.calls) == ([1, None], 3)


def test_the_end_of_a_long_text_counts_in_its_similarity(server):
    server.answer = vectors
    text = "A cat sat down. " * 1000 + "鱼在水里游。" * 667

    result = run(ENDPOINT, {"text": text, "reference": "鱼"})

    assert scores(result) == pytest.approx([0.5**0.5], abs=0.05)
    assert max(len(each) for body in server.bodies for each in body["input"]) <= 1600


def reader(body):
    """A judge for which a sentence is supported if the source holds it word for word."""
    text = asked(body)
    lines = re.findall(r"(?m)^(?:<sentences>)?(\d+)\. (.*?)(?:</sentences>)?$", text)
    return {"sentences": [{"number": n, "reason": "", "supported": text.count(s) > 1} for n, s in lines]}


def judging(request):
    return reader({"messages": [{"content": request.messages[-1].content}]})


def test_hallucination_is_the_share_of_claims_and_shows_each_one():
    result = run(
        "hallucination=judge",
        {"text": "Hello! It opens at nine. Parking is free. Anything else?", "source": "It opens at nine."},
        {"text": "您好！九点开门。", "source": ["周日休息。", "九点开门。"]},
        judge=ScriptedModel(judging),
    )

    assert scores(result) == [0.5, 0]
    assert result.trials[0].notes["hallucination"] == "not supported: Parking is free."
    assert result.metrics["hallucination"].lower_is_better


def test_a_judge_can_leave_a_courtesy_out_but_not_a_number():
    def judge(request):
        return {
            "sentences": [
                {"number": n, "reason": "", "is_claim": n == 2, "supported": n == 2} for n in (1, 2, 3)
            ]
        }

    case = {"text": "Stay cosy. It shipped. Enjoy your 20% off!", "source": "It shipped."}
    (trial,) = run("hallucination=judge", case, judge=ScriptedModel(judge)).trials

    assert trial.scores == {"hallucination": 0.5}
    assert (
        trial.notes["hallucination"] == "not supported: Enjoy your 20% off!; not read as claims: Stay cosy."
    )


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("亲，您好！非常抱歉。您的订单已发货。欢迎随时联系我们。", ["您的订单已发货。"]),
        ("您的订单已退款，还有其他问题吗？", ["您的订单已退款"]),
        ("It was refunded — anything else?", ["It was refunded"]),
        ("请您放心，为您退款500元，还有其他问题吗？", ["请您放心，为您退款500元"]),
        ("親，您好！歡迎隨時告訴我們。", []),
        ("我们将赔偿十倍，详情如下：", ["我们将赔偿十倍"]),
        ("For a refund, follow these steps:", []),
        ("If it is unopened, would you like a refund?", []),
        ("为了帮您查询，请问订单号是多少？", []),
    ],
)
def test_a_statement_before_a_question_is_still_a_claim(text, found):
    assert claims(text) == found


@pytest.mark.parametrize(
    "text",
    ["", "Sorry, I don't know.", "Thanks for asking! Which order?", "抱歉，我不知道。", "# Hours\nSee:"],
)
def test_a_reply_with_no_claim_is_unscored_and_not_perfect(text):
    judge = ScriptedModel(judging)

    assert scores(run("hallucination=judge", {"text": text, "source": "A fact."}, judge=judge)) == [None]
    assert not judge.requests


@pytest.mark.parametrize(
    "text", ["Sorry, the fee is $5.", "好的，运费五元。", "Did you know it's free?", "Paris"]
)
def test_a_claim_is_checked_however_it_is_wrapped(text):
    result = run("hallucination=judge", {"text": text, "source": "A fact."}, judge=ScriptedModel(judging))

    assert scores(result) == [1]


@pytest.mark.parametrize("broken", ["I'm sorry, I can't.", {"sentences": []}])
def test_a_broken_judge_leaves_only_its_row_unscored(broken):
    judge = ScriptedModel(lambda request: broken if "Odd" in str(request.messages) else judging(request))
    cases = [{"text": text, "source": "A fact."} for text in ("Odd one.", "A fact.")]

    assert scores(run("hallucination=judge", *cases, judge=judge)) == [None, 0]


def test_the_judge_reads_a_long_source_to_its_end_and_an_input_may_be_the_source():
    def answer(source: str) -> str:
        return "It opens at nine. Parking is free."

    judge, source = ScriptedModel(judging), "Nothing to see here. " * 3000 + "Parking is free."

    result = pb.Suite(answer, [{"source": source}], metrics=["hallucination=judge"], judge=judge).run()

    assert scores(result) == [0.5]
    assert max(len(each.messages[-1].content) for each in judge.requests) < len(source) / 2


STYLES = {
    "en": (
        ["Ugh.", "I didn't like it (too salty).", "Honestly? Pretty good!", "We're gonna go back, I guess."],
        [
            "Moreover, the establishment offers a comprehensive selection of dishes.",
            "Additionally, the service provides a seamless experience for all guests.",
            "Overall, the venue represents an excellent choice for any occasion.",
        ],
    ),
    "zh": (
        ["哈哈。", "我觉得挺咸的（个人口味啊）。", "咋说呢？还行吧！", "反正咱下回还来呗。"],
        [
            "此外，该餐厅提供了丰富多样的菜品选择。",
            "与此同时，其服务为顾客带来了优质的体验。",
            "总而言之，这是一家值得推荐的优秀餐厅。",
        ],
    ),
}


def samples(language):
    chance = random.Random(0)
    return [
        {"text": " ".join(chance.choices(lines, k=4 + n % 3)), "label": label}
        for label, lines in zip(("human", "model"), STYLES[language], strict=True)
        for n in range(12)
    ]


@pytest.mark.parametrize("language", STYLES)
def test_authenticity_asks_for_review_and_says_why_but_fails_no_run(language):
    human, model = ("  ".join(lines) for lines in STYLES[language])

    result = run(pb.metrics.authenticity(samples(language)), {"text": human}, {"text": model}, {"text": "OK"})

    assert scores(result)[0] > 0.6 > scores(result)[1] and scores(result)[2] is None
    assert "authenticity" not in result.trials[0].notes
    assert re.match("review it: .* it has (more|fewer|less) ", result.trials[1].notes["authenticity"])
    assert result.verdict == "pass"


def test_authenticity_gets_no_credit_for_knowing_its_own_samples():
    chance = random.Random(0)
    texts = [" ".join("".join(chance.choices("abcdefghijklmnop", k=5)) for _ in range(9)) for _ in range(60)]
    rows = [
        {"id": n, "output": text + end, "label": ("human", "model")[n % 2]}
        for n, text in enumerate(texts)
        for end in (" a", " b")
    ]

    assert pb.calibrate(pb.metrics.authenticity(rows), rows).figures["auc"].value < 0.75


def test_samples_come_from_a_sheet_as_excel_saves_it():
    lines = [f"{each['text']};{each['label'].title()}" for each in samples("zh")]
    Path("samples.csv").write_text("\n".join(["样本", " Text ;Label", "", *lines]), "gbk")
    case = {"text": "此外，这是一家优秀的餐厅。"}

    from_file = scores(run("authenticity=samples.csv", case))

    assert from_file == scores(run(pb.metrics.authenticity(samples("zh")), case))


@pytest.mark.parametrize(
    ("metric", "said"),
    [
        (lambda: "authenticity", "authenticity=samples.csv"),
        (lambda: "authenticity=gone.csv", "can't be read"),
        (lambda: pb.metrics.authenticity(samples("en")[:14]), "too few separate model samples"),
        (lambda: pb.metrics.authenticity([{"text": "Hi", "label": 1}]), 'sample 1: the label is "1"'),
        (lambda: "similarity=anthropic:claude", "no embeddings endpoint"),
        (lambda: "hallucination=openai:gpt-5-mini", "hallucination=judge"),
    ],
)
def test_a_wrong_setting_names_the_way_out(metric, said):
    with pytest.raises(UsageError, match=said):
        run(metric(), {"text": "Hi"})


@pytest.mark.parametrize(
    ("metric", "columns"), [("rubric=Is it true?", {}), ("hallucination=judge", {"source": "A fact."})]
)
@pytest.mark.parametrize(
    ("name", "settings", "warned"),
    [
        ("local:granite-2b", {"temperature": 0}, True),
        ("local", {}, True),
        ("local:large.gguf", {}, False),
        ("openai:any", {}, False),
    ],
)
def test_only_a_granite_judge_gets_a_temperature_and_a_built_in_one_is_warned_of(
    metric, columns, name, settings, warned
):
    judge = ScriptedModel("", name=name)

    result = run(metric, {"text": "The shop opens at nine.", **columns}, judge=judge)

    assert judge.requests[0].settings == settings
    assert ("too small to trust" in str(result.warnings)) == warned
