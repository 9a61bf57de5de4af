"""The client of a lobby's or a dedicated server's routes: rooms, manifests, cores and maps."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Iterable, Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any, Literal, TypeVar
from urllib.parse import quote

import msgspec
from yarl import URL

from vimp_tui.errors import JoinError, ProtocolError
from vimp_tui.lobby import core_cache
from vimp_tui.lobby.http import Http
from vimp_tui.lobby.target import Target, is_loopback, parse_target
from vimp_tui.lobby.tls import trust
from vimp_tui.protocol.form import NAME_RULE
from vimp_tui.protocol.maps import MAX_SHEET_BYTES, read_tile_sheet
from vimp_tui.protocol.messages import parse
from vimp_tui.protocol.required_capabilities import check_playable
from vimp_tui.text import sanitize

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_CORE_BYTES = 32 << 20
MAX_ROOMS = 1000
MAX_MAPS = 256
MAX_SHEETS, MAX_ALL_SHEETS_BYTES, SHEETS_WAIT_S = 16, 8 << 20, 5
HOST_CHANGE_WAIT_S = 90
_PAGE = 50


class Room(msgspec.Struct, frozen=True):
    """A room as a lobby lists it. A dedicated server is one, with the id `dedicated`."""

    id: str
    game: str
    info: str = ""
    players: int = 0
    size: int | None = None
    region: str = ""

    @property
    def full(self) -> bool:
        return self.size is not None and self.players >= self.size


class _Listing(msgspec.Struct, rename="camel"):
    """One row of a lobby's room list, as any engine sends it."""

    game_id: str
    room_id: str | None = None
    host_id: str = ""
    name: str | None = None
    info: str | None = None
    map_name: str | None = None
    current_players: int = 0
    max_players: int | None = None
    region: str | None = None
    status: str = "online"

    def room(self) -> Room:
        info = self.info or ", ".join(filter(None, (self.name, self.map_name)))
        id, game = sanitize(self.room_id or self.host_id, 64), sanitize(self.game_id, 64)
        region = sanitize(self.region or "", 32)
        return Room(id, game, sanitize(info, 80), self.current_players, self.max_players, region)


class _Page(msgspec.Struct):
    """One page of a lobby's room list."""

    servers: list[msgspec.Raw]
    total: int = 0

    def rooms(self) -> Iterator[Room]:
        """Hosts describe their own rooms, so a bad row costs only that room."""
        for row in self.servers[:MAX_ROOMS]:
            try:
                yield parse(row, _Listing, "room").room()
            except ProtocolError as error:
                log.debug("skipped a row of the room list: %s", error)


class ServerConfig(msgspec.Struct, rename="camel"):
    """A server's answer to `/config`, which says what kind of server it is."""

    mode: Literal["lobby", "dedicated"]
    game_id: str = ""
    ws_path: str = "/game"
    needs_token: bool = True  # only a practice room says


class _Entries(msgspec.Struct):
    """The files that a game's manifest points to."""

    wasm: str


class _MapList(msgspec.Struct):
    """The names of a game's maps, in its manifest."""

    names: list[str] = msgspec.field(default=[], name="list")


class _Manifest(msgspec.Struct, rename="camel"):
    """The parts of a game's manifest that the client needs."""

    id: str
    entries: _Entries
    version: str | int = ""
    maps: _MapList = msgspec.field(default_factory=_MapList)
    maps_base: str | None = None
    compat: dict[str, Any] | None = None
    requires: list[str] | None = None


