"""Measures bots. A frame costs one append; once a second the lot is folded."""

from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from itertools import pairwise
from operator import itemgetter, sub

from vimp_tui.guest.player import Guest
from vimp_tui.protocol import events
from vimp_tui.swarm.metrics import IMPAIRED
from vimp_tui.swarm.tally import Tally

# The engine sends every fourth of its 120 ticks a second, and does not tell its guests so.
FRAME_MS = 1000 / 30
LATE_MS = 100
UNACKNOWLEDGED_MS = 5000
MAX_DELAY_MS = 3_600_000
# Two clocks drift apart, so a frame's delay is taken against the fastest of the last minute.
BASELINE_FOLDS = 60

_PHASES = ("start", "signaling", "link", "config", "admitted", "map", "entered", "frame")
# After these, the next frame does not follow from the last.
_BREAKS = (events.Loading, events.Entered, events.HostChanged)


class Samples:
    """A second's samples from all the bots of a room."""

    def __init__(self) -> None:
        self.values: defaultdict[str, list[float]] = defaultdict(list)
        self.counters: Counter[str] = Counter()
        self.delayed: dict[str, float] = {}  # by bot: a delay that several frames had

    def take(self) -> tuple[Tally, dict[str, float]]:
        tally = Tally(counters=dict(self.counters))
        for name, values in self.values.items():
            tally.add(name, values)
        delayed, self.delayed = self.delayed, {}
        self.values.clear()
        self.counters.clear()
        return tally, delayed


class Meter:
    """One guest's frames and inputs. Make it before the guest enters."""

    def __init__(self, guest: Guest, samples: Samples, impaired: bool = False) -> None:
        self._frames = 0
        self._guest = guest
        self._samples = samples
        self._prefix = IMPAIRED * impaired
        self._rows: list[float] = []
        self._pending: deque[tuple[int, float]] = deque()
        self._acks: list[float] = []
        self._folded_at: float | None = None
        self._loading = False
        self._begin()
        guest.on(events.Frame, self._frame)
        guest.on(events.KeySent, self._input)
        guest.on(events.AimSent, self._input)
        guest.on(events.KeysetChanged, lambda _: self._pending.clear())
        guest.on(events.Interrupted, self._interrupted)
        guest.on(events.Closed, self._cut_off)
        for kind in _BREAKS:
            guest.on(kind, self._break)

    def joined(self, timings: Mapping[str, float]) -> float:
        """Records each phase of joining, and gives the whole."""
        phases = [(name, timings[name]) for name in _PHASES if name in timings]
        if not self._prefix:
            for (_, before), (name, at) in pairwise(phases):
                self._samples.values[f"join_{name}_ms"].append(at - before)
        whole = phases[-1][1] - phases[0][1]
        self._add("join_ms", [whole])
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
        pending = self._pending
        while pending and now - pending[0][1] > UNACKNOWLEDGED_MS:
            self._acks.append(now - pending.popleft()[1])
        if self._acks:
            self._add("input_ack_ms", self._acks)
            self._acks = []

    def _begin(self) -> None:
        self._newest: tuple[float, float] | None = None  # the highest `seq`, and its time
        self._arrived = 0.0
        self._folded_at = None
        self._fastest: deque[float] = deque(maxlen=BASELINE_FOLDS)
        self._overcounted = 0

    def _frame(self, frame: events.Frame) -> None:
        self._rows += frame.at, frame.seq, frame.server_time, len(frame.data)
        if pending := self._pending:
            if frame.player is None:
                pending.clear()
                return
            while pending and pending[0][0] <= frame.player.input_seq:
                self._acks.append(frame.at - pending.popleft()[1])

    def _input(self, event: events.KeySent | events.AimSent) -> None:
        self._samples.counters["inputs"] += 1
        guest = self._guest
        if guest.playing and guest.frame and guest.frame.player:  # only an actor acknowledges
            self._pending.append((event.seq, event.at))

    def _break(self, event: events.Event) -> None:
        self._fold_frames()
        self._pending.clear()
        self._loading = not self._guest.entered
        self._begin()

    def _interrupted(self, event: events.Interrupted) -> None:
        self._samples.counters["interruptions"] += 1
        if event.cause == "dropped":
            self._cut_off(event)
        else:
            self._break(event)

    def _cut_off(self, event: events.Event) -> None:
        self._folded_at = None
        self.fold(event.at)
        # A gap that no frame ever closed counts too.
        if self._newest is not None and event.at - self._arrived > LATE_MS:
            self._add("frame_gap_ms", [event.at - self._arrived])
        self._break(event)

    def _add(self, name: str, values: Iterable[float]) -> None:
        self._samples.values[self._prefix + name] += values

    def _count(self, name: str, amount: int) -> None:
        self._samples.counters[self._prefix + name] += amount

    def _fold_frames(self) -> None:
        if not (rows := self._rows):
            return
        self._rows = []
        arrivals, seqs, server_times, sizes = rows[::4], rows[1::4], rows[2::4], rows[3::4]
        self._frames += len(seqs)
        self._count("frames", len(seqs))
        self._samples.values["frame_bytes"] += sizes
        if self._loading:
            return  # these were under way as the load began
        if self._newest is not None:
            self._add("frame_gap_ms", [arrivals[0] - self._arrived])
        self._add("frame_gap_ms", map(sub, arrivals[1:], arrivals))
        self._arrived = arrivals[-1]
        self._fold_delays([*map(sub, arrivals, server_times)])
        self._fold_sequence(sorted(zip(seqs, server_times, strict=True)))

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

    def _fold_sequence(self, rows: list[tuple[float, float]]) -> None:
        if newest := self._newest:
            stale = bisect_right(rows, newest[0], key=itemgetter(0))
            self._overcounted += stale  # they were counted as lost
            rows[:stale] = [newest]
        self._newest = rows[-1]
        seqs, times = zip(*rows, strict=True)
        made, seconds = seqs[-1] - seqs[0], (times[-1] - times[0]) / 1000
        missing = int(made) - (len(set(seqs)) - 1) - self._overcounted
        self._overcounted = max(-missing, 0)
        self._count("frames_lost", max(missing, 0))
        ahead = [time - seq * FRAME_MS for seq, time in rows]
        self._samples.values["host_lag_ms"] += map(sub, ahead[1:], ahead)
        if seconds > 0.5:
            # One sample for each second, or a stall would weigh no more than a good second.
            self._samples.values["host_rate"] += [made / seconds] * round(min(seconds, 3600))
