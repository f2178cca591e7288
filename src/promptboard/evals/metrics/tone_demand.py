"""What a case asks of the tone, as in ``positive > 75%, first > 0.8``."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from promptboard.core.i18n import tr
from promptboard.core.text.scripts import folded
from promptboard.evals.metrics.item_lists import parse_choice

_TONES = {"positive": "积极|正面|正向", "neutral": "中性|中立", "negative": "消极|负面|负向"}
_LIMIT = re.compile(r"(>=?|≥|大于|高于|超过|over|above) ?(\d{0,3}\.?\d{1,9}) ?(%?)")
_FIRST = re.compile(r"(?:an? |the )?first(?: sentence)?|(?:首句|第一句|开头)(?:情感)?(?:强度|得分)?")
_SHARE = re.compile(r"(?:情感)?(?:占比|比例)$| share$")


class Bound(NamedTuple):
    value: float
    is_inclusive: bool = False

    def admits(self, measured: float) -> bool:
        return measured >= self.value - 1e-9 if self.is_inclusive else measured > self.value + 1e-9


class ToneDemand(NamedTuple):
    """``share`` bounds the share of sentences in that tone, and ``first`` its strength in the first one."""

    tone: str
    share: Bound | None = None
    first: Bound | None = None


def parse_demand(value: Any) -> ToneDemand | None:
    """None for an empty cell. Raises a ``ValueError`` for anything that isn't a demand."""
    written = folded("" if value is None else str(value))
    tone, share, first = "", None, None
    for part in filter(None, map(str.strip, re.split(r"[,;|、\n]| and |且", written))):
        limit = _LIMIT.search(part)
        name = _LIMIT.sub("", part, count=1).strip(" 的")
        bound = _bound(float(limit[2]) / (100 if limit[3] else 1), limit[1]) if limit else None
        if _FIRST.fullmatch(name) and bound and not first:
            first = bound
        elif not tone and not re.search(r"\d", name) and (tone := parse_choice(_TONES, _SHARE.sub("", name))):
            share = bound
        else:
            raise ValueError(tr('write one tone with its limits, as in "positive > 75%, first > 0.8"'))
    if first and tone not in ("positive", "negative"):
        raise ValueError(tr('a limit on the first sentence needs a tone: "positive, first > 0.8"'))
    return ToneDemand(tone, share, first) if tone else None


def _bound(value: float, sign: str) -> Bound:
    bound = Bound(value, sign in (">=", "≥"))
    if not bound.admits(1):
        raise ValueError(
            tr("a limit must be under 1 or 100%, as in 0.75 or 75%, and not {value:g}", value=value)
        )
    return bound