class ServerClient:
    """The client of one lobby or dedicated server that has answered. `open_server` makes it."""

    def __init__(self, target: Target, http: Http, config: ServerConfig) -> None:
        self.target = target
        self.http = http
        self.origin = http.origin
        self.dedicated = config.mode == "dedicated" or target.socket_path is not None
        self.socket_path = target.socket_path or config.ws_path
        self.loopback = is_loopback(self.origin.host)
        self.needs_token = config.needs_token and not self.dedicated
        self._game_id = config.game_id

    def __repr__(self) -> str:
        return f"<ServerClient {self.origin}>"

    async def rooms(self) -> list[Room]:
        if self.dedicated:
            game = self._game_id or next(iter(await self.games()), "")
            return [Room("dedicated", sanitize(game, 64))]
        rooms: dict[str, Room] = {}
        for offset in range(0, MAX_ROOMS, _PAGE):
            page = await self._json(f"/servers?offset={offset}&limit={_PAGE}", _Page)
            rooms |= {room.id: room for room in page.rooms()}
            if not page.servers or offset + len(page.servers) >= min(page.total, MAX_ROOMS):
                break
        return list(rooms.values())

    async def room(self, id: str | None = None) -> Room:
        """The room with that id or the target's; else the emptiest, of the target's game."""
        rooms = await self.rooms()
        if self.dedicated:
            return rooms[0]
        if id := (id or self.target.room or "").strip().lower():
            listed = next((room for room in rooms if room.id.lower() == id), None)
            return listed or await self._unlisted_room(id)
        game = self.target.game
        rooms = [room for room in rooms if game in (None, room.game.lower())]
        if not rooms:
            of_game = f" of {game}" if game else ""
            raise JoinError(f"{self.origin} has no room{of_game}; host one in a browser", "no_room")
        return min(rooms, key=lambda room: (room.full, room.players))

    async def games(self) -> dict[str, str]:
        """The titles of the served games, by id."""
        manifests = await self._json("/games/manifest.json", list[dict[str, Any]])
        return {
            sanitize(each.get("id"), 64): sanitize(each.get("title") or each.get("id"), 64)
            for each in manifests
        }

    async def manifest(self, game_id: str) -> dict[str, Any]:
        manifest = await self._json(f"/games/{quote(game_id, '')}/manifest.json", dict[str, Any])
        typed = _typed(manifest)
        check_playable(game_id, typed.compat or {})
        return manifest

    async def core(self, manifest: dict[str, Any]) -> bytes:
        """The game's `.wasm`, from the cache if this host has served this version before."""
        typed = _typed(manifest)
        url = self.http.url(typed.entries.wasm)
        if url.path.startswith("/@fs/"):  # a development server's core changes under one name
            return await self._get(typed.entries.wasm, MAX_CORE_BYTES)
        key = f"{url.host} {url.path_qs} {typed.version}"
        if (wasm := core_cache.read(typed.id, key)) is None:
            wasm = await self._get(typed.entries.wasm, MAX_CORE_BYTES)
            core_cache.keep(typed.id, key, wasm)
            log.info("downloaded the game core of %s, %d bytes", sanitize(typed.id, 64), len(wasm))
        return wasm

    async def maps(self, manifest: dict[str, Any]) -> dict[str, dict[str, Any]]:
        """The game's maps by name, as they are served."""
        typed = _typed(manifest)
        base = (typed.maps_base or f"/games/{quote(typed.id, '')}/maps").rstrip("/")
        return {
            name: await self._json(f"{base}/{quote(name, '')}", dict[str, Any])
            for name in typed.maps.names[:MAX_MAPS]
        }

    async def tile_sheets(
        self, manifest: dict[str, Any], maps: Iterable[dict[str, Any]]
    ) -> dict[str, bytes]:
        """The images of those maps' tiles, by name, without any that is missing, large or slow."""
        base = str(manifest.get("assetsBase") or f"/games/{quote(_typed(manifest).id, '')}/")
        names = dict.fromkeys(sheet.img for sheet in map(read_tile_sheet, maps) if sheet)
        sheets: dict[str, bytes] = {}
        deadline = asyncio.get_running_loop().time() + SHEETS_WAIT_S
        for name in list(names)[:MAX_SHEETS]:
            try:
                async with asyncio.timeout_at(deadline):
                    image = await self._get(
                        f"{base.rstrip('/')}/img/{quote(name)}", MAX_SHEET_BYTES
                    )
            except (JoinError, TimeoutError) as error:
                log.info("no colours from the tile sheet %r: %s", name, str(error) or "too slow")
                continue
            room = min(MAX_SHEET_BYTES, MAX_ALL_SHEETS_BYTES - sum(map(len, sheets.values())))
            if len(image) <= room:
                sheets[name] = image
        return sheets

    async def dev_login(self, auth_url: str, nick: str) -> str:
        """A token for this lobby from a development auth service."""
        service = parse_target(auth_url, "http")
        credentials = service.credentials
        if credentials is None and service.origin == self.origin:
            credentials = self.http.credentials
        # The real service knows a lobby on this machine only as localhost.
        names = (
            [self.origin, self.origin.with_host("localhost")] if self.loopback else [self.origin]
        )
        async with contextlib.aclosing(Http(service.origin, self.http.trust, credentials)) as http:
            for lobby in dict.fromkeys(names):
                login = URL("/dev/login").with_query(nick=nick, returnUrl=f"{lobby}/")
                with contextlib.suppress(ValueError, KeyError):
                    return URL(await http.redirect(str(login)) or "").query["token"]
        raise JoinError(
            f"{service.origin} gave no token for {nick!r}; it must be a development auth service "
            f"that allows {self.origin}, and {NAME_RULE}",
            "token",
        )

    async def _unlisted_room(self, id: str) -> Room:
        """Engine 0.36 lists no room that is changing its host, but has a route for each."""
        changing = False
        for _ in range(HOST_CHANGE_WAIT_S):
            failure = None
            try:
                listing = await self._listing(id)
            except JoinError as error:
                if not changing:  # once the room is known to live, only a 404 ends the wait
                    raise
                log.debug("no news of the room %r: %s", id, error)
                failure = error
            else:
                if listing is None:
                    raise JoinError(
                        f"{self.origin} has no room {id!r}; see `vimp-tui rooms`", "no_room"
                    )
                if listing.status not in ("migrating", "handing_off"):
                    return listing.room()
                if not changing:
                    log.info("the room %r is changing its host; waiting", id)
                changing = True
            await asyncio.sleep(1)
        raise failure or JoinError(
            f"the room {id!r} has found no new host; pick another", "no_room"
        )

    async def _listing(self, id: str) -> _Listing | None:
        # The lobby answers 400 to a text that cannot be a room's id.
        absent = HTTPStatus.NOT_FOUND, HTTPStatus.BAD_REQUEST
        body = await self.http.get(f"/rooms/{quote(id, '')}", absent=absent)
        try:
            return None if body is None else parse(body, _Listing, "room")
        except ProtocolError as error:  # engine 0.14 may answer any path with its page
            log.debug("%s has no route for a room: %s", self.origin, error)
            return None

    async def _get(self, reference: str, *limit: int) -> bytes:
        if (body := await self.http.get(reference, *limit)) is None:
            raise JoinError(f"{self.origin} does not serve {reference}", "http")
        return body

    async def _json(self, reference: str, kind: type[T]) -> T:
        try:
            return parse(await self._get(reference), kind, f"answer to {reference}")
        except ProtocolError as error:
            raise JoinError(str(error), error.cause) from error


