"""Results of every kind that are built by hand, for reports."""

from dataclasses import replace
from datetime import date, timedelta

from promptboard.advice.calibrate import Calibration, Labelled
from promptboard.advice.dataset import Alike, Conflict, Dataset
from promptboard.advice.generate import GeneratedCases
from promptboard.advice.lint import Advice, Lint
from promptboard.core.messages import Message
from promptboard.evals.results import (
    ClassScore,
    ClassScores,
    Finding,
    FlakyCase,
    GateResult,
    PerturbationScore,
    Stability,
)
from promptboard.experiments.check_results import Check, CheckedPrompt
from promptboard.experiments.matrix_results import CaseOutputs, CellOutput, Matrix, MatrixCell
from promptboard.experiments.optimize.results import Optimization, ProposedChange, RepairCounts, RewriteCounts
from promptboard.experiments.replay.preview import FunctionPrompts, PreviewPrompt, PreviewSection
from promptboard.experiments.results import (
    Blame,
    Comparison,
    Culprit,
    Effect,
    Flip,
    Pruning,
    SectionEffect,
    Side,
)
from promptboard.experiments.stale import StaleResult, StaleResults
from promptboard.monitoring.audit_results import (
    Audit,
    Audits,
    DisputedExample,
    ExampleReview,
    Sweep,
    SweepPoint,
)
from promptboard.monitoring.drift import ScoreChange
from promptboard.monitoring.health import Health, PromptHealth
from promptboard.monitoring.period import Figures, PromptReport, Report, TimelineEntry
from promptboard.monitoring.signals import Signal
from promptboard.monitoring.themes import Theme
from promptboard.prompts.spec import Change
from promptboard.reports.views.request import RequestPreview
from promptboard.runtime.rendered import Rendered, RenderedSection
from promptboard.runtime.steps import TrialStep
from promptboard.stats.intervals import Figure
from tests.support.runs import STARTED, everywhere, score, trial

DAY = date(2026, 3, 2)
DROP = Effect(-0.22, -0.35, -0.1, 60)
HALF = Figure(0.5, 0.3, 0.7)
ACCOUNT = {"metric": "accuracy", "calls": 214, "cost": 0.02, "errors": 0, "duration": 63.0, "stopped": ""}
AWKWARD = "<script>x</script> a|b \\| `c` ``` @octocat #12 [red]*x*[/] \x00\x1b[2J\ud800\uffff\n# 小明"


def flips(words="My card was stolen", count=5):
    return [Flip(trial(f"row {n}", words), trial(f"row {n}", words, "account")) for n in range(count)]


def edit(name="teams", words="- cards: late cards"):
    return Change(
        name, "section", "edited", [" # Teams", "-- cards: lost, stolen or late cards", f"+{words}"]
    )


def blame(name="teams", words="My card was stolen", **changes):
    cause = edit(name, words)
    made = Blame(
        name=name,
        reason=f"Section `{name}` (edited) costs 0.22 of accuracy.",
        warnings=[],
        verdict="sections",
        sections=[name],
        other=[],
        model="local",
        locked=DAY,
        drop=DROP,
        drift=None,
        culprits=[Culprit([cause], DROP, flips(words))],
        changes=[Change("tone", "section", "added", ["+Be brief."]), cause],
        cases=60,
        left_out=2,
        **ACCOUNT,
    )
    return replace(made, **changes)


def comparison(name="triage", words="My card was stolen", **changes):
    made = Comparison(
        name=name,
        reason=f"B ({name}) is worse than A (locked), by about 0.22.",
        warnings=[],
        verdict="worse",
        a=Side("locked", "openai:gpt-5-mini", 0.9, 400, 4, 0.0002),
        b=Side(name, "local", 0.68, 300, 4, None),
        difference=DROP,
        margin=0.05,
        cases=200,
        more_cases=None,
        broken=flips(words),
        fixed=[Flip(each.after, each.before) for each in flips(words, 1)],
        **ACCOUNT,
    )
    return replace(made, **changes)


