"""Handles the messages of a guest that has entered, and ignores malformed ones."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from vimp_tui.practice.host import chat
from vimp_tui.practice.host.host import MatchHost
from vimp_tui.practice.host.player import MatchPlayer
from vimp_tui.protocol.messages import GuestPort, HostPort
from vimp_tui.util.monotonic_time import monotonic

WATCH_KEYS = {"nextPlayer": 1, "prevPlayer": -1}
LATENCY_WEIGHT = 0.1


def send_first_shot(host: MatchHost, player: MatchPlayer) -> None:
    arena = host.match.arena
    player.first_shot_ids = set(arena.tanks)
    player.send(HostPort.FIRST_SHOT, [arena.first_shot(), 0, host.server_time(), 0])
    host.scores.send_table(player)
    host.match.show_spectator_keys(player)


def send_world_again(host: MatchHost, player: MatchPlayer) -> None:
    """The packet that follows a resume. It is no map load: the guest stays ready."""
    host.match.show_spectator_keys(player)
    player.send(HostPort.CLEAR)
    player.send(HostPort.MAP, {**host.match.map_data, "resume": True})
    send_first_shot(host, player)
    if player.id in host.match.arena.tanks:
        host.match.show_player_keys(player)
    host.scores.catch_up(player)
    host.match.arena.repeat_pickups()


def _map_ready(host: MatchHost, player: MatchPlayer, _: Any) -> None:
    if not player.ready:
        send_first_shot(host, player)


def _first_shot_ready(host: MatchHost, player: MatchPlayer, _: Any) -> None:
    if player.ready:
        return
    player.send(HostPort.TECH_INFORM)
    if host.options.spectators:
        player.send(HostPort.VOTE, {"name": "teamChange"})
    host.scores.catch_up(player)
    player.ready, player.acted_at = True, monotonic()
    # The frames that it did not get may have removed tanks that it was shown.
    host.match.arena.removed |= player.first_shot_ids - set(host.match.arena.tanks)
    host.match.arena.repeat_pickups()
    host.match.spawn(player)
    host.players.send_system_chat("s:5", player.name)


def _keys(host: MatchHost, player: MatchPlayer, text: Any) -> None:
    player.acted_at = monotonic()
    seq, *command = str(text).split(":")
    if not (tank := host.match.arena.tanks.get(player.id)):
        if command[:1] == ["down"] and command[-1] in WATCH_KEYS:
            host.watch_next(player, WATCH_KEYS[command[-1]])
        return
    with suppress(ValueError):
        tank.input_seq = int(seq) % 2**32
        match command:
            case ["down", name]:
                tank.press(name)
            case ["up", name]:
                tank.controls.held.discard(name)
            case ["aim", x, y, flags]:
                tank.aim(float(x), float(y), int(flags))


def _chat(host: MatchHost, player: MatchPlayer, text: Any) -> None:
    if player.ready and isinstance(text, str):
        player.acted_at = monotonic()
        chat.receive(host.match, player, text)


def _vote(host: MatchHost, player: MatchPlayer, payload: Any) -> None:
    if player.ready:
        player.acted_at = monotonic()
        host.votes.receive(player, payload)


def _pong(host: MatchHost, player: MatchPlayer, ping_id: Any) -> None:
    if ping_id == player.ping_id and player.missed_pings:
        player.missed_pings = 0
        sample = (monotonic() - player.pinged_at) * 1000
        before = min(sample, 100) if player.latency is None else player.latency
        player.latency = before + (sample - before) * LATENCY_WEIGHT


HANDLERS: dict[int, Callable[[MatchHost, MatchPlayer, Any], None]] = {
    GuestPort.MAP_READY: _map_ready,
    GuestPort.FIRST_SHOT_READY: _first_shot_ready,
    GuestPort.KEYS: _keys,
    GuestPort.CHAT: _chat,
    GuestPort.VOTE: _vote,
    GuestPort.PONG: _pong,
}
