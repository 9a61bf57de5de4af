"""The pytest plugin: fixtures to test a game with bots, and a bot over a capture.

pytest imports this in every run, so all that is heavy is imported where it is used.
"""

import inspect
import json
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from vimp_tui.bot import Bot, Replay
    from vimp_tui.guest import Guest
    from vimp_tui.swarm.result import Result

# The command line takes its arguments from standard input here, since any user of the machine can
# read a process's own, and these may hold a password or a token.
_CLI = [
    sys.executable,
    "-c",
    "import json, sys, vimp_tui.cli; sys.argv[1:] = json.load(sys.stdin); vimp_tui.cli.main()",
]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("vimp")
    group.addoption("--vimp-target", help="the lobby or server to test (default: a practice room)")
    group.addoption("--vimp-dev-login", metavar="AUTH_URL", help="a development auth service")
    group.addoption("--vimp-ca", metavar="FILE", help="a CA or self-signed certificate to trust")


@pytest.fixture
def vimp_target(pytestconfig: pytest.Config) -> str | None:
    """The address under test; None is the practice room. Override it to start your own server."""
    target: str | None = pytestconfig.getoption("vimp_target")
    return target


@pytest.fixture
def vimp_connect(
    vimp_target: str | None, pytestconfig: pytest.Config
) -> Callable[..., AbstractAsyncContextManager["Guest"]]:
    """`async with vimp_connect(name=...) as guest`: `vimp_tui.connect` to the target."""
    from vimp_tui.guest import connect
    from vimp_tui.practice import practice_room

    practice: list[str] = []  # its address, while the first guest is in it

    @asynccontextmanager
    async def connected(**arguments: Any) -> AsyncIterator["Guest"]:
        async with AsyncExitStack() as stack:
            if not vimp_target and not practice:
                practice.append((await stack.enter_async_context(practice_room(opponents=0))).url)
                stack.callback(practice.clear)
            given = {**_access(pytestconfig), **arguments}
            async with connect(vimp_target or practice[0], **given) as guest:
                yield guest

    return connected


@pytest.fixture
def vimp_swarm(
    vimp_target: str | None, pytestconfig: pytest.Config, tmp_path: Path
) -> Callable[..., "Result"]:
    """`vimp_swarm("hunter", MyBot, n=4, seconds=10)` runs a swarm, which must pass."""
    import msgspec

    from vimp_tui.swarm.result import Result

    def swarm(
        *bots: "str | Path | type[Bot]",
        seconds: float | None = None,
        check: bool = True,
        **flags: Any,
    ) -> Result:
        __tracebackhide__ = True
        file = tmp_path / "vimp-swarm.json"
        file.unlink(missing_ok=True)
        flags = {**_access(pytestconfig), "bot": [*map(_source, bots)], "for": seconds, **flags}
        arguments = ["swarm", *filter(None, [vimp_target]), *_arguments(flags)]
        arguments += ["--quiet", f"--json={file}"]
        done = subprocess.run(_CLI, input=json.dumps(arguments), capture_output=True, text=True)
        print(done.stdout)
        if not file.exists():
            pytest.fail(done.stderr, pytrace=False)
        result = msgspec.json.decode(file.read_bytes(), type=Result)
        if check and not result.passed:
            pytest.fail(f"the swarm's verdict is {result.verdict}: {result.reason}")
        return result

    return swarm


@pytest.fixture
def vimp_replay() -> Callable[..., "Replay"]:
    """`vimp_replay(capture, MyBot)` is `replay_bot`; the bot must not raise or fail."""
    from vimp_tui.bot import replay_bot

    def replay(*arguments: Any, check: bool = True, **keywords: Any) -> "Replay":
        __tracebackhide__ = True
        result = replay_bot(*arguments, **keywords)
        problems = ["\n".join([e.message, *e.traceback]) for e in result.health.errors]
        problems += [f"tick {each.tick}: {each.text}" for each in result.raised if each.failed]
        if check and (problems or result.health.breaker):
            pytest.fail("\n".join(problems) or str(result.health.breaker))
        return result

    return replay


def _access(config: pytest.Config) -> dict[str, Any]:
    return {name: config.getoption(f"vimp_{name}") for name in ("dev_login", "ca")}


def _source(bot: "str | Path | type[Bot]") -> str:
    return f"{inspect.getfile(bot)}:{bot.__name__}" if isinstance(bot, type) else str(bot)


def _arguments(flags: dict[str, Any]) -> list[str]:
    arguments = []
    for name, given in flags.items():
        flag = "-n" if name == "n" else "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                arguments += [flag] if value is True else [flag, str(value)]
    return arguments
