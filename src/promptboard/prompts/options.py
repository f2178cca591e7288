"""The options of ``prompt``, ``load`` and ``replace``."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, InstanceOf, JsonValue, SkipValidation, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from promptboard.core.credentials import credentials_in
from promptboard.core.i18n import tr
from promptboard.errors import DefinitionError, PromptboardWarning
from promptboard.guard import Guard
from promptboard.models.model import ModelChoice, chain_of
from promptboard.prompts.contracts.hints import format_errors
from promptboard.prompts.section import Lifetime, Section
from promptboard.prompts.tools.tool import Tool

MAX_STEPS = 20
# The SDKs' names for how a model is reached, and what pb.Model takes in their place.
MODEL_OPTIONS = {
    "api_key": "api_key=...",
    "client": "client=...",
    "http_client": "client=...",
    **dict.fromkeys(["headers", "extra_headers", "default_headers"], "headers={...}"),
    **dict.fromkeys(["base_url", "api_base", "extra_query", "default_query"], "base_url=..."),
}


class Options(TypedDict, total=False):
    model: Annotated[ModelChoice | None, SkipValidation]
    name: Annotated[str, Field(min_length=1)]
    version: Annotated[str | int | None, SkipValidation]
    temperature: Annotated[float, Field(ge=0)] | None
    max_tokens: Annotated[int, Field(gt=0)] | None
    settings: Mapping[str, JsonValue]
    sections: Sequence[InstanceOf[Section]]
    examples: Sequence[tuple[Mapping[str, Any], Any]]
    lifetimes: Mapping[str, Lifetime]
    template: bool
    layout: Literal["cache", "written"]
    check: Callable[..., Any] | None
    fallback: Callable[..., Any] | None
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None
    budget: Annotated[int, Field(ge=16)] | None
    priorities: Mapping[str, int]
    reasks: Annotated[int, Field(ge=0, le=10)]
    tools: Sequence[Annotated[Callable[..., Any] | Tool, SkipValidation]]
    max_steps: Annotated[int, Field(ge=1, le=1000)]
    key: Sequence[str]
    reflect: bool
    summarize: bool | Callable[[str], Any]
    guard: InstanceOf[Guard] | None


_validator = TypeAdapter(Options)


def validate_options(owner: str, options: Mapping[str, Any]) -> Options:
    """A validated copy, which later changes to the caller's lists and dicts don't affect."""
    for name in options.keys() - Options.__optional_keys__:
        close = difflib.get_close_matches(name, Options.__optional_keys__, 1, 0.75)
        if name in MODEL_OPTIONS or credentials_in({name: options[name]}):
            advice = _model_advice(name)
        elif close:
            advice = tr('Did you mean "{close}"?', close=close[0])
        else:
            advice = tr('A provider\'s own option goes in settings={{"{name}": ...}}.', name=name)
        raise DefinitionError(
            tr('{owner}: no option "{name}". {advice}', owner=owner, name=name, advice=advice)
        )
    try:
        result = _validator.validate_python(options)
    except ValidationError as error:
        raise DefinitionError(tr("{owner}: {errors}.", owner=owner, errors=format_errors(error))) from None
    for name in MODEL_OPTIONS.keys() & result.get("settings", {}).keys():
        message = tr(
            '{owner}: settings go in the body of a request, and so does "{name}". {advice}',
            owner=owner,
            name=name,
            advice=_model_advice(name),
        )
        warnings.warn(message, PromptboardWarning, stacklevel=4)
    if "model" in result:
        result["model"] = chain_of(result["model"]) or None
    return result


def _model_advice(name: str) -> str:
    option = MODEL_OPTIONS.get(name) or ("api_key=..." if name.lower().endswith("key") else "headers={...}")
    return tr("Credentials and addresses belong to the model: model=pb.Model(NAME, {option}).", option=option)


def settings_of(options: Options) -> dict[str, Any]:
    """What is sent to the provider in addition to the messages."""
    named = {name: options.get(name) for name in ("temperature", "max_tokens")}
    return {
        **options.get("settings", {}),
        **{name: value for name, value in named.items() if value is not None},
    }
