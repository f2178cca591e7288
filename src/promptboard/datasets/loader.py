"""Turn rows into cases for a target, and report their problems before any model is called."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.core.jsondata import as_text, digest, plain
from promptboard.core.text.listing import listed
from promptboard.core.tokens import estimate_tokens
from promptboard.datasets.case import WHOLE, Case
from promptboard.datasets.readers import Row, Table, column_key, read_table
from promptboard.datasets.readers.table import LIST_SEPARATOR
from promptboard.errors import ArgumentError, CasesError
from promptboard.prompts.contracts.coerce import coerce
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.input_data import input_data
from promptboard.prompts.contracts.schema import Schema, choices, options
from promptboard.prompts.contracts.spelling import AmbiguousError
from promptboard.runtime.target import Target

METADATA_COLUMNS = ("id", "tags", "group")
PROSE_TOKENS = 25


@dataclass(frozen=True)
class CaseSet:
    """``others`` are the columns that are neither inputs, expected values nor metadata."""

    cases: list[Case]
    others: list[str]
    warnings: list[str]


def load_cases(
    source: Path | Iterable[Mapping[str, Any]],
    target: Target,
    renames: Mapping[str, str],
    sheet: str | None = None,
    encoding: str | None = None,
) -> CaseSet:
    """``renames`` maps a name that promptboard knows to the column that holds it."""
    if isinstance(source, Path):
        known = {
            column_key(name)
            for name in (*target.inputs.names, "expected", *METADATA_COLUMNS, *renames.values())
        }
        name, table = source.name, read_table(source, known=known, sheet=sheet, encoding=encoding)
    else:
        name, table = "cases", _table_of(source)
    parser = _CaseParser(name, table, target, renames, source.parent if isinstance(source, Path) else Path())
    cases = [parser.parse(row) for row in table.rows]
    return CaseSet(cases, list(parser.others), [*table.notes, *parser.warnings()])


def _table_of(items: Iterable[Mapping[str, Any]]) -> Table:
    rows = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, Mapping) or not all(isinstance(key, str) for key in item):
            raise CasesError(
                tr(
                    'cases, case {number}: a case is a dict, as in {{"input": "Hi", "expected": "Hello"}}.',
                    number=number,
                )
            )
        rows.append(Row(f"case {number}", dict(item)))
    if not rows:
        raise CasesError(tr("There are no cases. Add at least one."))
    return Table(list(dict.fromkeys(key for row in rows for key in row.values)), rows, [])


class _CaseParser:
    def __init__(
        self, name: str, table: Table, target: Target, renames: Mapping[str, str], folder: Path
    ) -> None:
        self.name, self.target, self.folder = name, target, folder
        self.root = target.output.schema if target.output else {}
        found = ", ".join(table.columns)
        columns = {column_key(column): column for column in table.columns}
        for column in renames.values():
            if column_key(column) not in columns:
                raise CasesError(
                    tr(
                        '{name} has no column "{column}". Columns found: {found}.',
                        name=name,
                        column=column,
                        found=found,
                    )
                )
        renamed = {column_key(role): columns[column_key(column)] for role, column in renames.items()}
        parameters = {column_key(each) for each in target.inputs.names}
        columns = {
            k: column for k, column in columns.items() if k in parameters or column not in renamed.values()
        } | renamed
        self.inputs = {n: columns.pop(column_key(n)) for n in target.inputs.names if column_key(n) in columns}
        if (chat := target.inputs.history) and chat not in self.inputs and "history" in columns:
            self.inputs[chat] = columns.pop("history")
        self.metadata = {label: columns.pop(label) for label in METADATA_COLUMNS if label in columns}
        keys = [key for key in columns if key.partition(".")[0] == "expected"]
        self.answers = {columns.pop(key): self._field(key.partition(".")[2]) for key in keys}
        self.others = columns
        for column in [*self.inputs.values(), *self.answers]:
            _check_decimal_marks(name, column, table.rows)
        self.problems: dict[str, list[str]] = {}
        # Expected labels repeat, so each is parsed once, and its cases share one dict.
        self._answers_of_texts = lru_cache(1024)(self._answers_of)
        self._no_columns: dict[str, Any] = {}
        needed = target.inputs.required or (target.inputs.names[:1] if not self.inputs else ())
        if missing := [each for each in needed if each not in (*self.inputs, target.inputs.history)]:
            unused = next(iter(self.others.values()), None)
            advice = tr("Add the column.")
            if unused:
                advice = tr(
                    'Rename "{unused}" to "{missing}", or pass --column "{missing}={unused}".',
                    unused=unused,
                    missing=missing[0],
                )
            raise CasesError(
                tr(
                    '{name}: no column for "{missing}". Columns found: {found}. {advice}',
                    name=name,
                    missing=missing[0],
                    found=found,
                    advice=advice,
                )
            )

    def parse(self, row: Row) -> Case:
        try:
            inputs, answers = self._inputs(row), self._answers(row)
        except (ValueError, AmbiguousError, ArgumentError) as error:
            cause = str(error).removeprefix(f"{self.target.inputs.owner}: ").rstrip(".")
            raise CasesError(
                tr("{name}, {place}: {cause}.", name=self.name, place=row.place, cause=cause)
            ) from None
        name, tags, group = (row.values.get(self.metadata.get(label, "")) for label in METADATA_COLUMNS)
        name, group = (as_text(each).strip() if each is not None else "" for each in (name, group))
        items = tags if isinstance(tags, list | tuple | set) else LIST_SEPARATOR.split(as_text(tags or ""))
        labels = tuple(sorted({tag for item in items if (tag := as_text(item).strip().casefold())}))
        columns = {
            key: value
            for key, column in self.others.items()
            if not _is_blank(value := row.values.get(column))
        } or self._no_columns
        sent = {key: _as_sent(value) for key, value in inputs.items()} if self.target.prompt else inputs
        inputs_hash = digest(_canonical(sent))
        # The hash doesn't depend on whether a parameter takes a column.
        cells = _canonical({**columns, **{column_key(key): value for key, value in sent.items()}})
        content = digest([cells, _canonical(answers), labels, group.casefold()])
        return Case(
            name or row.place,
            inputs,
            answers,
            columns,
            labels,
            group.casefold(),
            name or inputs_hash,
            content,
        )

    def warnings(self) -> list[str]:
        return [
            tr("{file}, {places}: {problem}", file=self.name, places=listed(places, 3, ""), problem=problem)
            for problem, places in islice(self.problems.items(), 10)
        ]

    def _inputs(self, row: Row) -> dict[str, Any]:
        inputs = self.target.inputs
        values: dict[str, Any] = {}
        for name, column in self.inputs.items():
            value, schema = row.values.get(column), inputs.schema["properties"][name]
            # In a sheet an empty cell is a missing value, while in JSON "" is a value.
            if value is None or (value == "" and row.place.startswith("row")):
                if name not in inputs.required or name == inputs.history:
                    continue
                kinds = {member.get("type") for member in options(schema, inputs.schema)}
                if not kinds & {"null", "array"}:
                    raise ValueError(
                        tr('no value for "{name}". Fill in its column, "{column}"', name=name, column=column)
                    )
                values[name] = None if "null" in kinds else []
            else:
                values[name] = inputs.read(name, value, self.folder)
        if inputs.history in inputs.required:
            values.setdefault(inputs.history, History())
        return inputs.validate(values)

    def _answers(self, row: Row) -> dict[str, Any]:
        cells = tuple((column, row.values[column]) for column in self.answers if column in row.values)
        texts = all(isinstance(cell, str) for _, cell in cells)
        answers, problems = (self._answers_of_texts if texts else self._answers_of)(cells)
        # A metric may modify its arguments, so cases must not share a list.
        if texts and any(isinstance(each, list | dict) for each in answers.values()):
            answers = deepcopy(answers)
        for problem in problems:
            self.problems.setdefault(problem, []).append(row.place)
        return answers

    def _answers_of(self, cells: tuple[tuple[str, Any], ...]) -> tuple[dict[str, Any], list[str]]:
        """The expected values, and the warnings about them."""
        answers: dict[str, Any] = {}
        given, problems, root = dict(cells), [], self.root
        for column, (path, schema) in self.answers.items():
            value = given.get(column)
            nullable = any(member.get("type") == "null" for member in options(schema, root))
            if _is_blank(value) and not (nullable and value is None and column in given):
                if nullable:
                    problems.append(
                        tr(
                            '"{column}" is empty, so it is not checked. Write null to expect nothing.',
                            column=column,
                        )
                    )
                continue
            value = plain(value)
            try:
                value = coerce(value, schema, root, partial=True)
            except ValueError as error:
                problems.append(
                    tr('"{column}": {error}, so no answer can match it.', column=column, error=error)
                )
            if path == WHOLE and value and isinstance(value, dict) and _has_fields(schema, root):
                answers |= {self._field(column_key(key))[0]: item for key, item in value.items()}
                continue
            answers[path] = value
            if isinstance(value, str) and estimate_tokens(value) > PROSE_TOKENS and value[0] not in "[{":
                problems.append(
                    tr(
                        '"{column}" is long prose, and accuracy needs exactly the same text. Name the column '
                        '"reference" to compare meanings, or "rubric" to ask a judge.',
                        column=column,
                    )
                )
        if self.answers and not answers:
            problems.append(tr("nothing is expected, so accuracy leaves it out."))
        return answers, problems

    def _field(self, path: str) -> tuple[str, Schema]:
        """A field's path as the output spells it, and its schema."""
        schema, steps = self.root, []
        for step in filter(None, path.split(".")):
            members = options(schema, self.root)
            fields = {
                column_key(n): (n, s) for member in members for n, s in member.get("properties", {}).items()
            }
            scalar = all(
                choices(each) or each.get("type") in ("boolean", "integer", "number") for each in members
            )
            if (fields or scalar) and step not in fields:
                raise CasesError(
                    tr(
                        '{name}: the output of {target} has no field "{path}". It has: {names}.',
                        name=self.name,
                        target=self.target.name,
                        path=path,
                        names=comma_list((name for name, _ in fields.values())) or tr("no fields"),
                    )
                )
            step, schema = fields.get(step, (step, {}))
            steps.append(step)
        return ".".join(steps), schema


