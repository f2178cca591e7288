"""A plain function with three prompts, for error_rates.py. Its HTTP client posts to ``server``."""

import json
from pathlib import Path

import httpx2

PROMPTS = ("extract", "draft", "decide")


def server(system, user):
    raise NotImplementedError("A simulation puts its own here.")


def _respond(request):
    system, user = (each["content"] for each in json.loads(request.content)["messages"])
    choice = {"message": {"content": server(system, user)}, "finish_reason": "stop"}
    return httpx2.Response(200, json={"choices": [choice]})


_client = httpx2.Client(base_url="http://simulation.invalid", transport=httpx2.MockTransport(_respond))


def ask(system, user):
    body = {
        "model": "m",
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
    }
    return _client.post("/chat/completions", json=body).json()["choices"][0]["message"]["content"]


def extract(case):
    return ask(Path("extract.md").read_text(), f"Case {case} after nothing")


def draft(case, facts):
    return ask(Path("draft.md").read_text(), f"Case {case} after {facts}")


def decide(case, text):
    return ask(Path("decide.md").read_text(), f"Case {case} after {text}")


def pipeline(input: str) -> str:
    return decide(input, draft(input, extract(input)))
