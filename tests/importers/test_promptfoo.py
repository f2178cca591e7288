"""``promptboard import``. benchmarks/promptfoo_import.py also runs promptfoo on the suites here."""

import json
import shlex
import sys
from io import StringIO
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from promptboard.importers.promptfoo.convert import convert
from promptboard.importers.promptfoo.copied import sdks
from promptboard.importers.promptfoo.findings import NotCarried
from promptboard.importers.promptfoo.nunjucks import render
from tests.support.node import needs_node
from tests.support.scripted_server import asked, completion

SUITES = Path(__file__).parent / "suites"
TEST = {"vars": {"topic": "tea"}, "assert": [{"type": "contains", "value": "{{topic}}"}]}
COMPUTED = {"options": {"transformVars": "({topic: 'jam'})"}}
COST = {"type": "cost", "threshold": 1}
READS_PROMPT = {"type": "python", "value": "context['prompt'] != ''"}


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
    assert "_key_in('KEY_FOR_LLM_EXAMPLE')" in suite.files["targets.py"]


def test_no_code_of_the_suite_is_run():
    Path("mine.py").write_text("open('ran', 'w')")
    checks = [{"type": "python", "value": value} for value in ("file://mine.py", "open('ran', 'w')")]
    assert converted(prompts=["file://mine.py:write"], tests=[{"assert": checks}]).whole
    tests = [{"vars": {"topic": "file://mine.py"}}, {"options": {"transformVars": "file://mine.py"}}]
    assert converted(tests=tests).whole
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"providers": ["exec:run.sh"]}, "no counterpart"),
        ({"providers": ["openai:embedding:demo"]}, "not a chat model"),
        ({"providers": [{"id": "openai:demo", "config": {"headers": {"a": "b"}}}]}, '"headers"'),
        ({"tests": [{"assert": [{"type": "equals", "value": "{{ env.HOME }}"}]}]}, "environment variable"),
        ({"providers": ["bedrock:meta.demo"]}, "Claude and Nova"),
        ({"providers": ["replicate:image:a/b"]}, "no counterpart"),
        ({"providers": ["replicate:a/b"], "tests": [{"assert": [COST]}]}, "cost of a call"),
        ({"providers": ["replicate:a/b"], "tests": [{"assert": [READS_PROMPT]}]}, "context.prompt"),
        ({"tests": [TEST | COMPUTED]}, "only for the prompt"),
        ({"tests": [{"assert": [{"type": "python", "value": "context['vars']"}]} | COMPUTED]}, "only for"),
        ({"tests": [{"vars": {"topic": ["a", "b"]}} | COMPUTED]}, "list of texts"),
        ({"tests": [{"assert": [{"type": "classifier", "value": "kind"}]}]}, "text-classification"),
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
        "--gate-all --model openai:a --model openai:b --gate checks=1"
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
@pytest.mark.parametrize(
    ("name", "cases"), [("assertions", 176), ("features", 6), ("services", 2), ("sql", 5), ("computed", 2)]
)
def test_the_benchmarks_own_suites_import_whole(name, cases):
    suite = convert(SUITES / name / "promptfooconfig.yaml", Path("out"))
    assert (suite.log.left_out, suite.cases) == ({}, cases)


def test_g_eval_shows_the_judge_the_prompt_and_takes_the_mean_of_its_criteria(cli, server):
    def answer(body):
        meets = "partly" if "Brevity" in json.dumps(body) else "yes"
        return completion(json.dumps({"reason": "So.", "meets": meets}))

    server.answer = answer
    tests = [TEST | {"assert": [{"type": "g-eval", "value": e}]} for e in (["Brevity", "Wit"], "Brevity")]
    _, done = run(cli, write(tests=tests))
    assert scores(done) == [1, 0] and all("On tea" in json.dumps(each) for each in server.bodies)


def test_an_embedding_model_keeps_its_address_and_not_its_key():
    provider = {"id": "azure:embeddings:mine", "config": {"apiHost": "a.example", "apiKey": "sk-one-123456"}}
    suite = converted(tests=[{"assert": [{"type": "similar", "value": "tea", "provider": provider}]}])
    assert suite.whole and "model: embedders.py:embedder_1" in suite.files["cases.yaml"]
    assert "https://a.example/openai/v1" in suite.files["embedders.py"] and "123456" not in str(suite.files)


def test_adalines_settings_go_to_the_provider_behind_it():
    suite = converted(providers=[{"id": "adaline:openai:chat:demo", "config": {"maxTokens": 7}}])
    assert (
        suite.whole and "openai:demo" in suite.command and "max_tokens: 7" in suite.files["prompts/prompt.md"]
    )


@needs_node
def test_variables_are_computed_when_the_suite_runs(cli, server):
    # A double of the package, which prints the template and the variables.
    Path("node_modules/nunjucks").mkdir(parents=True)
    Path("node_modules/nunjucks/index.js").write_text(
        "exports.Environment = class { addGlobal() { return this; }"
        " renderString(text, vars) { return text + JSON.stringify(vars); } };"
    )
    Path("mine.py").write_text("def get_var(name, prompt, given):\n    return {'output': given['topic'] * 2}")
    run(cli, write(tests=[{"vars": {"topic": "tea", "more": "file://mine.py"}}, COMPUTED]))
    assert sorted(map(asked, server.bodies)) == [
        'On {{topic}}{"topic":"jam"}',
        'On {{topic}}{"topic":"tea","more":"teatea"}',
    ]


