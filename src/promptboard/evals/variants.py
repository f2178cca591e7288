"""The variants of many cases. The writer's and the judge's replies are counted and stored like any other."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from promptboard.core.i18n import tr, trn
from promptboard.core.jsondata import as_text, plain
from promptboard.core.text.listing import listed
from promptboard.datasets.case import Case, kind_of, metric_for
from promptboard.datasets.perturbations import SURFACE_KINDS, Perturb, texts_of, variants_of, writer_of
from promptboard.datasets.perturbations.aims import AimedWords, aimed_words
from promptboard.datasets.perturbations.editing import EditableText
from promptboard.datasets.perturbations.terms import lost_words
from promptboard.datasets.perturbations.writer import Assignment, cleaned, flaw_of, form_of
from promptboard.errors import OutputError, ProviderError
from promptboard.evals.judges import for_judge, judge_warnings
from promptboard.evals.meter import Stopped
from promptboard.evals.plan import Plan
from promptboard.evals.results import Trial, WriterReport
from promptboard.evals.runner import Job, Runner
from promptboard.evals.variant_judge import is_faithful
from promptboard.models.model import adapter_of
from promptboard.runtime.prompt import compiled_of
from promptboard.runtime.rendered import outline
from promptboard.runtime.scope import current_scope, scoped

_LABEL_CASES = 4


class VariantWriter:
    """Asks the writer, has its text checked, and counts what becomes of it."""

    def __init__(self, plan: Plan, perturb: Perturb, runner: Runner, fresh: bool) -> None:
        self._plan, self._runner, self._fresh = plan, runner, fresh
        self.models = writer_of(perturb)
        # A plan with no judge takes the scope's model, which is the one under test.
        judges = plan.judges[:1] if plan.judges != current_scope().models[:1] else ()
        self.checkers = judges or (self.models if perturb.writer is not None else ())
        self._outcomes: Counter[str] = Counter()
        self.errors: list[Exception] = []

    async def write(self, case: Case, assignment: Assignment) -> str | None:
        with scoped(harness=self._runner.recorder(Job(self._plan, case, fresh=self._fresh))):
            try:
                outcome, new = await self._attempt(assignment)
            except (ProviderError, Stopped) as error:
                self.errors.append(error)
                return None
        self._outcomes[outcome] += 1
        return new if outcome == "kept" else None

    async def _attempt(self, assignment: Assignment) -> tuple[str, str]:
        with scoped(models=self.models):
            new = await _draft(assignment)
        if flaw := flaw_of(assignment, new):
            return flaw, new
        if not self.checkers:
            return "kept", new
        try:
            with scoped(models=self.checkers):
                is_kept = await is_faithful(assignment.text.value, new, assignment.text.chinese)
        except OutputError:
            return "no_ruling", new
        return "kept" if is_kept else "rejected", new

    def report(self) -> WriterReport:
        discarded = {reason: count for reason, count in sorted(self._outcomes.items()) if reason != "kept"}
        checker = next((each.name for each in self.checkers), None)
        unanswered = len(self.errors) + self._outcomes["no_ruling"]
        return WriterReport(self.models[0].name, checker, self._outcomes["kept"], discarded, unanswered)


async def _draft(assignment: Assignment) -> str:
    """Empty if the writer's reply can't be used."""
    original, new = assignment.text.value, ""
    with suppress(OutputError):
        new = cleaned(await for_judge(assignment.prompt)(original, **assignment.arguments), original)
        if assignment.key and flaw_of(assignment, new):
            others = await for_judge(assignment.synonyms_prompt)(original, **assignment.arguments)
            drafts = map(assignment.with_synonym, others)
            new = next((each for each in drafts if not flaw_of(assignment, each)), new)
    return new


async def make_variants(
    plan: Plan,
    runner: Runner,
    fresh: bool = False,
    progress: Callable[[int, int], object] | None = None,
    trials: Sequence[Trial] = (),
) -> tuple[list[list[Case]], WriterReport | None]:
    """Each case's variants. ``trials`` show the prompts of a target that is a function."""
    cases, perturb = plan.cases, plan.perturb or Perturb()
    made: dict[int, list[Case]] = {}
    queue, aimed = enumerate(cases), _aimed(plan, perturb, trials)
    writer = VariantWriter(plan, perturb, runner, fresh) if writer_of(perturb) else None

    async def work() -> None:
        for index, case in queue:
            write = partial(writer.write, case) if writer else None
            made[index] = await variants_of(case, plan.target, perturb, aimed, write)
            if progress:
                progress(len(made), len(cases))
            await asyncio.sleep(0)  # Rules never wait, and Ctrl-C needs a turn of the loop.

    workers = (runner.options.get("concurrency") or adapter_of(writer.models[0]).concurrency) if writer else 1
    if writer and runner.is_batch:
        await _write_ahead(plan, perturb, aimed, VariantWriter(plan, perturb, runner, fresh), runner, workers)
    await runner.run_workers(work, workers, len(cases))
    notes = judge_warnings(writer.checkers) if writer else []
    if "synonyms" in perturb.kinds and not perturb.synonyms:
        notes.append(
            tr("There are no built-in synonyms. Give a word list with --synonyms, or a model with --writer.")
        )
    # An experiment asks for a few cases at a time, and a word may be varied in the others.
    if len(cases) >= sum(each.group != "perturbed" for each in plan.aims.cases):
        notes += _unvaried_notes(aimed)
        if writer or perturb.synonyms:
            notes += _unreworded_notes(plan, aimed, [made[at] for at in range(len(cases))])
    runner.notes += [each for each in notes if each not in runner.notes]
    if writer and writer.errors:
        runner.notes.append(
            trn(
                "{count} variant is missing, as the writer or its judge gave no answer. Run again to add it. "
                "{error}",
                "{count} variants are missing, as the writer or its judge gave no answer. Run again to add "
                "them. {error}",
                len(writer.errors),
                error=writer.errors[0],
            )
        )
    return [made[index] for index in range(len(cases))], writer.report() if writer else None


