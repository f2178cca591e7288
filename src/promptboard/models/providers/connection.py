"""How a model is reached: its address, key, proxy and SDK client, and what a failure to connect means."""

from __future__ import annotations

import base64
import hashlib
import importlib
import ipaddress
import os
import re
import sys
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from promptboard.core.credentials import credential_values, is_credential_name, masked
from promptboard.core.extras import require
from promptboard.core.i18n import paragraph, tr
from promptboard.core.messages import Usage
from promptboard.errors import ConfigError, ProviderError
from promptboard.models.prices import cost_of
from promptboard.models.providers.clients import shared_client, shared_ssl_context
from promptboard.models.providers.config import ModelConfig
from promptboard.models.providers.registry import Provider
from promptboard.models.providers.sizes import limit_response
from promptboard.models.providers.transport import Transport

# The SDKs keep only 100 idle connections, and would open the rest again and again.
_CONNECTIONS = 1000
# What the HTTP stack would import on the loop, during the first request.
_LATE_IMPORTS = ("aiohttp", "anyio._backends._asyncio", "anyio.to_thread")
_URL = re.compile(r"https?://([^/\s?#]*@)?([^/:\s?#]+|\[[\w:.]+\])(:\d{1,5})?([/?]\S*)?")
# The headers that the SDKs set themselves, or that only say who pays.
NEUTRAL_HEADER = re.compile(
    r"accept(-encoding)?|connection|content-type|user-agent|x-stainless-.*|anthropic-version"
    r"|authorization|(x-)?api-key|openai-(organization|project)",
    re.IGNORECASE,
)


def public_url(url: str) -> str:
    """An address without the credentials that it may hold."""
    return re.sub(r"(?<=//)[^/?]*@|\?.*", "", url).rstrip("/")


def public_endpoint(model: ModelConfig) -> str | None:
    """A model's own address, for a lock. A hash stands for the query and headers, which may pick a model."""
    address = public_url(url := model.base_url or "")
    routing: list[object] = [masked(url).partition("?")[2]]
    headers = {name.lower(): value for name, value in (model.headers or {}).items()}
    # A key differs from one machine to the next.
    routing += sorted(
        (name, value) for name, value in masked(headers).items() if not is_credential_name(name)
    )

    if not url and not any(routing):
        return None
    return with_hash(masked(address) or "its provider", routing)


def with_hash(address: str, routing: list[object]) -> str:
    if not any(routing):
        return address
    return f"{address}#{hashlib.sha256(ascii(routing).encode()).hexdigest()[:16]}"


