import importlib.util
import itertools
import random
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.core.messages import Usage
from promptboard.monitoring.themes import themes
from promptboard.reports.formats import as_text, subject_of
from promptboard.store.database import Database
from promptboard.store.events import save_event, save_version
from promptboard.store.feedback import Rating, save_rating
from promptboard.store.traces import save_traces
from promptboard.testing import ScriptedModel
from promptboard.tracing import Span
from promptboard.tracing.rows import to_row

DAY = 86_400
STORE = "sqlite:///health.db"
both_stores = pytest.mark.parametrize("app", ["sqlite", "postgres"], indirect=True)


class App:
    """Writes the traces of the prompt "triage"."""

    def __init__(self, url, database):
        self.url, self.database = url, database
        self.random, self.ids, self.clock = random.Random(1), itertools.count(), time.time() - 60

    def calls(self, count, *, over=1.0, share=1.0, slower=1, tokens=None, **faults):
        """They follow the last ones, and ``share`` of them have the faults."""
        spans = []
        for at in range(count):
            self.clock += over / count
            span = Span(f"t{next(self.ids)}", "triage", None, "f", self.clock, {}, {})
            span.latency = slower * self.random.lognormvariate(0, 0.6)
            span.usage = Usage(tokens or int(self.random.lognormvariate(6, 0.8)), 10)
            for name, value in faults.items() if int((at + 1) * share) > int(at * share) else ():
                setattr(span, name, value)
            spans.append(span)
        save_traces(self.database, [to_row(span) for span in spans])
        return [span.id for span in spans]

    def version(self, has_fallback):
        body = {"version": None, "sections": [], "settings": {}, "has_fallback": has_fallback}
        save_version(self.database, "triage", str(has_fallback), time.time(), body)

    def audit(self, verdict, *failed):
        save_event(self.database, "triage", "audit", {"verdict": verdict, "failed_gates": failed})

    def health(self, **options):
        return pb.monitoring.health(store=self.url, **options).prompts["triage"]


@pytest.fixture
def app(request):
    url = request.getfixturevalue("postgres_url") if getattr(request, "param", "") == "postgres" else STORE
    with closing(Database(url)) as database:
        yield App(url, database)


def flagged(found):
    return {signal.name for signal in found.signals if signal.status in ("yellow", "red")}


@pytest.mark.parametrize(
    ("count", "status"), [(10, "unknown"), (49, "unknown"), (50, "green"), (500, "green")]
)
def test_it_takes_enough_calls_to_be_green(app, count, status):
    app.calls(count)
    assert app.health().status == status


@pytest.mark.parametrize(
    ("faults", "status", "signals"),
    [
        ({"error": "SYSTEM_BUSY", "share": 0.1}, "red", {"errors"}),
        ({"error": "SYSTEM_BUSY", "share": 0.01}, "green", set()),
        ({"error": "INVALID_OUTPUT", "share": 0.2}, "red", {"errors", "format"}),
        ({"reasks": 1, "share": 0.2}, "yellow", {"format"}),
        ({"degraded": "fallback", "share": 0.2}, "red", {"degraded"}),
        ({"degraded": "model"}, "yellow", {"retries"}),
        ({"slower": 2}, "yellow", {"latency"}),
        ({"slower": 5}, "red", {"latency"}),
        ({"slower": 0.2}, "green", set()),
        ({"tokens": 3000}, "yellow", {"tokens"}),
        ({"error": "CancelledError"}, "green", set()),
        ({"degraded": "frozen", "error": "SYSTEM_BUSY"}, "green", set()),
    ],
)
def test_a_change_within_one_minute_is_named(app, faults, status, signals):
    app.calls(500)
    app.calls(200, **faults)
    found = app.health()
    assert (found.status, flagged(found)) == (status, signals)


@both_stores
@pytest.mark.parametrize("days", [0, 9])
def test_a_long_incident_does_not_become_the_baseline(app, days):
    app.clock -= days * DAY
    app.calls(400)
    app.calls(3000, over=days * DAY + 1, slower=2, error="SYSTEM_BUSY", share=0.1)
    assert flagged(app.health()) == {"errors", "latency"}


@pytest.mark.parametrize("count", [25, 1000])
@pytest.mark.parametrize("faults", [{"error": "SYSTEM_BUSY"}, {"degraded": "fallback"}])
def test_a_prompt_that_never_worked_is_red(app, count, faults):
    app.calls(count, **faults)
    assert app.health().status == "red"


def test_an_outage_that_is_over_fades_to_green(app):
    app.calls(500)
    statuses = []
    for count, faults in [(60, {"error": "SYSTEM_BUSY"}), (40, {}), (200, {})]:
        app.calls(count, **faults)
        statuses.append(app.health().status)
    assert statuses == ["red", "yellow", "green"]


def test_a_busy_prompts_outage_last_night_is_told_in_the_morning(app):
    app.clock -= 2 * DAY
    app.calls(2000, over=1.5 * DAY)
    app.calls(400, over=DAY / 4, error="SYSTEM_BUSY")
    app.calls(1000, over=DAY / 4)
    found = app.health()
    assert found.status == "yellow"
    assert "last day" in found.reason


@pytest.mark.parametrize("days", [3, 90])
def test_a_silent_prompt_is_unknown(app, days):
    app.calls(500)
    found = app.health(now=time.time() + days * DAY)
    assert (found.status, found.reason) == (
        "unknown",
        f"It has gone silent: the last call was {days} days ago.",
    )


@both_stores
def test_a_few_large_calls_are_listed_but_not_coloured(app):
    app.calls(500)
    [largest] = app.calls(1, tokens=10**6)
    found = app.health()
    assert (found.status, found.spikes[0], len(found.spikes)) == ("green", largest, 10)


