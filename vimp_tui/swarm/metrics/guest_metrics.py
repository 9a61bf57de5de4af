"""Measures the frames and inputs of each guest.

A frame costs only one append as it arrives. Once a second, `fold` turns them all into samples.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from itertools import pairwise
from operator import itemgetter, sub

from vimp_tui.guest.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.swarm.impairment import ImpairedLink
from vimp_tui.swarm.metrics.ack_timer import AckTimer
from vimp_tui.swarm.metrics.definitions import IMPAIRED
from vimp_tui.swarm.metrics.emitted import EmittedSamples
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.metrics.host_rate_and_clock import Arrival, HostClock, SendRate

LATE_MS = 100
MAX_DELAY_MS = 3_600_000
# A stamp beyond this is no time, and is read as 0. The checks report it.
MAX_STAMP_MS = 1e14
# Two clocks drift apart, so a frame's delay is taken against the fastest of the last minute.
BASELINE_FOLDS = 60
# A join or a map load that the bot's leaving cuts short counts once it has taken this long.
UNFINISHED_MS = 1000

_PHASES = ("start", "signaling", "link", "config", "admitted", "map", "entered", "frame")


class RoomSamples:
    """A second's samples from all the bots of a room."""

    def __init__(self) -> None:
        self.values: defaultdict[str, list[float]] = defaultdict(list)
        self.counters: Counter[str] = Counter()
        self.delayed: dict[str, float] = {}  # by bot: a delay that several frames had
        self.send_rate = SendRate()
        self.emitted = EmittedSamples()

    def take(self) -> tuple[MetricSet, dict[str, float]]:
        measured = MetricSet(counters=dict(self.counters), frame_ms=self.send_rate.frame_ms)
        for name, values in self.values.items():
            measured.add(name, values)
        self.emitted.move_to(measured)
        delayed, self.delayed = self.delayed, {}
        self.values.clear()
        self.counters.clear()
        return measured, delayed