def pruning(name="tone", words="the task", **changes):
    made = Pruning(
        name=name,
        reason=f"Removing {name} saves 100 tokens a call.",
        warnings=[],
        remove=[name],
        effect=Effect(0, -0.03, 0.03, 200),
        tokens=400,
        tokens_saved=100,
        exact_tokens=False,
        sections=[
            SectionEffect("task", 20, Effect(0.2, 0.1, 0.3, 80), "helps", "the task"),
            SectionEffect(name, 100, Effect(0, -0.03, 0.03, 200), "unnecessary", ""),
            SectionEffect("house-rules", 200, DROP, "hurts", ""),
            SectionEffect("privacy", 80, Effect(0, -1, 1, 0), "untested", "safety"),
        ],
        model="local",
        margin=0.05,
        cases=200,
        **ACCOUNT,
    )
    return replace(made, **changes)


def check(name="triage", words="- cards: late cards"):
    problem = f"section `{name}` changed since it passed on {DAY}"
    stale = CheckedPrompt(name, f"app.py:{name}", DAY, DAY, [problem], [], [edit(name, words)])
    return Check("fail", [CheckedPrompt("spam", "app.py:spam", DAY, DAY, [], ["it is overdue"], []), stale])


def conversation(words):
    steps = (
        TrialStep("tool", words, {words: words}, words),
        TrialStep("retrieval", words, {}, passages=(words,)),
    )
    turn = replace(trial(words, words, words), steps=steps, state=words)
    return replace(turn, turns=(turn, turn), failed_turn=2)


def full_run(words):
    names = ("accuracy", "made_up", "format", "stability", "robustness")
    return replace(
        everywhere(words),
        repeat=2,
        metrics={name: score(unscored=2, lower_is_better=name == "made_up") for name in names},
        advisory=["made_up"],
        stability=Stability({"accuracy": 0.1}, [FlakyCase(words, 1, 2, {words: 2})]),
        kinds={words: PerturbationScore(False, 10, 2, 0.8, 0.5, 0.9)},
        variants=[trial(words, words, words), conversation(words)],
        fields={words: score(), "b": score()},
        confusion={words: {words: {words: 1, "b": 2}, "b": {"b": 1}}},
        classes={words: ClassScores(HALF, dict.fromkeys([words, "b"], ClassScore(HALF, HALF, HALF, 3)))},
        correlations={"accuracy": {"format": 0.95}, "format": {"accuracy": 0.95}},
        findings=[Finding(words, words, words, words, words)],
    )


def matrix(words):
    def cell(status, cost):
        gates = [GateResult("cost", 0.1, score(), "fail", unit="dollars")] if status == "fails" else []
        figures = {"cases": 20, "errors": 0, "behind": DROP, "cost": cost, "tokens": 9, "gates": gates}
        scores = {"metrics": {"accuracy": score(), words: score()}, "fields": {words: score(), "a": score()}}
        latency, confusion = {"p50": 0.2, "p95": 0.4}, {words: {words: {"b": 2}}}
        return MatrixCell(
            words, str(cost), status=status, latency=latency, confusion=confusion, **figures, **scores
        )

    cells = [cell("best", 0.001), cell("worse", 0.002), cell("fails", 0.2)]
    outputs = [CellOutput(words, "ok", 0.5, words), CellOutput(None, "error", None, words), None]
    return Matrix(
        name=words,
        reason=words,
        warnings=[words],
        id="1",
        started=STARTED,
        verdict="pass",
        has_gates=True,
        lower_is_better=False,
        cases=20,
        cells=cells,
        best=[cells[0].name],
        cheapest=cells[0].name,
        outputs=[CaseOutputs(words, {words: words}, words, outputs)] * 12,
        **ACCOUNT,
    )


