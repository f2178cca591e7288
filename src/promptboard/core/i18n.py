"""Sentences for users. They are English inside the program, and are translated where they are shown.

A template is a literal, whole sentence or label with ``{name}`` fields, so a translation can reorder it.
Parameters are names, numbers, lists, users' text and other messages, and never words of the sentence.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import accumulate
from string import Formatter
from typing import Any

from promptboard.core.language import ENGLISH, VARIABLE, current_language, unsupported_setting

# As in a .mo file, these stand between a context and its message, and between a singular and its plural.
_CONTEXT, _PLURAL = "\x04", "\0"
# In the place of a template: a separator and the texts that it joins, and a sentence without its full stop.
_JOINED, _CLAUSE = "(joined)", "(clause)"
_FULL_WIDTH_STOPS = tuple("。！？：；）")
_MAX_ADDED = 16
_FORMATTER = Formatter()
_showing: ContextVar[str | None] = ContextVar("showing", default=None)


class TranslatableText(str):
    """English text that remembers its ``template``, and the formatted ``values`` of the template's fields.

    ``+`` and the functions of this module keep that. An f-string and the methods of ``str`` give plain text.
    """

    __slots__ = ("template", "values")
    template: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return translate(self, _showing.get() or ENGLISH)

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __add__(self, other: str) -> str:
        return _added(self, other) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> str:
        return _added(other, self) if isinstance(other, str) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return translatable, (str.__str__(self), self.template, self.values)

    def __copy__(self) -> str:
        return self

    def __deepcopy__(self, memo: object) -> str:
        return self


def translatable(english: str, template: str, values: tuple[str, ...]) -> TranslatableText:
    text = TranslatableText(english)
    text.template, text.values = template, values
    return text


def tr(template: str, /, **parameters: object) -> str:
    """The English message. Only inside ``translating`` is it translated at once."""
    return _message(template, template, parameters)


def trn(singular: str, plural: str, count: int, /, **parameters: object) -> str:
    """The form that fits ``count``, which is a parameter too."""
    form = singular if count == 1 else plural
    return _message(f"{singular}{_PLURAL}{plural}", form, parameters | {"count": count})


def trc(context: str, template: str, /, **parameters: object) -> str:
    """For English that has several meanings. The ``context`` tells the translator which one this is."""
    return _message(f"{context}{_CONTEXT}{template}", template, parameters)


def marked(template: str) -> str:
    """A template in a table. Pass it to ``tr`` where it is used."""
    return template


@contextmanager
def translating(language: str | None = None) -> Iterator[None]:
    """For code that only shows things. In it, ``tr``, ``str`` and f-strings give the reader's language."""
    token = _showing.set(language or _showing.get() or current_language())
    try:
        yield
    finally:
        _showing.reset(token)


def shown_language() -> str:
    return _showing.get() or current_language()


def translate(text: str, language: str | None = None) -> str:
    """A message in the reader's language, as a plain ``str``. Any other text stays as it is."""
    if not isinstance(text, TranslatableText):
        return text
    if (language := language or shown_language()) == ENGLISH:
        return str.__str__(text)
    try:
        return _render(text.template, [translate(each, language) for each in text.values], language)
    except (LookupError, ValueError):  # Its values don't fit its template, as in a damaged store.
        return str.__str__(text)


def error_message(error: BaseException | str) -> str:
    """Like ``str(error)``, but one of our messages can still be translated."""
    if isinstance(error, str):
        return error
    text, given = str(error), error.args[0] if error.args else None
    return given if isinstance(given, TranslatableText) and given == text else text


def error_with_type(error: BaseException) -> str:
    return f"{type(error).__name__}: " + error_message(error)


def join_messages(separator: str, texts: Iterable[str]) -> str:
    """Like ``separator.join(texts)``, but each can still be translated."""
    parts = tuple(texts)
    if language := _showing.get():
        return _join(translate(separator), list(map(translate, parts)), language)
    if len(parts) < 2:
        return parts[0] if parts else ""
    english, values = separator.join(parts), (separator, *parts)
    return translatable(english, _JOINED, values) if TranslatableText in map(type, values) else english


def _added(first: str, second: str) -> str:
    """A text that keeps growing, such as a log, becomes plain, or it would hold each earlier one."""
    parts = [part for each in (first, second) for part in _parts_of(each, "") or [each]]
    return join_messages("", parts) if len(parts) <= _MAX_ADDED else "".join(parts)


def _parts_of(text: str, separator: str) -> Sequence[str]:
    """The texts that ``join_messages`` joined with this separator, or none if it didn't make this one."""
    if isinstance(text, TranslatableText) and text.template == _JOINED and text.values[0] == separator:
        return text.values[1:]
    return ()


def split_message(text: str, separator: str) -> list[str]:
    """Like ``text.split(separator)``, but what ``join_messages`` joined can still be translated."""
    if parts := _parts_of(text, separator):
        return [part for each in parts for part in split_message(each, separator)]
    return text.split(separator) if separator in text else [text]


def edit_message(text: str, edit: Callable[[str], str]) -> str:
    """Apply ``edit``, such as a cut or a mask, to the English and to each value that a translation shows."""
    if not isinstance(text, TranslatableText):
        return edit(text)
    values = tuple(edit_message(each, edit) for each in text.values)
    return translatable(edit(str.__str__(text)), text.template, values)


