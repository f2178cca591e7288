"""What an evaluation found."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any, Literal

from promptboard.core.jsondata import plain
from promptboard.core.messages import ToolCall, Usage, total_cost
from promptboard.datasets.case import Case
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.prompts.spec import PromptSpec
from promptboard.runtime.steps import TrialStep
from promptboard.stats.intervals import Figure

Verdict = Literal["pass", "fail", "inconclusive"]
Status = Literal["ok", "invalid", "error", "skipped"]

# Every other metric is one of accuracy.
DIMENSIONS = {"stability": "stability", "robustness": "adaptability", "sensitivity": "adaptability"}


@dataclass(frozen=True, slots=True)
class ModelCall:
    """A request that a function sent, as pairs of a role and its text. ``reply`` is None if none came."""

    prompt: str
    model: str
    messages: tuple[tuple[str, str], ...]
    reply: str | None
    tool_calls: tuple[ToolCall, ...] = ()
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None


@dataclass(frozen=True, slots=True)
class Trial:
    """One attempt at one case.

    ``status`` is ``invalid`` when the reply broke the output contract (a wrong answer), ``error`` when no
    answer came, and ``skipped`` when the run stopped first. ``error`` says why. ``output`` is JSON data.
    In ``scores``, None means unscored, and a metric that doesn't apply to the case is absent. ``notes``
    explain scores. Usage, cost and latency are those of the original call, for a stored reply too;
    ``replied`` is when its oldest reply arrived, in seconds since the epoch. ``tools`` were called in it.
    ``whole_reply`` is false if its last reply was refused or cut off, which a function may have caught.
    ``calls`` are the requests of a target that is a function. ``fields`` scores each expected field.
    ``steps`` are its tool calls and retrievals, in order. If a reply came from a batch, the latency is None,
    and the cost is that of a direct call.

    A conversation has a trial for each of its ``turns``, and the last one's output. ``failed_turn`` is the
    first that failed, counted from 1. ``state`` is a flow's state afterwards.

    ``whole_reply``, ``is_example``, ``answer`` and ``parts`` are internal, and may change in any release.
    """

    case: Case
    repeat: int
    status: Status
    output: Any
    reply: str
    error: str
    scores: Mapping[str, float | None]
    notes: Mapping[str, str]
    usage: Usage
    cost: float | None
    latency: float | None
    replied: float | None
    tools: tuple[str, ...] = ()
    whole_reply: bool = True
    calls: tuple[ModelCall, ...] = ()
    fields: Mapping[str, float | None] = field(default_factory=dict)
    steps: tuple[TrialStep, ...] = ()
    state: str | None = None
    turns: tuple[Trial, ...] = ()
    failed_turn: int | None = None
    # The prompt has its case as an example, with the right answer.
    is_example: bool = False

    @property
    def is_answered(self) -> bool:
        return self.status in ("ok", "invalid")

    @property
    def answer(self) -> Any:
        """The output, or else the reply that couldn't be used."""
        return self.reply if self.status == "invalid" else self.output

    @property
    def parts(self) -> Sequence[Trial]:
        """A conversation's turns, or else the trial itself."""
        return self.turns or (self,)

    def to_json(self) -> dict[str, Any]:
        case = self.case
        data = {
            "id": case.id,
            "repeat": self.repeat,
            "tags": list(case.labels),
            "inputs": plain(case.inputs),
            "expected": plain(case.expected),
            "columns": plain(case.columns),
            "status": self.status,
            "output": self.output,
            "reply": self.reply,
            "error": str(self.error),
            "tools": list(self.tools),
            "scores": dict(self.scores),
            "notes": {name: str(note) for name, note in self.notes.items()},
            "input_tokens": self.usage.input_tokens,
            "output_tokens": self.usage.output_tokens,
            "cost": self.cost,
            "latency": self.latency and round(self.latency, 4),
        }
        optional = ("calls", "fields", "steps", "state")
        data |= {name: plain(value) for name in optional if (value := getattr(self, name))}
        if self.turns:
            data |= {"turns": [each.to_json() for each in self.turns], "failed_turn": self.failed_turn}
        return data