async def _write_ahead(
    plan: Plan, perturb: Perturb, aimed: AimedWords, writer: VariantWriter, runner: Runner, workers: int
) -> None:
    """Store all replies together. Asked in turn, each variant of a case would take its own rounds."""
    wanted: list[tuple[Case, Assignment]] = []

    async def note(case: Case, assignment: Assignment) -> None:
        wanted.append((case, assignment))

    for case in plan.cases:
        await variants_of(case, plan.target, perturb, aimed, partial(note, case))
    queue = iter(wanted)

    async def work() -> None:
        for case, assignment in queue:
            await writer.write(case, assignment)

    await runner.run_workers(work, workers, len(wanted))


def _unvaried_notes(aimed: AimedWords) -> Iterator[str]:
    if aimed.over_limit:
        yield tr(
            "The cases share more words than one run aims at, so it is unknown whether the prompt needs "
            "{words}. To test a word, list it in --synonyms.",
            words=listed(aimed.over_limit),
        )
    if aimed.repeated:
        yield tr(
            "The expected answers repeat {words}, so those words weren't varied. If they are "
            "labels, name them in the prompt or its output type.",
            words=listed(aimed.repeated),
        )


def _unreworded_notes(plan: Plan, aimed: AimedWords, made: Sequence[Sequence[Case]]) -> Iterator[str]:
    forms: dict[str, str] = {}
    reworded: set[str] = set()
    for case, variants in zip(plan.cases, made, strict=True):
        own = [e for e in variants if metric_for(e) == "robustness" and kind_of(e) not in SURFACE_KINDS]
        for name, value in case.inputs.items():
            if keys := aimed.keys.get(value) if isinstance(value, str) else None:
                text = EditableText(value, {})
                forms |= {key: form_of(key, text) or key for key in keys if key not in forms}
                reworded.update(*(lost_words(keys, each.inputs[name]) for each in own))
    if words := [word for key, word in forms.items() if key not in reworded]:
        yield tr(
            "No rewording of {words} was tested, so it is unknown whether the prompt needs those words. "
            "List them in --synonyms, or name a capable model with --writer.",
            words=listed(words, 30),
        )


def _aimed(plan: Plan, perturb: Perturb, trials: Sequence[Trial]) -> AimedWords:
    """Chosen once, from all the suite's cases, so that subsets and other versions get the same variants."""
    if perturb.kinds and {"aimed_typo", "reword", "synonyms"}.isdisjoint(perturb.kinds):
        return AimedWords(_with_labels(plan, trials))
    aims = plan.aims
    if aims.words is None:
        prompt = _with_labels(plan, trials)
        inputs = (
            (text, as_text(plain(case.expected)))
            for case in aims.cases or plan.cases
            if case.group != "perturbed"
            for text in texts_of(case, plan.target, perturb, prompt).values()
        )
        aims.words = aimed_words(inputs, prompt, perturb.seed)
    return aims.words


def _with_labels(plan: Plan, trials: Sequence[Trial]) -> str:
    """The prompt's text, and the expected texts that several cases share, which are labels."""
    originals = (case for case in plan.aims.cases or plan.cases if case.group != "perturbed")
    counts = Counter(case.expected for case in originals if isinstance(case.expected, str))
    labels = sorted(label for label, count in counts.items() if count >= _LABEL_CASES)
    return "\n".join([prompt_text(plan, trials), *labels])


def prompt_text(plan: Plan, trials: Sequence[Trial]) -> str:
    """A function's is the lines that all its trials sent."""
    if plan.target.prompt:
        return "\n".join(each.text for each in outline(compiled_of(plan.target.prompt)))
    shared: set[str] | None = None
    for trial in (each for each in trials if each.calls):
        lines = {line for call in trial.calls for _, text in call.messages for line in text.splitlines()}
        shared = lines if shared is None else shared & lines
    return "\n".join(sorted(shared or ()))
