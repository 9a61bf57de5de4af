"""Private certificates are accepted on every Python, and each refusal names its cause."""

import shutil
import ssl
import subprocess
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest
import trustme
from aiohttp import web

from vimp_tui import JoinError
from vimp_tui.lobby.client import open_server

NOW, DAY = datetime.now(UTC), timedelta(days=1)


@asynccontextmanager
async def serving(context):
    async def config(request):
        return web.json_response({"mode": "lobby"})

    app = web.Application()
    app.router.add_get("/config", config)
    runner = web.AppRunner(app)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
        yield f"127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@pytest.fixture
def context():
    return ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)


@pytest.fixture
def authority(tmp_path):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "ca.pem")
    return made


async def refusal(context, ca):
    async with serving(context) as address:
        with pytest.raises(JoinError) as error:
            async with open_server(address, ca=ca):
                pass
    return error.value


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl command")
async def test_a_ca_made_by_plain_openssl_req(tmp_path, context, monkeypatch):
    def as_in_python_313(create=ssl.create_default_context, **options):
        made = create(**options)
        made.verify_flags |= ssl.VERIFY_X509_STRICT
        return made

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_313)
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in (
        f"req -x509 {new_key} -subj /CN=ca -keyout ca.key -out ca.pem",
        f"req {new_key} -subj /CN=lobby -keyout key.pem -out csr.pem",
        "x509 -req -in csr.pem -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out cert.pem",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    async with serving(context) as address, open_server(address, ca=tmp_path / "ca.pem") as server:
        assert server.origin.scheme == "https"


@pytest.mark.parametrize(
    ("name", "validity", "problem"),
    [
        ("other.test", {}, "is not for 127.0.0.1"),
        ("127.0.0.1", {"not_after": NOW - DAY}, "has expired"),
        ("127.0.0.1", {"not_before": NOW + DAY}, "is not valid yet"),
    ],
)
async def test_a_fault_that_no_ca_mends(tmp_path, authority, context, name, validity, problem):
    authority.issue_cert(name, **validity).configure_cert(context)
    error = await refusal(context, tmp_path / "ca.pem")
    assert (error.cause, problem in str(error), "--ca" in str(error)) == (
        "certificate",
        True,
        False,
    )


async def test_ca_is_advised_only_when_it_was_not_given(tmp_path, authority, context):
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    assert "pass --ca FILE" in str(await refusal(context, None))
    message = str(await refusal(context, tmp_path / "ca.pem"))
    assert "is not signed by the CA that was given" in message
    assert "--ca" not in message


async def test_a_failed_handshake_is_not_taken_for_plain_http(tmp_path, authority, context):
    """With no certificate the server has no cipher to offer."""
    error = await refusal(context, tmp_path / "ca.pem")
    assert "https://" in str(error)
    assert error.cause != "no_tls"
