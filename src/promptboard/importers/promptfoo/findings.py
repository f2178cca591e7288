"""What an import has to tell its user."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from promptboard.core.i18n import edit_message, error_message, with_label
from promptboard.core.text.listing import listed


class NotCarried(Exception):
    """A part of the suite can't be written with its meaning. The message says why."""


@dataclass
class ImportLog:
    """``left_out`` holds the places for each reason. ``notes`` are differences that lose nothing."""

    left_out: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    not_needed: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)

    def leave_out(self, place: str, reason: str) -> None:
        if place not in (places := self.left_out.setdefault(reason, [])):
            places.append(place)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def ignore(self, key: str) -> None:
        if key not in self.not_needed:
            self.not_needed.append(key)

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Skip the rest of the block, and list the place, if something in it can't be carried over."""
        try:
            yield
        except NotCarried as error:
            self.leave_out(place, error_message(error))

    def count_left_out(self) -> int:
        return sum(map(len, self.left_out.values()))

    def without_secrets(self, text: str) -> str:
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = text.replace(secret, "REMOVED")
        return text

    def remove_secrets(self) -> None:
        clean = partial(edit_message, edit=self.without_secrets)
        self.notes = list(map(clean, self.notes))
        self.left_out = {clean(reason): list(map(clean, places)) for reason, places in self.left_out.items()}

    def lines(self, most_places: int) -> list[str]:
        return [
            with_label(listed(places, most_places, ""), reason) for reason, places in self.left_out.items()
        ]
