"""Faults to plant in the practice game. Each takes pytest's `monkeypatch`."""

import itertools
import math

from vimp_tui.practice.host import chat
from vimp_tui.practice.host.host import MatchHost
from vimp_tui.protocol.messages import HostPort


def command_that_throws(monkeypatch):
    """`/whois` fails for a name that nobody has."""

    def whois(match, player, name):
        found = next((each for each in match.players.values() if each.name == name), None)
        player.send(HostPort.CHAT, [found.team if name else "who?"])

    monkeypatch.setitem(chat.COMMANDS, "/whois", whois)


def other_command_that_throws(monkeypatch):
    def ratio(match, player, argument):
        player.send(HostPort.CHAT, [str(player.score / player.deaths)])

    monkeypatch.setitem(chat.COMMANDS, "/ratio", ratio)


def leave_after_rename(monkeypatch):
    remove = MatchHost.remove

    def remove_by_name(host, player):
        {player.identity: None}.pop(player.name.partition("#")[0])
        remove(host, player)

    monkeypatch.setattr(MatchHost, "remove", remove_by_name)


def nan_in_panel(monkeypatch):
    def heal(match, player, argument):
        player.send(HostPort.PANEL, ["h:NaN" if math.isnan(math.inf * player.score) else "h:100"])

    monkeypatch.setitem(chat.COMMANDS, "/heal", heal)


def unseeded_dice(monkeypatch):
    rolls = itertools.count()
    monkeypatch.setitem(
        chat.COMMANDS,
        "/roll",
        lambda match, player, _: player.send(HostPort.CHAT, [str(next(rolls))]),
    )


def leak_on_join(monkeypatch):
    admit = MatchHost.admit

    def admit_and_keep(host, name, model):
        vars(host).setdefault("visits", []).append(bytearray(300_000))
        return admit(host, name, model)

    monkeypatch.setattr(MatchHost, "admit", admit_and_keep)
