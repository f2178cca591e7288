"""Find what a ``TARGET`` names: ``file.py:name``, ``package.module:name``, or a prompt file."""

from __future__ import annotations

import importlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from promptboard.core.files import encoding_of
from promptboard.core.i18n import comma_list, error_with_type, marked, tr
from promptboard.datasets.readers import SUFFIXES
from promptboard.errors import PromptboardError, UsageError
from promptboard.evals.suite import Suite, is_flow
from promptboard.lockfile.suite_spec import is_prompt_file, split_target
from promptboard.prompts.files.reader import DATA_SUFFIXES, holds_messages, is_only_a_prompt
from promptboard.runtime.define import load
from promptboard.runtime.prompt import Prompt


class ImportFailure(UsageError):
    """The user's module raised or exited while it was imported, so nothing is known of its prompts."""


def locate(target: str, root: Path | None = None, encoding: str | None = None, template: bool = True) -> Any:
    """Paths and modules are found from ``root``, or else the working folder.

    Without ``:name``, a module stands for its only suite, or else its only flow or prompt.
    """

    root = root or Path.cwd()
    if is_prompt_file(target, root):
        return _load_file(root / target if root != Path.cwd() else Path(target), encoding, template)
    place, name = split_target(target)
    module = _import_place(place, root)
    held = vars(module).items()
    suites, prompts = ([key for key, value in held if isinstance(value, kind)] for kind in (Suite, Prompt))
    flows = [key for key, value in held if is_flow(value)]
    known = comma_list(suites + flows + prompts) or tr("no prompt or suite")
    if not name:
        if len(only := suites or flows or prompts) != 1:
            raise UsageError(tr("Name one, as in {place}:NAME. It has: {known}.", place=place, known=known))
        name = only[0]
    value: Any = module
    for step in name.split("."):
        if not hasattr(value, step):
            raise UsageError(
                tr('{place} has no "{name}". It has: {known}.', place=place, name=name, known=known)
            )
        value = getattr(value, step)
    if not (callable(value) or hasattr(value, "function") or isinstance(value, Suite) or is_flow(value)):
        raise UsageError(
            tr(
                "{target} is of type {type}, not a prompt, a suite or a function.",
                target=target,
                type=type(value).__name__,
            )
        )
    return value


def is_case_file(path: Path) -> bool:
    """A JSON or YAML file may be either cases or a prompt."""
    name = path.name.lower()
    return name.endswith(SUFFIXES) and not (name.endswith(DATA_SUFFIXES) and is_only_a_prompt(path))


def _load_file(path: Path, encoding: str | None, template: bool) -> Prompt[..., str]:
    # One flag serves the prompt and the cases, and only one of them may need it.
    encoding = encoding_of(path, "prompt", encoding)
    if path.name.lower().endswith(DATA_SUFFIXES) and not holds_messages(path, encoding):
        raise UsageError(
            tr(
                '{path} is not a prompt: it holds no list of messages with "role" and "content". '
                "If it holds cases, name it after the target.",
                path=path,
            )
        )
    return load(path, encoding=encoding) if template else load(path, encoding=encoding, template=False)


def _import_place(place: str, root: Path) -> ModuleType:
    is_file = place.endswith(".py")
    if is_file and not (root / place).is_file():
        raise UsageError(tr("There is no file {place}.", place=place))
    if not is_file and not all(step.isidentifier() for step in place.split(".")):
        raise UsageError(
            tr(
                '"{place}" is not a valid target. '
                "Use file.py:name, package.module:name, or a prompt file such as prompt.md.",
                place=place,
            )
        )
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    # Python trusts bytecode of the same size and second, which hides a quick edit of a prompt.
    wrote, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return _from_file((root / place).resolve()) if is_file else importlib.import_module(place)
    except PromptboardError:
        raise
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise UsageError(
                tr(
                    'There is no module "{place}". '
                    "Use file.py:name, package.module:name, or a prompt file such as prompt.md.",
                    place=place,
                )
            ) from None
        frames = [
            each
            for each in traceback.extract_tb(error.__traceback__)[1:]
            if Path(each.filename).is_relative_to(root)
        ]
        cause = error_with_type(error)
        if not frames:
            raise ImportFailure(tr("{place} can't be imported: {cause}", place=place, cause=cause)) from error
        message = marked("{place} can't be imported ({file}, line {line}): {cause}")
        file, line = Path(frames[-1].filename).name, frames[-1].lineno
        raise ImportFailure(tr(message, place=place, file=file, line=line, cause=cause)) from error
    finally:
        sys.dont_write_bytecode = wrote


def _from_file(path: Path) -> ModuleType:
    """Import it under the name that its neighbours know it by, unless another module has that name."""
    folder, name = path.parent, path.stem
    while (folder / "__init__.py").is_file():
        folder, name = folder.parent, f"{folder.name}.{name}"
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    if "." in name and "." not in path.stem:
        module = importlib.import_module(name)
        if module.__file__ and Path(module.__file__).resolve() == path:
            return module
    while name in sys.modules or name in sys.stdlib_module_names:
        if (file := getattr(sys.modules.get(name), "__file__", None)) and Path(file).resolve() == path:
            return sys.modules[name]
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module
