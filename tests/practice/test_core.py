"""The committed wasm against the host's Python, with no network between them."""

import json
import random
import re
from array import array

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.protocol.frame_as_json import decode_frame
from vimp_tui.core import ClientCore, CoreModule
from vimp_tui.practice.game import motion
from vimp_tui.practice.game.bodies import Tank
from vimp_tui.practice.game.served_files import CORE_PATH, SCHEMA, SETTINGS, PracticePackage
from vimp_tui.practice.host.frame_encoder import write_body, write_header
from vimp_tui.practice.options import Options
from vimp_tui.protocol.config import read_config
from vimp_tui.protocol.maps import read_map

PACKAGE = PracticePackage(Options())
STEP_MS = SETTINGS["prediction"]["timeStep"]


@pytest.fixture(scope="module")
def module():
    return CoreModule(CORE_PATH.read_bytes())


@pytest.fixture(scope="module")
def decoder(module):
    return new_core(module, "yard")


def new_core(module, map_name):
    core = ClientCore(
        module, read_config(json.dumps(PACKAGE.config).encode()), {"defaultThreshold": -1}
    )
    core.set_map(read_map(msgspec.json.encode(PACKAGE.maps[map_name])))
    core.call("set_active", 1)
    return core


def frame_of(tank, seq, at):
    header = write_header(seq, at, tank.position, player=(tank.id, 0, tank.state))
    return header + write_body({"m1": {tank.id: tank.row()}}, SCHEMA)


def random_input(rng, tank, core, at):
    if rng.random() < 0.2:
        aim = rng.uniform(0, 640), rng.uniform(0, 300), rng.randrange(2)
        tank.aim(*aim)
        core.call("apply_aim", *aim, at)
        return
    name = rng.choice(["forward", "forward", "back", "left", "right"])
    down = rng.random() < (0.8 if name == "forward" else 0.3)
    (tank.press if down else tank.controls.held.discard)(name)
    core.call("apply_input", "down" if down else "up", name, at)


@pytest.mark.parametrize(
    ("map_name", "model", "x"),
    [("yard", "m1", 72), ("maze", "m2", 72), ("bridge", "m1", 165), ("works", "m1", 72)],
)
def test_the_core_predicts_the_host_bit_for_bit(module, map_name, model, x):
    rng, core = random.Random(1), new_core(module, map_name)
    core.call("set_model", model)
    terrain = motion.CollisionGrid(PACKAGE.maps[map_name])
    tank = Tank(3, 1, SETTINGS["prediction"]["models"][model])
    tank.place(x, 152, 0)
    core.push_frame(frame_of(tank, 1, 0), 0)
    tank.press("forward")
    core.call("apply_input", "down", "forward", 0.0)
    states, grounds = set(), set()
    for step in range(1, 6001):
        if step > 120 and rng.random() < 0.05:
            random_input(rng, tank, core, (step - 0.5) * STEP_MS)
        tank.state = motion.step(tank.state, tank.controls, tank.model, terrain)
        states.add(tuple(tank.state))
        grounds.add(terrain.ground(tank.level, *tank.position))
        hot = core.sample((step + 0.25) * STEP_MS)
        assert tuple(hot[-9:-6]) == tuple(tank.state[:3]), step
        assert (hot[-4], hot[-3]) == (tank.state[5], tank.state[4]), step
    assert len(states) > 3000
    assert len(grounds) >= (6 if map_name == "works" else 1)
    assert {state[5] for state in states} == ({0, 0.5, 1} if map_name == "bridge" else {0})


def test_divergence_shows_an_input_on_the_wrong_step(module):
    terrain = motion.CollisionGrid(PACKAGE.maps["yard"])
    tank = Tank(3, 1, SETTINGS["prediction"]["models"]["m1"])
    tank.place(72, 168, 0)
    before = frame_of(tank, 1, 0)
    for step in range(1, 5):
        if step == 3:
            tank.press("right")
        tank.state = motion.step(tank.state, tank.controls, tank.model, terrain)

    def error_if_on(step):
        core = new_core(module, "yard")
        core.push_frame(before, 0)
        core.call("apply_input", "down", "right", (step - 0.5) * STEP_MS)
        core.sample(4.25 * STEP_MS)
        core.push_frame(frame_of(tank, 2, 4 * STEP_MS), 4 * STEP_MS)
        (record,) = core.ask("take_divergence")["records"]
        return max(map(abs, record["delta"]))

    assert [error_if_on(step) for step in (2, 3, 4)] == pytest.approx([0.02, 0, 0.02], abs=1e-4)


VALUES = {
    "f32": st.floats(-(2**20), 2**20, width=32),
    "u8": st.integers(0, 255),
    "u16": st.integers(0, 65535),
}


def rows_of(block):
    row = st.tuples(*(VALUES[field.ty] for field in block.fields))
    if block.kind == "list16":
        return st.lists(row, max_size=3)
    ids = st.integers(0, 2**32 - 1 if block.kind == "indexed32" else 255)
    if block.kind == "indexedNoNull8":
        resting = row.map(lambda values: (*values[: block.optional_from], 0, 0, 0))
        return st.dictionaries(ids, row | resting, max_size=3)
    return st.dictionaries(ids, row | st.none(), max_size=3)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    blocks=st.fixed_dictionaries({}, optional={key: rows_of(b) for key, b in SCHEMA.items()}),
    reset=st.booleans(),
    shake=st.sampled_from(["", "20:200"]),
    playing=st.booleans(),
)
def test_the_core_and_the_reader_agree_on_written_frames(decoder, blocks, reset, shake, playing):
    player = (7, 9, array("f", range(8))) if playing else None
    data = write_header(5, 1.7e12, (1.5, -2), reset, shake, player) + write_body(blocks, SCHEMA)
    decoded = decoder.ask("decode_frame", data)
    assert decoded == decode_frame(data, SCHEMA)
    assert {key: len(rows) for key, rows in decoded["snapshot"].items()} == {
        key: len(rows) for key, rows in blocks.items()
    }


def test_the_core_has_the_current_abi(decoder):
    assert decoder.ask("abi_describe") == {"abi": 1, "core": "0.24.0", "ops": ["debug.json"]}


def test_the_core_holds_no_path_of_its_builder():
    assert not re.search(rb"/(home|root|tmp|Users|work)/|\.cargo", CORE_PATH.read_bytes())
