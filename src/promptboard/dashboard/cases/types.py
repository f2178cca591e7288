"""Check what is typed into a form against a prompt's stored types, without importing the prompt."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from promptboard.core.i18n import as_clause, tr
from promptboard.core.jsondata import plain
from promptboard.dashboard.locks import locked
from promptboard.datasets.cells import typed_cell
from promptboard.errors import UsageError
from promptboard.prompts.contracts.coerce import coerce
from promptboard.prompts.contracts.schema import Schema, is_free_text, options
from promptboard.prompts.contracts.spelling import AmbiguousError
from promptboard.reports.text import compact
from promptboard.store.database import Database
from promptboard.store.events import find_version, versions_of


@dataclass(frozen=True)
class StoredTypes:
    """The schemas of some versions of a prompt. A value that fits one of them is taken."""

    versions: list[Mapping[str, Any]]

    @classmethod
    def of(cls, database: Database, name: str, fingerprint: str = "") -> StoredTypes:
        """The version with that fingerprint, the newest, and the locked one."""
        versions = [find_version(database, name, fingerprint), *versions_of(database, name, 1)]
        schemas = [each.spec["schemas"] for each in versions if each and each.spec]
        if entry := locked()[0].get(name):
            schemas.append(entry.prompt.schemas)
        return cls([each for each in schemas if "return type" in each])

    @property
    def output_fields(self) -> list[str]:
        """Empty unless the output is an object."""
        for root in self._roots("return type")[:1]:
            members = [each for each in options(root, root) if each.get("type") != "null"]
            return list(members[0].get("properties", ())) if len(members) == 1 else []
        return []

    @property
    def parameters(self) -> list[str]:
        return [name for root in self._roots("parameters")[:1] for name in root.get("properties", ())]

    @property
    def required(self) -> list[str]:
        return [name for root in self._roots("parameters")[:1] for name in root.get("required", ())]

    def answer(self, path: str, typed: Any, like: Any = None) -> Any:
        """``path`` names a field, or is empty for the whole output. With no schema, ``like`` is a guide."""
        return _read(self._roots("return type"), path, typed, like, f"expected.{path}".rstrip("."))

    def input(self, name: str, typed: str, like: Any) -> Any:
        return _read(self._roots("parameters"), name, typed, like, name)

    def _roots(self, kind: str) -> list[Schema]:
        return [each[kind] for each in self.versions if kind in each]


def has_fields(value: Any) -> bool:
    """Whether it is an object whose keys can name columns, as in "expected.city"."""
    return isinstance(value, dict) and bool(value) and all(map(str.isidentifier, value))


def _read(roots: Iterable[Schema], path: str, typed: Any, like: Any, label: str) -> Any:
    problems = []
    for root in roots:
        if (schema := _schema_at(root, path)) is None:
            continue
        if isinstance(typed, str) and all(map(is_free_text, options(schema, root))):
            return typed
        try:
            cell = typed_cell(typed, schema, root, has_chinese_title=False)
            return plain(coerce(cell, schema, root, partial=True))
        except (ValueError, AmbiguousError) as error:
            problems.append(as_clause(error))
    if problems:
        raise UsageError(
            tr("\"{field}\" doesn't fit the prompt's types: {problem}.", field=label, problem=problems[0])
        )
    if not isinstance(typed, str) or isinstance(like, str):
        return typed
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(typed), dict | list) or like is not None:
            return value
    if like is None:
        return typed
    raise UsageError(tr('"{field}" must be JSON, as in {value}.', field=label, value=compact(like, 60)))


def _schema_at(root: Schema, path: str) -> Schema | None:
    schema = root
    for step in filter(None, path.split(".")):
        fields = {name: e for each in options(schema, root) for name, e in each.get("properties", {}).items()}
        if step not in fields:
            return None
        schema = fields[step]
    return schema
