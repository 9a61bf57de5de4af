"""Tracks the threads, asyncio tasks and callbacks that a bot starts.

Python only prints an exception that ends a thread or a task, and it does not exit while a thread
runs. A bot's error must fail its run, and the run must end. So this module wraps `Thread.start` and
the event loop's task factory and exception handler. What no bot started passes through unchanged.
"""

import asyncio
import atexit
import logging
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import thread as thread_pools
from contextvars import ContextVar, copy_context
from functools import cache, partial, wraps
from typing import Any
from weakref import WeakSet

from vimp_tui.bot.watchdog import raise_in_thread

log = logging.getLogger(__name__)

MAX_WAITING_ERRORS = 100
UNWIND_S = 0.2

_owner: ContextVar["BackgroundWork | None"] = ContextVar("owner", default=None)
_by_module: dict[str, "BackgroundWork"] = {}
_all_threads: WeakSet[threading.Thread] = WeakSet()


class BackgroundWork:
    """The threads and tasks that one bot, or one bot's file, has started, and their errors.

    What a function starts under `context.run` is tracked here, and so is what that starts in turn.
    """

    def __init__(self) -> None:
        self.context = copy_context()
        self.context.run(_owner.set, self)
        self.has_errors = False  # false only if `take_errors` would give none
        self._threads: list[threading.Thread] = []
        self._tasks: set[asyncio.Future[Any]] = set()
        self._errors: deque[BaseException] = deque(maxlen=MAX_WAITING_ERRORS)
        self._failed_tasks: deque[asyncio.Future[Any]] = deque(maxlen=MAX_WAITING_ERRORS)
        _wrap_thread_start()
        _wrap_running_loop()

    def take_errors(self) -> list[BaseException]:
        """The exceptions that ended threads and tasks, except those that the bot has looked at."""
        self.has_errors = False
        errors = []
        while self._errors:
            errors.append(self._errors.popleft())
        while self._failed_tasks:
            task = self._failed_tasks.popleft()
            # asyncio clears this flag when the task is awaited or asked for its result.
            if getattr(task, "_log_traceback", True) and (error := task.exception()):
                errors.append(error)
        return errors

    def finish(self, deadline: float) -> None:
        """Cancels the tasks, and waits for the threads until `time.monotonic()` is `deadline`."""
        for task in list(self._tasks):
            if task.done():
                self._task_ended(task)
            elif not task.get_loop().is_closed():
                task.cancel()
        while self._threads:
            thread = self._threads.pop()
            thread.join(max(deadline - time.monotonic(), 0))
            if thread.is_alive():
                log.debug("the bot's thread %r still runs; it ends with the process", thread.name)

    def _start_thread(
        self, thread: threading.Thread, start: Callable[[threading.Thread], None]
    ) -> None:
        run = thread.run

        def run_and_report() -> None:
            _owner.set(self)
            try:
                run()
            except SystemExit:
                pass  # the ordinary way to end a thread early
            except BaseException as error:
                self._add_error(error)

        if thread.ident is None:  # otherwise `start` refuses it
            thread.daemon = True
            thread.run = run_and_report  # type: ignore[method-assign]
        start(thread)
        _all_threads.add(thread)
        self._threads = [*(each for each in self._threads if each.is_alive()), thread]

    def _add_error(self, error: BaseException) -> None:
        self._errors.append(error)
        self.has_errors = True

    def _add_task(self, task: asyncio.Future[Any]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)

    def _task_ended(self, task: asyncio.Future[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and getattr(task, "_log_traceback", True):
            self._failed_tasks.append(task)
            self.has_errors = True


def work_of_module(name: str) -> BackgroundWork:
    """What belongs to a bot's file and to no one bot: threads started at load, and callbacks."""
    if name not in _by_module:
        _by_module[name] = BackgroundWork()
    return _by_module[name]


@cache
def _wrap_thread_start() -> None:
    start = threading.Thread.start

    @wraps(start)
    def tracked_start(thread: threading.Thread) -> None:
        if owner := _owner.get():
            owner._start_thread(thread, start)
        else:
            start(thread)

    threading.Thread.start = tracked_start  # type: ignore[method-assign, assignment]
    # Python runs these two in this order: before it joins threads, and after.
    threading._register_atexit(_excuse_from_joining)  # type: ignore[attr-defined]
    atexit.register(_unwind_threads)


def _wrap_running_loop() -> None:
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        return
    factory = loop.get_task_factory()
    if getattr(factory, "func", None) is not _create_task:
        loop.set_task_factory(partial(_create_task, factory))
    handler = loop.get_exception_handler()
    if getattr(handler, "func", None) is not _handle_exception:
        loop.set_exception_handler(partial(_handle_exception, handler))


def _handle_exception(
    handler: Any, loop: asyncio.AbstractEventLoop, context: dict[str, Any]
) -> None:
    """The loop does not say who scheduled a callback, so its traceback has to."""
    if error := context.get("exception"):
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if work := _by_module.get(frame.f_globals.get("__name__", "")):
                work._add_error(error)
                return
    if handler:
        handler(loop, context)
    else:
        loop.default_exception_handler(context)


def _create_task(
    factory: Any, loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any
) -> asyncio.Future[Any]:
    task: asyncio.Future[Any] = (
        factory(loop, coroutine, **options)
        if factory
        else asyncio.Task(coroutine, loop=loop, **options)
    )
    if owner := _owner.get():
        owner._add_task(task)
    return task


def _excuse_from_joining() -> None:
    """A `ThreadPoolExecutor` joins its threads at exit, even if they are daemons."""
    for thread in _all_threads:
        thread_pools._threads_queues.pop(thread, None)  # type: ignore[attr-defined]


def _unwind_threads() -> None:
    """Python aborts at exit if it freezes a daemon thread in the middle of a `print`."""
    running = [thread for thread in _all_threads if thread.is_alive()]
    for thread in running:
        raise_in_thread(thread, SystemExit)
    deadline = time.monotonic() + UNWIND_S
    for thread in running:
        thread.join(max(deadline - time.monotonic(), 0))
