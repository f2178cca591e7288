"""The Validator: finds the first wrong step of a solution.

What the rules verify stands. Where they can't tell, the model reads the steps, and the rules check its
reading. Only what still can't be computed is left to the model's opinion.
"""

from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, Field

from homework import rules
from homework.answers.choices import split_options
from homework.asking import has_model
from homework.deadline import limited
from homework.errors import InputError
from homework.findings import Detail, Finding, Kind, Language
from homework.maths.arithmetic import Truth
from homework.maths.latex import typed
from homework.maths.tasks import MAX_QUESTION
from homework.maths.working import Line
from homework.parts import Part, find_parts, split_steps, steps_for, wording_of
from homework.pdf.glyphs import LOST
from homework.reviewer import Review, claims_of, may_be_shown, opinion_on, review

__all__ = ["Review", "Verdict", "review", "validate"]

MAX_REVIEWS = 3  # parts of one solution that the model sees
NOT_FOR_A_MODEL = ("unread question", "disputed", "which part", "too long")
SEVERITY = ["wrong", "missing", "unsure", "right"]


class Verdict(BaseModel):
    result: Literal["right", "wrong", "missing", "unsure"]
    steps: list[str] = Field(description="The student's solution cut into steps, each verbatim")
    step: int | None = Field(description="The index in steps of the first wrong one, or of the gap")
    kind: Kind | None
    reason: str
    by: Literal["rules", "model"]
    detail: Detail | None = None
    verified: bool = Field(
        default=False, description="Code checked it. Otherwise it is the model's opinion, or none"
    )
    readings: list[str | None] = Field(
        default=[], description="How each step was read: '' for words, null if unread"
    )
    or_earlier: bool = Field(default=False, description="The first wrong step may come before the one named")
    parts: list[str] = Field(default=[], description="Of a question with parts, those that the verdict is on")
    is_open: bool = Field(default=False, description="A model could add to it")


@dataclass(frozen=True)
class Judged:
    """The finding on one part."""

    finding: Finding
    readings: list[str | None]
    by: Literal["rules", "model"] = "rules"
    is_opinion: bool = False
    reason: str = ""  # the model's own

    @property
    def is_open(self) -> bool:
        name = self.finding.name
        return self.by == "rules" and self.finding.result == "unsure" and name not in NOT_FOR_A_MODEL


@limited(4 * rules.MAX_SECONDS)
def validate(
    question: str,
    solution: str,
    reference: str | None,
    language: Language = "en",
    *,
    part: str | None = None,
    unread: bool = False,
    with_model: bool = True,
) -> Verdict:
    """``part`` names the part that ``question`` is. With ``unread``, its text is only a guess."""
    steps, question = _steps(solution), typed(question[: MAX_QUESTION + 1])
    if unread or (LOST in question and not find_parts(question)):
        return _verdict([(list(range(len(steps))), _unjudged("unread question", steps))], steps, language)
    results: dict[str, tuple[list[int], Judged]] = {}
    reviews = MAX_REVIEWS if with_model and has_model() else 0
    sections, is_whole = _sections(question, steps, rules.steps_of(reference), part)
    for name, (asked, own, teachers) in sections.items():
        lines = list(own.values())
        if LOST in asked:
            results[name] = list(own), _unjudged("unread question", lines)
            continue
        checked = rules.check(asked, lines, teachers)
        judged = Judged(checked.finding, list(checked.readings))
        if judged.is_open and reviews:
            judged, reviews = _with_model(asked, lines, teachers, checked, language) or judged, reviews - 1
        results[name] = list(own), judged
    if not results:
        is_reference = steps == rules.steps_of(reference)
        slip = None if is_reference else rules.false_sum(steps)
        judged = _unjudged("reference" if is_reference else "which part", steps)
        results[""] = list(range(len(steps))), replace(judged, finding=slip or judged.finding)
    verdict = _verdict(list(results.values()), steps, language)
    verdict.parts = [name for name in results if name]
    if verdict.result == "right" and not is_whole:
        verdict.reason = Finding("some parts").reason(language)
    return verdict


def _steps(solution: str) -> list[str]:
    if len(solution) > rules.MAX_CHARACTERS or len(steps := rules.cut(solution)) > rules.MAX_STEPS:
        limits = f"{rules.MAX_CHARACTERS:,} characters or {rules.MAX_STEPS} steps"
        raise InputError(
            "SOLUTION_TOO_LONG", f"The solution is over {limits}. Keep only this question's steps."
        )
    if not steps:
        raise InputError("EMPTY_SOLUTION", "The solution is empty. Write one step a line.")
    return steps


def _unjudged(name: str, steps: list[str]) -> Judged:
    return Judged(Finding(name), [""] * len(steps))


