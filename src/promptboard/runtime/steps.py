"""What a trial did on the way to its answer: the tools that it called, and what it retrieved."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from promptboard.core.jsondata import as_text, plain


@dataclass(slots=True)
class TrialStep:
    """A tool's call, or a section's retrieval. ``result`` and ``passages`` are what the model was given.

    ``arguments`` is text if the model wrote no JSON object. A tool that was not found or got wrong arguments
    is ``refused``: it didn't run. ``result`` is None if the model was never given one.
    """

    kind: Literal["tool", "retrieval"]
    name: str
    arguments: Any
    result: str | None = None
    passages: tuple[str, ...] = ()
    failed: bool = False
    refused: bool = False
    harmless: bool = False
    # The application left the model no choice, as libraries do to get a typed answer.
    forced: bool = False
    # The calls of one reply share this number, which rises from reply to reply.
    round: int = 0


def retrieval_step(name: str, arguments: Mapping[str, Any], found: Any) -> TrialStep:
    return TrialStep("retrieval", name, plain(arguments), passages=passages_in(found))


def passages_in(found: Any) -> tuple[str, ...]:
    data = plain(found)
    items = data if isinstance(data, list) else [data]
    return tuple(text for each in items if each is not None and (text := _passage(each).strip()))


def _passage(item: Any) -> str:
    if isinstance(item, dict) and item.keys() == {"source", "text"}:
        return f"[{item['source']}] {item['text']}"
    return as_text(item)


def called_tools(steps: Iterable[TrialStep]) -> list[TrialStep]:
    return [each for each in steps if each.kind == "tool" and not each.refused]


def retrieved_texts(steps: Iterable[TrialStep]) -> list[str]:
    """The passages, and the results of the tools that worked."""
    texts = (text for each in steps if not each.failed for text in (*each.passages, each.result))
    return list(dict.fromkeys(filter(None, texts)))
