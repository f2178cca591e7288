"""Read a case's checks from its cells. A cell is data: it can name a function, but never holds code."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from promptboard.core.i18n import comma_list, error_message, tr, with_label
from promptboard.core.jsondata import as_text
from promptboard.core.text.patterns import compile_pattern
from promptboard.evals.metrics.check_names import COLUMN, check_in_text, is_check_column, looks_like_checks
from promptboard.evals.metrics.checks.rules import parse_json
from promptboard.evals.metrics.json_schema import schema_text, unknown_keywords
from promptboard.evals.metrics.metric import items
from promptboard.evals.metrics.similarity import DEFAULT_MODEL
from promptboard.prompts.contracts.spelling import read_bool

_FUNCTION = re.compile(r"(?P<file>[^\n]+\.(?:py|[cm]?js))(?::(?P<name>[\w$]+))?")
SLASHED_PATTERN = re.compile(r"(?s)/.+/[dgimsuvy]*")
_OPTIONS = ("name", "weight", "transform")
_OWN_OPTIONS = {
    "group": ("threshold",),
    "python": ("threshold", "config"),
    "javascript": ("threshold", "config"),
    "similar": ("threshold", "model"),
    "classifier": ("threshold", "model"),
    "rubric": ("threshold", "with_prompt"),
}
_NEVER_NEGATED = ("group", "python", "javascript", "max_cost", "max_latency", "rubric", "left_out")
_CASE_OPTIONS = ("threshold", "transform", "vars")
_PLAIN_TRANSFORMS = ("reply", "json")


@dataclass(frozen=True)
class CodeRef:
    """A function in a file. With no ``name``, it is a JavaScript module's default export."""

    written: str
    path: Path
    name: str


@dataclass(frozen=True, eq=False)
class OutputCheck:
    """``value`` is what its kind's reader gives. That of a group is its checks."""

    kind: str
    value: Any
    label: str = ""
    negated: bool = False
    name: str = ""
    weight: float = 1
    threshold: float | None = None
    transforms: tuple[str | CodeRef, ...] = ()
    config: Mapping[str, Any] = field(default_factory=dict)
    model: str | CodeRef = DEFAULT_MODEL
    with_prompt: bool = False

    def walk(self) -> Iterator[OutputCheck]:
        yield self
        for each in self.value if self.kind == "group" else ():
            yield from each.walk()

    @property
    def functions(self) -> list[CodeRef]:
        return [each for each in (self.value, *self.transforms) if isinstance(each, CodeRef)]


def checks_of(columns: Mapping[str, Any], shared: list[Any], folder: Path) -> OutputCheck | None:
    """All of a case's checks as one group. Raises a ``ValueError`` for a cell that can't be read."""
    own = {key.partition(".")[2]: cell for key, cell in columns.items() if is_check_column(key)}
    entries = [*shared, *entries_of(own.pop("", []))]
    options = {key: own.pop(key) for key in _CASE_OPTIONS if key in own}
    _mapping(options.pop("vars", {}))
    entries += [{kind: cell} for kind, cell in own.items()]
    return parse_check({"group": entries, **options}, folder) if entries else None


def extra_variables(columns: Mapping[str, Any]) -> Mapping[str, Any]:
    return _mapping(columns.get(f"{COLUMN}.vars", {}))


def entries_of(cell: Any) -> list[Any]:
    if not looks_like_checks(cell) and (kind := check_in_text(cell)):
        raise ValueError(
            tr(
                'this cell takes JSON, as in [{{"{kind}": "..."}}]. Or use a column checks.{kind}',
                kind=kind,
            )
        )
    data = _data(cell) if looks_like_checks(cell) else cell
    if not isinstance(data, list | tuple | dict):
        raise ValueError(tr('write a list of checks, as in [{{"contains": "refund"}}]'))
    return [data] if isinstance(data, dict) else list(data)


def parse_check(entry: Any, folder: Path) -> OutputCheck:
    key = _kind_key(entry)
    kind = key.removeprefix("not_")
    if kind != key and kind in _NEVER_NEGATED:
        raise ValueError(tr('"{kind}" has no form with not_', kind=kind))
    allowed = (*_OPTIONS, *_OWN_OPTIONS.get(kind, ()))
    if unknown := [each for each in entry if each != key and each not in allowed]:
        raise ValueError(
            tr(
                '"{kind}" takes no "{option}". It takes: {names}',
                kind=key,
                option=unknown[0],
                names=comma_list(allowed),
            )
        )
    try:
        value = _value(kind, entry[key], folder)
    except ValueError as error:
        raise ValueError(error_message(error) if kind == "group" else with_label(key, error)) from None
    if kind == "classifier" and not entry.get("model"):
        raise ValueError(tr("classifier needs a model, by its name on the Hugging Face hub or its folder"))
    steps, model = entry.get("transform", []), as_text(entry.get("model", DEFAULT_MODEL))
    return OutputCheck(
        kind,
        value,
        label=key if kind in ("group", "json", "contains_json") else f"{key} {as_text(entry[key])[:80]}",
        negated=kind != key,
        name=as_text(entry.get("name", "")),
        weight=_amount(entry.get("weight", 1)),
        threshold=_amount(entry["threshold"]) if "threshold" in entry else None,
        transforms=tuple(each if each in _PLAIN_TRANSFORMS else _code(each, folder) for each in items(steps)),
        config=_mapping(entry.get("config", {})),
        model=_code(model, folder) if kind == "similar" and ".py:" in model else model,
        with_prompt=read_bool(as_text(entry.get("with_prompt", False))) is True,
    )


