"""A tool's own JSON Schema: what the provider gets, and which arguments pass."""

import copy
import json

import pytest
from jsonschema import Draft202012Validator

import promptboard as pb
from promptboard.core.messages import ToolCall
from promptboard.testing import Reply, ScriptedModel

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
LETTERS = {"type": "string", "pattern": r"^\p{L}+$"}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def having(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def echo(**arguments):
    return arguments


def call(schema, arguments, function=echo):
    """The schema that the model got, and the tool's result."""
    model = ScriptedModel(Reply("", tool_calls=(ToolCall("1", "tool", json.dumps(arguments)),)), "Done.")

    @pb.prompt(model=model, tools=[pb.Tool(function, name="tool", parameters=schema)])
    def agent(message: str, user: pb.Context[str] = "ada") -> str:
        """Help."""

    agent("Go.")
    request = model.requests[-1]
    return request.tools[0].parameters, next(each for each in request.messages if each.role == "tool")


def check(schema, valid, invalid):
    """The schema that the model got, which a provider accepts, and which allows every valid value."""
    before = copy.deepcopy(schema)
    for arguments in invalid:
        assert "wrong arguments" in call(schema, arguments)[1].content
    for arguments in valid:
        sent, result = call(schema, arguments)
        assert json.loads(result.content) == arguments
        Draft202012Validator(sent).validate(arguments)
    Draft202012Validator.check_schema(sent)  # It compiles each pattern with Python's re.
    assert sent["type"] == "object" and isinstance(sent["properties"], dict)
    assert not sent.keys() & {"anyOf", "oneOf", "allOf", "enum", "const", "not", "$ref"}
    assert schema == before
    return sent


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^\p{L}+$", "小明é", "a1"),
        (r"^[\p{Letter}\p{N} ._\-]+$", "预算 2", "a/b"),
        (r"^\p{Script=Han}+$", "汉字", "abc"),
        (r"^(?!\p{Lu})\P{N}+$", "ada", "Ada"),
        (r"^(?<c>.)\k<c>$", "aa", "ab"),
        (r"^\u{1F600}$", "😀", "u"),
        (r"^[^]$", "\n", "ab"),
        (r"(?<=a+)b", "aab", "b"),
        (r"^(?!-)[\w-.]+$", "a-b.c", "-a"),
        (r"^[\p{L}--[a-z]]$", "A", "a"),
        (r"^\p{Han}+\z", "汉", "p{Han}z"),
    ],
)
@pytest.mark.parametrize("root", [{}, {"$schema": DRAFT_7}])
def test_pattern_that_python_lacks_is_checked_and_described(pattern, good, bad, root):
    schema = root | having(a={"description": "A name.", "pattern": pattern})
    sent = check(schema, [{"a": good}, {"a": 1}], [{"a": bad}])

    assert sent["properties"]["a"] == {
        "description": f"A name.\nMust match the regular expression: {pattern}"
    }


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (having(a={"items": LETTERS}), {"a": ["é"]}, {"a": ["1"]}),
        (having(a={"not": LETTERS}), {"a": "1"}, {"a": "é"}),
        (having(a={"oneOf": [LETTERS, {"pattern": r"^\p{N}$"}]}), {"a": "1"}, {"a": "-"}),
        (having(a={"if": LETTERS, "then": {"maxLength": 1}}), {"a": "12"}, {"a": "ab"}),
        ({"propertyNames": LETTERS}, {"é": 1}, {"1": 1}),
        ({"patternProperties": {r"^\p{L}$": NUMBER}}, {"é": 1, "1": "x"}, {"é": "x"}),
        ({"patternProperties": {r"^\p{L}$": NUMBER}, "additionalProperties": False}, {"é": 1}, {"1": 1}),
        ({"patternProperties": {r"^\p{L}$": NUMBER}, "additionalProperties": TEXT}, {"é": 1}, {"1": 1}),
        ({"patternProperties": {r"^\p{L}$": NUMBER}, "unevaluatedProperties": False}, {"é": 1}, {"é": "x"}),
        (
            {"$schema": DRAFT_7, "properties": {"a": LETTERS, "b": {"$ref": "#"}}},
            {"b": {"a": "é"}},
            {"b": {"a": "1"}},
        ),
    ],
)
def test_pattern_is_checked_wherever_it_stands(schema, good, bad):
    assert "p{L}" in json.dumps(check(schema, [good], [bad]))


@pytest.mark.parametrize(
    "part",
    [
        {"properties": {"a": {"pattern": "(["}}},
        {"properties": {"a": {"not": {"pattern": "(["}}}},
        {"properties": {"a": {"oneOf": [{"pattern": "(["}, {"pattern": "*"}]}}},
        {"patternProperties": {"([": NUMBER}, "additionalProperties": False},
    ],
)
def test_pattern_that_no_engine_compiles_is_skipped_with_a_warning(part, caplog):
    check(part | {"required": ["a"]}, [{"a": "x"}], [{}])

    assert "The tool tool has the pattern '(['" in caplog.text


