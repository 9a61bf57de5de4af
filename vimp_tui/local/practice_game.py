"""Hosts the practice game's matches in this process, with no Node."""

import inspect
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from vimp_tui.errors import UsageError
from vimp_tui.local.crash import HostCrash, StackFrame
from vimp_tui.local.game import LocalGame
from vimp_tui.local.host import CLOSE, Host, HostCommand, HostInfo, Output, Reply
from vimp_tui.local.settings import RoomSettings
from vimp_tui.practice.game.motion import STEP
from vimp_tui.practice.game.served_files import PracticePackage
from vimp_tui.practice.host import chat
from vimp_tui.practice.host.connection import GuestConnection
from vimp_tui.practice.host.host import FRAME_RATE, MatchHost
from vimp_tui.practice.options import Options
from vimp_tui.practice.start_process import check_options
from vimp_tui.protocol.messages import GuestPort, HostPort, port_of
from vimp_tui.util.monotonic_time import virtual_time
from vimp_tui.util.reachable_bytes import reachable_bytes

# The engine's virtual clock starts at this Unix time too.
EPOCH = 1_700_000_000
NEVER_S = 10**7
STEPS_PER_FRAME = round(1 / (STEP * FRAME_RATE))

_PACKAGE_FOLDER = Path(__file__).parents[2]


class PracticeGame(LocalGame):
    """The practice game. Its rooms have one more setting, `opponents`."""

    def __init__(self) -> None:
        self._package = PracticePackage(Options())
        self.manifest = self._package.manifest

    def start(self, settings: RoomSettings) -> Host:
        package = PracticePackage(_options(settings))
        package.maps |= settings.config.get("maps") or {}
        try:
            return PracticeHost(package)
        except Exception as error:  # such as for a scenario's own map
            raise _crash(error) from error

    def settings(
        self, seed: int = 0, map: str | None = None, given: Mapping[str, Any] = {}
    ) -> RoomSettings:
        given = dict(given)
        opponents = given.pop("opponents", 0)
        settings = super().settings(seed, map, given)
        if "friendlyFire" in given:
            raise UsageError("the practice game has no setting friendlyFire")
        count = int(opponents) if str(opponents).isdecimal() else opponents
        settings = replace(settings, room=settings.room | {"opponents": count})
        _options(settings)
        return settings

    def map_data(self, name: str) -> dict[str, Any]:
        return self._package.maps[name]

    def asset(self, path: str) -> bytes | None:
        return self._package.core if path == self.manifest["entries"]["wasm"] else None

    def host_code(self) -> str:
        return inspect.getsource(chat)

    def close(self) -> None:
        """Its matches hold nothing but memory."""


def _options(settings: RoomSettings) -> Options:
    room = settings.room
    times = {"round_time": room.get("roundTime"), "map_time": room.get("mapTime")}
    options: dict[str, Any] = {
        name: ms / 1000 for name, ms in times.items() if isinstance(ms, int | float)
    }
    given = {"size": room.get("maxPlayers"), "map": settings.map}
    options |= {name: value for name, value in given.items() if value is not None}
    return check_options(
        options
        | {"seed": settings.seed, "opponents": room.get("opponents", 0), "idle_time": NEVER_S}
    )


class PracticeHost:
    """The `Host` of one practice match. An exception in the game's code is its crash."""

    def __init__(self, package: PracticePackage) -> None:
        self.outputs: list[Output] = []
        self.step = 0  # within the exchange
        self.must_stop = False
        self.stop_ports: Sequence[int] = ()
        self._steps = 0
        self._connections: dict[int, GuestConnection] = {}
        with self._clock():
            self._host = _SteppedHost(package)
        options = package.options
        self.info = HostInfo(
            STEP * 1000, options.map, options.size, [*package.teams], [*chat.COMMANDS]
        )

    def exchange(
        self, commands: Sequence[HostCommand], steps: int, stop_ports: Sequence[int]
    ) -> Reply:
        self.stop_ports = stop_ports
        reply = Reply([], [])
        self.outputs, self.step, self.must_stop = reply.outputs, 0, False
        try:
            with self._clock():
                for command in commands:
                    self._apply(command)
                while self.step < steps and not self.must_stop:
                    reply.costs.append(0)  # a step that raises has been taken too
                    reply.costs[-1] = self._take_step()
        except Exception as error:
            reply.crash = _crash(error)
        reply.map = self._host.match.map_name
        return reply

    def missing_actors(self) -> list[int | None]:
        """`vimp-sim` cannot run the practice game, so its scenarios may end anywhere."""
        return []

    def heap_bytes(self) -> int:
        """Only what the game can reach, since it shares this process with its guests."""
        return reachable_bytes(self._host, self._connections, without=self)

    def close(self) -> None:
        self._connections.clear()

    def _clock(self) -> AbstractContextManager[None]:
        return virtual_time(lambda: self._steps * STEP, EPOCH)

    def _apply(self, command: HostCommand) -> None:
        if command.kind == "connect":
            link = _OutputLink(self, command.guest)
            self._connections[command.guest] = _PatientConnection(self._host, link, False)
            self._connections[command.guest].begin()
        elif command.kind == "message":
            self._connections[command.guest].receive(command.text)
        else:
            self._connections.pop(command.guest).forget()

    def _take_step(self) -> float:
        self.step += 1
        self._steps += 1
        if self._steps % STEPS_PER_FRAME or not self._host.players.guests():
            return 0
        started = time.thread_time()
        self._host.run_frame()
        return (time.thread_time() - started) * 1000


class _SteppedHost(MatchHost):
    """A host with no timer, whose owner calls `run_frame`."""

    def _schedule(self) -> None:
        pass


class _PatientConnection(GuestConnection):
    """A connection with no deadline for the entry, as in a real game's local match."""

    def _expect(self, port: GuestPort | None, seconds: float | None = None) -> None:
        super()._expect(port)


class _OutputLink:
    """A `HostLink` that adds what is sent to the outputs of the exchange under way."""

    def __init__(self, host: PracticeHost, guest: int) -> None:
        self._host, self._guest = host, guest

    def send(self, data: str | bytes, reliable: bool) -> None:
        port = port_of(data)
        self._host.must_stop |= port in self._host.stop_ports
        port = HostPort.FRAME if port is None else port
        self._host.outputs.append(Output(self._host.step, self._guest, port, data))

    def close(self, code: int | None) -> None:
        self._host.must_stop = True
        self._host.outputs.append(Output(self._host.step, self._guest, CLOSE, code))


def _crash(error: Exception) -> HostCrash:
    stack = []
    for call in reversed(traceback.extract_tb(error.__traceback__)):
        if call.filename != __file__:
            path = Path(call.filename)
            is_ours = path.is_relative_to(_PACKAGE_FOLDER)
            file = path.relative_to(_PACKAGE_FOLDER).as_posix() if is_ours else path.name
            line, code = call.lineno or 1, call.line or ""
            stack.append(StackFrame(call.name, file, line, 0, code, "game", False, call.name, code))
    return HostCrash(f"the host threw {type(error).__name__}: {error}", stack)