def _typed(manifest: dict[str, Any]) -> _Manifest:
    try:
        return msgspec.convert(manifest, _Manifest)
    except msgspec.ValidationError as error:
        raise JoinError(f"the game's manifest is not valid: {error}", "protocol") from error


@contextlib.asynccontextmanager
async def open_server(
    target: str, *, ca: str | Path | None = None, insecure: bool = False
) -> AsyncIterator[ServerClient]:
    parsed, trusted = parse_target(target), trust(ca, insecure)
    async with contextlib.AsyncExitStack() as stack:

        async def reach(origin: URL) -> ServerClient:
            http = Http(origin, trusted, parsed.credentials)
            stack.push_async_callback(http.aclose)
            return ServerClient(parsed, http, await _read_config(http, parsed))

        try:
            server = await reach(parsed.origin)
        except JoinError as error:
            if parsed.scheme_given or error.cause != "no_tls":
                raise
            if parsed.credentials and not is_loopback(parsed.origin.host):
                raise JoinError(
                    f"{parsed.origin} does not speak TLS; to send the password unencrypted, "
                    "begin the address with http://",
                    error.cause,
                ) from None
            server = await reach(parsed.origin.with_scheme("http"))
        log.info("%s is a %s", server.origin, "dedicated server" if server.dedicated else "lobby")
        yield server


async def _read_config(http: Http, target: Target) -> ServerConfig:
    try:
        body = await http.get("/config")
        if body is not None:
            return parse(body, ServerConfig, "configuration")
        reason = "it has no /config"
    except ProtocolError as error:
        log.debug("%s: %s", http.origin, error)
        reason = "its /config is not a VIMP configuration"
    except JoinError as error:
        if not target.sub_path or error.cause != "http":
            raise
        log.debug("%s", error)
        reason = "it does not serve /config"
    advice = "check the address"
    if target.sub_path:
        advice = (
            f"VIMP cannot be served under a path such as {target.sub_path}, since the engine's "
            "routes begin at the root; give the server a host name or a port of its own"
        )
    raise JoinError(f"{http.origin} is not a VIMP lobby or server: {reason}; {advice}", "not_vimp")
