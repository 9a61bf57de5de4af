"""A view: one core, fed with a guest's events, and the world that it shows."""

import contextlib
import math
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import msgspec

from vimp_tui.core import ClientCore
from vimp_tui.errors import CoreError
from vimp_tui.protocol import events, frames
from vimp_tui.protocol.config import Config
from vimp_tui.protocol.messages import parse
from vimp_tui.protocol.schema import Schema
from vimp_tui.world.frame_row_store import HAS_CAMERA, HAS_FRAMES, HAS_GAME, HAS_PREDICTED, RowStore
from vimp_tui.world.infer import complete, is_disc
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.profile import Hooks, Profile
from vimp_tui.world.state import Row, World
from vimp_tui.world.terrain import Terrain

# A core forgets frames, and the events in them, that nobody has sampled for a second.
UNSAMPLED_MS = 400
RESYNC_MS = 3000
MAX_WAITING = 6


class Viewpoint(Protocol):
    """The part of a view that a guest needs, whether the view is its own or a shared one."""

    @property
    def profile(self) -> Profile: ...

    @property
    def core(self) -> ClientCore | None: ...

    def apply(self, event: events.Event) -> None:
        """Raises `Rejected` once for each frame that the core could not read."""

    def look(self, now: float) -> World: ...

    def rows(self) -> dict[str, dict[str, Row]]: ...

    def close(self) -> None: ...


class _TakenFrame(msgspec.Struct):
    """One frame as the game core's `take_frames` gives it."""

    game: dict[str, msgspec.Raw] = {}
    camera: list[Any] | int | None = None


