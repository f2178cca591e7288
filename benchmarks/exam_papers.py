"""Does each exam paper give exactly its printed sequence of questions, with rules alone?

    python benchmarks/exam_papers.py FOLDER

FOLDER holds PDFs. Those that aren't in PRINTED are listed with no verdict.
"""

import argparse
import os
import time
from pathlib import Path

from homework.errors import InputError
from homework.extractor import find_questions
from homework.parser import parse

# The last number printed in each paper. All count from 1.
PRINTED = {
    "en_homework13_quadratics.pdf": 3,
    "en_homework1_angles.pdf": 3,
    "en_homework3_limits.pdf": 2,
    "zh_bhcexam_student.pdf": 21,
    "zh_bhcexam_teacher.pdf": 21,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    papers = sorted(parser.parse_args().folder.glob("*.pdf"))
    if not papers:
        parser.error("the folder holds no PDF")
    os.environ.pop("PROMPTBOARD_MODEL", None)
    exact = []
    for path in papers:
        began = time.process_time()
        try:
            document = parse(path.read_bytes())
            numbers = [int(question.number) for question in find_questions(document.text)]
            found = f"{document.pages} pages, {1000 * (time.process_time() - began):.0f} ms, {numbers}"
        except InputError as refusal:
            numbers, found = [], refusal.code
        if path.name in PRINTED:
            exact.append(numbers == list(range(1, PRINTED[path.name] + 1)))
            found += ", exact" if exact[-1] else ", WRONG"
        print(f"{path.name}: {found}")
    print(f"{sum(exact)} of {len(exact)} exact")
    return int(not all(exact))


if __name__ == "__main__":
    raise SystemExit(main())
