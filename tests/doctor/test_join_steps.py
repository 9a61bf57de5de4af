"""Doctor's trial join names the step at which a server fails."""

import asyncio
import json
import re
import socket

import aiohttp
import pytest
import trustme
import wasmtime

from tests.doctor.helpers import doctor, having
from tests.shared_helpers import practice_room
from vimp_tui.cli import run
from vimp_tui.net import webrtc

pytestmark = pytest.mark.asyncio(loop_scope="module")


def assert_fails_at(report, step, words):
    assert report["exit_code"] == 3
    assert having("fail", report["steps"]) == [step]
    reason = report["steps"][step]["reason"]
    assert words in reason
    assert "; " in reason, "no fix is given"
    assert reason in report["summary"]


async def test_a_good_room_is_joined_as_a_spectator_and_left_politely(room, tmp_path):
    report = await doctor(tmp_path, room.url)
    assert (report["exit_code"], report["game"], report["target"]) == (0, "practice", room.url)
    assert having("skip", report["steps"]) == ["certificate"]
    assert report["steps"]["manifest"]["reason"].endswith("requires map.layers")
    assert report["steps"]["abi"]["reason"].endswith("core 0.24.0; it dispatches debug.json")
    assert all(report["steps"][id]["ms"] >= 0 for id in having("pass", report["steps"]))
    sent = [each["text"] for each in await room.misbehave("received")]
    assert "[10,null]" in sent
    assert not [text for text in sent if text.startswith(("[5,", "[6,", "[7,["))]


async def test_a_dedicated_server_has_no_webrtc_steps(room, tmp_path):
    report = await doctor(tmp_path, room.ws_url)
    assert report["passed"]
    assert having("skip", report["steps"]) == ["certificate", "signaling", "ice", "channels"]


async def test_a_closed_port(tmp_path, capsys):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        report = await doctor(tmp_path, f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert_fails_at(report, "http", "cannot reach")
    assert having("skip", report["rules"]) == list(report["rules"])
    assert "The first step that fails is HTTP" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("fault", "arguments", "step", "words"),
    [
        ("http", {"path": "/config", "body": "<html>"}, "http", "not a VIMP"),
        ("http", {"path": "/servers", "body": '{"servers":[]}'}, "room", "has no room"),
        ("http", {"path": "/games/*manifest.json", "status": 502}, "manifest", "HTTP 502"),
        ("patch", {"what": "manifest", "changes": {"entries": None}}, "manifest", "entries"),
        ("require", {"capability": "x", "engine_has": False}, "manifest", "engine has no x"),
        ("http", {"path": "*.wasm", "status": 404}, "core", "does not serve"),
        ("serve_core", {"data": b"<html>"}, "abi", "not a WebAssembly file"),
        ("serve_core", {"data": bytes(wasmtime.wat2wasm("(module)"))}, "abi", "lacks new"),
        ("patch", {"what": "config", "changes": {"snapshot": None}}, "entry", "snapshot"),
        (
            "patch",
            {"what": "config", "changes": {"prediction": {"models": {"m1": 7}}}},
            "abi",
            "core",
        ),
        ("truncate_frames", {"every": 1}, "first_frame", "cannot be read"),
    ],
)
async def test_a_wrong_answer(room, tmp_path, fault, arguments, step, words):
    await room.misbehave(fault, **arguments)
    assert_fails_at(await doctor(tmp_path, room.url), step, words)


async def test_a_first_frame_whose_header_is_whole_and_whose_body_is_cut(room, tmp_path):
    await room.misbehave("differing_frames")  # so that every frame has a body to cut
    await room.misbehave("truncate_frames", every=1)
    assert_fails_at(await doctor(tmp_path, room.url), "first_frame", "core cannot read")


@pytest.mark.parametrize(
    ("phase", "limit", "seconds", "step", "words"),
    [
        ("config", "lobby.http.TIMEOUT_S", 0.5, "http", "does not answer"),
        ("welcome", "net.signaling.TIMEOUT_S", 0.5, "signaling", "did not welcome"),
        ("answer", "net.webrtc.OPEN_S", 0.5, "signaling", "host does not answer"),
        ("map", "guest.connection.ENTRY_S", 0.5, "entry", "did not send"),
        ("frames", "doctor.join_steps.FRAME_S", 0.5, "first_frame", "no frame"),
    ],
)
async def test_no_answer(room, tmp_path, monkeypatch, phase, limit, seconds, step, words):
    monkeypatch.setattr(f"vimp_tui.{limit}", seconds)
    await room.misbehave("hang", phase=phase)
    assert_fails_at(await doctor(tmp_path, room.url), step, words)


async def test_no_network_path(room, tmp_path, monkeypatch):
    accept, loop = webrtc._accept, asyncio.get_running_loop()
    real_time, skipped = loop.time, 0

    async def accept_and_run_out_of_time(peer, sdp):
        nonlocal skipped
        await accept(peer, sdp)
        skipped = webrtc.OPEN_S

    monkeypatch.setattr(loop, "time", lambda: real_time() + skipped)
    monkeypatch.setattr(webrtc, "_accept", accept_and_run_out_of_time)
    await room.misbehave("hang", phase="channels")
    assert_fails_at(await doctor(tmp_path, room.url), "ice", "UDP")


async def test_a_path_on_which_dtls_fails(room, tmp_path, monkeypatch):
    accept = webrtc._accept

    def with_another_fingerprint(peer, sdp):
        return accept(peer, re.sub(r"(a=fingerprint:\S+ )\S+", r"\g<1>00:00", sdp))

    monkeypatch.setattr(webrtc, "_accept", with_another_fingerprint)
    report = await doctor(tmp_path, room.url)
    assert_fails_at(report, "channels", "DTLS")
    assert report["steps"]["ice"]["status"] == "pass"


@pytest.mark.parametrize("address", ["url", "ws_url"])
async def test_a_refused_origin(room, tmp_path, monkeypatch, address):
    connect = aiohttp.ClientSession.ws_connect

    def by_another_name(session, url, **options):
        return connect(session, url, **options | {"origin": "http://other.example"})

    monkeypatch.setattr(aiohttp.ClientSession, "ws_connect", by_another_name)
    assert_fails_at(await doctor(tmp_path, getattr(room, address)), "origin", "public address")


async def test_certificates_and_tokens(tmp_path, capsys):
    authority, ca, pem = trustme.CA(), tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    async with practice_room(cert=str(pem), require_token=True, opponents=0) as room:
        assert_fails_at(await doctor(tmp_path, room.url), "certificate", "--ca FILE")

        report = await doctor(tmp_path, room.url, "--insecure")
        assert_fails_at(report, "identity", "needs a token")
        assert report["steps"]["certificate"]["status"] == "skip"

        token = await room.misbehave("token", nick="Ann", lifetime=-60)
        report = await doctor(tmp_path, room.url, "--ca", ca, "--token", token)
        assert_fails_at(report, "identity", "expired")
        assert token not in json.dumps(report) + capsys.readouterr().out

        report = await doctor(tmp_path, room.url, "--ca", ca, "--dev-login", room.url)
        assert having("pass", report["steps"]) == list(report["steps"])


async def test_a_name_that_the_host_refuses_is_bad_usage(room, capsys):
    assert await run(["doctor", room.url, "--name", "1"]) == 2
    assert "name" in capsys.readouterr().err