@dataclass(frozen=True, slots=True)
class Score:
    """A metric's mean over the ``scored`` cases (None without any), with its 95% interval.

    ``unscored`` counts the trials that have no score. ``least`` and ``most`` are what the mean would be
    with all of those at 0 and at 1.
    """

    value: float | None
    low: float
    high: float
    scored: int
    unscored: int
    least: float
    most: float
    lower_is_better: bool = False


@dataclass(frozen=True, slots=True)
class ClassScore:
    """``count`` is the number of answers that should have been this label."""

    precision: Figure
    recall: Figure
    f1: Figure
    count: int


@dataclass(frozen=True, slots=True)
class ClassScores:
    """A field's scores by label. ``f1`` is the macro F1: the mean of theirs."""

    f1: Figure
    labels: Mapping[str, ClassScore]


@dataclass(frozen=True, slots=True)
class Break:
    """Variants of a kind that are shown to break the answer: they ``broke`` so many of so many ``cases``.

    With a ``word``, they are those that lost it. If only some of those break, they are the ones that have
    ``replacement`` in its place, or whose cases have the ``expected`` value. In one of them ``before`` became
    ``after``, which got ``answer``.
    """

    kind: str
    word: str | None
    broke: int
    cases: int
    replacement: str | None = None
    expected: str | None = None
    before: str = field(default="", compare=False)
    after: str = field(default="", compare=False)
    answer: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class WriterReport:
    """What became of the variants that a model was asked to write.

    ``judge`` is the model that checked them, which may be the writer. ``discarded`` counts by reason:
    ``not_reworded``, ``changed_facts``, ``rejected`` and ``no_ruling``.
    """

    model: str
    judge: str | None
    kept: int
    discarded: Mapping[str, int]
    unanswered: int


@dataclass(frozen=True, slots=True)
class GateResult:
    """``name`` is a metric, or ``metric@tag``.

    Whatever its score, a gate on robustness fails with ``breaks``, and can't pass with ``missing_variants``.
    The ``unit`` of a gate on latency is "seconds", and of one on cost "dollars".
    """

    name: str
    threshold: float
    score: Score
    verdict: Verdict
    breaks: tuple[Break, ...] = ()
    missing_variants: int = 0
    unit: str = ""

    def to_json(self) -> dict[str, Any]:
        optional = ("breaks", "missing_variants", "unit")
        return {name: value for name, value in plain(self).items() if value or name not in optional}


@dataclass(frozen=True, slots=True)
class FlakyCase:
    """A case that ``passed`` in only some of its ``repeats``. ``answers`` counts its commonest ones."""

    id: str
    passed: int
    repeats: int
    answers: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class Stability:
    """``spread`` is each metric's standard deviation among a case's repeats, averaged over the cases."""

    spread: Mapping[str, float]
    flaky: Sequence[FlakyCase]


@dataclass(frozen=True, slots=True)
class PerturbationScore:
    """The share of one kind's ``variants`` that passed. Those that ``broke`` have an original that did."""

    preserving: bool
    variants: int
    broke: int
    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Finding:
    """``cause`` and ``evidence`` are what was observed. ``fix`` is to be tried, and ``command`` tests it."""

    rule: str
    cause: str
    evidence: str
    fix: str
    command: str


@dataclass(frozen=True, slots=True)
class EarlierLock:
    """The entry that a run replaced in the lock, or would have replaced had it passed."""

    passed: date
    gates: Mapping[str, float]
    scores: Mapping[str, float | None]


@dataclass(frozen=True, slots=True)
class RunOrigin:
    """What a run was made from. Its paths start at the project's root.

    ``model`` is empty if the target used its own. ``metrics`` holds their digests, ``sources`` the code of
    the prompt's functions, and ``section_texts`` what those wrote for the first case.
    """

    suite: SuiteSpec | None
    cases_file: str
    model: str
    unused_columns: Sequence[str]
    metrics: Mapping[str, str]
    sources: Mapping[str, str]
    section_texts: Mapping[str, str]


