"""What a suite from promptfoo needs beside prompt files and built-in checks.

`promptboard import` copies this file into the suite's folder, where it is yours to edit.
"""

from __future__ import annotations

import asyncio
import inspect
import json
import os
import re
import runpy
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

Messages = list[dict[str, Any]]
_SECONDS = 60
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}", re.ASCII)
_RESOLVING_ROUNDS = 5
_LONGEST_VARIABLE = 10_000_000
_CALL_IN_NODE = """
const [file, name, values] = JSON.parse(require("fs").readFileSync(0, "utf8"));
const reply = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
import(file).then(async (module) => {
  const main = module.default?.default ?? module.default;
  const result = await (name ? (main?.[name] ?? module[name]) : main)(...values);
  reply("\\n" + JSON.stringify(result), () => process.exit(0));
});
"""


def js_string(value: Any) -> str:
    """A value as a Nunjucks template prints it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        return ",".join(map(js_string, value))
    if isinstance(value, dict):
        return "[object Object]"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        return str(int(value))
    if isinstance(value, float) and 1e-6 <= abs(value) < 1e-4:
        digits, _, exponent = repr(abs(value)).partition("e-")
        return f"{'-' if value < 0 else ''}0.{'0' * (int(exponent) - 1)}{digits.replace('.', '')}"
    if isinstance(value, float):
        return repr(value).replace("e-0", "e-")
    return "" if value is None else str(value)


def resolved(variables: dict[str, Any]) -> dict[str, Any]:
    """A variable may name others. Each round fills in the first name in each."""
    for _ in range(_RESOLVING_ROUNDS):
        for key, value in variables.items():
            if isinstance(value, str) and (found := _PLACEHOLDER.search(value)) and found[1] in variables:
                if len(value) + len(other := js_string(variables[found[1]])) > _LONGEST_VARIABLE:
                    raise OverflowError(key)
                variables[key] = value.replace(found[0], other, 1)
    return variables


def messages_of(prompt: str, protocol: str) -> Messages:
    """A prompt's text as messages. It may be a list of them in JSON, or in YAML."""
    if protocol == "text":
        return [{"role": "user", "content": prompt}]
    with suppress(ValueError):
        if isinstance(data := json.loads(prompt), list):
            return data
    if protocol == "anthropic":
        return _messages_by_line(prompt)
    if prompt.strip().startswith("- role:"):
        from ruamel.yaml import YAML

        return list(YAML(typ="safe", pure=True).load(prompt))
    return [{"role": "user", "content": prompt}]


def _messages_by_line(prompt: str) -> Messages:
    """For Anthropic, promptfoo trims each line, drops empty ones, and reads a role at the start of one."""
    system: Messages = []
    turns: Messages = []
    for line in filter(None, map(str.strip, prompt.split("\n"))):
        role, colon, rest = line.partition(":")
        if colon and role == "system":
            system = [{"role": role, "content": rest.strip()}]
        elif colon and role in ("user", "assistant"):
            turns.append({"role": role, "content": rest.strip()})
        elif turns:
            turns[-1]["content"] += f"\n{line}"
        else:
            turns.append({"role": "user", "content": line})
    return system + turns


def call(reference: str, *values: Any) -> Any:
    """Call ``file.py:name`` or ``file.js:name``. A Python file with no name is run, and prints its result."""
    file, _, name = reference.rpartition(":")
    path = (Path(__file__).parent / file).resolve()
    if path.suffix != ".py":
        printed = _run(["node", "-e", _CALL_IN_NODE], json.dumps([path.as_uri(), name, values]))
        return json.loads(printed.rpartition("\n")[2])
    if not name:
        return _run([sys.executable, str(path), *map(json.dumps, values)], "").removesuffix("\n")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    result = runpy.run_path(str(path))[name](*values)
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def _run(command: list[str], stdin: str) -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=_SECONDS)
    if done.returncode:
        raise RuntimeError(done.stderr[-1000:])
    return done.stdout


