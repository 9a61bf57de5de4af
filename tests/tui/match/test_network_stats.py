"""The statistics of the network overlay."""

from tests.swarm.measured_guest import MeasuredGuest
from tests.tui.frozen_match import NOW, battle
from vimp_tui.protocol import events
from vimp_tui.tui.match.network_stats import NetworkStats


def test_an_ignored_input_shows_until_its_actor_dies():
    wire = MeasuredGuest()
    wire.guest.view.core = None
    network = NetworkStats(wire.guest)

    def answered_in():
        return dict(network.stats(wire.now))["input answered in"]

    wire.guest.replay('[5,"1:down:left"]')
    wire.frames([3], ack=1)
    wire.guest.replay('[5,"2:up:left"]')
    wire.frames(range(4, 64), ack=1)
    assert answered_in() == "over 2000 ms"
    wire.frames([64], ack=None)
    assert answered_in() == "100 ms"


def test_loss_and_the_time_to_an_answer_come_from_the_frames():
    match_log = battle()
    guest = match_log.guest
    guest.emit(events.KeySent(NOW + 100, 1, "fire", True))
    for seq in range(1, 21):
        player = events.Player(1, int(seq >= 4), (0,) * 8, False)
        if seq not in (7, 8):
            guest.emit(events.Frame(NOW + 40 * seq, seq, 0, None, False, None, player, b"", 0))
    stats = dict(match_log.network.stats(NOW + 800))
    wanted = {
        "ping": "20 ms",
        "input answered in": "60 ms",
        "loss": "10.0%",
        "longest gap": "120 ms",
    }
    assert wanted.items() <= stats.items()
