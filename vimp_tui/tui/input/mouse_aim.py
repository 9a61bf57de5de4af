"""Aiming with the mouse, in a game that has a pointer."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from textual import events

if TYPE_CHECKING:
    from vimp_tui.guest import Guest


ToWorld = Callable[[float, float], tuple[float, float]]

_RIGHT_BUTTON = 3
_DOUBLE_TAP_CELLS = 4
_SHORTEST_INTERVAL_MS = 30


class MouseAim:
    """The mouse as a game's pointer.

    It aims while a button is down. The right button is the browser's double tap.
    """

    def __init__(self, guest: "Guest", to_world: ToWorld) -> None:
        self._guest = guest
        self._to_world = to_world
        self._cell = (0.0, 0.0)
        self._pressed = self._double = False
        self._pressed_at = self._sent_at = -math.inf
        self._sent = (0.0, 0.0)

    def mouse(self, event: events.MouseEvent) -> None:
        guest, before = self._guest, self._cell
        self._cell = event.pointer_screen_x, event.pointer_screen_y
        settings = guest.config.modules.controls.pointer
        if isinstance(event, events.MouseUp):
            self.release()
        elif isinstance(event, events.MouseDown) and settings:
            soon = guest.clock() - self._pressed_at < settings.double_tap_ms
            near = math.dist(before, self._cell) <= _DOUBLE_TAP_CELLS
            self._double = (soon and near) or event.button == _RIGHT_BUTTON
            self._pressed, self._pressed_at = True, guest.clock()
            self._send()
        elif event.button and not self._pressed:  # dragged on through a death or a menu
            self._pressed, self._double = True, event.button == _RIGHT_BUTTON

    def tick(self) -> None:
        """The point under a still mouse moves too, because the camera does."""
        settings = self._guest.config.modules.controls.pointer
        if not self._pressed or not settings:
            return
        interval = max(settings.send_interval_ms, _SHORTEST_INTERVAL_MS)
        due = self._guest.clock() - self._sent_at >= interval
        if due and self._to_world(*self._cell) != self._sent:
            self._send()

    def release(self) -> None:
        if self._pressed:
            self._pressed = False
            self._guest.aim(*self._sent, pressed=False)

    def _send(self) -> None:
        self._sent, self._sent_at = self._to_world(*self._cell), self._guest.clock()
        self._guest.aim(*self._sent, double=self._double)