Section = tuple[str, dict[int, str], list[str]]  # a question, the student's steps by place, and the teacher's


def _sections(
    question: str, steps: list[str], reference: list[str], part: str | None
) -> tuple[dict[str, Section], bool]:
    """One for each part that is answered, and whether that is all of them."""
    own = dict(enumerate(steps))
    if part is not None:
        labelled = split_steps(steps, part).get(part)
        own = labelled if labelled and rules.labels_parts(question, steps, list(labelled.values())) else own
        if reference != steps:
            reference = steps_for(reference, part)
    parts = find_parts(question)
    if not parts:
        return {"": (question, own, reference)}, True
    places, name = list(own), parts[0].name
    answers, references = split_steps(list(own.values()), name), split_steps(reference, name)
    if not references and len(reference) == len(parts):
        references = {each.name: {0: step} for each, step in zip(parts, reference, strict=True)}
    if not answers and len(own) == len(parts):
        answers = _line_by_line(question, parts, list(own.values()), references)
    sections = {
        each.name: (
            wording_of(question, parts, each),
            {places[at]: step for at, step in answers[each.name].items()},
            list(references.get(each.name, {}).values()),
        )
        for each in parts
        if each.name in answers
    }
    return (sections if len(sections) == len(answers) else {}), len(sections) in (0, len(parts))


def _line_by_line(
    question: str, parts: list[Part], steps: list[str], references: dict[str, dict[int, str]]
) -> dict[str, dict[int, str]]:
    """With no labels, a line for each part is a guess. It stands only if each line is then right."""
    for part, step in zip(parts, steps, strict=True):
        reference = list(references.get(part.name, {}).values())
        if rules.check(wording_of(question, parts, part), [step], reference).finding.result != "right":
            return {}
    return {part.name: {at: steps[at]} for at, part in enumerate(parts)}


def _with_model(
    question: str, steps: list[str], reference: list[str], checked: rules.Checked, language: Language
) -> Judged | None:
    opinion = opinion_on(question, steps, reference, language)
    claims = claims_of(opinion, steps)
    # What the rules read for themselves stays as the student wrote it.
    merged = [
        claim if claim and _needs_reading(line) else step
        for step, claim, line in zip(steps, claims, checked.lines, strict=True)
    ]
    again = rules.check(question, merged, reference) if merged != steps else checked
    if not again.lines:
        return None
    readings = [
        reading or (new if new != old else reading)
        for reading, new, old in zip(again.readings, merged, steps, strict=True)
    ]
    false = [at for at, line in enumerate(again.lines) if line.truth is Truth.FALSE]
    # One false claim on the way to a right end is as likely to be the model's misreading.
    is_misread = opinion.result == "right" and len(false) == 1 and false[0] < len(steps) - 1
    if again.finding.result != "unsure" and again.finding.name != "reference":
        return None if is_misread else Judged(again.finding, readings, "model")

    step = opinion.step - 1 if opinion.step and opinion.result != "right" else None
    if opinion.result == "unsure" or (
        opinion.result == "right" and (None in claims or not any(claims) or false)
    ):
        return None
    if (
        opinion.result == "wrong"
        and step is not None
        and again.is_computed
        and again.lines[step].truth is Truth.HOLDS
    ):
        return None  # SymPy has shown that this step follows
    name = {"right": "agreed", "wrong": "reasoning", "missing": "premise"}[opinion.result]
    seen = "\n".join([split_options(question)[0], *steps])
    reason = opinion.reason.strip() if may_be_shown(opinion.reason, seen, len(steps), language) else ""
    return Judged(Finding(name, step), readings, "model", is_opinion=True, reason=reason)


def _needs_reading(line: Line) -> bool:
    return line.truth is Truth.UNREAD or (
        line.truth is Truth.NO_CLAIM and not (line.sides and line.is_wordless)
    )


def _verdict(results: list[tuple[list[int], Judged]], steps: list[str], language: Language) -> Verdict:
    """That of the worst part. Among parts that are right, an opinion is the weakest."""
    places, worst = min(
        results, key=lambda each: (SEVERITY.index(each[1].finding.result), not each[1].is_opinion)
    )
    readings = {
        at: reading for own, judged in results for at, reading in zip(own, judged.readings, strict=True)
    }
    finding = worst.finding
    return Verdict(
        result=finding.result,
        steps=steps,
        step=None if finding.step is None else places[finding.step],
        kind=finding.kind,
        detail=finding.detail,
        reason=worst.reason or finding.reason(language),
        by=worst.by,
        verified=finding.result != "unsure" and not worst.is_opinion,
        readings=[readings.get(at, "") for at in range(len(steps))],
        or_earlier=finding.or_earlier or finding.name == "answer",
        is_open=worst.is_open,
    )
