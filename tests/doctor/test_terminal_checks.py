"""Doctor's checks of the terminal that it runs in."""

import json
import sys

import pytest

from tests.shared_helpers import vimp_tui

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


async def examine(tmp_path, column, **settings):
    """In a terminal that puts its cursor at `column` after each glyph."""
    from tests.pty_terminal import Terminal

    file = tmp_path / "report.json"
    kitty = "\x1b[?31u" if settings.pop("kitty", False) else ""
    async with Terminal("doctor", "--strict", "--json", file, **settings) as terminal:

        def answer(data):
            if terminal.output.endswith(b"\x1b[c"):
                positions = f"\x1b[1;{column}R" * terminal.output.count(b"\x1b[6n")
                terminal.send(f"{positions}{kitty}\x1b[?62c")

        terminal.on_output = answer
        code = await terminal.finished()
        assert terminal.restored
    return code, {each["id"]: each for each in json.loads(file.read_bytes())["terminal"]}


@posix
async def test_a_terminal_that_has_everything(tmp_path):
    code, found = await examine(tmp_path, 2, kitty=True)
    assert (code, [each["status"] for each in found.values()]) == (0, ["pass"] * 5)
    assert found["size"]["reason"] == "100x30"


@posix
async def test_a_terminal_that_lacks_everything(tmp_path):
    code, found = await examine(tmp_path, 3, size=(60, 20), env={"TERM": "xterm"})
    assert (code, [each["status"] for each in found.values()]) == (1, ["pass"] + ["fail"] * 4)
    assert "--renderer ascii" in found["glyph_widths"]["reason"]


async def test_with_no_terminal_nothing_is_asked():
    done = await vimp_tui("doctor", "--json", "-")
    assert done.code == 0
    assert [each["status"] for each in json.loads(done.out)["terminal"]] == ["fail"] + ["skip"] * 4
    assert "not an interactive terminal" in done.err
    assert "\x1b" not in done.err
