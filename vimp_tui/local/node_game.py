"""Hosts a built game's matches in Node, with the game's own engine."""

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_json
from vimp_tui.local.built_game import BUILD, BuiltGame
from vimp_tui.local.crash import HostCrash, StackFrame
from vimp_tui.local.game import HostFunction, LocalGame
from vimp_tui.local.host import Host, HostCommand, HostInfo, Reply
from vimp_tui.local.node_process import INSTALL_NODE, NodeProcess, ScriptReply, find_node
from vimp_tui.local.settings import RoomSettings

log = logging.getLogger(__name__)

# Each match loads the game's code anew, and Node never unloads it.
MATCHES_PER_PROCESS = 200


class NodeGame(LocalGame):
    """A game's folder. Raises `UsageError`, with the command to type, if it is not ready to run.

    Each match has a process to itself. It leaves that to the next match, if it can.
    """

    def __init__(self, path: Path) -> None:
        self.built = built = BuiltGame(path)
        self.manifest = built.manifest
        self._files = {
            "manifest": str(built.path),
            "root": str(built.root),
            "engine": str(built.engine()),
            "host": str(built.entry("host")),
            "core": str(built.entry("wasmNode")),
        }
        built.entry("wasm")
        built.refuse_if_stale()
        find_node()
        self._description: dict[str, Any] | None = None
        self._matches: dict[NodeProcess, int] = {}  # how many each process has hosted
        self._idle: list[NodeProcess] = []

    def start(self, settings: RoomSettings) -> Host:
        process = self._take_process()
        try:
            reply = self._ask(process, "start", settings=settings, hangSeconds=self.hang_s)
        except BaseException:
            self._end(process)
            raise
        assert reply.info
        self._matches[process] += 1
        return NodeHost(process, reply.info, self._give_back)

    def completed(self, settings: RoomSettings) -> RoomSettings:
        """Adds the maps that the game's code does not fix, from the files that a server uses."""
        description = self._describe()
        if "maps" in settings.room:
            return settings
        if not description["hasMaps"]:
            maps = {name: self.map_data(name) for name in self.map_names}
            return replace(settings, room=settings.room | {"maps": maps})
        # Such as tanks' garden, whose walls are drawn anew each time that the code is loaded.
        names = (name for name in description["randomMaps"] if name in self.map_names)
        maps = {name: self.map_data(name) for name in names} | settings.config.get("maps", {})
        return replace(settings, config=settings.config | {"maps": maps}) if maps else settings

    def map_data(self, name: str) -> dict[str, Any]:
        return read_json(self.built.path.parent / "maps" / f"{name}.json", dict[str, Any], 64 << 20)

    def asset(self, path: str) -> bytes | None:
        base = str(self.manifest.get("assetsBase") or "/")
        folder = self.built.path.parent.resolve()  # `dist` may be a link
        if not path.startswith(base) or "\0" in path:
            return None
        try:
            file = (folder / path.removeprefix(base)).resolve()
            return file.read_bytes() if file.is_relative_to(folder) else None
        except OSError:
            return None

    def host_code(self) -> str:
        return self.built.entry("host").read_text("utf-8", errors="replace")

    def take_coverage(self) -> list[HostFunction]:
        functions: list[HostFunction] = []
        for process in [*self._idle]:
            try:
                functions += (HostFunction(*each) for each in self._ask(process, "coverage").value)
            except HostCrash as crash:
                log.info("a match's coverage was lost, since %s", crash)
                self._idle.remove(process)
                self._end(process)
        return functions

    def locate(self, functions: Sequence[HostFunction]) -> list[StackFrame]:
        process = self._take_process()
        try:
            reply = self._ask(process, "locate", functions=functions)
        finally:
            self._give_back(process)
        return msgspec.convert(reply.value, list[StackFrame])

    def start_afresh(self) -> None:
        while self._idle:
            self._end(self._idle.pop())

    def close(self) -> None:
        self._idle.clear()
        for process in [*self._matches]:
            self._end(process)

    def _map_scale(self, data: Mapping[str, Any]) -> float:
        return float(data.get("scale") or self._describe()["mapScale"] or 1)

    def _describe(self) -> dict[str, Any]:
        """What only the game's code can tell."""
        if self._description is None:
            self._idle.append(self._take_process())
        assert self._description is not None
        return self._description

    def _take_process(self) -> NodeProcess:
        while self._idle:
            if (process := self._idle.pop()).is_running:
                return process
            self._end(process)  # its death is no fault of the next match
        process = NodeProcess(self.built.root)
        self._matches[process] = 0
        try:
            self._description = self._ask(
                process, "load", files=self._files, coverage=self.tracks_coverage
            ).value
        except BaseException:
            self._end(process)
            raise
        return process

    def _ask(self, process: NodeProcess, kind: str, **request: Any) -> ScriptReply:
        reply = process.ask(kind, **request)
        if (failure := reply.failure) is None:
            return reply
        if failure.missing == "node":
            raise UsageError(f"{failure.message}; {INSTALL_NODE}")
        if failure.missing:
            update = self.built.run(f"npm install --save-dev vimp-engine@latest && {BUILD}")
            raise UsageError(f"{failure.message}; {update}")
        raise failure.as_crash()

    def _give_back(self, process: NodeProcess) -> None:
        if process not in self._matches:
            return  # the game was closed first
        if process.has_failed or self._matches[process] >= MATCHES_PER_PROCESS:
            self._end(process)
        else:
            self._idle.append(process)

    def _end(self, process: NodeProcess) -> None:
        if self._matches.pop(process, None) is not None:
            process.close()


class NodeHost:
    """The `Host` of one match in a Node process."""

    def __init__(
        self, process: NodeProcess, info: HostInfo, give_back: Callable[[NodeProcess], None]
    ) -> None:
        self.info = info
        self.process = process
        self._give_back = give_back

    def exchange(
        self, commands: Sequence[HostCommand], steps: int, stop_ports: Sequence[int]
    ) -> Reply:
        try:
            reply = self.process.ask(
                "exchange", commands=commands, steps=steps, stopPorts=stop_ports
            )
        except HostCrash as crash:  # it may have been in any of the steps
            return Reply([], [0] * steps, crash=crash)
        crash_in_step = reply.failure.as_crash() if reply.failure else None
        map = reply.map and str(reply.map)
        return Reply(reply.outputs, reply.costs, map, crash_in_step, reply.unseeded)

    def missing_actors(self) -> list[int | None]:
        return list(self._value("missingActors"))

    def heap_bytes(self) -> int:
        return int(self._value("heap"))

    def close(self) -> None:
        self._give_back(self.process)

    def _value(self, kind: str) -> Any:
        reply = self.process.ask(kind)
        if reply.failure:
            raise reply.failure.as_crash()
        return reply.value
