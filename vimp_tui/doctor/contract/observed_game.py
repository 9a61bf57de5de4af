"""The record of what doctor saw of a game. It is raw JSON, since the game may be broken."""

import contextlib
import logging
from typing import Any, NamedTuple, TypeVar

import msgspec

from vimp_tui.doctor.contract.lenient_map_structs import LooseMap, without_nulls
from vimp_tui.errors import JoinError, ProtocolError
from vimp_tui.guest.guest import Guest
from vimp_tui.lobby.client import ServerClient
from vimp_tui.protocol import events, messages
from vimp_tui.protocol.messages import HostPort
from vimp_tui.protocol.required_capabilities import unknown_capabilities
from vimp_tui.protocol.stat import StatUpdate

log = logging.getLogger(__name__)

T = TypeVar("T")

OLD_ENGINE_API = 3
CURRENT_MAP = "(the current one)"

_KEPT: dict[int, str] = {HostPort.CONFIG: "config", HostPort.FORM: "form", HostPort.MAP: "map"}


class CannotCheck(Exception):
    """Raised by a rule that cannot see what it needs. It skips, unless it has found a violation."""


class Malformed(Exception):
    """Raised when the data that a rule needs has the wrong shape, which fails the rule."""


class RequiredFile(NamedTuple):
    """A file that the server must have, with the violation to report if it does not."""

    path: str
    violation: str


class ObservedGame:
    """The manifest, maps and host messages that doctor collected, for the rules to read."""

    def __init__(self) -> None:
        self.manifest: dict[str, Any] | None = None
        self.listed_maps: dict[str, dict[str, Any]] = {}
        self.maps_missed = False
        self.teams: tuple[str, ...] = ()
        self.spectators: str | None = None
        self.chat_codes: set[str] = set()
        self.stat_updated = False
        self.host_asks_name = False
        self.actor_width = 0.0  # in world units; 0 if it is not known
        self._sent: dict[str, dict[str, Any]] = {}
        self._resumable = False

    @property
    def old_engine(self) -> bool:
        """Engine 0.14, which has fewer rules, and judges some of them differently."""
        manifest = self.manifest or {}
        # A later engine also runs games of that API, and adds packageVersion to their manifests.
        later = self._resumable or "packageVersion" in manifest
        return not later and manifest.get("engineApi") == OLD_ENGINE_API

    @property
    def newer_engine(self) -> bool:
        """The game requires something of an engine that is newer than this vimp-tui."""
        return bool(unknown_capabilities(self.manifest or {}))

    def listen(self, guest: Guest, dedicated: bool) -> None:
        self.host_asks_name = dedicated or not guest.has_token
        guest.on(events.Received, self._keep)
        guest.on(events.ChatLine, lambda line: self.chat_codes.add(line.code or ""))

    def note_teams(self, guest: Guest, teams: tuple[str, ...]) -> None:
        """The host does not say which team watches, but a guest that picks none is put in it."""
        self.teams = teams
        if not guest.playing and len(teams) > 1:
            spawns = guest.map.respawns if guest.map else {}
            unplaced = next((team for team in reversed(teams) if team not in spawns), None)
            told = guest.team in teams and guest.team in guest.stat.config.bodies.values()
            self.spectators = guest.team if told else unplaced

    async def fetch_maps(self, server: ServerClient) -> None:
        try:
            self.listed_maps = await server.maps(self.manifest) if self.manifest else {}
        except JoinError as error:
            log.debug("the listed maps could not be fetched: %s", error)
            self.maps_missed = True

    def read(self, path: str, kind: type[T], default: T | None = None) -> T:
        """The value at a dotted path that starts with `manifest`, `config`, `form` or `map`."""
        source, *names = path.split(".")
        value: Any = self.manifest if source == "manifest" else self._sent.get(source)
        if value is None:
            raise CannotCheck(f"the {source} did not come")
        for name in names:
            value = value.get(name) if isinstance(value, dict) else None
        if value is not None:
            return _shaped(value, kind, path)
        if default is None:
            raise CannotCheck(f"the {source} has no {'.'.join(names)}")
        return default

    def maps(self) -> dict[str, LooseMap]:
        """Those that the server lists, and the one in play if it is none of them."""
        maps = {
            name: _shaped(without_nulls(each), LooseMap, f"map {name!r}")
            for name, each in self.listed_maps.items()
        }
        if "map" in self._sent:
            current = _shaped(without_nulls(self._sent["map"]), LooseMap, "map")
            alike = (  # the host gives a map with no setId the game's default
                name
                for name, each in maps.items()
                if msgspec.structs.replace(each, set_id=each.set_id or current.set_id) == current
            )
            maps[next(alike, CURRENT_MAP)] = current
        if not maps:
            raise CannotCheck("no map came")
        return maps

    def raw_maps(self) -> dict[str, dict[str, Any]]:
        """Those of `maps`, as JSON. The one in play is the host's, which always has a `scale`."""
        maps = dict(self.listed_maps)
        if current := self._sent.get("map"):
            # The host fills in these two, and may change the rest.
            filled = {key: current.get(key) for key in ("scale", "setId")}
            alike = (name for name, each in maps.items() if filled | each == current)
            maps[next(alike, CURRENT_MAP)] = current
        return maps

    def need_all_maps(self) -> None:
        if self.maps_missed:
            raise CannotCheck("the server does not serve all the maps that it lists")

    def _keep(self, event: events.Received) -> None:
        if isinstance(event.data, str):
            with contextlib.suppress(ProtocolError):  # the guest reports that itself
                port, payload = messages.decode(event.data)
                self._resumable |= port == HostPort.SESSION
                if port == HostPort.STAT:
                    self.stat_updated |= not messages.parse(payload, StatUpdate, "stat").full
                if name := _KEPT.get(port):
                    self._sent[name] = messages.parse(payload, dict, name)


def _shaped(value: object, kind: type[T], what: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise Malformed(f"{what} is malformed: {error}") from error