@dataclass(frozen=True, repr=False)
class Run:
    """A finished evaluation.

    ``sections`` pairs each section's name with its text. ``slices`` holds the metrics again for each tag
    and group. ``calls`` and ``cost`` count only the requests that this run sent, a judge's included; an
    unknown cost is None. ``stopped`` says why the run ended early, if it did.
    ``variants`` are the trials of generated variants, which count for adaptability alone. ``drift`` is the
    fall of similarity since the lock. The ``advisory`` metrics decide nothing. ``prompt`` is what was
    evaluated, as data; a run that 0.1.0 stored has none. ``breaks`` are the kinds and words that are shown to
    break the answer. ``wording_tested`` says whether a variant had other words; None with no variants.

    ``fields`` scores each expected field by its path. For each field of labels, ``confusion`` counts the
    answers by the expected label and the given one, and ``classes`` scores them. A bare label is "output".

    ``prompt``, ``origin`` and ``example_trials`` are internal, and may change in any release.
    """

    id: str
    name: str
    fingerprint: str
    model: str
    settings: Mapping[str, Any]
    sections: Sequence[tuple[str, str]]
    source: str
    started: datetime
    duration: float
    repeat: int
    cases: Sequence[Case]
    trials: Sequence[Trial]
    metrics: Mapping[str, Score]
    slices: Mapping[str, Mapping[str, Score]]
    gates: Sequence[GateResult]
    verdict: Verdict
    calls: int
    cost: float | None
    warnings: Sequence[str]
    stopped: str
    advisory: Sequence[str] = ()
    variants: Sequence[Trial] = ()
    kinds: Mapping[str, PerturbationScore] = field(default_factory=dict)
    stability: Stability | None = None
    drift: Score | None = None
    correlations: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    prompt: PromptSpec | None = None
    previous: EarlierLock | None = None
    breaks: tuple[Break, ...] = ()
    writer: WriterReport | None = None
    wording_tested: bool | None = None
    fields: Mapping[str, Score] = field(default_factory=dict)
    confusion: Mapping[str, Mapping[str, Mapping[str, int]]] = field(default_factory=dict)
    classes: Mapping[str, ClassScores] = field(default_factory=dict)
    # No case says what a right answer is, so the outputs are there to be read.
    unlabelled: bool = False
    origin: RunOrigin | None = None
    # The trials of the cases that the prompt has as examples. They are not among ``trials``, nor stored.
    example_trials: Sequence[Trial] = field(default=(), compare=False)
    # How many of ``calls`` went through a batch API. ``cost`` has them at half the price of direct calls.
    batched: int = 0

    def __repr__(self) -> str:
        scores = ", ".join(f"{name}={s.value:.3f}" for name, s in self.metrics.items() if s.value is not None)
        return f"<Run of {self.name}: {self.verdict}, {len(self.cases)} cases, {scores}>"

    def count(self, status: Status) -> int:
        return sum(trial.status == status for trial in self.trials)

    @property
    def errors(self) -> int:
        """The trials to which no answer came."""
        return self.count("error")

    @cached_property
    def usage(self) -> Usage:
        """The tokens of all the target's replies, stored ones too."""
        return sum((trial.usage for trial in (*self.trials, *self.variants)), Usage())

    @cached_property
    def full_cost(self) -> float | None:
        """What all the target's replies cost, stored ones too."""
        return total_cost(trial.cost for trial in (*self.trials, *self.variants))

    @cached_property
    def latency(self) -> dict[str, float]:
        """The median and the 95th percentile, in seconds; empty with no answer, or an untimed one."""
        times = latencies_of(self.trials)
        return {f"p{rank}": percentile(times, rank) for rank in (50, 95) if times}

    @property
    def dimensions(self) -> dict[str, list[str]]:
        """The names of the metrics of each dimension."""
        return {
            dimension: [name for name in self.metrics if DIMENSIONS.get(name, "accuracy") == dimension]
            for dimension in ("accuracy", "stability", "adaptability")
        }

    def worst_first(self) -> list[Trial]:
        """Wrong answers, then trials with an error or a missing score, then the rest."""
        return sorted(self.trials, key=lambda t: (-shortfall(self, t), None not in t.scores.values()))

    def to_json(self) -> dict[str, Any]:
        return lazy_json(self, list)


