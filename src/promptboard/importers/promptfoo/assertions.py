"""From promptfoo's assertions to checks."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from promptboard.core.i18n import as_sentence, tr, with_label
from promptboard.evals.metrics.checks.parse import SLASHED_PATTERN, parse_check
from promptboard.importers.promptfoo import documents, nunjucks
from promptboard.importers.promptfoo.cases import Data, SourceCase
from promptboard.importers.promptfoo.code import CodeFiles
from promptboard.importers.promptfoo.findings import ImportLog, NotCarried
from promptboard.importers.promptfoo.graders import RUBRICS, Graders
from promptboard.importers.promptfoo.providers import SourceProvider
from promptboard.importers.promptfoo.support import js_string

_TEXT = {"contains": "contains", "icontains": "icontains", "starts-with": "starts_with", "regex": "js_regex"}
_LISTS = ("contains-all", "contains-any", "icontains-all", "icontains-any")
_JSON = {"is-json": "json", "contains-json": "contains_json"}
_CALLS = {
    "is-valid-openai-tools-call": ("tools", "valid_tool_calls"),
    "is-valid-openai-function-call": ("functions", "valid_function_call"),
}
_IGNORE_NOT = ("python", "cost", "latency", "levenshtein", "g-eval", *RUBRICS, *_CALLS)
_KEYS = {"type", "value", "threshold", "weight", "metric", "transform", "config", "provider", "rubricPrompt"}
# With no weight it fails nothing, but it makes the transforms run, and they can fail the case.
ONLY_TRANSFORM = {"not_equals": "", "weight": 0}
_DRAFT_7 = "http://json-schema.org/draft-07/schema#"
_QUOTED_ITEM = re.compile(r'(?:".*?"|[^,]+)(?=\s*,|\s*$)')


@dataclass
class AssertionWriter:
    code: CodeFiles
    graders: Graders
    connections: Sequence[SourceProvider]
    log: ImportLog

    def cells(self, case: SourceCase, shared_transforms: Sequence[str]) -> Data:
        """The case's columns of checks."""
        transform = case.options.get("transform") or case.options.get("postprocess")
        if not case.assertions and not transform and set(shared_transforms) <= {"json"}:
            return {}
        try:
            steps = ["reply", *shared_transforms]
            steps += [self.code.transform(documents.string(transform, "transform"))] if transform else []
            threshold = (
                {"checks.threshold": _number(case.threshold)} if case.threshold and case.assertions else {}
            )
        except NotCarried as error:
            return {"checks": [self._left_out(case, "options", error)]}
        checks = [self._entry(each, case) for each in case.assertions] or [dict(ONLY_TRANSFORM)]
        return {"checks": checks, "checks.transform": steps if len(steps) > 1 else steps[0], **threshold}

    def _left_out(self, case: SourceCase, kind: str, error: NotCarried) -> Data:
        self.log.leave_out(case.place, with_label(kind, error))
        return {"left_out": f"{kind}: {error}"}

    def _entry(self, given: Any, case: SourceCase) -> Data:
        assertion = given if isinstance(given, dict) else {}
        kind, options = js_string(assertion.get("type")), Data()
        try:
            if assertion.get("weight") is not None:
                options["weight"] = _number(assertion["weight"])
            if assertion.get("metric"):
                options["name"] = js_string(assertion["metric"])
            if assertion.get("transform"):
                options["transform"] = [
                    self.code.transform(documents.string(assertion["transform"], "transform"))
                ]
            return self._check(kind, assertion, case) | options
        except NotCarried as error:
            options.pop("transform", None)
            return self._left_out(case, kind or "assert", error) | options

    def _check(self, written: str, assertion: Data, case: SourceCase) -> Data:
        if written == "assert-set":
            if not (inner := documents.sequence(assertion.get("assert"), "assert")):
                raise NotCarried(tr("It is empty."))
            return {"group": [self._entry(each, case) for each in inner], **_threshold(assertion)}
        if unknown := assertion.keys() - _KEYS - {"description"}:
            raise NotCarried(tr('"{key}" is not supported.', key=min(unknown)))
        kind = written.removeprefix("not-")
        if (negated := kind != written) and kind in _IGNORE_NOT:
            raise NotCarried(tr("promptfoo ignores not- on this type. Write the opposite condition."))
        if kind in ("javascript", "python"):
            return self._function(kind, negated, assertion, case)
        value = self._value(assertion.get("value"), case)
        if kind == "levenshtein":
            config = {"text": _text(value), "limit": _number(assertion.get("threshold") or 5)}
            return {"python": self.code.helper("edit_distance_within"), "config": as_cell(config)}
        if kind in ("is-sql", "contains-sql"):
            return self._sql(documents.mapping(value or None, "value"), kind == "contains-sql", negated)
        if kind in _CALLS:
            return self._valid_calls(*_CALLS[kind])
        if kind == "cost" and any(each.service.sdk for each in self.connections):
            raise NotCarried(tr("The cost of a call to Bedrock or Replicate is not known here."))
        if kind == "cost":
            self.log.note(
                tr("A cost check is unscored if the model's price is unknown. Give it with --price.")
            )
        if kind in RUBRICS:
            self.graders.refuse_own_prompt(kind, assertion, case)
            check = self.graders.rubric(kind, _text(value), assertion, case)
        elif kind == "g-eval":
            criteria = [_text(each) for each in (value if isinstance(value, list) else [value])]
            check = self.graders.g_eval(criteria, assertion, case) | _threshold(assertion)
        elif kind == "classifier":
            check = self.graders.classifier(_text(value), assertion, case)
        elif kind == "similar" and not (negated and isinstance(value, list)):
            check = self.graders.similar(value, assertion, case) | _threshold(assertion)
        else:
            check = _rule(kind, value, negated, assertion)
        name, *_ = check
        check = {f"not_{name}" if negated and key == name else key: each for key, each in check.items()}
        try:
            # The file of an embedding model is not written yet.
            parse_check(check | {"model": "any"} if kind == "similar" else check, self.code.target)
        except ValueError as error:
            raise NotCarried(as_sentence(error)) from None
        return check

    def _value(self, value: Any, case: SourceCase) -> Any:
        if isinstance(value, list):
            return [self._value(each, case) if isinstance(each, str) else each for each in value]
        if not isinstance(value, str):
            return value
        if value.startswith("package:"):
            raise NotCarried(tr("Its value comes from a package."))
        if not value.startswith(documents.FILE):
            if case.is_computed and nunjucks.variables_in(value):
                raise NotCarried(tr("It reads variables, which code computes only for the prompt."))
            return nunjucks.render(value, case.variables)
        if value.endswith(".txt"):
            return documents.text_in(self.code.source / value.removeprefix(documents.FILE)).strip()
        return documents.loaded(value, self.code.source)

    def _function(self, kind: str, negated: bool, assertion: Data, case: SourceCase) -> Data:
        written = _text(assertion.get("value"))
        if written.startswith(documents.FILE) and documents.code_in(written, self.code.source):
            reference = self.code.in_file(written)
        elif kind == "python":
            reference = self.code.python(_text(self._value(written, case)))
        else:
            reference = self.code.javascript(_text(self._value(written, case)).rstrip())
        check: Data = {
            "python" if ".py:" in reference else "javascript": self.code.negated(reference)
            if negated
            else reference
        }
        if assertion.get("config"):
            check["config"] = as_cell(documents.mapping(assertion["config"], "config"))
        return check | _threshold(assertion)

    def _sql(self, value: Data, in_fence: bool, negated: bool) -> Data:
        config = {
            "dialect": value.get("databaseType") or "MySQL",
            "table": value.get("allowedTables"),
            "column": value.get("allowedColumns"),
            "inFence": in_fence,
            "negated": negated,
        }
        given = {key: each for key, each in config.items() if each not in (None, False)}
        return {"javascript": self.code.node_helper("sql.cjs", "node-sql-parser"), "config": given}

    def _valid_calls(self, setting: str, helper: str) -> Data:
        offered = [each.settings.get(setting) for each in self.connections]
        if not offered or not offered[0] or any(each != offered[0] for each in offered):
            raise NotCarried(tr("It needs every provider to have the same {setting}.", setting=setting))
        tools = [documents.mapping(each, setting) for each in documents.sequence(offered[0], setting)]
        functions = [documents.mapping(each.get("function", each), setting) for each in tools]
        schemas = {each.get("name"): each["parameters"] for each in functions if "parameters" in each}
        return {"python": self.code.helper(helper), "config": as_cell(schemas)}


