"""``pb.Model``, and how a model's name leads to its adapter."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from promptboard.core.concurrency import run_sync
from promptboard.core.i18n import comma_list, tr
from promptboard.core.messages import Backend, Usage
from promptboard.errors import ConfigError
from promptboard.models.providers.config import ModelConfig
from promptboard.models.providers.hosted import PROTOCOLS, HostedAdapter
from promptboard.models.providers.registry import COMPATIBLE, PROVIDERS, Provider
from promptboard.models.providers.transport import sdk_of

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OPENAI_HOSTS = re.compile(r"\.(openai|azure)\.com$")


class Adapter(Backend, Protocol):
    """A backend that reaches a model itself. Creating one is cheap and does no I/O."""

    @property
    def endpoint(self) -> str | None:
        """Separates the stored replies of models with the same name. With None, none are stored."""

    @property
    def concurrency(self) -> int:
        """A suitable number of concurrent requests."""

    async def prepare(self) -> None:
        """Do the slow set-up, if any. Raises a ConfigError for a missing key, extra or file."""

    def cost(self, usage: Usage) -> float | None:
        """In US dollars, if the price is known."""

    def token_counter(self) -> Callable[[str], int] | None:
        """The model's tokenizer, if it is on this machine."""


@dataclass(frozen=True)
class Model(ModelConfig):
    """A model with its own address, key or price.

    ``name`` is ``"provider:name"``, or a bare name on the OpenAI-compatible server at ``base_url``.
    ``price`` is US dollars per million input and output tokens. ``rpm`` limits requests a minute, for
    each key. ``client`` is an SDK client of your own. ``headers`` are sent with each request.
    """

    def __post_init__(self) -> None:
        prefix, _, rest = self.name.partition(":")
        known = (prefix in PROVIDERS and rest) or self.name == "local" or (prefix == "local" and rest)
        if not known and not ((self.base_url or self.client is not None) and self.name):
            raise ConfigError(
                tr('Unknown model "{name}". Use {choices}.', name=self.name, choices=_choices())
            )
        if self.client is not None:
            self._check_client()
        keys = self.api_key if isinstance(self.api_key, list | tuple) else [self.api_key or ""]
        if not all(isinstance(each, str) for each in keys):
            raise ConfigError(tr('"{name}": api_key takes text, or a list of texts.', name=self.name))
        if self.price is not None and not _is_price(self.price):
            raise ConfigError(tr('"{name}": price takes two numbers: (input, output).', name=self.name))
        if not isinstance(self.rpm, int | float | None):
            raise ConfigError(tr('"{name}": rpm takes a number.', name=self.name))
        if self.headers is not None:
            self._check_headers()

    def warm(self) -> None:
        """Import its SDK or load its weights now, so that this doesn't count toward a call's timeout."""
        run_sync(self._connect().prepare())

    @property
    def _is_local(self) -> bool:
        return self.name.partition(":")[0] == "local" and not self.base_url and self.client is None

    def _connect(self) -> Adapter:
        if self._is_local:
            from promptboard.models.local.adapter import LocalAdapter

            return LocalAdapter(self.name, self.name.partition(":")[2])
        provider, served_name = self._provider_and_name()
        own = (self.client, self.api_key, self.headers, self.price)
        if type(self) is Model and all(each is None for each in own):
            variables = (provider.url_variable, provider.key_variable)
            return _shared_adapter(self, *map(os.environ.get, variables))
        return HostedAdapter(self, provider, served_name)

    def _provider_and_name(self) -> tuple[Provider, str]:
        prefix, _, rest = self.name.partition(":")
        if prefix in PROVIDERS and rest:
            return PROVIDERS[prefix], rest
        if sdk_of(self.client) == "anthropic":
            return PROVIDERS["anthropic"], self.name
        if self.client is not None and _OPENAI_HOSTS.search(self.client.base_url.host):
            return PROVIDERS["openai"], self.name
        return COMPATIBLE, self.name

    def _check_headers(self) -> None:
        if not isinstance(self.headers, Mapping):
            raise ConfigError(tr('"{name}": headers takes a dict of names and texts.', name=self.name))
        if self._is_local:
            raise ConfigError(tr('"{name}" runs on this machine, so it takes no headers.', name=self.name))
        for header, value in self.headers.items():
            if not isinstance(header, str) or not _HEADER_NAME.fullmatch(header):
                raise ConfigError(
                    tr('"{name}": a key of headers is not a valid header name.', name=self.name)
                )
            if not (isinstance(value, str) and value.isascii() and value.strip().isprintable()):
                raise ConfigError(
                    tr(
                        '"{name}": the header {header} takes one line of ASCII text.',
                        name=self.name,
                        header=header,
                    )
                )

    def _check_client(self) -> None:
        if (sdk := sdk_of(self.client)) is None:
            kind = type(self.client).__name__
            raise ConfigError(
                tr("client= takes a client of the openai or anthropic SDK, not {kind}.", kind=kind)
            )
        if self.base_url or self.api_key:
            raise ConfigError(
                tr('"{name}" has a client, so set the address and the key on that client.', name=self.name)
            )
        if (wanted := PROTOCOLS[self._provider_and_name()[0].protocol].sdk) != sdk:
            raise ConfigError(
                tr(
                    '"{name}" needs a client of the {wanted} SDK, not of the {sdk} SDK.',
                    name=self.name,
                    wanted=wanted,
                    sdk=sdk,
                )
            )


ModelChoice = str | Model | Sequence[str | Model]


@lru_cache(maxsize=256)
def _shared_adapter(model: Model, *_environment: str | None) -> Adapter:
    """An adapter holds the address and the key that the environment had when it was made."""
    return HostedAdapter(model, *model._provider_and_name())


def _is_price(price: object) -> bool:
    return (
        isinstance(price, list | tuple) and len(price) == 2 and all(isinstance(n, int | float) for n in price)
    )


def adapter_of(model: Model) -> Adapter:
    return model._connect()


def chain_of(choice: ModelChoice | None) -> tuple[Model, ...]:
    """The models that ``model=`` names, in the order in which they are tried."""
    if choice is None:
        return ()
    items = choice if isinstance(choice, list | tuple) else [choice]
    if not items or not all(isinstance(item, str | Model) for item in items):
        raise ConfigError(
            tr("model= takes a name, a pb.Model or a list of them, not {type}.", type=type(choice).__name__)
        )
    return tuple(item if isinstance(item, Model) else Model(str(item).strip()) for item in items)


def default_chain(*, required: bool = True) -> tuple[Model, ...]:
    if name := os.environ.get("PROMPTBOARD_MODEL", "").strip():
        return chain_of(name)
    if required:
        raise ConfigError(
            tr(
                "No model is named. Pass model= or --model, or set PROMPTBOARD_MODEL, to {choices}.",
                choices=_choices(),
            )
        )
    return ()


def _choices() -> str:
    return tr(
        "{hosted}, local:granite-350m (a small model for trying things out), local:REPO_OR_FILE, "
        "or pb.Model(NAME, base_url=...) for any OpenAI-compatible server",
        hosted=comma_list(f"{prefix}:NAME" for prefix in PROVIDERS),
    )
