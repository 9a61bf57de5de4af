"""Holding keys in a terminal that never says when one is let go.

Such a terminal sends a key once, pauses for up to 0.66 s, and then repeats it until any other key
is pressed. So the throttle stays on by itself, which frees the repeats for turning and firing.
"""

import asyncio
import math
from typing import TYPE_CHECKING

from vimp_tui.world.profile import Steering

if TYPE_CHECKING:
    from vimp_tui.guest import Guest

REPEAT_GAP_S = 0.12  # presses closer than this are the keyboard's, not a finger's
FIRST_REPEAT_S = 0.7
SHORTEST_S = 0.02  # a press and release between two of the host's steps would do nothing

# What one tap turns, in radians. Whatever aims the gun needs fine steps.
AIMING_STEP = 0.07
DRIVING_STEP = 0.2
SNAKE_STEP = 0.4
SHIFTED_STEP = math.pi / 4

_PAIRS = {"forward": "back", "left": "right", "gun_left": "gun_right"}
_OPPOSITES = _PAIRS | {second: first for first, second in _PAIRS.items()}


class KeyLatches:
    """The actions that we hold down for the player, each until a timer or its opposite key."""

    def __init__(self, guest: "Guest") -> None:
        self._guest = guest
        self._timers: dict[str, asyncio.TimerHandle | None] = {}  # None for one that stays on
        self._last = ("", -math.inf)

    def __contains__(self, action: str) -> bool:
        return action in self._timers

    def press(self, action: str, steering: Steering, shifted: bool) -> None:
        loop = asyncio.get_running_loop()
        gap = loop.time() - self._last[1] if action == self._last[0] else math.inf
        self._last = action, loop.time()
        moves = steering.moves
        move = next((move for move in moves if moves[move] == action), None)
        opposite = moves.get(_OPPOSITES[move]) if move in _OPPOSITES else None
        reversing = opposite in self._timers
        if opposite:
            self.release(opposite)
        if move in ("forward", "back") or (steering.kind == "walker" and move in ("left", "right")):
            if not reversing:  # the first press of the other key only stops
                self._hold(action, None)
        elif gap < REPEAT_GAP_S:
            self._hold(action, max(2 * gap, REPEAT_GAP_S * 0.75))
        else:
            self._hold(action, _tap_time(move, steering, shifted))

    def forget(self, action: str) -> None:
        """Leaves the action as it is, for a real release to end."""
        if timer := self._timers.pop(action, None):
            timer.cancel()

    def release(self, action: str) -> None:
        self.forget(action)
        self._guest.release(action)

    def release_all(self) -> None:
        for action in list(self._timers):
            self.release(action)

    def _hold(self, action: str, seconds: float | None) -> None:
        self.forget(action)
        self._guest.press(action)
        later = asyncio.get_running_loop().call_later
        self._timers[action] = None if seconds is None else later(seconds, self.release, action)


def _tap_time(move: str | None, steering: Steering, shifted: bool) -> float:
    if move in ("gun_left", "gun_right"):
        step, rate = AIMING_STEP, steering.gun_rate
    elif move in ("left", "right"):
        step = DRIVING_STEP if steering.gun_left else AIMING_STEP
        if steering.kind == "snake":
            step = SNAKE_STEP
        rate = steering.turn_rate
    else:
        return FIRST_REPEAT_S
    return max((SHIFTED_STEP if shifted else step) / rate, SHORTEST_S)
