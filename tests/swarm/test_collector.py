"""The meter and the blame, on frames whose times the test chooses."""

import math
import random

import pytest

from tests.support import needs_shared, real_capture
from tests.swarm.measured_guest import FRAME_MS, MeasuredGuest
from vimp_tui.protocol import events
from vimp_tui.swarm.workers import local_shard


@pytest.fixture
def wire():
    wire = MeasuredGuest()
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


def test_a_map_load_is_timed_and_is_no_gap(wire):
    wire.guest.receive("[8,[2]]")
    wire.frames([30])
    wire.enter()
    wire.frames(range(90, 120), lost=700)
    assert wire.blamed() == []
    assert wire.total.peak("frame_gap_ms") < 34
    assert wire.total.counters["frames_lost"] == 0
    assert wire.collector.take_frames() == 61
    assert wire.total.peak("map_load_ms") == pytest.approx(61 * FRAME_MS + 700)


def test_a_freeze_just_before_a_map_is_announced_is_part_of_its_load(wire):
    wire.now += 9000
    wire.guest.receive("[8,[2]]")
    wire.enter()
    wire.frames(range(30, 60), lost=9000)
    assert wire.fold()[0].peak("map_load_ms") == pytest.approx(9000 + FRAME_MS)


@pytest.mark.parametrize("enters", [False, True])
def test_a_map_load_that_no_frame_ends_is_counted(wire, enters):
    wire.guest.receive("[8,[2]]")
    if enters:
        wire.enter()
    wire.now += 9000
    wire.guest.end()
    measured = wire.fold()[0]
    assert (measured.peak("map_load_ms"), measured.peak("frame_gap_ms")) == (pytest.approx(9000), 0)


def test_a_resume_is_timed(wire):
    wire.guest.suspend()
    wire.guest.emit(events.Interrupted(wire.now, "host_change"))
    wire.guest.receive("[8,[2]]")
    wire.enter()
    wire.frames(range(30, 60), lost=4000)
    measured = wire.fold()[0]
    assert (measured.peak("resume_ms"), measured.peak("map_load_ms")) == (
        pytest.approx(4033, abs=1),
        0,
    )


def test_a_join_with_no_frame_counts_its_whole_wait():
    waited, cut = MeasuredGuest(), MeasuredGuest(entered=False)
    waited.now = cut.now = 10_000
    assert waited.collector.joined({"start": 0, "entered": 50}) == 10_000
    cut.guest.end()
    assert cut.fold()[0].peak("join_ms") == 10_000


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


@pytest.mark.parametrize("phase", [1, 9, 17, 25, 33])
def test_the_median_acknowledgement_does_not_depend_on_the_phase_of_the_first_tick(wire, phase):
    ticks = [
        1000 + phase + number * local_shard.DRIFT * 1000 / local_shard.MIN_RATE
        for number in range(50)
    ]
    for number, at in enumerate(ticks, 1):
        wire.now = at
        wire.guest.replay(f'[5,"{number}:down:left"]')
        wire.frames([math.ceil(at / FRAME_MS)], ack=number)
    median = wire.fold()[0].histograms["input_ack_ms"].percentile(50)
    assert median == pytest.approx(FRAME_MS / 2, rel=0.1)


ACTOR_ENDS = {
    "death": lambda wire: wire.frames([200], ack=None),
    "new round": lambda wire: wire.guest.receive("[17,1]"),
    "map change": lambda wire: wire.guest.receive("[8,[2]]"),
    "end of the run": lambda wire: wire.guest.end(),
}


@pytest.mark.parametrize("end", ACTOR_ENDS)
def test_an_ignored_input_counts_when_its_actor_goes_but_one_under_way_does_not(wire, end):
    wire.guest.replay('[5,"1:down:left"]')
    wire.frames(range(30, 117))
    wire.guest.replay('[5,"2:up:left"]')
    wire.frames(range(117, 120))
    ACTOR_ENDS[end](wire)
    wire.now += 20_000
    acks = wire.fold()[0].histograms["input_ack_ms"]
    assert (acks.count, acks.max) == (1, pytest.approx(3000))


def test_an_actor_that_begins_again_unannounced_owes_no_acknowledgement(wire):
    wire.frames([30], ack=7)
    wire.guest.replay('[5,"8:down:respawn"]')
    wire.frames(range(31, 300), ack=0)
    assert "input_ack_ms" not in wire.fold()[0].histograms


@pytest.mark.parametrize("step", [150, 2000, -150, -2000, 3.6e6, -3.6e6, -1.7e12])
@pytest.mark.parametrize("at", [30, 45, 59])
def test_a_step_of_the_hosts_clock_changes_no_figure(wire, step, at):
    for second in 1, 2, 3:
        for seq in range(30 * second, 30 * second + 30):
            wire.frames([seq], step=step if seq >= at else 0)
        assert wire.blamed() == []
    rate = wire.total.histograms["host_rate"]
    assert (rate.min, rate.max) == pytest.approx((30, 30), abs=0.1)
    assert max(wire.total.peak("host_lag_ms"), wire.total.peak("frame_delay_ms")) < 1
    assert wire.total.counters["frames_late"] == 0


def test_a_stall_is_told_from_a_step_at_the_same_moment(wire):
    wire.frames(range(30, 60), lost=1500, step=60_000)
    assert wire.blamed() == ["server"]
    assert wire.total.peak("host_lag_ms") == pytest.approx(1500, abs=1)


def test_a_step_while_frames_are_held_up_is_no_stall(wire):
    wire.frames(range(30, 40), not_before=4000)
    wire.frames(range(40, 130), not_before=4000, step=2000)
    assert wire.blamed() == ["link"]
    assert wire.total.peak("host_lag_ms") < 1


@pytest.mark.parametrize("steps", [1, 2, 3, 4, 6, 8, 12])
@pytest.mark.parametrize("lateness", [1, 6])
def test_the_hosts_send_rate_is_learned(steps, lateness):
    wire, rng, rate = MeasuredGuest(frame_ms=steps * 1000 / 120), random.Random(1), 120 // steps
    for second in range(20):
        for seq in range(second * rate, (second + 1) * rate):
            wire.frames([seq], lost=rng.uniform(0, lateness))
        assert wire.blamed() == []
    assert wire.total.frame_ms == pytest.approx(1000 / rate)
    assert wire.total.histograms["host_lag_ms"].percentile(99) <= lateness


@pytest.mark.parametrize("clock", [math.nan, math.inf, -math.inf, -1e300])
def test_any_host_clock_gives_finite_figures(wire, clock):
    wire.frames(range(30, 40), lost=clock)
    wire.frames(range(40, 50))
    wire.blamed()
    assert all(math.isfinite(each.mean) for each in wire.total.distributions().values())


@needs_shared
@pytest.mark.parametrize("name", ["dedicated-tanks", "dedicated-snakes-full", "lobby-tanks"])
def test_a_real_session_reads_as_healthy(name):
    wire, folded = MeasuredGuest(entered=False), 0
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
