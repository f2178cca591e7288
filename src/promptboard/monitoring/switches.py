"""Record feedback, and freeze or release a prompt."""

from __future__ import annotations

import time
from contextlib import closing

from promptboard import tracing
from promptboard.core.i18n import comma_list, tr
from promptboard.errors import ArgumentError, UsageError
from promptboard.store.database import Database
from promptboard.store.events import has_fallback, versions_of
from promptboard.store.feedback import Rating, save_rating
from promptboard.store.figures import prompt_names
from promptboard.store.freezes import set_frozen
from promptboard.tracing.span import CAPTURED
from promptboard.tracing.switch import store_in_use

MAX_COMMENT = 10_000


def feedback(id: str, score: bool | float, comment: str | None = "", *, store: str | None = None) -> None:
    """Record what a user thought of the answer with this ``Result.id``. It replaces an earlier rating.

    ``score`` is True, False or a number from 0 to 1, where under 0.5 counts as negative.
    """
    if not (isinstance(id, str) and id.isascii() and id.isalnum() and len(id) <= 200):
        raise ArgumentError(tr("Feedback is on a Result's id, not on {id!r:.60}.", id=id))
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        raise ArgumentError(
            tr(
                "A score is True, False or from 0 to 1, not {score!r:.20}. "
                "For five stars, give (stars - 1) / 4.",
                score=score,
            )
        )
    if not isinstance(comment := comment or "", str) or len(comment) > MAX_COMMENT:
        raise ArgumentError(tr("A comment is a text of at most {limit:,} characters.", limit=MAX_COMMENT))
    storable = comment.replace("\0", "").encode(errors="replace").decode().strip()
    with closing(Database(store or store_in_use())) as database:
        save_rating(database, Rating(id, time.time(), float(score), storable))


def freeze(name: str, reason: str = "", *, force: bool = False, store: str | None = None) -> bool:
    """Make every worker that traces to the store answer with the prompt's fallback. False if it was frozen.

    A prompt with no fallback would fail instead, so freezing it needs ``force``.
    """
    tracing.flush()
    with closing(Database(store or store_in_use())) as database:
        if any(each.version == CAPTURED for each in versions_of(database, name, 1)):
            raise UsageError(
                tr(
                    "{name} can't be frozen: the application sends its requests, and they are only traced.",
                    name=name,
                )
            )
        if not force:
            _check_known(database, name)
            if not has_fallback(database, name):
                raise UsageError(
                    tr(
                        "{name} has no fallback, so every call would fail with SYSTEM_BUSY. "
                        "To freeze it anyway, add --force (force=True).",
                        name=name,
                    )
                )
        return set_frozen(database, name, reason or tr("frozen by hand"))


def release(name: str, *, store: str | None = None) -> bool:
    """Let a frozen prompt ask its models again. False if it wasn't frozen."""
    with closing(Database(store or store_in_use())) as database:
        _check_known(database, name)
        return set_frozen(database, name, None)


def _check_known(database: Database, name: str) -> None:
    if name not in (names := prompt_names(database)):
        raise UsageError(
            tr(
                'The store has no prompt "{name}". It has: {names}. '
                "Is PROMPTBOARD_STORE the one that the application uses?",
                name=name,
                names=comma_list(names) or tr("none"),
            )
        )
