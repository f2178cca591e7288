"""Read a suite's files: YAML and JSON with their references, and patterns of file names."""

from __future__ import annotations

import glob
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from promptboard.core.files import read_text
from promptboard.core.i18n import error_message, tr
from promptboard.errors import DefinitionError
from promptboard.importers.promptfoo.findings import NotCarried
from promptboard.importers.promptfoo.support import js_string

FILE = "file://"
DATA_SUFFIXES = (".yaml", ".yml", ".json")
MAX_VALUES = 1_000_000
_MAX_BYTES = 50_000_000
_CODE = re.compile(r"(?P<file>.+\.(?:py|[cm]?[jt]s))(?::(?P<name>[\w$.]+))?")
# A JSON Schema has references of its own.
_SCHEMA_KEYS = ("parameters", "input_schema", "schema")


class _Constructor(SafeConstructor):
    """A date stays as it was typed."""


for _tag in ("timestamp", "value", "binary"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", SafeConstructor.construct_yaml_str)


def text_in(path: Path) -> str:
    try:
        return read_text(path, "file", limit=_MAX_BYTES)
    except DefinitionError as error:
        raise NotCarried(error_message(error)) from None


def parse_yaml(text: str, name: str) -> Any:
    """JSON data. Its size is checked with its aliases expanded."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        try:
            data = json.loads(text)
        except ValueError:
            data = yaml.load(text)
        return _Expander().expand(data)
    except (YAMLError, ValueError, TypeError, AssertionError, RecursionError) as error:
        # The parser's own message quotes the line, which may hold a key.
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", type(error).__name__)
        where = tr("{name}, line {line}", name=name, line=mark.line + 1) if mark else name
        problem = str(problem).partition(" with value")[0]
        raise NotCarried(
            tr("{where} is not valid YAML or JSON ({problem}).", where=where, problem=problem)
        ) from None


def data_in(path: Path) -> Any:
    return parse_yaml(text_in(path), path.name)


def dereferenced(path: Path) -> Any:
    """The file's data, with each ``$ref`` replaced by what it names."""
    try:
        return _Expander().expand(data_in(path), path)
    except RecursionError:
        raise NotCarried(tr("{name} has a $ref that refers to itself.", name=path.name)) from None


class _Expander:
    def __init__(self) -> None:
        self._count, self._documents = 0, dict[Path, Any]()

    def expand(self, data: Any, path: Path | None = None) -> Any:
        """References are followed only with the ``path`` of the file that holds the data."""
        self._count += 1
        if self._count > MAX_VALUES:
            raise NotCarried(tr("A file expands to more than {limit:,} values.", limit=MAX_VALUES))
        if isinstance(data, list | tuple | set):
            return [self.expand(each, path) for each in data]
        if not isinstance(data, dict):
            return data
        own = {js_string(k): self.expand(v, None if k in _SCHEMA_KEYS else path) for k, v in data.items()}
        if not path or not isinstance(own.get("$ref"), str):
            return own
        found = self.expand(*self._follow(own.pop("$ref"), path))
        return found | own if isinstance(found, dict) else found

    def _follow(self, reference: str, path: Path) -> tuple[Any, Path]:
        file, _, pointer = reference.partition("#")
        path = path.parent / file.removeprefix(FILE) if file else path
        if path not in self._documents:
            self._documents[path] = data_in(path)
        found = self._documents[path]
        for step in pointer.split("/")[1:]:
            step = unquote(step).replace("~1", "/").replace("~0", "~")
            try:
                found = found[int(step) if isinstance(found, list) else step]
            except (LookupError, TypeError, ValueError):
                raise NotCarried(tr('The $ref "{reference}" names nothing.', reference=reference)) from None
        return found, path


def is_file_reference(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(FILE)


def loaded(value: Any, folder: Path) -> Any:
    """The data in the file that a value names, or that each item of a list names."""
    if isinstance(value, list):
        return [loaded(each, folder) for each in value]
    if not is_file_reference(value):
        return value
    if not value.endswith(DATA_SUFFIXES):
        raise NotCarried(tr("{name} is not a YAML or JSON file.", name=value))
    return data_in(folder / value.removeprefix(FILE))


def code_in(reference: str, folder: Path) -> tuple[Path, str] | None:
    """The file and the function's name, if the reference names code."""
    found = _CODE.fullmatch(reference.removeprefix(FILE))
    if found and found["file"].endswith("ts"):
        raise NotCarried(tr("{name} is TypeScript. Compile it to JavaScript.", name=found["file"]))
    return (folder / found["file"], found["name"] or "") if found else None


def files_matching(pattern: str, folder: Path) -> list[Path]:
    pattern = pattern.removeprefix(FILE)
    if choice := re.search(r"\{([^{}]*,[^{}]*)\}", pattern):
        variants = (pattern.replace(choice[0], each, 1) for each in choice[1].split(","))
        return sorted({path for each in variants for path in files_matching(each, folder)})
    # Path.glob refuses an absolute pattern.
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return [folder / each for each in sorted(names) if (folder / each).is_file()]


def existing_files(pattern: str, folder: Path) -> list[Path]:
    if "://" in pattern.removeprefix(FILE):
        raise NotCarried(tr("Remote data is not fetched. Save it as a CSV file, and name that."))
    if not (found := files_matching(pattern, folder)):
        raise NotCarried(tr("No file matches {pattern}.", pattern=pattern))
    return found


def mapping(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise NotCarried(tr('"{name}" must be a mapping.', name=name))
    return value or {}


def sequence(value: Any, name: str) -> list[Any]:
    if not isinstance(value, list | None):
        raise NotCarried(tr('"{name}" must be a list.', name=name))
    return value or []


def string(value: Any, name: str) -> str:
    if not isinstance(value, str | None):
        raise NotCarried(tr('"{name}" must be text.', name=name))
    return value or ""
