"""Gather a suite's tests, merge the defaults and scenarios into them, and expand their variables."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from promptboard.core.i18n import tr
from promptboard.importers.promptfoo import documents, rows
from promptboard.importers.promptfoo.documents import FILE, mapping, sequence, string
from promptboard.importers.promptfoo.findings import ImportLog, NotCarried
from promptboard.importers.promptfoo.support import js_string, resolved

MAX_CASES = 10_000
_KEYS = {"description", "vars", "assert", "options", "threshold", "metadata"}
_OPTIONS = {"prefix", "suffix", "transform", "postprocess", "provider", "rubricPrompt", "factuality"}
_OPTIONS |= {"disableVarExpansion", "disableConversationVar", "transformVars", "runSerially"}
Data = dict[str, Any]


@dataclass(frozen=True)
class SourceCase:
    """A test, with one value for each of its variables."""

    place: str
    id: str
    variables: Data
    assertions: list[Any]
    options: Data
    threshold: Any

    @property
    def code_variables(self) -> dict[str, str]:
        return {name: each for name, each in self.variables.items() if _names_code(each)}

    @property
    def is_computed(self) -> bool:
        """The suite's code sets some of its variables, so the prompt is known only when it runs."""
        return bool(self.options.get("transformVars") or self.code_variables)

    @property
    def affixes(self) -> tuple[str, str]:
        return self.options.get("prefix") or "", self.options.get("suffix") or ""


def read_cases(config: Data, folder: Path, log: ImportLog) -> list[SourceCase]:
    cases: list[SourceCase] = []
    # Without its defaults, no test would mean the same.
    with log.at("defaultTest"):
        default = _with_vars(documents.loaded(config.get("defaultTest"), folder), folder)
        tests = _tests_in(config.get("tests"), folder, log)
        with log.at("scenarios"):
            tests += _scenario_tests(config.get("scenarios"), folder, log)
        if not config.get("tests") and not config.get("scenarios"):
            tests = [{}]
        is_stored = False
        for number, test in enumerate(tests, 1):
            with log.at(place := tr("test {number}", number=number)):
                if is_stored:
                    raise NotCarried(tr("It may read an earlier test's output, so it is not written."))
                is_stored = "storeOutputAs" in mapping(test.get("options"), "options")
                cases += _expanded(_merged(default, test), place, folder, log, MAX_CASES - len(cases))
    return cases


def _tests_in(given: Any, folder: Path, log: ImportLog) -> list[Data]:
    found: list[Data] = []
    for entry in given if isinstance(given, list) else filter(None, [given]):
        with log.at("tests"):
            if not isinstance(entry, str):
                found.append(_with_vars(entry, folder))
                continue
            for path in documents.existing_files(entry, folder):
                found += [_with_vars(each, path.parent) for each in _tests_in_file(path)]
    return found


def _tests_in_file(path: Path) -> list[Any]:
    if path.suffix == ".csv":
        return [rows.from_row(each) for each in rows.rows_in(path)]
    if path.suffix == ".jsonl":
        lines = filter(str.strip, documents.text_in(path).split("\n"))
        data = [documents.parse_yaml(line, path.name) for line in lines]
    elif path.suffix in documents.DATA_SUFFIXES:
        data = documents.dereferenced(path)
    else:
        raise NotCarried(tr("{name} is not a CSV, YAML or JSON file, and no code is run.", name=path.name))
    tests = [mapping(each, path.name) for each in (data if isinstance(data, list) else [data])]
    are_rows = path.suffix.startswith(".json") and not any({"vars", "assert"} & each.keys() for each in tests)
    return [rows.from_row(each) for each in tests] if are_rows else tests


def _with_vars(given: Any, folder: Path) -> Data:
    test = mapping(given, "test")
    if not isinstance(files := test.get("vars"), str | list):
        return test
    variables: Data = {}
    for pattern in [files] if isinstance(files, str) else files:
        for path in documents.existing_files(string(pattern, "vars"), folder):
            variables |= mapping(documents.data_in(path), path.name)
    return test | {"vars": variables}


