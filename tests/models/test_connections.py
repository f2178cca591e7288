"""Proxies, credentials and queries in an address, certificates, and the size of a reply."""

import asyncio
import base64
import contextlib
import select
import socket
import socketserver
import ssl
import threading
import zlib
from pathlib import Path

import httpx2
import openai
import pytest
import trustme

import promptboard as pb
from promptboard.errors import ConfigError, ProviderError
from promptboard.models.providers import sizes
from tests.support.providers import CHAT, CLAUDE, KEY, ask, model_at, said
from tests.support.scripted_server import Raw, ScriptedServer, _Handler, failure

# Only the test's own proxy is asked for this name, and it leads every request to the scripted server.
FAR = "http://model.invalid/v1"


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def paths(monkeypatch):
    seen, handle = [], _Handler.do_POST
    monkeypatch.setattr(_Handler, "do_POST", lambda self: seen.append(self.path) or handle(self))
    return seen


@contextlib.contextmanager
def listening(handle):
    """The port of a server that gives each connection to `handle`."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                handle(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as running:
        running.daemon_threads = True
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running.server_address[1]
        running.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


@pytest.mark.parametrize("name", [CHAT, CLAUDE])
def test_socks_proxy_carries_the_request(server, monkeypatch, name):
    def relay(client):
        client.recv(256)
        client.sendall(b"\x05\x00")
        client.recv(256)
        client.sendall(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(server.server_address) as model:
            while data := (source := select.select([client, model], [], [])[0][0]).recv(65536):
                (model if source is client else client).sendall(data)

    server.script(said(name))
    with listening(relay) as port:
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{port}")
        assert ask(pb.Model(name, base_url=FAR, api_key=KEY)).text == "ok"


@pytest.mark.parametrize("name", [CHAT, CLAUDE])
@pytest.mark.parametrize("proxy", ["http_proxy=http", "all_proxy=socks5", "all_proxy=socks"])
def test_model_on_this_machine_is_reached_without_the_proxy(server, monkeypatch, closed_port, name, proxy):
    variable, scheme = proxy.split("=")
    monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{closed_port}")
    server.script(said(name))
    assert ask(model_at(server, name)).text == "ok"


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_proxy_that_is_down_is_named_without_its_password(monkeypatch, closed_port, scheme):
    monkeypatch.setenv("all_proxy", f"{scheme}://me:hunter2@127.0.0.1:{closed_port}")
    with pytest.raises(ProviderError, match=rf"through the proxy 127.0.0.1:{closed_port}\.") as caught:
        ask(pb.Model("m", base_url=FAR))
    assert (caught.value.fault, "hunter2" in str(caught.value)) == ("unreachable", False)


def test_proxys_own_502_is_put_down_to_it(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    server.script(Raw(502, "Bad Gateway"))
    with pytest.raises(ProviderError, match=r"from the proxy 127\.0\.0\.1"):
        ask(pb.Model("m", base_url=FAR))


def test_kind_of_proxy_that_cant_be_used_is_named(monkeypatch, closed_port):
    monkeypatch.setenv("all_proxy", f"socks4://127.0.0.1:{closed_port}")
    with pytest.raises(ConfigError, match="all_proxy must be"):
        ask(pb.Model("m", base_url=FAR))


@pytest.mark.parametrize(("name", "path"), [(CHAT, "/v1/chat/completions"), (CLAUDE, "/v1/v1/messages")])
def test_password_and_query_of_an_address_are_sent_and_never_shown(server, paths, name, path):
    model = pb.Model(name, base_url=server.url.replace("//", "//me:hunter2%2F22@") + "/?token=secret-one&v=2")
    server.script(said(name), failure(401, "Not hunter2/22, nor secret-one"))
    assert ask(model).text == "ok"
    assert paths == [f"{path}?token=secret-one&v=2"]
    assert server.headers[0]["Authorization"] == f"Basic {base64.b64encode(b'me:hunter2/22').decode()}"
    with pytest.raises(ProviderError, match=r"Not \*\*\*, nor \*\*\*"):
        ask(model)


@pytest.mark.parametrize("url", ["http://me:hunter/2@127.0.0.1/v1", "http://127.0.0.1:99999", "127.0.0.1/v1"])
def test_address_that_cant_be_read_is_refused(url):
    with pytest.raises(ConfigError, match="not a valid") as caught:
        ask(pb.Model("m", base_url=url))
    assert "hunter" not in str(caught.value)


def test_at_sign_in_a_query_doesnt_change_the_host(server, paths, closed_port):
    url = f"{server.url.removesuffix('/v1')}?owner=me@127.0.0.1:{closed_port}"
    assert ask(pb.Model("m", base_url=url)).text == "ok"
    assert paths[0].startswith("/chat/completions?owner=me")


def test_lock_is_stale_when_the_query_changes_and_doesnt_hold_it(server, cli):
    source = "import promptboard as pb\nask = pb.load('p.md', model=pb.Model('m', base_url='{}?to={}'))"
    Path("p.md").write_text("Answer.")
    Path("cases.csv").write_text("input,expected\na,ok\n")
    Path("app.py").write_text(source.format(server.url, "the-good-one"))
    assert cli("eval", "app.py:ask", "cases.csv", "--gate", "accuracy=1", "--lock").returncode == 0
    assert (cli("check").returncode, "the-good-one" in Path("promptboard.lock").read_text()) == (0, False)
    Path("app.py").write_text(source.format(server.url, "a-cheaper-one"))
    assert cli("check").returncode == 1
    assert "has a query" in cli("compare", "app.py:ask").stderr


def test_azure_clients_own_query_leaves_its_stored_replies_their_keys(server):
    client = openai.AzureOpenAI(azure_endpoint=server.url, api_key=KEY, api_version="1")
    assert pb.Model("openai:m", client=client)._connect().endpoint == f"{server.url}/openai"


@pytest.mark.parametrize("own_client", [False, True])
def test_untrusted_certificate_is_named_and_the_advice_works(monkeypatch, own_client):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    secure = ScriptedServer()
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    url = secure.url.replace("http", "https")

    def model():
        client = openai.OpenAI(base_url=url, api_key=KEY) if own_client else None
        return pb.Model("m", client=client) if client else pb.Model("m", base_url=url)

    with secure:
        with pytest.raises(ProviderError, match=r"certificate.*isn't trusted.*SSL_CERT_FILE"):
            ask(model())
        authority.cert_pem.write_to_path("ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(Path("ca.pem").absolute()))
        assert ask(model()).text == "ok"


def test_certificates_are_read_once_for_all_event_loops_and_again_when_they_change(server, monkeypatch):
    read, original = [], ssl.SSLContext.load_verify_locations
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *given: read.append(original(*given)))
    monkeypatch.setenv("SSL_CERT_FILE", str(file := Path("ca.pem").absolute()))

    @pb.prompt(model="openai:m")
    async def answer(question: str) -> str:
        """Answer."""

    for count in (1, 2):
        trustme.CA().cert_pem.write_to_path(file)
        assert [asyncio.run(answer("Hi")) for _ in range(3)] == ["ok"] * 3
        assert len(read) == count


def test_missing_file_of_certificates_is_named(server, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    with pytest.raises(ConfigError, match="SSL_CERT_FILE"):
        ask(model_at(server, CHAT))


def test_models_that_differ_only_in_headers_or_query_have_their_own_replies(server):
    @pb.prompt()
    def answer(question: str) -> str:
        """Answer."""

    def client(**options):
        return pb.Model("openai:m", client=openai.OpenAI(**{"base_url": server.url, **options}))

    suite = pb.Suite(answer, [{"question": "a", "expected": "ok"}])
    different = [
        pb.Model("openai:m"),
        *(client(default_headers={"X-Route": each}) for each in "ab"),
        *(client(default_query={"route": each}) for each in "ab"),
        client(http_client=httpx2.Client(headers={"X-Route": "c"})),
        client(http_client=httpx2.Client(params={"route": "c"})),
        *(pb.Model("openai:m", base_url=f"{server.url}?to={each}") for each in "ab"),
    ]
    assert [suite.run(model=each).calls for each in different] == [1] * 9
    same = [client(), client(api_key="another-key"), client(default_headers={"x-route": "a"})]
    assert [suite.run(model=each).calls for each in same] == [0] * 3


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("kind", "status", "compressed"),
    [
        (None, 200, False),
        (None, 200, True),
        (None, 500, False),
        ("OpenAI", 200, False),
        ("AsyncOpenAI", 200, True),
    ],
)
def test_endless_body_is_given_up_at_the_limit(monkeypatch, kind, status, compressed, streamed):
    monkeypatch.setattr(sizes, "MAX_BYTES", 1_000_000)

    def flood(client):
        client.recv(65536)
        packer, encoding = zlib.compressobj(wbits=31), "gzip" if compressed else "identity"
        client.sendall(f"HTTP/1.1 {status} OK\r\nContent-Encoding: {encoding}\r\n\r\n".encode())
        for _ in range(500):
            data = b"x" * 100_000
            client.sendall(packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) if compressed else data)
        client.recv(1)

    with listening(flood) as port:
        url = f"http://127.0.0.1:{port}/v1"
        own = {"client": getattr(openai, kind)(base_url=url, api_key=KEY)} if kind else {"base_url": url}
        with pytest.raises(ProviderError, match="more than 1 MB"):
            ask(pb.Model("m", **own), pieces=[] if streamed else None)
