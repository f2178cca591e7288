"""Make a case's variants."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import replace
from random import Random
from typing import Any

from promptboard.core.i18n import comma_list, join_messages, marked, paragraph, tr
from promptboard.core.jsondata import as_text, digest, plain
from promptboard.core.messages import Message
from promptboard.core.text.scripts import simplified
from promptboard.core.text.words import normal, words
from promptboard.datasets.case import WHOLE, Case
from promptboard.datasets.perturbations import changes, detail, removed_ids, typos
from promptboard.datasets.perturbations.aims import AimedWords
from promptboard.datasets.perturbations.editing import EditableText
from promptboard.datasets.perturbations.facts import facts
from promptboard.datasets.perturbations.settings import KINDS, WRITTEN_KINDS, Perturb
from promptboard.datasets.perturbations.synonyms import swaps
from promptboard.datasets.perturbations.terms import places_of
from promptboard.datasets.perturbations.writer import Assignment, assignments
from promptboard.errors import ArgumentError, CasesError, UsageError
from promptboard.prompts.contracts.coerce import coerce
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.schema import choices, options
from promptboard.prompts.contracts.spelling import AmbiguousError
from promptboard.runtime.prompt import compiled_of
from promptboard.runtime.target import Target

MAX_CHARACTERS = 100_000
_CHANGES = {"changed_number": changes.changed_number, "removed_id": removed_ids.removed_id}
_DIFFERENT = ("different", "不同")
_IDENTIFIER_NAME = re.compile(
    r"(?:^|_)(?:id|name|email|url|path|sku|code|key|token|phone|language|lang|locale|currency)$"
    r"|(?:编号|姓名|名称|单号)$",
    re.IGNORECASE,
)
# Beside another text, one with fewer words than this is treated as a name. Chinese counts by characters.
_MIN_WORDS = 4

# Gives the writer's text, or None if it was discarded.
Write = Callable[[Assignment], Awaitable[str | None]]


async def variants_of(
    case: Case,
    target: Target,
    perturb: Perturb,
    aimed: AimedWords | None = None,
    write: Write | None = None,
) -> list[Case]:
    """One for each kind, or for each word that is ``aimed`` at in a text. Each varies one input.

    A case that is itself a variant has none.
    """
    aimed = aimed or AimedWords()
    texts = texts_of(case, target, perturb, aimed.prompt)
    if case.group == "perturbed":
        return []
    aimed_at = {name: aimed.keys.get(text.value, ()) for name, text in texts.items()}
    found: list[Case] = []
    for kind in perturb.kinds or KINDS:
        random = Random(digest([perturb.seed, kind, {name: text.value for name, text in texts.items()}]))
        if kind in _CHANGES:
            made = [_changing_variant(kind, case, target, texts)]
        elif kind in WRITTEN_KINDS:
            wanted = assignments(kind, texts, aimed_at, random)
            made = [_checked(case, kind, target, name, await write(each)) for name, each in wanted if write]
        elif kind == "aimed_typo":
            made = [
                _checked(case, kind, target, name, new)
                for name, text in texts.items()
                for word in aimed_at[name]
                if (new := typos.aimed_typo(text, word, random)) and facts(new) == text.facts
            ]
        else:
            made = [_preserving_variant(kind, case, target, texts, random)]
        if kind == "synonyms":
            made += [
                _checked(case, kind, target, name, new)
                for name, text in texts.items()
                for word, swapped in swaps(text).items()
                for new in swapped
                if word in aimed.listed.get(text.value, ()) and facts(new) == text.facts
            ]
        for variant in filter(None, made):
            if all(variant.inputs != each.inputs for each in (case, *found)):
                found.append(variant)
    return found


def texts_of(case: Case, target: Target, perturb: Perturb, prompt: str) -> dict[str, EditableText]:
    """The case's inputs that are varied."""
    # A label that the prompt or the output type offers is chosen, and not copied from the input.
    offered = f"{prompt}\n{as_text(target.output.schema) if target.output else ''}"
    copied = [e for e in _strings(plain(case.expected)) if not any(places_of(simplified(e), offered))]
    answer = "\n".join(copied)
    names = _inputs_to_vary(case, target, perturb)
    return {name: EditableText(case.inputs[name], perturb._words, answer) for name in names}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _inputs_to_vary(case: Case, target: Target, perturb: Perturb) -> list[str]:
    inputs = target.inputs
    if "split" in perturb.kinds and not inputs.history:
        raise UsageError(
            tr('The kind "split" needs a chat, and {target} has no pb.History parameter.', target=target.name)
        )
    free = [name for name in inputs.names if _takes_text(target, name)]
    if wrong := [name for name in perturb.inputs if name not in free]:
        raise UsageError(
            tr(
                '{target} has no text parameter "{wrong}" to vary. It has: {names}.',
                target=target.name,
                wrong=wrong[0],
                names=comma_list(free) or tr("none"),
            )
        )
    sent = compiled_of(target.prompt).turn_names if target.prompt else inputs.names
    names = list(perturb.inputs) or [
        name
        for name in free
        if name in sent and name not in inputs.context and not _IDENTIFIER_NAME.search(name)
    ]
    if not names:
        advice = (
            tr("Name one with --input or inputs=: {names}.", names=comma_list(free))
            if free
            else tr("Add a str parameter.")
        )
        raise UsageError(
            tr(
                "{target} has no free text in its user turn to vary. {advice}",
                target=target.name,
                advice=advice,
            )
        )
    given = {name: value for name in names if type(value := case.inputs.get(name)) is str and value.strip()}
    for name, value in given.items():
        if len(value) > MAX_CHARACTERS:
            raise CasesError(
                tr(
                    '{case}: "{name}" is longer than the {limit:,} characters that can be varied. '
                    "Shorten it, or name other inputs with --input or inputs=.",
                    case=case.id,
                    name=name,
                    limit=MAX_CHARACTERS,
                )
            )
    if perturb.inputs or not given:
        return list(given)
    sizes = {name: len(words(value)) for name, value in given.items()}
    return [name for name in given if sizes[name] >= _MIN_WORDS] or [max(sizes, key=sizes.__getitem__)]


