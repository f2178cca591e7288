"""How well the metrics that are models agree with public labels.

    python benchmarks/metrics.py FOLDER [PART ...]

FOLDER holds stsb_en_zh, begin_wow, ocnli_zh, summedits, asap_zh, uci_sentences, authorship_gpt4_en and
authorship_essays_en, each a folder with rows.jsonl. The exit code is 1 if a target is missed. Fitting a
metric to the held-out rows would make that meaningless.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

from splits import read_rows, split

import promptboard as pb
from promptboard.core.text.claims import claims
from promptboard.evals.metrics.claim_filter import ClaimFilter
from promptboard.evals.metrics.similarity import DEFAULT_MODEL
from promptboard.stats.intervals import mean_interval

REVIEW = 0.6


def rows_of(folder: Path, name: str) -> list[dict]:
    return read_rows(folder / name / "rows.jsonl")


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
    outputs = [
        {"id": row["source"], "output": row["claim"], "source": row["source"], "label": row["label"]}
        for row in rows
    ]
    result = measured(f"{metric}, {title}", metric, outputs, threshold=0)
    return result.figures["balanced_accuracy"].value


def begin(given) -> bool:
    _, rows = split(rows_of(given.folder, "begin_wow"), lambda row: row["source"])
    return unsupported("begin_wow", rows) >= 0.85


def scores_of(metric: str, cases: list[dict]) -> list[tuple[float | None, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        run = pb.Suite(lambda text: text, cases).run(store=f"sqlite:///{scratch}/store.db")
    for warning in run.warnings:
        print(f"  warning: {warning}")
    return [(trial.scores[metric], trial.notes.get(metric, "")) for trial in run.trials]


def share(title: str, found: list[bool]) -> float:
    low, high = mean_interval([[each] for each in found])
    print(f"  {title}: {sum(found)} of {len(found)} ({low:.2f} to {high:.2f})", flush=True)
    return sum(found) / len(found)


def ocnli(given) -> bool:
    """An unscored row counts as not flagged, so it is a miss unless it is faithful."""
    _, rows = split(rows_of(given.folder, "ocnli_zh"), lambda row: row["premise"])
    scores = scores_of("hallucination", [{"text": row["claim"], "source": row["premise"]} for row in rows])
    flagged = {}
    for label in ("entailment", "contradiction", "neutral"):
        own = [score for (score, _), row in zip(scores, rows, strict=True) if row["label"] == label]
        flagged[label] = share(
            f"ocnli_zh, {label}, {own.count(None)} unscored, flagged", list(map(bool, own))
        )
    balanced = (1 - flagged["entailment"] + flagged["contradiction"]) / 2
    print(f"  balanced accuracy: {balanced:.3f}")
    return balanced >= 0.82 and flagged["entailment"] <= 0.2


def courtesies(given) -> bool:
    """Which model-labelled sentences are checked as claims."""
    _, rows = split(read_rows(Path(__file__).with_name("data") / "sentences.jsonl"), lambda row: row["text"])
    claim_filter = ClaimFilter(DEFAULT_MODEL)
    for language, kind in sorted({(row["lang"], row["kind"]) for row in rows}):
        own = [claims(row["text"]) for row in rows if (row["lang"], row["kind"]) == (language, kind)]
        share(f"{language}, {kind}, set phrases only", list(map(bool, own)))
        share(f"{language}, {kind}, with the classifier", [any(map(claim_filter.claim_in, s)) for s in own])
    return True


def tone(given) -> bool:
    """Balanced accuracy is that of the demand "positive". Reviews with three stars are left out."""
    _, reviews = split(rows_of(given.folder, "asap_zh"), lambda row: row["text"])
    _, english = split(rows_of(given.folder, "uci_sentences"), lambda row: row["text"])
    sets = {
        "asap_zh": [(row["text"], row["stars"] > 3) for row in reviews if row["stars"] != 3],
        "uci_sentences": [(row["text"], row["label"] == "positive") for row in english[:300]],
    }
    met = True
    for name, rows in sets.items():
        scores = scores_of("sentiment", [{"text": text, "sentiment": "positive"} for text, _ in rows])
        good, bad = ([s for s, row in zip(scores, rows, strict=True) if row[1] is y] for y in (True, False))
        passed = share(f"{name}, positive ones that pass", [score == 1 for score, _ in good])
        failed = share(f"{name}, negative ones that fail", [score == 0 for score, _ in bad])
        share("  that read as negative, and not as neutral", ["reads as negative" in note for _, note in bad])
        print(f"  balanced accuracy: {(passed + failed) / 2:.3f}")
        met &= (passed + failed) / 2 >= 0.9
    return met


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
    parts = {part.__name__: part for part in (stsb, begin, ocnli, courtesies, summedits, tone, authorship)}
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