def test_half_of_a_surrogate_pair_is_a_wrong_argument():
    assert "wrong arguments" in call(having(a=LETTERS), {"a": "\ud800"})[1].content


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"anyOf": [having(a=TEXT), having(b=NUMBER)]}, [{"a": "x"}, {"b": 1}], [{}, {"b": "x"}]),
        ({"oneOf": [having(a=TEXT), having(b=NUMBER)]}, [{"a": "x"}, {"b": 1}], [{"a": "x", "b": 1}]),
        ({"allOf": [having(a=TEXT), having(b=NUMBER)]}, [{"a": "x", "b": 1}], [{"a": "x"}]),
        ({"anyOf": [having(a=TEXT), having(a=NUMBER), {"type": "null"}]}, [{"a": "x"}, {"a": 1}], [{}]),
        ({"allOf": [{"anyOf": [having(a=TEXT), having(b=TEXT)]}, True]}, [{"a": "x"}, {"b": "x"}], [{}]),
        ({"properties": {"a": TEXT}, "anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, [{"b": 1}], [{}]),
        (
            having(a=TEXT) | {"anyOf": [having(a={"const": "x"}), having(b=TEXT)]},
            [{"a": "y", "b": ""}],
            [{"a": "y"}],
        ),
        ({"properties": {"a": TEXT}, "not": {"required": ["a"]}}, [{}], [{"a": "x"}]),
        ({"enum": [{"a": 1}, {"a": 2, "b": 3}]}, [{"a": 1}, {"a": 2, "b": 3}], [{"a": 2}]),
        ({"const": {"a": 1}}, [{"a": 1}], [{"a": 2}]),
    ],
)
def test_keywords_that_providers_refuse_at_the_root_are_described(schema, valid, invalid):
    sent = check(schema, valid, invalid)
    described = json.loads(sent["description"].removeprefix("Must also match this JSON Schema: "))

    assert described == {key: schema[key] for key in schema.keys() - {"type", "properties", "required"}}
    assert {name for each in valid for name in each} <= sent["properties"].keys()


def test_tagged_union_offers_every_tag_and_requires_what_all_require():
    schema = {
        "$defs": {"Cat": having(kind={"const": "cat"}, lives=NUMBER), "Dog": having(kind={"const": "dog"})},
        "oneOf": [{"$ref": "#/$defs/Cat"}, {"$ref": "#/$defs/Dog"}],
    }
    sent = check(schema, [{"kind": "dog"}, {"kind": "cat", "lives": 9}], [{"kind": "cat"}])

    assert sent["properties"] == {"kind": {"anyOf": [{"const": "cat"}, {"const": "dog"}]}, "lives": NUMBER}
    assert sent["required"] == ["kind"] and "$ref" not in json.dumps(sent)


@pytest.mark.parametrize(("root", "key"), [({}, "$defs"), ({"$schema": DRAFT_7}, "definitions")])
def test_reference_at_the_root_becomes_its_target(root, key):
    reference = {"$ref": f"#/{key}/Node"}
    node = having(a=TEXT, children={"items": reference}) | {"additionalProperties": False}
    tree = {"a": "x", "children": [{"a": "y", "children": []}]}
    sent = check(root | reference | {key: {"Node": node}}, [tree], [{"a": "x", "children": [{}]}])

    assert (sent["required"], sent["additionalProperties"]) == (["a", "children"], False)
    assert "description" not in sent


def test_reference_into_an_alternative_keeps_its_target():
    schema = {"anyOf": [having(a=LETTERS), having(b={"$ref": "#/anyOf/0/properties/a"})]}
    sent = check(schema, [{"b": "é"}], [{"b": "1"}])

    assert sent["properties"]["b"] == {"$ref": "#/$defs/a"} and sent["$defs"]["a"]["type"] == "string"


@pytest.mark.parametrize("reference", ["#", "#/$defs/Missing"])
def test_reference_that_leads_nowhere_fails_the_call_and_not_the_prompt(reference):
    sent, result = call({"$ref": reference}, {})

    assert result.failed and "$ref" not in sent


@pytest.mark.parametrize("schema", [{}, {"type": ["object", "null"]}, {"properties": None, "required": None}])
def test_root_gets_its_type_and_properties(schema):
    assert check(schema, [{}], []) == {"type": "object", "properties": {}}


def test_context_is_hidden_in_alternatives_too():
    def whose(user: pb.Context[str], **arguments):
        return user

    schema = {
        "$defs": {"A": having(user=TEXT, a=TEXT)},
        "anyOf": [{"$ref": "#/$defs/A"}, having(user=TEXT, b=TEXT)],
    }
    sent, result = call(schema, {"a": "x"}, whose)

    assert result.content == "ada" and "user" not in json.dumps(sent)
    assert call(schema, {"b": "x", "user": "bob"}, whose)[1].content == "ada"


def test_schema_that_providers_accept_is_sent_byte_for_byte():
    schema = {
        "required": ["pattern"],
        "$defs": {"Unused": TEXT, "Id": {"oneOf": [TEXT, NUMBER]}},
        "properties": {
            "pattern": {"pattern": r"^(?P<a>\d)(?!x)", "default": {"pattern": r"\p{L}"}},
            "anyOf": {"$ref": "#/$defs/Id"},
        },
        "if": {"required": ["anyOf"]},
        "then": {"maxProperties": 2},
        "type": "object",
    }
    sent, result = call(schema, {"pattern": "x"})

    assert json.dumps(sent) == json.dumps({"type": "object", "properties": {}} | schema)
    assert "$.pattern: 'x' does not match" in result.content


@pytest.mark.parametrize("schema", [{"properties": []}, {"anyOf": {}}, having(a={"pattern": 1})])
def test_invalid_schema_is_refused(schema):
    with pytest.raises(pb.errors.DefinitionError, match="tool are not a valid JSON Schema"):
        call(schema, {})
