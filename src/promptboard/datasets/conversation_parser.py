"""From a conversation's rows to one case with a case for each turn."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from promptboard.core.i18n import comma_list, error_message, tr
from promptboard.core.jsondata import digest, plain
from promptboard.datasets.case import Case, SimulatedUser, is_stand_in
from promptboard.datasets.conversations import (
    MAX_TURNS,
    TURNS,
    ConversationLayout,
    ConversationRows,
    grouped_rows,
)
from promptboard.datasets.parser import CaseParser
from promptboard.datasets.readers import Row
from promptboard.datasets.readers.table import place_error
from promptboard.flows.target import FlowTarget
from promptboard.runtime.dialogue import chat_parameters
from promptboard.runtime.target import Target

SIMULATED_TURNS = 8


def without_supplied_inputs(target: Target, layout: ConversationLayout) -> Target:
    """A copy that doesn't require what the conversation itself gives: its memory, and a simulated message."""
    names, relaxed = chat_parameters(target), copy(target)
    supplied = (names.messages, names.session, names.message if "goal" in layout.titles else "")
    relaxed.inputs = copy(target.inputs)
    relaxed.inputs.required = [each for each in target.inputs.required if each not in supplied]
    return relaxed


class ConversationParser:
    def __init__(self, parser: CaseParser, layout: ConversationLayout, target: Target) -> None:
        self._parser, self._layout, self._target = parser, layout, target
        self._names = names = chat_parameters(target)
        self._flow = target if isinstance(target, FlowTarget) else None
        # A flow's steps take different inputs, so only its context goes on from turn to turn.
        kept = target.inputs.context if self._flow else target.inputs.names
        gone = (names.message, names.history, names.messages)
        self._kept = [title for name, title in parser.inputs.items() if name in kept and name not in gone]

    def cases(self, rows: Sequence[Row]) -> list[Case]:
        groups = grouped_rows(self._parser.name, self._layout, rows, self._parser.metadata)
        return list(map(self._case, groups))

    def _case(self, rows: ConversationRows) -> Case:
        user, head = self._user(rows.head), rows.head
        given = self._input_cells(head)
        if not rows.turns and not user:
            case = self._parser.parse(head)
            return replace(case, turns=(self._checked(head, case.turn(case.inputs, is_last=True)),))
        opens = (
            given.keys() - set(self._kept)
            if self._flow
            else self._parser.inputs.get(self._names.message) in given
        )
        # A sheet of results has the first turn's inputs there too.
        if opens and rows.turns and not self._parser.layout.is_own:
            raise self._error(
                head, tr('it has a message of its own beside "turns". Make that the first turn')
            )
        turns, carried = (
            [],
            {k: e for k, e in given.items() if k in self._kept} if opens and rows.turns else given,
        )
        for row in rows.turns or ([Row(head.place, given)] if opens else []):
            cells = self._input_cells(row)
            if not self._flow and not (cells.keys() - set(self._kept) or (cells and not self._names.message)):
                raise self._error(row, tr("the turn says nothing. Fill in its message"))
            turns.append((row, self._parser.parse(replace(row, values={**row.values, **carried, **cells}))))
            carried = {title: cell for title, cell in (carried | cells).items() if title in self._kept}
        first = self._input_cells(turns[0][0]) if turns else {}
        whole = self._parser.parse(replace(head, values={**head.values, **first}))
        return self._joined(whole, turns, user, rows)

    def _joined(
        self,
        whole: Case,
        turns: Sequence[tuple[Row, Case]],
        user: SimulatedUser | None,
        rows: ConversationRows,
    ) -> Case:
        own, stand_ins = [], dict[str, Any]()
        for number, (row, turn) in enumerate(turns, 1):
            # The parser gives a required history an empty one, and the conversation brings its own.
            inputs = {name: e for name, e in turn.inputs.items() if e or name != self._names.history}
            shared = whole.turn(inputs, is_last=number == len(turns) and not user)
            both = [
                *(shared.answers.keys() & turn.answers.keys()),
                *(shared.columns.keys() & turn.columns.keys()),
            ]
            if twice := [each or "expected" for each in both if not is_stand_in(each)]:
                raise self._error(
                    row, tr('both the turn and its conversation have "{name}". Keep one', name=twice[0])
                )
            stand_ins |= turn.stand_in_columns
            columns = {**shared.columns, **turn.columns, **stand_ins}
            own.append(
                self._checked(
                    row, replace(shared, answers={**shared.answers, **turn.answers}, columns=columns)
                )
            )
        # Reports show these, and a sheet of results can be read back from them.
        columns = dict(whole.columns)
        if rows.turns:
            columns[TURNS] = [self._written(row) for row in rows.turns]
        if user:
            columns |= {"user.persona": user.persona, "user.goal": user.goal, "max_turns": user.max_turns}
        content = digest([whole.hash, [turn.hash for _, turn in turns], plain(user)])
        cluster = whole.cluster if whole.cluster == whole.id else content
        return replace(whole, columns=columns, cluster=cluster, hash=content, turns=tuple(own), user=user)

    def _written(self, row: Row) -> dict[str, Any]:
        shaping = (*self._layout.titles.values(), *self._parser.metadata.values())
        return {name: plain(cell) for name, cell in row.values.items() if name not in shaping and cell != ""}

    def _input_cells(self, row: Row) -> dict[str, Any]:
        titles = self._parser.inputs.values()
        return {
            title: cell for title, cell in row.values.items() if title in titles and cell not in (None, "")
        }

    def _user(self, head: Row) -> SimulatedUser | None:
        persona, goal, most = (self._layout.cell(head, role) for role in ("persona", "goal", "max_turns"))
        if not goal:
            if persona:
                raise self._error(head, tr("it has a persona, but no goal"))
            return None
        if most and not (most.isdecimal() and 1 <= int(most) <= MAX_TURNS):
            raise self._error(head, tr('"max_turns" must be a number from 1 to {limit}', limit=MAX_TURNS))
        if not self._flow and not self._names.message:
            raise self._error(
                head, tr("it isn't clear which parameter the user's message is. Name it \"message\"")
            )
        return SimulatedUser(persona, goal, int(most or SIMULATED_TURNS))

    def _checked(self, row: Row, turn: Case) -> Case:
        if not self._flow:
            if self._names.message in self._target.inputs.required and self._names.message not in turn.inputs:
                raise self._error(row, tr("the turn says nothing. Fill in its message"))
            return turn
        try:
            steps = self._flow.steps_for(turn.inputs)
        except ValueError as error:
            raise self._error(row, error_message(error)) from None
        if not steps:
            known = (f"{each.name}({comma_list(each.request_names)})" for each in self._flow.steps.values())
            raise self._error(
                row, tr("its inputs fit no step. The steps are: {names}", names=comma_list(known))
            )
        return turn

    def _error(self, row: Row, cause: str) -> Exception:
        return place_error(self._parser.name, row.place, cause)
