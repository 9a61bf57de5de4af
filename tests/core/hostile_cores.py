"""Small wasm modules that stand in for a game core, and misbehave."""

import wasmtime


def tiny_core(sample="i32.const 3", hot_ptr="i32.const 0", imports=""):
    """A core that accepts its configuration, with `sample` as the body of that method."""
    return wasmtime.wat2wasm(f"""(module {imports}
        (memory (export "memory") 4)
        (func (export "__wbindgen_malloc") (param i32 i32) (result i32) i32.const 1024)
        (func (export "clientcore_new") (param i32 i32) (result i32 i32 i32)
            i32.const 8 i32.const 0 i32.const 0)
        (func (export "clientcore_set_map") (param i32 i32 i32) (result i32 i32)
            i32.const 0 i32.const 0)
        (func (export "clientcore_push_frame") (param i32 i32 i32 f64) (result i32) i32.const 1)
        (func (export "clientcore_hot_ptr") (param i32) (result i32) {hot_ptr})
        (func $sample (export "clientcore_sample") (param i32 f64) (result i32) {sample}))""")


HOSTILE = {
    "trapped": {"sample": "unreachable"},
    "ran for over": {"sample": "(loop $again br $again) i32.const 0"},
    "64 MiB": {
        "sample": "(loop $more (br_if $more (i32.ne (memory.grow (i32.const 64)) (i32.const -1))))"
        " unreachable"
    },
    "call stack": {"sample": "local.get 0 local.get 1 call $sample"},
    "outside its memory": {"hot_ptr": "i32.const -8"},
    "answer over": {"sample": "i32.const -1"},
    "only a browser has": {
        "imports": '(import "m" "fetch" (func $f))',
        "sample": "call $f i32.const 0",
    },
}
