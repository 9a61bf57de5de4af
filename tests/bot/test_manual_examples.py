import inspect
import re

import pytest

from tests.shared_helpers import ROOT
from vimp_tui.bot import load_bot, shipped_bots
from vimp_tui.protocol.messages import HostPort

PAGE = (ROOT / "docs/guides/bots.md").read_text("utf-8")


@pytest.fixture
def example(tmp_path):
    """Writes the page's example that holds `words` to a file."""

    def write(words):
        (code,) = [each for each in re.findall(r"```python\n(.*?)```", PAGE, re.S) if words in each]
        (tmp_path / "example.py").write_text(code, "utf-8")
        return tmp_path / "example.py"

    return write


def test_the_chaser_hits_an_enemy(match, example):
    run = match(example("class Chaser"), "idle")
    run.until(lambda: run.drivers[1].guest.panel.get("health", 100) < 100)
    assert run.guest.panel["health"] == 100


def test_the_coward_flees_when_hurt(bench, example):
    run = bench(example("class Coward"), options={"nerve": 60})
    assert run.tick(3) == []
    run.hear(HostPort.PANEL, ["h:50"])
    assert run.tick(3)
    assert [each[:2] for each in run.raised] == [("fled", 50)]


def test_the_patrol_makes_a_trip(match, example):
    run, raised = match(example("on patrol")), []
    run.driver.on_raised = raised.append
    run.until(lambda: any(each.value == "arrived" for each in raised))
    assert any("on patrol" in text for _, text in run.received)


def test_the_page_names_every_option_of_the_bots_in_its_table():
    rows = dict(re.findall(r"^\| `(\w+)` \|[^|]*\|([^|]*)\|$", PAGE.split("## Options")[0], re.M))
    assert rows.keys() == shipped_bots().keys()
    for name, cell in rows.items():
        assert set(re.findall(r"`(\w+)`", cell)) == set(
            inspect.get_annotations(load_bot(name).kind)
        )
