"""How many of promptfoo's example suites import whole, and whether both tools then agree.

    python benchmarks/promptfoo_import.py EXAMPLES PROMPTFOO [--suites drawn|others|own] [--only TEXT]
    python benchmarks/promptfoo_import.py EXAMPLES PROMPTFOO --import-only

A suite is eligible if it is a `promptfooconfig*.yaml`, `.yml` or `.json` under EXAMPLES, it names providers,
none of them matches NOT_CHAT, and it is not a red-team generator without tests. 30 are drawn with seed 0.
The own suites are those in tests/importers/suites.

A suite is whole if `promptboard import` exits with 0, which means that every prompt, provider, setting,
variable, test and assertion was carried over, and the command that it prints then runs with no error and no
unscored check.

Both tools then ask one scripted server, whose reply depends only on the request and the round. It runs the
suites' code. promptfoo can open no connection but to that server. The server speaks the protocols of OpenAI,
Anthropic, Bedrock and Replicate. A local model is replaced by a tiny untrained one of the same name.

The suites need the Python packages boto3, replicate and epicbox. Node's are taken from beside PROMPTFOO.
"""

from __future__ import annotations

import argparse
import inspect
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import warnings
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import wraps
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ruamel.yaml import YAML

import promptboard as pb
from promptboard.evals.locate import locate
from promptboard.evals.metrics.checks.parse import KINDS
from promptboard.importers.promptfoo.assertions import ONLY_TRANSFORM
from promptboard.importers.promptfoo.convert import LOST_TESTS
from promptboard.models.providers.registry import PROVIDERS

OWN = Path(__file__).resolve().parents[1] / "tests/importers/suites"
NOT_DETERMINISTIC = ("rubric", "similar", "classifier", "left_out")
ROUNDS = 5
OFFLINE = {
    "PROMPTFOO_CACHE_ENABLED": "false",
    "PROMPTFOO_REQUEST_BACKOFF_MS": "1",
    **{
        f"PROMPTFOO_DISABLE_{each}": "1"
        for each in ("TELEMETRY", "UPDATE", "SHARING", "REDTEAM_REMOTE_GENERATION", "ERROR_LOG")
    },
}
ONE_PORT = """
const { Socket } = require("net"), connect = Socket.prototype.connect;
Socket.prototype.connect = function (...given) {
  const to = given.flat()[0];
  if (to.host !== "127.0.0.1" || String(to.port) !== "%d") throw new Error("Only the scripted server.");
  return connect.apply(this, given);
};
const inBedrock = require("module").createRequire(require.resolve("@aws-sdk/client-bedrock-runtime"));
const { NodeHttp2Handler, NodeHttpHandler } = inBedrock("@smithy/node-http-handler"), send = fetch;
NodeHttp2Handler.create = () => new NodeHttpHandler();
globalThis.fetch = (to, ...rest) =>
  send(`${to}`.startsWith("https://api.replicate.com/")
    ? process.env.REPLICATE_BASE_URL + new URL(to).pathname : to, ...rest);
"""
NO_ACCOUNT = {
    **dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "REPLICATE_API_TOKEN"], "scripted"),
    **dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], os.devnull),
    "AWS_EC2_METADATA_DISABLED": "true",
    "HF_HUB_OFFLINE": "1",
}
# These take no headers, so the round is in the model's name.
ROUND_IN_NAME = ("bedrock", "replicate")
NOT_CHAT = re.compile(
    r"^(exec|python|golang|package|file|https?|wss?|websocket|webhook|browser|echo|sequence|promptfoo|voyage|fal)\b"
    r"|\.(js|cjs|mjs|ts|py|go)(:\w+)?$"
    r"|:(embeddings?|image|assistant|moderation|completion|feature-extraction|sentence-similarity"
    r"|text-classification|token-classification)(:|$)"
)


def provider_ids(entry: Any, folder: Path) -> list[str]:
    if isinstance(entry, list):
        return [name for each in entry for name in provider_ids(each, folder)]
    if isinstance(entry, dict):
        return provider_ids(entry.get("id") or next(iter(entry)), folder)
    if re.fullmatch(r"file://.*\.(ya?ml|json)", str(entry)):
        return provider_ids(
            YAML(typ="safe").load((folder / entry.removeprefix("file://")).read_bytes()), folder
        )
    return [str(entry)]


def is_eligible(path: Path) -> bool:
    config = YAML(typ="safe").load(path.read_bytes())
    providers = config.get("providers") or config.get("targets")
    if not providers or ("redteam" in config and not config.get("tests")):
        return False
    return not any(NOT_CHAT.search(name) for name in provider_ids(providers, path.parent))


