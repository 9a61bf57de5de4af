"""Reading a profile's file."""

import math

import pytest

from vimp_tui.errors import UsageError
from vimp_tui.world.profile import Derived, Steering, read_profile


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "p.toml").write_text(f"version = 1\n{text}")
        return read_profile(tmp_path / "p.toml")

    return read


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[steering]\nspeed = inf", "steering.speed"),
        ('[entities.a]\nrole = "actor"\nradius = nan', "radius"),
        ('[entities.a]\nrole = "actor"\nshape = "chain"', "needs `points`"),
        ('[entities.a]\nrole = "actor"\npoints = ["x"]', "an x and a y"),
        ('[entities.a]\nrole = "player"', "entities.a.*choose from actor"),
        ("[steering]\ngun_limit = 400", "steering.gun_limit"),
        ('[steering]\nkind = "tank"', "choose from hull, snake"),
    ],
)
def test_a_profile_that_fits_no_game_is_refused(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(text)


@pytest.mark.parametrize(
    "degrees",
    [
        {"turn_rate": 180},
        {"gun_rate": 45},
        {"gun_limit": 90},
        {"turn_rate": 180, "turn_falloff": 9, "least_turn_rate": 10},
    ],
)
def test_steering_that_can_only_be_in_degrees_is_read_so(read, caplog, degrees):
    profile = read("[steering]\n" + "\n".join(f"{name} = {n}" for name, n in degrees.items()))
    assert profile.steering == Steering(**{name: math.radians(n) for name, n in degrees.items()})
    assert "read as degrees" in caplog.text


def test_an_entitys_angles_that_can_only_be_in_degrees_are_read_so(read):
    text = '[entities.a]\nrole = "actor"\ngun = -90\nangle = {field = "dir", table = [0, 90, 180]}'
    style = read(text).entities["a"]
    assert style.gun == -math.pi / 2
    assert style.angle == Derived("dir", math.pi / 180, [0, 90, 180])


def test_numbers_that_can_be_radians_stay_as_they_are(read, caplog):
    profile = read(
        "[steering]\nturn_rate = 25\ngun_rate = 31.4\ngun_limit = 7\nspeed = 180\n"
        '[entities.a]\nrole = "actor"\ngun = 6.28\n'
        'angle = {field = "dir", table = [0, 180], times = 0.01745}'
    )
    assert profile.steering == Steering(turn_rate=25, gun_rate=31.4, gun_limit=7, speed=180)
    assert profile.entities["a"].gun == 6.28
    assert profile.entities["a"].angle == Derived("dir", 0.01745, [0, 180])
    assert not caplog.text
