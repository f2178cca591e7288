from itertools import product
from pathlib import Path
from typing import get_args

import pytest
from homework import feedback, spoken
from homework.errors import InputError
from homework.extractor import Question
from homework.validator import Verdict, validate

import promptboard as pb
from promptboard.testing import ScriptedModel, use_model

TEMPLATES = feedback.read_templates()
QUESTION = Question(number="1", label="1.", text="1. Solve 2x + 1 = 7.")


@pytest.fixture
def named_model(monkeypatch):
    monkeypatch.setenv("PROMPTBOARD_MODEL", "openai:replaced-by-the-test")


def verdict(result="wrong", kind="arithmetic", step=1, text="2 + 2 = 5"):
    return Verdict(result=result, steps=["1 + 1 = 2", text], step=step, kind=kind, reason="No.", by="rules")


def edited(old, new):
    Path("mine.toml").write_text(feedback.TEMPLATES.read_text("utf-8").replace(old, new), "utf-8")
    return Path("mine.toml")


def test_every_verdict_gets_a_filled_message_in_both_languages():
    kinds = [None, *get_args(feedback.Kind)]
    for result, level, kind, step in product(
        get_args(feedback.Result), get_args(feedback.Level), kinds, [None, 1]
    ):
        advice = feedback.advise(verdict(result, kind, step), "3", level, TEMPLATES)

        assert TEMPLATES[advice.template].result == result
        assert level in TEMPLATES[advice.template].levels
        assert "{" not in advice.en + advice.zh
        assert not advice.zh.isascii()


def test_level_changes_the_message():
    advice = [feedback.advise(verdict(), "3", level, TEMPLATES) for level in get_args(feedback.Level)]

    assert [each.template for each in advice] == ["slip-beginner", "slip", "look-again"]
    assert "step 2" in advice[1].en
    assert "第 2 步" in advice[1].zh


def test_students_text_is_never_a_template():
    text = r"{number} {{ 7 * 7 }} {quote.__class__} \1 $step %s"

    assert text in feedback.advise(verdict(text=text), "3", "beginner", TEMPLATES).en


def test_model_chooses_among_the_templates_that_fit(named_model):
    with use_model(ScriptedModel(3)) as model:
        advice = feedback.advise(verdict(), "3", "intermediate", TEMPLATES)

    assert advice.en == "Signs are easy to lose. Go through step 2 and check each plus and minus."
    assert TEMPLATES["right"].when not in model.requests[0].messages[-1].content


@pytest.mark.parametrize(
    "reply", [0, -1, 99, "You are hopeless.", pb.errors.ProviderError("down", fault="account")]
)
def test_model_that_chooses_nothing_on_offer_gives_way_to_the_rules(named_model, reply):
    with use_model(ScriptedModel(reply)):
        assert feedback.advise(verdict(), "3", "intermediate", TEMPLATES).template == "slip"


def test_single_fitting_template_costs_no_call(named_model):
    with use_model(ScriptedModel(1)) as model:
        assert feedback.advise(verdict("unsure"), "3", "beginner", TEMPLATES).template == "unsure"

    assert not model.requests


def test_teachers_words_are_used_from_a_file_saved_on_windows():
    path = edited("Well done", "Bravo")
    path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")

    advice = feedback.advise(verdict("right"), "3", "intermediate", feedback.read_templates(path))

    assert advice.en.startswith("Bravo, question 3")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("in step {step}. Redo", "in step {line}. Redo", r"\[slip\]: en: .*\{line\} can't be filled in"),
        ('levels = ["advanced"]', 'levels = ["expert"]', r"\[right-advanced\]: levels: .*'beginner'"),
        ('levels = ["advanced"]', 'level = ["advanced"]', r"\[right-advanced\]: level: "),
        ('result = "unsure"', "result = unsure", r"line \d+"),
        ('result = "unsure"', 'result = "right"', 'the result "unsure" at the level "beginner"'),
    ],
)
def test_fault_in_the_templates_is_named_with_its_place(old, new, complaint):
    with pytest.raises(InputError, match=rf"mine\.toml.*{complaint}"):
        feedback.read_templates(edited(old, new))


@pytest.mark.parametrize(
    ("transcript", "tip"),
    [
        ("First I take 1 away, then I halve.", "Begin by saying"),
        ("I need to find x. First I take 1 away, then I halve, so x is 3.", "Now say why"),
        ("题目要求x。先减1，因为这样只剩2x，再除以2。", "Finish by saying"),
        ("题目要求x。先减1，因为这样只剩2x，再除以2，所以x是3。", "easy to follow"),
    ],
)
def test_spoken_explanation_gets_a_tip_on_the_first_thing_it_lacks(transcript, tip):
    assert tip in spoken.explain(transcript, QUESTION).en


def test_model_hears_what_no_signal_word_shows(named_model):
    with use_model(ScriptedModel({"goal": True, "order": False, "reasons": True, "conclusion": True})):
        assert "先……再……" in spoken.explain("We're after x.", QUESTION).zh


@pytest.mark.parametrize(
    ("transcript", "code"), [(" ", "EMPTY_TRANSCRIPT"), ("啊" * 2001, "TRANSCRIPT_TOO_LONG")]
)
def test_unusable_transcript_is_refused(transcript, code):
    with pytest.raises(InputError) as refusal:
        spoken.explain(transcript, QUESTION)

    assert refusal.value.code == code


def test_longest_transcript_fits_the_budget(named_model):
    question = Question(number="1", label="一、", text="题" * 5000)
    with use_model(ScriptedModel(dict.fromkeys(spoken.Heard.model_fields, True))):
        assert spoken.explain("啊" * spoken.MAX_TRANSCRIPT, question).heard.goal


def test_templates_take_the_name_and_the_topic_and_one_language_is_enough():
    tables = [
        f'[{result}]\nresult = "{result}"\nwhen = "总是"\nzh = "{{student_name}}，{{topic}}第{{number}}题"\n'
        for result in get_args(feedback.Result)
    ]
    Path("mine.toml").write_text("".join(tables), "utf-8")
    templates, topic = feedback.read_templates(Path("mine.toml")), feedback.topic_of("解不等式：2x < 6")

    named = feedback.advise(verdict(), "3", "beginner", templates, name="小明{topic}", topic=topic)
    unnamed = feedback.advise(verdict(), "3", "beginner", templates, topic=topic)

    assert named.zh == named.en == "小明{topic}，不等式第3题"
    assert unnamed.zh == "同学，不等式第3题"


@pytest.mark.parametrize(("solution", "words"), [("2x = 6", "isn't finished"), ("x = 3", "Show how")])
def test_a_solution_that_stops_early_is_not_told_of_a_jump(solution, words):
    found = validate("Solve 3x + 1 = x + 7.", solution, None)
    assert words in feedback.advise(found, "1", "intermediate", TEMPLATES).en
