"""Which models may judge. A model favours its own writing, so it doesn't judge itself or its family."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from promptboard.core.i18n import tr
from promptboard.errors import ConfigError
from promptboard.models.local.weights import BUILT_IN
from promptboard.models.model import Model, adapter_of
from promptboard.runtime.prompt import Prompt
from promptboard.runtime.scope import current_scope

# A distilled or tuned model is named after several, and belongs to each.
_FAMILIES = {
    "GPT": r"gpt|^o\d|codex",
    "Claude": "claude|sonnet|haiku|opus",
    "Gemini": "gemini|gemma",
    "Qwen": "qwen|qwq|qvq",
    "DeepSeek": "deepseek",
    "Llama": "llama",
    "Mistral": "mi[sx]tral|ministral|codestral|magistral|devstral",
    "GLM": "glm",
    "Kimi": "kimi|moonshot",
    "Grok": "grok",
    "Phi": r"\bphi",
    "Doubao": "doubao",
    "ERNIE": "ernie",
    "Granite": "granite",
    "SmolLM": "smollm|^local$",
}
_SMALL = {*BUILT_IN, *(f"local:{repo}" for repo in BUILT_IN.values())}


def families(name: str) -> set[str]:
    """A name that the table lacks is a family of its own, whatever its size or version."""
    own = name.split(":", 1)[-1].rpartition("/")[2].casefold()
    known = {family for family, pattern in _FAMILIES.items() if re.search(pattern, own)}
    return known or {re.split(r"[-_:.]?v?\d", own)[0] or own}


def for_judge(prompt: Prompt[..., Any]) -> Prompt[..., Any]:
    """A built-in Granite judge that samples gives another verdict on each run.

    Other judges get no setting: many refuse a temperature, and locks and stored replies were made with none.
    """
    name = current_scope().chain(())[0].name
    return _without_sampling(prompt) if name in _SMALL and "Granite" in families(name) else prompt


@cache
def _without_sampling(prompt: Prompt[..., Any]) -> Prompt[..., Any]:
    return prompt.replace(temperature=0)


def judge_warnings(judges: Sequence[Model]) -> list[str]:
    return [
        tr(
            "The judge {model} is too small to trust: the built-in models often pass bad answers. "
            "Measure it with promptboard calibrate, or name a larger one with --judge.",
            model=judge.name,
        )
        for judge in judges
        if judge.name in _SMALL
    ]


def check_judge_family(judges: Sequence[Model], tested: Iterable[str]) -> None:
    for judge in judges:
        for name in tested:
            # A scripted model favours nothing.
            if adapter_of(judge).endpoint and (shared := families(judge.name) & families(name)):
                problem = (
                    tr("The judge {name} is the model under test, and would favour its answers.", name=name)
                    if judge.name == name
                    else tr(
                        "The judge {judge} is of the same family ({shared}) as {name}, and would favour its "
                        "answers.",
                        judge=judge.name,
                        shared=min(shared),
                        name=name,
                    )
                )
                raise ConfigError(
                    tr(
                        "{problem} Name another with --judge, or allow it with --self-judge "
                        "(self_judge=True).",
                        problem=problem,
                    )
                )
