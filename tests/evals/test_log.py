"""A run is read back as it was written."""

import itertools
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import text

import promptboard as pb
from promptboard.errors import ProviderError, StoreError
from promptboard.evals.log import read_run, read_summaries
from promptboard.reports.formats import FORMATS, render
from promptboard.store.database import Database
from promptboard.store.runs import trials_of
from promptboard.testing import Reply, ScriptedModel
from tests.support.results import AWKWARD

RELEASED_STORE = Path(__file__).parents[1] / "releases/0.1.0/store.db"


@pb.prompt(temperature=0)
def reply(message: str) -> str:
    """Answer the customer.

    # Tone
    Be kind.
    """


def answer(request):
    message = request.messages[-1].content
    if "outage" in message:
        raise ProviderError("It is down.", "request")
    return Reply("I", "refusal") if "refuse" in message else "yes"


def evaluated():
    messages = ["I want to change my card, please.", "我想换一张卡。", "outage", "refuse", "refuse"]
    cases = [{"message": each, "expected": "yes", "tags": "cards", "keywords": "yes"} for each in messages]
    suite = pb.Suite(reply, cases, gates={"accuracy@cards": 0.9}, repeat=2, perturb=True)
    return suite.run(model=ScriptedModel(answer))


def read(id, url=None):
    with closing(Database(url)) as database:
        return read_run(database, id)


def test_a_run_is_read_back_whole(any_store):
    run = evaluated()
    assert run.variants and run.stability and {"ok", "error", "invalid"} == {t.status for t in run.trials}
    assert [each.name for each in run.prompt.sections] == ["task", "tone"]
    assert read(run.id).to_json() == run.to_json()
    assert read(run.id) == run


def test_a_run_that_is_read_back_gives_the_same_reports():
    run = evaluated()
    for name in FORMATS:
        assert render(read(run.id), name) == render(run, name)


def test_any_text_survives_the_log(any_store):
    answers = itertools.cycle([AWKWARD, "yes"])
    cases = [{"message": AWKWARD, "expected": "yes", "tags": ["\ud800"]}]
    run = pb.Suite(lambda message: next(answers), cases, repeat=2).run(concurrency=1)
    assert AWKWARD[:20] in str(run.trials[0].output) and run.stability.flaky
    assert read(run.id) == run


def test_a_run_that_the_first_release_stored_is_read():
    shutil.copy(RELEASED_STORE, "store.db")
    with closing(Database("sqlite:///store.db")) as database:
        summary = read_summaries(database, "triage", 10)[-1]
        run = read_run(database, summary["id"])
    assert [trial.output["team"] for trial in run.trials] == ["cards", "transfers"]
    assert run.latency == pytest.approx(summary.pop("latency"), abs=1e-4)  # Its trials hold four digits.
    assert {name: run.to_json()[name] for name in summary} == summary
    assert run.prompt is None and "PASS" in render(run, "terminal")


def test_a_run_of_a_newer_format_is_refused():
    run = evaluated()
    with closing(Database(None)) as database, database.transaction() as connection:
        connection.execute(text("""UPDATE promptboard_runs SET body = json_set(body, '$.format', 3)"""))
    with pytest.raises(StoreError, match="newer promptboard"):
        read(run.id)


def test_a_trials_row_keeps_the_keys_that_the_first_release_reads():
    run = evaluated()
    with closing(Database(None)) as database:
        rows = trials_of(database, run.id)
    for trial, row in zip(run.trials, rows, strict=False):
        assert row.items() >= (trial.to_json() | {"latency": trial.latency}).items()
    assert len(rows) == len(run.trials) + len(run.variants)
