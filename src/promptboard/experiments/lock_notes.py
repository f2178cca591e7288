"""What the lock can and can't verify, in words."""

from __future__ import annotations

from promptboard.core.i18n import comma_list, paragraph, tr, trn
from promptboard.lockfile.format import LockEntry
from promptboard.lockfile.recording import Recording
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.contracts.schema import sketch_schema

# These score differently from the release that wrote lock format 1.
_RESCORED = ("sentiment", "hallucination", "robustness")


def source_only_note(entry: LockEntry) -> str:
    if entry.format == 1:
        return tr(
            "Only its source was verified, as its entry is of lock format 1. To have what it sends "
            "verified, lock it again: promptboard eval {target} --lock",
            target=entry.suite.target,
        )
    return tr(
        "No call to a model was seen in {name}, so only its source is verified. Text that it takes from "
        "files, attributes or variables can change unnoticed.",
        name=entry.name,
    )


def defaults_note(entry: LockEntry, compiled: CompiledPrompt) -> list[str]:
    if entry.format > 1 or compiled.definition.omits("output"):
        return []
    schema = compiled.output.schema
    if sketch_schema(schema, schema, defaults=True) == sketch_schema(schema, schema):
        return []
    return [
        tr(
            "Its request now states the defaults of the return type's fields, which it didn't when it was "
            "locked. To test that, lock it again: promptboard eval {target} --lock",
            target=entry.suite.target,
        )
    ]


def scoring_note(entry: LockEntry) -> list[str]:
    if entry.format > 1 or not (names := [each for each in _RESCORED if each in entry.metrics]):
        return []
    return [
        tr(
            "Its scores for {names} are from an older method, so a new run may differ with no change to the "
            "prompt or the model. Lock it again: promptboard eval {target} --lock",
            names=comma_list(names),
            target=entry.suite.target,
        )
    ]


def unreviewed_note(entry: LockEntry) -> list[str]:
    if not entry.unreviewed:
        return []
    return [
        trn(
            "The lock rests on {count:,} model-labelled case that nobody has reviewed.",
            "The lock rests on {count:,} model-labelled cases that nobody has reviewed.",
            entry.unreviewed,
        )
    ]


def function_notes(entry: LockEntry) -> list[str]:
    """What a user must know when a function is locked."""
    if not (recording := entry.recording):
        return [source_only_note(entry)]
    if recording.problem:
        return [
            tr(
                "{name} can't be replayed, so check will verify only its source, and exit with 3. {why}",
                name=entry.name,
                why=recording.problem,
            )
        ]
    sentences = [
        tr("check will run {name}, with its side effects, and without a model.", name=entry.name),
        trn(
            "For that, the lock holds the requests, replies and output of {count} case.",
            "For that, the lock holds the requests, replies and outputs of {count} cases.",
            len(recording.samples),
        ),
        tr("Of the other cases, it holds the replies that code acts on, such as labels.")
        if recording.replies
        else "",
    ]
    return [paragraph(sentences), *replay_limits(entry, recording)]


def replay_limits(entry: LockEntry, recording: Recording) -> list[str]:
    from promptboard.capture.matching import ANY_TEXT
    from promptboard.experiments.replay.others import OtherCase

    limits = []
    if lines := [each.strip() for each in recording.lines if ANY_TEXT in each]:
        limits.append(
            tr("Some text differs from run to run, and is not compared, as in: {line}", line=lines[0][:120])
        )
    known = len(recording.samples) + sum(
        OtherCase.parse(each).state == "exact" for each in recording.others.values()
    )
    if recording.has_cache:
        limits.append(
            tr(
                "It keeps answers between calls, so only {count} cases are replayed, and only a new process "
                "with an empty cache passes.",
                count=known,
            )
        )
    elif known < len(entry.cases):
        limits.append(
            tr(
                "A replay fully covers {count:,} of its {total:,} cases, so it may miss a change that only "
                "the others would show.",
                count=known,
                total=len(entry.cases),
            )
        )
    return limits
