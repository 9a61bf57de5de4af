"""One guest's metrics, and who is found slow, for frames whose times the test chooses."""

import math
import random

import pytest

from tests.shared_helpers import needs_shared, real_capture
from tests.swarm.measured_guest import FRAME_MS, MeasuredGuest
from vimp_tui.protocol import events
from vimp_tui.swarm.workers import local_shard


@pytest.fixture
def bot():
    bot = MeasuredGuest()
    bot.frames(range(30))
    assert bot.slow_parties() == []
    return bot


def test_a_paused_server_loses_time_and_one_late_frame_is_not_the_links(bot):
    bot.frames([30], delay=2000)
    bot.frames(range(31, 60), lost=2000)
    assert bot.slow_parties() == ["server"]
    assert bot.total.peak("host_lag_ms") == pytest.approx(2000, abs=1)
    assert bot.total.histograms["host_rate"].mean == pytest.approx(15, abs=0.1)


def test_a_starved_server_is_blamed_with_no_single_stall(bot):
    for seq in range(30, 40):
        bot.frames([seq], lost=(seq - 29) * 100)
    assert bot.slow_parties() == ["server"]


@pytest.mark.parametrize(("lag", "who"), [(0, "link"), (1950, "generator")])
def test_a_burst_is_the_links_unless_our_timers_were_late_too(bot, lag, who):
    bot.frames(range(30, 100), not_before=3000)
    assert bot.slow_parties(lag) == [who]
    assert bot.total.peak("host_lag_ms") < 1
    assert bot.total.counters["frames_late"] == pytest.approx(57, abs=1)


@pytest.mark.parametrize(("step_ms", "who"), [(1, "generator"), (1990, "server")])
def test_time_that_a_local_match_has_lost_makes_no_frame_late(step_ms, who):
    bot = MeasuredGuest(is_local=True)
    bot.frames(range(30))
    bot.frames(range(30, 60), delay=2000)
    bot.samples.values["host_step_ms"].append(step_ms)
    assert bot.slow_parties(lag=2000) == [who]
    bot.frames(range(60, 90), delay=2000)
    assert bot.slow_parties() == []
    assert bot.total.counters["frames_late"] == bot.total.peak("frame_delay_ms") == 0


def test_a_frame_that_is_overtaken_is_not_lost(bot):
    bot.frames([30, 32, 31, 35, 37])
    assert bot.fold()[0].counters["frames_lost"] == 3
    bot.frames([36, 38, 40])
    bot.fold()
    assert bot.total.counters["frames_lost"] == 3  # 33, 34 and 39


def test_a_map_load_is_timed_and_is_no_gap(bot):
    bot.guest.receive("[8,[2]]")
    bot.frames([30])
    bot.enter()
    bot.frames(range(90, 120), lost=700)
    assert bot.slow_parties() == []
    assert bot.total.peak("frame_gap_ms") < 34
    assert bot.total.counters["frames_lost"] == 0
    assert bot.metrics.take_frames() == 61
    assert bot.total.peak("map_load_ms") == pytest.approx(61 * FRAME_MS + 700)


def test_a_freeze_just_before_a_map_is_announced_is_part_of_its_load(bot):
    bot.now += 9000
    bot.guest.receive("[8,[2]]")
    bot.enter()
    bot.frames(range(30, 60), lost=9000)
    assert bot.fold()[0].peak("map_load_ms") == pytest.approx(9000 + FRAME_MS)


@pytest.mark.parametrize("enters", [False, True])
def test_a_map_load_that_no_frame_ends_is_counted(bot, enters):
    bot.guest.receive("[8,[2]]")
    if enters:
        bot.enter()
    bot.now += 9000
    bot.guest.end()
    measured = bot.fold()[0]
    assert (measured.peak("map_load_ms"), measured.peak("frame_gap_ms")) == (pytest.approx(9000), 0)


def test_a_resume_is_timed(bot):
    bot.guest.suspend()
    bot.guest.emit(events.Interrupted(bot.now, "host_change"))
    bot.guest.receive("[8,[2]]")
    bot.enter()
    bot.frames(range(30, 60), lost=4000)
    measured = bot.fold()[0]
    assert (measured.peak("resume_ms"), measured.peak("map_load_ms")) == (
        pytest.approx(4033, abs=1),
        0,
    )


def test_a_join_with_no_frame_counts_its_whole_wait():
    waited, cut = MeasuredGuest(), MeasuredGuest(entered=False)
    waited.now = cut.now = 10_000
    assert waited.metrics.joined({"start": 0, "entered": 50}) == 10_000
    cut.guest.end()
    assert cut.fold()[0].peak("join_ms") == 10_000


def test_a_gap_that_lasts_to_the_end_is_counted(bot):
    bot.now += 4000
    bot.guest.end()
    assert bot.fold()[0].peak("frame_gap_ms") == pytest.approx(4000)


def test_acknowledgements_are_timed_but_not_across_a_death(bot):
    bot.guest.replay('[5,"1:down:left"]')
    bot.frames([30, 31])
    bot.frames([32], ack=1)
    bot.guest.replay('[5,"2:up:left"]')
    bot.guest.receive("[17,1]")
    bot.frames(range(33, 300), ack=2)
    acks = bot.fold()[0].histograms["input_ack_ms"]
    assert (acks.count, acks.max) == (1, pytest.approx(100))


