"""Read each row as a case, by the types of its target."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from itertools import islice
from pathlib import Path
from typing import Any

from promptboard.core.i18n import as_clause, comma_list, paragraph, tr
from promptboard.core.jsondata import as_text, digest, plain
from promptboard.core.tokens import estimate_tokens
from promptboard.datasets.case import REJECTED, WHOLE, Case, is_stand_in
from promptboard.datasets.cells import metric_cell, tags_in, typed_cell
from promptboard.datasets.columns import MetricsInUse
from promptboard.datasets.hints import likeliest_input
from promptboard.datasets.item_cells import split_cell
from promptboard.datasets.layouts import CaseTable
from promptboard.datasets.nested import is_conversation, split_conversation
from promptboard.datasets.own_sheets import INPUT
from promptboard.datasets.readers import Row, column_key
from promptboard.datasets.readers.table import describe_place, list_places, place_error
from promptboard.datasets.titles import group_of
from promptboard.errors import ArgumentError, CasesError
from promptboard.prompts.contracts.coerce import coerce
from promptboard.prompts.contracts.extract import whole_json
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.input_data import input_data
from promptboard.prompts.contracts.schema import Schema, choices, is_free_text, options
from promptboard.prompts.contracts.spelling import AmbiguousError
from promptboard.runtime.target import Target

METADATA_COLUMNS = ("id", "tags", "group")
PROSE_TOKENS = 25
_LIST_COLUMNS = ("keywords", "steps", "forbidden")
_TEXT_COLUMNS = ("source", "reference", "rubric", "history")
_PLACE = re.compile(r"(?:row|line|case) \d+")


class CaseParser:
    def __init__(
        self,
        name: str,
        layout: CaseTable,
        target: Target,
        columns: Mapping[str, str],
        chinese: Iterable[str],
        folder: Path,
        keeps_history: bool,
        has_turns: bool = False,
    ) -> None:
        """``columns`` holds each column by its key. ``chinese`` are those read by their Chinese titles."""
        self.name, self.target, self.folder, self.chinese = name, target, folder, set(chinese)
        self.has_turns = has_turns
        self.root = target.output.schema if target.output else {}
        self.layout, table = layout, layout.table
        found, columns = comma_list(table.columns), dict(columns)
        self.inputs: dict[str, str] = {}
        for each in target.inputs.names:
            keys = [INPUT + column_key(each)] if layout.is_own else []
            if key := next((key for key in (*keys, column_key(each)) if key in columns), None):
                self.inputs[each] = columns.pop(key)
        # Columns that are read here, and that a case's hash holds as they are written.
        self.used = set(layout.used)
        if target.inputs.chat != target.inputs.history and "history" in columns and not keeps_history:
            self.used.add("history")
        if (chat := target.inputs.history) and chat not in self.inputs and "history" in columns:
            self.inputs[chat] = columns.pop("history")
        self.metadata = {label: columns.pop(label) for label in METADATA_COLUMNS if label in columns}
        keys = [key for key in columns if key.partition(".")[0] == "expected"]
        self.answers = {columns.pop(key): self._field(key.partition(".")[2]) for key in keys}
        self.others = columns
        for column in [*self.inputs.values(), *self.answers]:
            check_decimal_marks(name, column, table.rows)
        self.problems: dict[str, list[str]] = {}
        # Expected labels repeat, so each is parsed once, and its cases share one dict.
        self._known_answers: dict[tuple[tuple[str, Any], ...], tuple[dict[str, Any], list[str]]] = {}
        self._no_columns: dict[str, Any] = {}
        # For each column and kind of doubt about a cell's items, the first warning.
        self._doubts: dict[tuple[str, str], str] = {}
        needed = target.inputs.required or (
            target.inputs.names[:1] if not self.inputs and not has_turns else ()
        )
        if missing := [each for each in needed if each not in (*self.inputs, target.inputs.history)]:
            unused = likeliest_input(table, [e for e in self.others.values() if e not in self.chinese])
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
            chat = self._history_of_file(row, inputs)
        except (ValueError, AmbiguousError, ArgumentError) as error:
            cause = as_clause(self.target.inputs.without_owner(error))
            raise place_error(self.name, row.place, cause) from None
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
        inputs_hash = digest(_canonical(sent | chat))
        # The hash doesn't depend on whether a parameter takes a column.
        cells = _canonical({**columns, **{column_key(key): value for key, value in sent.items()}})
        content = digest([cells, _canonical(answers), tags_in(tags, chinese=False), group])
        if self.used:
            columns = {key: value for key, value in columns.items() if key not in self.used}
        if is_rejected := row.place in self.layout.rejected:
            columns = columns | {REJECTED: self.read_output(self.layout.rejected[row.place])}
        # In a sheet that promptboard wrote, a case that had no id has its first place as one.
        is_named = name and not (self.layout.is_own and _PLACE.fullmatch(name))
        return Case(
            name or row.place,
            inputs | chat,
            answers,
            columns,
            tags_in(tags),
            group_of(group),
            name if is_named else inputs_hash,
            content,
            "" if group_of(group) == group or self.metadata["group"] in self.chinese else group,
            is_rejected,
        )

    def text_columns(self, metrics: MetricsInUse) -> list[str]:
        """The columns whose cells may name a file that holds their text."""
        inputs = self.target.inputs
        fields = inputs.schema.get("properties", {})
        texts = [
            column
            for name, column in self.inputs.items()
            if name not in inputs.takes_images
            and not any("format" in each for each in options(fields[name], inputs.schema))
        ]
        others = [self.others[key] for key in _TEXT_COLUMNS if key in self.others and not metrics.reads(key)]
        return [*texts, *self.answers, *others, *(e for key, e in self.others.items() if is_stand_in(key))]

    def _history_of_file(self, row: Row, inputs: Mapping[str, Any]) -> dict[str, History]:
        if "history" not in self.used or _is_blank(
            cell := self._cell(row, "history", self.others["history"])
        ):
            return {}
        if "history" in inputs:
            raise ValueError(tr("it has both a history and earlier messages. Keep one"))
        return {"history": self.target.inputs.read("history", cell)}

    def read_output(self, output: Any) -> Any:
        with suppress(ValueError, AmbiguousError):
            return coerce(output, self.root, self.root, partial=True)
        return output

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

    def forget_problems(self, places: Iterable[str]) -> None:
        gone = set(places)
        left = {problem: [e for e in where if e not in gone] for problem, where in self.problems.items()}
        self.problems = {problem: where for problem, where in left.items() if where}

    def warnings(self) -> list[str]:
        return [
            tr("{file}, {places}: {problem}", file=self.name, places=list_places(places, 3), problem=problem)
            for problem, places in islice(self.problems.items(), 10)
        ]

    def _inputs(self, row: Row) -> dict[str, Any]:
        inputs = self.target.inputs
        values: dict[str, Any] = {}
        earlier = History()
        for name, column in self.inputs.items():
            value, schema = row.values.get(column), inputs.schema["properties"][name]
            # In a sheet an empty cell is a missing value, while in JSON "" is a value.
            if value is None or (value == "" and row.place.startswith("row") and column not in row.exact):
                if name not in inputs.required or name == inputs.history:
                    continue
                kinds = {member.get("type") for member in options(schema, inputs.schema)}
                if not kinds & {"null", "array"}:
                    raise ValueError(
                        tr('no value for "{name}". Fill in its column, "{column}"', name=name, column=column)
                    )
                values[name] = None if "null" in kinds else []
            elif is_conversation(value) and all(map(is_free_text, _not_null(schema, inputs.schema))):
                values[name], earlier = self._conversation(row, value)
            else:
                value = typed_cell(value, schema, inputs.schema, has_chinese_title=column in self.chinese)
                values[name] = inputs.read(name, value, self.folder)
        if earlier:
            if values.get(inputs.chat):
                raise ValueError(tr("it has both a history and earlier messages. Keep one"))
            values[inputs.chat] = earlier
        if inputs.history in inputs.required:
            values.setdefault(inputs.history, History())
        return inputs.validate(values)

    def _conversation(self, row: Row, messages: list[dict[str, Any]]) -> tuple[str, History]:
        earlier, text, has_system = split_conversation(messages)
        if earlier and not self.target.inputs.chat:
            raise ValueError(tr("it has earlier messages. To send them, add a pb.History parameter"))
        if has_system:
            problem = tr(
                "its system message is not sent, because it would replace the prompt that is tested."
            )
            self.problems.setdefault(problem, []).append(row.place)
        return text, earlier

    def _answers(self, row: Row) -> dict[str, Any]:
        if row.place in self.layout.rejected:
            return {}
        cells = tuple((column, row.values[column]) for column in self.answers if column in row.values)
        # An output that was marked as correct is JSON, whose "" or "null" a cell's rules would change.
        for column, cell in cells if "correct" in self.used and _has_fields(self.root, self.root) else ():
            if column in row.exact and isinstance(output := next(whole_json(as_text(cell)), None), dict):
                return output
        texts = all(isinstance(cell, str) for _, cell in cells)
        answers, problems = (self._answers_of_texts if texts else self._answers_of)(cells)
        # A metric may modify its arguments, so cases must not share a list.
        if texts and any(isinstance(each, list | dict) for each in answers.values()):
            answers = deepcopy(answers)
        for problem in problems:
            self.problems.setdefault(problem, []).append(row.place)
        return answers

    def _answers_of_texts(self, cells: tuple[tuple[str, Any], ...]) -> tuple[dict[str, Any], list[str]]:
        """Not an lru_cache, whose cycle would keep the whole table until the next garbage collection."""
        if not (found := self._known_answers.get(cells)):
            found = self._answers_of(cells)
            if len(self._known_answers) < 1024:
                self._known_answers[cells] = found
        return found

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
            if is_prose(value) and value[0] not in "[{":
                problems.append(
                    tr(
                        '"{column}" is long prose, and accuracy needs exactly the same text. Name the column '
                        '"reference" to compare meanings, or "rubric" to ask a judge.',
                        column=column,
                    )
                )
        if self.answers and not self.has_turns and not answers:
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


def is_prose(value: Any) -> bool:
    """Another run will hardly give the same words."""
    return isinstance(value, str) and estimate_tokens(value) > PROSE_TOKENS


def check_decimal_marks(name: str, column: str, rows: list[Row]) -> None:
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
                        place=describe_place(row.place),
                        cell=cell,
                        column=column,
                        comma=comma,
                    )
                )


def _not_null(schema: Schema, root: Schema) -> list[Schema]:
    return [each for each in options(schema, root) if each.get("type") != "null"]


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
