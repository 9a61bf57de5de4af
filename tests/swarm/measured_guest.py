"""A guest with `GuestMetrics`, which receives frames at the times that a test chooses."""

import math

from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.frames import HEAD, PLAYER, PLAYER_BLOCK
from vimp_tui.protocol.state_machine import EntryStage
from vimp_tui.swarm.metrics.guest_metrics import GuestMetrics, RoomSamples
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.metrics.slowdowns import SlowdownDetector
from vimp_tui.world.loaded_game import Game

FRAME_MS = 1000 / 30


class NoView:
    """A view that keeps no world."""

    def apply(self, event):
        pass

    def close(self):
        pass


class MeasuredGuest:
    """A guest with no link, whose clock is `now`."""

    def __init__(self, entered=True, frame_ms=FRAME_MS, impaired=False, is_local=False):
        self.now, self.frame_ms = 0, frame_ms
        game = Game({"id": "any"}, b"")
        self.guest = Guest(game, "Ann", view=NoView(), clock=lambda: self.now, passive=True)
        if entered:
            self.guest._machine.stage, self.guest._machine.playing = EntryStage.ENTERED, True
        self.samples = RoomSamples()
        self.metrics = GuestMetrics(self.guest, self.samples, impaired, is_local)
        self.total = MetricSet()

    def enter(self):
        self.guest._machine.stage = EntryStage.ENTERED
        self.guest.emit(events.Entered(self.now))

    def frames(self, seqs, lost=0, delay=0, not_before=0, ack=0, step=0):
        """The host has `lost` so much time, and its wall clock is off by `step`."""
        for seq in seqs:
            made = seq * self.frame_ms + lost
            self.now = max(self.now, not_before, made + delay if math.isfinite(made) else 0)
            self.guest.receive(frame(seq, 1.7e12 + made + step, ack))

    def fold(self):
        self.metrics.fold(self.now)
        measured, delayed = self.samples.take()
        self.total.merge(measured)
        return measured, delayed

    def slow_parties(self, lag=0):
        """Folds, and gives who has become slow."""
        detector, at = SlowdownDetector(), self.now / 1000
        measured, delayed = self.fold()
        slow = [
            *detector.add_own_lag(at, lag, measured.peak("host_step_ms")),
            *detector.add_room(at, "room", measured, delayed, lag),
        ]
        return [each.who for each in slow]


def frame(seq, stamp, ack=0):
    """With no `ack`, the guest has no actor."""
    if ack is None:
        return HEAD.pack(5, 5, seq, stamp, 0)
    return HEAD.pack(5, 5, seq, stamp, PLAYER) + PLAYER_BLOCK.pack(0, ack, *[0] * 9)
