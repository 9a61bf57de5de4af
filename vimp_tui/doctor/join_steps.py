"""Doctor's trial join, which goes from an address to the first frame and times each step."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator
from typing import Any

from vimp_tui.doctor.contract.observed_game import ObservedGame
from vimp_tui.doctor.map_checks import narrowest_actor
from vimp_tui.doctor.report import Diagnosis
from vimp_tui.errors import CoreError, JoinError, UsageError, VimpError
from vimp_tui.guest.connection import Connection
from vimp_tui.guest.guest import Guest
from vimp_tui.guest.joiner import Joiner
from vimp_tui.guest.teams import offered_teams
from vimp_tui.lobby.client import MAX_CORE_BYTES, Room, ServerClient
from vimp_tui.local.crash import HostCrash
from vimp_tui.local.server import LocalServer
from vimp_tui.net import webrtc  # noqa: F401  (else its slow import would be timed as a step)
from vimp_tui.protocol import events
from vimp_tui.text import sanitize
from vimp_tui.util.check_status import Status
from vimp_tui.util.monotonic_time import now_ms
from vimp_tui.world.events_to_world import View
from vimp_tui.world.loaded_game import Game

log = logging.getLogger(__name__)

FRAME_S = 10
# A host pings every 3 s, and puts the latency that it measures in the stat table.
STAT_UPDATE_S = 3.5

# Each step in order, with its name and its usual fix.
STEPS = {
    "http": ("HTTP", "check the address, and any proxy before the server"),
    "certificate": ("certificate", "pass --ca FILE"),
    "room": ("room", "check that /servers reaches the lobby"),
    "manifest": ("manifest", "build the game, and restart the server"),
    "core": ("core download", "serve the game's whole dist/ from the server's own origin"),
    "abi": ("core ABI", "rebuild the game's core and its configuration together"),
    "identity": ("identity", "run `vimp-tui login`, or pass --token or --dev-login"),
    "origin": ("Origin", "use the server's public address"),
    "signaling": ("signaling", "check that any proxy passes WebSockets on"),
    "ice": ("ICE", "check that UDP is allowed"),
    "channels": ("channels", "pick another room, or reload the host's tab"),
    "entry": ("entry", "see the host's log"),
    "first_frame": ("first frame", "see the host's log"),
}
_NETWORK_STEPS = ("http", "certificate", "origin", "signaling", "ice", "channels")
_LOCAL_FIX = "build the game and its core again; -v shows what the host printed"
CORE_METHODS = ("new", "set_map", "push_frame", "sample", "hot_ptr")

# The host judges these late, so the cause says which step failed, and not how far the guest got.
_STEP_OF_CAUSE = {"core": "abi", "token": "identity", "name": "identity", "origin": "origin"}
# Errors of these causes can come at any step, so the step must say what to do. Others say it.
_GENERAL_CAUSES = ("http", "protocol", "core", "hot")
_NO_CHANNELS = (
    "ICE connected, but the data channels did not open; "
    "check that no firewall drops DTLS, or reload the host's tab"
)


class JoinProbe:
    """One trial join as a spectator, which stops at the first step that fails.

    `observed` holds what was seen of the game until then.
    """

    def __init__(self) -> None:
        self.game: str | None = None
        self.observed = ObservedGame()
        self.warnings: list[str] = []
        self._diagnoses: dict[str, Diagnosis] = {}
        self._started = now_ms()
        self._step = "http"
        self._is_local = False

    @property
    def steps(self) -> list[Diagnosis]:
        return [
            self._diagnoses.get(id) or Diagnosis(id, name, "skip", "not reached")
            for id, (name, _) in STEPS.items()
        ]

    def server_not_reached(self, error: JoinError) -> None:
        """Fails the step at which opening the server broke off."""
        if error.cause == "certificate":
            self._note("http", "pass", "the port is open, and speaks TLS")
            self._step = "certificate"
        self._fail(error)

    def host_not_started(self, crash: HostCrash) -> None:
        """Fails the step `room` of a local match."""
        self._skip_network()
        self._step = "room"
        self._fail(crash)

    async def run(self, joiner: Joiner, room_id: str | None, name: str) -> None:
        server = joiner.server
        if isinstance(server, LocalServer):
            self._skip_network()
        else:
            self._reached(server)
            self._begin("room")
        try:
            self._step = "room"  # a local match's time includes starting its host
            room = await joiner.pick_room(room_id)
            self.game = room.game
            found = f"{'a local match' if self._is_local else room.id}, of {room.game}"
            self._note("room", "pass", found, now_ms() - self._started)
            game = await self._load(server, room)
            self._begin("identity")
            guest = await joiner.make_guest(game, name, view=View(game, batch=1))
            await self._enter(joiner.connection(guest, room))
        except VimpError as error:
            self._fail(error)

    def _skip_network(self) -> None:
        self._is_local = True
        for step in _NETWORK_STEPS:
            self._note(step, "skip", "a local match needs no network")

    def _reached(self, server: ServerClient) -> None:
        kind = "dedicated server" if server.dedicated else "lobby"
        self._note("http", "pass", f"{server.origin} is a {kind}", now_ms() - self._started)
        if server.origin.scheme != "https":
            self._note("certificate", "skip", "the server does not use TLS")
        elif server.http.trust is False:
            self._note("certificate", "skip", "not verified, because of --insecure")
        else:
            self._note("certificate", "pass", f"trusted for {server.origin.host}")
        for step in ("signaling", "ice", "channels") if server.dedicated else ():
            self._note(step, "skip", "a dedicated server needs no WebRTC")

    async def _load(self, server: ServerClient, room: Room) -> Game:
        with self._timed_step("manifest") as found:
            manifest = self.observed.manifest = await server.manifest(room.game)
            about = f"version {manifest.get('version')}, engine API {manifest.get('engineApi')}"
            requires = ", ".join(manifest.get("requires") or ())
            found(f"{about}, requires {requires}" if requires else about)
        with self._timed_step("core") as found:
            # Not through the cache, which would hide a core that is no longer served.
            path = manifest["entries"]["wasm"]
            if (wasm := await server.http.get(path, MAX_CORE_BYTES)) is None:
                raise JoinError(f"{server.origin} does not serve {path}", "http")
            found(f"{len(wasm) / 1000:.0f} kB")
        with self._timed_step("abi") as found:
            game = Game(manifest, wasm)
            methods = await asyncio.to_thread(lambda: game.module.methods)
            if missing := [each for each in CORE_METHODS if each not in methods]:
                raise CoreError(f"the game's ClientCore lacks {', '.join(missing)}")
            found(f"a ClientCore with {len(methods)} methods")
        return game

    async def _enter(self, connection: Connection) -> None:
        guest, server = connection.guest, connection.server
        self.observed.listen(guest, server.dedicated)
        frames: list[events.Frame] = []
        bad: list[events.BadFrame] = []
        guest.on(events.Frame, frames.append)
        guest.on(events.BadFrame, bad.append)
        guest.on(events.Warned, self._warned)
        timings = connection.timings
        try:
            async with connection:
                await _first_frame(guest, frames, bad)
                timings["drawn"] = max(timings["frame"], timings["entered"])
                abi = self._diagnoses["abi"]
                self._note("abi", "pass", abi.reason + _described(guest), abi.ms)
                await self._observe(guest)
        except VimpError as error:
            stuck = self._note_progress(timings, guest, server.dedicated)
            self._step = _STEP_OF_CAUSE.get(error.cause, stuck)
            if error.cause == "ice" and stuck == "channels":
                raise JoinError(_NO_CHANNELS, "channels") from error
            raise
        self._note_progress(timings, guest, server.dedicated)

    async def _observe(self, guest: Guest) -> None:
        """Collects what single rules need. Without it they skip."""
        observed = self.observed
        observed.actor_width = narrowest_actor(guest.profile, guest.config)
        try:
            observed.note_teams(guest, await offered_teams(guest))
            if not observed.old_engine:
                await guest.until(lambda: observed.stat_updated, timeout=STAT_UPDATE_S)
        except (VimpError, TimeoutError) as error:
            log.debug("stopped observing the game: %s", error)

    def _warned(self, event: events.Warned) -> None:
        self.warnings.append(f"{event.text} ({event.detail})" if event.detail else event.text)

    def _note_progress(self, timings: dict[str, float], guest: Guest, dedicated: bool) -> str:
        """Passes the steps whose end the connection saw, and gives the step that comes next."""
        if "admitted" in timings:
            how = "by token" if guest.has_token else "with no token"
            login_ms = timings["start"] - self._started
            self._note("identity", "pass", f"admitted as {guest.name!r}, {how}", login_ms)
        else:
            self._note("identity", "skip", "the host did not get as far as judging it")
        legs = [
            ("origin", "config" if dedicated else "signaling", "accepted on the WebSocket"),
            *(() if dedicated else _WEBRTC_LEGS),
            ("entry", "entered", "the configuration, the form and the map came"),
            ("first_frame", "drawn", "the core read it"),
        ]
        self._started = timings["start"]
        for step, phase, reason in legs[1:] if self._is_local else legs:
            if phase not in timings:
                if step != "origin":
                    return step
                # A refused Origin has a cause of its own, so this is what comes after it.
                self._note(step, "skip", "the server sent nothing on its WebSocket")
                return "entry" if dedicated else "signaling"
            self._note(step, "pass", reason, timings[phase] - self._started)
            self._started = timings[phase]
        return step

    def _begin(self, step: str) -> None:
        self._step, self._started = step, now_ms()

    @contextlib.contextmanager
    def _timed_step(self, step: str) -> Iterator[Callable[[str], None]]:
        self._begin(step)
        yield lambda reason: self._note(step, "pass", reason, now_ms() - self._started)

    def _fail(self, error: VimpError) -> None:
        if isinstance(error, UsageError) and error.cause != "form":
            raise error
        reason = str(error)
        if error.cause in _GENERAL_CAUSES:
            reason += f"; {_LOCAL_FIX if self._is_local else STEPS[self._step][1]}"
        ms, details = now_ms() - self._started, [sanitize(line) for line in error.details]
        self._note(self._step, "fail", reason, ms, cause=error.cause, violations=details)

    def _note(
        self, step: str, status: Status, reason: str, ms: float | None = None, **more: Any
    ) -> None:
        log.info("step %s: %s, %s", step, status, sanitize(reason))
        ms = None if ms is None else round(ms, 1)
        self._diagnoses[step] = Diagnosis(
            step, STEPS[step][0], status, sanitize(reason), ms=ms, **more
        )


_WEBRTC_LEGS = (
    ("signaling", "answer", "the host answered the offer"),
    ("ice", "ice", "a network path leads to the host"),
    ("channels", "link", "meta and state are open"),
)


def _described(guest: Guest) -> str:
    """What the core says of itself. As in a browser, an answer that cannot be read is none."""
    with contextlib.suppress(CoreError):
        match guest.view.core and guest.view.core.ask("abi_describe"):
            case {"core": str(version), "ops": list(ops)}:
                listed = ", ".join(op for op in ops if isinstance(op, str)) or "nothing"
                return f", built on vimp-engine-core {version}; it dispatches {listed}"
    return ""


async def _first_frame(
    guest: Guest, frames: list[events.Frame], bad: list[events.BadFrame]
) -> None:
    try:
        await guest.until(lambda: bool(frames), timeout=FRAME_S)
    except TimeoutError:
        if not bad:
            message = f"the host sent no frame within {FRAME_S} s; see the host's log"
            raise JoinError(message, "timeout") from None
    if len(bad) >= len(frames):
        raise JoinError(f"the host's frames cannot be read: {bad[-1].reason}", "protocol")
    guest.look()
    if guest.error:
        raise guest.error
