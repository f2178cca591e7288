"""What a run was made from, apart from its prompt's text: enough to repeat it and to tell two runs apart."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from promptboard.core.credentials import MASK, is_credential_name, mask_secrets, masked, secrets_in
from promptboard.core.paths import project_root
from promptboard.evals.plan import Plan
from promptboard.evals.results import RunOrigin
from promptboard.prompts.contracts.signatures import routine_of
from promptboard.runtime.prompt import compiled_of, models_of

MAX_TEXT = 20_000
# As in password = "…", or "api_key": "…".
_NAMED_TEXT = re.compile(r"""\b(\w+)["']?\s*(?::\s*\w+\s*=|[:=])\s*["']([^"'\n]+)""")


def origin_of_run(plan: Plan, section_texts: Mapping[str, str]) -> RunOrigin:
    """``section_texts`` are what the sections' functions wrote for the first case."""
    spec, prompt = plan.find_spec(), plan.target.prompt
    own = [each.name for each in models_of(prompt)[:1]] if prompt else []
    secrets, root, path = secrets_in(), project_root(), plan.source and plan.source.path

    def storable(texts: Mapping[str, str]) -> dict[str, str]:
        return {
            name: masked(mask_secrets(_NAMED_TEXT.sub(_without_value, text), secrets))[:MAX_TEXT]
            for name, text in texts.items()
        }

    return RunOrigin(
        suite=spec and spec.rebase(Path.cwd(), root),
        cases_file=Path(os.path.relpath(path, root)).as_posix() if path else "",
        model=next((each.name for each in plan.models if each.name not in own), ""),
        unused_columns=list(plan.unused_columns),
        metrics=dict(plan.digests),
        sources=storable({name: text for name, each in _functions(plan).items() if (text := _source(each))}),
        section_texts=storable(section_texts),
    )


def _without_value(found: re.Match[str]) -> str:
    return found[0].removesuffix(found[2]) + MASK if is_credential_name(found[1]) else found[0]


def _functions(plan: Plan) -> dict[str, Any]:
    """By the name that a change to each has."""
    if not (prompt := plan.target.prompt):
        return {f"function {plan.target.name}": plan.target.function}
    definition = compiled_of(prompt).definition
    functions: dict[str, Any] = {e.name: e.text for e in definition.sections if not isinstance(e.text, str)}
    functions |= {f"tool {each.name}": each.tool.function for each in definition.tools.values()}
    return functions | {"check": definition.options.get("check")}


def _source(function: Any) -> str:
    with suppress(OSError, TypeError):
        return inspect.getsource(routine_of(function)).rstrip() if callable(function) else ""
    return ""
