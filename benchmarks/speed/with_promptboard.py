import csv
import json
import os
import sys
import time
from contextlib import redirect_stdout
from itertools import chain
from pathlib import Path
from statistics import median

import job

import promptboard as pb

RUN = 50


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
        csv.writer(file).writerows(chain([["message", "expected.team", "expected.urgent"]], rows))
    sys.argv = ["promptboard", "eval", f"{__file__}:triage", "cases.csv", "--gate", "accuracy=1"]
    with Path("out.txt").open("w") as out, redirect_stdout(out):
        try:
            main()
        except SystemExit as done:
            return int(not done.code)


def traced(count):
    """The seconds that tracing adds to a call. Short runs with and without it take turns."""
    waits, cpu = {False: [], True: []}, {False: 0, True: 0}
    for run in range(2 * (count // RUN + 1)):
        pb.tracing.enable() if (on := bool(run % 2)) else pb.tracing.disable()
        triage(job.message(0))  # It opens the store.
        start = time.process_time()
        for number in range(RUN):
            began = time.perf_counter()
            job.check(number, triage(job.message(number)))
            waits[on].append(time.perf_counter() - began)
        pb.tracing.flush()
        cpu[on] += time.process_time() - start
    return {
        "cpu": (cpu[True] - cpu[False]) / len(waits[True]),
        "wall": median(waits[True]) - median(waits[False]),
    }


if __name__ == "__main__":
    os.environ |= {"OPENAI_BASE_URL": sys.argv[2], "OPENAI_API_KEY": job.KEY}
    if sys.argv[1] == "traced":
        print(json.dumps(traced(int(sys.argv[3]))))
    else:
        job.main(lambda url: triage, lambda url: triage_async, evaluate)
