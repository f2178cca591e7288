"""Read cases from JSON, JSON Lines and YAML, keeping each value's spelling."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from promptboard.core.i18n import comma_list, tr, with_label
from promptboard.core.text.scripts import folded
from promptboard.datasets.readers.table import (
    MAX_BYTES,
    MAX_DEPTH,
    Row,
    Table,
    check_count,
    check_distinct,
    column_key,
    count_known,
    describe_place,
)
from promptboard.errors import CasesError

_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]+)?")
_CASES = re.compile("cases|(?:测试)?(?:用例|案例)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
# Added to the size of each YAML value, so that aliases of empty lists count towards the limit too.
_NODE_BYTES = 10


@dataclass(frozen=True)
class _RepeatedKey:
    """Replaces an object with a repeated key, so that the error can name the case that holds it."""

    key: str


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any] | _RepeatedKey:
    if len(values := dict(pairs)) == len(pairs):
        return values
    return _RepeatedKey(Counter(key for key, _ in pairs).most_common(1)[0][0])


def _parse_number(text: str) -> int | float | str:
    """The number, if it would be written back the same way; otherwise the text."""
    if not _NUMBER.fullmatch(text):
        return text
    number = float(text) if "." in text else int(text)
    return number if str(number) == text else text


_JSON = json.JSONDecoder(
    object_pairs_hook=_build_object, parse_int=_parse_number, parse_float=_parse_number, parse_constant=str
)


def read_json(text: str, name: str, known: Collection[str]) -> Table:
    return _table_of_documents([_parse_json(text, name)] if text.strip() else [], name, known)


def read_json_lines(text: str, name: str, known: Collection[str]) -> Table:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    check_count(len(lines), name)
    return _build_table(
        ((f"line {number}", _parse_json(line, name, number)) for number, line in lines), name, []
    )


def _parse_json(text: str, name: str, line: int | None = None) -> Any:
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        raise CasesError(
            tr(
                "{name}, line {line}, column {column}: not valid JSON ({message}). Correct it. "
                "A .json file holds one list of cases, and a .jsonl file one case on each line.",
                name=name,
                line=line or error.lineno,
                column=error.colno,
                message=error.msg,
            )
        ) from error
    except RecursionError as error:
        where = tr("{name}, line {line}", name=name, line=line) if line else name
        raise CasesError(with_label(where, _too_deep())) from error


def read_yaml(text: str, name: str, known: Collection[str]) -> Table:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        documents = list(_yaml_documents(YAML(typ="safe", pure=True).parse(text), name))
    except (YAMLError, AssertionError) as error:  # The parser asserts on an unknown %YAML version.
        mark = getattr(error, "problem_mark", None)
        where = tr("{name}, line {line}", name=name, line=mark.line + 1) if mark else name
        raise CasesError(
            tr(
                "{where}: not valid YAML ({error}). "
                'Use plain spaces, and quote text that has ": " in it or starts with a symbol.',
                where=where,
                error=getattr(error, "problem", None) or error,
            )
        ) from error
    return _table_of_documents([each for each in documents if each is not None], name, known)


def _yaml_documents(events: Iterator[Any], name: str) -> Iterator[Any]:
    """Build values from the parser's events: a loader would lose spellings, and not bound aliases."""
    from ruamel.yaml import events as kinds

    anchors: dict[str, tuple[Any, int]] = {}
    size = 0

    def error_at(event: Any, problem: str) -> CasesError:
        return CasesError(
            tr("{name}, line {line}: {problem}", name=name, line=event.start_mark.line + 1, problem=problem)
        )

    def children() -> Iterator[Any]:
        while not isinstance(event := next(events), kinds.CollectionEndEvent):
            yield event

    def mapping(depth: int) -> dict[str, Any] | _RepeatedKey:
        pairs: list[tuple[str, Any]] = []
        merged: dict[str, Any] = {}
        for event in children():
            key, value = build(event, depth), build(next(events), depth)
            if isinstance(event, kinds.ScalarEvent):
                key = event.value
            if not isinstance(key, str):
                raise error_at(
                    event, tr('a key must be text. Put quotes around text such as "{{{{ name }}}}".')
                )
            if key != "<<" or getattr(event, "style", None):
                pairs.append((key, value))
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise error_at(
                        event, tr('"<<" takes mappings with no repeated keys. Correct what it names.')
                    )
                merged = source | merged
        return merged | own if isinstance(own := _build_object(pairs), dict) else own

    def build(event: Any, depth: int) -> Any:
        nonlocal size
        start = size
        if depth > 2 * MAX_DEPTH:  # Stops the recursion. The exact limit is checked case by case.
            raise error_at(event, _too_deep())
        if isinstance(event, kinds.AliasEvent):
            if event.anchor not in anchors:
                raise error_at(
                    event,
                    tr("*{anchor} names no earlier value. If it is text, quote it.", anchor=event.anchor),
                )
            value, weight = anchors[event.anchor]
            if (size := size + weight) > MAX_BYTES:
                raise error_at(
                    event,
                    tr("aliases expand past the limit of {limit} MB. Use fewer.", limit=MAX_BYTES // 10**6),
                )
            return value
        size += _NODE_BYTES
        if isinstance(event, kinds.ScalarEvent):
            value = event.value
            size += len(value)
            if event.tag and event.tag.startswith("!"):
                raise error_at(
                    event, tr("YAML reads {tag} as a tag. If it is text, quote it.", tag=event.tag)
                )
            if not event.style and event.tag != "tag:yaml.org,2002:str":
                value = _CONSTANTS[value] if value in _CONSTANTS else _parse_number(value)
        elif isinstance(event, kinds.SequenceStartEvent):
            value = [build(child, depth + 1) for child in children()]
        else:
            value = mapping(depth + 1)
        if event.anchor:
            anchors[event.anchor] = value, size - start
        return value

    for event in events:
        if isinstance(event, kinds.DocumentStartEvent):
            yield build(next(events), 0)


def _table_of_documents(documents: list[Any], name: str, known: Collection[str]) -> Table:
    """Each document is a list of cases, an object that holds one, or a single case."""
    cases: list[Any] = []
    notes: dict[str, None] = {}
    for document in documents:
        if isinstance(document, dict) and (keys := _case_lists(document, known)):
            if len(keys) > 1:
                raise CasesError(
                    tr(
                        "{name} holds several lists of cases: {names}. Keep one.",
                        name=name,
                        names=comma_list(keys),
                    )
                )
            if others := comma_list(key for key in document if key != keys[0]):
                note = tr(
                    '{file}: the cases under "{key}" were read. Left out: {others}.',
                    file=name,
                    key=keys[0],
                    others=others,
                )
                notes[note] = None
            document = document[keys[0]]
        cases += document if isinstance(document, list) else [document]
    check_count(len(cases), name)
    return _build_table(((f"case {number}", case) for number, case in enumerate(cases, 1)), name, list(notes))


def _case_lists(document: dict[str, Any], known: Collection[str]) -> list[str]:
    # A list under a known name, such as "history", is a value of a single case.
    lists = {k: v for k, v in document.items() if isinstance(v, list) and not count_known([k], known)}
    if named := [key for key in lists if _CASES.fullmatch(folded(key).strip())]:
        return named
    objects = {key: [item for item in items if isinstance(item, dict)] for key, items in lists.items()}
    matching = [key for key, items in objects.items() if any(count_known(item, known) for item in items)]
    return matching if matching or count_known(document, known) else [key for key in objects if objects[key]]


def _build_table(cases: Iterable[tuple[str, Any]], name: str, notes: list[str]) -> Table:
    columns: dict[str, str] = {}
    layouts: dict[tuple[str, ...], list[str]] = {}
    rows = []
    for place, case in cases:
        try:
            case = _validate_and_copy(case, 0)
        except CasesError as error:
            raise CasesError(with_label(_where(name, place), error)) from error
        if not isinstance(case, dict):
            raise CasesError(
                tr(
                    '{where}: a case must be an object with named values, as in {{"input": "Hi"}}.',
                    where=_where(name, place),
                )
            )
        if (keys := tuple(case)) not in layouts:
            check_distinct(keys, _where(name, place))
            # "Expected" in one case and "expected" in the next are one column, under its first spelling.
            layouts[keys] = [columns.setdefault(column_key(key), key.strip()) for key in keys]
        rows.append(Row(place, dict(zip(layouts[keys], case.values(), strict=True))))
    return Table(list(columns.values()), rows, notes)


def _where(name: str, place: str) -> str:
    return tr("{name}, {place}", name=name, place=describe_place(place))


def _validate_and_copy(value: Any, depth: int) -> Any:
    """A copy that shares nothing with other cases and that can be written as UTF-8."""
    if isinstance(value, str):
        if value.isascii() or not _SURROGATE.search(value):
            return value
        try:
            # YAML leaves the two escapes of "\ud83d\ude00" apart, where JSON joins them.
            return value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError as error:
            raise CasesError(tr("a \\u escape is half of a character. Delete it.")) from error
    if isinstance(value, _RepeatedKey):
        raise CasesError(tr('the key "{key}" appears twice. Rename or delete one.', key=value.key))
    if not isinstance(value, dict | list):
        return value
    if depth >= MAX_DEPTH:
        raise CasesError(_too_deep())
    if isinstance(value, list):
        return [_validate_and_copy(item, depth + 1) for item in value]
    return {key: _validate_and_copy(item, depth + 1) for key, item in value.items()}


def _too_deep() -> str:
    return tr("values are nested deeper than the limit of {limit}. Flatten them.", limit=MAX_DEPTH)
