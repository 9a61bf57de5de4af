"""Real wasm: the practice game's core, and small hostile ones."""

import functools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import wasmtime
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.hostile_cores import HOSTILE, tiny_core
from tests.protocol.frame_as_json import decode_frame
from vimp_tui.core import ClientCore, CoreModule, client_core, compile_module, instance
from vimp_tui.errors import CoreError
from vimp_tui.practice.game.served_files import CORE_PATH, SCHEMA, SETTINGS
from vimp_tui.practice.host.frame_encoder import write_body, write_header
from vimp_tui.protocol.config import read_config
from vimp_tui.protocol.maps import read_map

CONFIG = read_config(json.dumps(SETTINGS).encode())


@pytest.fixture(scope="module")
def core():
    made = ClientCore(CoreModule(CORE_PATH.read_bytes()), CONFIG)
    yield made
    made.close()


@pytest.mark.parametrize("problem", HOSTILE)
def test_a_hostile_core_fails_with_its_reason_and_is_never_called_again(problem, monkeypatch):
    monkeypatch.setattr(instance, "DEADLINE_S", 0.5 if problem == "ran for over" else 30)
    hostile = ClientCore(CoreModule(bytes(tiny_core(**HOSTILE[problem]))), CONFIG)
    with pytest.raises(CoreError, match=problem):
        hostile.sample(0)
    hostile.close()
    with pytest.raises(CoreError):
        hostile.sample(0)


@pytest.mark.parametrize(
    "use", [lambda core: core.sample(0), lambda core: core._read(0, 4)], ids=["call", "read"]
)
def test_a_finalizer_cannot_use_a_core_that_the_same_collection_has_freed(use):
    core = ClientCore(CoreModule(bytes(tiny_core())), CONFIG)
    core.sample(0)
    core._instance._store.__del__()  # the collector calls finalizers in any order
    with pytest.raises(CoreError, match="closed"):
        use(core)


def test_an_interrupted_close_does_not_free_the_core_twice(monkeypatch):
    core, freed = ClientCore(CoreModule(bytes(tiny_core())), CONFIG), []
    store = core._instance._store
    free = store._delete

    def interrupted(pointer):
        freed.append(pointer)
        if len(freed) == 1:
            free(pointer)
            raise KeyboardInterrupt

    monkeypatch.setattr(store, "_delete", interrupted)
    with pytest.raises(KeyboardInterrupt):
        core.close()
    store.__del__()
    assert len(freed) == 1


def test_a_core_that_was_interrupted_in_an_import_is_never_called_again(monkeypatch):
    def interrupted(caller):
        raise KeyboardInterrupt

    monkeypatch.setattr(compile_module, "_import", lambda *_: interrupted)
    core = ClientCore(CoreModule(bytes(tiny_core(**HOSTILE["only a browser has"]))), CONFIG)
    with pytest.raises(KeyboardInterrupt):
        core.sample(0)
    with pytest.raises(CoreError):
        core.set_map(SimpleNamespace(raw={}))


def test_a_finalizer_can_close_a_core_while_another_is_being_made():
    core = ClientCore(CoreModule(bytes(tiny_core())), CONFIG)
    closing = threading.Thread(target=core.close)
    with compile_module.epoch._lock:
        closing.start()
        closing.join(30)
        assert not closing.is_alive()


def test_the_deadline_thread_ends_with_the_last_core():
    epoch, store = compile_module.Epoch(), wasmtime.Store(compile_module.engine())
    before = set(threading.enumerate())
    epoch.watch(store)
    (thread,) = set(threading.enumerate()) - before
    while not epoch.tick:
        time.sleep(0.01)
    epoch.forget(store)
    thread.join(30)
    assert not thread.is_alive()


def test_a_stripped_build_has_other_names_and_gives_results_through_memory():
    wasm = wasmtime.wat2wasm("""(module (memory (export "memory") 4) (data (i32.const 16) "[7]")
        (func (export "__wbindgen_add_to_stack_pointer") (param i32) (result i32) i32.const 32)
        (func (export "__wbindgen_export") (param i32 i32) (result i32) i32.const 1024)
        (func (export "__wbindgen_export3") (param i32 i32 i32))
        (func (export "clientcore_new") (param i32 i32 i32) (i32.store (local.get 0) (i32.const 8)))
        (func (export "clientcore_debug_json") (param i32 i32)
            (i32.store (local.get 0) (i32.mul (local.get 1) (i32.const 2)))
            (i32.store offset=4 (local.get 0) (i32.const 3))))""")
    stripped = ClientCore(CoreModule(bytes(wasm)), CONFIG)
    assert stripped.ask("debug_json") == [7]
    stripped.close()