def _check_decimal_marks(name: str, column: str, rows: list[Row]) -> None:
    """In a column that holds "2,5", both "1.250" and "1,250" are ambiguous."""
    cells = [
        (row, cell) for row in rows if isinstance(cell := row.values.get(column), str) and len(cell) < 30
    ]
    if comma := next((cell for _, cell in cells if re.fullmatch(r"-?\d+,\d\d?", cell)), None):
        for row, cell in cells:
            if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell):
                raise CasesError(
                    tr(
                        '{name}, {place}: "{cell}" could be two numbers, as "{column}" holds "{comma}". '
                        "Write that column with decimal points, and without thousands separators.",
                        name=name,
                        place=row.place,
                        cell=cell,
                        column=column,
                        comma=comma,
                    )
                )


def _has_fields(schema: Schema, root: Schema) -> bool:
    members = options(schema, root)
    return len(members) == 1 and "properties" in members[0]


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _as_sent(value: Any) -> Any:
    return value if isinstance(value, set | frozenset) else input_data(value)


def _canonical(values: Mapping[str, Any]) -> dict[str, str]:
    """The same for the number 5 in a JSON file as for the text 5 in a sheet."""
    return {
        name: as_text(sorted(map(as_text, v)) if isinstance(v, set | frozenset) else plain(v))
        for name, v in values.items()
    }
