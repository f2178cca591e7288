"""The prompt files of Prompty, Dotprompt and GitHub Models."""

import pytest

from promptboard.errors import DefinitionError, PromptboardWarning
from promptboard.runtime.prompt import models_of
from tests.prompts.test_files import load, sent

PROMPTY = """\
---
name: help
authors: [Ann]
model:
  id: small
  provider: openai
  options: {temperature: 0.5, maxOutputTokens: 20, topP: 0.9}
inputs:
  - {name: shop, kind: string, default: Acme}
---
You work for {{shop}}.{# not sent #}

# user:
{{question}}
"""


def test_prompty_gives_its_messages_model_and_defaults():
    prompt = load(PROMPTY, "p.prompty")
    assert sent(prompt, question="Hi") == [("system", "You work for Acme."), ("user", "Hi")]
    assert prompt.render(question="Hi").settings == {"temperature": 0.5, "max_tokens": 20, "top_p": 0.9}
    assert (prompt.name, models_of(prompt)[0].name) == ("help", "openai:small")
    assert sent(prompt.edit({"task": "For {{ shop }}."}), question="Hi")[0] == ("system", "For Acme.")
    assert load(PROMPTY.replace("Acme", "Other"), "p.prompty").fingerprint != prompt.fingerprint


def test_a_model_at_a_files_own_address_is_not_used():
    text = (
        "---\nmodel:\n  api: chat\n  configuration:\n    type: openai\n    name: small\n"
        "    base_url: http://example.invalid\n    api_key: ${env:KEY}\n  parameters: {max_tokens: 9}\n"
        "---\nuser:\nHi"
    )
    with pytest.warns(PromptboardWarning, match="can't set an address"):
        prompt = load(text, "p.prompty")
    assert models_of(prompt) == () and prompt.render().settings == {"max_tokens": 9}


def test_dotprompt_gives_its_messages_model_and_defaults():
    prompt = load(
        "# A licence\n---\nmodel: googleai/flash\nconfig: {maxOutputTokens: 9}\ninput:\n"
        "  schema:\n    shop: string\n    note?: string\n  default: {shop: Acme}\n---\n"
        '{{role "system"}}For {{shop}}.{{note}}\n{{role "model"}}Yes?{{role "user"}}{{{q}}}\n',
        "p.prompt",
    )
    assert sent(prompt, q="<a>") == [("system", "For Acme.\n"), ("assistant", "Yes?"), ("user", "<a>")]
    assert models_of(prompt)[0].name == "gemini:flash"


@pytest.mark.parametrize(
    ("template", "arguments", "text"),
    [
        ("a{{#if x}} {{x}}{{/if}}\nb", {}, "a\nb"),
        ("a\n  {{#if x}}\ny\n  {{else}}\nn\n{{/if}}\n\nb", {"x": 1}, "a\ny\n\nb"),
        ("a\n  {{#unless x}}n{{/unless}}\nb", {"x": 1}, "a\n  \nb"),
        ("{{#each x}}\n{{@index}} {{name}}\n{{/each}}\n.", {"x": [{"name": "a"}]}, "0 a\n."),
        ("{{#each x}}{{#each this}}{{this}},{{/each}};{{/each}}", {"x": [[1, 2], [3]]}, "1,2,;3,;"),
        ("{{! a }}\n{% b {{~x~}} c{{!-- }} --}}", {"x": "-"}, "{% b-c"),
        ("{{#if x.y}}y{{else}}n{{/if}}", {"x": {}}, "n"),
    ],
)
def test_handlebars_is_filled_in_as_dotprompt_does(template, arguments, text):
    assert sent(load(f"---\nname: a\n---\n{template}", "p.prompt"), **arguments) == [("user", text)]


def test_a_plain_text_named_prompt_stays_plain():
    assert sent(load("Sort it.", "p.prompt"), "x") == [("system", "Sort it."), ("user", "x")]


def test_github_models_replaces_only_its_variables():
    prompt = load(
        "model: openai/small\nmodelParameters: {maxTokens: 9}\nresponseFormat: json_object\n"
        "messages:\n- role: user\n  content: '{% {{\"a\": 1}} {{{input}}}'\ntestData: [{input: a}]\n",
        "sort.prompt.yml",
    )
    assert (prompt.name, sent(prompt, "x")) == ("sort", [("user", '{% {{"a": 1}} {x}')])
    assert prompt.render("x").settings == {"max_tokens": 9, "response_format": {"type": "json_object"}}


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("p.prompty", "---\ntemplate: {format: {kind: mustache}}\n---\nHi", "Prompty.*mustache"),
        ("p.prompty", "---\nmodel: {api: completion}\n---\nHi", "Prompty.*completion"),
        ("p.prompty", "---\ntools: [{name: a}]\n---\nHi", "Prompty.*tools"),
        ("p.prompty", "---\noutputs: [{name: a}]\n---\nHi", 'Prompty.*"outputs"'),
        ("p.prompty", "---\ninputs: {a: {kind: image}}\n---\nHi", "Prompty.*image"),
        ("p.prompty", "---\ninputs: {a: {default: '${env:A}'}}\n---\n{{a}}", "Prompty.*not looked up"),
        ("p.prompty", "{% for m in x %}\n{{m.role}}:\n{{m.content}}\n{% endfor %}", "Prompty.*a role comes"),
        ("p.prompty", 'user[name="Ann"]:\nHi', "Prompty.*attributes"),
        ("p.prompty", "---\nname: a\nHi", "Prompty.*no end"),
        ("p.prompt", "---\nname: a\n---\n{{json a}}", r"Dotprompt.*\{\{json a\}\}"),
        ("p.prompt", "---\nname: a\n---\n{{history}}", "Dotprompt.*history"),
        ("p.prompt", "{{>header}}", "Dotprompt.*>header"),
        ("p.prompt", "{{#if a}}b", "Dotprompt.*never closed"),
        ("p.prompt", "---\noutput: {schema: {a: string}}\n---\nHi", 'Dotprompt.*"output"'),
        ("p.prompt.yml", "messages: [{role: user, content: '{{a-b}}'}]", "GitHub Models.*rename"),
        ("p.prompt.yml", "name: a", "GitHub Models.*messages"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_the_formats_name(name, text, error):
    with pytest.raises(DefinitionError, match=error):
        load(text, name)
