"""``promptboard import``. benchmarks/promptfoo_import.py also runs promptfoo on the suites here."""

import json
import shlex
from pathlib import Path

import pytest

from promptboard.importers.promptfoo.convert import convert
from promptboard.importers.promptfoo.findings import NotCarried
from promptboard.importers.promptfoo.nunjucks import render
from tests.support.node import needs_node
from tests.support.scripted_server import asked, completion

SUITES = Path(__file__).parent / "suites"
TEST = {"vars": {"topic": "tea"}, "assert": [{"type": "contains", "value": "{{topic}}"}]}


def write(**keys):
    config = {"prompts": ["On {{topic}}"], "providers": ["openai:demo"], "tests": [TEST]} | keys
    Path("config.json").write_text(json.dumps(config))
    return Path("config.json")


def converted(**keys):
    return convert(write(**keys), Path("out"))


def run(cli, config, folder="out"):
    imported = cli("import", str(config), folder, "--json")
    return imported, cli(*shlex.split(imported.json["command"])[1:], "--json")


def scores(done):
    return [each["scores"]["checks"] for each in sorted(done.json["trials"], key=lambda each: each["id"])]


def test_the_printed_command_runs_and_checks_the_reply_as_it_came(cli, server):
    server.script("tea\n")
    tests = [TEST, {**TEST, "assert": [{"type": "equals", "value": "tea"}]}]
    imported, done = run(cli, write(tests=tests, description="Drinks"), "my suite's")
    assert imported.returncode == 0 and imported.json["not_needed"] == ["description"]
    assert server.bodies[0]["messages"] == [{"role": "user", "content": "On tea"}]
    assert scores(done) == [1, 0] and done.returncode == 1


def test_a_test_that_lost_an_assertion_is_not_green(cli, server):
    server.script("tea")
    imported, done = run(cli, write(defaultTest={"assert": [{"type": "moderation"}]}))
    assert imported.returncode == done.returncode == 3
    assert imported.json["left_out"][0]["places"] == ["test 1"]
    assert "moderation" in Path("out/IMPORT.md").read_text()


def test_a_suite_with_no_assertions_runs_too(cli, server):
    imported, done = run(cli, write(tests=[{"vars": {"topic": "tea"}}]))
    assert imported.returncode == done.returncode == 0 and len(server.bodies) == 1


def test_nothing_is_overwritten(cli):
    Path("out").mkdir()
    Path("out/cases.yaml").write_text("mine")
    assert cli("import", str(write()), "out").returncode == 2
    assert [each.read_text() for each in Path("out").iterdir()] == ["mine"]


@pytest.mark.parametrize(
    "text", ["", "[1]", "a: [", "name: other", "tests: {$ref: '#/tests'}", "tests: &a [*a]"]
)
def test_a_file_that_is_no_config_is_an_error(cli, text):
    Path("c.yaml").write_text(text)
    assert cli("import", "c.yaml", "out", "--json").json["error"]["code"] == "BAD_USAGE"


def test_keys_are_never_written_and_another_server_gets_no_key_of_openai():
    config = {"apiKey": "sk-one-123456", "apiBaseUrl": "https://llm.example/v1"}
    suite = converted(
        providers=[{"id": "openai:chat:demo", "config": config}],
        env={"OTHER_API_KEY": "sk-two-123456"},
        prompts=["Use sk-two-123456 on {{topic}}"],
    )
    assert "123456" not in json.dumps([suite.files, suite.to_json()]) and not suite.whole
    assert "os.environ['KEY_FOR_LLM_EXAMPLE']" in suite.files["targets.py"]


