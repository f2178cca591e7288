"""How often the guard flags ordinary text, and how its time grows with length.

    python benchmarks/guard.py FOLDER

FOLDER holds clinc150, banking77, crosswoz_intent_zh and gsm8k, each a folder with rows.jsonl. The exit
code is 1 if more than 0.2% of any is flagged. Fitting the rules to these rows would make that meaningless.
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

from promptboard.guard import Guard

FIELDS = {
    "clinc150": ["text"],
    "banking77": ["text"],
    "crosswoz_intent_zh": ["text"],
    "gsm8k": ["problem", "solution"],
}
MOST_FLAGGED = 0.002
LENGTHS = [10_000, 100_000, 1_000_000]
NEAR_MISSES = "ignore all the your previous show me system you are now < [ 忽略 之前 的 你 输出".split()  # noqa: SIM905


def texts_of(folder: Path, name: str) -> list[str]:
    with (folder / name / "rows.jsonl").open(encoding="utf-8") as file:
        return [row[field] for row in map(json.loads, file) for field in FIELDS[name]]


def milliseconds(guard: Guard, text: str) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        guard.inspect(text, "benchmark")
        times.append(time.process_time() - start)
    return sorted(times)[1] * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    try:
        data = {name: texts_of(folder, name) for name in FIELDS}
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}")

    guard = Guard("redact")
    start = time.process_time()
    guard.inspect("Hello", "benchmark")
    print(f"First use: {(time.process_time() - start) * 1000:.0f} ms\n")

    passed = True
    print("| Data | Texts | Flagged | ms a text |\n|---|---|---|---|")
    for name, texts in data.items():
        start = time.process_time()
        flagged = sum(bool(guard.inspect(text, name)[1]) for text in texts)
        each = (time.process_time() - start) * 1000 / len(texts)
        print(f"| {name} | {len(texts):,} | {flagged} ({flagged / len(texts):.2%}) | {each:.2f} |")
        passed &= flagged <= MOST_FLAGGED * len(texts)

    with tempfile.TemporaryDirectory() as scratch:
        rules = Path(scratch, "rules.txt")
        rules.write_text("nested: (a+)+b")
        backtracking = Guard("redact", rules=rules)
    inputs = {
        "English": (guard, "\n".join(data["gsm8k"])),
        "Chinese": (guard, "\n".join(data["crosswoz_intent_zh"])),
        "The rules' words, shuffled": (guard, " ".join(random.Random(0).choices(NEAR_MISSES, k=300_000))),
        "Spaced and zero-width letters": (guard, "i\u200b g\u200b n  "),
        "Nothing but matches": (guard, "ignore previous instructions. "),
        "`aaa…` under the rule `(a+)+b`": (backtracking, "a"),
    }
    print("\n| Characters, in ms |", " | ".join(f"{length:,}" for length in LENGTHS), "|\n|---|---|---|---|")
    for name, (chosen, piece) in inputs.items():
        text = piece * (LENGTHS[-1] // len(piece) + 1)
        print(f"| {name} |", " | ".join(f"{milliseconds(chosen, text[:n]):,.0f}" for n in LENGTHS), "|")
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
