"""The manual's plans are valid, and it names every key, metric and default threshold."""

import re

import msgspec

from tests.shared_helpers import ROOT
from tests.swarm.helpers import DEFAULTS
from vimp_tui.swarm.metrics.definitions import IMPAIRED, METRICS
from vimp_tui.swarm.plan.format import BotEntry, Impairment, Plan, Stage
from vimp_tui.swarm.plan.read import read_plan


def test_the_manual_names_every_key_metric_and_default():
    plans, metrics = (
        (ROOT / f"docs/reference/{n}.md").read_text("utf-8") for n in ("plans", "metrics")
    )
    keys = [
        f.name for kind in (Plan, BotEntry, Stage, Impairment) for f in msgspec.structs.fields(kind)
    ]
    assert [key for key in keys if f"`{key}`" not in plans] == []
    names = [name for name in METRICS if not name.startswith(IMPAIRED)]
    assert [name for name in (*names, *DEFAULTS) if f"`{name}`" not in metrics] == []


def test_the_manuals_plans_are_valid(write_file):
    pages = "".join(
        (ROOT / f"docs/{n}.md").read_text("utf-8") for n in ("reference/plans", "guides/soaking")
    )
    plans = [read_plan(write_file(text)) for text in re.findall(r"```toml\n(.*?)```", pages, re.S)]
    assert len(plans) >= 5
