"""HTTP_PROXY, HTTPS_PROXY and NO_PROXY. The test's proxy leads every name to loopback."""

import os
import socket

import pytest
import trustme
from yarl import URL

from tests.lobby.proxy_server import basic, relay
from tests.shared_helpers import practice_room
from vimp_tui import JoinError, UsageError, connect
from vimp_tui.lobby.client import open_server
from vimp_tui.lobby.proxy import proxy_for


@pytest.fixture(autouse=True)
def _no_proxy_variables(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("origin", "proxy"),
    [
        ("http://lobby.test", "http://plain.test:3128"),
        ("https://lobby.test", "http://secure.test:3128"),
        ("https://a.inside.test", None),
        ("https://lobby.test:8443", None),
        ("http://[2001:db8::1]:3002", None),
        ("http://localhost:3002", None),
        ("http://127.0.0.2:3002", None),
        ("https://[::1]:3002", None),
    ],
)
def test_which_proxy_is_chosen(monkeypatch, origin, proxy):
    monkeypatch.setenv("HTTP_PROXY", "plain.test:3128")
    monkeypatch.setenv("https_proxy", "http://secure.test:3128/")
    monkeypatch.setenv("NO_PROXY", ".inside.test, lobby.test:8443,2001:db8::1")
    chosen = proxy_for(URL(origin))
    assert (chosen and str(chosen.origin)) == proxy


@pytest.mark.parametrize(
    ("value", "cause"), [("socks5://a:SECRET@b", "socks5 proxy"), ("a:SECRET@b:c", "port")]
)
def test_a_proxy_that_cannot_be_used_is_not_passed_by(monkeypatch, value, cause):
    monkeypatch.setenv("HTTPS_PROXY", value)
    with pytest.raises(UsageError, match=f"HTTPS_PROXY cannot be used.*{cause}") as error:
        proxy_for(URL("https://lobby.test"))
    assert "SECRET" not in str(error.value)


async def test_plain_http_and_its_websocket_go_through_the_proxy(lobby, monkeypatch):
    async with relay(lobby.port, proxy_login="pat:pw") as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url("pat:pw@"))
        async with connect("ws://lobby.test/game") as guest:
            assert guest.entered
    assert proxy.requests[0].target == "http://lobby.test/config"
    assert proxy.requests[-1].headers["upgrade"] == "websocket"


async def test_over_tls_the_proxy_and_the_server_each_see_only_their_own_password(
    tmp_path, monkeypatch
):
    authority, ca, cert = trustme.CA(), tmp_path / "ca.pem", tmp_path / "cert.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("lobby.test").private_key_and_cert_chain_pem.write_to_path(cert)
    async with (
        practice_room(cert=str(cert), opponents=0) as room,
        relay(room.port, proxy_login="pat:pw") as proxy,
    ):
        monkeypatch.setenv("HTTPS_PROXY", proxy.url("pat:pw@"))
        async with connect("wss://ann:hunter2@lobby.test/game", ca=ca) as guest:
            assert guest.entered
        assert {each[:2] for each in proxy.requests} == {("CONNECT", "lobby.test:443")}
        assert proxy.seen("authorization") == {None}
        async with open_server("ann:hunter2@lobby.test", ca=ca) as server:
            async with await server.http._request(server.http.url("/config")) as response:
                sent = response.request_info.headers
            assert sent["Authorization"] == basic("ann:hunter2")
            assert "Proxy-Authorization" not in sent
        with pytest.raises(JoinError, match=r"is not for other\.test"):
            async with open_server("other.test", ca=ca):
                pass


async def test_a_password_is_not_sent_unencrypted_unless_the_address_says_so(lobby, monkeypatch):
    async with relay(lobby.port) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url())
        monkeypatch.setenv("HTTPS_PROXY", proxy.url())
        async with open_server("lobby.test:3002") as server:
            assert server.origin.scheme == "http"
        with pytest.raises(JoinError, match="begin the address with http://"):
            async with open_server("ann:hunter2@lobby.test:3002"):
                pass
    assert proxy.seen("authorization") == {None}


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_failure_of_the_proxy_is_named_as_the_proxys(lobby, monkeypatch, scheme):
    variable = f"{scheme.upper()}_PROXY"
    async with relay(lobby.port, proxy_login="pat:pw") as proxy:
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            problems = {
                proxy.url(): "wants a user and a password",
                proxy.url("pat:SECRET@"): "refused the user and password",
                f"pat:SECRET@127.0.0.1:{unused.getsockname()[1]}": "connection refused",
            }
            for value, problem in problems.items():
                monkeypatch.setenv(variable, value)
                with pytest.raises(JoinError, match=f"the proxy .*{variable}.*{problem}") as error:
                    async with open_server(f"{scheme}://lobby.test"):
                        pass
                assert "SECRET" not in str(error.value)
