"""Find what looks like a credential in JSON data, and keep it out of what is stored or shown."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from operator import methodcaller
from typing import Any

from promptboard.core.i18n import edit_message
from promptboard.core.text.regexes import lazy

MASK = "***"

_CERTAIN_NAME = lazy(
    r"(?:secret|password|passwd|pwd|passphrase|authorization|auth|credentials?|cookie|jwt|bearer|密钥|密码"
    r"|(?:api|access|secret|private|subscription|auth|app|account|client|master|admin|license)keys?"
    r"|(?:api|access|auth|authorization|bearer|refresh|session|security)token)\Z"
)
# Such a name may also be that of an ordinary setting, as model_key or eos_token is.
_POSSIBLE_NAME = lazy(r"(?:(?<!cache)(?<!idempotency)keys?|token|signature|\bsig|\b[as]k)\Z")
_POSSIBLE_VALUE = lazy(r"(?!<|.*\*\*\*)(?:\w+ )?[!-~]{12,}")
# The forms that issuers give their keys.
_KEY = lazy(
    r"(?<![\w-])(?:sk-(?=[a-z_-]*[A-Z\d])[\w-]{12,}|AIza[\w-]{30,}|A[KS]IA[A-Z\d]{16}|LTAI\w{12,}"
    r"|(?:[spr]k_live|gsk|xai|pplx|hf|gh[opsu]|github_pat|glpat|xox[abp])"
    r"[-_](?=[\w-]{0,40}[a-zA-Z\d]{16})[\w-]+"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|(?<=Bearer )(?=[a-z]*[^a-z\s])[\w+/=.~-]{12,}",
    re.ASCII,
)
# The password in an address, or a token in the place of its user.
_LOGIN = lazy(r"(?<=://)([^/:?@\s]*:|(?=[^/:?@\s]{16,}@))([^/?\s]+)(?=@)")
_QUERY = lazy(r"(?<![^?&;])([\w-]+)=([^&;#\s]*)")
_MASKED = lazy(r"(?:^|[=: /\"])\*\*\*(?:[0-9a-f]{6})?(?:$|[@&/;\"])")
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


def credential_values(data: Any) -> list[str]:
    return [secret for _, secret in credentials_in(data)]


def unmasked(data: Any, source: Any) -> Any:
    """Masked data, with the credentials that ``source`` has in the same places.

    A key that it no longer has is left out. Raises LookupError if it lacks a value that may be a setting.
    """
    return _unmask(data, source, masked(source))


def _unmask(data: Any, source: Any, masked_source: Any) -> Any:
    if data == masked_source:
        return source
    if isinstance(data, dict):
        kept = {key: each for key, each in data.items() if each != MASK or _at(source, key) is not None}
        return {key: _unmask(each, _at(source, key), _at(masked_source, key)) for key, each in kept.items()}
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
        if len(secret) >= _SHORTEST_SECRET:
            text = edit_message(text, methodcaller("replace", secret, MASK))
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
        if len(value) == 2 and name == "key" and all(isinstance(each, str) for each in value):
            # A header may be given as a pair.
            return [value[0], _rewrite(value[1], path, _name_of(value[0], value[1], "headers"), replace)]
        name = "key" if name.lower().endswith("headers") else name
        # In a command, an option names the word after it.
        names = [
            name,
            *(
                each if isinstance(each, str) and each.startswith("--") and "=" not in each else name
                for each in value
            ),
        ]
        return [_rewrite(each, path, own, replace) for each, own in zip(value, names, strict=False)]
    if is_credential_name(name) and isinstance(value, str | None) and value != MASK:
        return replace(path, value or "", True)
    return _rewrite_text(value, path, name, replace) if isinstance(value, str) else value


def _name_of(key: str, value: Any, parent: str) -> str:
    if parent in ("properties", "$defs", "definitions") and isinstance(value, Mapping):
        return ""  # In a JSON Schema, "password" only names a field.
    if is_credential_name(parent) and key != "type":
        # {"auth": {"mode": "basic"}} holds an ordinary setting too, so a change to it must be seen.
        return parent if is_credential_name(key) or _POSSIBLE_NAME.search(_fold(key)) else "key"
    if parent == "key" and key == "value":
        return parent
    # Any header may hold a key.
    return "key" if parent.lower().endswith("headers") and not is_credential_name(key) else key


def _rewrite_text(text: str, path: str, name: str, replace: Replace) -> str:
    if text.startswith('{"'):
        with suppress(ValueError, RecursionError):
            data = json.loads(text)
            return text if (safe := _rewrite(data, path, name, replace)) == data else json.dumps(safe)
    text = _KEY.sub(lambda match: replace(path, match[0], False), text)
    if "://" in text or ";" in text or text.startswith("--"):
        text = _LOGIN.sub(lambda m: m[0] if MASK in m[2] else m[1] + replace(path, m[2], True), text)
        text = _QUERY.sub(
            lambda m: f"{m[1]}={_rewrite_word(m[2], path, 'api_key' if m[1] == 'key' else m[1], replace)}",
            text,
        )
    return (
        text
        if "://" in text and not _POSSIBLE_NAME.search(_fold(name))
        else _rewrite_word(text, path, name, replace)
    )


def _rewrite_word(text: str, path: str, name: str, replace: Replace) -> str:
    if is_credential_name(name) and not text.startswith(MASK):
        return replace(path, text, True)
    if _POSSIBLE_VALUE.fullmatch(text) and (
        _POSSIBLE_NAME.search(_fold(name)) or text.split()[-1] in secrets_in()
    ):
        return replace(path, text, False)
    return text
