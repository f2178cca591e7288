"""A lock file that is damaged, missing, or written by two processes."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import promptboard as pb
from tests.support.locked_project import LOCK


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"1 1 1"', '"0 1 1"', 1), "edited, by hand"),
        (lambda text: f"<<<<<<< HEAD\n{text}=======\n>>>>>>> other\n", "merge conflict"),
        (lambda text: text.replace('"version": 2', '"version": 99'), "newer promptboard"),
    ],
)
def test_bad_lock_is_explained_and_left_alone(locked, cli, damage, said):
    path = Path("promptboard.lock")
    path.write_text(text := damage(path.read_text()))
    with pytest.raises(pb.PromptboardError, match=said):
        pb.check()
    assert (cli(*LOCK).returncode, path.read_text()) == (2, text)


def test_missing_lock_says_how_to_make_one(cli):
    done = cli("check")
    assert done.returncode == 2 and "--lock" in done.stderr


@pytest.mark.slow
def test_locking_at_once_keeps_every_entry(locked, cli_process):
    def lock(name):
        Path(name).write_text("Answer {{ text }}.")
        return cli_process(
            "eval", name, "cases.csv", "--gate", "accuracy=1", "--model", "openai:m", "--lock"
        ).returncode

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lock, ["a.md", "b.md"])) == [0, 0]
    assert [(each.target, each.problems) for each in pb.check().prompts] == [
        ("a.md", []),
        ("app.py:ask", []),
        ("b.md", []),
    ]
