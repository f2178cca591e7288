"""Translate Dotprompt's Handlebars into messages with Jinja2 templates."""

from __future__ import annotations

import re

from promptboard.core.i18n import tr
from promptboard.core.messages import Message, Role
from promptboard.core.text.regexes import lazy
from promptboard.errors import DefinitionError
from promptboard.prompts.files.content import PromptFile
from promptboard.prompts.files.message_list import role_named

_TAG = lazy(r"\{\{(~?)(!--.*?--|\{[^{}]*+\}|.*?)(~?)\}\}", re.DOTALL)
_ROLE = lazy(r"""role\s+(["'])(\w+)\1""")
_OPENING = lazy(r"#\s*(if|unless|each)\s+(\S+)")
_PATH = lazy(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_LOOP_VALUES = {"@index": "loop.index0", "@first": "loop.first", "@last": "loop.last"}
# Helpers that take no argument, and words that Jinja2 would not read as variables.
_NOT_VARIABLES = ("history", "this", "loop", "range", "true", "false", "none", "null")


def translate(file: PromptFile, text: str) -> tuple[list[Message], set[str]]:
    """The messages, and the variables that a condition tests, which may therefore be missing."""
    translator, start = _Translator(file), 0
    for tag in _TAG.finditer(text):
        before, words = text[start : tag.start()], tag[2].strip()
        if before.endswith("\\"):
            raise translator.unsupported(f"\\{tag[0]}")
        line_start = text.rfind("\n", 0, tag.start()) + 1
        line_end = end if (end := text.find("\n", tag.end())) >= 0 else len(text)
        # A line that holds only a comment or a block's tag is not sent.
        is_alone = (words.startswith(("#", "/", "!")) or words == "else") and not (
            text[line_start : tag.start()].strip() or text[tag.end() : line_end].strip()
        )
        translator.add_text(before.rstrip() if tag[1] else before.rstrip(" \t") if is_alone else before)
        translator.add_tag(words, tag[0], is_alone and not (tag[1] or tag[3]))
        start = line_end + 1 if is_alone else tag.end()
        while tag[3] and text[start : start + 1].isspace():
            start += 1
    translator.add_text(text[start:])
    return translator.finish(), translator.tested


class _Translator:
    def __init__(self, file: PromptFile) -> None:
        self.file = file
        self.messages: list[Message] = []
        self.role: Role = "user"
        self.text = ""
        self.blocks: list[str] = []
        self.loops = 0
        self.tested: set[str] = set()

    def add_text(self, text: str) -> None:
        if "{{" in text:
            raise self.file.error(tr('a "{{{{" is never closed.'))
        # With a plus, Jinja2 keeps the line break after a tag.
        if text.startswith("\n") and self.text.endswith(" %}"):
            self.text = self.text.removesuffix("%}") + "+%}"
        self.text += text.replace("{%", '{{ "{%" }}')

    def add_tag(self, words: str, tag: str, has_own_line: bool) -> None:
        if words.startswith("!"):
            return
        if role := _ROLE.fullmatch(words):
            if self.blocks:
                raise self.file.error(tr("{tag} is inside a block, which is not supported.", tag=tag))
            self._end_message()
            self.role = role_named(self.file, "assistant" if role[2] == "model" else role[2])
        elif statement := self._statement(words, tag):
            line = self.text.rpartition("\n")[2]
            self.text += f"{{%{'+' if line.isspace() else ''} {statement} %}}"
            if has_own_line and not line:
                self.text += "\n"
        else:
            self.text += f"{{{{ {self._value(words.strip('{}').strip(), tag)} }}}}"

    def finish(self) -> list[Message]:
        if self.blocks:
            raise self.file.error(tr("a block #{name} is never closed.", name=self.blocks[-1]))
        self._end_message()
        if not self.messages:
            raise self.file.error(tr("it has no text to send."))
        return self.messages

    def unsupported(self, tag: str) -> DefinitionError:
        return self.file.error(
            tr(
                "{tag} is not supported. Of Handlebars, only variables, comments, role, if, unless and each "
                "are.",
                tag=tag,
            )
        )

    def _end_message(self) -> None:
        if self.text.strip():
            self.messages.append(Message(self.role, self.text))
            self.text = ""

    def _statement(self, words: str, tag: str) -> str:
        if opening := _OPENING.fullmatch(words):
            value = self._value(opening[2], tag)
            self.blocks.append(opening[1])
            if opening[1] == "each":
                self.loops += 1
                return f"for {self._item()} in {value}"
            if "." in value:
                value = f"{value} | default(false)"
            elif not self.loops:
                self.tested.add(value)
            return f"if {value}" if opening[1] == "if" else f"if not {value}"
        if words == "else" and self.blocks and self.blocks[-1] != "each":
            return "else"
        if self.blocks and words.startswith("/") and words[1:].strip() == self.blocks[-1]:
            if self.blocks.pop() != "each":
                return "endif"
            self.loops -= 1
            return "endfor"
        return ""

    def _item(self) -> str:
        return "this" if self.loops == 1 else f"this{self.loops}"

    def _value(self, path: str, tag: str) -> str:
        if self.loops and path in _LOOP_VALUES:
            return _LOOP_VALUES[path]
        first, _, rest = path.partition(".")
        if not _PATH.fullmatch(path) or path == "else" or rest.rpartition(".")[2] == "length":
            raise self.unsupported(tag)
        if self.loops and path != "history":
            # Inside a loop, a name is a field of the item.
            return ".".join(filter(None, [self._item(), rest if first == "this" else path]))
        if first in _NOT_VARIABLES:
            raise self.unsupported(tag)
        return path
