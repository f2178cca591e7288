"""One target for each prompt on each provider: a prompt file where that is enough, and else a function."""

from __future__ import annotations

import keyword
import pprint
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.text.listing import listed
from promptboard.importers.promptfoo import nunjucks
from promptboard.importers.promptfoo.assertions import as_cell
from promptboard.importers.promptfoo.cases import Data, SourceCase
from promptboard.importers.promptfoo.code import SUPPORT, CodeFiles
from promptboard.importers.promptfoo.findings import ImportLog
from promptboard.importers.promptfoo.keys import key_reader
from promptboard.importers.promptfoo.late import COLUMN as LATE_COLUMN
from promptboard.importers.promptfoo.late import LatePrompts
from promptboard.importers.promptfoo.prompt_files import PromptDraft, VariableColumns, draft_of
from promptboard.importers.promptfoo.prompts import SourcePrompt, chat_of, is_broken_json
from promptboard.importers.promptfoo.providers import SourceProvider, with_config
from promptboard.importers.promptfoo.support import Messages
from promptboard.models.providers.registry import PROVIDERS

_MODULE = "targets.py"
_IMPORTS = {
    "os.": "import os",
    "sys.": "import sys",
    "Path(": "from pathlib import Path",
    "pb.": "import promptboard as pb",
    "support.": f"import {SUPPORT} as support",
    "sdks.": "import promptfoo_sdks as sdks",
    "templates.": "import promptfoo_templates as templates",
}
_TAKEN_NAMES = {"os", "sys", "print", "pb", "support", "sdks", "templates", "list", "dict", "getattr"}


@dataclass(frozen=True)
class _Pair:
    """With no ``connection``, none of the suite's providers could be carried over."""

    number: int
    prompt: SourcePrompt
    connection: SourceProvider | None
    sent: list[Messages]
    draft: PromptDraft | None
    transform: str = ""
    is_late: bool = False


