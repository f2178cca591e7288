"""Moves that a model writes. Its replies are counted and stored like any other."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import error_message
from promptboard.core.jsondata import as_json, as_text, plain
from promptboard.core.tokens import estimate_tokens, head
from promptboard.errors import OutputError, ProviderError
from promptboard.evals.judges import for_judge
from promptboard.evals.meter import Stopped
from promptboard.evals.results import Trial
from promptboard.evals.runner import Job, Runner
from promptboard.experiments.optimize.drafts import Draft, Move
from promptboard.experiments.optimize.editable import section_text
from promptboard.experiments.optimize.held_out import CaseSample
from promptboard.experiments.optimize.results import RewriteCounts
from promptboard.experiments.optimize.rewrites import CaseTexts, Flaw, Frame, cleaned, flaw_of
from promptboard.experiments.optimize.target import EditableTarget
from promptboard.experiments.optimize.writer_prompts import PROMPTS, Request
from promptboard.models.model import Model
from promptboard.runtime.scope import scoped

# All rewrites together may add half of the prompt's text, or so many tokens if that is more.
LEAST_GROWTH = 150
_QUOTED_TOKENS = 200
_BULLET = re.compile(r"[-*•] ")


class SectionWriter:
    """``max_growth`` is in tokens, if the user set it. ``errors`` say why requests got no answer."""

    def __init__(
        self, model: Model, target: EditableTarget, sample: CaseSample, runner: Runner, max_growth: int | None
    ) -> None:
        self._model, self._target, self._runner = model, target, runner
        self._job, self._cases = Job(target.plan, sample.cases[0]), CaseTexts(sample.cases)
        start = _text_tokens(target.start)
        self._limit = start + (max(LEAST_GROWTH, start // 2) if max_growth is None else max_growth)
        self._dropped, self._kept = Counter[str](), 0
        self.errors: list[str] = []

    def counts(self) -> RewriteCounts:
        return RewriteCounts(self._model.name, self._kept, dict(self._dropped), len(self.errors))

    def propose(self, request: Request, draft: Draft, place: tuple[int, str], **given: str) -> list[Move]:
        """The move, or nothing if the writer's text is dropped."""
        at, name = place
        frame, whole = Frame.of(section_text(draft[at], name)), "\n\n".join(draft[at].messages.values())
        room = max(self._limit - _text_tokens(draft), 0) + estimate_tokens(frame.body)
        arguments = {"prompt": whole, "section": frame.body, **given}
        if (reply := self._ask(request, self._target.prompts[at].language, arguments, room)) is None:
            return []
        new = cleaned(reply, frame)
        if request == "add_rule" and new:
            new = _with_rule(frame.body, new)
        flaw: Flaw | None = flaw_of(frame.body, new, whole, self._cases)
        if request == "shorten":
            room = estimate_tokens(frame.body) - 1
        if flaw := flaw or ("too_long" if estimate_tokens(new) > room else None):
            self._dropped[flaw] += 1
            return []
        self._kept += 1
        return [Move.to_text(at, name, frame.around(new))]

    def fits(self, draft: Draft) -> bool:
        """Rewrites that were made for the same draft may be too long together."""
        return _text_tokens(draft) <= self._limit

    def _ask(self, request: Request, language: str, arguments: dict[str, str], room: int) -> str | None:
        with scoped(models=(self._model,), harness=self._runner.recorder(self._job)):
            prompt: Any = for_judge(PROMPTS[request][language])
            # A hosted model may need any number of tokens to reason. A small one may never stop.
            if self._model.name.startswith("local"):
                prompt = prompt.replace(max_tokens=room * 3 // 2 + 20)
            try:
                return str(
                    run_sync(prompt(**{name: arguments[name] for name in prompt.__signature__.parameters}))
                )
            except OutputError as error:
                self._dropped["too_long" if error.code == "TRUNCATED" else "unusable"] += 1
            except (ProviderError, Stopped) as error:
                self.errors.append(error_message(error))
        return None


def described(trials: Sequence[Trial], unsent: Collection[str]) -> str:
    """A line of JSON for each, with what the metrics said of it. No model may see the ``unsent`` inputs."""
    lines = []
    for whole in trials:
        trial = whole.turns[whole.failed_turn - 1] if whole.failed_turn else whole
        asked = trial.case.right_answer
        reasons = [trial.error, *(f"{name}: {note}" for name, note in whole.notes.items())]
        fields = {"got": trial.answer, "expected": asked, "reason": "; ".join(filter(None, reasons)) or None}
        sent = {name: value for name, value in trial.case.shown_inputs.items() if name not in unsent}
        values = {**sent, **{name: value for name, value in fields.items() if value is not None}}
        lines.append(as_json({name: head(as_text(plain(v)), _QUOTED_TOKENS) for name, v in values.items()}))
    return "\n".join(lines)


def _with_rule(body: str, rule: str) -> str:
    bullet = _BULLET.match(body.rpartition("\n")[2])
    if bullet and not _BULLET.match(rule):
        rule = bullet[0] + rule
    return f"{body}\n{rule}" if body else rule


def _text_tokens(draft: Draft) -> int:
    return sum(each.text_tokens for each in draft)
