"""The event loop on which waiting takes no real time."""

import asyncio
import threading

import pytest

from vimp_tui.util.monotonic_time import monotonic, steady_time
from vimp_tui.util.virtual_loop import START_S, VirtualLoop


@pytest.fixture
def loop():
    made = VirtualLoop(began=5000)
    yield made
    if not made.is_closed():
        made.cancel_and_close()


async def test_it_runs_up_to_a_time_also_inside_another_loop(loop):
    outer, task, seen = asyncio.get_running_loop(), asyncio.current_task(), []

    async def each_hour():
        while True:
            await asyncio.sleep(3600)
            seen.append((monotonic() - START_S, steady_time()))

    loop.create_task(each_hour())
    loop.run_until(START_S + 7200)
    assert seen == [(3600, 8600), (7200, 12200)]
    assert (loop.time(), loop.next_timer) == (START_S + 7200, START_S + 10800)
    assert (asyncio.get_running_loop(), asyncio.current_task()) == (outer, task)
    assert steady_time() > 10**9


def test_work_for_a_thread_is_done_at_once(loop):
    thread = loop.create_task(asyncio.to_thread(threading.current_thread))
    failed = loop.create_task(asyncio.to_thread(int, "x"))
    loop.run_until(START_S)
    assert thread.result() is threading.current_thread()
    assert isinstance(failed.exception(), ValueError)


def test_closing_cancels_what_is_left(loop):
    task = loop.create_task(asyncio.sleep(1))
    loop.run_until(START_S)
    loop.cancel_and_close()
    assert task.cancelled()
