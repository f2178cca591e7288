"""The homework grader on whole papers, from the PDF to the verdict.

    python benchmarks/homework_papers.py build|held-out|FOLDER... [--misses]

The papers are in benchmarks/papers. Any other FOLDER also holds paper.pdf and key.yaml.
The rules grade alone.
"""

import argparse
import os
import re
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

from homework import feedback
from homework.flow import Grader
from homework.maths.latex import SYMBOLS
from homework.paper import read_paper
from homework.references import read_references
from ruamel.yaml import YAML

PAPERS = Path(__file__).with_name("papers")
SPLITS = {
    "build": ["en-chromium", "zh-libreoffice", "en-latex"],
    "held-out": ["zh-chromium", "en-libreoffice", "zh-latex"],
}
SAME_SIGNS = str.maketrans("−⋅⩽⩾∘≌∆", "-·≤≥°≅△")
LAID_OUT = re.compile(r"\\d?frac|\\sqrt|\^|cases")


def folders(names: list[str]) -> list[Path]:
    return [
        PAPERS / each if name in SPLITS else Path(name) for name in names for each in SPLITS.get(name, [name])
    ]


def items_of(folder: Path):
    """Each item of the key, with the question that was read for it, or None."""
    paper = read_paper((folder / "paper.pdf").read_bytes())
    found = {(each.number, each.part): each for q in paper.questions for each in (q, *q.parts)}
    for item in YAML(typ="safe").load(folder / "key.yaml"):
        part = str(item["part"]) if item.get("part") else None
        yield item, found.get((str(item["number"]), part))


def grader_for(items: list[dict] | None, *, trust_model: bool = False) -> Grader:
    """With the teacher's solutions under their numbers alone, or with none."""
    entries = [
        (f"{i['number']}({i['part']})" if i.get("part") else i["number"], i["reference"]) for i in items or []
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "references.md"
        path.write_text("".join(f"## {name}\n{text}\n" for name, text in entries or [(9999, "0")]), "utf-8")
        return Grader(read_references(path), feedback.read_templates(), trust_model)


def canonical(latex: str) -> str:
    """Without what printing may change: spaces, fonts, sizes, blanks, and the braces of one digit."""
    for pattern, replacement in [
        (r"\\left\\\{\s*\\begin\{\w+\}(?:\{\w+\})?", r"\\begin{cases}"),
        (r"\\end\{\w+\}(?:\s*\\right\.)?", r"\\end{cases}"),
        (r"[,，]?\s*\\\\(?:\[\w+\])?", ";"),
        (r"\\(?:underline|hspace|phantom)\{[^{}]*(?:\{[^{}]*\})?\}|_{2,}|&", ""),
        (r"\\(?:left|right|[bB]igg?[lr]?|displaystyle|q?quad|[(),;! ])", ""),
        (r"\\(?:text|mathrm)\{([^{}]*)\}|\\overline\{([A-Z]+)\}|\{(,)\}", r" \1\2\3"),
        (r"\\[dt]frac", r"\\frac"),
        (r"\^\{?\\circ\}?", "°"),
        (r"([\^_]|\\sqrt ?)(\w)", r"\1{\2}"),
        (r"\\([A-Za-z]+|[%$])", lambda command: SYMBOLS.get(command[1], command[1])),
        (r"[²³]", lambda power: "^{" + unicodedata.normalize("NFKC", power[0]) + "}"),
        (r"\s", ""),
    ]:
        latex = re.sub(pattern, replacement, latex)
    return unicodedata.normalize("NFKC", latex).translate(SAME_SIGNS)


def formulas_of(item: dict) -> list[str]:
    """Those with an operator or a layout, and not a lone letter or number."""
    formulas = re.findall(r"(?<!\\)\$(.+?)(?<!\\)\$", item["text"], re.S)
    return [each for each in formulas if re.search(r"[-+=<>^|]|\\[a-z]", each.replace(" ", ""))]


def outcome_of(formula: str, question) -> str:
    if question is None:
        return "not found"
    if question.unread:
        return "unread"
    # Nothing that belongs to a formula may stand next to it.
    alone = rf"(?<![\d}}+·×÷=^-]){re.escape(canonical(formula))}(?![\d^_+·×÷=-]|frac|sqrt)"
    return (
        "as printed"
        if re.search(alone, canonical(question.latex.removeprefix(question.label)))
        else "misread"
    )


def summarise(rows: list[tuple[str, str, str]]) -> None:
    """A row is what a question needs, its solution's label, and the result."""
    for label, other in ("right", "wrong"), ("wrong", "right"):
        results = [result for _, own, result in rows if own == label]
        print(f"  {results.count(other)} of {len(results)} {label} solutions called {other}")
    for needs in ("computation", "meaning", "proof"):
        results = [result for own, _, result in rows if own == needs]
        print(f"  {needs}: {len(results) - results.count('unsure')} of {len(results)} decided")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("papers", nargs="+")
    parser.add_argument(
        "--misses", action="store_true", help="print what was misread, misjudged or undecided"
    )
    options = parser.parse_args()
    os.environ.pop("PROMPTBOARD_MODEL", None)
    report = print if options.misses else lambda *_: None

    read: Counter[tuple[bool, str]] = Counter()
    verdicts: Counter[tuple[bool, str, str, str]] = Counter()
    for folder in folders(options.papers):
        pairs = list(items_of(folder))
        graders = {True: grader_for([item for item, _ in pairs]), False: grader_for(None)}
        counted = set()
        for item, question in pairs:
            name = f"{folder.name} {item['number']}{item.get('part') or ''}"
            for formula in formulas_of(item):
                if (item["number"], formula) not in counted:  # parts repeat their stem
                    counted.add((item["number"], formula))
                    outcome = outcome_of(formula, question)
                    read[bool(LAID_OUT.search(formula)), outcome] += 1
                    if outcome != "as printed":
                        report(name, outcome, formula, "|", question and question.latex)
            for has_references, grader in graders.items():
                for label in ("right", "wrong"):
                    student = feedback.Student("intermediate")
                    graded = question and grader.graded(
                        question, item[label], student, "en", with_model=False
                    )
                    result = graded.verdict.result.replace("missing", "wrong") if graded else "unsure"
                    verdicts[has_references, item["needs"], label, result] += 1
                    if result not in (label, "unsure") or (
                        result == "unsure" and item["needs"] == "computation"
                    ):
                        report(
                            name,
                            f"references: {has_references}",
                            label,
                            "->",
                            result,
                            graded and graded.verdict.reason,
                        )

    for title, kinds in ("Formulas", (True, False)), ("With fractions, roots, powers or braces", (True,)):
        outcomes = ("as printed", "unread", "misread", "not found")
        print(
            f"{title}: "
            + ", ".join(f"{sum(read[k, outcome] for k in kinds)} {outcome}" for outcome in outcomes)
        )
    for has_references in (True, False):
        print("With references:" if has_references else "Without references:")
        summarise([key[1:] for key in verdicts.elements() if key[0] == has_references])
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
