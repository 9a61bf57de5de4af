"""Reading a plan's file, and the errors that it can have."""

import pytest

from vimp_tui.errors import UsageError
from vimp_tui.swarm.plan.read import read_plan


def test_a_plans_bare_delay_is_seconds_and_is_warned_of(write_file):
    plan = read_plan(write_file("version = 1\n[impair]\ndelay = 5"))
    assert plan.impair.warnings == ['delay = 5 is read as seconds; for milliseconds write "5ms"']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("treshold = []", "did you mean 'thresholds'"),
        ("[[stages]]\nbots = 2\nholt = '5s'", r"\$.stages\[0\].*did you mean 'hold'"),
        ("[[stages]]\nbots = 2\nhold = 'long'", r"not a length of time.*\$.stages\[0\].hold"),
        ("[[stages]]\nbots = 2\nhold = true", r"not a length of time.*\$.stages\[0\].hold"),
        ("[[stages]]\nbots = 2\nramp = -1", r"not a length of time.*\$.stages\[0\].ramp"),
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
def test_an_error_is_named_with_its_place(write_file, text, message):
    with pytest.raises(UsageError, match=message):
        read_plan(write_file(text if "version" in message else f"version = 1\n{text}"))


def test_files_are_found_beside_the_plan_however_it_was_saved(write_file, tmp_path):
    (tmp_path / "my.py").write_text("from vimp_tui import Bot\nclass Mine(Bot): pass")
    text = "\ufeffversion = 1\r\nrooms = 'All'\r\ntokens = 't.txt'\r\n"
    text += "bots = [{bot = 'my.py:Mine'}, {bot = 'idle'}]\r\n"
    plan = read_plan(write_file(text))
    assert plan.room_ids == ["all"]
    assert plan.tokens == str(tmp_path / "t.txt")
    assert [entry.bot for entry in plan.bots] == [f"{tmp_path / 'my.py'}:Mine", "idle"]
