"""What changed between two stored runs, or two stored versions of a prompt."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from promptboard.core.i18n import tr
from promptboard.evals.log import parse
from promptboard.evals.results import Run, RunOrigin
from promptboard.experiments.compare_stored import changed_metrics
from promptboard.prompts.spec import Change, PromptSpec, diff_lines, setting_changes, spec_from_texts
from promptboard.store.events import Version


def changes_between(a: Run, b: Run) -> list[Change]:
    """It is empty only if the prompt, its code, the model and the metrics are the same."""
    if a.prompt and b.prompt:
        changes = a.prompt.diff(b.prompt)
    else:
        changes = spec_from_texts(a.sections, a.settings).diff(spec_from_texts(b.sections, b.settings))
    if a.origin and b.origin:
        has_same_first_case = [each.inputs for each in a.cases[:1]] == [each.inputs for each in b.cases[:1]]
        changes = _with_code(changes, a.origin, b.origin, has_same_first_case)
    if not changes and a.fingerprint != b.fingerprint:
        note = tr("Its fingerprint changed, and the runs don't hold the part that did.")
        changes.append(Change(b.name, "code", "changed", [" " + note]))
    for name in changed_metrics(a, b):
        note = tr("Its code, its settings or its judge changed.")
        changes.append(Change(f"metric {name}", "code", "changed", [" " + note]))
    return changes + setting_changes({"model": a.model}, {"model": b.model})


def version_changes(old: Version, new: Version) -> list[Change]:
    if old.spec and new.spec:
        return parse(PromptSpec, old.spec).diff(parse(PromptSpec, new.spec))
    before, after = (
        spec_from_texts([(each["name"], each["text"]) for each in version.sections], version.settings)
        for version in (old, new)
    )
    return before.diff(after)


def _with_code(changes: list[Change], a: RunOrigin, b: RunOrigin, has_same_first_case: bool) -> list[Change]:
    """A function's diff in the place of its digests: that of its source, or else of what it wrote."""
    diffs = _diffs(a.section_texts, b.section_texts) if has_same_first_case else {}
    diffs |= _diffs(a.sources, b.sources)
    shown = [replace(e, diff=diffs.pop(e.name, e.diff)) if e.kind == "code" else e for e in changes]
    return shown + [Change(name, "code", "edited", diff) for name, diff in diffs.items()]


def _diffs(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, list[str]]:
    changed = (name for name in new if old.get(name, new[name]) != new[name])
    return {name: diff_lines(old[name].split("\n"), new[name].split("\n")) for name in changed}
