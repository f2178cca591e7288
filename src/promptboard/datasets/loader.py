"""Turn rows into cases for a target, and report their problems before any model is called."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from promptboard.core.i18n import comma_list, tr
from promptboard.core.text.listing import listed
from promptboard.datasets.case import MODEL_LABELLED, Case
from promptboard.datasets.columns import MetricsInUse, TitleReader
from promptboard.datasets.conversations import TURNS, conversation_layout
from promptboard.datasets.file_cells import with_file_texts
from promptboard.datasets.hints import answers_hint
from promptboard.datasets.layouts import in_usual_layout
from promptboard.datasets.own_sheets import INPUT
from promptboard.datasets.parser import METADATA_COLUMNS, CaseParser
from promptboard.datasets.readers import Row, Table, column_key, read_table
from promptboard.datasets.reviewed import with_rejections, with_review_labels, without_review
from promptboard.datasets.titles import looks_perturbed
from promptboard.errors import CasesError
from promptboard.runtime.target import Target

__all__ = ["METADATA_COLUMNS", "CaseSet", "load_cases"]


@dataclass(frozen=True)
class CaseSet:
    """``others`` are the columns that are neither inputs, expected values nor metadata.

    ``titles`` holds the Chinese title that was read for each name. ``needs_titles`` says that an input is
    among them. ``hint`` names a metric's column that seems to hold the expected values.
    """

    cases: list[Case]
    others: list[str]
    warnings: list[str]
    titles: Mapping[str, str] = field(default_factory=dict)
    needs_titles: bool = False
    hint: str = ""
    folder: Path = Path()

    def with_turns(self) -> CaseSet:
        """With each turn of a conversation as a case too, so that its columns choose metrics."""
        return replace(self, cases=[each for case in self.cases for each in (case, *case.turns)])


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
        inputs = [prefix + each for each in target.inputs.names for prefix in ("", INPUT)]
        known = {
            column_key(name)
            for name in (*inputs, "expected", TURNS, "goal", *METADATA_COLUMNS, *renames.values())
        }
        name, table = source.name, read_table(source, known=known, sheet=sheet, encoding=encoding)
    else:
        name, table = "cases", _table_of(source)
    folder, metrics = source.parent if isinstance(source, Path) else Path(), metrics or MetricsInUse()
    wrong: dict[str, Any] = {}
    if is_labelled:
        table, renames = with_review_labels(name, table, renames)
    else:
        table, wrong = without_review(table, renames)
    layout = in_usual_layout(name, table, target.inputs, renames, metrics, is_labelled)
    turns = None if is_labelled else conversation_layout(name, layout.table, target, renames, metrics)
    layout = replace(layout, table=turns.table) if turns else layout
    table = layout.table
    named = _named_columns(name, table, target, renames)
    named = {key: title for key, title in named.items() if not turns or title not in turns.titles.values()}
    keeps_history = _keeps_history(renames, metrics)
    own_metrics = metrics
    # A column that is renamed to its own title is the user's.
    metrics = replace(metrics, names={*metrics.names, *map(column_key, renames.values())})
    titles = TitleReader(name, table, target, named, metrics, is_labelled)
    titles.run()
    # A metric that may read any column finds each under its own title too, but never the label.
    moved = [title for key, title in titles.read.items() if not metrics.reads_any or key == "label"]
    columns = {key: title for key, title in named.items() if title not in moved}
    columns |= titles.read
    asked = target
    if turns:
        from promptboard.datasets.conversation_parser import ConversationParser, without_supplied_inputs

        asked, columns = without_supplied_inputs(target, turns), {"id": "id"} | columns
    parser = CaseParser(
        name, layout, asked, columns, titles.read.values(), folder, keeps_history, bool(turns)
    )
    if isinstance(source, Path):
        left_alone = {column_key(title) for role, title in renames.items() if role == title}
        table = with_file_texts(
            source, table, [e for e in parser.text_columns(own_metrics) if column_key(e) not in left_alone]
        )
    has_old_hashes = titles.read and not titles.reads_inputs and not turns
    needs_hint = not (parser.answers or metrics.chosen or is_labelled)
    if turns:
        cases = ConversationParser(parser, turns, target).cases(table.rows)
    else:
        needs_rows = has_old_hashes or wrong or needs_hint
        cases = list(map(parser.parse, table.rows if needs_rows else _emptying(table.rows)))
    if has_old_hashes:
        # 0.1.0 read such a file too, and its locks hold the hashes that the titles as written give.
        as_written = CaseParser(name, layout, target, named, (), folder, keeps_history)
        cases = [
            replace(e, hash=as_written.parse(row).hash) for e, row in zip(cases, table.rows, strict=True)
        ]
    if wrong and not turns:
        cases = with_rejections(cases, table, parser, wrong, own_metrics)
    warnings = [*table.notes, *titles.notes, *parser.warnings()]
    if groups := sorted(filter(looks_perturbed, {each.group for each in cases})):
        problem = tr(
            "{file}: the rows in {groups} are not read as variants, so they don't count for robustness. "
            'If they are variants, name the group "perturbed" or "扰动".',
            file=name,
            groups=listed(groups),
        )
        warnings.append(problem)
    if unreviewed := sum(each.is_unreviewed for each in cases):
        problem = tr(
            "{file}: {count:,} of the {total:,} cases are model-labelled and not reviewed, so their answers "
            'may be wrong. Check each, and remove its tag "{tag}".',
            file=name,
            count=unreviewed,
            total=len(cases),
            tag=MODEL_LABELLED,
        )
        warnings.append(problem)
    others = {key: title for key, title in parser.others.items() if key not in parser.used}
    if keeps_history and "history" in others and "history" not in renames and target.inputs.chat:
        problem = tr('{file}: "history" is not sent to the model, because your metric reads it.', file=name)
        warnings.append(problem)
    hint = ""
    if needs_hint:
        hint = answers_hint(
            name, table, {k: e for k, e in others.items() if e not in parser.chinese}, parser.root
        )
    return CaseSet(
        cases,
        list(others),
        [*warnings, *filter(None, [hint])],
        titles.read,
        titles.reads_inputs,
        hint,
        folder,
    )


def _emptying(rows: list[Row]) -> Iterator[Row]:
    """So that each case can take its row's memory."""
    rows.reverse()
    while rows:
        yield rows.pop()


def _keeps_history(renames: Mapping[str, str], metrics: MetricsInUse) -> bool:
    """Whether the column "history" is the user's own, so that a prompt file doesn't take it."""
    return metrics.reads("history") or renames.get("history") == "history"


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
                    found=comma_list(table.columns),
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
