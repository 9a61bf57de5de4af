"""The state machine and the frame reader over everything that the real engine once sent."""

import functools
import json

import pytest

from tests.protocol.frame_as_json import decode_frame
from tests.shared_helpers import needs_shared, real_capture
from vimp_tui.errors import Disconnected
from vimp_tui.protocol import events
from vimp_tui.protocol.config import read_config
from vimp_tui.protocol.frames import read_body, read_header, without_player
from vimp_tui.protocol.messages import decode
from vimp_tui.protocol.state_machine import GuestProtocol

pytestmark = needs_shared

MATCHES = ["lobby-tanks", "dedicated-tanks", "lobby-snakes", "dedicated-snakes-full"]
AUTOMATIC = ("[0,", "[2,", "[3,", "[4,", "[8,")


@functools.cache
def on_link(name):
    return [record for record in real_capture(name) if record["via"] in ("meta", "state", "ws")]


def run(name):
    """Feeds the host's side. Gives the machine, and what ended it."""
    machine = GuestProtocol("Ann")
    try:
        for record in on_link(name):
            if record["dir"] == "in":
                machine.receive(record["data"], "meta", record["t"])
            elif record["data"].startswith("[1,"):
                machine.submit(json.loads(record["data"])[1], record["t"])
    except Disconnected as error:
        return machine, error
    return machine, None


def seen(machine, kind):
    return [event for event in machine.events if isinstance(event, kind)]


@pytest.mark.parametrize("name", MATCHES)
def test_the_machine_answers_as_the_recorded_guest_did(name):
    machine, error = run(name)
    recorded = [r["data"] for r in on_link(name) if r["dir"] == "out"]
    ours = [text for text, _ in machine.outbox.messages]
    assert error is None
    assert [t for t in ours if t.startswith(AUTOMATIC)] == [
        t for t in recorded if t.startswith(AUTOMATIC)
    ]
    assert len(seen(machine, events.Frame)) == sum("b64" in r for r in on_link(name))
    assert not seen(machine, events.BadFrame)
    assert machine.id in machine.stat.rows


@pytest.mark.parametrize("name", [*MATCHES, "dedicated-ping-kick"])
def test_the_frame_reader_equals_the_real_core(name):
    records = on_link(name)
    schema = read_config(decode(records[0]["data"])[1]).snapshot
    frames = [record for record in records if "decoded" in record]
    assert len(frames) > 20
    for record in frames:
        assert decode_frame(record["data"], schema) == record["decoded"]
        frame = read_header(record["data"])
        body, unread = read_body(frame, schema)
        assert unread == 0
        assert read_body(read_header(without_player(frame)), schema)[0] == body


def test_chat_a_rename_and_a_map_change():
    machine, _ = run("dedicated-tanks")
    lines = [(line.name, line.text) for line in seen(machine, events.ChatLine)]
    assert ("Ann", "привет [b]all[/] 你好") in lines
    assert (None, "Ann changed name to Anna") in lines
    assert (None, "canopy") in lines
    assert machine.name == "Anna"
    assert len(seen(machine, events.MapLoaded)[0].map.map) == 150
    assert len(seen(machine, events.Entered)) == 2
    assert seen(machine, events.Listed)[0].name == "maps"
    assert machine.stat.team_of(machine.stat.rows[machine.id]) == "spectators"


def test_a_growing_arena_is_no_map_load():
    machine, _ = run("dedicated-snakes-full")
    loads = seen(machine, events.MapLoaded)
    assert [load.bare for load in loads] == [False] + [True] * (len(loads) - 1)
    assert len(loads[-1].map.map) > len(loads[0].map.map)
    assert len(seen(machine, events.Entered)) == 1


def test_the_panel_names_the_active_weapon():
    machine, _ = run("lobby-tanks")
    changes = [event.changes for event in seen(machine, events.PanelChanged)]
    assert changes[0] == {"time": 108, "health": None, "bullet": None, "bomb": None}
    assert any(change.get("activeWeapon") == "bullet" for change in changes)


def test_a_bad_name_is_refused():
    machine, error = run("dedicated-bad-name")
    (refusal,) = seen(machine, events.FormRefused)[0].refusals
    assert (refusal.name, refusal.error, error) == ("name", "not valid", None)


@pytest.mark.parametrize(
    ("name", "cause"), [("dedicated-room-full", "room_full"), ("dedicated-ping-kick", "kick_pings")]
)
def test_refusals_have_their_cause(name, cause):
    assert run(name)[1].cause == cause