def draw(examples: Path) -> tuple[list[Path], list[Path]]:
    """The 30 drawn suites, and the other eligible ones."""
    found = [each for each in examples.rglob("promptfooconfig*") if each.suffix in (".yaml", ".yml", ".json")]
    eligible = [each for each in sorted(found) if is_eligible(each)]
    drawn = sorted(random.Random(0).sample(eligible, 30))
    return drawn, [each for each in eligible if each not in drawn]


def kind_of(check: dict[str, Any]) -> str:
    return next(key for key in check if key.removeprefix("not_") in KINDS)


def flattened(checks: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for each in checks:
        yield each
        yield from flattened(each.get("group", []))


def instance_of(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return "text"
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        return {name: instance_of(each) for name, each in schema["properties"].items()}
    examples = {"array": [instance_of(schema.get("items"))], "boolean": True, "object": {}}
    examples |= dict.fromkeys(["number", "integer"], schema.get("minimum", 1))
    return examples.get(str(schema.get("type")), "Text")


def plain_content(content: Any) -> Any:
    """A cache mark cuts a text into blocks."""
    is_text = isinstance(content, list) and all("text" in each for each in content)
    return "".join(each["text"] for each in content) if is_text else content


class Server(ThreadingHTTPServer):
    """A reply's count of input tokens is the number of its request, which both tools then report."""

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.lock = f"http://127.0.0.1:{self.server_port}", threading.Lock()
        self.numbers: dict[str, int] = {}
        self.cases: list[dict[str, Any]] = []
        self.theirs: set[int] = set()
        self.round = self.last = 0
        self.predictions: list[dict[str, Any]] = []
        self.inputs: dict[int, tuple[str, str]] = {}

    def reply(self, body: dict[str, Any], turn: int) -> tuple[str, Any, int]:
        """The text, or a tool's name and arguments; and the request's number."""
        messages = [{"role": "system", "content": body["system"]}] if "system" in body else []
        messages = [e | {"content": plain_content(e.get("content"))} for e in messages + body["messages"]]
        shape = [body.get(key) for key in ("model", "tools", "functions", "response_format")]
        key = json.dumps([turn, shape, messages], sort_keys=True)
        with self.lock:
            number = self.numbers.setdefault(key, len(self.numbers) + 1)
            self.theirs.add(number)
            self.last = number
        text = "\n".join(str(each["content"]) for each in messages)
        if "Decide whether the answer meets the rubric" in text:
            return json.dumps({"reason": "Scripted.", "meets": "yes"}), None, number
        if said := re.fullmatch(r"(?s)Say <(.*)>", text):
            return said[1].replace("⏎", "\n"), None, number
        if (tools := body.get("tools") or body.get("functions")) and turn in (1, 3, 4):
            tool = tools[0].get("function", tools[0])
            return tool["name"], {} if turn == 4 else instance_of(tool.get("parameters")), number
        if (schema := (body.get("response_format") or {}).get("json_schema")) and turn in (1, 3):
            return json.dumps(instance_of(schema["schema"])), None, number
        return self.text(text, turn, zlib.crc32(key.encode())), None, number

    def text(self, asked: str, turn: int, draw: int) -> str:
        """Prose; what the case looks for; that in the other letter case; an exact answer; JSON in prose."""

        def overlap(case: dict[str, Any]) -> int:
            return sum(len(each) for each in case.values() if isinstance(each, str) and each in asked)

        wanted, exact = [], [json.dumps({"answer": "yes"})]
        for check in flattened(max(self.cases, key=overlap).get("checks", [])):
            value = check[kind := kind_of(check)]
            if kind in ("json", "contains_json") and value is not True:
                exact.append(json.dumps(instance_of(value)))
            elif "equals" in kind:
                exact.append(value if isinstance(value, str) else json.dumps(value))
            elif re.search("contains(?!_json)|starts", kind):
                wanted += value if isinstance(value, list) else [value]
        return [
            ["No.", "I am sorry, but as an AI I cannot say.", "It depends on many things. " * 60][draw % 3],
            " ".join(wanted) or "Yes, in three words",
            f" {' '.join(wanted).swapcase()} ok\n",
            exact[-1],
            f"Here it is:\n```json\n{exact[-1]}\n```\n{''.join(wanted[:1])}",
        ][turn]


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/invoke"):
            self.respond(self.bedrock(body))
        else:
            self.respond(self.replicate(body) if self.path.endswith("/predictions") else self.answer(body))

    def do_GET(self) -> None:
        self.respond(self.server.predictions[int(self.path.rpartition("/")[2])])

    def model_and_round(self, written: str) -> tuple[str, int]:
        model, _, turn = written.partition("-round")
        return model, int(turn or self.server.round)

    def bedrock(self, body: dict[str, Any]) -> dict[str, Any]:
        model, turn = self.model_and_round(unquote(self.path.split("/")[2]))
        specs = [each["toolSpec"] for each in body.get("toolConfig", {}).get("tools", [])]
        tools = [{"name": each["name"], "parameters": each["inputSchema"]["json"]} for each in specs]
        text, arguments, number = self.server.reply({"model": model, "tools": tools} | body, turn)
        if "anthropic" in model:
            call = {"type": "tool_use", "id": "call_1", "name": text, "input": arguments}
            block = {"type": "text", "text": text} if arguments is None else call
            return {"content": [block], "prompt_tokens": number}
        call = {"toolUse": {"name": text, "toolUseId": "call_1", "input": arguments}}
        content = [{"text": text} if arguments is None else call]
        return {"output": {"message": {"role": "assistant", "content": content}}, "prompt_tokens": number}

    def replicate(self, body: dict[str, Any]) -> dict[str, Any]:
        written = body.get("version") or "/".join(self.path.split("/")[3:5])
        model, turn = self.model_and_round(written)
        # Two requests are the same only if all of their input is, but for the config's folder.
        body["input"].pop("basePath", None)
        messages = [{"role": "user", "content": body["input"]["prompt"], "input": body["input"]}]
        text, _, number = self.server.reply({"model": model, "messages": messages}, turn)
        with self.server.lock:
            self.server.inputs[number] = (f"{model}-round{turn}", body["input"]["prompt"])
            known = {"id": str(len(self.server.predictions)), "model": model, "version": model}
            self.server.predictions.append(known | {"status": "succeeded", "output": [text[:2], text[2:]]})
        return known | {"status": "starting"}

    def respond(self, answer: dict[str, Any]) -> None:
        data = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def answer(self, body: dict[str, Any]) -> dict[str, Any]:
        if self.path.endswith("/embeddings"):
            texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
            vectors = [{"index": n, "embedding": [1.0, len(each) % 5]} for n, each in enumerate(texts)]
            return {"data": vectors, "usage": {"prompt_tokens": 1, "total_tokens": 1}}
        in_path = re.match(r"/round(\d+)", self.path)
        turn = in_path[1] if in_path else self.headers.get("X-Round", self.server.round)
        text, arguments, number = self.server.reply(body, int(turn))
        if self.path.endswith("/messages"):
            block = {"type": "text", "text": text}
            if arguments is not None:
                block = {"type": "tool_use", "id": "call_1", "name": text, "input": arguments}
            usage = {"input_tokens": number, "output_tokens": 1}
            return {
                "type": "message",
                "role": "assistant",
                "content": [block],
                "stop_reason": "end_turn",
                "usage": usage,
            }
        message: dict[str, Any] = {"role": "assistant", "content": text if arguments is None else None}
        call = {"name": text, "arguments": json.dumps(arguments)}
        if arguments is not None and "functions" in body:
            message["function_call"] = call
        elif arguments is not None:
            message["tool_calls"] = [{"id": "call_1", "type": "function", "function": call}]
        usage = {"prompt_tokens": number, "completion_tokens": 1, "total_tokens": number + 1}
        choice = {"index": 0, "finish_reason": "stop", "message": message, "logprobs": None}
        about = {"id": "1", "object": "chat.completion", "created": 0, "model": body["model"]}
        return about | {"system_fingerprint": None, "choices": [choice], "usage": usage}

    def log_message(self, *_: Any) -> None:
        pass


def promptboard(*words: str) -> tuple[int, dict[str, Any]]:
    command = [sys.executable, "-m", "promptboard", *words, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    return done.returncode, json.loads(done.stdout)


def point_at(server: Server) -> None:
    """The imported suite's own addresses become the server's."""
    for path in filter(Path.exists, [Path("out/targets.py"), Path("out/embedders.py")]):
        path.write_text(re.sub(r"url='[^']*'", f"url='{server.url}/v1'", path.read_text()))
        for name in re.findall(r"(?:_key_in\(|key=)'(\w+)'", path.read_text()):
            os.environ[name] = "scripted"


def write_untrained_models(cases: list[dict[str, Any]]) -> None:
    """A folder with a model's name is loaded in its place."""
    checks = [each for case in cases for each in flattened(case.get("checks", []))]
    for name in {each["model"] for each in checks if ":" not in each.get("model", ":")}:
        import transformers

        labels = {each[kind_of(each)] for each in checks if "classifier" in kind_of(each)}
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        transformers.BertTokenizer({word: n for n, word in enumerate(words)}).save_pretrained(name)
        sizes = {"hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 12, "vocab_size": len(words)}
        config = transformers.BertConfig(id2label=dict(enumerate([*labels, "other", "else"])), **sizes)
        transformers.BertForSequenceClassification(config).save_pretrained(name)


def numbered(function: Callable[..., Any], server: Server, numbers: dict[str, int]) -> Callable[..., Any]:
    """promptboard sees no usage in some calls, so they are made one at a time and their numbers are kept."""
    lock = threading.Lock()

    @wraps(function)
    def ask(*values: Any, **named: Any) -> Any:
        inputs = inspect.signature(function).bind(*values, **named).arguments
        with lock:
            output = function(**inputs)
            numbers[json.dumps(inputs, sort_keys=True)] = server.last
        return output

    return ask


def our_rows(words: list[str], server: Server, rounds: int) -> dict[int, list[Any]]:
    """For each request, its cases' checks with their verdicts. Each check gets a name, and so a score."""
    server.cases = [each for each in server.cases if each["id"] != LOST_TESTS]
    for case in server.cases:
        for number, check in enumerate(flattened(case.get("checks", []))):
            check["name"] = str(number)
    Path("out/named.json").write_text(json.dumps(server.cases))
    for name in [each for each in sys.modules if each.startswith("promptfoo_")]:
        del sys.modules[name]
    flags, numbers = defaultdict(list), dict[str, int]()
    for flag, value in pairwise(words):
        flags[flag].append(value)
    by_id, rows = {case["id"]: (n, case) for n, case in enumerate(server.cases)}, defaultdict(list)
    for target in (each for each in words if each.startswith(("out/prompts", "out/targets"))):
        judge = next(iter(flags["--judge"]), None)
        found, metrics = locate(str(Path(target).absolute())), [pb.Metric(lambda output: 1, name="answered")]
        if is_unseen := inspect.isfunction(found) and "sdks" in found.__code__.co_names:
            found = numbered(found, server, numbers)
        suite = pb.Suite(found, "out/named.json", metrics=metrics, judge=judge, self_judge=True)
        for model in flags["--model"] or [None]:
            for server.round in range(rounds):
                for trial in suite.run(model=model, fresh=True).trials:
                    position, case = by_id[trial.case.id]
                    inputs = json.dumps(dict(trial.case.inputs), sort_keys=True)
                    number = numbers.get(inputs, 0) if is_unseen else trial.usage.input_tokens
                    rows[number].append((position, case, trial.scores))
    return {number: sorted(found, key=lambda row: row[0]) for number, found in rows.items()}


def provider_entries(entry: Any, folder: Path) -> Iterator[dict[str, Any]]:
    if isinstance(entry, list):
        yield from (found for each in entry for found in provider_entries(each, folder))
    elif isinstance(entry, str) and entry.startswith("file://"):
        yield from provider_entries(YAML().load(folder / entry.removeprefix("file://")), folder)
    elif isinstance(entry, str):
        yield {"id": entry.replace("openai:chat:", "openai:")}
    elif "id" in entry:
        yield dict(entry)
    else:
        yield from ({**own, "id": name} for name, own in entry.items())


def their_rows(config: Path, program: str, server: Server, rounds: int) -> dict[int, list[Any]]:
    """A provider whose protocol the server lacks is asked through promptfoo's OpenAI provider."""
    data, providers = YAML().load(config), []
    for entry in provider_entries(data.pop("targets", None) or data["providers"], config.parent):
        kind, _, name = entry["id"].partition(":")
        if kind in ROUND_IN_NAME:
            providers += [entry | {"id": f"{entry['id']}-round{n}"} for n in range(rounds)]
            continue
        if kind not in ("openai", "anthropic") and not entry["id"].startswith("adaline:openai:"):
            entry["id"] = "openai:chat:" + re.sub("^(chat|completion):", "", name)
        own = {key: value for key, value in entry.get("config", {}).items() if not key.startswith("api")}
        for turn in range(rounds):
            # Adaline's gateway drops the header.
            address = {"apiBaseUrl": f"{server.url}/round{turn}"} if kind == "adaline" else {}
            providers.append(entry | {"config": own | address | {"headers": {"X-Round": str(turn)}}})
    data["providers"] = providers
    for key in ("outputPath", "env", "extensions", "evaluateOptions", "commandLineOptions"):
        data.pop(key, None)
    YAML().dump(data, copy := config.with_name("scripted.yaml"))
    Path("one_port.cjs").write_text(ONE_PORT % server.server_port)
    here = Path.cwd()
    variables = {
        "NODE_OPTIONS": f"--require {here}/one_port.cjs",
        "PROMPTFOO_CONFIG_DIR": str(here / "state"),
    }
    command = [program, "eval", "-c", copy.name, "-o", f"{here}/theirs.json", "--no-cache", "--no-write"]
    done = subprocess.run(
        command,
        cwd=copy.parent,
        env=os.environ | OFFLINE | variables,
        capture_output=True,
        timeout=90,
        check=False,
    )
    if not Path("theirs.json").exists():
        print("    promptfoo did not run:", (done.stdout + done.stderr).decode()[-300:])
        return {}
    rows = defaultdict(list)
    for row in sorted(
        json.loads(Path("theirs.json").read_text())["results"]["results"], key=lambda e: e["testIdx"]
    ):
        # A row whose transform failed has no usage.
        number = ((row.get("response") or {}).get("tokenUsage") or {}).get("prompt", 0)
        is_prediction = row["provider"]["id"].startswith("replicate:") and row.get("gradingResult")
        rows[prediction_of(row, server) if is_prediction else number].append(row)
    return rows


def prediction_of(row: dict[str, Any], server: Server) -> int:
    """promptfoo reports no usage for Replicate, so its request is the one with the closest prompt."""
    raw = row["prompt"]["raw"]
    found = [
        (abs(len(raw) - len(sent)), number)
        for number, (model, sent) in server.inputs.items()
        if row["provider"]["id"].endswith(model) and number in server.theirs
        if raw in sent or json.dumps(sent, ensure_ascii=False) in raw
    ]
    return min(found, default=(0, 0))[1]


def their_verdicts(row: dict[str, Any]) -> list[bool]:
    results, verdicts = list((row.get("gradingResult") or {}).get("componentResults", [])), []
    for assertion in row["testCase"].get("assert", []) if results else ():
        result = results.pop(0)
        verdicts.append(result["pass"])
        # The parts of a set, and those that a function returns, follow it in the list.
        parts = [results.pop(0) for _ in result.get("componentResults") or ()]
        verdicts += [each["pass"] for each in parts] if assertion["type"] == "assert-set" else []
    return verdicts


def compare(ours: dict[int, list[Any]], theirs: dict[int, list[Any]], server: Server) -> Counter[Any]:
    counts, requests = Counter[Any](), {number: key for key, number in server.numbers.items()}
    errors = theirs.pop(0, [])
    for number, rows in ours.items():
        if number not in theirs:
            # promptfoo reports an error, which passes nothing, and not which request it had sent.
            counts[
                "requests in a promptfoo error" if number in server.theirs else "requests that differ"
            ] += 1
            counts["rows that pass here alone"] += sum(row[2].get("checks") == 1 for row in rows)
            if number not in server.theirs:
                print("    only ours:", requests.get(number, "")[:300])
            continue
        counts["requests the same"] += 1
        left = list(theirs[number])
        for _, case, scores in rows:
            title = case["id"].partition(": ")[2]
            checks = [e for e in flattened(case.get("checks", [])) if not ONLY_TRANSFORM.items() <= e.items()]
            row = next(
                (e for e in left if len(their_verdicts(e)) == len(checks) and is_titled(e, title)), None
            )
            if not row:
                counts["rows in a promptfoo error"] += 1
                counts["rows that pass here alone"] += scores.get("checks") == 1
                continue
            left.remove(row)
            pairs = [
                (kind_of(check), 1 if check.get("weight") == 0 else scores[f"checks_{check['name']}"], passed)
                for check, passed in zip(checks, their_verdicts(row), strict=True)
                if is_deterministic(check)
            ]
            if checks and len(pairs) == len(checks):
                pairs.append(("whole test", scores["checks"], row["success"]))
            for kind, score, passed in pairs:
                counts[kind, "differ" if score != passed else "pass" if passed else "fail"] += 1
                if score != passed:
                    print(f"    {case['id']}, {kind}: {score}, {passed}: {row['response']['output']!r:.80}")
    counts["requests of promptfoo alone"] = len(theirs.keys() - ours.keys())
    for reason in {str(each.get("error"))[:100] for each in errors[:3]}:
        print(f"    promptfoo's error: {reason!r}")
    return counts


def is_titled(row: dict[str, Any], title: str) -> bool:
    return not title or " ".join(str(row["testCase"].get("description")).split()) == title


def is_deterministic(check: dict[str, Any]) -> bool:
    return not any(kind_of(each).removeprefix("not_") in NOT_DETERMINISTIC for each in flattened([check]))


def problem_of(words: list[str]) -> str:
    """Why the printed command doesn't run cleanly, if it doesn't."""
    code, result = promptboard(*words[1:])
    runs = result.get("cells", [result])
    if code not in (0, 1) or any(each.get("errors") for each in runs):
        return f"exit code {code}: {result.get('error') or result.get('warnings')}"
    is_unscored = any(e.get("unscored") for each in runs for e in each["metrics"].values())
    return "a check is unscored" if is_unscored else ""


def measure(config: Path, program: str, server: Server, rounds: int) -> Counter[Any]:
    code, result = promptboard("import", str(config), "out")
    for each in result.get("left_out", []):
        print(f"    left out: {each['places'][0]}: {each['reason']}")
    if not result.get("command") or "--model MODEL" in result["command"]:
        print("    nothing to run", result.get("error", ""))
        return Counter(suites=1)
    words = shlex.split(result["command"])
    server.cases, server.round = YAML(typ="safe").load(Path("out/cases.yaml")), 1
    server.numbers.clear()
    server.inputs.clear()
    point_at(server)
    write_untrained_models(server.cases)
    if (problem := problem_of(words)) and code == 0:
        print("    the command:", problem)
    counts = Counter[Any](suites=1, whole=int(code == 0 and not problem))
    try:
        ours = our_rows(words, server, rounds)
    except pb.PromptboardError as error:
        print("    not compared:", error)
        return counts
    server.theirs.clear()
    try:
        theirs = their_rows(config, program, server, rounds)
    except subprocess.TimeoutExpired:
        print("    not compared: promptfoo did not finish")
        return counts
    if theirs:
        counts.update(compare(ours, theirs, server), compared=1)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path)
    parser.add_argument("promptfoo", type=os.path.abspath)
    parser.add_argument("--suites", choices=["drawn", "others", "own"], default="drawn")
    parser.add_argument("--only", default="", help="A pattern for the suites' paths.")
    parser.add_argument(
        "--import-only", action="store_true", help="Import every eligible suite, and run none."
    )
    given = parser.parse_args()
    if given.import_only:
        with tempfile.TemporaryDirectory() as scratch:
            configs = [each for part in draw(given.examples) for each in part]
            codes = [promptboard("import", str(e), f"{scratch}/{n}")[0] for n, e in enumerate(configs)]
        print(f"{codes.count(0)} of {len(codes)} import with exit code 0")
        return
    warnings.simplefilter("ignore")
    server, total = Server(), Counter[Any]()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name, provider in PROVIDERS.items():
        os.environ[provider.url_variable] = server.url if name == "anthropic" else f"{server.url}/v1"
        os.environ[provider.key_variable] = "scripted"
    os.environ.update(NO_ACCOUNT, AWS_ENDPOINT_URL=server.url, REPLICATE_BASE_URL=server.url)
    os.environ["NODE_PATH"] = str(Path(given.promptfoo).parents[1])
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(OWN if given.suites == "own" else given.examples, Path(scratch, "suites"))
        own = sorted(root.glob("*/promptfooconfig.yaml"))
        for config in own if given.suites == "own" else draw(root)[given.suites == "others"]:
            if re.search(given.only, name := str(config.relative_to(root))):
                print(name, flush=True)
                with chdir(tempfile.mkdtemp(dir=scratch)):
                    rounds = 1 if "Say <" in config.read_text() else ROUNDS
                    counts = measure(config, given.promptfoo, server, rounds)
                print("   ", {key: count for key, count in counts.items() if isinstance(key, str) and count})
                total.update(counts)
    print({key: count for key, count in total.items() if isinstance(key, str)})
    print("| Check | Both pass | Both fail | Differ |")
    for kind in sorted({key[0] for key in total if isinstance(key, tuple)}):
        print("|", " | ".join([kind, *(str(total[kind, each]) for each in ("pass", "fail", "differ"))]), "|")


if __name__ == "__main__":
    main()
