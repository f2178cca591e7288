"""Small checks in a sheet's columns."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import promptboard as pb
from promptboard.errors import CasesError, ConfigError
from promptboard.evals.metrics.checks import models, rules, workers
from tests.support.node import needs_node


def echo(text: str) -> str:
    return text


def trial(text, checks, **columns):
    return pb.Suite(echo, [{"text": text, "checks": checks, **columns}]).run().trials[0]


def scores(check, *texts):
    run = pb.Suite(echo, [{"text": each, "checks": [check]} for each in texts]).run()
    return [each.scores["checks"] for each in run.trials]


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ({"contains": "Paris"}, "In Paris.", "in paris"),
        ({"icontains": "Paris"}, "in PARIS", "Rome"),
        ({"not_contains": 42}, "41", "142"),
        ({"contains_all": "a|b"}, "b a", "a"),
        ({"not_icontains_any": ["A", "B"]}, "c", "b"),
        ({"starts_with": "是"}, "是的", "不是"),
        ({"equals": "007"}, "007", "7"),
        ({"regex": r"(?i)^a\d$"}, "A1", "A12"),
        ({"js_regex": r"(?<=a)..$"}, "a😀", "ab"),
        ({"json": True}, "[1]", "NaN"),
        ({"not_json": True}, "{'a': 1}", "1"),
        ({"json": {"required": ["a"]}}, '{"a": 1}', "{}"),
        ({"contains_json": {"required": ["a"]}}, 'See {x} {"b": 1} {"a": 1}', '{"b": {"a": 1}}'),
        ({"equals_json": {"a": 1, "b": 2}}, '{"b": 2, "a": 1.0}', '{"a": true, "b": 2}'),
        ({"group": [{"contains": "a", "weight": 3}, {"contains": "b"}], "threshold": 0.75}, "a", "b"),
    ],
)
def test_a_check_passes_the_right_output_and_fails_the_wrong_one(check, right, wrong):
    assert scores(check, right, wrong) == [1, 0]


def test_columns_of_a_sheet_are_gated_and_the_note_names_each_failure(cli):
    Path("app.py").write_text("def echo(text: str):\n    return text\n")
    Path("c.csv").write_text(
        "text,checks.contains,Checks.Not Contains,checks.json\na|b,a|b,,\nsorry,x,sorry,yes\n"
    )
    done = cli("eval", "app.py:echo", "c.csv", "--gate", "checks=1", "--json")
    assert done.returncode == 1 and done.json["metrics"]["checks"]["value"] == 0.5
    note = done.json["trials"][0]["notes"]["checks"]
    assert note.startswith("contains x: no match; not_contains sorry: it matches; json: it is not JSON")


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"contain": "a"}, 'no check "contain"'),
        ({"contains": "a", "equals": "b"}, "in one check"),
        ({"contains": ["a"]}, "contains_all"),
        ({"contains": ""}, "empty"),
        ({"contains": "a", "threshold": 1}, 'takes no "threshold"'),
        ({"contains": "a", "weight": -1}, "0 or more"),
        ({"regex": "(?<=a)b"}, "RE2"),
        ({"js_regex": "("}, "not valid in JavaScript"),
        ({"json": "no"}, "not_"),
        ({"python": "len(output) > 3"}, "does not name a function"),
        ({"python": "gone.py:check"}, "no file"),
        ({"not_python": "gone.py:check"}, "no form with not_"),
    ],
)
def test_a_bad_cell_is_an_error_that_names_its_case(check, message):
    with pytest.raises(CasesError, match=f"case 1, checks: .*{message}"):
        trial("a", [check])


def test_a_column_that_is_someone_elses_stays_theirs():
    def by_name(output, checks):
        return True

    def by_case(output, case):
        return bool(case.columns["checks"])

    def takes_it(checks: str) -> str:
        return "a"

    row = {"text": "a", "checks": "[1]", "expected": "a"}
    for target, metrics, cases in [
        (echo, [by_name], [row]),
        (echo, [by_case], [row]),
        (takes_it, [], [row]),
        (echo, [], [row | {"checks": "looked at by Ann"}]),
    ]:
        assert "checks" not in pb.Suite(target, cases, metrics=metrics).run().metrics


def test_shared_checks_are_added_to_those_of_each_case():
    rows = [{"text": "a"}, {"text": "a", "checks.equals": "b"}, {"text": "b"}]
    run = pb.Suite(echo, rows, metrics=[pb.metrics.checks([{"contains": "a"}])]).run()
    assert [each.scores["checks"] for each in run.trials] == [1, 0, 0]


def test_what_was_left_out_never_passes_and_never_hides_a_failure():
    left_out = {"left_out": "moderation"}
    assert scores({"group": [left_out, {"contains": "a"}]}, "a", "b") == [None, 0]
    assert scores({"group": [left_out, {"contains": "a"}], "threshold": 0.9}, "a") == [None]
    assert scores({"max_cost": 1}, "a") == [None]


def test_a_name_gets_a_score_even_with_no_weight():
    checks = [{"contains": each, "name": "Has it", "weight": 0} for each in "ab"]
    assert trial("a", checks).scores == {"checks": 1, "checks_has_it": 0.5}


def test_a_function_gets_the_case_and_fails_by_raising():
    Path("mine.py").write_text(
        "def short(output, context):\n    print(output)\n"
        "    return len(output) <= context['vars']['limit'], 'too long'\n"
        "def number(output):\n    return int(output)\n"
    )
    assert trial("abc", [{"python": "mine.py:short"}], limit=2).notes["checks"].endswith("too long")
    assert scores({"python": "mine.py:number", "threshold": 5}, "5", "4", "x") == [1, 0, 0]
    with pytest.raises(ConfigError, match=r"mine\.py:gone can't be loaded"):
        trial("a", [{"python": "mine.py:gone"}])


def test_a_pattern_that_backtracks_is_stopped_and_the_next_case_is_scored(monkeypatch):
    monkeypatch.setattr(workers, "PATTERN_SECONDS", 1.0)
    assert scores({"js_regex": "^(a+)+$"}, "a" * 60 + "b", "aa") == [None, 1]


@needs_node
def test_javascript_transforms_and_checks():
    Path("mine.mjs").write_text(
        "export const city = (o) => JSON.parse(o).city;\nexport default async (o) => o.length;"
    )
    check = {"javascript": "mine.mjs", "threshold": 5, "transform": "mine.mjs:city"}
    assert scores(check, '{"city": "Paris"}', '{"city": "Rome"}', "Paris") == [1, 0, 0]


def test_missing_node_is_an_error_before_any_call(server, monkeypatch, cli):
    monkeypatch.setenv("PATH", "")
    Path("mine.js").write_text("")
    Path("p.md").write_text("Answer.")
    Path("c.csv").write_text("input,checks.javascript\nHi,mine.js\n")
    done = cli("eval", "p.md", "c.csv", "--model", "openai:demo")
    assert done.returncode == 2 and "Install Node.js" in done.stderr and not server.bodies


def test_the_judge_rules_on_a_rubric(server):
    server.script(json.dumps({"reason": "Curt.", "meets": "partly"}))
    run = pb.Suite(echo, [{"text": "No.", "checks.rubric": "Is it polite?"}], judge="openai:demo").run()
    assert run.trials[0].scores == {"checks": 0} and "Curt." in run.trials[0].notes["checks"]


def test_the_lock_goes_stale_when_a_functions_file_changes(server, cli):
    Path("data").mkdir()
    Path("data/mine.py").write_text("def fine(output):\n    return True\n")
    Path("data/c.csv").write_text("input,checks.python\nHi,mine.py:fine\n")
    Path("p.md").write_text("Answer.")
    command = ("eval", "p.md", "data/c.csv", "--model", "openai:demo", "--gate", "checks=1")
    assert cli(*command, "--lock").returncode == 0 and cli("check").returncode == 0
    Path("data/mine.py").write_text("def fine(output):\n    return False\n")
    assert cli("check").returncode == 1 and cli(*command).returncode == 1


def test_a_plain_check_is_a_metric_for_every_case_and_has_a_gate(server, cli):
    server.script("See p.md")
    Path("c.csv").write_text("input,regex\nHi,x\n")
    Path("p.md").write_text("Answer.")
    command = ("eval", "p.md", "c.csv", "--model", "openai:demo", "--metric", "contains=p.md")
    done = cli(*command, "--gate", "contains=1", "--lock")
    assert done.returncode == 0 and "checks.regex" in done.stdout + done.stderr
    assert cli("check").returncode == 0
    done = cli(
        *command, "--metric", "json", "--metric", 'checks=[{"regex": "S"}]', "--gate", "json=1", "--json"
    )
    values = {name: each["value"] for name, each in done.json["metrics"].items()}
    assert done.returncode == 1 and values == {"checks": 0, "checks_contains": 1, "checks_json": 0}


def test_finding_a_suites_metrics_does_not_import_the_checks():
    code = "import sys, promptboard.evals.metrics.builtin; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "metrics.checks" not in loaded and "metrics.similarity" not in loaded


def test_a_classifier_rules_only_on_what_it_read_and_on_its_own_labels(monkeypatch):
    class Classifier:
        labels = ("kind", "rude")

        def probabilities(self, text):
            return {"Thanks": {"kind": 0.9}, "Go": {"kind": 0.6}}.get(text)

    monkeypatch.setattr(models, "load_once", lambda kind, name: Classifier())
    check = {"model": "mine", "threshold": 0.8}
    assert scores(check | {"classifier": "kind"}, "Thanks", "Go", "Long") == [1, 0, None]
    assert scores(check | {"not_classifier": "kind"}, "Thanks", "Go", "Long") == [0, 1, None]
    with pytest.raises(ConfigError, match="kind, rude"):
        scores(check | {"not_classifier": "knid"}, "Go")


@pytest.mark.parametrize(("source", "reason"), [("model = 1", "not a pb.Model"), ("", "can't be loaded")])
def test_a_model_in_a_file_is_loaded_before_any_call(source, reason):
    Path("mine.py").write_text(source)
    with pytest.raises(ConfigError, match=reason):
        scores({"similar": "a", "model": "mine.py:model"}, "b")


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("checks.not_contains_any", "sorry, cannot", "does not separate"),
        ("checks.not_regex", "/sorry/i", "without slashes"),
        ("checks", "not_contains: b", "takes JSON"),
        ("checks.json", '{"items": {"requried": ["a"]}}', "requried"),
    ],
)
def test_a_cell_that_would_check_something_else_is_refused(column, cell, cause):
    with pytest.raises(CasesError, match=cause):
        pb.Suite(echo, [{"text": "sorry", column: cell}]).run()


@pytest.mark.parametrize(
    ("result", "score"),
    [
        ("[True, False]", 0),
        ("[True, 'a']", 0),
        ("True, False", 0),
        ("True, 'a'", 1),
        ("not context.get('test')", None),
    ],
)
def test_only_a_tuple_holds_a_reason_and_missing_context_gives_no_score(result, score):
    Path("mine.py").write_text(f"def check(output, context):\n    return {result}")
    assert trial("a", [{"python": "mine.py:check"}]).scores.get("checks") == score


@needs_node
def test_what_javascript_writes_is_no_verdict_and_missing_context_gives_no_score():
    Path("mine.cjs").write_text(
        "exports.loud = (output) => {"
        "require('fs').writeSync(1, '{\"value\": true}\\n{'); return output == 'a' };"
        "exports.reads = (output, { providerResponse: response }) => !response;"
    )
    assert scores({"javascript": "mine.cjs:loud"}, "b", "a", "c") == [0, 1, 0]
    assert trial("a", [{"javascript": "mine.cjs:reads"}]).scores.get("checks") is None


def test_many_broken_objects_are_searched_quickly():
    started = time.process_time()
    assert not list(rules.json_objects('{"a" ' * 200_000)) and time.process_time() - started < 5


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no process groups.")
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_a_worker_and_its_children_end_with_the_run(ending):
    Path("mine.py").write_text(
        "import os\ndef echo(text: str):\n    return text\n"
        "def slow(output):\n    os.system('echo started; sleep 40')"
    )
    Path("c.csv").write_text("text,checks.python\na,mine.py:slow\n")
    command = [sys.executable, "-m", "promptboard", "eval", "mine.py:echo", "c.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as parent:
        assert any(b"started" in line for line in parent.stderr)
        parent.send_signal(ending)
        # The pipe closes only when every process that holds it has ended.
        parent.communicate(timeout=15)
