import inspect
import re

import pytest

from tests.bot.stage import match
from tests.support import ROOT
from vimp_tui.bot import load_bot
from vimp_tui.protocol.messages import HostPort

PAGE = (ROOT / "docs" / "bots.md").read_text("utf-8")


@pytest.fixture
def examples(tmp_path):
    names = "chaser", "coward", "patrol"
    for name, code in zip(names, re.findall(r"```python\n(.*?)```", PAGE, re.S), strict=True):
        (tmp_path / f"{name}.py").write_text(code, "utf-8")
    return {name: tmp_path / f"{name}.py" for name in names}


async def test_the_chaser_hits_an_enemy(room, examples):
    async with match(room.url, examples["chaser"], "idle") as run:
        victim = run.drivers[1].guest
        await run.until(lambda: victim.panel.get("health", 100) < 100)
        assert run.guest.panel["health"] == 100


def test_the_coward_flees_when_hurt(bench, examples):
    run = bench(examples["coward"], options={"nerve": 60})
    assert run.tick(3) == []
    run.hear(HostPort.PANEL, ["h:50"])
    assert run.tick(3)
    assert [each[:2] for each in run.raised] == [("fled", 50)]


async def test_the_patrol_makes_a_trip(room, examples):
    async with match(room.url, examples["patrol"]) as run:
        raised = []
        run.driver.on_raised = raised.append
        await run.until(lambda: any(each.value == "arrived" for each in raised))
        assert any("on patrol" in each["text"] for each in await room.misbehave("received"))


def test_the_page_names_every_option_of_the_bots_in_its_table():
    rows = dict(re.findall(r"^\| `(\w+)` \|[^|]*\|([^|]*)\|$", PAGE.split("## Options")[0], re.M))
    assert len(rows) == 9
    for name, cell in rows.items():
        assert set(re.findall(r"`(\w+)`", cell)) == set(
            inspect.get_annotations(load_bot(name).kind)
        )
