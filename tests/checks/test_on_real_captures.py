"""No false alarm over anything that the real engine once sent, and no missed NaN either."""

import math
import struct

import pytest

from tests.checks.fake_room import failures, guest_without_view
from tests.shared_helpers import SHARED, needs_shared, real_capture
from vimp_tui.checks import Checks
from vimp_tui.checks.fast_frame_scan import BodyScanner
from vimp_tui.protocol.config import read_config
from vimp_tui.protocol.frames import read_body, read_header
from vimp_tui.protocol.messages import decode

pytestmark = needs_shared

CAPTURES = sorted(path.name.split(".")[0] for path in SHARED.glob("captures/*.jsonl.gz"))
MATCHES = ["lobby-tanks", "dedicated-tanks", "lobby-snakes", "dedicated-snakes-full"]


def on_link(name):
    return [record for record in real_capture(name) if record["via"] in ("meta", "state", "ws")]


def check(name, spoil=lambda data: data, **options):
    """The capture as two guests got it."""
    checks, now, ticked = Checks(**options), 0, 0
    game = "snakes" if "snakes" in name else "tanks"
    guests = [guest_without_view(game, "Ann", lambda: now) for _ in range(2)]
    for guest in guests:
        checks.room(name, size=2).watch(guest)
    for record in on_link(name):
        now = record["t"]
        while now - ticked >= 1000:
            ticked += 1000
            checks.tick()
        for guest in guests:
            if record["dir"] == "in":
                guest.receive(spoil(record["data"]))
            else:
                guest.replay(record["data"])
    assert all(guest.closed is None or guest.closed.cause != "bug" for guest in guests)
    return {result.name: result for result in checks.finish()}


@pytest.mark.parametrize("name", CAPTURES)
def test_no_capture_raises_an_alarm(name):
    assert failures(check(name).values()) == {}


@pytest.mark.parametrize("name", MATCHES)
def test_a_match_passes_by_being_checked(name):
    results = check(name)
    frames = sum("b64" in record for record in on_link(name))
    assert results["finiteValues"].checked == results["sameFrame"].checked == frames
    passed = {name for name, result in results.items() if result.status == "pass"}
    assert passed >= {
        *("finiteValues", "frameFormat", "panelContract", "renderCoverage", "keyBindings"),
        *("actorLeak", "sameFrame", "linkAlive", "roomSize", "botsPlaying", "serverAlive"),
        "actorsInBounds",
    }
    assert results["actorsClearOfWalls"].status == ("skip" if "snakes" in name else "pass")
    assert results["snapshotKeysUsed"].tolerated == "harmless"


def test_the_real_rounds_of_tanks_are_followed():
    assert check("lobby-tanks")["playersSpawn"].status == "pass"
    assert check("dedicated-tanks")["playersSpawn"].status == "pass"


@pytest.mark.parametrize("name", MATCHES)
def test_the_scanner_agrees_with_the_reader_on_every_frame(name):
    records = on_link(name)
    schema = read_config(decode(records[0]["data"])[1]).snapshot
    scanner, keys = BodyScanner(schema), set()
    for record in (record for record in records if "b64" in record):
        frame = read_header(record["data"])
        assert scanner.sound_blocks(frame.data[frame.body_at :]) is not None
        for key, rows in read_body(frame, schema)[0].items():
            if any(rows.values() if isinstance(rows, dict) else rows):
                keys.add(key)
    assert scanner.keys_with_rows() == keys


def test_one_nan_among_thirty_snakes_is_named():
    records = on_link("dedicated-snakes-full")
    schema = read_config(decode(records[0]["data"])[1]).snapshot
    frame = read_header(max((each["data"] for each in records if "b64" in each), key=len))
    id, row = [each for each in read_body(frame, schema)[0]["s1"].items() if each[1]][-1]
    good = schema["s1"].row.pack(*row)
    bad = frame.data.replace(good, good[:8] + struct.pack(">f", math.nan) + good[12:])
    results = check("dedicated-snakes-full", lambda data: bad if data == frame.data else data)
    (finding,) = results["finiteValues"].findings
    field = schema["s1"].fields[2].name
    assert (finding.message, finding.seq) == (f"{field} of 's1' {id} is nan", frame.seq)
