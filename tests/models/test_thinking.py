"""A Claude that refuses a thinking block unless all that came before it is unchanged."""

import hashlib
import json

import pytest

import promptboard as pb
from tests.support.providers import claude, model_at
from tests.support.scripted_server import failure

NAME = "anthropic:claude-sonnet-5-5"


def signature(body, turns):
    """Of the system prompt, the tools and the turns, with their earlier thinking and without cache marks."""

    def unmarked(data):
        if isinstance(data, dict):
            return {key: unmarked(value) for key, value in data.items() if key != "cache_control"}
        return list(map(unmarked, data)) if isinstance(data, list) else data

    return hashlib.sha256(
        json.dumps(unmarked([body.get("system"), body.get("tools"), turns])).encode()
    ).hexdigest()


def thoughts(body):
    turns = enumerate(body["messages"])
    return [(n, block) for n, turn in turns for block in turn["content"] if block["type"] == "thinking"]


class StrictClaude:
    """It looks something up `steps` times in each turn, and then answers."""

    def __init__(self, steps=2):
        self.steps, self.replies, self.refused = steps, 0, 0

    def __call__(self, body):
        if any(block["signature"] != signature(body, body["messages"][:n]) for n, block in thoughts(body)):
            self.refused += 1
            said = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
            return failure(400, said)
        thinking = {"type": "thinking", "thinking": "Hm.", "signature": signature(body, body["messages"])}
        self.replies += "tools" in body
        if "tools" in body and self.replies % (self.steps + 1):
            call = {"type": "tool_use", "id": f"t{self.replies}", "name": "lookup", "input": {}}
            return claude([thinking, call], "tool_use")
        return claude([thinking, {"type": "text", "text": f"Answer {self.replies}. " + "More. " * 40}])


def chat(server, name=NAME, words=3, **options):
    def lookup() -> str:
        """Look it up."""
        return "word " * words

    @pb.prompt(model=model_at(server, name), tools=[lookup], **options)
    def agent(message: str, history: pb.History, shop: str = "Acme") -> str:
        """Help the customer.

        # Shop
        You work for {{ shop }}.

        # Rules
        Be brief.
        """

    return agent


def second_try_only():
    tries = []
    return lambda output: tries.append(output) or len(tries) % 2 == 0


SITUATIONS = {
    "key sections": lambda: {"key": ["rules"]},
    "reflection": lambda: {"reflect": True},
    "a turn section": lambda: {"lifetimes": {"rules": "turn"}},
    "a changed variable": lambda: {},
    "a re-ask": lambda: {"check": second_try_only()},
    "a budget cut": lambda: {"budget": 700},
    "a summary": lambda: {"budget": 700, "summarize": True},
    "a long tool result": lambda: {"words": 900},
}


def talk(agent, situation):
    history = pb.History()
    for turn in range(5):
        shop = f"Shop {turn // 2}" if situation == "a changed variable" else "Acme"
        assert agent(f"Question {turn}", history, shop).startswith("Answer")
        history = pb.History.from_json(history.to_json())


@pytest.mark.parametrize("situation", SITUATIONS)
def test_no_block_is_sent_behind_a_changed_prefix(server, situation):
    server.answer = strict = StrictClaude()
    talk(chat(server, **SITUATIONS[situation]()), situation)
    assert strict.refused == 0


@pytest.mark.parametrize("situation", SITUATIONS)
def test_model_that_the_table_doesnt_know_to_be_strict_is_asked_again_without_thinking(server, situation):
    server.answer = strict = StrictClaude()
    talk(chat(server, "anthropic:my-inference-profile", **SITUATIONS[situation]()), situation)
    assert strict.refused > 0


def test_all_thinking_goes_back_while_the_conversation_only_grows(server):
    server.answer = StrictClaude()
    talk(chat(server), "")
    assert [len(thoughts(body)) for body in server.bodies] == list(range(15))


def test_thinking_made_after_a_change_goes_back(server):
    server.answer = StrictClaude()
    talk(chat(server), "a changed variable")
    assert [len(thoughts(body)) for body in server.bodies] == [*range(6), *range(6), *range(3)]


def test_older_claude_gets_the_thinking_that_its_tool_turn_requires(server):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    call = {"type": "tool_use", "id": "t", "name": "lookup", "input": {}}
    server.script(claude([thinking, call], "tool_use"), claude([{"type": "text", "text": "Done."}]))
    chat(server, "anthropic:claude-haiku-4-5", key=["rules"])("Hello", pb.History())
    assert len(thoughts(server.bodies[-1])) == 1
