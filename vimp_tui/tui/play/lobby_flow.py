"""The steps of playing in a lobby: sign in, pick a room, play, and come back for another."""

import logging

from vimp_tui.errors import JoinError, VimpError
from vimp_tui.guest import Joiner
from vimp_tui.lobby.client import Room
from vimp_tui.lobby.keychain import keyring_notice_to
from vimp_tui.tui.entry import Account, RoomBrowser, SignInScreen
from vimp_tui.tui.play.app import PlayApp
from vimp_tui.tui.play.options import PlayOptions
from vimp_tui.tui.play.session import PlaySession

log = logging.getLogger(__name__)


async def play_in_lobby(app: PlayApp, joiner: Joiner, options: PlayOptions, has_menu: bool) -> None:
    """Shows the room browser, unless the options or the address name a room."""
    account = Account(joiner)
    with keyring_notice_to(app.show_step):
        await account.look_up(options.name_or_default)
    with keyring_notice_to(app.warn):
        if options.room or joiner.server.target.room:
            room = await joiner.pick_room(options.room)
            await _play_signed_in(app, joiner, room, options, account, has_menu)
        else:
            await _browse(app, joiner, options, account, has_menu)


async def _browse(
    app: PlayApp, joiner: Joiner, options: PlayOptions, account: Account, has_menu: bool
) -> None:
    quick_play, problem = joiner.server.target.game is not None, ""
    if quick_play and not has_menu:  # a game's link skips the menu, so it is not gone back to
        if room := await app.ask(RoomBrowser(joiner.server, account, quick_play=True)):
            await _play_signed_in(app, joiner, room, options, account, has_menu=False)
        return
    while room := await app.ask(RoomBrowser(joiner.server, account, problem, quick_play)):
        quick_play, problem = False, ""
        try:
            await _play_signed_in(app, joiner, room, options, account, has_menu=True)
        except VimpError as error:
            if error.cause == "usage":  # such as a wrong --team, which no other room would mend
                raise
            log.info("could not join %s: %s", room.id, error)
            problem = str(error)


async def _play_signed_in(
    app: PlayApp,
    joiner: Joiner,
    room: Room,
    options: PlayOptions,
    account: Account,
    has_menu: bool,
) -> None:
    """Asks for a token whenever there is none that a host would take."""
    session = PlaySession(app, options, asks=True)

    async def play() -> None:
        while not account.problem or await app.ask(SignInScreen(account)):
            try:
                async with session.entered(joiner, room, account.token) as match_log:
                    await match_log.guest.until(lambda: False, timeout=None)
            except JoinError as error:
                if error.cause != "token" or not account.can_sign_in:
                    raise
                account.refused()
        if not has_menu:
            advice = f"run `vimp-tui login {account.origin}`"
            raise JoinError(f"this lobby needs a token; {advice}", "token")

    await session.run(play, has_menu)
