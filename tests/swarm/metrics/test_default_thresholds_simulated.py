"""The default thresholds against whole runs of simulated hosts, on a clock that the test moves."""

import asyncio
import heapq
import itertools
import random

import pytest

from tests.swarm.measured_guest import FRAME_MS, MeasuredGuest, frame
from vimp_tui.swarm.impairment import ImpairedLink
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.metrics.threshold_monitor import ThresholdMonitor
from vimp_tui.swarm.metrics.thresholds import choose_thresholds
from vimp_tui.swarm.plan.format import Impairment, Plan
from vimp_tui.util.durations import Duration


class SimulatedRoom:
    """A host and one bot, which sends five inputs a second. It is also the link and the loop.

    The faults are functions of the second: the time to the next frame, the share of frames that is
    lost, and the wait of an input.
    """

    def __init__(self, spacing=lambda at: FRAME_MS, loss=lambda at: 0, wait=lambda at: 0):
        self.spacing, self.loss, self.wait = spacing, loss, wait
        self.rng, self.timers, self.order = random.Random(1), [], itertools.count()
        self.seqs, self.inputs, self.ack = itertools.count(1), itertools.count(1), 0

    def join(self, impair, channel):
        self.bot, self.channel = MeasuredGuest(impaired=bool(impair)), channel
        self.bot.metrics.joined({"start": 0})
        self.link = self
        if network := Plan(impair=impair).bad_network:
            delay, jitter = network.delay_ms / 1000, network.jitter_ms / 1000
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(asyncio, "get_running_loop", lambda: self)
                self.link = ImpairedLink(self, delay, jitter, network.loss, self.rng)
        self.bot.guest.link = self.link
        self.link.start(self.bot.guest)
        self.make_frame()
        self.press()

    def time(self):
        return self.bot.now / 1000

    def call_at(self, when, *call):
        heapq.heappush(self.timers, (when, next(self.order), call))

    def call_later(self, delay, *call):
        self.call_at(self.time() + delay, *call)

    def start(self, receiver):
        self.receiver = receiver

    def send(self, seq, channel):
        self.call_later(self.wait(self.time()) / 1000, self.apply, int(seq))

    def apply(self, seq):
        self.ack = max(self.ack, seq)

    def make_frame(self):
        data = frame(next(self.seqs), 1.7e12 + int(self.bot.now), self.ack)
        if self.rng.random() >= self.loss(self.time()):
            self.receiver.receive(data, self.channel)
        self.call_later(self.spacing(self.time()) / 1000, self.make_frame)

    def press(self):
        seq = next(self.inputs)
        self.bot.guest.replay(f'[5,"{seq}:down:left"]')
        self.link.send(str(seq), "meta")
        self.call_later(0.204, self.press)

    def run_until(self, second, is_last):
        while self.timers[0][0] <= second:
            when, _, (function, *arguments) = heapq.heappop(self.timers)
            self.bot.now = when * 1000
            function(*arguments)
        self.bot.now = second * 1000
        if is_last:
            self.bot.guest.end()
        return self.bot.fold()[0]


def failures(*rooms, seconds=60, impair=None, channel="state"):
    """The reason of each default that fails, by its metric and statistic."""
    monitors = [
        ThresholdMonitor(each)
        for each in choose_thresholds([], True, Plan(impair=impair).bad_network)
    ]
    for room in rooms:
        room.join(impair, channel)
    for at in range(1, seconds + 1):
        samples = [(f"r{n}", room.run_until(at, at == seconds), 0) for n, room in enumerate(rooms)]
        for monitor in monitors:
            monitor.add(at, 1, samples)
    for monitor in monitors:
        monitor.finish(seconds)
    results = (monitor.outcome().result for monitor in monitors)
    return dict(each.reason.split(" ", 1) for each in results if each.status == "fail")


def during(start, end, bad, good=0):
    return lambda at: bad if start <= at < end else good


def test_one_lossy_room_of_twelve_fails():
    rooms = [SimulatedRoom() for _ in range(11)] + [SimulatedRoom(loss=lambda at: 0.5)]
    assert failures(*rooms, seconds=12)["frames_lost.percent"].endswith("in r11")


@pytest.mark.parametrize("start", [27, 55])
@pytest.mark.parametrize(
    ("fault", "bad", "good", "names"),
    [
        ("loss", 0.5, 0, {"frames_lost.percent"}),
        ("wait", 2000, 0, {"input_ack_ms.p95"}),
        ("spacing", 400, FRAME_MS, {"frame_gap_ms.p95", "host_rate.mean"}),
    ],
)
def test_five_bad_seconds_of_sixty_fail(start, fault, bad, good, names):
    assert names <= failures(SimulatedRoom(**{fault: during(start, start + 5, bad, good)})).keys()


def test_slow_acknowledgements_for_a_while_fail():
    assert list(failures(SimulatedRoom(wait=during(20, 30, 500)))) == ["input_ack_ms.p50"]


def test_inputs_that_are_ignored_as_the_run_ends_fail():
    assert "input_ack_ms.p95" in failures(SimulatedRoom(wait=during(57, 60, 1e6)))


