"""What tells callers apart, besides their user id: the mount and the context."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from promptboard.flows.manager import full_digest
from promptboard.web.identity import Identity, is_passing

_log = logging.getLogger("promptboard")


@dataclass(frozen=True)
class CallerScope:
    """Digests of the mount, and of each context value by name.

    It ``is_doubtful`` if only an object that can't be read could tell this caller from another. ``state``
    has digests of what may be either a cache or a tenant's data.
    Only idempotency keys depend on it, as they can run again.
    """

    mount: str
    context: Mapping[str, str]
    is_doubtful: bool
    state: Mapping[str, str]

    @property
    def digest(self) -> str:
        return full_digest(self.mount, self.context)


class ScopeReader:
    def __init__(self, name: str, unscoped: Collection[str]) -> None:
        self._name, self._unscoped = name, unscoped
        self._warned: set[str] = set()

    def read(self, host: str, path: str, user: object, context: Mapping[str, Any] | None) -> CallerScope:
        """``path`` is the request's whole path, so it holds every prefix and the values of its variables."""
        digests, state, has_tenant = {}, {}, False
        for key, value in context.items() if isinstance(context, Mapping) else ():
            if (name := str(key)) in self._unscoped or is_passing(None, value):
                continue
            identity = Identity(value)
            if identity.data is not None:
                digests[name] = full_digest(identity.data)
            if not identity.is_whole:
                state[name] = full_digest(Identity(value, reads_state=True).data)
                self._warn(name)
            elif value is not None and not (isinstance(value, str | int | UUID) and str(value) == str(user)):
                has_tenant = True
        mount = full_digest(_host_name(host), path.rpartition("/")[0])
        return CallerScope(mount, digests, bool(state) and not has_tenant, state)

    def _warn(self, name: str) -> None:
        if name not in self._warned:
            self._warned.add(name)
            _log.warning(
                '%(target)s: the context value "%(name)s" is not plain data, so it may not tell tenants '
                "apart, and a repeated Idempotency-Key may run again. If it differs between tenants, add "
                "the tenant's id to the context. Then add \"%(name)s\" to the mount's unscoped=.",
                {"target": self._name, "name": name},
            )


def _host_name(host: str) -> str:
    """Without a port or an address, which name a worker and not a tenant."""
    with suppress(ValueError):
        host = (urlsplit(f"//{host}").hostname or "").rstrip(".")
        ip_address(host)
        return ""
    return "" if host == "localhost" else host
