"""Run ``check`` in a process of its own, which leaves nothing of the user's code behind in this one."""

from __future__ import annotations

import json
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.stored_messages import with_templates


@dataclass(frozen=True)
class CheckOutput:
    """``prompts`` is that of ``check --json``. ``failure`` says why there is none."""

    prompts: list[dict[str, Any]] = field(default_factory=list)
    failure: str = ""


def check_in_new_process(seconds: float | None = None) -> CheckOutput:
    command = [sys.executable, "-P", "-X", "utf8", "-m", "promptboard", "check", "--json", "--templates"]
    try:
        process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return CheckOutput(failure=tr("Loading the locked prompts took over {seconds} s.", seconds=seconds))
    try:
        result = json.loads(process.stdout)
        result = with_templates(result, result)
        return (
            CheckOutput(failure=result["error"]["message"])
            if "error" in result
            else CheckOutput(result["prompts"])
        )
    except (ValueError, LookupError, TypeError):
        last = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        failure = tr(
            "The check ended with code {code} and no result. {error}", code=process.returncode, error=last
        )
        return CheckOutput(failure=failure)
