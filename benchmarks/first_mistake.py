"""How well the homework grader's rules find the first wrong step, with no model.

    python benchmarks/first_mistake.py FOLDER [--half built-on|held-out] [--misses]

FOLDER holds bigbench_mistake_arithmetic, gsm8k and mr_gsm8k, each a folder with rows.jsonl. A solution is
never its own reference. The exit code is 1 if a target is missed.
"""

import argparse
import json
import os
import random
import re
from collections import Counter
from pathlib import Path

from homework.validator import validate


def rows_of(folder: Path, name: str) -> list[dict]:
    with (folder / name / "rows.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def unmarked(solution: str) -> str:
    return re.sub("<<.*?>>", "", solution)


def made_up(row: dict) -> list[str]:
    """One true sum that starts from a number of the question, and ends in the answer."""
    numbers = [int(number) for number in re.findall(r"(?<![\d.,/])\d+(?![.,/]?\d)", row["problem"])] or [1]
    start, answer = random.Random(row["problem"]).choice(numbers), int(row["answer"])
    return [f"{start} {'+' if answer >= start else '-'} {abs(answer - start)} = {answer}"]


def measure(title: str, cases: list[tuple[str, list[str], str | None, int | None]], misses: bool) -> dict:
    """A case is a question, its steps, the reference, and the index of the first wrong step or None."""
    counts: Counter[str] = Counter()
    for question, steps, reference, wrong in cases:
        verdict = validate(question, "\n".join(" ".join(step.split()) for step in steps), reference)
        faulted = verdict.result in ("wrong", "missing")
        exact = (
            verdict.result == "right"
            if wrong is None
            else verdict.result == "wrong" and verdict.step == wrong
        )
        counts.update({verdict.result: 1, "exact": exact, "faulted": faulted})
        counts["slips"] += verdict.kind in ("arithmetic", "equation")
        counts["exact slips"] += exact and verdict.kind in ("arithmetic", "equation")
        if misses and not exact:
            print(json.dumps({"in": title, "wrong": wrong, "reference": reference, **verdict.model_dump()}))
    names = ["exact", "right", "wrong", "missing", "unsure", "slips", "exact slips"]
    print(
        f"{title}: {len(cases)} rows; "
        + ", ".join(f"{n} {counts[n]} ({counts[n] / len(cases):.1%})" for n in names)
    )
    return {name: counts[name] / len(cases) for name in [*names, "faulted"]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="print each row that isn't exact")
    parser.add_argument("--half", choices=["built-on", "held-out"], help="the even rows, or the odd ones")
    options = parser.parse_args()
    os.environ.pop("PROMPTBOARD_MODEL", None)

    def run(title, rows, steps, reference):
        rows = rows[options.half == "held-out" :: 2] if options.half else rows
        cases = [
            (r["problem"], steps(r), reference(r), n - 1 if (n := r.get("first_wrong_step")) else None)
            for r in rows
        ]
        return measure(title, cases, options.misses)

    def listed(row):
        return row["steps"]

    def written(row):
        return unmarked(row["solution"]).splitlines()

    bigbench = rows_of(options.folder, "bigbench_mistake_arithmetic")
    # Rows marked free of mistakes whose answer is wrong have no usable label.
    bigbench = [r for r in bigbench if r["first_wrong_step"] or r["given_answer"] == r["answer"]]
    gsm8k, mr_gsm8k = rows_of(options.folder, "gsm8k"), rows_of(options.folder, "mr_gsm8k")

    arithmetic = run("bigbench, final answer", bigbench, listed, lambda r: r["answer"])
    run("bigbench, no reference", bigbench, listed, lambda r: None)
    correct = run("gsm8k, final answer", gsm8k, written, lambda r: r["answer"])
    run("gsm8k, no reference", gsm8k, written, lambda r: None)
    run("gsm8k, final answer plus one", gsm8k, written, lambda r: str(int(r["answer"]) + 1))
    invented = [
        run("gsm8k, a made-up sum, final answer", gsm8k, made_up, lambda r: r["answer"]),
        run("gsm8k, a made-up sum, worked solution", gsm8k, made_up, lambda r: unmarked(r["solution"])),
    ]
    run("mr_gsm8k, worked solution", mr_gsm8k, listed, lambda r: unmarked(r["reference_solution"]))
    run("mr_gsm8k, no reference", mr_gsm8k, listed, lambda r: None)
    passes = max(each["right"] for each in invented)
    return 0 if arithmetic["exact"] >= 0.95 and correct["faulted"] <= 0.01 and passes <= 0.05 else 1


if __name__ == "__main__":
    raise SystemExit(main())
