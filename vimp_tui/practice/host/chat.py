"""Passes a guest's chat line on to the others, or runs it as a command."""

import re

from vimp_tui.practice.host.match import Match
from vimp_tui.practice.host.player import MatchPlayer, is_valid_name
from vimp_tui.practice.options import MOST_OPPONENTS
from vimp_tui.protocol.messages import HostPort
from vimp_tui.util.durations import format_clock
from vimp_tui.util.monotonic_time import monotonic

LONGEST_LINE = 60


def receive(match: Match, player: MatchPlayer, text: str) -> None:
    text = text[:LONGEST_LINE]
    if text.startswith("/"):
        command, _, argument = text.partition(" ")
        COMMANDS.get(command, _unknown)(match, player, argument.strip())
    elif text:
        line = [text, player.name, match.package.teams[player.team]]
        for listener in match.players.ready():
            listener.send(HostPort.CHAT, [*line, player.colour] if player.colour else line)


def _unknown(match: Match, player: MatchPlayer, argument: str) -> None:
    player.send_system_chat("c:0")


def _rename(match: Match, player: MatchPlayer, name: str) -> None:
    if not is_valid_name(name):
        player.send_system_chat("n:0")
        return
    old, player.name = player.name, match.players.free_name(name)
    player.send(HostPort.MISC, {"key": "localstorageNameReplace", "value": player.name})
    match.players.send_system_chat("n:1", old, player.name)


def _set_colour(match: Match, player: MatchPlayer, colour: str) -> None:
    if re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", colour):
        player.colour = colour
    else:
        player.send_system_chat("g:1", "/color #f80")


def _set_opponents(match: Match, player: MatchPlayer, count: str) -> None:
    if not count.isdecimal():
        player.send_system_chat("g:1", "/bot 3")
        return
    match.opponent_count = min(int(count), MOST_OPPONENTS)
    match.players.send_system_chat("g:0", match.opponent_count)
    match.start_round()


def _name_map(match: Match, player: MatchPlayer, argument: str) -> None:
    player.send_system_chat("m:0", match.map_name)


def _time_left(match: Match, player: MatchPlayer, argument: str) -> None:
    player.send(HostPort.CHAT, [format_clock(match.map_ends - monotonic())])


COMMANDS = {
    "/name": _rename,
    "/color": _set_colour,
    "/bot": _set_opponents,
    "/mapname": _name_map,
    "/timeleft": _time_left,
}
