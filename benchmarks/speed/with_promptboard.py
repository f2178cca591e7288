import csv
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

import job

import promptboard as pb


@pb.prompt(model=f"openai:{job.MODEL}")
def triage(message: str) -> job.Ticket:
    """Route a customer's message to the right team."""


@pb.prompt(model=f"openai:{job.MODEL}")
async def triage_async(message: str) -> job.Ticket:
    """Route a customer's message to the right team."""


def evaluate(url, count):
    """The whole command: it reads a CSV, stores every reply and the run, and writes its report."""
    from promptboard.cli import main

    with Path("cases.csv").open("w", newline="") as file:
        rows = ([job.message(number), *job.answer(number).values()] for number in range(count))
        csv.writer(file).writerows([["message", "expected.team", "expected.urgent"], *rows])
    sys.argv = ["promptboard", "eval", f"{__file__}:triage", "cases.csv", "--gate", "accuracy=1"]
    with Path("out.txt").open("w") as out, redirect_stdout(out):
        try:
            main()
        except SystemExit as done:
            return int(not done.code)


if __name__ == "__main__":
    os.environ |= {"OPENAI_BASE_URL": sys.argv[2], "OPENAI_API_KEY": job.KEY}
    job.main(lambda url: triage, lambda url: triage_async, evaluate)
