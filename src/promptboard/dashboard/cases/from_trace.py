"""A trace as the draft of a case, and the corrected draft as a row of a case file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from promptboard.core.i18n import marked, tr, with_label
from promptboard.dashboard.cases.append import APPENDABLE, NewCase, append_case
from promptboard.dashboard.cases.file import CaseFile, changing, names_a_file, path_in_project
from promptboard.dashboard.cases.types import StoredTypes, has_fields
from promptboard.dashboard.commands import is_file_of
from promptboard.dashboard.project import KnownSuite, production_file
from promptboard.datasets.parser import is_prose
from promptboard.errors import UsageError
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.reports.text import stringify, visible
from promptboard.tracing.capture import CUT
from promptboard.tracing.recording import CUT_NOTE
from promptboard.tracing.span import CAPTURED, Span

# The columns in which a single answer can go.
COLUMNS = {
    "expected": marked("is the same (expected)"),
    "keywords": marked("has these words, one on each line (keywords)"),
    "reference": marked("is close in meaning (reference)"),
    "rubric": marked("meets this, as a judge sees it (rubric)"),
}
_HISTORY = "<History>"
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


def create_draft(span: Span, types: StoredTypes, parameters: Sequence[str] = ()) -> CaseDraft | None:
    """None if the trace has no text. ``parameters`` are those of the function that sent its request."""
    if not span.inputs:
        return None
    output, cut = span.output, CUT_NOTE in span.notes
    answers = {"expected": output}
    if has_fields(output):
        answers = {f"expected.{name}": each for name, each in output.items()}
    elif output is None and types.output_fields:
        answers = {f"expected.{name}": None for name in types.output_fields}
    inputs, fields = (
        [
            FormField(f"{kind}{n}", name, value, _problem(value, cut))
            for n, (name, value) in enumerate(values.items())
        ]
        for kind, values in (("input", inputs_of(span, parameters)), ("answer", answers))
    )
    return CaseDraft(inputs, fields, is_prose(output))


def inputs_of(span: Span, parameters: Sequence[str] = ()) -> dict[str, Any]:
    """With the history that its request had. Of an application's own request, only the message is known."""
    if span.version == CAPTURED and parameters:
        return dict.fromkeys(parameters) | {parameters[0]: span.inputs.get("input")}
    if not (span.request and span.request.has_whole_history):
        return dict(span.inputs)
    return {
        n: (span.request.history or None) if each == _HISTORY else each for n, each in span.inputs.items()
    }


def default_file(name: str, suite: KnownSuite | None, last_source: str) -> str:
    """The prompt's own case file if a row can be added to it, or else a new one."""
    known = (suite and suite.spec.cases) or last_source
    return (
        known if Path(known).suffix.lower() in APPENDABLE and Path(known).is_file() else production_file(name)
    )


def columns_for(draft: CaseDraft, file: str, suite: KnownSuite | None) -> list[str]:
    """The best first. One whose metric needs an extra or a judge is offered only if the file uses it."""
    with suppress(UsageError, OSError):
        names = [each.name for each in draft.inputs]
        return _columns(CaseFile(path_in_project(file, APPENDABLE), _spec_for(file, suite), names), draft)
    return ["expected"]


def save(
    span: Span, draft: CaseDraft, form: Mapping[str, str], types: StoredTypes, suite: KnownSuite | None
) -> str:
    """Returns the case's place in the file."""
    column, file = form.get("column", "expected"), form.get("file", "").strip()
    inputs = {each.name: _submitted(each, form, types) for each in draft.inputs}
    answers = {
        e.name: _submitted(e, form, types if column == "expected" else None, is_answer=True)
        for e in draft.answers
    }
    answers = {name: value for name, value in answers.items() if value is not None and value != ""}
    if not answers:
        raise UsageError(tr("Fill in the answer that the prompt should have given."))
    if all(each is None for each in inputs.values()):
        raise UsageError(tr("A case needs an input. Fill one in."))
    for field in draft.inputs:
        if (
            field.name in types.required
            and inputs[field.name] is None
            and field.value not in (None, _HISTORY)
        ):
            raise UsageError(tr('The prompt needs a value for "{name}". Fill it in.', name=field.name))
    with changing(path_in_project(file, APPENDABLE), _spec_for(file, suite), inputs) as opened:
        if column != "expected" and "expected" in answers:
            if column not in _columns(opened, draft):
                raise UsageError(
                    tr(
                        'No case in {file} has "{column}" yet, and its metric may not run here. '
                        "Choose another kind of answer.",
                        file=opened.name,
                        column=column,
                    )
                )
            answers = {column: answers["expected"]}
        return append_case(opened, NewCase(inputs, answers, {"id": f"trace-{span.id}", "tags": "production"}))


def _columns(file: CaseFile, draft: CaseDraft) -> list[str]:
    used = [name for name in COLUMNS if any(row.values.get(file.title(name)) for row in file.table.rows)]
    takes_any = file.suffix == ".jsonl" or not file.table.columns
    free = [name for name in ("expected", "keywords") if takes_any or name in file.titles]
    preferred = ["reference"] if draft.prose and "reference" in used else []
    return list(dict.fromkeys([*preferred, *free[:1], *used, *free])) or ["expected"]


def _spec_for(file: str, suite: KnownSuite | None) -> SuiteSpec:
    return suite.spec if suite and is_file_of(suite, file) else SuiteSpec("")


def _submitted(
    field: FormField, form: Mapping[str, str], types: StoredTypes | None, *, is_answer: bool = False
) -> Any:
    """None for a field that was emptied. With no ``types``, any text will do."""
    typed = form.get(field.key, field.text)
    if typed == field.text:
        if field.problem:
            raise UsageError(with_label(f'"{field.name}"', field.problem))
        # A user of the application must not choose a file for an evaluation to send.
        if any(map(names_a_file, _texts(field.value))):
            raise UsageError(
                tr('"{name}" starts with file://, so a case would hold that file. Edit it.', name=field.name)
            )
        return field.value
    if not (typed := typed.strip()) or not types or field.value == _HISTORY:
        return typed or None
    if is_answer:
        return types.answer(field.name.partition(".")[2], typed, field.value)
    return types.input(field.name, typed, field.value)


def _problem(value: Any, cut: bool) -> str:
    for each in _texts(value):
        if cut and each.endswith(CUT):
            return tr("This was cut when it was traced. Complete it, or remove the … at the cut.")
        if each == _HISTORY:
            return tr(
                'The trace lacks some of this history. Write lines that start with "user:" or '
                '"assistant:", or empty it.'
            )
        if _PLACEHOLDER.fullmatch(each):
            return tr("Traces omit {value}. Write its value or its file's path, or empty it.", value=each)
    return ""


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts(each)
