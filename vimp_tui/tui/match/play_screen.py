"""The match screen of a player, who has game keys, chat, votes and recording."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol

from textual import events

from vimp_tui.errors import UsageError
from vimp_tui.protocol.events import Configured, VoteOffered
from vimp_tui.protocol.votes import TEAM_VOTE
from vimp_tui.tui.input import Controls, Keyset, KeyUp
from vimp_tui.tui.input.key_events import KeyDown, is_repeat
from vimp_tui.tui.match.chat_commands import chat_commands
from vimp_tui.tui.match.chat_input import ChatInput
from vimp_tui.tui.match.help_sheet import COMMANDS_TITLE, Column, Help
from vimp_tui.tui.match.hud import Hint, Item, Piece
from vimp_tui.tui.match.key_hints import KeyGroup, key_groups
from vimp_tui.tui.match.placement import Area
from vimp_tui.tui.match.recent_events import MatchLog
from vimp_tui.tui.match.screen import QUITTING, SETTINGS, MatchScreen
from vimp_tui.tui.match.vote_menu import Menu
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.world.profile import Steering

FLASH_MS = 120  # how long the hint of a key that acts once stays lit
# An Enter that comes this soon after a host's vote was meant for the chat.
SURPRISE_MS = 400
LEFT_BUTTON = 1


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
        self._chat = ChatInput(
            lambda: chat_commands(self.guest),
            lambda: (row.name for row in self.guest.stat.rows.values()),
        )
        self._own_menu: Menu | None = None
        self._vote: tuple[VoteOffered, Menu] | None = None
        self._key_groups: dict[tuple[bool, bool], list[KeyGroup]] = {}
        match_log.guest.on(Configured, lambda _: self._key_groups.clear())

    def on_mount(self) -> None:
        self._show_clashes()

    def set_keyset(self, keyset: Keyset) -> None:
        self.controls.use(keyset)
        self._key_groups.clear()
        self._show_clashes()

    def _show_clashes(self) -> None:
        for clash in self.controls.clashes:
            self.match_log.notify(clash)

    def lose_keyboard(self) -> None:
        super().lose_keyboard()
        self.controls.release_all()

    def before_frame(self) -> None:
        self.controls.tick(alive=self.scene is not None and self.scene.playing)

    # Keys and mouse

    def take_key(self, event: events.Key) -> bool:
        # tmux holds Escape back for half a second, and joins it to the next key as Alt.
        if event.key.startswith("alt+") and self._means_escape(event):
            self.take_key(events.Key("escape", None))
            event = events.Key(event.key.removeprefix("alt+"), event.character)
        if self._chat.is_open:
            self._type(event)
            return True
        if event.key == "escape" and (is_repeat(event) or self.close_overlays()):
            return True
        if self._give_to_menu(event):
            return True
        if event.key == "escape":
            self._ask(
                "Leave the match?",
                {"Leave": lambda: self.app.call_next(self.app.run_action, "back"), "Stay": None},
            )
        elif event.key == "ctrl+l":
            self.grid.invalidate()
        elif command := self.controls.key(event):
            self.run_key_command(command, event)
        elif event.character == "/" and not self.controls.is_bound(event):
            self._open_chat("/")
        return True

    def _give_to_menu(self, event: events.Key) -> bool:
        """A host's vote that comes in mid-fight leaves the player's own keys to the game."""
        now = self.guest.clock()
        if (menu := self._current_menu(now)) is None:
            return False
        key = (getattr(event, "place", "") or event.key).removeprefix("kp_")
        if menu.asked_at is not None and self.scene and self.scene.playing and not key.isdigit():
            if self.controls.is_game_key(event):
                return False
            if key == "enter" and not menu.selected and now - menu.asked_at < SURPRISE_MS:
                return False
        if is_repeat(event) and key not in ("up", "down"):
            return False  # a key that is held does not answer the next question too
        return menu.take(key)

    def _means_escape(self, event: events.Key) -> bool:
        if isinstance(event, KeyDown) or self.controls.is_bound(event):
            return False
        return bool(self.has_overlays or self._current_menu(self.guest.clock()))

    def on_key_up(self, event: KeyUp) -> None:
        self.controls.key_up(event)
        self.draw_soon()

    def on_paste(self, event: events.Paste) -> None:
        if self._chat.is_open:
            self._chat.insert(event.text)

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        if not self._point_at_menu(event, clicked=event.button == LEFT_BUTTON):
            self.controls.mouse(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if event.button or not self._point_at_menu(event, clicked=False):
            self.controls.mouse(event)

    def on_mouse_up(self, event: events.MouseEvent) -> None:
        self.controls.mouse(event)

    def _point_at_menu(self, event: events.MouseEvent, clicked: bool) -> bool:
        """False if the mouse is not on a menu."""
        menu, area = self._current_menu(self.guest.clock()), self._composer.menu_area
        x, y = event.screen_x, event.screen_y - 1
        if not (menu and area and area.overlaps(Area(x, y, 1, 1))):
            return False
        menu.point_at(area.y + area.height - 1 - y, clicked)
        self.draw_soon()
        return True

    def run_command(self, command: str) -> bool:
        if command == "help":
            self.controls.release_all()
        if command == "chat":
            self._open_chat("")
        elif command == "vote":
            self._open_votes()
        elif command == "record" and self._recording:
            self._recording.toggle()
        else:
            return super().run_command(command)
        return True

    # Chat

    def _open_chat(self, text: str) -> None:
        self.controls.release_all()
        self._chat.open(text)
        self._composer.overlays.discard("help")
        self.close_chat_history()  # so that it opens at its newest line
        self.open_chat_history()

    def _type(self, event: events.Key) -> None:
        if event.key in ("enter", "escape"):
            if is_repeat(event):  # of the key that opened the line
                return
            if event.key == "enter":
                self.guest.say(self._chat.submit())
            self._chat.is_open = False
            self.close_chat_history()
        elif event.key in ("pageup", "pagedown"):
            self.run_command("scroll_up" if event.key == "pageup" else "scroll_down")
            self.open_chat_history()  # it stays open while a line is typed
        else:
            self._chat.take(event)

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
            asked_at = vote.at if vote.from_host else None
            answer = partial(self._answer, vote)
            self._vote = vote, Menu(vote.title, vote.options, answer, deadline, asked_at)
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

    def suggestions(self) -> list[Cells]:
        return self._chat.suggestions(self.painter) if self._chat.is_open else []

    def bottom_line(self, columns: int, now: float) -> Cells:
        if self._chat.is_open:
            return self._chat.draw(columns, self.painter)
        return super().bottom_line(columns, now)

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
        state = self.guest.playing, self.painter.ascii
        if state not in self._key_groups:
            self._key_groups[state] = key_groups(self.guest, self.keys_for, self.painter.ascii)
        lit = self._lit_actions(now)
        hints = [
            Hint(" ".join(keys.values()), label, tuple(keys[name] for name in keys if name in lit))
            for keys, label in self._key_groups[state]
        ]
        return [*hints, Hint("esc", "leave")]

    def _lit_actions(self, now: float) -> set[str]:
        pressed, is_held = self.match_log.pressed_at, self.guest.config.is_held
        recent = (action for action, at in pressed.items() if 0 <= now - at < FLASH_MS)
        return {*self.guest.held, *(action for action in recent if not is_held(action))}

    def keys_for(self, command: str) -> list[str]:
        return self.controls.keys_for(command)

    def help(self) -> Help:
        keys = self.controls.help()
        app = {"App": [*keys.pop("App", []), SETTINGS]}
        quitting = [("esc enter", "leave"), *QUITTING]
        rest: Column = {COMMANDS_TITLE: chat_commands(self.guest), "Quit": quitting}
        return Help([keys, app, rest], self.controls.advice)

    @property
    def _steering(self) -> Steering:
        return self.guest.profile.steering or Steering()
