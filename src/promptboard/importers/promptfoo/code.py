"""The suite's code. Inline code becomes functions in a file, and code in a file is named where it is."""

from __future__ import annotations

import ast
import os
import re
import shutil
import textwrap
import warnings
from dataclasses import dataclass, field
from pathlib import Path

from promptboard.core.i18n import tr
from promptboard.evals.metrics.checks.workers import FUNCTION_SECONDS, CodeRaised, node_worker
from promptboard.importers.promptfoo import documents, support
from promptboard.importers.promptfoo.findings import ImportLog, NotCarried

SUPPORT = "promptfoo_support"
_MISSING = "test|provider|providerResponse|logProbs"


@dataclass
class CodeFiles:
    """``source`` is the suite's folder, and ``target`` the one that is written."""

    source: Path
    target: Path
    log: ImportLog
    needs_support: bool = False
    # Checks and transforms would get the variables as they were before the suite's code changed them.
    hides_variables: bool = False
    # What is sent through another provider's SDK is not seen, so a check can't be given it.
    hides_prompt: bool = False
    _copied: set[str] = field(default_factory=set)
    _python: dict[str, str] = field(default_factory=dict)
    _javascript: dict[str, str] = field(default_factory=dict)

    def python(self, code: str) -> str:
        self._check_context(code, _MISSING)
        body = textwrap.indent(code.rstrip(), "    ", bool) if "\n" in code else f"    return {code}"
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(f"def check(output, context):\n{body}")
        except (SyntaxError, ValueError) as error:
            raise NotCarried(tr("Its code has a syntax error ({error}).", error=error)) from None
        return f"checks.py:{self._python.setdefault(body, f'check_{len(self._python) + 1}')}"

    def javascript(self, code: str, kind: str = "check") -> str:
        self._check_context(code, _MISSING if kind == "check" else f"{_MISSING}|prompt")
        return self._function(code if "\n" in code else f"return {code}", kind)

    def _function(self, body: str, kind: str) -> str:
        if body not in self._javascript and shutil.which("node"):
            try:
                node_worker().ask({"syntax": body}, FUNCTION_SECONDS)
            except CodeRaised as error:
                raise NotCarried(tr("Its code has a syntax error ({error}).", error=error)) from None
        self._note_node()
        return f"checks.cjs:{self._javascript.setdefault(body, f'{kind}_{len(self._javascript) + 1}')}"

    def negated(self, reference: str) -> str:
        """promptfoo inverts true and false, and leaves a score as it is."""
        file, _, name = reference.partition(":")
        if file != "checks.cjs":
            raise NotCarried(tr("not-javascript is supported only with inline code."))
        return self.javascript(
            f"return Promise.resolve(exports.{name}(output, context))\n"
            '  .then((result) => (typeof result === "boolean" ? !result : result));'
        )

    def transform(self, written: str) -> str:
        if written.startswith(documents.FILE):
            return self.in_file(written, "get_transform", f"{_MISSING}|prompt")
        return self.javascript(written, "transform")

    def in_file(self, written: str, python_default: str = "get_assert", missing: str = _MISSING) -> str:
        if not (code := documents.code_in(written, self.source)):
            raise NotCarried(tr("{name} is not a Python or JavaScript file.", name=written))
        path, name = code
        self._check_context(documents.text_in(path), missing)
        name = name or (python_default if path.suffix == ".py" else "")
        return ":".join(filter(None, [self.path_to(path), name]))

    def path_to(self, path: Path) -> str:
        """It stays where it is, since it may need the files and packages around it."""
        if path.suffix != ".py":
            self._note_node()
        self.log.note(tr("{name} is used where it is, so keep it there.", name=os.path.normpath(path)))
        return Path(os.path.relpath(path.resolve(), self.target.resolve())).as_posix()

    def helper(self, name: str) -> str:
        self.needs_support = True
        return f"{SUPPORT}.py:{name}"

    def copy(self, name: str) -> str:
        """Put one of the files in ``copied/`` into the suite's folder."""
        self._copied.add(name)
        self.needs_support |= name.endswith(".py")
        return f"promptfoo_{name}"

    def node_helper(self, name: str, package: str) -> str:
        self._note_node()
        self.log.note(tr("Run `npm install {package}` in the folder of the cases.", package=package))
        return self.copy(name)

    def variables_transform(self, written: str) -> str:
        """The function for ``transformVars``, as ``support.call`` takes it."""
        if not written.startswith(documents.FILE):
            body = written if "\n" in written else f"return {written}"
            return self._function(f"const vars = output;\n{body}", "variables")
        if not (code := documents.code_in(written, self.source)):
            raise NotCarried(tr("{name} is not a Python or JavaScript file.", name=written))
        return self.reference(*code, "get_transform")

    def reference(self, path: Path, name: str, python_default: str) -> str:
        documents.text_in(path)
        return f"{self.path_to(path)}:{name or (python_default if path.suffix == '.py' else '')}"

    def _check_context(self, code: str, missing: str) -> None:
        if self.hides_variables and re.search(r"\bvars\b", code):
            raise NotCarried(tr("It reads variables, which code computes only for the prompt."))
        _check_members(code, f"{missing}|prompt" if self.hides_prompt else missing)

    def _note_node(self) -> None:
        self.log.note(tr("The suite has JavaScript, so running it needs Node.js."))

    def files(self) -> dict[str, str]:
        found = {}
        if self._python:
            functions = [f"def {name}(output, context):\n{body}\n" for body, name in self._python.items()]
            found["checks.py"] = "\n\n".join(["import json\nimport math\n", *functions])
        if self._javascript:
            found["checks.cjs"] = "\n".join(
                f"exports.{name} = function (output, context) {{\n{_indented(body)}\n}};\n"
                for body, name in self._javascript.items()
            )
        if self.needs_support:
            found[f"{SUPPORT}.py"] = Path(support.__file__).read_text(encoding="utf-8")
        for name in sorted(self._copied):
            text = (Path(__file__).parent / "copied" / name).read_text(encoding="utf-8")
            found[f"promptfoo_{name}"] = text.replace(support.__name__, SUPPORT)
        return found


def _indented(body: str) -> str:
    """Indenting would change a string of several lines."""
    return body if re.search(r"`|\\\n", body) else textwrap.indent(body.rstrip(), "  ")


def _check_members(code: str, missing: str) -> None:
    member = rf"""\b(?:context|ctx)\s*(?:\??\.(?:get\()?|\[)\s*["']?({missing})\b"""
    destructured = rf"\{{[\w\s,]*\b({missing})\b[\w\s,]*\}}\s*(?:=\s*(?:context|ctx)\b|\)\s*(?:=>|\{{))"
    renamed = rf"\{{[^{{}}]*\b({missing})\s*[:=][^;\n]*\}}\s*=\s*(?:context|ctx)\b(?![.\[?])"
    if found := re.search(member, code) or re.search(destructured, code) or re.search(renamed, code):
        raise NotCarried(tr("Its code reads context.{name}, which is not passed here.", name=found[1]))
