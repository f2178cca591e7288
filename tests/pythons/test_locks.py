"""Locks that 0.1.0 wrote on each Python, checked on this one. .ci/newest-python runs these on 3.14 too."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.prompts.revisions import REVISIONS
from tests.pythons.lock_shop import SHOP, answer, lock_shop
from tests.support.files import edit

PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
RUNNING = "{}.{}".format(*sys.version_info)
# The suites that each revision makes stale, by the Python that locked them.
EVERYWHERE = {
    "line breaks": {"joined", "calls_joined", "joining_pipeline", "judged"},
    "dict keys": {"dict_key"},
    "subclass fields": {"subclass"},
    "empty references": {"cited"},
}
DESCRIBED = {"TypedDict": {"described_dict", "takes_described"}}
WIDE = {"full-width indents": {"wide", "wide_class", "wide_tool"}}
STALE = {
    "3.11": EVERYWHERE | {"TypedDict": {"closed_dict"}},
    "3.12": EVERYWHERE | DESCRIBED,
    "3.13": EVERYWHERE | DESCRIBED | WIDE,
    "3.14": EVERYWHERE | DESCRIBED | WIDE,
}
# Their old digests hold the source of Python's own library, or depend on its Unicode tables.
ONLY_WHERE_LOCKED = {"standard", "recent_emoji"}


def install(python):
    """The shop with that Python's lock. Gives the requests that 0.1.0 sent."""
    written = json.loads((SHOP.parent / "locks" / f"{python}.json").read_bytes())
    shutil.copy(SHOP, ".")
    Path("promptboard.lock").write_text(json.dumps(written["lock"]))
    return written["requests"]


def problems():
    found = {each.target.removeprefix("shop.py:"): each.problems for each in pb.check().prompts}
    return {target.removesuffix("_suite"): " ".join(each) for target, each in found.items() if each}


@pytest.mark.parametrize("python", PYTHONS)
def test_only_the_prompts_that_a_revision_concerns_are_stale_and_check_says_why(python):
    install(python)
    found, reasons = problems(), {each.name: each.reason for each in REVISIONS}
    unknown = set() if python == RUNNING else ONLY_WHERE_LOCKED
    assert found.keys() - unknown == set().union(*STALE[python].values())
    for revision, suites in STALE[python].items():
        assert all(reasons[revision] in found[name] for name in suites), revision


def test_no_prompt_whose_messages_or_tools_changed_passes_and_locking_again_makes_all_pass(server):
    stale = {}
    for python in PYTHONS:
        stale[python] = (install(python), problems())
    today = lock_shop(server)
    assert problems() == {}

    def sent(requests):
        """Without those that sketch a return type, since 0.1.0 left the defaults out of the sketch."""
        return [(each["messages"], each.get("tools")) for each in requests if "response_format" not in each]

    for python, (before, found) in stale.items():
        changed = {name for name in today if sent(today[name]) != sent(before[name])}
        assert {"joined", "dict_key", "subclass", "cited"} <= changed <= found.keys(), python


@pytest.mark.parametrize("python", ["3.11", "3.14"])
def test_an_edit_to_a_function_still_shows_against_an_old_lock(python):
    install(python)
    edit("return text.strip()", "return text.lstrip()", "shop.py")
    found = problems()
    assert "the check changed" in found["checked"] and "metric `fine` changed" in found["plain"]
    assert "section `lengths` changed" in found["sectioned"] and "the return type changed" in found["typed"]
    assert "promptboard now" not in found["checked"] + found["sectioned"] + found["typed"]


def test_an_edit_to_a_parameter_still_shows_against_an_old_lock():
    install("3.12")
    edit("book: Optional[Book] = None", "book: Optional[Book] = {}", "shop.py")
    assert "the parameters changed" in problems()["names_described"]


def test_a_tag_that_was_added_after_the_lock_is_an_edit_and_no_revision():
    install("3.11")
    edit("    - Be brief.\n", "    - Be brief{% if text %}!{% endif %}\n", "shop.py")
    assert "section `rules` changed" in (found := problems()["plain"]) and "promptboard now" not in found


def test_compare_refuses_a_locked_request_that_it_cannot_rebuild(server):
    install("3.11")
    with pytest.raises(pb.errors.LockError, match="now keeps the line break"):
        pb.compare("shop.py:joined_suite")
    assert server.bodies == []


@pytest.mark.parametrize("python", PYTHONS)
def test_compare_and_audit_find_no_edit_in_a_function_that_another_python_locked(python, server):
    install(python)
    server.answer = answer
    comparison = pb.compare("shop.py:checked_suite")
    assert (comparison.verdict, comparison.warnings) == ("same", [])
    (audit,) = pb.monitoring.audit("shop.py:checked_suite").prompts
    assert server.bodies and audit.changed == []


def test_a_default_that_is_now_stated_gives_a_warning():
    install("3.11")
    warned = {each.target for each in pb.check().prompts if "states the defaults" in " ".join(each.warnings)}
    assert any("typed" in target for target in warned) and not any("plain" in target for target in warned)
