"""One case: what goes in, and what should come out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from promptboard.datasets.titles import group_of

WHOLE = ""
# In a case that ``is_rejected``, this column holds the wrong output.
REJECTED = "rejected"
ANSWER_CHANGING_KINDS = ("changed_number", "removed_id")
# The columns that variants are made from, or that mark a case as a variant.
VARIANT_COLUMNS = (
    "perturbation",
    *(prefix + kind for kind in ANSWER_CHANGING_KINDS for prefix in ("if.", "")),
)


@dataclass(frozen=True, slots=True)
class Case:
    """A parsed row of a case file.

    ``id`` is its ``id`` cell, or else its place (such as "row 7"). ``answers`` holds the expected values by
    field, under ``WHOLE`` for the whole output. ``columns`` holds the other cells that aren't empty.
    Cases of one ``cluster`` (the same ``id``, or the same inputs) are not independent evidence.
    ``hash`` covers the parsed content, so it stays the same when the file is saved in another format.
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

    @property
    def expected(self) -> Any:
        """The expected output, or a dict of its expected fields, or None."""
        return self.answers.get(WHOLE, dict(self.answers) or None)

    @property
    def labels(self) -> tuple[str, ...]:
        """The slices that it belongs to."""
        # A variant is a copy of its original in another group.
        name = self.group_name if group_of(self.group_name) == self.group else ""
        return (*self.tags, *(each for each in (self.group, name) if each and each not in self.tags))


def kind_of(variant: Case) -> str:
    return str(variant.columns.get("perturbation") or "perturbed").strip().casefold()


def metric_for(case: Case) -> str | None:
    """The metric that a variant counts for. None for a case that is not a variant."""
    if case.group != "perturbed":
        return None
    return "sensitivity" if kind_of(case) in ANSWER_CHANGING_KINDS else "robustness"
