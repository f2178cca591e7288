"""A request that waits for a batch, and how a metric's other questions get into the same batch."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from promptboard.core.i18n import tr
from promptboard.evals.meter import Stopped

T = TypeVar("T")
Item = TypeVar("Item")


class Deferred(Stopped):
    """The code will run again when the reply has come. Its further requests are refused, until ``resume``."""

    def __init__(self, resume: Callable[[], None] = lambda: None) -> None:
        super().__init__(tr("This request waits for a batch, and the code that sent it will run again."))
        self.resume = resume


async def independently(ask: Callable[[Item], Awaitable[T]], items: Iterable[Item]) -> list[T]:
    """One after another. As none needs another's answer, those that wait for a batch share one round."""
    answers: list[T] = []
    deferred = None
    for item in items:
        try:
            answers.append(await ask(item))
        except Deferred as error:
            (deferred := error).resume()
    if deferred:
        raise deferred
    return answers
