"""check on an unchanged application: every edit of what it sends is stale, and no refactoring is."""

import pytest

from tests.support import helpdesk


@pytest.fixture
def verdict_on(server, cli, monkeypatch):
    helpdesk.set_up(server)
    assert cli(*helpdesk.LOCK).returncode == 0
    monkeypatch.delenv("OPENAI_API_KEY")
    sent = len(server.bodies)

    def check(files):
        helpdesk.write(files)
        return cli("check", "--json").json["verdict"]

    assert check(helpdesk.FILES) == "pass"
    yield check
    assert len(server.bodies) == sent


def ranges(quick, total, parts):
    step = (total - quick) // parts
    slow = [range(start, min(start + step, total)) for start in range(quick, total, step)]
    return [range(quick), *(pytest.param(each, marks=pytest.mark.slow) for each in slow)]


@pytest.mark.parametrize("seeds", ranges(12, 200, 2), ids=str)
def test_no_edit_passes(verdict_on, seeds):
    edits = {seed: helpdesk.edit(seed) for seed in seeds}
    verdicts = {(seed, kind): verdict_on(files) for seed, (kind, files) in edits.items()}
    assert {key: each for key, each in verdicts.items() if each != "fail"} == {}


@pytest.mark.parametrize("seeds", ranges(4, 50, 2), ids=str)
def test_a_refactoring_that_sends_the_same_passes(verdict_on, seeds):
    assert [seed for seed in seeds if verdict_on(helpdesk.refactoring(seed)) != "pass"] == []
