"""A stand-in for `vimp-sim`, for machines without the engine. It is not the real runner.

It follows the runner's documented flags, output and exit codes, has three of the faults of engine
0.14, and moves tanks as the practice room does. Given `--core`, it writes what trace_core.js would.
tests/real/test_scenarios.py holds the same checks against the real one.
"""

import base64
import contextlib
import io
import json
import math
import os
import pickle
import subprocess
import sys
import time
from array import array
from pathlib import Path

from vimp_tui.practice.game import motion
from vimp_tui.practice.game.maps import load_maps
from vimp_tui.practice.game.served_files import SCHEMA, SETTINGS
from vimp_tui.practice.host.frame_encoder import write_body, write_header

PREDICTION = SETTINGS["prediction"]
TEAMS = {"team1": 1, "team2": 2, "spectators": 3}
KEYS = [*PREDICTION["playerKeys"], "nextPlayer", "prevPlayer"]
INVARIANTS = {1: "finiteValues", 6: "panelContract", 8: "keyBindings", 12: "determinism"}


class GameCore:
    """The practice game's motion behind the methods of a host core."""

    def __init__(self, module=None, settings=None):
        self.tanks = {}

    def call(self, method, *arguments):
        getattr(self, method)(*arguments)

    def load_map(self, text):
        self.terrain = motion.CollisionGrid(json.loads(text))

    def spawn_actor(self, id, model, x, y, degrees):
        state = array("f", (x, y, motion.wrap(math.radians(degrees)), 0, 0, 0, 0, 0))
        self.tanks[id] = [state, motion.TankControls(), PREDICTION["models"][model]]

    def remove_actor(self, id):
        self.tanks.pop(id, None)

    def apply_input(self, id, seq, action, name):
        if id in self.tanks and name != "fire":
            controls = self.tanks[id][1]
            (controls.held.add if action == "down" else controls.held.discard)(name)
            if action == "down" and name in ("left", "right"):
                controls.aim = None

    def apply_aim(self, id, seq, x, y, flags):
        if id in self.tanks:
            self.tanks[id][1].aim = (motion.f32(x), motion.f32(y)) if flags & 1 else None

    def step(self, seconds):
        for tank in self.tanks.values():
            tank[0] = motion.step(*tank, self.terrain)

    def pack_body(self):
        rows = {id: [*tank[0][:3], 0, 0, 0, 0, 1, 100] for id, tank in self.tanks.items()}
        return write_body({"m1": rows}, SCHEMA)

    def frame_for(self, id, seq=0, now=0):
        state = self.tanks[id][0] if id in self.tanks else None
        player = state and (id, 0, state)
        return write_header(seq, now, state[:2] if state else (0, 0), player=player)

    def save(self):
        return pickle.dumps(self.tanks)

    def restore(self, memory):
        self.tanks = pickle.loads(memory)

    def close(self):
        pass