def written_by(reference: str, context: dict[str, Any], protocol: str) -> Messages:
    """The messages of a prompt function, whose result may name variables too."""

    def variable(found: re.Match[str]) -> str:
        if not found[1]:
            raise NotImplementedError(found[0])
        return js_string(context["vars"].get(found[1]))

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(each) for key, each in value.items()}
        if isinstance(value, list):
            return [filled(each) for each in value]
        return (
            re.sub(r"\{\{\s*(\w+)\s*\}\}|\{[{%#].{0,40}", variable, value)
            if isinstance(value, str)
            else value
        )

    if isinstance(result := call(reference, context), str):
        with suppress(ValueError):
            result = data if isinstance(data := json.loads(result), list) else result
    if not isinstance(result, str | list):
        raise TypeError(result)
    text = filled(result)
    return messages_of(
        text if isinstance(text, str) else json.dumps(text, ensure_ascii=False, indent=2), protocol
    )


def key_in(variable: str) -> str:
    if not os.environ.get(variable):
        from promptboard.core.i18n import tr

        raise RuntimeError(tr("{variable} is not set. Put the API key in it.", variable=variable))
    return os.environ[variable]


@cache
def _client(kind: Any, url: str | None, key: str) -> Any:
    return kind(base_url=url, api_key=key, timeout=600)


def ask_openai(messages: Any, *, model: str, url: str | None, key: str, settings: dict[str, Any]) -> Any:
    """The reply's text, or its tool calls. ``key`` names an environment variable, if the server needs one."""
    from openai import OpenAI

    client = _client(OpenAI, url, key_in(key) if key else "none")
    reply = client.chat.completions.create(model=model, messages=messages, extra_body=settings)
    message = reply.choices[0].message.to_dict()
    calls, text = message.get("function_call") or message.get("tool_calls"), message.get("content")
    if calls:
        return message if text else calls
    if settings.get("response_format", {}).get("type") == "json_schema":
        with suppress(ValueError):
            return json.loads(str(text))
    return text


def ask_anthropic(messages: Any, *, model: str, url: str | None, key: str, settings: dict[str, Any]) -> str:
    """The reply's text, with each tool call as JSON."""
    from anthropic import Anthropic

    first = next((each for each in messages if each["role"] == "system"), None)
    system = {"system": first["content"]} if first else {}
    turns = [each for each in messages if each["role"] != "system"]
    reply = _client(Anthropic, url, key_in(key)).messages.create(
        model=model, messages=turns, max_tokens=settings["max_tokens"], extra_body=settings | system
    )
    return "\n\n".join(
        block.text if block.type == "text" else block.to_json(indent=None) for block in reply.content
    )


def edit_distance_within(output: Any, context: dict[str, Any]) -> tuple[bool, str]:
    """A check: the Levenshtein distance to ``text``, in UTF-16 units, is at most ``limit``."""
    if not isinstance(output, str):
        output = json.dumps(output, ensure_ascii=False, separators=(",", ":"))
    first, second = (
        memoryview(each.encode("utf-16", "surrogatepass")).cast("H")[1:]
        for each in (output, context["config"]["text"])
    )
    row = list(range(len(second) + 1))
    for number, unit in enumerate(first, 1):
        above, row = row, [number]
        for place, other in enumerate(second):
            row.append(min(above[place] + (unit != other), above[place + 1] + 1, row[place] + 1))
    return row[-1] <= context["config"]["limit"], f"the distance is {row[-1]}"


def valid_function_call(output: Any, context: dict[str, Any]) -> bool:
    """A check: the call's arguments fit the schema of its name."""
    from jsonschema import Draft7Validator
    from referencing import Registry

    validator = Draft7Validator(context["config"][output["name"]], registry=Registry())
    validator.validate(json.loads(output["arguments"]))
    return True


def valid_tool_calls(output: Any, context: dict[str, Any]) -> bool:
    """A check: there are tool calls, and each is valid."""
    calls = output if isinstance(output, list) else []
    return bool(calls) and all(valid_function_call(each["function"], context) for each in calls)
