"""Suites and the lock check as tests.

Every pytest run in an environment with promptboard loads this module, so the rest is imported on first use.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import pytest

from promptboard.errors import PromptboardError, PromptboardWarning

if TYPE_CHECKING:
    from promptboard.evals.suite import Suite
    from promptboard.experiments.check_results import CheckedPrompt

_LOCK = "promptboard.lock"


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("promptboard").addoption
    add("--promptboard-model", metavar="MODEL", help="Run every suite on this model.")
    add("--promptboard-fresh", action="store_true", help="Use no stored replies.")
    add("--promptboard-max-calls", type=int, metavar="N", help="Stop each suite after N calls.")
    add("--promptboard-max-cost", type=float, metavar="USD", help="Stop each suite before this is spent.")
    add("--promptboard-price", action="append", metavar="[MODEL=]IN,OUT", help="Dollars per million tokens.")
    add("--promptboard-check", action="store_true", help=f"Test each prompt in {_LOCK} for changes.")
    parser.addini("promptboard_check", help="Always run as with --promptboard-check.", type="bool")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "promptboard: a promptboard suite, which calls a model")
    config.addinivalue_line("markers", "promptboard_check: a locked prompt's check, which calls no model")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> pytest.Item | None:
    # Whoever made a suite has imported its module.
    suite_type = getattr(sys.modules.get("promptboard.evals.suite"), "Suite", ())
    # isinstance would ask a lazy proxy for its __class__, and so wake it.
    if not issubclass(type(obj), suite_type) or name.startswith("_"):
        return None
    if not isinstance(collector, pytest.Module):
        return None
    suite: Any = obj
    item = SuiteTest.from_parent(collector, name=name, callobj=lambda request: _run(suite, request.node))
    item.add_marker("promptboard")
    return item


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name == _LOCK and parent.session.isinitpath(file_path):
        return LockFile.from_parent(parent, path=file_path)
    return None


# First, so that -k and -m apply to these tests too.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(
    session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
) -> None:
    wanted = config.getoption("promptboard_check") or config.getini("promptboard_check")
    if not wanted or any(isinstance(item, LockTest) for item in items):
        return
    from promptboard.lockfile.format import find_lock

    path = find_lock(config.invocation_params.dir)
    path = path if path.exists() else find_lock(config.rootpath)
    name = path.relative_to(config.rootpath).as_posix() if path.is_relative_to(config.rootpath) else _LOCK
    items[:0] = session.genitems(LockFile.from_parent(session, path=path, nodeid=name))


class SuiteTest(pytest.Function):
    """A function, so that the module's marks and automatic fixtures apply to it."""

    def runtest(self) -> None:
        from promptboard.core.process import owns_process

        # No application serves users here, so every thread works for the evaluation.
        token = owns_process.set(True)
        try:
            super().runtest()
        finally:
            owns_process.reset(token)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class LockFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from promptboard.core.i18n import error_message
        from promptboard.experiments.check import check

        try:
            prompts = check(self.path.parent).prompts
        except PromptboardError as error:
            # An error in collection would keep all the other tests from running.
            yield LockTest.from_parent(self, name="lock", test=partial(_fail, error_message(error)))
            return
        for each in prompts:
            yield LockTest.from_parent(self, name=each.target, test=partial(_check, each))


class LockTest(pytest.Item):
    def __init__(self, *, test: partial[None], **given: Any) -> None:
        super().__init__(**given)
        self._test = test
        self.add_marker("promptboard_check")

    def runtest(self) -> None:
        self._test()

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return super().repr_failure(excinfo, "value")


def _run(suite: Suite, item: pytest.Item) -> None:
    from promptboard.core.i18n import language_warning, tr, translating
    from promptboard.evals.prices import parse_prices
    from promptboard.reports.formats import as_text
    from promptboard.reports.views.gates import verdict_of

    if unsupported := language_warning():
        _warn(unsupported)
    names = ("model", "fresh", "max_calls", "max_cost")
    options: Any = {name: item.config.getoption(f"promptboard_{name}") for name in names}
    try:
        run = suite.run(**options, prices=parse_prices(item.config.getoption("promptboard_price") or ()))
    except PromptboardError as error:
        _fail(tr("{item} could not run: {error}", item=item.name, error=error))
    with translating():
        reason, report = verdict_of(run).reason, as_text(run)
    if run.verdict == "inconclusive":
        reason = tr("Inconclusive, which is neither a pass nor a worse prompt: {reason}", reason=reason)
    if run.verdict in ("fail", "inconclusive"):
        _fail(reason + f"\n\n{report}")
    item.add_report_section("call", "promptboard", report)
    if not run.gates:
        _warn(
            tr(
                '{item} has no gate, so no score can fail it. Add one: gates={{"accuracy": 0.9}}.',
                item=item.name,
            )
        )


def _check(prompt: CheckedPrompt) -> None:
    from promptboard.core.i18n import with_label
    from promptboard.experiments.check_results import Check
    from promptboard.reports import formats, text

    if reasons := prompt.problems or prompt.unverified:
        report = formats.render(Check(prompt.verdict, [prompt]), "terminal")
        _fail(f"{text.compact(_translated(reasons[0]))}\n\n{report}")
    for warning in prompt.warnings:
        _warn(with_label(prompt.name, warning))


def _translated(message: str) -> str:
    from promptboard.core.i18n import translate

    return translate(message)


def _warn(message: str) -> None:
    warnings.warn_explicit(_translated(message), PromptboardWarning, "promptboard", 0)


def _fail(message: str) -> NoReturn:
    raise pytest.fail.Exception(_translated(message), pytrace=False) from None
