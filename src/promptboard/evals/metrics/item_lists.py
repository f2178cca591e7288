"""The lists that ``keywords``, ``steps`` and ``forbidden`` take: phrases, aliases and patterns."""

from __future__ import annotations

import warnings
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from promptboard.core.i18n import as_clause, tr
from promptboard.core.text.inflections import forms
from promptboard.core.text.patterns import compile_pattern, match_starts
from promptboard.core.text.phrases import Inflect, places
from promptboard.core.text.regexes import lazy
from promptboard.core.text.scripts import folded
from promptboard.core.text.words import normal
from promptboard.datasets.case import Case
from promptboard.datasets.item_cells import split_cell
from promptboard.errors import DefinitionError, PromptboardWarning
from promptboard.evals.metrics.metric import Builtin, TrialOutput, cell, items

Items = str | Sequence[str]
Aliases = Mapping[str, Items]

# Each search for a pattern is linear, but there may be one for every character.
MAX_MATCHES = 200
_OR = lazy(r"(?<=\s)[/／](?=\s)")
_DITTO = lazy(r"[同见如](?:上|前|左)(?:一?[行条列])?|[同见]第?\d+[行条]|〃|ditto|(?:same as|see|as) above")


def parse_items(value: Any, column: str = "") -> list[str]:
    """The items of a cell, or of a list whose inner lists are aliases. A bad pattern is a ``ValueError``.

    ``column`` is the metric's name, which decides the marks that may or may not separate items.
    """
    if isinstance(value, Mapping):
        raise ValueError(tr('write a list, as in ["refund / money back", "3 days"]'))
    if isinstance(value, str) and _DITTO.fullmatch(folded(value).strip(" 。.()")):
        raise ValueError(tr('"{text}" refers to another cell. Write the items out', text=value.strip()))
    if isinstance(value, str | list):
        value = split_cell(value, column).items
    if isinstance(value, list | tuple):
        value = [" / ".join(items(each)) if isinstance(each, list | tuple) else each for each in value]
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    found = items(value)
    for item in found:
        for pattern in filter(None, map(pattern_in, aliases_of(item))):
            compile_pattern(pattern)
    return found


def aliases_of(item: str) -> list[str]:
    """An item's aliases, its own name first."""
    if pattern_in(item) and " / /" not in item:
        return [item]
    return items(_OR.split(item))


def pattern_in(form: str) -> str:
    return f"(?i){form[1:-1]}" if len(form) > 2 and form[0] == form[-1] == "/" else ""


def find_item(item: str, text: str, inflect: Inflect = forms, *, lenient: bool = False) -> list[int]:
    """Where the item, or an alias of it, starts in the text. A forbidden item is looked for ``lenient``."""
    found: set[int] = set()
    for form in aliases_of(item):
        pattern = pattern_in(form)
        found.update(
            islice(match_starts(pattern, text), MAX_MATCHES)
            if pattern
            else places(form, text, inflect, lenient=lenient)
        )
    return sorted(found)


def parse_choice(choices: Mapping[str, str], value: Any) -> str:
    """The choice that a cell names, or nothing. Each has its Chinese spellings, between bars."""
    written = "" if value is None else folded(str(value)).strip()
    name = next((name for name, each in choices.items() if written in (name, *each.split("|"))), "")
    if written and not name:
        known = ", ".join(f"{name} ({each.partition('|')[0]})" for name, each in choices.items())
        raise ValueError(tr('"{value}" is not one of {known}', value=value, known=known))
    return name


@contextmanager
def as_definition_error(metric: str) -> Iterator[None]:
    """A bad value in a metric's own setting is a ``DefinitionError``, and not an error in a cell."""
    try:
        yield
    except ValueError as error:
        raise DefinitionError(
            tr("The metric {metric}: {error}.", metric=metric, error=as_clause(error))
        ) from None


def list_metric(
    name: str,
    shared: Items,
    aliases: Aliases | None,
    score_text: Callable[[list[str], str], tuple[float, str]],
    judge: Callable[[list[str], TrialOutput], Awaitable[tuple[float, str]]],
) -> Builtin:
    """A metric whose items are the suite's, and then those in the column of its name."""
    with as_definition_error(name):
        if not isinstance(aliases, Mapping | None):
            raise ValueError(tr('aliases is a dict, as in {{"refund": ["money back"]}}'))
        # A list in code is cut already.
        common = parse_items(tuple(shared) if isinstance(shared, list) else shared, name)
        others = {normal(str(key)).strip(): parse_items(value) for key, value in (aliases or {}).items()}
    for doubt in split_cell(shared, name).doubts.values() if isinstance(shared, str) else ():
        warnings.warn(tr("The metric {metric}: {doubt}", metric=name, doubt=doubt), PromptboardWarning, 3)
    named = set(map(normal, common))

    def asks(case: Case) -> list[str]:
        # A step may be asked for twice, so only what the case and the suite both name is dropped.
        found = common + [each for each in parse_items(cell(case, name), name) if normal(each) not in named]
        return [" / ".join([each, *others.get(normal(aliases_of(each)[0]), ())]) for each in found]

    async def score(output: Any, case: Case, outcome: TrialOutput) -> tuple[float, str]:
        return score_text(asks(case), outcome.text)

    async def score_by_meaning(output: Any, case: Case, outcome: TrialOutput) -> tuple[float, str]:
        return await judge(asks(case), outcome)

    settings = {"items": common, "aliases": others} if common or others else None
    return Builtin(
        score, name=name, asks=asks, columns=(name,), settings=settings, by_meaning=score_by_meaning
    )
