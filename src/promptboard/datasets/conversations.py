"""Cases of several turns: a list under ``turns``, rows with a ``turn`` number, or a user to simulate."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_text
from promptboard.core.text.scripts import folded
from promptboard.datasets.columns import MetricsInUse
from promptboard.datasets.readers import Row, Table, column_key
from promptboard.datasets.readers.table import place_error
from promptboard.datasets.titles import readings
from promptboard.errors import CasesError
from promptboard.prompts.contracts.extract import json_or_cell
from promptboard.runtime.dialogue import chat_parameters
from promptboard.runtime.target import Target

MAX_TURNS = 200
TURNS = "turns"
# The titles of each column that shapes a conversation, the surest first.
_TITLES = {
    TURNS: (TURNS,),
    "turn": ("turn", "turn_number", "轮次", "轮数"),
    "conversation": (
        "conversation",
        "conversation_id",
        "会话",
        "会话id",
        "会话编号",
        "对话",
        "对话id",
        "对话编号",
    ),
    "persona": ("user.persona", "persona", "用户画像", "用户人设", "人设"),
    "goal": ("user.goal", "goal", "用户目标", "目标"),
    "max_turns": ("max_turns", "最大轮数"),
}
_SPEAKER = re.compile(r"\s*(?:user|assistant|用户|客服|助手)\s*[:：]", re.IGNORECASE)


@dataclass
class ConversationRows:
    """``head`` has the cells of the whole conversation, and ``turns`` those of each turn."""

    head: Row
    turns: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class ConversationLayout:
    """``table`` has a row for each turn. ``titles`` holds, by its role, each column that shapes them.

    ``nested`` holds the places of each case's turns, by the place of the case.
    """

    table: Table
    titles: Mapping[str, str]
    nested: Mapping[str, Sequence[str]]

    def cell(self, row: Row, role: str) -> str:
        value = row.values.get(self.titles.get(role, ""))
        return "" if value is None else as_text(value).strip()


def conversation_layout(
    name: str, table: Table, target: Target, renames: Mapping[str, str], metrics: MetricsInUse
) -> ConversationLayout | None:
    """None for a file of single turns. If a column only might shape conversations, the table gets a note."""
    titles = _shaping_titles(table, target, renames, metrics)
    remembers = target.is_flow or chat_parameters(target).remembers
    if not any(_listed(row.values.get(titles.get(TURNS, ""))) for row in table.rows):
        titles.pop(TURNS, None)
    if not _simulates(name, table, target, titles, renames, metrics):
        titles = {role: each for role, each in titles.items() if role not in ("persona", "goal", "max_turns")}
    if not ("turn" in titles and remembers and _numbers_turns(name, table, target, titles)):
        titles = {role: each for role, each in titles.items() if role not in ("turn", "conversation")}
    if not titles and not target.is_flow:
        return None
    if not remembers:
        raise CasesError(
            tr(
                "{file} holds conversations, but {target} takes no earlier turns. Give it a pb.History "
                'parameter. A function may instead take "history", a list of messages, or a "session_id".',
                file=name,
                target=target.name,
            )
        )
    return _unnested(name, table, target, titles)


def _shaping_titles(
    table: Table, target: Target, renames: Mapping[str, str], metrics: MetricsInUse
) -> dict[str, str]:
    """A column that a parameter or a metric takes keeps that meaning, as does one renamed to itself."""
    taken = set(map(column_key, (*target.inputs.names, *renames.values())))
    by_key = table.titles_by_key()
    free = {
        column_key(folded(each)): each
        for key, each in by_key.items()
        if key not in taken and not metrics.reads(each)
    }
    titles = {role: free[key] for role, keys in _TITLES.items() for key in keys[::-1] if key in free}
    for role, key in ((role, column_key(title)) for role, title in renames.items()):
        if role in _TITLES and key != role and key in by_key:
            titles[role] = by_key[key]
    return titles


def _simulates(
    name: str,
    table: Table,
    target: Target,
    titles: Mapping[str, str],
    renames: Mapping[str, str],
    metrics: MetricsInUse,
) -> bool:
    """In a file of single turns, "persona" and "goal" may be the team's own notes."""
    if "goal" not in titles or "goal" in renames or column_key(titles["goal"]) == "user.goal":
        return "goal" in titles
    names = chat_parameters(target)
    if not (target.is_flow or names.remembers):
        return False
    if "persona" not in titles:
        table.notes.append(
            tr('{file}: to have a model play a user with that goal, add a column "persona".', file=name)
        )
        return False
    message = renames.get(names.message, names.message)
    has_messages = any(column_key(each) == column_key(message) for each in table.columns)
    if metrics.has_judge or not has_messages or titles.keys() & {TURNS, "max_turns"}:
        return True
    table.notes.append(
        tr("{file}: to have a model play the user from the persona and the goal, pass --judge.", file=name)
    )
    return False


def _numbers_turns(name: str, table: Table, target: Target, titles: Mapping[str, str]) -> bool:
    """Whether the rows form conversations. If not, each stands by itself, and its number is only a note."""
    if _has_own_histories(table, target, titles["turn"]):
        return False
    roles = (
        (each, {column_key(each), *(found.role for found in readings(each))}) for each in table.columns[::-1]
    )
    metadata = {role: title for title, own in roles for role in own & {"id", "group"}}
    try:
        if "id" not in metadata and "conversation" not in titles:
            raise CasesError(tr('{file} has no column "id" to say which rows belong together.', file=name))
        grouped_rows(name, ConversationLayout(table, titles, {}), table.rows, metadata)
    except CasesError as error:
        if target.is_flow:
            raise
        note = tr(
            '{problem} So "{title}" is not read, and each row is a case by itself.',
            problem=error,
            title=titles["turn"],
        )
        table.notes.append(note)
        return False
    return True


