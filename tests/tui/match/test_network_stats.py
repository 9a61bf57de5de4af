"""The network panel's figures."""

from tests.swarm.measured_guest import MeasuredGuest
from vimp_tui.tui.match.network_stats import Network


def test_an_ignored_input_shows_until_its_actor_dies():
    wire = MeasuredGuest()
    wire.guest.view.core = None
    network = Network(wire.guest)

    def answered_in():
        return dict(network.figures(wire.now))["input answered in"]

    wire.guest.replay('[5,"1:down:left"]')
    wire.frames([3], ack=1)
    wire.guest.replay('[5,"2:up:left"]')
    wire.frames(range(4, 64), ack=1)
    assert answered_in() == "over 2000 ms"
    wire.frames([64], ack=None)
    assert answered_in() == "100 ms"
