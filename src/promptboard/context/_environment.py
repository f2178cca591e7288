"""When and where the model is working."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from promptboard.context._shared import DynamicFunction, parameters_of
from promptboard.core.i18n import tr
from promptboard.core.jsondata import as_text
from promptboard.errors import DefinitionError
from promptboard.prompts.layout import delimit
from promptboard.prompts.section import Language, Section, with_formatter
from promptboard.runtime.scope import current_scope, now

# The folder in every evaluation, so that a stored reply fits another checkout's request.
FIXED_FOLDER = "/project"

# The names of the days are listed here, as those of strftime depend on the locale.
_WORDS = {
    "en": {
        "now": "Now: {}",
        "folder": "Working folder: {}",
        "days": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    },
    "zh": {
        "now": "# 环境\n当前时间：{}",
        "folder": "工作目录：{}",
        "days": "星期一 星期二 星期三 星期四 星期五 星期六 星期日",
    },
}


def environment(
    state: Callable[..., Any] | None = None, *, folder: bool = False, timezone: str | None = None
) -> Section:
    """The date and time, the working folder if asked for, and what ``state`` returns.

    ``state`` takes some of the prompt's arguments by name. ``timezone`` is a name such as "Asia/Shanghai".
    """
    try:
        zone = ZoneInfo(timezone) if timezone else None
    except (KeyError, ValueError, OSError):
        raise DefinitionError(
            tr(
                'environment: no time zone "{timezone}". Use a name such as "Asia/Shanghai". '
                "On Windows, install tzdata.",
                timezone=timezone,
            )
        ) from None

    # The clock is read here, so that a stand-in replaces the state alone.
    # The source of this function is part of users' fingerprints: any change to it makes their locks stale.
    def present(value: Any, language: Language) -> str:
        words, time = _WORDS[language], now().astimezone(zone) if zone else now()
        day = words["days"].split()[time.weekday()]
        lines = [words["now"].format(f"{day} {time.isoformat(' ', 'minutes')}")]
        if folder:
            lines.append(words["folder"].format(FIXED_FOLDER if current_scope().harness else Path.cwd()))
        if isinstance(value, Mapping):
            value = "\n".join(f"{name}: {as_text(each)}" for name, each in value.items())
        return "\n".join(lines if value in (None, "") else [*lines, delimit({"state": value})])

    parameters = () if state is None else parameters_of(state, "environment")
    source = DynamicFunction("environment", state or dict, parameters, state, folder, timezone, _WORDS)
    return with_formatter(Section("environment", source, lifetime="turn", untrusted=True), present)
