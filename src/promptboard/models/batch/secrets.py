"""Mask the credentials in a batch's results, also in a process that never saw its requests.

The store holds only each one's length and a hash. The hash is keyed with the account's own credentials, so
the store alone gives no way to test a guess.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Sequence

# A length and a hash.
Fingerprint = tuple[int, str]

# The parts of a credential that are long enough to mask, and that JSON writes as they are.
_WORD = re.compile(r'[^\s"\\]{8,}')


def fingerprints_of(secrets: Iterable[str], key: bytes) -> list[Fingerprint]:
    return sorted({(len(word), _hash(word, key)) for each in secrets for word in _WORD.findall(each)})


def find_secrets(texts: Iterable[str], fingerprints: Sequence[Fingerprint], key: bytes) -> set[str]:
    """The parts of the texts that have one of the fingerprints."""
    lengths, hashes = {length for length, _ in fingerprints}, {each for _, each in fingerprints}
    words = {word for text in texts for word in _WORD.findall(text)} if fingerprints else set()
    parts = (word[at : at + size] for word in words for size in lengths for at in range(len(word) - size + 1))
    return {part for part in parts if _hash(part, key) in hashes}


def _hash(text: str, key: bytes) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), key=key, digest_size=8).hexdigest()
