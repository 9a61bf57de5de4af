"""Writes down what the guests of a local match do, as the ops of a scenario."""

import math
import os
import tempfile
from collections.abc import Iterator
from typing import Any

import msgspec

from vimp_tui.protocol.messages import GuestPort

Op = dict[str, Any]

# Ops beyond this go to a temporary file, so that a long match takes no more memory.
IN_MEMORY_BYTES = 1 << 20
# The answers that are secret, or that the runner would take for its own.
_NOT_KEPT = ("token", "id", "socketId")


class OpLog:
    """The participants and the timeline of a match so far."""

    def __init__(self) -> None:
        self.participants: list[dict[str, Any]] = []
        self.last_tick = 0
        self._count = 0
        self._lines = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115

    def join(self, tick: int, answers: dict[str, Any]) -> str:
        """Adds a participant and its `join`, and gives its id. Each entry gets a new one."""
        who = f"p{len(self.participants) + 1}"
        kept = {name: value for name, value in answers.items() if name not in _NOT_KEPT}
        self.participants.append({"id": who} | kept)
        self.add(tick, who, {"op": "join"})
        return who

    def add(self, tick: int, who: str, op: Op) -> None:
        self._lines.write(msgspec.json.encode({"tick": tick, "who": who} | op) + b"\n")
        self.last_tick = tick
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Op]:
        self._lines.seek(0)
        try:
            yield from map(msgspec.json.decode, self._lines)
        finally:
            self._lines.seek(0, os.SEEK_END)

    def close(self) -> None:
        self._lines.close()


def to_op(port: int, payload: object) -> Op | None:
    """The op for a message from a guest in the match. None if a scenario has no such op."""
    match port, payload:
        case GuestPort.KEYS, str(text):
            return _input_op(text.split(":")[1:])
        case GuestPort.CHAT, str(text):
            return {"op": "chat", "text": text}
        case GuestPort.VOTE, str() | list() if payload:
            return {"op": "vote", "data": payload}
    return None


def to_message(op: Op, input_seq: int) -> tuple[GuestPort, object]:
    """The port and payload that give the host what `vimp-sim` gives it for this op."""
    match op["op"]:
        case "chat":
            return GuestPort.CHAT, op.get("text")
        case "vote":
            return GuestPort.VOTE, op.get("data")
        case "aim":
            flags = 1 if op.get("flags") is None else op["flags"]
            return GuestPort.KEYS, f"{input_seq}:aim:{op.get('x')}:{op.get('y')}:{flags}"
        case _:
            return GuestPort.KEYS, f"{input_seq}:{op.get('action')}:{op.get('name')}"


def _input_op(parts: list[str]) -> Op | None:
    match parts:
        case ["aim", x, y, flags]:
            try:
                op: Op = {"op": "aim", "x": float(x), "y": float(y), "flags": int(flags)}
            except ValueError:
                return None
            return op if math.isfinite(op["x"] + op["y"]) and 0 <= op["flags"] < 1 << 32 else None
        case [action, name] if action != "aim":
            return {"op": "key", "action": action, "name": name}
    return None
