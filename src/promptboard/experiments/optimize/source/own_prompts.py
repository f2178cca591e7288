"""The edits for one of our own prompts: to its docstring or file, and to its decorator."""

from __future__ import annotations

import ast
import json
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError
from promptboard.experiments.optimize.drafts import EditedPrompt
from promptboard.experiments.optimize.editable import SHARED, EditablePrompt, own_messages
from promptboard.experiments.optimize.source.decorator import (
    decorator_of,
    function_at,
    option_of,
    with_examples,
)
from promptboard.experiments.optimize.source.files import Patches, SourceFiles, add_patches
from promptboard.experiments.optimize.source.literals import PythonSource
from promptboard.experiments.optimize.source.passages import Replacement, replaced
from promptboard.experiments.optimize.source.patch import NotWritten, PassageLines, patch
from promptboard.prompts.docstring import clean_docstring
from promptboard.prompts.files.reader import read_prompt_file, sections_of
from promptboard.prompts.section import gap_of, message_of

_MODEL_LINE = re.compile(r"""(?m)^model:[ \t]*+["']?([^\s"']+)""")


class OwnPromptSource:
    def __init__(self, prompt: EditablePrompt, files: SourceFiles) -> None:
        assert prompt.definition
        self._prompt, self._files = prompt, files
        self._definition, self._at = prompt.definition, prompt.definition.written_at

    def patches(self, draft: EditedPrompt) -> Patches:
        """The new text was read back from them, and is exactly the draft's."""
        draft, start, patches = self._prompt.finished(draft), self._prompt.start, Patches()
        if shared := [e.name for e in draft.sections if e.message == SHARED and e != start.section(e.name)]:
            raise NotWritten(
                tr('"{name}" comes from sections=, so other prompts may share it.', name=shared[0])
            )
        path = self._at.file or self._at.module
        assert path
        old, new = own_messages(start), own_messages(draft)
        if self._read(path, []) != old:
            raise NotWritten(
                tr(
                    "{path} doesn't hold the text that was tested. It was edited, or the target is an "
                    "edited copy.",
                    path=path.name,
                )
            )
        for message in (each for each in old if old[each] != new[each]):
            add_patches(patches, patch(self._passages(path), old[message], new[message]))
        if self._read(path, patches.get(path, [])) != new:
            raise NotWritten(
                tr("the new text can't be spelled in {path} so that it reads back the same.", path=path.name)
            )
        if draft.examples != start.examples:
            assert self._at.module
            patches.setdefault(self._at.module, []).extend(self._examples(draft))
        return patches

    def model_patches(self, name: str) -> Patches:
        """Nothing, unless the source names its model by one string."""
        if self._at.module:
            source, decorator = self._decorator()
            if isinstance(value := decorator and option_of(decorator, "model"), ast.Constant):
                return {
                    self._at.module: [Replacement(*source.span(value), json.dumps(name, ensure_ascii=False))]
                }
        elif (path := self._at.file) and not read_prompt_file(path, self._at.encoding).format:
            front = self._files.text(path).lstrip("\ufeff").startswith("---")
            if front and len(lines := list(_MODEL_LINE.finditer(self._files.text(path)))) == 1:
                return {path: [Replacement(*lines[0].span(1), name)]}
        return {}

    def _decorator(self) -> tuple[PythonSource, ast.expr | None]:
        assert self._at.module
        source = PythonSource(self._files.text(self._at.module))
        function = function_at(source, self._at.line)
        return source, decorator_of(source, function) if function else None

    def _examples(self, draft: EditedPrompt) -> list[Replacement]:
        source, decorator = self._decorator()
        own = self._definition.options.get("examples")
        is_decorators = own is self._at.examples or not (own or self._at.examples)
        old = None if own is None else self._prompt.start.examples
        if is_decorators and decorator and (found := with_examples(source, decorator, old, draft.examples)):
            with suppress(SyntaxError):
                PythonSource(replaced(source.text, found))
                return found
        raise NotWritten(tr("examples= can't be edited in the way that its decorator is written."))

    def _passages(self, path: Path) -> list[PassageLines]:
        if self._at.file:
            return list(self._files.passages(path))
        source = PythonSource(self._files.text(path))
        function = function_at(source, self._at.line)
        docstring = source.docstring(function) if function else None
        return [PassageLines(path, docstring)] if docstring else []

    def _read(self, path: Path, replacements: list[Replacement]) -> Mapping[str, str] | None:
        """The messages that the source gives with these replacements."""
        with suppress(SyntaxError, ValueError, DefinitionError):
            if not self._at.file:
                function = function_at(
                    PythonSource(replaced(self._files.text(path), replacements)), self._at.line
                )
                text = ast.get_docstring(function, clean=False) if function else None
                return {"": clean_docstring(text or "").strip()}
            with tempfile.TemporaryDirectory() as folder:
                (copy := Path(folder, path.name)).write_bytes(self._files.edited(path, replacements))
                messages: dict[str, str] = {}
                for each in sections_of(read_prompt_file(copy, self._at.encoding)):
                    messages[message_of(each)] = (
                        messages.get(message_of(each), "") + f"{each.text}{gap_of(each)}"
                    )
                return messages
        return None
