"""What a metric is, and how one is applied."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from promptboard.core.i18n import TranslatableText, error_with_type, marked, tr
from promptboard.core.jsondata import as_text, digest, plain
from promptboard.core.messages import Message
from promptboard.datasets.case import Case
from promptboard.datasets.loader import CaseSet
from promptboard.errors import ConfigError, DefinitionError, StoreError
from promptboard.prompts.callbacks import Callback, identity_of, name_of
from promptboard.prompts.contracts.coerce import items_of
from promptboard.prompts.contracts.output import Output
from promptboard.prompts.contracts.signatures import signature_of
from promptboard.runtime.steps import TrialStep

UNTIMED = marked("the latency is unknown, as a reply came from a batch. --fresh without --batch times it")
# What a metric may ask for by name, of the trial itself.
_MEASURES = ("cost", "latency", "steps", "retrieved")
NO_CLAIM = marked("the output makes no claim that could be checked")


@dataclass(frozen=True)
class Metric:
    """A function that scores an output from 0 to 1, under a name of your choice.

    It takes the output, and by name any of ``expected``, ``reply``, ``case``, ``cost``, ``latency``,
    ``steps``, ``retrieved``, the inputs and the other columns. It returns a number or a bool, that and a
    reason as a pair, or None to leave the case unscored.
    """

    function: Callable[..., Any]
    _: KW_ONLY
    name: str = ""
    lower_is_better: bool = False


@dataclass(frozen=True)
class RunMetric(Metric):
    """An aggregator of your own: a function from a list of answered trials to one score from 0 to 1.

    It is also called on resampled trials, for the score's interval.
    """


@dataclass(frozen=True, eq=False, kw_only=True)
class Builtin(Metric):
    """One of promptboard's own metrics.

    ``asks`` gives what a case asks of it, from ``columns`` and the metric's own settings. With nothing the
    case is left out, and a ``ValueError`` stops the suite before any call. ``settings`` is JSON data that
    identifies its set-up in the lock. ``prepare`` runs before the first call, and raises a
    ``ConfigError`` for what is missing, and after it ``caveats`` gives warnings for the run. An ``advisory``
    one never fails a run, a ``judged`` one asks the suite's judge, and ``error_rate`` gives the share of its
    verdicts that is wrong on public data. ``by_meaning`` replaces the function under ``--by-meaning``.
    ``asks_without_source`` replaces ``asks`` when what the target retrieves may stand for the source.
    ``for_cases`` gives the metrics that replace it once the cases are read, given the columns that are taken.
    """

    asks: Callable[[Case], object] = bool
    columns: tuple[str, ...] = ()
    settings: Any = None
    prepare: Callable[[], object] | None = None
    caveats: Callable[[], Iterable[str]] = tuple
    advisory: bool = False
    judged: bool = False
    error_rate: Callable[[], float] = float
    by_meaning: Callable[..., Any] | None = None
    asks_without_source: Callable[[Case], object] | None = None
    for_cases: Callable[[CaseSet, Collection[str]], Sequence[Metric]] | None = None

    __eq__ = object.__eq__
    __hash__ = object.__hash__


def judged_by_meaning(metric: Metric) -> Metric:
    """With the judge in place of its rules or its classifier. Most metrics stay as they are."""
    if not isinstance(metric, Builtin) or not metric.by_meaning:
        return metric
    return replace(metric, function=metric.by_meaning, judged=True, prepare=None, caveats=tuple)


def cell(case: Case, name: str) -> Any:
    """A column's cell, or the input of that name."""
    return case.columns.get(name, case.inputs.get(name))


def items(value: Any) -> list[str]:
    """The texts in a list, or in a cell that separates them by ``|`` or line breaks."""
    if isinstance(value, list | tuple):
        return [text for each in value if each is not None and (text := as_text(each).strip())]
    return [] if value is None else items_of(as_text(value))


def text_of(data: Any) -> str:
    """What a reader sees of JSON data: its values, a line each."""
    if isinstance(data, dict | list):
        return "\n".join(filter(None, map(text_of, data.values() if isinstance(data, dict) else data)))
    return "" if data is None else as_text(data)


