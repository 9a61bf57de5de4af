"""Running a game's own `vimp-contract`, here a stand-in with the same output."""

import json
import shutil

import pytest

from vimp_tui.doctor.contract import engine_tool
from vimp_tui.doctor.contract.engine_tool import ToolFailed, run_contract
from vimp_tui.local.built_game import BuiltGame

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")

RULE = {"name": "some", "title": "it holds", "level": "error", "violations": []}
REPORT = {
    "results": [
        RULE | {"id": "A1", "status": "pass"},
        RULE | {"id": "C6", "status": "fail", "level": "warn", "violations": ["six\x1b columns"]},
        RULE | {"id": "C8", "status": "skip", "note": "no bakers"},
    ],
    "notes": ["client plugin not loaded"],
}


def game_with_tool(folder, script):
    tool = folder / "node_modules/vimp-engine" / engine_tool.TOOL
    tool.parent.mkdir(parents=True)
    if script:
        tool.write_text(script)
    (folder / "dist").mkdir()
    (folder / "dist/manifest.json").write_text("{}")
    return BuiltGame(folder)


async def test_the_report_is_read_from_among_what_the_game_prints(tmp_path):
    script = f"""
        console.log(navigator.userAgent.length, JSON.stringify({{ mine: 1 }}, null, 2));
        console.log(JSON.stringify({json.dumps(REPORT)}, null, 2));
        console.log("bye");
        process.exitCode = 1;
    """
    rules, notes = await run_contract(game_with_tool(tmp_path, script))
    assert [(each.id, each.label, each.reason, each.violations) for each in rules] == [
        ("A1", "pass", "it holds", []),
        ("C6", "WARN", "expected: it holds", ["six columns"]),
        ("C8", "skip", "no bakers", []),
    ]
    assert notes == REPORT["notes"]


async def test_a_tool_that_throws_is_an_error_with_its_words(tmp_path):
    with pytest.raises(ToolFailed, match="gave no report, and exited 1") as raised:
        await run_contract(game_with_tool(tmp_path, "throw new Error('no rules')"))
    assert "Error: no rules" in raised.value.details


@pytest.mark.parametrize(
    ("script", "says"), [(None, "npm install"), ("setInterval(() => 0, 1000)", "did not end")]
)
async def test_a_tool_that_is_missing_or_hangs_is_an_error(tmp_path, monkeypatch, script, says):
    monkeypatch.setattr(engine_tool, "TIMEOUT_S", 0.1)
    with pytest.raises(ToolFailed, match=says):
        await run_contract(game_with_tool(tmp_path, script))
