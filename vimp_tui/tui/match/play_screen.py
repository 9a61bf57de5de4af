"""The match screen of a player, who has game keys, chat, votes and recording."""

import re
from collections.abc import Callable, Mapping
from typing import Protocol

from textual import events

from vimp_tui.errors import UsageError
from vimp_tui.protocol.chat import MAX_CHAT_LENGTH
from vimp_tui.protocol.events import Configured, VoteOffered
from vimp_tui.protocol.votes import TEAM_VOTE
from vimp_tui.text import sanitize
from vimp_tui.tui.input import Controls, Keyset, KeyUp
from vimp_tui.tui.input.bindings import KeyTarget
from vimp_tui.tui.input.key_events import KeyDown
from vimp_tui.tui.match import hud
from vimp_tui.tui.match.hud import Hint, Item, Piece
from vimp_tui.tui.match.recent_events import MatchLog
from vimp_tui.tui.match.screen import MatchScreen
from vimp_tui.tui.match.vote_menu import Menu
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells, encode
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.world.profile import Steering

FLASH_MS = 120  # how long the hint of a key that acts once stays lit
MAX_HINTS = 16
_MAIN_ACTIONS = ("forward", "back", "left", "right", "fire", "boost")


class Recording(Protocol):
    """A recording that the player can turn on and off."""

    @property
    def on(self) -> bool: ...

    def toggle(self) -> None: ...


