"""The flags of `swarm` that override a plan."""

import pytest

from vimp_tui.cli import run
from vimp_tui.cli.plan_flags import apply_flags
from vimp_tui.errors import UsageError
from vimp_tui.swarm.plan.format import BotEntry, Impairment, Plan, Stage


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"delay": "5"}, "--delay: 5 needs a unit; write 5ms, or 5s"),
        ({"jitter": "20"}, "--jitter: 20 needs a unit"),
        ({"hold": "1:30"}, "--for: .* write 1m30s or 1h30m"),
        ({"ramp": "1,5s"}, "--ramp: .* no comma"),
        ({"loss": "5"}, "--loss: .* write 5% or 0.05"),
        ({"loss": "1"}, "--loss: 1 would lose every message; write 1%"),
        ({"loss": "0,05"}, "--loss: .* like 5% or 0.05"),
        ({"loss": "nan"}, "--loss: 'nan' is not a share"),
        ({"loss": "1%", "share": "150%"}, "--impaired: 150% is over 100%"),
        ({"share": "0.5"}, "--impaired alone impairs nothing"),
        ({"churn": "10%"}, "--churn: .* bots a minute"),
        ({"churn": "inf"}, "--churn: .* bots a minute"),
        ({"bots": ("hunter=75%",)}, "--bot: .* write a weight as a plain number"),
        ({"bots": ("hunter=0",)}, "--bot: in hunter=0, the weight must be above 0"),
        ({"count": 10**6}, "-n is out of range"),
    ],
)
def test_a_flag_with_a_second_meaning_is_refused_with_the_fix(flags, message):
    with pytest.raises(UsageError, match=message):
        apply_flags(Plan(), flags)


def test_shares_and_rates_as_people_type_them():
    plan = apply_flags(Plan(), {"loss": "0.5 %", "share": "1", "delay": "0.08", "churn": "2/s"})
    assert (plan.impair, plan.stages[0].churn) == (Impairment(delay=0.08, loss=0.005), 120)
    assert plan.impair.warnings == []


def test_flags_override_a_plan_and_add_to_its_thresholds():
    plan = Plan(seed=7, reconnect=True, thresholds=["drops<3"], stages=[Stage(8, 5, 3600)])
    flags = {"seed": 0, "reconnect": False, "hold": "10s", "count": None, "rooms": ()}
    flags |= {"thresholds": ("joins>1",), "bots": ("hunter=3", "a=b.py"), "loss": "0.1"}
    assert apply_flags(plan, flags) == Plan(
        thresholds=["drops<3", "joins>1"],
        stages=[Stage(8, 5, 10)],
        bots=[BotEntry("hunter", 3), BotEntry("a=b.py")],
        impair=Impairment(loss=0.1),
    )
    with pytest.raises(UsageError, match="for one stage"):
        apply_flags(Plan(stages=[Stage(1, hold=1)] * 2), {"count": 3})
    with pytest.raises(UsageError, match="--room-size is out of range"):
        apply_flags(plan, {"room_size": 0})


async def test_the_help_shows_the_plans_own_defaults(capsys):
    assert await run(["swarm", "--help"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "-n N How many bots. [default: 4]" in text
    assert "--for TIME How long, once all have entered. [default: 30s]" in text
    assert "Also hold these. [default: on]" in text
    assert "--cores [shared|each]" in text
