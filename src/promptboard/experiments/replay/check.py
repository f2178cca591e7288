"""``check`` for a function: load it and run it as it ran when it was locked, with no model in reach."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import chdir, nullcontext
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from promptboard.capture.project import used_files, watch_files
from promptboard.core.i18n import comma_list, tr
from promptboard.evals.load import load_plan
from promptboard.evals.plan import Plan
from promptboard.experiments.change_messages import describe_change_since
from promptboard.experiments.check_results import CheckedPrompt
from promptboard.experiments.lock_notes import replay_limits
from promptboard.experiments.replay.player import no_model_in_reach
from promptboard.experiments.replay.verify import Verification, Verifier
from promptboard.lockfile.format import LockEntry
from promptboard.lockfile.recording import Recording


def check_by_replay(
    blank: CheckedPrompt, entry: LockEntry, root: Path, all_cases: bool
) -> tuple[CheckedPrompt, Plan]:
    recording = entry.recording
    assert recording
    watch_files()
    known_files, folder = used_files(root), root / recording.folder
    # The function may open files by paths from the folder that it was locked in.
    with chdir(folder) if folder.is_dir() and folder != Path.cwd() else nullcontext():
        with no_model_in_reach():
            plan = load_plan(entry.suite, root)
        found = Verifier(recording, entry.model, plan, root, known_files, entry.revision).verify(
            thorough=all_cases
        )
    result = replace(
        blank,
        method="replay",
        replayed=found.cases,
        changes=found.changes,
        problems=[describe_change_since(each, entry.passed) for each in found.changes],
        unverified=found.unverified,
        warnings=[*replay_limits(entry, recording), *_model_warnings(entry, recording, found)],
    )
    return result, plan


def _model_warnings(entry: LockEntry, recording: Recording, found: Verification) -> Iterator[str]:
    tested = (entry.model, entry.model.partition(":")[2], "")
    if entry.model and (own := sorted(e for e in found.models if e in recording.models and e not in tested)):
        yield tr(
            "it passed on {tested}, but its own model is {own}", tested=entry.model_label, own=comma_list(own)
        )
    # A new address only warns, because it often comes from the environment, which differs between machines.
    locked, today = (
        {urlsplit(e).hostname or "" for e in each if e}
        for each in ([prompt.address for prompt in recording.prompts], found.addresses)
    )
    if new := sorted(today - locked):
        yield tr(
            "it passed on {old}, but now sends to {new}", old=comma_list(sorted(locked)), new=comma_list(new)
        )
