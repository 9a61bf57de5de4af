"""The rule for when a guest can leave without harming its host.

A host exits if a player leaves between its spawn and the next tick, and every round start
spawns every player.
"""

from vimp_tui.guest.guest import Guest
from vimp_tui.protocol import events

SETTLE_FRAMES = 3
# The next round starts 5 s after the last one is decided.
RESTART_MS = (4500, 5600)


class LeaveGuard:
    """A listener that follows a guest's spawns and rounds, to say whether it is safe to leave."""

    def __init__(self, guest: Guest) -> None:
        self._guest = guest
        self._disturbed = 0  # the `seq` at the last sign of a spawn
        self._decided_at: float | None = None
        guest.on(events.KeysetChanged, self._disturb)
        guest.on(events.ChatSent, self._disturb)  # a command may start a round
        guest.on(events.VoteSent, self._disturb)  # and so may a team vote
        guest.on(events.Announced, self._announced)

    def can_leave(self) -> bool:
        guest = self._guest
        if not guest.entered:
            return True
        if not guest.frame or abs(guest.frame.seq - self._disturbed) < SETTLE_FRAMES:
            return False
        if self._decided_at and RESTART_MS[0] < guest.clock() - self._decided_at < RESTART_MS[1]:
            return False
        fields = guest.config.modules.panel.fields
        return not any(each.type == "time" and guest.panel.get(each.name) == 0 for each in fields)

    def _disturb(self, event: events.Event) -> None:
        self._disturbed = self._guest.frame.seq if self._guest.frame else 0

    def _announced(self, event: events.Announced) -> None:
        self._decided_at = event.at if event.kind in ("winner", "game_over") else None
