"""The job that every contender does, and how it is timed. It needs only pydantic.

python with_X.py one|many|slow URL COUNT    typed calls; prints the CPU and wall seconds of COUNT calls
python with_X.py eval URL COUNT             an evaluation, which the caller times as a whole process
"""

import asyncio
import json
import sys
import time
from typing import Literal

from pydantic import BaseModel

MODEL, KEY = "gpt-4o-mini", "none"
TASK = "Route a customer's message to the right team."
TEAMS = ("cards", "transfers", "account")
CONCURRENCY = {"many": 64, "slow": 100, "eval": 8}
WARM_UP = 130


class Ticket(BaseModel):
    team: Literal["cards", "transfers", "account"]
    urgent: bool


def message(number: int) -> str:
    return f"My payment #{number} has not arrived."


def answer(number: int) -> dict:
    return {"team": TEAMS[number % 3], "urgent": number % 2 == 0}


def check(number: int, ticket) -> None:
    if {"team": ticket.team, "urgent": ticket.urgent} != answer(number):
        raise SystemExit(f"Wrong answer {number}: {ticket!r}")


def main(blocking=None, awaited=None, evaluate=None) -> None:
    """The first two make a function from a message to a ticket. The last gives the share that was right."""
    mode, url, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
    if mode == "eval":
        if (score := evaluate(url, count)) != 1:
            raise SystemExit(f"The evaluation scored {score}, and not 1.")
    elif mode == "one":
        print(json.dumps(_one_by_one(blocking(url), count)))
    else:
        print(json.dumps(asyncio.run(_side_by_side(awaited, url, count, CONCURRENCY[mode]))))


def _one_by_one(ask, count: int) -> dict:
    for numbers in (range(WARM_UP), range(WARM_UP, WARM_UP + count)):
        cpu, wall = time.process_time(), time.perf_counter()
        for number in numbers:
            check(number, ask(message(number)))
    return {"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}


async def _side_by_side(make, url: str, count: int, concurrency: int) -> dict:
    async def work(numbers) -> None:
        for number in numbers:
            check(number, await ask(message(number)))

    ask = make(url)
    for numbers in (iter(range(WARM_UP)), iter(range(WARM_UP, WARM_UP + count))):
        cpu, wall = time.process_time(), time.perf_counter()
        await asyncio.gather(*(work(numbers) for _ in range(concurrency)))
    return {"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}
