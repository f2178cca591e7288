"""The prompt object."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, Generic, ParamSpec, Self, TypeVar, Unpack

from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import tr
from promptboard.models.model import Model, adapter_of, chain_of
from promptboard.prompts.callbacks import identity_of
from promptboard.prompts.compiled import CompiledPrompt
from promptboard.prompts.definition import Definition, warn_of_single_braces
from promptboard.prompts.edit import edit_sections
from promptboard.prompts.options import Options, validate_options
from promptboard.runtime.budget import fit_to_budget
from promptboard.runtime.draft import adapt_to_model, fill_function_sections, make_draft
from promptboard.runtime.rendered import Rendered, render
from promptboard.runtime.result import Result
from promptboard.runtime.scope import current_scope
from promptboard.runtime.stream import AsyncStream, Stream

P = ParamSpec("P")
R = TypeVar("R")
AnyPrompt = TypeVar("AnyPrompt", bound="Prompt[..., Any]")


def _call(*arguments: Any, **named: Any) -> Coroutine[Any, Any, Result[Any]]:
    return _imported_call()(*arguments, **named)


@cache
def _imported_call() -> Callable[..., Coroutine[Any, Any, Result[Any]]]:
    """`promptboard check` loads prompts and never calls one."""
    from promptboard.runtime.call import call

    return call


class Prompt(Generic[P, R]):
    """A typed function that a model computes. ``prompt`` and ``load`` make one; it never changes."""

    _compiled: CompiledPrompt
    _models: tuple[Model, ...]
    # Where it was defined: a prompt file, or the Python file and the name of its function.
    _origin: tuple[str, str]
    __name__: str

    def __init__(self, definition: Definition, origin: tuple[str, str], module: str = "") -> None:
        super().__setattr__("_compiled", CompiledPrompt(definition))
        super().__setattr__("_models", chain_of(definition.options.get("model")))
        super().__setattr__("_origin", origin)
        self.__name__ = self.__qualname__ = origin[1] or definition.name
        self.__module__ = module
        texts = (each.text for each in definition.own if isinstance(each.text, str))
        self.__doc__ = definition.description or "\n\n".join(texts)
        self.__signature__ = definition.inputs.signature

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """The validated output."""
        return run_sync(start_call(self, args, kwargs)).output

    def run(self, /, *args: P.args, **kwargs: P.kwargs) -> Result[R]:
        """The output with its messages, usage, cost and latency."""
        return run_sync(start_call(self, args, kwargs))

    def stream(self, /, *args: P.args, **kwargs: P.kwargs) -> Stream[R]:
        """Events as the reply is written, and last the ``Result``."""
        return Stream(partial(_call, self._compiled, self._models, self._compiled.inputs.bind(args, kwargs)))

    def render(self, /, *args: P.args, **kwargs: P.kwargs) -> Rendered:
        """The request that these arguments make, without a call to the model."""
        return self._render(self._compiled.inputs.bind(args, kwargs))

    def preview(self, /, **arguments: Any) -> Rendered:
        """Like ``render``, but a missing argument is shown by its name."""
        inputs = self._compiled.inputs
        return self._render(inputs.defaults | inputs.validate(arguments))

    def replace(self, **options: Unpack[Options]) -> Self:
        """A copy with these options instead of its own."""
        definition = self._compiled.definition
        merged = definition.options | validate_options(self.name, options)
        return with_definition(self, replace(definition, options=merged))

    def without(self, *names: str) -> Self:
        """A copy without these sections, or subheadings such as ``refunds/limits``."""
        definition = self._compiled.definition
        addresses = {definition.address(name, definition.sections, self.sections) for name in names}
        return with_definition(self, replace(definition, omitted=definition.omitted | addresses))

    def edit(self, texts: Mapping[str, str], /) -> Self:
        """A copy with new text in these sections or subheadings, as in ``{"rules": "Be brief."}``.

        A section keeps its place and options. It keeps its heading too, unless the new text starts with one.
        """
        old = self._compiled.definition
        new = edit_sections(old, texts, self.sections)
        edited = with_definition(self, new)
        warn_of_single_braces(new, known=old.single_brace_names)
        return edited

    @property
    def name(self) -> str:
        return self._compiled.name

    @property
    def version(self) -> str | None:
        return self._compiled.version

    @property
    def sections(self) -> tuple[str, ...]:
        """The names of its sections, generated ones too."""
        return self._compiled.section_names

    @property
    def fingerprint(self) -> str:
        """Changes with its sections, examples, types, functions and settings; not with its name or model."""
        return self._compiled.fingerprint

    def __repr__(self) -> str:
        return f"<prompt {self.name}({', '.join(self._compiled.inputs.names)})>"

    def __setattr__(self, name: str, value: object) -> None:
        # Decorators such as functools.wraps and staticmethod copy these onto what they wrap.
        if not name.startswith("__"):
            raise AttributeError(
                tr("A prompt never changes. Make another with {name}.replace(...).", name=self.name)
            )
        super().__setattr__(name, value)

    def __reduce__(self) -> str:
        return self.__name__

    def _render(self, arguments: dict[str, Any]) -> Rendered:
        models = current_scope().chain(self._models, required=False)
        compiled = self._compiled
        input_filter = compiled.input_filter()
        draft = make_draft(compiled, filtered := input_filter.arguments(compiled.inputs, arguments))
        if compiled.has_functions:
            draft = run_sync(fill_function_sections(compiled, draft, filtered, input_filter))
        draft = adapt_to_model(compiled, draft, models[0].name if models else "")
        draft = fit_to_budget(compiled, draft)
        return render(compiled, draft, adapter_of(models[0]).token_counter() if models else None)


class AsyncPrompt(Prompt[P, R]):
    """A prompt made from an ``async def``."""

    async def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:  # type: ignore[override]
        return (await start_call(self, args, kwargs)).output

    async def run(self, /, *args: P.args, **kwargs: P.kwargs) -> Result[R]:  # type: ignore[override]
        return await start_call(self, args, kwargs)

    def stream(self, /, *args: P.args, **kwargs: P.kwargs) -> AsyncStream[R]:  # type: ignore[override]
        return AsyncStream(
            partial(_call, self._compiled, self._models, self._compiled.inputs.bind(args, kwargs))
        )


@identity_of.register(Prompt)
def _identity_of_prompt(prompt: Prompt[..., Any], _seen: tuple[Any, ...] = ()) -> str:
    """A function that calls a prompt depends on that prompt's models too."""
    return " ".join([prompt.fingerprint, *(model.name for model in prompt._models)])


def start_call(
    prompt: Prompt[..., R], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Coroutine[Any, Any, Result[R]]:
    """The call as a coroutine, for a blocking prompt and an async one alike."""
    return _call(prompt._compiled, prompt._models, prompt._compiled.inputs.bind(args, kwargs))


def with_definition(prompt: AnyPrompt, definition: Definition) -> AnyPrompt:
    """A prompt of the same class and origin, made from another definition."""
    return type(prompt)(definition, prompt._origin, prompt.__module__)


def compiled_of(prompt: Prompt[..., Any]) -> CompiledPrompt:
    return prompt._compiled


def models_of(prompt: Prompt[..., Any]) -> tuple[Model, ...]:
    """The models that its ``model=`` names."""
    return prompt._models


def origin_of(prompt: Prompt[..., Any]) -> tuple[str, str]:
    """Its prompt file and "", or its Python file and the name of its function."""
    return prompt._origin
