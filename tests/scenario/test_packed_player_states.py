"""The packed store of a guest's player blocks."""

from vimp_tui.protocol.events import Player
from vimp_tui.scenario.export.packed_player_states import PlayerStates


def test_blocks_come_back_by_seq_whatever_their_order_of_arrival():
    players = {seq: Player(3, seq * 2, (seq + 0.5,) * 8, seq == 4) for seq in (7, 4, 9, 0)}
    states = PlayerStates()
    for seq in (*players, 4):
        states.add(seq, players[seq])
    assert [*states.items()] == sorted(players.items())
    assert (5 in states, states.get(10), states.after(4), states.after(9)) == (False, None, 7, None)