def audits(words):
    audit = Audit(
        name=words,
        target=words,
        verdict="drift",
        reason=words,
        passed=DAY,
        fingerprint="1",
        failed_gates=[words],
        moves=[ScoreChange(words, "fell", 0.9, 0.68, DROP, 2, [], [], True)],
        changed=[words],
        warnings=[words],
        lint=[Advice(words, words, words, words)],
        examples=ExampleReview(words, True, 1, [DisputedExample(1, words, words, words)]),
        sweep=Sweep(words, [SweepPoint(0, 0.9)]),
    )
    return Audits("drift", [audit], 120, 0.02)


def health(words):
    red = PromptHealth("red", words, [Signal(words, "red", 0.5, 0.1, "1")], ["1"], [Theme(words, 2, [words])])
    return Health({words: red, "1": replace(red, frozen=words), "2": replace(red, status="yellow")})


def optimization(words, **changes):
    compared = comparison(words, words)
    change = ProposedChange(words, "section", "edited", [f"-{words}", f"+{words}"], effect=DROP, tokens=9)
    made = Optimization(
        name=words,
        reason=words,
        warnings=[],
        verdict="better",
        goal="score",
        model="local",
        margin=0.05,
        cases=200,
        held_out=100,
        difference=Effect(0.2, 0.1, 0.3, 100),
        changes=[change, change],
        before=compared.a,
        after=compared.b,
        broken=compared.broken,
        examples=[words],
        writer=RewriteCounts("local", 2, {"language": 1}, 0),
        repair=RepairCounts(4, 3, 2, 2),
        **ACCOUNT,
    )
    return replace(made, **changes)


def period(words):
    now, before = Figures(400, 40, 3, 4.0, 1, 3.0, 7, 6), Figures(200, 2, 0, 2.0, 0, 2.0, 0, 0)
    scores = {words: {"value": 0.9, "low": 0.8, "high": 1, "lower_is_better": False}}
    themes, changes = [Theme(words, 6, [words])], [TimelineEntry(STARTED, words)] * 9
    prompt = PromptReport("red", words, now, before, themes, scores, {}, changes, None)
    prompts = {words: prompt, "1": replace(prompt, frozen=words)}
    return Report(STARTED, STARTED + timedelta(7), True, now, before, prompts)


def one_of_each(words):
    """A result for every view. Every sentence in them that isn't the report's own is ``words``."""
    experiment = {"reason": words, "warnings": [words], "stopped": words, "errors": 1}
    stale = CheckedPrompt(words, words, DAY, DAY, [words], [words], [Change(words, "code", "edited", ["+1"])])
    rows, figures = [Labelled(words, words, words, 0.2, words)], {"auc": Figure(0.8, 0.7, 0.9)}
    duplicates, conflicts = [Alike([words], [words])] * 9, [Conflict([words], words, [words])]
    sections = [RenderedSection(words, "static", words, 3)]
    request = Rendered([Message("system", words)], sections, None, {"temperature": 1}, 9, False, (words,))
    return [
        full_run(words),
        comparison(words, words, **experiment),
        matrix(words),
        blame(words, words, drift=DROP, **experiment),
        pruning(words, words, **experiment),
        optimization(words, **experiment),
        Check("fail", [stale, replace(stale, problems=[], unverified=[words], method="replay")]),
        StaleResults(
            "blame", [StaleResult(words, blame(words, words, **experiment)), StaleResult("1", None, words)]
        ),
        FunctionPrompts(
            words, [PreviewPrompt(words, words, [PreviewSection(words, "system", words, 3)], {})], words
        ),
        audits(words),
        health(words),
        Calibration(words, False, words, False, figures, 0.5, True, rows, rows, 1, 0.1, [words], words),
        Lint(words, [Advice(words, words, words, words)]),
        Dataset(20, 10, {words: 20}, {}, {}, duplicates, conflicts, None, 0.3, 584, [words]),
        GeneratedCases(words, 3, 2, words, {words: 2}, {"duplicate": 1}, [words], 4, 0.1, [words]),
        period(words),
        RequestPreview(words, "1", request),
    ]
