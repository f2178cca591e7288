"""How well the metrics that are models agree with public labels.

    python benchmarks/metrics.py FOLDER [PART ...]

FOLDER holds stsb_en_zh, begin_wow, summedits, authorship_gpt4_en and authorship_essays_en, each a folder
with rows.jsonl. The exit code is 1 if a target is missed. Fitting a metric to these rows would make that
meaningless.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from pathlib import Path

import promptboard as pb
from promptboard.evals.metrics.hallucination import MULTILINGUAL
from promptboard.stats.intervals import mean_interval

REVIEW = 0.6


def rows_of(folder: Path, name: str) -> list[dict]:
    with (folder / name / "rows.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def measured(title: str, metric, rows: list[dict], **options):
    start = time.process_time()
    with tempfile.TemporaryDirectory() as scratch:
        result = pb.calibrate(metric, rows, store=f"sqlite:///{scratch}/store.db", **options)
    print(f"{title}: {result.scored} of {len(rows)} rows scored, {time.process_time() - start:.0f} CPU s")
    for name, each in result.figures.items():
        print(f"  {name:18} {each.value:.3f} ({each.low:.3f} to {each.high:.3f})", flush=True)
    return result


def stsb(given) -> bool:
    rows, met = rows_of(given.folder, "stsb_en_zh"), True
    for language, target in (("en", 0.85), ("zh", 0.82)):
        pairs = [
            {"output": row[f"a_{language}"], "reference": [row[f"b_{language}"]], "label": row["score"]}
            for row in rows
        ]
        met &= measured(f"similarity, {language}", "similarity", pairs).figures["spearman"].value >= target
    return met


def unsupported(title: str, rows: list[dict], metric: str = "hallucination") -> float:
    """An output counts as flagged if any of its sentences is, so no threshold is fitted."""
    claims = [
        {"id": row["source"], "output": row["claim"], "source": row["source"], "label": row["label"]}
        for row in rows
    ]
    result = measured(f"{metric}, {title}", metric, claims, threshold=0)
    return result.figures["balanced_accuracy"].value


def begin(given) -> bool:
    return unsupported("begin_wow", rows_of(given.folder, "begin_wow")) >= 0.85


def multilingual(given) -> bool:
    """The model that reads Chinese, on English rows, for want of labelled Chinese ones."""
    unsupported("begin_wow", rows_of(given.folder, "begin_wow"), f"hallucination={MULTILINGUAL}")
    return True


def summedits(given) -> bool:
    rows = rows_of(given.folder, "summedits")
    unsupported("summedits", random.Random(0).sample(rows, min(given.sample, len(rows))))
    return True


def authorship(given) -> bool:
    """The metric scores one of its own samples with a classifier that never saw that sample's id."""
    news, essays = (
        [row | {"id": row["doc"], "output": row["text"]} for row in rows_of(given.folder, name)]
        for name in ("authorship_gpt4_en", "authorship_essays_en")
    )
    native = [row for row in essays if row["group"] != "TOEFL_real"]
    result = measured("authenticity, gpt4", pb.metrics.authenticity(news), news, threshold=REVIEW)
    for title, samples in (("gpt4", news), ("essays without TOEFL", native), ("essays", essays)):
        metric = pb.metrics.authenticity(samples)
        scored = measured(f"authenticity, essays, trained on {title}", metric, essays, threshold=REVIEW).rows
        for group in sorted({row["group"] for row in essays}):
            flags = [
                [s.score < REVIEW] for s, row in zip(scored, essays, strict=True) if row["group"] == group
            ]
            count, (low, high) = sum(flag for (flag,) in flags), mean_interval(flags)
            print(f"  flagged in {group}: {count} of {len(flags)} ({low:.2f} to {high:.2f})")
    return result.figures["auc"].value >= 0.95


def main() -> int:
    parts = {part.__name__: part for part in (stsb, begin, multilingual, summedits, authorship)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="part", help=f"{', '.join(parts)}; all by default")
    parser.add_argument("--sample", type=int, default=60, help="rows of summedits, drawn with seed 0")
    given = parser.parse_args()
    if unknown := set(given.parts) - parts.keys():
        parser.error(f"no part {unknown.pop()}")
    missed = [name for name in given.parts or parts if not parts[name](given)]
    print(f"Missed: {', '.join(missed)}" if missed else "Every target is met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
