"""No output of any command replaces an input, an edit or another output."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.shared_helpers import ROOT
from vimp_tui.cli import run

TOKEN = "eyJhbGciOiJub25lIn0.eyJuaWNrIjoiQW5uIn0.c2lnbmVk"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "recordings/practice-v1.mcap", "d.mcap")
    shutil.copy(ROOT / "recordings/tanks.scenario.json", "s.json")
    Path("soft").symlink_to("d.mcap")
    Path("hard").hardlink_to("d.mcap")
    Path("plans").mkdir()
    Path("plans/plan").write_text('version = 1\ntokens = "keys"\nbots = [{ bot = "t.json" }]')
    Path("profile").write_text("version = 1")
    for name in ("plans/keys", "plans/t.json", "old.json", "old.xml", "ca", "helper.py"):
        Path(name).write_text(name)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("scenario export d.mcap --json d.mcap", "--json would overwrite d.mcap"),
        ("scenario export d.mcap --json soft", "--json would overwrite d.mcap"),
        ("scenario export d.mcap -o hard --force", "-o would overwrite d.mcap"),
        ("scenario export d.mcap --json d.scenario.json", "would both write"),
        ("scenario export d.mcap -o x --json plans/../x", "would both write"),
        ("scenario export d.mcap -o s.json", "s.json exists, and was edited"),
        ("scenario shrink d.mcap --game g -o s.json", "s.json exists, and was edited"),
        ("scenario shrink s.json --game g --json s.json", "would overwrite s.json"),
        ("scenario shrink s.json --game g --json s.min.scenario.json", "would both write"),
        ("scenario sim s.json --game g --against hard -o d.mcap", "would overwrite hard"),
        ("scenario check s.json --json s.json", "would overwrite s.json"),
        ("scenario drive s.json --json s.json", "would overwrite s.json"),
        ("profile -o ca --ca ca --force", "would overwrite ca"),
        ("doctor --ca ca --json ca", "would overwrite ca"),
        ("doctor --json helper.py", "which is not a report"),
        ("swarm --plan plans/plan --html plans/plan", "would overwrite plans/plan"),
        ("swarm --plan plans/plan --json plans/keys", "would overwrite plans/keys"),
        ("swarm --plan plans/plan --events plans/t.json", "would overwrite plans/t.json"),
        ("swarm --bot plans/t.json=2 --json plans/t.json", "would overwrite plans/t.json"),
        ("swarm --tokens plans/keys --junit plans/keys", "would overwrite plans/keys"),
        ("swarm --profile profile --json profile", "would overwrite profile"),
        ("swarm --baseline old.json --html old.json", "would overwrite old.json"),
        ("swarm --json old.json --events old.json", "would both write"),
        ("swarm --json - --events -", "cannot both be -"),
        ("swarm --json out --record out/captures", "needs as a folder"),
        ("swarm --html plans", "cannot write plans"),
        ("swarm --json old.json --junit old.xml --for soon", "soon"),
        ("swarm --json old.json --events old.xml --team team9 --quiet", "team9"),
    ],
)
async def test_bad_usage_changes_no_file(line, message, capsys):
    before = contents()
    assert await run(line.split()) == 2
    assert message in capsys.readouterr().err
    assert contents() == before


async def test_the_log_is_an_output_too(capsys):
    assert await run(["doctor", "--log", "new", "--json", "new"]) == 2
    assert "would both write" in capsys.readouterr().err


async def test_export_replaces_its_own_scenario_but_not_an_edited_one(capsys):
    export, scenario = ["scenario", "export", "d.mcap"], Path("d.scenario.json")
    assert await run(export) == 0
    scenario.write_bytes(scenario.read_bytes().replace(b"\n", b"\r\n"))  # as Git may check it out
    assert await run([*export, "--seed", "1", "--json", os.devnull]) == 0
    edited = scenario.read_text().replace('"seed": 1', '"seed": 2')
    scenario.write_text(edited)
    assert await run(export) == 2
    assert scenario.read_text() == edited and "--force" in capsys.readouterr().err
    assert await run([*export, "--force"]) == 0
    assert "seed" not in json.loads(scenario.read_text())


@pytest.mark.parametrize(
    "arguments",
    [
        ["swarm", "--tokens", TOKEN],
        ["swarm", "--tokens", "an-opaque-secret"],
        ["swarm", f"--json={TOKEN}"],
        ["doctor", "--name", f"Bearer {TOKEN}"],
        ["login", TOKEN],
    ],
)
async def test_a_token_in_the_wrong_place_is_refused_unseen(arguments, capsys):
    assert await run(arguments) == 2
    out, err = capsys.readouterr()
    assert "--token" in err
    assert not any(part in out + err for part in (*TOKEN.split("."), "opaque"))


async def test_replay_takes_the_newest_of_several_captures(capsys):
    shutil.copy("d.mcap", "a.mcap")
    os.utime("d.mcap", (1, 1))
    await run(["replay", "a.mcap", "d.mcap"])
    err = capsys.readouterr().err
    assert "a.mcap is the newest" in err and "needs a terminal" in err


@pytest.mark.parametrize(
    ("body", "message"),
    [("time.sleep(60)", "did not return"), ("1 / 0", "ZeroDivision"), ("assert 1 > 2", "Assert")],
)
async def test_a_replay_of_a_broken_bot_fails(body, message, capsys):
    Path("mine.py").write_text(
        "import time\nfrom vimp_tui import Bot\n"
        f"class Mine(Bot):\n def tick(self, frame, act): {body}"
    )
    assert await run(["replay", "d.mcap", "--bot", "mine.py"]) == 1
    assert message in capsys.readouterr().out