def test_threads_that_compile_together_share_one_engine(monkeypatch):
    real, made = compile_module.engine(), []
    slowly = functools.cache(lambda: made.append(time.sleep(0.05)) or real)
    monkeypatch.setattr(compile_module, "_make_engine", slowly)
    with ThreadPoolExecutor() as pool:
        engines = set(pool.map(lambda _: compile_module.engine(), range(2)))
    assert (engines, len(made)) == ({real}, 1)


def test_what_is_no_core_is_refused():
    with pytest.raises(CoreError, match="not a WebAssembly file"):
        CoreModule(b"<html>")
    with pytest.raises(CoreError, match="not a VIMP core"):
        ClientCore(
            CoreModule(bytes(wasmtime.wat2wasm('(module (memory (export "memory") 1))'))), CONFIG
        )


def test_a_refused_configuration_gives_the_cores_own_words():
    config = read_config(json.dumps({**SETTINGS, "interpolation": {}}).encode())
    with pytest.raises(CoreError, match=r"refused the game's configuration: .*delay"):
        ClientCore(CoreModule(CORE_PATH.read_bytes()), config)


def test_the_current_abi_describes_and_dispatches(core):
    assert "debug.json" in core.ask("abi_describe")["ops"]
    assert json.loads(core.call("dispatch", "debug.json", b"")) == core.ask("debug_json")
    assert core.ask("no_such_method") is None
    assert core.hook("debug_json", 1, 2) is None
    assert core.hook("debug_json")


def test_core_params_are_spread_flat_and_layered_fields_reach_the_core(monkeypatch, core):
    prediction = {**SETTINGS["prediction"], "coreParams": {"levels": 2, "seed": 5, "models": 0}}
    config = read_config(json.dumps({**SETTINGS, "prediction": prediction}).encode())
    game = client_core._settings(config, None)["game"]
    assert (game["levels"], game["models"], "seed" in game) == (2, prediction["models"], False)

    layered = {
        "map": [[0]],
        "step": 8,
        "scale": 1,
        "levels": {},
        "ramps": [],
        "levelHeight": 4,
        "game": {},
    }
    written, lower = [], core._lower
    monkeypatch.setattr(core, "_lower", lambda values: written.extend(values) or lower(values))
    core.set_map(read_map(json.dumps({**layered, "respawns": {}}).encode()))
    assert json.loads(written[0]) == layered


FLOAT = st.floats(-1e6, 1e6, width=32) | st.integers(-2000, 2000).map(lambda n: n / 8)
VALUES = {"f32": FLOAT, **{f"u{bits}": st.integers(0, 2**bits - 1) for bits in (8, 16, 32)}}


def rows(block):
    row = st.tuples(*(VALUES[field.ty] for field in block.fields))
    if block.kind == "list16":
        return st.lists(row, max_size=3)
    entry = row if block.kind == "indexedNoNull8" else st.none() | row
    ids = VALUES["u32" if block.kind == "indexed32" else "u8"]
    return st.dictionaries(ids, entry, max_size=3)


HEADER = st.builds(
    write_header,
    VALUES["u32"],
    st.integers(0, 2**44).map(float),
    st.tuples(FLOAT, FLOAT),
    st.booleans(),
    st.sampled_from(["", "20:200"]),
    st.none() | st.tuples(VALUES["u8"], VALUES["u32"], st.tuples(*[FLOAT] * 8)),
)
BODY = st.fixed_dictionaries({}, optional={key: rows(block) for key, block in SCHEMA.items()})


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(header=HEADER, body=BODY, cut=st.sampled_from([0, 0, 0, 1, 5, 30]), tail=st.booleans())
def test_the_frame_reader_and_the_core_agree(core, header, body, cut, tail):
    data = header + write_body(body, SCHEMA)
    data = data[: len(data) - cut] if cut else data + b"\xee\1\2" * tail
    assert decode_frame(data, SCHEMA) == core.ask("decode_frame", data)
