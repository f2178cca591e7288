"""What an adapter needs to know of a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any


@dataclass(frozen=True)
class ModelConfig:
    """The fields of ``pb.Model``, which checks them and picks the adapter."""

    name: str
    _: KW_ONLY
    base_url: str | None = field(default=None, repr=False)
    api_key: str | Sequence[str] | None = field(default=None, repr=False)
    price: tuple[float, float] | None = None
    rpm: float | None = None
    client: Any = field(default=None, repr=False)
    headers: Mapping[str, str] | None = field(default=None, repr=False, hash=False)
