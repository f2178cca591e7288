"""The CPU that tracing adds to each step of an agent, the thread that writes the traces included.

    python benchmarks/trace_overhead.py

A step is one reply and the tool that it calls. The model is scripted, so that little else takes time.
"""

import statistics
import tempfile
import time
from contextlib import chdir
from itertools import cycle

from opentelemetry.sdk.trace import TracerProvider

import promptboard as pb
from promptboard.core.messages import Reply, ToolCall
from promptboard.testing import ScriptedModel

ROUNDS, CALLS, STEPS = 41, 20, 5
HISTORY = [{"role": ("user", "assistant")[n % 2], "content": "我的包裹到哪里了？" * 10} for n in range(10)]
MODES = {
    "Off": None,
    "Without text": {"text": False},
    "With text": {"text": True},
    "With text and OpenTelemetry": {"text": True, "otel": TracerProvider()},
}


async def look_up(order: str) -> str:
    """Find an order."""
    return "包裹已到上海转运中心，预计明天送达。" * 50


def make_agent():
    calls = [
        Reply("", tool_calls=(ToolCall(f"c{n}", "look_up", '{"order": "A17"}'),)) for n in range(STEPS - 1)
    ]
    replies = cycle([*calls, Reply("明天送达。")])
    rules = pb.Section("rules", "回答要简短，不要承诺赔偿。" * 200 + "{{ shop }}")

    @pb.prompt(model=ScriptedModel(lambda request: next(replies)), tools=[look_up], sections=[rules])
    def agent(question: str, history: pb.History, shop: str = "小店") -> str:
        """你是网店的客服。"""

    return agent


def milliseconds_a_step(mode):
    agent = make_agent()
    if mode is not None:
        pb.tracing.enable(**mode)
    agent("我的订单呢？", pb.History())
    pb.tracing.flush()
    started = time.process_time()
    for _ in range(CALLS):
        agent("我的订单呢？", pb.History.from_openai(HISTORY))
    pb.tracing.disable()
    return (time.process_time() - started) / (CALLS * STEPS) * 1000


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        rounds = [{name: milliseconds_a_step(mode) for name, mode in MODES.items()} for _ in range(ROUNDS)]
    for name in MODES:
        added = [each[name] - each["Off"] for each in rounds]
        whole = statistics.median(each[name] for each in rounds)
        spread = "quartiles {0:+.2f} and {2:+.2f}".format(*statistics.quantiles(added))
        print(f"{name:<30}{whole:.2f} ms a step, {statistics.median(added):+.2f} ({spread})")
