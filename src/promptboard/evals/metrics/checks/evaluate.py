"""Apply a case's checks to one output."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from promptboard.core.i18n import as_clause, error_message, tr, trc, with_label
from promptboard.core.jsondata import as_text, plain
from promptboard.datasets.case import Case
from promptboard.errors import OutputError
from promptboard.evals.deferred import independently
from promptboard.evals.metrics.check_names import is_check_column
from promptboard.evals.metrics.checks import rules
from promptboard.evals.metrics.checks.models import classifier_of, similarity_of
from promptboard.evals.metrics.checks.parse import CodeRef, OutputCheck, extra_variables
from promptboard.evals.metrics.checks.workers import (
    CodeRaised,
    UnsupportedContext,
    WorkerStopped,
    call_function,
    js_matches,
)
from promptboard.evals.metrics.metric import UNTIMED, Metric, TrialOutput
from promptboard.evals.metrics.rubric import rubric
from promptboard.models.providers.clients import in_thread
from promptboard.prompts.contracts.reasoning import without_thinking

_SIMILAR_ENOUGH = 0.75
_LIKELY_ENOUGH = 0.5


@dataclass(frozen=True)
class CheckResult:
    """``passed`` is None if it couldn't be decided. A ``fatal`` one fails its groups, whatever its weight."""

    check: OutputCheck
    passed: bool | None
    score: float = 0
    reason: str = ""
    fatal: bool = False
    parts: tuple[CheckResult, ...] = ()

    def walk(self) -> Iterator[CheckResult]:
        yield self
        for each in self.parts:
            yield from each.walk()

    @property
    def counts_as(self) -> bool | None:
        """A check with no weight is only measured."""
        return True if not self.check.weight and self.check.kind != "group" else self.passed

    def problems(self) -> Iterator[str]:
        if self.passed:
            return
        if self.reason or not self.parts:
            reason = self.reason or trc("a check", "failed")
            label = self.check.name or self.check.label
            if self.check.kind == "left_out":  # Its label ends in a sentence.
                label = as_clause(label)
            yield reason if self.parts else with_label(label, reason)
        for each in self.parts:
            if each.fatal or not each.counts_as:
                yield from each.problems()


def _verdict(check: OutputCheck, holds: bool, reason: str = "") -> CheckResult:
    passed = holds != check.negated
    return CheckResult(
        check, passed, float(passed), reason if reason or not check.negated else tr("it matches")
    )


@dataclass
class Checker:
    case: Case
    outcome: TrialOutput

    async def run(self, check: OutputCheck, value: Any, is_transformed: bool = False) -> CheckResult:
        try:
            for step in check.transforms:
                if step != "reply":
                    value, is_transformed = await self._transformed(step, value), True
                elif not is_transformed:
                    value = self._whole_reply(value)
        except CodeRaised as error:
            return CheckResult(check, False, 0, tr("the transform failed: {error}", error=error), fatal=True)
        except (WorkerStopped, UnsupportedContext) as error:
            return CheckResult(check, None, 0, error_message(error))
        if check.kind == "group":
            parts = await independently(lambda each: self.run(each, value, is_transformed), check.value)
            return _combined(check, tuple(parts))
        try:
            return await self._single(check, value)
        except (WorkerStopped, UnsupportedContext, OutputError) as error:
            return CheckResult(check, None, 0, error_message(error))

    def _whole_reply(self, value: Any) -> Any:
        """Only a prompt's own trimming is undone. What a function returns is what it meant to return."""
        is_trimmed = self.outcome.is_from_prompt and value == without_thinking(self.outcome.reply).strip()
        return self.outcome.reply if is_trimmed else value

    async def _transformed(self, step: str | CodeRef, value: Any) -> Any:
        if isinstance(step, CodeRef):
            if (value := await in_thread(lambda: call_function(step, value, self._context))) is None:
                raise CodeRaised(tr("{name} returned nothing", name=step.written))
            return list(value) if isinstance(value, tuple) else value
        if step == "json" and isinstance(value, str):
            with suppress(ValueError):
                return rules.parse_json(value)
        return value

    async def _single(self, check: OutputCheck, value: Any) -> CheckResult:
        text = rules.text_to_check(value)
        match check.kind:
            case "python" | "javascript":
                context = self._context | {"config": plain(check.config)}
                try:
                    return _returned(
                        check, await in_thread(lambda: call_function(check.value, value, context))
                    )
                except CodeRaised as error:
                    return CheckResult(check, False, 0, error_message(error))
            case "json" | "equals_json" | "contains_json":
                return _json_result(check, text)
            case "max_cost" | "max_latency":
                return self._limit_result(check)
            case "rubric":
                return await self._rubric_result(check, text)
            case "classifier":
                return await in_thread(lambda: _classified(check, text))
            case "similar":
                score, _ = await self._score(similarity_of(check), text, columns={"reference": check.value})
                least = _SIMILAR_ENOUGH if check.threshold is None else check.threshold
                passed = score <= least if check.negated else score >= least
                reason = tr("the similarity is {score:.2f}", score=score)
                return CheckResult(check, passed, 1 - score if check.negated else score, reason)
            case "left_out":
                return CheckResult(check, None, 0, tr("it was not checked"))
            case "js_regex":
                holds = await in_thread(lambda: js_matches(check.value, text))
            case _:
                holds = rules.TEXT_RULES[check.kind](text, check.value)
        return _verdict(check, holds, "" if holds else tr("no match"))

    def _limit_result(self, check: OutputCheck) -> CheckResult:
        spent = self.outcome.cost if check.kind == "max_cost" else self.outcome.latency
        if spent is None and check.kind == "max_latency":
            return CheckResult(check, None, 0, tr(UNTIMED))
        if spent is None:
            return CheckResult(check, None, 0, tr("the cost is unknown. Give the model's price with --price"))
        return _verdict(check, spent <= check.value, tr("it was {value:.3g}", value=spent))

    async def _rubric_result(self, check: OutputCheck, text: str) -> CheckResult:
        is_shown = check.with_prompt and self.outcome.messages
        inputs = {"prompt": self._context["prompt"]} if is_shown else self.case.inputs
        rulings = [
            await self._score(rubric(each, name=check.kind), text, columns={}, inputs=inputs)
            for each in check.value
        ]
        score = sum(score for score, _ in rulings) / len(rulings)
        passed = score >= (1 if check.threshold is None else check.threshold)
        return CheckResult(check, passed, score, min(rulings)[1])

    async def _score(self, metric: Metric, text: str, **changes: Any) -> tuple[float, str]:
        case, outcome = replace(self.case, **changes), replace(self.outcome, data=text)
        result: tuple[float, str] = await metric.function(text, case, outcome)
        return result

    @cached_property
    def _context(self) -> dict[str, Any]:
        columns = {key: cell for key, cell in self.case.columns.items() if not is_check_column(key)}
        variables = {**columns, **self.case.inputs, **extra_variables(self.case.columns)}
        if self.case.answers:
            variables.setdefault("expected", self.case.expected)
        messages = [{"role": each.role, "content": each.content} for each in self.outcome.messages]
        is_plain = [each["role"] for each in messages] == ["user"]
        prompt = messages[0]["content"] if is_plain else json.dumps(messages, ensure_ascii=False, indent=2)
        return {"vars": plain(variables)} | ({"prompt": prompt} if messages else {})


