"""The lobby's HTTP routes, including its two WebSocket endpoints."""

import re
import time

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from vimp_tui.practice.game.served_files import ASSETS, GAME_ID
from vimp_tui.practice.host.connection import GuestConnection
from vimp_tui.practice.host.player import is_valid_name
from vimp_tui.practice.lobby import tokens
from vimp_tui.practice.lobby.lobby import Lobby
from vimp_tui.practice.lobby.room import ID_ALPHABET, ID_LENGTH
from vimp_tui.practice.lobby.signaling import SignalingSession
from vimp_tui.practice.lobby.websocket import ServerWebSocket

TOO_MANY_CONNECTIONS = 4009
UNPAGED_ROOMS = 15
PAGE_SIZE, MOST_PAGE_SIZE = 10, 50

_LOBBY = web.AppKey("lobby", Lobby)


def make_app(lobby: Lobby) -> web.Application:
    app = web.Application()
    app[_LOBBY] = lobby
    routes: dict[str, Handler] = {
        "/config": _config,
        "/game": _game,
        "/games/manifest.json": _manifests,
        f"{ASSETS}assets/core-{{version}}.wasm": _core,
    }
    for base in (f"/games/{GAME_ID}/", ASSETS):
        routes[f"{base}manifest.json"] = _manifest
        routes[f"{base}maps/manifest.json"] = _map_list
        routes[f"{base}maps/{{name}}"] = _map
    routes["/games/{id}/manifest.json"] = _unknown_game
    if not lobby.options.dedicated:
        routes |= {
            "/": _signaling,
            "/servers": _servers,
            "/rooms/{id}": _room,
            "/quickplay/{id}": _quickplay,
            "/dev/login": _login,
        }
    app.add_routes(web.get(path, handler) for path, handler in routes.items())
    return app


def _error(status: int, code: str) -> web.Response:
    return web.json_response({"error": code}, status=status)


async def _config(request: web.Request) -> web.Response:
    """A real lobby sends only its mode; this one also has a dedicated server's socket."""
    lobby = request.app[_LOBBY]
    mode = "dedicated" if lobby.options.dedicated else "lobby"
    version = lobby.package.manifest.get("version")
    config = {"mode": mode, "gameId": GAME_ID, "gameVersion": version, "wsPath": "/game"}
    return web.json_response(config | {"needsToken": lobby.options.require_token})


async def _manifests(request: web.Request) -> web.Response:
    return web.json_response([request.app[_LOBBY].package.manifest])


async def _manifest(request: web.Request) -> web.Response:
    return web.json_response(request.app[_LOBBY].package.manifest)


async def _unknown_game(request: web.Request) -> web.Response:
    return _error(404, "unknownGame")


async def _core(request: web.Request) -> web.Response:
    return web.Response(body=request.app[_LOBBY].package.core, content_type="application/wasm")


async def _map_list(request: web.Request) -> web.Response:
    maps = request.app[_LOBBY].package.manifest["maps"]
    return web.json_response({"version": maps["version"], "maps": maps["list"]})


async def _map(request: web.Request) -> web.Response:
    data = request.app[_LOBBY].package.maps.get(request.match_info["name"])
    return web.json_response(data) if data else _error(404, "unknownMap")


async def _servers(request: web.Request) -> web.Response:
    rooms = [room.describe() for room in request.app[_LOBBY].rooms if room.status == "online"]
    if search := request.query.get("search", "").strip().lower():
        prefix = search.removeprefix(f"{GAME_ID}/")
        rooms = [
            room
            for room in rooms
            if room["roomId"].startswith(prefix) or search in GAME_ID or search in room["info"]
        ]
    page = rooms
    if not search and len(rooms) > UNPAGED_ROOMS:
        offset, limit = _number(request, "offset", 0), _number(request, "limit", PAGE_SIZE)
        page = rooms[offset : offset + min(limit, MOST_PAGE_SIZE)]
    return web.json_response({"total": len(rooms), "servers": page})


def _number(request: web.Request, name: str, default: int) -> int:
    text = request.query.get(name, "")
    return int(text[:9]) if text.isdecimal() else default


async def _room(request: web.Request) -> web.Response:
    room_id = request.match_info["id"]
    if not re.fullmatch(f"[{ID_ALPHABET}]{{{ID_LENGTH}}}", room_id):
        return _error(400, "badRequest")
    if room := request.app[_LOBBY].find(room_id):
        return web.json_response({**room.describe(), "status": room.status})
    return _error(404, "unknownRoom")


async def _quickplay(request: web.Request) -> web.Response:
    rooms = request.app[_LOBBY].rooms if request.match_info["id"] == GAME_ID else []
    free = [room.describe() for room in rooms if room.status == "online" and not room.host.full]
    fullest = max(free, key=lambda room: room["currentPlayers"]) if free else None
    return web.json_response({"room": fullest})


async def _login(request: web.Request) -> web.Response:
    nick, back = request.query.get("nick", ""), request.query.get("returnUrl", "")
    if not is_valid_name(nick):
        return _error(400, "invalidNick")
    if not f"{back}/".startswith(f"{request.url.origin()}/"):
        return _error(400, "returnUrlNotAllowed")
    raise web.HTTPFound(URL(back).update_query(token=tokens.issue(nick)))


async def _signaling(request: web.Request) -> web.StreamResponse:
    socket = ServerWebSocket(request)
    if not socket.response.can_prepare(request):
        return web.Response(text=f"A practice room. Join it with: vimp-tui play {request.url}\n")
    address = request.get_extra_info("sockname")[0]
    if await socket.accept():
        await SignalingSession(request.app[_LOBBY], socket, address).run()
    return socket.response


async def _game(request: web.Request) -> web.StreamResponse:
    lobby = request.app[_LOBBY]
    if not (rooms := lobby.open_rooms()):
        return _error(404, "unknownRoom")
    socket = ServerWebSocket(request)
    if not await socket.accept():
        return socket.response
    connection = GuestConnection(rooms[0].host, socket, resumable=False)
    if _connects_too_often(lobby, request.remote):
        connection.close(TOO_MANY_CONNECTIONS)
    else:
        connection.begin()

    async def receive(text: str) -> None:
        connection.receive(text)

    try:
        await socket.serve(receive)
    finally:
        connection.forget()
    return socket.response


def _connects_too_often(lobby: Lobby, address: str | None) -> bool:
    if (most := lobby.options.connections_per_minute) is None:
        return False
    times, now = lobby.connection_times[address], time.monotonic()
    while times and now - times[0] > 60:
        times.popleft()
    if len(times) >= most:
        return True
    times.append(now)
    return False
