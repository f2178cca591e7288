"""The review of a run's answers, or of drafted cases."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from promptboard.core.i18n import error_message, tr
from promptboard.dashboard import commands
from promptboard.dashboard.access import Form, check_allowed
from promptboard.dashboard.cases.edit import EDITABLE, edit_row
from promptboard.dashboard.cases.file import CaseFile, changing, path_in_project
from promptboard.dashboard.cases.marks import marked_cells
from promptboard.dashboard.cases.review import Review, ReviewItem
from promptboard.dashboard.cases.types import StoredTypes
from promptboard.dashboard.pages import OpenDatabase, page
from promptboard.dashboard.project import file_of_run, project_files, suite_of_run
from promptboard.dashboard.runs import Skip, load_run
from promptboard.datasets.case import MODEL_LABELLED
from promptboard.datasets.readers import column_key
from promptboard.datasets.reviewed import RIGHT, WRONG
from promptboard.errors import UsageError
from promptboard.evals.log import read_summaries
from promptboard.evals.results import DIMENSIONS, Run, Trial
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.store.database import Database
from promptboard.store.figures import prompt_names

PAGE_SIZE = 50
_MAX_SCANNED = 5_000_000
# These metrics look at how a call went, which a case file doesn't hold.
_NEED_A_CALL = ("format", "tools", "state", "goal")

routes = APIRouter()


@dataclass(frozen=True)
class _Subject:
    """What is reviewed. ``types`` gets the file, since drafted cases don't name their prompt."""

    path: Path
    spec: SuiteSpec
    inputs: list[str]
    types: Callable[[CaseFile], StoredTypes]
    run: Run | None = None

    def review(self, file: CaseFile) -> Review:
        return Review(file, self.types(file), self.run.cases if self.run else ())

    def items(self, review: Review, first: int = 0, last: int | None = None) -> tuple[list[ReviewItem], int]:
        """Some of them, and the number of all."""
        if not self.run:
            return (drafts := review.drafts())[first:last], len(drafts)
        trials = list(enumerate(_trials_to_review(self.run)))
        return [review.of_trial(str(at), trial) for at, trial in trials[first:last]], len(trials)

    def item(self, review: Review, key: str) -> ReviewItem:
        at = int(key) if self.run and key.isdecimal() else None
        items, _ = self.items(review) if at is None else self.items(review, at, at + 1)
        if not (found := [each for each in items if each.key == key]):
            raise HTTPException(409, tr("The file has changed. Reload the page."))
        return found[0]


@dataclass(frozen=True)
class _Mark:
    """The cells that a mark replaced, and the row that it left."""

    replaced: dict[str, Any]
    row: dict[str, str]

    def cells_before(self, file: CaseFile, row: int) -> dict[str, Any]:
        """None of them, if somebody has edited the row since."""
        return self.replaced if file.row(row) == self.row else {}


@routes.get("/review")
def review(
    request: Request, database: OpenDatabase, run: str = "", file: str = "", skip: Skip = 0
) -> Response:
    if not run and not file:
        runs = {each["name"]: each for each in reversed(read_summaries(database, None, PAGE_SIZE))}
        return page(request, "reviews.html", files=_drafted_files(), runs=list(runs.values())[::-1])
    subject = _subject(database, run, file)
    opened = CaseFile(subject.path, subject.spec, subject.inputs)
    items, total = subject.items(subject.review(opened), skip, skip + PAGE_SIZE)
    name, metric = os.path.relpath(subject.path), subject.run and _metric_to_calibrate(subject.run)
    return page(
        request,
        "review.html",
        run=subject.run,
        file=name,
        items=items,
        total=total,
        skip=skip,
        size=PAGE_SIZE,
        command=commands.calibrate_command(metric, name, subject.spec) if metric else "",
    )


