"""The moves that a search tries in each round."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from promptboard.core.i18n import tr
from promptboard.core.text.template_tags import TEMPLATE_TAG
from promptboard.core.tokens import estimate_tokens
from promptboard.evals.results import Trial
from promptboard.experiments.optimize.drafts import EXAMPLES, Draft, DraftSection, Move, tokens_in
from promptboard.experiments.optimize.editable import section_text
from promptboard.experiments.optimize.examples import ExampleCase, ExampleMaker, example_cases, example_sets
from promptboard.experiments.optimize.repair import flipped_since_lock, partly_undoing, undoing
from promptboard.experiments.optimize.rewrites import Frame
from promptboard.experiments.optimize.search import Search
from promptboard.experiments.optimize.writer import SectionWriter, described

# In tokens, with examples, unless the user sets another limit.
MAX_GROWTH = 3500
_FAILURES_SHOWN, _REWRITES, _RULES = 6, 3, 2
# A shorter section is not worth a writer's call.
_LEAST_SHORTENED = 15

SectionPlace = tuple[int, str]


@dataclass
class Proposer:
    """``only`` holds the sections that may change, if the user named some.

    To repair them it needs the ``locked`` version, and that version's scores by case.
    """

    search: Search
    seed: int
    writer: SectionWriter | None = None
    only: Collection[SectionPlace] = ()
    max_growth: int | None = None
    locked: Draft = ()
    locked_scores: Mapping[str, float] = field(default_factory=dict)
    _example_cases: dict[int, list[ExampleCase]] = field(default_factory=dict)

    def for_score(self, round: int) -> list[Move]:
        """The kinds take turns, as a small budget tries only the first moves."""
        kinds = [self._repairs(), self._examples(round), self._written(round)]
        if round == 0:
            # A repair brings back a section that passed, and doesn't drop it.
            kinds.append(
                e for e in self.removals() if not (self.locked and self.locked[e.prompt].section(e.section))
            )
        return [each for each in chain(*zip_longest(*kinds)) if each]

    def is_allowed(self, draft: Draft) -> bool:
        target = self.search.target
        limit = MAX_GROWTH if self.max_growth is None else self.max_growth
        is_repair = bool(self.locked) and tokens_in(draft) <= tokens_in(self.locked) + limit
        fits = tokens_in(draft) - tokens_in(target.start) <= limit and (
            not self.writer or self.writer.fits(draft)
        )
        if problem := target.problem_with(draft):
            self._note(
                tr("A change was not tried, as the prompt would not load with it: {error}", error=problem)
            )
        return (fits or is_repair) and not problem

    def _note(self, text: str) -> None:
        self.search.budget.runner.notes.append(text)

    def removals(self) -> Iterator[Move]:
        for at, section in self._sections():
            if self.search.target.prompts[at].may_remove(section):
                yield Move.removal(at, section.name)
        for at in self._with_example_turns():
            yield Move.to_examples(at, ())

    def fewer_examples(self) -> Iterator[Move]:
        """Each half of them."""
        for at, prompt in enumerate(self.search.best):
            for start in (0, 1):
                if len(prompt.added) > 1:
                    yield Move.to_added(at, prompt.added[start::2])
                if len(prompt.examples) > 1 and at in self._with_example_turns():
                    yield Move.to_examples(at, prompt.examples[start::2])

    def shortenings(self) -> Iterator[Move]:
        for at, section in sorted(self._rewritable(), key=lambda each: -len(each[1].text)):
            is_long = estimate_tokens(Frame.of(section.text).body) >= _LEAST_SHORTENED
            if self.writer and is_long and self.search.runs_left() > 0:
                yield from self.writer.propose("shorten", self.search.best, (at, section.name))

    def _is_open(self, place: SectionPlace) -> bool:
        return place[1] not in self.search.target.prompts[place[0]].kept and (
            not self.only or place in self.only
        )

    def _sections(self) -> list[tuple[int, DraftSection]]:
        sections = ((at, each) for at, prompt in enumerate(self.search.best) for each in prompt.sections)
        return [(at, each) for at, each in sections if self._is_open((at, each.name))]

    def _rewritable(self) -> list[tuple[int, DraftSection]]:
        """Not the text of examples, which may hold cases that are known by their exact lines."""
        prompts = self.search.target.prompts
        return [(at, e) for at, e in self._sections() if prompts[at].may_rewrite(e) and e.name != EXAMPLES]

    def _with_example_turns(self) -> list[int]:
        prompts = enumerate(zip(self.search.target.prompts, self.search.best, strict=True))
        return [
            at
            for at, (p, d) in prompts
            if d.examples and p.has_example_turns and self._is_open((at, EXAMPLES))
        ]

    def _repairs(self) -> Iterator[Move]:
        """A section on safety may only get back the text that passed."""
        target, best = self.search.target, self.search.best
        for place in self.only if self.locked else ():
            at = place[0]
            yield from undoing(place, self.locked[at], best[at])
            if self._is_open(place):
                yield from partly_undoing(place, self.locked[at], best[at])
                if best[at] != target.start[at]:
                    yield from partly_undoing(place, target.start[at], best[at])

    def _examples(self, round: int) -> Iterator[Move]:
        search = self.search
        for at in reversed(range(len(search.best))):
            if self._is_open((at, EXAMPLES)):
                sets = example_sets(
                    self._example_cases_for(at),
                    search.losses(),
                    search.best[at].added,
                    f"{self.seed} {round}",
                )
                yield from (Move.to_added(at, each) for each in sets)

    def _example_cases_for(self, at: int) -> list[ExampleCase]:
        search = self.search
        if at not in self._example_cases:
            first = search.arm(search.target.start).trials
            trials = {case: own[0] for case, own in first.items() if own[0].status == "ok"}
            right = {case for case, trial in trials.items() if self._is_right(trial)}
            maker = ExampleMaker(search.target.plan.target, search.target.prompts[at], trials, right)
            # Those outside the pool come first, so that the pool stays large.
            clusters = sorted(search.sample.clusters, key=set(search.pool).__contains__)
            self._example_cases[at] = example_cases(
                search.sample.cases, clusters, maker, search.guards.is_tagged
            )
            if not self._example_cases[at] and len(search.best) == 1:
                self._note(
                    tr(
                        "No examples were tried. A case needs a known answer in the reply's format, and no "
                        "history, image or critical tag. As a line of text, it may not hold template marks."
                    )
                )
        return self._example_cases[at]

    def _is_right(self, trial: Trial) -> bool:
        scores = [(e, trial.scores[e.name]) for e in self.search.guards.metrics if e.name in trial.scores]
        return bool(scores) and all(score is not None and e.orient(score) >= 0.9 for e, score in scores)

    def _written(self, round: int) -> Iterator[Move]:
        """Each round goes on to other sections and other failures."""
        writer, search, sections = self.writer, self.search, self._rewritable()
        if not writer or not sections or not (failures := search.failures()):
            return
        places = [(at, each.name) for at, each in sections]
        requests = min(_REWRITES, len(places)) + _RULES

        def shown(number: int) -> str:
            start = (round * requests + number) * _FAILURES_SHOWN % len(failures)
            return self._described([*failures[start:], *failures[:start]])

        yield from self._merged(places) if round == 0 and self.locked else ()
        for number in range(requests - _RULES):
            place = places[(round * _REWRITES + number) % len(places)]
            yield from writer.propose("rewrite", search.best, place, failures=shown(number))
        for number in range(_RULES):
            prompts = sorted({at for at, _ in sections})
            own = [e for e in sections if e[0] == prompts[-1 - (round * _RULES + number) % len(prompts)]]
            at, section = max(own, key=_suits_a_rule)
            yield from writer.propose(
                "add_rule", search.best, (at, section.name), failures=shown(-1 - number)
            )

    def _merged(self, places: list[SectionPlace]) -> Iterator[Move]:
        assert self.writer
        search = self.search
        trials = [own[0] for own in search.arm(search.best).trials.values()]
        broken, fixed = (flipped_since_lock(trials, self.locked_scores, search.metric, e) for e in (-1, 1))
        for at, name in places:
            if (old := section_text(self.locked[at], name)) not in (
                "",
                section_text(search.best[at], name),
            ) and fixed:
                cases = {"failures": self._described(broken), "fixed": self._described(fixed)}
                yield from self.writer.propose(
                    "merge", search.best, (at, name), earlier=Frame.of(old).body, **cases
                )

    def _described(self, trials: list[Trial]) -> str:
        inputs = self.search.target.plan.target.inputs
        return described(trials[:_FAILURES_SHOWN], (*inputs.context, *inputs.takes_images))


def _suits_a_rule(pair: tuple[int, DraftSection]) -> tuple[bool, int]:
    """The longest section of fixed text is the likeliest to hold the rules."""
    return not TEMPLATE_TAG.search(pair[1].text), pair[1].text.count("\n")