@dataclass(frozen=True, slots=True)
class TrialOutput:
    """What a target gave. ``data`` is its output as JSON; ``rejections`` say why replies were rejected."""

    output: Any
    data: Any
    reply: str
    rejections: Sequence[str]
    contract: Output | None
    tools: Sequence[str] = ()
    # In dollars and seconds, of the original calls. An unknown one is None.
    cost: float | None = None
    latency: float | None = 0
    # Those of the last request.
    messages: Sequence[Message] = ()
    steps: Sequence[TrialStep] = ()
    has_all_steps: bool = True
    # The names of the parameters of each tool that the model was offered.
    parameters: Mapping[str, Collection[str]] = field(default_factory=dict)
    # The passages and tools' results that the model has had, in earlier turns too.
    retrieved: Sequence[str] = ()
    # A flow's state after the turn.
    state: str | None = None
    # The target is a prompt, and not a function that may have changed the reply.
    is_from_prompt: bool = False

    @property
    def text(self) -> str:
        return text_of(self.data)


class Scorer:
    """Scores one trial by a metric, to which it passes the inputs and columns that the metric names."""

    def __init__(self, metric: Metric, inputs: Collection[str], others: Collection[str]) -> None:
        self.metric, self.name = metric, metric.name or name_of(metric.function).strip("<>")
        self.worst = float(metric.lower_is_better)
        try:
            parameters = signature_of(metric.function).parameters
        except (TypeError, ValueError):
            raise DefinitionError(
                tr(
                    "A metric is a name, a function or a pb.Metric, not {function!r}.",
                    function=metric.function,
                )
            ) from None
        self._by_name = "output" in parameters
        # An input, a column or a default of the same name keeps its meaning.
        self._measures = [
            name
            for name in list(parameters)[0 if self._by_name else 1 :]
            if name in _MEASURES
            and not isinstance(metric, Builtin)
            and name not in (*inputs, *others)
            and parameters[name].default is parameters[name].empty
        ]
        offered = ["output", "expected", "reply", "case", "outcome", *self._measures, *inputs, *others]
        role = tr('Metric "{name}"', name=self.name)
        self._call = Callback(metric.function, offered, role, 0 if self._by_name else 1)
        self.builtin = metric if isinstance(metric, Builtin) else Builtin(metric.function)
        self.names = (*self._call.names, *self.builtin.columns)
        needed = {
            name for name, each in parameters.items() if each.default is each.empty and name in self.names
        }
        self._needs_expected = "expected" in needed and "expected" not in inputs
        self._needs_columns = needed.intersection(others) - {"output", "reply", "case", "outcome"}

    def digest(self, judges: Sequence[str]) -> str:
        """A built-in metric goes by its settings, or every upgrade would make every lock stale."""
        if self.metric is not self.builtin:
            return digest([identity_of(self.metric.function), self.metric.lower_is_better, judges])
        parts = [self.builtin.settings, judges if self.builtin.judged else None]
        return digest(plain(parts)) if any(parts) else self.name

    def applies(self, case: Case) -> bool:
        """A metric leaves out a case whose cell for one of its parameters is empty."""
        if any(map(self.applies, case.turns)):
            return True
        filled = (case.answers or not self._needs_expected) and self._needs_columns <= case.columns.keys()
        return bool(filled and self.builtin.asks(case))

    async def score(
        self, case: Case, arguments: dict[str, Any], outcome: TrialOutput
    ) -> tuple[float | None, str]:
        """A metric that breaks leaves the case unscored, and says why."""
        values = {**case.columns, "expected": case.expected, **arguments}
        values |= {"output": outcome.output, "reply": outcome.reply, "case": case, "outcome": outcome}
        values |= {name: getattr(outcome, name) for name in self._measures}
        if "cost" in self._measures and outcome.cost is None:
            return None, tr("the cost is unknown. Give the model's price with --price")
        if "latency" in self._measures and outcome.latency is None:
            return None, tr(UNTIMED)
        try:
            result = await self._call(values, *(() if self._by_name else (outcome.output,)))
        except (ConfigError, StoreError):
            raise
        except (Exception, SystemExit) as error:
            return None, error_with_type(error)
        score, note = result if isinstance(result, tuple) and len(result) == 2 else (result, "")
        # NumPy's numbers and bools are turned into Python's.
        score = score.item() if getattr(score, "shape", None) == () else score
        if score is None:
            return None, _as_note(note or tr("it returned None"))
        if not isinstance(score, numbers.Real) or not 0 <= float(score) <= 1:
            return None, tr("it returned {score!r}, not a score from 0 to 1", score=score)
        return float(score), _as_note(note)


def _as_note(note: object) -> str:
    return note if isinstance(note, TranslatableText) else str(note)