class PlayScreen(MatchScreen, inherit_bindings=False):
    """A match screen that also sends the player's keys, chat and votes to the host."""

    def __init__(
        self,
        match_log: MatchLog,
        render_options: RenderOptions,
        keyset: Keyset,
        recording: Recording | None = None,
    ) -> None:
        super().__init__(match_log.guest, render_options, match_log)
        self.controls = Controls(match_log.guest, keyset, self.to_world)
        self._recording = recording
        self._line: str | None = None  # the chat line being typed
        self._own_menu: Menu | None = None
        self._vote: tuple[VoteOffered, Menu] | None = None
        self._hints: dict[bool, list[tuple[str | None, Hint]]] = {}
        match_log.guest.on(Configured, lambda _: self._hints.clear())

    def on_mount(self) -> None:
        self.app.app_suspend_signal.subscribe(self, lambda _: self.controls.release_all(), True)
        self.app.watch(self.app, "app_focus", self._focus_changed, init=False)
        for clash in self.controls.clashes:
            self.match_log.notify(clash)

    def _focus_changed(self, focused: bool) -> None:
        if not focused:
            self.controls.release_all()

    def before_frame(self) -> None:
        self.controls.tick(alive=self.scene is not None and self.scene.playing)

    # Keys and mouse

    def take_key(self, event: events.Key) -> bool:
        # tmux holds Escape back for half a second, and joins it to the next key as Alt.
        if event.key.startswith("alt+") and self._means_escape(event):
            self.take_key(events.Key("escape", None))
            event = events.Key(event.key.removeprefix("alt+"), event.character)
        if self._line is not None:
            self._type(event, self._line)
            return True
        current_menu = self._current_menu(self.guest.clock())
        if event.key == "escape" and self.close_overlays():
            return True
        if current_menu and current_menu.take(getattr(event, "place", "") or event.key):
            return True
        if event.key == "escape":
            self._ask(
                "Leave the match?",
                {
                    "Leave": lambda: self.app.call_next(self.app.run_action, "leave(0)"),
                    "Stay": None,
                },
            )
        elif event.key == "ctrl+l":
            self.grid.invalidate()
        elif command := self.controls.key(event):
            self.run_command(command)
        return True

    def _means_escape(self, event: events.Key) -> bool:
        if isinstance(event, KeyDown) or self.controls.is_bound(event):
            return False
        return bool(self.has_overlays or self._current_menu(self.guest.clock()))

    def on_key_up(self, event: KeyUp) -> None:
        self.controls.key_up(event)
        self.draw_soon()

    def on_paste(self, event: events.Paste) -> None:
        if self._line is not None:
            self._line = (self._line + sanitize(event.text))[:MAX_CHAT_LENGTH]

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        self.controls.mouse(event)

    on_mouse_move = on_mouse_up = on_mouse_down

    def on_mouse_scroll_up(self) -> None:
        self.run_command("scroll_up" if self.shows_chat_history else "zoom_in")

    def on_mouse_scroll_down(self) -> None:
        self.run_command("scroll_down" if self.shows_chat_history else "zoom_out")

    def run_command(self, command: str) -> bool:
        if command in ("chat", "vote", "help"):
            self.controls.release_all()
        if command == "chat":
            self._line = ""
            self.close_chat_history()  # so that it opens at its newest line
            self.open_chat_history()
        elif command == "vote":
            self._open_votes()
        elif command == "record" and self._recording:
            self._recording.toggle()
        else:
            return super().run_command(command)
        return True

    # Chat

    def _type(self, event: events.Key, line: str) -> None:
        if event.key in ("enter", "escape"):
            if event.key == "enter":
                self.guest.say(line)
            self._line = None
            self.close_chat_history()
        elif event.key in ("pageup", "pagedown"):
            self.run_command("scroll_up" if event.key == "pageup" else "scroll_down")
            self.open_chat_history()  # it stays open while a line is typed
        elif event.key in ("backspace", "ctrl+w", "ctrl+u"):
            erased = {"backspace": r".$", "ctrl+w": r"\S*\s*$", "ctrl+u": ".*"}[event.key]
            self._line = re.sub(erased, "", line, count=1)
        elif event.is_printable and event.character:
            self._line = (line + event.character)[:MAX_CHAT_LENGTH]

    # Votes

    def _open_votes(self) -> None:
        guest = self.guest
        if self._own_menu:
            self._own_menu = None
        elif menu := guest.vote_menu:
            starts = {
                title: lambda name=name: guest.open_vote(name) for name, title in menu.items()
            }
            self._ask("Votes", starts)
        else:
            self.match_log.notify("This game has no votes")

    def _ask(self, title: str, choices: Mapping[str, Callable[[], object] | None]) -> None:
        def answer(index: int | None) -> None:
            self._own_menu = None
            if index is not None and (chosen := list(choices.values())[index]):
                chosen()

        self.controls.release_all()
        self._own_menu = Menu(title, list(choices), answer)

    def _current_menu(self, now: float) -> Menu | None:
        """Our own menu if one is open, else the newest vote that can still be answered."""
        votes = self.match_log.votes
        for name, vote in list(votes.items()):
            late = vote.duration is not None and now > vote.at + vote.duration
            decided = name == TEAM_VOTE and vote.from_host and self.guest.wanted_team
            if late or decided:
                del votes[name]
        if self._own_menu or not votes:
            return self._own_menu
        vote = max(votes.values(), key=lambda each: each.at)
        if self._vote is None or self._vote[0] is not vote:
            deadline = None if vote.duration is None else vote.at + vote.duration
            current_menu = Menu(vote.title, vote.options, lambda i: self._answer(vote, i), deadline)
            self._vote = vote, current_menu
        return self._vote[1]

    def _answer(self, vote: VoteOffered, index: int | None) -> None:
        self.match_log.votes.pop(vote.name, None)
        try:
            if index is not None:
                self.guest.vote(vote.name, vote.options[index])
        except UsageError:
            self.match_log.notify("That is no longer on offer")

    # Drawing

    def menu(self, now: float, columns: int) -> Cells | None:
        current_menu = self._current_menu(now)
        return current_menu.draw(now, self.painter, columns) if current_menu else None

    def bottom_line(self, columns: int, now: float) -> Cells:
        if self._line is None:
            return super().bottom_line(columns, now)
        line = self._line
        while line and len(encode(line)) > columns - 15:
            line = line[1:]
        typed = (
            Piece("say: ", ColorRole.ACCENT, BOLD),
            Piece(line),
            Piece(" ", ColorRole.TEXT, REVERSE),
        )
        left = Piece(f"{MAX_CHAT_LENGTH - len(self._line):>2}", ColorRole.DIM)
        return hud.bar(columns, self.painter, [typed], right=[[left]])

    def status(self) -> str:
        guest, scene = self.guest, self.scene
        if not guest.entered or (scene and scene.playing):
            return ""
        if guest.playing and (respawn := self._steering.respawn):
            keys = self.keys_for(respawn)
            return f"Press {keys[0]} to respawn" if keys else ""
        advice = ""
        if not guest.playing and guest.map and guest.team in guest.map.respawns:
            advice = "You play in the next round"
        elif guest.team and not guest.playing and not self._current_menu(guest.clock()):
            keys = self.keys_for("vote") if TEAM_VOTE in guest.vote_menu else []
            advice = f"Press {keys[0]} to join" if keys else ""
        return ". ".join(filter(None, (advice, super().status())))

    def badges(self) -> list[Item]:
        if self._recording and self._recording.on:
            return [[Piece(" REC ", ColorRole.BAD, BOLD | REVERSE)]]
        return []

    def hints(self, now: float) -> list[Hint]:
        """Those of keys that act are lit, which matters where a terminal cannot report releases."""
        playing = self.guest.playing
        if playing not in self._hints:
            self._hints[playing] = self._list_hints()
        return [
            hint._replace(active=True) if action and self._is_lit(action, now) else hint
            for action, hint in self._hints[playing]
        ]

    def _list_hints(self) -> list[tuple[str | None, Hint]]:
        """Each with its action, in the order in which a narrow terminal keeps them."""
        guest = self.guest
        main = [name for name in _MAIN_ACTIONS if guest.playing and getattr(self._steering, name)]
        actions = [
            *dict.fromkeys([*(getattr(self._steering, name) for name in main), *guest.actions])
        ]
        hints = [
            (action, Hint(keys[0], KeyTarget(action).label[:20]))
            for action in actions[:MAX_HINTS]
            if (keys := self.keys_for(action))
        ]
        commands = self.command_hints({"stat": "scores", "chat": "chat", "vote": "vote"})
        first = len(main) or len(hints)
        return [*hints[:first], *((None, hint) for hint in commands), *hints[first:]]

    def _is_lit(self, action: str, now: float) -> bool:
        if self.guest.config.is_held(action):
            return action in self.guest.held
        return 0 <= now - self.match_log.pressed_at.get(action, -FLASH_MS) < FLASH_MS

    def keys_for(self, command: str) -> list[str]:
        return self.controls.keys_for(command)

    def help_rows(self) -> tuple[dict[str, list[tuple[str, str]]], str]:
        return self.controls.help(), self.controls.advice

    @property
    def _steering(self) -> Steering:
        return self.guest.profile.steering or Steering()
