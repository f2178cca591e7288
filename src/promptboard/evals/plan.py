"""A plan: a suite with its cases read and everything checked, ready to run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from promptboard.core.i18n import tr
from promptboard.core.messages import Usage
from promptboard.datasets.case import Case
from promptboard.datasets.columns import MetricsInUse
from promptboard.datasets.loader import CaseSet, load_cases
from promptboard.errors import ConfigError
from promptboard.evals.aggregators import Aggregator, Drift, RunAggregator
from promptboard.evals.gates import Gate
from promptboard.evals.metrics.metric import Scorer
from promptboard.evals.named_metrics import Breakdown
from promptboard.evals.stand_ins import StandIns
from promptboard.lockfile.suite_spec import SuiteSpec
from promptboard.models.model import Model, ModelChoice, chain_of, default_chain
from promptboard.runtime.prompt import Prompt, models_of
from promptboard.runtime.scope import current_scope
from promptboard.runtime.target import Target

if TYPE_CHECKING:
    from promptboard.capture.edits import Edits
    from promptboard.datasets.perturbations import Perturb
    from promptboard.datasets.perturbations.aims import AimedWords


@dataclass(frozen=True)
class CaseSource:
    """A file or a list of dicts, and how to read it."""

    cases: Path | Iterable[Mapping[str, Any]]
    columns: Mapping[str, str]
    sheet: str | None
    encoding: str | None
    metrics: MetricsInUse | None = None

    @property
    def path(self) -> Path | None:
        return self.cases if isinstance(self.cases, Path) else None

    def read(self, target: Target) -> CaseSet:
        return load_cases(self.cases, target, self.columns, self.sheet, self.encoding, metrics=self.metrics)


@dataclass
class Aims:
    """All of a suite's cases, and the words to vary in each text, once they have been chosen.

    The plans that are made from one plan share it, so that they ask the same variants.
    """

    cases: Sequence[Case] = ()
    words: AimedWords | None = None


@dataclass(frozen=True)
class Plan:
    """``models`` and ``judges``, if any, answer the target's prompts and the metrics'.

    ``digests`` tell when a metric has changed. ``find_spec`` gives the spec that would load the plan again
    from the working folder, if there is one.
    """

    target: Target
    cases: Sequence[Case]
    scorers: Sequence[Scorer] = ()
    _: KW_ONLY
    aggregators: Sequence[Aggregator] = ()
    breakdown: Breakdown = field(default_factory=Breakdown)
    # Nothing says what a right answer is, and no metric or gate was asked for.
    is_unlabelled: bool = False
    gates: Sequence[Gate] = ()
    repeat: int = 1
    models: tuple[Model, ...] = ()
    judges: tuple[Model, ...] = ()
    # The judge may not be of the tested model's family.
    impartial: bool = False
    stand_ins: StandIns = field(default_factory=StandIns)
    perturb: Perturb | None = None
    aims: Aims = field(default_factory=Aims, compare=False)
    digests: Mapping[str, str] = field(default_factory=dict)
    compute_digests: Callable[[], Mapping[str, str]] = dict
    warnings: Sequence[str] = ()
    unused_columns: Sequence[str] = ()
    source: CaseSource | None = None
    # Another version of the prompts that a function sends.
    edits: Edits | None = None
    # A run in which the function sends nothing says nothing about its prompts.
    must_ask: bool = False
    # Where the cases are in the source, if they are a subset.
    positions: Sequence[int] | None = None
    find_spec: Callable[[], SuiteSpec | None] = lambda: None

    def subset(self, hashes: Collection[str]) -> Plan:
        """On the cases with these hashes, with the metrics that all the cases chose."""
        placed = zip(self.positions or range(len(self.cases)), self.cases, strict=True)
        kept = {position: case for position, case in placed if case.hash in hashes}
        return replace(self, cases=list(kept.values()), positions=list(kept))

    def with_prompt(self, prompt: Prompt[..., Any]) -> Plan:
        """With another version of its prompt. It keeps the model, if ``with_model`` has set one."""
        target = Target(prompt)
        if not self.source or target.inputs.schema == self.target.inputs.schema:
            return replace(self, target=target)
        # A file's parameters are its variables, so another text may take other columns.
        read = self.source.read(target)
        scorers = [Scorer(each.metric, target.inputs.names, read.others) for each in self.scorers]
        cases = read.cases if self.positions is None else [read.cases[each] for each in self.positions]
        return replace(self, target=target, cases=cases, scorers=scorers)

    def with_model(self, model: ModelChoice | None) -> Plan:
        """On this model. With None, on the one that it has, or that the prompt would use by itself."""
        scope, prompt = current_scope(), self.target.prompt
        models = (
            chain_of(model) or self.models or (scope.chain(models_of(prompt)) if prompt else scope.models)
        )
        judges = self.judges or scope.models
        if judged := [each.name for each in self.scorers if each.builtin.judged]:
            judges = judges or default_chain(required=False)
            if not judges:
                raise ConfigError(
                    tr(
                        "{judged} needs a judge. Name a model of another family with --judge (judge=).",
                        judged=judged[0],
                    )
                )
        return replace(self, models=models[:1], judges=judges[:1])

    def aggregator(self, name: str) -> Aggregator | None:
        return next((each for each in self.aggregators if each.name == name), None)

    @property
    def reads_context(self) -> bool:
        """Whether a metric may want what a function's requests held."""
        return any(each.builtin.asks_without_source or "retrieved" in each.names for each in self.scorers)

    @property
    def drift(self) -> Drift | None:
        return next((each for each in self.aggregators if isinstance(each, Drift)), None)

    @property
    def has_drift_gate(self) -> bool:
        return any(isinstance(self.aggregator(gate.metric), Drift) for gate in self.gates)

    @property
    def gated_across_trials(self) -> list[str]:
        """The gated metrics that score a case by its repeats or its variants."""
        scored, gated = {each.name for each in self.scorers}, {gate.metric for gate in self.gates}
        return [each.name for each in self.aggregators if each.per_case and each.name in gated - scored]

    @property
    def run_metrics(self) -> dict[str, RunAggregator]:
        """They have no score for each case, so a test of them takes all the cases."""
        return {each.name: each for each in self.aggregators if isinstance(each, RunAggregator)}


@dataclass(frozen=True)
class Estimate:
    """What a run would send, apart from stored replies, second tries and judges. None is unknown."""

    cases: int
    calls: int | None
    usage: Usage | None
    cost: float | None
