"""``promptboard.lock``: JSON, laid out for git's diffs."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from promptboard.core.files import probe_writing, replace_file
from promptboard.core.i18n import tr
from promptboard.core.jsondata import digest
from promptboard.core.paths import LOCK_FILE, marked_root
from promptboard.errors import LockError
from promptboard.lockfile.credentials import exposed_in, without_credentials
from promptboard.lockfile.layout import lock_text
from promptboard.lockfile.recording import Recording
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.prompts.contracts.hints import format_errors
from promptboard.prompts.spec import PromptSpec

VERSION = 2


@dataclass(frozen=True)
class LockEntry:
    """The evidence for one prompt.

    ``model`` was tested, and ``own_model`` is what the prompt would have used by itself. ``metrics`` holds
    each metric's digest. ``cases`` holds each case's scores by its hash, in the order of ``metrics``, with
    "-" for none, and then "x2" if the file holds that case twice.

    A function has a ``recording`` if any of its calls was seen. An entry of ``format`` 1 never has one.
    ``exposed`` names the places where the file holds a credential, which is masked here.
    ``revision`` counts the rows that ``REVISIONS`` had when it was written.
    ``examples`` are the cases that have no scores because the prompt has them as examples.
    ``unreviewed`` counts the cases that a model labelled and nobody has reviewed.
    """

    name: str
    passed: date
    oldest_reply: date
    due: date
    fingerprint: str
    model: str
    base_url: str | None
    own_model: str | None
    scores: dict[str, float | None]
    gates: dict[str, float]
    suite: SuiteSpec
    prompt: PromptSpec
    metrics: dict[str, str]
    cases: dict[str, str]
    format: int = 1
    recording: Recording | None = None
    exposed: tuple[str, ...] = ()
    revision: int = 0
    examples: tuple[str, ...] = ()
    unreviewed: int = 0

    @property
    def model_label(self) -> str:
        return f"{self.model} at {self.base_url}" if self.base_url else self.model

    def case_counts(self) -> Counter[str]:
        return Counter({case: int(line.partition("x")[2] or 1) for case, line in self.cases.items()})

    def scores_by_case(self, metric: str) -> dict[str, float]:
        column = list(self.metrics).index(metric)
        cells = {case: line.split()[column] for case, line in self.cases.items()}
        return {case: float(cell) for case, cell in cells.items() if cell != "-"}


_entry = TypeAdapter(LockEntry)


def find_lock(start: Path | None = None) -> Path:
    """The nearest lock in this folder or above it, or else its place at the project's root."""
    start = (start or Path.cwd()).absolute()
    return (marked_root(start) or start) / LOCK_FILE


def read_lock(path: Path, *, required: bool = True) -> dict[str, LockEntry]:
    """The entries by target."""
    advice = tr("Restore it from git, or delete it and lock again.")
    try:
        text = path.read_text("utf-8-sig")
        if re.search(r"^(<{7}|>{7})", text, re.MULTILINE):
            raise LockError(
                tr(
                    "{path} has a merge conflict. Keep either side, and then lock the prompt again.",
                    path=path,
                )
            )
        data = json.loads(text)
        if data["version"] > VERSION:
            raise LockError(
                tr(
                    "{path} has version {version}, which a newer promptboard wrote. Upgrade.",
                    path=path,
                    version=data["version"],
                )
            )
        entries = {target: _parse_entry(each) for target, each in sorted(data["prompts"].items())}
        if broken := [target for target, each in data["prompts"].items() if each["seal"] != _seal(each)]:
            raise LockError(
                tr(
                    "{path} is damaged: {broken} was edited, by hand or by a merge. {advice}",
                    path=path,
                    broken=broken[0],
                    advice=advice,
                )
            )
    except FileNotFoundError:
        entries = {}
    except ValidationError as error:
        raise LockError(
            tr("{path} is damaged: {errors}. {advice}", path=path, errors=format_errors(error), advice=advice)
        ) from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise LockError(
            tr(
                "{path} is damaged or unreadable ({type}: {error}). {advice}",
                path=path,
                type=type(error).__name__,
                error=error,
                advice=advice,
            )
        ) from None
    if required and not entries:
        raise LockError(
            tr(
                "No prompt is locked in {path}. "
                "Lock one: promptboard eval TARGET CASES --gate accuracy=0.9 --lock",
                path=path,
            )
        )
    return entries


def check_lock_writable(path: Path) -> None:
    with _writing(path):
        probe_writing(path)


def write_entry(path: Path, entry: LockEntry) -> None:
    """Put in one entry, and keep the others as they are, apart from any credential."""
    new = _entry.dump_python(entry, mode="json", exclude_defaults=True)
    with _writing(path):
        old = path.read_text("utf-8-sig") if read_lock(path, required=False) else ""
        entries = (json.loads(old)["prompts"] if old else {}) | {entry.suite.target: new}
        prompts = {target: _sealed(without_credentials(each)) for target, each in entries.items()}
        replace_file(path, lock_text(VERSION, prompts, old).encode(errors="backslashreplace"))


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    from filelock import FileLock

    from promptboard.store.database import own_folder

    try:
        with FileLock(own_folder(path.parent) / "lock.guard", timeout=30):
            yield
    except OSError as error:
        raise LockError(tr("{path} can't be written: {error}.", path=path, error=error)) from error


def _parse_entry(data: dict[str, Any]) -> LockEntry:
    entry = _entry.validate_python(data)
    if (safe := without_credentials(data)) != data:
        entry = _entry.validate_python(safe | {"exposed": exposed_in(data)})
    return entry


def _sealed(entry: dict[str, Any]) -> dict[str, Any]:
    return entry | {"seal": _seal(entry)}


def _seal(entry: dict[str, Any]) -> str:
    """Git can merge two runs' lines into an entry that no run ever passed."""
    return digest(
        {key: value for key, value in entry.items() if key not in ("seal", "passed", "oldest_reply", "due")}
    )
