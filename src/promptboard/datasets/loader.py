"""Turn rows into cases for a target, and say what is wrong with them before any call."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from promptboard.core.jsondata import as_text, digest, plain
from promptboard.core.text.listing import listed
from promptboard.core.tokens import estimate_tokens
from promptboard.datasets.case import WHOLE, Case
from promptboard.datasets.readers import Row, Table, column_key, read_table
from promptboard.errors import ArgumentError, CasesError
from promptboard.prompts.contracts.coerce import loosen
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.schema import Schema, choices, options
from promptboard.prompts.contracts.spelling import AmbiguousError
from promptboard.runtime.target import Target

LABELS = ("id", "tags", "group")
PROSE_TOKENS = 25


@dataclass(frozen=True)
class CaseSet:
    """``others`` are the columns that are neither inputs, expected values nor labels."""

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
        known = {column_key(name) for name in (*target.inputs.names, "expected", *LABELS, *renames.values())}
        name, table = source.name, read_table(source, known=known, sheet=sheet, encoding=encoding)
    else:
        name, table = "cases", _table_of(source)
    reader = _Reader(name, table, target, renames, source.parent if isinstance(source, Path) else Path())
    cases = [reader.case(row) for row in table.rows]
    return CaseSet(cases, list(reader.others), [*table.notes, *reader.warnings()])


def _table_of(items: Iterable[Mapping[str, Any]]) -> Table:
    rows = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, Mapping) or not all(isinstance(key, str) for key in item):
            raise CasesError(
                f'cases, case {number}: a case is a dict, as in {{"input": "Hi", "expected": "Hello"}}.'
            )
        rows.append(Row(f"case {number}", dict(item)))
    if not rows:
        raise CasesError("There are no cases. Add at least one.")
    return Table(list(dict.fromkeys(key for row in rows for key in row.values)), rows, [])


class _Reader:
    def __init__(
        self, name: str, table: Table, target: Target, renames: Mapping[str, str], folder: Path
    ) -> None:
        self.folder = folder
        self.name, self.target, self.found = name, target, ", ".join(table.columns)
        columns = {column_key(column): column for column in table.columns}
        for column in renames.values():
            if column_key(column) not in columns:
                raise CasesError(f'{name} has no column "{column}". Columns found: {self.found}.')
        moved = {column_key(role): columns[column_key(column)] for role, column in renames.items()}
        kept = {column_key(each) for each in target.inputs.names}
        columns = {
            k: column for k, column in columns.items() if k in kept or column not in moved.values()
        } | moved
        self.inputs = {n: columns.pop(column_key(n)) for n in target.inputs.names if column_key(n) in columns}
        if (chat := target.inputs.history) and chat not in self.inputs and "history" in columns:
            self.inputs[chat] = columns.pop("history")
        self.labels = {label: columns.pop(label) for label in LABELS if label in columns}
        keys = [key for key in columns if key.partition(".")[0] == "expected"]
        self.answers = {columns.pop(key): self._field(key.partition(".")[2]) for key in keys}
        self.others = columns
        for column in [*self.inputs.values(), *self.answers]:
            _check_decimal_marks(name, column, table.rows)
        self.concerns: dict[str, list[str]] = {}
        # Labels repeat, so each is read once, and its cases hold one dict between them.
        self._answers_of_texts = lru_cache(1024)(self._answers_of)
        self._no_columns: dict[str, Any] = {}
        needed = target.inputs.required or (target.inputs.names[:1] if not self.inputs else ())
        if missing := [each for each in needed if each not in (*self.inputs, target.inputs.history)]:
            spare = next(iter(self.others.values()), None)
            advice = (
                f'Rename "{spare}" to "{missing[0]}", or pass --column "{missing[0]}={spare}".'
                if spare
                else "Add it."
            )
            raise CasesError(f'{name}: no column for "{missing[0]}". Columns found: {self.found}. {advice}')

    def case(self, row: Row) -> Case:
        try:
            inputs, answers = self._inputs(row), self._answers(row)
        except (ValueError, AmbiguousError, ArgumentError) as error:
            cause = str(error).removeprefix(f"{self.target.inputs.owner}: ").rstrip(".")
            raise CasesError(f"{self.name}, {row.place}: {cause}.") from None
        name, tags, group = (row.values.get(self.labels.get(label, "")) for label in LABELS)
        name, group = (as_text(each).strip() if each is not None else "" for each in (name, group))
        items = (
            tags
            if isinstance(tags, list | tuple | set)
            else re.split(r"[|｜\n,，;；、]", as_text(tags or ""))
        )
        labels = tuple(sorted({tag for item in items if (tag := as_text(item).strip().casefold())}))
        columns = {
            key: value for key, column in self.others.items() if not _blank(value := row.values.get(column))
        } or self._no_columns
        asked = digest(_canonical(inputs))
        # A column is the same whether a parameter takes it or not.
        cells = _canonical({**columns, **{column_key(key): value for key, value in inputs.items()}})
        content = digest([cells, _canonical(answers), labels, group.casefold()])
        return Case(
            name or row.place, inputs, answers, columns, labels, group.casefold(), name or asked, content
        )

    def warnings(self) -> list[str]:
        said = (f"{self.name}, {listed(places, 3, '')}: {each}" for each, places in self.concerns.items())
        return list(islice(said, 10))

    def _inputs(self, row: Row) -> dict[str, Any]:
        inputs = self.target.inputs
        values: dict[str, Any] = {}
        for name, column in self.inputs.items():
            value, schema = row.values.get(column), inputs.schema["properties"][name]
            # In a sheet an empty cell is no value, while in JSON "" is one.
            if value is None or (value == "" and row.place.startswith("row")):
                if name not in inputs.required or name == inputs.history:
                    continue
                kinds = {member.get("type") for member in options(schema, inputs.schema)}
                if not kinds & {"null", "array"}:
                    raise ValueError(f'no value for "{name}". Fill in its column, "{column}"')
                values[name] = None if "null" in kinds else []
            else:
                values[name] = inputs.read(name, value, self.folder)
        if inputs.history in inputs.required:
            values.setdefault(inputs.history, History())
        return inputs.validate(values)

    def _answers(self, row: Row) -> dict[str, Any]:
        cells = tuple((column, row.values[column]) for column in self.answers if column in row.values)
        texts = all(isinstance(cell, str) for _, cell in cells)
        answers, concerns = (self._answers_of_texts if texts else self._answers_of)(cells)
        # A metric may sort or pop what it is given, so no list is shared.
        if texts and any(isinstance(each, list | dict) for each in answers.values()):
            answers = deepcopy(answers)
        for concern in concerns:
            self.concerns.setdefault(concern, []).append(row.place)
        return answers

    def _answers_of(self, cells: tuple[tuple[str, Any], ...]) -> tuple[dict[str, Any], list[str]]:
        """The expected values, and the concerns about them."""
        answers: dict[str, Any] = {}
        given, concerns = dict(cells), []
        root = self.target.output.schema if self.target.output else {}
        for column, (path, schema) in self.answers.items():
            value = given.get(column)
            nullable = any(member.get("type") == "null" for member in options(schema, root))
            if _blank(value) and not (nullable and value is None and column in given):
                if nullable:
                    concerns.append(
                        f'"{column}" is empty, so it is not checked. Write null to expect nothing.'
                    )
                continue
            value = plain(value)
            try:
                value = loosen(value, schema, root, partial=True)
            except ValueError as problem:
                concerns.append(f'"{column}": {problem}, so no answer can match it.')
            if path == WHOLE and value and isinstance(value, dict) and _has_fields(schema, root):
                answers |= {self._field(column_key(key))[0]: item for key, item in value.items()}
                continue
            answers[path] = value
            if isinstance(value, str) and estimate_tokens(value) > PROSE_TOKENS and value[0] not in "[{":
                concerns.append(
                    f'"{column}" is long prose, and accuracy wants the very same text. Name the column '
                    '"reference" to compare meanings, or "rubric" to ask a judge.'
                )
        if self.answers and not answers:
            concerns.append("nothing is expected, so accuracy leaves it out.")
        return answers, concerns

    def _field(self, path: str) -> tuple[str, Schema]:
        """A field's path as the output spells it, and its schema."""
        root = self.target.output.schema if self.target.output else {}
        schema, steps = root, []
        for step in filter(None, path.split(".")):
            members = options(schema, root)
            fields = {
                column_key(n): (n, s) for member in members for n, s in member.get("properties", {}).items()
            }
            scalar = all(
                choices(each) or each.get("type") in ("boolean", "integer", "number") for each in members
            )
            if (fields or scalar) and step not in fields:
                raise CasesError(
                    f'{self.name}: the output of {self.target.name} has no field "{path}". '
                    f"It has: {', '.join(name for name, _ in fields.values()) or 'no fields'}."
                )
            step, schema = fields.get(step, (step, {}))
            steps.append(step)
        return ".".join(steps), schema


def _check_decimal_marks(name: str, column: str, rows: list[Row]) -> None:
    """Beside "2,5" there is no telling whether "1.250" or "1,250" is over a thousand."""
    cells = [
        (row, cell) for row in rows if isinstance(cell := row.values.get(column), str) and len(cell) < 30
    ]
    if comma := next((cell for _, cell in cells if re.fullmatch(r"-?\d+,\d\d?", cell)), None):
        for row, cell in cells:
            if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell):
                raise CasesError(
                    f'{name}, {row.place}: "{cell}" could be two numbers, as "{column}" holds "{comma}". '
                    "Write that column with decimal points, and without thousands separators."
                )


def _has_fields(schema: Schema, root: Schema) -> bool:
    members = options(schema, root)
    return len(members) == 1 and "properties" in members[0]


def _blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _canonical(values: Mapping[str, Any]) -> dict[str, str]:
    """The same for the number 5 in a JSON file as for the text 5 in a sheet."""
    return {
        name: as_text(sorted(map(as_text, v)) if isinstance(v, set | frozenset) else plain(v))
        for name, v in values.items()
    }
