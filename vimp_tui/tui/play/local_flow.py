"""Playing a match that we host, which starts anew whenever its game is rebuilt."""

import asyncio
import logging
import secrets
from contextlib import ExitStack
from functools import partial

from vimp_tui.bot import load_bot
from vimp_tui.errors import UsageError, VimpError
from vimp_tui.guest import Guest, Joiner
from vimp_tui.local.built_game import BuiltGame
from vimp_tui.local.exact_scenario import end_match
from vimp_tui.local.game import LocalGame
from vimp_tui.local.match import LocalMatch
from vimp_tui.local.open_game import open_game
from vimp_tui.local.server import FIRST_ROOM, LocalServer
from vimp_tui.local.settings import RoomSettings
from vimp_tui.practice.options import Options
from vimp_tui.scenario.save_match import save_match
from vimp_tui.tui.match.recent_events import MatchLog
from vimp_tui.tui.play.app import PlayApp
from vimp_tui.tui.play.local_bots import LocalBots
from vimp_tui.tui.play.options import LocalOptions, PlayOptions
from vimp_tui.tui.play.record_toggle import DEFAULT_FOLDER, name_files, warn
from vimp_tui.tui.play.session import PlaySession

log = logging.getLogger(__name__)

POLL_S = 0.5
STACK_LINES_IN_CHAT = 2


class Build:
    """One build of a game, open and with the room's settings checked against it."""

    def __init__(self, local: LocalOptions) -> None:
        """Blocks while the game's code loads. Raises `UsageError` or `HostCrash`."""
        self.manifest_file = BuiltGame(local.game).path if local.game else None
        self.stamp = self.stamp_now()
        with ExitStack() as on_failure:
            self.game = on_failure.enter_context(open_game(local.game))
            self.settings = _room_settings(self.game, local)
            on_failure.pop_all()

    def stamp_now(self) -> int | None:
        """When the manifest was written, which a build does last. None while there is none."""
        try:
            return self.manifest_file.stat().st_mtime_ns if self.manifest_file else None
        except OSError:
            return None


async def _load(local: LocalOptions) -> Build:
    """A build that nobody waits for any more is closed, since it has a process."""

    def close(loaded: asyncio.Future[Build]) -> None:
        if not loaded.cancelled() and not loaded.exception():
            loaded.result().game.close()

    loading = asyncio.get_running_loop().run_in_executor(None, Build, local)
    try:
        return await asyncio.shield(loading)
    except asyncio.CancelledError:
        loading.add_done_callback(close)
        raise


def _room_settings(game: LocalGame, local: LocalOptions) -> RoomSettings:
    given: dict[str, object] = dict(local.settings)
    if local.game is None and not local.bots:
        given.setdefault("opponents", Options().opponents)
    seed = secrets.randbits(32) if local.seed is None else local.seed
    settings = game.settings(seed, local.map, given)
    if len(local.bots) >= (size := settings.room.get("maxPlayers", len(local.bots) + 1)):
        raise UsageError(f"the room holds {size}, and you are one; give -n {size - 1} or fewer")
    return settings


def check_local(local: LocalOptions) -> None:
    """Raises what would keep the match from starting, for a script that has no terminal."""
    for bot in set(local.bots):
        load_bot(bot)
    build = Build(local)
    with build.game:
        build.game.start(build.settings).close()


async def play_local(
    app: PlayApp, local: LocalOptions, options: PlayOptions, has_menu: bool
) -> None:
    """Returns when the player goes back. `PlaySession.run` explains `has_menu`."""
    session = PlaySession(app, options, asks=False)

    async def play() -> None:
        app.show_step("Starting the game")
        build, greeting = await _load(local), ""
        while True:
            with build.game:
                build = await _play_build(session, build, local, greeting)
            greeting = "The game was rebuilt, so this is a new match"

    await session.run(play, has_menu)


async def _play_build(
    session: PlaySession, build: Build, local: LocalOptions, greeting: str
) -> Build:
    """Plays one match, and gives the newer build that has ended it."""
    session.captures = []
    async with Joiner.hosting(build.game, {FIRST_ROOM: build.settings}) as joiner:
        assert isinstance(joiner.server, LocalServer)
        match = joiner.server.matches[FIRST_ROOM]
        try:
            room = await joiner.pick_room(session.options.room)
            # The bots enter first, so that all choose their teams in time for the first round.
            async with (
                LocalBots(joiner, room, local.bots, build.settings.seed, session.options) as bots,
                session.entered(joiner, room, exports=False) as match_log,
            ):
                try:
                    if greeting:
                        match_log.notify(greeting)
                    await bots.start(match_log)
                    return await _until_rebuilt(build, local, match_log, bots)
                finally:
                    _stop(match, match_log.guest, is_saved=bool(session.captures))
                    session.app.after_exit += [partial(warn, line) for line in bots.problems]
        except VimpError as error:
            raise match.crash or error from None  # a guest knows only that its link closed
        finally:
            _save_scenario(session, match)


async def _until_rebuilt(
    build: Build, local: LocalOptions, match_log: MatchLog, bots: LocalBots
) -> Build:
    """A build that cannot be played is reported, and the match goes on. Raises what ends that."""
    tried = last = build.stamp
    while True:
        try:
            await match_log.guest.until(lambda: False, timeout=POLL_S)
        except TimeoutError:
            bots.report(match_log)
        before, last = last, build.stamp_now()
        if last != before or last in (None, tried):  # it is given a moment to be finished
            continue
        tried = last
        try:
            return await _load(local)
        except VimpError as error:
            log.info("the new build was not loaded: %s", error)
            match_log.notify(f"The new build was not loaded: {error}")
            for line in error.details[:STACK_LINES_IN_CHAT]:
                match_log.notify(line)


def _stop(match: LocalMatch, person: Guest, is_saved: bool) -> None:
    """Stops the host before anyone leaves, so that nobody has to wait for its answer."""
    if is_saved:
        end_match(match)
    match.stop()
    person.end()


def _save_scenario(session: PlaySession, match: LocalMatch) -> None:
    if not match.ops.participants or not (session.captures or match.crash):
        return
    folder = session.options.record or DEFAULT_FOLDER
    try:
        path = save_match(match, session.captures[-1] if session.captures else folder, "crash")
    except UsageError as error:
        session.app.warn(f"No scenario was saved: {error}")
        session.app.after_exit.append(partial(warn, f"no scenario was saved: {error}"))
    else:
        session.files.append(path)
        session.app.after_exit.append(partial(name_files, [path]))
