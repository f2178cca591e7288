"""Breaks that a mean, a segmenter or a file of variants could hide, and words that weren't tested."""

import re

import pytest

import promptboard as pb
from promptboard.evals.perturb import perturb
from promptboard.evals.results import Break
from promptboard.reports import formats
from promptboard.reports.case_file import write_cases
from promptboard.testing import ScriptedModel


@pb.prompt
def route(message: str) -> str:
    """Answer A for a refund, to log in, 发票, 退 or 支付宝. Otherwise answer B."""


@pb.prompt
def careful(message: str) -> str:
    """# Task
    Answer A for a refund.

    # Spelling
    Read through typos.
    """


def cases(text, count=8, expected="A"):
    return [{"message": f"{text} #{at + 10}", "expected": expected} for at in range(count)]


def needing(pattern):
    return ScriptedModel(lambda asked: "A" if re.search(pattern, asked.messages[-1].content) else "B")


def replacing(old, new):
    def write(asked):
        given = dict(re.findall(r"<(\w+)>\s*(.*?)\s*</\1>", asked.messages[-1].content, re.S))
        return given["message"].replace(old, new) if given.get("word") == old else given.get("message", "")

    return ScriptedModel(write)


def run(rows, model, **settings):
    judge = ScriptedModel("yes", name="judge") if "writer" in settings else None
    suite = pb.Suite(route, rows, perturb=pb.Perturb(**settings), judge=judge, gates={"robustness": 0.7})
    return suite.run(model=model)


def warned(result, *parts):
    return any(all(part in each for part in parts) for each in result.warnings)


@pytest.mark.parametrize(
    ("text", "needed", "named"),
    [
        ("我要維修", "維修", "維修"),
        ("我要开发票", "发票", "发票"),
        ("快递员没来", "快递", "快递员"),
        ("我要申请价保", "价保", "价保"),
        ("我没收到货", "收到", "收到"),
        ("我要给差评", "差评", "差评"),
        ("帮我催单", "催单", "催单"),
        ("需要寄修吗", "寄修", "寄修"),
        ("退货运费谁出", "退货", "退货"),
    ],
)
def test_a_word_is_found_in_a_compound_and_in_either_script(text, needed, named):
    assert [each.word for each in run(cases(text), needing(needed)).breaks] == [named]


@pytest.mark.parametrize(
    ("text", "word", "synonym", "named"),
    [
        ("我要开发票", "发票", "票据", "发票"),
        ("我要維修", "维修", "修理", "維修"),
        ("我想退了", "退", "还", "退"),
        ("I need a Refund", "refund", "repayment", "refund"),
        ("I cannot sign up", "sign up", "register", "sign up"),
    ],
)
def test_a_listed_word_is_swapped_and_named(text, word, synonym, named):
    result = run(
        cases(text), needing(f"(?i){named}"), kinds=["synonyms", "width"], synonyms={word: [synonym]}
    )
    assert result.breaks == (Break("synonyms", named, 8, 8),)


@pytest.mark.parametrize(
    ("text", "old", "new", "named"),
    [
        ("我想退了", "退", "还", "退"),
        ("我用支付宝", "支付宝", "阿里钱包", "支付宝"),
        ("I must log in", "log", "sign", "log in"),
    ],
)
def test_the_prompts_short_words_and_names_go_to_the_writer(text, old, new, named):
    result = run(cases(text), needing(old), writer=replacing(old, new))
    assert [each.word for each in result.breaks] == [named]


def test_a_rewording_that_keeps_part_of_a_compound_does_not_count():
    result = run(cases("快递员没来"), needing(""), kinds=["reword"], writer=replacing("快递员", "快递小哥"))
    assert (result.writer.kept, warned(result, "No rewording", "快递员")) == (0, True)


def test_a_word_that_only_one_expected_value_needs_fails():
    rows = cases("I want a refund", 20) + cases("Is it my refund", 20, "B")
    result = run(rows, needing("I .* refund"), kinds=["aimed_typo"])
    assert result.breaks == (Break("aimed_typo", "refund", 6, 6, expected="A"),)


def test_one_breaking_synonym_of_three_fails_and_leads_the_line_with_an_example():
    words = {"refund": ["repayment", "reimbursement", "payback"], "want": ["need"]}
    result = run(cases("I want a refund"), needing("(?s)^(?!.*repayment)"), synonyms=words)
    assert result.breaks == (Break("synonyms", "refund", 8, 8, replacement="repayment"),)
    line = 'FAIL With "repayment" for "refund", 8 of 8 right answers broke (synonyms). For example, '
    assert line + '"refund" → "repayment" got the answer "B".' in " ".join(formats.as_text(result).split())
    assert "full marks" not in formats.render(result, "html")


def test_a_rule_that_only_passes_over_a_word_does_not_name_it():
    result = run(cases("It took 3 days"), needing("3 d|three"), kinds=["units", "case", "numbers"])
    assert result.breaks == (Break("units", None, 8, 8),)


