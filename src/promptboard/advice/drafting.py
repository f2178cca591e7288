"""Have a model draft cases for the rules in each of a prompt's sections."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from promptboard.advice.drafting_prompts import KINDS, PROMPTS
from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import comma_list, error_message, tr
from promptboard.core.jsondata import as_text
from promptboard.core.text.words import normal, words
from promptboard.datasets.case import MODEL_LABELLED, Case
from promptboard.datasets.duplicates import near_duplicates
from promptboard.datasets.file_cells import PREFIX
from promptboard.errors import ArgumentError, OutputError, ProviderError, UsageError
from promptboard.evals.meter import Stopped
from promptboard.evals.plan import Plan
from promptboard.evals.runner import Job, Runner
from promptboard.experiments.replay.preview import preview
from promptboard.models.model import Model
from promptboard.prompts.contracts.output import Output
from promptboard.prompts.contracts.schema import choices, resolve
from promptboard.prompts.wording import wording_for
from promptboard.runtime.prompt import compiled_of, with_definition
from promptboard.runtime.rendered import outline
from promptboard.runtime.scope import scoped
from promptboard.runtime.target import Target

MAX_DRAFTS = 1000
SECTION_TAG = "section:"
_BATCH, _EXISTING_SHOWN = 5, 15
# It gives up after so many requests in a row that add no case, for each section.
_PATIENCE = 3
# These hold no rules of their own.
_NOT_RULES = ("inputs", "examples", "user")
_NO_CASE = Case("", {}, {}, {}, (), "", "", "")

CaseRow = dict[str, Any]


@dataclass
class DraftedCases:
    """``rows`` are ready for a file. ``sections`` counts them by section, and ``dropped`` the others."""

    sections: dict[str, int]
    rows: list[CaseRow] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    # Why there are fewer than were asked for.
    problem: str = ""


def _section_texts(target: Target) -> dict[str, str]:
    """Each one's text. A function is run to see them, with no model."""
    if target.prompt:
        return {each.name: each.text for each in outline(compiled_of(target.prompt))}
    return {e.name: e.text for prompt in preview(target, {}, None).prompts for e in prompt.sections}