def latencies_of(trials: Iterable[Trial]) -> list[float]:
    """The seconds that each answer took, in rising order. Empty if one is unknown, as it may be slowest."""
    times = [part.latency for trial in trials if trial.is_answered for part in trial.parts]
    return [] if None in times else sorted(each or 0.0 for each in times)


def total_latency(latencies: Iterable[float | None]) -> float | None:
    return total_cost(latencies)  # The same rule holds: a sum with an unknown part is unknown.


def percentile(rising: Sequence[float], rank: int) -> float:
    return rising[len(rising) * rank // 100]


def summary_of(run: Run) -> dict[str, Any]:
    """Everything but the trials, as JSON data."""
    return {
        "verdict": run.verdict,
        "id": run.id,
        "name": run.name,
        "fingerprint": run.fingerprint,
        "model": run.model,
        "settings": plain(run.settings),
        "source": run.source,
        "started": run.started.isoformat(timespec="seconds"),
        "duration": round(run.duration, 3),
        "cases": len(run.cases),
        "repeat": run.repeat,
        "errors": run.errors,
        "invalid": run.count("invalid"),
        "skipped": run.count("skipped"),
        "calls": run.calls,
        "batched": run.batched,
        "cost": run.cost,
        "full_cost": run.full_cost,
        "usage": asdict(run.usage),
        "latency": run.latency,
        "metrics": plain(run.metrics),
        # A tag or an answer may hold a lone surrogate, which ``plain`` refuses in a key.
        "slices": {label: plain(scores) for label, scores in run.slices.items()},
        "stability": run.stability and asdict(run.stability),
        **{name: {k: asdict(v) for k, v in getattr(run, name).items()} for name in ("fields", "classes")},
        "confusion": run.confusion,
        "unlabelled": run.unlabelled,
        "gates": [each.to_json() for each in run.gates],
        "dimensions": run.dimensions,
        "advisory": list(run.advisory),
        **{name: plain(getattr(run, name)) for name in ("kinds", "drift", "correlations", "findings")},
        **{name: plain(getattr(run, name)) for name in ("breaks", "writer", "wording_tested")},
        "sections": plain(run.sections),
        "warnings": list(map(str, run.warnings)),
        "stopped": str(run.stopped) or None,
    } | ({"previous": plain(run.previous)} if run.previous else {})


def lazy_json(run: Run, collect: Callable[[Any], object] = iter) -> dict[str, Any]:
    """``Run.to_json``, in which each trial is turned into data only as it is read."""
    trials = {"trials": run.worst_first(), "variants": run.variants}
    return summary_of(run) | {name: collect(map(Trial.to_json, each)) for name, each in trials.items()}


def is_part_of_accuracy(metric: str) -> bool:
    """One field's or one class's score, which says nothing about a case that ``accuracy`` doesn't."""
    return metric.startswith(("accuracy.", "recall."))


def misses(run: Run, trial: Trial) -> dict[str, float]:
    """How far from perfect an answer is, by each metric of accuracy that lost something."""
    gaps = {
        name: score if run.metrics[name].lower_is_better else 1 - score
        for name, score in trial.scores.items()
        if score is not None and name in run.metrics and name not in (*DIMENSIONS, *run.advisory)
        if not is_part_of_accuracy(name)
    }
    return {name: gap for name, gap in gaps.items() if gap > 1e-6}


def shortfall(run: Run, trial: Trial) -> float:
    return sum(misses(run, trial).values())


Flaky = FlakyCase  # Its name in 0.1.0.
ByKind = PerturbationScore  # Its name in 0.1.0.