def cut_message(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    if not isinstance(text, TranslatableText):
        return text[:limit]
    values = [cut_message(each, limit) for each in text.values]
    if text.template == _JOINED:
        separator, *parts = values
        starts = accumulate((len(each) + len(separator) for each in parts), initial=0)
        values = [separator, *(each for each, start in zip(parts, starts, strict=False) if start < limit)]
    return translatable(text[:limit], text.template, tuple(values))


def as_clause(text: str | BaseException) -> str:
    """A message without its full stop, to go inside another."""
    text = error_message(text)
    if isinstance(text, TranslatableText):
        return translatable(text.rstrip("."), _CLAUSE, (text,))
    return text.rstrip(".")


def as_sentence(text: str | BaseException) -> str:
    """A message with a full stop added."""
    return tr("{text}.", text=text)


def in_quotes(text: str) -> str:
    return tr('"{text}"', text=text)


def with_label(label: object, text: str | BaseException) -> str:
    """A message after the name of what it is about."""
    return tr("{label}: {text}", label=label, text=text)


def comma_list(items: Iterable[str]) -> str:
    return join_messages(tr(", "), items)


def clause_list(clauses: Iterable[str]) -> str:
    """Chinese has one comma between names, and another between phrases."""
    return join_messages(trc("between clauses", ", "), clauses)


def semicolon_list(clauses: Iterable[str]) -> str:
    return join_messages(tr("; "), clauses)


def and_list(items: Iterable[str]) -> str:
    return join_messages(tr(" and "), items)


def paragraph(sentences: Iterable[str]) -> str:
    """Whole sentences, one after another. Empty ones are left out."""
    return join_messages(" ", filter(None, sentences))


def language_warning() -> str:
    """It is empty unless PROMPTBOARD_LANG names a language that has no messages."""
    if not (value := unsupported_setting()):
        return ""
    return tr(
        '{variable} is "{value}", which is not a supported language, so it is ignored. Set it to zh or en.',
        variable=VARIABLE,
        value=value[:40],
    )


def _message(template: str, english: str, parameters: Mapping[str, Any]) -> str:
    if language := _showing.get():
        form = english if language == ENGLISH else _look_up(template, language, parameters.get("count", 0))
        return form.format_map(parameters)
    if not parameters:
        return _constant(template, english)
    values = {field: _value(field, name, parameters) for field, name in _fields(template).items()}
    return translatable(_fill(english, values), template, tuple(values.values()))


@lru_cache(maxsize=4096)
def _constant(template: str, english: str) -> str:
    return translatable(english.format(), template, ())


def _value(field: str, name: str, parameters: Mapping[str, Any]) -> str:
    """Formatted now, so that a message holds no object, and nothing that its English doesn't show."""
    if name:
        value = parameters[name] if name in parameters else _FORMATTER.get_field(name, (), parameters)[0]
        if type(value) in (str, TranslatableText):
            return value  # type: ignore[no-any-return]
        if isinstance(value, BaseException):
            return error_message(value)
    return field.format_map(parameters)


def _render(template: str, values: list[str], language: str) -> str:
    if template == _JOINED:
        return _join(values[0], values[1:], language)
    if template == _CLAUSE:
        return values[0].rstrip(".。")
    form = _look_up(template, language, int(values[0]) if _PLURAL in template else 0)
    return _fill(form, dict(zip(_fields(template), values, strict=True)))


def _join(separator: str, parts: list[str], language: str) -> str:
    """A full-width stop holds its own space, but a part may be English, or end in a command."""
    if separator != " " or language == ENGLISH:
        return separator.join(parts)
    return "".join([*(e if e.endswith(_FULL_WIDTH_STOPS) else f"{e} " for e in parts[:-1]), *parts[-1:]])


def _look_up(template: str, language: str, count: int) -> str:
    from promptboard.core.catalog import load_catalog

    catalog = load_catalog(language)
    if _PLURAL in template:
        singular, _, plural = template.partition(_PLURAL)
        return catalog.ngettext(singular, plural, count)
    context, _, message = template.rpartition(_CONTEXT)
    return catalog.pgettext(context, message) if context else catalog.gettext(message)


def _fill(form: str, values: Mapping[str, str]) -> str:
    return "".join([values[text] if is_field else text for text, is_field, _ in _pieces(form)])


@lru_cache(maxsize=4096)
def _fields(template: str) -> dict[str, str]:
    """Each field as it is written, with its name if it has no format. A plural's count comes first."""
    fields = {"{count}": "count"} if _PLURAL in template else {}
    return fields | {text: name for text, is_field, name in _pieces(template) if is_field}


@lru_cache(maxsize=4096)
def _pieces(form: str) -> list[tuple[str, bool, str]]:
    """The text of each literal and field, whether it is a field, and the name of a field with no format."""
    pieces = []
    for literal, name, spec, conversion in _FORMATTER.parse(form):
        if literal:
            pieces.append((literal, False, ""))
        if name is not None:
            suffix = (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
            pieces.append((f"{{{name}{suffix}}}", True, "" if suffix else name))
    return pieces
