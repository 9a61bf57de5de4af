"""The rules for a game's configuration."""

import json

import pytest

from vimp_tui.checks.game_config_rules import key_bindings, panel_contract, render_coverage
from vimp_tui.practice.game.served_files import SETTINGS
from vimp_tui.protocol.config import read_config


def config(change=lambda settings: None):
    settings = json.loads(json.dumps(SETTINGS))
    change(settings)
    return read_config(json.dumps(settings).encode())


def test_a_sound_game_has_no_problems():
    sound = config()
    assert key_bindings(sound) == []
    assert render_coverage(sound, sound.snapshot) == []
    assert panel_contract(sound, sound.modules.panel.keys) == []


def test_keys_are_compared_both_ways():
    renamed = config(lambda c: c["modules"]["controls"]["keySetList"][1].update({"74": "shoot"}))
    assert key_bindings(renamed) == [
        "a key set binds 'shoot', which is neither a player's key nor a spectator's",
        "playerKeys declares 'fire', but no key set binds it",
    ]


def test_a_part_needs_a_canvas():
    lacking = config(lambda c: c["parts"]["entitiesOnCanvas"].pop("Tank"))
    assert render_coverage(lacking, ["m1", "w1"]) == [
        "part 'Tank' of snapshot key 'm1' is missing from parts.entitiesOnCanvas"
    ]


@pytest.mark.parametrize("parts", [None, [], {"gameSets": 3}, {"gameSets": {"m1": "Tank"}}])
def test_parts_of_any_shape_are_a_problem_and_no_crash(parts):
    (problem,) = render_coverage(config(lambda c: c.update(parts=parts)), ["m1"])
    assert "missing from parts.gameSets" in problem


def test_a_panel_key_needs_a_name_and_the_name_a_field():
    lacking = config(lambda c: c["modules"]["panel"]["fields"].pop())
    assert panel_contract(lacking, ["wa", "t", "zz"]) == [
        "panel key 't' maps to 'time', which is missing from modules.panel.fields",
        "panel key 'zz' is missing from modules.panel.keys",
    ]