def _combined(group: OutputCheck, parts: tuple[CheckResult, ...]) -> CheckResult:
    total = sum(each.check.weight for each in parts)
    score = sum(each.score * each.check.weight for each in parts) / total if total else 0
    verdicts = {each.counts_as for each in parts}
    if any(each.fatal for each in parts):
        return CheckResult(group, False, 0, fatal=True, parts=parts)
    if not group.threshold:
        passed = False if False in verdicts else None if None in verdicts else True
        return CheckResult(group, passed, score, parts=parts)
    # A nested group may have failed for certain, while a part of its score is still unknown.
    if any(each.passed is None for part in parts if part.check.weight for each in part.walk()):
        return CheckResult(group, None, score, parts=parts)
    reason = tr("the weighted score is {score:.2f}, under {least:g}", score=score, least=group.threshold)
    return CheckResult(group, score >= group.threshold, score, reason, parts=parts)


def _classified(check: OutputCheck, text: str) -> CheckResult:
    if (probabilities := classifier_of(check).probabilities(text)) is None:
        return CheckResult(check, None, 0, tr("the output is longer than the classifier reads"))
    score = probabilities[check.value]
    holds = score >= (_LIKELY_ENOUGH if check.threshold is None else check.threshold)
    reason = tr("the probability is {score:.2f}", score=score)
    return CheckResult(check, holds != check.negated, 1 - score if check.negated else score, reason)


def _json_result(check: OutputCheck, text: str) -> CheckResult:
    if check.kind == "contains_json":
        problems = [rules.schema_problem(check.value, each) for each in rules.json_objects(text)]
        problem = min(problems, key=len, default=tr("it has no JSON object"))
        return _verdict(check, not problem, problem)
    try:
        data = rules.parse_json(text)
    except ValueError as error:
        passed = check.negated and check.kind == "json"
        return CheckResult(check, passed, float(passed), tr("it is not JSON ({error})", error=error))
    if check.kind == "json":
        problem = rules.schema_problem(check.value, data)
    else:
        problem = "" if rules.same_json(data, check.value) else tr("no match")
    return _verdict(check, not problem, problem)


def _returned(check: OutputCheck, result: Any) -> CheckResult:
    """What a function's result means. Only Python's may be text, or a tuple with a reason."""
    reason = ""
    if isinstance(result, tuple):
        match result:
            case (bool() | int() | float() as verdict, str(why)):
                result, reason = verdict, why
    if check.kind == "python" and isinstance(result, str):
        with suppress(ValueError):
            result = rules.parse_json(result if result.startswith("{") else result.lower())
    match result:
        case bool():
            return _verdict(check, result, reason or tr("it returned {value}", value=as_text(result)))
        case int() | float():
            passed = result >= check.threshold if check.threshold else result > 0
            return CheckResult(check, passed, result, reason or tr("it returned {value}", value=result))
        case {"pass": bool(passed), "score": int(score) | float(score), "reason": str(reason)}:
            # As in promptfoo, whose JavaScript functions have the last word.
            is_low = check.kind == "python" and check.threshold and score < check.threshold
            return CheckResult(check, passed and not is_low, score, reason)
    problem = tr(
        "it returned {value}, not a bool, a number or an object with pass, score and reason",
        value=json.dumps(result, ensure_ascii=False)[:80],
    )
    return CheckResult(check, False, 0, problem)
