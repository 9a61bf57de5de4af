"""What the fields of one snapshot key mean."""

from collections import defaultdict

from vimp_tui.protocol.schema import Block
from vimp_tui.world.infer.name_hints import mentions, pick, squash, words

Pair = tuple[str, str]

_GUN = "gun turret aim cannon barrel tower weapon"
_SPEED = "v vel velocity speed d linvel"
_START = "start from origin source src begin muzzle"
_END = "end to target hit dest impact"


class FieldMeanings:
    """The fields of one snapshot key, found by what their names suggest."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self._names = {squash(field.name): field.name for field in block.fields}
        self._names |= {squash(field.role): field.name for field in block.fields if field.role}
        pairs = self._pairs()
        self.velocity = pick(pairs, _SPEED)
        self._places = {stem: pair for stem, pair in pairs.items() if pair != self.velocity}

    def named(self, wanted: str) -> str | None:
        """The field with the first of these roles or names."""
        return pick(self._names, wanted)

    @property
    def position(self) -> Pair | None:
        """With no telling names, the first two floats."""
        known = self._places.get("") or pick(self._places, f"pos position center p {_START}")
        floats = [field.name for field in self.block.fields if field.ty == "f32"]
        unnamed = (floats[0], floats[1]) if len(floats) > 1 else None
        return known or next(iter(self._places.values()), unnamed)

    @property
    def end(self) -> Pair | None:
        others = {stem: pair for stem, pair in self._places.items() if pair != self.position}
        return pick(others, f"{_END} 2 1 p2 p1 b")

    @property
    def chain(self) -> list[str]:
        """Three or more numbered points, after a head if that has a name of its own."""
        runs: dict[str, list[Pair]] = defaultdict(list)
        for stem, pair in self._places.items():
            if stem[-1:].isdigit():
                runs[stem.rstrip("0123456789")].append(pair)
        run = max(runs.values(), key=len, default=[])
        head = self._places.get("") or self._places.get("head")
        points = [head, *run] if head else run
        return [name for point in points for name in point] if len(points) >= 3 else []

    @property
    def angle(self) -> str | None:
        named = self.named("angle rotation heading rot direction dir yaw facing theta")
        return named or next((a for a in self._angles if not mentions([a], _GUN)), None)

    @property
    def gun(self) -> str | None:
        floats = [field.name for field in self.block.fields if field.ty == "f32"]
        turning = [name for name in floats if mentions([name], "angle rotation rot dir")]
        return next((a for a in (*self._angles, *turning) if mentions([a], _GUN)), None)

    @property
    def _angles(self) -> list[str]:
        return [field.name for field in self.block.fields if field.interp == "lerpAngle"]

    def _pairs(self) -> dict[str, Pair]:
        """Fields whose names differ only in x and y, by what is left of the name."""
        pairs: dict[str, Pair] = {}
        for field in self.block.fields:
            parts = words(field.name)
            name = "".join(parts)
            # The x is a word (`startX`, `x1`), or else the last letter (`vx`, `posx`).
            at = len("".join(parts[: parts.index("x")])) if "x" in parts else len(name) - 1
            if name[at:].startswith("x") and (y := self.named(f"{name[:at]}y{name[at + 1 :]}")):
                pairs.setdefault(name[:at] + name[at + 1 :], (field.name, y))
        return pairs
