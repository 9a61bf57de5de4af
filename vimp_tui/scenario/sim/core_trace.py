"""Records the calls that `vimp-sim` makes to a game's cores.

The runner's own dumps hold rounded or predicted positions, and no true one for a game without
bodies. So trace_core.js stands in for the game's core, by `--core`, and notes each call on its way.
"""

import base64
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.local.built_game import BuiltGame
from vimp_tui.protocol.events import Frame
from vimp_tui.protocol.frames import read_header
from vimp_tui.scenario.format import Scenario, played, tick_of, ticks_of, with_timers
from vimp_tui.scenario.sim.vimp_sim import SimResult, VimpSim
from vimp_tui.scenario.validate import Names

HOST = "host0"


class CoreCall(NamedTuple):
    """One call of a core's method."""

    method: str
    arguments: list[Any]


class Trace:
    """A run of `vimp-sim`, with the calls to its cores.

    `calls` has each core's calls in order: `host0`, and `client0`, `client1`… by join.
    """

    def __init__(self, scenario: Scenario, result: SimResult, lines: bytes) -> None:
        self.result = result
        self.ticks = ticks_of(scenario)
        ops = [op for _, op in played(scenario)]
        self.joins = [op["who"] for op in ops if op["op"] == "join"]
        self.leaves = {op.get("who"): int(tick_of(op)) for op in ops if op["op"] == "leave"}
        self.calls: dict[str, list[CoreCall]] = defaultdict(list)
        for core, method, values in _LINE.decode_lines(lines):
            self.calls[core].append(CoreCall(method, [_unpack(value) for value in values]))

    def clients(self) -> Iterator[tuple[str, list[CoreCall]]]:
        """For each `join`: the participant, and the calls to its core."""
        return ((who, self.calls[f"client{index}"]) for index, who in enumerate(self.joins))

    def frames(self) -> dict[str, dict[int, Frame]]:
        """What each participant received, by `seq`."""
        frames: dict[str, dict[int, Frame]] = defaultdict(dict)
        for who, calls in self.clients():
            pushed = (read_header(*call.arguments) for call in calls if call.method == "push_frame")
            frames[who].update((frame.seq, frame) for frame in pushed)
        return frames


_LINE = msgspec.json.Decoder(tuple[str, str, list[Any]])


def _unpack(value: Any) -> Any:
    return (
        base64.b64decode(value["bytes"]) if isinstance(value, dict) and "bytes" in value else value
    )


def run_traced(runner: VimpSim, scenario: Scenario, bodies: bool = False) -> Trace:
    """Without `bodies`, frames end after their header, and the invariants mean nothing."""
    built_game = BuiltGame(runner.game)
    with tempfile.TemporaryDirectory(prefix="vimp-tui-") as folder:
        tracer, trace = Path(folder, "trace_core.js"), Path(folder, "trace.jsonl")
        core = msgspec.json.encode(built_game.entry("wasmNode").as_uri()).decode()
        settings = {
            "trace": str(trace),
            "host": built_game.entry("host").as_uri(),
            "bodies": bodies,
        }
        tracer.write_text(
            f"const settings = {msgspec.json.encode(settings).decode()};\n"
            f"import * as real from {core};\nexport * from {core};\n"
            + Path(__file__).with_name("trace_core.js").read_text(encoding="utf-8"),
            encoding="utf-8",
        )
        Path(folder, "package.json").write_text('{"type": "module"}')
        result = runner.run(scenario | {"dumpTicks": []}, "--core", str(tracer))
        if not trace.exists():
            reason = result.crash or "it did not load the file that --core names"
            raise UsageError(f"cannot follow the run of {runner.program}: {reason}")
        return Trace(scenario, result, trace.read_bytes())


def trace_every_tick(runner: VimpSim, scenario: Scenario) -> Trace:
    """A run with a frame after each step, so that a frame's `seq` is its tick."""
    return run_traced(runner, with_timers(scenario, networkSendRate=1))


def game_names(runner: VimpSim) -> Names:
    """The keys, teams and models are in the game's code, so an empty run has to load it."""
    nobody = {"version": 1, "participants": [{"id": "p1"}], "ticks": 0}
    (call,) = run_traced(runner, nobody).calls["game"]
    return Names(maps=BuiltGame(runner.game).maps, **call.arguments[0])
