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


def numbers_of(row: dict) -> list[int]:
    return [int(number) for number in re.findall(r"(?<![\d.,/])\d+(?![.,/]?\d)", row["problem"])] or [1]


def made_up(row: dict, numbers: list[int]) -> list[str]:
    """One true sum: these numbers, and whatever it takes to end in the answer."""
    return [f"{'+'.join(map(str, numbers))}{int(row['answer']) - sum(numbers):+} = {row['answer']}"]


def from_one_number(row: dict) -> list[str]:
    return made_up(row, [random.Random(row["problem"]).choice(numbers_of(row))])


def from_all_numbers(row: dict) -> list[str]:
    return made_up(row, numbers_of(row))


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
    references = {"final answer": lambda r: r["answer"], "worked solution": lambda r: unmarked(r["solution"])}
    invented = [
        run(f"gsm8k, a sum made up {steps.__name__.replace('_', ' ')}, {name}", gsm8k, steps, reference)
        for steps in (from_one_number, from_all_numbers)
        for name, reference in references.items()
    ]
    run("mr_gsm8k, worked solution", mr_gsm8k, listed, lambda r: unmarked(r["reference_solution"]))
    run("mr_gsm8k, no reference", mr_gsm8k, listed, lambda r: None)
    is_fair = correct["faulted"] <= 0.01 and correct["right"] >= 0.75
    passes = max(each["right"] for each in invented)
    return 0 if arithmetic["exact"] >= 0.95 and is_fair and passes <= 0.05 else 1


if __name__ == "__main__":
    raise SystemExit(main())
