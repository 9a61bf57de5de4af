"""The pytest plugin: fixtures to test a game, locally or on a server, and a bot over a capture.

pytest imports this in every run, so all that is heavy is imported where it is used.
"""

import asyncio
import functools
import inspect
import json
import os
import shlex
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    ExitStack,
    asynccontextmanager,
    closing,
)
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import pytest

from vimp_tui.errors import UsageError, unknown_name

if TYPE_CHECKING:
    import asyncclick as click

    from vimp_tui.bot import Bot, Replay
    from vimp_tui.guest import Guest
    from vimp_tui.harness import Match
    from vimp_tui.local.game import LocalGame
    from vimp_tui.swarm.result import Result

_HAS_FAILED = pytest.StashKey[bool]()
# The properties of a failed test that name its files. They also reach pytest's JUnit report.
_CAPTURE, _SCENARIO = "vimp_capture", "vimp_scenario"

# The arguments may hold a token, so they stay off the command line, which other users can read.
# With pytest's `sys.path`, a test module that holds a bot can import there what it imports here.
_CLI = """
import json, os, sys
sys.argv[1:], paths = json.loads(os.environ.pop("VIMP_TESTING_CALL"))
sys.path += [path for path in paths if path not in sys.path]
from vimp_tui.cli import main
main()
"""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("vimp")
    group.addoption(
        "--vimp-game", metavar="FOLDER", help="the built game to test (default: the practice game)"
    )
    group.addoption("--vimp-target", help="the lobby or server to test (default: a practice room)")
    group.addoption("--vimp-dev-login", metavar="AUTH_URL", help="a development auth service")
    group.addoption("--vimp-ca", metavar="FILE", help="a CA or self-signed certificate to trust")


def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    """Runs an async test that uses `vimp_connect`, unless pytest-asyncio or anyio has taken it."""
    test = pyfuncitem.obj
    if "vimp_connect" not in pyfuncitem.fixturenames or not inspect.iscoroutinefunction(test):
        return None
    names = pyfuncitem._fixtureinfo.argnames
    asyncio.run(test(**{name: pyfuncitem.funcargs[name] for name in names}))
    return True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    item.stash[_HAS_FAILED] = report.failed or (report.when != "setup" and item.stash[_HAS_FAILED])
    return report


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Says where the matches of failed tests are, whatever pytest does with their output."""
    saved = [
        (report.nodeid, files)
        for reports in terminalreporter.stats.values()
        for report in reports
        if getattr(report, "when", None) == "teardown"
        and _CAPTURE in (files := dict(report.user_properties))
    ]
    if saved:
        terminalreporter.section("matches of failed tests")
    for test, files in saved:
        terminalreporter.line(test)
        terminalreporter.line(f"  watch it: vimp-tui replay {shlex.quote(files[_CAPTURE])}")
        terminalreporter.line(f"  scenario: {files[_SCENARIO]}")


@pytest.fixture(scope="session")
def vimp_game(pytestconfig: pytest.Config) -> Path | None:
    """The folder of the game under test; None is the practice game. Override it to name yours."""
    folder: str | None = pytestconfig.getoption("vimp_game")
    if folder == "":  # such as a shell variable that is not set
        _refuse("--vimp-game is empty; give a folder, or leave it out for the practice game")
    return None if folder is None else pytestconfig.invocation_params.dir / folder


@pytest.fixture(scope="session")
def _vimp_open_game() -> Iterator[Callable[[Path | None], "LocalGame"]]:
    """Opens each game once for the session, so that its matches reuse one Node process."""
    from vimp_tui.local.open_game import open_game

    with ExitStack() as stack:

        @functools.cache
        def opened(folder: Path | None) -> "LocalGame":
            try:
                return stack.enter_context(open_game(folder))
            except UsageError as error:
                problem = str(error)
            _refuse(problem)

        yield opened


@pytest.fixture
def vimp_match(
    vimp_game: Path | None,
    _vimp_open_game: Callable[[Path | None], "LocalGame"],
    request: pytest.FixtureRequest,
    tmp_path_factory: pytest.TempPathFactory,
) -> Iterator["Match"]:
    """A `vimp_tui.Match` of the game. If the test fails, its capture and scenario are saved."""
    from vimp_tui.harness import Match

    __tracebackhide__ = True
    match, test = Match(_vimp_open_game(vimp_game)), request.node
    yield match
    with closing(match):
        has_failed = True
        try:
            if not test.stash.get(_HAS_FAILED, False):
                match.finish()
                has_failed = False
        finally:
            if has_failed and (saved := match.save(tmp_path_factory.mktemp("vimp"), test.name)):
                test.user_properties += zip((_CAPTURE, _SCENARIO), map(str, saved), strict=True)


@pytest.fixture
def vimp_target(pytestconfig: pytest.Config) -> str | None:
    """The address under test; None is a room of our own. Override it to start your server."""
    target: str | None = pytestconfig.getoption("vimp_target")
    if target == "":  # such as a shell variable that is not set
        _refuse("--vimp-target is empty; give an address, or leave it out for the practice room")
    return target


class _SharedRoom:
    """A room of our own that runs from the first guest's entry until the last guest has left."""

    def __init__(self, start: Callable[[], AbstractAsyncContextManager[str]]) -> None:
        self._start = start
        self._stack = AsyncExitStack()
        self._lock = asyncio.Lock()
        self._url: str | None = None
        self._guests = 0

    @asynccontextmanager
    async def url(self) -> AsyncIterator[str]:
        self._guests += 1
        try:
            async with self._lock:
                if self._url is None:
                    self._url = await self._stack.enter_async_context(self._start())
            yield self._url
        finally:
            self._guests -= 1
            if self._guests == 0:
                self._url = None
                await self._stack.pop_all().aclose()


