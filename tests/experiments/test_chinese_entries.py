"""Entries that were locked before Chinese headings and titles were read."""

from dataclasses import replace
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.datasets.columns import TitleReader
from promptboard.lockfile.format import read_lock, write_entry
from promptboard.prompts import definition
from tests.support.files import edit


@pytest.fixture
def locked(cli, server):
    Path("p.md").write_text("【角色】\n你是客服。\n【规则】\n只回答好。\n【语气】\n亲切。\n", "utf-8")
    rows = [f"{number},问{number},好,时效,好" for number in range(30)]
    Path("cases.csv").write_text("\n".join(["编号,input,expected,标签,关键词", *rows]), "utf-8")
    server.answer = lambda body: "好" if "只回答好" in body["messages"][0]["content"] else "不"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(definition, "may_regroup", lambda blocks: False)
        patch.setattr(TitleReader, "run", lambda self: None)
        words = ["eval", "p.md", "cases.csv", "--model", "openai:m", "--gate", "accuracy=0.9", "--lock"]
        assert cli(*words).returncode == 0
    (entry,) = read_lock(path := Path("promptboard.lock")).values()
    assert ([each.name for each in entry.prompt.sections], list(entry.metrics)) == (["task"], ["accuracy"])
    write_entry(path, replace(entry, revision=0))


def test_it_passes_and_says_what_was_not_tested(locked):
    (found,) = pb.check().prompts
    assert found.problems == []
    assert any("keywords, which it was not tested on" in each for each in found.warnings)


def test_an_edit_is_named_by_its_heading(locked):
    edit("只回答好", "随便", "p.md")
    assert [each.name for each in pb.check().prompts[0].changes] == ["规则"]
    assert pb.blame("p.md").sections == ["规则"]


def test_an_edited_cell_under_a_chinese_title_makes_it_stale(locked):
    edit("问0,好,时效,好", "问0,好,时效,坏", "cases.csv")
    assert "the cases changed" in pb.check().prompts[0].problems[0]
