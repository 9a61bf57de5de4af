"""Cores run with no cache to write to, and with little address space."""

import subprocess
import sys

import pytest

from tests.shared_helpers import vimp_tui

GROWING = """(module (memory (export "memory") PAGES)
  (func (export "grow")
    (drop (memory.grow (i32.const 500)))
    (i32.store8 (i32.const 0) (i32.const 66))))"""

UNDER_A_LIMIT = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
from vimp_tui.util.address_space_limit import save_address_space
save_address_space()
import wasmtime
from vimp_tui.core.instance import Instance
from vimp_tui.core.compile_module import CoreModule
from vimp_tui.errors import UsageError

def instances(pages):
    module = CoreModule(bytes(wasmtime.wat2wasm(sys.argv[1].replace("PAGES", pages))))
    return [Instance(module) for _ in range(30)]

first, *others = instances("1")
first.write(0, b"AA")
first.bind("grow")()
print(first.read(0, 2))
try:
    instances("1000")
except UsageError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit that is enforced")
def test_under_ulimit_v_cores_run_while_they_fit_and_then_the_limit_is_named():
    command = sys.executable, "-c", UNDER_A_LIMIT, GROWING
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    after_growing, refusal = done.stdout.splitlines()
    assert after_growing == "b'BA'"
    assert "`ulimit -v` limits this process to 1024 MiB" in refusal


async def test_a_home_that_cannot_be_written(room):
    folders = "HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"
    code, out, err = await vimp_tui("profile", room.url, env=dict.fromkeys(folders, "/dev/null/x"))
    assert code == 0 and "version = 1" in out, err