def test_nova_gives_its_tool_calls_as_json(monkeypatch):
    reply = {"output": {"message": {"content": [{"text": "Hm."}, {"toolUse": {"input": {"a": 1}}}]}}}
    client = Mock(**{"invoke_model.return_value": {"body": StringIO(json.dumps(reply))}})
    monkeypatch.setattr(sdks, "_bedrock", lambda region, profile: client)
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    assert sdks.ask_bedrock_nova(messages, model="demo", settings={"region": "a"}) == '{"input":{"a":1}}'
    assert json.loads(client.invoke_model.call_args.kwargs["body"]) == {
        "system": [{"text": "Be brief."}],
        "messages": [{"role": "user", "content": [{"text": "Hi"}]}],
        "inferenceConfig": {"max_new_tokens": 1024, "temperature": 0},
    }


def test_a_failed_prediction_is_an_error_and_not_an_output(monkeypatch):
    client = Mock(
        **{"predictions.create.return_value": Mock(status="failed", error="Too long", output=["a"])}
    )
    monkeypatch.setitem(sys.modules, "replicate", SimpleNamespace(Client=lambda api_token: client))
    monkeypatch.setenv("REPLICATE_API_TOKEN", "scripted")
    with pytest.raises(RuntimeError, match="Too long"):
        sdks.ask_replicate([{"role": "user", "content": "Hi"}], model="a/b", settings={})


@needs_node
def test_a_providers_transform_is_kept_and_every_cell_must_pass(cli, server):
    server.answer = lambda body: completion("<think>tea?</think>jam")
    providers = [{"id": "openai:a", "transform": "output.split('</think>').pop()"}, "openai:b"]
    _, done = run(cli, write(providers=providers))
    assert [each["metrics"]["checks"]["value"] for each in done.json["cells"]] == [0, 1]
    assert done.returncode == 1 and "takes the column" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("test", "code"),
    [
        (TEST | {"providerOutput": "a"}, 3),
        ("file://gone.yaml", 3),
        (TEST | {"options": {"runSerially": True}}, 0),
    ],
)
@pytest.mark.parametrize("providers", [["openai:a"], ["openai:a", "openai:b"]])
def test_a_suite_that_lost_a_test_does_not_pass(cli, server, test, code, providers):
    server.answer = lambda body: completion("tea")
    imported, done = run(cli, write(tests=[TEST, test], providers=providers))
    assert imported.returncode == done.returncode == code


@needs_node
def test_a_transform_can_fail_a_test_with_no_assertions(cli, server):
    server.answer = lambda body: completion("tea")
    tests = [{"options": {"transform": each}} for each in ("output", "JSON.parse(output)")]
    assert scores(run(cli, write(tests=tests))[1]) == [1, 0]


KEY = "sk-Example1234567890"


@pytest.mark.parametrize("config", [{"apiKeyEnvar": KEY}, {"apiBaseUrl": f"https://a.example/{KEY}/v1"}, {}])
def test_a_key_in_an_address_or_a_tests_file_is_not_written(config):
    check = {"type": "python", "value": "True", "config": {"apiKey": "other-Example"}}
    Path("t.yaml").write_text(json.dumps([{"assert": [check]}]))
    suite = converted(providers=[{"id": "openai:a", "config": config}], tests="file://t.yaml")
    assert "Example" not in json.dumps([suite.files, suite.to_json()]) and not suite.whole


def test_targets_load_without_their_key(cli, server):
    cli("import", str(write(providers=[{"id": "openai:a", "config": {"apiKeyEnvar": "MY_KEY"}}])), "out")
    done = cli("eval", "out/targets.py:prompt_a", "out/cases.yaml", "--dry-run")
    assert done.returncode == 0 and "MY_KEY is not set" in done.stderr


@pytest.mark.parametrize("doubled", ["a + a", "[a, a]", "a | replace('x', a)"])
def test_a_template_that_grows_without_end_is_refused(doubled):
    with pytest.raises(NotCarried, match="10,000,000"):
        render("{% set a = text %}" + f"{{% set a = {doubled} %}}" * 40 + "{{ a }}", {"text": "x" * 1000})


def test_a_prompt_that_only_looks_like_json_gets_a_note():
    assert "is not JSON" in " ".join(converted(prompts=["[INST] {{topic}} [/INST]"]).log.notes)


def test_a_misspelled_schema_is_left_out_and_a_pattern_keeps_its_slashes():
    checks = [{"type": "is-json", "value": {"requried": ["a"]}}, {"type": "regex", "value": "/a/i"}]
    suite = converted(tests=[{"assert": checks}])
    assert "requried" in " ".join(suite.log.left_out) and "(?:/a/i)" in suite.files["cases.yaml"]
