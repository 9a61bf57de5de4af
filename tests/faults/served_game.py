"""Faults in what is served to guests that come later."""

from typing import Any, Literal

from aiohttp import web

from tests.faults.registry import Scope, fault
from vimp_tui.practice.game.served_files import core_entries
from vimp_tui.protocol.messages import HostPort


@fault
def patch(
    scope: Scope, what: Literal["config", "auth", "manifest", "map"], changes: dict[str, Any]
) -> None:
    """Changes what guests are told, never how the host plays, by a JSON merge patch."""
    if what == "manifest":
        package = scope.lobby.package
        package.manifest = _merged(package.manifest, changes)
    else:
        port = {"config": HostPort.CONFIG, "auth": HostPort.FORM, "map": HostPort.MAP}[what]
        scope.on_send(port, lambda _, payload: _merged(payload, changes))


def _merged(target: Any, changes: Any) -> Any:
    """RFC 7386: objects merge, null removes a key, and anything else replaces."""
    if not isinstance(changes, dict):
        return changes
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in changes.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = _merged(merged.get(key), value)
    return merged


@fault
def require(scope: Scope, capability: str, engine_has: bool = True) -> None:
    """Makes the game need one more capability. A lobby whose engine lacks it says so."""
    manifest = scope.lobby.package.manifest
    manifest["requires"] = [*manifest["requires"], capability]
    if not engine_has:
        verdict = {"ok": False, "reason": "engine-too-old", "missing": [capability]}
        manifest["compat"] = verdict | {"text": f"the engine has no {capability}"}


@fault
def no_game_set(scope: Scope, key: str = "c1") -> None:
    """Leaves a snapshot key that has rows out of `parts.gameSets`."""
    patch(scope, "config", {"parts": {"gameSets": {key: None}}})


@fault
def unbound_key(scope: Scope) -> None:
    """Adds a player key, `jump`, that no key code presses."""
    patch(scope, "config", {"prediction": {"playerKeys": {"jump": {"key": 32}}}})


@fault
def serve_core(scope: Scope, data: bytes) -> None:
    """Serves other bytes as the core, under a version of their own."""
    package = scope.lobby.package
    package.core = data
    package.manifest |= core_entries(data)


@fault
def http(
    scope: Scope,
    path: str,
    status: int = 200,
    body: str = "",
    headers: dict[str, str] | None = None,
) -> None:
    """Gives this answer to every request whose path fits `path`, in which * is any text."""

    async def respond() -> web.Response:
        return web.Response(status=status, body=body.encode(), headers=headers)

    scope.hooks.responses[path] = respond