def _rule(kind: str, value: Any, negated: bool, assertion: Data) -> Data:
    if kind == "regex" and SLASHED_PATTERN.fullmatch(_text(value).strip()):
        # promptfoo reads the slashes as part of the pattern.
        return {"js_regex": f"(?:{value})"}
    if kind in _TEXT:
        return {_TEXT[kind]: _text(value)}
    if kind in _LISTS:
        if isinstance(value, str) and kind == "contains-any":
            value = [re.sub('^"|"$', "", each.strip()) for each in _QUOTED_ITEM.findall(value)]
        elif isinstance(value, str):
            value = [each.strip() for each in value.split(",")]
        return {kind.replace("-", "_"): [_text(each) for each in documents.sequence(value, "value")]}
    if kind == "equals" and isinstance(value, list | dict):
        return {"equals_json": as_cell(value)}
    if kind == "equals":
        return {"equals": _text(value)}
    if kind in _JSON:
        return {_JSON[kind]: _schema(value, negated) if value else True}
    if kind == "cost":
        return {"max_cost": _number(assertion.get("threshold"))}
    if kind == "latency":
        return {"max_latency": _number(assertion.get("threshold")) / 1000}
    raise NotCarried(tr("This type of assertion has no counterpart here."))


def _schema(value: Any, negated: bool) -> Any:
    schema = documents.parse_yaml(value, "value") if isinstance(value, str) else value
    if negated:
        raise NotCarried(tr("promptfoo ignores not- on this type. Write the opposite condition."))
    if found := re.search(r'"(format)": "|"(nullable)": true', json.dumps(schema)):
        raise NotCarried(tr('Its schema uses "{key}", which is not checked here.', key=found[1] or found[2]))
    return as_cell({"$schema": _DRAFT_7, **documents.mapping(schema, "value")})


def _text(value: Any) -> str:
    if value is None or isinstance(value, list | dict):
        raise NotCarried(tr('"{name}" must be text.', name="value"))
    return js_string(value)


def _number(value: Any) -> float:
    try:
        number = value if type(value) is int else float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise NotCarried(tr("A threshold or a weight is missing, or is not a number of 0 or more."))
    return number


def _threshold(assertion: Data) -> Data:
    return {"threshold": _number(assertion["threshold"])} if assertion.get("threshold") else {}


def as_cell(data: Any) -> Any:
    """JSON text if it holds a number such as 1e-07, which the reader of cases would keep as text."""
    text = json.dumps(data, ensure_ascii=False)
    return text if re.search(r"\de[+-]\d|\d{19}", text) else data
