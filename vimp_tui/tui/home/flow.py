"""Shows the home screen, follows the player's choice, and comes back.

What a choice needs is imported only then, so that the screen comes up quickly.
"""

import asyncio
import logging
import os
import re
from pathlib import Path

from vimp_tui.errors import CoreError, UsageError, VimpError
from vimp_tui.local.built_game import is_game
from vimp_tui.text import unquoted
from vimp_tui.tui.home import nearby
from vimp_tui.tui.home.screen import Choice, HomeScreen, HomeState, Practice, Typed
from vimp_tui.tui.play.app import PlayApp
from vimp_tui.tui.play.history import RecentServer, changing_history, read_history
from vimp_tui.tui.play.options import LocalOptions, PlayOptions

log = logging.getLogger(__name__)

_TOKEN = re.compile(r"(Bearer\s+)?eyJ[\w-]+\.")


async def run_home(app: PlayApp) -> None:
    """Runs until the player quits. What goes wrong with a choice is shown on the home screen."""
    state = HomeState()
    while True:
        history, game = read_history(), nearby.game_here()
        recordings = await asyncio.to_thread(nearby.recordings, history.captures)
        choice = await app.ask(HomeScreen(state, history, game, recordings))
        assert choice is not None
        with changing_history() as latest:
            latest.choices = history.choices
        try:
            async with app.until_back():
                await _follow(app, choice)
        except VimpError as error:
            log.info("back at the home screen: %s", error)
            state.problem = str(error)
        else:
            state.problem = state.typed = ""


async def _follow(app: PlayApp, choice: Choice) -> None:
    match choice:
        case Practice():
            await app.paint_step("Starting the practice room")
            from vimp_tui.tui.play.join_flow import play_practice

            await play_practice(app, PlayOptions(), has_menu=True, **choice._asdict())
        case LocalOptions():
            await app.paint_step("Starting the game")
            from vimp_tui.tui.play.local_flow import play_local

            await play_local(app, choice, PlayOptions(), has_menu=True)
        case RecentServer():
            await _visit(app, choice.address)
        case Path():
            await _replay(app, choice)
        case Typed():
            await _open(app, unquoted(choice.text))


async def _open(app: PlayApp, text: str) -> None:
    """Takes a game's folder or a capture too, as a file that is dropped on a terminal gives."""
    if _TOKEN.match(text):  # as a host's name it would go to a DNS server
        raise UsageError("that is a token; give the lobby's address first, and then sign in")
    path = os.path.expanduser(text)  # noqa: PTH111 (pathlib's raises for an unknown user)
    if is_game(path):
        await _follow(app, LocalOptions(Path(path)))
    elif path.endswith(".mcap"):
        await _replay(app, Path(path))
    else:
        await _visit(app, text)


async def _visit(app: PlayApp, address: str) -> None:
    """Trusts the certificate that `--ca` named when that server was last visited."""
    await app.paint_step("Connecting")
    from vimp_tui.guest import Joiner
    from vimp_tui.lobby.target import parse_target
    from vimp_tui.tui.play.join_flow import play_on_server

    origin = parse_target(address).origin
    trusted = (each for each in read_history().servers if each.ca)
    ca = next((each.ca for each in trusted if parse_target(each.address).origin == origin), None)
    async with Joiner.open(address, ca=ca) as joiner:
        await play_on_server(app, joiner, PlayOptions(), Path(ca) if ca else None, has_menu=True)


async def _replay(app: PlayApp, file: Path) -> None:
    await app.paint_step("Opening the recording")
    from vimp_tui.capture import CaptureReader
    from vimp_tui.tui.replay.screen import ReplayScreen

    reader = await asyncio.to_thread(CaptureReader, file)
    try:
        await asyncio.to_thread(lambda: reader.game.module)
    except CoreError as error:
        raise UsageError(f"{file} cannot be replayed: {error}") from error
    screen = ReplayScreen(reader, reader.find(None), None, app.render_options)
    try:
        await app.ask(screen)
    finally:
        screen.playback.close()
