"""The host, the lobby and the network die, or the caller gives up, at each phase of a visit."""

import os
import sys

import pytest

from tests.knocks.apart import ISOLATED, need_namespaces, run_apart

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and /proc")

NETWORK_CAUSES = {
    "lost",
    "silent",
    "timeout",
    "unreachable",
    "http",
    "signaling",
    "no_answer",
    "ice",
}
PLAYING = {"rtc_play", "ws_play", "rtc_frames", "ws_frames"}


def check(result, cancelled=()):
    """`cancelled` are the guests that the blow spares, and that were then told to leave."""
    assert result["left"] == []
    assert len(result["endings"]) == 20
    for guest, ending in result["endings"].items():
        assert ending in NETWORK_CAUSES | ({"cancelled"} if guest in cancelled else set()), guest


def test_cancelling_and_then_the_death_of_the_lobby_and_of_the_host():
    results = run_apart("tests.knocks.blows", "cancel_all", "cancel_twice", "lobby", "kill")
    check(results["cancel_all"], cancelled=results["cancel_all"]["endings"])
    check(results["cancel_twice"], cancelled=results["cancel_twice"]["endings"])
    check(results["lobby"], cancelled=PLAYING)
    check(results["kill"])


def test_the_network_dies():
    need_namespaces()
    results = run_apart("tests.knocks.blows", "outage", "no_address", prefix=ISOLATED)
    check(results["outage"])
    check(results["no_address"])


@pytest.mark.timeout(3600)
def test_joining_and_leaving_keeps_memory_and_descriptors_flat(tmp_path, monkeypatch):
    """VIMP_TEST_JOINS=2000 is the full test."""
    # wasmtime recompresses a cache entry that is used often, which takes memory of its own.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    joins = os.environ.get("VIMP_TEST_JOINS", "60")
    result = run_apart("tests.knocks.churn", joins, timeout=3500)
    before, after = result["before"], result["after"]
    assert result["left"] == []
    assert after["descriptors"] == before["descriptors"]
    assert after["guests"] == 0
    assert after["objects"] - before["objects"] < 1000  # cancelled timers come and go
    if int(joins) >= 1000:  # over fewer, resident memory shows one-off steps and not a trend
        assert after["mib"] - before["mib"] < 48  # the allocator keeps some
