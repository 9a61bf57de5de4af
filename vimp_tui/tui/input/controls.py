"""Turns a player's keys and mouse into a guest's actions."""

from typing import TYPE_CHECKING

from textual import events as terminal

from vimp_tui.protocol import events
from vimp_tui.tui.input.bindings import Bindings, KeyTarget
from vimp_tui.tui.input.emulated_key_holds import KeyLatches
from vimp_tui.tui.input.key_events import KeyDown, KeyUp, is_repeat, names_of
from vimp_tui.tui.input.keyset import COMMANDS, REPEATING_COMMANDS, Keyset
from vimp_tui.tui.input.mouse_aim import MouseAim, ToWorld
from vimp_tui.world.profile import Steering

if TYPE_CHECKING:
    from vimp_tui.guest import Guest


class Controls:
    """A player's keyboard and mouse, bound to one guest.

    `to_world` turns a screen cell's column and row into a point of the world.
    """

    def __init__(self, guest: "Guest", keyset: Keyset, to_world: ToWorld) -> None:
        self.guest = guest
        self.keyset = keyset
        self.reports_releases = False
        self._latches = KeyLatches(guest)
        self._pointer = MouseAim(guest, to_world)
        self._down: dict[str, str] = {}  # actions by the place of the key that holds them
        self._alive = False
        self._bind()
        guest.on(events.Configured, lambda _: self._bind())
        guest.on(events.KeysetChanged, self._new_actor)
        guest.on(events.Interrupted, lambda _: self._latches.release_all())

    @property
    def clashes(self) -> list[str]:
        """What the player should be told about keys that are not where they were wanted."""
        return list(dict.fromkeys(line for each in self._bindings[::-1] for line in each.clashes))

    def key(self, event: terminal.Key) -> str | None:
        """Presses a game's key, or returns the name of the app's command."""
        target = self._target(event)
        repeat = is_repeat(event)
        self.reports_releases |= isinstance(event, KeyDown) and event.has_release
        if target is None:
            return None
        if not target.is_command:
            self._press(target.name, event, repeat)
        elif target.name == "stop":
            self.release_all()
        elif not repeat or target.name in REPEATING_COMMANDS:
            return target.name
        return None

    def is_bound(self, event: terminal.Key) -> bool:
        return self._target(event) is not None

    def is_game_key(self, event: terminal.Key) -> bool:
        target = self._target(event)
        return target is not None and not target.is_command

    def use(self, keyset: Keyset) -> None:
        self.release_all()
        self.keyset = keyset
        self._bind()

    def key_up(self, event: KeyUp) -> None:
        self.reports_releases = True
        action = self._down.pop(event.place, None)
        if action and action not in self._down.values():
            self._latches.release(action)

    def mouse(self, event: terminal.MouseEvent) -> None:
        self._pointer.mouse(event)

    def tick(self, alive: bool) -> None:
        """Call for each picture, with whether the guest has a living actor."""
        if self.guest.frame is None:  # between a resume and its first frame, nobody can tell
            self._alive = alive = False
        if self._alive and not alive:
            self._stop()
        self._alive = alive
        self._pointer.tick()
        for action in self.guest.held:  # a resume presses again what was let go meanwhile
            if action not in self._down.values() and action not in self._latches:
                self.guest.release(action)

    def release_all(self) -> None:
        """Call whenever keys stop reaching `key` and `key_up`."""
        self._down.clear()
        self._stop()

    def keys_for(self, name: str) -> list[str]:
        """The keys of a command, or of an action that can be pressed now."""
        bindings = self._bindings[self.guest.playing]
        return bindings.keys_of(KeyTarget(name)) or bindings.keys_of(KeyTarget(name, True))

    def help(self) -> dict[str, list[tuple[str, str]]]:
        """Titled lists of keys and what they do."""
        config = self.guest.config
        in_order = dict.fromkeys((*self._steering.moves.values(), *config.actions[True]))
        sections = {"Playing": self._rows(True, [KeyTarget(action) for action in in_order])}
        if config.takes_aim(True):
            sections["Playing"] += [("click", "aim"), ("right click", "double tap")]
        if not self.guest.playing:
            sections["Watching"] = self._rows(False, [*map(KeyTarget, config.actions[False])])
        sections["App"] = self._bindings[self.guest.playing].help_rows(COMMANDS)
        return {title: rows for title, rows in sections.items() if rows}

    @property
    def advice(self) -> str:
        """How to drive in this terminal, if that needs saying."""
        if self.reports_releases:
            return ""
        turns = "Tap to turn a little, hold to keep turning, add Shift for 45 degrees."
        if not self._steering.forward:
            return turns
        return f"{turns} The throttle stays on until you press the opposite key."

    @property
    def _steering(self) -> Steering:
        return self.guest.profile.steering or Steering()

    def _bind(self) -> None:
        config = self.guest.config
        self._bindings = [Bindings(self.keyset, config, self._steering, p) for p in (False, True)]

    def _rows(self, playing: bool, targets: list[KeyTarget]) -> list[tuple[str, str]]:
        keys_of = self._bindings[playing].keys_of
        return [(" ".join(keys), each.label) for each in targets if (keys := keys_of(each))]

    def _target(self, event: terminal.Key) -> KeyTarget | None:
        targets = self._bindings[self.guest.playing].targets
        names = names_of(event)
        if isinstance(event, KeyDown):
            # Where Ctrl or Alt is a game's key, holding it must not mute the others.
            held = {"ctrl", "alt"} & {event.place, *self._down}
            names += (event.place,) if held else ()
        return next((targets[name] for name in names if name in targets), None)

    def _press(self, action: str, event: terminal.Key, repeat: bool) -> None:
        guest = self.guest
        if not guest.playing or not guest.config.is_held(action):
            if not repeat:
                guest.press(action)
            return
        if isinstance(event, KeyDown):
            self._down[event.place] = action
        if self.reports_releases and isinstance(event, KeyDown):
            self._latches.forget(action)
            guest.press(action)  # a repeat too: it brings back a key held since before a menu
        else:
            shifted = (event.character or "").isupper() or "shift+" in event.key
            self._latches.press(action, self._steering, shifted)

    def _new_actor(self, event: events.KeysetChanged) -> None:
        """Only a finger that is still on its key carries over to a new round.

        A resume also begins with a spectator's keys. So this is not taken for a death, which would
        release the keys that the resume is about to press again.
        """
        self._latches.release_all()
        if not event.playing:
            self._alive = False
            self._pointer.release()

    def _stop(self) -> None:
        self._latches.release_all()
        self._pointer.release()
        self.guest.release_all()
