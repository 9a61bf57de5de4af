"""The command's frame, the manual's own example, and the package as a user installs it."""

import asyncio
import re
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.shared_helpers import COMMAND, ROOT, vimp_tui
from vimp_tui.cli import COMMANDS


async def test_help_and_version():
    code, out, _ = await vimp_tui("--help")
    assert code == 0
    assert re.findall(r"^  (\w+) ", out.partition("Commands:")[2], re.M) == list(COMMANDS)
    assert (await vimp_tui("--version")).out == f"vimp-tui, version {version('vimp-tui')}\n"


def test_help_imports_nothing_heavy():
    command = sys.executable, "-X", "importtime", "-m", "vimp_tui", "--help"
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "asyncclick" in imported and not imported & {"aiortc", "numpy", "wasmtime"}


@pytest.mark.parametrize(
    "arguments", [["swram"], ["rooms"], ["rooms", "a:1", "--ca", "missing.pem"]]
)
async def test_bad_usage_is_one_line_and_exit_2(arguments):
    code, out, err = await vimp_tui(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [[], ["--version"]], ids=["buffered", "flushed"])
def test_output_to_a_full_disk_is_one_line_and_exit_2(arguments):
    with Path("/dev/full").open("w") as full:
        command = *COMMAND, *arguments
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "vimp-tui: cannot write the output: No space left on device\n"


async def test_shell_completion():
    words = {"_VIMP_TUI_COMPLETE": "bash_complete", "COMP_WORDS": "vimp-tui swarm --thre"}
    code, out, _ = await vimp_tui(env=words | {"COMP_CWORD": "2"})
    assert (code, out) == (0, "plain,--threshold\n")


async def test_the_manuals_example_of_connect(room):
    example = re.search(
        r"```python\n(.*?)```", (ROOT / "docs/reference/python-api.md").read_text(), re.S
    )[1]
    command = sys.executable, "-c", example, room.url
    done = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
    assert (done.stderr, done.stdout.splitlines()[-1]) == ("", "1 actors; my health is 100.0")


async def test_the_wheel_runs_its_own_bots_in_another_folder(tmp_path):
    build = sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        names = set(wheel.namelist())
    shipped = "shipped/keysets/vi.toml", "world/profiles/tanks.toml", "py.typed"
    assert {f"vimp_tui/{name}" for name in shipped} <= names
    (tmp_path / "site/vimp_tui/shipped/bots/sentry.json").rename(
        tmp_path / "site/vimp_tui/shipped/bots/wheeled.json"
    )
    swarm = "swarm", "-n", 1, "--bot", "wheeled", "--for", "1s", "--no-default-thresholds"
    code, _, err = await vimp_tui(*swarm, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "site")})
    assert code == 0, err