def test_no_code_of_the_suite_is_run():
    Path("mine.py").write_text("open('ran', 'w')")
    checks = [{"type": "python", "value": value} for value in ("file://mine.py", "open('ran', 'w')")]
    assert converted(prompts=["file://mine.py:write"], tests=[{"assert": checks}]).whole
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"providers": ["exec:run.sh"]}, "no counterpart"),
        ({"providers": ["openai:embedding:demo"]}, "not a chat model"),
        ({"providers": [{"id": "openai:demo", "config": {"headers": {"a": "b"}}}]}, '"headers"'),
        ({"prompts": ["{{ env.HOME }}"]}, "environment variable"),
        ({"prompts": ["{{ topic | mine }}"]}, "mine"),
        ({"prompts": ["file://gone.txt"]}, "No file"),
        ({"prompts": ["{{ _conversation }}"]}, "independent"),
        ({"extensions": ["file://hook.js"]}, "no counterpart"),
        ({"tests": "https://example.com/t.csv"}, "not fetched"),
        ({"tests": [{"vars": {name: list("0123456789") for name in "abcde"}}]}, "10,000"),
        ({"tests": [{"options": {"storeOutputAs": "a"}}]}, "storeOutputAs"),
        ({"tests": [{"options": {"storeOutputAs": "topic"}}, {"vars": {}}]}, "earlier test's output"),
        ({"tests": [{"assert": "contains"}]}, "must be a list"),
        ({"tests": [{"assert": [{"type": "not-python", "value": "True"}]}]}, "ignores not-"),
        ({"tests": [{"assert": [{"type": "python", "value": "1 +"}]}]}, "syntax error"),
        ({"tests": [{"assert": [{"type": "python", "value": "context['test']"}]}]}, "context.test"),
        ({"tests": [{"assert": [{"type": "regex", "value": "(?i)a"}]}]}, "JavaScript"),
        ({"tests": [{"assert": [{"type": "is-json", "value": {"format": "date"}}]}]}, '"format"'),
        ({"tests": [{"assert": [{"type": "llm-rubric", "rubricPrompt": "Grade."}]}]}, "own grading prompt"),
    ],
)
def test_what_has_no_counterpart_is_listed(keys, reason):
    assert reason in " ".join(converted(**keys).log.left_out)


def test_models_that_differ_only_in_name_share_the_prompt_files():
    suite = converted(prompts=["A {{topic}}", "B {{topic}}"], providers=["openai:a", "openai:chat:b"])
    assert shlex.join(suite.command) == (
        "promptboard matrix out/prompts/prompt.md out/prompts/prompt_2.md --cases out/cases.yaml "
        "--all-outputs --model openai:a --model openai:b --gate checks=1"
    )


def test_a_variable_never_switches_on_a_metric_and_affixes_are_sent(cli, server):
    tests = [
        {**TEST, "vars": {"topic": "007", "expected": 1.0, "id": True}, "options": {"prefix": "Hi. "}},
        TEST,
    ]
    _, done = run(cli, write(prompts=["{{topic}} {{expected}} {{id}}"], tests=tests))
    assert sorted(map(asked, server.bodies)) == ["Hi. 007 1 true", "tea  "]
    assert list(done.json["metrics"]) == ["checks"]


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ list }} {{ object }} {{ yes }} {{ gone.deeper }}", "1,2 [object Object] true "),
        ("{% if empty %}true{% endif %} {{ list.length }}\n", "true 2\n"),
        ("{% for k, v in object %}{{ k }}={{ v }}{% endfor %}{# c #}", "items=小"),
        ("{{ object | dump }} {{ '1' == 1 }} {{ 'a' + 1 }}", '{"items":"小"} true a1'),
    ],
)
def test_templates_follow_javascript(template, text):
    assert render(template, {"list": [1.0, 2], "object": {"items": "小"}, "yes": True, "empty": []}) == text


def test_a_template_can_call_nothing():
    with pytest.raises(NotCarried):
        render("{{ text.upper() }}", {"text": "a"})


@needs_node
def test_tool_calls_are_checked_and_not_run(cli, server):
    def answer(body):
        arguments = json.dumps({"city": "Oslo"} if "Oslo" in asked(body) else {})
        call = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": arguments}}
        return completion(None, "tool_calls", tool_calls=[call])

    server.answer = answer
    _, done = run(cli, SUITES / "tools/promptfooconfig.yaml")
    assert scores(done) == [1, 0]


@needs_node
@pytest.mark.parametrize(("name", "cases"), [("assertions", 176), ("features", 6)])
def test_the_benchmarks_own_suites_import_whole(name, cases):
    suite = convert(SUITES / name / "promptfooconfig.yaml", Path("out"))
    assert (suite.log.left_out, suite.cases) == ({}, cases)
