"""A bot that raises, hangs, is slow or floods is limited or stopped, and harms no other."""

import contextlib
import itertools
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from vimp_tui import Bot, Script
from vimp_tui.bot import health, watchdog


class Faulty(Bot):
    """Holds a key from its first tick, and then calls `fault`."""

    def tick(self, frame, act):
        act.press("forward")
        if frame.tick:
            self.fault(frame, act)


def faulty(fault):
    return type("Faulty", (Faulty,), {"fault": staticmethod(fault)})


@pytest.fixture
def impatient(monkeypatch):
    """The watchdog's second passes as soon as a call reaches `stall()`, and no sooner."""
    this_threads_watchdog, done = watchdog._watchdog, threading.Event()
    watchdogs = []
    monkeypatch.setattr(
        sys.modules[__name__], "stall", lambda: watchdogs.append(this_threads_watchdog())
    )

    def poll():
        while not done.wait(0.005):
            for each in watchdogs:
                each.poll()
            watchdogs[:] = [each for each in watchdogs if each.call]

    thread = threading.Thread(target=poll)
    thread.start()
    yield
    done.set()
    thread.join()


def stall():
    """`impatient` replaces this."""


class Clock:
    """A stand-in for the clocks that a `Stopwatch` reads."""

    def __init__(self):
        self.seconds = self.cpu = self.waits = 0

    def sleep(self, seconds):
        self.seconds += seconds
        self.waits += 1

    def compute(self, seconds):
        self.seconds += seconds
        self.cpu += seconds

    def be_preempted(self, seconds):
        self.seconds += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(health, "time", SimpleNamespace(perf_counter=lambda: clock.seconds))
    monkeypatch.setattr(health, "_usage", lambda: (clock.cpu, clock.waits))
    return clock


def test_a_raise_loses_the_tick_and_is_counted_by_traceback(bench):
    def fault(frame, act):
        act.tap("fire")
        if frame.tick % 2:
            raise ValueError(frame.tick)
        sys.exit()

    run = bench(faulty(fault))
    assert run.tick(8, ms=2000) == ["down:forward"]
    assert [error.count for error in run.health.errors] == [4, 3]
    line = fault.__code__.co_firstlineno + 3
    assert run.health.errors[0].message == f"{__file__}:{line}: ValueError: 1"
    assert run.health.breaker is None


def test_five_raises_in_five_seconds_open_the_breaker(bench):
    run = bench(faulty(lambda frame, act: 1 / 0))
    assert run.tick(5) == ["down:forward"]
    assert run.tick() == ["up:forward"]
    assert "raised 5 times in 5 s" in run.health.breaker
    assert run.tick(40, ms=1000) == ["up:left"]  # it is still kept from the idle kick
    assert (run.health.ticks, run.guest.entered) == (6, True)


@pytest.mark.parametrize("waste", [Clock.sleep, Clock.compute])
def test_three_windows_over_budget_open_the_breaker(bench, clock, waste):
    run = bench(faulty(lambda frame, act: waste(clock, 0.03)), options={"budget": 20})
    run.tick(3, ms=1000)
    assert not run.health.breaker
    assert run.tick(ms=1000) == ["up:forward"]
    assert "over 20 ms" in run.health.breaker


def test_time_that_other_programs_took_is_not_charged(bench, clock):
    run = bench(faulty(lambda frame, act: clock.be_preempted(0.03)), options={"budget": 20})
    run.tick(10, ms=1000)
    assert run.health.breaker is None


def test_the_real_stopwatch_counts_a_sleep():
    stopwatch = health.Stopwatch(exact=True)
    time.sleep(0.01)
    assert stopwatch.read() >= 10


def test_overruns_count_only_when_they_run_on():
    state = health.Health()
    breaker = health.CircuitBreaker(state, "Ann")
    for second, ms in enumerate([300, 300, 10, 300, 300, 10, 300]):
        breaker.add_time(ms, 200, second * 1000)
        breaker.add_time(ms, 200, second * 1000 + 500)
    assert state.breaker is None


def loops(frame, act):
    stall()
    while True:
        pass


