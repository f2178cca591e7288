"""Turn rows into cases for a target, and report their problems before any model is called."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from promptboard.core.i18n import comma_list, paragraph, tr
from promptboard.core.jsondata import as_text, digest, plain
from promptboard.core.text.listing import listed
from promptboard.core.tokens import estimate_tokens
from promptboard.datasets.case import WHOLE, Case
from promptboard.datasets.cells import metric_cell, tags_in, typed_cell
from promptboard.datasets.columns import MetricsInUse, TitleReader
from promptboard.datasets.item_cells import split_cell
from promptboard.datasets.readers import Row, Table, column_key, read_table
from promptboard.datasets.titles import group_of, looks_perturbed
from promptboard.errors import ArgumentError, CasesError
from promptboard.prompts.contracts.coerce import coerce
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.input_data import input_data
from promptboard.prompts.contracts.schema import Schema, choices, options
from promptboard.prompts.contracts.spelling import AmbiguousError
from promptboard.runtime.target import Target

METADATA_COLUMNS = ("id", "tags", "group")
PROSE_TOKENS = 25
_LIST_COLUMNS = ("keywords", "steps", "forbidden")


@dataclass(frozen=True)
class CaseSet:
    """``others`` are the columns that are neither inputs, expected values nor metadata.

    ``titles`` holds the Chinese title that was read for each name. ``needs_titles`` says that an input is
    among them.
    """

    cases: list[Case]
    others: list[str]
    warnings: list[str]
    titles: Mapping[str, str] = field(default_factory=dict)
    needs_titles: bool = False
    folder: Path = Path()


def load_cases(
    source: Path | Iterable[Mapping[str, Any]],
    target: Target,
    renames: Mapping[str, str],
    sheet: str | None = None,
    encoding: str | None = None,
    *,
    metrics: MetricsInUse | None = None,
    is_labelled: bool = False,
) -> CaseSet:
    """``renames`` maps a name that promptboard knows to the column that holds it.

    With ``is_labelled``, the rows are outputs with their labels.
    """
    if isinstance(source, Path):
        known = {
            column_key(name)
            for name in (*target.inputs.names, "expected", *METADATA_COLUMNS, *renames.values())
        }
        name, table = source.name, read_table(source, known=known, sheet=sheet, encoding=encoding)
    else:
        name, table = "cases", _table_of(source)
    folder, metrics = source.parent if isinstance(source, Path) else Path(), metrics or MetricsInUse()
    named = _named_columns(name, table, target, renames)
    # A column that is renamed to its own title is the user's.
    metrics = replace(metrics, names={*metrics.names, *map(column_key, renames.values())})
    titles = TitleReader(name, table, target, named, metrics, is_labelled)
    titles.run()
    # A metric that may read any column finds each under its own title too, but never the label.
    moved = [title for key, title in titles.read.items() if not metrics.reads_any or key == "label"]
    columns = {key: title for key, title in named.items() if title not in moved}
    parser = _CaseParser(name, table, target, columns | titles.read, titles.read.values(), folder)
    cases = [parser.parse(row) for row in table.rows]
    if titles.read and not titles.reads_inputs:
        # 0.1.0 read such a file too, and its locks hold the hashes that the titles as written give.
        as_written = _CaseParser(name, table, target, named, (), folder)
        cases = [
            replace(e, hash=as_written.parse(row).hash) for e, row in zip(cases, table.rows, strict=True)
        ]
    warnings = [*table.notes, *titles.notes, *parser.warnings()]
    if groups := sorted(filter(looks_perturbed, {each.group for each in cases})):
        problem = tr(
            "{file}: the rows in {groups} are not read as variants, so they don't count for robustness. "
            'If they are variants, name the group "perturbed" or "扰动".',
            file=name,
            groups=listed(groups),
        )
        warnings.append(problem)
    return CaseSet(cases, list(parser.others), warnings, titles.read, titles.reads_inputs, folder)


def _named_columns(name: str, table: Table, target: Target, renames: Mapping[str, str]) -> dict[str, str]:
    """Each column by its key, which is that of its title unless it is renamed."""
    columns = {column_key(column): column for column in table.columns}
    for column in renames.values():
        if column_key(column) not in columns:
            raise CasesError(
                tr(
                    '{name} has no column "{column}". Columns found: {found}.',
                    name=name,
                    column=column,
                    found=", ".join(table.columns),
                )
            )
    renamed = {column_key(role): columns[column_key(column)] for role, column in renames.items()}
    parameters = {column_key(each) for each in target.inputs.names}
    return {
        k: each for k, each in columns.items() if k in parameters or each not in renamed.values()
    } | renamed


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
        self,
        name: str,
        table: Table,
        target: Target,
        columns: Mapping[str, str],
        chinese: Iterable[str],
        folder: Path,
    ) -> None:
        """``columns`` holds each column by its key. ``chinese`` are those read by their Chinese titles."""
        self.name, self.target, self.folder, self.chinese = name, target, folder, set(chinese)
        self.root = target.output.schema if target.output else {}
        found, columns = ", ".join(table.columns), dict(columns)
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
        # For each column and kind of doubt about a cell's items, the first warning.
        self._doubts: dict[tuple[str, str], str] = {}
        needed = target.inputs.required or (target.inputs.names[:1] if not self.inputs else ())
        if missing := [each for each in needed if each not in (*self.inputs, target.inputs.history)]:
            unused = _likeliest_input(table, [e for e in self.others.values() if e not in self.chinese])
            advice = tr("Add the column.")
            if unused:
                advice = tr(
                    'Rename "{unused}" to "{missing}", or pass --column "{missing}={unused}".',
                    unused=unused,
                    missing=missing[0],
                )
            # A wrong encoding, sheet or header row may be the cause.
            advice = paragraph([advice, *table.notes])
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
        name, tags, group = (self._cell(row, key, self.metadata.get(key, "")) for key in METADATA_COLUMNS)
        name, group = (as_text(each).strip() if each is not None else "" for each in (name, group))
        group = group.casefold()
        columns = {
            key: value
            for key, column in self.others.items()
            if not _is_blank(value := self._cell(row, key, column))
        } or self._no_columns
        self._note_doubts(row, columns)
        sent = {key: _as_sent(value) for key, value in inputs.items()} if self.target.prompt else inputs
        inputs_hash = digest(_canonical(sent))
        # The hash doesn't depend on whether a parameter takes a column.
        cells = _canonical({**columns, **{column_key(key): value for key, value in sent.items()}})
        content = digest([cells, _canonical(answers), tags_in(tags, chinese=False), group])
        return Case(
            name or row.place,
            inputs,
            answers,
            columns,
            tags_in(tags),
            group_of(group),
            name or inputs_hash,
            content,
            "" if group_of(group) == group or self.metadata["group"] in self.chinese else group,
        )

    def _cell(self, row: Row, key: str, column: str) -> Any:
        value = row.values.get(column)
        return metric_cell(key, value) if column in self.chinese and key != column_key(column) else value

    def _note_doubts(self, row: Row, columns: Mapping[str, Any]) -> None:
        for key in _LIST_COLUMNS:
            if isinstance(cell := columns.get(key), str | list):
                for kind, doubt in split_cell(cell, key).doubts.items():
                    problem = tr('in "{column}", {doubt}', column=self.others[key], doubt=doubt)
                    self.problems.setdefault(self._doubts.setdefault((key, kind), problem), []).append(
                        row.place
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
                value = typed_cell(value, schema, inputs.schema, has_chinese_title=column in self.chinese)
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
            value = typed_cell(plain(value), schema, root, has_chinese_title=column in self.chinese)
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


def _likeliest_input(table: Table, columns: Iterable[str]) -> str | None:
    """The first that holds words, which a row number doesn't."""
    cells = {column: [as_text(row.values.get(column) or "") for row in table.rows[:20]] for column in columns}
    texts = (each for each in cells if any(re.search(r"[^\W\d_]{2}", cell) for cell in cells[each]))
    return next(texts, next(iter(cells), None))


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
