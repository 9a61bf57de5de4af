"""The meter and the blame, on frames whose times the test chooses."""

import math

import pytest

from tests.support import needs_shared, real_capture
from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.frames import HEAD, PLAYER, PLAYER_BLOCK
from vimp_tui.protocol.machine import Stage
from vimp_tui.swarm.blame import Blame
from vimp_tui.swarm.meter import FRAME_MS, Meter, Samples
from vimp_tui.swarm.tally import Tally
from vimp_tui.world.game import Game


class Blind:
    def apply(self, event):
        pass

    def close(self):
        pass


class Wire:
    def __init__(self, entered=True):
        self.now = 0
        game = Game({"id": "any"}, b"")
        self.guest = Guest(game, "Ann", view=Blind(), clock=lambda: self.now, passive=True)
        if entered:
            self.guest.machine.stage, self.guest.machine.playing = Stage.ENTERED, True
        self.samples = Samples()
        self.meter = Meter(self.guest, self.samples)
        self.total = Tally()

    def frames(self, seqs, lost=0, delay=0, not_before=0, ack=0):
        for seq in seqs:
            made = seq * FRAME_MS + lost
            self.now = max(self.now, not_before, made + delay if math.isfinite(made) else 0)
            head = HEAD.pack(5, 5, seq, 1.7e12 + made, PLAYER)
            self.guest.receive(head + PLAYER_BLOCK.pack(0, ack, *[0] * 9))

    def fold(self):
        self.meter.fold(self.now)
        tally, delayed = self.samples.take()
        self.total.merge(tally)
        return tally, delayed

    def blamed(self, lag=0):
        blame, at = Blame(), self.now / 1000
        slow = [*blame.own(at, lag), *blame.room(at, "room", *self.fold(), lag)]
        return [each.who for each in slow]


@pytest.fixture
def wire():
    wire = Wire()
    wire.frames(range(30))
    assert wire.blamed() == []
    return wire


def test_a_paused_server_loses_time_and_one_late_frame_is_not_the_links(wire):
    wire.frames([30], delay=2000)
    wire.frames(range(31, 60), lost=2000)
    assert wire.blamed() == ["server"]
    assert wire.total.peak("host_lag_ms") == pytest.approx(2000, abs=1)
    assert wire.total.histograms["host_rate"].mean == pytest.approx(15, abs=0.1)


def test_a_starved_server_is_blamed_with_no_single_stall(wire):
    for seq in range(30, 40):
        wire.frames([seq], lost=(seq - 29) * 100)
    assert wire.blamed() == ["server"]


@pytest.mark.parametrize(("lag", "who"), [(0, "link"), (1950, "generator")])
def test_a_burst_is_the_links_unless_our_timers_were_late_too(wire, lag, who):
    wire.frames(range(30, 100), not_before=3000)
    assert wire.blamed(lag) == [who]
    assert wire.total.peak("host_lag_ms") < 1
    assert wire.total.counters["frames_late"] == pytest.approx(57, abs=1)


def test_a_frame_that_is_overtaken_is_not_lost(wire):
    wire.frames([30, 32, 31, 35, 37])
    assert wire.fold()[0].counters["frames_lost"] == 3
    wire.frames([36, 38, 40])
    wire.fold()
    assert wire.total.counters["frames_lost"] == 3  # 33, 34 and 39


def test_a_map_load_is_no_gap(wire):
    wire.guest.receive("[8,[2]]")
    wire.frames([30])
    wire.guest.machine.stage = Stage.ENTERED
    wire.guest.emit(events.Entered(wire.now))
    wire.frames(range(90, 120), lost=700)
    assert wire.blamed() == []
    assert wire.total.peak("frame_gap_ms") < 34
    assert wire.total.counters["frames_lost"] == 0
    assert wire.meter.take_frames() == 61


def test_a_gap_that_lasts_to_the_end_is_counted(wire):
    wire.now += 4000
    wire.guest.end()
    assert wire.fold()[0].peak("frame_gap_ms") == pytest.approx(4000)


def test_acknowledgements_are_timed_but_not_across_a_death(wire):
    wire.guest.replay('[5,"1:down:left"]')
    wire.frames([30, 31])
    wire.frames([32], ack=1)
    wire.guest.replay('[5,"2:up:left"]')
    wire.guest.receive("[17,1]")
    wire.frames(range(33, 300), ack=2)
    acks = wire.fold()[0].histograms["input_ack_ms"]
    assert (acks.count, acks.max) == (1, pytest.approx(100))


def test_an_input_that_is_never_acknowledged_is_not_forgotten(wire):
    wire.guest.replay('[5,"1:down:left"]')
    wire.frames(range(30, 210))
    assert wire.fold()[0].peak("input_ack_ms") == pytest.approx(6000)


@pytest.mark.parametrize("clock", [math.nan, math.inf, -math.inf, -1e300])
def test_any_host_clock_gives_finite_figures(wire, clock):
    wire.frames(range(30, 40), lost=clock)
    wire.frames(range(40, 50))
    wire.blamed()
    assert all(math.isfinite(each.mean) for each in wire.total.distributions().values())


@needs_shared
@pytest.mark.parametrize("name", ["dedicated-tanks", "dedicated-snakes-full", "lobby-tanks"])
def test_a_real_session_reads_as_healthy(name):
    wire, folded = Wire(entered=False), 0
    for record in real_capture(name):
        if record["via"] in ("ws", "meta", "state"):
            wire.now = record["t"]
            (wire.guest.receive if record["dir"] == "in" else wire.guest.replay)(record["data"])
        if wire.now > folded + 1000:
            folded = wire.now
            wire.fold()
    figures = wire.total.distributions()
    assert wire.total.counters["frames_lost"] == 0
    assert figures["host_rate"].p50 == pytest.approx(30, abs=0.5)
    assert figures["frame_gap_ms"].p50 == pytest.approx(33, abs=1)
    assert figures["input_ack_ms"].p95 < 100