@dataclass
class TargetWriter:
    """``write`` fills in the other fields. ``inputs`` holds each case's cells for the targets."""

    cases: Sequence[SourceCase]
    late: LatePrompts
    code: CodeFiles
    log: ImportLog
    files: dict[str, str] = field(default_factory=dict)
    targets: list[str] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    inputs: list[Data] = field(default_factory=list)
    connections: list[SourceProvider] = field(default_factory=list)
    # What happens to every target's output before it is checked.
    transforms: list[str] = field(default_factory=list)
    _definitions: list[str] = field(default_factory=list)
    _names: set[str] = field(default_factory=lambda: set(_TAKEN_NAMES))

    def write(self, prompts: Sequence[SourcePrompt], connections: Sequence[SourceProvider]) -> None:
        self.inputs = [{} for _ in self.cases]
        columns, pairs = VariableColumns(prompts, self.cases), list[_Pair]()
        for number, prompt in enumerate(prompts, 1):
            with self.log.at(prompt.place):
                pairs += self._pairs(number, prompt, connections, columns)
        for each in connections:
            if prompts and not any(each.allows(prompt.label) for prompt in prompts):
                self.log.leave_out(each.id, tr('Its "prompts" names none that was imported.'))
        self.connections = [each.connection for each in pairs if each.connection]
        if self.connections and all(each.parses_json for each in self.connections):
            self.transforms.append("json")
        if len({each.transform for each in pairs}) == 1 and pairs[0].transform:
            self.transforms.append(pairs[0].transform)
        if not self._write_shared_files(pairs):
            for pair in pairs:
                self._write_pair(pair)
        if self._definitions:
            body = "\n\n".join(self._definitions)
            imports = [
                line
                for use, line in _IMPORTS.items()
                if re.search(rf"(?:[=(]|if not)\s*{re.escape(use)}", body)
            ]
            self.files[_MODULE] = "\n".join([*imports, "", "", body])
        self._note_variables(columns, bool(pairs))

    def _note_variables(self, columns: VariableColumns, has_targets: bool) -> None:
        if LATE_COLUMN in self.inputs[0]:
            return
        for name, column in columns.names.items():
            if column != name and column in self.inputs[0]:
                self.log.note(tr('The variable "{name}" is named "{column}" here.', name=name, column=column))
            if not any(name in each.variables for each in self.cases):
                self.log.note(tr('No test sets "{name}", so it is empty, as in promptfoo.', name=name))
        unused = {name for each in self.cases for name in each.variables} - columns.names.keys()
        if unused and has_targets and "variables" not in self.inputs[0]:
            note = tr(
                "No prompt names {names}, so the value is written only where a check or a variable uses it.",
                names=listed(sorted(unused)),
            )
            self.log.note(note)

    def _pairs(
        self,
        number: int,
        prompt: SourcePrompt,
        connections: Sequence[SourceProvider],
        columns: VariableColumns,
    ) -> list[_Pair]:
        forms: dict[str, tuple[list[Messages], PromptDraft | None]] = {}
        pairs, is_late = [], self.late.include(prompt)
        if is_late:
            self._fill(LATE_COLUMN, self.late.cells)
        allowed: list[SourceProvider | None] = [each for each in connections if each.allows(prompt.label)]
        if connections and not allowed:
            self.log.leave_out(prompt.place, tr("No provider that was imported uses it."))
        for connection in allowed if connections else [None]:
            protocol = connection.protocol if connection else "openai"
            if protocol not in forms:
                forms[protocol] = (
                    ([], None) if prompt.function or is_late else self._form(prompt, protocol, columns)
                )
            if not connection:
                pairs += [_Pair(number, prompt, None, *forms[protocol])] if forms[protocol][1] else []
                continue
            with self.log.at(connection.id):
                # A prompt function's config may hold its own parameters too.
                known = connection.service.settings
                config = {key: e for key, e in prompt.config.items() if key in known or not prompt.function}
                own = with_config(connection, config, self.code.source, self.log, prompt.place)
                transform = self.code.transform(own.transform) if own.transform else ""
                pairs.append(_Pair(number, prompt, own, *forms[protocol], transform, is_late))
        return pairs

    def _form(
        self, prompt: SourcePrompt, protocol: str, columns: VariableColumns
    ) -> tuple[list[Messages], PromptDraft | None]:
        filled = [nunjucks.render(prompt.template(*each.affixes), each.variables) for each in self.cases]
        if protocol == "openai" and any(map(is_broken_json, filled)):
            self.log.note(
                tr(
                    "{place} is in brackets or braces, but is not JSON. It is sent as text, where "
                    "promptfoo's chat providers report an error.",
                    place=prompt.place,
                )
            )
        sent = [chat_of(each, protocol) for each in filled]
        return sent, None if protocol == "text" else draft_of(prompt, protocol, self.cases, sent, columns)

    def _fits_a_file(self, pair: _Pair) -> bool:
        if not pair.connection or not pair.draft:
            return bool(pair.draft)
        # A prompt runs the tools that its model calls, while promptfoo checks the calls themselves.
        has_tools = {"tools", "functions"} & pair.connection.settings.keys()
        own = {"json" if pair.connection.parses_json else "", pair.transform} - {"", *self.transforms}
        return not has_tools and not own and not pair.connection.service.sdk

    def _write_shared_files(self, pairs: Sequence[_Pair]) -> bool:
        """One file for each prompt, if the models differ in nothing but their names."""
        texts: dict[int, set[str]] = {}
        models: dict[int, tuple[str, ...]] = {}
        for pair in pairs:
            own = pair.connection
            if not pair.draft or not self._fits_a_file(pair) or (own and own.url):
                return False
            texts.setdefault(pair.number, set()).add(pair.draft.text(settings=own.settings if own else None))
            models[pair.number] = (*models.get(pair.number, ()), *([own.model] if own else []))
        if any(len(each) > 1 for each in texts.values()) or len(set(models.values())) != 1:
            return False
        self.models = list(dict.fromkeys(min(models.values())))
        for pair in {each.number: each for each in pairs}.values():
            self.targets.append(self._add_file(pair, self._name(pair.prompt.stem), min(texts[pair.number])))
        return True

    def _write_pair(self, pair: _Pair) -> None:
        own = pair.connection
        assert own
        name = self._name(f"{pair.prompt.stem[:40]} {own.label or own.name}")
        if not pair.draft or not self._fits_a_file(pair):
            self._definitions.append(self._function(name, pair, own))
        elif own.url:
            path = self._add_file(pair, name, pair.draft.text(settings=own.settings))
            key = f"_key_in({own.key!r})"
            if key_reader() not in self._definitions:
                self._definitions.insert(0, key_reader())
            self._definitions.append(
                f"{name} = pb.load(\n    Path(__file__).parent / {path!r},\n"
                f"    model=pb.Model({own.model!r}, base_url={own.url!r}, api_key={key}),\n)\n"
            )
            self.log.note(tr("{model} reads its key from {variable}.", model=own.id, variable=own.key))
        else:
            self.targets.append(self._add_file(pair, name, pair.draft.text(own.model, own.settings)))
            return
        self.targets.append(f"{_MODULE}:{name}")

    def _add_file(self, pair: _Pair, name: str, text: str) -> str:
        assert pair.draft
        self.files[path := f"prompts/{name}{pair.draft.suffix}"] = text
        for row, cells in zip(self.inputs, pair.draft.inputs, strict=True):
            row |= cells
        return path

    def _function(self, name: str, pair: _Pair, own: SourceProvider) -> str:
        self.code.needs_support = True
        if pair.prompt.function:
            path, function = pair.prompt.function
            context = {
                "provider": {"id": _runtime_id(own), "label": own.label},
                "config": dict(pair.prompt.config),
            }
            parameters, reference = ["variables: dict"], f"{self.code.path_to(path)}:{function}"
            lines = [
                f"context = {{'vars': variables, **{context!r}}}",
                f"messages = support.written_by({reference!r}, context, {own.protocol!r})",
            ]
        elif pair.is_late:
            parameters = [f"{LATE_COLUMN}: dict"]
            lines = [f"messages = {self.late.expression(pair.prompt, own.protocol)}"]
        else:
            column = f"messages_{pair.number}" + ("" if own.protocol == "openai" else f"_{own.protocol}")
            self._fill(column, pair.sent)
            parameters, lines = [f"{column}: list"], [f"messages = {column}"]
            self.log.note(
                tr(
                    "For {model}, {place} is a function, and its messages are filled in for each case, "
                    "under {column}.",
                    model=own.id,
                    place=pair.prompt.place,
                    column=column,
                )
            )
        lines += self._request(own)
        if pair.transform and pair.transform not in self.transforms:
            reference = pair.transform if ":" in pair.transform else f"{pair.transform}:"
            parameters = list(dict.fromkeys([*parameters, "variables: dict"]))
            lines.append(f"output = support.call({reference!r}, output, {{'vars': variables}})")
        if "variables: dict" in parameters:
            self._fill("variables", [as_cell(each.variables) for each in self.cases])
        body = "".join(f"    {line}\n" for line in [*lines, "return output"])
        return f"def {name}({', '.join(parameters)}):\n{body}"

    def _request(self, own: SourceProvider) -> list[str]:
        known = PROVIDERS.get(own.service.prefix)
        url = (
            repr(own.url)
            if own.url or not known
            else f"os.environ.get({known.url_variable!r}, {known.url!r})"
        )
        key = own.key or (known.key_variable if known and known.needs_key else "")
        settings = dict(own.settings)
        if known and not own.url and "max_tokens" in settings:
            settings[known.limit] = settings.pop("max_tokens")
        written = pprint.pformat(settings, width=100, sort_dicts=False).replace("\n", "\n" + " " * 17)
        function, address = f"support.ask_{own.protocol}", [f"url={url}", f"key={key!r}"]
        if own.service.sdk:
            self.code.copy("sdks.py")
            function, address = f"sdks.{own.service.sdk}", []
            self.log.note(
                tr(
                    "Install {package} and set its credentials. promptboard sees only the output of its "
                    "calls, so it can't store, count or price them, or tell that a reply was cut off.",
                    package=own.service.package,
                )
            )
        arguments = ["messages", f"model={own.name!r}", *address, f"settings={written}"]
        return [f"output = {function}(", *(f"    {each}," for each in arguments), ")"]

    def _fill(self, column: str, cells: Sequence[Any]) -> None:
        for row, cell in zip(self.inputs, cells, strict=True):
            row[column] = cell

    def _name(self, words: str) -> str:
        """A name for a file or a function that no other has."""
        stem = re.sub(r"[^a-z0-9\u4e00-\u9fff]+", "_", words.casefold())[:80].strip("_")
        stem = stem if stem.isidentifier() and not keyword.iskeyword(stem) else f"prompt_{stem}".rstrip("_")
        name, number = stem, 1
        while name in self._names:
            number += 1
            name = f"{stem}_{number}"
        self._names.add(name)
        return name


def _runtime_id(connection: SourceProvider) -> str:
    """The id that promptfoo gives a prompt function."""
    return connection.id if connection.has_own_id else re.sub("^(openai):chat:", r"\1:", connection.id)
