import math
import re
from collections import Counter

import msgspec
import pytest

from tests.support import ROOT
from vimp_tui.cli.plan_flags import apply_flags
from vimp_tui.errors import UsageError
from vimp_tui.lobby.client import Room
from vimp_tui.swarm.metrics.definitions import IMPAIRED, METRICS
from vimp_tui.swarm.metrics.thresholds import DEFAULTS
from vimp_tui.swarm.plan.assign import assign_bots
from vimp_tui.swarm.plan.format import BotEntry, Impairment, Plan, Stage, read_plan, read_tokens
from vimp_tui.swarm.workers.shard import RoomSpec
from vimp_tui.util.durations import parse_duration


@pytest.fixture
def write(tmp_path):
    def write(text):
        (path := tmp_path / "file").write_bytes(text.encode())
        return path

    return write


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *[("30s", 30), ("90", 90), (1.5, 1.5), (1e-05, 1e-05), ("500ms", 0.5), ("1h30m", 5400)],
        *[(" 2 MIN ", 120), ("2\xa0hours", 7200), ("1h30", 5400), ("1m30", 90), ("1:30:00", 5400)],
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text",
    ["", "soon", "-5s", -1, "nan", math.nan, "inf", math.inf, "9999d", "1s500", "1s500m", "1e3"],
)
def test_what_is_no_duration(text):
    with pytest.raises(UsageError):
        parse_duration(text)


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
        ({"bots": ("hunter=75%",)}, "write a weight as a plain number"),
    ],
)
def test_a_flag_with_a_second_meaning_is_refused_with_the_fix(flags, message):
    with pytest.raises(UsageError, match=message):
        apply_flags(Plan(), flags)


def test_shares_and_rates_as_people_type_them():
    plan = apply_flags(Plan(), {"loss": "0.5 %", "share": "1", "delay": "0.08", "churn": "2/s"})
    assert (plan.impair, plan.stages[0].churn) == (Impairment(1, "0.08", 0, 0.005), 120)
    assert plan.impair.doubts == []


def test_a_plans_bare_delay_is_seconds_and_is_warned_of(write):
    plan = read_plan(write("version = 1\n[impair]\ndelay = 5"))
    assert plan.impair.doubts == ['delay = 5 is read as seconds; for milliseconds write "5ms"']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("treshold = []", "did you mean 'thresholds'"),
        ("[[stages]]\nbots = 2\nholt = '5s'", r"\$.stages\[0\].*did you mean 'hold'"),
        ("[[stages]]\nbots = 2\nhold = 'long'", r"\$.stages\[0\].hold.*not a length of time"),
        ("[[stages]]\nbots = 'many'", r"\$.stages\[0\].bots"),
        ("[[stages]]\nbots = 2", "would do nothing"),
        ("thresholds = ['drops<1', 'join.p95<1']", r"\$.thresholds\[1\].*did you mean 'joins'"),
        ("known_faults = ['fieldWidth']", r"\$.known_faults\[0\].*did you mean 'fieldWidths'"),
        ("[[bots]]\nbot = 'huntr'", r"\$.bots\[0\].*did you mean 'hunter'"),
        ("[[bots]]\noptions = {shot = 1}", r"\$.bots\[0\].*did you mean 'shots'"),
        ("cores = 'share'", r"\$.cores.*did you mean 'shared'"),
        ("[impair]\ndelay = 80", r"\$.impair.delay.*like 80ms"),
        ("[impair]\nloss = 5", r"\$.impair.loss.*5% is 0.05"),
        ("[impair]\nloss = '5%'", r"\$.impair.loss.*5% is 0.05"),
        ("version = 2\nnovelty = 1", "version is 2.*upgrade"),
        ("seed = 1\nseed = 2\n", "line 3"),
        ("seed = 1", "has no version"),
    ],
)
def test_a_mistake_is_named_with_its_place(write, text, message):
    with pytest.raises(UsageError, match=message):
        read_plan(write(text if "version" in message else f"version = 1\n{text}"))


