"""`Act`, through which a bot gives the commands of one tick."""

import math
from typing import Any

import numpy as np

from vimp_tui.bot import steering
from vimp_tui.bot.frame import Frame, Target, point_of
from vimp_tui.bot.path_follower import PathFollower, Progress
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.guest import Guest
from vimp_tui.protocol.votes import HOST_VOTE, TEAM_VOTE
from vimp_tui.text import sanitize
from vimp_tui.world.entities import Entity

# A verb and its arguments, all plain values, so that their `repr` can be hashed.
Command = tuple[Any, ...]
Value = bool | int | float | str | None

MAX_COMMANDS = 64


class Act:
    """The commands of one tick. They are checked as they are given, and sent when it returns.

    An action of None does nothing, so `act.tap(frame.steering.fire)` suits any game.
    """

    def __init__(
        self, frame: Frame, guest: Guest, path_follower: PathFollower, period: float
    ) -> None:
        self.commands: list[Command] = []
        self.excess = 0
        self.is_open = True  # until the tick returns
        self._path_follower = path_follower
        self._period = period  # seconds until the next tick
        self._frame = frame
        self._guest = guest

    def __repr__(self) -> str:
        given = (f"{verb}({', '.join(map(repr, rest))})" for verb, *rest in self.commands)
        return f"<Act of tick {self._frame.tick}: {', '.join(given) or 'no commands'}>"

    def tap(self, action: str | None) -> None:
        """Acts once, or holds a key until the next tick. A tap in every tick keeps it down."""
        self._key("tap", action)

    def press(self, action: str | None) -> None:
        """Holds a key until `release`."""
        self._key("press", action)

    def release(self, action: str | None) -> None:
        self._key("release", action)

    def release_all(self) -> None:
        self._add("release_all")

    def aim(self, x: float, y: float, *, pressed: bool = True, double: bool = False) -> None:
        """Points at a place in the world, in a game that has a pointer."""
        x, y = point_of((x, y))
        self._add("aim", round(x, 2), round(y, 2), bool(pressed), bool(double))

    def steer_to(self, target: Target) -> None:
        """Heads straight for an entity or a point during this tick, whatever is in the way."""
        self._taps(steering.straight_to(self._frame, point_of(target), self._period))

    def aim_at(self, target: Target) -> bool:
        """Turns the gun, or the hull if it has none, toward `target`. True if a shot would hit."""
        keys, hits = steering.aim_at(self._frame, target, self._period)
        self._taps(keys)
        if self._frame.steering.kind == "walker":
            self.aim(*point_of(target))
        return hits

    def goto(
        self, target: Target, *, within: float | None = None, level: int | None = None
    ) -> Progress:
        """Drives one tick along a way to `target`. Call it in each tick while it is `driving`."""
        if level is None and isinstance(target, Entity):
            level = int(target.level)
        if within is not None and not within >= 0:
            raise UsageError(f"`within` is a distance, and cannot be {within}")
        progress, keys = self._path_follower.drive(
            self._frame, point_of(target), level, within, self._period
        )
        self._taps(keys)
        return progress

    def say(self, text: object) -> None:
        self._add("say", sanitize(text))

    def vote(self, name: str, option: str) -> None:
        """Answers a `VoteOffered` with one of its options."""
        if name != HOST_VOTE:
            self._guest.check_vote(name, option)
        self._add("vote", str(name), str(option))

    def open_vote(self, name: str) -> None:
        """Starts a vote from the game's menu. A `VoteOffered` follows, to be answered."""
        if name not in self._guest.vote_menu:
            raise UsageError(unknown_name("vote", name, self._guest.vote_menu))
        self._add("open_vote", str(name))

    def join(self, team: str) -> None:
        """Moves to one of `frame.teams`, now and after each map change."""
        self.vote(TEAM_VOTE, team)

    def emit(self, name: str, value: Value = None, text: str = "") -> None:
        """Puts a custom event on the run's event stream, and adds to the metric `emit_NAME`."""
        self._add("emit", sanitize(name, 80), _simple(value), sanitize(text))

    def fail(self, text: str, value: Value = None) -> None:
        """Fails the run, which goes on to its end."""
        self._add("fail", _simple(value), sanitize(text))

    def leave(self, *, back_in: float | None = None, abrupt: bool = False) -> None:
        """Leaves the room, for good or for `back_in` seconds. `abrupt` can kill a host."""
        if back_in is not None and not 0 <= back_in < math.inf:
            raise UsageError(f"cannot be back in {back_in} seconds")
        self._add("leave", None if back_in is None else float(back_in), bool(abrupt))

    def _taps(self, keys: steering.Keys) -> None:
        """A profile may name a key that this version of the game lacks."""
        for action in keys:
            if action in self._frame.actions:
                self._add("tap", action)

    def _key(self, verb: str, action: str | None) -> None:
        if action is None:
            return
        watching, playing = self._frame.config.actions
        if action not in playing and action not in watching:
            raise UsageError(unknown_name("action", action, dict.fromkeys(playing + watching)))
        self._add(verb, str(action))

    def _add(self, *command: Any) -> None:
        if not self.is_open:
            raise UsageError(
                f"this `act` is that of tick {self._frame.tick}, which is over; "
                "use the `act` of the current tick"
            )
        if len(self.commands) < MAX_COMMANDS or self._is_first_failure(command):
            self.commands.append(command)
        else:
            self.excess += 1

    def _is_first_failure(self, command: Command) -> bool:
        """That one is never dropped, since the verdict depends on it."""
        return command[0] == "fail" and all(each[0] != "fail" for each in self.commands)


def _simple(value: object) -> Value:
    """`value` as JSON can hold it."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    return sanitize(value)
