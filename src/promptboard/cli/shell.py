"""What every command shares: its two streams, its errors and its exit codes."""

from __future__ import annotations

import functools
import io
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TYPE_CHECKING, Any, TextIO, cast

import typer

from promptboard.cli.failures import error_json, exit_code_of, message_of
from promptboard.cli.log_lines import translated_log_lines
from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import error_message, language_warning, tr, translate
from promptboard.core.language import stream_language
from promptboard.core.process import owns_process
from promptboard.errors import PromptboardWarning, UsageError

if TYPE_CHECKING:
    from rich.console import Console

EXIT_CODES = dict.fromkeys(["fail", "worse", "sections", "model", "other"], 1) | {"inconclusive": 3}


class CommandExit(SystemExit):
    """A command's own exit. Libraries and the user's code exit with 1 for reasons that are not verdicts."""


class Shell:
    """With ``--json``, stdout gets one object and the rest goes to stderr."""

    def __init__(self, stdout: TextIO, as_json: bool, adds_templates: bool = False) -> None:
        self._adds_templates = adds_templates
        self.stdout, self.as_json = cast("TextIO", _Output(stdout)), as_json
        self.warned: set[str] = set()
        self.failed = self._has_data = False

    @functools.cached_property
    def console(self) -> Console:
        from rich.console import Console

        return Console(
            file=sys.stderr if self.as_json else self.stdout, highlight=False, markup=False, emoji=False
        )

    @property
    def language(self) -> str:
        """That in which a result is printed."""
        return stream_language(sys.stderr if self.as_json else self.stdout)

    def say(self, text: str, color: str = "") -> None:
        """One line that is never wrapped, so that a path in it can be copied."""
        stream = sys.stderr if self.as_json else self.stdout
        text = translate(text, self.language)
        use_color = color and stream.isatty() and not os.environ.get("NO_COLOR")
        print(typer.style(text, fg=color) if use_color else text, file=stream)

    def note(self, text: str) -> None:
        """A line that is not part of the result."""
        _print_stderr(text)

    def warn(self, message: str) -> None:
        if message not in self.warned:
            self.warned.add(message)
            _print_stderr(tr("Warning: {message}", message=message))

    def fail(self, message: str) -> None:
        """An error after the result. The exit code is then not 0."""
        self.failed = True
        _print_stderr(tr("Error: {message}", message=message))

    def data(self, value: Any, result: object = None) -> None:
        """It is English in every language. ``result`` is what ``value`` was made from."""
        if self.as_json and not self._has_data:
            self._has_data = True
            if self._adds_templates:
                from promptboard.core.stored_messages import templates_entry

                value = value | templates_entry(result or value)
            escaped = not self.stdout.encoding.lower().startswith("utf")
            self.stdout.writelines(_json_chunks(value, functools.partial(json.dumps, ensure_ascii=escaped)))
            self.stdout.write("\n")

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None]]:
        with self.labelled_progress(label) as (update, _):
            yield update

    @contextmanager
    def labelled_progress(
        self, label: str
    ) -> Iterator[tuple[Callable[[int, int], None], Callable[[str], None]]]:
        """A bar on stderr, and a function that changes its label. With no terminal, that prints a line.

        It starts with the first trial, after the bars of a model's download.
        """
        if not sys.stderr.isatty():
            yield (lambda done, planned: None), _print_stderr
            return
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

        text = TextColumn("{task.description}", markup=False)
        columns = (text, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        task = bar.add_task(_for_stderr(label))

        def update(done: int, planned: int) -> None:
            bar.update(task, completed=done, total=planned)
            bar.start()

        try:
            yield update, lambda new: bar.update(task, description=_for_stderr(new))
        finally:
            bar.stop()


class _Output:
    """Standard output, whose failure is an error like any other. Rich would exit with 1 at a closed pipe."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._stream, name)
        return _output_errors()(member) if name in ("write", "writelines", "flush") else member


@contextmanager
def _output_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            tr("The output can't be written: {cause}.", cause=describe_os_error(error))
        ) from error


def command(function: Callable[..., int | None]) -> Callable[..., None]:
    """Give a command its shell as the context's object, and turn its result or error into an exit code."""

    @functools.wraps(function)
    def wrapper(context: typer.Context, **arguments: Any) -> None:
        from promptboard.cli.overwrites import guarding_outputs

        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        shell = context.obj = Shell(
            sys.stdout, arguments.get("as_json", False), arguments.get("templates", False)
        )
        token = owns_process.set(True)
        try:
            # What the user's code prints must not mix with the result.
            with (
                redirect_stdout(sys.stderr),
                warnings.catch_warnings(),
                guarding_outputs(arguments),
                translated_log_lines(),
            ):
                warnings.simplefilter("always", PromptboardWarning)
                warnings.showwarning = lambda message, *_, **__: shell.warn(error_message(message))
                if unsupported := language_warning():
                    shell.warn(unsupported)
                code = function(context, **arguments) or (2 if shell.failed else 0)
            shell.stdout.flush()
        except KeyboardInterrupt:
            _print_stderr(tr("Interrupted: an evaluation saves its replies. Run it again to resume."))
            code = 130
        except BaseException as error:
            code = report_failure(error)
            with suppress(UsageError):
                shell.data(error_json(error))
        finally:
            owns_process.reset(token)
        raise CommandExit(code)

    return wrapper


def report_failure(error: BaseException) -> int:
    """Print the error, and return the exit code."""
    _print_stderr(tr("Error: {message}", message=message_of(error)))
    return exit_code_of(error)


def _json_chunks(value: Any, dumps: Callable[..., str]) -> Iterator[str]:
    """Indented JSON. An iterator in the top object is streamed as a list, one item on each line."""
    if not isinstance(value, dict) or not value:
        yield dumps(value, indent=2)
        return
    for index, (name, member) in enumerate(value.items()):
        yield f"{',' if index else '{'}\n  {dumps(name)}: "
        if isinstance(member, Iterator):
            yield "["
            yield from (f"{',' if at else ''}\n    {dumps(item)}" for at, item in enumerate(member))
            yield "\n  ]"
        else:
            yield dumps(member, indent=2).replace("\n", "\n  ")
    yield "\n}"


def _for_stderr(text: str) -> str:
    return translate(text, stream_language(sys.stderr))


def _print_stderr(text: str) -> None:
    from promptboard.reports.text import visible

    with suppress(OSError):  # There is nowhere left to report that.
        print(visible(_for_stderr(text)), file=sys.stderr)
