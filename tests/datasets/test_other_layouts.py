"""Cases as other tools and data sets lay them out."""

import json
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.datasets.loader import load_cases
from promptboard.errors import CasesError
from promptboard.prompts.contracts.spelling import read_number
from promptboard.runtime.target import Target


def sort(text: str) -> str:
    return "positive"


def chat(text: str, past: pb.History) -> str: ...


def read(content, function=sort, name="c.csv", **renames):
    if not isinstance(content, str):
        content, name = json.dumps(content), "c.json"
    Path(name).write_text(content, "utf-8")
    return load_cases(Path(name), Target(function), renames)


def turns(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("question_id,question,expected\nqa-001,Why,x", 'Rename "question"'),
        ("topic,body,expected\nbilling,I paid twice today,x", 'Rename "body"'),
        ("ref,body,expected\nab-12,Hello,x", 'Rename "body"'),
        ("n,expected\n1,x", "Add the column"),
        ("topic,team,expected\nbilling,cards,x", "Add the column"),
    ],
)
def test_the_hint_for_a_missing_input_names_the_column_of_text_or_none(content, advice):
    with pytest.raises(CasesError, match=advice):
        read(content)


def test_labels_under_a_metrics_column_get_a_hint():
    hint = "--column expected=sentiment"
    assert hint in read("text,sentiment\na,positive\nb,negative").warnings[0]
    assert not read("text,sentiment\na,positive", expected="sentiment").warnings
    assert not read("text,sentiment,keywords\na,positive,b").warnings
    with pytest.raises(CasesError, match=hint):
        pb.Suite(sort, [{"text": "a", "sentiment": "1"}]).run()


def test_a_comma_in_an_untyped_text_may_separate_a_list():
    assert read_number("1,2", may_be_list=True) is None
    assert read_number("1,200", may_be_list=True) == 1200
    assert read_number("1,2") == read_number("1.2")


@pytest.mark.parametrize("key", ["vars", "inputs", "input"])
def test_nested_inputs_give_the_same_case_as_flat_ones(key):
    flat = read([{"text": "a", "expected": "b"}]).cases
    assert read([{key: {"text": "a"}, "expected": "b"}]).cases == flat


def test_a_column_that_is_read_as_a_whole_stays_nested():
    def takes(inputs: dict, text: str = "") -> str: ...

    assert read([{"inputs": {"text": "a"}}], takes).cases[0].inputs == {"inputs": {"text": "a"}}
    assert read([{"text": "a", "vars": {"text": "b"}}]).cases[0].inputs == {"text": "a"}
    with pytest.raises(CasesError, match='"expected" is both inside and outside "vars"'):
        read([{"vars": {"text": "a", "expected": "b"}, "expected": "c"}])


def test_a_list_of_messages_gives_the_input_and_the_history():
    found = read([{"text": [{"role": "system", "content": "S"}, *turns("a", "b", "c")]}], chat)
    inputs = found.cases[0].inputs
    assert (inputs["text"], [each.content for each in inputs["past"]]) == ("c", ["a", "b"])
    assert "system message is not sent" in found.warnings[0]
    assert read([{"text": turns("a")}]).cases[0].inputs == {"text": "a"}
    with pytest.raises(CasesError, match=r"add a pb\.History"):
        read([{"text": turns("a", "b", "c")}])
    with pytest.raises(CasesError, match="last message must be the user's"):
        read([{"text": turns("a", "b")}], chat)


def test_a_file_cell_is_the_text_of_that_file():
    Path("set/docs").mkdir(parents=True)
    Path("set/docs/a.md").write_text("你好\n", "utf-8")
    content = "text,source\nfile://docs/a.md,file://./docs/a.md"
    [case] = read(content, name="set/c.csv").cases
    assert (case.inputs, case.columns) == ({"text": "你好\n"}, {"source": "你好\n"})
    Path("set/docs/a.md").write_text("Hello")
    assert read(content, name="set/c.csv").cases[0].hash != case.hash
    assert read(content, name="set/c.csv", text="text").cases[0].inputs == {"text": "file://docs/a.md"}


@pytest.mark.parametrize(
    ("path", "cause"),
    [("../a.txt", "outside"), ("link.txt", "outside"), (".keys/a.txt", "hidden"), ("b.txt", "no such file")],
)
def test_a_case_file_reads_only_from_its_own_folder(path, cause):
    Path("set/.keys").mkdir(parents=True)
    for each in ("a.txt", "set/.keys/a.txt"):
        Path(each).write_text("private")
    Path("set/link.txt").symlink_to("../a.txt")
    with pytest.raises(CasesError, match=f"row 2.*{cause}"):
        read(f"text\nfile://{path}", name="set/c.csv")


@pytest.mark.parametrize("cell", ["file:///data/a.txt", "file://a.pdf"])
def test_another_file_address_is_text_with_a_warning(cell):
    found = read(f"text\n{cell}")
    assert found.cases[0].inputs == {"text": cell} and "is used as text" in found.warnings[0]


@pytest.mark.parametrize("title", ["history", "对话历史"])
@pytest.mark.parametrize("text", ["Say ok.", "system:\nSay ok.\nuser:\n{{ input }}"])
def test_a_history_is_sent_with_a_prompt_file(server, title, text):
    Path("p.md").write_text(text)
    Path("c.csv").write_text(f'input,{title},expected\nc,"user: a\nassistant: b",ok', "utf-8")
    run = pb.Suite("p.md", "c.csv", repeat=2).run(model="openai:small")
    sent = [{"role": "system", "content": "Say ok."}, *turns("a", "b", "c")]
    assert [each["messages"] for each in server.bodies] == [sent, sent]
    assert not any("No parameter" in each for each in run.warnings)


def test_a_history_that_a_metric_reads_stays_its_own(server):
    def reads(output, history):
        return history == "none so far"

    Path("p.md").write_text("Say ok.")
    run = pb.Suite("p.md", [{"input": "a", "history": "none so far"}], metrics=[reads]).run(model="openai:a")
    assert run.metrics["reads"].value == 1 and len(server.bodies[0]["messages"]) == 2
    assert any("is not sent" in each for each in run.warnings)


def test_a_lock_from_when_the_history_was_dropped_is_stale_with_the_same_cases(cli, server, monkeypatch):
    Path("p.md").write_text("Say ok.")
    rows = [{"input": f"q{n}", "history": turns("a", "b"), "expected": "ok"} for n in range(40)]
    Path("c.json").write_text(json.dumps(rows))
    command = ["eval", "p.md", "c.json", "--model", "openai:small", "--gate", "accuracy=0.8", "--lock"]
    with monkeypatch.context() as patch:
        patch.setattr("promptboard.datasets.loader._keeps_history", lambda *_: True)
        patch.setattr("promptboard.experiments.lock.REVISIONS", [None] * 7)
        assert cli(*command).returncode == 0
    stale = cli("check")
    assert stale.returncode == 1 and "history" in stale.stdout and "cases changed" not in stale.stdout
    assert cli(*command).returncode == cli("check").returncode == 0
