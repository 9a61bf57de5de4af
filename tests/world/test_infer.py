"""Inferring a profile from a game's configuration, and checking a given one against it."""

import json
import math
import tomllib

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shared_helpers import needs_shared, real_capture, real_payload
from vimp_tui.protocol.config import read_config
from vimp_tui.protocol.frames import read_header
from vimp_tui.protocol.maps import read_map
from vimp_tui.world.infer import SlotFinder, complete, is_disc
from vimp_tui.world.infer.check_profile import profile_errors
from vimp_tui.world.infer.to_toml import inferred_toml
from vimp_tui.world.profile import INFERRED, Derived, Profile, Steering, find_profile

CAPTURES = {"tanks": "lobby-tanks", "snakes": "lobby-snakes"}
STEERING = {
    "tanks": Steering(
        *("hull", "forward", "back", "left", "right", "gunLeft", "gunRight", "gunCenter", "fire"),
        **{"speed": 260, "turn_rate": 2.15, "gun_rate": 3, "gun_limit": 1.4, "range": 1500},
    ),
    "snakes": Steering(
        *("snake", None, None, "left", "right"),
        **{"boost": "boost", "respawn": "respawn", "speed": 260, "turn_rate": 3.4},
    ),
}


def block(kind, fields):
    """`fields` is such as `x y turn:angle hp:u8`."""
    extras = {"": {}, "angle": {"interp": "lerpAngle"}, "u8": {"ty": "u8"}}
    pairs = (field.partition(":") for field in fields.split())
    listed = [{"name": name, "ty": "f32", **extras[extra]} for name, _, extra in pairs]
    return {"id": 1, "kind": kind, "class": "hot", "fields": listed}


def game(snapshot, keys, parts=None, **prediction):
    """`keys` maps key codes to actions; a trigger ends in `!`."""
    player_keys = {a.rstrip("!"): {"key": 1, "type": int("!" in a)} for a in keys.values()}
    key_set = {code: action.rstrip("!") for code, action in keys.items()}
    config = {
        "snapshot": snapshot,
        "modules": {"controls": {"keySetList": [{}, key_set]}},
        "prediction": {"playerKeys": player_keys, **prediction},
        "parts": {"gameSets": parts or {}},
    }
    return read_config(json.dumps(config).encode())


def toml(text):
    return msgspec.toml.decode(f"version = 1\n{text}", type=Profile)


def real_config(name):
    return read_config(real_payload(CAPTURES[name], 0))


@needs_shared
@pytest.mark.parametrize("name", CAPTURES)
def test_the_real_games_are_inferred_as_their_profiles_describe_them(name):
    config, ours = real_config(name), find_profile(name)
    inferred = complete(INFERRED, config)
    assert inferred.steering == complete(ours, config).steering == STEERING[name]
    assert inferred.hooks == complete(ours, config).hooks
    assert is_disc(inferred, read_map(real_payload(CAPTURES[name], 3))) == (ours.arena == "disc")
    for key, style in ours.entities.items():
        guess = inferred.entities[key]
        assert guess.role == style.role or style.role == "none"
        if style.role in ("actor", "shot", "pickup"):
            for part in ("shape", "points", "x", "gun", "length", "width", "radius", "alive"):
                assert getattr(guess, part) == getattr(style, part), (key, part)
    assert profile_errors(inferred, config) == profile_errors(ours, config) == []


@needs_shared
@pytest.mark.parametrize("name", CAPTURES)
def test_the_player_blocks_layout_is_learned_from_play(name):
    config, finder = real_config(name), SlotFinder()
    profile = complete(INFERRED, config)
    for record in real_capture(CAPTURES[name]):
        if record["dir"] == "in" and record["via"] != "http" and "b64" in record:
            profile = finder.see(read_header(record["data"], 0), profile, config.snapshot)
    expected = msgspec.structs.replace(find_profile(name).state, alive=None)
    assert profile.state == expected


def test_a_game_like_the_engines_template():
    snapshot = {
        "e1": block("list16", "startX startY endX endY wasHit:u8 author:u8"),
        "a1": block("indexed8", "x y angle:angle vx vy health:u8 team:u8"),
    }
    keys = {87: "forward", 83: "back", 65: "left", 68: "right", 74: "fire!"}
    model = {"size": 32, "maxSpeed": 220, "maxReverseSpeed": 110, "turnSpeed": 3.2}
    profile = complete(INFERRED, game(snapshot, keys, models={"a1": model}))
    actor, shot = profile.entities["a1"], profile.entities["e1"]
    assert (actor.role, actor.shape, actor.radius, actor.alive) == ("actor", "disc", 16, "health")
    assert (shot.role, shot.shape, shot.owner) == ("shot", "line", "author")
    assert (profile.steering.speed, profile.steering.turn_rate) == (220, 3.2)