def test_an_input_that_is_never_acknowledged_is_not_forgotten(bot):
    bot.guest.replay('[5,"1:down:left"]')
    bot.frames(range(30, 210))
    assert bot.fold()[0].peak("input_ack_ms") == pytest.approx(6000)


@pytest.mark.parametrize("phase", [1, 9, 17, 25, 33])
def test_the_median_acknowledgement_does_not_depend_on_the_phase_of_the_first_tick(bot, phase):
    ticks = [
        1000 + phase + number * local_shard.DRIFT * 1000 / local_shard.MIN_RATE
        for number in range(50)
    ]
    for number, at in enumerate(ticks, 1):
        bot.now = at
        bot.guest.replay(f'[5,"{number}:down:left"]')
        bot.frames([math.ceil(at / FRAME_MS)], ack=number)
    median = bot.fold()[0].histograms["input_ack_ms"].percentile(50)
    assert median == pytest.approx(FRAME_MS / 2, rel=0.1)


ACTOR_ENDS = {
    "death": lambda bot: bot.frames([200], ack=None),
    "new round": lambda bot: bot.guest.receive("[17,1]"),
    "map change": lambda bot: bot.guest.receive("[8,[2]]"),
    "end of the run": lambda bot: bot.guest.end(),
}


@pytest.mark.parametrize("end", ACTOR_ENDS)
def test_an_ignored_input_counts_when_its_actor_goes_but_one_under_way_does_not(bot, end):
    bot.guest.replay('[5,"1:down:left"]')
    bot.frames(range(30, 117))
    bot.guest.replay('[5,"2:up:left"]')
    bot.frames(range(117, 120))
    ACTOR_ENDS[end](bot)
    bot.now += 20_000
    acks = bot.fold()[0].histograms["input_ack_ms"]
    assert (acks.count, acks.max) == (1, pytest.approx(3000))


def test_an_actor_that_begins_again_unannounced_owes_no_acknowledgement(bot):
    bot.frames([30], ack=7)
    bot.guest.replay('[5,"8:down:respawn"]')
    bot.frames(range(31, 300), ack=0)
    assert "input_ack_ms" not in bot.fold()[0].histograms


@pytest.mark.parametrize("step", [150, 2000, -150, -2000, 3.6e6, -3.6e6, -1.7e12])
@pytest.mark.parametrize("at", [30, 45, 59])
def test_a_step_of_the_hosts_clock_changes_no_figure(bot, step, at):
    for second in 1, 2, 3:
        for seq in range(30 * second, 30 * second + 30):
            bot.frames([seq], step=step if seq >= at else 0)
        assert bot.slow_parties() == []
    rate = bot.total.histograms["host_rate"]
    assert (rate.min, rate.max) == pytest.approx((30, 30), abs=0.1)
    assert max(bot.total.peak("host_lag_ms"), bot.total.peak("frame_delay_ms")) < 1
    assert bot.total.counters["frames_late"] == 0


def test_a_stall_is_told_from_a_step_at_the_same_moment(bot):
    bot.frames(range(30, 60), lost=1500, step=60_000)
    assert bot.slow_parties() == ["server"]
    assert bot.total.peak("host_lag_ms") == pytest.approx(1500, abs=1)


def test_a_step_while_frames_are_held_up_is_no_stall(bot):
    bot.frames(range(30, 40), not_before=4000)
    bot.frames(range(40, 130), not_before=4000, step=2000)
    assert bot.slow_parties() == ["link"]
    assert bot.total.peak("host_lag_ms") < 1


@pytest.mark.parametrize("steps", [1, 2, 3, 4, 6, 8, 12])
@pytest.mark.parametrize("lateness", [1, 6])
def test_the_hosts_send_rate_is_learned(steps, lateness):
    bot, rng, rate = MeasuredGuest(frame_ms=steps * 1000 / 120), random.Random(1), 120 // steps
    for second in range(20):
        for seq in range(second * rate, (second + 1) * rate):
            bot.frames([seq], lost=rng.uniform(0, lateness))
        assert bot.slow_parties() == []
    assert bot.total.frame_ms == pytest.approx(1000 / rate)
    assert bot.total.histograms["host_lag_ms"].percentile(99) <= lateness


@pytest.mark.parametrize("clock", [math.nan, math.inf, -math.inf, -1e300])
def test_any_host_clock_gives_finite_figures(bot, clock):
    bot.frames(range(30, 40), lost=clock)
    bot.frames(range(40, 50))
    bot.slow_parties()
    assert all(math.isfinite(each.mean) for each in bot.total.distributions().values())


@needs_shared
@pytest.mark.parametrize("name", ["dedicated-tanks", "dedicated-snakes-full", "lobby-tanks"])
def test_a_real_session_reads_as_healthy(name):
    bot, folded = MeasuredGuest(entered=False), 0
    for record in real_capture(name):
        if record["via"] in ("ws", "meta", "state"):
            bot.now = record["t"]
            (bot.guest.receive if record["dir"] == "in" else bot.guest.replay)(record["data"])
        if bot.now > folded + 1000:
            folded = bot.now
            bot.fold()
    figures = bot.total.distributions()
    assert bot.total.counters["frames_lost"] == 0
    assert figures["host_rate"].p50 == pytest.approx(30, abs=0.5)
    assert figures["frame_gap_ms"].p50 == pytest.approx(33, abs=1)
    assert figures["input_ack_ms"].p95 < 100
