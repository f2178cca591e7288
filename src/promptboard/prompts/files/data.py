"""The YAML and JSON in a prompt file, as plain data."""

from __future__ import annotations

import json
from collections import Counter
from typing import Any

from promptboard.core.i18n import tr

_MAX_VALUES, _MAX_DEPTH = 100_000, 50
# Their values stay as typed, so that the version 1.10 is not 1.1.
_TEXT_KEYS = ("content", "name", "version", "description")
_STANDARD_TAG = "tag:yaml.org,2002:"


class DataError(ValueError):
    """Its text says what is wrong and where, but not in which file."""


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_mapping)
    except json.JSONDecodeError as error:
        raise DataError(
            tr("line {line} is not valid JSON ({cause}).", line=error.lineno, cause=error.msg)
        ) from None
    except RecursionError:
        raise _too_large() from None


def parse_yaml(text: str, first_line: int = 1) -> Any:
    """No tag makes an object, and aliases can't expand without limit."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    yaml = YAML(typ="safe", pure=True)
    count = 0

    def build(node: Any, depth: int, is_text: bool = False) -> Any:
        nonlocal count
        if (count := count + 1) > _MAX_VALUES or depth > _MAX_DEPTH:
            raise _too_large()
        kind, line = str(node.tag).removeprefix(_STANDARD_TAG), node.start_mark.line + first_line
        if kind == "seq" and node.id == "sequence":
            return [build(each, depth + 1) for each in node.value]
        if kind == "map" and node.id == "mapping":
            if any(key.id != "scalar" for key, _ in node.value):
                raise DataError(
                    tr('line {line}: put quotes around text such as "{{{{ name }}}}".', line=line)
                )
            return _mapping([(k.value, build(v, depth + 1, k.value in _TEXT_KEYS)) for k, v in node.value])
        if node.id != "scalar" or kind not in ("str", "timestamp", "value", "null", "bool", "int", "float"):
            raise DataError(tr("line {line}: the YAML tag {tag} is not allowed.", line=line, tag=node.tag))
        if kind in ("str", "timestamp", "value") or (is_text and kind != "null"):
            return node.value
        return yaml.constructor.construct_object(node)

    try:
        root = yaml.compose(text)
        return None if root is None else build(root, 0)
    except DataError:
        raise
    except RecursionError:
        raise _too_large() from None
    except (YAMLError, AssertionError, ValueError, KeyError) as error:
        mark = getattr(error, "problem_mark", None)
        raise DataError(
            tr(
                'line {line} is not valid YAML ({cause}). Quote text that has ": " in it or starts with '
                "a symbol.",
                line=first_line + (mark.line if mark else 0),
                cause=getattr(error, "problem", None) or error,
            )
        ) from None


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if twice := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise DataError(tr('the key "{key}" appears twice. Delete one.', key=twice[0]))
    return dict(pairs)


def _too_large() -> DataError:
    return DataError(tr("it holds too many values, or they are nested too deeply."))
