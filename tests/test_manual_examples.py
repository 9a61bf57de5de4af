"""Every Python example in the manual runs as written, in a folder with no configuration.

An example with tests is run by pytest, and one that defines a bot is run in a match. Any other is a
program; if it reads `sys.argv[1]`, that is a capture or the address of a room, as it needs.
"""

import asyncio
import os
import re
import subprocess
import sys

import pytest

from tests.shared_helpers import ROOT, practice_room

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in PAGES
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    )
}


def kind_of(code):
    if re.search(r"^(async )?def test_", code, re.M):
        return "tests"
    if re.search(r"^class \w+\((Bot|Script)\)|^async def run\(", code, re.M):
        return "bot"
    return "program"


def examples(kind):
    return pytest.mark.parametrize(
        "code",
        [pytest.param(code, id=id) for id, code in EXAMPLES.items() if kind_of(code) == kind],
    )


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def python(folder, *arguments):
    command = sys.executable, *map(str, arguments)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for file, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / (file or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_no_example_escapes_by_being_indented():
    for page in PAGES:
        prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)
        assert not re.search(r"^    (from|import) vimp_tui", prose, re.M), page
    assert {"tests", "bot", "program"} == set(map(kind_of, EXAMPLES.values()))


@examples("bot")
def test_a_bot_plays(code, tmp_path, vimp_match):
    (tmp_path / "example.py").write_text(code, "utf-8")
    vimp_match.configure(seed=1)
    ann = vimp_match.join("Ann", bot=tmp_path / "example.py")
    vimp_match.join("Bob")
    vimp_match.run(3)  # which raises any error of the bot
    assert vimp_match._player(ann).driver.health.ticks >= 3


@pytest.mark.slow
@examples("tests")
@pytest.mark.parametrize(
    "plugins", [[], ["-p", "no:asyncio", "-p", "no:anyio"]], ids=["all", "none"]
)
def test_tests_pass(code, plugins, tmp_path):
    if "# pytest --vimp-game ." in code:  # it is for the scaffold's game
        if not (game := os.environ.get("VIMP_REAL_SCAFFOLD_DIR")):
            pytest.skip("VIMP_REAL_SCAFFOLD_DIR is not set")
        plugins = [*plugins, "--vimp-game", game]
    (tmp_path / "test_example.py").write_text(code, "utf-8")
    count = len(re.findall(r"def test_", code))
    assert f" {count} passed" in python(tmp_path, "-m", "pytest", *plugins)


@pytest.mark.slow
@examples("program")
async def test_a_program_ends_well(code, tmp_path):
    (tmp_path / "example.py").write_text(code, "utf-8")
    if "sys.argv" not in code:
        python(tmp_path, "example.py")
    elif "connect(" in code:
        async with practice_room(opponents=0) as room:
            await asyncio.to_thread(python, tmp_path, "example.py", room.url)
    else:
        chaser = next(each for each in EXAMPLES.values() if "class Chaser" in each)
        (tmp_path / "chaser.py").write_text(chaser, "utf-8")
        swarm = "swarm --bot chaser.py -n 2 --for 5s --no-default-thresholds --record runs"
        python(tmp_path, "-m", "vimp_tui", *swarm.split())
        python(tmp_path, "example.py", next(tmp_path.glob("runs/*.mcap")))