def test_a_game_with_other_words_for_everything():
    snapshot = {
        "r": block("indexed8", "pos_x pos_y vel_x vel_y r"),
        "ship": block("indexed8", "pos_x pos_y q:angle turret:angle w h side:u8 is_dead:u8"),
        "k": block("indexed32", "px py"),
        "z": block("indexed32", "a b"),
        "beam": block("list16", "x1 y1 x2 y2"),
        "ping": block("list16", "who:u8"),
    }
    keys = {
        **{81: "strafeLeft", 65: "TURN_LEFT", 68: "turn-right", 87: "thrust", 70: "altFire!"},
        **{32: "shoot", 37: "turretLeft", 39: "turretRight", 16: "dash"},
    }
    models = {"ship": {"engine": {"topSpeed": 90, "rotationSpeed": 180}}}
    profile = complete(INFERRED, game(snapshot, keys, {"k": ["LandMines"]}, models=models))
    assert {key: style.role for key, style in profile.entities.items()} == {
        **{"r": "hazard", "ship": "actor", "k": "hazard"},
        **{"z": "pickup", "beam": "shot", "ping": "none"},
    }
    ship = profile.entities["ship"]
    assert (ship.x, ship.angle, ship.gun, ship.team) == ("pos_x", "q", "turret", "side")
    assert (ship.shape, ship.length, ship.alive) == ("box", "w", Derived("is_dead", table=[1, 0]))
    assert (profile.entities["z"].y, profile.entities["beam"].end_y) == ("b", "y2")
    assert profile.steering.moves == {
        **{"forward": "thrust", "left": "TURN_LEFT", "right": "turn-right", "fire": "shoot"},
        **{"gun_left": "turretLeft", "gun_right": "turretRight", "boost": "dash"},
    }
    assert (profile.steering.speed, round(profile.steering.turn_rate, 2)) == (90, 3.14)


def test_actions_whose_names_say_nothing_are_known_by_their_keys():
    worm = {"w": block("indexed8", "headX headY x1 y1 x2 y2 x3 y3")}
    profile = complete(INFERRED, game(worm, {65: "k1", 68: "k2", 87: "k3", 82: "k4!"}))
    assert profile.entities["w"].points[:4] == ["headX", "headY", "x1", "y1"]
    assert profile.steering.kind == "snake"
    assert profile.steering.moves == {"left": "k1", "right": "k2", "boost": "k3", "respawn": "k4"}
    assert not is_disc(profile, read_map(b'{"map": [[1, 0]], "step": 8, "physicsStatic": [1]}'))
    armed = game({}, {38: "k1", 69: "k2!", 32: "k3!"}, weapons={"w": {"range": 70}})
    steering = complete(INFERRED, armed).steering
    assert (steering.moves, steering.range) == ({"forward": "k1", "fire": "k3"}, 70)


def test_a_gun_that_turns_further_than_a_circle_is_limited_to_one():
    tank = {"t": block("indexed8", "x y")}
    config = game(tank, {75: "gunLeft"}, models={"t": {"maxGunAngle": 9999}})
    assert complete(INFERRED, config).steering.gun_limit == math.tau


def test_a_snake_that_grows_turns_more_slowly_where_its_game_says_so():
    worm = {"w": block("indexed8", "headX headY x1 y1 x2 y2 x3 y3")}
    model = {"turnSpeed": 3.4, "turnSpeedFalloff": 0.18, "turnSpeedMin": 1.4}
    config = game(worm, {65: "left", 68: "right"}, models={"w": model})
    steering = complete(find_profile("snakes"), config).steering
    rates = [steering.grown_to(crystals).turn_rate for crystals in (-1, 0, 25, 100, 10_000)]
    assert rates == pytest.approx([3.4, 3.4, 2.5, 1.6, 1.4])
    assert (
        toml(inferred_toml("Worms", config, None).replace("version = 1", "")).steering == steering
    )