def test_files_are_found_beside_the_plan_however_it_was_saved(write, tmp_path):
    (tmp_path / "my.py").write_text("from vimp_tui import Bot\nclass Mine(Bot): pass")
    text = "\ufeffversion = 1\r\nrooms = 'All'\r\ntokens = 't.txt'\r\n"
    text += "bots = [{bot = 'my.py:Mine'}, {bot = 'idle'}]\r\n"
    plan = read_plan(write(text))
    assert plan.room_ids == ["all"]
    assert plan.tokens == str(tmp_path / "t.txt")
    assert [mix.bot for mix in plan.bots] == [f"{tmp_path / 'my.py'}:Mine", "idle"]


def test_flags_override_a_plan_and_add_to_its_thresholds():
    plan = Plan(seed=7, reconnect=True, thresholds=["drops<3"], stages=[Stage(8, "5s", "1h")])
    flags = {"seed": 0, "reconnect": False, "hold": "10s", "count": None, "rooms": ()}
    flags |= {"thresholds": ("joins>1",), "bots": ("hunter=3", "a=b.py"), "loss": 0.1}
    assert apply_flags(plan, flags) == Plan(
        thresholds=["drops<3", "joins>1"],
        stages=[Stage(8, "5s", "10s")],
        bots=[BotEntry("hunter", 3), BotEntry("a=b.py")],
        impair=Impairment(loss=0.1),
    )
    with pytest.raises(UsageError, match="for one stage"):
        apply_flags(Plan(stages=[Stage(1, hold=1)] * 2), {"count": 3})
    with pytest.raises(UsageError, match="--room-size is out of range"):
        apply_flags(plan, {"room_size": 0})


def test_tokens_as_people_save_them(write):
    path = write('\ufeff# for the night\r\n a.b.c \r\n\r\n"d.e.f"\r\n')
    assert read_tokens(path, 2) == ["a.b.c", "d.e.f"]
    with pytest.raises(UsageError, match="2 tokens for 3 bots"):
        read_tokens(path, 3)


@pytest.mark.parametrize("line", ["Ann se.cr.et", "Ann,se.cr.et", "se.cr.et;", "token"])
def test_a_line_that_is_no_token_is_named_but_not_shown(write, line):
    with pytest.raises(UsageError, match="line 2") as refusal:
        read_tokens(write(f"a.b.c\n{line}\n"), 1)
    assert "se.cr.et" not in str(refusal.value)


def room(name, size=None, players=0):
    return RoomSpec(name, "", "", Room(name, "game", players=players, size=size), False)


def test_every_room_and_team_gets_the_mix():
    plan = Plan(bots=[BotEntry("a", 3), BotEntry("b")], stages=[Stage(32)], impair=Impairment(0.25))
    bots = assign_bots(plan, [room("x"), room("y")], [None] * 32)
    assert [bot.name for bot in bots[:2]] == ["Bot1", "Bot2"]
    assert Counter(bot.kind for bot in bots[:8]) == {0: 6, 1: 2}
    seats = Counter((bot.room, bot.turn % 2, bot.kind) for bot in bots)
    assert seats == {(r, team, k): (6, 2)[k] for r in "xy" for team in (0, 1) for k in (0, 1)}
    assert sum(bot.impaired for bot in bots) == 8


def test_bots_go_where_there_is_a_place():
    bots = assign_bots(Plan(stages=[Stage(8)]), [room("x", 8, 7), room("y", 8, 1)], [None] * 8)
    assert Counter(bot.room for bot in bots) == {"x": 1, "y": 7}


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


def test_the_manuals_plans_are_valid(write):
    pages = "".join(
        (ROOT / f"docs/{n}.md").read_text("utf-8") for n in ("reference/plans", "guides/soaking")
    )
    plans = [read_plan(write(text)) for text in re.findall(r"```toml\n(.*?)```", pages, re.S)]
    assert len(plans) >= 5