@asynccontextmanager
async def _own_room(game: "LocalGame | None") -> AsyncIterator[str]:
    """The address of a match of the game in real time or, with none, of a practice room."""
    from vimp_tui.local.network_server import serving
    from vimp_tui.local.server import FIRST_ROOM, open_local
    from vimp_tui.practice import practice_room

    if game is None:
        async with practice_room(opponents=0) as room:
            yield room.url
        return
    async with open_local(game, {FIRST_ROOM: game.settings()}) as server:
        match = server.matches[FIRST_ROOM]
        async with serving(match) as url:
            yield str(url)
        if match.crash:
            raise match.crash


@pytest.fixture
def vimp_connect(
    vimp_target: str | None,
    vimp_game: Path | None,
    _vimp_open_game: Callable[[Path | None], "LocalGame"],
    pytestconfig: pytest.Config,
) -> Callable[..., AbstractAsyncContextManager["Guest"]]:
    """`async with vimp_connect(name=...) as guest`: `vimp_tui.connect` to the target or game."""
    from vimp_tui.guest import connect

    room = _SharedRoom(lambda: _own_room(_vimp_open_game(vimp_game) if vimp_game else None))

    @asynccontextmanager
    async def connected(**arguments: Any) -> AsyncIterator["Guest"]:
        async with AsyncExitStack() as stack:
            target = vimp_target
            if target is None:
                target = await stack.enter_async_context(room.url())
            async with connect(target, **_with_access(pytestconfig, arguments)) as guest:
                yield guest

    return connected


