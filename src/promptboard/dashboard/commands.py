"""The commands that pages show. Each runs as it is, in the folder where the dashboard was started."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from promptboard.core.commands import command_line, flag_words
from promptboard.dashboard.project import KnownSuite, sheet_folder, suites_in_source
from promptboard.lockfile.suite_spec import SuiteSpec, on_file, reading_flags


def eval_command(suite: KnownSuite) -> str:
    """A locked target gets its cases, gates and model from the lock."""
    if suite.is_locked:
        return command_line("eval", suite.spec.target, "--lock")
    spec = suite.spec
    gates = flag_words(
        gate=[f"{name}={value}" for name, value in spec.gates.items()], recommended=spec.recommended
    )
    return command_line("eval", *_suite_words(suite), *gates, *flag_words(perturb=spec.perturb is not None))


def eval_file_command(name: str, suite: KnownSuite | None, file: str) -> str:
    """For a file that may not be the suite's. It is empty if the prompt isn't found in the project."""
    if suite and is_file_of(suite, file):
        return eval_command(suite)
    # The suite's target may be a pb.Suite, whose metrics and gates need its own file.
    targets = [each.spec.target for each in suites_in_source(name)]
    if not suite and len(targets) != 1:
        return ""
    known = suite or KnownSuite(SuiteSpec(targets[0]))
    target = targets[0] if len(targets) == 1 else known.spec.target
    spec = replace(on_file(known.spec, file), target=target)
    return eval_command(KnownSuite(spec, known.model))


def prune_command(suite: KnownSuite) -> str:
    return (
        command_line("prune", suite.spec.target)
        if suite.is_locked
        else command_line("prune", *_suite_words(suite))
    )


def sheet_command(name: str, suite: KnownSuite) -> str:
    return command_line("init", sheet_folder(name), "--from", suite.spec.target)


def calibrate_command(metric: str, file: str, spec: SuiteSpec) -> str:
    chosen = (each for each in spec.metrics if metric in (each.partition("=")[0], each.rpartition(":")[2]))
    reading = reading_flags(replace(spec, sheet=None))
    target = spec.target if spec.target and spec.template is not False else None
    flags = flag_words(target=target, judge=spec.judge, by_meaning=spec.by_meaning)
    return command_line("calibrate", next(chosen, metric), _as_path(file), *reading, *flags)


def is_file_of(suite: KnownSuite, file: str) -> bool:
    cases = suite.spec.cases
    return bool(cases and "\0" not in file and Path(cases).resolve() == Path(file).resolve())


def _suite_words(suite: KnownSuite) -> list[str]:
    spec = suite.spec
    flags = flag_words(
        no_template=spec.template is False,
        metric=spec.metrics,
        judge=spec.judge,
        self_judge=spec.self_judge,
        by_meaning=spec.by_meaning,
        repeat=spec.repeat if spec.repeat != 1 else None,
        model=suite.model,
    )
    return [spec.target, *([_as_path(spec.cases)] if spec.cases else []), *reading_flags(spec), *flags]


def _as_path(file: str) -> str:
    return f"./{file}" if file.startswith("-") else file
