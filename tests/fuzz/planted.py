"""Faults to plant in the practice game. Each takes pytest's `monkeypatch`."""

import itertools
import math

from vimp_tui.fuzz.chat_lines import JAVASCRIPT_WORDS
from vimp_tui.practice.host import chat
from vimp_tui.practice.host.connection import GuestConnection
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


def required_field(monkeypatch, accepted):
    """The entry form has a text field with no default, and the host takes only `accepted`."""
    send, check = GuestConnection.send, GuestConnection._check_form

    def send_with_field(connection, port, payload=None, *more, **keywords):
        if port == HostPort.FORM:
            field = {"name": "clan", "options": {"required": True, "regExp": "[A-Z]+"}}
            payload = payload | {"params": [*payload["params"], field]}
        send(connection, port, payload, *more, **keywords)

    def check_with_field(connection, answers):
        if answers.get("clan") == accepted:
            check(connection, answers)
        else:
            connection.send(HostPort.FORM_RESULT, [{"name": "clan", "error": "not known"}])

    monkeypatch.setattr(GuestConnection, "send", send_with_field)
    monkeypatch.setattr(GuestConnection, "_check_form", check_with_field)


def command_that_throws_after_a_death(monkeypatch):
    def killer(match, player, argument):
        player.send(HostPort.CHAT, [["nobody"][player.deaths]])

    monkeypatch.setitem(chat.COMMANDS, "/killer", killer)


def second_argument_that_throws(monkeypatch):
    def give(match, player, arguments):
        count, _, item = arguments.partition(" ")
        if count in ("1", "2", "3") and item in JAVASCRIPT_WORDS:
            raise KeyError(item)

    monkeypatch.setitem(chat.COMMANDS, "/give", give)


def join_after_a_lone_players_command(monkeypatch):
    """`/seats N` works only for a player who is alone, and then the next join fails."""
    admit = MatchHost.admit

    def seats(match, player, argument):
        if len(match.players) == 1 and argument.isdigit():
            vars(player)["free_seats"] = []

    def admit_to_seat(host, name, model):
        for player in host.match.players.values():
            vars(player).get("free_seats", ["any"]).pop()
        return admit(host, name, model)

    monkeypatch.setitem(chat.COMMANDS, "/seats", seats)
    monkeypatch.setattr(MatchHost, "admit", admit_to_seat)
