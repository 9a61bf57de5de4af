"""An inferred profile as a file to edit: commented, and with one line for each setting."""

import re
import textwrap
from typing import Any

import msgspec

from vimp_tui.protocol.config import Config
from vimp_tui.protocol.maps import MapData
from vimp_tui.text import sanitize
from vimp_tui.world.infer import complete, is_disc
from vimp_tui.world.profile import INFERRED, Steering

WIDTH = 96


def inferred_toml(title: str, config: Config, data: MapData | None) -> str:
    profile = complete(INFERRED, config)
    tables = msgspec.to_builtins(profile)
    lines = [
        *_comment(f"Inferred for {title}. A table that you delete is inferred again."),
        *_comment("docs/reference/profiles.md in vimp-tui has the format."),
        *_settings({"version": 1, "arena": "disc" if data and is_disc(profile, data) else "grid"}),
        "",
        *_comment(f"The game's actions: {' '.join(config.actions[True])}"),
        "[steering]",
        *_settings(_all_of(profile.steering or Steering())),
        "",
        "[hooks.keys]",
        *_settings(tables["hooks"].get("keys", {})),
    ]
    for key, block in config.snapshot.items():
        lines += ["", *_comment(f"{block.kind}, with the fields: {' '.join(block.columns)}")]
        lines += [f"[entities.{_key(key)}]", *_settings(tables["entities"][key])]
    for section in ("surfaces", "props", "panel"):
        for name, table in tables.get(section, {}).items():
            lines += ["", f"[{section}.{_key(name)}]", *_settings(table)]
    return "\n".join(lines) + "\n"


def _all_of(steering: Steering) -> dict[str, Any]:
    """Also the numbers that are only our defaults, which are the first to need correcting."""
    unused = [] if steering.gun_left else ["gun_rate", "gun_limit"]
    unused += [] if steering.fire else ["range"]
    unused += [] if steering.turn_falloff else ["turn_falloff", "least_turn_rate"]
    settings = msgspec.structs.asdict(steering).items()
    return {name: value for name, value in settings if value is not None and name not in unused}


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(sanitize(text, 4000), WIDTH)]


def _settings(table: dict[str, Any]) -> list[str]:
    return [f"{_key(name)} = {_value(value)}" for name, value in table.items()]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    """A host's names are escaped down to what is printable, since they may reach a terminal."""
    if isinstance(value, dict):
        return "{ " + ", ".join(_settings(value)) + " }"
    if isinstance(value, list):
        rows = [", ".join(map(_value, value[at : at + 8])) for at in range(0, len(value), 8)]
        if len(rows) > 1:
            return "[\n" + "".join(f"    {row},\n" for row in rows) + "]"
        return f"[{''.join(rows)}]"
    if isinstance(value, str):
        safe = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in value)
        return f'"{"".join(safe)}"'
    return str(value).lower().removesuffix(".0")
