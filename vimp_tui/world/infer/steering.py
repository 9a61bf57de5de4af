"""Which actions drive, how fast, and what the browser's plugin would tell the core."""

import math
from collections.abc import Callable
from itertools import islice
from typing import Any

import msgspec

from vimp_tui.protocol.config import Config
from vimp_tui.world.infer import name_hints
from vimp_tui.world.infer.name_hints import mentions, pick
from vimp_tui.world.profile import Hooks, KeyHook, Steering

_GUN = "gun turret aim cannon barrel tower"
_LEFT, _RIGHT = "left port ccw", "right starboard cw"
_WEAPON = "weapon gun"
_NOT_A_MOVE = "strafe slide dodge lean next prev previous"

# The words that an action must have, one of each group. The more particular moves come first.
_MOVES = (
    ("gun_left", _GUN, _LEFT),
    ("gun_right", _GUN, _RIGHT),
    ("gun_center", _GUN, "center center reset"),
    ("left", _LEFT),
    ("right", _RIGHT),
    ("respawn", "respawn revive restart spawn retry"),
    ("boost", "boost sprint dash turbo nitro"),
    ("fire", "fire shoot attack shot"),
    ("forward", "forward thrust accelerate accel throttle gas ahead up"),
    ("back", "back backward reverse brake down"),
)
# Browser key codes: WASD and the arrows.
_PLACES = {"forward": "87 38", "back": "83 40", "left": "65 37", "right": "68 39"}
_FASTEST_RADIANS = 20  # a rate above this is in degrees


def infer_steering(config: Config, chained: bool) -> Steering:
    moves = _by_name(config)
    _add_by_place(moves, config, chained)
    _add_by_kind(moves, config)
    prediction = config.prediction
    model = next(iter(prediction.models.values()), None)
    stated = name_hints.numbers(model, name_hints.general_settings(config))
    reach = pick(name_hints.numbers(prediction.weapons), "range maxrange distance")
    limit = _radians(pick(stated, "maxgunangle maxturretangle gunlimit"), 2 * math.pi)
    numbers = {
        "speed": pick(stated, "maxforwardspeed forwardspeed maxspeed topspeed basespeed speed"),
        "turn_rate": _turn_rate(stated),
        "turn_falloff": pick(stated, "turnspeedfalloff") if chained else None,
        "least_turn_rate": _radians(pick(stated, "turnspeedmin")),
        "gun_rate": _radians(pick(stated, "gunrotationspeed turretspeed gunspeed turretturnspeed")),
        "gun_limit": min(limit or math.pi, math.tau) if "gun_left" in moves else None,
        "range": (reach or name_hints.browser_span(config) / 2) if "fire" in moves else None,
    }
    known: dict[str, Any] = {name: value for name, value in numbers.items() if value}
    kind = _kind(moves, model, chained)
    return msgspec.convert({"kind": kind} | moves | known, Steering)


def infer_hooks(config: Config, steering: Steering) -> Hooks:
    """The calls of the engine's template for new games, and of the games made from it."""
    keys = {steering.fire: KeyHook("try_fire", ["now"])} if steering.fire else {}
    for action in config.actions[True]:
        if mentions([action], _WEAPON) and mentions([action], "next prev previous"):
            keys[action] = KeyHook("cycle_weapon", [not mentions([action], "next")])
    return Hooks(keys=keys)


def _kind(moves: dict[str, str], model: object, chained: bool) -> str:
    if "forward" not in moves:
        return "snake" if chained or "left" in moves else "hull"
    names = [name for name, _ in islice(name_hints.settings(model), name_hints.MAX_SETTINGS)]
    turns = any(part in name for name in names for part in ("turn", "rotat", "angular", "steer"))
    compass = mentions([moves["forward"]], "up north") and "back" in moves
    return "walker" if compass and not turns else "hull"


def _by_name(config: Config) -> dict[str, str]:
    moves: dict[str, str] = {}
    # The plainest name wins: `fire` over `altFire`.
    actions = sorted(config.actions[True][:256], key=lambda action: len(name_hints.words(action)))
    for move, *groups in _MOVES:
        for action in actions:
            fits = all(mentions([action], group) for group in groups)
            if fits and action not in moves.values() and not mentions([action], _NOT_A_MOVE):
                moves.setdefault(move, action)
    return moves


def _add_by_place(moves: dict[str, str], config: Config, chained: bool) -> None:
    for move, codes in _PLACES.items():
        action = pick(config.keys(True), codes)
        if action and action not in moves.values() and config.is_held(action):
            moves.setdefault("boost" if chained and move == "forward" else move, action)


def _add_by_kind(moves: dict[str, str], config: Config) -> None:
    """A game with weapons has something that fires; one without may have a way back in."""

    def spare(fits: Callable[[str], bool]) -> list[str]:
        return [a for a in config.actions[True] if a not in moves.values() and fits(a)]

    triggers = spare(lambda a: not config.is_held(a) and not mentions([a], _NOT_A_MOVE))
    if config.prediction.weapons:
        usual = pick(config.keys(True), "32 74")  # Space, J
        if candidates := spare(lambda action: action == usual) + triggers:
            moves.setdefault("fire", candidates[0])
    elif len(triggers) == 1 and "forward" not in moves:
        moves.setdefault("respawn", triggers[0])


def _turn_rate(stated: dict[str, float]) -> float | None:
    if rate := pick(stated, "turnspeed turnrate rotationspeed angularspeed"):
        return _radians(rate)
    # A hull that a torque turns gains speed until its damping takes as much away.
    torque, damping = pick(stated, "baseturntorquefactor"), pick(stated, "angular angulardamping")
    return min(torque / damping, _FASTEST_RADIANS) if torque and damping else None


def _radians(value: float | None, most: float = _FASTEST_RADIANS) -> float | None:
    return math.radians(value) if value and value > most else value
