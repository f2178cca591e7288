"""Cells as Chinese sheets fill them in: 无 for nothing, √ for yes, and 、 between items."""

from __future__ import annotations

import re
from typing import Any

from promptboard.core.jsondata import as_text
from promptboard.core.text.regexes import lazy
from promptboard.core.text.scripts import folded
from promptboard.core.text.words import HAN
from promptboard.datasets.item_cells import split_cell
from promptboard.datasets.readers.table import LIST_SEPARATOR
from promptboard.prompts.contracts.schema import Schema, choices, options
from promptboard.prompts.contracts.spelling import read_bool

_NONE = ("无", "没有", "暂无", "空")
_LEFT_OUT = ("不限", "不适用", "/", "-", "—", "——", "n/a")
_YES, _NO = ("是", "有", "要", "需要", "√", "✓", "✔"), ("否", "无", "没有", "不要", "不需要", "×", "✗", "✘")
_BETWEEN_TAGS = lazy(rf"(?<=[{HAN}])(?:／|[ \u3000]+)(?=[{HAN}])|[#＃](?=[{HAN}])|(?<=[{HAN}])[#＃](?!\w)")


def metric_cell(key: str, value: Any) -> Any:
    """A cell under a Chinese title, other than an input or an expected value."""
    word = _word(value)
    if key == "call_to_action" and word in (*_YES, *_NO):
        return "anywhere" if word in _YES else ""
    if key == "label":
        return value
    if key == "tools" and word in _NONE:
        return "none"
    return "" if word in (*_NONE, *_LEFT_OUT) else value


def typed_cell(value: Any, schema: Schema, root: Schema, *, has_chinese_title: bool) -> Any:
    """An input or an expected value. What could also be meant as text is read only under a Chinese title."""
    if not isinstance(value, str) or value.isascii():
        return value
    members, word = options(schema, root), _word(value)
    kinds = {each.get("type") for each in members}
    if kinds - {"null"} == {"boolean"}:
        truth = word in _YES if word in (*_YES, *_NO) else read_bool(word)
        return value if truth is None else truth
    if not has_chinese_title:
        return value
    if kinds - {"null"} == {"array"} and not value.lstrip().startswith("["):
        return [] if word in _NONE else split_cell(value, "values").items
    is_choice = any(value in (choices(each) or ()) for each in members)
    return None if word in _NONE and "null" in kinds and not is_choice else value


def tags_in(cell: Any, *, chinese: bool = True) -> tuple[str, ...]:
    """With ``chinese``, #时效 #术语 and 时效 术语 are two tags too."""
    items = cell if isinstance(cell, list | tuple | set) else LIST_SEPARATOR.split(as_text(cell or ""))
    if chinese and isinstance(cell, str) and not cell.isascii():
        items = [each for item in items for each in _BETWEEN_TAGS.split(item)]
    return tuple(sorted({tag for item in items if (tag := as_text(item).strip().casefold())}))


def _word(value: Any) -> str:
    return (
        re.sub("[\ufe0f。]", "", folded(value)).strip() if isinstance(value, str) and len(value) < 8 else ""
    )
