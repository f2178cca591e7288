"""What changed in a prompt or a suite, in words."""

from __future__ import annotations

from datetime import date

from promptboard.core.i18n import marked, tr
from promptboard.prompts.revisions import Revision, revision_of
from promptboard.prompts.spec import Change

# By what changed and how.
_SINCE_THE_LOCK = {
    ("section", "edited"): marked("section `{name}` changed since it passed on {date}"),
    ("section", "added"): marked("section `{name}` was added since it passed on {date}"),
    ("section", "removed"): marked("section `{name}` was removed since it passed on {date}"),
    ("section", "moved"): marked("section `{name}` was moved since it passed on {date}"),
    ("setting", "changed"): marked("setting `{name}` changed since it passed on {date}"),
    ("parameters", "changed"): marked("the parameters changed since it passed on {date}"),
    ("return type", "changed"): marked("the return type changed since it passed on {date}"),
    ("tool", "changed"): marked("the tool {name} changed since it passed on {date}"),
    ("function", "changed"): marked("the function {name} changed since it passed on {date}"),
    ("option", "changed"): marked("the {name} changed since it passed on {date}"),
    ("data in", "changed"): marked(
        "the text that code or retrieved data puts into `{name}` changed since it passed on {date}"
    ),
    ("calls of", "changed"): marked("the code of {name} makes other calls than when it passed on {date}"),
    ("output of", "changed"): marked(
        "the code of {name} returns something else for the same replies than when it passed on {date}"
    ),
    ("requests for", "changed"): marked(
        "code or retrieved data changed the requests for {name} since it passed on {date}"
    ),
    ("outputs for", "changed"): marked(
        "code or retrieved data changed the output for {name} since it passed on {date}"
    ),
    ("metric", "added"): marked("metric `{name}` was added since it passed on {date}"),
    ("metric", "removed"): marked("metric `{name}` was removed since it passed on {date}"),
    ("metric", "changed"): marked("metric `{name}` changed since it passed on {date}"),
    ("gate", "added"): marked("gate `{name}` was added since it passed on {date}"),
    ("gate", "removed"): marked("gate `{name}` was removed since it passed on {date}"),
    ("gate", "changed"): marked("gate `{name}` changed since it passed on {date}"),
}
_ALONE = {
    ("section", "edited"): marked("section `{name}` changed"),
    ("section", "added"): marked("section `{name}` was added"),
    ("section", "removed"): marked("section `{name}` was removed"),
    ("section", "moved"): marked("section `{name}` was moved"),
    ("setting", "changed"): marked("setting `{name}` changed"),
    ("parameters", "changed"): marked("the parameters changed"),
    ("return type", "changed"): marked("the return type changed"),
    ("tool", "changed"): marked("the tool {name} changed"),
    ("function", "changed"): marked("the function {name} changed"),
    ("option", "changed"): marked("the {name} changed"),
    ("metric", "changed"): marked("the metric {name} changed"),
    ("data in", "changed"): marked("the text that code or retrieved data puts into `{name}` changed"),
    ("calls of", "changed"): marked("the code of {name} makes other calls"),
    ("output of", "changed"): marked("the code of {name} returns something else for the same replies"),
    ("requests for", "changed"): marked("code or retrieved data changed the requests for {name}"),
    ("outputs for", "changed"): marked("code or retrieved data changed the output for {name}"),
}


def describe_change(change: Change) -> str:
    """An item for a list of changes."""
    if revision := revision_of(change.name):
        return tr(revision.reason)
    part, name = _part_of(change)
    return tr(_ALONE[part, change.how], name=name)


def describe_revision(revision: Revision, passed: date) -> str:
    return tr(
        "a request changed since it passed on {date}: {reason}", date=passed, reason=tr(revision.reason)
    )


def describe_change_since(change: Change, passed: date) -> str:
    if revision := revision_of(change.name):
        return describe_revision(revision, passed)
    part, name = _part_of(change)
    return describe_since(part, change.how, name, passed)


def describe_since(part: str, how: str, name: str, passed: date) -> str:
    return tr(_SINCE_THE_LOCK[part, how], name=name, date=passed)


def _part_of(change: Change) -> tuple[str, str]:
    """The kind of part that changed, and its name."""
    if change.how != "changed":
        return "section", change.name  # One that can't be restored has the kind "code" too.
    if change.kind == "setting":
        return "setting", change.name
    if change.name in ("parameters", "return type"):
        return change.name, ""
    # The other keys of ``PromptSpec.code`` are like "tool search", or the name of an option, like "check".
    part = next((each for each, _ in _ALONE if change.name.startswith(f"{each} ")), "option")
    return part, change.name.removeprefix(f"{part} ")