@pytest.mark.parametrize(("model", "kind"), [({"speed": 5}, "walker"), ({"turnRate": 2}, "hull")])
def test_up_and_down_walk_unless_the_model_turns(model, kind):
    keys = {87: "moveUp", 83: "moveDown", 65: "moveLeft", 68: "moveRight"}
    assert complete(INFERRED, game({}, keys, models={"m": model})).steering.kind == kind


def tanks(actor="x y angle gunRotation size:u8 condition:u8", shot="startX startY endX endY"):
    """A game that the shipped profile of tanks fits, unless it is given other fields."""
    snapshot = {
        "m1": block("indexed8", actor),
        "w1": block("list16", f"{shot} shooterId:u8"),
        "w2": block("indexed32", "x y size:u8 ownerId:u8"),
        "w2e": block("list16", "x y radius"),
        **dict.fromkeys(("c1", "c2"), block("indexedNoNull8", "x y angle")),
    }
    return game(snapshot, {74: "fire", 78: "nextWeapon", 80: "prevWeapon"})


def test_a_shipped_profile_that_does_not_fit_says_so_and_infers_the_rest():
    ours = find_profile("tanks")
    assert profile_errors(ours, tanks()) == []
    assert complete(ours, tanks()).entities == ours.entities

    config = tanks(shot="fromX fromY toX toY")
    (line,) = profile_errors(ours, config)
    assert "shipped profile does not fit" in line and line.endswith("instead: entities.w1")
    used = complete(ours, config)
    assert (used.entities["w1"].x, used.entities["w1"].end_x) == ("fromX", "toX")
    assert (used.entities["m1"], used.state) == (ours.entities["m1"], ours.state)

    config = tanks(actor="posX posY angle health:u8")
    assert profile_errors(ours, config)[0].endswith("instead: entities.m1, arena, state")
    used = complete(ours, config)
    assert (used.entities["m1"].x, used.state) == ("posX", INFERRED.state)


def test_a_shipped_chain_that_has_grown_is_inferred_whole():
    points = " ".join(f"p{n}x p{n}y" for n in range(20))
    config = game({"s1": block("indexed8", f"{points} crystals:u8")}, {})
    assert "entities.s1" in profile_errors(find_profile("snakes"), config)[0]
    assert complete(find_profile("snakes"), config).entities["s1"].points == points.split()


def test_a_users_errors_are_named_and_do_not_stop_play():
    config = game({"m1": block("indexed8", "px py condition:u8")}, {74: "fire!"})
    profile = toml(
        'steering = {fire = "shoot"}\nhooks.keys.frie = {call = "f"}\nentities.m2.role = "body"\n'
        '[entities.m1]\nrole = "actor"\ny = "py"\nalive = {field = "conditon"}'
    )
    assert [line.partition(";")[0] for line in profile_errors(profile, config)] == [
        "profile: at `steering.fire`: unknown action 'shoot'",
        "profile: at `hooks.keys`: unknown action 'frie' (did you mean 'fire'?)",
        "profile: at `entities`: unknown snapshot key 'm2'",
        "profile: at `entities.m1.x`: unknown field 'x' (did you mean 'px'?)",
        "profile: at `entities.m1.alive`: unknown field 'conditon' (did you mean 'condition'?)",
    ]
    assert complete(profile, config).steering.fire == "fire"


_NAMES = st.sampled_from(["x", "y", "p1x", "p1y", "size", "tier", "left", "fire"]) | st.text(
    'aXy1_"\\\x1b\x9b\n😀', min_size=1, max_size=4
)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["size", "speed", "tiers", "radius"]), inner)
    ),
    max_leaves=5,
)
_BLOCKS = st.builds(
    lambda kind, names: {**block(kind, ""), "fields": [{"name": n, "ty": "f32"} for n in names]},
    st.sampled_from(["indexed8", "indexed32", "list16", "indexedNoNull8"]),
    st.lists(_NAMES, min_size=1, max_size=9),
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.dictionaries(_NAMES, _BLOCKS, max_size=3),
    st.dictionaries(st.sampled_from([65, 87, 32]), _NAMES),
    st.dictionaries(_NAMES, _VALUES, max_size=2),
)
def test_any_game_gets_a_profile_that_fits_it_and_reads_back(snapshot, keys, models):
    config = game(snapshot, keys, models=models, weapons=models)
    inferred, text = complete(INFERRED, config), inferred_toml("Any", config, None)
    assert text.replace("\n", "").isprintable()
    assert msgspec.convert(tomllib.loads(text), Profile) == msgspec.structs.replace(
        inferred, arena="grid"
    )
    assert profile_errors(inferred, config) == []
