"""The map that each guest of a room is on, as a `Terrain` that the guests share."""

from vimp_tui.guest.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.world.infer import is_disc
from vimp_tui.world.terrain import Terrain


class RoomTerrains:
    """The terrains of one room's guests. During a map change, they are not all on one map."""

    def __init__(self) -> None:
        self.of_guest: dict[Guest, Terrain] = {}
        self._newest: Terrain | None = None

    def watch(self, guest: Guest) -> None:
        guest.on(events.MapLoaded, lambda event: self._loaded(guest, event))
        guest.on(events.Cleared, lambda event: self._cleared(guest, event))
        guest.on(events.Closed, lambda event: self.of_guest.pop(guest, None))

    def _loaded(self, guest: Guest, event: events.MapLoaded) -> None:
        if self._newest is None or self._newest.data != event.map:
            self._newest = Terrain(event.map, is_disc(guest.profile, event.map), guest.profile)
        self.of_guest[guest] = self._newest

    def _cleared(self, guest: Guest, event: events.Cleared) -> None:
        if event.keys is None:
            self.of_guest.pop(guest, None)
