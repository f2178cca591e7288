"""One case: what goes in, and what should come out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from promptboard.datasets.titles import group_of

WHOLE = ""
# In a case that ``is_rejected``, this column holds the wrong output.
REJECTED = "rejected"
# The tag of a case that a model drafted. Whoever reviews the case removes it.
MODEL_LABELLED = "model-labelled"
# The output that was reviewed in the dashboard, its label, and as JSON the answer's cells from before the
# review, if it changed them.
REVIEW_OUTPUT, REVIEW_LABEL, REVIEW_REPLACED = "review.output", "review.label", "review.replaced"
# The tag of a case that must stay right, with or without a gate on it.
CRITICAL = "critical"
ANSWER_CHANGING_KINDS = ("changed_number", "removed_id")
# The columns that variants are made from, or that mark a case as a variant.
VARIANT_COLUMNS = (
    "perturbation",
    *(prefix + kind for kind in ANSWER_CHANGING_KINDS for prefix in ("if.", "")),
)


# Beside a conversation's turns, these columns are about all of it, and those below about its last turn.
# Any other is about each turn.
WHOLE_COLUMNS = ("tools", "keywords", "steps", "rubric")
_LAST_TURN_COLUMNS = ("reference", "state")
_SHAPING_COLUMNS = ("turns", "user.persona", "user.goal", "max_turns")


@dataclass(frozen=True, slots=True)
class SimulatedUser:
    """``max_turns`` counts the written turns too."""

    persona: str
    goal: str
    max_turns: int


@dataclass(frozen=True, slots=True)
class Case:
    """A parsed row of a case file.

    ``id`` is its ``id`` cell, or else its place (such as "row 7"). ``answers`` holds the expected values by
    field, under ``WHOLE`` for the whole output. ``columns`` holds the other cells that aren't empty.
    Cases of one ``cluster`` (the same ``id``, or the same inputs) are not independent evidence.
    ``hash`` covers the parsed content, so it stays the same when the file is saved in another format.

    ``group_name``, ``is_unreviewed``, ``right_answer``, ``shown_inputs``, ``stand_in_columns`` and ``turn``
    are internal, and may change in any release.
    """

    id: str
    inputs: Mapping[str, Any]
    answers: Mapping[str, Any]
    columns: Mapping[str, Any]
    tags: tuple[str, ...]
    group: str
    cluster: str
    hash: str
    # The Chinese name that a column titled ``group`` gives its group. It is a slice too.
    group_name: str = ""
    # A person marked an output as wrong, and gave no answer.
    is_rejected: bool = False
    # A conversation's written turns, and the user who goes on after them. Its inputs are the first turn's.
    turns: tuple[Case, ...] = ()
    user: SimulatedUser | None = None

    @property
    def is_conversation(self) -> bool:
        return bool(self.turns or self.user)

    @property
    def is_unreviewed(self) -> bool:
        return MODEL_LABELLED in self.tags

    @property
    def shown_inputs(self) -> Mapping[str, Any]:
        """Its inputs, or the goal of a simulated user who has no written message."""
        if "user.goal" in self.columns and not any(self.inputs.values()):
            return {"goal": self.columns["user.goal"]}
        return self.inputs

    def turn(self, inputs: Mapping[str, Any], *, is_last: bool = False) -> Case:
        """A turn with these inputs, and with what the conversation expects of it."""
        left_out = (*WHOLE_COLUMNS, *_SHAPING_COLUMNS, *(() if is_last else _LAST_TURN_COLUMNS))
        return replace(
            self,
            inputs=inputs,
            answers=self.answers if is_last else {},
            columns={name: each for name, each in self.columns.items() if name not in left_out},
            is_rejected=self.is_rejected and is_last,
            turns=(),
            user=None,
        )

    @property
    def stand_in_columns(self) -> dict[str, Any]:
        return {name: each for name, each in self.columns.items() if is_stand_in(name)}

    @property
    def expected(self) -> Any:
        """The expected output, or a dict of its expected fields, or None."""
        return self.answers.get(WHOLE, dict(self.answers) or None)

    @property
    def right_answer(self) -> Any:
        """What is expected, or else its reference text, or None."""
        return self.expected if self.answers else self.columns.get("reference")

    @property
    def labels(self) -> tuple[str, ...]:
        """The slices that it belongs to."""
        # A variant is a copy of its original in another group.
        name = self.group_name if group_of(self.group_name) == self.group else ""
        return (*self.tags, *(each for each in (self.group, name) if each and each not in self.tags))


def is_stand_in(column: str) -> bool:
    """Whether it gives the result of a tool or a section."""
    return column.partition(".")[0] in ("stand_in", "stand_ins")


def kind_of(variant: Case) -> str:
    return str(variant.columns.get("perturbation") or "perturbed").strip().casefold()


def metric_for(case: Case) -> str | None:
    """The metric that a variant counts for. None for a case that is not a variant."""
    if case.group != "perturbed":
        return None
    return "sensitivity" if kind_of(case) in ANSWER_CHANGING_KINDS else "robustness"
