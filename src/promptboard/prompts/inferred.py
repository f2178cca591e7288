"""The parameters of a prompt file, which follow from the variables in its text."""

from __future__ import annotations

import keyword
from collections.abc import Iterable, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Annotated, Any

from pydantic import WithJsonSchema

from promptboard.core.i18n import tr
from promptboard.errors import ArgumentError, DefinitionError
from promptboard.prompts.contracts.history import History
from promptboard.prompts.contracts.inputs import Inputs
from promptboard.prompts.messages import ends_in_user_message
from promptboard.prompts.section import Section
from promptboard.prompts.template import compile_template


class _FileInputs(Inputs):
    """It also takes ``history=``, unless a variable has that name.

    It is not a parameter, because servers would then keep a session for every prompt file.
    """

    def __init__(self, owner: str, signature: Signature, hints: Mapping[str, Any]) -> None:
        super().__init__(owner, signature, hints)
        self.chat = "" if "history" in self.names else "history"

    def bind(self, args: Iterable[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        return super().bind(args, self._parameters_in(kwargs)) | self._history_in(kwargs)

    def validate(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return super().validate(self._parameters_in(given)) | self._history_in(given)

    def complete(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return super().complete(values) | self._history_in(values)

    def _parameters_in(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if name != self.chat}

    def _history_in(self, given: Mapping[str, Any]) -> dict[str, History]:
        if (history := given.get(self.chat)) is None:
            return {}
        if not isinstance(history, History):
            raise ArgumentError(
                tr(
                    "{owner}: history takes a pb.History. For dicts, use History.from_openai(messages).",
                    owner=self.owner,
                )
            )
        return {self.chat: history}


def inferred_inputs(
    name: str, sections: Sequence[Section], is_template: bool, defaults: Mapping[str, Any]
) -> Inputs:
    """A parameter for each variable, and ``input`` unless the file has the user's turn itself.

    Each takes any value. How the template uses a variable decides how a data set's cell is parsed for it.
    """
    kinds = _kinds_by_variable(name, sections) if is_template else {}
    # A file that has variables may take all that it needs through them.
    default = "" if kinds and "input" not in kinds else Parameter.empty
    parameters = []
    hints: dict[str, Any] = {}
    if "input" in kinds or not ends_in_user_message(sections):
        default = defaults.get("input", default)
        parameters.append(Parameter("input", Parameter.POSITIONAL_OR_KEYWORD, default=default))
        hints["input"] = str
    for variable in sorted(kinds.keys() - {"input"}):
        if keyword.iskeyword(variable):
            raise DefinitionError(
                tr(
                    '{name}: "{variable}" is a Python keyword. Rename that variable.',
                    name=name,
                    variable=variable,
                )
            )
        parameters.append(
            Parameter(variable, Parameter.KEYWORD_ONLY, default=defaults.get(variable, Parameter.empty))
        )
        used = kinds[variable]
        # What is both tested and printed, as in {% if note %}{{ note }}, is text.
        if "string" in used:
            used -= {"string", "boolean"}
        schema = {"anyOf": [*({"type": each} for each in sorted(used)), {}]}
        hints[variable] = Annotated[Any, WithJsonSchema(schema)]
    return _FileInputs(name, Signature(parameters), hints)


def file_defaults(inputs: Inputs) -> dict[str, Any]:
    """The defaults that the file gives its variables."""
    return {name: value for name, value in inputs.defaults.items() if (name, value) != ("input", "")}


def _kinds_by_variable(name: str, sections: Iterable[Section]) -> dict[str, set[str]]:
    kinds: dict[str, set[str]] = {}
    for section in sections:
        if isinstance(section.text, str) and not section.literal:
            template = compile_template(
                section.text, tr('{name}, section "{section}"', name=name, section=section.name)
            )
            for variable in template.variables:
                used = {kind for each, kind in template.kinds if each == variable}
                kinds.setdefault(variable, set()).update(used)
    return kinds
