"""What a model adds to the homework grader's rules, and what it spoils.

    python benchmarks/homework_model.py MODEL [PAPERS] [--count 40] [--seconds 600]

The model is asked only where the rules can't tell, so the solutions are drawn from those, half right and half
wrong. They are graded as if the model had qualified. Whether it does is reported too.
"""

import argparse
import os
import random
import time
from collections import Counter

from homework import feedback, qualification, reviewer, validator
from homework_papers import folders, grader_for, items_of


def undecided(papers: str) -> list[tuple]:
    """With the teacher's solutions, and then without them where that leaves the rules undecided."""
    found = {}
    for with_references in (True, False):
        for folder in folders([papers]):
            pairs = list(items_of(folder))
            grader = grader_for([item for item, _ in pairs] if with_references else None)
            for item, question in pairs:
                for label in ("right", "wrong") if question else ():
                    student = feedback.Student("intermediate")
                    if grader.graded(question, item[label], student, "en", with_model=False).verdict.is_open:
                        reference = grader.references.find(question.number, question.whole or question.text)
                        row = label, question, item[label], reference, folder.name[:2]
                        found.setdefault((question.text, label), row)
    return list(found.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("papers", nargs="?", default="held-out")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seconds", type=float, default=600, help="the time limit of one review")
    options = parser.parse_args()

    os.environ.pop("PROMPTBOARD_MODEL", None)
    rows = undecided(options.papers)
    random.Random(0).shuffle(rows)
    rows.sort(key=lambda row: row[3] is None)
    drawn = [
        row
        for label in ("right", "wrong")
        for row in [r for r in rows if r[0] == label][: options.count // 2]
    ]

    os.environ["PROMPTBOARD_MODEL"] = options.model
    reviewer.review = reviewer.review.replace(timeout=options.seconds)
    print(f"Qualifies: {qualification.qualifies()}", flush=True)
    counts: Counter[tuple[str, str, str]] = Counter()
    began = time.monotonic()
    for label, question, solution, reference, language in drawn:
        verdict = validator.validate(question.wording, solution, reference, language, part=question.part)
        how = "" if verdict.result == "unsure" else "verified" if verdict.verified else "opinion"
        counts[label, verdict.result.replace("missing", "wrong"), how] += 1
        print(language, question.number, question.part or "", label, "->", verdict.result, how, flush=True)
    print(f"{len(drawn)} solutions, {sum(row[3] is not None for row in drawn)} with a reference")
    print(f"{(time.monotonic() - began) / len(drawn):.0f} s each")
    for (label, result, how), count in sorted(counts.items()):
        print(f"{count} {label} solutions called {result} {how}")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
