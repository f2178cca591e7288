"""Read the output in a reply: the value that the model meant, or an error, and never another value."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic import TypeAdapter

from promptboard.core.i18n import error_message, marked, tr
from promptboard.core.text.regexes import lazy
from promptboard.prompts.contracts.candidates import (
    Candidate,
    conclusions,
    opening_value,
    scalars,
    stated_value,
    structures,
)
from promptboard.prompts.contracts.escapes import unescape
from promptboard.prompts.contracts.extract import MAX_PARTS, JsonSpan, spans
from promptboard.prompts.contracts.loose_json import JSON_STRING, Unquoted, plain_object, untyped
from promptboard.prompts.contracts.marks import Mark, label_mark, retracts
from promptboard.prompts.contracts.schema import choices, options, resolve, takes_any_text
from promptboard.prompts.contracts.spelling import fold_key
from promptboard.prompts.contracts.validate import ValueValidator

_FENCED_JSON = lazy(
    r'```(?:json)?\s*+([{\["].*|(?:null|true|false|-?[\d.]++)\s*+)```', re.DOTALL | re.IGNORECASE
)

_JSON_SCALAR = lazy(
    r"""```json\s++(?:["\d-]|null|true|false)|\A"[^"\n]*+"\n|^null(?: \(|[ \t]*+\n)|(?:^|[:：] ?)null\Z""",
    re.MULTILINE,
)
_TEXT_AND_JSON = marked("the reply holds both text and JSON")
_SEVERAL = marked("the reply holds more than one answer")
_NO_JSON = marked("the reply holds no complete JSON value")


class Reader:
    """Its errors are ValueErrors, whose messages the model can act on."""

    def __init__(self, adapter: TypeAdapter[Any]) -> None:
        self._validator = ValueValidator(adapter)
        schema = self._validator.schema
        members = options(schema, schema)
        self._kinds = {each.get("type") for each in members}
        self._is_wrapped = resolve(schema, schema).get("type") != "object"
        self._takes_scalar = bool(self._kinds - {"array", "object", "null"})
        self._takes_text = takes_any_text(members)
        self._takes_label = any(isinstance(value, str) for each in members for value in choices(each) or ())
        objects = [each for each in members if each.get("type") == "object"]
        self._fields = {fold_key(name) for each in objects for name in each.get("properties", ())}
        self._takes_any_key = any("properties" not in each for each in objects)

    def read(self, text: str) -> Any:
        if not self._is_wrapped and (plain := plain_object(text)) and "value" not in plain:
            try:
                return self._validator.validate_as_written(text)
            except (ValueError, RecursionError):
                pass
        found = spans(text)
        whole = found[0].value if found and found[0].end - found[0].start == len(text) else None
        if isinstance(whole, dict) or (whole is not None and self._kinds & {"array", None}):
            return self._from_structure(whole, is_marked=True)
        if self._takes_text:
            return self._from_text(text, found)
        if JSON_STRING.fullmatch(text) and (self._takes_scalar or text[1] in "{["):
            return self._validator.validate(unescape(text[1:-1]))
        if self._takes_label and (stated := stated_value(text)):
            with suppress(ValueError):
                return self._validator.validate(stated)
        candidates = [each for each in structures(text, found) if self._resembles_answer(each, text)]
        is_answer = {each.start for each in candidates}
        prose = _blank(text, [each for each in found if each.is_aside or each.start in is_answer])
        if self._takes_scalar or "null" in self._kinds:
            candidates += [*opening_value(prose), *islice(scalars(prose), MAX_PARTS + 1)]
        return self._choose(sorted(candidates, key=lambda each: each.start), prose)

    def _choose(self, candidates: list[Candidate], prose: str) -> Any:
        """The candidates that no mark replaces must all be valid, and agree."""
        if len(candidates) > MAX_PARTS:
            raise ValueError(tr("the reply is too long"))
        results: dict[Candidate, Any] = {}
        problem = ""
        for candidate in candidates:
            try:
                results[candidate] = self._from_candidate(candidate)
            except ValueError as error:
                if not isinstance(candidate.value, Unquoted) or candidate.mark >= Mark.ANSWER:
                    results[candidate] = error
                elif self._takes_scalar:  # It is a line of prose.
                    problem = problem or error_message(error)
        rivals = _not_replaced(
            [each for each in results if not each.label or self._is_sole_label(each, prose)]
        )
        if all(each.is_doubtful for each in rivals):
            is_example = any(each.mark == Mark.EXAMPLE for each in results)
            raise ValueError(tr("the reply holds only an example") if is_example else problem or tr(_NO_JSON))
        if errors := [results[each] for each in rivals if isinstance(results[each], ValueError)]:
            raise errors[-1]
        output = results[rivals[-1]]
        if not all(_same(results[each], output) for each in rivals):
            raise ValueError(tr(_SEVERAL))
        if self._is_contradicted(output, prose[rivals[-1].end :]):
            raise ValueError(tr("the text after the answer contradicts it"))
        return output

    def _is_sole_label(self, candidate: Candidate, prose: str) -> bool:
        """As in "Sentiment:" and then "positive". A number under "Error:" is too likely something else."""
        return self._takes_label and prose[: candidate.start].strip() == candidate.label.strip()

    def _is_contradicted(self, output: Any, prose: str) -> bool:
        if retracts(prose):
            return True
        for number, words in enumerate(conclusions(prose) if self._takes_scalar else ()):
            try:
                if number > MAX_PARTS or not _same(self._validator.validate(words), output):
                    return True
            except ValueError:
                continue
        return False

    def _resembles_answer(self, candidate: Candidate, text: str) -> bool:
        """Whether it is an attempt at the answer, valid or not."""
        value = candidate.value
        if candidate.error:
            written = text[candidate.start : candidate.end]
            if written[0] in "{｛":
                return bool(re.search("[:：]", written))
            is_list = (
                re.match(r""".\s*+["'“‘{\[]""", written)
                or candidate.is_introduced
                or candidate.mark > Mark.NONE
            )
            return bool(is_list) and ("array" in self._kinds or "{" in written)
        if isinstance(value, list):
            return "array" in self._kinds or any(isinstance(each, dict) for each in value)
        return True

    def _from_candidate(self, candidate: Candidate) -> Any:
        if candidate.error:
            raise candidate.error
        if not isinstance(candidate.value, Unquoted):
            return self._from_structure(candidate.value, is_marked=candidate.mark >= Mark.ANSWER)
        is_quoted = JSON_STRING.fullmatch(candidate.value)
        output = self._validator.validate(unescape(candidate.value[1:-1]) if is_quoted else candidate.value)
        if not self._takes_scalar and output is not None:
            raise ValueError(tr(_NO_JSON))
        return output

    def _from_structure(self, value: Any, *, is_marked: bool) -> Any:
        """``is_marked`` says that it is the whole reply, or follows the label of an answer."""
        if isinstance(value, dict) and len(value) == 1:
            [(key, inner)] = value.items()
            if self._wraps(key, inner):
                try:
                    return self._validator.validate(inner)
                except ValueError:
                    if "object" not in self._kinds:
                        raise
        output = self._validator.validate(value)
        if isinstance(value, list) and value and _is_prose(value[0], output, is_marked):
            raise ValueError(tr(_NO_JSON))
        return output

    def _wraps(self, key: str, value: Any) -> bool:
        """Providers that want an object at the root are asked for {"value": ...}."""
        if not self._is_wrapped:
            return (
                key == "value" and isinstance(value, dict) and bool(self._fields) and key not in self._fields
            )
        # A list is never made out of a scalar, or an apology would pass as a list of one.
        if not self._takes_scalar and not isinstance(untyped(value), list | dict | None):
            return False
        if key == "value":
            return True
        if "object" in self._kinds or re.search("error|错误", fold_key(key)):
            return False
        return (
            isinstance(value, list)
            or label_mark(key) is not None
            or fold_key(key) in _type_names(self._kinds)
        )

    def _from_text(self, text: str, found: list[JsonSpan]) -> Any:
        """For a type that takes free text too. JSON inside a sentence is then part of the sentence."""
        if (fenced := _FENCED_JSON.fullmatch(text)) and "```" not in fenced[1]:
            return self.read(fenced[1].strip())
        if JSON_STRING.fullmatch(text):
            return self._validator.validate(unescape(text[1:-1]))
        if text.casefold() != "null" and _JSON_SCALAR.search(text):
            raise ValueError(tr(_TEXT_AND_JSON))
        candidates = list(structures(text, found))
        if candidates and candidates[0].start == 0 and candidates[0].error and re.match(r'\{\s*"', text):
            raise candidates[0].error
        answers = [each for each in candidates if self._is_typed_answer(each, text)]
        if not answers:
            return self._validator.validate(Unquoted(text))
        if self._kinds <= {"string", "null"} or not all(each.is_introduced for each in answers):
            raise ValueError(tr(_TEXT_AND_JSON))
        return self._choose(answers, _blank(text, answers))

    def _is_typed_answer(self, candidate: Candidate, text: str) -> bool:
        value = candidate.value
        if isinstance(value, dict) and len(value) == 1 and label_mark(*value) is not None:
            return candidate.stands_apart or candidate.end == len(text) or candidate.mark > Mark.NONE
        if isinstance(value, dict):
            return (
                self._takes_any_key
                or None in self._kinds
                or not self._fields.isdisjoint(map(fold_key, value))
            )
        return isinstance(value, list) and not candidate.is_doubtful and bool(self._kinds & {"array", None})


