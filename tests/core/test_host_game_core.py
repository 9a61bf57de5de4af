"""The host's half of a core, on a small module that counts its steps."""

import pytest
import wasmtime

from vimp_tui.core import CoreModule
from vimp_tui.core.host_game_core import GameCore
from vimp_tui.errors import CoreError

COUNTER = """(module (memory (export "memory") 1) {}
    (func (export "gamecore_add") (param i32 i32)
        (i32.store8 (local.get 0) (i32.add (i32.load8_u (local.get 0)) (local.get 1))))
    (func (export "gamecore_pack_frame") (param i32 f64 i32 i32 f32 f32 i32 i32 i32 i32)
        (result i32) i32.const 1)
    (func (export "gamecore_frame_ptr") (param i32) (result i32) local.get 0))"""
USUAL = """(func (export "__wbindgen_malloc") (param i32 i32) (result i32) i32.const 1024)
    (func (export "gamecore_new") (param i32 i32) (result i32 i32 i32)
        i32.const 8 i32.const 0 i32.const 0)"""
STRIPPED = """(func (export "__wbindgen_export") (param i32 i32) (result i32) i32.const 1024)
    (func (export "__wbindgen_add_to_stack_pointer") (param i32) (result i32) i32.const 32)
    (func (export "gamecore_new") (param i32 i32 i32) (i32.store (local.get 0) (i32.const 8)))"""


@pytest.mark.parametrize("build", [USUAL, STRIPPED], ids=["usual", "stripped"])
def test_a_saved_memory_takes_the_core_back(build):
    core = GameCore(CoreModule(bytes(wasmtime.wat2wasm(COUNTER.format(build)))), "{}")
    core.call("add", "3")
    saved = core.save()
    core.call("add", 4)
    assert core.frame_for(0) == bytes([7])
    core.restore(saved)
    assert core.frame_for(0) == bytes([3])
    with pytest.raises(CoreError, match="has no gamecore_step"):
        core.call("step")
    core.close()