class Run:
    """One run of a scenario. Each op is the method of its name."""

    def __init__(self, scenario):
        self.scenario = scenario
        self.core = GameCore()
        self.lines = [
            ["game", "names", [{"keys": KEYS, "teams": [*TEAMS], "models": ["m1", "m2"]}]]
        ]
        self.map = load_maps(True)[scenario.get("map") or "yard"]
        self.present, self.log, self.teams, self.fresh = {}, [], {}, set()
        self.violations = {name: [] for name in INVARIANTS.values()}
        self.lines.append(["host0", "new", ["{}"]])
        self.host("load_map", json.dumps(self.map))

    def host(self, method, *arguments):
        self.lines.append(["host0", method, arguments])
        return getattr(self.core, method)(*arguments)

    def play(self):
        scenario = self.scenario
        rate = scenario.get("config", {}).get("timers", {}).get("networkSendRate", 4)
        for tick in range(scenario.get("ticks", 600) + 1):
            for op in scenario.get("timeline", []):
                if op.get("tick", 0) == tick:
                    getattr(self, op["op"])(op)
            if tick:
                self.step(tick, rate)
        if not self.present:
            self.violations["panelContract"].append("panel field 'health' never reached a client")

    def step(self, tick, rate):
        if self.fresh - self.present.keys():
            crash("pendingChanges", "Panel.setActiveWeapon")
        self.fresh.clear()
        self.host("step", motion.STEP)
        if tick % rate == 0:
            body, now = self.host("pack_body"), tick * PREDICTION["timeStep"]
            for id in self.present.values():
                frame = base64.b64encode(self.core.frame_for(id, tick // rate, now) + body).decode()
                self.lines.append([f"client{id}", "push_frame", [{"bytes": frame}, now]])

    def join(self, op):
        id = self.present[op["who"]] = len(self.log)
        self.log.append({"who": op["who"], "gameId": str(id)})
        engine = {"timeStepMs": PREDICTION["timeStep"], "interpolation": SETTINGS["interpolation"]}
        engine["snapshot"] = {"keys": SETTINGS["snapshot"]}
        settings = {"engine": engine, "game": PREDICTION | PREDICTION["coreParams"]}
        self.lines.append([f"client{id}", "new", [json.dumps(settings)]])
        self.lines.append([f"client{id}", "set_map", [json.dumps(self.map)]])
        if op.get("team"):
            self.vote({"who": op["who"], "data": ["teamChange", op["team"]]})

    def vote(self, op):
        if op["data"][0] != "teamChange":
            return
        who, team = op["who"], op["data"][1]
        if team not in self.map["respawns"]:
            crash("length", "RoundManager.changeTeam")
        x, y, degrees = self.map["respawns"][team][[*self.teams.values()].count(team) % 4]
        self.teams[who] = team
        model = next(each["model"] for each in self.scenario["participants"] if each["id"] == who)
        scale = self.map["scale"]
        self.host("spawn_actor", self.present[who], model, x * scale, y * scale, degrees)
        self.fresh.add(who)

    def leave(self, op):
        self.teams.pop(op["who"], None)
        self.host("remove_actor", self.present.pop(op["who"], None))

    def key(self, op):
        if op["name"] not in KEYS:
            self.violations["keyBindings"].append(f"scenario sends key '{op['name']}'")
        self.host("apply_input", self.present[op["who"]], 0, op["action"], op["name"])

    def aim(self, op):
        if math.isnan(float(op["x"])):
            self.violations["finiteValues"].append("field #0 is NaN")
        else:
            self.host("apply_aim", self.present[op["who"]], 0, op["x"], op["y"], op.get("flags", 1))

    def chat(self, op):
        pass


def crash(field, function):
    sys.exit(
        f"TypeError: Cannot read properties of undefined (reading '{field}')\n"
        f"    at {function} (file:///engine/src/host.js:101:10)\n"
        "    at execute (file:///engine/src/devtools/ScenarioRunner.js:224:26)"
    )


def parse(arguments):
    flags = {}
    for flag in (arguments := iter(arguments)):
        if flag not in ("--scenario", "--game", "--core", "--out", "--determinism"):
            sys.exit(f"unknown option '{flag}'\n\nUsage: vimp-sim [options]")
        flags[flag] = flag == "--determinism" or next(arguments)
    if not Path(flags["--game"], "dist", "manifest.json").exists():
        sys.exit("Error: ENOENT: no such file\n    at async loadGamePackage (file:///load.js:1:1)")
    return flags


def main(arguments):
    time.sleep(float(os.environ.get("STAND_IN_SLEEP", 0)))
    flags = parse(arguments)
    run = Run(json.loads(Path(flags["--scenario"]).read_bytes()))
    try:
        run.play()
    finally:
        if "--core" in flags:
            first_line = Path(flags["--core"]).read_text().partition("\n")[0]
            trace = json.loads(first_line.removeprefix("const settings = ").rstrip(";"))["trace"]
            Path(trace).write_text("".join(json.dumps(line) + "\n" for line in run.lines))
    invariants = []
    for id, name in INVARIANTS.items():
        skipped = name == "determinism" and "--determinism" not in flags
        status = "skip" if skipped else "fail" if run.violations[name] else "pass"
        invariants.append(
            {"id": id, "name": name, "status": status, "violations": run.violations[name]}
        )
    folder = Path(flags["--out"], "run-0")
    folder.mkdir()
    report = {"invariants": invariants, "participantLog": run.log}
    (folder / "report.json").write_text(json.dumps(report))
    print(f"# Simulation report\n\nReport written to {folder}")
    if failed := [each["name"] for each in invariants if each["status"] == "fail"]:
        sys.exit(f"\n{len(failed)} broken contract(s): {', '.join(failed)}")


def run_in_this_process(command, **options):
    """Stands in for `subprocess.run`, and saves the start of an interpreter."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            main(command[1:])
    except SystemExit as exit:
        return subprocess.CompletedProcess(command, 1, stderr=exit.code)
    return subprocess.CompletedProcess(command, 0, stderr="")


if __name__ == "__main__":
    main(sys.argv[1:])
