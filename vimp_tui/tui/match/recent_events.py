"""What has happened to a guest and is still worth showing. It outlives any one screen."""

import math
from collections import deque

from msgspec.structs import replace

from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.votes import HOST_VOTE
from vimp_tui.tui.input.bindings import in_words
from vimp_tui.tui.match.kills import KillTracker
from vimp_tui.tui.match.network_stats import NetworkStats

HISTORY = 300
BANNER_MS = 2500
RESULT_MS = 5000
CAPTION_MS = 1800
SHAKE_MS = 250

_HOST_VOTE_RESULTS = ("v:13", "v:14", "v:15")
_INTERRUPTIONS = {
    "dropped": "The connection dropped. Reconnecting...",
    "host_change": "The room is changing its host. Hold on...",
}


def is_result(event: events.Announced) -> bool:
    return event.kind in ("winner", "game_over")


class MatchLog:
    """A listener that keeps a guest's chat, votes, kills, banners and sounds for the match screen.

    A guest that is rebuilt `from_keyframe` begins with chat lines that were said earlier.
    """

    def __init__(self, guest: Guest, from_keyframe: bool = False) -> None:
        self.guest = guest
        self._keyframe_at = guest.clock() if from_keyframe else None
        self.chat: deque[events.ChatLine] = deque(maxlen=HISTORY)
        self.votes: dict[str, events.VoteOffered] = {}
        self.kills = KillTracker(guest)
        self.network = NetworkStats(guest)
        self.pressed_at: dict[str, float] = {}
        self._interruption = ""
        self._warnings_shown = 0
        self._shaken_at = -math.inf
        self._announcement: events.Announced | None = None
        self._sounds: deque[events.Sound] = deque(maxlen=3)
        guest.on(events.ChatLine, self._said)
        guest.on(events.Frame, self._frame)
        guest.on(events.Sound, self._sounds.append)
        guest.on(events.Announced, self._announced)
        guest.on(events.VoteOffered, self._offered)
        guest.on(events.KeySent, self._pressed)
        guest.on(events.Interrupted, self._interrupted)
        guest.on(events.Entered, self._entered)
        guest.on(events.Loading, self._drop_votes)
        guest.on(
            events.ResumeRefused, lambda _: self.notify("Your place was not kept; joining anew")
        )
        guest.on(events.Warned, lambda _: self._show_warnings())
        for kind in (
            events.Frame,
            events.StatChanged,
            events.KeysetChanged,
            events.Loading,
            events.Interrupted,
        ):
            guest.on(kind, self.kills.take)
        guest.on(events.HostChanged, self._host_changed)

    def notify(self, text: str) -> None:
        """Adds a line of our own to the chat."""
        self.chat.append(events.ChatLine(self.guest.clock(), text))

    def announcement(self, now: float) -> events.Announced | None:
        """The host's newest one, while it is shown."""
        event = self._announcement
        if event is None or not event.text:
            return None
        return event if now - event.at < (RESULT_MS if is_result(event) else BANNER_MS) else None

    def is_shaken(self, now: float) -> bool:
        """Whether a browser's camera would be shaking, which is how a game says "you are hit"."""
        return now - self._shaken_at < SHAKE_MS

    def captions(self, now: float) -> list[str]:
        """Recent sounds in words: `roundStart` is `round start`."""
        names = (sound.name for sound in self._sounds if now - sound.at < CAPTION_MS)
        return list(dict.fromkeys(map(in_words, names)))

    @property
    def pause_reason(self) -> str:
        """Why the match stands still, if it does."""
        guest = self.guest
        if guest.closed:
            return "" if guest.closed.cause == "left" else guest.closed.message
        return "" if guest.entered else self._interruption or "Loading the map..."

    def _frame(self, frame: events.Frame) -> None:
        if frame.shake:
            self._shaken_at = frame.at

    def _said(self, line: events.ChatLine) -> None:
        if line.code in _HOST_VOTE_RESULTS:
            self.votes.pop(HOST_VOTE, None)
        if line.at == self._keyframe_at:
            line = replace(line, at=-math.inf)
        else:
            self.kills.take(line)
        if line.text:
            self.chat.append(line)

    def _announced(self, event: events.Announced) -> None:
        self._announcement = event

    def _offered(self, vote: events.VoteOffered) -> None:
        self.votes[vote.name] = vote

    def _pressed(self, event: events.KeySent) -> None:
        if event.down:
            self.pressed_at[event.action] = event.at

    def _interrupted(self, event: events.Interrupted) -> None:
        self._interruption = _INTERRUPTIONS[event.cause]
        self._drop_votes(event)

    def _drop_votes(self, event: events.Event) -> None:
        """The host forgets its votes. The one about the host is the lobby's, and goes on."""
        self.votes = {name: vote for name, vote in self.votes.items() if name == HOST_VOTE}

    def _entered(self, event: events.Entered) -> None:
        if self._interruption:
            self.notify("Back in the match")
        self._interruption = ""
        self._show_warnings()

    def _show_warnings(self) -> None:
        """Only in the match, or they would fade while a person fills in the form."""
        if self.guest.entered:
            for text in self.guest.warnings[self._warnings_shown :]:
                self.notify(text)
            self._warnings_shown = len(self.guest.warnings)

    def _host_changed(self, event: events.HostChanged) -> None:
        self.votes.pop(HOST_VOTE, None)
        # In the other modes the new host says so itself.
        if event.mode == "cold":
            self.notify("The room has a new host, and the match starts over")
