"""The guides on a score that dropped, and on a better or cheaper prompt, in both languages."""

import csv
import re
import shlex
from pathlib import Path

from tests.support.guides import ROOT
from tests.support.scripted_server import asked


def answer_starter(server, language, is_right):
    """Answers the starter's cases. `is_right` gets a case's position, and the messages before the case."""
    with (ROOT / "src/promptboard/starter" / language / "cases.csv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file))
    labels = {case["expected"] for case in cases}

    def answer(body):
        position, case = next((n, case) for n, case in enumerate(cases) if case["message"] in asked(body))
        if is_right(position, [message["content"] for message in body["messages"][:-1]]):
            return case["expected"]
        return min(labels - {case["expected"]})

    server.answer = answer


def is_starter(language):
    starter = (ROOT / "src/promptboard/starter" / language / "triage.py").read_text("utf-8")
    return Path("triage.py").read_text("utf-8") == starter.replace("local:granite-350m", "openai:small")


def test_blame_names_the_harmful_edit_and_the_rest_is_locked(follow, server):
    answer_starter(server, "en", lambda n, prompt: "everything else" not in prompt[0] or n % 4 == 0)

    _, locked, stale, blamed, compared, relocked, checked = follow("score-dropped.md")

    assert "Locked in promptboard.lock" in locked
    assert "1 of 1 locked prompt changed" in stale
    assert "3 changes since the lock" in blamed
    assert "CAUSE FOUND  Section `teams` (edited)" in blamed
    assert "promptboard optimize triage.py:triage --section teams" in blamed
    assert "INCONCLUSIVE  60 usable cases" in compared
    assert "Locked in promptboard.lock" in relocked
    assert "Every locked prompt is the one that passed" in checked
    assert "is nearest to the message" in Path("promptboard.lock").read_text("utf-8")


def test_blame_names_the_harmful_edit_in_chinese(follow, server):
    answer_starter(server, "zh", lambda n, prompt: "其余问题" not in prompt[0] or n % 4 == 0)

    _, locked, stale, blamed, relocked, checked = follow("zh/score-dropped.md")

    assert "已锁定到 promptboard.lock" in locked
    assert "已过期" in stale
    assert "锁定以来有 3 处改动" in blamed
    assert "已找到原因  修改段落 `团队`" in blamed
    assert "原分数  新分数" in relocked
    assert "已锁定到 promptboard.lock" in relocked
    assert "已过期" not in checked


def test_only_the_manual_edit_is_proved_and_no_file_is_written(follow, server):
    def is_right(position, prompt):
        sections = ("# Teams", "# Rules", "# Customers", "# Examples")
        return position % 3 == 0 or all(each in prompt[0] for each in sections)

    answer_starter(server, "en", is_right)

    _, _, optimized, compared, shortened = follow("better-or-cheaper.md")

    assert "NO CHANGE" in optimized
    assert "examples=" not in Path("route.py").read_text("utf-8")
    assert "BETTER  B (triage) is better than A (route)" in compared
    assert "NO CHANGE" in shortened
    assert is_starter("en")


def test_a_shorter_prompt_that_loses_nothing_is_proved_at_the_guides_margin(follow, server):
    answer_starter(server, "en", lambda n, prompt: "# Teams" in prompt[0] or n % 3 == 0)

    *_, shortened = follow("better-or-cheaper.md")

    assert "CHEAPER" in shortened
    written = Path("triage.py").read_text("utf-8")
    assert "# Teams" in written
    assert "# Examples" not in written


def test_the_commands_for_a_hosted_model_are_valid(server, cli):
    cli("init")
    pages = [(ROOT / "docs/guides" / each / "better-or-cheaper.md").read_text("utf-8") for each in ("", "zh")]
    commands = re.findall(r"(?m)^\$ promptboard (.*)", "".join(pages))

    assert [cli(*shlex.split(each), "--dry-run").returncode for each in commands] == [0] * 4


def test_only_the_manual_edit_is_proved_in_chinese(follow, server):
    def is_right(position, prompt):
        examples = len(prompt) // 2
        return position % 3 == 0 or ("# 团队" in prompt[0] and examples == 24)

    answer_starter(server, "zh", is_right)

    _, _, optimized, compared, shortened = follow("zh/better-or-cheaper.md")

    assert "不作改动" in optimized
    assert "examples=" not in Path("route.py").read_text("utf-8")
    assert "更好  B（triage）比 A（route）好" in compared
    assert "不作改动" in shortened
    assert is_starter("zh")