class Connection:
    """Creating one is cheap and does no I/O. ``address`` holds no credentials."""

    def __init__(self, model: ModelConfig, provider: Provider, sdk: str) -> None:
        self._model, self._provider, self._sdk = model, provider, sdk
        if model.client is not None:
            self._url = str(model.client.base_url)
            self._key = str(getattr(model.client, "api_key", None) or "")
        else:
            self._url = model.base_url or os.environ.get(provider.url_variable) or provider.url
            keys = model.api_key or os.environ.get(provider.key_variable, "")
            listed = keys.split(",") if isinstance(keys, str) else keys
            self._key = next(filter(None, map(str.strip, listed)), "")
        self._headers = {name: value.strip() for name, value in (model.headers or {}).items()}
        self._endpoints: dict[str | None, str] = {}

    @cached_property
    def address(self) -> str:
        return str(masked(public_url(self._url)))

    @property
    def endpoint(self) -> str:
        """The address, with a hash of the query and the headers, by which a gateway may pick the model."""
        if self._model.client is not None:
            return self._endpoint(None)
        custom = os.environ.get(f"{self._sdk.upper()}_CUSTOM_HEADERS") if self._is_sdk_vendor else None
        if custom not in self._endpoints:
            self._endpoints[custom] = self._endpoint(custom)
        return self._endpoints[custom]

    def _endpoint(self, custom_headers: str | None) -> str:
        routing: list[object] = [self._url.partition("?")[2]]
        if (client := self._model.client) is not None:
            # The SDKs have no public attribute for their HTTP client, which has its own headers and query.
            http = getattr(client, "_client", None)
            given = {**getattr(http, "headers", {}), **client.default_headers}
            headers = {name.lower(): value for name, value in given.items()}
            routing += sorted((k, str(v)) for k, v in headers.items() if not NEUTRAL_HEADER.fullmatch(k))
            query = {**getattr(http, "params", {}), **client.default_query}
            if "Azure" in type(client).__name__:
                query.pop("api-version", None)  # The SDK sets it, and it picks no model.
            routing += sorted((name, str(value)) for name, value in query.items())
        elif self._is_sdk_vendor:
            routing.append(custom_headers)
        routing += sorted((k.lower(), v) for k, v in self._headers.items() if not NEUTRAL_HEADER.fullmatch(k))
        return with_hash(public_url(self._url), routing)

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        """The strings that must not appear in a message."""
        query = self._url.partition("?")[2]
        secrets = [self._key, *query.split("&"), *(value for _, value in parse_qsl(query))]
        headers = {**getattr(self._model.client, "_custom_headers", {}), **self._headers}
        sent = {
            "headers": headers,
            "url": self._url,
            "query": getattr(self._model.client, "default_query", {}),
        }
        secrets += credential_values(sent)
        if login := re.search(r"//([^/:?]*:([^/?]*))@", self._url):
            secrets += [unquote(login[2]), base64.b64encode(unquote(login[1]).encode()).decode()]
        return tuple(secrets)

    @property
    def payer(self) -> list[str]:
        """The organization and project that are named beside the key."""
        headers = {name.lower(): value for name, value in self._headers.items()}
        return [
            str(
                headers.get(f"openai-{name}")
                or getattr(self._model.client, name, None)
                or os.environ.get(variable, "")
            )
            for name, variable in (("organization", "OPENAI_ORG_ID"), ("project", "OPENAI_PROJECT_ID"))
        ]

    async def transport(self) -> Transport:
        if (client := self._model.client) is None:
            client = await shared_client(
                (self._sdk, self._url, self._key, self._provider.prices, self._has_key_in_headers),
                self._create_client,
            )
        else:
            await shared_client((self._sdk, self._provider.prices), self._preload)
        sdk = sys.modules[self._sdk]
        headers: dict[str, Any] = dict(self._headers)
        if self._has_key_in_headers and not self._key and self._model.client is None:
            # A gateway may reject the dummy key that the SDK was given.
            own = "X-Api-Key" if self._sdk == "anthropic" else "Authorization"
            headers |= {} if own.lower() in map(str.lower, headers) else {own: sdk.Omit()}
        return Transport(sdk, client, self._model.client is not None, headers)

    def proxy(self) -> str | None:
        """The environment's proxy for this address, without its password."""
        from urllib.request import getproxies, proxy_bypass

        if self._model.client is not None:
            return None
        url, proxies = urlsplit(self._url), getproxies()
        proxy = proxies.get(url.scheme) or proxies.get("all")
        if not proxy or _is_loopback(url.hostname or "") or proxy_bypass(url.hostname or ""):
            return None
        return proxy.rpartition("@")[2].rpartition("//")[2].rstrip("/")

    def failure(self, error: BaseException) -> ProviderError:
        """What to raise for an exchange that ended with no answer."""
        import ssl

        import aiohttp
        import httpx2

        name, causes = self._model.name, causes_of(error)
        for cause in causes:
            if isinstance(cause, ssl.SSLCertVerificationError):
                reason = str(getattr(cause, "verify_message", None) or cause.args[-1]).rstrip(".")
                message = tr(
                    "The TLS certificate of {name} at {address} isn't trusted: {reason}. "
                    "If a private authority signed it, set SSL_CERT_FILE to that authority's certificate.",
                    name=name,
                    address=self.address,
                    reason=reason,
                )
                return ProviderError(message, "unreachable")
        # The SDKs' aiohttp transport reports every lost connection as a connect timeout.
        kinds = (aiohttp.ClientError, httpx2.RequestError, BaseException)
        cause = next(each for kind in kinds for each in causes if isinstance(each, kind))
        unreachable = (
            httpx2.ConnectError,
            httpx2.ConnectTimeout,
            httpx2.UnsupportedProtocol,
            httpx2.ProxyError,
            aiohttp.ClientConnectorError,
            aiohttp.ConnectionTimeoutError,
            aiohttp.InvalidURL,
            aiohttp.ClientHttpProxyError,
        )
        if not isinstance(cause, unreachable):
            return ProviderError(tr("{name} broke off ({type}).", name=name, type=type(cause).__name__))
        if proxy := self.proxy():
            message = tr(
                "{name} can't be reached at {address} through the proxy {proxy}. "
                "Check the proxy, or list the model's host in no_proxy.",
                name=name,
                address=self.address,
                proxy=proxy,
            )
        elif any(isinstance(each, ssl.SSLError) for each in causes):
            message = tr(
                "{name} can't be reached at {address}: the TLS handshake failed. "
                "Check whether the address should begin with http://.",
                name=name,
                address=self.address,
            )
        else:
            message = tr(
                "{name} can't be reached at {address}. Check the address and the server.",
                name=name,
                address=self.address,
            )
        return ProviderError(message, "unreachable")

    @cached_property
    def _has_key_in_headers(self) -> bool:
        return any(map(is_credential_name, self._headers))

    @property
    def _is_sdk_vendor(self) -> bool:
        """The SDK's environment variables are meant for this provider."""
        return self._provider.prices == self._sdk

    def _preload(self) -> None:
        require(self._sdk, self._sdk)
        for name in _LATE_IMPORTS:
            with suppress(ImportError):
                importlib.import_module(name)
        cost_of(Usage(1, 1), self._model.name.partition(":")[2], self._provider.prices, None)

    def _check(self) -> None:
        name = self._model.name
        if self._provider.needs_key and not (self._key or self._model.base_url or self._has_key_in_headers):
            raise ConfigError(
                tr(
                    "{name} needs a key. Set {key_variable}, or try the model local:granite-350m.",
                    name=name,
                    key_variable=self._provider.key_variable,
                )
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise ConfigError(
                tr(
                    "The key for {name} contains a character that is not valid in a key. Copy it again.",
                    name=name,
                )
            )
        try:
            valid = _URL.fullmatch(self._url) and urlsplit(self._url).port != 0
        except ValueError:
            valid = False
        if not valid:
            shown = re.sub(r"(?<=//).*@", "", self._url).partition("?")[0]
            message = tr(
                'The address of {name}, "{shown}", is not a valid http:// or https:// URL.',
                name=name,
                shown=shown,
            )
            if "@" in self._url:
                advice = tr("In a password, characters such as / and # must be percent-encoded.")
                message = paragraph([message, advice])
            raise ConfigError(message)

    def _create_client(self) -> Any:
        self._check()
        self._preload()
        sdk = sys.modules[self._sdk]
        try:
            http = self._http_client(sdk)
        except OSError as error:
            raise ConfigError(
                tr(
                    "The certificates that SSL_CERT_FILE or SSL_CERT_DIR names can't be read: {error}.",
                    error=error,
                )
            ) from None
        return self._client_class(sdk)(
            base_url=public_url(self._url),
            default_query=dict(parse_qsl(urlsplit(self._url).query, keep_blank_values=True)),
            # Given no key, the SDK would send its own vendor's to whichever server this is.
            api_key=self._key or "none",
            max_retries=0,
            http_client=http,
        )

    def _client_class(self, sdk: Any) -> Any:
        if self._sdk == "anthropic":
            return sdk.AsyncAnthropic
        from promptboard.models.providers.openai_clients import CompatibleClient, OpenAIClient

        return OpenAIClient if self._is_sdk_vendor else CompatibleClient

    def _http_client(self, sdk: Any) -> Any:
        from urllib.request import getproxies

        import httpx2

        url = urlsplit(self._url)
        options: dict[str, Any] = {
            "limits": httpx2.Limits(max_connections=_CONNECTIONS, max_keepalive_connections=_CONNECTIONS),
            "event_hooks": {"response": [_limit_size]},
            "verify": shared_ssl_context(),
        }
        if url.username or url.password:
            options["auth"] = (unquote(url.username or ""), unquote(url.password or ""))
        proxies = [each for scheme, each in getproxies().items() if scheme in ("http", "https", "all")]
        if _is_loopback(url.hostname or ""):
            # A proxy would reach its own machine. The environment's certificates are still used.
            options["trust_env"] = False
            proxies = []
        # aiohttp takes a third less CPU for a call than the SDKs' default, but doesn't support SOCKS.
        socks = any(each.startswith("socks") for each in proxies)
        try:
            return (sdk.DefaultAsyncHttpxClient if socks else sdk.DefaultAioHttpClient)(**options)
        except (ValueError, httpx2.InvalidURL):
            raise ConfigError(
                tr(
                    "{model} can't use the environment's proxy. Each of http_proxy, https_proxy and "
                    "all_proxy must be an http://, https://, socks5:// or socks5h:// URL.",
                    model=self._model.name,
                )
            ) from None


async def _limit_size(response: Any) -> None:
    limit_response(response)


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def causes_of(error: BaseException) -> list[BaseException]:
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    return causes
