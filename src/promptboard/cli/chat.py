"""``promptboard run`` for a prompt that has a history."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from promptboard.cli import outputs
from promptboard.cli.shell import Shell
from promptboard.core.i18n import comma_list, marked, tr
from promptboard.core.jsondata import as_text
from promptboard.errors import ConfigError, PromptboardError, UsageError
from promptboard.prompts.contracts.history import History
from promptboard.reports.text import visible
from promptboard.reports.views.request import RequestPreview
from promptboard.runtime.prompt import Prompt, compiled_of
from promptboard.runtime.result import Result

_HELP = marked(
    "/prompt shows the request, /sections its sections. /off NAME and /on NAME switch one. /quit ends."
)


def message_parameter(prompt: Prompt[..., Any], given: Mapping[str, Any]) -> str | None:
    """The parameter that takes what is typed. None if the prompt has no history or lacks no argument."""
    inputs = compiled_of(prompt).inputs
    if not inputs.history:
        return None
    missing = [name for name in inputs.required if name not in given and name != inputs.history]
    parameter = next((name for name in missing if name not in inputs.context), None)
    if others := [name for name in missing if name != parameter]:
        raise UsageError(
            tr(
                '{prompt} also needs "{other}". Add {other}=VALUE to the command.',
                prompt=prompt.name,
                other=others[0],
            )
        )
    return parameter


class ChatSession:
    def __init__(
        self, prompt: Prompt[..., Any], given: Mapping[str, Any], parameter: str, shell: Shell
    ) -> None:
        self._original = self._prompt = prompt
        self._given = {compiled_of(prompt).inputs.history: History(), **given}
        self._spoken, self._shell = parameter, shell
        self._off: frozenset[str] = frozenset()

    def run(self) -> None:
        if sys.stdin.isatty():
            self._shell.note(tr(_HELP))
        with suppress(EOFError, KeyboardInterrupt):
            while (line := input("> " if sys.stdin.isatty() else "").strip()) not in ("/quit", "/exit"):
                try:
                    if re.match(r"/\w+( |$)", line):
                        self._run_command(*line.partition(" ")[::2])
                    elif line:
                        self._send(line)
                except ConfigError:
                    raise
                except PromptboardError as error:
                    self._shell.note(tr("Error: {message}", message=error))
                except KeyboardInterrupt:
                    self._shell.note("\n" + tr("Stopped. That turn is not in the history."))

    def _run_command(self, word: str, name: str) -> None:
        if word in ("/off", "/on") and name.strip():
            omitted = compiled_of(self._original.without(name.strip())).definition.omitted
            sections = omitted - compiled_of(self._original).definition.omitted
            self._off = self._off | sections if word == "/off" else self._off - sections
            self._prompt = self._original.without(*self._off)
        elif word in ("/prompt", "/sections"):
            prompt, only_sections = self._prompt, word == "/sections"
            request = prompt.preview(**self._given)
            outputs.show(self._shell, RequestPreview(prompt.name, prompt.fingerprint, request, only_sections))
        else:
            self._shell.note(tr(_HELP))
            return
        self._shell.note(
            tr("Off: {sections}", sections=comma_list(sorted(self._off))) if self._off else tr("Off: nothing")
        )

    def _send(self, line: str) -> None:
        out, open_line = self._shell.stdout, False
        arguments = {self._spoken: compiled_of(self._prompt).inputs.read(self._spoken, line)}
        with Prompt.stream(self._prompt, **self._given, **arguments) as events:
            for event in events:
                if event.type == "partial":
                    continue
                if event.type == "text":
                    print(visible(event.text), end="", file=out, flush=True)
                elif open_line:
                    print(file=out, flush=True)
                open_line = event.type == "text"
                if event.type == "tool_call":
                    self._shell.note(f"→ {event.name} {as_text(event.arguments)}"[:200])
                elif event.type == "tool_result":
                    self._shell.note(f"← {' '.join(event.text[:200].split())}")
                elif event.type == "restart":
                    self._shell.note(tr("That is not the answer: {reason}", reason=event.reason))
                elif isinstance(event, Result):
                    for note in event.notes:
                        self._shell.note(note)
