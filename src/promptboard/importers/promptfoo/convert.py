"""From a config to the files of a suite, and the command that runs it."""

from __future__ import annotations

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import comma_list, error_message, tr
from promptboard.datasets.readers import column_key
from promptboard.errors import UsageError
from promptboard.evals.judges import families
from promptboard.experiments.matrix import MAX_CELLS
from promptboard.importers.promptfoo import documents
from promptboard.importers.promptfoo.assertions import AssertionWriter, as_cell
from promptboard.importers.promptfoo.cases import Data, SourceCase, read_cases
from promptboard.importers.promptfoo.code import CodeFiles
from promptboard.importers.promptfoo.findings import ImportLog, NotCarried
from promptboard.importers.promptfoo.graders import Graders
from promptboard.importers.promptfoo.late import LatePrompts, read_filters
from promptboard.importers.promptfoo.prompts import read_prompts
from promptboard.importers.promptfoo.providers import read_providers, secrets_in
from promptboard.importers.promptfoo.targets import TargetWriter
from promptboard.importers.promptfoo.yaml_text import yaml_text

CASES = "cases.yaml"
SUMMARY = "IMPORT.md"
LOST_TESTS = "tests left out"
_READ = {"prompts", "providers", "targets", "tests", "defaultTest", "scenarios", "env"}
_RUN_OPTIONS = ("evaluateOptions", "commandLineOptions")
_FLAGS = {"repeat": "--repeat", "maxConcurrency": "--concurrency"}
# They change no request and no verdict.
_NOT_NEEDED = {
    *("description", "outputPath", "sharing", "share", "tags", "metadata", "$schema", "writeLatestResults"),
    *("showProgressBar", "cache", "delay", "verbose", "table"),
}
_DEFINITIONS = ("assertionTemplates", "definitions", "$defs")


@dataclass(frozen=True)
class ImportedSuite:
    """``files`` holds each text by its path in ``folder``. With nothing to run, ``command`` is empty."""

    folder: Path
    files: dict[str, str]
    command: list[str]
    cases: int
    log: ImportLog

    @property
    def whole(self) -> bool:
        return not self.log.left_out

    def to_json(self) -> dict[str, Any]:
        return {
            "whole": self.whole,
            "files": [str(self.folder / each) for each in self.files],
            "cases": self.cases,
            "command": shlex.join(self.command) or None,
            "left_out": [
                {"places": places, "reason": reason} for reason, places in self.log.left_out.items()
            ],
            "notes": self.log.notes,
            "not_needed": self.log.not_needed,
        }


def import_suite(path: Path, folder: Path) -> ImportedSuite:
    """Write the suite into the folder. If any of its files is there already, nothing is written."""
    suite = convert(path, folder)
    if found := [each for each in suite.files if (folder / each).exists() or (folder / each).is_symlink()]:
        raise UsageError(
            tr("{path} exists, and nothing is overwritten. Name a new folder.", path=folder / found[0])
        )
    for name, text in suite.files.items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("x", encoding="utf-8", errors="replace", newline="\n") as file:
                file.write(text)
        except OSError as error:
            raise UsageError(
                tr("{path} can't be written: {cause}.", path=folder / name, cause=describe_os_error(error))
            ) from error
    return suite


def convert(path: Path, folder: Path) -> ImportedSuite:
    config, source, log = _read_config(path), path.parent, ImportLog()
    log.secrets.update(secrets_in(config))
    flags = _read_other_keys(config, log)
    connections = read_providers(config.get("targets") or config.get("providers") or [], source, log)
    if not (config.get("targets") or config.get("providers")):
        log.leave_out("providers", tr("The config names none."))
    filters = read_filters(config.get("nunjucksFilters"), source, log)
    prompts = read_prompts(config.get("prompts") or "{{prompt}}", source, filters, log)
    left_out_before = log.count_left_out()
    cases = read_cases(config, source, log)
    has_lost_tests = log.count_left_out() > left_out_before
    for case in cases:
        log.secrets.update(secrets_in([case.assertions, case.options, {"vars": case.variables}]))
    code = CodeFiles(source, folder, log, hides_variables=any(each.is_computed for each in cases))
    graders = Graders(source, log)
    writer = TargetWriter(cases, LatePrompts(cases, filters, code), code, log)
    if cases:
        writer.write(prompts, connections)
    files, command = dict(writer.files), list[str]()
    if writer.targets:
        code.hides_prompt = any(each.service.sdk for each in writer.connections)
        assertions = AssertionWriter(code, graders, writer.connections, log)
        rows = [
            _row(case, inputs, assertions.cells(case, writer.transforms))
            for case, inputs in zip(cases, writer.inputs, strict=True)
        ]
        if has_lost_tests:
            # A case needs inputs, so it borrows the first one's.
            reason = tr("Tests were left out. See {name}.", name=SUMMARY)
            rows.append({"id": LOST_TESTS, **writer.inputs[0], "checks": [{"left_out": reason}]})
        files |= {CASES: yaml_text(rows), **code.files(), **graders.files()}
        if not (has_checks := any("checks" in each for each in rows)):
            log.note(tr("No test has an assertion, so the command only shows the outputs."))
        command = _command(writer, graders.judge, folder, has_checks) + flags
    elif not log.left_out:
        log.leave_out(path.name, tr("It has no prompt or no test."))
    files, command = _without_secrets(files, log), list(map(log.without_secrets, command))
    log.remove_secrets()
    if log.left_out and CASES in files:
        files[CASES] = f"# {tr('Part of the suite was left out. See {name}.', name=SUMMARY)}\n{files[CASES]}"
    files |= _without_secrets({SUMMARY: _summary(path, command, log)}, log)
    return ImportedSuite(folder, files, command, len(cases) if command else 0, log)


