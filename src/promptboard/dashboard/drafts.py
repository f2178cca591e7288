"""A trace as the draft of a case, and the corrected draft as a row of a case file."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.core.tokens import estimate_tokens
from promptboard.dashboard.appending import SUFFIXES, NewCase, append_case
from promptboard.dashboard.locks import locked
from promptboard.datasets.parser import PROSE_TOKENS
from promptboard.errors import UsageError
from promptboard.lockfile.format import find_lock
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.reports.text import compact, stringify, visible
from promptboard.tracing.capture import CUT
from promptboard.tracing.recording import CUT_NOTE
from promptboard.tracing.span import Span

# What a trace holds in place of a history, an image or another object.
_PLACEHOLDER = re.compile(r"<([A-Z]\w*|bytes)>")


@dataclass(frozen=True)
class FormField:
    """``key`` names it in the form. ``problem`` says why the trace's ``value`` differs from the real one."""

    key: str
    name: str
    value: Any
    problem: str

    @property
    def text(self) -> str:
        """As a browser sends it back when nobody edits it."""
        return "" if self.value is None else visible(stringify(self.value))


@dataclass(frozen=True)
class CaseDraft:
    """``answers`` has a field for each of the output's, or else one. ``prose`` is seldom matched exactly."""

    inputs: list[FormField]
    answers: list[FormField]
    prose: bool


@dataclass(frozen=True)
class SavedCase:
    file: str
    place: str
    command: str
    locked: bool


def create_draft(span: Span) -> CaseDraft | None:
    """None if the trace has no text."""
    if not span.inputs:
        return None
    output, cut = span.output, CUT_NOTE in span.notes
    by_field = isinstance(output, dict) and output and all(map(str.isidentifier, output))
    answers = (
        {f"expected.{name}": each for name, each in output.items()} if by_field else {"expected": output}
    )
    inputs, fields = (
        [
            FormField(f"{kind}{n}", name, value, _problem(value, cut))
            for n, (name, value) in enumerate(values.items())
        ]
        for kind, values in (("input", span.inputs), ("answer", answers))
    )
    return CaseDraft(inputs, fields, isinstance(output, str) and estimate_tokens(output) > PROSE_TOKENS)


def default_file(prompt: str, last_source: str) -> str:
    """The prompt's own case file if a row can be added to it, or else a new one."""
    spec = _spec(prompt)
    known = (spec and spec.cases) or last_source
    if Path(known).suffix.lower() in SUFFIXES and Path(known).is_file():
        return known
    return (re.sub(r"\W+", "-", prompt).strip("-")[:60] or "prompt") + "-production.jsonl"


def save(span: Span, form: Mapping[str, str]) -> SavedCase:
    if not (draft := create_draft(span)):
        raise UsageError(tr("This trace has no text, so there is nothing to save."))
    inputs = {each.name: _submitted_value(each, form) for each in draft.inputs}
    answers = {each.name: _submitted_value(each, form) for each in draft.answers}
    answers = {name: value for name, value in answers.items() if value is not None and value != ""}
    if form.get("column") == "reference" and "expected" in answers:
        answers = {"reference": answers["expected"]}
    if not answers:
        raise UsageError(tr("Fill in the answer that the prompt should have given."))
    if all(each is None for each in inputs.values()):
        raise UsageError(tr("A case needs an input. Fill one in."))
    file = form.get("file", "").strip()
    path, spec = _inside_project(file), _spec(span.prompt)
    locked_spec = spec if spec and spec.cases and Path(spec.cases).resolve() == path else None
    labels = {"id": f"trace-{span.id}", "tags": "production"}
    place = append_case(path, NewCase(inputs, answers, labels), locked_spec or SuiteSpec(""))
    words = ["promptboard", "eval", spec.target if spec else "TARGET", file]
    for name, column in locked_spec.columns.items() if locked_spec else ():
        words += ["--column", f"{name}={column}"]
    return SavedCase(file, place, shlex.join(words), bool(locked_spec))


def _spec(prompt: str) -> SuiteSpec | None:
    entry = locked()[0].get(prompt)
    return entry.suite.rebase(find_lock().parent, Path.cwd()) if entry else None


def _inside_project(file: str) -> Path:
    if "\0" in file or Path(file).suffix.lower() not in SUFFIXES:
        raise UsageError(
            tr("A case is saved to a file that ends in {names}. Name one.", names=comma_list(SUFFIXES))
        )
    root, path = find_lock().parent.resolve(), Path(os.path.realpath(file))
    if not path.is_relative_to(root):
        raise UsageError(tr("{file} is outside the project. Name a file in {root}.", file=file, root=root))
    if path.suffix.lower() not in SUFFIXES or any(each[0] == "." for each in path.relative_to(root).parts):
        raise UsageError(tr("{file} is hidden, or a link to another kind of file. Name another.", file=file))
    return path


def _submitted_value(field: FormField, form: Mapping[str, str]) -> Any:
    """None for a field that was emptied."""
    typed = form.get(field.key, field.text)
    if typed == field.text:
        if field.problem:
            raise UsageError(f'"{field.name}": {field.problem}')
        return field.value
    if not typed.strip():
        return None
    if field.value is None or isinstance(field.value, str):
        return typed.strip()
    try:
        return json.loads(typed)
    except (ValueError, RecursionError):
        raise UsageError(
            tr('"{field}" must be JSON, as in {value}.', field=field.name, value=compact(field.value, 60))
        ) from None


def _problem(value: Any, cut: bool) -> str:
    for each in _texts(value):
        if cut and each.endswith(CUT):
            return tr("This was cut when it was traced. Complete it, or remove the … at the cut.")
        if each == "<History>":
            return tr(
                'Traces omit histories. Write lines that start with "user:" or "assistant:", or empty it.'
            )
        if _PLACEHOLDER.fullmatch(each):
            return tr("Traces omit {value}. Write its value or its file's path, or empty it.", value=each)
    return ""


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts(each)
