"""The link's health over the last few seconds, as one guest sees it."""

import contextlib
import math
from collections import deque
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from vimp_tui.errors import CoreError
from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.tui.match.hud import number

WINDOW_MS = 5000
OVERDUE_MS = 1000
PING_COLUMNS = ("latency", "ping")
# With this the core compares its prediction with every frame, and keeps the newest results.
DIVERGENCE = {"defaultThreshold": -1, "capacity": 32}


class _Arrival(NamedTuple):
    """When one frame came, with its number and its size."""

    at: float
    seq: int
    size: int


class NetworkStats:
    """A listener that measures one guest's loss, gaps, input delay and prediction error."""

    def __init__(self, guest: Guest) -> None:
        self._guest = guest
        self._frames: deque[_Arrival] = deque(maxlen=1000)
        self._unanswered: deque[tuple[int, float]] = deque(maxlen=100)
        self._answers: deque[float] = deque(maxlen=9)
        self._errors: deque[float] = deque(maxlen=90)
        guest.on(events.Frame, self._frame)
        guest.on(events.KeySent, self._input)
        guest.on(events.AimSent, self._input)
        guest.on(events.KeysetChanged, lambda _: self._unanswered.clear())
        # No frames are sent during a map load, and a new host counts them anew.
        guest.on(events.Entered, lambda _: self._frames.clear())

    @property
    def ping(self) -> float | None:
        """In ms. Only the host can measure it, and it tells everyone in the stat table."""
        stat = self._guest.stat
        if stat.is_leaderboard:
            return None
        for column in PING_COLUMNS:
            if column in stat.config.columns and self._guest.id in stat.rows:
                return stat.value(self._guest.id, column)
        return None

    def stats(self, now: float) -> list[tuple[str, str]]:
        frames = [each for each in self._frames if now - each.at <= WINDOW_MS]
        rows = [
            ("ping", "-" if self.ping is None else f"{number(self.ping)} ms"),
            ("input answered in", self._answer_time(now)),
        ]
        if len(frames) > 1 and (seconds := (now - frames[0].at) / 1000) > 0:
            numbers = {each.seq for each in frames}
            gap = max(b - a for a, b in pairwise([*(each.at for each in frames), now]))
            rows += [
                ("loss", f"{1 - len(numbers) / (max(numbers) - min(numbers) + 1):.1%}"),
                ("frames", f"{(len(frames) - 1) / seconds:.0f} /s"),
                ("longest gap", f"{gap:.0f} ms"),
                ("received", f"{sum(each.size for each in frames) / seconds / 1000:.1f} KB/s"),
            ]
        else:
            rows.append(("frames", "none"))
        errors = self._prediction_errors()
        error = f"{median(errors):.1f}, at most {max(errors):.1f}" if errors else "-"
        return [*rows, ("prediction error", error)]

    def _answer_time(self, now: float) -> str:
        """Older, quicker answers must not hide an input that the host is ignoring."""
        if self._unanswered and (waited := now - self._unanswered[0][1]) > OVERDUE_MS:
            return f"over {waited:.0f} ms"
        return f"{median(self._answers):.0f} ms" if self._answers else "-"

    def _prediction_errors(self) -> deque[float]:
        """How far the predicted position was from the host's, in world units."""
        guest = self._guest
        if not guest.playing or not guest.view.core:
            self._errors.clear()
            return self._errors
        slots = guest.profile.state.x or 0, guest.profile.state.y or 1
        # A core that has failed ends the guest at the next look.
        with contextlib.suppress(CoreError, IndexError):
            taken = guest.view.core.take_divergence()
            for record in taken.records if taken else ():
                dx, dy = (record.delta[slot] for slot in slots)
                if dx is not None and dy is not None:
                    self._errors.append(math.hypot(dx, dy))
        return self._errors

    def _input(self, event: events.KeySent | events.AimSent) -> None:
        if self._guest.playing:
            self._unanswered.append((event.seq, event.at))

    def _frame(self, frame: events.Frame) -> None:
        self._frames.append(_Arrival(frame.at, frame.seq, len(frame.data)))
        if frame.player is None:  # only an actor answers
            self._unanswered.clear()
        while (
            frame.player and self._unanswered and self._unanswered[0][0] <= frame.player.input_seq
        ):
            self._answers.append(frame.at - self._unanswered.popleft()[1])