def _read_config(path: Path) -> Data:
    if path.suffix.lower() not in documents.DATA_SUFFIXES:
        raise UsageError(tr("{name} is not a YAML or JSON file.", name=path))
    try:
        config = documents.dereferenced(path)
    except NotCarried as error:
        raise UsageError(error_message(error)) from None
    if not isinstance(config, dict) or not _READ & config.keys():
        raise UsageError(
            tr("{name} is not a promptfoo config: it has no prompts, providers or tests.", name=path)
        )
    return config


def _read_other_keys(config: Data, log: ImportLog) -> list[str]:
    """The flags that the config's options become."""
    keys = {
        key: value
        for key, value in config.items()
        if key not in (*_READ, *_RUN_OPTIONS, *_DEFINITIONS, "nunjucksFilters")
    }
    for section in _RUN_OPTIONS:
        with log.at(section):
            keys |= documents.mapping(config.get(section), section)
    flags = []
    for key, value in keys.items():
        if key in _FLAGS and type(value) is int and value > 0:
            flags += [_FLAGS[key], str(value)]
        elif key in _NOT_NEEDED or not value:
            log.ignore(key)
        else:
            log.leave_out(key, tr("This key has no counterpart here."))
    with log.at("env"):
        for name, value in documents.mapping(config.get("env"), "env").items():
            if any(secrets_in({name: str(value).ljust(8)})):
                log.note(
                    tr("The key in {place} was not copied. Put it in {variable}.", place="env", variable=name)
                )
            else:
                log.leave_out(f"env.{name}", tr("Set it in your environment."))
    return flags


def _row(case: SourceCase, inputs: Data, checks: Data) -> Data:
    row = {"id": case.id, **inputs, **checks}
    text = json.dumps(checks)
    if not any(
        each in text for each in ('"python":', '"javascript":', '"transform":', '"checks.transform": [')
    ):
        return row
    # A function gets the columns too, but those are text, and their names are in lower case.
    variables = {name: None for name, cell in inputs.items() if cell == ""} | case.variables
    others = {
        name: value
        for name, value in variables.items()
        if not (
            isinstance(value, str)
            and value.strip()
            and inputs.get(name) == value
            and name == column_key(name)
        )
    }
    return row | {"checks.vars": as_cell(others)} if others else row


def _command(writer: TargetWriter, judge: str, folder: Path, has_checks: bool) -> list[str]:
    # A path that starts with a hyphen would be read as a flag.
    folder = folder.resolve() if str(folder).startswith("-") else folder
    targets, cases = [str(folder / each) for each in writer.targets], str(folder / CASES)
    if len(targets) == 1 and len(writer.models) <= 1:
        words = ["promptboard", "eval", *targets, cases]
    else:
        if len(targets) * max(len(writer.models), 1) > MAX_CELLS:
            problem = tr("A matrix has at most {limit} cells, so run the command in parts.", limit=MAX_CELLS)
            writer.log.leave_out("prompts", problem)
        words = [
            "promptboard",
            "matrix",
            *targets,
            "--cases",
            cases,
            "--gate-all" if has_checks else "--all-outputs",
        ]
    for model in writer.models if writer.connections else ["MODEL"]:
        words += ["--model", model]
    if judge:
        is_related = any(families(judge) & families(each.model) for each in writer.connections)
        words += ["--judge", judge, *(["--self-judge"] if is_related else [])]
    return [*words, "--gate", "checks=1"] if has_checks else words


def _without_secrets(files: dict[str, str], log: ImportLog) -> dict[str, str]:
    for name in files:
        if (clean := log.without_secrets(files[name])) != files[name]:
            files[name] = clean
            log.leave_out(name, tr("A key from the config was in it, and was replaced by REMOVED."))
    return files


def _summary(path: Path, command: Sequence[str], log: ImportLog) -> str:
    parts = [f"# {tr('Imported from {name}', name=path.name)}"]
    if command:
        parts += [
            tr("Run this in the folder where the import was run:"),
            f"```sh\n{shlex.join(command)}\n```",
        ]
    for title, lines in ((tr("Left out"), log.lines(20)), (tr("Notes"), log.notes)):
        if lines:
            parts += [f"## {title}", "\n".join(f"- {line}" for line in lines)]
    if log.not_needed:
        parts.append(tr("Not needed: {names}.", names=comma_list(log.not_needed)))
    return "\n\n".join(parts) + "\n"
