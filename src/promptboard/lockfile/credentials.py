"""The credentials that 0.1.0 wrote into a lock."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from promptboard.core.credentials import credentials_in, masked
from promptboard.core.i18n import comma_list, tr

_ADDRESSES = ("base_url", "own_model")


def exposed_in(entry: dict[str, Any]) -> list[str]:
    """The places in an entry's JSON that hold a credential."""
    parts = {"settings": entry["prompt"]["settings"], **{name: entry.get(name) for name in _ADDRESSES}}
    return list(dict.fromkeys(path for path, _ in credentials_in(parts)))


def without_credentials(entry: dict[str, Any]) -> dict[str, Any]:
    prompt = entry["prompt"] | {"settings": masked(entry["prompt"]["settings"])}
    return entry | {"prompt": prompt} | {name: masked(entry[name]) for name in _ADDRESSES if name in entry}


def exposure_warning(name: str, places: Sequence[str]) -> str:
    return tr(
        "The lock's entry for {name} was written with what looks like a credential, in {places}. Revoke it, "
        "as git's history and older runs in the store keep it. Each --lock removes it from the lock. "
        "Give the new one to pb.Model.",
        name=name,
        places=comma_list(places),
    )