def sleeps(frame, act):
    stall()
    time.sleep(1000)


def swallows(frame, act):
    while True:
        try:
            stall()
            time.sleep(1000)
        except:  # noqa: E722
            pass


@pytest.mark.parametrize("fault", [loops, sleeps, swallows])
def test_a_bot_that_never_returns_is_interrupted_and_the_others_go_on(bench, impatient, fault):
    run, other = bench(faulty(fault)), bench("wander")
    assert run.tick(3) == ["down:forward", "up:forward"]
    assert run.health.breaker.startswith("did not return")
    assert __file__ in run.health.breaker
    assert other.tick(3)
    assert (other.health.errors, other.health.breaker) == ([], None)


@pytest.mark.parametrize("fault", [loops, sleeps])
def test_a_script_that_never_returns_is_interrupted(bench, impatient, fault):
    class Hangs(Script):
        async def run(self):
            await self.sleep(0)
            fault(None, None)

    run = bench(Hangs)
    run.tick(3)
    assert run.health.breaker.startswith("did not return")


def test_a_loop_is_interrupted_off_the_main_thread_too(bench, impatient):
    run = bench(faulty(loops))
    thread = threading.Thread(target=run.tick, args=(3,), daemon=True)
    thread.start()
    thread.join(60)
    assert run.health.breaker.startswith("did not return")


def test_a_bot_that_catches_its_interruption_is_stopped_all_the_same(bench, impatient):
    def fault(frame, act):
        with contextlib.suppress(BaseException):
            stall()
            time.sleep(1000)

    run = bench(faulty(fault))
    run.tick(3)
    assert run.health.breaker.startswith("did not return")


@pytest.mark.parametrize(("queued", "stopped"), [(0, True), (0.2, False)])
def test_waiting_for_a_cpu_is_not_hanging(bench, monkeypatch, queued, stopped):
    totals = itertools.count(step=queued)
    monkeypatch.setattr(watchdog, "_queued_seconds", lambda thread: next(totals))

    def take_two_seconds(frame, act):
        for _ in range(8):
            watchdog._watchdog().poll()

    run = bench(faulty(take_two_seconds))
    run.tick(2)
    assert bool(run.health.breaker) == stopped


def test_a_fault_in_shutdown_is_contained(bench):
    run = bench(type("Bad", (Bot,), {"shutdown": lambda self: 1 / 0}))
    run.driver.close()
    assert "ZeroDivisionError" in run.health.errors[0].message


def test_excess_commands_and_chat_are_dropped_and_counted(bench):
    def fault(frame, act):
        for line in range(100):
            act.say(f"line {line}")

    run = bench(faulty(fault))
    assert run.tick(2) == ["down:forward", *(f"line {line}" for line in range(5))]
    assert run.health.dropped == {"commands": 37, "chat": 58}
    assert len(run.tick(100)) in (9, 10)
    assert (run.health.errors, run.health.breaker) == ([], None)


def test_excess_messages_are_dropped_but_no_key_is_left_down(bench):
    def fault(frame, act):
        for _ in range(30):
            act.press("left")
            act.release("left")

    run = bench(faulty(fault))
    sent = run.tick(51)
    assert len(sent) <= 120 * 6 + 2
    assert run.health.dropped["messages"] > 1000
    assert run.guest.held == ("forward",)


def test_a_failure_gets_through_a_flood_of_commands_and_a_lost_tick(bench):
    def floods(frame, act):
        for _ in range(100):
            act.release_all()
        act.fail("the verdict")

    def raises(frame, act):
        act.fail("the verdict")
        raise ValueError

    for fault in floods, raises:
        run = bench(faulty(fault))
        run.tick(2)
        assert [(each.text, each.failed) for each in run.raised] == [("the verdict", True)]


def test_a_failure_gets_through_a_flood_of_events(bench):
    def fault(frame, act):
        for _ in range(60):
            act.emit("noise")
        act.fail("the verdict")

    run = bench(faulty(fault))
    run.tick(2)
    assert (len(run.raised), run.raised[-1].failed) == (51, True)
    assert run.health.dropped == {"events": 10}