class CaseDrafter:
    def __init__(self, target: Target, existing: Sequence[Case], writer: Model, runner: Runner) -> None:
        self._target, self._writer, self._runner = target, writer, runner
        sections = _section_texts(target)
        generated = ("output",) if target.output and not target.output.is_text else ()
        self._sections = {
            name: text
            for name, text in sections.items()
            if name.rpartition(":")[2] not in (*_NOT_RULES, *generated)
        } or sections
        self._text = "\n\n".join(sections.values())
        self._language = wording_for(self._text).language
        self._inputs = _drafted_inputs(target)
        self._existing = [self._texts(case.inputs) for case in existing]
        self._case_type = _case_type(target, self._inputs, has_labels=any(each.answers for each in existing))
        schema = target.output.schema if target.output else {}
        self._labels = choices(resolve(schema, schema)) or []

    def draft(self, wanted: int) -> DraftedCases:
        """The sections take turns, and so do the kinds."""
        found, idle, names = DraftedCases(dict.fromkeys(self._sections, 0)), 0, list(self._sections)
        size = min(_BATCH, math.ceil(wanted / len(names) / len(KINDS)))
        for request in count():
            if len(found.rows) >= wanted:
                self._drop_near_duplicates(found)
            if len(found.rows) >= wanted or idle >= _PATIENCE * len(names) or request > 4 * wanted + 12:
                break
            turn, at = divmod(request, len(names))
            kind, before = list(KINDS)[(turn + at) % len(KINDS)], len(found.rows)
            try:
                self._add(found, names[at], kind, min(size, wanted - before), request)
            except (ProviderError, Stopped) as error:
                found.problem = error_message(error)
                break
            idle = 0 if len(found.rows) > before else idle + 1
            if progress := self._runner.options.get("progress"):
                progress(len(found.rows), wanted)
        self._drop_near_duplicates(found)
        if len(found.rows) < wanted:
            found.problem = found.problem or tr("The writer kept repeating itself, or gave unusable replies.")
        found.sections |= Counter(row["tags"][1].removeprefix(SECTION_TAG) for row in found.rows)
        return found

    def _add(self, found: DraftedCases, section: str, kind: str, size: int, request: int) -> None:
        known = [*self._existing, *map(self._texts, found.rows)]
        given = Counter(as_text(row.get("expected")) for row in found.rows)
        arguments: dict[str, Any] = {
            "prompt": self._text,
            "section": self._sections[section],
            "kind": KINDS[kind][self._language],
            "answers": comma_list(sorted(map(as_text, self._labels), key=given.__getitem__)[:size]),
            "existing": "\n".join(" | ".join(each.values())[:200] for each in known[-_EXISTING_SHOWN:]),
            "count": size,
        }
        # Each request has a repeat number of its own, or one that added nothing would get its reply again.
        job = Job(Plan(self._target, []), _NO_CASE, repeat=request + 1)
        output, prompt = _output_of(self._target.name, self._case_type, size), PROMPTS[self._language]
        prompt = with_definition(prompt, replace(compiled_of(prompt).definition, output=output))
        try:
            with scoped(models=(self._writer,), harness=self._runner.recorder(job)):
                rows = output.data(run_sync(prompt(**arguments)))["cases"]
        except OutputError:
            found.dropped["unusable"] += size
            return
        seen = set(map(_key, known))
        # More would take the share of other sections.
        for row in rows[:size]:
            row = {name: each.strip() if isinstance(each, str) else each for name, each in row.items()}
            if flaw := self._flaw_of(row, seen):
                found.dropped[flaw] += 1
                continue
            seen.add(_key(self._texts(row)))
            row = {name: each for name, each in row.items() if each != ""}
            if "expected" in row:
                row.pop("rubric", None)
            found.rows.append(row | {"tags": [MODEL_LABELLED, SECTION_TAG + section, kind]})

    def _flaw_of(self, row: CaseRow, seen: set[str]) -> str:
        texts = self._texts(row)
        try:
            self._target.inputs.validate({name: row[name] for name in self._inputs})
        except ArgumentError:
            return "unusable"
        if not all(texts.values()) or (row["expected"] == "" and not row.get("rubric")):
            return "unusable"
        # In a case file, such a cell would have a file of the user's read and sent.
        if any(isinstance(each, str) and each.startswith(PREFIX) for each in row.values()):
            return "unusable"
        longest = max(texts.values(), key=len)
        is_in_prompt = len(words(longest)) > 2 and normal(longest) in normal(self._text)
        return "duplicate" if is_in_prompt or _key(texts) in seen else ""

    def _drop_near_duplicates(self, found: DraftedCases) -> None:
        start = len(self._existing)
        groups = near_duplicates([*self._existing, *map(self._texts, found.rows)])
        if later := {at - start for group in groups for at in group[1:] if at >= start}:
            found.rows = [row for at, row in enumerate(found.rows) if at not in later]
            found.dropped["duplicate"] += len(later)

    def _texts(self, values: Mapping[str, Any]) -> dict[str, str]:
        return {name: as_text(values.get(name, "")) for name in self._inputs}


def _key(texts: Mapping[str, str]) -> str:
    return "|".join(" ".join(words(each)) or each for each in texts.values())


def _drafted_inputs(target: Target) -> dict[str, Any]:
    """The parameters that a case must fill, with their types. One that takes anything gets text."""
    inputs = target.inputs
    if cannot := [name for name in (*inputs.takes_images, *inputs.context) if name in inputs.required]:
        raise UsageError(
            tr('A model can\'t draft a value for "{name}". Write these cases yourself.', name=cannot[0])
        )
    names = [name for name in inputs.required if name != inputs.history] or inputs.names[:1]
    if target.is_flow or not names or {"expected", "rubric", "tags"}.intersection(names):
        raise UsageError(
            tr(
                "Cases are drafted for a prompt or a function with inputs, none of them named "
                '"expected", "rubric" or "tags".'
            )
        )
    schemas = inputs.schema.get("properties", {})
    is_typed = {
        name: schemas[name].keys() - {"title"} and {} not in schemas[name].get("anyOf", ()) for name in names
    }
    return {name: inputs.hints[name] if is_typed[name] else str for name in names}


def _case_type(target: Target, inputs: Mapping[str, Any], *, has_labels: bool) -> Any:
    is_text = not target.output or target.output.is_text
    fields = {**inputs, "expected": target.output.hint if target.output and not is_text else str}
    if is_text and not has_labels:
        fields["rubric"] = str
    make: Any = TypedDict
    return make("Case", fields)


def _output_of(name: str, case_type: Any, size: int) -> Output:
    """Without ``maxItems``, a small model writes too many cases. A reply that exceeds it is still valid."""
    make: Any = TypedDict
    cases = Annotated[list[case_type], Field(json_schema_extra={"maxItems": size})]
    return Output(name, make("Cases", {"cases": cases}))
