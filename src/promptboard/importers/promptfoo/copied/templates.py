"""Prompts that are filled in when the suite runs, since they need its code or the environment."""

from __future__ import annotations

from typing import Any

from promptboard.importers.promptfoo.support import Messages, call, messages_of, resolved


def filled_in(template: str, case: dict[str, Any], filters: dict[str, str], protocol: str) -> Messages:
    """``case`` holds ``vars``, and may hold ``transform``, ``computed``, ``prefix`` and ``suffix``."""
    variables, template = dict(case["vars"]), case.get("prefix", "") + template + case.get("suffix", "")
    if "transform" in case:
        changed = call(case["transform"], variables, {"prompt": {}})
        for name, value in changed.items():
            # promptfoo would make a test of each text in a list, or read the file.
            is_choice = isinstance(value, list) and value and isinstance(value[0], str)
            if value != variables.get(name) and (is_choice or str(value).startswith("file://")):
                raise NotImplementedError({name: value})
        variables |= changed
    for name, reference in case.get("computed", {}).items():
        result = call(reference, name, template, variables)
        if result.get("error") or not result.get("output"):
            raise RuntimeError({name: result})
        variables[name] = result["output"].strip() if ".py:" in reference else result["output"]
    variables = {name: e.removesuffix("\n") if isinstance(e, str) else e for name, e in variables.items()}
    return messages_of(call("promptfoo_nunjucks.cjs:", template, resolved(variables), filters), protocol)