def test_words_that_were_not_tested_are_told():
    assert warned(run(cases("我要退货", 3), needing("退货")), 'Add cases with "退货"')
    assert warned(
        run(cases("I want a refund"), needing(""), synonyms={"want": ["need"]}), "No rewording", "refund"
    )
    crowded = " ".join(f"word{first}{second}" for first in "bcdf" for second in "bcdfghjk")
    assert warned(run(cases(crowded, 4), needing(""), kinds=["aimed_typo"]), "more words", "wordfk")


def test_a_word_that_the_answer_repeats_is_not_varied_but_a_label_is():
    echo = ScriptedModel(lambda asked: re.search(r"(?i)my (\w+)", asked.messages[-1].content)[1])
    rooms = [{"message": f"Send it to my office #{at}", "expected": f"office #{at}"} for at in range(8)]
    copier = ScriptedModel(
        lambda asked: re.search(r"(?i)my (\w+ ?#\d)|$", asked.messages[-1].content)[1] or "?"
    )
    result = run(rooms, copier)
    assert not [each for each in result.breaks if each.word == "office"] and warned(
        result, "repeat", "office"
    )
    assert run(cases("Send it to my office", expected="office"), echo).breaks[0].word == "office"
    needy = ScriptedModel(lambda asked: "Your refund" if "refund" in asked.messages[-1].content else "No")
    assert run([{"message": f"Send my refund {at}", "keywords": "refund"} for at in range(8)], needy).breaks
    assert run(cases("Send my refund", expected="refund"), echo).breaks[0].word == "refund"


@pytest.mark.parametrize("gates", [{}, {"robustness": 0.7}])
def test_a_break_in_a_file_of_variants_stops_compare_and_prune(gates, tmp_path):
    def answer(asked):
        system, message = asked.messages[0].content, asked.messages[-1].content
        return "A" if re.search("refund" if "typos" not in system else r"\br[a-z]+d\b", message) else "B"

    rows = cases("I want a refund", 6) + cases("How big is it", 40, "B")
    write_cases(
        perturb(pb.Suite(careful, rows), pb.Perturb(kinds=["aimed_typo", "added_detail"])),
        tmp_path / "v.jsonl",
    )
    good, bad = (
        pb.Suite(each, tmp_path / "v.jsonl", gates=gates)
        for each in (careful, careful.edit({"Spelling": "Be brief."}))
    )
    compared = pb.compare(good, bad, margin=0.3, model=ScriptedModel(answer))
    assert (compared.verdict, '"refund"' in compared.reason) == ("inconclusive", True)
    assert "lack a score" not in compared.reason
    unsure = pb.compare(good, bad, margin=0.01, model=ScriptedModel(answer))
    assert (unsure.verdict, '"refund"' in unsure.reason) == ("inconclusive", True)
    pruned = pb.prune(good, margin=0.3, model=ScriptedModel(answer))
    assert (pruned.remove, "spelling prevents a break" in pruned.reason) == ([], True)
    assert [each.status for each in pruned.sections if each.name == "spelling"] == ["helps"]


def test_a_listed_word_is_replaced_where_the_segmenter_parts_it():
    result = run(cases("退货运费谁出"), needing("退货"), kinds=["synonyms"], synonyms={"退货": ["退回"]})

    assert [each.word for each in result.breaks] == ["退货"]


def test_a_variant_with_an_empty_cell_does_not_pass_on_another_metric():
    rows = [
        {"id": 1, "message": "发票", "keywords": "A", "forbidden": "C"},
        {"id": 1, "message": "票据", "forbidden": "C", "group": "perturbed"},
    ]

    result = pb.Suite(route, rows, gates={"robustness": 0.7}).run(model=needing("发票"))

    assert result.verdict == "inconclusive"
    assert warned(result, "no cell for keywords")


@pytest.mark.parametrize(
    ("group", "said"), [("扰动", "have no original"), ("同义扰动", "not read as variants")]
)
def test_rows_that_cannot_show_a_break_get_a_warning(group, said):
    rows = [
        {"id": 1, "message": "发票", "expected": "A"},
        {"id": 2, "message": "票据", "expected": "B", "group": group},
    ]

    assert warned(pb.Suite(route, rows).run(model=needing("发票")), said)


def test_recommended_gates_name_the_metrics_that_they_leave_free():
    rows = [{"message": "发票", "keywords": "A", "forbidden": "A"}]

    free, gated = (
        pb.Suite(route, rows, recommended=True, gates=gates).run(model=needing("发票"))
        for gates in ({}, {"forbidden": 1})
    )

    assert warned(free, "no recommended gate for forbidden,")
    assert not warned(gated, "no recommended gate")


def test_a_variant_with_its_own_answer_is_scored_without_the_other_cells():
    rows = [
        {"id": 1, "message": "发票", "expected": "A", "forbidden": "C"},
        {"id": 1, "message": "开发票", "expected": "A", "group": "perturbed"},
    ]

    result = pb.Suite(route, rows, gates={"robustness": 0.7}).run(model=needing("发票"))

    assert result.verdict == "pass"
    assert warned(result, "no cell for forbidden")
