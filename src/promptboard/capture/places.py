"""Where in the user's code a request is sent from."""

from __future__ import annotations

import asyncio
import os
import sys
import sysconfig
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any, Literal, NamedTuple

MAX_FRAMES = 12
# Helpers are seldom nested deeper than this.
_MAX_HELPERS = 2
_OWN = str(Path(__file__).parent.parent)
_CAPTURE = str(Path(__file__).parent)


class CodeLine(NamedTuple):
    file: str
    function: str
    line: int


# The user's frames, the innermost first.
Place = tuple[CodeLine, ...]

# The place that started this thread or task, whose frames are not on its stack.
started_from: ContextVar[Place] = ContextVar("started_from", default=())


def current_place(prompt_text: str = "") -> Place:
    """A function that got ``prompt_text`` as an argument only passes the prompt on, and is left out."""
    frames: list[FrameType] = []
    frame: FrameType | None = sys._getframe(1)
    while frame and len(frames) < MAX_FRAMES and (kind := _kind_of(frame.f_code.co_filename)) != "start":
        if kind == "user":
            frames.append(frame)
        frame = frame.f_back
    outer = started_from.get()
    for _ in range(_MAX_HELPERS if prompt_text else 0):
        if frames and len(frames) + len(outer) > 1 and _was_given(frames[0], prompt_text):
            del frames[0]
    own = (CodeLine(each.f_code.co_filename, each.f_code.co_name, each.f_lineno) for each in frames)
    return (*own, *outer)[:MAX_FRAMES]


def function_of(place: Place) -> str:
    """The innermost function that has a name, or else nothing."""
    return next((each.function for each in place if each.function.isidentifier()), "")


def is_users_file(file: str) -> bool:
    return _kind_of(file) == "user"


@cache
def _kind_of(file: str) -> Literal["user", "library", "start"]:
    """At a ``start``, an event loop or an evaluation runs code on behalf of some other caller."""
    if file == asyncio.events.__file__ or (file.startswith(_OWN + os.sep) and not file.startswith(_CAPTURE)):
        return "start"
    installed = "site-packages" in file or "dist-packages" in file
    return (
        "library" if installed or file.startswith(("<", _CAPTURE, sysconfig.get_path("stdlib"))) else "user"
    )


def _was_given(frame: FrameType, text: str) -> bool:
    code, values = frame.f_code, frame.f_locals
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return any(_holds(values.get(name), text) for name in names)


def _holds(value: Any, text: str) -> bool:
    """It is the text, or a list of messages that starts with it."""
    if type(value) is list and value and type(value[0]) is dict:
        value = value[0].get("content")
    return type(value) is str and value == text