@pytest.fixture
def vimp_swarm(
    vimp_target: str | None, vimp_game: Path | None, pytestconfig: pytest.Config, tmp_path: Path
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
        if seconds is not None and "for" in flags:
            _refuse("vimp_swarm: `seconds` and `for` are the same; give one")
        flags = {"for": seconds, "quiet": True, **_with_access(pytestconfig, flags)}
        flags["bot"] = [*map(_source, [*bots, *_values(flags.get("bot"))])]
        if flags.get("json") is None:
            flags["json"] = tmp_path / "vimp-swarm.json"
        elif flags["json"] == "-":
            _refuse("vimp_swarm returns the result; for `json`, give a file")
        if "no_dashboard" not in flags:
            flags.setdefault("dashboard", False)
        targets = [str(each) for each in (vimp_target, vimp_game) if each is not None][:1]
        arguments, file = [*_arguments(flags), *targets], Path(flags["json"])
        written_at = _modified(file)
        code, errors = _run_swarm(arguments, pytestconfig)
        if _modified(file) == written_at:
            _refuse(errors or f"the swarm ended with exit code {code}, and gave no result")
        result = msgspec.json.decode(file.read_bytes(), type=Result)
        if code != result.exit_code:
            _refuse(errors or f"the swarm ended with exit code {code} before it was done")
        print(errors, end="", file=sys.stderr)
        if check and not result.passed:
            pytest.fail("\n".join(_explain(result)))
        return result

    return swarm


@pytest.fixture
def vimp_replay() -> Callable[..., "Replay"]:
    """`vimp_replay(capture, MyBot)` is `replay_bot`; the bot must not raise, fail or hang."""
    from vimp_tui.bot import replay_bot

    def replay(*arguments: Any, check: bool = True, **keywords: Any) -> "Replay":
        __tracebackhide__ = True
        result = replay_bot(*arguments, **keywords)
        if check and result.failures:
            # With the bot's own traceback, pytest shows its source and `--pdb` stops in it.
            error = result.first_exception
            failure = pytest.fail.Exception("\n".join(result.failures))
            raise failure.with_traceback(None if error is None else error.__traceback__)
        return result

    return replay


def _refuse(message: str) -> NoReturn:
    pytest.fail(message, pytrace=False)


def _with_access(config: pytest.Config, given: dict[str, Any]) -> dict[str, Any]:
    """Adds pytest's options to a test's keywords. Its own token wins over `--vimp-dev-login`."""
    options = {"ca": config.getoption("vimp_ca")}
    if given.get("token") is None and given.get("tokens") is None:
        options["dev_login"] = config.getoption("vimp_dev_login")
    return options | given


def _modified(file: Path) -> int | None:
    return file.stat().st_mtime_ns if file.exists() else None


def _source(bot: "str | Path | type[Bot]") -> str:
    if isinstance(bot, str | os.PathLike):
        return os.fspath(bot)
    if not isinstance(bot, type):
        _refuse(f"vimp_swarm: a bot is a name, a file or a class, not {bot!r}")
    if getattr(sys.modules.get(bot.__module__), bot.__name__, None) is not bot:
        _refuse(
            f"vimp_swarm runs bots in another process, which cannot find {bot.__qualname__}; "
            "define the class at the top level of a module, or give its file"
        )
    return f"{inspect.getfile(bot)}:{bot.__name__}"


def _values(given: Any) -> list[Any]:
    if given is None:
        return []
    if isinstance(given, str | os.PathLike) or not isinstance(given, Iterable):
        return [given]
    return list(given)


def _arguments(flags: dict[str, Any]) -> list[str]:
    """The command line for these keywords, as the `swarm` command declares its options."""
    from vimp_tui.cli.swarm import swarm

    options: dict[str, tuple[str, Any]] = {
        flag.lstrip("-").replace("-", "_"): (flag, option)
        for option in swarm.params
        for flag in (*option.opts, *option.secondary_opts)
        if flag.startswith("-")
    }
    arguments: list[str] = []
    keywords: dict[str, str] = {}
    for keyword, given in flags.items():
        if keyword not in options:
            _refuse(
                f"vimp_swarm: {unknown_name('keyword', keyword, ['seconds', 'check', *options])}"
            )
        flag, option = options[keyword]
        if given is None:
            continue
        if (other := keywords.setdefault(option.name, keyword)) != keyword:
            _refuse(f"vimp_swarm: `{other}` and `{keyword}` set the same option; give one")
        if option.is_flag or option.count:
            arguments += _switch(keyword, given, flag, option, flags.get("plan") is not None)
            continue
        values = _values(given)
        if any(value is None or isinstance(value, bool) for value in values):
            _refuse(f"vimp_swarm: `{keyword}` takes a value, not {given!r}")
        if len(values) != 1 and not option.multiple:
            _refuse(f"vimp_swarm: `{keyword}` takes one value, not {len(values)}")
        for value in values:
            arguments += [flag, str(value)]
    return arguments


def _switch(
    keyword: str, given: object, flag: str, option: "click.Option", has_plan: bool
) -> list[str]:
    """The arguments for an option that takes no value."""
    from vimp_tui.swarm.plan.format import Plan, Stage

    if option.count and isinstance(given, int):
        return [flag] * given
    if not isinstance(given, bool):
        _refuse(f"vimp_swarm: `{keyword}` is True or False, not {given!r}")
    if given:
        return [flag]
    if opposites := option.secondary_opts if flag in option.opts else option.opts:
        return opposites[:1]
    if has_plan and option.name in (*Plan.__struct_fields__, *Stage.__struct_fields__):
        _refuse(f"vimp_swarm: `{keyword}=False` cannot override a plan; set it in the plan")
    return []


def _run_swarm(arguments: list[str], config: pytest.Config) -> tuple[int, str]:
    """Runs the command, and gives its exit code and standard error."""
    command = [sys.executable, "-P", "-c", _CLI]
    call = ["swarm", *arguments], list(map(str, sys.path))
    environment = os.environ | {"VIMP_TESTING_CALL": json.dumps(call)}
    if config.getoption("usepdb", False) or config.getoption("capture") == "no":
        return _run_in_terminal(command, environment, config), ""
    done = subprocess.run(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    print(done.stdout)
    return done.returncode, done.stderr


def _run_in_terminal(command: list[str], environment: dict[str, str], config: pytest.Config) -> int:
    """Gives the command pytest's own input and output, so that a bot's `breakpoint()` works."""
    capture: Any = config.pluginmanager.getplugin("capturemanager")
    capture.suspend(in_=True)
    try:
        return subprocess.run(command, env=environment).returncode
    finally:
        capture.resume()


def _explain(result: "Result") -> Iterator[str]:
    """The verdict, and each error of a bot that its reason does not hold."""
    yield f"the swarm's verdict is {result.verdict}: {result.reason}"
    errors = dict.fromkeys(error for bot in result.roster for error in bot.errors)
    yield from (error for error in errors if error not in result.reason)