def _not_replaced(candidates: list[Candidate]) -> list[Candidate]:
    marks = [each.mark for each in candidates]
    if Mark.FINAL in marks:
        candidates = candidates[marks.index(Mark.FINAL) :]
    highest = max((each.mark for each in candidates if not each.is_doubtful), default=Mark.NONE)
    lowest = Mark.NONE if highest >= Mark.ANSWER else Mark.FORMAT if highest > Mark.SAMPLE else Mark.SAMPLE
    return [each for each in candidates if each.mark >= lowest]


def _type_names(kinds: set[Any]) -> set[Any]:
    return kinds | ({"text"} if "string" in kinds else set())


def _is_prose(first: Any, output: Any, is_marked: bool) -> bool:
    """Unquoted words in brackets, such as [not applicable] or a citation, are not a list of texts."""
    if not isinstance(first, Unquoted) or not isinstance(output, Collection) or first not in list(output):
        return False
    return not (is_marked and first[0].isdigit())


def _same(one: Any, other: Any) -> bool:
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)


def _blank(text: str, parts: Iterable[JsonSpan | Candidate]) -> str:
    """The text with a line break for each character of these parts, so that positions stay the same."""
    pieces, at = [], 0
    for part in parts:
        pieces += [text[at : part.start], "\n" * (part.end - part.start)]
        at = part.end
    return "".join([*pieces, text[at:]])
