import random
from pathlib import Path

import promptboard as pb
from promptboard.advice.dataset import check_dataset


def ask(message: str, document: str = "") -> str:
    return message


def test_the_mix_duplicates_and_conflicts_are_named():
    rows = [
        ("a", "My card was stolen on the train this morning", "cards", ""),
        ("a", "My card was stolen on the train this morning!", "cards", "perturbed"),
        ("b", "my card was stollen on the train this morning", "cards", ""),
        ("c", "请帮我查一下这家酒店的电话和地址", "hotel", ""),
        ("d", "请帮我查一下这家酒店的电话和地址吧！", "hotel", ""),
        ("e", "Close it", "cards", "stress"),
        ("f", "Close it", "account", "stress"),
        ("g", "Where is my transfer?", "transfers", ""),
        ("g", "Where is my transfer", "transfers", "perturbed"),
    ]
    cases = [dict(zip(("id", "message", "expected", "group"), row, strict=True), tags="x") for row in rows]
    found = check_dataset(pb.Suite(ask, cases))
    assert (found.cases, found.independent, found.tags) == (9, 7, {"x": 9})
    assert found.groups == {"none": 5, "perturbed": 2, "stress": 2}
    assert found.expected == {"expected": {"cards": 4, "hotel": 2, "transfers": 2, "account": 1}}
    assert [each.ids for each in found.duplicates] == [["a", "b"], ["c", "d"], ["e", "f"]]
    assert [(each.ids, each.expected) for each in found.conflicts] == [(["e", "f"], ["cards", "account"])]
    assert found.detectable is None


def test_questions_on_one_document_are_no_duplicates_and_a_copy_among_many_is_found():
    pick = random.Random(0)
    messages = ["".join(pick.choices("abcdefghijklmnop ", k=50)) for _ in range(1000)]
    cases = [
        {"message": each, "document": "The same long text. " * 50} for each in [*messages, messages[3] + "s"]
    ]
    assert [each.ids for each in check_dataset(pb.Suite(ask, cases)).duplicates] == [["case 4", "case 1001"]]


def test_the_command_needs_no_model_and_shows_text_as_text(cli):
    Path("system.md").write_text("Answer.")
    Path("cases.csv").write_text("input,expected\n[red]hi\x1b[2J,a\n[red]hi\x1b[2J,b\n")
    done = cli("cases", "system.md", "cases.csv", "--json")
    assert (done.returncode, done.json["cases"], done.json["independent"]) == (0, 2, 1)
    assert "row 2, row 3: [red]hi\\x1b[2J" in done.stderr
