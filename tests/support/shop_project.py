"""A Chinese project for the dashboard: a classifier, an extractor, an agent, and a function with an SDK."""

import contextvars
import json
import re
import runpy
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import uvicorn

import promptboard as pb
from tests.support.scripted_server import asked, completion

RULE = "提到银行卡的，交给卡务。"
SOURCE = f'''
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

import promptboard as pb

MODEL = "openai:shop-1"


@pb.prompt(model="openai:shop-1", fallback=lambda: "其他")
def triage(message: str) -> Literal["卡务", "转账", "其他"]:
    """把客户的消息交给对应的团队。

    ## rules
    {RULE}
    提到汇款的，交给转账。

    ## tone
    只回答团队的名字，不要解释。
    """


class Ticket(BaseModel):
    team: Literal["cards", "transfers"]
    urgent: bool


@pb.prompt(model=MODEL)
def extract(message: str) -> Ticket:
    """Fill in a ticket."""


def refund(order: str) -> str:
    """Refund an order."""
    Path("refunded").write_text(order)
    return f"订单 {{order}} 已退款 30 元"


def policy(question: str) -> list[str]:
    return ["七天内可以退货。", "退款三天到账。"]


@pb.prompt(model=MODEL, tools=[refund], sections=[pb.context.references(policy)])
def agent(question: str, history: pb.History) -> str:
    """你是网店的客服，请用简短的中文回答顾客的问题。"""
'''
APP = f'''
from openai import OpenAI

SYSTEM = """把客户的消息交给对应的团队。

## rules
{RULE}

## tone
只回答团队的名字，不要解释。"""


def route(message: str) -> str:
    messages = [{{"role": "system", "content": SYSTEM}}, {{"role": "user", "content": message}}]
    return OpenAI().chat.completions.create(model="shop-1", messages=messages).choices[0].message.content
'''
CASES = [(f"我的银行卡丢了，第{n}次", "卡务") if n % 2 else (f"汇款{n}元没到", "转账") for n in range(40)]


def answer(body):
    """It routes messages about cards rightly only while the prompt has the rule."""
    system, last = body["messages"][0]["content"], body["messages"][-1]
    if body.get("tools"):
        if last["role"] == "tool":
            return f"好的，{last['content']}。"
        if not (order := re.search(r"[A-Z]\d+", asked(body))):
            return "您好，请问有什么可以帮您？"
        function = {"name": "refund", "arguments": json.dumps({"order": order[0]})}
        return completion(
            None, "tool_calls", tool_calls=[{"id": "c1", "type": "function", "function": function}]
        )
    if "ticket" in system:
        return '{"team": "cards", "urgent": false}'
    if "银行卡" in asked(body):
        return "卡务" if "交给卡务" in system else "其他"
    return "转账"


def write_project(server, cases=CASES):
    """Returns the module's names."""
    server.answer = answer
    Path("shop.py").write_text(SOURCE)
    Path("app.py").write_text(APP)
    Path("cases.csv").write_text("message,expected\n" + "".join(f"{text},{team}\n" for text, team in cases))
    return runpy.run_path("shop.py")


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


@contextmanager
def traced(text=True):
    pb.tracing.enable(text=text)
    try:
        yield
    finally:
        pb.tracing.disable()


@contextmanager
def serving(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=contextvars.Context().run, args=(server.run, [listener]))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