def _has_own_histories(table: Table, target: Target, turn: str) -> bool:
    names = chat_parameters(target)
    keys = {"history", *(column_key(each) for each in (names.history, names.messages) if each)}
    titles = [each for each in table.columns if column_key(each) in keys or "历史" in folded(each)]
    later = [row for row in table.rows if as_text(row.values.get(turn)).strip() != "1"]
    return any(row.values.get(title) for row in later for title in titles)


def _listed(cell: Any) -> list[Any] | None:
    cell = json_or_cell(cell)
    return list(cell) if isinstance(cell, list | tuple) else None


def _unnested(name: str, table: Table, target: Target, titles: Mapping[str, str]) -> ConversationLayout:
    columns = table.titles_by_key()
    rows, nested = [], {}
    for row in table.rows:
        rows.append(row)
        if (cell := row.values.get(titles.get(TURNS, ""))) in (None, ""):
            continue
        if not (turns := _listed(cell)) or len(turns) > MAX_TURNS:
            problem = tr('"turns" must be a list of 1 to {limit} turns', limit=MAX_TURNS)
            raise place_error(name, row.place, problem)
        nested[row.place] = [f"{row.place}, turn {number}" for number in range(1, len(turns) + 1)]
        for place, turn in zip(nested[row.place], turns, strict=True):
            values = _cells_of(name, place, turn, target)
            rows.append(Row(place, {columns.setdefault(column_key(k), k): v for k, v in values.items()}))
    return ConversationLayout(replace(table, columns=list(columns.values()), rows=rows), titles, nested)


def _cells_of(name: str, place: str, turn: Any, target: Target) -> dict[str, Any]:
    """A bare text, or one under ``user``, is what the user says."""
    message = "" if target.is_flow else chat_parameters(target).message
    if isinstance(turn, str) and _SPEAKER.match(turn):
        problem = tr(
            'a turn is what the user says, with no speaker before it. Written replies go under "history"'
        )
        raise place_error(name, place, problem)
    if isinstance(turn, str) and message:
        return {message: turn}
    if not isinstance(turn, Mapping) or not all(isinstance(key, str) for key in turn) or "role" in turn:
        problem = tr(
            'a turn has its inputs and expectations by name, as in {{"message": "Hi", "keywords": "Hello"}}'
        )
        raise place_error(name, place, problem)
    if message and "user" in turn and "user" not in target.inputs.names and message not in turn:
        return {message if key == "user" else key: value for key, value in turn.items()}
    return dict(turn)


def grouped_rows(
    name: str, layout: ConversationLayout, rows: Sequence[Row], metadata: Mapping[str, str]
) -> list[ConversationRows]:
    """``metadata`` holds the columns of the id, the tags and the group. A single row is a head alone."""
    by_place = {row.place: row for row in rows}
    inner = {place for places in layout.nested.values() for place in places}
    found: list[ConversationRows] = []
    numbered: dict[tuple[str, str], dict[int, Row]] = {}
    heads: dict[tuple[str, str], ConversationRows] = {}
    id_title, key = layout.titles.get("conversation") or metadata.get("id", ""), ("", "")
    for row in (each for each in rows if each.place not in inner):
        if not (number := _turn_number(name, row, layout.cell(row, "turn"))):
            found.append(ConversationRows(row, [by_place[each] for each in layout.nested.get(row.place, ())]))
            continue
        id, group = (
            as_text(row.values.get(each) or "").strip() for each in (id_title, metadata.get("group", ""))
        )
        # In a sheet, the id is often written once, beside the first turn.
        if number == 1 or not key[0] or (id and (id != key[0] or group)):
            key = (id or row.place, group)
        if key not in heads:
            found.append(
                heads.setdefault(key, ConversationRows(Row(row.place, {metadata.get("id", "id"): id})))
            )
        if numbered.setdefault(key, {}).setdefault(number, row) is not row:
            raise place_error(
                name, row.place, tr("its conversation has a turn {number} already", number=number)
            )
    whole = [*metadata.values(), *(layout.titles.get(role, "") for role in ("persona", "goal", "max_turns"))]
    for key, turns in numbered.items():
        if sorted(turns) != list(range(1, len(turns) + 1)):
            problem = tr(
                "its conversation lacks a turn. The rows of one conversation share an id, and count from 1"
            )
            raise place_error(name, heads[key].head.place, problem)
        heads[key].turns = [turns[number] for number in sorted(turns)]
        for row in heads[key].turns:
            values = heads[key].head.values
            values |= {e: row.values[e] for e in whole if row.values.get(e) and not values.get(e)}
    return found


def _turn_number(name: str, row: Row, cell: str) -> int:
    digits = cell.removeprefix("第").removesuffix("轮").removesuffix(".0").strip()
    digits = str("一二三四五六七八九十".find(digits) + 1 or digits) if len(digits) == 1 else digits
    if cell and not (digits.isdecimal() and 1 <= int(digits) <= MAX_TURNS):
        problem = tr('the turn "{cell}" is not a number from 1 to {limit}', cell=cell[:20], limit=MAX_TURNS)
        raise place_error(name, row.place, problem)
    return int(digits or 0)
