"""Write a draft to the source: all of it, as it was tested, or nothing."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from promptboard.capture.project import used_files
from promptboard.capture.templates import HOLE, hole
from promptboard.core.i18n import error_message, tr
from promptboard.evals.naming import target_name
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial
from promptboard.experiments.optimize.drafts import Draft, EditedPrompt
from promptboard.experiments.optimize.editable import EditablePrompt
from promptboard.experiments.optimize.source.files import Patches, SourceFiles, add_patches
from promptboard.experiments.optimize.source.own_prompts import OwnPromptSource
from promptboard.experiments.optimize.source.patch import NotWritten, patch
from promptboard.experiments.optimize.source.probe import why_not_as_tested
from promptboard.experiments.optimize.target import EditableTarget
from promptboard.lockfile.format import find_lock
from promptboard.prompts.definition import Definition
from promptboard.runtime.prompt import compiled_of

# What a string has to write twice: nothing, or as a template for str.format, for % or for string.Template.
_DOUBLED = ("", "{}", "%", "$")


class SourceWriter:
    """Make it before the search, so that it notices a file that changes meanwhile."""

    def __init__(self, plan: Plan, may_edit: Callable[[Path], bool] = lambda _: True) -> None:
        self._plan, self._files, self._may_edit = plan, SourceFiles(), may_edit
        if prompt := plan.target.prompt:
            self._remember(compiled_of(prompt).definition)
        else:
            self._remember_project()

    def add_files_of(self, target: EditableTarget) -> None:
        """A function may import or read its prompts only when it runs."""
        for each in target.prompts:
            if each.definition:
                self._remember(each.definition)
            else:
                assert each.found
                self._files.remember(
                    Path(line.file).absolute() for place in each.found.places for line in place
                )
                self._remember_project()

    def write(
        self, target: EditableTarget, draft: Draft, tested: Sequence[Trial], model: str
    ) -> tuple[list[str], list[str]]:
        """Returns the files that it wrote, and warnings. ``model`` is the one to move to, if any."""
        try:
            contents, warnings = self._planned(target, draft, tested, model)
            self._files.check_unchanged(self._files.data if self._plan.target.prompt else contents)
            self._files.write_all(contents)
        except NotWritten as error:
            raise NotWritten(
                tr("Nothing was written: {cause} Apply the diff yourself.", cause=error)
            ) from None
        return [os.path.relpath(each) for each in contents], warnings

    def diff(self, target: EditableTarget, draft: Draft, model: str) -> str:
        """What ``write`` would change in the files of one of our own prompts, as a unified diff."""
        contents, _ = self._planned(target, draft, (), model)
        return "".join(self._files.diff(path, data) for path, data in contents.items())

    def _planned(
        self, target: EditableTarget, draft: Draft, tested: Sequence[Trial], model: str
    ) -> tuple[dict[Path, bytes], list[str]]:
        changed = [pair for pair in zip(target.prompts, draft, strict=True) if pair[1] != pair[0].start]
        own, warnings = Patches(), []
        for prompt, new in (each for each in changed if each[0].definition):
            _merge(own, OwnPromptSource(prompt, self._files).patches(new))
        if model:
            source = self._plan.target.prompt and OwnPromptSource(target.prompts[0], self._files)
            _merge(own, found := source.model_patches(model) if source else {})
            if not found:
                warnings.append(
                    tr("The model was not changed in the source. Set it to {model} yourself.", model=model)
                )
        sent = [each for each in changed if not each[0].definition]
        return self._checked_contents(own, sent, tested) if sent else self._contents(own), warnings

    def _remember(self, definition: Definition) -> None:
        self._files.remember([definition.written_at.module])
        self._files.remember([definition.written_at.file], definition.written_at.encoding)

    def _remember_project(self) -> None:
        lock, cases = find_lock(), self._plan.source and self._plan.source.path
        paths = (lock.parent / each for each in sorted(used_files(lock.parent)))
        self._files.remember(each for each in paths if each not in (lock, cases))

    def _contents(self, patches: Patches) -> dict[Path, bytes]:
        if outside := [path for path in patches if not self._may_edit(path)]:
            raise NotWritten(tr("{path} is outside the project.", path=outside[0]))
        return {path: self._files.edited(path, each) for path, each in patches.items()}

    def _checked_contents(
        self, own: Patches, sent: list[tuple[EditablePrompt, EditedPrompt]], tested: Sequence[Trial]
    ) -> dict[Path, bytes]:
        """Code may do anything to a string before it sends it, so only a run shows that an edit is right."""
        name, problems, tried = self._importable_name(), [], []
        places = [each for path in self._files.data for each in self._files.passages(path)]
        changed = [text for prompt, draft in sent for text in _changed_text(prompt, draft)]
        for doubled in _DOUBLED:
            patches = {path: list(each) for path, each in own.items()}
            try:
                for prompt, draft in sent:
                    old, new = prompt.start.messages, prompt.finished(draft).messages
                    for slot in (each for each in old if old[each] != new[each]):
                        texts = (_with_doubled(each[slot], doubled) for each in (old, new))
                        add_patches(patches, patch(places, *texts, has_holes=True))
                if (contents := self._contents(patches)) in tried:
                    continue
            except NotWritten as error:
                problems.append(error_message(error))
                continue
            tried.append(contents)
            self._files.check_unchanged(contents)
            if not (problem := why_not_as_tested(name, contents, changed, self._plan.cases, tested)):
                return contents
            problems.append(problem)
        raise NotWritten(problems[0])

    def _importable_name(self) -> str:
        spec, function = self._plan.find_spec(), self._plan.target.function
        name = spec.target if spec else target_name(function)
        main = getattr(sys.modules["__main__"], "__file__", "")
        # Importing the running script would start the search again.
        if not name or (main and Path(name.rpartition(":")[0]).resolve() == Path(main).resolve()):
            raise NotWritten(
                tr(
                    "an edit to a function is checked in a new process, so it must be in a module that "
                    "can be imported."
                )
            )
        return name


def _merge(patches: Patches, more: Patches) -> None:
    for path, replacements in more.items():
        patches.setdefault(path, []).extend(replacements)


def _changed_text(prompt: EditablePrompt, draft: EditedPrompt) -> set[str]:
    """The pieces of lines, between their holes, that only one of the two versions has."""
    old, new = (
        {
            line
            for text in each.messages.values()
            for part in HOLE.split(text)[::2]
            for line in part.split("\n")
        }
        for each in (prompt.start, prompt.finished(draft))
    )
    return old ^ new


def _with_doubled(text: str, characters: str) -> str:
    parts = HOLE.split(text)
    parts[::2] = [each.translate({ord(mark): 2 * mark for mark in characters}) for each in parts[::2]]
    parts[1::2] = map(hole, parts[1::2])
    return "".join(parts)
