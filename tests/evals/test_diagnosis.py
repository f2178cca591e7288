"""What a report says about a run, and the commands that it suggests."""

import itertools
import shlex

import pytest

import promptboard as pb
from promptboard.reports import formats
from promptboard.testing import ScriptedModel
from tests.support.scripted_server import asked


@pb.prompt
def reply(message: str) -> str:
    """Answer the customer."""


def twelve(**columns):
    return [{"message": f"Please refund order A{n} today.", **columns} for n in range(12)]


def commands(cli, *words):
    return {each["rule"]: each["command"] for each in cli("eval", *words, "--json").json["findings"]}


def test_repeats_and_variants_go_together_and_both_count_as_usage(server):
    run = pb.Suite(reply, twelve(keywords="ok")[:1], repeat=2, perturb=True).run(model="openai:gpt-5-mini")
    assert (run.metrics["stability"].value, run.metrics["robustness"].value) == (1, 1)
    assert run.usage.input_tokens == 1000 * len(server.bodies) > 2000


def test_a_broken_metric_says_why_and_that_robustness_reads_low():
    def broken(output):
        raise ValueError("no dictionary")

    run = pb.Suite(reply, twelve()[:2], metrics=[broken], perturb=True).run(model=ScriptedModel("Hi"))
    why, variants = run.warnings
    assert "broken left 2 of 2 answers unscored" in why and "no dictionary" in why
    assert "may read too low" in variants


def test_a_right_repeat_is_not_counted_among_a_cases_failures():
    case = twelve(keywords="refund", competitors="We are here")[:1]
    run = pb.Suite(reply, case, repeat=3).run(model=ScriptedModel("We refund", "We wait", "We refund"))
    assert "in 1 of 3 repeats" in formats.as_text(run)


def test_metrics_that_agree_and_gates_in_doubt_are_each_said_once():
    answers = itertools.cycle(["Acme will check stock."] * 11 + ["No."])
    cases = twelve(keywords="Acme", steps="check stock", forbidden="no")
    run = pb.Suite(reply, cases, recommended=True).run(model=ScriptedModel(lambda _: next(answers)))
    [finding], [ungated, warning] = run.findings, run.warnings
    assert "no recommended gate for forbidden" in ungated
    assert (finding.evidence.count("1.00"), warning.count("spans its gate")) == (3, 2)


@pytest.mark.parametrize("title", ["Few-shot examples", "参考样例"])
def test_examples_are_known_by_their_title_and_ban_nothing(title, tmp_path):
    (tmp_path / "p.md").write_text(f'Answer.\n\n# {title}\nAcme: never say "stock".', "utf-8")
    cases = [{"input": "Hi", "keywords": "Acme|3 days", "steps": "check stock"}]
    [finding] = pb.Suite(tmp_path / "p.md", cases).run(model=ScriptedModel("I check stock.")).findings
    assert 'miss "3 days", which are in no example.' in finding.evidence


APP = """
import promptboard as pb

def polite(output):
    return "thanks" in output

cases = [{"input": str(n)} for n in range(12)]
suite = pb.Suite("p.md", cases, metrics=[pb.metrics.keywords(["ok"]), polite])
"""


def test_a_command_can_name_a_metric_that_the_suite_sets_up(cli, server, tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPTBOARD_MODEL", "openai:gpt-5-mini")
    (tmp_path / "p.md").write_text("Answer.\n\n# Tone\nBe kind.")
    (tmp_path / "app.py").write_text(APP)
    server.answer = lambda body: "ok thanks" if int(asked(body)) % 2 else "no"
    words = shlex.split(commands(cli, "app.py:suite")["twin-metrics"])[1:]
    assert cli(*words, "--metric", "KCR", "--json").json["metric"] == "polite"


def test_the_command_for_one_wording_keeps_the_runs_flags(cli, server, tmp_path):
    (tmp_path / "p.md").write_text("Answer.")
    (tmp_path / "EDITED.md").write_text("Money back is a refund.")
    (tmp_path / "words.csv").write_text("word,synonyms\nrefund,money back\n")
    (tmp_path / "c.csv").write_text("Q\n" + "".join(f"I want a refund for A{n}\n" for n in range(30)))
    server.answer = lambda body: "yes" if "refund" in str(body["messages"]) else "no"
    flags = "--column input=Q --metric keywords=yes --kind synonyms --synonyms words.csv --model openai:m"
    command = commands(cli, "p.md", "c.csv", *flags.split())["one-wording"].replace("EDITED", "EDITED.md")
    write, compare = (shlex.split(each)[1:] for each in command.split(" && "))
    assert "In place of EDITED, name a copy" in cli("eval", "p.md", "c.csv", *flags.split()).stdout
    assert cli(*write).returncode == 0
    assert cli(*compare, "--json").json["verdict"] == "better"


def test_the_command_for_one_wording_gives_a_writer_the_runs_judge(cli, server, tmp_path):
    (tmp_path / "p.md").write_text("Answer.")
    (tmp_path / "words.csv").write_text("word,synonyms\nrefund,money back\n")
    (tmp_path / "c.csv").write_text("input\n" + "".join(f"I want a refund for A{n}\n" for n in range(12)))
    server.answer = lambda body: "yes" if "refund" in str(body["messages"]) else "no"
    flags = "p.md c.csv --metric keywords=yes --kind synonyms --synonyms words.csv --model openai:m"
    flags += " --judge openai:j --self-judge"
    for writer in ("", " --writer openai:w"):
        write = commands(cli, *(flags + writer).split())["one-wording"].split(" && ")[0]
        assert ("--judge openai:j" in write) == bool(writer)


def test_a_changed_model_is_confirmed_against_the_locked_one(cli, server, tmp_path):
    def answer(body):
        if "input" in body:
            return {"data": [{"embedding": [1, 3 * (text == "new")]} for text in body["input"]]}
        return body["model"]

    server.answer = answer
    (tmp_path / "p.md").write_text("Answer.")
    (tmp_path / "c.csv").write_text("input,reference\n" + "".join(f"Q{n},old\n" for n in range(20)))
    words = ["p.md", "c.csv", "--metric", "similarity=openai:vectors", "--recommended", "--model"]
    cli("eval", *words, "openai:old", "--lock")
    command = commands(cli, *words, "openai:new")["model-changed"]
    assert cli(*shlex.split(command)[1:], "--json").json["verdict"] == "worse"


def test_a_missing_judge_names_the_metric_that_needs_it():
    suite = pb.Suite(reply, twelve(source="Refunds"), metrics=["hallucination=judge"])
    with pytest.raises(pb.PromptboardError, match="hallucination needs a judge"):
        suite.run(model=ScriptedModel("Hi"))
