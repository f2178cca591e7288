"""What a page asks for, and what the server passes on to the worker."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from promptboard.lockfile.suite_spec import SuiteSpec

ActionName = Literal["open", "preview", "try", "estimate", "compare", "apply"]
SideName = Literal["original", "draft"]
ModelName = Annotated[str, Field(max_length=200)]


class SectionEdit(BaseModel, extra="forbid"):
    """``base`` is the text from which the edit began, so that a change on disk is noticed."""

    base: str
    text: str
    off: bool = False


class BrowserDraft(BaseModel, extra="forbid"):
    """``case`` is a case's hash, and ``inputs`` are typed over its own. An empty model is the usual one."""

    sections: dict[str, SectionEdit] = {}
    case: str = ""
    inputs: dict[str, str] = {}
    original_model: ModelName = ""
    model: ModelName = ""
    cases_file: str = ""
    # The version of the source that the page shows.
    version: str = ""
    sides: list[SideName] = ["original", "draft"]


class WorkOrder(BaseModel):
    """Only ``draft`` comes from the browser. ``tool_calls`` are a trace's: names, arguments and results."""

    action: ActionName
    name: str
    draft: BrowserDraft
    suite: SuiteSpec
    tested_model: str
    is_locked: bool
    store: str | None
    may_run: bool
    max_calls: int
    tool_calls: list[tuple[str, Any, str]] = []
