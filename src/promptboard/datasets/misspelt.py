"""A key that a few cases misspell. Its check would be skipped in them, and the others could pass the gate."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from string import digits

from promptboard.core.i18n import tr
from promptboard.datasets.case import Case
from promptboard.errors import CasesError

_ALIKE = 0.8


def check_spelling(cases: Sequence[Case], unused: Collection[str]) -> None:
    """Refuse an unused column that is spelt almost like a used one, and is only ever filled in its place."""
    if not unused:
        return
    used = sorted({name for case in cases for name in _filled(case)}.difference(unused))
    for name in unused:
        candidates = [each for each in used if _may_be_a_slip(name, each)]
        for meant in get_close_matches(name, candidates, 1, _ALIKE):
            holders = [case for case in cases if name in case.columns]
            if holders and not any(meant in _filled(case) for case in holders):
                raise CasesError(
                    tr(
                        '{case} has "{name}" where other cases have "{meant}", so it would not be checked. '
                        "Correct the name. If it is a note, give it another name.",
                        case=holders[0].id,
                        name=name,
                        meant=meant,
                    )
                )


def _may_be_a_slip(name: str, other: str) -> bool:
    """Names such as "answer1" and "answer2" differ on purpose."""
    return abs(len(name) - len(other)) <= 1 and name.rstrip(digits) != other.rstrip(digits)


def _filled(case: Case) -> list[str]:
    return [*case.columns, "expected"] if case.answers else list(case.columns)