def _scenario_tests(given: Any, folder: Path, log: ImportLog) -> Iterator[Data]:
    for entry in sequence(documents.loaded(given, folder), "scenarios"):
        for scenario in entry if isinstance(entry, list) else [entry]:
            listed = mapping(scenario, "scenarios").get("tests")
            tests = _tests_in(listed, folder, log) if listed else [{}]
            for shared in sequence(documents.loaded(scenario.get("config"), folder), "config"):
                # promptfoo reads no options from a scenario's config.
                own = {key: value for key, value in mapping(shared, "config").items() if key != "options"}
                if "options" in shared:
                    log.ignore("scenarios.config.options")
                yield from (_merged(own, test) for test in tests)


def _merged(first: Data, second: Data) -> Data:
    both = first | {key: value for key, value in second.items() if value is not None}
    for key in ("vars", "options"):
        both[key] = mapping(first.get(key), key) | mapping(second.get(key), key)
    for key in ("prefix", "suffix"):
        both["options"][key] = string(both["options"].get(key) or (first.get("options") or {}).get(key), key)
    both["assert"] = sequence(first.get("assert"), "assert") + sequence(second.get("assert"), "assert")
    return both


def _expanded(test: Data, place: str, folder: Path, log: ImportLog, room: int) -> list[SourceCase]:
    options = test["options"]
    if unknown := (test.keys() - _KEYS) | (options.keys() - _OPTIONS):
        raise NotCarried(tr('"{key}" is not supported, so the test is not written.', key=min(unknown)))
    if options.get("runSerially"):
        log.note(tr("runSerially is not carried over. To run one case at a time, add --concurrency 1."))
    if test.get("metadata"):
        log.ignore("metadata")
    choices = [
        [value] if options.get("disableVarExpansion") else _choices(value, folder)
        for value in test["vars"].values()
    ]
    if (count := math.prod(map(len, choices))) > room:
        raise NotCarried(
            tr("With its variables expanded, the suite would pass {limit:,} cases.", limit=MAX_CASES)
        )
    given = list(test["vars"].values())
    is_plain = choices == [[each] for each in given] and not any(map(documents.is_file_reference, given))
    if string(options.get("transformVars"), "transformVars") and not is_plain:
        raise NotCarried(
            tr("transformVars is not supported with a variable that is a list of texts or a file.")
        )
    cases = []
    for number, values in enumerate(itertools.product(*choices), 1):
        name = f"{place}.{number}" if count > 1 else place
        title = " ".join(js_string(test.get("description")).split())
        variables = {key: _value(each, folder) for key, each in zip(test["vars"], values, strict=True)}
        case_id = f"{name}: {title}" if title else name
        case = SourceCase(place, case_id, variables, test["assert"], options, test.get("threshold"))
        try:
            cases.append(case if case.is_computed else replace(case, variables=resolved(variables)))
        except OverflowError:
            raise NotCarried(tr("Its variables name each other without end.")) from None
    return cases


def _names_code(value: Any) -> bool:
    return documents.is_file_reference(value) and value.endswith((".py", ".js", ".cjs", ".mjs"))


def _choices(value: Any, folder: Path) -> list[Any]:
    if documents.is_file_reference(value):
        return [f"{FILE}{path.resolve()}" for path in documents.existing_files(value, folder)]
    return value if isinstance(value, list) and value and isinstance(value[0], str) else [value]


def _value(value: Any, folder: Path) -> Any:
    if not isinstance(value, str):
        return value
    if value.startswith("package:"):
        raise NotCarried(tr("A variable comes from a package, so the test is not written."))
    if value.startswith(FILE) and documents.code_in(value, folder) and _names_code(value):
        return value
    if not value.startswith(FILE):
        return value.removesuffix("\n")
    path = folder / value.removeprefix(FILE)
    if path.suffix == ".pdf":
        raise NotCarried(tr("A variable is a PDF. Save its text in a file, and name that."))
    if path.suffix in (".yaml", ".yml"):
        return json.dumps(documents.data_in(path), ensure_ascii=False, separators=(",", ":"))
    return documents.text_in(path).strip()