def test_a_silence_that_is_open_at_the_end_fails():
    assert "frame_gap_ms.max" in failures(SimulatedRoom(loss=during(58, 60, 1)))


@pytest.mark.parametrize("rate", [10, 15, 20, 30, 60, 120])
@pytest.mark.parametrize("seconds", [3, 12])
def test_a_steady_rate_is_healthy(rate, seconds):
    assert failures(SimulatedRoom(lambda at: 1000 / rate), seconds=seconds) == {}


@pytest.mark.parametrize("rate", [10, 15, 60])
def test_a_busy_host_that_makes_up_for_late_frames_is_healthy(rate):
    rng, period = random.Random(1), 1000 / rate
    spacings = (
        b - a + period
        for a, b in itertools.pairwise(iter(lambda: rng.uniform(0, 0.4 * period), None))
    )
    assert failures(SimulatedRoom(lambda at: next(spacings)), seconds=15) == {}


def test_rooms_may_have_different_rates():
    assert (
        failures(
            SimulatedRoom(lambda at: 1000 / 15), SimulatedRoom(lambda at: 1000 / 60), seconds=15
        )
        == {}
    )


@pytest.mark.parametrize(
    ("mean", "spread"), [(500, 0), (200, 0), (178, 30), (100, 30), (1000 / 15, 20), (70, 1)]
)
def test_a_host_that_is_starved_from_its_first_second_fails(mean, spread):
    rng = random.Random(1)
    room = SimulatedRoom(lambda at: mean + rng.uniform(-spread, spread))
    assert "host_rate.mean" in failures(room, seconds=10)


@pytest.mark.parametrize(("before", "after"), [(30, 15), (60, 30), (15, 8)])
def test_a_host_that_slows_to_another_steady_rate_fails(before, after):
    assert "host_rate.mean" in failures(
        SimulatedRoom(during(0, 5, 1000 / before, 1000 / after)), seconds=20
    )


@pytest.mark.parametrize(("rate", "limit"), [(60, 40), (30, 20), (15, 10), (2, 20)])
def test_the_result_names_the_limit_that_applied(rate, limit):
    room, monitor = (
        SimulatedRoom(lambda at: 1000 / rate),
        ThresholdMonitor(choose_thresholds([], True)[0]),
    )
    room.join(None, "state")
    for at in 1, 2, 3:
        monitor.add(at, 1, [("room", room.run_until(at, False), 0)])
    assert monitor.outcome().result.name == f"host_rate.mean>={limit} every 10s"


def test_a_hiccup_under_a_second_is_healthy():
    assert failures(SimulatedRoom(during(20, 20.03, 900, FRAME_MS))) == {}


@pytest.mark.parametrize(
    "samples",
    [
        {"input_ack_ms": [700] * 30},
        {"input_ack_ms": [1200]},
        {"frame_gap_ms": [700, 33]},
        {"host_rate": [9]},
        {"join_ms": [6000]},
        {"frames": 4, "frames_lost": 2},
    ],
    ids=lambda samples: str(samples)[:30],
)
def test_a_window_with_a_handful_of_samples_does_not_fail(samples):
    healthy = {name: [30] * 50 for name in ("input_ack_ms", "frame_gap_ms", "host_rate", "join_ms")}
    seconds = [healthy | {"frames": 50}] * 3 + [{}] * 15 + [samples] + [{}] * 15
    for threshold in choose_thresholds([], True):
        monitor = ThresholdMonitor(threshold)
        for at, values in enumerate(seconds, 1):
            measured = MetricSet()
            for name, value in values.items():
                (measured.add if isinstance(value, list) else measured.count)(name, value)
            monitor.add(at, 1, [("room", measured, 0)])
        monitor.finish(len(seconds))
        assert monitor.outcome().result.status != "fail"


def impairment_id(impair):
    return f"{impair.delay:g}s-{impair.jitter:g}s-{impair.loss:g}"


IMPAIRMENTS = [
    Impairment(delay=Duration("1ms")),
    Impairment(delay=Duration("60ms"), jitter=Duration("20ms"), loss=0.02),
    Impairment(delay=Duration("400ms"), jitter=Duration("400ms")),
    Impairment(delay=Duration("2s")),
    Impairment(delay=Duration("100ms"), loss=0.5),
]


@pytest.mark.parametrize("channel", ["state", "meta"])
@pytest.mark.parametrize("impair", [*IMPAIRMENTS, Impairment(loss=0.9)], ids=impairment_id)
def test_a_healthy_host_passes_under_any_impairment(impair, channel):
    assert failures(SimulatedRoom(), seconds=30, impair=impair, channel=channel) == {}


@pytest.mark.parametrize("channel", ["state", "meta"])
@pytest.mark.parametrize("impair", IMPAIRMENTS, ids=impairment_id)
def test_a_sick_host_fails_under_any_impairment(impair, channel):
    room = SimulatedRoom(loss=lambda at: 0.15, wait=lambda at: 3000)
    failed = failures(room, seconds=12, impair=impair, channel=channel)
    assert set(failed) >= {"impaired_frames_lost_upstream.percent", "impaired_input_ack_ms.p50"}
