"""A guest's player blocks, packed, since a long capture has millions of them."""

import bisect
from array import array
from collections.abc import Iterator, Mapping

from vimp_tui.protocol.events import Player
from vimp_tui.protocol.frames import PLAYER_BLOCK


class PlayerStates(Mapping[int, Player]):
    """A sorted mapping from a frame's `seq` to its player block."""

    def __init__(self) -> None:
        self._seqs = array("I")
        self._blocks = bytearray()

    def add(self, seq: int, player: Player) -> None:
        if seq not in self:
            place = bisect.bisect_left(self._seqs, seq)
            self._seqs.insert(place, seq)
            block = PLAYER_BLOCK.pack(player.id, player.input_seq, *player.state, player.centering)
            self._blocks[place * len(block) : place * len(block)] = block

    def after(self, seq: int) -> int | None:
        """The first `seq` that is greater."""
        place = bisect.bisect_right(self._seqs, seq)
        return self._seqs[place] if place < len(self._seqs) else None

    def __contains__(self, seq: object) -> bool:
        return isinstance(seq, int) and self.after(seq - 1) == seq

    def __getitem__(self, seq: int) -> Player:
        place = bisect.bisect_left(self._seqs, seq)
        if place == len(self._seqs) or self._seqs[place] != seq:
            raise KeyError(seq)
        fields = PLAYER_BLOCK.unpack_from(self._blocks, place * PLAYER_BLOCK.size)
        return Player(fields[0], fields[1], fields[2:-1], bool(fields[-1]))

    def __iter__(self) -> Iterator[int]:
        return iter(self._seqs)

    def __len__(self) -> int:
        return len(self._seqs)
