"""The host, the lobby or the network dies, or the caller gives up, in each phase of joining."""

import os
import sys
from itertools import pairwise
from statistics import median

import pytest

from tests.resilience.script_runner import ISOLATED, need_namespaces, run_script

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(600),
    pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and /proc"),
]

PLAYING = "play", "frames"
ENTERING = "game_config", "form", "auth", "map", "first_frame"


def guests(ending, phases, links=("rtc", "ws")):
    return {f"{link}_{phase}": ending for link in links for phase in phases}


# How each guest ends when nothing more arrives.
UNANSWERED = {
    **guests("timeout", ["config", "manifest", "core"], ["rtc"]),
    **{"rtc_welcome": "signaling", "rtc_answer": "no_answer", "rtc_channels": "ice"},
    **guests("timeout", ENTERING),
    **guests("silent", PLAYING),
}
# The kernel closes a killed host's TCP connections, while its WebRTC links just fall silent.
KILLED = {
    **UNANSWERED,
    **guests("lost", [*ENTERING, *PLAYING], ["ws"]),
    # aiohttp tries a broken request once more, and is then refused.
    **guests("unreachable", ["config", "manifest", "core"], ["rtc"]),
}


def test_cancelling_and_then_the_death_of_the_lobby_and_of_the_host():
    endings = {
        "cancel_all": dict.fromkeys(UNANSWERED, "cancelled"),
        "cancel_twice": dict.fromkeys(UNANSWERED, "cancelled"),
        "lobby": UNANSWERED | guests("cancelled", PLAYING),  # these play on until told to leave
        "kill": KILLED,
    }
    results = run_script("tests.resilience.outage_script", *endings)
    assert results == {outage: {"endings": each, "left": []} for outage, each in endings.items()}


def test_the_network_dies():
    need_namespaces()
    results = run_script(
        "tests.resilience.outage_script", "drop_packets", "no_address", prefix=ISOLATED
    )
    assert results["drop_packets"] == results["no_address"] == {"endings": UNANSWERED, "left": []}


@pytest.mark.timeout(3600)
def test_joining_and_leaving_keeps_memory_and_descriptors_flat(tmp_path, monkeypatch):
    """VIMP_TEST_JOINS sets the number of joins."""
    # wasmtime recompresses a cache entry that is used often, which takes memory of its own.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    joins = os.environ.get("VIMP_TEST_JOINS", "420")
    result = run_script("tests.resilience.join_leave_script", joins, timeout=3500)
    before, *_, after = result["held"]
    assert result["left"] == []
    assert after["descriptors"] == before["descriptors"]
    assert after["guests"] == 0
    assert after["objects"] - before["objects"] < 1000  # cancelled timers come and go
    # The allocator grows in a few steps, while a leak would grow in every batch.
    growth = [later["mib"] - earlier["mib"] for earlier, later in pairwise(result["held"])]
    assert median(growth) < 1 and sum(growth) < 48, growth
