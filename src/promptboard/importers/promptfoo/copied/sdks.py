"""Providers that are asked through their own SDKs. promptboard sees only the output of these calls."""

from __future__ import annotations

import json
import os
import threading
from functools import cache
from importlib import import_module
from typing import Any

from promptboard.importers.promptfoo.support import Messages, key_in, messages_of

# Making a client is not safe in several threads at once.
_LOCK = threading.Lock()


@cache
def _bedrock(region: str, profile: str | None) -> Any:
    session = import_module("boto3").Session(region_name=region, profile_name=profile)
    patient = import_module("botocore.config").Config(read_timeout=600, retries={"mode": "standard"})
    return session.client("bedrock-runtime", config=patient)


def _invoke(model: str, settings: dict[str, Any]) -> Any:
    body = dict(settings)
    region = body.pop("region", None) or os.environ.get("AWS_BEDROCK_REGION", "us-east-1")
    with _LOCK:
        client = _bedrock(region, body.pop("profile", None))
    reply = client.invoke_model(modelId=model, contentType="application/json", body=json.dumps(body))
    return json.loads(reply["body"].read())


def _split(messages: Messages, text_block: dict[str, str]) -> tuple[Any, Messages]:
    """The first system message's content, and the other messages with their content as blocks."""
    system = next((each["content"] for each in messages if each["role"] == "system"), None)
    turns = [{"role": e["role"], "content": e["content"]} for e in messages if e["role"] != "system"]
    for each in turns:
        if isinstance(each["content"], str):
            each["content"] = [text_block | {"text": each["content"]}]
    return system, turns


def _compact(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def ask_bedrock_claude(messages: Messages, *, model: str, settings: dict[str, Any]) -> str:
    """The reply's text, with each tool call as JSON."""
    if len(messages) == 1 and messages[0]["role"] == "system":
        messages = [messages[0] | {"role": "user"}]
    system, turns = _split(messages, {"type": "text"})
    reply = _invoke(model, settings | {"messages": turns} | ({"system": system} if system else {}))
    return "\n\n".join(
        each["text"] if each["type"] == "text" else _compact(each) for each in reply["content"]
    )


def ask_bedrock_nova(messages: Messages, *, model: str, settings: dict[str, Any]) -> str:
    """The reply's tool calls as JSON, or else its text."""
    system, turns = _split(messages, {})
    limits = {"max_new_tokens": 1024, "temperature": 0} | settings.get("inferenceConfig", {})
    body = settings | {"messages": turns, "inferenceConfig": limits}
    reply = _invoke(model, body | ({"system": [{"text": system}]} if system else {}))
    blocks = reply["output"]["message"]["content"]
    calls = [_compact(each["toolUse"]) for each in blocks if "toolUse" in each]
    return "\n\n".join(calls or [each.get("text", "") for each in blocks])


def ask_replicate(messages: Messages, *, model: str, settings: dict[str, Any]) -> str:
    """Of a chat, only the first system message and the first user message are sent, as in promptfoo."""
    affixes = settings.get("prompt", {})
    text = affixes.get("prefix", "") + messages[0]["content"] + affixes.get("suffix", "")
    first = {each["role"]: each["content"] for each in reversed(messages_of(text, "openai"))}
    inputs = settings | {"prompt": first.get("user") or text}
    if first.get("system"):
        inputs["system_prompt"] = first["system"]
    name, _, version = model.partition(":")
    key = os.environ.get("REPLICATE_API_TOKEN") or os.environ.get("REPLICATE_API_KEY")
    key = key or key_in("REPLICATE_API_TOKEN")
    client = import_module("replicate").Client(api_token=key)
    prediction = client.predictions.create(
        input=inputs, **({"version": version} if version else {"model": name})
    )
    prediction.wait()
    if prediction.status != "succeeded":
        raise RuntimeError(prediction.error or prediction.status)
    pieces = prediction.output if isinstance(prediction.output, list) else [prediction.output]
    return "".join(pieces) if all(isinstance(each, str) for each in pieces) else _compact(prediction.output)