class GuestMetrics:
    """The measurements of one guest. Make it just before the guest starts to connect.

    All the time from then to the end is in some sample: a join, a gap between frames, a map
    load or a resume. `is_local` says that its room is a local match.
    """

    def __init__(
        self, guest: Guest, samples: RoomSamples, impaired: bool = False, is_local: bool = False
    ) -> None:
        self._frames = 0
        self._is_local = is_local
        self._guest = guest
        self._samples = samples
        self._prefix = IMPAIRED if impaired else ""
        self._rows: list[float] = []  # four numbers for each frame since the last fold
        self._acks = AckTimer(guest)
        self._connecting_since: float | None = guest.clock()  # until the join has been recorded
        self._arrived: float | None = None  # the last frame in the match
        self._pause: str | None = None  # the metric for the wait since then, if it is no gap
        self._folded_at: float | None = None
        self._reset_sequence()
        guest.on(events.Frame, self._on_frame)
        guest.on(events.KeySent, self._on_input)
        guest.on(events.AimSent, self._on_input)
        guest.on(events.Loading, lambda _: self._begin_pause("map_load_ms"))
        guest.on(events.Entered, lambda _: self._begin_pause("resume_ms"))
        guest.on(events.HostChanged, lambda _: self._begin_pause("resume_ms"))
        guest.on(events.Interrupted, self._on_interrupted)
        guest.on(events.Closed, self._on_closed)

    def joined(self, timings: Mapping[str, float]) -> float:
        """Records each phase of joining, and gives the whole. With no frame yet, it ends now."""
        timings = {"frame": self._guest.clock(), **timings}
        phases = [(name, timings[name]) for name in _PHASES if name in timings]
        if not self._prefix:
            for (_, before), (name, at) in pairwise(phases):
                self._samples.values[f"join_{name}_ms"].append(at - before)
        whole = phases[-1][1] - phases[0][1]
        self._add("join_ms", [whole])
        self._connecting_since = None
        return whole

    def take_frames(self) -> int:
        """How many frames were folded since the last call."""
        frames, self._frames = self._frames, 0
        return frames

    def fold(self, now: float) -> None:
        count = len(self._rows) // 4
        self._fold_frames()
        if self._folded_at is not None and (seconds := (now - self._folded_at) / 1000) > 0.5:
            self._add("frame_rate", [count / seconds] * round(seconds))
        self._folded_at = now if self._newest is not None else None
        self._add("input_ack_ms", self._acks.take(now))

    def _reset_sequence(self) -> None:
        self._newest: Arrival | None = None  # the frame with the highest `seq`
        self._folded_at = None
        self._fastest: deque[float] = deque(maxlen=BASELINE_FOLDS)
        self._clock = HostClock()
        self._overcounted = 0
        self._in_match = self._guest.entered

    def _on_frame(self, frame: events.Frame) -> None:
        self._rows += frame.at, frame.seq, frame.server_time, len(frame.data)
        self._acks.frame(frame)

    def _on_input(self, event: events.KeySent | events.AimSent) -> None:
        self._samples.counters["inputs"] += 1
        self._acks.sent(event)

    def _begin_pause(self, pause: str) -> None:
        """Notes that the next frame will not follow from the last. `pause` is the wait's metric.

        The pause is timed from the last frame, since a host builds a map before it announces it.
        """
        self._fold_frames()
        self._acks.give_up()
        self._pause = self._pause or pause
        self._reset_sequence()

    def _on_interrupted(self, event: events.Interrupted) -> None:
        self._samples.counters["interruptions"] += 1
        if event.cause == "dropped":
            self._count_silence(event.at)
        self._begin_pause("resume_ms")

    def _on_closed(self, event: events.Closed) -> None:
        self._count_silence(event.at)
        if self._pause and self._arrived is not None:
            self._add_unfinished(self._pause, event.at - self._arrived)
        if self._connecting_since is not None and event.cause == "left":
            self._add_unfinished("join_ms", event.at - self._connecting_since)
        self._acks.give_up()
        self._add("input_ack_ms", self._acks.take(event.at))
        self._reset_sequence()

    def _count_silence(self, now: float) -> None:
        """A gap that no frame will ever close counts too."""
        self._fold_frames()
        overdue = LATE_MS + self._samples.send_rate.frame_ms
        if not self._pause and self._arrived is not None and now - self._arrived > overdue:
            self._add("frame_gap_ms", [now - self._arrived])

    def _add_unfinished(self, name: str, so_far: float) -> None:
        if so_far > UNFINISHED_MS:
            self._add(name, [so_far])

    def _add(self, name: str, values: Iterable[float]) -> None:
        self._samples.values[self._prefix + name] += values

    def _count(self, name: str, amount: int) -> None:
        self._samples.counters[self._prefix + name] += amount

    def _fold_frames(self) -> None:
        if not (rows := self._rows):
            return
        self._rows = []
        arrivals, seqs, stamps, sizes = rows[::4], rows[1::4], rows[2::4], rows[3::4]
        self._frames += len(seqs)
        self._count("frames", len(seqs))
        self._samples.values["frame_bytes"] += sizes
        if not self._in_match:
            return  # these were under way as the load began
        if self._arrived is not None:
            self._add(self._pause or "frame_gap_ms", [arrivals[0] - self._arrived])
        self._add("frame_gap_ms", map(sub, arrivals[1:], arrivals))
        self._arrived, self._pause = arrivals[-1], None
        stamps = [stamp if abs(stamp) < MAX_STAMP_MS else 0 for stamp in stamps]
        frames = sorted(map(Arrival, seqs, stamps, arrivals))
        send_rate = self._samples.send_rate
        send_rate.learn(frames, self._guest.config)
        fastest = min(self._fastest, default=math.inf)
        frames = self._clock.corrected(frames, self._newest, fastest, send_rate.frame_ms)
        self._fold_delays(self._offsets(frames))
        self._fold_sequence(frames)

    def _offsets(self, frames: list[Arrival]) -> list[float]:
        """How long each frame was under way, give or take a constant."""
        if not self._is_local:
            return [at - made for _, made, at in frames]
        # The stamps are in game time, which falls behind ours for good when a match cannot keep
        # pace. But a frame is handed over as it is made, so only an impairment can delay it.
        link = self._guest.link
        delays = link.take_frame_delays() if isinstance(link, ImpairedLink) else []
        return delays[-len(frames) :] or [0] * len(frames)

    def _fold_delays(self, offsets: list[float]) -> None:
        self._fastest.append(min(offsets))
        fastest = min(self._fastest)
        delays = [offset - fastest for offset in offsets]
        if late := sorted(min(delay, MAX_DELAY_MS) for delay in delays if delay > LATE_MS):
            delays = [min(delay, MAX_DELAY_MS) for delay in delays]
        self._add("frame_delay_ms", delays)
        self._count("frames_late", len(late))
        # One frame may carry a pause of the host's; a slow link delays several.
        if len(late) >= 3:
            self._samples.delayed[self._guest.name] = late[-3]

    def _fold_sequence(self, frames: list[Arrival]) -> None:
        if newest := self._newest:
            stale = bisect_right(frames, newest.seq, key=itemgetter(0))
            self._overcounted += stale  # they were counted as lost
            frames[:stale] = [newest]
        self._newest = frames[-1]
        seqs, times, _ = zip(*frames, strict=True)
        made, seconds = seqs[-1] - seqs[0], (times[-1] - times[0]) / 1000
        missing = int(made) - (len(set(seqs)) - 1) - self._overcounted
        self._overcounted = max(-missing, 0)
        self._count("frames_lost", max(missing, 0))
        if isinstance(link := self._guest.link, ImpairedLink):
            self._count("frames_lost_upstream", int(made) - link.count_frames(seqs[0], seqs[-1]))
        frame_ms = self._samples.send_rate.frame_ms
        ahead = [time - seq * frame_ms for seq, time, _ in frames]
        self._samples.values["host_lag_ms"] += map(sub, ahead[1:], ahead)
        if seconds > 0.5:
            # One sample for each second, or a stall would weigh no more than a good second.
            self._samples.values["host_rate"] += [made / seconds] * round(min(seconds, 3600))
