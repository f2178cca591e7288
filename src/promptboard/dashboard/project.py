"""Where a prompt is in the project. A request names a prompt, and only this module turns that into code."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from promptboard.core.paths import project_root
from promptboard.dashboard.locks import locked
from promptboard.evals.log import parse, read_summaries
from promptboard.evals.results import RunOrigin
from promptboard.experiments.compare_stored import full_size
from promptboard.lockfile.format import find_lock
from promptboard.lockfile.suite_spec import SuiteSpec, is_code, is_prompt_file, split_target
from promptboard.store.database import Database

MAX_FILES = 20_000
MAX_RUNS = 30
_MAX_SOURCE = 2_000_000
_NOT_SOURCE = ("site-packages", "dist-packages", "node_modules", "__pycache__")


@dataclass(frozen=True)
class KnownSuite:
    """The paths in ``spec`` start at the working folder. ``model`` was tested in the place of its own.

    ``parameters`` are known only for a function that was found in the source.
    """

    spec: SuiteSpec
    model: str = ""
    is_tested: bool = False
    is_locked: bool = False
    parameters: tuple[str, ...] = ()


def tested_suite(database: Database, name: str) -> KnownSuite | None:
    """The lock's, or else that of its last full run."""
    if entry := locked()[0].get(name):
        names_its_models = entry.recording is not None and "" not in entry.recording.models
        model = "" if names_its_models or entry.own_model == entry.model_label else entry.model
        return KnownSuite(
            entry.suite.rebase(find_lock().parent, Path.cwd()), model, is_tested=True, is_locked=True
        )
    runs = full_size(read_summaries(database, name, MAX_RUNS))
    origins = (parse(RunOrigin, each["origin"]) for each in runs if each.get("origin"))
    return next(filter(None, map(suite_of_run, origins)), None)


def suite_of_run(origin: RunOrigin | None) -> KnownSuite | None:
    """Others may write to a shared store, so all the code that it names must be in the project."""
    if not origin or not origin.suite:
        return None
    spec = origin.suite.rebase(project_root(), Path.cwd())
    has_cases = not spec.cases or Path(spec.cases).is_file()
    if has_cases and all(map(_is_own_code, [spec.target, *filter(is_code, spec.metrics)])):
        return KnownSuite(spec, origin.model, is_tested=True)
    return None


def suites_in_source(name: str) -> list[KnownSuite]:
    """The top-level functions and loaded prompt files with this name. Nothing is imported."""
    found = []
    for path in project_files((".py",)):
        with suppress(OSError, SyntaxError, ValueError, RecursionError):
            if path.stat().st_size <= _MAX_SOURCE and name.encode() in (source := path.read_bytes()):
                for variable, parameters in _definitions(ast.parse(source), name):
                    target = f"{Path(os.path.relpath(path)).as_posix()}:{variable}"
                    found.append(KnownSuite(SuiteSpec(target), parameters=parameters))
    return found


def known_suites(database: Database, name: str) -> list[KnownSuite]:
    """One, unless it was never tested and the source has several or none of that name."""
    if suite := tested_suite(database, name):
        return [suite]
    files = [last_file(database, name), production_file(name), f"{sheet_folder(name)}/cases.csv"]
    cases = next((each for each in files if each and Path(each).is_file()), None)
    return [replace(each, spec=replace(each.spec, cases=cases)) for each in suites_in_source(name)]


def file_of_run(origin: RunOrigin | None, source: str) -> str:
    """Its case file, from the working folder. A run of release 0.1.0 has only the file's name."""
    return os.path.relpath(project_root() / origin.cases_file) if origin and origin.cases_file else source


def last_file(database: Database, name: str) -> str:
    """The case file of its last full run, if there is one."""
    for run in full_size(read_summaries(database, name, MAX_RUNS))[:1]:
        return file_of_run(parse(RunOrigin, run["origin"]) if run.get("origin") else None, run["source"])
    return ""


def production_file(name: str) -> str:
    """For the traces of a prompt that has no case file."""
    return f"{_stem(name)}-production.jsonl"


def sheet_folder(name: str) -> str:
    """For a prompt's first case file, as the working folder may have another prompt's."""
    return f"{_stem(name)}-cases"


def _stem(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:60] or "prompt"


def project_files(suffixes: Collection[str]) -> Iterator[Path]:
    def walk() -> Iterator[Path]:
        for folder, folders, files in os.walk(project_root()):
            folders[:] = sorted(
                e for e in folders if _is_own_folder(e) and not Path(folder, e, "pyvenv.cfg").exists()
            )
            yield from (Path(folder, each) for each in sorted(files))

    paths = (each for each in islice(walk(), MAX_FILES) if each.suffix.lower() in suffixes)
    return (each for each in paths if not each.is_symlink() and not each.name.startswith("."))


def is_in_project(path: Path) -> bool:
    """Through links too. Hidden files and installed packages are not the project's."""
    root, real = project_root().resolve(), Path(os.path.realpath(path))
    return real.is_relative_to(root) and all(map(_is_own_folder, real.relative_to(root).parts))


def _is_own_folder(name: str) -> bool:
    return not name.startswith(".") and name not in _NOT_SOURCE


def _is_own_code(target: str) -> bool:
    place = target if is_prompt_file(target) else split_target(target)[0]
    if place == target or place.endswith(".py"):
        return Path(place).is_file() and is_in_project(Path(place))
    module = place.replace(".", "/")
    files = (
        Path(project_root(), top, module + end) for top in ("", "src") for end in (".py", "/__init__.py")
    )
    return any(each.is_file() and is_in_project(each) for each in files)


def _definitions(tree: ast.Module, name: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            given = next(filter(None, map(_given_name, node.decorator_list)), None)
            if (given or node.name) == name:
                yield node.name, tuple(each.arg for each in (*node.args.args, *node.args.kwonlyargs))
        elif isinstance(node, ast.Assign) and (_given_name(node.value) or _loaded_name(node.value)) == name:
            yield from ((each.id, ()) for each in node.targets[:1] if isinstance(each, ast.Name))


def _given_name(node: ast.expr) -> str | None:
    """As in ``prompt(name="triage")``."""
    if not isinstance(node, ast.Call) or not ast.unparse(node.func).endswith(("prompt", "load", "replace")):
        return None
    values = (each.value for each in node.keywords if each.arg == "name")
    return next((str(each.value) for each in values if isinstance(each, ast.Constant)), None)


def _loaded_name(node: ast.expr) -> str | None:
    """As in ``load(HERE / "triage.md")``."""
    if not (isinstance(node, ast.Call) and node.args and ast.unparse(node.func).endswith("load")):
        return None
    texts = [each.value for each in ast.walk(node.args[0]) if isinstance(each, ast.Constant)]
    return next((Path(e).name.partition(".")[0] for e in texts if isinstance(e, str) and "." in e), None)
