"""What a runner has seen of the calls that functions make, and what it has missed."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import lru_cache

from promptboard.capture.calls import Observation, SeenCall
from promptboard.capture.discovery import FoundPrompt, find_prompts
from promptboard.capture.places import function_of
from promptboard.core.i18n import tr
from promptboard.core.messages import Reply
from promptboard.datasets.case import Case
from promptboard.errors import ConfigError
from promptboard.evals.plan import Plan
from promptboard.evals.results import ModelCall, Trial
from promptboard.runtime.target import was_replayed


class CallLog:
    """With ``keeps_all``, ``observations`` holds each trial's calls by its case's hash and its repeat."""

    def __init__(self) -> None:
        self.keeps_all = self.is_locking = False
        self.observations: dict[tuple[str, int], Observation] = {}
        self._silent = self._trials = 0
        self._unseen: dict[str, None] = {}
        self.versions: set[Hashable] = set()
        # For each place that sends, the first trial that reached it and got all its replies.
        self.first_uses: list[tuple[Plan, Case, Observation]] = []
        self._places: set[Hashable] = set()
        self._swapped: set[str] = set()
        # Most requests have the same system prompt, and hold one copy of it between them.
        self._shared: Callable[[str], str] = lru_cache(1024)(str)

    @property
    def is_complete(self) -> bool:
        """A function that made no call that was seen may have made one in another way."""
        return not self._unseen and not self._saw_no_call

    @property
    def _saw_no_call(self) -> bool:
        return 0 < self._trials == self._silent

    def add(self, plan: Plan, case: Case, repeat: int, observation: Observation) -> str:
        """Returns the reason why the trial must not be scored, or an empty string."""
        self._trials += 1
        self._silent += not observation.calls
        if observation.unseen:
            self._unseen[observation.unseen] = None
        if self.keeps_all and not getattr(self.observations.get((case.hash, repeat)), "calls", None):
            self.observations[case.hash, repeat] = observation
        self.versions.add((plan.edits, plan.models))
        if observation.calls:
            self._swapped.update(each.name for each in plan.models)
        places = {call.site for call in observation.calls}
        if places - self._places and all(call.reply for call in observation.calls):
            self._places |= places
            self.first_uses.append((plan, case, observation))
        if was_replayed(plan.target, case.hash):
            return tr(
                "The function keeps its answers, and a check has given it this case's. Use a new process."
            )
        return ""

    def check_asked(self, plan: Plan, chosen: object) -> None:
        """A model that was never asked must not be reported as tested. ``chosen`` is from ``--model``."""
        if plan.must_ask and self._saw_no_call:
            raise ConfigError(
                tr(
                    "{target} asked a model when it was locked, and now sent no request that promptboard "
                    "could see. If it keeps its answers, switch off that cache.",
                    target=plan.target.name,
                )
            )
        if chosen and not plan.target.prompt and plan.models and plan.models[0].name not in self._swapped:
            raise ConfigError(
                tr(
                    "{target} sent no request that promptboard could see, so {model} was not asked. It "
                    "calls no model, caches its answers, or asks from another process. Leave out --model.",
                    target=plan.target.name,
                    model=plan.models[0].name,
                )
            )

    def warnings(self, *, has_limits: bool) -> list[str]:
        warnings = [tr("{reason} It is not counted, stored or locked.", reason=each) for each in self._unseen]
        if has_limits and not warnings and not self.is_complete:
            warnings.append(
                tr("The function sent no request that promptboard could see, so the limits didn't reach it.")
            )
        return warnings

    def records(self, observation: Observation) -> tuple[ModelCall, ...]:
        return tuple(map(self._record, observation.calls))

    def find_prompts(self, plan: Plan) -> list[FoundPrompt]:
        # In an order that doesn't depend on which trial ended first.
        return find_prompts((each for _, each in sorted(self.observations.items())), plan.target.name)

    def with_names(self, trial: Trial) -> Trial:
        """After ``find_prompts``, which names each call's prompt."""
        observation = self.observations.get((trial.case.hash, trial.repeat))
        if not trial.calls or not observation:
            return trial
        return replace(trial, calls=self.records(observation))

    def _record(self, call: SeenCall) -> ModelCall:
        reply = call.reply or Reply("")
        return ModelCall(
            prompt=call.prompt or (call.caller.prompt.name if call.caller else function_of(call.place)),
            model=call.model or call.request.model,
            messages=tuple(
                (each.role, self._shared(each.text)) for each in (call.edited or call.request).messages
            ),
            reply=call.reply.text if call.reply else None,
            tool_calls=reply.tool_calls,
            usage=reply.usage,
            cost=reply.cost,
        )
