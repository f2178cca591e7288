"""Write a prompt as a file, if that file sends exactly what promptfoo sends, for every case."""

from __future__ import annotations

import json
import keyword
import re
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from promptboard.core.text.template_tags import TEMPLATE_TAG
from promptboard.datasets.case import VARIANT_COLUMNS
from promptboard.datasets.loader import METADATA_COLUMNS, load_cases
from promptboard.datasets.readers import column_key
from promptboard.datasets.titles import readings
from promptboard.errors import PromptboardError
from promptboard.evals.metrics.builtin import BUILTIN
from promptboard.importers.promptfoo import nunjucks
from promptboard.importers.promptfoo.cases import Data, SourceCase
from promptboard.importers.promptfoo.findings import NotCarried
from promptboard.importers.promptfoo.prompts import SourcePrompt, chat_of
from promptboard.importers.promptfoo.support import Messages, js_string
from promptboard.importers.promptfoo.yaml_text import yaml_text
from promptboard.runtime.define import load
from promptboard.runtime.target import Target

_RESERVED = {
    *(*METADATA_COLUMNS, *VARIANT_COLUMNS, *(each.column.rstrip(".") for each in BUILTIN.values())),
    *("expected", "history", "checks", "variables", "template_input", "prompt_prefix", "prompt_suffix"),
}
_WORD = re.compile(r"""(?s)"[^"]*"|'[^']*'|(?<![\w.])\w+""")
_OWN_OPTIONS = ("temperature", "max_tokens")


@dataclass(frozen=True)
class PromptDraft:
    """``messages`` are templates, and ``inputs`` holds each case's cells for them."""

    suffix: str
    messages: Messages
    inputs: list[Data]

    def text(self, model: str = "", settings: Mapping[str, Any] | None = None) -> str:
        others = dict(settings or {})
        options: Data = {"model": model} if model else {}
        options |= {key: others.pop(key) for key in _OWN_OPTIONS if key in others}
        options |= {"settings": others} if others else {}
        if self.suffix == ".yaml":
            return yaml_text(options | {"messages": self.messages})
        body = "\n\n".join(f"{each['role']}:\n{each['content']}" for each in self.messages)
        return f"---\n{yaml_text(options)}---\n{body}\n" if options else f"{body}\n"


class VariableColumns:
    """The column and the cell for each variable, which all prompts share."""

    def __init__(self, prompts: Sequence[SourcePrompt], cases: Sequence[SourceCase]) -> None:
        texts = [each.template() for each in prompts]
        texts += {text for each in cases for text in each.affixes}
        used: set[str] = set()
        for text in texts:
            with suppress(NotCarried):
                used |= nunjucks.variables_in(text)
        self._printed = set(re.findall(r"\{\{-?\s*(\w+)\s*-?\}\}", json.dumps(texts, ensure_ascii=False)))
        self.names: dict[str, str] = {}
        for name in sorted(used):
            # Under its own name, it could be read as a metric's column, or as another variable's.
            column = f"var_{len(self.names)}" if any(e.role != "input" for e in readings(name)) else name
            taken = {*_RESERVED, *map(column_key, self.names.values())}
            while (
                column_key(column) in taken or keyword.iskeyword(column) or re.match(r"_|messages_\d", column)
            ):
                column = f"var_{column.lstrip('_')}"
            self.names[name] = column

    def cell(self, name: str, case: SourceCase) -> Any:
        value = case.variables.get(name)
        return js_string(value) if name in self._printed or value is None else value

    def renamed(self, template: str) -> str:
        def in_tag(tag: re.Match[str]) -> str:
            return _WORD.sub(lambda word: self.names.get(word[0], word[0]), tag[0])

        return TEMPLATE_TAG.sub(in_tag, re.sub(r"(?s)\{#.*?#\}", "", template))


def draft_of(
    prompt: SourcePrompt,
    protocol: str,
    cases: Sequence[SourceCase],
    sent: Sequence[Messages],
    columns: VariableColumns,
) -> PromptDraft | None:
    """``sent`` holds the messages that promptfoo sends for each case."""
    with suppress(NotCarried):
        for draft in _candidates(prompt, protocol, cases, columns):
            if _sends(draft, sent):
                return draft
    return None


def _candidates(
    prompt: SourcePrompt, protocol: str, cases: Sequence[SourceCase], columns: VariableColumns
) -> Iterator[PromptDraft]:
    affixes = {each.affixes for each in cases}
    is_shared = len(affixes) == 1
    template = prompt.template(
        *(min(affixes) if is_shared else ("{{ prompt_prefix }}", "{{ prompt_suffix }}"))
    )
    messages = chat_of(template, protocol)
    if any(each.keys() != {"role", "content"} or not isinstance(each["content"], str) for each in messages):
        return
    # A prompt file would send two turns of one role to Anthropic as one.
    if protocol == "anthropic" and any(one["role"] == other["role"] for one, other in pairwise(messages)):
        return
    names = sorted(nunjucks.variables_in(template) & columns.names.keys())
    inputs = [{columns.names[name]: columns.cell(name, case) for name in names} for case in cases]
    for cells, case in zip(inputs, cases, strict=True) if not is_shared else ():
        cells["prompt_prefix"], cells["prompt_suffix"] = nunjucks.render(list(case.affixes), case.variables)
    messages = [{"role": each["role"], "content": columns.renamed(each["content"])} for each in messages]
    yield PromptDraft(".md", messages, inputs)
    yield PromptDraft(".yaml", messages, inputs)


def _sends(draft: PromptDraft, sent: Sequence[Messages]) -> bool:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, f"prompt{draft.suffix}")
        try:
            path.write_text(draft.text(), encoding="utf-8")
            prompt = load(path)
            cases = load_cases(draft.inputs, Target(prompt), {}).cases
            requests = (prompt.render(**case.inputs).messages for case in cases)
            return all(
                [{"role": each.role, "content": each.content} for each in request] == wanted
                for request, wanted in zip(requests, sent, strict=True)
            )
        except (PromptboardError, UnicodeError):
            return False
