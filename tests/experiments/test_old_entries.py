"""Entries that were locked before a revision changed their requests."""

from dataclasses import replace
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.lockfile.format import read_lock, write_entry
from promptboard.prompts import jinja, template
from tests.support.files import edit
from tests.support.locked_project import LOCK, breaks

REASON = "promptboard now keeps the line break"
JOINED = "Rule one.{% if true %}!{% endif %}\n    Rule two."


@pytest.fixture
def lock_before_revisions(project, cli):
    """Locks with Jinja's own rules, in an entry that knows no revision."""

    def lock(*words):
        plain_jinja = jinja.compile_marked
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(jinja, "mark_line_breaks", lambda text: (text, False))
            patch.setattr(jinja, "compile_marked", lambda text: plain_jinja(text, plain_jinja=True))
            template.compile_template.cache_clear()
            assert cli(*(words or LOCK)).returncode == 0
        template.compile_template.cache_clear()
        for entry in read_lock(path := Path("promptboard.lock")).values():
            write_entry(path, replace(entry, revision=0))

    return lock


def test_blame_names_the_revision_and_not_the_model(lock_before_revisions, server):
    edit("Rule one.", JOINED)
    lock_before_revisions()
    breaks(server, lambda request: "!\\nRule two" in request)
    found = pb.blame("app.py:ask")
    assert (found.verdict, found.other, found.sections) == ("other", ["request (line breaks)"], [])
    assert REASON in found.reason


def test_blame_still_names_an_edit_beside_a_harmless_revision(lock_before_revisions, server):
    edit("Rule one.", JOINED)
    lock_before_revisions()
    edit("Be kind.", "Be curt.")
    breaks(server, lambda request: "curt" in request)
    found = pb.blame("app.py:ask")
    assert (found.verdict, found.sections, found.other) == ("sections", ["tone"], [])


def test_eval_stale_asks_again_and_locks_it(lock_before_revisions, server, cli):
    edit("Rule one.", JOINED)
    lock_before_revisions()
    assert cli("check").returncode == 1
    assert cli("eval", "--stale", "--lock", "--json").json["calls"] == 60
    assert cli("check").returncode == 0


def test_a_printed_method_is_stale_as_the_call_now_fails(lock_before_revisions):
    edit("def ask(text: str)", 'def ask(text: str, name: str = "ada")')
    edit("Be kind.", "Be kind to {{ name.title }}.")
    lock_before_revisions()
    assert "never as a method" in pb.check().prompts[0].problems[0]


@pytest.mark.parametrize(("condition", "verdict"), [("n == '41'", "fail"), ("n == 'never'", "pass")])
def test_a_replay_finds_a_revision_that_one_case_shows(lock_before_revisions, condition, verdict):
    edit("def ask(text: str)", "def ask(text: str, n: str = '')")
    edit("Rule one.", f"{{% if {condition} %}}\n    {JOINED}\n    {{% endif %}}")
    edit("LIMIT = 9", "LIMIT = 9\n\ndef run(text):\n    return ask(text, text)")
    lock_before_revisions("eval", "app.py:run", "cases.csv", "--gate", "accuracy=0.9", "--lock")
    (checked,) = pb.check().prompts
    assert (checked.verdict, checked.replayed) == (verdict, 60)
    assert any(REASON in each for each in checked.problems) == (verdict == "fail")


def test_an_enum_of_codes_is_stale_and_check_says_why(lock_before_revisions):
    edit("@pb.prompt", 'import enum\nLevel = enum.Enum("Level", "LOW HIGH")\n@pb.prompt')
    edit("def ask(text: str)", "def ask(text: str, level: Level = Level.LOW)")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("promptboard.prompts.contracts.hints.hides_names", lambda kind: False)
        lock_before_revisions()
    assert "the names of an enum's members" in " ".join(pb.check().prompts[0].problems)