class View:
    """One game core, and the world that it makes of a guest's events.

    `divergence` turns on the core's record of its prediction errors.

    Frames wait until the core is next needed, or `batch` have come, since it is much quicker at
    several in a row. So only with a `batch` of 1 is a frame rejected as it arrives.
    """

    def __init__(
        self, game: Game, divergence: dict[str, Any] | None = None, *, batch: int = MAX_WAITING
    ) -> None:
        self.game = game
        self.profile = game.profile
        self.core: ClientCore | None = None
        self.terrain: Terrain | None = None
        self._divergence = divergence
        self._batch = batch
        self._config = Config({})
        self._hooks = Hooks()
        self._store = RowStore({})
        self._camera = 0.0, 0.0
        self._world: World | None = None
        self._sampled_at = self._pushed_at = math.inf
        self._recent: deque[events.Frame] = deque(maxlen=16)
        self._waiting: deque[events.Frame] = deque()
        self._rejected: deque[bytes] = deque()
        self._held: dict[str, None] = {}
        self._playing = False

    def apply(self, event: events.Event) -> None:
        if type(event) is events.Frame:
            self._frame(event)
        elif isinstance(event, events.Configured):
            self._configure(event)
        elif self.core and (handler := _HANDLERS.get(type(event))):
            self._catch_up()
            handler(self, self.core, event)

    def look(self, now: float) -> World:
        """The world as it is shown at `now`: interpolated, with the own actor predicted."""
        if self._world is None or self._world.time != now:
            if self.core:
                self._catch_up()
                self._sample(self.core, now)
            store = self._store
            rows = store.copy()
            self._world = World(
                now, store.schema, self.profile, self.terrain, self._camera, rows, [*store.effects]
            )
        return self._world

    @property
    def schema(self) -> Schema:
        return self._store.schema

    def rows(self) -> dict[str, dict[str, Row]]:
        """The lasting rows as of the newest frame. Unlike `look`, it leaves the core alone."""
        store = RowStore(self._store.schema)
        store.rows = self._store.copy()
        _apply_lasting([*self._recent, *self._waiting], store)
        return store.rows

    def close(self) -> None:
        self._waiting.clear()
        if self.core:
            self.core.close()
            self.core = None

    def _configure(self, event: events.Configured) -> None:
        # First what may fail, since other guests may be sharing this view.
        core = ClientCore(self.game.module, event.config, self._divergence)
        self.close()
        self.core = core
        self.profile = complete(self.game.profile, event.config)
        self._config = event.config
        self._hooks = self.profile.hooks or Hooks()
        self._store = RowStore(event.config.snapshot)
        self._recent.clear()
        self.terrain = self._world = None

    def _sample(self, core: ClientCore, now: float) -> None:
        self._sampled_at = now
        hot = core.sample(now)
        if len(hot) < 3 or not 0 <= hot[0] < 256:
            raise CoreError("the core's hot buffer has no header", "hot")
        flags = int(hot[0])
        if flags & HAS_FRAMES:
            self._take_frames(core, now)
        if flags & (HAS_GAME | HAS_PREDICTED):
            self._store.apply_hot(hot)
        if flags & HAS_CAMERA and math.isfinite(hot[1] + hot[2]):
            self._camera = hot[1], hot[2]
        self._store.expire(now)

    def _take_frames(self, core: ClientCore, now: float) -> None:
        schema = self._store.schema
        taken: list[_TakenFrame] = parse(
            core.call("take_frames") or b"[]", list[_TakenFrame], "frame"
        )
        for frame in taken:
            for key, rows in frame.game.items():
                # Hot rows come again in the hot buffer; only their removals are new.
                if key in schema and (schema[key].class_ != "hot" or b"null" in bytes(rows)):
                    self._store.apply({key: parse(rows, Any, "frame")}, now)
            if isinstance(frame.camera, list) and frame.camera[2:3] == [True]:
                for action in self._held:  # a camera reset makes the predictor forget them
                    core.call("apply_input", "down", action, now)

    def _frame(self, frame: events.Frame) -> None:
        if self.core:
            self._waiting.append(frame)
            if len(self._waiting) >= self._batch:
                self._catch_up()
        if self._rejected:
            raise frames.Rejected(self._rejected.popleft())

    def _catch_up(self) -> None:
        while self._waiting and self.core:
            self._push(self.core, self._waiting.popleft())

    def _push(self, core: ClientCore, frame: events.Frame) -> None:
        if frame.at - self._pushed_at > RESYNC_MS:
            self._keep_unshown_changes()
            core.call("resync")
        self._pushed_at = frame.at
        if not core.push_frame(frame.data, frame.at):
            return self._rejected.append(frame.data)
        self._recent.append(frame)
        self._sampled_at = min(self._sampled_at, frame.at)
        if frame.at - self._sampled_at > UNSAMPLED_MS:
            self._sample(core, frame.at)
        return None

    def _keep_unshown_changes(self) -> None:
        """Takes the lasting changes from frames that the core is about to throw away unshown."""
        _apply_lasting(self._recent, self._store)
        self._recent.clear()

    def _map(self, core: ClientCore, event: events.MapLoaded) -> None:
        if event.bare:
            self._keep_unshown_changes()
        self._recent.clear()
        core.set_map(event.map)
        disc = is_disc(self.profile, event.map)
        self.terrain = Terrain(event.map, disc, self.profile, self.game.tile_sheets)

    def _first_shot(self, core: ClientCore, event: events.FirstShot) -> None:
        self._store.first_shot(event.rows, event.at)

    def _cleared(self, core: ClientCore, event: events.Cleared) -> None:
        self._recent.clear()
        core.call("reset")
        self._store.clear(event.keys)
        if event.keys is None:
            self.terrain = None

    def _resumed(self, core: ClientCore, event: events.Resumed) -> None:
        core.call("reset")

    def _keyset(self, core: ClientCore, event: events.KeysetChanged) -> None:
        self._playing = event.playing
        self._held.clear()
        core.call("set_active", event.playing)

    def _admitted(self, core: ClientCore, event: events.Admitted) -> None:
        if isinstance(model := event.answers.get("model"), str):
            core.hook(self._hooks.model, model)

    def _panel(self, core: ClientCore, event: events.PanelChanged) -> None:
        core.hook(self._hooks.panel, msgspec.json.encode(event.items))

    def _key(self, core: ClientCore, event: events.KeySent) -> None:
        if not self._playing:
            return
        core.call("apply_input", "down" if event.down else "up", event.action, event.at)
        if not event.down:
            self._held.pop(event.action, None)
            return
        if self._config.is_held(event.action):
            self._held[event.action] = None
        if hook := self._hooks.keys.get(event.action):
            arguments = [event.at if each == "now" else each for each in hook.args]
            if spawned := core.hook(hook.call, *arguments):
                self._store.apply(parse(spawned, dict[str, Any], "shot"), event.at)

    def _aim(self, core: ClientCore, event: events.AimSent) -> None:
        core.call("apply_aim", event.x, event.y, event.flags, event.at)


def _apply_lasting(recent: Iterable[events.Frame], store: RowStore) -> None:
    """Most rows are in every frame, so only the newest version of each goes to the store."""
    newest: dict[str, dict[str, frames.Row | None]] = {}
    for frame in sorted(recent, key=lambda frame: frame.seq):
        with contextlib.suppress(frames.FrameError):
            for key, rows in frames.read_body(frame, store.schema)[0].items():
                if isinstance(rows, dict):
                    newest.setdefault(key, {}).update(rows)
    store.apply(newest, now=0)  # only effects have a time


_HANDLERS: dict[type[events.Event], Callable[[View, ClientCore, Any], None]] = {
    events.MapLoaded: View._map,
    events.FirstShot: View._first_shot,
    events.Cleared: View._cleared,
    events.Resumed: View._resumed,
    events.KeysetChanged: View._keyset,
    events.Admitted: View._admitted,
    events.PanelChanged: View._panel,
    events.KeySent: View._key,
    events.AimSent: View._aim,
}
