"""How often the metrics of free text agree with model-labelled pairs, literally and by meaning.

    python benchmarks/by_meaning.py local:granite-2b [SET ...]

The pairs in benchmarks/data were written and labelled by models that had not seen the judge's prompts.
Rulings are stored under build, so a run that is stopped resumes.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from splits import read_rows, split

import promptboard as pb
from promptboard.stats.intervals import mean_interval

DATA = Path(__file__).with_name("data")
# The share of each set that the prompts were built on.
SETS = {"pairs_en": 1 / 3, "pairs_zh": 1 / 3, "anchors": 1 / 2}


def echo(reply: str) -> str:
    return reply


def case_of(row: dict) -> dict:
    cell = {"call_to_action": "anywhere", "sentiment": row["label"]}.get(row["metric"], row["item"])
    return {"reply": row["reply"], row["metric"]: cell}


def is_right(row: dict, score: float | None) -> bool:
    """An unscored pair counts as wrong."""
    should_pass = not row["label"] if row["metric"] == "forbidden" else bool(row["label"])
    return score is not None and (score == 1) == should_pass


def measure(title: str, rows: list[dict], **settings) -> None:
    Path("build").mkdir(exist_ok=True)
    run = pb.Suite(echo, map(case_of, rows), **settings).run(store="sqlite:///build/by_meaning.db")
    groups = defaultdict(list)
    for row, trial in zip(rows, run.trials, strict=True):
        right = is_right(row, trial.scores[row["metric"]])
        kind = f"{row['metric']} {row['kind']}" + (f" {row['label']}" if row["kind"] == "order" else "")
        for group in ("all", row["metric"], kind):
            groups[group].append([right])
    print(f"{title}: {run.calls} calls")
    for group, found in sorted(groups.items()):
        low, high = mean_interval(found)
        print(f"  {group:26} {sum(map(sum, found))} of {len(found)} ({low:.2f} to {high:.2f})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("judge", help='A model\'s name, or "none" for the scores without the flag.')
    parser.add_argument("sets", nargs="*", metavar="set", help=f"{', '.join(SETS)}; all by default")
    parser.add_argument("--development", action="store_true", help="Use the part that was built on.")
    given = parser.parse_args()
    settings = {} if given.judge == "none" else {"judge": given.judge, "by_meaning": True}
    for name in given.sets or SETS:
        parts = split(read_rows(DATA / f"{name}.jsonl"), lambda row: row["reply"], SETS[name])
        # Questions of one kind and language share their prompt's prefix.
        rows = sorted(parts[not given.development], key=lambda row: (row["metric"], row.get("lang", "")))
        measure(name, rows, **settings)


if __name__ == "__main__":
    main()
