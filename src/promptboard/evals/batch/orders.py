"""A request that the store lacks, from when a trial asks for it until it has a reply or an error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from promptboard.capture.batched import batch_api_for, forward_from
from promptboard.capture.forward import ForwardedModel
from promptboard.core.i18n import marked, tr
from promptboard.core.messages import Reply, Request
from promptboard.errors import Fault, ProviderError
from promptboard.evals.meter import Stopped
from promptboard.models.batch.adapter import batch_api_of, complete_from
from promptboard.models.batch.api import BatchApi, BatchLine, BatchResult, Ending
from promptboard.models.model import Adapter, Model
from promptboard.store.batches import Claim, StoredRequest

# Whoever cancels a batch wants the spending to stop, so that is not sent again.
_FAILURES: dict[Ending, tuple[Fault, str]] = {
    "expired": ("transient", marked("{model} didn't answer before its batch expired.")),
    "missing": ("transient", marked("{model} has no result for this request, or no longer keeps it.")),
    "cancelled": ("account", marked("The batch for {model} was cancelled. Run again to send the rest.")),
    "failed": ("account", marked("The batch for {model} failed: {reason}")),
}


class Unanswered(Exception):
    """No batch has answered the order's line yet."""


class QueueFull(Exception):
    """The provider took none of the batch, as too much is waiting there. The message is its own."""


def api_of(model: Model, adapter: Adapter) -> BatchApi | None:
    return batch_api_for(model.exchange.wire) if isinstance(model, ForwardedModel) else batch_api_of(adapter)


@dataclass(eq=False)
class Order:
    """With no ``api`` it will be sent directly, once it is clear that the run has something to batch."""

    key: str
    since: float
    model: Model
    adapter: Adapter
    request: Request
    api: BatchApi | None
    # What it needs answered next, and the stored batch that has that line.
    line: BatchLine | None = field(default=None, repr=False)
    batch: str = ""
    # The stored requests whose results have been read, and the batches of all that have its key.
    read: list[StoredRequest] = field(default_factory=list, repr=False)
    seen: tuple[str, ...] = ()
    # The cost that the meter holds for it. None until it has been counted as a call.
    reserve: float | None = None
    is_adopted: bool = False
    failures: int = 0
    is_done: bool = False
    error: ProviderError | Stopped | None = None

    @property
    def claim(self) -> Claim:
        assert self.line
        return Claim(self.key, len(self.read), self.line.corrections, self.seen)

    async def reply_from(self, stored: Sequence[StoredRequest]) -> Reply:
        """Raises Unanswered, QueueFull, or the ProviderError that a direct call would have raised."""
        steps = _latest_steps(stored)
        self.read, self.seen = [], tuple(each.batch for each in stored)

        def answers(line: BatchLine) -> BatchResult:
            row = steps[len(self.read)] if len(self.read) < len(steps) else None
            self.line, self.batch = line, row.batch if row else ""
            if not row or not row.result:
                raise Unanswered
            self.read.append(row)
            result = BatchResult(*row.result)
            if result.ending == "queue full":
                raise QueueFull(result.body)
            if result.ending != "answered":
                fault, message = _FAILURES[result.ending]
                reason = result.body or tr("no reason was given.")
                raise ProviderError(tr(message, model=self.adapter.name, reason=reason), fault)
            return result

        if isinstance(self.model, ForwardedModel):
            return await forward_from(self.model, self.request, answers)
        return await complete_from(
            self.adapter, self.request, answers, steps[0].corrections if steps else None
        )

    def raise_error(self, asker: Model) -> None:
        """An application gets the server's own rejection, which its library may know how to answer."""
        if self.error is None:
            return
        if isinstance(asker, ForwardedModel) and isinstance(self.model, ForwardedModel):
            asker.exchange.response = self.model.exchange.response
        raise self.error.with_traceback(None)


def _latest_steps(stored: Sequence[StoredRequest]) -> list[StoredRequest]:
    """A request's first form, and then each corrected one. A run with ``--fresh`` begins them again."""
    steps: list[StoredRequest] = []
    for each in stored:
        if each.step == 0:
            steps = [each]
        elif each.step == len(steps):
            steps.append(each)
    return steps