def _kind_key(entry: Any) -> str:
    if not isinstance(entry, dict):
        raise ValueError(tr('a check is an object, as in {{"contains": "refund"}}'))
    keys = [str(key) for key in entry if str(key).removeprefix("not_") in KINDS]
    if len(keys) > 1:
        raise ValueError(
            tr("{names} are in one check. Make each an item of the list", names=comma_list(keys))
        )
    if not keys:
        raise ValueError(
            tr('there is no check "{kind}". Use {names}', kind=next(iter(entry), ""), names=comma_list(KINDS))
        )
    return keys[0]


def _value(kind: str, given: Any, folder: Path) -> Any:
    if kind == "group":
        if not (entries := entries_of(given)):
            raise ValueError(tr("a group needs at least one check"))
        return tuple(parse_check(each, folder) for each in entries)
    if kind in ("python", "javascript"):
        code = _code(given, folder)
        if (code.path.suffix == ".py") != (kind == "python"):
            raise ValueError(tr("{file} is in the other language", file=code.path.name))
        return code
    if kind in ("json", "contains_json"):
        schema = _schema(given, folder)
        if schema and (unknown := unknown_keywords(schema)):
            raise ValueError(tr('the schema has the unknown keyword "{name}"', name=unknown[0]))
        return schema
    return _READERS[kind](given)


def _text(given: Any) -> str:
    if given is None or isinstance(given, list | tuple | dict):
        raise ValueError(tr("it takes one text. For several, use contains_all or contains_any"))
    return as_text(given)


def _filled_text(given: Any) -> str:
    if not (text := _text(given)):
        raise ValueError(tr("it is empty"))
    return text


def _texts(given: Any) -> list[str]:
    if isinstance(given, str) and given.lstrip().startswith('["'):
        given = _data(given)
    if not (found := given if isinstance(given, list | tuple) else items(_text(given))):
        raise ValueError(tr("it is empty"))
    return [_filled_text(each) for each in found]


def _parts(given: Any) -> list[str]:
    found = _texts(given)
    if isinstance(given, str) and found == [given.strip()] and re.search("[,，、;；]", given):
        raise ValueError(
            tr('a comma or a semicolon does not separate items. Write a|b for two, or ["a, b"] for one')
        )
    return found


def _without_slashes(given: Any) -> str:
    if SLASHED_PATTERN.fullmatch((pattern := _filled_text(given)).strip()):
        raise ValueError(
            tr(
                "write the pattern without slashes and flags. To ignore letter case, use regex and start "
                "with (?i). To match a slash at the start, write [/]"
            )
        )
    return pattern


def _rubrics(given: Any) -> list[str]:
    return _texts(given) if isinstance(given, list | tuple) else [_filled_text(given)]


def _pattern(given: Any) -> str:
    compile_pattern(pattern := _without_slashes(given))
    return pattern


def _js_pattern(given: Any) -> str:
    import regress

    try:
        regress.Regex(pattern := _without_slashes(given))
    except (regress.RegressError, UnicodeError) as error:
        raise ValueError(
            tr("the pattern /{pattern}/ is not valid in JavaScript ({error})", pattern=given, error=error)
        ) from None
    return pattern


def _data(given: Any) -> Any:
    try:
        return parse_json(given) if isinstance(given, str) else given
    except ValueError as error:
        raise ValueError(tr("{source} is not valid JSON ({error})", source=given[:40], error=error)) from None


def _mapping(given: Any) -> Mapping[str, Any]:
    if not isinstance(data := _data(given), Mapping):
        raise ValueError(tr('config and vars take an object, as in {{"limit": 3}}'))
    return data


def _amount(given: Any) -> float:
    try:
        number = math.nan if isinstance(given, bool) else float(given)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(tr('"{value}" is not a number of 0 or more', value=as_text(given)))
    return number


def _schema(given: Any, folder: Path) -> str:
    """The schema as JSON, or nothing if any JSON will do."""
    if isinstance(given, Mapping) or looks_like_checks(given):
        return schema_text(given)
    if as_text(given).strip().endswith(".json"):
        return schema_text(folder / given.strip())
    if read_bool(as_text(given)) is not True:
        raise ValueError(
            tr("it takes yes, a JSON Schema or a .json file. For the opposite, put not_ before it")
        )
    return ""


def _code(given: Any, folder: Path) -> CodeRef:
    found = _FUNCTION.fullmatch(written := as_text(given).strip())
    if not found or (found["file"].endswith(".py") and not found["name"]):
        raise ValueError(
            tr('"{value}" does not name a function. Write file.py:name or file.js:name', value=written[:60])
        )
    if not (path := folder / found["file"]).is_file():
        raise ValueError(tr("there is no file {path}. Paths start at the folder of the cases", path=path))
    return CodeRef(written, path.resolve(), found["name"] or "")


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["contains", "icontains", "starts_with", "classifier", "left_out"], _filled_text),
    **dict.fromkeys(["contains_all", "contains_any", "icontains_all", "icontains_any"], _parts),
    "similar": _texts,
    **dict.fromkeys(["max_cost", "max_latency"], _amount),
    "rubric": _rubrics,
    "equals": _text,
    "equals_json": _data,
    "regex": _pattern,
    "js_regex": _js_pattern,
}
KINDS = sorted([*_READERS, "json", "contains_json", "python", "javascript", "group"])
