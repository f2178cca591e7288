"""The metric ``checks``, and one more for each name that checks share."""

from __future__ import annotations

import hashlib
import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from promptboard.core.i18n import semicolon_list, tr
from promptboard.datasets.case import Case
from promptboard.datasets.loader import CaseSet
from promptboard.evals.metrics.check_names import COLUMN, check_columns
from promptboard.evals.metrics.checks.evaluate import Checker, CheckResult
from promptboard.evals.metrics.checks.models import load_model
from promptboard.evals.metrics.checks.parse import CodeRef, OutputCheck, checks_of, entries_of
from promptboard.evals.metrics.checks.workers import load_functions
from promptboard.evals.metrics.item_lists import as_definition_error
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput


def checks(shared: str | Sequence[Mapping[str, Any]] = ()) -> Metric:
    """1 if the output passes the case's checks. ``shared`` is a list of checks that every case gets."""
    with as_definition_error(COLUMN):
        entries = entries_of(shared)

    def for_cases(cases: CaseSet, taken: Iterable[str]) -> list[Metric]:
        return _Scoring(entries, cases, check_columns(cases, taken)).metrics()

    unbound = _Scoring(entries, CaseSet([], [], []), [COLUMN])
    return Builtin(unbound.score, name=COLUMN, asks=unbound.group_of, for_cases=for_cases)


def metric_name(check: OutputCheck) -> str:
    words = re.findall(r"\w+", check.name.casefold())
    return "_".join([COLUMN, *words]) if words else ""


class _Scoring:
    def __init__(self, shared: list[Any], cases: CaseSet, columns: list[str]) -> None:
        self._shared, self._cases, self._columns = shared, cases, tuple(columns)
        self._groups: dict[str, OutputCheck | None] = {}
        # Several metrics read one trial's results, and its checks must run once.
        self._recent: deque[tuple[TrialOutput, CheckResult]] = deque(maxlen=256)

    def group_of(self, case: Case) -> OutputCheck | None:
        cells = {key: cell for key, cell in case.columns.items() if key in self._columns}
        if (key := repr(cells)) not in self._groups:
            self._groups[key] = checks_of(cells, self._shared, self._cases.folder)
        return self._groups[key]

    def metrics(self) -> list[Metric]:
        found: list[OutputCheck] = []
        for case in self._cases.cases:
            # A bad cell is reported with its case, when the scorer is checked.
            with suppress(ValueError):
                found += group.walk() if (group := self.group_of(case)) else ()
        functions = list(dict.fromkeys(code for each in found for code in each.functions))

        def prepare() -> None:
            load_functions(functions)
            for check in found:
                load_model(check)

        files = [*functions, *(each.model for each in found if isinstance(each.model, CodeRef))]
        digests = {path: _digest(path) for path in {code.path for code in files}}
        settings = {
            "shared": self._shared,
            "files": {code.written: digests[code.path] for code in files},
            # A schema may come from a file.
            "schemas": sorted({each.value for each in found if each.kind in ("json", "contains_json")}),
        }
        judged = any(each.kind == "rubric" for each in found)
        make = partial(Builtin, columns=self._columns, settings=settings, judged=judged)
        names = dict.fromkeys(filter(None, map(metric_name, found)))
        whole = make(self.score, name=COLUMN, asks=self.group_of, prepare=prepare)
        return [whole, *(self._named(name, make) for name in names)]

    async def score(self, output: Any, case: Case, outcome: TrialOutput) -> tuple[bool | None, str]:
        result = await self._result(case, outcome)
        return result.passed, semicolon_list(result.problems())

    def _named(self, name: str, make: partial[Builtin]) -> Builtin:
        def asks(case: Case) -> bool:
            group = self.group_of(case)
            return group is not None and name in map(metric_name, group.walk())

        async def share_passed(output: Any, case: Case, outcome: TrialOutput) -> tuple[float | None, str]:
            whole = await self._result(case, outcome)
            # A failed transform keeps the checks behind it from running.
            results = [each for each in whole.walk() if metric_name(each.check) == name]
            if not results:
                return (0 if whole.fatal else None), tr("it was not checked")
            note = semicolon_list(problem for each in results for problem in each.problems())
            if any(each.passed is None for each in results):
                return None, note
            return sum(bool(each.passed) for each in results) / len(results), note

        return make(share_passed, name=name, asks=asks)

    async def _result(self, case: Case, outcome: TrialOutput) -> CheckResult:
        for known, result in reversed(self._recent):
            if known is outcome:
                return result
        group = self.group_of(case)
        assert group
        result = await Checker(case, outcome).run(group, outcome.data)
        self._recent.append((outcome, result))
        return result


def _digest(path: Path) -> str:
    """The same for a checkout with Windows line ends."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