@both_stores
def test_complaints_colour_a_prompt_unless_a_freeze_answered(app):
    good, frozen, bad = app.calls(100), app.calls(40, degraded="frozen"), app.calls(40)

    def rate(ids, score, *comments):
        for id, comment in zip(ids, itertools.cycle(comments)):
            save_rating(app.database, Rating(id, time.time(), score, comment))
        return app.health()

    rate(good, 1, "Great")
    assert rate(frozen, 0, "A canned line").status == "green"
    found = rate(bad, 0, "Too slow", "way too slow", "退款金额不对", "退款金额算错了")
    assert (found.status, flagged(found)) == ("red", {"feedback"})
    assert {(theme.label.split(",")[0], theme.count) for theme in found.themes} == {
        ("too slow", 20),
        ("退款金额", 20),
    }


def test_the_last_audit_with_a_verdict_counts_even_with_no_traces(app):
    statuses = []
    for audit in [["drift"], ["steady", "accuracy"], ["inconclusive"], ["steady"]]:
        app.audit(*audit)
        statuses.append(app.health().status)
    assert statuses == ["yellow", "red", "red", "unknown"]


def test_weeks_of_audits_with_no_verdict_do_not_clear_a_failed_gate(app):
    app.audit("steady", "accuracy")
    for _ in range(30):
        app.audit("inconclusive")
    assert app.health().status == "red"


@both_stores
def test_the_policy_freezes_when_asked_and_only_for_what_came_after_a_release(app):
    app.version(has_fallback=True)
    app.calls(300)
    app.calls(200, error="SYSTEM_BUSY")
    app.audit("drift", "accuracy")
    assert app.health().frozen is None
    assert "failed" in app.health(freeze=True).frozen
    pb.monitoring.release("triage", store=app.url)
    assert app.health(freeze=True).frozen is None
    app.clock = time.time()
    app.calls(30, over=0.001, error="SYSTEM_BUSY")
    assert app.health(freeze=True, now=app.clock + 1).frozen.startswith("30 of the last 30")


@pytest.mark.parametrize(("fallback", "faults"), [(False, {"error": "SYSTEM_BUSY"}), (True, {"slower": 9})])
def test_the_policy_leaves_a_prompt_that_a_freeze_would_make_worse(app, fallback, faults):
    app.version(not fallback)
    app.version(fallback)
    app.calls(300)
    app.calls(200, **faults)
    health = pb.monitoring.health(store=STORE, freeze=True)
    assert (health.prompts["triage"].status, health.prompts["triage"].frozen) == ("red", None)
    assert health.actions["triage"].startswith("Not frozen")


def test_real_calls_turn_red_and_the_command_freezes_them(cli, monkeypatch):
    @pb.prompt(model=ScriptedModel(*["1"] * 60, "no number"), fallback=lambda text: 0)
    def count(text: str) -> int:
        """Count the words."""

    monkeypatch.setenv("PROMPTBOARD_STORE", STORE)
    pb.tracing.enable()
    try:
        for _ in range(90):
            with suppress(pb.PromptboardError):
                result = count.run("hello")
        assert result.id
        assert pb.tracing.flush(60)
    finally:
        pb.tracing.disable()
    done = cli("health", "--freeze", "--json")
    assert (done.returncode, done.json["prompts"]["count"]["status"]) == (1, "red")
    assert "promptboard release count" in done.stderr


def test_with_no_traces_the_command_says_how_to_switch_them_on(cli):
    done = cli("health")
    assert done.returncode == 3
    assert "PROMPTBOARD_STORE" in done.stdout


def test_a_misspelt_name_lists_the_prompts(app):
    app.calls(1)
    with pytest.raises(pb.PromptboardError, match="triage"):
        pb.monitoring.health("traige", store=STORE)


def test_the_briefing_asks_for_a_spot_check_and_keeps_comments_as_text(app):
    app.calls(300)
    for id in app.calls(200, slower=2)[:2]:
        pb.monitoring.feedback(id, False, "[red]太慢了\x1b[2J", store=STORE)
    health = pb.monitoring.health(store=STORE)
    subject, text = subject_of(health), as_text(health, 100)
    assert subject == "Prompt health: 1 yellow"
    assert "spot check" in text
    assert "[red]太慢了\\x1b[2J" in text


def test_themes_group_by_subject_and_leave_out_loners():
    comments = [
        "The answer was rude",
        "so RUDE",
        "The answer has wrong prices",
        "wrong price!",
        "Wrong price.",
    ]
    comments += ["回答的态度很差", "客服态度不好", "回答太慢了", "响应太慢", "👎", "👎", "", " ", "purple"]
    found = {theme.label: theme.count for theme in themes(comments)}
    assert found == {"wrong price": 3, "rude": 2, "态度": 2, "太慢": 2, "👎": 2}
    assert themes([]) == []


@pytest.mark.parametrize(("per_day", "trials"), [(30, 20), (1_000_000, 10)])
def test_simulated_prompts_are_rarely_misjudged(per_day, trials):
    spec = importlib.util.spec_from_file_location(
        "world", Path(__file__).parents[2] / "benchmarks/monitoring.py"
    )
    spec.loader.exec_module(simulation := importlib.util.module_from_spec(spec))
    healthy = simulation.shares(simulation.World(per_day), 2 * trials)
    assert healthy["red"] <= 0.01
    assert healthy["green"] >= 0.95
    for incident in ({"slower": 2}, {"failing": 0.091}):
        found = simulation.shares(simulation.World(per_day, lasted=200, **incident), trials)
        assert found["yellow"] + found["red"] >= 0.95
