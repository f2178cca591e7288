"""A folder of skills in the Agent Skills format: listed in the prompt, and loaded on demand."""

from __future__ import annotations

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from promptboard.context._files import PathLike, find_file, find_folder, list_folder, read_file
from promptboard.context._shared import DynamicFunction, Words, fill_wording, parameter
from promptboard.core.i18n import marked, tr
from promptboard.errors import DefinitionError
from promptboard.prompts.section import Section
from promptboard.prompts.tools.tool import Tool

# The format's own limits, in characters.
LIMITS = {"name": 64, "description": 1024}
MAX_LISTED = 100

_WORDS: Words = {
    "en": "When a task fits one of these skills, first call load_skill with its name, and follow it.\n{}",
    "zh": "# 技能\n任务符合以下某项技能时，先用它的名称调用 load_skill，再按其说明执行。\n{}",
}
_DESCRIPTION = "Load a skill's instructions. With file, a path inside the skill, load that file instead."
_FRONT_MATTER = re.compile(r"---[ \t]*(\n.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
# A field whose value starts on its line as plain text, with the indented lines that continue it. YAML refuses
# one that holds ": ", as in "description: Use when: the customer asks", but authors of skills write so.
_UNQUOTED = re.compile(
    r"""^(?P<key>[\w-]+:[ \t]+)(?P<value>[^\s"'|>\[{&!#].*(?:\n\s*[ \t]\S.*)*)""", re.MULTILINE
)
_FRONT_MATTER_HELP = marked(
    'Start it with a line "---", then "name: ..." and "description: ...", then "---" again.'
)


@dataclass(frozen=True)
class _Skill:
    name: str
    description: str
    body: str
    folder: Path
    # A digest of each of its other files, by its path in the folder. The model can load no others.
    files: dict[str, str]


def skills(folder: PathLike, *, encoding: str | None = None) -> Section:
    """The name and description of each ``folder/<skill>/SKILL.md``, and the tool ``load_skill``."""
    found = _skills_in(find_folder(folder, "skills"), encoding)

    def load(name: str, file: str | None) -> str:
        if (skill := found.get(name)) is None:
            raise LookupError(f"There is no such skill. The skills are: {', '.join(found)}.")
        listed = ", ".join(list(skill.files)[:MAX_LISTED])
        if not file or file.lower() == "skill.md":
            return f"{skill.body}\n\nFiles: {listed}" if listed else skill.body
        file = PurePosixPath(file.replace("\\", "/")).as_posix()
        # Checked again, as a link may have replaced the file since it was listed.
        if file not in skill.files or not _may_serve(skill.folder / file, skill.folder):
            raise LookupError(f"The skill has no such file. It has: {listed or 'none'}.")
        try:
            return read_file(skill.folder / file, encoding)
        except DefinitionError as error:
            raise ValueError(str(error).replace(str(skill.folder), name)) from None

    parameters = [parameter("name", str), parameter("file", str | None, None)]
    contents = [[each.body, each.files] for each in found.values()]
    tool = Tool(
        DynamicFunction("load_skill", load, parameters, contents, encoding),
        description=_DESCRIPTION,
        harmless=True,
        trusted=True,
    )
    listing = "\n".join(f"- {each.name}: {each.description}" for each in found.values())
    return Section("skills", fill_wording(_WORDS, listing), literal=True, tools=[tool])


def _skills_in(root: Path, encoding: str | None) -> dict[str, _Skill]:
    folders = [each for each in list_folder(root) if each.is_dir() and not each.name.startswith(".")]
    paths = [path for each in folders if (path := find_file(each, "SKILL.md"))]
    if alone := find_file(root, "SKILL.md"):
        paths = [alone]
    if not paths:
        raise DefinitionError(
            tr("skills: {root} holds no skill. Each is a subfolder with a SKILL.md.", root=root)
        )
    found: dict[str, _Skill] = {}
    for path in paths:
        if not _is_inside(path, root):
            raise DefinitionError(
                tr("{path} is a link that leads out of {root}. Copy the skill there.", path=path, root=root)
            )
        if not _is_visible(path.resolve().name):
            raise DefinitionError(
                tr("{path} is a link to a hidden file. Replace the link with the skill's text.", path=path)
            )
        skill = _read_skill(path, encoding)
        if (first := found.setdefault(skill.name, skill)) is not skill:
            raise DefinitionError(
                tr(
                    '{path}: the skill in {folder} is named "{skill}" too. Rename one.',
                    path=path,
                    folder=first.folder,
                    skill=skill.name,
                )
            )
    return found


def _read_skill(path: Path, encoding: str | None) -> _Skill:
    if not (match := _FRONT_MATTER.match(read_file(path, encoding))):
        raise DefinitionError(
            tr(
                "{path} has no front matter. {advice}",
                path=path,
                advice=tr(_FRONT_MATTER_HELP),
            )
        )
    fields, values = _yaml(match[1], path), []
    for field, limit in LIMITS.items():
        value = fields.get(field) if isinstance(fields, dict) else None
        if not isinstance(value, str) or not (value := " ".join(value.split())):
            raise DefinitionError(
                tr(
                    '{path} has no text for "{field}". {advice}',
                    path=path,
                    field=field,
                    advice=tr(_FRONT_MATTER_HELP),
                )
            )
        if len(value) > limit:
            raise DefinitionError(
                tr(
                    '{path}: "{field}" has {count} characters. Shorten it to {limit}.',
                    path=path,
                    field=field,
                    count=len(value),
                    limit=limit,
                )
            )
        values.append(value)
    folder = path.parent.resolve()
    return _Skill(values[0], values[1], match[2].strip(), folder, _files_in(folder, folder / path.name))


def _yaml(text: str, path: Path) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    def load(text: str) -> Any:
        # The base loader keeps every value as text, so that "name: 007" and "name: no" stay as typed.
        return YAML(typ="base", pure=True).load(text)

    # Text that is pasted from a web page has no-break spaces, which YAML doesn't treat as spaces.
    text = text.replace("\xa0", " ")
    with suppress(YAMLError, RecursionError):
        return load(text)
    try:
        return load(_UNQUOTED.sub(_quoted, text))
    except (YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", tr("control characters"))
        where = tr("{path}, line {line}", path=path, line=mark.line + 1) if mark else path
        raise DefinitionError(
            tr(
                "{where}: the front matter is not valid YAML ({cause}). "
                "Put quotes around a value that starts with a symbol.",
                where=where,
                cause=cause,
            )
        ) from None


def _quoted(field: re.Match[str]) -> str:
    """Its lines stay where they are, for the line numbers of errors."""
    if not re.search(r":(\s|$)", field["value"]):
        return field[0]
    value = field["value"].replace("'", "''")
    return f"{field['key']}'{value}'"


def _files_in(folder: Path, main: Path) -> dict[str, str]:
    files = {}
    for directory, subfolders, names in os.walk(folder):
        subfolders[:] = filter(_is_visible, subfolders)
        for path in (Path(directory, name) for name in filter(_is_visible, names)):
            if path != main and _may_serve(path, folder) and os.access(path, os.R_OK):
                # Git may check a file out with either line ending.
                data = path.read_bytes().replace(b"\r\n", b"\n")
                files[path.relative_to(folder).as_posix()] = hashlib.sha256(data).hexdigest()
    return dict(sorted(files.items()))


def _is_visible(name: str) -> bool:
    """Hidden files may hold secrets, and the others differ from machine to machine."""
    return not name.startswith(".") and name not in ("__pycache__", "node_modules")


def _may_serve(path: Path, folder: Path) -> bool:
    """A link is judged by the file that it leads to."""
    return _is_inside(path, folder) and all(map(_is_visible, path.resolve().relative_to(folder).parts))


def _is_inside(path: Path, folder: Path) -> bool:
    return path.is_file() and path.resolve().is_relative_to(folder)