@routes.post("/review")
def mark(request: Request, database: OpenDatabase, form: Form, run: str = "", file: str = "") -> Response:
    """It answers with the case's card. A new mark replaces this dashboard's last one, as if it was undone."""
    check_allowed(request, "write")
    subject, key, action = _subject(database, run, file), form.get("item", ""), form.get("action", "")
    if action not in (RIGHT, WRONG, "fix", "undo"):
        raise HTTPException(400, tr("There is no such mark."))
    typed = {name.removeprefix("field:"): text for name, text in form.items() if name.startswith("field:")}
    marks, status, error = request.app.state.marks, 200, ""
    with changing(subject.path, subject.spec, subject.inputs) as opened:
        place = subject.path, run, key
        shown = subject.item(subject.review(opened), key)
        try:
            if action != "undo" and form.get("state", shown.state) != shown.state:
                raise UsageError(tr("Its answer has changed in the file. Look at it again."))
            if (row := shown.row) is None:
                raise UsageError(tr("This case is no longer in {file}, or not just once.", file=opened.name))
            old = marks[place].cells_before(opened, row) if place in marks else {}
            if action == "undo" and not old:
                raise UsageError(tr("There is nothing to undo: mark it anew, or restore the file from git."))
            unmarked = subject.review(opened.with_cells(row, old))
            item = subject.item(unmarked, key)
            corrections = typed if action == "fix" else {}
            new = {} if action == "undo" else marked_cells(unmarked, item, action, corrections)
            edit_row(opened, row, old | new)
            opened = CaseFile(subject.path, subject.spec, subject.inputs)
            marks[place] = _Mark({title: unmarked.file.written(row, title) for title in new}, opened.row(row))
        except UsageError as failure:
            status, error = 400, error_message(failure)
    item = subject.item(subject.review(opened), key)
    return page(request, "review_card.html", status, item=item, error=error, typed=typed if error else {})


def _subject(database: Database, run_id: str, file: str) -> _Subject:
    if not run_id:
        known = [StoredTypes.of(database, name) for name in prompt_names(database)]

        def fitting(opened: CaseFile) -> StoredTypes:
            fit = (
                e for e in known if e.parameters and {*map(column_key, e.parameters)} <= opened.titles.keys()
            )
            return StoredTypes([version for each in fit for version in each.versions])

        return _Subject(_existing(file), SuiteSpec(""), [], fitting)
    run = load_run(database, run_id).run
    suite = suite_of_run(run.origin)
    spec, types = suite.spec if suite else SuiteSpec(""), StoredTypes.of(database, run.name, run.fingerprint)
    inputs = list(dict.fromkeys(name for case in run.cases for name in case.inputs))
    return _Subject(_existing(file_of_run(run.origin, run.source)), spec, inputs, lambda _: types, run)


def _existing(file: str) -> Path:
    if not file or not Path(file).suffix:
        raise UsageError(tr("Its cases were given in Python, so there is no file for the labels."))
    if Path(file).suffix.lower() not in EDITABLE:
        raise UsageError(
            tr("Labels can't be written to {file}. Save it as CSV, and evaluate that.", file=Path(file).name)
        )
    if not (path := path_in_project(file, EDITABLE)).is_file():
        raise HTTPException(404, tr("There is no file {file}.", file=file))
    return path


def _trials_to_review(run: Run) -> list[Trial]:
    """One answer for each case, the worst first. A conversation has no single one."""
    chosen: dict[Any, Trial] = {}
    for trial in run.worst_first():
        if trial.is_answered and not trial.turns:
            chosen.setdefault((trial.case.id, trial.case.hash), trial)
    return list(chosen.values())


def _metric_to_calibrate(run: Run) -> str:
    """One that scores an output by itself, and by preference not by an exact match."""
    scored = {name for trial in run.trials[:PAGE_SIZE] for name in trial.scores}
    names = [e for e in run.metrics if e in scored and e not in (*DIMENSIONS, *_NEED_A_CALL) and "." not in e]
    return min(names, key=lambda name: name == "accuracy", default="")


def _drafted_files() -> list[str]:
    found = []
    for path in project_files(EDITABLE):
        with suppress(OSError):
            if path.stat().st_size <= _MAX_SCANNED and MODEL_LABELLED.encode() in path.read_bytes():
                found.append(os.path.relpath(path))
    return found