def _takes_text(target: Target, name: str) -> bool:
    root = target.inputs.schema
    return name not in target.inputs.takes_images and any(
        each.get("type", "string") == "string" and not choices(each) and "format" not in each
        for each in options(root["properties"][name], root)
    )


def _checked(case: Case, kind: str, target: Target, name: str, new: str | None) -> Case | None:
    return _variant(case, kind, {name: new}, case.answers) if new and _is_valid(target, {name: new}) else None


def _preserving_variant(
    kind: str, case: Case, target: Target, texts: Mapping[str, EditableText], random: Random
) -> Case | None:
    for name in random.sample(list(texts), len(texts)):
        text, chat = texts[name], target.inputs.history
        edited: dict[str, Any] = {}
        if rewrite := KINDS[kind]:
            whole = edited[name] = rewrite(text, random)
        elif chat and (turns := detail.split(text, random)):
            first, reply, edited[name] = turns
            earlier = case.inputs.get(chat) or ()
            edited[chat] = History([*earlier, Message("user", first), Message("assistant", reply)])
            whole = f"{first}\n{edited[name]}"
        else:
            continue
        # The rules skip the facts, but an edit next to one can still create or destroy one.
        if edited[name] != text.value and facts(whole) == text.facts and _is_valid(target, edited):
            return _variant(case, kind, edited, case.answers)
    return None


def _changing_variant(
    kind: str, case: Case, target: Target, texts: Mapping[str, EditableText]
) -> Case | None:
    instruction = as_text(case.columns.get(kind, "")).strip()
    if (expected := case.columns.get(f"if.{kind}")) is None:
        if instruction:
            raise CasesError(
                tr(
                    '{case}: "{kind}" needs "if.{kind}": the new expected output, or "different".',
                    case=case.id,
                    kind=kind,
                )
            )
        return None
    try:
        answers = (
            {} if normal(as_text(expected)).strip() in _DIFFERENT else {WHOLE: _answer(expected, target)}
        )
        for name, text in texts.items():
            if (new := _CHANGES[kind](text, instruction)) != text.value and _is_valid(target, {name: new}):
                return _variant(case, kind, {name: new}, answers)
    except (ValueError, AmbiguousError) as problem:
        raise CasesError(tr("{case}, {kind}: {problem}.", case=case.id, kind=kind, problem=problem)) from None
    if instruction:
        message = marked('{case}: "if.{kind}" is filled in, but {inputs} has no "{wanted}" to change.')
    elif kind == "changed_number":
        message = marked('{case}: "if.{kind}" is filled in, but {inputs} has no number to change.')
    else:
        message = marked('{case}: "if.{kind}" is filled in, but {inputs} has no id to change.')
    inputs = join_messages(tr(" or "), texts) or tr("the input")
    cause = tr(message, case=case.id, kind=kind, inputs=inputs, wanted=instruction)
    advice = tr('Say what to change in the column "{kind}", or empty the cell.', kind=kind)
    raise CasesError(paragraph([cause, advice]))


def _answer(cell: Any, target: Target) -> Any:
    root = target.output.schema if target.output else {}
    return coerce(plain(cell), root, root, partial=True)


def _is_valid(target: Target, edited: Mapping[str, Any]) -> bool:
    """A parameter may limit its length or its form."""
    try:
        target.inputs.validate(edited)
    except ArgumentError:
        return False
    return True


def _variant(case: Case, kind: str, edited: Mapping[str, Any], answers: Mapping[str, Any]) -> Case:
    return replace(
        case,
        inputs={**case.inputs, **edited},
        answers=answers,
        columns={**case.columns, "perturbation": kind},
        group="perturbed",
        hash=digest([case.hash, kind, plain(edited)]),
    )
