"""Find what looks like a credential in JSON data, and keep it out of what is stored or shown."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from promptboard.core.text.regexes import lazy

MASK = "***"

_CERTAIN_NAME = lazy(
    r"(?:secret|password|passwd|pwd|passphrase|authorization|auth|credentials?|cookie|jwt|bearer|密钥|密码"
    r"|(?:api|access|secret|private|subscription|auth|app|account|client|master|admin|license)keys?"
    r"|(?:api|access|auth|authorization|bearer|refresh|session|security)token)\Z"
)
# Such a name may also be that of an ordinary setting, as model_key or eos_token is.
_POSSIBLE_NAME = lazy(r"(?:(?<!cache)(?<!idempotency)key|token|signature|\bsig|\b[as]k)\Z")
_POSSIBLE_VALUE = lazy(r"(?:\w+ )?[\w+/=.:~-]{12,}")
# The forms that issuers give their keys, and the password in an address.
_KEY = lazy(
    r"(?<![\w-])(?:(?:sk|pk|rk|gsk|xai|pplx|hf|gh[opsu]|github_pat|glpat|xox[abp])"
    r"[-_](?=[a-z_-]*[A-Z\d])[\w-]{12,}"
    r"|AIza[\w-]{30,}|A[KS]IA[A-Z\d]{16}|LTAI\w{12,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
    r"|(?<=Bearer )(?=[a-z]*[^a-z\s])[\w+/=.~-]{12,}",
    re.ASCII,
)
_LOGIN = lazy(r"(?<=://)([^/:?@\s]*:)([^/?\s]+)(?=@)")
_QUERY = lazy(r"(?<=[?&;])([\w-]+=)([^&;#\s]+)")
_MASKED = lazy(r"(?:^|[=: /])\*\*\*(?:[0-9a-f]{6})?(?:$|[@&/;])")
_SECRET_VARIABLES = ("_API_KEY", "_TOKEN", "_SECRET", "_PASSWORD", "_SECRET_KEY", "_ACCESS_KEY")
_SHORTEST_SECRET, _LONGEST_WORD = 8, 16

Replace = Callable[[str, str, bool], str]


@lru_cache(maxsize=1024)
def is_credential_name(name: str) -> bool:
    return bool(_CERTAIN_NAME.search(_fold(name)))


def masked(data: Any) -> Any:
    """The data with ``***`` for each credential, so that it is the same whichever key a machine has.

    A value that may instead be an ordinary setting gets a short hash too, so that a change to it is seen.
    """

    def mask(path: str, value: str, is_certain: bool) -> str:
        return MASK if is_certain else MASK + hashlib.sha256(value.encode(errors="replace")).hexdigest()[:6]

    return _rewrite(data, "", "", mask)


def credentials_in(data: Any) -> list[tuple[str, str]]:
    """Each credential, after the path of keys that leads to it."""
    found: list[tuple[str, str]] = []

    def note(path: str, value: str, is_certain: bool) -> str:
        if value:
            found.append((path, value.removeprefix("Bearer ")))
        return MASK

    _rewrite(data, "", "", note)
    return found


def unmasked(data: Any, source: Any) -> Any:
    """Masked data, with the credentials that ``source`` has in the same places.

    Raises LookupError if it lacks one.
    """
    return _unmask(data, source, masked(source))


def _unmask(data: Any, source: Any, masked_source: Any) -> Any:
    if data == masked_source:
        return source
    if isinstance(data, dict):
        return {key: _unmask(each, _at(source, key), _at(masked_source, key)) for key, each in data.items()}
    if isinstance(data, list):
        return [_unmask(each, _at(source, n), _at(masked_source, n)) for n, each in enumerate(data)]
    if isinstance(data, str) and _MASKED.search(data):
        raise LookupError(data)
    return data


def _at(data: Any, key: Any) -> Any:
    try:
        return data[key] if isinstance(data, dict | list) else None
    except (LookupError, TypeError):
        return None


def mask_secrets(text: str, secrets: Iterable[str]) -> str:
    """Some servers quote the key that they reject."""
    for secret in secrets:
        text = text.replace(secret, MASK) if len(secret) >= _SHORTEST_SECRET else text
    return text


def secrets_in(*given: str) -> tuple[str, ...]:
    """These and the environment's. A key such as "anything" is a local server's dummy, and also a word."""
    secrets = map(str.strip, (*given, *_environment_secrets()))
    return tuple(each for each in secrets if not (each.isalpha() and len(each) < _LONGEST_WORD))


def _environment_secrets() -> Iterator[str]:
    for name in os.environ:
        if name.endswith(_SECRET_VARIABLES):
            yield from os.environ[name].split(",")  # A variable may hold several keys.


def _fold(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", name.lower())


def _rewrite(value: Any, path: str, name: str, replace: Replace) -> Any:
    """``name`` is the key that says what the value is."""
    if isinstance(value, Mapping):
        return {
            key: _rewrite(each, f"{path}.{key}".lstrip("."), _name_of(str(key), each, name), replace)
            for key, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [_rewrite(each, path, name, replace) for each in value]
    if is_credential_name(name) and not isinstance(value, bool) and value != MASK:
        return replace(path, "" if value is None else str(value), True)
    return _rewrite_text(value, path, name, replace) if isinstance(value, str) else value


def _name_of(key: str, value: Any, parent: str) -> str:
    if parent == "properties" and isinstance(value, Mapping):
        return ""  # In a JSON Schema, "password" only names a field.
    if is_credential_name(parent) and key != "type":
        return parent
    # Any header may hold a key.
    return "key" if parent.lower().endswith("headers") and not is_credential_name(key) else key


def _rewrite_text(text: str, path: str, name: str, replace: Replace) -> str:
    if "://" in text:
        text = _LOGIN.sub(lambda m: m[0] if m[2] == MASK else m[1] + replace(path, m[2], True), text)
        text = _QUERY.sub(lambda m: m[1] + _rewrite(m[2], path, m[1][:-1], replace), text)
    text = _KEY.sub(lambda match: replace(path, match[0], True), text)
    if _POSSIBLE_VALUE.fullmatch(text) and (
        _POSSIBLE_NAME.search(_fold(name)) or text.split()[-1] in secrets_in()
    ):
        return replace(path, text, False)
    return text
