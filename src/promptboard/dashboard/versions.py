"""A prompt's versions, and which of them is running, locked and last evaluated."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from promptboard.core.i18n import tr
from promptboard.experiments.stored_changes import version_changes
from promptboard.lockfile.format import LockEntry
from promptboard.prompts.spec import Change
from promptboard.store.database import Database
from promptboard.store.events import Version, find_version, running_fingerprint, versions_of

MAX_VERSIONS = 20


@dataclass(frozen=True)
class MarkedVersion:
    """``marks`` are tones and words. ``changes`` lead from ``base``, which the first version lacks."""

    version: Version
    marks: list[tuple[str, str]]
    base: Version | None
    changes: list[Change]


def marked_versions(
    database: Database, name: str, entry: LockEntry | None, runs: Sequence[dict[str, Any]]
) -> list[MarkedVersion]:
    """The running one first, then the locked one, the last that was evaluated, and the others by age."""
    roles = [
        (running_fingerprint(database, name), "accent", tr("running")),
        (entry and entry.fingerprint, "pass", tr("locked")),
        (runs[0]["fingerprint"] if runs else None, "done", tr("last evaluated")),
    ]
    newest = versions_of(database, name, MAX_VERSIONS + 1)
    known = {each.fingerprint: each for each in newest}
    marked = [known.get(each) or find_version(database, name, each) for each, _, _ in roles if each]
    earlier = dict(zip(known, newest[1:], strict=False))
    listed = []
    for version in {e.fingerprint: e for e in (*filter(None, marked), *newest[:MAX_VERSIONS])}.values():
        marks = [(tone, word) for fingerprint, tone, word in roles if fingerprint == version.fingerprint]
        base = earlier.get(version.fingerprint)
        listed.append(MarkedVersion(version, marks, base, version_changes(base, version) if base else []))
    return listed
