"""An error is recorded wherever a bot's code runs."""

import asyncio
import threading

import pytest

from vimp_tui import Bot, Script
from vimp_tui.bot import health


def messages(run):
    """Each error without its file and line."""
    assert all(error.message.startswith(f"{__file__}:") for error in run.health.errors)
    return [error.message.split(": ", 1)[1] for error in run.health.errors]


def ticking(function):
    return type("Mine", (Bot,), {"tick": function})


def in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    return thread


def test_a_bare_assert_shows_its_source(bench, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("async def run(bot):\n    assert (\n        bot.frame.tick == 1\n    )\n")
    run = bench(file)
    run.tick()
    (error,) = run.health.errors
    assert error.message.startswith(f"{file}:")
    assert error.message.endswith(": AssertionError: assert bot.frame.tick == 1")
    assert error.assertion
    assert error.traceback[0].startswith(f"{file}:")


def test_a_note_does_not_replace_the_message(bench):
    def tick(self, frame, act):
        error = ValueError("the cause")
        error.add_note("a note")
        raise error

    run = bench(ticking(tick))
    run.tick()
    assert messages(run) == ["ValueError: the cause"]
    assert not run.health.errors[0].assertion


def test_many_other_errors_do_not_hide_an_assertion():
    state = health.Health()
    breaker = health.CircuitBreaker(state, "Ann")
    for number in range(30):
        breaker.add_error(type(f"Error{number}", (Exception,), {})(), 0)
    breaker.add_error(AssertionError("late"), 0)
    assert (len(state.errors), state.errors[-1].message) == (21, "AssertionError: late")


def test_an_error_in_a_thread_and_in_that_threads_thread(bench):
    def tick(self, frame, act):
        in_thread(lambda: in_thread(lambda: 1 / 0).join()).join()

    run, other = bench(ticking(tick)), bench("idle")
    run.tick(), other.tick()
    assert (messages(run), messages(other)) == (["ZeroDivisionError: division by zero"], [])


def test_an_error_in_a_thread_that_the_file_started(bench, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import threading\n"
        "thread = threading.Thread(target=lambda: 1 / 0)\n"
        "thread.start(), thread.join()\n"
        "async def run(bot): pass\n"
    )
    run = bench(tmp_path / "mine.py")
    run.tick()
    assert "mine.py:2: ZeroDivisionError" in run.health.errors[0].message


def test_an_error_in_a_thread_that_ends_after_shutdown(bench):
    class Late(Bot):
        def init(self):
            self.stop = threading.Event()
            in_thread(lambda: self.stop.wait() / 0)

        def shutdown(self):
            self.stop.set()

    run = bench(Late)
    run.driver.close()
    assert messages(run) == ["ZeroDivisionError: division by zero"]


def test_other_threads_are_left_alone(bench):
    bench("idle").tick()
    assert not in_thread(lambda: None).daemon


async def test_an_error_in_a_task_or_callback_unless_the_bot_handles_it(bench):
    async def fails(text):
        raise ValueError(text)

    async def handles():
        with pytest.raises(ValueError, match="handled"):
            await asyncio.create_task(fails("handled"))

    class Busy(Script):
        async def run(self):
            work = fails("lost"), handles(), asyncio.sleep(1000)
            self.tasks = [asyncio.create_task(each) for each in work]
            asyncio.get_running_loop().call_soon(lambda: {}["callback"])

    run = bench(Busy)
    run.tick()
    await asyncio.wait(run.bot.tasks[1:2])
    run.driver.close()
    assert sorted(messages(run)) == ["KeyError: 'callback'", "ValueError: lost"]
    assert run.bot.tasks[2].cancelling()


def test_an_error_in_a_scripts_finally_block_at_the_end_of_the_run(bench):
    class Tidy(Script):
        async def run(self):
            try:
                await self.sleep(1000)
            finally:
                self.act.fail("never arrived")
                raise ValueError("at the end")

        def shutdown(self):
            """It does not call the base class."""

    run = bench(Tidy)
    run.tick()
    run.driver.close()
    assert messages(run) == ["ValueError: at the end"]
    assert [(each.text, each.failed) for each in run.raised] == [("never arrived", True)]


def test_commands_and_waits_in_a_finally_block_are_no_error(bench):
    class Polite(Script):
        async def run(self):
            try:
                await self.sleep(1000)
            finally:
                self.act.release_all()
                await self.say("bye")

    run = bench(Polite)
    run.tick()
    run.driver.close()
    assert (messages(run), run.sent) == ([], [])


def test_a_command_to_an_earlier_ticks_act_is_not_lost_in_silence(bench):
    class Forgetful(Script):
        async def run(self):
            act = self.act
            await self.sleep(0)
            act.fail("nobody would hear this")

    run = bench(Forgetful)
    run.tick(2)
    assert "this `act` is that of tick 0, which is over" in messages(run)[0]


def test_a_rate_that_the_bot_sets_is_followed_or_is_its_error(bench):
    def with_rate(rate):
        run = bench(ticking(lambda self, frame, act: setattr(self, "rate", rate)))
        run.tick(22)
        return run.health

    assert (with_rate(10).ticks, with_rate(1).ticks) == (22, 4)
    assert "`rate` must be above 0" in with_rate(0).errors[0].message
