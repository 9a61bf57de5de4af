"""What a bot does to the process that runs it: threads at exit, and debuggers."""

import bdb
import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.pty_terminal import Terminal
from tests.shared_helpers import ROOT
from vimp_tui import Bot
from vimp_tui.bot import health, watchdog

CAPTURE = str(ROOT / "recordings/practice-v1.mcap")
THREADS = """
import threading, time
from concurrent.futures import ThreadPoolExecutor
from vimp_tui import Bot

def chatter():
    while True:
        print(end="", flush=True)

threading.Thread(target=time.sleep, args=[1000]).start()

class Mine(Bot):
    def init(self):
        threading.Timer(1000, print).start()
        self.pool = ThreadPoolExecutor()
        self.pool.submit(time.sleep, 1000)

    def shutdown(self):
        threading.Thread(target=chatter, daemon=False).start()
"""
BREAKPOINT = """
from vimp_tui import Bot

class Mine(Bot):
    def tick(self, frame, act):
        if frame.tick == 2:
            breakpoint()
"""


def run(tmp_path, bot, *arguments, typed=""):
    (tmp_path / "mine.py").write_text(bot)
    command = sys.executable, "-m", "vimp_tui", *arguments, "--bot", "mine.py"
    return subprocess.run(
        command, cwd=tmp_path, input=typed, capture_output=True, text=True, timeout=90
    )


def test_a_replay_waits_for_pdb_but_not_for_a_bots_threads(tmp_path):
    bot = THREADS + BREAKPOINT.partition("class Mine(Bot):")[2]
    typed = "import time; time.sleep(1.6)\np frame.tick * 21\ncontinue\n"  # over a tick's limit
    done = run(tmp_path, bot, "replay", CAPTURE, typed=typed)
    assert "(Pdb) 42" in done.stdout
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("more", [[], ["--workers", "2", "-n", "33"]], ids=["local", "workers"])
def test_a_bots_threads_do_not_keep_a_swarm_alive(tmp_path, more):
    bot = THREADS.partition("    def shutdown")[0]
    done = run(tmp_path, bot, "swarm", "--for", "5s", "--no-default-thresholds", *more)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
async def test_pdb_gets_the_terminal_from_the_dashboard(tmp_path):
    (tmp_path / "mine.py").write_text(BREAKPOINT)
    async with Terminal("swarm", "-n", 1, "--for", "4s", "--bot", tmp_path / "mine.py") as terminal:
        await terminal.until(lambda: "(Pdb)" in terminal.afterwards)
        terminal.send("p frame.tick * 21\ncontinue\n")
        await terminal.finished()
        assert b"\n42" in terminal.output or b"(Pdb) 42" in terminal.output
        assert "Bot1" not in terminal.afterwards  # which names a bot that was stopped
        assert terminal.restored


class Pause(bdb.Bdb):
    """A debugger whose user does `action` at the first line, and continues."""

    def __init__(self, action):
        super().__init__()
        self.action = action

    def user_line(self, frame):
        self.set_continue()
        self.action(self)


def stopping(action):
    class Stops(Bot):
        def tick(self, frame, act):
            Pause(action).set_trace()
            act.tap("fire")

    return Stops


def test_time_in_a_debugger_is_not_charged_to_the_bot(bench, monkeypatch):
    monkeypatch.setattr(health.Stopwatch, "read", lambda self: 60_000)
    run = bench(stopping(lambda debugger: poll(240)))  # a minute
    assert run.tick(5, ms=1000) == ["down:fire"] * 5
    assert (run.health.errors, run.health.breaker) == ([], None)


def on_a_thread_that_nothing_polls(monkeypatch, function):
    monkeypatch.setattr(watchdog._Watchdog, "_watch", lambda self: None)
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def poll(times):
    for _ in range(times):
        watchdog._watchdog().poll()


@pytest.mark.parametrize(("polls", "reads"), [(1, False), (2, True)])
def test_only_a_long_calls_stack_is_read_and_no_garbage_is_collected_meanwhile(
    monkeypatch, polls, reads
):
    could_collect = []

    def spy(function):
        return lambda *arguments: could_collect.append(gc.isenabled()) or function(*arguments)

    monkeypatch.setattr(sys, "_current_frames", spy(sys._current_frames))
    monkeypatch.setattr(watchdog, "_is_debugger", spy(watchdog._is_debugger))
    on_a_thread_that_nothing_polls(monkeypatch, lambda: watchdog.guarded(4, poll, polls))
    assert (bool(could_collect), any(could_collect), gc.isenabled()) == (reads, False, True)


def test_after_one_stop_in_a_debugger_a_brief_one_is_noticed_too(monkeypatch):
    def stop(polls):
        Pause(lambda debugger: poll(polls)).set_trace()
        return polls

    def noticed(polls):
        watchdog.guarded(4, stop, polls)
        return watchdog.was_in_debugger()

    assert on_a_thread_that_nothing_polls(monkeypatch, lambda: noticed(2) and noticed(1))


def test_quitting_the_debugger_stops_the_bot(bench):
    run = bench(stopping(bdb.Bdb.set_quit))
    assert (run.tick(5), run.health.ticks) == ([], 1)
    assert run.health.breaker.startswith(f"ended at {__file__}:")
