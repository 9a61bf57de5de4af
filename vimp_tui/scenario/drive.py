"""Plays a scenario against a live room, with one guest for each participant."""

import asyncio
from collections import Counter
from typing import Any

import msgspec

from vimp_tui.capture.recorder import BaseRecorder
from vimp_tui.errors import UsageError
from vimp_tui.guest import Connection, Guest, Joiner, join_team
from vimp_tui.guest.teams import offered_teams
from vimp_tui.lobby.client import Room
from vimp_tui.protocol.events import Listed
from vimp_tui.protocol.votes import MAP_VOTE, TEAM_VOTE
from vimp_tui.scenario.export.split_capture import map_name
from vimp_tui.scenario.format import Op, Scenario, played, tick_of, ticks_of
from vimp_tui.scenario.validate import Names, find_problems
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.view_shared_by_bots import SharedView

SPAWN_S = 1


class DriveResult(msgspec.Struct):
    """The outcome of a drive. `skipped` counts the ops that were not sent, by the reason."""

    version: int = 1
    played: int = 0
    skipped: Counter[str] = msgspec.field(default_factory=Counter)
    notes: list[str] = []

    def remarks(self) -> list[str]:
        """The notes and the skipped ops, as lines for the user."""
        skipped = [f"skipped {count} op(s): {reason}" for reason, count in self.skipped.items()]
        return [f"note: {note}" for note in self.notes] + skipped


class ScenarioDriver:
    """A player of one scenario in one live room.

    A join takes many ticks, so the scenario's clock stands still until the guest is in.
    """

    def __init__(
        self,
        joiner: Joiner,
        room: Room,
        game: Game,
        recorder: BaseRecorder | None = None,
    ) -> None:
        self.result = DriveResult()
        self._joiner, self._room, self._game = joiner, room, game
        self._recorder = recorder
        self._view = SharedView(game)
        self._present: dict[Any, Connection] = {}
        self._leaving: list[asyncio.Task[None]] = []
        self._step_s = 0.0

    async def play(self, scenario: Scenario) -> DriveResult:
        """Raises `UsageError`, before any op, for a name that the host does not offer."""
        clock = asyncio.get_running_loop().time
        start = clock()
        try:
            for _, op in played(scenario):
                await self._wait(start + tick_of(op) * self._step_s - clock())
                if op["op"] == "join":
                    await self._join(scenario, op)
                    start = clock() - tick_of(op) * self._step_s
                elif reason := await self._apply(op):
                    self.result.skipped[reason] += 1
                    continue
                self.result.played += 1
            await self._wait(start + ticks_of(scenario) * self._step_s - clock())
        finally:
            await asyncio.gather(*self._leaving, *(each.close() for each in self._present.values()))
        return self.result

    async def _wait(self, seconds: float) -> None:
        """Raises what ends any of the guests meanwhile."""
        while True:
            for connection in self._present.values():
                if connection.guest.error:
                    raise connection.guest.error
            if seconds <= 0:
                return
            deadline = asyncio.get_running_loop().time() + seconds
            await asyncio.sleep(min(seconds, 0.1))
            seconds = deadline - asyncio.get_running_loop().time()

    async def _join(self, scenario: Scenario, op: Op) -> None:
        await asyncio.gather(*self._leaving)  # the room may need their places
        participant = next(each for each in scenario["participants"] if each["id"] == op["who"])
        name, answers = participant["name"], {"model": participant["model"]}
        guest = await self._joiner.make_guest(
            self._game, name, answers=answers, view=self._view.new_viewpoint()
        )
        if self._recorder:
            self._recorder.watch(guest)
        connection = self._present[op["who"]] = self._joiner.connection(guest, self._room)
        await connection.open()
        if not self._step_s:
            self._step_s = guest.config.prediction.time_step / 1000
            await self._check_names(scenario, guest)
        if op.get("team"):
            await self._pick_team(guest, op["team"])

    async def _pick_team(self, guest: Guest, team: str) -> None:
        await join_team(guest, team)
        if guest.map and team in guest.map.respawns:
            try:
                await guest.until(lambda: guest.playing, timeout=SPAWN_S)
            except TimeoutError:
                self.result.notes.append(f"{guest.name} has to wait for the next round")

    async def _check_names(self, scenario: Scenario, guest: Guest) -> None:
        maps = await self._joiner.server.maps(self._game.manifest)
        spectator_keys, player_keys = guest.config.actions
        names = Names([*player_keys, *spectator_keys], await offered_teams(guest), [*maps])
        for problem in find_problems(scenario | {"map": None}, names):
            if problem.level != "warning":
                raise UsageError(f"the host does not offer what the scenario needs: {problem}")
        wanted = scenario.get("map")
        if wanted and guest.map and (actual := map_name(guest.map, maps)) != wanted:
            self.result.notes.append(f"the room is on {actual!r}, not on the scenario's {wanted!r}")

    async def _apply(self, op: Op) -> str | None:
        """Gives the reason if nothing was sent."""
        if op["op"] == "checkpointRestore":
            return "only the runner can restore a checkpoint"
        guest = self._present[op["who"]].guest
        if op["op"] == "leave":
            self._leaving.append(asyncio.create_task(self._present.pop(op["who"]).close()))
        elif not guest.entered:
            return "the guest was loading a map"
        elif op["op"] == "chat":
            guest.say(op["text"])
        elif op["op"] == "vote":
            return await self._vote(guest, op["data"])
        else:
            return _input(guest, op)
        return None

    async def _vote(self, guest: Guest, data: str | list[str]) -> str | None:
        if isinstance(data, str):
            guest.ask_for(data)
            return None
        name, answer = data
        if name == TEAM_VOTE:
            await join_team(guest, answer)
            return None
        if name == MAP_VOTE:
            guest.ask_for("maps")
            try:
                await guest.wait_for(Listed, lambda listed: listed.name == "maps", timeout=SPAWN_S)
            except TimeoutError:
                return "the host did not list its maps"
        if answer not in guest.offered(name):
            return "the host was not offering that vote"
        guest.vote(name, answer)
        return None


def _input(guest: Guest, op: Op) -> str | None:
    if op["op"] == "aim":
        if not guest.config.takes_aim(guest.playing):
            return "the host was taking no aim from the guest"
        flags = 1 if op.get("flags") is None else int(op["flags"])
        guest.aim(op["x"], op["y"], pressed=bool(flags & 1), double=bool(flags & 2))
    elif op["name"] not in guest.actions:
        return "the guest had no actor" if not guest.playing else "the key is a spectator's"
    elif op["action"] == "down":
        guest.press(op["name"])
    else:
        guest.release(op["name"])
    return None
